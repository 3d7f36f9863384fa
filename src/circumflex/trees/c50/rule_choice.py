"""Chooses among the candidate rules: a greedy cover of each class, then a search for the shortest description.

R keeps each rule's effect on the errors as a running sum in single precision, over the rows as they were
given. So effects are worked out once for each distinct row, but added up copy by copy, in R's order.
"""

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.kernels import inner_kernel
from circumflex.trees.c50.layout import NONE, Choice, Copies, Record, Records, RuleSpace
from circumflex.trees.c50.numerics import NO_BITS, ONE, lg, lowest_bit, signed, single, unsigned
from circumflex.trees.c50.rule_paths import BITS_WORTH

ErrorCosts = tuple[float, float, float, float]
"""The bits for a wrong row, a right row and a wrong row's class, and the number of rows."""


@inner_kernel
def _link_rows(choice: Choice, n_rules: int) -> None:
    """Lists the candidates that cover each row."""
    standings = choice.standings
    for row in range(len(standings)):
        standings[row].stop_link, standings[row].marked_by = 0, NONE
        for k in range(choice.votes.shape[1]):
            choice.votes[row, k] = 0
    for place in range(choice.moves[n_rules - 1].stop_row if n_rules else 0):
        standings[choice.covered[place]].stop_link += 1
    start = 0
    for row in range(len(standings)):
        count = standings[row].stop_link
        standings[row].first_link = standings[row].stop_link = start
        start += count
    for rule in range(n_rules):
        choice.moves[rule].selected, choice.moves[rule].change = False, 0.0
        for place in range(choice.moves[rule].first_row, choice.moves[rule].stop_row):
            standing = standings[choice.covered[unsigned(place)]]
            link = choice.links[unsigned(standing.stop_link)]
            link.rule, link.effect = rule, 0
            standing.stop_link += 1


@inner_kernel
def _rank_by_vote(choice: Choice, rules: Records) -> None:
    """A bucket sort, by falling vote and then in candidate order."""
    for vote in range(len(choice.first_by_vote)):
        choice.first_by_vote[vote] = NONE
    for rule in range(len(rules) - 1, -1, -1):
        choice.moves[rule].next_by_vote = choice.first_by_vote[rules[rule].vote]
        choice.first_by_vote[rules[rule].vote] = rule
    place, vote = 0, len(choice.first_by_vote) - 1
    while place < len(rules):
        rule = choice.first_by_vote[vote]
        while rule != NONE:
            choice.ranking[place] = rule
            place, rule = place + 1, choice.moves[rule].next_by_vote
        vote -= 1


@inner_kernel
def _toggle(choice: Choice, rule: Record, move: Record) -> None:
    move.selected = not move.selected
    vote = rule.vote if move.selected else -rule.vote
    for place in range(move.first_row, move.stop_row):
        choice.votes[choice.covered[unsigned(place)], unsigned(rule.label)] += vote


@inner_kernel
def _cover_class(choice: Choice, rules: Records, rows: Records, label: int, uncovered: float, min_cases: float) -> None:
    false_alarms = 0.0
    for rank in range(len(rules)):
        rule, move = rules[choice.ranking[rank]], choice.moves[choice.ranking[rank]]
        if rule.label != label or rule.correct < min_cases or uncovered <= false_alarms:
            continue
        right = wrong = 0.0
        for place in range(move.first_row, move.stop_row):
            at = choice.covered[unsigned(place)]
            weight = rows[at].weight * rows[at].copies * (choice.standings[at].marked_by != label)
            right += weight * (rows[at].label == label)
            wrong += weight * (rows[at].label != label)
        if right - wrong > min_cases + 0.0001:
            uncovered, false_alarms = uncovered - right, false_alarms + wrong
            _toggle(choice, rule, move)
            for place in range(move.first_row, move.stop_row):
                choice.standings[choice.covered[unsigned(place)]].marked_by = label


@inner_kernel
def _top_two(votes: Ints) -> tuple[int, int]:
    """The two leading classes, each as one number that orders by votes and then by the earlier class."""
    top = second = 0
    for k in range(len(votes)):
        key = (votes[k] << 32) - k
        top, second = max(top, key), max(second, min(top, key))
    return top, second


@inner_kernel
def _is_wrong(key: int, label: int) -> int:
    return int((key <= 0) | ((-key & 0xFFFFFFFF) != label))


