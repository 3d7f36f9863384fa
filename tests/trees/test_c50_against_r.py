"""C5.0 against R's C50 0.2.0, on the simulated tables of c50_tables.py."""

import gzip
import json

import numpy as np
import pytest

import circumflex as cx
from c50_tables import ANSWERS, RECORDED_SEEDS, simulated_case

R_ANSWERS = json.loads(gzip.decompress(ANSWERS.read_bytes()))
RECORDED_DIGITS = 1e-8


@pytest.mark.parametrize("seed", RECORDED_SEEDS)
def test_fits_equal_r(seed):
    case = simulated_case(seed)
    for settings, answer in zip(case.settings, R_ANSWERS[str(seed)], strict=True):
        model = cx.C50Classifier(**settings).fit(case.x, case.y)
        assert model.trials_ == answer["trials"], settings
        assert model.predict(case.new).tolist() == [f"v{code}" for code in answer["classes"]], settings
        assert model.usage_.tolist() == answer["usage"], settings

        theirs = np.array(answer["probabilities"], float)[:, case.y.cat.categories.get_indexer(model.classes_)]
        theirs /= theirs.sum(axis=1, keepdims=True)  # R has a column also for a class without rows
        np.testing.assert_allclose(model.predict_proba(case.new), theirs, atol=RECORDED_DIGITS)

        if settings["rules"] or model.trials_ > 1:  # for one tree, R's size also counts empty leaves
            assert model.committee_.sizes().tolist() == answer["size"][: model.trials_], settings
        if settings["rules"]:
            covers = model.committee_.cover[: answer["size"][0]]
            np.testing.assert_array_equal(covers, np.float32(answer["covers"]), "the rules are in another order")
