# Records R's answers on a simulated table, for test_screening.py and test_resamples.py. Run it in this folder.
suppressMessages({library(caret); library(jsonlite)})
set.seed(11)
n <- 120
trait <- rnorm(n)
noisy <- function() trait + rnorm(n)
d <- data.frame(
  normal = round(50 + 10 * noisy(), 4),
  skewed = round(exp(noisy()), 6),
  smooth = round(noisy(), 5),
  tied = pmin(round(exp(noisy() / 2)), 5),
  gappy = replace(round(rnorm(n), 4), seq(5, n, 9), NA),
  two = ifelse(noisy() > 0, "b", "a"),
  other_two = ifelse(noisy() > 0.2, "yes", "no"),
  three = as.character(cut(noisy(), c(-Inf, -0.6, 0.6, Inf), c("p", "q", "r")))
)
write.csv(d, "table.csv", row.names = FALSE)

is_normal <- function(x) shapiro.test(x)$p.value >= 0.05
by_class <- function(x, g, normal) {
  if (length(unique(g)) == 2) return(if (normal) t.test(x ~ g) else wilcox.test(x ~ g))
  if (normal) oneway.test(x ~ g, var.equal = TRUE) else kruskal.test(x ~ factor(g))
}
association <- function(y, x) {
  normal <- is.numeric(y) && is_normal(y)
  y <- y[!is.na(x)]
  x <- x[!is.na(x)]
  test <- if (is.numeric(y)) {
    if (is.numeric(x)) cor.test(x, y, method = if (normal) "pearson" else "spearman") else by_class(y, x, normal)
  } else if (is.numeric(x)) {
    by_class(x, y, is_normal(x))
  } else {
    chisq.test(x, y, simulate.p.value = any(chisq.test(x, y)$expected < 5), B = 1e5)
  }
  data.frame(method = test$method, n = length(x), statistic = unname(test$statistic),
             df = c(unname(test$parameter), NA)[1], p_value = test$p.value)
}
screening <- function(target, rows) {
  y <- d[seq_len(rows), target]
  tests <- do.call(rbind, lapply(d[seq_len(rows), names(d) != target], association, y = y))
  tests$p_holm <- p.adjust(tests$p_value, "holm")
  shape <- if (is.numeric(y)) c(shapiro.test(y)$statistic, shapiro.test(y)$p.value, e1071::skewness(y), e1071::kurtosis(y))
  list(target = target, rows = rows, shape = unname(shape), tests = tests)
}
targets <- c("normal", "skewed", "two", "three")
screenings <- suppressWarnings(c(lapply(targets, screening, rows = 30), lapply(targets, screening, rows = n)))

fit <- function(formula, method) {
  set.seed(3)
  train(formula, d[names(d) != "gappy"], method = method, trControl = trainControl("repeatedcv", 4, 2))
}
collected <- resamples(list(wide = fit(normal ~ smooth + tied, "lm"), narrow = fit(normal ~ skewed, "lm"),
                            classes = fit(normal ~ three + two, "lm")))
differences <- diff(collected)
rmse <- as.matrix(collected$values[paste0(collected$models, "~RMSE")])
model <- factor(col(rmse))
classical <- list(friedman.test(rmse), oneway.test(c(rmse) ~ model, var.equal = TRUE), kruskal.test(c(rmse), model))

write_json(list(
  versions = c(R.version.string, paste("caret", packageVersion("caret"))),
  screenings = screenings,
  values = as.list(collected$values),
  summary = unname(summary(collected)$statistics$RMSE),
  diff = unname(t(sapply(differences$statistics$RMSE, function(t) c(t$estimate, t$conf.int, t$p.value)))),
  diff_table = unname(summary(differences)$table$RMSE),
  classical = unname(t(sapply(classical, function(t) c(t$statistic, t$parameter[1], t$p.value))))
), "answers.json", digits = NA, auto_unbox = TRUE, na = "null", null = "null")
