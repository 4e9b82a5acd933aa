"""A language model as the search uses it: n-grams over words, or over classes of words."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from mmtk.batch.cache import cached_arrays
from mmtk.core.dictionary import fold
from mmtk.core.errors import UserError, nearest
from mmtk.core.faults import collected_faults, refuse
from mmtk.core.ngram import NgramModel, NgramOrder
from mmtk.core.transcription import SENTENCE_END, UNKNOWN_WORD
from mmtk.formats.arpa import read_arpa
from mmtk.formats.word_classes import Member, read_word_classes
from mmtk.language.automaton import Automaton, compile_automaton

# ARPA files write -99 for words that are never predicted.
_NEVER = -200.0


class LanguageModel:
    def __init__(self, words: list[str], automaton: Automaton, members: Mapping[str, Member] | None = None) -> None:
        self.words, self.automaton, self.members = words, automaton, members or {}
        self._numbers = {word: number for number, word in enumerate(words)}
        self.sentence_end = self._numbers.get(SENTENCE_END, self._numbers.get("!EXIT", -1))
        self.unknown = _unknown_word(words)
        for name, _ in self.members.values():
            if name not in self._numbers:
                raise UserError(f"the language model lacks the class {name!r}{nearest(name, words)}")

    @cached_property
    def _folded(self) -> dict[str, str]:
        return {fold(word): word for word in self.vocabulary()}

    def vocabulary(self) -> list[str]:
        names = {name for name, _ in self.members.values()} | {self.words[self.unknown]}
        return list(dict.fromkeys([*(word for word in self.words if word not in names), *self.members]))

    def meaning(self, word: str) -> tuple[int, float]:
        """What the n-grams know the word as, and its log probability within that."""
        if word not in self._numbers and word not in self.members:
            word = self._folded.get(fold(word), self.words[self.unknown])
        name, log_probability = self.members.get(word, (word, 0.0))
        return self._numbers[name], log_probability


def compile_language_model(ngrams: NgramModel) -> LanguageModel:
    """A model that gives the unknown word no probability gives it that of its rarest word."""
    words, (grams, logs, backoffs) = ngrams.words, ngrams.orders[0]
    rarest = logs[logs > _NEVER].min(initial=0)
    if (unknown := _unknown_word(words)) < 0:
        grams, logs = np.append(grams, [[len(words)]], axis=0), np.append(logs, rarest)
        words, backoffs = [*words, UNKNOWN_WORD], np.append(backoffs, 0)
    elif logs[unknown] <= _NEVER:
        logs = np.where(grams[:, 0] == unknown, rarest, logs)
    return LanguageModel(
        words, compile_automaton(NgramModel(words, [NgramOrder(grams, logs, backoffs), *ngrams.orders[1:]]))
    )


def load_language_model(path: str, classes: str | None = None) -> LanguageModel:
    def compiled() -> dict[str, np.ndarray]:
        with collected_faults() as faults:
            model = compile_language_model(read_arpa(path))
        # What was read past a fault must not reach the cache.
        refuse(fault.at(path) for fault in faults)
        words = np.frombuffer("\0".join(model.words).encode(), np.uint8)
        return {"words": words, **{name: np.atleast_1d(part) for name, part in model.automaton._asdict().items()}}

    arrays = cached_arrays(path, ("words", *Automaton._fields), compiled)
    automaton = Automaton(int(arrays["start"][0]), *(arrays[name] for name in Automaton._fields[1:]))
    try:
        members = read_word_classes(classes) if classes else None
        return LanguageModel(arrays["words"].tobytes().decode().split("\0"), automaton, members)
    except UserError as error:
        raise error.at(classes or path) from None


def _unknown_word(words: list[str]) -> int:
    return next((words.index(name) for name in (UNKNOWN_WORD, "<UNK>", "<Unk>", "!!UNK") if name in words), -1)
