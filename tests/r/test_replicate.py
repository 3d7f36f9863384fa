"""Fits that R saved open as recorded, and are trained again to R's numbers."""

import gzip
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import circumflex as cx
from circumflex.cli import app
from places import R_ANSWERS, SHARED

PUBLIC = SHARED / "caret-fits"
needs_public = pytest.mark.skipif(not PUBLIC.exists(), reason="needs ../shared/caret-fits")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Whole files hold caret's code, so R writes them afresh."""
    if shutil.which("Rscript") is None:
        pytest.skip("needs R")
    folder = tmp_path_factory.mktemp("fits")
    script = Path(__file__).with_name("write_fits.R")
    done = subprocess.run(["Rscript", script, folder], capture_output=True, text=True, check=False)
    if "there is no package called" in done.stderr:
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    return folder


def command(*arguments):
    return CliRunner().invoke(app, ["replicate", *map(str, arguments), "--jobs", "1"], catch_exceptions=False)


def assert_predicts_as_r(fit, folder, name):
    new = cx.read_table(folder / "new.rds")
    ours = fit.predict_proba(new).iloc[:, 0] if fit.levels else fit.predict(new)
    np.testing.assert_allclose(ours, cx.read_table(folder / f"{name}-predicted.rds")["predicted"], rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("omitted", None),
        ("sampled", "'maxdepth'"),
        ("matrix", None),
        ("weighted", None),
        ("subset", None),
        ("condition", None),
        ("variables", "'nzv', 'center', 'scale', 'pca'"),
        ("skipped", "transformed nothing"),
        ("pooled", None),
        ("unordered", "them: 'importance'"),
        ("random", "them: 'nTree'"),
        ("nearly_sorted", None),
        ("strings", None),
        ("trials", None),
        ("rounding", 'sample.kind = "Rounding"'),
    ],
)
def test_a_saved_fit_agrees_and_predicts_new_rows_as_r_does(folder, name, note):
    again = cx.replicate(folder / f"{name}.rds")
    assert again.agrees is True, again
    assert [note in one for one in again.notes] == ([True] if note else [])
    assert_predicts_as_r(again.fit, folder, name)


@pytest.mark.parametrize("name", ["sampled", "matrix", "random", "trials"])
def test_quick_runs_the_chosen_candidate_and_claims_no_more(folder, name):
    again = cx.replicate(folder / f"{name}.rds", quick=True)
    assert again.agrees is True, again
    assert len(again.fit.results) == 1
    assert again.fit.best_tune == again.recorded.best_tune
    assert "other candidates" in again.verdict.partition("Not compared")[2]
    assert_predicts_as_r(again.fit, folder, name)


@pytest.mark.parametrize(
    ("name", "stage"), [("results", "results"), ("resample", "resample scores"), ("pred", "held-out predictions")]
)
def test_an_altered_score_does_not_agree(folder, name, stage):
    again = cx.replicate(folder / f"altered-{name}.rds")
    assert again.agrees is False
    assert again.differing == [stage]
    assert f"first in the {stage}" in again.verdict


def test_lost_weights_are_named_as_the_cause(folder):
    again = cx.replicate(folder / "lost-weights.rds")
    assert again.agrees is False
    assert "file does not hold them" in again.notes[0]


def test_a_fit_without_scores_is_trained_but_not_said_to_agree(folder):
    again = cx.replicate(folder / "unscored.rds")
    assert again.agrees is None
    assert_predicts_as_r(again.fit, folder, "unscored")


def test_the_sampler_follows_the_version_of_r(folder, tmp_path):
    content = bytearray(gzip.decompress((folder / "rounding.rds").read_bytes()))
    struct.pack_into(">i", content, 6, 0x030503)
    (tmp_path / "old.rds").write_bytes(content)
    again = cx.replicate(tmp_path / "old.rds")
    assert (again.agrees, again.notes, again.recorded.r_version) == (True, (), "3.5.3")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("method", "circumflex lacks"),
        ("recipe", "a recipe"),
        ("summary", "own summary function"),
        ("model", "own model"),
        ("data", "without its training data"),
    ],
)
def test_what_cannot_be_trained_can_still_be_read(folder, name, cause):
    with pytest.raises(cx.InputError, match=rf"{name} in refused.rds: .*({cause}).*read_caret"):
        cx.replicate(folder / "refused.rds", name)
    recorded = cx.read_caret(folder / "refused.rds", name)
    assert len(recorded.resample) == 3
    assert recorded.method in repr(recorded)
    assert (recorded.data is None) == (name == "data")


