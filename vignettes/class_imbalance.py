# %% [markdown]
# # Uneven classes
#
# Overload is rare, and it is the class that matters. How do we keep a model from ignoring it? The ratings here are
# simulated.

# %%
import numpy as np
import pandas as pd

import circumflex as cx

ratings = cx.workload.simulate()
items = ratings[cx.workload.INSTRUMENTS["Workload Profile"]]
state = pd.Series(pd.Categorical(np.where(ratings["mwl"] > 15, "overload", "fine"), ["overload", "fine"]), name="state")
print(state.value_counts())

# %% [markdown]
# ## Accuracy hides the problem
#
# Calling everyone fine is right most of the time. A tree comes close to that while missing most cases of overload,
# as its sensitivity shows.

# %%
stream = cx.Stream(2019)
rows = cx.create_data_partition(state, p=0.7, seed=stream)[0]
plain = cx.train(items.iloc[rows], state.iloc[rows], "rpart", tr_control=cx.TrainControl(method="cv"), seed=stream)
print(cx.confusion_matrix(plain.predict(items.drop(rows)), state.drop(rows)))

# %% [markdown]
# ## Four remedies
#
# | `sampling` | The rows that a model trains on |
# |---|---|
# | `"up"` | The small class is repeated until it is as large as the other. |
# | `"down"` | The large class is thinned to the size of the small one. |
# | `"smote"` | The small class gets new rows, made between its members. |
# | `"smote_hybrid"` | Both meet at their mean size: one by SMOTE, the other by thinning. |
#
# One seed gives all five fits the same folds. They are tuned on balanced accuracy, the mean of sensitivity and
# specificity.

# %%
fits = {}
for sampling in ("none", "up", "down", "smote", "smote_hybrid"):
    control = cx.TrainControl(
        method="repeatedcv", repeats=3, sampling=sampling, summary_function=cx.multi_class_summary
    )
    fits[sampling] = cx.train(items, state, "rpart", tr_control=control, metric="Balanced_Accuracy", seed=1)

metrics = ["Accuracy", "Sensitivity", "Specificity", "Balanced_Accuracy"]
print(pd.DataFrame({name: fit.resample[metrics].mean() for name, fit in fits.items()}).T.round(3))

# %% [markdown]
# Sampling finds more of the overload, and pays with false alarms and so with accuracy. Is one remedy better than
# another?

# %%
comparison = cx.resamples(fits).compare("Balanced_Accuracy")
print(comparison.verdict)
comparison.plot()

# %% [markdown]
# ## Never sample before you split
#
# `TrainControl` samples inside each resample, on its training rows only. Up-sampling the table first puts copies of
# a row on both sides of a split. Here the predictors are pure noise, so an honest balanced accuracy is about 0.5.

# %%
noise = pd.DataFrame(stream.runif(len(state) * 5).reshape(-1, 5), columns=list("abcde"))
before = cx.up_sample(noise, state, seed=stream)


def balanced_accuracy(x, y, sampling):
    control = cx.TrainControl(method="cv", sampling=sampling, summary_function=cx.multi_class_summary)
    fit = cx.train(x, y, "rpart", tr_control=control, tune_grid={"cp": [0.0]}, seed=1)
    return fit.results["Balanced_Accuracy"].item()


print(f"Sampled before the split: {balanced_accuracy(before[noise.columns], before['Class'], 'none'):.2f}")
print(f"Sampled inside each resample: {balanced_accuracy(noise, state, 'up'):.2f}")
