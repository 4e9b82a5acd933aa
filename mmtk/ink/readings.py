"""What a handwritten label was taken to be, what it really was, and the tables that hold them."""

from collections.abc import Iterable
from typing import NamedTuple

from mmtk.core.errors import UserError
from mmtk.core.transcription import Label
from mmtk.formats.results import format_row, read_rows
from mmtk.formats.text import parse_number
from mmtk.ink.spellings import MEANS, tidy
from mmtk.language.g2p.model import Phones

Span = tuple[int, int]
_TRUTH_COLUMNS = ("meeting", "start", "end", "written", "expansion", "said_start", "said_end")
_READING_COLUMNS = (
    *_TRUTH_COLUMNS,
    *("source", "confidence", "coherence", "enrolled", "pronunciations", "before_late_speech"),
)


class Truth(NamedTuple):
    meeting: str
    start: int
    end: int
    written: str
    expansion: str = ""  # of an abbreviation
    said: Span | None = None

    @property
    def term(self) -> str:
        return self.expansion or self.written


class Reading(NamedTuple):
    written: str
    expansion: str = ""
    said: Span | None = None
    source: str = "ink"  # the strongest evidence
    confidence: float = 0.0
    coherence: float = 0.0
    enrolled: bool = False
    pronunciations: tuple[Phones, ...] = ()
    # The spelling that stood until speech long after the ink changed the reading.
    before_late_speech: str = ""
    role: str = ""  # from a carrier phrase

    @property
    def term(self) -> str:
        return self.expansion or self.written


class Placed(NamedTuple):
    meeting: str
    start: int
    end: int
    reading: Reading

    def as_label(self) -> Label:
        levels = ((MEANS + self.reading.expansion, None),) if self.reading.expansion else ()
        return Label(self.reading.written, self.start, self.end, None, levels)


def format_truths(truths: Iterable[Truth]) -> str:
    return "".join(map(format_row, [_TRUTH_COLUMNS, *((*truth[:5], *(truth.said or ("", ""))) for truth in truths)]))


def format_readings(readings: Iterable[Placed]) -> str:
    rows = (
        (meeting, start, end, r.written, r.expansion, *(r.said or ("", "")), r.source)
        + (f"{r.confidence:.4f}", f"{r.coherence:.3f}", "yes" if r.enrolled else "no")
        + (", ".join(map(" ".join, r.pronunciations)), r.before_late_speech)
        for meeting, start, end, r in readings
    )
    return "".join(map(format_row, [_READING_COLUMNS, *rows]))


def read_truths(path: str) -> list[Truth]:
    return read_rows(path, _TRUTH_COLUMNS, _truth)


def read_readings(path: str) -> list[Placed]:
    return read_rows(path, _READING_COLUMNS, _placed)


def _span(start: str, end: str) -> Span:
    if not (start.isdecimal() and end.isdecimal() and len(start + end) < 38 and int(start) <= int(end)):
        raise UserError("a start and an end should be whole numbers of 100 ns, in that order")
    return int(start), int(end)


def _truth(*cells: str) -> Truth:
    meeting, start, end, written, expansion, *said = cells[: len(_TRUTH_COLUMNS)]
    return Truth(meeting, *_span(start, end), tidy(written), tidy(expansion), _span(*said) if any(said) else None)


def _placed(*cells: str) -> Placed:
    truth = _truth(*cells)
    source, confidence, coherence, enrolled, pronunciations, before = cells[len(_TRUTH_COLUMNS) :]
    scores = parse_number(confidence, "the confidence"), parse_number(coherence, "the coherence")
    variants = tuple(tuple(variant.split()) for variant in pronunciations.split(", ") if variant)
    reading = Reading(truth.written, truth.expansion, truth.said, source, *scores, enrolled == "yes", variants, before)
    return Placed(truth.meeting, truth.start, truth.end, reading)
