"""Transcripts that lie beside their recordings: ID.txt, ID.lab or a tier of ID.TextGrid."""

import os
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import islice

from mmtk.core.errors import UserError
from mmtk.core.faults import carry_on
from mmtk.core.transcription import Label, Transcription, Transcriptions
from mmtk.formats.audacity import is_audacity
from mmtk.formats.label_files import read_any_labels
from mmtk.formats.labels import read_labels
from mmtk.formats.script import Source
from mmtk.formats.text import read_text, utterance_id

_SUFFIXES = (".txt", ".lab", ".textgrid", ".eaf")
_TIMED_LINE = re.compile(r"\s*\d+\s+\d+\s+\S")


class NoTranscripts(UserError):
    pass


def read_transcripts(labels: str | None, tier: str | None, sources: Sequence[Source]) -> Transcriptions:
    """From `labels`, a file or a folder, or else from beside the recordings."""
    if labels and not os.path.isdir(labels):
        return read_labels(f"{labels}:{tier}" if tier else labels)
    texts_in = cache(_texts_in)
    by_id: dict[str, Transcription] = {}
    paths = {}
    for source in sources:
        found = texts_in(labels or os.path.dirname(source.path) or ".", labels is not None)
        for suffix in _SUFFIXES[2 * bool(tier) :]:
            if path := found.get((source.id if labels else utterance_id(source.path), suffix)):
                by_id[source.id], paths[source.id] = [[]], path
                try:
                    by_id[source.id] = _read(path, suffix, tier)
                except UserError as error:
                    carry_on(error.at(path))
                break
    if labels and not by_id:
        return read_labels(labels)
    if not by_id:
        if not os.path.exists(sources[0].path):
            raise NoTranscripts("there is no such file or folder", path=sources[0].path)
        remedy = "put its words in a .txt, .lab or .TextGrid file of the same name, or give -I"
        raise NoTranscripts("has no transcript beside it", path=sources[0].path, remedy=remedy)
    return Transcriptions(by_id, labels or "beside the recordings", paths)


def _texts_in(folder: str, recursive: bool) -> dict[tuple[str, str], str]:
    # A recording in a folder that does not exist is reported when it is read.
    places = islice(os.walk(folder), None if recursive else 1)
    paths = sorted(os.path.join(place, name) for place, _, names in places for name in names)
    found: dict[tuple[str, str], str] = {}
    for path in paths:
        key = utterance_id(path), os.path.splitext(path)[1].lower()
        if key[1] in _SUFFIXES and found.setdefault(key, path) != path:
            carry_on(UserError(f"has the same utterance id as {found[key]}", path=path, remedy="keep one"))
    return found


def _read(path: str, suffix: str, tier: str | None) -> Transcription:
    if suffix in _SUFFIXES[:2]:
        text = read_text(path)
        if not (is_audacity(text[:1000]) if suffix == ".txt" else _TIMED_LINE.match(text)):
            # TIMIT's texts start with the first and last sample.
            return [[Label(word) for word in unicodedata.normalize("NFC", re.sub(r"\A0 \d{4,} ", "", text)).split()]]
    return next(iter(read_any_labels(path, [tier] if tier else ()).by_id.values()))
