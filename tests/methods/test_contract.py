"""Every registered method keeps the contract, and so can a user's own."""

import importlib.util
import re
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import circumflex as cx
from circumflex.methods.base.registry import METHODS, find_method
from examples import CV, mixed_table
from places import ROOT

TABLE = mixed_table()
QUICK = {"ntree": 10, "num_trees": 10, "nbagg": 5, "maxit": 30, "repeats": 2}  # for any method that has the option
# test_text.py checks the transformers, which need a checkpoint, and test_xgb_tree.py the one that needs xgboost.
READY = [name for name in METHODS if name not in ("estimator", "xgbTree") and not find_method(name).needs_text]


@pytest.mark.parametrize("name", READY)
def test_a_built_in_method_keeps_the_contract(name):
    options = {option.name for option in find_method(name).fixed_options}
    cx.check_method(name, **{option: value for option, value in QUICK.items() if option in options})


def test_an_estimator_keeps_the_contract():
    cx.check_method(RandomForestClassifier(3))


@pytest.fixture(scope="module")
def ridge(tmp_path_factory):
    """The method of docs/development.md, in a module of its own, as a user would keep it."""
    code = re.search(r"^```py\n(.*?)^```", (ROOT / "docs/development.md").read_text(encoding="utf-8"), re.S | re.M)[1]
    assert len(code.splitlines()) < 40
    folder = tmp_path_factory.mktemp("module")
    (folder / "my_ridge.py").write_text(code, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield importlib.import_module("my_ridge").Ridge()


def test_the_manuals_method_keeps_the_contract(ridge):
    cx.check_method(ridge)


def test_a_users_method_works_wherever_a_built_in_one_does(ridge, tmp_path):
    formula = "score ~ x + z + g"
    ours = cx.train(formula, TABLE, ridge, tr_control=CV, tune_grid={"penalty": [0]}, seed=1)
    line = cx.train(formula, TABLE, "lm", tr_control=CV, seed=1)
    assert np.allclose(ours.predict(), line.predict())
    assert cx.resamples({"ours": ours, "line": line}).paired
    assert cx.var_imp(ours).index[0] == "x"
    assert cx.learning_curve(formula, TABLE, ridge, tr_control=CV, seed=1).diagnosis.problem is None
    assert "not R's" in str(ours)
    with pytest.raises(cx.InputError, match="caret cannot repeat"):
        ours.to_r()
    ours.save(tmp_path / "fit")
    with pytest.raises(cx.InputError, match=r"trusted=\['my_ridge.RidgeModel'\]"):
        cx.load(tmp_path / "fit")


def test_a_subclass_of_a_built_in_method_is_not_taken_for_carets():
    class Mine(find_method("lm")):
        pass

    with pytest.raises(cx.InputError, match="caret cannot repeat"):
        cx.train("score ~ x", TABLE, Mine(), tr_control=CV).to_r()


@dataclass
class Constant(cx.Model):
    value: float

    def predict(self, x, probabilities=False):
        return cx.Prediction(np.full(len(x), self.value))


class Numeric(cx.Method):
    name, classifies = "faulty", False


class Unseeded(Numeric):
    def fit(self, data, candidate, context):
        return Constant(np.random.default_rng().random())


class Remembering(Numeric):
    def fit(self, data, candidate, context):
        self.mean = data.y.values.mean()
        return Constant(self.mean)


class Altering(Numeric):
    def fit(self, data, candidate, context):
        data.x.values[:] = 0
        return Constant(1.0)


class Ranking(cx.Model):
    def predict(self, x, probabilities=False):
        return cx.Prediction(x.values[:, 0].argsort().astype(float))


class Peeking(Numeric):
    def fit(self, data, candidate, context):
        return Ranking()


class Bare(cx.Model):
    def predict(self, x, probabilities=False):
        return x.values[:, 0]


class Misshapen(Numeric):
    def fit(self, data, candidate, context):
        return Bare()


class Unweighted(Numeric):
    takes_weights = True

    def fit(self, data, candidate, context):
        return Constant(float(data.y.values.mean()))


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (Unseeded(), "repeats from its seed"),
        (Remembering(), "never changes"),
        (Altering(), "The data changed"),
        (Peeking(), "nor on the other rows"),
        (Misshapen(), "must return a cx.Prediction"),
        (Unweighted(), "weights"),
    ],
)
def test_a_broken_promise_is_named(method, words):
    with pytest.raises(AssertionError, match=words):
        cx.check_method(method)


def test_a_class_in_place_of_an_instance_is_named():
    with pytest.raises(cx.InputError, match=r"method=Unseeded\(\)"):
        cx.train("score ~ x", TABLE, Unseeded)


@pytest.mark.parametrize("name", ["lm", "rpart", "knn"])
def test_the_final_model_points_a_table_to_the_fit(name):
    with pytest.raises(cx.InputError, match=r"fit\.predict\(table\)"):
        cx.train("score ~ x", TABLE, name, tr_control=CV).final_model.predict(TABLE)
