"""HMMs as HTK's files define them: parts that are shared by being one object, and the macros that name them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from mmtk.core.arrays import starts_of
from mmtk.core.errors import UserError
from mmtk.core.hmmset import HmmSet, Mixtures, check_hmms, make_topology
from mmtk.core.kinds import USER, Kind

# A component that weighs no more than this is defunct.
SMALLEST_WEIGHT = 1e-5
# A shared mean counts each time that it is used, so a small file could ask for any amount of memory.
MOST_MEAN_VALUES = 1 << 28
Item = TypeVar("Item")


@dataclass(eq=False, slots=True)
class Values:
    """A mean, a variance, stream weights or a transition matrix. The array is replaced, never changed in place."""

    array: np.ndarray


@dataclass(eq=False, slots=True)
class Gaussian:
    mean: Values
    variance: Values


@dataclass(eq=False, slots=True)
class Mixture:
    weights: list[float]
    gaussians: list[Gaussian]


@dataclass(eq=False, slots=True)
class State:
    streams: list[Mixture]
    stream_weights: Values


@dataclass(eq=False, slots=True)
class Hmm:
    states: list[State]
    transitions: Values


Part = Values | Gaussian | State | Hmm


class Macro(NamedTuple):
    type: str  # such as ~s
    name: str
    file: str | None = None  # where it was read


@dataclass
class Definitions:
    kind: Kind = USER
    widths: list[int] = field(default_factory=list)
    identifier: str = ""
    macros: dict[Part, Macro] = field(default_factory=dict)
    models: dict[str, Hmm] = field(default_factory=dict)  # by logical name

    def physical(self) -> list[Hmm]:
        used = set(self.models.values())
        return [part for part in self.macros if isinstance(part, Hmm) and part in used]

    def name_of(self, part: Part) -> str:
        return self.macros[part].name

    def floors(self) -> list[Values | None]:
        """For each stream."""
        found = {m.name: part for part, m in self.macros.items() if m.type == "~v" and isinstance(part, Values)}
        return [found.get(f"varFloor{stream}") for stream in range(1, len(self.widths) + 1)]

    def set_floors(self, floors: Iterable[np.ndarray]) -> None:
        for stream, (old, floor) in enumerate(zip(self.floors(), floors, strict=True), 1):
            self.macros[Values(floor)] = self.macros.pop(old) if old else Macro("~v", f"varFloor{stream}")


def parts_under(roots: Iterable[Part]) -> list[Part]:
    """These and all that they hold, each once, level by level."""
    found = dict.fromkeys(roots)
    level = list(found)
    while level:
        inner: list[Part] = []
        for part in level:
            if isinstance(part, Gaussian):
                inner += part.mean, part.variance
            elif isinstance(part, Hmm):
                inner += *part.states, part.transitions
            elif isinstance(part, State):
                inner += part.stream_weights, *(gaussian for own in part.streams for gaussian in own.gaussians)
        level = [part for part in dict.fromkeys(inner) if part not in found]
        found |= dict.fromkeys(level)
    return list(found)


def listing_place(name: str) -> int:
    """HTK lists models in the order of this hash, and takes the first of several as their physical name."""
    place = 0
    for byte in name.encode():
        place = (31 * place + byte) & 0xFFFFFFFF
    return place % 250007


class Flattened(NamedTuple):
    """A set in flat arrays, with the part that each unit, senone, Gaussian and matrix came from."""

    hmms: HmmSet
    units: list[Hmm]
    states: list[State]
    gaussians: list[Gaussian]
    matrices: list[Values]

    def store(self, hmms: HmmSet) -> None:
        """Puts the parameters of a set of the same shape into the parts."""
        mixtures = hmms.mixtures
        widths, weights = mixtures.stream_widths[mixtures.streams].tolist(), iter(mixtures.weights.tolist())
        for gaussian, mean, variance, width in zip(
            self.gaussians, mixtures.means, mixtures.variances, widths, strict=True
        ):
            gaussian.mean.array, gaussian.variance.array = mean[:width], variance[:width]
        for mixture in (mixture for state in self.states for mixture in state.streams):
            mixture.weights = [next(weights) for _ in mixture.weights]
        for values, matrix in zip(self.matrices, hmms.topology.split_matrices(), strict=True):
            values.array = matrix


def flatten(definitions: Definitions) -> Flattened:
    units, widths = definitions.physical(), definitions.widths
    states, senones = _pool([state for hmm in units for state in hmm.states])
    matrices, unit_matrices = _pool([hmm.transitions for hmm in units])
    mixtures = [mixture for state in states for mixture in state.streams]
    if [len(mixture.gaussians[0].mean.array) for mixture in mixtures] != widths * len(states):
        raise UserError("the HMMs differ in their streams or in their vector size")
    gaussians = [gaussian for mixture in mixtures for gaussian in mixture.gaussians]
    if len(gaussians) * max(widths) > MOST_MEAN_VALUES:
        raise UserError(f"the means of its {len(gaussians):,} Gaussians hold more than {MOST_MEAN_VALUES:,} values")
    means, variances = [gaussian.mean for gaussian in gaussians], [gaussian.variance for gaussian in gaussians]
    densities = Mixtures(
        np.array(widths, np.int32),
        np.array([state.stream_weights.array for state in states], np.float32),
        starts_of([len(mixture.weights) for mixture in mixtures]),
        np.clip([weight for mixture in mixtures for weight in mixture.weights], -1, 2).astype(np.float32),
        _padded(means, max(widths), 0.0),
        _padded(variances, max(widths), 1.0),
        np.array(_pool(means)[1], np.int32),
        np.array(_pool(variances)[1], np.int32),
        _padded([floor or Values(np.zeros(0)) for floor in definitions.floors()], max(widths), 0.0),
    )
    numbers = iter(senones)
    unit_senones = [[next(numbers) for _ in hmm.states] for hmm in units]
    topology = make_topology(unit_senones, unit_matrices, [matrix.array for matrix in matrices])
    indices = {hmm: index for index, hmm in enumerate(units)}
    logical = {name: indices[hmm] for name, hmm in definitions.models.items()}
    hmms = HmmSet(definitions.kind, densities, topology, list(map(definitions.name_of, units)), logical)
    check_hmms(hmms)
    return Flattened(hmms, units, states, gaussians, matrices)


def _pool(items: list[Item]) -> tuple[list[Item], list[int]]:
    """The distinct items, and each item's place among them."""
    places: dict[Item, int] = {}
    numbers = [places.setdefault(item, len(places)) for item in items]
    return list(places), numbers


