"""The output folder: checkpoints, resuming, and files that are not ours."""

import json
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

import circumflex as cx
from study_cases import files_in, small_study, write_spec

ONE = {"TLX": ["mental", "effort"]}
pytestmark = pytest.mark.usefixtures("blank_figures")


def run(out, data=None, progress=None, **changes):
    return small_study(data, **{"instruments": ONE, "models": ["lm"]} | changes).run(out, jobs=1, progress=progress)


def checkpoints(out):
    return sorted(out.glob("checkpoints/fit-*.json"))


def test_a_stopped_study_does_only_what_is_left_and_gives_the_same_files(tmp_path):
    def stop(done, total):
        if done == 7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "stopped", models=None, progress=stop)
    assert not (tmp_path / "stopped" / "scores.csv").exists()
    heard = []
    assert run(tmp_path / "stopped", models=None, progress=lambda done, total: heard.append(done)).reused == 7
    assert heard == list(range(7, 17))
    run(tmp_path / "whole", models=None)
    stopped, whole = files_in(tmp_path / "stopped"), files_in(tmp_path / "whole")
    timed = ("checkpoints/", "report.html", "tables/speed-and-size.csv")
    assert stopped.keys() == whole.keys()
    changed = [name for name in whole if stopped[name] != whole[name] and not name.startswith(timed)]
    assert all(name.endswith(".fit") for name in changed)  # a fit holds its times
    assert all(
        cx.load(tmp_path / "stopped" / n).results.equals(cx.load(tmp_path / "whole" / n).results) for n in changed
    )


def test_damaged_checkpoints_are_redone(tmp_path):
    run(tmp_path, partitions=6)
    scores = (tmp_path / "scores.csv").read_bytes()
    cut, altered, newer, swapped, other, whole = checkpoints(tmp_path)
    cut.write_bytes(cut.read_bytes()[:200])
    altered.write_text(altered.read_text().replace('"size": ', '"size": 1'))
    newer.write_text(json.dumps(json.loads(newer.read_text()) | {"format": 99}))
    swapped.write_bytes(whole.read_bytes())
    other.write_text("[]")
    [final] = tmp_path.glob("checkpoints/*.fit")
    final.write_bytes(final.read_bytes()[:-1])
    assert run(tmp_path, partitions=6).reused == 1
    assert (tmp_path / "scores.csv").read_bytes() == scores


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 8},
        {"p": 0.6},
        {"folds": 4},
        {"repeats": 2},
        {"sampling": "down"},
        {"classes": {"breaks": [0, 7, 12, 20], "labels": ["c", "b", "a"]}},
        {"instruments": {"TLX": ["effort", "mental"]}},
        {"data": lambda table: table.assign(effort=table["effort"].where(table.index != 5, 0))},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_spec_or_file_never_reuses_a_fit(tmp_path, change):
    run(tmp_path, models=["rpart_class"], partitions=1)
    if "data" in change:
        change = {"data": change["data"](cx.workload.simulate(90))}
    # The final model, on all rows, owes nothing to the share that trains.
    assert run(tmp_path, models=["rpart_class"], partitions=1, **change).reused == ("p" in change)
    assert len(list(tmp_path.glob("checkpoints/*.fit"))) == 1
    assert len(checkpoints(tmp_path)) == 1


def test_another_version_never_reuses_a_fit(tmp_path, monkeypatch):
    run(tmp_path)
    assert run(tmp_path).reused == 4
    monkeypatch.setattr(cx, "__version__", "99")
    assert run(tmp_path).reused == 0


def test_a_rerun_removes_our_stale_files_and_no_others(tmp_path):
    run(tmp_path / "fresh")
    out = tmp_path / "out"
    run(out, instruments={"Old": ["skill"], "Older": ["verbal"]})
    theirs = [
        "notes.txt",
        "models/mine.fit",
        "models/2-older-lm.fit",
        "tables/mine.csv",
        "figures/1-old.svg",
        "checkpoints/mine.json",
        "tables/1-old-lm-tuning.csv",
    ]
    for name in theirs:  # two are ours, but edited
        (out / name).write_text("mine")
    (out / "checkpoints" / f".{'0' * 32}.part").write_text("left by a kill")
    run(out)
    assert files_in(out).keys() == files_in(tmp_path / "fresh").keys() | set(theirs)
    assert all((out / name).read_text() == "mine" for name in theirs)


def test_a_foreign_file_in_the_way_is_kept(tmp_path):
    (tmp_path / "scores.csv").write_text("from R")
    run(tmp_path)
    run(tmp_path, seed=8)
    assert {path.name: path.read_text() for path in tmp_path.glob("*kept*")} == {"scores.kept-1.csv": "from R"}


def test_the_study_never_replaces_its_own_data(tmp_path):
    spec = write_spec(tmp_path)
    (tmp_path / "ratings.csv").rename(tmp_path / "scores.csv")
    spec.write_text(spec.read_text().replace("ratings.csv", "scores.csv"))
    with pytest.raises(cx.InputError, match="its own input"):
        cx.Study.from_toml(spec).run(tmp_path)


def test_a_failed_write_leaves_earlier_results_whole(tmp_path, monkeypatch):
    def results():
        return {name: content for name, content in files_in(tmp_path).items() if "/fit-" not in name}

    def full_disk(path, content):
        if content.startswith(b"<!DOCTYPE html>"):
            raise OSError(28, "No space left on device")
        write_bytes(path, content)

    run(tmp_path)
    before, write_bytes = results(), Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(cx.InputError, match="No space left"):
        run(tmp_path, seed=8)
    assert results() == before


def test_an_unusable_folder_or_number_of_jobs_is_refused(tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(cx.InputError, match="Cannot write"):
        run(tmp_path / "file")
    with pytest.raises(cx.InputError, match="jobs=0"):
        small_study().run(jobs=0)


def test_a_second_study_in_the_same_folder_is_refused_at_its_start(tmp_path):
    out, heard = tmp_path / "out", []

    def start_another(done, total):
        if done in (0, total):
            with pytest.raises(cx.InputError, match="Another study is running"):
                run(out / ".." / "out", seed=8, progress=lambda done, total: heard.append(done))
            heard.append("refused")

    run(out, progress=start_another)
    assert heard == ["refused", "refused"]
    run(tmp_path / "alone")
    assert (out / "scores.csv").read_bytes() == (tmp_path / "alone" / "scores.csv").read_bytes()
    assert run(out).reused == 4


def test_a_study_in_another_process_holds_the_folder_until_it_is_killed(tmp_path):
    waits = "lambda *_: (print('running', flush=True), input())"
    code = f"import circumflex as cx; cx.Study.from_toml('study.toml').run('out', jobs=1, progress={waits})"
    write_spec(tmp_path)
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stdin=PIPE, stdout=PIPE, text=True) as other:
        try:
            assert other.stdout.readline() == "running\n"
            with pytest.raises(cx.InputError, match="Another study is running"):
                run(tmp_path / "out")
        finally:
            other.kill()
    assert run(tmp_path / "out").report.exists()
