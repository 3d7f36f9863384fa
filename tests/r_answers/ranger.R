# Records caret's ranger on a simulated table, for tests/methods/test_ranger.py. Run from this folder, on Linux.
# Recorded with R 4.5.3, caret 7.0.1 and ranger 0.18.0.
suppressMessages({
  library(caret)
  library(jsonlite)
})

set.seed(1)
n <- 150
table <- data.frame(
  normal = round(rnorm(n), 4), coarse = round(rnorm(n), 1), rating = sample(5, n, TRUE), flag = runif(n) > 0.5,
  site = factor(sample(letters[1:4], n, TRUE)), dose = ordered(sample(c("a", "b", "c"), n, TRUE))
)
table$number <- round(table$normal + table$coarse * table$flag + (table$site == "b") + rnorm(n), 1)
table$two <- factor(ifelse(table$number > 0, "yes", "no"))
table$four <- cut(rank(table$number, ties.method = "first"), 4, letters[1:4])
table$many <- factor(sprintf("k%02d", rep_len(1:20, n)))
table$gappy <- ifelse(runif(n) < 0.25, NA, round(table$number + rnorm(n), 4))
table$patchy <- ifelse(runif(n) < 0.25, NA, table$rating)
table$weight <- round(runif(n), 2)
for (i in 1:30) table[[paste0("noise", i)]] <- sample(9, n, TRUE)

plain <- c("normal", "coarse", "rating", "flag", "site", "dose")
gappy <- c("normal", "gappy", "patchy")
gini <- list(mtry = 1:3, splitrule = "gini", min.node.size = 1)
cases <- list(
  numbers = list(y = "number", options = list(importance = "permutation")),
  two_classes = list(y = "two", options = list(importance = "impurity")),
  four_classes = list(y = "four", options = list(importance = "permutation")),
  tied_votes_among_twenty_classes = list(y = "many", options = list(num.trees = 60), length = 1),
  probabilities = list(y = "four", control = list(classProbs = TRUE), options = list(importance = "permutation"),
                       grid = list(mtry = 2, splitrule = c("gini", "extratrees"), min.node.size = 9)),
  few_of_many_columns = list(y = "two", x = c(plain, paste0("noise", 1:30))),
  random_search = list(y = "number", control = list(search = "random"), length = 8),
  maxstat = list(y = "number", grid = list(mtry = c(1, 5), splitrule = "maxstat", min.node.size = 3),
                 options = list(importance = "impurity")),
  gaps_with_two_classes = list(y = "two", x = gappy, grid = gini, options = list(importance = "impurity")),
  gaps_with_four_classes = list(y = "four", x = gappy, grid = gini),
  weights = list(y = "number", weights = TRUE),
  weights_without_replacement = list(y = "two", weights = TRUE, options = list(replace = FALSE)),
  shallow_subsamples = list(y = "number", options = list(replace = FALSE, sample.fraction = 0.5, max.depth = 3,
                                                         importance = "permutation")),
  out_of_bag_classes = list(y = "four", control = list(method = "oob")),
  out_of_bag_numbers = list(y = "number", control = list(method = "oob")),
  simplest_by_the_grids_own_columns = list(
    y = "number", control = list(selectionFunction = "oneSE"),
    grid = list(min.node.size = c(8, 4), splitrule = c("variance", "extratrees"), mtry = c(6, 3))
  )
)

record <- function(case) {
  case <- modifyList(list(x = plain, length = 3, weights = FALSE, control = list(method = "cv", number = 3),
                          options = list(num.trees = 8, num.threads = 1)), case)
  rows <- 1:120
  set.seed(7)
  fit <- do.call(train, c(case$options, list(
    x = table[rows, case$x], y = table[rows, case$y], method = "ranger", weights = if (case$weights) table$weight[rows],
    trControl = do.call(trainControl, case$control), tuneLength = case$length,
    tuneGrid = if (!is.null(case$grid)) expand.grid(case$grid, stringsAsFactors = FALSE)
  )))
  answers <- list(
    case = case, results = as.list(fit$results), best = as.list(fit$bestTune), predictions = predict(fit, table[-rows, ]),
    probabilities = if (fit$control$classProbs) as.matrix(predict(fit, table[-rows, ], type = "prob")),
    importance = as.list(fit$finalModel$variable.importance), oob_error = fit$finalModel$prediction.error,
    next_uniform = runif(1)
  )
  Filter(length, answers)
}

write_json(list(table = as.list(table), cases = lapply(cases, record)), "ranger.json", auto_unbox = TRUE, digits = I(17),
           na = "null")
