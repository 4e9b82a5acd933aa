"""The bulk of an MMF: mixtures that have all their components, laid out as HTK writes them and sharing nothing."""

import struct
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Bytes, Doubles, FloatMatrix, Longs
from mmtk.core.kernel import helper, kernel
from mmtk.formats.bulk_reading import EXACT_POWERS, parse_decimal

BINARY_CODES = {
    "BEGINHMM": 0, "ENDHMM": 2, "NUMMIXES": 3, "NUMSTATES": 4, "STREAMINFO": 5, "VECSIZE": 6, "NULLD": 7,
    "STATE": 15, "MIXTURE": 17, "STREAM": 18, "SWEIGHTS": 19, "MEAN": 20, "VARIANCE": 21, "GCONST": 24, "TRANSP": 27,
}  # fmt: skip
_TAB, _RETURN, _SPACE, _OPEN, _TILDE = b"\t\r <~"
_KEYWORDS = np.frombuffer(b"<mixture> <mean>    <variance><gconst>  ", np.uint8)
_MIXTURE, _MEAN, _VARIANCE, _GCONST = range(4)
_KEYWORD_LENGTH, _NONE, _VALUES_PER_BLOCK = 10, -1, 1 << 18


class Components(NamedTuple):
    weights: list[float]
    vectors: np.ndarray  # a mean, its variance, the next mean, ...
    end: int


def binary_keyword(name: str, *integers: int) -> bytes:
    return struct.pack(f">cB{len(integers)}h", b":", BINARY_CODES[name], *integers)


def binary_components(data: bytes, position: int, size: int, width: int) -> Components | None:
    is_number, marks = _binary_layout(size > 1, width)
    end = position + size * len(is_number)
    if end > len(data):
        return None
    rows = np.frombuffer(data, np.uint8, end - position, position).reshape(size, -1)
    heads = [binary_keyword("MIXTURE", index) for index in range(1, size + 1)] if size > 1 else [b""]
    if rows.compress(~is_number, 1).tobytes() != marks.join([*heads, b""]):
        return None
    values = rows.compress(is_number, 1).view(">f4")
    vectors = values[:, int(size > 1) : -1].astype(np.float32).reshape(-1, width)
    return Components(values[:, 0].tolist() if size > 1 else [1.0], vectors, end)


@lru_cache(64)
def _binary_layout(weighted: bool, width: int) -> tuple[np.ndarray, bytes]:
    """Which of a component's bytes are numbers, and the keywords after its weight."""
    lengths = [4 * weighted, 4 * weighted, 4, 4 * width, 4, 4 * width, 2, 4]
    marks = binary_keyword("MEAN", width) + binary_keyword("VARIANCE", width) + binary_keyword("GCONST")
    return np.repeat([False, True] * 4, lengths), marks


class _Block(NamedTuple):
    data: Bytes
    keywords: Bytes
    powers: Doubles
    vectors: FloatMatrix
    weights: Doubles
    place: Longs  # in the file


class TextComponents:
    """Many mixtures share one block of memory, since describing a new one to the kernel costs as much as filling it."""

    def __init__(self, data: bytes) -> None:
        self._data = np.frombuffer(data + bytes(2), np.uint8)
        self._blocks: dict[int, tuple[_Block, int]] = {}

    def __call__(self, position: int, size: int, width: int) -> Components | None:
        if 4 * size * width > len(self._data) - position:
            return None
        block, first = self._blocks.get(width, (None, 0))
        if block is None or first + size > len(block.weights):
            rows, first = max(size, _VALUES_PER_BLOCK // width), 0
            vectors, place = np.empty((2 * rows, width), np.float32), np.zeros(1, np.int64)
            block = _Block(self._data, _KEYWORDS, EXACT_POWERS, vectors, np.ones(rows), place)
        block.place[0] = position
        last = _read_components(block, first, size)
        self._blocks[width] = block, last
        if last == first:
            return None
        return Components(block.weights[first:last].tolist(), block.vectors[2 * first : 2 * last], int(block.place[0]))


@kernel
def _read_components(block: _Block, first: int, size: int) -> int:
    """Returns the next free row, which is still `first` if the mixture is not plain."""
    at, width = block.place[0], block.vectors.shape[1]
    for row in range(first, first + size):
        block.weights[row] = 1
        for keyword in range(size == 1, _GCONST + 1):
            after = _keyword(block, at, keyword)
            if after == _NONE and keyword == _GCONST:
                break
            if after == _NONE:
                return first
            at, is_vector = after, keyword in (_MEAN, _VARIANCE)
            for place in range(-(keyword != _GCONST), width if is_vector else 1):
                value, at = parse_decimal(block.data, _past_spaces(block.data, at), block.powers)
                if value != value or (block.data[at] > _SPACE and block.data[at] != _OPEN):
                    return first
                if place < 0 and value != (width if is_vector else row - first + 1):
                    return first
                if place >= 0 and is_vector:
                    block.vectors[2 * row + keyword - _MEAN, place] = value
                elif keyword == _MIXTURE:
                    block.weights[row] = value
    block.place[0] = at = _past_spaces(block.data, at)
    return first + size if block.data[at] in (_OPEN, _TILDE, 0) else first


@helper
def _past_spaces(data: Bytes, at: int) -> int:
    while data[np.uint64(at)] == _SPACE or _TAB <= data[np.uint64(at)] <= _RETURN:
        at += 1
    return at


@helper
def _keyword(block: _Block, at: int, keyword: int) -> int:
    """The place after it, or _NONE."""
    at = _past_spaces(block.data, at)
    for letter in block.keywords[_KEYWORD_LENGTH * keyword : _KEYWORD_LENGTH * (keyword + 1)]:
        if letter != _SPACE and (block.data[at] < _OPEN or block.data[at] | _SPACE != letter):
            return _NONE
        at += letter != _SPACE
    return at
