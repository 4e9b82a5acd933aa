"""HTK's patterns: * stands for any text, ? for one character, and in a mask % for one character that is kept."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import translate
from functools import cache

from mmtk.core.errors import UserError


def is_wild(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


@cache
def matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    return re.compile("|".join(translate(pattern.replace("[", "[[]")) for pattern in patterns)).match


def matches(name: str, pattern: str) -> bool:
    return bool(matcher((pattern,))(name))


def matching(patterns: Sequence[str], names: Iterable[str]) -> list[str]:
    """Pattern by pattern. `names` should be quick to search."""
    found = (_fitting(p, names) if is_wild(p) else [p] * (p in names) for p in patterns)
    return list(dict.fromkeys(name for part in found for name in part))


def _fitting(pattern: str, names: Iterable[str]) -> Iterable[str]:
    # Looking for a fixed part is ten times as quick as matching.
    fixed = max(pattern.replace("?", "*").split("*"), key=len)
    return filter(matcher((pattern,)), [name for name in names if fixed in name])


def masked(mask: str, name: str, example: str = "*/%%%_*.mfc") -> str:
    """The characters that the mask keeps."""
    *pieces, last = ("".join({"%": "(.)", "?": "."}.get(c) or re.escape(c) for c in part) for part in mask.split("*"))
    # Atomic groups keep the time linear, however many stars there are.
    inner = "".join(f"(?>.*?{piece})" for piece in pieces[1:])
    found = re.fullmatch(f"{pieces[0]}{inner}.*{last}" if pieces else last, name)
    if found is None or not found.groups():
        raise UserError(f"the mask {mask!r} finds no speaker in {name!r}", remedy=f"write one such as {example!r}")
    return "".join(found.groups())
