# Records rpart's, lm's and caret's answers on simulated tables, for test_cart.py and test_lm.py.
# In this folder: Rscript cart_and_lm.R  (R 4.5.3, rpart 4.1.27, caret 7.0.1)
suppressMessages({library(rpart); library(caret); library(jsonlite)})

column <- function(kind, n) switch(kind,
  real = round(rnorm(n), 2), rating = sample(-2:4, n, TRUE) + 0, half = sample(6, n, TRUE) / 2, constant = rep(3, n),
  logical = runif(n) < 0.5, factor = factor(sample(letters[1:5], n, TRUE, 5:1), letters[1:6]),
  ordered = factor(sample(letters[1:6], n, TRUE), letters[1:6], ordered = TRUE))

# Mirrored columns tie exactly, so rounding chooses between them.
simulate <- function(seed, n, classes, gaps) {
  set.seed(seed)
  kinds <- c("rating", sample(c("real", "rating", "half", "constant", "logical", "factor", "ordered"), 3))
  x <- data.frame(setNames(lapply(kinds, column, n), c("a", "b", "c", "d")))
  x$mirror <- -x$a
  signal <- drop(sin(data.matrix(x[1:4])) %*% rnorm(4)) + x$a / 2 + rnorm(n)
  if (gaps) for (j in c(1, 3, 4)) x[runif(n) < 0.15, j] <- NA
  y <- if (classes) factor(LETTERS[sample(classes)][cut(rank(signal)^2, classes)]) else round(signal, 1)
  cbind(x, y = y)
}
described <- function(d) list(
  columns = as.list(d), levels = Filter(length, lapply(d, levels)), ordered = I(names(Filter(is.ordered, d))))
bits <- function(values) I(sprintf("%a", as.numeric(values)))
with_gaps <- function(x) { for (j in seq_along(x)) x[runif(nrow(x)) < 0.3, j] <- NA; x }

tree <- function(seed) {
  classes <- c(0, 0, 2, 3, 5)[seed %% 5 + 1]
  d <- simulate(seed, if (seed > 28) 200 else 70, classes, gaps = seed %% 3 == 0)
  if (classes && seed %% 4 == 0) d <- upSample(d[1:5], d$y, yname = "y")
  options <- list(cp = c(0, 0.01)[seed %% 2 + 1], minsplit = c(20, 6, 2, 6)[seed %/% 2 %% 4 + 1])
  fit <- rpart(y ~ ., d, control = do.call(rpart.control, c(options, xval = 0)))
  new <- with_gaps(d[1:12, 1:5])
  list(data = described(d), new = described(new), options = options, cp = bits(fit$cptable[, 1]),
       nsplit = I(unname(fit$cptable[, 2])), rel_error = I(signif(unname(fit$cptable[, 3]), 12)), rows = I(fit$frame$n),
       columns = I(as.character(fit$frame$var)), predictions = bits(predict(fit, new, type = if (classes) "prob" else "vector")))
}

tuned <- function(seed, classes, control, options = list(), lone_gap = FALSE) {
  d <- simulate(seed, 120, classes, gaps = !lone_gap)
  if (lone_gap) d$a[which.max(d$a)] <- NA
  set.seed(seed)
  fit <- suppressWarnings(train(d[1:5], d$y, method = "rpart", tuneLength = 6,
    trControl = do.call(trainControl, c(control, method = "cv", number = 4)), control = do.call(rpart.control, options)))
  list(data = described(d), seed = seed, control = control, options = options, cp = bits(fit$results$cp),
       scores = fit$results[[2]], best = bits(fit$bestTune$cp), pruned = bits(fit$finalModel$cptable[, 1]),
       importance = varImp(fit, scale = FALSE)$importance[names(d)[1:5], 1], next_uniform = runif(1))
}

linear <- function(intercept) {
  set.seed(1)
  d <- data.frame(a = column("real", 30), g = droplevels(column("factor", 30)), o = column("ordered", 30), k = 3)
  d <- transform(d, twice = 2 * a, year = 2000 + column("rating", 30), y = round(a + as.numeric(g) + rnorm(30), 1))
  fit <- lm(if (intercept) y ~ . else y ~ 0 + ., d)
  table <- coef(summary(fit))
  list(data = described(d), intercept = intercept, terms = names(coef(fit)), kept = rownames(table),
       table = unname(table), r_squared = summary(fit)$r.squared, f = summary(fit)$fstatistic[[1]], fitted = unname(fitted(fit)))
}

record <- function(cases, path) {
  lines <- sapply(cases, toJSON, auto_unbox = TRUE, digits = I(13), na = "null")
  writeLines(c("[", paste(lines, collapse = ",\n"), "]"), path)
}
record(lapply(1:34, tree), "cart_trees.json")
record(list(
  tuned(1, 0, list(search = "grid")), tuned(2, 3, list(sampling = "up")), tuned(3, 0, list(search = "random")),
  tuned(4, 2, list(search = "grid"), list(minsplit = 6, maxdepth = 3)), tuned(5, 0, list(search = "grid"), list(minbucket = 2)),
  tuned(6, 0, list(search = "grid"), lone_gap = TRUE)
), "cart_tuned.json")
record(lapply(c(TRUE, FALSE), linear), "lm_fits.json")
