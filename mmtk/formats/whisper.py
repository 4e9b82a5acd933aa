"""The JSON that Whisper and WhisperX write: segments with their times, and perhaps the times of their words."""

import math
from typing import Any

from mmtk.core.errors import UserError
from mmtk.core.transcription import Label
from mmtk.formats.json_text import parse_json
from mmtk.formats.tiers import parse_seconds, tidy, timed_label


def parse_whisper(text: str, path: str) -> list[Label]:
    """A label for each word with its log probability, or for each segment whose words lack times."""
    try:
        labels = []
        for segment in parse_json(text)["segments"]:
            words = segment.get("words") or []
            if words and all("start" in word and "end" in word for word in words):
                labels += [_label(word, word["word"], word.get("probability", word.get("score"))) for word in words]
            else:
                labels.append(_label(segment, segment["text"], None))
        return [label for label in labels if label.name]
    except (LookupError, TypeError, AttributeError, ValueError):
        raise UserError("is not Whisper's JSON: it needs segments with start, end and text", path=path) from None
    except UserError as error:
        raise error.at(path) from None


def _label(span: Any, text: str, probability: float | None) -> Label:
    label = timed_label(tidy(text), parse_seconds(str(span["start"])), parse_seconds(str(span["end"])))
    return label._replace(score=None if probability is None else math.log(min(1.0, max(1e-10, probability))))
