"""Ties states by decision trees (Young, Odell and Woodland, 1994), and finds questions for them.

A row of moments is an occupancy, then sums, then sums of squares. A set of states scores as one Gaussian would:
L = -N/2 (D log 2 pi + sum of log variances + D).
"""

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.core.arrays import DoubleMatrix, Doubles, Ints, Longs
from mmtk.core.kernel import helper, kernel

_FACTORS = 10


@dataclass(frozen=True)
class TyingLimits:
    least_gain: float
    least_occupancy: float
    most_leaves: int | None = None  # of all trees together
    caps: Mapping[int, int] = field(default_factory=dict)  # the most leaves of single trees


class Forest(NamedTuple):
    """A reference to a node that is negative means ~leaf. Children come after their parents."""

    roots: np.ndarray
    questions: np.ndarray  # for each node
    branches: np.ndarray  # nodes by (no, yes)
    leaves: list[np.ndarray]  # the states in each
    leaf_trees: np.ndarray


@kernel
def add_rows(totals: DoubleMatrix, places: Ints, rows: DoubleMatrix) -> int:
    for index in range(len(places)):
        _add(totals[places[index]], rows[index])
    return 0


@helper
def _add(total: Doubles, row: Doubles) -> None:
    for column in range(len(row)):
        total[column] += row[column]


def summed_rows(moments: np.ndarray, groups: Sequence[np.ndarray]) -> np.ndarray:
    """Each state is in one of the groups."""
    owners, totals = np.empty(len(moments), np.int32), np.zeros((len(groups), moments.shape[1]))
    owners[np.concatenate(groups)] = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    add_rows(totals, owners, moments)
    return totals


