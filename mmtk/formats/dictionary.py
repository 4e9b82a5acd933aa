"""Pronouncing dictionaries: HTK's `WORD [OUTPUT] probability phones` and CMU's `WORD(2) phones`."""

import re
from collections.abc import Callable, Collection
from functools import lru_cache, partial

from mmtk.core.dictionary import Dictionary, Pronunciation
from mmtk.core.errors import UserError
from mmtk.core.faults import carry_on
from mmtk.formats.text import numbered_lines, quote, read_words, split_fields

_VARIANT = re.compile(r"(.+)\(\d+\)")
# Most lines are a word and its phones, or have the numbers that training writes, and need no closer look.
_PLAIN_LINE = re.compile(
    r"""[^\s"'\\][^\s"\\]*+(?: ([1-9]\.\d+e-\d\d|1\.0+e\+00)( [1-9]\.\d+e-\d\d 1\.0 1\.0)?)?\s++[A-Za-z][^"'\\#]*+"""
)
_JOINED = re.compile(r"\w[,;]\w")
_PROBABILITY = re.compile(r"\d*\.\d+(?:[eE][-+]?\d+)?|\d\.?[eE]-\d+|1\.?")
_make_pronunciation: Callable[[tuple[object, ...]], Pronunciation] = partial(tuple.__new__, Pronunciation)
_quote_phone = lru_cache(1 << 16)(quote)


def read_dictionary(path: str) -> Dictionary:
    return parse_dictionary(read_words(path), path)


def read_entries(path: str, words: Collection[str]) -> Dictionary:
    """Only these words of a large dictionary in CMU's style, which is far quicker than reading it all."""
    lines = [line for line in read_words(path).split("\n") if line.partition(" ")[0].partition("(")[0] in words]
    return parse_dictionary("\n".join(lines), path) if lines else Dictionary({}, path)


def parse_dictionary(text: str, path: str) -> Dictionary:
    entries: dict[str, list[Pronunciation]] = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith((";;", "##", "# ")):
            continue
        try:
            word, *fields = line.split() if (plain := _PLAIN_LINE.fullmatch(line)) else split_fields(line)
            if word.endswith(")") and line[0] != '"' and (variant := _VARIANT.fullmatch(word)):
                word = variant[1]
            pronunciation = _plain_pronunciation(fields, plain) if plain else _pronunciation(word, fields)
        except UserError as error:
            carry_on(error.at(path, number))
            continue
        known = entries.setdefault(word, [])
        if pronunciation not in known:
            known.append(pronunciation)
    if not entries:
        raise UserError("the dictionary is empty", path=path)
    if len(entries) > 1 and all(_JOINED.search(word) and said[0].phones != (word,) for word, said in entries.items()):
        raise UserError("has commas or semicolons after its words", path=path, remedy="save it with tabs or spaces")
    return Dictionary(entries, path)


def _plain_pronunciation(fields: list[str], line: re.Match[str]) -> Pronunciation:
    if line[1] is None:
        return _make_pronunciation((tuple(fields), 1.0, None, None))
    if line[2] is None:
        return _make_pronunciation((tuple(fields[1:]), float(fields[0]), None, None))
    return _make_pronunciation((tuple(fields[4:]), float(fields[0]), None, float(fields[1])))


def _pronunciation(word: str, fields: list[str]) -> Pronunciation:
    if "#" in fields[1:]:
        del fields[fields.index("#", 1) :]
    output, probability, pauses = None, 1.0, []
    if fields and fields[0].startswith("[") and fields[0].endswith("]"):
        output = fields.pop(0)[1:-1]
    if len(fields) > 1 and _PROBABILITY.fullmatch(fields[0].replace(",", ".")):
        probability = float(fields.pop(0).replace(",", "."))
        if not 0 < probability <= 1:
            raise UserError(f"the probability of {word!r} must be above 0 and at most 1")
        # The Montreal Forced Aligner adds the probability of a pause after the word, and two more numbers.
        while len(fields) > 1 and "." in fields[0] and _PROBABILITY.fullmatch(fields[0]):
            pauses.append(float(fields.pop(0)))
    if not fields:
        raise UserError(f"{word!r} has no phones", remedy="write `WORD phone phone ...`, parted by spaces or tabs")
    pause = pauses[0] if pauses and 0 < pauses[0] < 1 else None
    return Pronunciation(tuple(fields), probability, None if output == word else output, pause)


def format_dictionary(dictionary: Dictionary) -> str:
    lines = []
    for word in sorted(dictionary.entries):
        head = quote(word, always=word.startswith((";;", "#")) or bool(_VARIANT.fullmatch(word)))
        for phones, probability, output, pause in dictionary.entries[word]:
            # A first phone that looks like an output symbol or a probability needs the real ones before it.
            shown = word if output is None and phones[0].startswith("[") else output
            fields = [head] if shown is None else [head, quote(f"[{shown}]")]
            if pause is not None:
                fields.append(f"{probability:.6e} {pause:.6e} 1.0 1.0")
            elif probability != 1 or _PROBABILITY.fullmatch(phones[0].replace(",", ".")):
                fields.append(f"{probability:.6e}")
            lines.append(" ".join([*fields, *map(_quote_phone, phones)]) + "\n")
    return "".join(lines)


def read_vocabulary(path: str) -> list[str]:
    """The first word of each line, so that a dictionary serves as well as a word list."""
    words = (split_fields(line)[0] for _, line in numbered_lines(read_words(path)) if not line.startswith((";;", "# ")))
    return list(dict.fromkeys(variant[1] if (variant := _VARIANT.fullmatch(word)) else word for word in words))
