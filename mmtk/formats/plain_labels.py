"""The bulk of a large MLF: labels with no quotes, escapes or unusual numbers, which a kernel reads."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Annotated, Any, NamedTuple

import numpy as np

from mmtk.core.arrays import Bytes, Doubles, Longs
from mmtk.core.kernel import helper, kernel
from mmtk.core.quick_labels import make_label
from mmtk.core.transcription import Label
from mmtk.formats.bulk_reading import EXACT_POWERS, parse_decimal, parse_whole, words_at

_TAB, _NEWLINE, _SPACE, _QUOTE, _APOSTROPHE, _BACKSLASH, _PLUS, _POINT, _SLASH, _NINE, _ARROW, _TILDE = (
    b"\t\n \"'\\+./9>~"
)
_NONE, _MOST_DIGITS = -1, 18
_Columns = Annotated[np.ndarray, "int64", 2]


class _Found(NamedTuple):
    labels: _Columns  # start, end and first name of each
    names: _Columns  # where each starts and ends in the text; a label's own is followed by those of its levels
    scores: Doubles  # one for each name
    others: _Columns  # the other lines: where each starts and ends, its number, and how many labels are before it
    counts: Longs  # of labels, names and other lines


def split_off_plain_labels(text: str) -> Iterator[tuple[int, str, Sequence[Label]]] | None:
    """The other lines with their numbers, each with the labels between it and the line before."""
    data = (text + "\n\n").encode()
    lines, fields = data.count(b"\n"), data.count(b" ") + data.count(b"\t")
    found = _Found(
        np.empty((3, lines), np.int64),
        np.empty((2, lines + fields), np.int64),
        np.empty(lines + fields),
        np.empty((4, lines), np.int64),
        np.zeros(3, np.int64),
    )
    _scan(np.frombuffer(data, np.uint8), EXACT_POWERS, found)
    label_count, name_count, other_count = found.counts.tolist()
    words, names = words_at(data, *found.names[:, :name_count])
    # Only Python knows the spaces beyond ASCII.
    if " ".join(words).split() != words:
        return None
    labels = _labels(words, names, found.scores[:name_count], *found.labels[:, :label_count])
    texts, others = words_at(data, *found.others[:2, :other_count])
    numbers, ends = found.others[2:, :other_count].tolist()
    runs = map(labels.__getitem__, map(slice, [0, *ends], ends))
    return zip(numbers, _taken([line.strip() for line in texts], others), runs, strict=True)


def _labels(
    words: list[str], names: np.ndarray, scores: np.ndarray, starts: np.ndarray, ends: np.ndarray, firsts: np.ndarray
) -> list[Label]:
    levels: Iterator[tuple[Any, ...]] = repeat(())
    if len(names) > len(firsts):
        is_level = np.ones(len(names), bool)
        is_level[firsts] = False
        own = scores[is_level]
        pairs = tuple(zip(_taken(words, names[is_level]), _or_none(own, np.isnan(own)), strict=False))
        bounds = [*(firsts - np.arange(len(firsts))).tolist(), len(pairs)]
        levels, names, scores = map(pairs.__getitem__, map(slice, bounds, bounds[1:])), names[firsts], scores[firsts]
    elif (starts == _NONE).all() and np.isnan(scores).all():
        bare = list(map(Label, words))
        return list(map(bare.__getitem__, names.tolist()))
    times = (_or_none(column, column == _NONE) for column in (starts, ends))
    return list(map(make_label, zip(_taken(words, names), *times, _or_none(scores, np.isnan(scores)), levels)))  # noqa: B905


def _taken(words: list[str], numbers: np.ndarray) -> Any:
    return np.array(words, object)[numbers].tolist()


def _or_none(values: np.ndarray, missing: np.ndarray) -> Any:
    if missing.all():
        return repeat(None)
    return (np.where(missing, np.array(None), values) if missing.any() else values).tolist()


@kernel
def _scan(data: Bytes, powers: Doubles, found: _Found) -> int:
    """A line is taken as a label only where it is sure to be within an entry. The last line is empty."""
    labels, names, others, at, number, inside = 0, 0, 0, 0, 0, False
    while at < len(data):
        first, number = _past_spaces(data, at), number + 1
        lead = data[first]
        following, at = _label(data, first, powers, found, labels, names) if inside else (_NONE, first)
        if following != _NONE:
            labels, names = labels + 1, following
        elif lead != _NEWLINE or first + 1 == len(data):
            at, has_arrow = first, False
            while data[at] != _NEWLINE:
                at, has_arrow = at + 1, has_arrow or data[at] == _ARROW
            found.others[0, others], found.others[1, others] = first, at
            found.others[2, others], found.others[3, others] = number, labels
            others += 1
            inside = not has_arrow if lead == _QUOTE else inside and _SPACE < lead <= _TILDE and lead != _POINT
        at += 1
    found.counts[0], found.counts[1], found.counts[2] = labels, names, others
    return 0


@helper
def _label(data: Bytes, at: int, powers: Doubles, found: _Found, label: int, name: int) -> tuple[int, int]:
    """The next free name and the line's end, or _NONE if the line is no plain label."""
    first, line, start, end = name, at, _NONE, _NONE
    if data[at] in (_NEWLINE, _POINT, _SLASH):
        return _NONE, at
    value, after = parse_whole(data, at, 0)
    if 0 < after - at <= _MOST_DIGITS and data[after] <= _SPACE and data[_past_spaces(data, after)] != _NEWLINE:
        start, at = value, _past_spaces(data, after)
        end, after = parse_whole(data, at, 0)
        if not 0 < after - at <= _MOST_DIGITS or data[after] > _SPACE or end < start:
            return _NONE, at
        at = _past_spaces(data, after)
    while data[at] != _NEWLINE:
        # Is this field perhaps a number, in a place where that matters?
        is_numeric = _PLUS <= data[at] <= _NINE or data[at] > _TILDE
        if is_numeric and name > first and np.isnan(found.scores[name - 1]):
            found.scores[name - 1], after = parse_decimal(data, at, powers)
            if np.isnan(found.scores[name - 1]) or data[after] > _SPACE:
                return _NONE, at
        else:
            after = at
            while data[np.uint64(after)] > _SPACE and data[np.uint64(after)] != _BACKSLASH:
                after += 1
            if after == at or data[at] in (_QUOTE, _APOSTROPHE) or data[after] == _BACKSLASH:
                return _NONE, at
            if is_numeric and at == line and data[_past_spaces(data, after)] != _NEWLINE:
                return _NONE, at
            found.names[0, name], found.names[1, name], found.scores[name] = at, after, np.nan
            name += 1
        at = _past_spaces(data, after)
    found.labels[0, label], found.labels[1, label], found.labels[2, label] = start, end, first
    return name if name > first else _NONE, at


@helper
def _past_spaces(data: Bytes, at: int) -> int:
    while data[np.uint64(at)] in (_SPACE, _TAB):
        at += 1
    return at