def _padded(vectors: list[Values], width: int, filler: float) -> np.ndarray:
    if {len(vector.array) for vector in vectors} == {width}:
        return np.array([vector.array for vector in vectors], np.float32)
    table = np.full((len(vectors), width), filler, np.float32)
    for row, vector in enumerate(vectors):
        table[row, : len(vector.array)] = vector.array[:width]
    return table


def define(hmms: HmmSet) -> Definitions:
    """Whatever is shared becomes a macro."""
    mixtures, topology, widths = hmms.mixtures, hmms.topology, hmms.mixtures.stream_widths.tolist()
    definitions = Definitions(hmms.kind, widths)

    def shared(macro_type: str, parts: list[Item], uses: np.ndarray) -> list[Item]:
        for index in np.flatnonzero(np.bincount(uses) > 1).tolist():
            definitions.macros[parts[index]] = Macro(macro_type, f"{macro_type[1]}{index}")  # type: ignore[index]
        return [parts[index] for index in uses.tolist()]

    def vectors(macro_type: str, rows: np.ndarray, ties: np.ndarray) -> list[Values]:
        _, firsts, uses = np.unique(ties, return_index=True, return_inverse=True)
        return shared(macro_type, [Values(rows[first, : own_widths[first]]) for first in firsts], uses)

    own_widths, starts = mixtures.stream_widths[mixtures.streams], mixtures.starts.tolist()
    means = vectors("~u", mixtures.means, mixtures.mean_ties)
    gaussians = list(map(Gaussian, means, vectors("~v", mixtures.variances, mixtures.variance_ties)))
    streams = (
        Mixture(mixtures.weights[a:b].tolist(), gaussians[a:b]) for a, b in zip(starts, starts[1:], strict=False)
    )
    senones = [State([next(streams) for _ in widths], Values(weights)) for weights in mixtures.stream_weights]
    states = shared("~s", senones, topology.senones)
    matrices = shared("~t", list(map(Values, topology.split_matrices())), topology.matrices)
    units = [Hmm(states[a:b], m) for a, b, m in zip(topology.starts, topology.starts[1:], matrices, strict=False)]
    for stream, (floor, width) in enumerate(zip(mixtures.variance_floors, widths, strict=True), 1):
        if floor[:width].all():
            definitions.macros[Values(floor[:width])] = Macro("~v", f"varFloor{stream}")
    definitions.macros |= {hmm: Macro("~h", name) for hmm, name in zip(units, hmms.unit_names, strict=True)}
    definitions.models = {name: units[unit] for name, unit in hmms.units.items()}
    return definitions
