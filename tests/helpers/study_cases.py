"""Small studies of simulated ratings, shared by the tests of the study, its report and the command line."""

import json

import circumflex as cx

INSTRUMENTS = {"TLX": ["mental", "effort", "temporal"], "Profile": ["verbal", "visual"]}
CLASSES = {"breaks": [0, 7, 12, 20], "labels": ["low", "medium", "high"]}
SMALL = {"seed": 7, "partitions": 3, "folds": 3, "repeats": 1}


def small_study(data=None, target="mwl", instruments=INSTRUMENTS, **changes):
    data = cx.workload.simulate(90) if data is None else data
    return cx.Study(data, target, instruments, **SMALL | {"classes": CLASSES} | changes)


def write_spec(folder, data=None, instruments=INSTRUMENTS, classes=CLASSES, **changes):
    """Writes ratings.csv and study.toml. A key set to None is left out."""
    (cx.workload.simulate(90) if data is None else data).to_csv(folder / "ratings.csv", index=False)
    keys = {"data": "ratings.csv", "target": "mwl", "models": ["lm"]} | SMALL | changes
    tables = {"classes": classes, "instruments": instruments}
    text = _lines(keys) + "".join(f"[{name}]\n{_lines(table)}" for name, table in tables.items() if table)
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return folder / "study.toml"


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _lines(table):
    return "".join(f"{json.dumps(key)} = {json.dumps(value)}\n" for key, value in table.items() if value is not None)
