# Records caret's scores for a small study of the simulated ratings. Run it from the repository's root.
# Recorded with R 4.5.3, caret 7.0.1, rpart 4.1.27 and C50 0.2.0.
suppressMessages(library(caret))
ratings <- head(read.csv("data/simulated_ratings.csv"), 120)
ratings$effort[seq(1, 120, by = 9)] <- NA
instruments <- list(whole = c("central", "verbal", "visual"), gappy = c("mental", "effort", "temporal"))
# No rating falls into the last class.
bands <- cut(ratings$mwl, c(1, 7, 12, 20, 30), c("low", "medium", "high", "beyond"), include.lowest = TRUE)
bands <- droplevels(bands)
set.seed(7)
partitions <- createDataPartition(bands, times = 2, p = 0.7)

class_means <- function(predicted, observed) {
  one <- function(label) {
    hits <- sum(predicted == label & observed == label)
    called <- sum(predicted == label)
    held <- sum(observed == label)
    c(Precision = if (called) hits / called else 0, Recall = hits / held, F1 = 2 * hits / (called + held))
  }
  rowMeans(sapply(unique(as.character(observed)), one))
}

tested <- function(instrument, model, partition) {
  x <- ratings[instruments[[instrument]]]
  has_classes <- model %in% c("C5.0", "rpart_class")
  y <- if (has_classes) bands else ratings$mwl
  rows <- partitions[[partition]]
  set.seed(7 + partition)
  fit <- suppressWarnings(train(
    x[rows, ], y[rows], method = sub("_.*", "", model),
    preProcess = if (model == "lm" && anyNA(x)) "medianImpute",
    trControl = trainControl("repeatedcv", number = 3, repeats = 2, sampling = if (has_classes) "up")
  ))
  predicted <- predict(fit, x[-rows, ], na.action = na.pass)
  scores <- c(postResample(predicted, y[-rows]), if (has_classes) class_means(predicted, y[-rows]))
  data.frame(instrument, model, partition, metric = names(scores), value = unname(scores))
}

fits <- expand.grid(
  instrument = names(instruments), model = c("lm", "rpart_numeric", "C5.0", "rpart_class"), partition = 1:2,
  stringsAsFactors = FALSE
)
write.csv(do.call(rbind, do.call(Map, c(tested, fits))), "tests/r_answers/study/scores.csv", row.names = FALSE)
