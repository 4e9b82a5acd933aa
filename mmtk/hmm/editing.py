"""Changes to the structure of a set of HMMs: copying, tying, splitting and merging its parts."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from mmtk.core.definitions import (
    SMALLEST_WEIGHT,
    Definitions,
    Gaussian,
    Hmm,
    Macro,
    Mixture,
    State,
    Values,
    listing_place,
    parts_under,
)
from mmtk.core.errors import UserError
from mmtk.core.phone_names import base_phone
from mmtk.hmm.items import Item

_SPLIT_DEVIATIONS = 0.2
# A Gaussian whose log volume is this many standard deviations below the mean is split last.
_NARROW_DEVIATIONS = 4


def private_copy(definitions: Definitions, part: Any) -> Any:
    """The macros within it stay shared."""

    def inner(own: Any) -> Any:
        return own if own in definitions.macros else private_copy(definitions, own)

    if isinstance(part, Hmm):
        return Hmm(list(map(inner, part.states)), inner(part.transitions))
    if isinstance(part, State):
        streams = [Mixture(list(own.weights), list(map(inner, own.gaussians))) for own in part.streams]
        return State(streams, inner(part.stream_weights))
    return Gaussian(inner(part.mean), inner(part.variance)) if isinstance(part, Gaussian) else Values(part.array)


def replace_models(definitions: Definitions, physical: Mapping[str, str], made: Mapping[str, Hmm]) -> None:
    """`made` has an HMM for each physical name."""
    macros = definitions.macros
    files = {macro.name: macro.file for macro in macros.values() if macro.type == "~h"}
    definitions.macros = {part: macro for part, macro in macros.items() if macro.type != "~h"}
    definitions.macros |= {hmm: Macro("~h", name, files.get(name)) for name, hmm in made.items()}
    definitions.models = {name: made[own] for name, own in physical.items()}


def clone(definitions: Definitions, physical: Mapping[str, str]) -> None:
    """Each new model is a copy of the one of its name, or else of its phone's."""
    made = {}
    for name in dict.fromkeys(physical.values()):
        source = definitions.models.get(name) or definitions.models.get(base_phone(name))
        if source is None:
            raise UserError(f"there is no model {base_phone(name)!r} to make {name!r} from")
        made[name] = private_copy(definitions, source)
    replace_models(definitions, physical, made)


def compact(definitions: Definitions) -> None:
    """Models with the same states and transitions become one."""
    firsts: dict[tuple[object, ...], Hmm] = {}
    kept = {}
    for hmm in sorted(definitions.physical(), key=lambda hmm: listing_place(definitions.name_of(hmm))):
        kept[hmm] = firsts.setdefault((hmm.transitions, *hmm.states), hmm)
    definitions.models = {name: kept[hmm] for name, hmm in definitions.models.items()}


def log_volume(gaussian: Gaussian) -> float:
    return float(np.add.reduce(np.log(2 * np.pi * gaussian.variance.array, dtype=float)))


def name_part(definitions: Definitions, part: Any, macro_type: str, name: str) -> None:
    old = definitions.macros.get(part)
    definitions.macros[part] = Macro(macro_type, name, old.file if old else None)


def tie(definitions: Definitions, items: Sequence[Item], name: str) -> Any:
    """The items come to share the broadest state, the average mean, the largest variances, or else the first part."""
    item_type, parts = items[0].type, list(dict.fromkeys(item.get() for item in items))
    if len({_shape(part) for part in parts}) > 1:
        raise UserError("parts of different sizes cannot be tied")
    shared = max(parts, key=_breadth) if item_type == "~s" else parts[0]
    if item_type in ("~u", "~v"):
        shared = Values((np.mean if item_type == "~u" else np.max)([part.array for part in parts], axis=0))
    if item_type == "~h":
        definitions.models = {own: shared if hmm in parts else hmm for own, hmm in definitions.models.items()}
    else:
        # Others that share a part already keep it, under its old name.
        shared = private_copy(definitions, shared) if shared in definitions.macros else shared
        for item in items:
            item.put(shared)
    name_part(definitions, shared, item_type, name)
    return shared


