"""Which known name was probably meant."""

from bisect import bisect_left
from collections.abc import Iterable

_NEIGHBOURS = 32
_LEAST_LIKENESS = 55  # per cent


class NearNames:
    """A slip leaves either the start or the end of a name whole, so only its neighbours in those two orders compete.

    A look-up therefore takes the same few microseconds however many names there are.
    """

    def __init__(self, known: Iterable[str]) -> None:
        self._by_case = {name.casefold(): name for name in known}
        self._forwards = sorted(self._by_case)
        self._backwards = sorted(self._by_case, key=_reversed)

    def find(self, name: str) -> str | None:
        from rapidfuzz import fuzz, process

        folded = name.casefold()
        candidates = _around(self._forwards, bisect_left(self._forwards, folded))
        candidates += _around(self._backwards, bisect_left(self._backwards, folded[::-1], key=_reversed))
        best = process.extractOne(folded, candidates, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS)
        return None if best is None else self._by_case[best[0]]

    def remark(self, name: str) -> str:
        """Such as " (nearest: 'OY')", or nothing if no known name is close."""
        found = self.find(name)
        return "" if found is None else f" (nearest: {found!r})"


def _reversed(name: str) -> str:
    return name[::-1]


def _around(names: list[str], place: int) -> list[str]:
    return names[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]
