"""Which HMMs a corpus needs, and how many states each has."""

from typing import NamedTuple

from mmtk.core.dictionary import Dictionary
from mmtk.search.lexicon import GARBAGE, spoken_phones
from mmtk.training.flat_start import Shape

SILENCE = "sil"
_PHONE = Shape(3, 3.0)
SILENCE_SHAPE = Shape(3, 4.0, is_silence=True)
_GARBAGE = Shape(5, 8.0)


class Inventory(NamedTuple):
    shapes: dict[str, Shape]
    silence: str | None
    dictionary: Dictionary


def phone_inventory(dictionary: Dictionary, states: int | None) -> Inventory:
    """Every phone of the dictionary gets a model, so that any of its words can be used later."""
    pronunciations = (p for listed in dictionary.entries.values() for p in listed)
    phones = sorted({phone for p in pronunciations for phone in spoken_phones(p.phones)} - {SILENCE, SILENCE.upper()})
    shape = _PHONE._replace(states=states or _PHONE.states)
    return Inventory({**dict.fromkeys(phones, shape), GARBAGE: _GARBAGE, SILENCE: SILENCE_SHAPE}, SILENCE, dictionary)
