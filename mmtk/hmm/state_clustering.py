"""Ties the states of named triphones: by a decision tree, or bottom up by distance. Trees also give unseen ones."""

from collections.abc import Mapping, Sequence

import numpy as np

from mmtk.core.definitions import Definitions, Hmm, State, Values
from mmtk.core.errors import UserError
from mmtk.core.phone_names import base_phone
from mmtk.core.wildcards import matcher
from mmtk.formats.state_trees import Branch, Node, StateTree, StateTrees
from mmtk.hmm.editing import private_copy, replace_models
from mmtk.hmm.tying import TyingLimits, grow_forest, mean_and_variance, merge_leaves, summed_rows

_LEAST_VARIANCE = 1e-6


def state_moments(states: Sequence[State], occupancies: Sequence[float]) -> np.ndarray:
    if any(len(mixture.gaussians) > 1 for state in states for mixture in state.streams):
        raise UserError("trees can tie only states with one Gaussian in each stream")
    gaussians = [[mixture.gaussians[0] for mixture in state.streams] for state in states]
    means = np.array([np.concatenate([g.mean.array for g in own]) for own in gaussians], float)
    variances = np.array([np.concatenate([g.variance.array for g in own]) for own in gaussians], float)
    return np.column_stack([np.ones(len(states)), means, variances + means**2]) * np.array(occupancies)[:, None]


def fit_state(state: State, moments: np.ndarray) -> None:
    """Gives it the mean and the variance of all the frames that these moments sum."""
    if moments[0] > 0:
        (mean, variance), first = mean_and_variance(moments), 0
        for [gaussian] in (mixture.gaussians for mixture in state.streams):
            own = slice(first, first := first + len(gaussian.mean.array))
            gaussian.mean = Values(mean[own].astype(np.float32))
            gaussian.variance = Values(np.maximum(variance[own], _LEAST_VARIANCE).astype(np.float32))


def grow_state_tree(
    moments: np.ndarray, answers: np.ndarray, questions: Sequence[str], limits: TyingLimits, root: str, merges: bool
) -> tuple[StateTree, dict[str, np.ndarray]]:
    """The tree, and the states under each name. Names are `root` and a number, from the side of the noes."""
    floors = np.full(moments.shape[1] // 2, _LEAST_VARIANCE)
    forest = grow_forest(moments, answers, [np.arange(len(moments))], floors, limits)
    branches, waiting, order = forest.branches.tolist(), [int(forest.roots[0])], []
    while waiting:
        if (link := waiting.pop()) >= 0:
            waiting += reversed(branches[link])
        else:
            order.append(~link)
    totals = summed_rows(moments, forest.leaves)[order]
    heirs = merge_leaves(totals, forest.leaf_trees, floors, limits.least_gain if merges else -np.inf).tolist()
    names = {heir: f"{root}{number}" for number, heir in enumerate(sorted(set(heirs)), 1)}
    clusters = dict(zip(order, heirs, strict=True))

    def branch(link: int) -> Branch:
        return link if link >= 0 else names[clusters[~link]]

    nodes = {n: Node(questions[forest.questions[n]], *map(branch, pair)) for n, pair in enumerate(branches)}
    members = {
        name: np.concatenate([forest.leaves[leaf] for leaf in order if clusters[leaf] == cluster])
        for cluster, name in names.items()
    }
    return StateTree(branch(int(forest.roots[0])), nodes), members


def add_unseen(definitions: Definitions, physical: Mapping[str, str], forest: StateTrees) -> None:
    """Makes the set that of the list. A new model has its phone's transitions, and the states that its trees give."""
    states = {macro.name: part for part, macro in definitions.macros.items() if isinstance(part, State)}
    examples = {base_phone(name): hmm for name, hmm in reversed(definitions.models.items())}

    def synthesise(name: str) -> Hmm:
        if (phone := base_phone(name)) not in examples:
            raise UserError(f"{name!r} cannot be made, since no model has the phone {phone!r}")
        hmm = private_copy(definitions, examples[phone])
        for index in range(len(hmm.states)):
            if (phone, index + 2) not in forest.trees:
                raise UserError(f"{name!r} cannot be made, since there is no tree {phone}[{index + 2}]")
            branch, nodes = forest.trees[phone, index + 2]
            while isinstance(branch, int):
                question, no, yes = nodes[branch]
                branch = yes if matcher(forest.questions[question])(name) else no
            if branch not in states:
                raise UserError(f"the trees name the state {branch!r}, which the models lack")
            hmm.states[index] = states[branch]
        return hmm

    known = {name: definitions.name_of(hmm) for name, hmm in definitions.models.items()}
    by_name = {definitions.name_of(hmm): hmm for hmm in definitions.physical()}
    physical = {name: known.get(own, own) for name, own in physical.items()}
    made = {own: by_name.get(own) or synthesise(own) for own in dict.fromkeys(physical.values())}
    replace_models(definitions, physical, made)


def state_distances(states: Sequence[State]) -> np.ndarray:
    """The mean over streams of sqrt(mean((m1 - m2)^2 / (s1 s2))), for states with one Gaussian in each."""
    if any(len(mixture.gaussians) > 1 for state in states for mixture in state.streams):
        raise UserError("only states with one Gaussian in each stream can be clustered by distance")
    distances = np.zeros((len(states), len(states)))
    for mixtures in zip(*(state.streams for state in states), strict=True):
        means = np.array([mixture.gaussians[0].mean.array for mixture in mixtures], float)
        deviations = np.sqrt([mixture.gaussians[0].variance.array for mixture in mixtures], dtype=float)
        for row, mean, deviation in zip(distances, means, deviations, strict=True):
            row += np.sqrt(((means - mean) ** 2 / (deviations * deviation)).mean(axis=1))
    return distances / len(states[0].streams)


def furthest_neighbour_clusters(
    distances: np.ndarray, fewest: int, widest: float, occupancies: Sequence[float], least_occupancy: float
) -> list[list[int]]:
    """Joins the two clusters whose union is narrowest, again and again. Then rare ones join their nearest."""
    distances = distances + np.diag(np.full(len(distances), np.inf))
    clusters, totals = {index: [index] for index in range(len(distances))}, np.array(occupancies, float)

    def join(kept: int, dropped: int) -> None:
        clusters[kept] += clusters.pop(dropped)
        distances[kept] = distances[:, kept] = np.maximum(distances[kept], distances[dropped])
        distances[dropped] = distances[:, dropped] = np.inf
        totals[kept], totals[dropped] = totals[kept] + totals[dropped], np.inf

    while len(clusters) > fewest and distances.min() < widest:
        join(*divmod(int(distances.argmin()), len(distances)))
    while len(clusters) > 1 and totals.min() < least_occupancy:
        join(*sorted([rare := int(totals.argmin()), int(distances[rare].argmin())]))
    return list(clusters.values())
