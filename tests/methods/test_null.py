import numpy as np
import pandas as pd
import pytest

import circumflex as cx

TABLE = pd.DataFrame({"x": np.arange(30) % 7, "f": np.repeat(["b", "a", "c"], [12, 12, 6]), "y": np.arange(1, 31)})


def test_the_mean_scores_as_in_caret():
    """From caret 7.0.1: set.seed(2); train(y ~ x, table, method = "null", ...); runif(1)."""
    stream = cx.Stream(2)
    fit = cx.train("y ~ x", TABLE, "null", tr_control=cx.TrainControl("cv", 3), seed=stream)
    assert fit.results.loc[0, ["RMSE", "MAE", "RMSESD"]].tolist() == pytest.approx([8.735508, 7.59164, 0.9277128])
    assert stream.runif(1)[0] == pytest.approx(0.8999642)
    assert str(fit.final_model) == "Null model, which always predicts 15.5"


def test_classes_get_their_shares_and_a_tie_goes_to_the_first():
    fit = cx.train("f ~ x", TABLE, "null", tr_control=cx.TrainControl("cv", 3), seed=2)
    assert set(fit.predict()) == {"a"}
    assert fit.predict_proba(TABLE.head(1)).to_numpy().tolist() == [[0.4, 0.4, 0.2]]