def test_a_recorded_fit_has_its_own_rows_and_tables(folder):
    recorded = cx.read_caret(folder / "omitted.rds")
    assert (recorded.method, recorded.metric, recorded.best_tune) == ("lm", "RMSE", {"intercept": True})
    assert list(recorded.data) == ["y", "a", "b c", "room"]
    assert sorted(set(range(90)) - set(recorded.data.index)) == [2, 8, 29]
    assert set(recorded.data["room"]) == {"süd", "Nord", "ost"}
    assert recorded.results["RMSE"].item() == pytest.approx(recorded.resample["RMSE"].mean())
    assert sorted(np.concatenate(list(recorded.index_out.values()))) == list(range(87))


def test_recorded_fits_are_compared_as_replicated_ones_are(folder):
    recorded = {
        "glm": cx.read_caret(folder / "weighted.rds"),
        "lacking": cx.read_caret(folder / "refused.rds", "method"),
    }
    again = recorded | {"glm": cx.replicate(folder / "weighted.rds").fit}
    theirs, ours = (cx.resamples(fits).compare("Accuracy") for fits in (recorded, again))
    assert theirs.verdict
    np.testing.assert_array_equal(recorded["glm"].resampled().class_counts, again["glm"].class_counts)
    pd.testing.assert_frame_equal(cx.resamples(recorded).values, cx.resamples(again).values)
    assert "flatter" not in repr(ours)


def test_a_tuned_fit_is_marked_as_flattered_until_it_is_replicated_whole(folder):
    path, other = folder / "matrix.rds", cx.read_caret(folder / "refused.rds", "method")
    fits = cx.read_caret(path), cx.replicate(path, quick=True).fit, cx.replicate(path).fit
    shown = [repr(cx.resamples({"knn": fit, "other": other}).compare("Accuracy")) for fit in fits]
    assert ["flatter" in text for text in shown] == [True, True, False]


def test_several_fits_are_listed_and_chosen_by_name(folder):
    with pytest.raises(cx.InputError, match=r"3 fits: 'line', 'models\$near', 'models\$tree'. Choose one with name="):
        cx.read_caret(folder / "workspace.RData")
    assert cx.read_caret(folder / "workspace.RData", "models$tree").method == "rpart"
    assert len(cx.read_table(folder / "workspace.RData")) == 90


def test_a_file_without_a_fit_says_what_it_holds():
    with pytest.raises(cx.InputError, match=r"no fit from caret, only 'data\.frame'"):
        cx.read_caret(R_ANSWERS / "files" / "plain.rds")


def test_the_command_saves_each_fit_of_a_file(folder, tmp_path):
    done = command(folder / "workspace.RData", "--out", tmp_path / "model.fit")
    assert done.exit_code == 0
    assert "models$near: agrees" in done.stdout
    assert_predicts_as_r(cx.load(tmp_path / "model-models-tree.fit"), folder, "sampled")
    assert len(list(tmp_path.iterdir())) == 3
    assert command(folder / "trials.rds", "--quick", "--out", tmp_path / "quick.fit").exit_code == 0
    assert_predicts_as_r(cx.load(tmp_path / "quick.fit"), folder, "trials")


def test_the_command_fails_if_scores_disagree_or_a_fit_cannot_be_trained(folder):
    altered, refused = command(folder / "altered-results.rds"), command(folder / "refused.rds")
    assert (altered.exit_code, refused.exit_code) == (1, 1)
    assert "first in the results" in altered.stdout
    assert refused.stdout.count("NOT TRAINED") == 5


def test_the_command_never_overwrites_its_input(folder):
    done = command(folder / "omitted.rds", "--out", folder / "omitted.rds")
    assert done.exit_code == 1
    assert "would overwrite" in done.stderr


@settings(max_examples=15)
@given(st.data())
def test_a_damaged_fit_opens_or_is_an_input_error(folder, data):
    content = bytearray((folder / "sampled.rds").read_bytes())
    for place, byte in data.draw(st.lists(st.tuples(st.integers(1, 30_000), st.integers(0, 255)), max_size=4)):
        content[-place] = byte
    (folder / "damaged.rds").write_bytes(content)
    try:
        recorded = cx.read_caret(folder / "damaged.rds")
        assert repr(recorded)
        recorded.resampled()
    except cx.InputError as error:
        assert "damaged.rds" in str(error)


@needs_public
@pytest.mark.parametrize("name", ["profit-lm", "pima-lda", "course-rpart", "sales-rf", "bodyfat-gbm", "pima-glm"])
def test_public_fits(name):
    assert cx.replicate(PUBLIC / f"{name}.rds", quick=True).agrees is (name != "pima-glm")
