"""The arrays that the kernels share. Weights are doubles that hold single-precision values."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from circumflex.common.arrays import Bools, Floats, Ints

Record = Any  # one element of a structured array, which kernels read and write in place
Records = Any
Singles = NDArray[np.float32]
Positions = NDArray[np.uint32]
Words = NDArray[np.uint64]  # a set, at one bit for each member

EPSILON = 1e-4
EMPTY_BRANCH = 0.05  # a lighter branch is not entered
NONE = -1

# Kinds of column. ORDERED and UNORDERED have three levels or more.
NUMERIC, BINARY, ORDERED, UNORDERED = range(4)


class OutOfRoomError(Exception):
    """An array was too short. The fit starts again with longer ones."""


def _record(**fields: str) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


COLUMN = _record(
    kind="i4",
    levels="i4",  # declared levels, or distinct values
    first_value="i8",  # in Table.distinct
    has_gaps="?",
)


class Table(NamedTuple):
    """The training rows. Rows that are identical, in case weight too, always weigh the same, so each is held once."""

    values: Singles  # [column, row], padded with gaps to whole words of 64 rows
    ranks: Positions  # [column, row], for numeric columns; a gap ranks last
    distinct: Singles  # each numeric column's values, rising
    columns: Records


ROW = _record(
    weight="f8",  # of each copy
    copies="f8",
    label="u4",
    guess="u4",  # the class that the latest trial gives it
    confidence="f8",
)

NODE = _record(
    weight="f8",
    label="i4",
    branches="i4",  # 0 for a leaf
    first="i4",  # children are adjacent, and follow their parent
    column="i4",
    threshold="f4",
    level_map="i4",  # where a test on a factor starts in Tree.branch_of, or NONE for a threshold
)
USED = _record(items="i8", parts="i8", levels="i8")  # nodes or rules; conditions; entries for levels


class Tree(NamedTuple):
    """The tree in hand, rooted at node 0, or all finished trees one after another."""

    nodes: Records
    class_weights: Floats  # [node, class]
    branch_of: NDArray[np.int32]  # each level's branch, or NONE where an ancestor rules the level out
    used: Records  # one


VISIT = _record(
    parent="i8",
    start="i8",  # the node's rows, in Walk.order
    stop="i8",
    weight="f8",
    share="f8",  # of the rows that lack the parent's value
    branch_weight="f8",
    branch="i8",  # the branch in hand
    next_row="i8",  # the rows that lack this node's value start here, and those of later branches follow
    gaps="i8",
    gap_weight="f8",
    known_weight="f8",
    later_amount="f8",  # the known weight, or count, of the branches still to come
    counts_rows="?",  # C5.0 counts rows in place of adding weights until the first gap
    may_regrow="?",
    error="f8",
    branch_errors="f8",
    pooled_weight="f8",
    leaves="i8",
    depth="i8",
    listed_from="i8",  # where its descendants start in Walk.listed
)
PENDING = _record(node="i8", fraction="f8")


class Control(NamedTuple):
    """R's `minCases` and `CF`, as the kernels use them."""

    min_cases: float
    log_confidence: float
    z_squared: float  # the normal deviate for that confidence, squared


class Walk(NamedTuple):
    """What sending rows down a tree needs. Each node's visit stands in for a stack frame."""

    rows: Records
    order: Positions
    visits: Records
    tally: Floats  # the unrounded class weights of the node last weighed
    control: Control


class Notes(NamedTuple):
    """Scratch space for pruning and finishing."""

    pooled: Floats  # [node, class]: the rows of its light branches
    listed: Ints  # nodes, children first
    cheapest: Ints
    pending: Records
    tested: Bools


OFFER = _record(gain="f8", split_information="f8", lower_rank="i8", upper_rank="i8", branches="i8")
CASE = _record(weight="f8", row="u4", slot="u4")


