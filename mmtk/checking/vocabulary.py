"""Words that the dictionary lacks, and what is to be done with them."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from mmtk.batch.runner import Batch
from mmtk.checking.findings import Finding, Severity
from mmtk.checking.transcripts import Labels, in_labels
from mmtk.core.dictionary import Dictionary, Pronunciation, fold
from mmtk.core.errors import UserError, listing
from mmtk.core.transcription import Transcriptions
from mmtk.search.lexicon import CLOSING_WORD, GARBAGE, is_silence_mark

Guesses = dict[str, list[Pronunciation]]
_MOST_LISTED = 50


class Settled(NamedTuple):
    guesses: Guesses
    skipped: set[str]  # utterances


class SaidWords:
    """The words of some transcripts, against a dictionary."""

    def __init__(self, transcripts: Transcriptions, words: Labels, dictionary: Dictionary) -> None:
        self.transcripts, self.words, self.dictionary = transcripts, words, dictionary
        self.counts = Counter([label[0] for labels in words.values() for label in labels])
        self.unknown = Counter(
            {word: count for word, count in self.counts.items() if not (dictionary.lookup(word) or _is_mark(word))}
        )

    def at_first(self, word: str, cause: str, remedy: str) -> UserError:
        count = self.counts[word]
        cause = f"{word!r} ({'once' if count == 1 else f'{count:,} times'}) {cause}"
        return in_labels(self.transcripts, self._firsts[word], word, cause, remedy)

    def missing(self, severity: Severity = "error", names_models: bool = False) -> Finding:
        """The commonest first. With `names_models`, the dictionary is just the model's labels."""
        topic = "labels without a model" if names_models else "words without a pronunciation"
        lack = "has no model" if names_models else f"is not in {self.dictionary.path or 'the dictionaries'}"
        remedy = "correct it, or " + ("train on it" if names_models else "add it (mm-g2p can help), or choose --oov")

        def describe(word: str) -> UserError:
            return self.at_first(word, lack + spelling_hint(word, self.dictionary), remedy)

        return Finding(severity, topic, list(map(itemgetter(0), self.unknown.most_common())), describe)

    def require_most_known(self) -> None:
        if 2 * self.unknown.total() > self.counts.total():
            cause = f"lacks most words of the transcripts: {listing((w for w, _ in self.unknown.most_common()), 5)}"
            raise UserError(cause, path=self.dictionary.path, remedy="give the dictionary that goes with them")

    def look_alikes(self) -> Finding:
        """Words that are found only because the shapes of apostrophes do not matter."""

        def describe(word: str) -> UserError:
            odd = next(character for character in word if fold(character) != character.casefold())
            return self.at_first(word, f"has {_named(odd)}, which is read as '", "write ' for other programs' sake")

        folded = (word for word in self.counts if fold(word) != word.casefold() and word not in self.unknown)
        return Finding(
            "warning", "look-alike characters", [w for w in folded if w not in self.dictionary.entries], describe
        )

    def settle(
        self, policy: str | None, guess: Callable[[list[str]], Guesses], is_garbage: Callable[[str], bool], batch: Batch
    ) -> Settled:
        """`policy` is a value of --oov. Words that get neither a guess nor the garbage model are left unknown."""
        unknown = self.unknown
        if not unknown:
            return Settled({}, set())
        if policy == "fail":
            raise self.missing().as_error()
        if policy == "skip":
            skipped = {u for u, labels in self.words.items() if any(label.name in unknown for label in labels)}
            if len(skipped) == len(self.words):
                raise UserError(f"--oov skip leaves no utterance: {self.missing().as_error()}")
            _tell(batch, unknown, f"leave out {len(skipped):,} of {len(self.words):,} utterances")
            return Settled({}, skipped)
        guesses = {} if policy == "garbage" else guess(list(unknown))
        garbage = {word: [Pronunciation((GARBAGE,))] for word in unknown if word not in guesses and is_garbage(word)}
        _tell(batch, Counter({word: unknown[word] for word in guesses}), "get a guessed one")
        _tell(batch, Counter({word: unknown[word] for word in garbage}), f"get the garbage model {GARBAGE}")
        return Settled(guesses | garbage, set())

    @cached_property
    def _firsts(self) -> dict[str, str]:
        return {label.name: utterance for utterance, labels in reversed(list(self.words.items())) for label in labels}


def spelling_hint(word: str, dictionary: Dictionary) -> str:
    """The nearest entry, and the characters that may only look like that entry's."""
    nearest = dictionary.near_words.find(word)
    hints = [] if nearest is None else [f"nearest: {nearest!r}"]
    hints += [f"it has {_named(odd)}" for odd in _odd_characters(word, nearest or "")][:1]
    hints += [f"the entry has {_named(odd)}" for odd in _odd_characters(nearest or "", word)][:1]
    return f" ({'; '.join(hints)})" if hints else ""


def _odd_characters(word: str, other: str) -> Iterator[str]:
    plain = other.casefold()
    return (c for c in dict.fromkeys(word) if c.casefold() not in plain and (not c.isascii() or c == "`"))


def _named(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()


def _is_mark(word: str) -> bool:
    return is_silence_mark(word) or word == CLOSING_WORD


def _tell(batch: Batch, words: Counter[str], fate: str) -> None:
    if words:
        counted = listing((f"{word} ({count})" for word, count in words.most_common()), _MOST_LISTED)
        batch.say(f"warning: words without a pronunciation {fate}: {counted}")
