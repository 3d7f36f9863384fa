# Records caret's gbm on a simulated table: Rscript gbm.R, in this folder.
# The answers are from R 4.5.3, caret 7.0.1 and gbm 2.2.3. They also hold with the C library's other exp,
# which GLIBC_TUNABLES=glibc.cpu.hwcaps=-FMA,-AVX2 selects.
suppressMessages({library(caret); library(jsonlite)})

set.seed(1)
n <- 150
table <- data.frame(
  smooth = round(rnorm(n), 4), rating = sample(5, n, TRUE), gappy = round(rnorm(n), 1), noise = round(runif(n), 3),
  site = factor(sample(letters[1:14], n, TRUE)), dose = ordered(sample(c("d1", "d3", "d4"), n, TRUE), paste0("d", 1:4))
)
signal <- with(table, smooth + gappy + rating / 2 + as.integer(site) %% 3 + as.integer(dose) / 2 + rnorm(n))
table$gappy[runif(n) < 0.25] <- NA
table$site[runif(n) < 0.1] <- NA
table$site[table$site %in% "c" & seq_len(n) <= 120] <- "d"  # the levels c and d2 are only in the new rows
table$dose[121:125] <- "d2"
table$number <- round(signal, 2)
table$two <- cut(rank(signal), 2, c("no", "yes"))
table$three <- cut(rank(signal), 3, c("k1", "k2", "k3"))
table$weight <- sample(c(0, 0.5, 1, 2.3), n, TRUE, c(1, 3, 3, 3))
old <- table[1:120, ]
new <- table[121:n, ]

grid <- function(depth, least = 5, shrinkage = 0.1) {
  expand.grid(n.trees = c(20, 8), interaction.depth = depth, shrinkage = shrinkage, n.minobsinnode = least)
}
cases <- list(
  default = list(outcome = "number"),
  unsorted = list(outcome = "number", grid = grid(c(6, 2), c(7, 2), c(0.2, 0.1))),
  random = list(outcome = "number", search = "random", length = 2, bag = 0.9),
  weighted_number = list(outcome = "number", grid = grid(4), weighted = TRUE),
  two = list(outcome = "two", grid = grid(c(1, 5)), bag = 1),
  weighted_two = list(outcome = "two", grid = grid(3), weighted = TRUE),
  three = list(outcome = "three", grid = grid(c(1, 3))),
  weighted_three = list(outcome = "three", grid = grid(2), weighted = TRUE, bag = 0.7),
  seldom_split = list(outcome = "three", grid = grid(2, 14), columns = c("rating", "dose"), bag = 0.45)
)

answers <- lapply(cases, function(case) {
  columns <- case$columns %||% names(table)[1:6]
  is_class <- case$outcome != "number"
  set.seed(7)
  fit <- suppressWarnings(train(
    old[columns], old[[case$outcome]], method = "gbm", weights = if (isTRUE(case$weighted)) old$weight,
    trControl = trainControl("cv", 3, search = case$search %||% "grid"), tuneGrid = case$grid,
    tuneLength = case$length %||% 3, bag.fraction = case$bag %||% 0.5, verbose = FALSE
  ))
  list(
    case = case, next_uniform = runif(1), results = fit$results, best_tune = as.list(fit$bestTune),
    predictions = predict(fit, new[columns]),
    probabilities = if (is_class) as.matrix(predict(fit, new[columns], type = "prob")),
    importance = as.list(gbm::relative.influence(fit$finalModel, fit$bestTune$n.trees))
  )
})
recorded <- list(table = table, levels = Filter(length, lapply(table, levels)), answers = answers)
write_json(recorded, "gbm.json", dataframe = "columns", auto_unbox = TRUE, digits = I(17), na = "null", null = "null")
