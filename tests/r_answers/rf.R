# Records caret's rf on a simulated table: Rscript rf.R, in this folder.
# The answers are from R 4.5.3, caret 7.0.1 and randomForest 4.7-1.2.
suppressMessages({library(caret); library(jsonlite)})

set.seed(1)
n <- 128
table <- data.frame(
  smooth = round(rnorm(n), 4), rating = sample(5, n, TRUE), tied = round(rnorm(n), 1), expert = runif(n) < 0.4,
  room = factor(sample(c("r1", "r2", "r4"), n, TRUE), paste0("r", 1:4)), site = factor(sample(letters[1:14], n, TRUE)),
  dose = ordered(sample(paste0("d", 1:4), n, TRUE)), same = 1
)
signal <- with(table, smooth + tied + rating / 2 + as.integer(site) %% 3 + as.integer(dose) / 2 + rnorm(n))
table$room[104:108] <- "r3"  # only in the new rows
table$number <- round(signal, 2)
table$count <- as.integer(pmax(round(signal - median(signal)), 0))  # its many zeros make stray entries
table$two <- cut(rank(signal), c(0, 47, n), c("no", "yes"))
table$three <- cut(rank(signal), 3, c("k1", "k2", "k3"))
old <- table[1:103, ]
new <- table[104:n, ]

cases <- list(
  number = list(outcome = "number"),
  count = list(outcome = "count", options = list(nodesize = 2, importance = TRUE, nPerm = 2)),
  small_trees = list(outcome = "number", search = "random", options = list(maxnodes = 6, replace = FALSE)),
  two = list(outcome = "two", options = list(importance = TRUE)),
  three = list(outcome = "three", options = list(localImp = TRUE, nodesize = 4, sampsize = 50)),
  priors = list(outcome = "three", options = list(classwt = c(0.1, 0.2, 0.7), cutoff = c(0.2, 0.3, 0.5))),
  balanced = list(outcome = "two", options = list(sampsize = c(yes = 12, no = 15), replace = FALSE, prox = TRUE)),
  strata = list(outcome = "two", scheme = "none", mtry = 2.5, strata = "dose", options = list(sampsize = 5:8)),
  oob_number = list(outcome = "number", scheme = "oob", mtry = c(1, 20), options = list(ntree = 30)),
  oob_classes = list(outcome = "three", scheme = "oob")
)

answers <- lapply(cases, function(case) {
  options <- modifyList(list(ntree = 12), as.list(case$options))
  set.seed(7)
  fit <- suppressWarnings(do.call(train, c(options, if (!is.null(case$strata)) list(strata = old[[case$strata]]), list(
    x = old[1:8], y = old[[case$outcome]], method = "rf", tuneGrid = if (!is.null(case$mtry)) data.frame(mtry = case$mtry),
    trControl = trainControl(case$scheme %||% "cv", 3, search = case$search %||% "grid")
  ))))
  forest <- fit$finalModel
  is_class <- forest$type == "classification"
  case$options <- lapply(options, function(value) if (is.null(names(value))) value else as.list(value))
  list(
    case = case, results = fit$results, mtry = fit$bestTune$mtry,
    predictions = list(predict(fit, new[1:8]), predict(fit, new[1:8])),
    probabilities = if (is_class) as.matrix(predict(fit, new[1:8], type = "prob")),
    out_of_bag = as.numeric(forest$predicted) - is_class, confusion = forest$confusion,
    errors = if (is_class) forest$err.rate else cbind(forest$mse, forest$rsq),
    importance = randomForest::importance(forest), importance_names = I(colnames(forest$importance)),
    var_imp = as.matrix(varImp(fit, scale = FALSE)$importance), next_uniform = runif(1)
  )
})

set.seed(11)
script <- lapply(c(rf = "rf", glm = "glm"), function(method) {
  options <- if (method == "rf") list(ntree = 12)
  fit <- do.call(train, c(list(two ~ smooth + rating + tied, old, method = method), options))
  predict(fit, new)
  fit$results
})

recorded <- list(table = table, levels = Filter(length, lapply(table, levels)), answers = answers, script = script)
write_json(recorded, "rf.json", dataframe = "columns", auto_unbox = TRUE, digits = I(17), na = "null", null = "null")