@inner_kernel
def _review_row(choice: Choice, rules: Records, at: int, label: int) -> int:
    """Works out what moving each covering rule would do to a row. Gives 1 if the row is wrong now."""
    top, second = _top_two(choice.votes[at])
    wrong = _is_wrong(top, label)
    for place in range(choice.standings[at].first_link, choice.standings[at].stop_link):
        link = choice.links[unsigned(place)]
        rule = rules[link.rule]
        key = (choice.votes[at, unsigned(rule.label)] << 32) - rule.label
        moved = key + ((-rule.vote if choice.moves[link.rule].selected else rule.vote) << 32)
        link.old_effect = link.effect
        link.effect = _is_wrong(max(moved, second if key == top else top), label) - wrong
    return wrong


@inner_kernel
def _add_effects(choice: Choice, at: int, weight: float) -> None:
    for place in range(choice.standings[at].first_link, choice.standings[at].stop_link):
        link = choice.links[unsigned(place)]
        move = choice.moves[link.rule]
        move.change = single(single(move.change - link.old_effect * weight) + link.effect * weight)


@inner_kernel
def _make_move(choice: Choice, copies: Copies, rules: Records, rows: Records, rule: int) -> None:
    """Adds or removes a rule, and updates the effects of the others by falling row number."""
    move, last = choice.moves[rule], len(copies.row_of) - 1
    change = move.change
    _toggle(choice, rules[rule], move)
    for place in range(move.first_row, move.stop_row):
        at = signed(choice.covered[place])
        _review_row(choice, rules, at, signed(rows[at].label))
        for copy in range(copies.ends[at], copies.ends[at + 1]):
            from_end = last - copies.originals[unsigned(copy)]
            choice.touched[unsigned(from_end >> 6)] |= ONE << unsigned(from_end & 63)
    for word in range(len(choice.touched)):
        bits = choice.touched[word]
        choice.touched[word] = NO_BITS
        while bits:
            at = signed(copies.row_of[unsigned(last - 64 * word - lowest_bit(bits))])
            bits &= bits - ONE
            _add_effects(choice, at, rows[at].weight)
    move.change = -change


@inner_kernel
def _error_costs(tree_errors: float, n_classes: int, n_rows: int) -> ErrorCosts:
    rate = single(single(single(tree_errors + n_classes) - 1) / (n_rows + n_classes))
    rate = single(0.45) if rate > 0.5 else rate
    return single(-lg(rate)), single(-lg(1 - rate)), lg(n_classes - 1.0), np.float64(n_rows)


@inner_kernel
def _score(rule_bits: float, errors: float, costs: ErrorCosts) -> float:
    wrong, right, which, n_rows = costs
    bits = BITS_WORTH * max(0.0, rule_bits) + single(errors * wrong) + single(single(n_rows - errors) * right)
    return float(np.rint(100 * (bits + errors * which)))


@inner_kernel
def _best_move(
    moves: Records, orders: Floats, barred: int, count: int, length: float, errors: float, costs: ErrorCosts
) -> int:
    """The move to the lowest score, or NONE. A removal wins a tie, also with the present score."""
    best, best_score = NONE, _score(length - orders[count], errors, costs)
    for rule in range(len(moves)):
        move = moves[rule]
        step = -1 if move.selected else 1
        score = _score(length + step * move.length - orders[count + step], single(errors + move.change), costs)
        if score <= best_score and rule != barred and (move.selected or (score < best_score and errors >= 0.001)):
            best, best_score = rule, score
    return best


@inner_kernel
def choose_rules(space: RuleSpace, rows: Records, tree_errors: float, min_cases: float) -> None:
    """Marks the selected candidates, and leaves their votes on each row."""
    choice, copies, class_weights = space.choice, space.copies, space.drafting.class_weights
    rules = space.candidates.rules[: space.candidates.used[0].items]
    moves = choice.moves[: len(rules)]
    _link_rows(choice, len(rules))
    _rank_by_vote(choice, rules)
    for label in range(len(class_weights)):
        _cover_class(choice, rules, rows, label, class_weights[label], min_cases)

    count, length, errors = 0, 0.0, 0.0
    for rule in range(len(rules)):
        count, length = count + moves[rule].selected, length + moves[rule].selected * moves[rule].length
    for at in range(len(rows)):
        errors += rows[at].weight * rows[at].copies * _review_row(choice, rules, at, signed(rows[at].label))
    for original in range(len(copies.row_of)):
        at = signed(copies.row_of[original])
        _add_effects(choice, at, rows[at].weight)

    errors, rule = single(errors), NONE
    costs = _error_costs(tree_errors, len(class_weights), len(copies.row_of))
    while True:
        rule = _best_move(moves, space.drafting.log_factorials, rule, count, length, errors, costs)
        if rule == NONE:
            return
        step = -1 if moves[rule].selected else 1
        count, length, errors = count + step, length + step * moves[rule].length, single(errors + moves[rule].change)
        _make_move(choice, copies, rules, rows, rule)
