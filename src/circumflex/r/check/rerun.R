# R's side of the cross-check. Only doubles, strings and lists go back: rpy2 loses a factor's labels and gaps.

# caret times each train() with system.time(), whose full garbage collections outlast most small fits.
unlockBinding("gc", baseenv())
assign("gc", function(...) invisible(NULL), baseenv())

absent_packages <- function(packages) {
  Filter(function(package) !requireNamespace(package, quietly = TRUE), packages)
}

# A data frame from a matrix of numbers and 0-based level positions. Each column of `like` gives a name and a type.
decoded <- function(values, like) {
  values <- matrix(replace(values, is.na(values), NA), ncol = length(like))
  columns <- Map(function(column, position) {
    numbers <- values[, position]
    if (is.factor(column)) {
      factor(levels(column)[numbers + 1], levels(column), ordered = is.ordered(column))
    } else if (is.logical(column)) numbers == 1 else numbers
  }, like, seq_along(like))
  data.frame(columns, check.names = FALSE)
}

# A sampling method that hands each fit, in turn, the rows that circumflex made for it.
supplied_rows <- function(values, sizes, draws) {
  values <- matrix(values, nrow = sum(sizes))
  ends <- cumsum(sizes)
  turn <- 0
  hand_over <- function(x, y) {
    turn <<- turn + 1
    if (sizes[turn] == 0) stop("the sampler failed in circumflex")
    runif(draws[turn])  # what the fit draws next, such as knn's tied votes, is then as in circumflex
    like <- data.frame(x[0, , drop = FALSE], .class = y[0], check.names = FALSE)
    rows <- decoded(values[(ends[turn] - sizes[turn] + 1):ends[turn], ], like)
    predictors <- rows[-ncol(rows)]
    list(x = if (is.matrix(x)) as.matrix(predictors) else predictors, y = rows$.class)
  }
  list(name = "supplied", func = hand_over, first = TRUE)
}

plain_table <- function(table) {
  lapply(table, function(column) if (is.numeric(column) || is.logical(column)) as.double(column) else as.character(column))
}

# `fill` adds to the environment that it is given. What it has added when R stops is an answer too, with the error.
answered <- function(fill) {
  suppressPackageStartupMessages(library(caret))
  answer <- list2env(list(versions = c(as.character(getRversion()), as.character(packageVersion("caret")))))
  warned <- character()
  note <- function(warning) {
    warned <<- c(warned, conditionMessage(warning))
    invokeRestart("muffleWarning")
  }
  tryCatch(withCallingHandlers(fill(answer), warning = note), error = function(error) answer$error <- conditionMessage(error))
  answer$failures <- grep("failed for", warned, value = TRUE)
  as.list(answer)
}

as_numbers <- function(predicted, levels) if (is.numeric(predicted)) as.double(predicted) else match(predicted, levels) - 1

# `training` is the code of the call, which runs only here.
rerun <- function(training, newdata, probabilities) answered(function(answer) {
  fit <- training
  answer$resamples <- lapply(list(training = fit$control$index, held_out = fit$control$indexOut), function(side) {
    unname(lapply(side, function(rows) rows - 1))
  })
  answer$results <- plain_table(fit$results)
  answer[["best tune"]] <- plain_table(fit$bestTune)
  if (!is.null(fit$pred)) {
    held_out <- fit$pred
    held_out$Resample <- if (!is.null(held_out$Resample)) match(held_out$Resample, names(fit$control$index))
    answer[["held-out predictions"]] <- plain_table(held_out)
  }
  set.seed(1)  # as on the other side, since predict may draw
  predicted <- predict(fit, newdata, na.action = na.pass)
  answer$predictions <- as_numbers(predicted, fit$levels)
  if (probabilities) {
    answer$probabilities <- as.double(as.matrix(predict(fit, newdata, type = "prob", na.action = na.pass)[fit$levels]))
  }
})

rerun_rfe <- function(elimination, newdata) answered(function(answer) {
  fit <- elimination
  answer$results <- plain_table(fit$results)
  answer$size <- as.double(fit$optsize)
  set.seed(1)
  predicted <- predict(fit, newdata)
  answer$predictions <- as_numbers(if (is.data.frame(predicted)) predicted$pred else predicted, fit$obsLevels)
})
