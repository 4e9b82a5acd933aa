"""The cheapest alignment of a hypothesis with its reference."""

import threading
from operator import ne
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Bytes, Ints, Longs
from mmtk.core.errors import UserError
from mmtk.core.kernel import kernel

MOST_CELLS = 1 << 30
_PAIRED, _DELETED, _INSERTED = range(3)
_KEPT_CELLS = 1 << 16
# A reference word and the hypothesis word that stands for it. One of them may be missing.
Pair = tuple[str | None, str | None]


class Costs(NamedTuple):
    substitution: int
    gap: int


HTK_COSTS, NIST_COSTS = Costs(10, 7), Costs(4, 3)


class _Workspace(NamedTuple):
    keys: Longs  # the reference's and then the hypothesis's; at the end, the path's moves from last to first
    moves: Bytes
    row: Ints


# Describing arrays to a kernel costs more than aligning a sentence, so each thread keeps some.
_kept = threading.local()


def _workspace(words: int, cells: int) -> _Workspace:
    if cells <= _KEPT_CELLS and hasattr(_kept, "workspace"):
        return _kept.workspace
    words, size = (max(count, _KEPT_CELLS) for count in (words + 1, cells))
    workspace = _Workspace(np.empty(words, np.int64), np.empty(size, np.uint8), np.empty(words, np.int32))
    if cells <= _KEPT_CELLS:
        _kept.workspace = workspace
    return workspace


def align_words(reference: list[str], hypothesis: list[str], costs: Costs = HTK_COSTS) -> list[Pair]:
    # No other alignment of equally long sentences costs less than two gaps.
    if len(reference) == len(hypothesis) and costs.substitution * sum(map(ne, reference, hypothesis)) < 2 * costs.gap:
        return list(zip(reference, hypothesis, strict=True))
    words, cells = len(reference) + len(hypothesis), (len(reference) + 1) * (len(hypothesis) + 1)
    if cells > MOST_CELLS:
        cause = f"{len(reference):,} and {len(hypothesis):,} words are too many to align as one utterance"
        raise UserError(cause, remedy="split it into pieces of under 30,000 words")
    workspace = _workspace(words, cells)
    # Words are told apart by their 64-bit hashes.
    workspace.keys[:words] = list(map(hash, reference + hypothesis))
    moves = workspace.keys[: _align(workspace, len(reference), len(hypothesis), *costs)].tolist()
    if not any(moves):
        return list(zip(reference, hypothesis, strict=True))
    said, heard = iter(reference), iter(hypothesis)
    return [(None if m == _INSERTED else next(said), None if m == _DELETED else next(heard)) for m in reversed(moves)]


@kernel
def _align(workspace: _Workspace, said: int, heard: int, substitution: int, gap: int) -> int:
    """Returns the length of the path."""
    keys, moves, row = workspace
    for j in range(heard + 1):
        row[j], moves[j] = j * gap, _INSERTED
    for i in range(1, said + 1):
        own, word, others = moves[i * (heard + 1) :], keys[i - 1], keys[said - 1 :]
        diagonal, left, row[0], own[0] = row[0] + 0, i * gap, i * gap, _DELETED
        for j in range(1, heard + 1):
            paired, deleted, diagonal = diagonal + substitution * (word != others[j]), row[j] + gap, row[j] + 0
            best = min(paired, deleted)
            own[j] = _INSERTED if left + gap < best else _DELETED * (deleted < paired)
            row[j] = left = min(best, left + gap)
    length, i, j = 0, said, heard
    while i or j:
        keys[length] = move = moves[i * (heard + 1) + j]
        length, i, j = length + 1, i - (move != _INSERTED), j - (move != _DELETED)
    return length
