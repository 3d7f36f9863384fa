# Records caret's answers for tests/training/test_recorded_r.py, which holds the same calls in Python.
# Run it in this folder: Rscript train.R. The table is simulated; test_recorded_r.py says how it was made.
suppressPackageStartupMessages(library(caret))

d <- read.csv("train_table.csv")
d$room <- factor(d$room, c("north", "East", "annex"))
d$pace <- ordered(d$pace, c("slow", "fair", "quick"))
d$load <- factor(d$load, c("low", "Medium", "high"))
d$busy <- factor(d$busy, c("yes", "no"))
items <- d[c("mental", "effort", "temporal", "skill", "noise")]
mixed <- d[c("mental", "effort", "gappy", "room", "pace")]
cv <- function(...) trainControl("cv", 4, ...)
c50_grid <- function(trials, model, winnow) expand.grid(trials = trials, model = model, winnow = winnow, stringsAsFactors = FALSE)

fits <- alist(
  boot = train(mwl ~ mental + effort + room, d, method = "lm"),
  cv = train(items, d$mwl, "lm", trControl = trainControl("cv")),
  repeatedcv = train(items, d$load, "rpart", trControl = trainControl("repeatedcv", 10, 10)),
  LGOCV = train(items, d$mwl, "rpart", trControl = trainControl("LGOCV", 6, p = 0.6)),
  LOOCV = train(items, d$load, "rpart", trControl = trainControl("LOOCV")),
  none = train(items, d$load, "rpart", trControl = trainControl("none", sampling = "up"), tuneGrid = data.frame(cp = 0.01)),
  none_probabilities = train(items, d$busy, "C5.0", trControl = trainControl("none", classProbs = TRUE, sampling = "down"), tuneGrid = c50_grid(3, "tree", FALSE)),
  index_seeds = train(items, d$load, "rpart", trControl = trainControl(index = list(a = 1:80, b = 41:120), indexOut = list(101:120, 1:30), seeds = list(4, 5, 6), sampling = "up")),
  rounding_boot = train(items, d$load, "rpart", trControl = trainControl(number = 5, sampling = "up")),
  rounding_cv = train(items, d$mwl, "rpart", trControl = cv()),
  oneSE = train(items, d$mwl, "rpart", tuneLength = 8, trControl = cv(selectionFunction = "oneSE")),
  tolerance = train(items, d$load, "rpart", tuneLength = 6, metric = "Kappa", trControl = cv(selectionFunction = "tolerance")),
  up = train(mixed, d$load, "rpart", trControl = cv(sampling = "up")),
  down = train(mixed, d$load, "rpart", trControl = cv(sampling = "down")),
  rpart_control = train(mixed, d$mwl, "rpart", tuneLength = 5, trControl = cv(), control = rpart::rpart.control(minsplit = 6, maxdepth = 4)),
  rpart_formula = train(load ~ mental + gappy + room, d, method = "rpart", na.action = na.pass, trControl = cv()),
  two_classes = train(items, d$busy, "rpart", metric = "ROC", trControl = cv(classProbs = TRUE, summaryFunction = twoClassSummary)),
  many_classes = train(items, d$load, "lda", trControl = cv(classProbs = TRUE, summaryFunction = multiClassSummary)),
  interactions = train(mwl ~ (mental + effort + room)^2 + pace, d, method = "lm", trControl = cv()),
  functions = train(log(mwl) ~ sqrt(mental) + I(effort^2) + factor(skill > 10), d, method = "lm", trControl = cv()),
  aliased = train(mwl ~ mental + I(2 * mental) + effort, d, method = "lm", tuneGrid = data.frame(intercept = c(TRUE, FALSE)), trControl = cv()),
  omitted = train(mwl ~ mental + gappy, d, method = "lm", na.action = na.omit, trControl = cv()),
  c50 = train(mixed, d$load, "C5.0", trControl = cv()),
  c50_up = train(items, d$load, "C5.0", tuneLength = 2, trControl = cv(sampling = "up")),
  c50_grid = train(load ~ mental + effort + room, d, method = "C5.0", tuneGrid = c50_grid(c(1, 5), c("tree", "rules"), FALSE), trControl = cv(sampling = "down")),
  random_rpart = train(items, d$mwl, "rpart", tuneLength = 4, trControl = cv(search = "random")),
  random_c50 = train(items, d$load, "C5.0", tuneLength = 4, trControl = cv(search = "random", sampling = "up")),
  random_knn = train(items, d$mwl, "knn", tuneLength = 4, trControl = cv(search = "random")),
  glm_numbers = train(mwl ~ mental + room, d, method = "glm", trControl = cv()),
  glm_classes = train(busy ~ mental + temporal + room, d, method = "glm", family = "binomial", trControl = cv()),
  knn_classes = train(items, d$busy, "knn", preProcess = c("center", "scale"), trControl = cv()),
  pls_numbers = train(items, d$mwl, "pls", trControl = cv()),
  pls_classes = train(items, d$busy, "pls", trControl = cv()),
  median_impute = train(mixed, d$mwl, "lm", preProcess = c("center", "scale", "medianImpute"), trControl = cv()),
  knn_impute = train(d[c("noise", "gappy", "mental")], d$mwl, "lm", preProcess = "knnImpute", trControl = cv()),
  box_cox_pca = train(items, d$mwl, "lm", preProcess = c("BoxCox", "pca"), trControl = cv(preProcOptions = list(thresh = 0.8))),
  range_corr = train(items, d$mwl, "knn", preProcess = c("range", "corr"), trControl = cv(preProcOptions = list(cutoff = 0.4)))
)

