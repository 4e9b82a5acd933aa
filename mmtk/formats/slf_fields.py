"""The `name=value` fields of HTK's Standard Lattice Format, as columns."""

import re
from typing import Annotated, NamedTuple

import numpy as np

from mmtk.core.arrays import Bytes, DoubleMatrix, Doubles, Longs
from mmtk.core.errors import UserError, excerpt
from mmtk.core.kernel import helper, kernel
from mmtk.core.transcription import NULL_WORD
from mmtk.formats.bulk_reading import EXACT_POWERS, parse_decimal, words_at
from mmtk.formats.text import parse_number, split_fields

_FIELD = re.compile(r"""(\w+)=("(?:[^"\\]|\\.)*"(?!\S)|(?:[^\s\\]|\\.)*)""")
_SHORT_NAMES = {
    "NODES": "N", "LINKS": "L", "NODE": "I", "LINK": "J", "WORD": "W", "START": "S", "END": "E",
    "language": "l", "acoustic": "a", "time": "t",
}  # fmt: skip
_COLUMNS = "JSEWalIvtrL"
_NAMES = {name: name for name in _COLUMNS} | {long: own for long, own in _SHORT_NAMES.items() if own in _COLUMNS}
_KEYS = np.array([int.from_bytes(name.encode(), "big") for name in _NAMES])
_KEY_COLUMNS = np.array([_COLUMNS.index(own) for own in _NAMES.values()])
_NEWLINE, _SPACE, _QUOTE, _HASH, _ZERO, _EQUALS, _BACKSLASH, _UNDERSCORE, _A, _Z = b'\n "#0=\\_az'
_WORD = _COLUMNS.index("W")
_WORD_END, _STRAY, _LINE_START = range(len(_COLUMNS), len(_COLUMNS) + 3)
_Places = Annotated[np.ndarray, "int64", 2]


class _Cells(NamedTuple):
    """A column for each line."""

    places: _Places  # where each value starts, or 0; then where the word and any stray text end, and the line starts
    numbers: DoubleMatrix  # NaN for those that the kernel leaves to Python


class Rows:
    """The nodes or the links of a file."""

    def __init__(self, data: bytes, cells: _Cells, lines: np.ndarray) -> None:
        self._data, self._cells, self.lines = data, cells, lines

    def __len__(self) -> int:
        return len(self.lines)

    def joined(self, others: "Rows") -> "Rows":
        return Rows(self._data, self._cells, np.append(self.lines, others.lines))

    def refuse(self, wrong: np.ndarray, cause: str, remedy: str = "") -> None:
        if wrong.any():
            raise UserError(cause, line=int(self.lines[wrong.argmax()]) + 1, remedy=remedy)

    def has(self, name: str) -> np.ndarray:
        return self._cells.places[_COLUMNS.index(name), self.lines] > 0

    def has_strays(self) -> np.ndarray:
        return self._cells.places[_STRAY, self.lines] > 0

    def numbers(self, name: str, default: float = 0.0) -> np.ndarray:
        values = np.where(self.has(name), self._cells.numbers[_COLUMNS.index(name), self.lines], default)
        for row in np.flatnonzero(np.isnan(values)).tolist():
            try:
                values[row] = parse_number(self.fields(row)[name], f"{name}=")
            except UserError as error:
                raise UserError(error.cause, line=int(self.lines[row]) + 1) from None
        return values

    def indices(self, name: str) -> np.ndarray:
        values = np.where(self.has(name), self._cells.numbers[_COLUMNS.index(name), self.lines], -1)
        self.refuse(~((values >= 0) & (values < 1e12) & (values == np.rint(values))), not_whole(name))
        return values.astype(np.int64)

    def words(self) -> tuple[list[str], np.ndarray]:
        """Some words, of which the first is the null word, and each row's place among them. A row with none has 0."""
        texts, places = words_at(self._data, *self._cells.places[[[_WORD], [_WORD_END]], self.lines])
        numbers = {NULL_WORD: 0}
        renumbered = [numbers.setdefault("".join(split_fields(text)) or NULL_WORD, len(numbers)) for text in texts]
        return list(numbers), np.array(renumbered, int)[places]

    def fields(self, row: int) -> dict[str, str]:
        """All that a line says, by the short names."""
        start = self._cells.places[_LINE_START, self.lines[row]]
        line = self._data[start : self._data.index(b"\n", start)].decode()
        if not (found := _FIELD.findall(line)) and line.strip():
            cause = f"expected fields such as I=0 W=WORD, not {excerpt(line.strip())}"
            raise UserError(cause, line=int(self.lines[row]) + 1)
        return {_SHORT_NAMES.get(name, name): value for name, value in found}


def not_whole(name: str) -> str:
    return f"{name}= must be given a whole number"


def split_lines(text: str) -> tuple[Rows, Rows, Rows]:
    """The header, the nodes and the links."""
    # The first space keeps every place above 0.
    data = f" {text}\n\n".encode()
    count = data.count(b"\n")
    cells = _Cells(np.zeros((_LINE_START + 1, count), np.int64), np.empty((len(_COLUMNS), count)))
    _scan(np.frombuffer(data, np.uint8), _KEYS, _KEY_COLUMNS, EXACT_POWERS, cells)
    is_link, is_node, is_used = cells.places[[_COLUMNS.index("J"), _COLUMNS.index("I"), _LINE_START]] > 0
    header, nodes = is_used & ~is_link & ~is_node, is_node & ~is_link
    return (
        Rows(data, cells, np.flatnonzero(header)),
        Rows(data, cells, np.flatnonzero(nodes)),
        Rows(data, cells, np.flatnonzero(is_link)),
    )


@kernel
def _scan(data: Bytes, keys: Longs, columns: Longs, powers: Doubles, cells: _Cells) -> int:
    at = 0
    for line in range(cells.places.shape[1]):
        key, is_comment = 0, False
        while data[at] != _NEWLINE:
            byte, at = data[at], at + 1
            is_comment |= byte == _HASH
            if byte > _SPACE and not (is_comment or cells.places[_LINE_START, line]):
                cells.places[_LINE_START, line] = at - 1
            if byte == _EQUALS and key and not is_comment:
                end, known = _value_end(data, at), 0
                while known < len(keys) and keys[known] != key:
                    known += 1
                if known < len(keys):
                    value, after = parse_decimal(data, at, powers)
                    cells.places[columns[known], line] = at
                    cells.numbers[columns[known], line] = value if after == end else np.nan
                    if columns[known] == _WORD:
                        cells.places[_WORD_END, line] = end
                at = end
            is_letter = _A <= byte | _SPACE <= _Z or _ZERO <= byte <= _ZERO + 9 or byte == _UNDERSCORE or byte > 127
            if is_letter and data[at] <= _SPACE and not is_comment:
                cells.places[_STRAY, line] = at
            # A name of over eight bytes is none of ours.
            key = 0 if not is_letter else -1 if key >> 56 else key << 8 | byte
        at += 1
    return 0


@helper
def _value_end(data: Bytes, first: int) -> int:
    if data[first] == _QUOTE:
        at = first + 1
        while data[at] != _QUOTE and data[at] != _NEWLINE:
            at += 2 if data[at] == _BACKSLASH and data[at + 1] != _NEWLINE else 1
        if data[at] == _QUOTE and data[at + 1] <= _SPACE:
            return at + 1
    at = first
    while data[at] > _SPACE and not (data[at] == _BACKSLASH and data[at + 1] == _NEWLINE):
        at += 2 if data[at] == _BACKSLASH else 1
    return at
