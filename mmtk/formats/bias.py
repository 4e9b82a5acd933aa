"""Bias files: MLFs of lines `[start end] word weight`, in which a quoted phrase may stand for the word."""

from collections.abc import Sequence

from mmtk.core.bias import FOREVER, Biases, BiasLine
from mmtk.core.errors import UserError
from mmtk.core.transcription import Label
from mmtk.core.wildcards import is_wild
from mmtk.formats.labels import read_labels

LARGEST_WEIGHT = 1e4
LONGEST_PHRASE = 100


def read_biases(paths: Sequence[str], scale: float = 1.0) -> Biases:
    """The lines of several files add up."""
    biases = Biases({}, {})
    for path in paths:
        for key, alternatives in read_labels(path).by_id.items():
            try:
                if len(alternatives) > 1:
                    raise UserError("it has alternatives (///)", remedy="a bias file has one list for each utterance")
                lines = [bias_line(label, scale) for label in alternatives[0]]
            except UserError as error:
                raise UserError(f"in the entry {key!r}, {error}", path=path) from None
            (biases.patterns if is_wild(key) else biases.own).setdefault(key, []).extend(lines)
    return biases


def bias_line(label: Label, scale: float) -> BiasLine:
    name, start, end, weight, levels = label
    words = tuple(name.split())
    if weight is None or levels:
        remedy = "write `[start end] word weight`, with a phrase in double quotes"
        raise UserError(f"{name!r} is not followed by just a weight", remedy=remedy)
    if not 0 < len(words) <= LONGEST_PHRASE:
        raise UserError(f"a phrase has {len(words)} words", remedy=f"it may have 1 to {LONGEST_PHRASE}")
    if start is not None and end is None:
        raise UserError(f"{name!r} has a start but no end")
    weight = min(max(weight, -LARGEST_WEIGHT), LARGEST_WEIGHT) * scale
    return BiasLine(words, weight, min(start or 0, FOREVER), FOREVER if end is None else min(end, FOREVER))
