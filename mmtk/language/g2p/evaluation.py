"""How well letter-to-sound does on a dictionary."""

from mmtk.core.dictionary import Dictionary
from mmtk.language.g2p.conversion import Converter
from mmtk.scoring.edit_distance import edit_distance


def error_shares(converter: Converter, dictionary: Dictionary) -> tuple[float, float]:
    """Of words and of phones. The best guess is compared with the nearest of a word's pronunciations."""
    guesses = converter.pronounce(list(dictionary.entries))
    nearest = [
        min((edit_distance(entry.phones, found[0][0] if found else ()), len(entry.phones)) for entry in known)
        for known, found in zip(dictionary.entries.values(), guesses, strict=True)
    ]
    edits, lengths = zip(*nearest, strict=True)
    return sum(map(bool, edits)) / len(edits), sum(edits) / sum(lengths)
