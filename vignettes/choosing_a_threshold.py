# %% [markdown]
# # Choosing a threshold
#
# Overload is rare, and a missed case costs more than a false alarm. Which model should raise the alarm, and at what
# probability? The ratings here are simulated.

# %%
import numpy as np
import pandas as pd

import circumflex as cx

ratings = cx.workload.simulate(1200)
table = ratings[cx.workload.INSTRUMENTS["NASA-TLX"]].assign(
    state=pd.Categorical(np.where(ratings["mwl"] > 15, "overload", "fine"), ["overload", "fine"])
)
stream = cx.Stream(2019)
rows = cx.create_data_partition(table["state"], p=0.7, seed=stream)[0]
training, test = table.iloc[rows], table.drop(table.index[rows])
print(training["state"].value_counts())

# %% [markdown]
# ## Train on the ranking, not on accuracy
#
# The area under the ROC curve does not depend on a threshold, so it is the metric to tune on. The first level is the
# event. One seed gives both models the same folds.

# %%
control = cx.TrainControl("repeatedcv", 5, 3, class_probs=True, summary_function=cx.two_class_summary)
logistic = cx.train("state ~ .", training, "glm", tr_control=control, metric="ROC", seed=1)
tree = cx.train("state ~ .", training, "rpart", tr_control=control, metric="ROC", tune_length=5, seed=1)
print(cx.resamples({"logistic": logistic, "tree": tree}).compare("ROC").verdict)
cx.roc(logistic).plot(cx.roc(tree), labels=["logistic", "tree"])

# %% [markdown]
# ## At one half, many cases are missed

# %%
print(cx.confusion_matrix(logistic))
cx.confusion_matrix(logistic).plot()

# %% [markdown]
# ## Can the probabilities be believed?
#
# If they lie along the diagonal, a threshold means what it says. Class sampling would bend them upwards, which is why
# this model was trained without it.

# %%
cx.calibration(logistic, cuts=[0.05, 0.15, 0.3, 0.5, 0.7]).plot()

# %% [markdown]
# ## Choose the threshold on held-out rows
#
# We want to find at least 85% of the overload, with as few false alarms as that allows.

# %%
scores = cx.thresholder(logistic, np.arange(2, 61, 2) / 100, statistics=["Sensitivity", "Specificity", "Precision"])
threshold = scores.loc[scores["Sensitivity"] >= 0.85, "prob_threshold"].max()
print(scores[scores["prob_threshold"] == threshold])
scores.plot(["Sensitivity", "Specificity", "Precision"])

# %% [markdown]
# ## Confirm it on the test set
#
# These rows chose neither the model nor the threshold, so their scores are the ones to report.

# %%
chances = logistic.predict_proba(test)["overload"]
alarms = (chances > threshold).map({True: "overload", False: "fine"})
print(cx.confusion_matrix(alarms, test["state"]))
print(cx.roc(test["state"], chances))
cx.lift(test["state"], {"logistic": chances}).plot()