def mean_and_variance(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    averages, width = moments[..., 1:] / np.maximum(moments[..., :1], 1e-10), moments.shape[-1] // 2
    return averages[..., :width], averages[..., width:] - averages[..., :width] ** 2


@helper
def _score(first: Doubles, second: Doubles, sign: float, floors: Doubles, variances: Doubles) -> float:
    """The log likelihood of first + sign * second, without the terms that every way of parting the states shares."""
    occupancy, width = first[0] + sign * second[0], len(floors)
    scale = 1 / max(occupancy, 1e-10)
    sums, more_sums, squares, more_squares = first[1:], second[1:], first[1 + width :], second[1 + width :]
    for d in range(width):
        mean = (sums[d] + sign * more_sums[d]) * scale
        variances[d] = max((squares[d] + sign * more_squares[d]) * scale - mean * mean, floors[d])
    # Logarithms would be most of the work, so each is of a product of as many variances as cannot overflow.
    total = 0.0
    for start in range(0, width, _FACTORS):
        product = 1.0
        for variance in variances[start : min(start + _FACTORS, width)]:
            product *= variance
        total += math.log(product)
    return -0.5 * occupancy * total


@helper
def _loss(first: Doubles, second: Doubles, floors: Doubles, spare: Doubles) -> float:
    apart = _score(first, first, 0.0, floors, spare) + _score(second, second, 0.0, floors, spare)
    return apart - _score(first, second, 1.0, floors, spare)


class _Splitting(NamedTuple):
    moments: DoubleMatrix
    answers: Annotated[np.ndarray, "uint8", 2]
    floors: Doubles
    # By question: the sum of the states that say yes (and last, of all), their number, and the gain.
    sums: DoubleMatrix
    counts: Ints
    gains: Doubles
    spare: Doubles


@dataclass(slots=True)
class _Node:
    states: np.ndarray
    question: int  # the best one to split it by, or -1
    gain: float
    halves: "list[_Node] | None" = None  # no, then yes


def grow_forest(
    moments: np.ndarray,
    answers: np.ndarray,
    groups: Sequence[np.ndarray],
    floors: np.ndarray,
    limits: TyingLimits,
    jobs: int = 1,
) -> Forest:
    """One tree for each group of states. `answers` is states by questions. The best split anywhere is made first."""
    most_leaves, table = limits.most_leaves or len(moments) + len(groups), np.ascontiguousarray(answers).view(np.uint8)

    def workspace() -> _Splitting:
        count, width = answers.shape[1], moments.shape[1]
        spare = np.empty((count + 1, width)), np.empty(count, np.int32), np.empty(count), np.empty(width)
        return _Splitting(moments, table, floors, *spare)

    def node_of(states: np.ndarray, work: _Splitting) -> _Node:
        question = _best_split(work, states, limits.least_occupancy)
        return _Node(states, question, float(work.gains[question]) if question >= 0 else -np.inf)

    def halves_of(node: _Node, work: _Splitting) -> list[_Node]:
        if node.halves is None:
            says_yes = answers[node.states, node.question]
            node.halves = [node_of(node.states[~says_yes], work), node_of(node.states[says_yes], work)]
        return node.halves

    def explore(states: np.ndarray) -> _Node:
        """Large nodes are most of the work, and nearly sure to be split, so threads see to them beforehand."""
        work = workspace()
        waiting = [root := node_of(states, work)]
        while waiting:
            node = waiting.pop()
            if node.gain > limits.least_gain and len(node.states) * most_leaves > 2 * len(moments):
                waiting += halves_of(node, work)
        return root

    leaves, work = list(Batch(jobs=jobs).map(explore, groups)), workspace()
    leaf_trees, sizes = list(range(len(groups))), [1] * len(groups)
    # Roots, then the two branches of each node; and for each leaf, the place here that refers to it.
    links, places = [~leaf for leaf in range(len(groups))], list(range(len(groups)))
    questions: list[int] = []
    offers = sorted((-node.gain, leaf) for leaf, node in enumerate(leaves))
    while offers and -offers[0][0] > limits.least_gain and len(leaves) < most_leaves:
        _, leaf = heapq.heappop(offers)
        tree, new = leaf_trees[leaf], len(leaves)
        if sizes[tree] < limits.caps.get(tree, len(moments)):
            sizes[tree] += 1
            links[places[leaf]], places[leaf] = len(questions), len(links)
            places.append(len(links) + 1)
            links += [~leaf, ~new]
            questions.append(leaves[leaf].question)
            leaves[leaf], yes = halves_of(leaves[leaf], work)
            leaves.append(yes)
            leaf_trees.append(tree)
            for half in (leaf, new):
                heapq.heappush(offers, (-leaves[half].gain, half))
    roots, branches = np.split(np.array(links, np.int32), [len(groups)])
    states = [leaf.states for leaf in leaves]
    return Forest(roots, np.array(questions, np.int32), branches.reshape(-1, 2), states, np.array(leaf_trees))


@kernel
def _best_split(splitting: _Splitting, states: Longs, least: float) -> int:
    """The question, or -1."""
    moments, answers, floors, sums, counts, gains, spare = splitting
    total = sums[len(counts)]
    total[:], counts[:] = 0, 0
    for state in states:
        _add(total, moments[state])
        for question in range(len(counts)):
            counts[question] += answers[state, question]
    if total[0] < 2 * least:
        return -1
    # Deep in a tree, most questions get one answer from all the states.
    best, whole = -np.inf, _score(total, total, 0.0, floors, spare)
    for question in range(len(counts)):
        counts[question] %= max(len(states), 1)
        if counts[question]:
            sums[question, :] = 0
    for state in states:
        for question in range(len(counts)):
            if answers[state, question] and counts[question]:
                _add(sums[question], moments[state])
    for question in range(len(counts)):
        yes, gains[question] = sums[question], -np.inf
        if counts[question] and min(yes[0], total[0] - yes[0]) >= least:
            gains[question] = _score(yes, yes, 0.0, floors, spare) + _score(total, yes, -1.0, floors, spare) - whole
            best = max(best, gains[question])
    # Of questions that part the states alike, the first is taken.
    for question in range(len(counts)):
        if gains[question] >= best - 1e-6 > -np.inf:
            return question
    return -1


def merge_leaves(moments: np.ndarray, trees: np.ndarray, floors: np.ndarray, most_loss: float) -> np.ndarray:
    """As in HTK: from the last, each leaf takes in the earlier ones of its tree that cost least.

    Gives each leaf's last fellow.
    """
    heirs = np.arange(len(moments))
    _merge_leaves(moments.copy(), trees.astype(np.int64), floors, most_loss, heirs, np.empty(len(floors)))
    return heirs


@kernel
def _merge_leaves(
    moments: DoubleMatrix, trees: Longs, floors: Doubles, most_loss: float, heirs: Longs, spare: Doubles
) -> int:
    for leaf in range(len(moments) - 1, 0, -1):
        while heirs[leaf] == leaf:
            closest, least = -1, most_loss
            for other in range(leaf):
                if trees[other] == trees[leaf] and heirs[other] == other:
                    loss = _loss(moments[leaf], moments[other], floors, spare)
                    if loss < least:
                        closest, least = other, loss
            if closest < 0:
                break
            _add(moments[leaf], moments[closest])
            heirs[closest] = leaf
    return 0


def merge_closest(moments: np.ndarray, floors: np.ndarray) -> list[list[int]]:
    """Joins the two sets that lose least by it, again and again. Gives the sets that this made, in order."""
    moments, members, made = moments.copy(), [[index] for index in range(len(moments))], []
    losses, spare = np.zeros((len(moments), len(moments))), np.empty(len(floors))
    np.fill_diagonal(losses, np.inf)
    for index in range(len(moments)):
        _renew_losses(moments, index, floors, losses, spare)
    for _ in range(len(moments) - 1):
        kept, dropped = sorted(divmod(int(losses.argmin()), len(losses)))
        moments[kept] += moments[dropped]
        members[kept] = members[kept] + members[dropped]
        losses[dropped] = losses[:, dropped] = np.inf
        _renew_losses(moments, kept, floors, losses, spare)
        made.append(members[kept])
    return made


@kernel
def _renew_losses(moments: DoubleMatrix, index: int, floors: Doubles, losses: DoubleMatrix, spare: Doubles) -> int:
    for other in range(len(moments)):
        if losses[index, other] < np.inf:
            losses[index, other] = losses[other, index] = _loss(moments[index], moments[other], floors, spare)
    return 0
