"""Sends recordings into pipes at their own pace, in the forms that the live tools read."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import groupby

import numpy as np

from mmtk.core.errors import UserError, listing
from mmtk.core.scores import as_segments
from mmtk.core.time import seconds
from mmtk.core.track import Audio, Track
from mmtk.core.transcription import Label, Transcription
from mmtk.core.wildcards import matches
from mmtk.formats.clock_headings import clock_unit, is_counter
from mmtk.formats.csv_track import parse_csv_track
from mmtk.formats.gaze_recordings import read_gaze
from mmtk.formats.gaze_table import TableOptions
from mmtk.formats.labels import format_label_file, read_labels
from mmtk.formats.number_table import parse_table
from mmtk.formats.pcm import format_pcm, stream_header
from mmtk.formats.script import Source
from mmtk.formats.stream_lines import format_clock
from mmtk.formats.text import read_text
from mmtk.formats.timed_table import format_headings, format_rows
from mmtk.formats.tracks import read_source
from mmtk.live.recording import Content, Table

# When it is due, in seconds, and what is sent.
Packet = tuple[float, str | bytes]
Opener = Callable[[], AbstractContextManager[Callable[[str | bytes], None]]]
_PACKET_SECONDS, _LONGEST_PACKET = 0.02, 1.0
_LABEL_SUFFIXES = (".mlf", ".lab", ".rec", ".textgrid", ".eaf", ".ctm")


def read_content(path: str, rate: float | None, utterance: str) -> Content:
    """Of a label file with several entries, those for `utterance` are taken."""
    name = (path if os.path.exists(path) else path.rpartition(":")[0] or path).lower()
    name = name.removesuffix(".gz").removesuffix(".xz").removesuffix(".bz2")
    if name.endswith(_LABEL_SUFFIXES):
        return _labels(path, utterance)
    if name.endswith((".asc", ".txt", "_physio.tsv")):
        return _gaze(path, rate)
    if name.endswith((".csv", ".tsv")):
        return _table(path, rate)
    content = read_source(Source("", path), rate)
    return content if isinstance(content, Audio) else _timed(content, [])


def _timed(track: Track, headings: list[str]) -> Table:
    if len(headings) != track.dimensions:
        headings = [f"d{number + 1}" for number in range(track.dimensions)]
    return Table(headings, np.arange(len(track.frames)) * seconds(track.period), track.frames)


def _table(path: str, rate: float | None) -> Table:
    """An even track is sent with all its columns. Any other table must be an eye tracker's."""
    text = read_text(path)
    try:
        track, headings = parse_csv_track(text, rate), parse_table(text).headings
    except UserError as error:
        try:
            return _gaze(path, rate)
        except UserError as other:
            raise UserError(f"as a track, {error}. As gaze, {other.cause}", path=path, remedy=other.remedy) from None
    if len(headings) > track.dimensions:
        headings = [name for name in headings if name and clock_unit(name) is None and not is_counter(name)]
    return _timed(track, headings)


def _gaze(path: str, rate: float | None) -> Table:
    """All trials, on one clock."""
    blocks = [block for block in read_gaze(path, TableOptions(rate)) if block.eyes]
    if not blocks:
        raise UserError("holds no gaze samples", path=path)
    times = np.concatenate([block.times for block in blocks]) - blocks[0].start
    if (np.diff(times) < 0).any():
        raise UserError("its trials overlap in time", path=path)
    eyes = sorted({eye for block in blocks for eye in block.eyes})
    rows = [np.hstack([b.eyes.get(eye, np.full((len(b.times), 3), np.nan)) for eye in eyes]) for b in blocks]
    return Table([f"{eye} {name}".strip() for eye in eyes for name in ("x", "y", "pupil")], times, np.vstack(rows))


def _labels(path: str, utterance: str) -> list[Label]:
    labels = read_labels(path)
    own = list(labels)
    utterance = own[0] if len(own) == 1 else utterance
    keys = [key for key in labels.by_id if matches(utterance, key)]
    if own and not keys:
        raise UserError(f"has no entry {utterance!r}", path=path, remedy=f"give --id with one of {listing(own, 5)}")
    try:
        return [label for key in keys for label in _one_line_each(labels.by_id[key])]
    except UserError as error:
        raise error.at(path) from None


def _one_line_each(transcription: Transcription) -> list[Label]:
    """A score file's classes for a segment come on one line."""
    if len(transcription) == 1:
        return transcription[0]
    ranked = [(start, end, tuple(scores.items())) for start, end, scores in as_segments(transcription)]
    return [Label(pairs[0][0], start, end, pairs[0][1], pairs[1:]) for start, end, pairs in ranked]


def packets(content: Content, speed: float) -> Iterator[Packet]:
    """Samples are due when they have been recorded, and labels at their start."""
    span = min(_PACKET_SECONDS * max(speed, 1), _LONGEST_PACKET)
    if isinstance(content, Audio):
        yield 0.0, stream_header(content.rate)
        size = max(1, round(span * content.rate))
        for first in range(0, len(content.samples), size):
            piece = content.samples[first : first + size]
            yield (first + len(piece)) / content.rate, format_pcm(piece)
    elif isinstance(content, Table):
        yield 0.0, format_headings(content.headings)
        firsts = np.flatnonzero(np.diff(content.times // span, prepend=-np.inf)).tolist()
        for first, end in zip(firsts, [*firsts[1:], len(content.times)], strict=False):
            yield float(content.times[end - 1]), format_rows(content.times[first:end], content.values[first:end])
    else:
        due = 0
        for start, group in groupby(sorted(content, key=_start), _start):
            yield seconds(due), format_clock(start)
            yield seconds(due := start), format_label_file([list(group)])


def _start(label: Label) -> int:
    return label.start or 0


def replay(outlets: Sequence[tuple[Content, Opener]], speed: float) -> float:
    """Gives the length in seconds. Each outlet has a thread, as one full pipe must not hold up the others.

    It ends early if the first pipe is closed. The others may be.
    """
    outcomes: queue.SimpleQueue[float | Exception] = queue.SimpleQueue()
    began = time.monotonic()

    def send(content: Content, open_outlet: Opener, is_first: bool) -> None:
        due = 0.0
        try:
            with open_outlet() as write:
                for due, data in packets(content, speed):
                    time.sleep(min(max(0.0, began + due / speed - time.monotonic()), 1e9))
                    write(data)
        except Exception as error:
            if is_first or not isinstance(error, BrokenPipeError):
                return outcomes.put(error)
        return outcomes.put(due)

    for place, outlet in enumerate(outlets):
        threading.Thread(target=send, args=(*outlet, not place), daemon=True).start()
    length = 0.0
    for _ in outlets:
        if isinstance(outcome := outcomes.get(), Exception):
            raise outcome
        length = max(length, outcome)
    return length
