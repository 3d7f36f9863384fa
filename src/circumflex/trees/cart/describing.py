"""A fitted tree in words."""

import numpy as np

from circumflex.tables.levels import label_text
from circumflex.trees.cart.layout import LEFT, NONE, RIGHT
from circumflex.trees.cart.tree import CartTree
from circumflex.trees.outline import Branch, levels_text, outline_text, threshold_text


def outline(tree: CartTree) -> list[Branch]:
    branches: list[Branch] = []
    classes = [label_text(level) for level in tree.levels]
    shares = (tree.probabilities() if classes else tree.class_counts).tolist()
    for node, parent in enumerate(tree.parents.tolist()):
        branches.append(
            Branch(
                parent=parent,
                depth=branches[parent].depth + 1 if node else 0,
                condition=_condition(tree, parent, LEFT if node == parent + 1 else RIGHT) if node else "",
                prediction=classes[int(tree.value[node])] if classes else f"{tree.value[node]:.6g}",
                rows=int(tree.rows[node]),
                is_leaf=bool(tree.right[node] == NONE),
                shares=dict(zip(classes, shares[node], strict=True)),
            )
        )
    return branches


def text(tree: CartTree) -> str:
    kind = "Classification" if tree.levels else "Regression"
    lines = [f"{kind} tree with {tree.leaves} {'leaf' if tree.leaves == 1 else 'leaves'} (*)"]
    if tree.empty_rows:
        lines.append(f"Rows left out because they have no predictor: {tree.empty_rows}")
    return outline_text("\n".join(lines), outline(tree))


def _condition(tree: CartTree, node: int, side: int) -> str:
    column = tree.columns[tree.split_column[node, 0]]
    cut, is_below = tree.split_cut[node, 0], tree.split_below[node, 0] == side
    if column.kind == "logical":
        return f"{column.name} is {not is_below}"
    if not column.is_factor:
        return f"{column.name} {'<' if is_below else '>='} {threshold_text(cut)}"
    if column.kind == "ordered":
        taken = (np.arange(len(column.levels)) < cut) == is_below
    else:
        taken = tree.level_sides[tree.split_first_level[node, 0] :][: len(column.levels)] == side
    return levels_text(column, taken.tolist())
