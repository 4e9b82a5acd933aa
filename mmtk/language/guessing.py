"""Pronunciations for the words that a dictionary lacks."""

from collections.abc import Iterable
from math import exp
from typing import TYPE_CHECKING

from mmtk.core.dictionary import Dictionary, Pronunciation, fold
from mmtk.formats.dictionary import read_entries
from mmtk.language.english_figures import english_readings, is_english

if TYPE_CHECKING:
    from mmtk.language.g2p.model import LetterToSound

# Fewer words teach too little about spelling for a guess to be better than an error.
FEWEST_WORDS = 1000
_VARIANTS = 2


def guess_pronunciations(
    words: Iterable[str],
    dictionary: Dictionary,
    letter_to_sound: "LetterToSound | None",
    fewest: int = FEWEST_WORDS,
    larger: str | None = None,
) -> dict[str, list[Pronunciation]]:
    """Without a letter-to-sound model, one is learnt from the dictionary. Marks such as [noise] get no guess.

    Parts of a word that the dictionary has, or the `larger` one in a file, are looked up.
    """
    words = [word for word in words if word[:1] not in "<[{(!+"]
    if not words or (letter_to_sound is None and len(dictionary.entries) < fewest):
        return {}
    from mmtk.language.g2p.conversion import Converter
    from mmtk.language.g2p.training import train_letter_to_sound

    in_english = is_english(dictionary)
    readings = {word: (english_readings(word) if in_english else []) or [word] for word in words}
    phrases = list(dict.fromkeys(phrase for own in readings.values() for phrase in own))
    parts = {fold(part) for phrase in phrases for part in phrase.split()}
    known = read_entries(larger, parts).entries if larger else {}
    known |= {part: [_plain(p) for p in listed] for part in parts if (listed := dictionary.lookup(part))}
    converter = Converter(letter_to_sound or train_letter_to_sound(dictionary)[0])
    said = dict(zip(phrases, converter.pronounce(phrases, _VARIANTS, Dictionary(known)), strict=True))
    guesses = {
        word: {phones: exp(score - said[phrase][0][1]) for phrase in own for phones, score in said[phrase]}
        for word, own in readings.items()
    }
    return {
        word: [Pronunciation(phones, max(p, 1e-6)) for phones, p in own.items()] for word, own in guesses.items() if own
    }


def _plain(pronunciation: Pronunciation) -> Pronunciation:
    phones = pronunciation.phones
    return Pronunciation(phones[:-1] if phones[1:][-1:] in (("sp",), ("sil",)) else phones)
