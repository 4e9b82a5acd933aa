"""Transcriptions: timed, scored labels with alternatives."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from mmtk.core.errors import UserError
from mmtk.core.near_names import NearNames
from mmtk.core.wildcards import is_wild, matches

SENTENCE_START, SENTENCE_END, UNKNOWN_WORD = "<s>", "</s>", "<unk>"
# In networks and lattices, where nothing is said.
NULL_WORD = "!NULL"


class Label(NamedTuple):
    name: str
    start: int | None = None
    end: int | None = None
    score: float | None = None
    # HTK's auxiliary labels, each with its score: the phone and the word that begin with a state, say.
    levels: tuple[tuple[str, float | None], ...] = ()


# Alternatives, best first. There is always one, which may be empty.
Transcription = list[list[Label]]


class Transcriptions:
    """Transcriptions by utterance id. An id with * or ? is a pattern for the utterances that have no own entry."""

    def __init__(self, by_id: dict[str, Transcription], path: str = "", files: dict[str, str] | None = None) -> None:
        """`files` are those of the utterances that were not read from `path` itself."""
        self.by_id, self.path, self.files = by_id, path, files or {}
        self._patterns = [key for key in by_id if is_wild(key)]

    def __iter__(self) -> Iterator[str]:
        return (key for key in self.by_id if not is_wild(key))

    def get(self, utterance: str) -> Transcription | None:
        found = self.by_id.get(utterance)
        if found is None:
            matching = (p for p in self._patterns if matches(utterance, p))
            return next((self.by_id[pattern] for pattern in matching), None)
        return found

    def best(self, utterance: str) -> list[Label]:
        found = self.get(utterance)
        if found is None:
            raise self.missing(utterance)
        return found[0]

    def missing(self, utterance: str, near: NearNames | None = None) -> UserError:
        remedy = f"write {utterance}.lab or {utterance}.txt" if self.files else f'add "*/{utterance}.lab"'
        cause = f"no entry for {utterance!r}{(near or self._near_ids).remark(utterance)}"
        return UserError(cause, path=self.path, remedy=f"{remedy} or leave the file out")

    def file_of(self, utterance: str) -> str:
        return self.files.get(utterance, self.path)

    @cached_property
    def _near_ids(self) -> NearNames:
        return NearNames(self.by_id)


def interval_of(label: Label) -> tuple[int, int] | None:
    return None if label.start is None or label.end is None else (label.start, label.end)


def passages(labels: list[Label]) -> list[tuple[tuple[int, int] | None, list[str]]]:
    """Runs of words with the same interval, or with none."""
    return [(interval, [label.name for label in run]) for interval, run in groupby(labels, interval_of)] or [(None, [])]
