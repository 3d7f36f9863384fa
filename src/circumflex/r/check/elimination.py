"""Reruns a feature elimination in real caret, and sets the two side by side."""

from circumflex.diagnostics.elimination.result import Elimination
from circumflex.r.check.rerun import Answer, cells_of, decoding_code, packages_of
from circumflex.r.check.session import Session
from circumflex.r.check.stages import Row, Slack, compared_column, drawn_predictions, outcome_slack, score_slack
from circumflex.r.script.elimination import elimination_code, on_all_columns
from circumflex.r.script.names import coded_naming


def rerun_elimination(found: Elimination, session: Session) -> Answer:
    fit = on_all_columns(found)
    session.require(packages_of(fit))
    naming = coded_naming(fit)
    code = f"{decoding_code(naming)}\n{elimination_code(found, naming)}"
    return dict(session.ask(f"rerun_rfe({{\n{code}\n}}, training)", {"cells": cells_of(fit)}))


def compared_elimination(found: Elimination, answer: Answer) -> list[Row]:
    """R knows the columns by other names, so the chosen ones are compared through their predictions."""
    if "predictions" not in answer:
        return [Row("results", "", "done", "failed", False)]
    fit, sizes, theirs = found.final, found.results["Variables"].tolist(), answer["results"]
    scores = [
        compared_column(name, ours, theirs[name], score_slack(fit, name), lambda at: f"size {sizes[at]}")
        for name, ours in found.results.items()
        if name in theirs
    ]
    size = compared_column("Variables", [found.opt_size], answer["size"], Slack(0, 0), str)
    predicted = drawn_predictions(fit, fit.data.x)
    predictions = compared_column("value", predicted, answer["predictions"], outcome_slack(fit), "row {}".format)
    return [*(Row("results", *cells) for cells in scores), Row("chosen size", *size), Row("predictions", *predictions)]
