"""From a path through a graph to timed labels at the level of words, phones or states."""

import numpy as np

from mmtk.core.quick_labels import make_label
from mmtk.core.transcription import Label
from mmtk.search.graph import ENDS_SPOKEN_WORD, RECORDED, Marks, UnitArcs, state_places
from mmtk.search.traces import named_junction
from mmtk.search.unit_network import NO_MARK, UnitNetwork
from mmtk.search.viterbi import Step


def mark_junctions(network: UnitNetwork, level: str = "word", lm_words: dict[str, int] | None = None) -> Marks:
    junctions, table = network.junctions, network.table
    # The extra elements are for the junctions that name no spelling.
    silent = np.array([s is table.pause or s.is_silence for s in table.spellings] + [False])[junctions.spellings]
    recorded = junctions.boundaries | ((junctions.units != NO_MARK) & (level != "word"))
    scored = [NO_MARK if s is table.pause else (lm_words or {}).get(s.word, NO_MARK) for s in table.spellings]
    return Marks(
        recorded * RECORDED + (junctions.boundaries & ~silent) * ENDS_SPOKEN_WORD,
        np.append(table.vocabulary()[1], NO_MARK)[junctions.spellings],
        np.array([*scored, NO_MARK])[junctions.spellings],
    )


def word_steps(path: list[Step], network: UnitNetwork) -> list[Step]:
    """Of a path with phones or states, only where words are named and where they end."""
    boundaries = network.junctions.boundaries
    return [step for step in path if step.node < 0 or (step.node < len(boundaries) and boundaries[step.node])]


def word_labels(path: list[Step], network: UnitNetwork, period: int) -> list[Label]:
    """A word's score runs from the end of whatever came before it, so it includes its language-model score."""
    labels, spellings, named = [], network.table.spellings, network.junctions.spellings.item
    start, reached, steps = 0, 0.0, iter(path)
    for naming, (_, frame, score, _) in zip(steps, steps, strict=True):
        if output := spellings[named(named_junction(naming[0]))].output:
            labels.append(make_label((output, start * period, frame * period, score - reached, ())))
        start, reached = frame, score
    return labels


def spoken_words(path: list[Step], network: UnitNetwork) -> list[str]:
    """As the dictionary spells them, whatever results show."""
    table, named = network.table, network.junctions.spellings[[named_junction(step.node) for step in path[::2]]]
    return [s.word for s in map(table.spellings.__getitem__, named.tolist()) if s is not table.pause and s.units]


class DetailedLabels:
    """As HVite writes them: the first state of a phone also names the phone, and the first phone the word."""

    def __init__(self, network: UnitNetwork, units: UnitArcs, states: bool) -> None:
        self.network, self.states = network, states
        self.phone_names = [name for spelling in network.table.spellings for name in spelling.names]
        if states:
            places, arcs = state_places(network, units)
            self.state_numbers = places - units.topology.starts[network.units[arcs]] + 2

    def __call__(self, path: list[Step], period: int) -> list[Label]:
        junctions, table = self.network.junctions, self.network.table
        labels: list[Label] = []
        word_start, phone_start, spelling = 0, Step(0, 0, 0.0), table.pause
        visits: list[Step] = []
        for step in path:
            if step.node < 0:
                spelling = table.spellings[junctions.spellings[named_junction(step.node)]]
                continue
            if step.node >= len(junctions.units):
                visits.append(step)
                continue
            if (place := junctions.units[step.node]) != NO_MARK:
                phone = _label(self.phone_names[place], phone_start, step, period)
                labels += self._state_labels(phone, [*visits, step], period) if self.states else [phone]
                phone_start, visits = step, []
            if junctions.boundaries[step.node]:
                if word_start < len(labels) and spelling and spelling is not table.pause:
                    first = labels[word_start]
                    labels[word_start] = first._replace(levels=(*first.levels, (spelling.word, None)))
                word_start = len(labels)
        return labels

    def _state_labels(self, phone: Label, steps: list[Step], period: int) -> list[Label]:
        null_count = len(self.network.junctions.units)
        labels = [
            _label(f"s{self.state_numbers[step.node - null_count]}", step, following, period)
            for step, following in zip(steps, steps[1:], strict=False)
        ]
        return [first._replace(levels=((phone.name, phone.score),)) for first in labels[:1]] + labels[1:]


def _label(name: str, first: Step, last: Step, period: int) -> Label:
    return Label(name, first.frame * period, last.frame * period, last.score - first.score)
