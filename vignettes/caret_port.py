# %% [markdown]
# # Porting a caret script
#
# You have an R script and its published numbers. Does the Python port give the same ones?
#
# Each step below shows the R code, what R printed (after `#>`), and the port, which asserts that its numbers are
# R's. The output is that of caret 7.0.1 in R 4.5.3. The ratings are simulated, and this page runs without R.

# %%
import numpy as np

import circumflex as cx

ratings = cx.workload.simulate().drop(columns="utility")  # R reads ratings.to_csv("ratings.csv", index=False)


def assert_as_printed(ours, printed):
    np.testing.assert_allclose(ours, printed, rtol=0, atol=5e-8)  # R printed seven decimals


# %% [markdown]
# ## Split the data
#
# ```r
# library(caret)
# ratings <- read.csv("ratings.csv")
# ratings$band <- factor(ratings$band, c("very low", "low", "medium", "high", "very high"))
#
# set.seed(2019)
# rows <- createDataPartition(ratings$band, p = 0.7)[[1]]
# training <- ratings[rows, ]
# testing <- ratings[-rows, ]
# head(rows, 10)
# #>  [1]  3  4  8  9 10 11 12 13 14 15
# ```
#
# R has one hidden random stream. Here it is an object: `set.seed(2019)` becomes a `Stream`, passed to each call
# that draws. Rows count from 0. For a script that was run before R 3.6, add `sample_kind="Rounding"`.

# %%
stream = cx.Stream(2019)
rows = cx.create_data_partition(ratings["band"], p=0.7, seed=stream)[0]
training = ratings.iloc[rows]
testing = ratings.drop(ratings.index[rows])

assert (rows[:10] + 1).tolist() == [3, 4, 8, 9, 10, 11, 12, 13, 14, 15]

# %% [markdown]
# ## Tune a tree
#
# ```r
# control <- trainControl(method = "repeatedcv", number = 5, repeats = 2, sampling = "up")
# cart <- train(band ~ . - mwl, training, method = "rpart", trControl = control, tuneLength = 4)
# cart$results[c("cp", "Accuracy", "Kappa")]
# #>           cp  Accuracy     Kappa
# #> 1 0.01801802 0.4399223 0.2555702
# #> 2 0.02252252 0.4089495 0.2330806
# #> 3 0.02702703 0.3781596 0.2075848
# #> 4 0.06756757 0.2924093 0.1495122
# ```
#
# Names of functions and arguments change to snake_case, and the formula becomes a string. Values and result
# columns keep caret's spelling.

# %%
control = cx.TrainControl(method="repeatedcv", number=5, repeats=2, sampling="up")
cart = cx.train("band ~ . - mwl", training, method="rpart", tr_control=control, tune_length=4, seed=stream)

assert_as_printed(cart.results["cp"], [0.01801802, 0.02252252, 0.02702703, 0.06756757])
assert_as_printed(cart.results["Accuracy"], [0.4399223, 0.4089495, 0.3781596, 0.2924093])
assert_as_printed(cart.results["Kappa"], [0.2555702, 0.2330806, 0.2075848, 0.1495122])
print(cart)

# %% [markdown]
# ## Boost C5.0
#
# ```r
# grid <- expand.grid(trials = c(1, 10), model = "tree", winnow = FALSE)
# c50 <- train(band ~ . - mwl, training, method = "C5.0", trControl = control, tuneGrid = grid)
# c50$results[c("trials", "Accuracy", "Kappa")]
# #>   trials  Accuracy     Kappa
# #> 1      1 0.4969517 0.2614365
# #> 2     10 0.5775277 0.3698295
# ```
#
# The script does not call `set.seed` again, so the port passes the same stream on. `train` left it where caret
# leaves R's. A dict of lists is crossed, as `expand.grid` would.

# %%
grid = {"trials": [1, 10], "model": "tree", "winnow": False}
c50 = cx.train("band ~ . - mwl", training, method="C5.0", tr_control=control, tune_grid=grid, seed=stream)

assert_as_printed(c50.results["Accuracy"], [0.4969517, 0.5775277])
assert_as_printed(c50.results["Kappa"], [0.2614365, 0.3698295])
print(c50)

# %% [markdown]
# ## Score the test set
#
# ```r
# scores <- confusionMatrix(predict(c50, testing), testing$band)
# scores$table
# #>            Reference
# #> Prediction  very low low medium high very high
# #>   very low         1   0      0    0         0
# #>   low              5  20     17    3         0
# #>   medium           0  20     54    8         0
# #>   high             0   2     13   21         1
# #>   very high        0   0      1    5         8
# scores$overall[c("Accuracy", "Kappa")]
# #>  Accuracy     Kappa
# #> 0.5810056 0.3807657
# ```

# %%
scores = cx.confusion_matrix(c50.predict(testing), testing["band"])

counts = [[1, 0, 0, 0, 0], [5, 20, 17, 3, 0], [0, 20, 54, 8, 0], [0, 2, 13, 21, 1], [0, 0, 1, 5, 8]]
assert scores.table.to_numpy().tolist() == counts
assert_as_printed(scores.overall[["Accuracy", "Kappa"]], [0.5810056, 0.3807657])
print(scores)

# %% [markdown]
# ## A regression, from a seed of its own
#
# ```r
# set.seed(1)
# linear <- train(mwl ~ mental + temporal + effort, training, method = "lm",
#                 preProcess = c("center", "scale"), trControl = trainControl(method = "cv"))
# postResample(predict(linear, testing), testing$mwl)
# #>      RMSE  Rsquared       MAE
# #> 2.2192731 0.6046861 1.8036790
# ```
#
# A `set.seed` just before a call is `seed=` in that call.

# %%
linear = cx.train(
    "mwl ~ mental + temporal + effort",
    training,
    method="lm",
    pre_process=["center", "scale"],
    tr_control=cx.TrainControl(method="cv"),
    seed=1,
)
errors = cx.post_resample(linear.predict(testing), testing["mwl"])

assert_as_printed(errors, [2.2192731, 0.6046861, 1.8036790])
print(errors)

# %% [markdown]
# ## The way back
#
# `to_r()` writes the caret script for a fit, also for one that began in the middle of a stream. If R is
# installed, `cx.cross_check(c50)` reruns the fit there and compares every stage.

# %%
print(c50.to_r())
