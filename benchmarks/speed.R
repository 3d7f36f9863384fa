# caret's side of speed.py: Rscript speed.R RATINGS.csv OUT.json ITEM...
suppressMessages(library(caret))
args <- commandArgs(trailingOnly = TRUE)
ratings <- read.csv(args[1], stringsAsFactors = TRUE)
x <- ratings[, args[-(1:2)]]

timed <- function(method, target, runs) {
  y <- ratings[[target]]
  fit_with <- function(folds, repeats) {
    control <- trainControl("repeatedcv", folds, repeats, sampling = if (is.factor(y)) "up")
    set.seed(1)
    suppressWarnings(train(x, y, method, trControl = control))
  }
  fit_with(2, 1) # warm-up
  seconds <- numeric(runs)
  for (run in seq_len(runs)) seconds[run] <- sum(system.time(fit <- fit_with(10, 10))[c("user.self", "sys.self")])
  list(seconds = median(seconds), results = fit$results, best = as.list(fit$bestTune))
}

answers <- list(timed("lm", "mwl", 5), timed("rpart", "mwl", 5), timed("rpart", "band", 5), timed("C5.0", "band", 1))
jsonlite::write_json(answers, args[2], auto_unbox = TRUE, digits = I(15), na = "null")
