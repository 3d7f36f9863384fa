"""Brings the parts of a fit in an older format up to the current one."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from circumflex.saving import format1_trees
from circumflex.training.pipeline import Preparation

FORMAT_VERSION = 2

Fields = dict[str, Any]
Part = tuple[str | None, Fields]
"""A tag and its fields. A part that has lost its class has no tag, and reaches its parent as a dict."""


def _classless(fields: Fields) -> Part:
    return None, fields


def _fit(fields: Fields) -> Part:
    inputs, pipeline, sampling = fields.pop("problem"), fields.pop("workflow"), fields["control"].sampling
    if hasattr(model := pipeline.model, "coefficient_table"):
        # Its errors count respondents, whom the model's rows did not name. After sampling they cannot be traced.
        groups = inputs.data.groups
        is_lost = sampling is not None and (sampling != "down" or groups is not None)
        data = replace(model.data, groups=None if is_lost else groups, is_synthetic=is_lost)
        pipeline = replace(pipeline, model=replace(model, data=data))
    return "Fit", fields | {"inputs": inputs, "pipeline": pipeline}


def _inputs(fields: Fields) -> Part:
    return "Inputs", fields | {"data": replace(fields["data"], groups=fields.pop("groups"))}


def _fitted_pipeline(fields: Fields) -> Part:
    preparation = Preparation(fields.pop("design"), fields.pop("preprocessor"), fields.pop("dummies"))
    return "FittedPipeline", fields | {"preparation": preparation}


# For each old format, the tags whose fields changed in the next one. The parts inside a part are already current.
UPGRADES: dict[int, dict[str, Callable[[Fields], Part]]] = {
    1: {
        "BoostedModel": format1_trees.boosted_model,
        "Fit": _fit,
        "ForestModel": format1_trees.forest_model,
        "Problem": _inputs,
        "TreeInputs": _classless,
        "Trees": _classless,
        "Workflow": _fitted_pipeline,
    },
}


def upgraded(version: int, tag: str, fields: Fields) -> Part:
    part: Part = tag, fields
    for old in range(version, FORMAT_VERSION):
        if part[0] is not None and (upgrade := UPGRADES[old].get(part[0])):
            part = upgrade(part[1])
    return part
