"""Tidies the tests on factors, and copies a finished tree into the forest."""

from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import (
    EMPTY_BRANCH,
    NONE,
    ORDERED,
    UNORDERED,
    Notes,
    OutOfRoomError,
    Record,
    Table,
    Tree,
    Walk,
)
from circumflex.trees.c50.numerics import single


@inner_kernel
def _copy_node(source: Tree, at: int, target: Tree, to: int) -> None:
    target.nodes[to] = source.nodes[at]
    for k in range(source.class_weights.shape[1]):
        target.class_weights[to, k] = source.class_weights[at, k]


@inner_kernel
def _is_ruled_out(tree: Tree, walk: Walk, at: int, level: int) -> bool:
    column = tree.nodes[at].column
    while at != 0:
        ancestor = tree.nodes[walk.visits[at].parent]
        if ancestor.column == column and tree.branch_of[ancestor.level_map + level] != at - ancestor.first:
            return True
        at = walk.visits[at].parent
    return False


@inner_kernel
def _rule_out_levels(tree: Tree, walk: Walk, at: int, levels: int, first_branch: int) -> int:
    """Takes the levels that ancestors exclude from the branches from `first_branch` on, and counts the rest."""
    level_map, remaining = tree.nodes[at].level_map, 0
    for level in range(levels):
        if tree.branch_of[level_map + level] >= first_branch:
            if _is_ruled_out(tree, walk, at, level):
                tree.branch_of[level_map + level] = NONE
            else:
                remaining += 1
    return remaining


@inner_kernel
def _merge_leaves(tree: Tree, node: Record, levels: int) -> None:
    """Joins the leaves that share a label into the earliest."""
    kept = 0
    for branch in range(node.branches):
        at, to = node.first + branch, node.first
        child = tree.nodes[at]
        while to < node.first + kept and (
            child.branches or tree.nodes[to].branches or tree.nodes[to].label != child.label
        ):
            to += 1
        if to == node.first + kept:
            _copy_node(tree, at, tree, to)
            kept += 1
        else:
            tree.nodes[to].weight = single(tree.nodes[to].weight + child.weight)
            for k in range(tree.class_weights.shape[1]):
                tree.class_weights[to, k] = single(tree.class_weights[to, k] + tree.class_weights[at, k])
        for level in range(node.level_map, node.level_map + levels):
            if tree.branch_of[level] == branch:
                tree.branch_of[level] = to - node.first
    node.branches = kept


@inner_kernel
def tidy(table: Table, tree: Tree, walk: Walk, notes: Notes, count: int) -> None:
    """Takes the listed nodes children first, so that no node moves before its own turn."""
    for place in range(count):
        at = notes.listed[place]
        if at == NONE or tree.nodes[at].branches == 0:
            continue
        node = tree.nodes[at]
        column = table.columns[node.column]
        if column.kind == ORDERED:
            _rule_out_levels(tree, walk, at, column.levels, 0)
        elif column.kind == UNORDERED:
            node.branches -= _rule_out_levels(tree, walk, at, column.levels, node.branches - 1) == 0
            _merge_leaves(tree, node, column.levels)


@inner_kernel
def count_leaves(tree: Tree, notes: Notes, count: int) -> int:
    leaves = 0
    for place in range(count):
        node = tree.nodes[notes.listed[place]]
        leaves += node.branches == 0 and node.weight >= EMPTY_BRANCH
    return leaves


@inner_kernel
def plant(table: Table, tree: Tree, count: int, forest: Tree) -> None:
    """Appends the `count` nodes that pruning left, breadth first."""
    used, root = forest.used[0], forest.used[0].items
    if root + count > len(forest.nodes):
        raise OutOfRoomError
    _copy_node(tree, 0, forest, root)
    used.items += 1
    for at in range(root, root + count):
        node = forest.nodes[at]
        first, level_map = node.first, node.level_map
        node.first = used.items
        for branch in range(node.branches):
            _copy_node(tree, first + branch, forest, node.first + branch)
        used.items += node.branches
        if node.branches == 0:
            node.first, node.column, node.threshold, node.level_map = 0, 0, 0.0, NONE
        elif level_map != NONE:
            node.level_map = used.levels
            used.levels += table.columns[node.column].levels
            if used.levels > len(forest.branch_of):
                raise OutOfRoomError
            for level in range(used.levels - node.level_map):
                forest.branch_of[node.level_map + level] = tree.branch_of[level_map + level]
