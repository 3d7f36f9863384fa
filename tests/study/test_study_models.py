"""Any method in a study, labels and covariates, ordered classes, and the final models."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.metrics import cohen_kappa_score

import circumflex as cx
from circumflex.metrics.influence import Predictions
from circumflex.metrics.metric import metric_named
from circumflex.tables.encoded import Outcome
from study_cases import small_study, write_spec

pytestmark = pytest.mark.usefixtures("blank_figures")

ONE = {"TLX": ["mental", "effort"]}
BANDS = {"bins": [0, 7, 12, 20], "labels": ["low", "medium", "high"]}
CONTROL = cx.TrainControl("repeatedcv", 3, 1)
KNN = {"method": "knn", "outcome": "rating"}


def with_task(rows=90):
    ratings = cx.workload.simulate(rows)
    return ratings.assign(task=np.resize(["map", "list", "Voice", "map"], rows)).astype({"task": object})


def study_of(models, data=None, **changes):
    return small_study(
        with_task() if data is None else data, **{"instruments": ONE, "partitions": 2} | changes, models=models
    )


def test_a_table_of_models_scores_as_train_does_and_ends_with_a_fit_on_all_rows(tmp_path):
    spec = write_spec(tmp_path, with_task(), ONE, models=None, covariates=["Task"], partitions=2)
    tables = (
        '[models.near]\nmethod = "knn"\noutcome = "rating"\ntune_length = 4\nmetric = "MAE"\npre_process = ["scale"]'
    )
    spec.write_text(f"{spec.read_text()}{tables}\n")
    result = cx.Study.from_toml(spec).run(jobs=1)
    x, y = with_task()[["mental", "effort", "task"]], with_task()["mwl"]
    options = {"tr_control": CONTROL, "tune_length": 4, "metric": "MAE", "pre_process": ["scale"]}
    rows = cx.create_data_partition(pd.cut(y, **BANDS, ordered=False), times=2, p=0.7, seed=7)[1]
    expected = cx.train(x.iloc[rows], y.iloc[rows], "knn", **options, seed=9).predict(x.drop(rows))
    second = result.predictions.query("partition == 2")
    assert second["row"].tolist() == (expected.index + 1).tolist()
    assert second["predicted"].tolist() == expected.tolist()
    assert result.fits["TLX", "near"].results.equals(cx.train(x, y, "knn", **options, seed=7).results)


def test_empty_tables_are_the_standard_models():
    names = ["lm", "rpart_numeric", "C5.0", "rpart_class"]
    assert study_of({name: {} for name in names}).run(jobs=1).scores.equals(study_of(None).run(jobs=1).scores)


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ("[models]", "There are 0 models"),
        ('[models]\nforest = "rf"', "'forest': it must be a table"),
        ("[models.forest]", "'forest': Unknown method 'forest'"),
        ("[models.a]\nmethod = 3", "method=3 is not usable"),
        ("[models.knn]", 'Add outcome = "rating" or outcome = "class"'),
        ('[models.knn]\noutcome = "ratings"', "Did you mean 'rating'"),
        ('[models.polr]\noutcome = "rating"', "polr cannot predict a rating"),
        ("[models.C5.0]", r'quotes: \[models."C5.0"\]'),
        ('[models.gbm]\noutcome = "class"\ntune_grid = {n.trees = [5]}', 'quotes in tune_grid: "n.trees"'),
        ("[models.Baseline]", "the study's own baseline"),
        ('[models."a\\u001b"]', "control character"),
        ("[models.lm]\ntune_lenght = 2", "Did you mean 'tune_length'"),
        ("[models.lm]\ntune_length = 0", "tune_length=0"),
        ("[models.lm]\ngroup = 'respondent'", "'group' is set for the whole study.*Move it"),
        ("[models.lm]\nweights = 'effort'", "'weights' is set for the whole study"),
        ("[models]\nlm = {}\nrepeats = 2", r"'repeats' stands under \[models\]"),
        ("[models.lm]\nmetric = 'Kappa'", "Unknown metric for a rating: 'Kappa'"),
        ("[models.lm]\npre_process = ['centre']", "Did you mean 'center'"),
        ("[models.lm]\npre_process = ['tfidf']", "lm on TLX.*tfidf"),
        ("[models.lm]\ntune_grid = [1]", "tune_grid=.* is not usable"),
        ("[models.rpart_class]\ncp = 0.1", "cp is a tuning parameter"),
        ("[models.rpart_class]\ntune_grid = {k = [1]}", "rpart takes the columns 'cp'"),
        ("[models.rpart_class]\ntune_grid = {cp = [0.1]}\ntune_length = 2", "Keep one of them"),
        ("[models.nnet]\noutcome = 'rating'", "nnet on TLX.*linout"),
        ("[models.lda]\npre_process = ['knnImpute']", "lda on TLX.*every number is missing"),
    ],
)
def test_a_mistake_in_a_model_is_refused_as_the_study_is_built(tmp_path, tables, words):
    ratings = with_task().astype({"mental": float, "effort": float})
    ratings.loc[:5, ["mental", "effort"]] = np.nan
    spec = write_spec(tmp_path, ratings, ONE, models=None)
    spec.write_text(f"{spec.read_text()}{tables}\n")
    with pytest.raises(cx.InputError, match=words):
        cx.Study.from_toml(spec)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"covariates": "task"}, "covariates must be a list"),
        ({"covariates": ["tsak"]}, "covariates, in the data.*Did you mean 'task'"),
        ({"covariates": ["MWL"]}, "the target 'mwl' as a covariate"),
        ({"covariates": ["respondent"], "group": "respondent"}, "the group 'respondent' as a covariate"),
        ({"covariates": ["effort"]}, "the covariate 'effort' as an item"),
        ({"covariates": ["respondent"]}, "looks like an identifier"),
        ({"reference": "tlx"}, "Did you mean 'TLX'"),
        ({"reference": "TLX"}, "the only instrument"),
        ({"instruments": {"b on c": ["mental"], "c": ["effort"]}, "models": {"a": KNN, "a on b": KNN}}, "read as"),
    ],
)
def test_a_mistake_in_the_covariates_or_the_reference_is_refused(changes, words):
    with pytest.raises(cx.InputError, match=words):
        study_of(**{"models": ["lm"]} | changes, data=with_task().assign(respondent=[f"R{n}" for n in range(90)]))


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["-99"], "both words, as 'list' in row 3 .* numbers, as '-99' in row 2"),
        (["N/A"] * 60 + ["1", "2", "3"] * 10, "both words, as 'N/A'"),
        (["MAP"], "holds 'MAP', but 'map' in row 5"),
        ([f"{n}%" for n in range(90)], "amounts written as text"),
    ],
)
def test_a_column_that_only_looks_like_labels_is_refused(tmp_path, cells, words):
    ratings = with_task()
    ratings.loc[: len(cells) - 1, "task"] = cells
    with pytest.raises(cx.InputError, match=words):
        cx.Study.from_toml(write_spec(tmp_path, ratings, {"A": ["task"]}))


def test_labels_are_the_same_from_a_file_and_from_any_type_of_column(tmp_path):
    ratings = with_task().assign(is_new=np.resize([True, False], 90))
    ratings.loc[:2, "task"] = [" map ", "-99", None]
    options = {"instruments": {"A": ["task", "is_new"]}, "missing": [-99]}
    expected = cx.Study.from_toml(write_spec(tmp_path, ratings, **options)).samples[0].answers
    assert expected["task"].cat.categories.tolist() == ["list", "map", "Voice"]
    assert expected["task"].isna().sum() == 2
    for kind in (object, "string"):
        assert study_of(["lm"], ratings.astype({"task": kind}), **options).samples[0].answers.equals(expected)
    scale = ratings.assign(task=pd.Categorical(np.resize(["1", "2", "5"], 90)))
    assert study_of(["lm"], scale, **options).samples[0].answers["task"].max() == 5


@pytest.mark.parametrize("model", [{"method": "lm"}, KNN, {"method": "polr"}, {"method": "C5.0"}], ids=str)
def test_gaps_in_numbers_and_labels_leave_no_row_unpredicted(model):
    ratings = with_task().astype({"effort": float}).rename(columns={"mwl": "a `b` ~ c"})
    ratings.loc[::9, "effort"], ratings.loc[::7, "task"] = np.nan, None
    result = study_of({"m": model}, ratings, target="a `b` ~ c", covariates=["task"]).run(jobs=1)
    assert result.predictions["predicted"].notna().all()
    assert result.fits["TLX", "m"].predict(ratings).notna().all()


def test_held_out_rows_do_not_reach_the_imputation():
    ratings = with_task().astype({"effort": float})
    ratings.loc[::3, ["effort", "task"]] = None
    study = study_of(["lm"], ratings, covariates=["task"], partitions=1)
    held_out = study.samples[0].partitions.held_out(0)
    changed = ratings.copy()
    changed.loc[held_out[held_out % 3 > 0], ["effort", "task"]] = [20, "Voice"]
    first, second = (
        one.run(jobs=1).predictions.query("row % 3 == 1")
        for one in (study, study_of(["lm"], changed, covariates=["task"], partitions=1))
    )
    assert len(first)
    assert first.equals(second)


def test_a_label_that_only_a_test_set_has_is_a_warning():
    ratings = with_task()
    ratings.loc[study_of(["lm"]).samples[0].partitions.held_out(0)[0], "task"] = "rare"
    result = study_of(["lm"], ratings, covariates=["task"]).run(jobs=1)
    assert any("'rare' of 'task'" in warning for warning in result.warnings)
    assert result.predictions["predicted"].notna().all()


def test_fits_are_reused_only_for_the_same_labels_and_settings(tmp_path):
    def reused(ratings, model=KNN):
        return study_of({"m": model}, ratings, covariates=["task"]).run(tmp_path, jobs=1).reused

    assert reused(with_task()) == 0
    assert reused(with_task()) == 3
    assert reused(with_task(), KNN | {"tune_grid": {"k": [3]}}) == 0
    assert reused(with_task(), KNN | {"tune_grid": {"k": [4]}}) == 0
    assert reused(with_task().replace("map", "maps"), KNN | {"tune_grid": {"k": [4]}}) == 0


def test_an_estimator_works_and_is_never_taken_from_a_checkpoint(tmp_path):
    for alpha in (1, 1000):
        result = study_of({"ridge": {"method": Ridge(alpha)}}).run(tmp_path, jobs=1)
        assert result.reused == 0
    x, y = with_task()[ONE["TLX"]], with_task()["mwl"]
    saved = cx.load(tmp_path / "models" / "1-tlx-ridge.fit")
    assert saved.predict(x).tolist() == pytest.approx(Ridge(1000).fit(x, y).predict(x))


def test_any_names_give_distinct_plain_files_that_hold_the_final_models(tmp_path):
    ratings = with_task().astype({"mwl": float}).set_axis(range(100, 190))
    ratings.loc[103, "mwl"] = np.nan
    models = {name: KNN | {"tune_grid": {"k": [k]}} for k, name in enumerate(["a", "A", "../CON", "=負荷"], 1)}
    result = study_of(models, ratings).run(tmp_path, jobs=1)
    files = sorted(tmp_path.glob("models/*.fit"))
    assert [file.name for file in files] == ["1-tlx-1-a.fit", "1-tlx-2-a.fit", "1-tlx-3-con.fit", "1-tlx-4.fit"]
    for name, file in zip(models, files, strict=True):
        assert cx.load(file).predict().equals(result.fits["TLX", name].predict(ratings.drop(103)))
    written = pd.read_csv(tmp_path / "predictions.csv")
    assert written["observed"].tolist() == ratings["mwl"].iloc[written["row"] - 1].tolist()
    assert "'=負荷" in set(written["model"])
    assert re.search("k-Nearest Neighbors on the rating", result.report.read_text(encoding="utf-8"))


def test_ordered_classes_keep_their_order_and_their_distance():
    ratings = with_task(120).assign(mwl=lambda table: table["mwl"] + 10 * (table["mwl"] > 12))
    labels = ["a", "b", "empty", "z"]  # in this order by chance, which polr would not trust
    models = {"polr": {"metric": "WeightedKappa", "tune_grid": {"method": ["logistic", "probit"]}}}
    result = study_of(models, ratings, classes={"breaks": [0, 7, 12, 20, 30], "labels": labels}).run(jobs=1)
    scores = result.scores.query("model == 'polr' and partition == 1").set_index("metric")["value"]
    observed, predicted = (result.predictions.query("partition == 1")[name] for name in ("observed", "predicted"))
    steps = (observed.map(labels.index) - predicted.map(labels.index)).abs()
    assert (steps == 2).any()
    assert scores["WithinOne"] == pytest.approx((steps <= 1).mean())
    assert scores["WeightedKappa"] == pytest.approx(
        cohen_kappa_score(observed, predicted, labels=labels, weights="quadratic")
    )
    assert result.fits["TLX", "polr"].metric == "WeightedKappa"
    assert result.findings["classes"].ranking["WeightedKappa_corrected_se"][0] > 0


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_weighted_kappa_is_cohens_and_its_influences_sum_to_nothing(pairs):
    observed, predicted = np.array([(0, 1), *pairs], dtype=float).T
    score, influence = metric_named("WeightedKappa").linearised(Predictions(Outcome(observed, (0, 1, 2, 3)), predicted))
    assert score == pytest.approx(cohen_kappa_score(observed, predicted, labels=range(4), weights="quadratic"))
    assert influence.mean() == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("sampling", ["up", "none"])
def test_the_report_gives_no_p_value_that_counts_copies_as_people(sampling, tmp_path):
    models, two = {"logit": {"method": "glm", "outcome": "class"}}, {"breaks": [0, 12, 20], "labels": ["low", "high"]}
    study_of(models, classes=two, sampling=sampling).run(tmp_path, jobs=1)
    (table,) = map(pd.read_csv, tmp_path.glob("tables/*-coefficients.csv"))
    assert table["estimate"].notna().all()
    assert ("p_value" in table) == (sampling == "none")
