"""Case weights and options for the trees, on the simulated tables of c50_tables.py, and R's answers to them.

`python tests/helpers/tree_options.py` records the answers again. It needs Rscript with caret, C50 and jsonlite.
"""

import gzip
import json

import numpy as np

from c50_tables import answers_from_r, simulated_case
from places import R_ANSWERS

ANSWERS = R_ANSWERS / "tree_options.json.gz"
RECORDED_SEEDS = range(100, 140)

R_ANSWER = """
suppressMessages({library(rpart); library(caret)})
cart <- function(x, y, new, s) {
  if (!is.null(s$parms$prior)) s$parms$prior <- unlist(s$parms$prior)
  if (!is.null(s$parms$loss)) s$parms$loss <- do.call(rbind, lapply(s$parms$loss, unlist))
  arguments <- c(list(y ~ ., cbind(x, y = y), weights = unlist(s$weights)), s[c("cp", "minsplit", "xval")])
  if (length(s$parms)) arguments$parms <- s$parms
  fit <- do.call(rpart, arguments)
  list(table = unname(fit$cptable), rows = I(fit$frame$n), values = unname(predict(fit, new, type = "vector")),
       probabilities = if (is.factor(y)) unname(predict(fit, new, type = "prob")))
}
c50 <- function(x, y, new, s) {
  weights <- unlist(s$weights)
  if (s$winnow) C5.0(x, y, weights = weights, control = C5.0Control(seed = 0)) # R winnows with this fit's mean weight
  fit <- C5.0(x, y, s$trials, s$rules, weights, C5.0Control(winnow = s$winnow, minCases = s$min_cases, CF = s$cf))
  list(values = as.integer(predict(fit, new)), probabilities = unname(predict(fit, new, type = "prob")))
}
bag <- function(x, y, new, s) {
  fit <- train(x, y, "treebag", nbagg = s$nbagg, trControl = trainControl("cv", 3))
  importance <- tryCatch(varImp(fit, scale = FALSE)$importance[names(x), 1], error = function(e) NULL)
  list(score = fit$results[[2]], values = as.numeric(predict(fit, new)), importance = as.list(importance),
       probabilities = if (is.factor(y)) unname(as.matrix(predict(fit, new, type = "prob"))))
}
answer <- function(x, y, new, s) {
  y <- if (is.null(s$numbers)) droplevels(y) else unlist(s$numbers)
  set.seed(1)
  c(suppressWarnings(get(s$method)(x, y, new[rowSums(!is.na(new)) > 0, , drop = FALSE], s)), next_uniform = runif(1))
}
"""


def simulated_weights(random, rows, zeros):
    kinds = [None, random.choice([0.5, 1, 2, 3], rows), random.randint(1, 30, rows) / 10, random.exponential(2, rows)]
    weights = kinds[random.randint(4)]
    if weights is None:
        return None
    return ((weights.round(5) + (weights < 1e-4)) * (random.rand(rows) >= zeros)).tolist()


def simulated_parms(random, classes):
    parms = {"split": "information"} if random.rand() < 0.4 else {}
    if random.rand() < 0.4:
        parms["prior"] = ((random.multinomial(64 - classes, np.ones(classes) / classes) + 1) / 64).tolist()
    if random.rand() < 0.4:
        loss = random.randint(1, 6, (classes, classes)) * (1 - np.eye(classes))
        parms["loss"] = (loss + loss.T if random.rand() < 0.5 else loss).tolist()
    return parms


def case_with_options(seed):
    case, random = simulated_case(seed), np.random.RandomState(seed + 1)
    for name, column in case.x.select_dtypes("category").items():
        if len(column.cat.categories) > 14 and not column.cat.ordered:  # too many groupings to try in a test
            case.x, case.new = (table.assign(**{name: table[name].cat.as_ordered()}) for table in (case.x, case.new))
    case.y = case.y.cat.remove_unused_categories()
    rows, classes = len(case.y), len(case.y.cat.categories)
    numbers = (case.y.cat.codes + random.randn(rows)).round(1).tolist()
    case.settings = [
        {"method": "cart", "cp": random.choice([0, 0.01]), "minsplit": int(random.choice([6, 20])), **outcome}
        | {"xval": int(random.choice([3, 10])), "weights": simulated_weights(random, rows, random.choice([0, 0.15]))}
        for outcome in ({"numbers": numbers, "parms": {}}, {"parms": simulated_parms(random, classes)})
    ]
    case.settings += [
        {"method": "c50", "trials": int(random.choice([1, 10])), "rules": rules, "winnow": bool(random.rand() < 0.3)}
        | {"min_cases": int(random.choice([1, 2, 5, 30])), "cf": random.choice([0, 0.03, 0.1, 0.25, 0.6, 1])}
        | {"weights": simulated_weights(random, rows, 0)}
        for rules in (False, True)
    ]
    if rows >= 70 and case.x.notna().any(axis="columns").all():
        case.settings.append({"method": "bag", "nbagg": 4} | ({"numbers": numbers} if random.rand() < 0.3 else {}))
    return case


def answers_with_options(seeds):
    return answers_from_r(seeds, case_with_options, R_ANSWER)


if __name__ == "__main__":
    ANSWERS.write_bytes(gzip.compress(json.dumps(answers_with_options(RECORDED_SEEDS)).encode(), mtime=0))
