"""A fitted tree in words."""

import numpy as np

from circumflex.tables.levels import label_text
from circumflex.trees.cart.layout import LEFT, NONE, RIGHT
from circumflex.trees.cart.tree import CartTree
from circumflex.trees.outline import Branch, outline_text


def outline(tree: CartTree) -> list[Branch]:
    branches: list[Branch] = []
    for node, parent in enumerate(tree.parents.tolist()):
        branches.append(
            Branch(
                parent=parent,
                depth=branches[parent].depth + 1 if node else 0,
                condition=_condition(tree, parent, LEFT if node == parent + 1 else RIGHT) if node else "",
                prediction=label_text(tree.levels[int(tree.value[node])]) if tree.levels else f"{tree.value[node]:.6g}",
                rows=int(tree.rows[node]),
                is_leaf=bool(tree.right[node] == NONE),
            )
        )
    return branches


def text(tree: CartTree) -> str:
    kind = "Classification" if tree.levels else "Regression"
    lines = [f"{kind} tree with {tree.leaves} {'leaf' if tree.leaves == 1 else 'leaves'} (*)"]
    if tree.empty_rows:
        lines.append(f"Rows left out because they have no predictor: {tree.empty_rows}")
    return "\n".join([*lines, "", outline_text(outline(tree))])


def _condition(tree: CartTree, node: int, side: int) -> str:
    column = tree.columns[tree.split_column[node, 0]]
    cut, is_below = tree.split_cut[node, 0], tree.split_below[node, 0] == side
    if column.kind == "logical":
        return f"{column.name} is {not is_below}"
    if not column.is_factor:
        return f"{column.name} {'<' if is_below else '>='} {cut:.12g}"
    if column.kind == "ordered":
        taken = (np.arange(len(column.levels)) < cut) == is_below
    else:
        taken = tree.level_sides[tree.split_first_level[node, 0] :][: len(column.levels)] == side
    labels = [label_text(column.levels[level]) for level in np.flatnonzero(taken)]
    return f"{column.name} = {labels[0]}" if len(labels) == 1 else f"{column.name} in {{{', '.join(labels)}}}"
