"""Word lattices: the competing hypotheses for one utterance, with their times and the parts of their scores."""

from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import starts_of


class Links(NamedTuple):
    """Sorted by source. Every link leads to a higher node."""

    sources: np.ndarray
    targets: np.ndarray
    words: np.ndarray
    acoustic: np.ndarray  # with the probabilities of pronunciations and pauses
    language: np.ndarray
    bias: np.ndarray

    def take(self, chosen: np.ndarray) -> "Links":
        return Links(*(column[chosen] for column in self))


class Lattice(NamedTuple):
    """Paths lead from the first node to the last."""

    words: list[str]
    spoken: np.ndarray  # for each word; results leave out the others, such as silence and sentence marks
    times: np.ndarray  # for each node
    links: Links
    lm_scale: float
    penalty: float

    @property
    def scores(self) -> np.ndarray:
        links = self.links
        return links.acoustic + self.lm_scale * (links.language + links.bias) + self.penalty * self.spoken[links.words]

    @property
    def link_starts(self) -> np.ndarray:
        return starts_of(np.bincount(self.links.sources, minlength=len(self.times)))

    def spoken_on(self, path: np.ndarray) -> list[str]:
        """The words of these links that results show."""
        numbers = self.links.words[path]
        return [self.words[number] for number in numbers[self.spoken[numbers]].tolist()]

    def with_links(self, links: Links, times: np.ndarray | None = None) -> "Lattice":
        """With these links in any order, and only the nodes and words that they use."""
        times = self.times if times is None else times
        ends = [0, len(times) - 1]
        nodes, places = _renumbered(np.concatenate([links.sources, links.targets, ends]))
        sources, targets = places[:-2].astype(np.int32).reshape(2, -1)
        used, words = _renumbered(links.words)
        links = links._replace(sources=sources, targets=targets, words=words.astype(np.int32))
        return self._replace(
            words=[self.words[word] for word in used.tolist()],
            spoken=self.spoken[used],
            times=times[nodes],
            links=links.take(np.argsort(sources, kind="stable")),
        )


def _renumbered(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct ones, and each one's place among them."""
    used = np.bincount(numbers := numbers.astype(int)) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[numbers]