splits <- alist(
  partition_classes = createDataPartition(d$load, times = 2, p = 0.7),
  partition_numbers = createDataPartition(d$mwl, p = 0.5),
  folds_classes = createFolds(d$load, 5),
  folds_numbers = createFolds(d$noise, 7),
  multi_folds = createMultiFolds(d$mwl, 3, 2),
  resample = createResample(d$mwl, 2)
)

from_seed <- function(call, sample_kind = "Rejection") {
  suppressWarnings(set.seed(2019, sample.kind = sample_kind))
  suppressWarnings(eval(call, globalenv()))
}

answer <- function(name) {
  fit <- from_seed(fits[[name]], if (startsWith(name, "rounding")) "Rounding" else "Rejection")
  next_uniform <- runif(1)
  new <- d[seq(1, nrow(d), by = 4), ]
  classes <- fit$modelType == "Classification"
  list(
    next_uniform = next_uniform,
    first_resample = if (fit$control$method != "none") fit$control$index[1],
    results = lapply(fit$results, I),
    best_tune = as.list(fit$bestTune),
    resample = if (!is.null(fit$resample)) lapply(fit$resample[order(fit$resample$Resample), ][c(fit$metric, "Resample")], I),
    predictions = unname(predict(fit, new, na.action = na.pass)),
    probabilities = if (classes) unname(as.matrix(predict(fit, new, type = "prob", na.action = na.pass)))
  )
}

compared <- lapply(c(lm = "lm", rpart = "rpart", knn = "knn"), function(method) {
  from_seed(bquote(train(items, d$mwl, .(method), trControl = trainControl("repeatedcv", 4, 3))))
})

packages <- c("caret", "rpart", "C50", "MASS", "pls")
jsonlite::write_json(
  list(
    versions = c(R = as.character(getRversion()), lapply(setNames(nm = packages), function(p) as.character(packageVersion(p)))),
    seed = 2019,
    fits = lapply(setNames(nm = names(fits)), answer),
    splits = lapply(c(Rejection = "Rejection", Rounding = "Rounding"), function(kind) lapply(splits, from_seed, kind)),
    differences = lapply(diff(resamples(compared))$statistics, lapply, function(test) {
      c(test$estimate, test$conf.int, test$p.value, use.names = FALSE)
    })
  ),
  "train_answers.json", auto_unbox = TRUE, digits = I(13), na = "null", null = "null"
)
