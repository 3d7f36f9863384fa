# Saves fits of simulated data for test_replicate.py, with their predictions: Rscript write_fits.R FOLDER
setwd(commandArgs(TRUE))
suppressMessages(library(caret))
options(warn = -1)
set.seed(1)
n <- 110
all <- data.frame(a = runif(n, 1, 5), b = rnorm(n), room = sample(c("süd", "Nord", "ost"), n, TRUE))
all$rare <- c(1, rep(0, n - 1))
all$y <- exp(all$a / 3 + all$b / 3 + rnorm(n) / 5)
all$k <- factor(ifelse(all$b + rnorm(n) > 0.5, "yes", "no"), c("yes", "no"))
d <- all[1:90, ]
new <- all[91:n, ]
new$`b c` <- new$b
saveRDS(new, "new.rds")
gaps <- cbind(d, `b c` = d$b)
gaps$a[c(3, 9)] <- NA
gaps$y[30] <- NA
x <- d[c("a", "b")]
three <- trainControl("cv", 3)

kept <- function(name, fit, ...) {
  saveRDS(fit, paste0(name, ".rds"), ...)
  rows <- if (is.null(fit$terms)) new[names(fit$trainingData)[1:2]] else new
  predicted <- if (is.null(fit$levels[[1]]) || is.na(fit$levels[[1]])) predict(fit, rows) else predict(fit, rows, "prob")[[1]]
  saveRDS(data.frame(predicted = unname(predicted)), paste0(name, "-predicted.rds"))
  invisible(fit)
}

line <- kept("omitted", train(log(y) ~ log(a) + `b c` * room, gaps, "lm", na.action = na.omit, trControl = three))
tree <- kept("sampled", compress = FALSE, train(
  k ~ . - y, d, method = "rpart", metric = "ROC", preProc = c("nzv", "center", "scale"), tuneLength = 4,
  control = rpart::rpart.control(minsplit = 6), maxdepth = 1,
  trControl = trainControl("repeatedcv", 3, repeats = 2, sampling = "up", classProbs = TRUE, savePredictions = "final",
                           summaryFunction = twoClassSummary, selectionFunction = "oneSE")
))
folds <- createFolds(d$k, 3, returnTrain = TRUE)
seeds <- c(lapply(1:5, function(i) i * 10 + 1:4), 7)
near <- kept("matrix", version = 2, train(
  as.matrix(x), as.character(d$k), "knn", preProcess = "range", tuneGrid = data.frame(.k = c(8, 2, 4)),
  trControl = trainControl(index = folds, seeds = seeds, sampling = "down", returnResamp = "all", selectionFunction = tolerance)
))
logistic <- kept("weighted", train(
  k ~ a + room, tibble::as_tibble(d), "glm", family = binomial, weights = rep(1:3, 30), trControl = trainControl(index = folds)
))
rows <- sample(90, 60)
kept("subset", train(y ~ a + room, d, "lm", subset = rows, trControl = trainControl("boot632", 3)))
kept("condition", train(k ~ a + b, d, "lda", subset = a > 1.5, trControl = three))
steps <- c("nzv", "pca")
kept("variables", train(y ~ a + b + rare, data.table::as.data.table(d), "knn", preProcess = steps, trControl = three))
kept("skipped", train(y ~ a + b, d, "lm", preProcess = "YeoJohnson", trControl = three))
kept("pooled", train(x[1:20, ], d$k[1:20], "lda", trControl = trainControl("LOOCV")))
kept("unordered", train(
  x, d$y, "nnet", tuneGrid = expand.grid(decay = c(0.1, 0.5, 0.2), size = 2:1), linout = 1, maxit = 15, trace = FALSE,
  importance = TRUE, trControl = three
))
kept("nearly_sorted", train(x, d$y, "nnet", tuneGrid = data.frame(size = 2, decay = c(0.01, 90, 30)), linout = TRUE, maxit = 15,
                            trace = FALSE, trControl = three))
kept("random", train(y ~ a + b + room, d, "rf", ntree = 9, nTree = 3, tuneLength = 8, trControl = trainControl("cv", 3, search = "random")))
kept("strings", train(d[c("a", "room")], d$k, "rf", ntree = 9, tuneGrid = data.frame(mtry = 2:1), trControl = three))
kept("trials", train(k ~ a + b, d, "C5.0", tuneLength = 2, trControl = trainControl("cv", 2, sampling = "up")))
kept("unscored", train(x, d$y, "lm", trControl = trainControl("none")))
RNGkind(sample.kind = "Rounding")
kept("rounding", train(x, d$k, "lda", trControl = trainControl("cv", 3, sampling = "down")))
RNGkind(sample.kind = "Rejection")

altered <- function(name, part, column, change) {
  tree[[part]][[column]][2] <- change(tree[[part]][[column]][2])
  saveRDS(tree, paste0("altered-", name, ".rds"))
}
altered("results", "results", "SpecSD", function(score) score + 1e-6)
altered("resample", "resample", "ROC", function(score) score + 1e-6)
altered("pred", "pred", "pred", function(class) setdiff(levels(class), class))
logistic$finalModel <- NULL
saveRDS(logistic, "lost-weights.rds")

own <- function(data, lev, model) c(Hits = sum(data$obs == data$pred))
refused <- list(
  method = train(x, d$k, "rpartCost", tuneLength = 1, trControl = trainControl(index = folds)),
  recipe = train(recipes::recipe(y ~ a, d), d, "lm", trControl = three),
  summary = train(x, d$k, "lda", metric = "Hits", trControl = trainControl("cv", 3, summaryFunction = own)),
  model = train(x, d$y, getModelInfo("lm", FALSE)[[1]], trControl = three),
  data = train(x, d$y, "lm", trControl = trainControl("cv", 3, returnData = FALSE))
)
saveRDS(refused, "refused.rds")
models <- structure(list(near = near, tree = tree), class = "caretList")
save(d, own, line, models, file = "workspace.RData", compress = "xz")
