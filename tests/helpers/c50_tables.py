"""Awkward simulated tables for C5.0, and R's answers on them.

`python tests/helpers/c50_tables.py` records the answers again. It needs Rscript with C50 and jsonlite.
"""

import gzip
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from places import R_ANSWERS

ANSWERS = R_ANSWERS / "c50_fits.json.gz"
# Seeds from 1,000,000 give over 1,000 rows with a sparse many-level factor; from 2,000,000, over 4,001 rows.
RECORDED_SEEDS = [*range(60), 1_000_000, 1_000_001, 2_000_000, 2_000_001]
NEW_ROWS = 25

R_ANSWER = """
answer <- function(x, y, new, settings) {
  fit <- C5.0(x, y, trials = settings$trials, rules = settings$rules, control = C5.0Control(winnow = settings$winnow))
  usage <- tryCatch(C5imp(fit)[names(x), 1], error = function(e) rep(0, ncol(x)))
  field <- function(name)
    as.numeric(regmatches(fit$rules, gregexpr(paste0(name, '="\\\\K[^"]+'), fit$rules, perl = TRUE))[[1]])
  size <- if (settings$rules) field("rules") else fit$size
  list(trials = fit$trials[["Actual"]], size = I(size), usage = I(usage),
       covers = I(if (settings$rules) head(field("cover"), size[1]) else numeric()),
       classes = as.integer(predict(fit, new)) - 1L, probabilities = unname(predict(fit, new, type = "prob")))
}
"""
R_LOOP = """
suppressMessages({library(C50); library(jsonlite)})
folder <- commandArgs(TRUE)[1]
answers <- lapply(read_json(file.path(folder, "cases.json")), function(case) {
  data <- read.csv(file.path(folder, case$file), colClasses = "numeric")
  for (name in names(case$levels)) {
    codes <- seq_len(case$levels[[name]]) - 1
    data[[name]] <- factor(data[[name]], codes, paste0("v", codes), ordered = name %in% case$ordered)
  }
  x <- data[names(data) != "y"]
  known <- !is.na(data$y)
  lapply(case$settings, function(settings) tryCatch(
    answer(x[known, , drop = FALSE], data$y[known], x[!known, , drop = FALSE], settings),
    error = function(e) list(error = conditionMessage(e))))
})
write_json(answers, file.path(folder, "answers.json"), digits = 9, auto_unbox = TRUE)
"""


@dataclass
class Case:
    x: pd.DataFrame
    y: pd.Series
    new: pd.DataFrame
    settings: list


def as_factor(codes, levels, ordered=False):
    return pd.Categorical.from_codes(codes, [f"v{code}" for code in range(levels)], ordered=ordered)


def banded(signal, levels):
    return np.clip(np.floor((signal + 2.5) / 5 * levels), 0, levels - 1).astype(int)


def simulated_column(random, kind, signal):
    if kind == "continuous":
        return signal * 10.0 ** random.randint(-3, 5)
    if kind == "rounded":
        return np.round(signal, 1)
    if kind == "likert":
        return banded(signal, random.choice([2, 5, 7, 20, 100])) + 1.0
    if kind == "constant":
        return np.ones(len(signal))
    levels = 2 if kind == "binary" else random.choice([3, 4, 5, 8, 14, 25])
    codes = banded(signal, levels)
    return as_factor(random.permutation(levels)[codes] if kind == "factor" else codes, levels, kind == "ordered")


def simulated_predictors(random, latent):
    numeric = ["continuous", "rounded", "likert", "likert"]
    factors = ["binary", "factor", "factor", "ordered"]
    kinds = [numeric, ["likert"], factors, [*numeric, *factors, "constant"]][random.randint(4)]
    gaps = random.choice([0, 0, 0.05, 0.3])
    x = pd.DataFrame()
    for position in range(random.randint(1, 11)):
        share = random.choice([0, 0.4, 0.7, 0.9])
        signal = share * latent[random.randint(2)] + np.sqrt(1 - share**2) * random.randn(latent.shape[1])
        column = pd.Series(simulated_column(random, random.choice(kinds), signal))
        column = column.mask(random.rand(len(column)) < gaps * random.choice([0, 1, 2]))
        x[f"x{position}"] = x["x0"] if position and random.rand() < 0.08 else column
    return x


def simulated_case(seed):
    random = np.random.RandomState(seed)
    rows = [random.choice([8, 15, 30, 70, 70, 150, 150, 400]), 2_500, 4_500][seed // 1_000_000]
    latent = random.randn(2, rows + NEW_ROWS)
    x = simulated_predictors(random, latent)
    if seed // 1_000_000 == 1:
        for name, signal in zip(("sparse0", "sparse1"), latent, strict=True):
            x[name] = pd.Series(as_factor(banded(signal, 30), 30)).mask(random.rand(len(x)) < 0.6)
    classes = random.choice([2, 2, 3, 5, 8]) if seed // 1_000_000 != 1 else 20
    noise = random.choice([0.05, 0.3, 0.8]) * random.randn(len(x))
    codes = banded(0.8 * latent[0] + 0.5 * latent[1] + noise, classes)
    y = pd.Series(as_factor(codes, classes + (random.rand() < 0.1)))
    training = np.arange(rows)
    if random.rand() < 0.4 and rows < 1_000:
        groups = [training[codes[:rows] == code] for code in np.unique(codes[:rows])]
        largest = max(map(len, groups))
        training = np.concatenate([np.r_[group, random.choice(group, largest - len(group))] for group in groups])
    settings = [
        {"trials": int(trials), "rules": rules, "winnow": bool(random.rand() < 0.3)}
        for rules in (False, True)
        for trials in (1, random.choice([2, 3, 10, 20, 20]))
    ]
    return Case(x.iloc[training].reset_index(drop=True), y[training].reset_index(drop=True), x[rows:], settings)


def described_for_r(case, folder, file):
    data = pd.concat([case.x.assign(y=case.y), case.new])
    factors = data.select_dtypes("category")
    codes = {name: column.cat.codes.where(column.notna()) for name, column in factors.items()}
    data.assign(**codes).to_csv(folder / file, index=False, na_rep="NA")
    return {
        "file": file,
        "levels": {name: len(column.cat.categories) for name, column in factors.items()},
        "ordered": [name for name, column in factors.items() if column.cat.ordered],
        "settings": case.settings,
    }


def answers_from_r(seeds, case_of=simulated_case, r_answer=R_ANSWER):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = [described_for_r(case_of(seed), folder, f"{seed}.csv") for seed in seeds]
        (folder / "cases.json").write_text(json.dumps(cases))
        (folder / "record.R").write_text(r_answer + R_LOOP)
        subprocess.run(["Rscript", folder / "record.R", folder], check=True)
        return dict(zip(map(str, seeds), json.loads((folder / "answers.json").read_text()), strict=True))


if __name__ == "__main__":
    ANSWERS.write_bytes(gzip.compress(json.dumps(answers_from_r(RECORDED_SEEDS)).encode(), mtime=0))
