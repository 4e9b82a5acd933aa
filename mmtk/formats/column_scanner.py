"""Some columns of a headed table of millions of rows, read by a kernel."""

from collections.abc import Sequence

import numpy as np

from mmtk.core.arrays import Bytes, DoubleMatrix, Ints, Longs
from mmtk.core.errors import UserError, excerpt
from mmtk.core.kernel import helper, kernel
from mmtk.formats.cells import has_decimal_commas, is_missing, split_cells, unclear_comma
from mmtk.formats.headed_table import Layout

_NEWLINE, _SPACE, _TAB, _QUOTE, _HASH, _COMMA, _POINT, _MINUS, _PLUS, _ZERO, _LETTER_E = b'\n \t"#,.-+0e'
_SLASH, _BANG, _QUERY = b"/!?"
_TEXT_CODES = 1e200


class Columns:
    """Some columns of a table, as numbers. An empty cell or a lone point is NaN, and so is a row's missing end.

    A cell of text is kept as a code that is equal for equal cells, until `numbers` or `cell` is asked for it.
    """

    def __init__(self, text: str, layout: Layout, numeric: Sequence[int], textual: Sequence[int] = ()) -> None:
        self.layout, self._data = layout, text.encode()
        self._slots = {column: slot for slot, column in enumerate(dict.fromkeys([*numeric, *textual]))}
        slots = np.full(max(self._slots) + 1, -1, np.int32)
        slots[list(self._slots)] = list(self._slots.values())
        most = self._data.count(b"\n") + 1
        values, starts = np.empty((len(self._slots), most)), np.empty(most, np.int64)
        widths, data = np.empty(most, np.int32), np.frombuffer(self._data, np.uint8)
        first, separator = len(layout.title.encode()), ord(layout.separator)
        count = _scan(data, first, separator, slots, len(set(numeric)), values, starts, widths)
        self._values, self._starts, self.widths = values[:, :count], starts[:count], widths[:count]

    def codes(self, column: int) -> np.ndarray:
        return self._values[self._slots[column]]

    def numbers(self, column: int, rows: np.ndarray | slice) -> np.ndarray:
        values, starts = self.codes(column)[rows], self._starts[rows]
        # Codes of text are beyond any number. One cell of each spelling is looked at.
        unread = np.flatnonzero(values >= _TEXT_CODES)
        for place in np.sort(unread[np.unique(values[unread], return_index=True)[1]]):
            if not is_missing(cell := self._cell(starts[place], column)):
                cause = f"the column {self.layout.headings[column]!r} holds {excerpt(cell)}, which is not a number"
                raise UserError(cause, line=self._line(starts[place]), remedy="leave the cell empty if it is unknown")
        values[unread] = np.nan
        self._refuse_grouping(column, starts[:: max(1, len(starts) // 50)])
        return values

    def cell(self, row: int, column: int) -> str:
        return self._cell(self._starts[row], column)

    def text(self, row: int) -> str:
        return self._text(self._starts[row])

    def line(self, row: int) -> int:
        return self._line(self._starts[row])

    def _refuse_grouping(self, column: int, starts: np.ndarray) -> None:
        commas = [(start, cell) for start in starts if "," in (cell := self._cell(start, column))]
        if commas and not has_decimal_commas(cell for _, cell in commas):
            raise unclear_comma(commas[0][1], self._line(commas[0][0]))

    def _text(self, start: int) -> str:
        end = self._data.find(b"\n", start)
        return self._data[start : None if end < 0 else end].decode()

    def _cell(self, start: int, column: int) -> str:
        return "".join(split_cells(self._text(start), self.layout.separator)[column : column + 1])

    def _line(self, start: int) -> int:
        return self._data.count(b"\n", 0, start) + 1


@helper
def _code(data: Bytes, first: int, end: int) -> float:
    code = 0
    for place in range(first, end):
        code = (code * 257 + data[place]) % 1000000000039
    return _TEXT_CODES * (1.0 + code)


@helper
def _number(data: Bytes, first: int, end: int) -> float:
    place, value, scale, digits, seen_point = first, 0.0, 1.0, 0, False
    sign = -1.0 if data[place] == _MINUS else 1.0
    if data[place] == _MINUS or data[place] == _PLUS:
        place += 1
    while place < end:
        digit = np.int64(data[place]) - _ZERO
        if 0 <= digit <= 9:
            value, digits = 10 * value + digit, digits + 1
            if seen_point:
                scale *= 10
        elif not seen_point and (data[place] == _POINT or data[place] == _COMMA):
            seen_point = True
        else:
            break
        place += 1
    value /= scale
    if place + 1 < end and data[place] | 32 == _LETTER_E:
        exponent, factor = 0.0, -1.0 if data[place + 1] == _MINUS else 1.0
        place += 2 if place + 2 < end and (data[place + 1] == _MINUS or data[place + 1] == _PLUS) else 1
        while place < end and _ZERO <= data[place] <= _ZERO + 9:
            exponent, place = 10 * exponent + data[place] - _ZERO, place + 1
        value *= 10.0 ** (factor * exponent)
    return sign * value if digits > 0 and place == end and value < 1e30 else _code(data, first, end)


@kernel
def _scan(
    data: Bytes,
    place: int,
    separator: int,
    slots: Ints,
    numeric: int,
    values: DoubleMatrix,
    starts: Longs,
    widths: Ints,
) -> int:
    """A row's width reaches to its last filled cell. Blank lines, comments and empty rows at the end are no rows."""
    size, row, filled_rows = len(data), 0, 0
    while place < size:
        starts[row], widths[row], column, comment = place, 0, 0, False
        for slot in range(len(values)):
            values[slot, row] = np.nan
        while True:
            while place < size and data[place] == _SPACE:
                place += 1
            first, quoted = place, False
            while place < size and data[place] != _NEWLINE and (quoted or data[place] != separator):
                quoted ^= data[place] == _QUOTE
                place += 1
            end = place
            while first < end and (data[end - 1] == _SPACE or data[end - 1] == _QUOTE or data[end - 1] == _TAB):
                end -= 1
            while first < end and (data[first] == _QUOTE or data[first] == _SPACE or data[first] == _TAB):
                first += 1
            if first < end:
                # A spreadsheet's #N/A and #DIV/0! open no comment.
                if first == starts[row] and data[first] == _HASH:
                    faulty = end - first < 8 and (data[end - 1] == _BANG or data[end - 1] == _QUERY)
                    comment = not (faulty or (end - first == 4 and data[first + 2] == _SLASH))
                widths[row] = column + 1
                slot = slots[column] if column < len(slots) else -1
                if slot >= 0 and (end - first > 1 or data[first] != _POINT):
                    values[slot, row] = _number(data, first, end) if slot < numeric else _code(data, first, end)
            column, place = column + 1, place + 1
            if place > size or data[place - 1] == _NEWLINE:
                break
        if not comment and (widths[row] > 0 or column > 1):
            row += 1
            if widths[row - 1] > 0:
                filled_rows = row
    return filled_rows
