# %% [markdown]
# # More data or another model?
#
# Would more flowers give a better classifier, or would another model? We put the question to a support vector
# machine and a random forest, on the 150 irises that come with scikit-learn.

# %%
from sklearn.datasets import load_iris

import circumflex as cx

iris = load_iris(as_frame=True)
flowers, species = iris.data, iris.target_names[iris.target]

# %% [markdown]
# ## A support vector machine
#
# `learning_curve` takes the arguments of `train`. In each of ten folds it tunes the model inside the training rows,
# trains it on ever larger subsets of them, and scores it twice: on its own rows and on the held-out ones.

# %%
sizes = [9, 18, 36, 72, 135]
svm = cx.learning_curve(flowers, species, method="svmRadial", sizes=sizes, seed=1)
print(svm)

# %% [markdown]
# ## A random forest
#
# The same seed gives the same folds and the same subsets. One fixed `mtry` and 100 trees keep this quick.

# %%
forest = cx.learning_curve(flowers, species, method="rf", tune_grid={"mtry": [2]}, ntree=100, sizes=sizes, seed=1)
print(forest)

# %% [markdown]
# ## Side by side
#
# The forest is perfect on its own rows at every size, as full-grown trees are, so that line alone says little.
# What counts is the gap to the validation curve. The forest does well from nine flowers on, and the machine
# needs a few dozen. Both then level off near 95%, with a small gap: neither needs more data.

# %%
svm.plot(forest)

# %% [markdown]
# ## What trouble looks like
#
# Give a third of the flowers a random species, and the forest learns those accidents by heart: high variance.

# %%
stream = cx.Stream(1)
spoiled = species.copy()
spoiled[stream.sample(150, 50)] = stream.sample(iris.target_names, 50, replace=True)
noisy = cx.learning_curve(flowers, spoiled, method="rf", tune_grid={"mtry": [2]}, ntree=100, sizes=sizes, seed=1)
print(noisy.diagnosis)

# %% [markdown]
# Versicolor lies between the other two species, so no straight line cuts it from both. Asked for just that,
# a linear machine does poorly even on its own rows: high bias.

# %%
linear = cx.learning_curve(flowers, species == "versicolor", method="svmLinear", sizes=sizes, seed=1)
print(linear.diagnosis)

# %%
noisy.plot(linear)