class Scan(NamedTuple):
    """Scratch space for numeric tests. Classes are renumbered as slots, so that absent ones cost nothing."""

    cases: Records  # the node's rows
    slots: Positions
    sums: Floats  # [what, slot]
    histogram: Floats  # [rank, slot], all zero between uses
    occupied: Words
    ranks: Positions  # the ranks present
    below: Floats  # for each rank present, each slot's weight up to it and then the total
    above: Floats
    terms: Singles
    impurities: Floats
    shortlist: Ints  # the gaps that could be the best
    min_cases: float


BLOCK = _record(weight="f8", information="f8")


class Grouping(NamedTuple):
    """Scratch space for tests on factors. A block of levels goes by the number of its first level."""

    class_weights: Floats  # [block, class]
    blocks: Records
    sums: Floats  # [what, class]
    standing: Ints  # the blocks that have not been absorbed
    position: Ints  # of each level's block in `standing`
    merged: Floats  # [block, block]: the information of their union
    stirling: Floats
    offered_maps: NDArray[np.int32]  # [column, level]
    min_cases: float


class Search(NamedTuple):
    """What choosing a test needs."""

    offered: Ints  # the columns that may be tested
    offers: Records
    scan: Scan
    grouping: Grouping


PLAN = _record(
    n_rows="i8",
    trials="i8",
    mean_share="f8",  # of the floor on gains
    cost_share="f8",
    prunes_globally="?",
    has_case_weights="?",
    leaf_ratio="f8",  # leaves allowed per unit of weight
    shrinkage="f8",  # of a row that has always been right
    built="i8",
    stopped="?",
)


class Ensemble(NamedTuple):
    """The course of boosting."""

    plan: Records  # one
    votes: Floats  # [row, class]
    ends: Ints  # trial t owns nodes or rules ends[t] to ends[t + 1]
    defaults: Ints  # each rule set's default class
    grown_on: Bools  # the columns that the first tree tested before pruning


class Workspace(NamedTuple):
    """All that boosting trees needs."""

    table: Table
    tree: Tree
    walk: Walk
    search: Search
    notes: Notes
    ensemble: Ensemble
    forest: Tree


CONDITION = _record(
    column="i4",
    threshold="f4",
    level_set="i4",  # where its levels start in Rules.members, or NONE for a threshold
    above="?",
)
RULE = _record(label="i4", vote="i4", first="i4", conditions="i4", cover="f8", correct="f8")


class Rules(NamedTuple):
    """The candidate rules of one trial, or all finished rule sets one after another."""

    rules: Records
    conditions: Records
    members: Bools
    used: Records  # one


STEP = _record(node="i8", cost="f8", weight="f8", errors="f8")  # the last two: what this condition alone keeps out
PRICE = _record(test="f8", level="f8", occurring="i8")


class Drafting(NamedTuple):
    """Scratch space for turning paths into rules."""

    path: Records
    kept: Positions  # steps of the path
    fails: Words  # [step, word]: the rows that fail each condition
    once: Words  # those that fail a kept condition
    twice: Words
    counted: Words
    prices: Records
    log_factorials: Floats
    class_weights: Floats


MOVE = _record(first_row="i8", stop_row="i8", length="f8", change="f8", selected="?", next_by_vote="i8")
LINK = _record(rule="u4", effect="i1", old_effect="i1")  # a rule on a row: +1 if its move would make the row wrong
STANDING = _record(first_link="i8", stop_link="i8", marked_by="i8")


class Choice(NamedTuple):
    """Scratch space for choosing among the candidate rules."""

    moves: Records  # one for each candidate
    covered: Positions  # their rows
    links: Records
    standings: Records  # one for each row
    votes: Ints  # [row, class]
    ranking: Ints
    first_by_vote: Ints
    touched: Words


class Copies(NamedTuple):
    """How the rows as given relate to the distinct rows."""

    row_of: Positions
    originals: Positions  # grouped by distinct row
    ends: Ints


class RuleSpace(NamedTuple):
    """All that rule sets need beyond trees."""

    candidates: Rules
    finished: Rules
    drafting: Drafting
    choice: Choice
    copies: Copies


class Verdicts(NamedTuple):
    """What each trial makes of each row."""

    labels: Positions  # [trial, row]
    confidences: Floats
    first_scores: Floats  # [row, class], from the first trial
    used: Bools  # [row, column]
