# Records caret's answers on simulated tables: Rscript steps_and_methods.R, in this folder.
# The recorded answers are from R 4.5.3 and caret 7.0.1.
suppressMessages({library(caret); library(jsonlite)})
options(warn = -1)

set.seed(1)
n <- 60
trait <- rnorm(n)
item <- function() pmin(pmax(round(3 + trait + rnorm(n)), 1), 5)
d <- data.frame(
  skewed = round(exp(trait + rnorm(n) / 2), 2), signed = round(trait^2 - 1 + rnorm(n), 2),
  twin = round(trait * 10 + 50), copy = round(trait * 10 + rnorm(n) + 50, 1), rare = c(1, 1, rep(0, n - 2)),
  q1 = item(), q2 = item(), q3 = item(), site = factor(sample(c("a", "b", "c"), n, TRUE)),
  score = round(trait + rnorm(n) / 2, 2)
)
d$two <- factor(ifelse(d$score + rnorm(n) > 0.4, "yes", "no"))
d$three <- cut(d$score, c(-Inf, -0.4, 0.6, Inf), c("low", "mid", "top"))
d$apart <- factor(ifelse(d$signed + d$q1 > 3, "yes", "no"))
for (q in c("q1", "q2", "q3")) d[[paste0("gappy_", q)]] <- replace(d[[q]], sample(n, 6), NA)
numbers <- c("skewed", "signed", "twin", "copy")
items <- c("q1", "q2", "q3")
gappy <- paste0("gappy_", items)

step <- function(steps, columns, bits = FALSE, ...) {
  new <- predict(preProcess(d[1:40, columns], steps, ...), d[41:n, columns])
  list(steps = I(steps), columns = columns, options = list(...), bits = bits,
       result = if (bits) lapply(new, sprintf, fmt = "%a") else as.list(new))
}
steps <- list(
  step(c("center", "scale", "medianImpute"), c(numbers, gappy), TRUE), step("scale", numbers, TRUE),
  step("range", c(numbers, items), TRUE), step(c("nzv", "corr"), c(numbers, "rare", "site"), freqCut = 10),
  step("BoxCox", c(numbers, "rare")), step("YeoJohnson", c(numbers, "rare")),
  step("knnImpute", gappy), step(c("range", "knnImpute"), gappy, k = 3),
  step("pca", c(numbers, "site")), step(c("pca", "medianImpute"), c(numbers, gappy), pcaComp = 2),
  step(c("pca", "range"), numbers, thresh = 0.5)
)

fit <- function(method, outcome, columns, control = list(), steps = NULL) {
  set.seed(7)
  settings <- do.call(trainControl, modifyList(list(method = "cv", number = 3), control))
  f <- train(reformulate(columns, outcome), d, method = method, trControl = settings, preProcess = steps)
  next_uniform <- runif(1)
  importance <- varImp(f, scale = FALSE)$importance
  list(
    method = method, outcome = outcome, columns = columns, control = control, steps = steps,
    results = lapply(f$results, I), next_uniform = next_uniform,
    predictions = unname(if (is.factor(d[[outcome]])) as.matrix(predict(f, d[1:8, ], "prob")) else predict(f, d[1:8, ])),
    importance = list(names = rownames(importance), columns = I(names(importance)), values = unname(as.matrix(importance))),
    table = if (method == "glm") unname(coef(summary(f$finalModel)))
  )
}
random <- list(search = "random")
fits <- list(
  fit("glm", "two", c(numbers, "site"), list(sampling = "up")), fit("glm", "score", c(numbers, "site")),
  fit("glm", "apart", c("signed", items)), fit("lda", "three", c(numbers, items)),
  fit("lda", "two", c(items, "I(q1 + q2)"), list(method = "boot")),
  fit("knn", "three", items), fit("knn", "three", items, list(sampling = "up", search = "random"), c("center", "scale")),
  fit("knn", "score", c(numbers, items), random, "range"), fit("knn", "score", items, list(method = "boot")),
  fit("pls", "score", c(numbers, items), random), fit("pls", "two", numbers), fit("pls", "three", c(numbers, items)),
  fit("rpart", "three", c(numbers, items), random), fit("lm", "score", c(numbers, "site"), steps = c("corr", "BoxCox"))
)

correlations <- cor(d[c(numbers, items, "score")])
write_json(
  list(
    table = list(columns = as.list(d), levels = lapply(Filter(is.factor, d), levels), ordered = list()),
    steps = steps, fits = fits,
    near_zero = as.list(nearZeroVar(d[c("rare", "site", "gappy_q1", "skewed")], saveMetrics = TRUE)),
    correlated = lapply(c(exact = TRUE, fast = FALSE), function(e) findCorrelation(correlations, 0.55, names = TRUE, exact = e)),
    line_t = filterVarImp(d[c(numbers, gappy)], d$score, nonpara = FALSE)$Overall
  ),
  "steps_and_methods.json", auto_unbox = TRUE, digits = I(15), na = "null", null = "null"
)
