# Records caret's networks for tests/methods/test_networks.py, which holds the same calls. Few iterations keep a
# machine's last bits from growing.
suppressMessages(library(caret))
set.seed(4)
n <- 60
table <- data.frame(a = round(rnorm(n), 2), b = round(rnorm(n), 2), room = factor(sample(c("p", "q", "r"), n, TRUE)))
table$score <- round(table$a - table$b + (table$room == "q") + rnorm(n), 1)
table$two <- factor(ifelse(table$score > 0, "yes", "no"))
table$three <- cut(table$score, c(-Inf, -0.5, 1, Inf), c("c1", "c2", "c3"))
table$w <- rep(c(1, 0.5, 2), n / 3)

recorded <- function(outcome, method, search = "grid", ...) {
  set.seed(1)
  control <- trainControl("cv", 2, search = search, classProbs = outcome != "score")
  fit <- train(table[1:3], table[[outcome]], method, trControl = control, tuneLength = 2, maxit = 8, trace = FALSE, ...)
  type <- if (outcome == "score") "raw" else "prob"
  list(results = fit$results, outputs = unname(as.matrix(predict(fit, table, type = type))), next_uniform = runif(1))
}
answers <- list(
  table = table,
  linear = recorded("score", "nnet", linout = TRUE, skip = TRUE, rang = 0.3),
  entropy = recorded("two", "nnet", weights = table$w),
  softmax = recorded("three", "nnet", "random"),
  logit = recorded("two", "multinom"),
  multinomial = recorded("three", "multinom", "random", weights = table$w),
  averaged = recorded("score", "avNNet", linout = TRUE, repeats = 3),
  bagged = recorded("three", "avNNet", tuneGrid = data.frame(size = 2, decay = 0.1, bag = c(TRUE, FALSE)))
)
jsonlite::write_json(answers, "tests/r_answers/networks.json", digits = 12, dataframe = "columns", auto_unbox = TRUE)
