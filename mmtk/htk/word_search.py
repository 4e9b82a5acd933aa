"""HVite's searches. Words are tagged with the numbers of their pronunciations, which HTK's results keep apart."""

import math

import numpy as np

from mmtk.core.dictionary import Dictionary
from mmtk.core.errors import UserError
from mmtk.core.hmmset import HmmSet
from mmtk.core.network import WordNetwork
from mmtk.core.transcription import NULL_WORD, Label
from mmtk.formats.lattice import tagged, untagged
from mmtk.formats.literal_dictionary import LiteralDictionary
from mmtk.hmm.gaussians import Gaussians
from mmtk.htk.command import Command
from mmtk.htk.result_labels import SKIPPED, Word
from mmtk.language.automaton import no_language_model
from mmtk.search.context_names import ContextNames, CrossWordNames
from mmtk.search.graph import UnitArcs, build_graph
from mmtk.search.lexicon import Habits, Lexicon, Spelling
from mmtk.search.options import Pruning
from mmtk.search.paths import DetailedLabels, mark_junctions, word_labels
from mmtk.search.tokens import Task
from mmtk.search.transcripts import transcript_network
from mmtk.search.viterbi import Search, Step

ANY_VARIANT = 0


class LiteralLexicon(Lexicon):
    """The dictionary as it stands, expanded by HTK's rules. A word without a tag closes a network, and is empty."""

    def __init__(self, command: Command, hmms: HmmSet, dictionary: LiteralDictionary) -> None:
        super().__init__(hmms.units, Dictionary({}, dictionary.path), None, None, Habits(scale=command.number("r", 1)))
        self._literal, self.tree = dictionary, None
        force, left, right, crosses = (
            command.switch(name, False, "HNET")
            for name in ("FORCECXTEXP", "FORCELEFTBI", "FORCERIGHTBI", "ALLOWXWRDEXP")
        )
        force, sides = force or left or right, "L" if left else "R" if right else "LR"
        strict, self.naming = self.naming and self.naming.limited(sides, False), None
        if strict and command.switch("ALLOWCXTEXP", True, "HNET") and (force or not self._is_closed(None)):
            self.naming = strict if force else strict.limited(sides, True)
            if crosses and (force or not self._is_closed(strict)):
                self.tree = CrossWordNames(self.naming)

    def _is_closed(self, naming: ContextNames | None) -> bool:
        said = (own.phones for listed in self._literal.values() for own in listed)
        return all(self.units.keys() >= set(naming.within_word(phones) if naming else phones) for phones in said)

    def spell(self, word: str) -> list[Spelling]:
        if word not in self._known:
            name, wanted = untagged(word)
            if name == word:
                return [Spelling(NULL_WORD, "", (), (), 0.0)]
            self._known[word] = [
                Spelling(
                    tag := tagged(name, variant), tag, *self.models_for(name, own.phones), math.log(own.probability)
                )
                for variant, own in enumerate(self._literal.require(name), 1)
                if wanted in (ANY_VARIANT, variant)
            ]
        return self._known[word]

    def log_probability(self, word: str) -> float:
        """Of a word's pronunciation, before it is scaled."""
        return self.spell(word)[0].log_probability


def with_tags(network: WordNetwork) -> WordNetwork:
    return network._replace(words=[tagged(word, ANY_VARIANT) for word in network.words])


class _WithSkips(DetailedLabels):
    """A model that was skipped has no states, but its score counts."""

    def _state_labels(self, phone: Label, steps: list[Step], period: int) -> list[Label]:
        return super()._state_labels(phone, steps, period) or [
            phone._replace(name=SKIPPED, levels=((phone.name, phone.score),))
        ]


class Alignments:
    """Aligns recordings with a batch of transcripts, at the level of words, phones or states."""

    def __init__(
        self, transcripts: list[list[str]], lexicon: LiteralLexicon, units: UnitArcs, level: str, pruning: Pruning
    ) -> None:
        self._lexicon, self._level, self._pruning = lexicon, level, pruning
        self._network, self._starts, self._ends = transcript_network(transcripts, lexicon)
        self._graph = build_graph(self._network, units, mark_junctions(self._network, level), np.array(self._ends))
        self._detailed = None if level == "word" else _WithSkips(self._network, units, level == "state")
        self._search: Search | None = None

    def __call__(self, index: int, frames: np.ndarray, period: int, gaussians: Gaussians) -> list[Word] | None:
        search = self._search
        if search is None or search.task.gaussians is not gaussians:
            task = Task(self._graph, gaussians, no_language_model(), 0.0, self._level == "state")
            self._search = search = search or Search(task)
            search.task = task
        try:
            path = search.best_path(frames, self._starts[index], self._ends[index], self._pruning, "its transcript")
        except UserError:
            return None
        if self._detailed is None:
            return [Word(label, 0.0) for label in word_labels(path, self._network, period)]
        groups: list[list[Label]] = []
        for label in self._detailed(path, period):
            groups += [[]] * (len(label.levels) == 1 + (self._level == "state") or not groups)
            groups[-1].append(label)
        return list(map(self._word, groups))

    def _word(self, labels: list[Label]) -> Word:
        """The search pays for a pronunciation in its first phone, and HTK does not show that there."""
        first = labels[0]
        *phone, (word, _) = first.levels
        phones = [label.levels[0][1] for label in labels if label.levels] if phone else [x.score for x in labels]
        paid = self._lexicon.habits.scale * self._lexicon.log_probability(word)
        if phone:
            first = first._replace(levels=((phone[0][0], (phone[0][1] or 0.0) - paid),))
        else:
            first = first._replace(score=(first.score or 0.0) - paid, levels=())
        return Word(Label(word, first.start, labels[-1].end, sum(filter(None, phones))), 0.0, [first, *labels[1:]])
