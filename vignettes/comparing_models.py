# %% [markdown]
# # Comparing twelve models
#
# Which questionnaire, with which model, best predicts an overall workload rating? And how sure can we be?
#
# Four models on each of three instruments make twelve. The ratings here are simulated, so the answer says
# nothing about the real instruments.

# %%
import numpy as np
import pandas as pd

import circumflex as cx

ratings = cx.workload.simulate(300)

# %% [markdown]
# ## Give every model the same partitions
#
# Scores can be paired only if they come from the same held-out rows, and paired tests are the more sensitive.
# So we draw ten 70:30 partitions once. Each model has one fixed setting: a setting tuned on these partitions
# would score a little too well on them. (`cx.Study` tunes inside each training partition.)

# %%
partitions = cx.create_data_partition(ratings["band"], times=10, p=0.7, seed=2019)
control = cx.TrainControl(method="LGOCV", index=partitions)

tree = {"method": "rpart", "tune_grid": {"cp": [0.01]}}
boosted = {"method": "C5.0", "tune_grid": {"trials": [10], "model": ["tree"], "winnow": [False]}}


def on_each_instrument(target, models):
    return cx.resamples(
        {
            f"{instrument} {name}": cx.train(ratings[items], ratings[target], tr_control=control, seed=1, **model)
            for instrument, items in cx.workload.INSTRUMENTS.items()
            for name, model in models.items()
        }
    )


# %% [markdown]
# ## The six models of the rating
#
# An RMSE cannot be set against an accuracy, so ratings and classes are compared apart.

# %%
of_rating = on_each_instrument("mwl", {"lm": {"method": "lm"}, "CART": tree})
of_rating.plot("box")

# %%
rmse = of_rating.compare("RMSE")
print(rmse.verdict)

# %% [markdown]
# The verdict rests on `pairs`: a corrected t test for each pair, adjusted for the fifteen comparisons.

# %%
rmse.pairs[["a", "b", "difference", "low", "high", "p_value"]].round(3)

# %% [markdown]
# ## The six models of the classes

# %%
of_class = on_each_instrument("band", {"C5.0": boosted, "CART": tree})
of_class.class_summary().round(3)

# %%
accuracy = of_class.compare("Accuracy")
print(accuracy.verdict)

# %% [markdown]
# Papers often ask for Friedman's test, ANOVA and Kruskal-Wallis on these scores. Here they are.

# %%
accuracy.tests.round(4)

# %% [markdown]
# ## Why the classical tests overstate
#
# They take ten scores as ten independent experiments. But all ten partitions come from one sample. If that
# sample happens to suit one model, it does so ten times over, and the tests mistake luck for consistency.
# The thick bars below make that mistake; the thin ones allow for the overlap.

# %%
accuracy.plot("interval")

# %% [markdown]
# We can watch it happen. Two questionnaires below measure one trait equally well, so any difference that a test
# reports is false. A test at 0.05 should report one in about 5 of 100 data sets.

# %%
rng = np.random.default_rng(1)
ten_partitions = cx.TrainControl(method="LGOCV", number=10, p=0.7)


def p_values_of_one_data_set(seed):
    trait = rng.normal(size=(100, 1))
    rating = trait[:, 0] + 0.7 * rng.normal(size=100)
    questionnaires = [trait + rng.normal(size=(100, 3)) for _ in range(2)]
    fits = [cx.train(items, rating, method="lm", tr_control=ten_partitions, seed=seed) for items in questionnaires]
    comparison = cx.resamples(fits).compare("RMSE")
    return {**comparison.tests["p_value"], "Corrected": comparison.pairs.loc[0, "p_value"]}


p_values = pd.DataFrame(p_values_of_one_data_set(seed) for seed in range(100))
print((p_values < 0.05).sum().rename("false differences in 100 data sets"))

# %% [markdown]
# More resamples make it worse, since they shrink the naive standard error without adding a single respondent.
# Report the classical tests if you are asked to, and rest the conclusion on the verdict.
# [Validation](../docs/validation.md) has the rates for more designs.
