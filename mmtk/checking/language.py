"""A language model or a grammar against the dictionary and the transcripts."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from mmtk.checking.findings import Finding, Severity
from mmtk.checking.transcripts import in_labels
from mmtk.checking.vocabulary import SaidWords, spelling_hint
from mmtk.core.dictionary import Dictionary, fold
from mmtk.core.errors import UserError
from mmtk.core.near_names import NearNames
from mmtk.core.network import NO_WORD, WordNetwork
from mmtk.formats.places import places_in
from mmtk.search.lexicon import is_silence_mark


def unpronounced(words: Iterable[str], dictionary: Dictionary, path: str, severity: Severity) -> Finding:
    def describe(word: str) -> UserError:
        cause = f"{word!r} has no pronunciation{spelling_hint(word, dictionary)}"
        return UserError(cause, path=path, line=places_in(path).of_word(word), remedy="add it to the dictionary")

    missing = [word for word in words if not (is_silence_mark(word) or dictionary.lookup(word))]
    return Finding(severity, f"words of {path} without a pronunciation", missing, describe)


def unrecognisable(said: SaidWords, vocabulary: list[str], path: str) -> Finding:
    known = set(map(fold, vocabulary))
    strangers = [word for word, _ in said.counts.most_common() if not (fold(word) in known or is_silence_mark(word))]
    near = NearNames(vocabulary if strangers else ())

    def describe(word: str) -> UserError:
        return said.at_first(word, f"is not in {path}{near.remark(word)}", "add it, or it can never be recognised")

    share = sum(said.counts[word] for word in strangers) / max(said.counts.total(), 1)
    return Finding("warning", f"words that {path} lacks, {share:.1%} of those said", strangers, describe)


def ungrammatical(said: SaidWords, network: WordNetwork, path: str) -> Finding:
    """Transcripts of the grammar's own words, in an order that it does not allow."""
    walker, known, stuck = _Walker(network), set(map(fold, network.words)), {}
    for utterance, labels in said.words.items():
        words = [label.name for label in labels if not is_silence_mark(label.name)]
        if words and known.issuperset(map(fold, words)) and (place := walker.stuck_at(words)) is not None:
            stuck[utterance] = words[place] if place < len(words) else None

    def describe(utterance: str) -> UserError:
        word = stuck[utterance]
        cause = f"in {utterance!r}, {path} allows no {'end' if word is None else repr(word)} at that point"
        return in_labels(said.transcripts, utterance, word, cause, "extend the grammar, if it should be recognised")

    return Finding("warning", "transcripts outside the grammar", stuck, describe)


class _Walker:
    def __init__(self, network: WordNetwork) -> None:
        names = [None if is_silence_mark(word) else fold(word) for word in network.words]
        self._targets: dict[tuple[int, str | None], list[int]] = defaultdict(list)
        for source, target, word, _ in network.arcs:
            self._targets[source, None if word == NO_WORD else names[word]].append(target)
        self._start, self._end = self._closure([network.start]), network.end
        self._after = lru_cache(1 << 14)(self._step)

    def stuck_at(self, words: list[str]) -> int | None:
        """The place of the first word that cannot follow, or the number of words if no sentence ends there."""
        nodes = self._start
        for place, word in enumerate(words):
            if not (nodes := self._after(nodes, fold(word))):
                return place
        return None if self._end in nodes else len(words)

    def _step(self, nodes: frozenset[int], word: str) -> frozenset[int]:
        return self._closure([target for node in nodes for target in self._targets.get((node, word), ())])

    def _closure(self, waiting: list[int]) -> frozenset[int]:
        reached = set()
        while waiting:
            if (node := waiting.pop()) not in reached:
                reached.add(node)
                waiting += self._targets.get((node, None), ())
        return frozenset(reached)
