"""Transcripts with a line for each utterance: Kaldi's `id words` and NIST's or Sphinx's `words (id)`."""

import re

from mmtk.core.errors import UserError
from mmtk.core.faults import carry_on
from mmtk.core.transcription import SENTENCE_END, SENTENCE_START, Label, Transcription, Transcriptions
from mmtk.formats.labels import is_mlf, parse_mlf
from mmtk.formats.text import numbered_lines, read_words

_TRAILING_ID = re.compile(r"(.*)\(([^()\s]+)\)")


def parse_transcripts(text: str, path: str) -> Transcriptions:
    lines = list(numbered_lines(text))
    ids_last = all(_TRAILING_ID.fullmatch(line) for _, line in lines)
    by_id: dict[str, Transcription] = {}
    for number, line in lines:
        found = _TRAILING_ID.fullmatch(line) if ids_last else None
        utterance, *words = [found[2], *found[1].split()] if found else line.split()
        if utterance in by_id:
            carry_on(UserError(f"a second line for {utterance!r}", path=path, line=number, remedy="keep one"))
        by_id[utterance] = [[Label(word) for word in _spoken(words)]]
    return Transcriptions(by_id, path)


def format_transcript(utterance: str, transcription: Transcription, id_last: bool) -> str:
    words = [label.name for label in transcription[0]]
    if spaced := [field for field in (utterance, *words) if len(field.split()) != 1]:
        raise UserError(f"{spaced[0]!r} has a space in it, which this format cannot express")
    return " ".join([*words, f"({utterance})"] if id_last else [utterance, *words]) + "\n"


def read_sentences(path: str) -> list[list[str]]:
    """The words of each line of a text, or of each entry of an MLF."""
    text = read_words(path)
    if is_mlf(text):
        return [_spoken([label.name for label in entry[0]]) for entry in parse_mlf(text, path).by_id.values()]
    sentences = list(filter(None, map(str.split, text.split("\n"))))
    return list(map(_spoken, sentences)) if SENTENCE_START in text or SENTENCE_END in text else sentences


def _spoken(words: list[str]) -> list[str]:
    return [word for word in words if word not in (SENTENCE_START, SENTENCE_END)]
