"""Grammars in HParse's notation and in the Java Speech Grammar Format (JSGF)."""

import math
import re
from functools import cache
from typing import Any

import lark

from mmtk.core.errors import UserError, excerpt
from mmtk.core.grammar import Choice, Expression, Grammar, Reference, Repeat, Series, Word, optional
from mmtk.formats.text import parse_number, unescape

_HPARSE = r"""
    start: rule* choice ";"?
    rule: DEFINED choice ";"
    choice: option ("|" option)*
    option: item+
    ?item: WORD -> word | VARIABLE -> reference | "(" choice ")" | "[" choice "]" -> maybe
         | "{" choice "}" -> any_number | "<" choice ">" -> repeat
    DEFINED.2: /\$(?:[^\s{}\[\]<>|=$();\\\/*]|\\.)+\s*=/
    VARIABLE: /\$(?:[^\s{}\[\]<>|=$();\\\/*]|\\.)+/
    WORD: /(?:[^\s{}\[\]<>|=$();\\\/*]|\\.)+/
    %ignore /\s+|\/\*[\s\S]*?\*\//
"""
_JSGF = r"""
    start: ("grammar" WORD ";")? (public_rule | rule)+
    public_rule: "public" rule
    rule: VARIABLE "=" choice ";"
    choice: option ("|" option)*
    option: WEIGHT? item+
    ?item: WORD -> word | QUOTED -> phrase | VARIABLE -> reference | "(" choice ")" | "[" choice "]" -> maybe
         | item "*" -> any_number | item "+" -> repeat
    VARIABLE: /<[^\s<>]+>/
    WEIGHT: /\/\s*[\d.][^\/\s]*\s*\//
    QUOTED: /"(?:[^"\\]|\\.)*"/
    WORD: /[^\s;=|*+<>()\[\]{}\/"]+/
    %ignore /\s+|\/\*[\s\S]*?\*\/|\/\/[^\n]*|\{(?:[^}\\]|\\.)*\}|#JSGF[^;]*;/i
"""
_JSGF_SIGN = re.compile(
    r"^[ \t]*+(?:#JSGF|grammar\s+\S+\s*;|(?:public\s*)?<[^\s<>]+>\s*=)", re.MULTILINE | re.IGNORECASE
)


def parse_grammar(text: str, path: str) -> Grammar:
    jsgf = _JSGF_SIGN.search(text) is not None
    unsupported = re.search(r"^[ \t]*+import\s*<" if jsgf else r"<<", text, re.MULTILINE)
    if unsupported:
        feature = "JSGF imports" if jsgf else "context-dependent loops (<< >>)"
        raise UserError(f"{feature} are not supported", path=path, line=text.count("\n", 0, unsupported.end()) + 1)
    try:
        parts = _parser(jsgf).parse(text)
    except lark.UnexpectedInput as error:
        ended = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        rest = text[error.pos_in_stream or 0 :].partition("\n")[0]
        cause = "it ends too early" if ended else f"{excerpt(rest)} cannot stand here"
        remedy = "check brackets and semicolons" + ("" if jsgf else ", and end with the main expression in brackets")
        notation = "JSGF" if jsgf else "HParse"
        raise UserError(f"in this {notation} grammar, {cause}", path=path, line=error.line, remedy=remedy) from None
    except UserError as error:
        raise error.at(path) from None
    return _grammar(parts, jsgf, path)


def _grammar(parts: Any, jsgf: bool, path: str) -> Grammar:
    rules: dict[str, Expression] = {"NULL": Series(()), "VOID": Choice(())} if jsgf else {}
    public: list[tuple[Expression, float]] = []
    for token, body, is_public in (part for part in parts if isinstance(part, list)):
        name = _rule_name(token)
        if name in rules:
            raise UserError(f"the rule {name!r} is defined twice", path=path, line=token.line)
        rules[name] = body
        public += [(Reference(name, token.line), 0.0)] * is_public
    if jsgf and not public:
        raise UserError("no rule is public", path=path, remedy="write `public` before the rules that may be spoken")
    return Grammar(rules, Choice(tuple(public)) if jsgf else parts[-1], path)


def _rule_name(token: str) -> str:
    """JSGF may put the grammar's own name and a dot before it."""
    return token[1:-1].rpartition(".")[2] if token.startswith("<") else token[1:].rstrip("= \t\n")


class _Expressions(lark.Transformer[lark.Token, Any]):
    def start(self, parts: list[Any]) -> list[Any]:
        return parts

    def rule(self, parts: list[Any]) -> list[Any]:
        return [*parts, False]

    def public_rule(self, parts: list[Any]) -> list[Any]:
        return [*parts[0][:2], True]

    def option(self, parts: list[Any]) -> tuple[Expression, float | None]:
        weight = parse_number(parts.pop(0).strip("/ fF"), "a weight") if isinstance(parts[0], lark.Token) else None
        return (parts[0] if len(parts) == 1 else Series(tuple(parts))), weight

    def choice(self, options: list[tuple[Expression, float | None]]) -> Expression:
        if all(weight is None for _, weight in options):
            return options[0][0] if len(options) == 1 else Choice(tuple((body, 0.0) for body, _ in options))
        weighted = [(body, 1.0 if weight is None else weight) for body, weight in options]
        total = sum(weight for _, weight in weighted)
        return Choice(tuple((body, math.log(weight) - math.log(total)) for body, weight in weighted if weight > 0))

    def word(self, parts: list[lark.Token]) -> Expression:
        return Word(unescape(str(parts[0])))

    def phrase(self, parts: list[lark.Token]) -> Expression:
        return Series(tuple(Word(word) for word in unescape(parts[0][1:-1]).split()))

    def reference(self, parts: list[lark.Token]) -> Expression:
        return Reference(_rule_name(parts[0]), parts[0].line or 0)

    def maybe(self, parts: list[Expression]) -> Expression:
        return optional(parts[0])

    def any_number(self, parts: list[Expression]) -> Expression:
        return optional(Repeat(parts[0]))

    def repeat(self, parts: list[Expression]) -> Expression:
        return Repeat(parts[0])


@cache
def _parser(jsgf: bool) -> lark.Lark:
    return lark.Lark(_JSGF if jsgf else _HPARSE, parser="lalr", transformer=_Expressions())