def _shape(part: Any) -> tuple[int, ...]:
    return part.array.shape if isinstance(part, Values) else part.mean.array.shape if isinstance(part, Gaussian) else ()


def _breadth(state: State) -> tuple[int, float]:
    pairs = [pair for mixture in state.streams for pair in zip(mixture.weights, mixture.gaussians, strict=True)]
    live = [gaussian for weight, gaussian in pairs if weight > SMALLEST_WEIGHT]
    return len(live) - len(pairs), sum(map(log_volume, live))


def set_transition(matrix: Values, source: int, target: int, probability: float) -> None:
    """States count from 1. The rest of the row is scaled to make up the sum."""
    if not (1 <= source < len(matrix.array) and 1 < target <= len(matrix.array)):
        raise UserError(f"a model of {len(matrix.array)} states has no transition from {source} to {target}")
    table = matrix.array.astype(float)
    row = table[source - 1]
    row[target - 1] = 0
    if not (row.sum() or probability):
        raise UserError(f"state {source} would be left with no transition")
    row *= (1 - probability) / (row.sum() or 1)
    row[target - 1] = probability
    matrix.array = (table / np.maximum(table.sum(axis=1, keepdims=True), 1e-30)).astype(np.float32)


def mix_up(definitions: Definitions, mixtures: Iterable[Mixture], size: int, more: bool) -> None:
    """Splits the heaviest component again and again, to `size` live ones or by that many `more`."""
    volumes = {part: log_volume(part) for part in parts_under(definitions.physical()) if isinstance(part, Gaussian)}
    least_volume = np.mean(list(volumes.values())) - _NARROW_DEVIATIONS * np.std(list(volumes.values()))
    for mixture in mixtures:
        weights, gaussians = mixture.weights, mixture.gaussians
        defunct = [index for index, weight in enumerate(weights) if weight <= SMALLEST_WEIGHT]
        # Each split counts against a component, so that splits are spread evenly.
        handicaps = [
            np.inf if index in defunct else 1000.0 * (volumes[gaussian] < least_volume - 1e-6)
            for index, gaussian in enumerate(gaussians)
        ]
        for _ in range(size if more else size - len(weights) + len(defunct)):
            claims = list(map(operator.sub, weights, handicaps))
            index = claims.index(max(claims))
            old, place = gaussians[index], defunct.pop(0) if defunct else len(weights)
            step = np.float32(_SPLIT_DEVIATIONS) * np.sqrt(old.variance.array)
            shared = old.variance in definitions.macros
            gaussians[index] = Gaussian(
                Values(old.mean.array + step), old.variance if shared else Values(old.variance.array)
            )
            twin = Gaussian(Values(old.mean.array - step), old.variance if shared else Values(old.variance.array))
            weights[index], handicaps[index] = weights[index] / 2, handicaps[index] + 1
            gaussians[place : place + 1], weights[place : place + 1] = [twin], [weights[index]]
            handicaps[place : place + 1] = [handicaps[index]]


def split_streams(definitions: Definitions, columns: Sequence[np.ndarray]) -> None:
    if len(definitions.widths) > 1:
        raise UserError("the models have several streams already")
    for state in dict.fromkeys(state for hmm in definitions.physical() for state in hmm.states):
        [whole] = state.streams
        state.stream_weights = Values(np.ones(len(columns), np.float32))
        state.streams = [
            Mixture(
                list(whole.weights),
                [Gaussian(Values(g.mean.array[own]), Values(g.variance.array[own])) for g in whole.gaussians],
            )
            for own in columns
        ]
    [floor], definitions.widths = definitions.floors(), [len(own) for own in columns]
    if floor:
        file = definitions.macros.pop(floor).file
        for stream, own in enumerate(columns, 1):
            definitions.macros[Values(floor.array[own])] = Macro("~v", f"varFloor{stream}", file)


def apply_floors(definitions: Definitions, states: Iterable[State]) -> None:
    floors = definitions.floors()
    for state in states:
        for mixture, floor in zip(state.streams, floors, strict=True):
            for gaussian in mixture.gaussians if floor else ():
                assert floor is not None
                gaussian.variance.array = np.maximum(gaussian.variance.array, floor.array)
