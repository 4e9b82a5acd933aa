"""HTK's parameter kinds: a base kind and qualifiers, such as MFCC_0_D_A."""

from functools import cache
from typing import NamedTuple

from mmtk.core.errors import UserError

BASES = (
    "WAVEFORM", "LPC", "LPREFC", "LPCEPSTRA", "LPDELCEP", "IREFC",
    "MFCC", "FBANK", "MELSPEC", "USER", "DISCRETE", "PLP",
)  # fmt: skip
# In the order in which HTK prints them.
QUALIFIER_BITS = {
    "E": 0o100, "D": 0o400, "N": 0o200, "A": 0o1000, "T": 0o100000,
    "C": 0o2000, "K": 0o10000, "Z": 0o4000, "0": 0o20000, "V": 0o40000,
}  # fmt: skip


class Kind(NamedTuple):
    base: str
    qualifiers: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return "_".join([self.base, *(q for q in QUALIFIER_BITS if q in self.qualifiers)])

    @property
    def code(self) -> int:
        return BASES.index(self.base) + sum(map(QUALIFIER_BITS.__getitem__, self.qualifiers))

    @property
    def derivative_count(self) -> int:
        return len(self.qualifiers & {"D", "A", "T"})

    @property
    def energy_count(self) -> int:
        """How many of the static values are energies. They come last: C0, then log energy."""
        return len(self.qualifiers & {"0", "E"})

    def has(self, qualifier: str) -> bool:
        return qualifier in self.qualifiers

    def adding(self, qualifiers: str) -> "Kind":
        return Kind(self.base, self.qualifiers.union(qualifiers))

    def without(self, qualifiers: str) -> "Kind":
        return Kind(self.base, self.qualifiers.difference(qualifiers))


USER = Kind("USER")
WAVEFORM = Kind("WAVEFORM")


@cache
def kind_from_code(code: int) -> Kind | None:
    if code & 0o77 >= len(BASES):
        return None
    return Kind(BASES[code & 0o77], frozenset(q for q, bit in QUALIFIER_BITS.items() if code & bit))


def parse_kind(name: str) -> Kind:
    base, *qualifiers = name.upper().split("_")
    if base not in BASES or not set(qualifiers) <= QUALIFIER_BITS.keys():
        raise UserError(f"{name!r} is not a parameter kind", remedy="write one such as MFCC_0_D_A, FBANK or USER")
    kind = Kind(base, frozenset(qualifiers))
    for qualifier, needed in ("AD", "TA", "ND"):
        if kind.has(qualifier) and not kind.has(needed):
            raise UserError(f"in {name}, _{qualifier} needs _{needed}")
    if kind.has("N") and not kind.energy_count:
        raise UserError(f"in {name}, _N needs _E or _0")
    return kind
