# Records pROC's and caret's curves for tests/metrics/test_curves.py, on simulated scores with ties.
suppressMessages({library(caret); library(pROC)})
set.seed(3)
n <- 80
signal <- rnorm(n)
table <- data.frame(obs = factor(ifelse(signal + rnorm(n) > 0.4, "high", "low")), x = round(signal, 2), z = round(rnorm(n), 2))
table$a <- round(plogis(signal), 1)
table$b <- round(plogis(signal + 2 * rnorm(n)), 2)

curve <- function(name, rows = 1:n) roc(table$obs[rows], table[[name]][rows], levels = c("low", "high"), direction = "<")
tested <- function(one, other) {
  test <- roc.test(one, other, method = "delong")
  list(statistic = unname(test$statistic), p_value = test$p.value, interval = as.double(test$conf.int))
}
best <- function(...) coords(curve("b"), "best", ret = c("threshold", "specificity", "sensitivity"), ...)

control <- trainControl("repeatedcv", 3, 2, classProbs = TRUE, savePredictions = "all", summaryFunction = prSummary)
set.seed(1)
fit <- train(obs ~ x + z, table, method = "rpart", trControl = control, tuneGrid = data.frame(cp = c(0, 0.5)), metric = "F")

answers <- list(
  table = table,
  auc = as.double(auc(curve("a"))), interval = as.double(ci.auc(curve("a")))[-2],
  roc = coords(curve("a"), "all")[-c(1, length(curve("a")$thresholds)), ],
  youden = best(), corner = best(best.method = "closest.topleft", best.weights = c(3, 0.2)),
  paired = tested(curve("a"), curve("b")), unpaired = tested(curve("a", 1:50), curve("b", 51:n)),
  calibration = calibration(obs ~ a + b, table)$data,
  calibration_of_low = calibration(obs ~ b, table, class = "low", cuts = c(0.25, 0.5))$data,
  lift = lift(obs ~ a, table)$data, lift_by_cuts = lift(obs ~ b, table, cuts = 5)$data,
  results = fit$results, thresholds = thresholder(fit, c(0.3, 0.6), final = FALSE),
  confusion = lapply(c(overall = "overall", average = "average", none = "none"), function(norm) {
    unclass(confusionMatrix(fit, norm)$table)
  })
)
jsonlite::write_json(answers, "tests/r_answers/curves.json", digits = NA, dataframe = "columns", auto_unbox = TRUE, na = "null")
