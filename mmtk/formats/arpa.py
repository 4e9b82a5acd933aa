"""ARPA back-off language models. The file's logs are to base 10."""

import math
import re
from collections.abc import Iterator
from typing import NoReturn

import numpy as np

from mmtk.core.arrays import Bytes, FloatMatrix, IntMatrix
from mmtk.core.containers import FULL, Numbering, new_numbering, number_of
from mmtk.core.errors import UserError, excerpt
from mmtk.core.faults import refuse
from mmtk.core.kernel import helper, kernel
from mmtk.core.ngram import NgramModel, NgramOrder
from mmtk.formats.bulk_reading import hashed
from mmtk.formats.bulk_writing import RowFormat
from mmtk.formats.text import parse_number, read_words, unescape

_LN10 = math.log(10)
_NEVER = -99.0
_ROWS_PER_PIECE = 100_000
_NEWLINE, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _E, _I, _N, _F = b"\n +-.0einf"
# Free text may come first, and may itself quote these keywords.
_HEADER = re.compile(
    r"^[ \t]*\\data\\[ \t]*+\n((?:\s*+ngram\s+\d+\s*=\s*\d{1,12}[ \t]*\n)+)", re.MULTILINE | re.IGNORECASE
)
_SECTION = re.compile(r"\n[ \t]*\\(?:(\d{1,3})-grams:|end\\)[ \t]*(?=\n|\Z)", re.IGNORECASE)


def read_arpa(path: str) -> NgramModel:
    return parse_arpa(read_words(path), path)


def parse_arpa(text: str, path: str) -> NgramModel:
    header = _HEADER.search(text)
    if header is None:
        lattice = re.search(r"^N(ODES)?=\d", text, re.MULTILINE)
        remedy = "give a word network with --grammar" if lattice else "make one from text with mm-lm"
        raise UserError("is not an ARPA language model: it has no \\data\\ section", path=path, remedy=remedy)
    counts = [int(count) for count in re.findall(r"=\s*(\d+)", header[1])]
    marks = list(_SECTION.finditer(text, header.end() - 1))[: len(counts) + 1]
    if [mark[1] for mark in marks] != [*map(str, range(1, len(counts) + 1)), None]:
        cause = f"expected sections for 1-grams to {len(counts)}-grams and then \\end\\"
        raise UserError(cause, path=path, remedy="the file may be cut short")
    sections = [(mark.end(), following.start()) for mark, following in zip(marks, marks[1:], strict=False)]
    words = [fields[1] for fields in map(str.split, text[slice(*sections[0])].split("\n")) if len(fields) > 1]
    numbers, orders = new_numbering(len(words)), []

    def read_sections() -> Iterator[UserError]:
        for size, (count, (first, end)) in enumerate(zip(counts, sections, strict=True), 1):
            data = text[first:end].encode() + b"\n"
            lines = min(data.count(b"\n"), len(data) // (2 * size)) + 1
            grams, logs = np.empty((lines, size), np.int32), np.empty((2, lines), np.float32)
            at, number = 0, 0
            while (rows := _parse_rows(np.frombuffer(data, np.uint8)[at:], numbers, grams, logs)) < 0:
                start = at + ~rows
                if not number:
                    number, known = text.count("\n", 0, first) + 1, set(words)
                number, at = number + data.count(b"\n", at, start), data.index(b"\n", start)
                try:
                    _explain(data[start:at].decode(), size, known)
                except UserError as error:
                    yield error.at(path, number)
            if rows != count and not number:
                cause = f"the header promises {count} {size}-grams, but there are {rows}"
                yield UserError(cause, path=path, remedy="correct the header")
            orders.append(NgramOrder(grams[:rows], *logs[:, :rows]))

    refuse(read_sections())
    return NgramModel([unescape(word) for word in words], orders)


@kernel
def _parse_rows(data: Bytes, numbers: Numbering, grams: IntMatrix, logs: FloatMatrix) -> int:
    """The number of rows, or ~(where a bad line starts)."""
    size, at, row = grams.shape[1], 0, 0
    while at < len(data):
        line, field, sound = at, 0, True
        logs[1, row] = 0
        while data[at] != _NEWLINE:
            first, key = at, 0
            while data[at] > _SPACE:
                key, at = hashed(key, data[at]), at + 1
            if at == first:
                at += 1
                continue
            if 1 <= field <= size:
                known = numbers.size[0]
                grams[row, field - 1] = number = number_of(numbers, key)
                sound &= number == known if size == 1 else FULL != number < known
            else:
                log = _parse_log(data, first, at)
                logs[min(field, 1), row] = max(log, _NEVER) * _LN10
                sound &= log < -_NEVER
            field += 1
        if field and not (sound and size < field <= size + 2):
            return ~line
        at, row = at + 1, row + (field > 0)
    return row


@helper
def _parse_log(data: Bytes, at: int, end: int) -> float:
    """Infinity if it is no number."""
    negative = data[at] == _MINUS
    at += negative or data[at] == _PLUS
    if negative and end - at == 3 and data[at] == _I and data[at + 1] == _N and data[at + 2] == _F:
        return _NEVER
    value, divisor, digits, after_point = 0.0, 1.0, 0, False
    while _ZERO <= data[at] <= _ZERO + 9 or (data[at] == _POINT and not after_point):
        if data[at] == _POINT:
            after_point = True
        elif divisor < 1e20:
            value, divisor, digits = 10 * value + (data[at] - _ZERO), divisor * (10 if after_point else 1), digits + 1
        at += 1
    if data[at] | _SPACE == _E and _ZERO <= data[end - 1] <= _ZERO + 9:
        falls, exponent = data[at + 1] == _MINUS, 0.0
        at += 1 + (falls or data[at + 1] == _PLUS)
        while _ZERO <= data[at] <= _ZERO + 9:
            exponent, at = min(10 * exponent + (data[at] - _ZERO), 200.0), at + 1
        divisor *= math.exp(_LN10 * (exponent if falls else -exponent))
    return (-value if negative else value) / divisor if digits and at == end else np.inf


def _explain(line: str, size: int, words: set[str]) -> NoReturn:
    fields = line.split()
    if fields and len(fields) not in (size + 1, size + 2):
        raise UserError(f"expected a log probability, {size} words and perhaps a back-off weight, not {excerpt(line)}")
    for field in fields[:1] + fields[size + 1 :]:
        if field != "-inf" and parse_number(field, "a log probability") >= -_NEVER:
            raise UserError(f"{field} is too large for a log probability")
    if size > 1 and (unknown := [word for word in fields[1 : size + 1] if word not in words]):
        raise UserError(f"{unknown[0]!r} is not among the 1-grams")
    raise UserError(f"{excerpt(line)} " + ("lists a word a second time" if size == 1 else "cannot be read"))


def format_arpa(model: NgramModel) -> Iterator[str]:
    yield "\\data\\\n" + "".join(f"ngram {size}={len(order.grams)}\n" for size, order in enumerate(model.orders, 1))
    words = [word.replace("\\", "\\\\") for word in model.words]
    for size, order in enumerate(model.orders, 1):
        yield f"\n\\{size}-grams:\n"
        layout = RowFormat(f"%.6f\t{' '.join(['%s'] * size)}\t%.6f\n", words)
        for offset in range(0, len(order.grams), _ROWS_PER_PIECE):
            grams, logs, backoffs = (column[offset : offset + _ROWS_PER_PIECE] for column in order)
            table = np.column_stack([np.maximum(logs / _LN10, _NEVER), grams, backoffs / _LN10])
            yield layout.write(table, size + 1 + (backoffs != 0)).decode()
    yield "\n\\end\\\n"
