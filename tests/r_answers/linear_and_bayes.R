# Records caret's glmnet, lmStepAIC, glmStepAIC, pcr, nb, naive_bayes and rda on a simulated table:
# Rscript linear_and_bayes.R, in this folder. It records the methods whose packages this R has, and keeps the other
# answers. Those of nb and rda are from R 4.4 and klaR 1.7.4, the rest from R 4.5.3, glmnet 5.0, pls 2.9.0 and
# naivebayes 1.0.0, all with caret 7.0.1.
suppressMessages({library(caret); library(jsonlite)})

set.seed(1)
n <- 130
trait <- rnorm(n)
table <- data.frame(
  smooth = round(trait + rnorm(n), 3), close = round(10 * trait + rnorm(n), 2), rating = sample(5, n, TRUE),
  noise = round(runif(n), 3), site = factor(sample(c("a", "b", "c"), n, TRUE))
)
signal <- with(table, smooth + close / 10 + rating / 3 + (site == "c") + 1.5 * rnorm(n))
table <- transform(
  table, copy = 2 * smooth, constant = 3, gappy = ifelse(runif(n) < 0.2, NA, round(trait + rnorm(n), 1)),
  number = round(signal, 2), two = cut(rank(signal), c(0, 55, n), c("no", "yes")),
  three = cut(rank(signal), c(0, 35, 80, n), c("k1", "k2", "k3")), weight = sample(0:3, n, TRUE)
)
plain <- c("smooth", "close", "rating", "noise")
mixed <- c(plain, "site")
awkward <- c(mixed, "copy", "constant")
# 510 columns, for glmnet's other way with a numeric outcome. The tests make them in the same way.
waves <- outer(table$close, 1:510, function(value, j) sin(value * j / 50))
colnames(waves) <- paste0("wave", 1:510)
old <- cbind(table, waves)[1:120, ]
new <- cbind(table, waves)[121:n, ]

case <- function(method, outcome, columns, ..., formula = FALSE, search = "grid", weighted = FALSE, grid = NULL) {
  list(
    method = method, outcome = outcome, columns = columns, formula = formula, search = search, weighted = weighted,
    grid = grid, options = list(...)
  )
}
nets <- expand.grid(alpha = c(0, 0.4, 1), lambda = c(0, 0.05))
smoothed <- expand.grid(count = c(0, 1), usekernel = c(TRUE, FALSE), adjust = 1.5)
cases <- list(
  glmnet_number = case("glmnet", "number", awkward, formula = TRUE, tuneLength = 8),
  glmnet_number_weighted = case("glmnet", "number", plain, weighted = TRUE, grid = nets),
  glmnet_unscaled = case("glmnet", "number", plain, standardize = FALSE, search = "random"),
  glmnet_wide = case("glmnet", "number", "waves"),
  glmnet_few_sweeps = case("glmnet", "number", "waves", maxit = 300, grid = nets),
  glmnet_own_path = case("glmnet", "two", plain, nlambda = 20, lambda.min.ratio = 0.02, thresh = 1e-5),
  glmnet_two = case("glmnet", "two", awkward, formula = TRUE),
  glmnet_two_weighted = case("glmnet", "two", plain, weighted = TRUE, grid = nets),
  glmnet_two_wide = case("glmnet", "two", "waves", tuneLength = 2),
  glmnet_three = case("glmnet", "three", awkward, formula = TRUE, grid = nets),
  glmnet_three_weighted = case("glmnet", "three", plain, weighted = TRUE),
  lmStepAIC_factor = case("lmStepAIC", "number", awkward),
  lmStepAIC_both = case("lmStepAIC", "number", awkward, formula = TRUE, direction = "both", weighted = TRUE),
  lmStepAIC_bic = case("lmStepAIC", "number", mixed, formula = TRUE, k = 8),
  glmStepAIC_factor = case("glmStepAIC", "two", awkward),
  glmStepAIC_forward = case("glmStepAIC", "two", mixed, formula = TRUE, direction = "forward", weighted = TRUE),
  glmStepAIC_number = case("glmStepAIC", "number", mixed, direction = "both", k = 4),
  pcr_factor = case("pcr", "number", mixed, tuneLength = 9),
  pcr_scaled = case("pcr", "number", mixed, formula = TRUE, scale = TRUE, search = "random"),
  nb_default = case("nb", "three", mixed),
  nb_constant = case("nb", "two", awkward),
  nb_smoothed = case("nb", "two", mixed, grid = setNames(smoothed, c("fL", "usekernel", "adjust"))),
  naive_bayes_default = case("naive_bayes", "three", awkward, formula = TRUE),
  naive_bayes_gaps = case(
    "naive_bayes", "two", c(mixed, "gappy"), grid = setNames(smoothed, c("laplace", "usekernel", "adjust"))
  ),
  rda_default = case("rda", "three", mixed, formula = TRUE),
  rda_random = case("rda", "two", c(plain, "copy", "constant"), search = "random")
)

record <- function(case) {
  columns <- if (identical(case$columns, "waves")) colnames(waves) else case$columns
  is_class <- case$outcome != "number"
  rows <- old[c(columns, case$outcome)]
  inputs <- if (case$formula) list(reformulate(".", case$outcome), rows) else list(old[columns], old[[case$outcome]])
  summary <- if (is_class) function(...) c(mnLogLoss(...), defaultSummary(...)) else defaultSummary
  settings <- list(
    method = case$method, weights = if (case$weighted) old$weight, tuneGrid = case$grid,
    metric = if (is_class) "logLoss" else "RMSE",
    trControl = trainControl("cv", 3, search = case$search, classProbs = is_class, summaryFunction = summary)
  )
  set.seed(7)
  capture.output(fit <- suppressWarnings(do.call(train, c(inputs, settings, case$options))))
  coefficients <- switch(case$method,
    glmnet = if (length(columns) < 10) sapply(c(coef(fit$finalModel, fit$bestTune$lambda)), as.numeric),
    lmStepAIC = , glmStepAIC = as.list(coef(fit$finalModel))
  )
  list(
    case = case, next_uniform = runif(1), results = fit$results[!grepl("SD$", names(fit$results))],
    best_tune = as.list(fit$bestTune), predictions = predict(fit, new[columns]),
    probabilities = if (is_class) unname(as.matrix(predict(fit, new[columns], type = "prob"))),
    coefficients = coefficients
  )
}

file <- "linear_and_bayes.json"
answers <- if (file.exists(file)) read_json(file)$answers else list()
for (name in names(cases)) {
  packages <- getModelInfo(cases[[name]]$method, regex = FALSE)[[1]]$library
  if (all(packages %in% rownames(installed.packages()))) answers[[name]] <- record(cases[[name]])
}
recorded <- list(table = table, levels = Filter(length, lapply(table, levels)), answers = answers)
write_json(recorded, file, dataframe = "columns", auto_unbox = TRUE, digits = I(15), na = "null", null = "null")
