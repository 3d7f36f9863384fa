"""Stock estimators load without `trusted=`, and what they hold is still checked."""

import inspect

import numpy as np
import pytest
from scipy import stats
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import BaggingRegressor, StackingRegressor, VotingRegressor
from sklearn.experimental import enable_halving_search_cv, enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LogisticRegression, Ridge, TweedieRegressor
from sklearn.metrics import make_scorer, matthews_corrcoef
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV, RandomizedSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer
from sklearn.utils import all_estimators, get_tags

import circumflex as cx
from examples import NO_RESAMPLING, mixed_table
from places import SAVED

pytestmark = pytest.mark.filterwarnings("ignore")

TABLE = mixed_table(40).assign(x=lambda table: table["x"].abs().round(1), score=lambda table: table["score"].abs())
QUICK = {"n_estimators": 2, "max_iter": 2, "Cs": 2, "thresholds": 3}
ALPHAS = {"alpha": [1.0, 2.0]}
# These cannot be fitted to two predictors and one outcome of numbers or labels.
UNFIT = ("MultiOutput", "MultiTask", "Chain", "CCA", "PLSCanonical", "Isotonic", "SelfTraining")


def stock(kind, inner):
    for name, cls in all_estimators(kind):
        parameters = inspect.signature(cls).parameters
        settings = {setting: value for setting, value in QUICK.items() if setting in parameters}
        if "estimators" in parameters:
            settings["estimators"] = [("one", inner()), ("other", inner())]
        elif "estimator" in parameters and parameters["estimator"].default is not None:
            settings["estimator"] = inner()
        if not any(word in name for word in UNFIT):
            yield cls(**settings)


COMPOSED = [
    GridSearchCV(Ridge(), ALPHAS),
    GridSearchCV(Ridge(), ALPHAS, scoring=["r2", "neg_mean_squared_error"], refit="r2", cv=TimeSeriesSplit(2)),
    GridSearchCV(LogisticRegression(), {"C": [1, 2]}, scoring="roc_auc", cv=2),
    GridSearchCV(cx.CARTClassifier(), {"cp": [0.1]}, scoring=make_scorer(matthews_corrcoef), cv=2),
    RandomizedSearchCV(Ridge(), ALPHAS, n_iter=1),
    HalvingGridSearchCV(Ridge(), ALPHAS),
    CalibratedClassifierCV(method="isotonic", cv=2),
    TransformedTargetRegressor(func=np.log, inverse_func=np.exp),
    TweedieRegressor(power=1.5),
    make_pipeline(IterativeImputer(), SplineTransformer(), Ridge()),
    make_pipeline(make_column_transformer((OneHotEncoder(), ["z"]), remainder="passthrough"), Ridge()),
    BaggingRegressor(cx.CARTRegressor(minsplit=5), 2, max_features=1),
]


def trained(estimator, names=("x", "z")):
    outcome = "kind" if get_tags(estimator).estimator_type == "classifier" else "score"
    return cx.train(TABLE[list(names)], TABLE[outcome], estimator, tr_control=NO_RESAMPLING, seed=1)


def reloaded(fit, folder, **arguments):
    fit.save(folder / "fit")
    return cx.load(folder / "fit", **arguments)


@pytest.mark.parametrize(
    "estimator",
    [*stock("classifier", LogisticRegression), *stock("regressor", Ridge), *COMPOSED],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_stock_estimator_loads(estimator, tmp_path):
    fit = trained(estimator)
    assert reloaded(fit, tmp_path).predict(TABLE).equals(fit.predict(TABLE))


@pytest.mark.parametrize(
    "tree", [cx.CARTRegressor(), cx.CARTClassifier(), cx.C50Classifier(2), cx.C50Classifier(rules=True)]
)
def test_our_trees_load_alone_and_with_factors_in_a_pipeline(tree, tmp_path):
    for estimator in (tree, make_pipeline(tree)):
        fit = trained(estimator, ["x", "z", "g", "t"])
        assert reloaded(fit, tmp_path).predict(TABLE).equals(fit.predict(TABLE))


def test_our_trees_load_from_format_1():
    old, table = cx.load(SAVED / "format-1" / "tree-estimators.fit"), mixed_table()
    new = cx.train("kind ~ x + z + g", table, old.final_model.estimator, tr_control=NO_RESAMPLING)
    assert old.predict_proba(table).equals(new.predict_proba(table))


def _point_past_the_columns(estimator):
    columns = estimator.tree_.split_column.copy()
    columns[0] = 10**6
    vars(estimator.tree_).update(split_column=columns, check=np.mean)


@pytest.mark.parametrize(
    "damage",
    [
        _point_past_the_columns,
        lambda estimator: vars(estimator.schema_).update(columns=estimator.schema_.columns[:1]),
        lambda estimator: vars(estimator).pop("n_features_in_"),
        lambda estimator: vars(estimator).update(_features=np.abs),
    ],
)
def test_damage_to_one_of_our_trees_is_refused(damage, tmp_path):
    fit = trained(VotingRegressor([("tree", cx.CARTRegressor())]))
    damage(fit.final_model.estimator.estimators_[0])
    with pytest.raises(cx.InputError, match=r"tree in this file is damaged|do not fit together"):
        reloaded(fit, tmp_path)


def test_a_stored_name_of_a_method_must_be_one_that_predicts(tmp_path):
    fit = trained(StackingRegressor([("ridge", Ridge())]))
    fit.final_model.estimator.stack_method_ = ["fit"]
    with pytest.raises(cx.InputError, match="do not fit together"):
        reloaded(fit, tmp_path)


def test_scipys_distributions_need_trust_since_loading_one_runs_its_text(tmp_path):
    with pytest.raises(cx.InputError, match=r"trusted=.*uniform_gen"):
        reloaded(trained(RandomizedSearchCV(Ridge(), {"alpha": stats.uniform(1, 2)}, n_iter=1)), tmp_path)
