# %% [markdown]
# # Five models on one seed
#
# The commonest caret script sets one seed, trains a handful of models in turn, and compares them. Every call draws
# from the stream that the one before left, so a port must follow all of them. Does it?
#
# The output after `#>` is that of caret 7.0.1 in R 4.5.3. The ratings are simulated, and this page runs without R.
#
# ```r
# library(caret)
# ratings <- read.csv("ratings.csv")
# ratings$band <- factor(ratings$band, c("very low", "low", "medium", "high", "very high"))
#
# set.seed(7)
# rows <- createDataPartition(ratings$band, p = 0.8)[[1]]
# training <- ratings[rows, ]
# testing <- ratings[-rows, ]
#
# control <- trainControl(method = "cv", number = 5)
# fits <- list()
# for (method in c("lda", "rpart", "knn", "svmRadial", "rf")) {
#   fits[[method]] <- train(band ~ ., training, method = method, trControl = control)
#   print(c(max(fits[[method]]$results$Accuracy), mean(predict(fits[[method]], testing) == testing$band)))
# }
# #> [1] 0.6033333 0.5517241
# #> [1] 0.5701138 0.5172414
# #> [1] 0.5695596 0.6034483
# #> [1] 0.6034014 0.5689655
# #> [1] 0.5745748 0.6034483
# ```
#
# `predict` draws too, when lda, knn or a forest settles a tie. So it gets the stream as well.

# %%
import numpy as np
import pandas as pd

import circumflex as cx

ratings = cx.workload.simulate(300)[[*cx.workload.INSTRUMENTS["NASA-TLX"], "band"]]  # R reads this as ratings.csv

stream = cx.Stream(7)
rows = cx.create_data_partition(ratings["band"], p=0.8, seed=stream)[0]
training, testing = ratings.iloc[rows], ratings.drop(ratings.index[rows])

control = cx.TrainControl(method="cv", number=5)
fits, tested = {}, []
for method in ("lda", "rpart", "knn", "svmRadial", "rf"):
    fits[method] = cx.train("band ~ .", training, method=method, tr_control=control, seed=stream)
    tested.append((fits[method].predict(testing, seed=stream) == testing["band"]).mean())

# %% [markdown]
# ## R's numbers beside ours

# %%
accuracy = pd.DataFrame(
    {
        "resampled": [fit.results["Accuracy"].max() for fit in fits.values()],
        "resampled in R": [0.6033333, 0.5701138, 0.5695596, 0.6034014, 0.5745748],
        "test": tested,
        "test in R": [0.5517241, 0.5172414, 0.6034483, 0.5689655, 0.6034483],
    },
    index=list(fits),
)
print(accuracy.to_string(float_format="{:.7f}".format))

np.testing.assert_allclose(accuracy[["resampled", "test"]], accuracy[["resampled in R", "test in R"]], atol=5e-8)

# %% [markdown]
# ## Collect the resamples
#
# ```r
# summary(resamples(fits))$statistics$Accuracy[, c("Min.", "Median", "Mean", "Max.")]
# #>                Min.    Median      Mean      Max.
# #> lda       0.5208333 0.6000000 0.6033333 0.7083333
# #> rpart     0.4693878 0.6122449 0.5701138 0.6200000
# #> knn       0.5106383 0.5918367 0.5695596 0.6122449
# #> svmRadial 0.5416667 0.6041667 0.6034014 0.6875000
# #> rf        0.5102041 0.5833333 0.5745748 0.6458333
# ```

# %%
collected = cx.resamples(fits)
summary = collected.summary("Accuracy").loc["Accuracy", ["Min.", "Median", "Mean", "Max."]]
print(summary)

np.testing.assert_allclose(summary["Median"], [0.6, 0.6122449, 0.5918367, 0.6041667, 0.5833333], atol=5e-8)

# %% [markdown]
# ## Is any of them better?
#
# Each model drew its own folds, since the seed was set only once. caret pairs them by name all the same. Here they are
# compared unpaired. To gain the power of pairing, give every `train` the same `seed=1`.

# %%
comparison = collected.compare("Accuracy")
print(comparison.verdict)
comparison.plot()
