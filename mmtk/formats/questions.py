"""Phonetic questions: HHEd's `QS "name" { a-*,b-* }` lines, or a set of phones on each line as Kaldi has them."""

import re

from mmtk.core.errors import UserError
from mmtk.formats.text import numbered_lines, read_words

_QUESTION = re.compile(r"""QS\s+(?:"[^"]*"|'[^']*'|[^\s{]{1,200})\s*\{([^{}]*)\}""", re.IGNORECASE)
_QUESTION_LINE = re.compile(r"^[ \t]*+QS\s.*[{}]", re.MULTILINE)


def read_questions(path: str) -> list[list[str]]:
    """Sets of phones, each to be asked of either neighbour. The other commands of an edit script are passed over."""
    text = read_words(path)
    if patterns := _QUESTION.findall(text):
        sets = [[re.sub(r"^\*?\+|-\*?$", "", item) for item in re.findall(r"""[^\s,"']+""", p)] for p in patterns]
    else:
        sets = [line.replace(",", " ").split() for _, line in numbered_lines(text) if not line.startswith("#")]
    if len(patterns) < len(_QUESTION_LINE.findall(text)):
        raise UserError("has a QS line without a name and a list in braces", path=path)
    if not sets:
        raise UserError("holds no questions", path=path)
    return sets
