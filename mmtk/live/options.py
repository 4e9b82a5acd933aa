"""Options of live recognition. The module imports no numpy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Endpointing:
    """In seconds: the pause that ends an utterance, and the length at which one is cut without a pause."""

    pause: float = 0.6
    longest: float = 30.0
    has_grammar: bool = False  # if so, not every word may be the last


@dataclass(frozen=True)
class LatticeOptions:
    """As for `Decoder.lattice`."""

    beam: float | None = None
    strings: int = 0
