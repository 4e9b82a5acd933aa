"""NIST's time-marked words: `recording channel start duration word [confidence]`, in seconds."""

import math
import re
from collections import Counter, defaultdict
from operator import itemgetter

from mmtk.core.errors import UserError, excerpt
from mmtk.core.faults import carry_on
from mmtk.core.transcription import Label, Transcription
from mmtk.formats.text import numbered_lines, parse_number
from mmtk.formats.tiers import format_seconds, parse_seconds, spans_of

_LEAST_CONFIDENCE = 1e-10
_FIRST_LINE = re.compile(r"(?:\s*;;.*\n)*\s*\S+[ \t]+\S+(?:[ \t]+\d+\.\d+){2}[ \t]+\S")
_TAGS = re.compile(r"(?<=[^\\]);.*")


def is_ctm(text: str) -> bool:
    return _FIRST_LINE.match(text) is not None


def parse_ctm(text: str, path: str) -> dict[str, list[Label]]:
    """A recording with several channels gives the ids RECORDING-CHANNEL. A confidence becomes a log score."""
    channels: dict[tuple[str, str], list[Label]] = defaultdict(list)
    for number, line in numbered_lines(text):
        if line.startswith(";;"):
            continue
        try:
            fields = line.split()
            if len(fields) < 5:
                raise UserError(f"expected `recording channel start duration word`, not {excerpt(line)}")
            start, word = parse_seconds(fields[2]), fields[4]
            word = _TAGS.sub("", word).replace("\\;", ";") if ";" in word else word
            has_confidence = len(fields) > 5 and fields[5].upper() != "NA"
            score = _score(parse_number(fields[5], "a confidence")) if has_confidence else None
            channels[fields[0], fields[1]].append(Label(word, start, start + parse_seconds(fields[3]), score))
        except UserError as error:
            carry_on(error.at(path, number))
    counts = Counter(recording for recording, _ in channels)
    by_id = {key[0] if counts[key[0]] == 1 else "-".join(key): labels for key, labels in channels.items()}
    if len(by_id) < len(channels):
        raise UserError("a recording is named like a channel of another", path=path, remedy="rename it")
    return {utterance: sorted(labels, key=itemgetter(1)) for utterance, labels in by_id.items()}


def _score(confidence: float) -> float:
    """Some recognisers write the log already."""
    return confidence if confidence < 0 else math.log(max(confidence, _LEAST_CONFIDENCE))


def format_ctm(entries: list[tuple[str, Transcription]], confidences: bool = False) -> str:
    """Sorted, as sclite wants it. The ids X-A and X-B together are two channels of X; any other is on channel 1."""
    ids, lines = {utterance for utterance, _ in entries}, []
    for utterance, transcription in sorted(entries, key=itemgetter(0)):
        recording, _, channel = utterance.rpartition("-")
        paired = channel in ("A", "B") and {f"{recording}-A", f"{recording}-B"} <= ids
        head, labels = f"{recording} {channel}" if paired else f"{utterance} 1", transcription[0]
        if spaced := [name for name in {utterance, *(label.name for label in labels)} if name.split() != [name]]:
            cause = f"{excerpt(min(spaced))} has a space in it, which CTM cannot express"
            raise UserError(cause, remedy="part a label's words with mm-label-edit --split-words")
        for (start, end, name), label in zip(spans_of(labels), labels, strict=True):
            known = confidences and label.score is not None
            confidence = f" {math.exp(min(label.score or 0, 0)):.6g}" if known else ""
            word = name.replace(";", "\\;")
            lines.append(f"{head} {format_seconds(start)} {format_seconds(end - start)} {word}{confidence}\n")
    return "".join(lines)
