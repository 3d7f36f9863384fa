"""One script on one seed, here and in live R: a partition, then eight methods in turn, each followed by predict."""

import numpy as np
import pandas as pd

import circumflex as cx
from live_r import live_session

SCRIPT = """
suppressMessages(library(caret))
RNGkind(sample.kind = "Rejection")
set.seed(2019)
table <- data.frame(a = rnorm(150), b = round(runif(150, 0, 6)), c = rbinom(150, 1, 0.3), d = rnorm(150, 5, 2))
signal <- table$a + table$b / 3 + table$c + rnorm(150, sd = 0.7)
table$class <- cut(signal, c(-Inf, 0.7, 1.9, Inf), c("c1", "c2", "c3"))
rows <- createDataPartition(table$class, p = 0.7)[[1]]
options <- list(
  lda = list(), knn = list(tuneGrid = data.frame(k = c(2, 4))), rpart = list(), rf = list(ntree = 20),
  svmRadial = list(), nnet = list(trace = FALSE, maxit = 10), glmnet = list(), treebag = list(nbagg = 6)
)
answers <- Map(function(method, options) {
  settings <- list(class ~ ., table[rows, ], method = method, trControl = trainControl("cv", 3), tuneLength = 2)
  fit <- do.call(train, c(settings, options))
  list(results = plain_table(fit$results), predicted = as.character(predict(fit, table[-rows, ])))
}, names(options), options)
c(answers, list(next_uniform = runif(1)))
"""
OPTIONS = {
    "lda": {},
    "knn": {"tune_grid": {"k": [2, 4]}},
    "rpart": {},
    "rf": {"ntree": 20},
    "svmRadial": {},
    "nnet": {"trace": False, "maxit": 10},
    "glmnet": {},
    "treebag": {"nbagg": 6},
}


def test_every_table_and_prediction_of_a_script_agrees():
    with live_session() as session:
        theirs = session.ask(f"local({{{SCRIPT}}})")
    stream = cx.Stream(2019)
    table = pd.DataFrame({"a": stream.rnorm(150), "b": stream.runif(150, 0, 6).round()})
    table = table.assign(c=stream.rbinom(150, 1, 0.3), d=stream.rnorm(150, 5, 2))
    signal = table["a"] + table["b"] / 3 + table["c"] + stream.rnorm(150, sd=0.7)
    table["class"] = pd.cut(signal, [-np.inf, 0.7, 1.9, np.inf], labels=["c1", "c2", "c3"], ordered=False)
    rows = cx.create_data_partition(table["class"], p=0.7, seed=stream)[0]

    for method, options in OPTIONS.items():
        settings = {"tr_control": cx.TrainControl("cv", 3), "tune_length": 2, "seed": stream} | options
        fit = cx.train("class ~ .", table.iloc[rows], method, **settings)
        results = pd.DataFrame({name: list(values) for name, values in theirs[method]["results"].items()})
        results = results.sort_values(list(fit.best_tune), ignore_index=True)[fit.results.columns]
        pd.testing.assert_frame_equal(fit.results, results, check_dtype=False, rtol=1e-8, obj=method)
        assert fit.predict(table.drop(rows), seed=stream).tolist() == theirs[method]["predicted"], method
        assert "could not follow R" not in str(fit)
    assert stream.runif(1)[0] == theirs["next_uniform"][0]
