# Records caret's fits on a simulated table. In this folder: Rscript svm_and_neighbours.R svm (or neighbours).
# caret was 7.0.1. svm.json is from R 4.5.3, kernlab 0.9.33 and e1071 1.7.17; neighbours.json from R 4.4 and kknn 1.4.1.
suppressMessages({library(caret); library(jsonlite)})
family <- commandArgs(TRUE)[1]
if (family == "neighbours") suppressMessages(library(kknn))

set.seed(1)
n <- 110
table <- data.frame(
  smooth = round(rnorm(n), 4), wide = round(rnorm(n, 5, 3), 2), rating = sample(5, n, TRUE), mood = sample(3, n, TRUE),
  site = factor(sample(letters[1:3], n, TRUE)), dose = ordered(sample(paste0("d", 1:4), n, TRUE)), constant = 0.1
)
signal <- with(table, 2 * smooth + wide / 3 + rating + as.integer(site) %% 2 + rnorm(n, sd = 0.7))
table$number <- round(signal, 2)
table$two <- cut(rank(signal), 2, c("no", "yes"))
table$three <- cut(rank(signal), 3, c("k1", "k2", "k3"))
table$five <- cut(rank(signal), 5, paste0("k", 1:5))
old <- table[1:90, ]
new <- table[91:n, ]

numbers <- c("smooth", "wide", "rating", "mood")
tied <- c("rating", "mood")
case <- function(method, outcome, columns = numbers, formula = FALSE, control = list(), options = list()) {
  list(method = method, outcome = outcome, columns = columns, formula = formula, control = control, options = options)
}
random <- list(search = "random")
chances <- list(classProbs = TRUE)
kernels <- c("rectangular", "triangular", "epanechnikov", "biweight", "triweight", "cos", "inv", "gaussian", "optimal")
every_kernel <- list(tuneGrid = data.frame(kmax = 8, distance = c(1, 2, 1.5), kernel = kernels))

cases <- list(
  svm = list(
    case("svmLinear", "two", c(numbers, "site"), TRUE), case("svmLinear", "three", control = c(random, chances)),
    case("svmLinear", "number", options = list(epsilon = 0.3, scaled = FALSE)),
    case("svmRadial", "five"), case("svmRadial", "two", control = c(random, chances)),
    case("svmRadial", "number", c(numbers, "constant")), case("svmRadial", "three", options = list(prob.model = TRUE)),
    case("svmPoly", "three", control = chances), case("svmPoly", "two", control = random),
    case("svmRadialSigma", "two", control = chances), case("svmRadialSigma", "number", control = random),
    case("svmRadialCost", "three", control = chances), case("svmRadialCost", "number", control = random),
    case("svmRadialCost", "two", c(numbers, "constant")),
    case("svmLinear2", "five", control = chances), case("svmLinear2", "two", control = c(random, chances)),
    case("svmLinear2", "three", c(numbers, "constant")), case("svmLinear2", "number", options = list(tolerance = 0.01))
  ),
  neighbours = list(
    case("knn", "two", tied), case("knn", "five", tied, control = chances),
    case("knn", "three", control = list(method = "boot"), options = list(tuneGrid = data.frame(k = c(1, 2, 4, 30)))),
    case("lda", "five", control = chances), case("lda", "three", c(numbers, "site"), TRUE),
    case("qda", "five", control = chances), case("qda", "two", c(numbers, "site"), TRUE),
    case("kknn", "number", c(numbers, "site", "dose", "constant")), case("kknn", "three", c(tied, "site"), TRUE, chances),
    case("kknn", "two", control = c(random, method = "boot")), case("kknn", "number", tied, options = every_kernel),
    case("kknn", "five", c(tied, "site", "dose"), options = every_kernel)
  )
)[[family]]

answers <- lapply(cases, function(case) {
  inputs <- list(old[case$columns], old[[case$outcome]])
  if (case$formula) inputs <- list(reformulate(case$columns, case$outcome), old)
  control <- do.call(trainControl, modifyList(list(method = "cv", number = 3), case$control))
  set.seed(7)
  fit <- suppressWarnings(do.call(train, c(inputs, list(method = case$method, trControl = control, tuneLength = 2), case$options)))
  rows <- new[case$columns]
  list(
    case = case, results = fit$results, best_tune = as.list(fit$bestTune), after_train = runif(1),
    predictions = predict(fit, rows), after_predictions = runif(1),
    probabilities = if (control$classProbs) as.matrix(predict(fit, rows, type = "prob")), after_probabilities = runif(1)
  )
})
recorded <- list(table = table, levels = Filter(length, lapply(table, levels)), answers = answers)
write_json(recorded, paste0(family, ".json"), dataframe = "columns", auto_unbox = TRUE, digits = I(17), null = "null")
