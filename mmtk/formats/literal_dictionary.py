"""Dictionaries read as HTK reads them: `WORD(2)` is a word of its own, and a word may have no phones."""

import re
from collections.abc import Iterator, Mapping

from mmtk.core.dictionary import Pronunciation
from mmtk.core.errors import UserError, nearest
from mmtk.formats.text import numbered_lines, quote, read_words, split_fields

_PROBABILITY = re.compile(r"(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d+)?")


class LiteralDictionary(Mapping[str, list[Pronunciation]]):
    """A line is parsed when its word is first wanted, since a job often needs ten words of a hundred thousand."""

    def __init__(self, path: str, comments: str = "", skipped: int = 0, raw: bool = False) -> None:
        self.path, self._split = path, str.split if raw else split_fields
        self._lines: dict[str, list[str]] = {}
        for number, line in numbered_lines(read_words(path)):
            if number > skipped and line[0] not in comments:
                word = line.split(None, 1)[0]
                word = self._split(line)[0] if word[0] in "\"'" or "\\" in word else word
                self._lines.setdefault(word, []).append(line)

    def __getitem__(self, word: str) -> list[Pronunciation]:
        return [_pronunciation(self._split(line)[1:]) for line in self._lines[word]]

    def __contains__(self, word: object) -> bool:
        return word in self._lines

    def __iter__(self) -> Iterator[str]:
        return iter(self._lines)

    def __len__(self) -> int:
        return len(self._lines)

    @property
    def line_count(self) -> int:
        return sum(map(len, self._lines.values()))

    def require(self, word: str) -> list[Pronunciation]:
        if word not in self._lines:
            raise UserError(f"lacks the word {word!r}{nearest(word, self)}", path=self.path, remedy="add it")
        return self[word]


def _pronunciation(fields: list[str]) -> Pronunciation:
    output = fields.pop(0)[1:-1] if fields and fields[0][:1] == "[" and fields[0][-1] == "]" else None
    weighted = fields and _PROBABILITY.fullmatch(fields[0]) and 0 < float(fields[0]) <= 1
    probability = float(fields.pop(0)) if weighted else 1.0
    return Pronunciation(tuple(fields), probability, output)


def format_columns(word: str, said: Pronunciation, outputs: bool, probabilities: bool, source: str) -> str:
    """A line as HDMan writes it."""
    columns = [f"{quote(word):15}"]
    if outputs:
        columns.append(f"{quote(f'[{word if said.output is None else said.output}]'):15}")
    if probabilities:
        columns.append(f"{said.probability:8.6f}")
    return " ".join([*columns, *map(quote, said.phones)]) + (f"   [{source}]\n" if source else "\n")
