"""Results as labels, in the forms that -m, -f and -o choose."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mmtk.core.lattice import Lattice
from mmtk.core.phone_names import base_phone
from mmtk.core.quick_labels import make_label
from mmtk.core.transcription import Label
from mmtk.formats.lattice import untagged
from mmtk.formats.literal_dictionary import LiteralDictionary
from mmtk.htk.command import Command
from mmtk.search.lattice_paths import best_paths

RESULT_FLAGS = {
    "i": "s  write the results into this MLF",
    "l": "s  folder for label and lattice files",
    "o": "s  N)ormalise scores, C)entre times, strip conte(X)ts; no S)cores, T)imes, W)ords, M)odels",
    "p": "f  added to the score of each word [0]",
    "q": "s  fields of lattices: words on (A)rcs, t)imes, v)ariants, a)coustic, l)anguage, p(r)onunciation",
    "r": "f  scale of pronunciation probabilities [1]",
    "s": "f  scale of the grammar [1]",
    "y": "s  extension of new label files [rec]",
}
# d, m and n concern alignments within words, which these lattices do not hold.
LATTICE_FIELDS = "Atvalrdmn"
# Stands among the states for a model that took no frame.
SKIPPED = ""


class Word(NamedTuple):
    """A word of a result. `label` has its whole score, of which `language` is the grammar's and the penalty."""

    label: Label
    language: float
    details: Sequence[Label] = ()


class ResultLabels:
    def __init__(self, command: Command, dictionary: LiteralDictionary, physical: Mapping[str, str]) -> None:
        self._dictionary, self._physical, self._form = dictionary, physical, command.letters("o", "NCSTWMX")
        self._models, self._states = (command.has(flag) and command.name == "HVite" for flag in "mf")
        self._output = cache(self._find_output)

    def __call__(self, words: Sequence[Word], period: int) -> list[Label]:
        if self._models or self._states:
            labels = self._without_skips(label for word in words for label in self._labels(word))
        else:
            labels = [make_label((name, *word[0][1:])) for word in words if (name := self._output(word[0][0]))]
        return [self._formed(label, period) for label in labels] if self._form else labels

    def _find_output(self, word: str) -> str:
        name, variant = untagged(word)
        listed = self._dictionary.require(name)
        output = listed[min(variant, len(listed)) - 1].output
        return name if output is None else output

    def _without_skips(self, details: Iterable[Label]) -> list[Label]:
        labels: list[Label] = []
        for label in details:
            if label.name != SKIPPED:
                labels.append(label)
            elif labels and not self._models:
                labels[-1] = labels[-1]._replace(score=(labels[-1].score or 0.0) + (label.score or 0.0))
        return labels

    def _labels(self, word: Word) -> Iterator[Label]:
        named, model = [] if "W" in self._form else [(untagged(word.label.name)[0], word.language)], ""
        for own, start, end, score, levels in word.details if self._models else _with_entries(word.details):
            if own == SKIPPED:
                yield Label(own, start, end, score)
                continue
            if not self._states:
                own = self._model(own)
            elif levels:
                model = self._model(levels[0][0])
                levels = ((model, levels[0][1]),) * (self._models and "M" not in self._form)
            own = f"{model}[{own[1:]}]" if self._states and not self._models else own
            yield Label(own, start, end, score, (*levels, *named))
            named = []

    def _model(self, logical: str) -> str:
        return base_phone(self._physical[logical]) if "X" in self._form else self._physical[logical]

    def _formed(self, label: Label, period: int) -> Label:
        (name, start, end, score, levels), form = label, self._form
        if start is not None and end is not None:
            score = score / max((end - start) // period, 1) if score and "N" in form else score
            start, end = (start + period // 2, end - period // 2) if "C" in form and end > start else (start, end)
        if "S" in form:
            score, levels = None, tuple((own, None) for own, _ in levels)
        return Label(name, None, None, score, levels) if "T" in form else Label(name, start, end, score, levels)


def _with_entries(states: Sequence[Label]) -> Iterator[Label]:
    """Where no model's score is shown, that of entering it counts like a skip, and so goes to the state before."""
    firsts = [index for index, state in enumerate(states) if state.levels]
    for own in (states[first:end] for first, end in zip(firsts, [*firsts[1:], len(states)], strict=True)):
        yield Label(SKIPPED, score=(own[0].levels[0][1] or 0.0) - sum(state.score or 0.0 for state in own))
        yield from own


def distinct_paths(lattice: Lattice, count: int) -> tuple[list[np.ndarray], int]:
    """Of the best paths, those that differ in more than pronunciations; and how many there were of all."""
    paths, names = best_paths(lattice, count), [untagged(word)[0] for word in lattice.words]
    firsts: dict[tuple[str, ...], np.ndarray] = {}
    for path in paths:
        words = lattice.links.words[path]
        firsts.setdefault(tuple(names[word] for word in words[lattice.spoken[words]].tolist()), path)
    return list(firsts.values()), len(paths)


def words_on(lattice: Lattice, path: np.ndarray) -> Iterator[Word]:
    """The score of a link without a word goes to the next word."""
    links, times = lattice.links.take(path), lattice.times.tolist()
    own = lattice._replace(links=links)
    total = language = 0.0
    rows = zip(*(column.tolist() for column in (*links[:3], own.scores, own.scores - links.acoustic)), strict=True)
    for source, target, word, score, rest in rows:
        total, language = total + score, language + rest
        if lattice.spoken[word]:
            yield Word(Label(lattice.words[word], times[source], times[target], total), language)
            total = language = 0.0
