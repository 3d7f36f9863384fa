"""Brings the parts of a fit in an older format up to the current one."""

from collections.abc import Callable
from typing import Any

FORMAT_VERSION = 2

Fields = dict[str, Any]
Part = tuple[str | None, Fields]
"""A tag and its fields. A part that has lost its class has no tag, and reaches its parent as a dict."""

# For each old format, the tags whose fields changed in the next one. The parts inside a part are already current.
UPGRADES: dict[int, dict[str, Callable[[Fields], Part]]] = {
    1: {},
}


def upgraded(version: int, tag: str, fields: Fields) -> Part:
    part: Part = tag, fields
    for old in range(version, FORMAT_VERSION):
        if part[0] is not None and (upgrade := UPGRADES[old].get(part[0])):
            part = upgrade(part[1])
    return part
