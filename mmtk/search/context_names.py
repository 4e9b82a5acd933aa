"""Models that carry their contexts in their names, as in l-c+r: within words, or across them."""

import threading
from collections.abc import Mapping
from copy import copy
from itertools import filterfalse
from operator import methodcaller

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.phone_names import in_context, split_contexts


class ContextNames:
    def __init__(self, units: Mapping[str, int]) -> None:
        self.units, self._falls_back = units, False
        # Of a hundred thousand triphones, those that bring a new beginning or end tell all.
        heads, _, tails = zip(*map(methodcaller("rpartition", "+"), units), strict=True)
        telling = {*dict(zip(heads, units, strict=True)).values(), *dict(zip(tails, units, strict=True)).values()}
        parts = [split_contexts(name) for name in telling if "-" in name or "+" in name]
        lefts, rights = ({part[side] for part in parts} - {""} for side in (0, 2))
        self.contexts = lefts | rights
        self.dependent = {phone for left, phone, right in parts if left or right}
        self._lefts, self._rights = (self.contexts if own else set[str]() for own in (lefts, rights))

    def limited(self, sides: str, falls_back: bool) -> "ContextNames":
        """With contexts on these sides only. With `falls_back`, a phone in a context without a model is itself."""
        names = copy(self)
        names._falls_back = falls_back
        names._lefts = self._lefts if "L" in sides else set()
        names._rights = self._rights if "R" in sides else set()
        return names

    def name(self, left: str, phone: str, right: str) -> str:
        """It may have no model."""
        if phone not in self.dependent:
            return phone
        name = in_context(left * (left in self._lefts), phone, right * (right in self._rights))
        return phone if self._falls_back and name not in self.units and phone in self.units else name

    def within_word(self, phones: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(self.name, ("", *phones), phones, (*phones[1:], "")))


class CrossWordNames:
    """What `expand_contexts` needs to know of such models.

    A word is spelt in symbols. A phone that takes or gives context is a new symbol, together with the context-free
    phones after it, such as sp. The others keep their units' numbers, and count as silence to their neighbours.
    """

    def __init__(self, names: ContextNames) -> None:
        self.names, self.first_symbol = names, max(names.units.values()) + 1
        independent = sorted((names.contexts - names.dependent) & names.units.keys())
        self._silence = min(independent, key=lambda phone: phone.lower() != "sil", default="")
        self._waiting = (names.contexts | names.dependent) - {self._silence}
        self._symbols: dict[tuple[str, ...], int] = {}
        self._said: dict[tuple[int, int, int], tuple[str, ...]] = {}
        self._lock = threading.Lock()

    def groups(self, phones: tuple[str, ...]) -> list[tuple[str, ...]]:
        groups: list[tuple[str, ...]] = []
        for phone in phones:
            if groups and groups[-1][0] in self._waiting and phone not in self._waiting and phone != self._silence:
                groups[-1] += (phone,)
            else:
                groups.append((phone,))
        return groups

    def symbol(self, group: tuple[str, ...]) -> int:
        if group[0] not in self._waiting:
            return self.names.units[group[0]]
        with self._lock:
            return self._symbols.setdefault(group, self.first_symbol + len(self._symbols))

    def dependent(self) -> np.ndarray:
        """For each symbol so far."""
        return np.repeat(np.array([0, 1], np.int32), [self.first_symbol, len(self._symbols)])

    def models(self, triples: list[tuple[int, int, int]]) -> list[tuple[str, ...]]:
        """The names to say for each symbol between two others, of which -1 is the edge of a network."""
        with self._lock:
            groups = {symbol: group for group, symbol in self._symbols.items()}
        for before, symbol, after in filterfalse(self._said.__contains__, triples):
            (phone, *free), ends = groups[symbol], [groups.get(own, (self._silence,))[0] for own in (before, after)]
            name = self.names.name(ends[0], phone, ends[1])
            if name not in self.names.units:
                # At the ends of a network there may be no silence to be the context.
                wanted, name = name, self.names.name(ends[0] * (before >= 0), phone, ends[1] * (after >= 0))
                if name not in self.names.units:
                    raise UserError(f"the cross-word triphone {wanted!r} has no model", remedy="add it with HHEd's AU")
            self._said[before, symbol, after] = (name, *free)
        return list(map(self._said.__getitem__, triples))
