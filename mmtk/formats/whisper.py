"""The JSON of Whisper and of the programs that run it: segments with their times, and perhaps timed words."""

import math
from typing import Any

from mmtk.core.errors import UserError
from mmtk.core.transcription import Label
from mmtk.formats.json_text import parse_json
from mmtk.formats.tiers import parse_seconds, tidy, timed_label

_PROBABILITIES = ("probability", "score", "confidence")


def parse_whisper(text: str, path: str) -> list[Label]:
    """A label for each word with its log probability, or for each segment whose words lack times."""
    try:
        return [label for label in map(_label, _spans(parse_json(text))) if label.name]
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        raise UserError(
            "is not Whisper's JSON: it needs text, or segments with start, end and text", path=path
        ) from None
    except UserError as error:
        raise error.at(path) from None


def _spans(result: Any) -> list[Any]:
    """Each program's layout, as Whisper's own."""
    if "transcription" in result:  # whisper.cpp
        listed = [(segment["text"], segment["offsets"]) for segment in result["transcription"]]
        return [{"text": text, "start": span["from"] / 1000, "end": span["to"] / 1000} for text, span in listed]
    if "chunks" in result:  # transformers, which gives no end to a chunk that the recording cuts off
        timed = [(chunk["text"], *chunk["timestamp"]) for chunk in result["chunks"]]
        return [{"text": text, "start": start, "end": start if end is None else end} for text, start, end in timed]
    # OpenAI's service lists the words beside the segments.
    if words := _timed_words(result):
        return words
    if result.get("segments") is None:
        return [{"text": word} for word in result["text"].split()]
    return [span for segment in result["segments"] for span in _timed_words(segment) or [segment]]


def _timed_words(part: Any) -> list[Any]:
    words = part.get("words") or []
    return words if all("start" in word and "end" in word for word in words) else []


def _label(span: Any) -> Label:
    name = tidy(span["word"] if "word" in span else span["text"])
    if len(span) == 1:
        return Label(name)
    label = timed_label(name, parse_seconds(str(span["start"])), parse_seconds(str(span["end"])))
    probability = next((span[key] for key in _PROBABILITIES if span.get(key) is not None), None)
    return label._replace(score=None if probability is None else math.log(min(1.0, max(1e-10, probability))))
