"""A set of hidden Markov models with diagonal Gaussian mixtures, in flat arrays."""

from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import starts_of
from mmtk.core.context import ContextTree, check_tree
from mmtk.core.errors import UserError
from mmtk.core.kinds import Kind
from mmtk.core.track import LARGEST_VALUE, MOST_DIMENSIONS

SMALLEST_VARIANCE = 1e-12
MOST_STATES = 1000


class Mixtures(NamedTuple):
    """Output distributions. A senone is a state's distribution, and has one mixture for each stream.

    Mixture `senone * streams + stream` owns the Gaussians from `starts[mixture]` to the next start. Rows of `means`
    and `variances` are as long as the widest stream. Gaussians with equal numbers in `mean_ties` share their mean, and
    likewise for variances.
    """

    stream_widths: np.ndarray
    stream_weights: np.ndarray  # senones by streams
    starts: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    mean_ties: np.ndarray
    variance_ties: np.ndarray
    variance_floors: np.ndarray  # streams by the widest stream

    @property
    def senone_count(self) -> int:
        return len(self.stream_weights)

    @property
    def owners(self) -> np.ndarray:
        """Each Gaussian's mixture."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @property
    def streams(self) -> np.ndarray:
        """Each Gaussian's stream."""
        return self.owners % len(self.stream_widths)

    def require_adaptable(self) -> None:
        if len(self.stream_widths) > 1:
            raise UserError("a model with several streams cannot be adapted")


class Topology(NamedTuple):
    """The states and transitions of each unit (one HMM).

    Unit u has the senones `senones[starts[u] : starts[u + 1]]` and transition matrix `matrices[u]`. Matrix m is square,
    of side `matrix_sizes[m]`, and lies row by row in `probabilities`. Its first and last states emit nothing.
    """

    starts: np.ndarray
    senones: np.ndarray
    matrices: np.ndarray
    matrix_sizes: np.ndarray
    probabilities: np.ndarray

    @property
    def matrix_starts(self) -> np.ndarray:
        return starts_of(self.matrix_sizes**2)

    def senones_of(self, unit: int) -> np.ndarray:
        return self.senones[self.starts[unit] : self.starts[unit + 1]]

    def split_matrices(self) -> list[np.ndarray]:
        parts = np.split(self.probabilities, self.matrix_starts[1:-1])
        return [part.reshape(size, size) for part, size in zip(parts, self.matrix_sizes, strict=True)]


class HmmSet(NamedTuple):
    kind: Kind
    mixtures: Mixtures
    topology: Topology
    unit_names: list[str]
    # Each name that a pronunciation may use, with its unit. Tied triphones give one unit many names.
    units: dict[str, int]
    # With a tree, units are phones, and the topology's senones stand for them only where there is no context.
    tree: ContextTree | None = None

    @property
    def dimensions(self) -> int:
        return int(sum(self.mixtures.stream_widths.tolist()))


def single_gaussians(means: np.ndarray, variances: np.ndarray, floors: np.ndarray) -> Mixtures:
    own = np.arange(len(means), dtype=np.int32)
    return Mixtures(
        np.array([len(floors)], np.int32),
        np.ones((len(own), 1), np.float32),
        starts_of([1] * len(own)),
        np.ones(len(own), np.float32),
        means.astype(np.float32),
        np.maximum(variances, floors).astype(np.float32),
        own,
        own,
        floors[None].astype(np.float32),
    )


def make_topology(unit_senones: list[list[int]], unit_matrices: list[int], matrices: list[np.ndarray]) -> Topology:
    return Topology(
        starts_of([len(senones) for senones in unit_senones]),
        np.array([senone for senones in unit_senones for senone in senones], np.int32),
        np.array(unit_matrices, np.int32),
        np.array([len(matrix) for matrix in matrices], np.int32),
        np.concatenate([matrix.ravel() for matrix in matrices]).astype(np.float32),
    )


def check_hmms(hmms: HmmSet) -> None:
    """Kernels trust these arrays, so every model that comes from a file passes through here."""
    _check_mixtures(hmms.mixtures)
    topology = hmms.topology
    for name, array in topology._asdict().items():
        _require(array.ndim == 1 and array.dtype == (np.float32 if name == "probabilities" else np.int32), name)
    _require(_within(topology.matrix_sizes, 3, MOST_STATES), "number of states")
    _require(len(topology.probabilities) == (topology.matrix_sizes.astype(int) ** 2).sum(), "transition table")
    _require(_within(topology.probabilities, 0, 1.001), "transition probability")
    _require(_within(topology.matrices, 0, len(topology.matrix_sizes) - 1), "transition index")
    _require(_within(topology.senones, 0, hmms.mixtures.senone_count - 1), "state index")
    expected_starts = starts_of(topology.matrix_sizes[topology.matrices] - 2)
    _require(np.array_equal(topology.starts, expected_starts), "size of a transition matrix")
    _require(topology.starts[-1] == len(topology.senones), "state table")
    _require(len(hmms.unit_names) == len(topology.matrices), "list of units")
    _require(_within(np.array(list(hmms.units.values())), 0, len(hmms.unit_names) - 1), "list of units")
    if hmms.tree is not None:
        check_tree(hmms.tree, topology.starts, hmms.mixtures.senone_count)


def _check_mixtures(mixtures: Mixtures) -> None:
    for name, array in mixtures._asdict().items():
        integral = name in ("stream_widths", "starts", "mean_ties", "variance_ties")
        _require(array.dtype == (np.int32 if integral else np.float32), name)
        _require(array.ndim == (1 if integral or name == "weights" else 2), name)
    _require(_within(mixtures.stream_widths, 1, MOST_DIMENSIONS), "stream width")
    streams, width, count = len(mixtures.stream_widths), mixtures.stream_widths.max(), len(mixtures.weights)
    _require(mixtures.stream_weights.shape[1] == streams and _within(mixtures.stream_weights, 0, 1e3), "stream weight")
    _require(len(mixtures.starts) == mixtures.senone_count * streams + 1, "mixture table")
    _require(mixtures.starts[0] == 0 and mixtures.starts[-1] == count, "mixture table")
    _require(_within(np.diff(mixtures.starts.astype(int)), 1, count), "mixture size")
    _require(_within(mixtures.weights, 0, 1.001), "mixture weight")
    _require(mixtures.means.shape == mixtures.variances.shape == (count, width), "size of means and variances")
    _require(_within(mixtures.means, -10 * LARGEST_VALUE, 10 * LARGEST_VALUE), "mean")
    _require(_within(mixtures.variances, SMALLEST_VARIANCE / 2, 1e30), "variance")
    _require(mixtures.variance_floors.shape == (streams, width), "variance floor")
    _require(_within(mixtures.variance_floors, 0, 1e30), "variance floor")
    for ties in (mixtures.mean_ties, mixtures.variance_ties):
        _require(len(ties) == count and _within(ties, 0, count - 1), "table of ties")


def _within(values: np.ndarray, low: float, high: float) -> bool:
    return bool(values.size and values.min() >= low and values.max() <= high)


def _require(holds: object, what: str) -> None:
    if not holds:
        raise UserError(f"the model has an impossible {what}", remedy="it is damaged: train or import it again")
