# Records caret's polr for tests/methods/test_polr.py, on the table of networks.R.
suppressMessages(library(caret))
table <- as.data.frame(jsonlite::read_json("tests/r_answers/networks.json", simplifyVector = TRUE)$table)
table$three <- factor(table$three, ordered = TRUE)
links <- c("logistic", "probit", "loglog", "cloglog", "cauchit")
answers <- lapply(setNames(nm = links), function(link) {
  grid <- data.frame(method = link)
  fit <- train(three ~ a + b + room, table, method = "polr", weights = 2 * w, tuneGrid = grid, trControl = trainControl("none"))
  list(
    probabilities = unname(as.matrix(predict(fit, table, type = "prob"))),
    importance = varImp(fit, scale = FALSE)$importance$Overall
  )
})
set.seed(1)
searched <- train(three ~ a + b, table, method = "polr", tuneLength = 3, trControl = trainControl("cv", 2, search = "random"))
jsonlite::write_json(c(answers, list(searched = searched$results)), "tests/r_answers/ordinal.json", digits = 8, dataframe = "columns")
