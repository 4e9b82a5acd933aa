"""HTK's lists of HMMs: lines of a name, or of a logical name and the physical name that it stands for."""

from collections.abc import Iterable

from mmtk.core.errors import UserError
from mmtk.formats.text import quote, read_words, split_fields


def read_hmm_list(path: str) -> dict[str, str]:
    text = read_words(path)
    rows = list(map(split_fields if any(mark in text for mark in "\"'\\") else str.split, text.split("\n")))
    if max(map(len, rows)) > 2:
        number = next(number for number, names in enumerate(rows, 1) if len(names) > 2)
        raise UserError("expected a name, or a logical and a physical name", path=path, line=number)
    physical = {names[0]: names[-1] for names in rows if names}
    if not physical:
        raise UserError("the list is empty", path=path)
    return physical


def format_name_pairs(pairs: Iterable[tuple[str, str]]) -> str:
    return "".join(f"{quote(name)}\n" if name == own else f"{quote(name)} {quote(own)}\n" for name, own in pairs)
