"""How figures and signs may be read out in English."""

import re
from itertools import islice, product

from mmtk.core.dictionary import Dictionary

_PIECE = re.compile(
    r"(?P<money>[$£€])?(?P<figure>\d+(?:,\d{3})*(?:\.\d+)?)(?P<suffix>st|nd|rd|th|'?s)?|[%&+@]|[^\W\d_]+(?:['\u2019][^\W\d_]+)*"
)
_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"),
    *("thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_POWERS = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}
SIGNS = {"%": "percent", "&": "and", "+": "plus", "@": "at", "$": "dollars", "£": "pounds", "€": "euros"}
_MOST_READINGS = 6


def is_english(dictionary: Dictionary) -> bool:
    return all(map(dictionary.lookup, ("twenty", "hundred", "the")))


def english_readings(word: str) -> list[str]:
    """The ways to say a word that may hold figures, signs and hyphens, as phrases of plain words."""
    choices = [
        _figure(*piece.groups()) if piece["figure"] else [SIGNS.get(piece[0], piece[0])]
        for piece in _PIECE.finditer(word.lower())
    ]
    return [" ".join(parts) for parts in islice(product(*choices), _MOST_READINGS) if parts]


def _figure(money: str | None, figure: str, suffix: str | None) -> list[str]:
    whole, _, decimals = figure.replace(",", "").partition(".")
    readings = [] if len(whole) > 12 else [_cardinal(int(whole), link) for link in ("", "and ")]
    if len(whole) == 4 and whole[0] != "0" and "," not in figure:
        century, year = divmod(int(whole), 100)
        readings.insert(0, f"{_cardinal(century)} {'hundred' if not year else 'oh ' * (year < 10) + _cardinal(year)}")
    if "," not in figure and len(whole) > 1 and not suffix:
        readings += [_digits(whole), _digits(whole).replace("zero", "oh")]
    readings = readings or [_digits(whole)]
    if suffix:
        readings = [
            " ".join([*reading.split()[:-1], _with_suffix(reading.split()[-1], suffix)]) for reading in readings
        ]
    unit = f" {SIGNS[money].removesuffix('s' * (whole == '1' and len(decimals) != 1))}" if money else ""
    cents = [f"{readings[0]}{unit} {_cardinal(int(decimals))}"] if money and len(decimals) == 2 else []
    return list(dict.fromkeys(cents + [f"{r}{f' point {_digits(decimals)}' * bool(decimals)}{unit}" for r in readings]))


def _digits(figure: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in figure)


def _cardinal(number: int, link: str = "") -> str:
    for power, name in _POWERS:
        if number >= power:
            rest = f" {link * (number % power < 100)}{_cardinal(number % power, link)}" if number % power else ""
            return f"{_cardinal(number // power, link)} {name}{rest}"
    return _SMALL[number] if number < 20 else _TENS[number // 10] + f" {_SMALL[number % 10]}" * bool(number % 10)


def _with_suffix(word: str, suffix: str) -> str:
    stem = word[:-1] + "ie" if word.endswith("y") else word
    return stem + "s" if suffix.endswith("s") else _ORDINALS.get(word, stem + "th")
