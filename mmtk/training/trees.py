"""From an alignment to tied states, each with one Gaussian."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmtk.batch.runner import Batch
from mmtk.core.context import BEGINS_WORD, ENDS_WORD, LEFT, POSITION, POSITION_COUNT, RIGHT, ContextTree, value_count
from mmtk.core.errors import UserError, listing
from mmtk.core.hmmset import HmmSet, single_gaussians
from mmtk.hmm.posteriors import moments_by_owner, whole_frames
from mmtk.hmm.tying import (
    TyingLimits,
    add_rows,
    grow_forest,
    mean_and_variance,
    merge_closest,
    merge_leaves,
    summed_rows,
)
from mmtk.training.alignment import Alignment, Path, places_and_contexts
from mmtk.training.chunks import Chunk
from mmtk.training.moments import PHONE_FLOOR_SHARE, variance_floors

_ASKED = (POSITION, LEFT, RIGHT)  # in this order
_LEAST_OCCUPANCY = 50.0


@dataclass(frozen=True)
class TreeOptions:
    least_gain: float
    most_senones: int | None = None
    central_states: int | None = None
    questions: Sequence[Sequence[int]] | None = None  # sets of units, in which the edge stands for silence


def questions_by_unit(questions: Sequence[Sequence[str]], hmms: HmmSet) -> list[list[int]]:
    """From sets of phones' names."""
    assert hmms.tree is not None, "the model tells which units depend on context"
    dependent = hmms.tree.dependent
    values = {name.lower(): unit if dependent[unit] else hmms.tree.edge for name, unit in hmms.units.items()}
    exact = {name: unit for name, unit in hmms.units.items() if dependent[unit]}
    sets = [[exact.get(p, values[p.lower()]) for p in phones if p.lower() in values] for phones in questions]
    if not any(sets):
        raise UserError(f"the questions name none of the phones ({listing(hmms.unit_names, 5)})")
    return [units for units in sets if units]


def tie_states(hmms: HmmSet, alignment: Alignment, options: TreeOptions, batch: Batch) -> HmmSet:
    assert hmms.tree is not None, "the model tells which units depend on context"
    starts, dependent = hmms.tree.starts, hmms.tree.dependent
    origin = np.asarray(alignment.chunks[0].pieces[0][:1000]).mean(axis=0)
    codes, moments = _moments_in_context(alignment, origin, batch)
    places, contexts = places_and_contexts(codes, hmms.tree)
    overall = moments.sum(axis=0)
    mean, variance = mean_and_variance(overall)
    floors = variance_floors(mean + origin, variance, PHONE_FLOOR_SHARE)
    groups = np.split(np.arange(len(moments)), np.searchsorted(places, np.arange(1, starts[-1])))
    columns, members = _questions(hmms.tree, summed_rows(moments, groups), floors, options.questions)
    answers = np.hstack([members[columns == column].T.astype(bool)[contexts[:, column]] for column in _ASKED])
    centres = (starts[:-1] + starts[1:]) // 2
    caps = dict.fromkeys(centres.tolist(), options.central_states) if options.central_states else {}
    limits = TyingLimits(options.least_gain, _LEAST_OCCUPANCY, options.most_senones, caps)
    forest = grow_forest(moments, answers, groups, floors, limits, batch.jobs)
    by_leaf = summed_rows(moments, forest.leaves)
    heirs = merge_leaves(by_leaf, forest.leaf_trees, floors, options.least_gain)
    senones = np.unique(heirs, return_inverse=True)[1].astype(np.int32)
    totals = np.zeros((senones.max() + 1, moments.shape[1]))
    add_rows(totals, senones, by_leaf)
    # A state that no frame reached gets the mean and variance of all.
    means, variances = mean_and_variance(totals + overall / overall[0])
    roots, branches = (np.where(links < 0, ~senones[~np.minimum(links, -1)], links) for links in forest[:3:2])
    return hmms._replace(
        mixtures=single_gaussians(means + origin, variances, floors),
        topology=hmms.topology._replace(senones=senones[: starts[-1]]),
        tree=ContextTree(dependent, starts, roots, columns[forest.questions], members[forest.questions], branches),
    )


def _moments_in_context(alignment: Alignment, origin: np.ndarray, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """The codes of the states that occur, and a row for each."""

    def measure(part: tuple[Chunk, Path]) -> np.ndarray:
        chunk, path = part
        frames = whole_frames(np.asarray(path.states))
        return np.column_stack(moments_by_owner(chunk.adapted(), frames, len(path.codes), origin)[:3])

    codes = np.sort(np.concatenate([path.codes for path in alignment.paths]))
    codes = codes[np.diff(codes, prepend=-1) > 0]
    moments = np.zeros((len(codes), 1 + 2 * len(origin)))
    for path, rows in zip(alignment.paths, batch.map(measure, alignment.parts), strict=True):
        add_rows(moments, np.searchsorted(codes, np.asarray(path.codes)).astype(np.int32), rows)
    return codes, moments


def _questions(
    tree: ContextTree, by_place: np.ndarray, floors: np.ndarray, given: Sequence[Sequence[int]] | None
) -> tuple[np.ndarray, np.ndarray]:
    """The column of the context that each asks about, and the values for which it says yes."""
    positions = np.arange(POSITION_COUNT)
    asked = [(POSITION, np.flatnonzero(positions & bit).tolist()) for bit in (BEGINS_WORD, ENDS_WORD)]
    by_centre = [] if given else _alike(tree, by_place[(tree.starts[:-1] + tree.starts[1:]) // 2], floors)
    for column, facing in ((LEFT, tree.starts[1:] - 1), (RIGHT, tree.starts[:-1])):
        sets = given or [*_alike(tree, by_place[facing], floors), *by_centre]
        singles = [[unit] for unit in (*np.flatnonzero(tree.dependent).tolist(), tree.edge)]
        asked += [(column, list(units)) for units in dict.fromkeys(tuple(sorted(s)) for s in (*sets, *singles))]
    members = np.zeros((len(asked), value_count(tree.edge)), np.int32)
    for row, (_, values) in zip(members, asked, strict=True):
        row[values] = 1
    return np.array([column for column, _ in asked], np.int32), members


def _alike(tree: ContextTree, by_unit: np.ndarray, floors: np.ndarray) -> list[list[int]]:
    """Sets of phones that sound alike. Each counts the same, or the rare ones would all go together."""
    moments = np.vstack([by_unit * tree.dependent[:, None], by_unit[tree.dependent == 0].sum(axis=0)])
    seen = np.flatnonzero(moments[:, 0] > 0)
    return [seen[merged].tolist() for merged in merge_closest(moments[seen] / moments[seen, :1], floors)[:-1]]
