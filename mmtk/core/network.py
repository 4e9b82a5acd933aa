"""Word networks: what may be said, before any pronunciation is known."""

from collections.abc import Sequence
from itertools import accumulate
from operator import and_
from typing import Any, NamedTuple

NO_WORD = -1


class WordNetwork(NamedTuple):
    """Arcs between numbered nodes. An arc has a log probability and an index into `words`, or NO_WORD."""

    words: list[str]
    arcs: list[tuple[int, int, int, float]]  # source, target, word, log probability
    node_count: int
    start: int
    end: int

    def trimmed(self) -> "WordNetwork":
        """Without the arcs that lie on no path from the start to the end."""
        reached = on_paths(self.node_count, self.start, self.end, self.arcs)
        kept = [own or node in (self.start, self.end) for node, own in enumerate(reached)]
        nodes, words = list(accumulate(kept, initial=0)), {NO_WORD: NO_WORD}
        arcs = [
            (nodes[source], nodes[target], words.setdefault(word, len(words) - 1), log_probability)
            for source, target, word, log_probability in self.arcs
            if reached[source] and reached[target]
        ]
        names = [self.words[word] for word in words if word != NO_WORD]
        return WordNetwork(names, arcs, nodes[-1], nodes[self.start], nodes[self.end])


def on_paths(node_count: int, start: int, end: int, arcs: Sequence[tuple[Any, ...]]) -> list[bool]:
    """For each node, whether a path from the start to the end passes it. An arc begins with its source and target."""
    return list(map(and_, _reachable(node_count, start, arcs, 0), _reachable(node_count, end, arcs, 1)))


def _reachable(node_count: int, first: int, arcs: Sequence[tuple[Any, ...]], side: int) -> list[bool]:
    following: list[list[int]] = [[] for _ in range(node_count)]
    for arc in arcs:
        following[arc[side]].append(arc[1 - side])
    reached, found = [node == first for node in range(node_count)], [first]
    for node in found:
        for other in following[node]:
            if not reached[other]:
                reached[other] = True
                found.append(other)
    return reached


class NetworkBuilder:
    def __init__(self) -> None:
        self.arcs: list[tuple[int, int, int, float]] = []
        self.node_count = 0
        self._word_ids: dict[str, int] = {}

    def node(self) -> int:
        self.node_count += 1
        return self.node_count - 1

    def arc(self, source: int, target: int, word: str | None = None, log_probability: float = 0.0) -> None:
        word_id = NO_WORD if word is None else self._word_ids.setdefault(word, len(self._word_ids))
        self.arcs.append((source, target, word_id, log_probability))

    def build(self, start: int, end: int) -> WordNetwork:
        return WordNetwork(list(self._word_ids), self.arcs, self.node_count, start, end)
