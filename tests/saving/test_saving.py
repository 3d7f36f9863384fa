import hashlib
import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.over_sampling import SMOTE
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import circumflex as cx
from circumflex.common.stored import stored
from examples import CV, assert_same_numbers, mixed_table
from places import SAVED
from saved_fits import FORMAT_1_FITS, record_of
from saved_fits import TABLE as RELEASED_TABLE

TABLE = mixed_table()
FORMAT_2 = json.loads((SAVED / "format-2" / "predictions.json").read_text())
KEEP_ALL = cx.TrainControl("cv", 2, class_probs=True, save_predictions=True, sampling="up")


def assert_same_fit(ours, original, table=TABLE):
    assert_same_numbers(ours, original)
    assert str(ours) == str(original)
    assert str(ours.final_model) == str(original.final_model)
    assert ours.predict(table).equals(original.predict(table))
    for name in ("resample", "pred"):
        if getattr(original, name) is not None:
            pd.testing.assert_frame_equal(getattr(ours, name), getattr(original, name), check_exact=True)


def assert_round_trips(fit, folder):
    fit.save(folder / "fit")
    assert [path.name for path in folder.iterdir()] == ["fit"]
    assert_same_fit(cx.load(folder / "fit"), fit)
    assert_same_fit(pickle.loads(pickle.dumps(fit)), fit)


