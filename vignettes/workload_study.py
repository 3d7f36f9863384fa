# %% [markdown]
# # A workload study
#
# Which questionnaire, with which model, best predicts how hard people say a task was? The ratings here are
# simulated, so the answer says nothing about the real instruments. The steps are those of a real study.

# %%
import tempfile
from pathlib import Path

import pandas as pd

import circumflex as cx

scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)

# %% [markdown]
# ## The file
#
# Fifty people each rated four tasks. As in real data, a few answers are missing, and so are two overall ratings.

# %%
answers = cx.workload.simulate(200, respondents=50).drop(columns="band")
answers["effort"] = answers["effort"].mask(answers.index % 25 == 0)
answers["mwl"] = answers["mwl"].mask(answers.index.isin([7, 77]))
answers.to_csv(folder / "simulated.csv", index=False)

ratings = cx.read_table(folder / "simulated.csv")
print(ratings.iloc[:4, :7])

# %% [markdown]
# ## What does the rating look like?
#
# Screening describes the data. It must not choose the items: it sees rows that will later be held out.

# %%
screening = cx.screen(ratings[["mwl", "respondent", *cx.workload.INSTRUMENTS["NASA-TLX"]]], "mwl", groups="respondent")
print(screening.description)
screening.plot()

# %% [markdown]
# ## The spec
#
# `group` keeps each person's rows on one side of every split. Without it, a model could score well by recognising
# people. To be quick, this spec tunes with 3 folds and no repeats; leave those two lines out of a real one.

# %%
spec = """
data = "simulated.csv"
target = "mwl"
group = "respondent"
seed = 2019
folds = 3
repeats = 1

[classes]
breaks = [0, 7, 13, 20]
labels = ["underload", "optimal", "overload"]

[instruments]
NASA-TLX = ["mental", "physical", "temporal", "performance", "effort", "frustration"]
WP = ["central", "response", "spatial", "verbal", "visual", "auditory", "manual", "speech"]
Context = ["parallelism", "interruptions", "motivation", "skill", "utility", "knowledge", "arousal"]
"""

# %% [markdown]
# ## Twelve models
#
# In a terminal this is `circumflex study study.toml --out results`.

# %%
(folder / "study.toml").write_text(spec)
result = cx.Study.from_toml(folder / "study.toml").run(folder / "results", jobs=1)
on_ratings = result.findings["ratings"]
ranking = on_ratings.ranking[["instrument", "model", "RMSE", "RMSE_se", "RMSE_corrected_se", "beats_baseline"]]
print(ranking.round(3).to_string(index=False))

# %% [markdown]
# The ten test sets overlap, so the plain standard error is too small. The corrected one allows for that, and so do
# the verdicts. A place in the ranking is not a finding until the verdict says so.

# %%
print(result.verdicts["ratings"], result.verdicts["classes"], sep="\n\n")
on_ratings.comparison.plot()

# %% [markdown]
# ## The tests that papers ask for
#
# ANOVA, Kruskal-Wallis and Friedman are there to be reported. They take the partitions as independent, so they find
# differences too easily.

# %%
tests = on_ratings.classical_tests.query("metric == 'RMSE'")
print(tests.pivot(index="between", columns="test", values="p_value").round(4))

# %% [markdown]
# ## The report
#
# `report.html` holds all this, each model's coefficients, tree or rules, and a methods paragraph. Its tables and
# figures are files too. Which items did the linear model of NASA-TLX rely on?

# %%
print(pd.read_csv(folder / "results" / "tables" / "1-nasa-tlx-lm-importance.csv").round())
print(result.report)

# %% [markdown]
# Open that page before you run the last cell, which removes the temporary folder.

# %%
scratch.cleanup()
