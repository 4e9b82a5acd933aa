"""Reads HTK's master macro files (MMFs) and HMM lists. What macros share stays shared."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np

from mmtk.core.definitions import Definitions, Gaussian, Hmm, Macro, Mixture, State, Values, flatten
from mmtk.core.errors import UserError, nearest
from mmtk.core.hmmset import MOST_STATES, HmmSet
from mmtk.core.kinds import BASES, parse_kind
from mmtk.core.track import MOST_DIMENSIONS
from mmtk.formats.hmm_list import read_hmm_list
from mmtk.formats.mmf_scanner import END, Scanner
from mmtk.formats.text import read_bytes

MOST_STREAMS, MOST_COMPONENTS = 64, 32767
MOST_DEFUNCT = 250_000
_ONES = np.ones(MOST_STREAMS, np.float32)


def read_mmf(paths: list[str], list_path: str | None = None) -> HmmSet:
    """Without a list, every HMM in the files goes by its own name."""
    reader = MacroReader()
    for path in paths:
        reader.read(path)
    if not reader.hmms:
        raise UserError("defines no HMM", path=paths[-1])
    physical = read_hmm_list(list_path) if list_path else {name: name for name in reader.hmms}
    for name in physical.values():
        if name not in reader.hmms:
            raise UserError(f"no HMM is called {name!r}{nearest(name, reader.hmms)}", path=list_path)
    reader.definitions.models = {name: reader.hmms[name] for name in physical.values()}
    reader.definitions.models |= {name: reader.hmms[own] for name, own in physical.items()}
    try:
        return flatten(reader.definitions).hmms
    except UserError as error:
        raise error.at(paths[-1]) from None


class MacroReader:
    """Adds the macros of one file after another to `definitions`."""

    def __init__(self, redefines: bool = False) -> None:
        """With `redefines`, a second HMM of one name replaces the first, which some scripts rely on in HTK."""
        self.definitions, self._redefines = Definitions(), redefines
        self._defunct = 0
        self._bodies: dict[str, Callable[[], Any]] = {
            "~h": self._hmm,
            "~s": self._state,
            "~m": self._gaussian,
            "~t": self._transitions,
            "~u": lambda: self._vector("<MEAN>"),
            "~v": lambda: self._vector("<VARIANCE>"),
            "~w": lambda: self._vector("<SWEIGHTS>"),
        }
        self._named: dict[str, dict[str, Any]] = {macro_type: {} for macro_type in self._bodies}
        self.hmms: dict[str, Hmm] = self._named["~h"]

    def read(self, path: str, own_name: str | None = None) -> None:
        """An HMM that has no macro is called `own_name`, or else after the file."""
        self.scanner = scanner = Scanner(read_bytes(path), path)
        while (token := scanner.peek()) != END:
            if scanner.accept("~o"):
                self._options()
            elif token == "<BEGINHMM>":
                self._define("~h", own_name or os.path.basename(path))
            elif token in self._bodies:
                scanner.expect(token)
                self._define(token, scanner.name())
            else:
                raise scanner.unexpected("one of the macros ~o " + " ".join(self._bodies))

    def _define(self, macro_type: str, name: str) -> None:
        if macro_type == "~h" and self._redefines and name in self.hmms:
            del self.definitions.macros[self.hmms.pop(name)]
        if name in self._named[macro_type]:
            raise self.scanner.error(f'{macro_type} "{name}" is defined twice')
        self._named[macro_type][name] = part = self._bodies[macro_type]()
        self.definitions.macros[part] = Macro(macro_type, name, self.scanner.path)

    def _part(self, macro_type: str) -> Any:
        """A reference to a macro, or else what such a macro would hold."""
        if not self.scanner.accept(macro_type):
            return self._bodies[macro_type]()
        name = self.scanner.name()
        if name not in self._named[macro_type]:
            raise self.scanner.error(f'{macro_type} "{name}" is not defined', "give the file that defines it first")
        return self._named[macro_type][name]

    def _options(self) -> None:
        scanner, definitions = self.scanner, self.definitions
        while True:
            token = scanner.peek()
            if scanner.accept("<STREAMINFO>"):
                definitions.widths = scanner.integers(scanner.integer(1, MOST_STREAMS), 1, MOST_DIMENSIONS)
            elif scanner.accept("<VECSIZE>"):
                size = scanner.integer(1, MOST_DIMENSIONS)
                definitions.widths = definitions.widths or [size]
            elif scanner.accept("<HMMSETID>"):
                definitions.identifier = scanner.name()
            elif token[1:-1].partition("_")[0] in BASES and scanner.accept(token):
                definitions.kind = parse_kind(token[1:-1]).without("CK")
            elif not (scanner.accept("<NULLD>") or scanner.accept("<DIAGC>")):
                return

    def _hmm(self) -> Hmm:
        if tied := self.scanner.tied_hmm(self._named["~s"], self._named["~t"]):
            states = {index: self._named["~s"][name] for index, name in enumerate(tied[0], 2)}
            return self._checked_hmm(len(states) + 2, states, self._named["~t"][tied[1]])
        self.scanner.expect("<BEGINHMM>")
        self._options()
        self.scanner.expect("<NUMSTATES>")
        size = self.scanner.integer(3, MOST_STATES)
        self._options()
        states = {}
        while self.scanner.accept("<STATE>"):
            index = self.scanner.integer(2, size - 1)
            states[index] = self._part("~s")
        hmm = self._checked_hmm(size, states, self._part("~t"))
        self.scanner.expect("<ENDHMM>")
        return hmm

    def _checked_hmm(self, size: int, states: dict[int, State], transitions: Values) -> Hmm:
        if len(states) != size - 2 or len(transitions.array) != size:
            raise self.scanner.error(f"an HMM of {size} states needs {size - 2} <STATE>s and a <TRANSP> of size {size}")
        return Hmm([states[index] for index in sorted(states)], transitions)

    def _state(self) -> State:
        scanner, count = self.scanner, len(self.definitions.widths)
        if not count:
            raise scanner.error("a state comes before any <VECSIZE>", "give the file with the ~o macro first")
        sizes = scanner.integers(count, 1, MOST_COMPONENTS) if scanner.accept("<NUMMIXES>") else [1] * count
        weights = self._part("~w") if scanner.peek() in ("~w", "<SWEIGHTS>") else Values(_ONES[:count])
        streams = {}
        for default in range(count):
            stream = scanner.integer(1, count) - 1 if scanner.accept("<STREAM>") else default
            streams[stream] = self._mixture(sizes[stream], self.definitions.widths[stream])
        if len(streams) != count or len(weights.array) != count:
            raise scanner.error(f"a state needs {count} streams, and as many stream weights")
        return State([streams[stream] for stream in range(count)], weights)

    def _mixture(self, size: int, width: int) -> Mixture:
        """HTK leaves defunct components out. They keep their places here, since other files count on those."""
        if plain := self.scanner.plain_components(size, width):
            vectors = map(Values, plain.vectors)
            return Mixture(plain.weights, list(map(Gaussian, vectors, vectors)))
        found: dict[int, tuple[float, Gaussian]] = {}
        while self.scanner.accept("<MIXTURE>"):
            index = self.scanner.integer(1, size) - 1
            found[index] = (self.scanner.number(), self._part("~m"))
        found = found or {0: (1.0, self._part("~m"))}
        if any(len(g.mean.array) != width or len(g.variance.array) != width for _, g in found.values()):
            raise self.scanner.error(f"the means and variances before this should have {width} values")
        self._defunct += max(found) + 1 - len(found)
        if self._defunct > MOST_DEFUNCT:
            raise self.scanner.error(f"the mixtures leave out more than {MOST_DEFUNCT:,} of their components")
        some = next(iter(found.values()))[1]
        components = [
            found.get(index) or (0.0, Gaussian(Values(some.mean.array), Values(some.variance.array)))
            for index in range(max(found) + 1)
        ]
        return Mixture([weight for weight, _ in components], [gaussian for _, gaussian in components])

    def _gaussian(self) -> Gaussian:
        if self.scanner.accept("<RCLASS>"):
            self.scanner.integer(0, MOST_COMPONENTS)
        gaussian = Gaussian(self._part("~u"), self._part("~v"))
        if self.scanner.accept("<GCONST>"):
            self.scanner.number()
        return gaussian

    def _vector(self, keyword: str) -> Values:
        self.scanner.expect(keyword)
        return Values(self.scanner.floats(self.scanner.integer(1, MOST_DIMENSIONS)))

    def _transitions(self) -> Values:
        self.scanner.expect("<TRANSP>")
        size = self.scanner.integer(3, MOST_STATES)
        return Values(self.scanner.floats(size * size).reshape(size, size))
