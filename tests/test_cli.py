"""The command line."""

import contextlib
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pandas as pd
import pytest
from typer.testing import CliRunner

import circumflex as cx
from circumflex.cli import app
from circumflex.study.running.fitting import Task
from places import ROOT
from study_cases import files_in, write_spec

DATA = ROOT / "data"
HAS_R = shutil.which("Rscript") and importlib.util.find_spec("rpy2")


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_help_imports_no_slow_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "circumflex", "--help"], capture_output=True, text=True, check=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "numba", "matplotlib", "joblib", "rich.console"}
    assert "example" in done.stdout


def test_the_example_writes_the_bundled_files_and_runs_them(tmp_path, monkeypatch):
    run = cx.Study.run

    def run_lm_only(study, *arguments, **options):
        study.settings = replace(study.settings, models=study.settings.models[:1])
        return run(study, *arguments, **options)

    monkeypatch.setattr(cx.Study, "run", run_lm_only)
    done = command("example", tmp_path / "new", "--jobs", 1)
    assert done.exit_code == 0
    assert "simulated" in done.stdout
    assert "fewer partitions" in done.stdout
    assert "Instrument: " in done.stdout
    for name in ("simulated_ratings.csv", "simulated_study.toml"):
        assert (tmp_path / "new" / name).read_text() == (DATA / name).read_text()
    assert "simulated" in (tmp_path / "new" / "report.html").read_text(encoding="utf-8")


def test_the_example_never_overwrites_a_different_file(tmp_path):
    (tmp_path / "simulated_study.toml").write_text("# mine")
    done = command("example", tmp_path)
    assert done.exit_code == 1
    assert "differs from the example" in done.stderr
    assert files_in(tmp_path) == {"simulated_study.toml": b"# mine"}


def test_a_study_prints_its_ranking_and_an_error_leaves_its_results_whole(tmp_path):
    spec = write_spec(tmp_path, instruments={"[/red] :smile:": ["mental", "effort"], "weak": ["speech"]})
    done = command("study", spec, "--out", tmp_path / "out", "--jobs", 1)
    assert done.exit_code == 0
    lines, page = done.stdout.splitlines(), (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert lines[1].startswith("Instrument: [/red] :smile: (")
    assert [": ".join(line) for line in re.findall("<dt>(.*?)</dt> <dd>(.*?)</dd>", page)] == lines[1:4]
    assert [line.split()[:2] for line in lines if re.match(r" *\d ", line)] == [["1", "[/red]"], ["2", "weak"]]
    before = files_in(tmp_path / "out")
    failed = command("study", write_spec(tmp_path, target="[bold]\x1b[2J"), "--out", tmp_path / "out")
    assert failed.exit_code == 1
    assert failed.stderr.startswith("Error: The target, in ratings.csv: Unknown column '[bold]")
    assert failed.stderr.count("\n") == 1
    assert "\x1b" not in failed.stderr
    assert files_in(tmp_path / "out") == before


def test_a_cross_check_without_r_is_refused_before_any_fit(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = command("study", write_spec(tmp_path), "--out", tmp_path / "out", "--cross-check")
    assert done.exit_code == 1
    assert "needs R with caret" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not HAS_R, reason="needs R and rpy2")
def test_the_cross_check_shows_which_models_agree(tmp_path, monkeypatch):
    fit = Task._trained

    def fit_with_lm_altered(task):
        done = fit(task)
        if task.entry.model != "lm":
            return done
        return replace(done, tuning=replace(done.tuning, results=done.results.assign(RMSE=1.0)))

    monkeypatch.setattr(Task, "_trained", fit_with_lm_altered)
    spec = write_spec(tmp_path, instruments={"TLX": ["mental", "effort"]}, models=None, partitions=2, folds=2)
    done = command("study", spec, "--out", tmp_path, "--jobs", 1, "--cross-check")
    assert pd.read_csv(tmp_path / "tables" / "cross-check.csv")["agrees"].tolist() == [False, True, True, True]
    assert "lm on TLX: The fit differs" in done.stdout
    assert "C5.0 on TLX: The fit agrees" in done.stdout
    assert done.exit_code == 1


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("how", ["Ctrl-C", "kill"])
def test_a_stopped_command_takes_its_workers_along_and_resumes(tmp_path, how):
    many = {"instruments": {"TLX": ["mental", "effort"]}, "models": ["rpart_numeric"], "repeats": 10}
    spec, out = write_spec(tmp_path, **many, partitions=300), tmp_path / "out"
    arguments = [sys.executable, "-m", "circumflex", "study", spec, "--out", out, "--jobs", "2"]
    signal.signal(signal.SIGINT, signal.default_int_handler)  # in a background job, the child would ignore Ctrl-C
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            while not any(out.glob("checkpoints/fit-*.json")) and process.poll() is None:
                time.sleep(0.02)
            os.killpg(process.pid, signal.SIGINT) if how == "Ctrl-C" else process.kill()
            errors = process.communicate(timeout=60)[1]  # it returns once no worker holds the pipe
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if how == "Ctrl-C":
        assert process.returncode == 130
        assert "Finished fits are kept" in errors
        assert "Traceback" not in errors
    assert not (out / "scores.csv").exists()
    # The first partitions are the same, however many follow.
    study = cx.Study.from_toml(write_spec(tmp_path, **many, partitions=3))
    resumed = study.run(out, jobs=1)
    assert resumed.reused > 0
    assert resumed.scores.equals(study.run(jobs=1).scores)