def rewritten(data, change):
    """A saved file with other content and a checksum that fits it."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest, members)
    members["manifest.json"] = json.dumps(manifest)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
        archive.comment = bytes(64)
    body = buffer.getvalue()[:-64]
    return body + hashlib.sha256(body).hexdigest().encode()


def loaded(data, folder):
    (folder / "changed").write_bytes(data)
    return cx.load(folder / "changed")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fits")


def test_held_out_predictions_and_probabilities_round_trip(tmp_path):
    fit = cx.train(TABLE[["x", "z", "g", "t"]], TABLE["kind"], "rpart", tr_control=KEEP_ALL, seed=1)
    assert_round_trips(fit, tmp_path)
    assert cx.load(tmp_path / "fit").predict_proba(TABLE).equals(fit.predict_proba(TABLE))


def test_a_formulas_learned_terms_and_the_weights_round_trip(tmp_path):
    formula = "I(score * 2) ~ poly(x, 2) + factor(z) + g"
    assert_round_trips(cx.train(formula, TABLE, "lm", tr_control=CV, weights=TABLE["z"], seed=1), tmp_path)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(90)[::-1] * 3, name="id"),
        pd.Index([f"P{i}" for i in range(90)]),
        pd.date_range("2020-03-01", periods=90, tz="Europe/Dublin"),
        pd.period_range("2020-03", periods=90, freq="M"),
        pd.MultiIndex.from_product([list("abc"), range(30)], names=["person", "trial"]),
    ],
    ids=lambda index: str(index.dtype),
)
def test_a_loaded_fit_predicts_on_its_tables_index(index, tmp_path):
    cx.train("score ~ x", TABLE.set_axis(index), "lm", tr_control=CV).save(tmp_path / "fit")
    labels = cx.load(tmp_path / "fit").predict().index
    assert labels.equals(index) and labels.names == index.names


def test_a_fit_without_its_index_says_that_it_numbers_the_rows():
    with pytest.warns(UserWarning, match="numbered by position"):
        assert cx.load(SAVED / "format-1" / "lm.fit").predict().index[:2].tolist() == [0, 1]


@pytest.mark.parametrize(("method", "formula"), [("lm", "mwl ~ mental"), ("glm", "high ~ mental")])
def test_a_grouped_fit_of_format_1_counts_people_in_its_coefficients(method, formula):
    table = cx.workload.simulate(40, seed=1, respondents=10).assign(high=lambda table: table["mwl"] > 10)
    old = cx.load(SAVED / "format-1" / f"{method}-grouped.fit").final_model.coefficient_table()
    by_people, by_rows = (
        cx.train(formula, table, method, tr_control=CV, groups=groups, seed=1).final_model.coefficient_table()
        for groups in ("respondent", None)
    )
    pd.testing.assert_frame_equal(old, by_people)
    assert not np.allclose(old["p_value"], by_rows["p_value"], atol=0)


def test_a_repeated_tag_is_an_error():
    with pytest.raises(TypeError, match=f"Other and {cx.Fit.__name__} both have the stored tag"):
        stored("Fit")(type("Other", (), {}))


@pytest.mark.parametrize(
    "estimator",
    [
        RandomForestClassifier(3),
        HistGradientBoostingClassifier(max_iter=3),
        KNeighborsClassifier(),
        make_pipeline(FunctionTransformer(np.tanh), StandardScaler(), SVC()),
    ],
)
def test_scikit_learns_estimators_round_trip(estimator, tmp_path):
    control = cx.TrainControl("cv", 2, sampling=SMOTE())
    assert_round_trips(cx.train("kind ~ x + z", TABLE, estimator, tr_control=control, seed=1), tmp_path)


@settings(max_examples=12)
@given(
    scheme=st.sampled_from(["boot", "cv", "LGOCV", "LOOCV", "none"]),
    steps=st.sets(st.sampled_from(["nzv", "corr", "YeoJohnson", "BoxCox", "scale", "knnImpute", "pca"])),
    labels=st.sampled_from([(0, 1), (False, True), (0.5, 1.5), ("NA", "é\n")]),
)
def test_any_settings_round_trip(tmp_path_factory, scheme, steps, labels):
    def summary(frame):
        return {"rows": len(frame)}

    y = pd.Categorical.from_codes((TABLE["kind"] == "yes") * 1, pd.Index(labels, dtype=object))
    control = cx.TrainControl(scheme, 2, summary_function=summary, save_predictions="final")
    fit = cx.train(
        TABLE[["x", "z", "g"]], y, "rpart", tr_control=control, pre_process=sorted(steps), groups=TABLE["z"], seed=1
    )
    assert_round_trips(fit, tmp_path_factory.mktemp("fit"))


def test_a_loaded_fit_is_still_paired_with_its_rival(tmp_path):
    tree, line = (cx.train("score ~ x + z", TABLE, method, tr_control=CV, seed=1) for method in ("rpart", "lm"))
    tree.save(tmp_path / "tree")
    before, after = (
        cx.resamples({"tree": one, "line": line}).compare("RMSE") for one in (tree, cx.load(tmp_path / "tree"))
    )
    assert before.pairs.equals(after.pairs)
    assert "Friedman" in after.tests.index


@pytest.mark.parametrize("name", FORMAT_1_FITS)
def test_files_of_format_1_still_open(name):
    fit = cx.load(SAVED / "format-1" / f"{name}.fit")
    expected = json.loads((SAVED / "format-1" / "predictions.json").read_text())[name]
    assert fit.predict(RELEASED_TABLE[:12]).tolist() == pytest.approx(expected)
    assert fit.record.label in str(fit)
    assert len(fit.resample) == 2


@pytest.mark.parametrize("name", FORMAT_2)
def test_files_of_format_2_still_open(name):
    result = cx.load(SAVED / "format-2" / f"{name}.fit")
    for what, found in record_of(result).items():
        assert found == pytest.approx(FORMAT_2[name][what], nan_ok=True), what


def double(x):
    return 2 * x


def test_a_users_own_code_loads_only_when_trusted(tmp_path):
    fit = cx.train("kind ~ x", TABLE, make_pipeline(FunctionTransformer(double), LogisticRegression()), tr_control=CV)
    fit.save(tmp_path / "fit")
    with pytest.raises(cx.InputError, match=r"trusted=.*double"):
        cx.load(tmp_path / "fit")
    assert cx.load(tmp_path / "fit", trusted=[f"{__name__}.double"]).predict(TABLE).equals(fit.predict(TABLE))


def test_a_failed_save_leaves_the_earlier_file_whole(tmp_path):
    (tmp_path / "fit").write_text("earlier")
    fit = cx.train(
        "kind ~ x", TABLE, make_pipeline(FunctionTransformer(lambda x: x), LogisticRegression()), tr_control=CV
    )
    with pytest.raises(cx.InputError, match="lambda"):
        fit.save(tmp_path / "fit")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
    with pytest.raises(cx.InputError, match="folder that exists"):
        cx.load(SAVED / "format-1" / "lm.fit").save(tmp_path / "absent" / "fit")


def test_an_estimators_altered_tree_is_refused(tmp_path):
    fit = cx.train("kind ~ x", TABLE, RandomForestClassifier(2), tr_control=CV, seed=1)
    fit.final_model.estimator.estimators_[0].tree_.feature[0] = 10**6
    fit.save(tmp_path / "fit")
    with pytest.raises(cx.InputError, match="do not fit together"):
        cx.load(tmp_path / "fit")


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_altered_file_is_refused(folder, where, cut):
    data = bytearray((SAVED / "format-1" / "rpart.fit").read_bytes())
    place = int(where * len(data))
    data[place] ^= 0x10
    with pytest.raises(cx.InputError, match="Cannot load"):
        loaded(data[:place] if cut else data, folder)


def test_a_newer_file_asks_for_an_upgrade(folder):
    newer = rewritten(
        (SAVED / "format-1" / "lm.fit").read_bytes(), lambda manifest, _: manifest.update(format_version=99)
    )
    with pytest.raises(cx.InputError, match=r"newer.*Upgrade"):
        loaded(newer, folder)


def test_a_pickle_is_never_opened(folder):
    with pytest.raises(cx.InputError, match="not a saved fit"):
        loaded(pickle.dumps(cx.load(SAVED / "format-1" / "lm.fit")), folder)
    with pytest.raises(cx.InputError, match="No such file"):
        cx.load(folder / "absent")


def places(node):
    """Every (container, key) in a JSON value."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@settings(max_examples=250)
@given(
    st.sampled_from(["lm", "rpart", "c50-tree", "c50-rules", "knn", "treebag", "rf"]), st.randoms(use_true_random=False)
)
def test_any_content_works_or_is_refused(folder, name, random):
    def change(manifest, members):
        if random.random() < 0.4:
            container, key = random.choice(list(places(manifest["fit"])))
            container[key] = random.choice([None, -1, 10**9, 0.5, "text", [], {"tuple": []}, {"array": 0}, True])
            return
        part = random.choice([part for part, content in members.items() if content.startswith(b"\x93NUMPY")])
        array = np.load(io.BytesIO(members[part]))
        if array.size and random.random() < 0.8:
            array.flat[random.randrange(array.size)] = np.array(random.choice([-2, -1, 0, 1, 100, 10**9])).astype(
                array.dtype
            )
        else:
            array = random.choice([array[:-1], array.astype("float32"), array[None]])
        np.save(buffer := io.BytesIO(), array)
        members[part] = buffer.getvalue()

    try:
        predicted = loaded(rewritten((SAVED / "format-1" / f"{name}.fit").read_bytes(), change), folder).predict(
            RELEASED_TABLE
        )
    except cx.InputError:
        return
    assert len(predicted) == len(RELEASED_TABLE)
