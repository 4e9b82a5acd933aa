"""Expands the rules of a grammar into a word network."""

from mmtk.core.errors import UserError, nearest
from mmtk.core.faults import carry_on
from mmtk.core.grammar import Choice, Expression, Grammar, Reference, Repeat, Series, Word
from mmtk.core.network import NetworkBuilder, WordNetwork

MOST_NESTING = 200
MOST_PARTS = 2_000_000


def grammar_network(grammar: Grammar) -> WordNetwork:
    expansion = _Expansion(grammar)
    if expansion.size(grammar.sentence, 0) > MOST_PARTS:
        cause = f"the grammar expands to more than {MOST_PARTS:,} words and brackets"
        raise UserError(cause, path=grammar.path, remedy="use a loop or an n-gram model")
    start, end = expansion.builder.node(), expansion.builder.node()
    expansion.add(grammar.sentence, start, end, 0.0, 0)
    return expansion.builder.build(start, end).trimmed()


class _Expansion:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self.builder = grammar, NetworkBuilder()
        self._sizes: dict[str, int] = {}
        self._open_rules: dict[str, tuple[int, int]] = {}
        self._added = 0

    def size(self, expression: Expression, depth: int) -> int:
        """Measured before anything is built, because a few lines can expand to billions of arcs."""
        self._check_depth(depth)
        match expression:
            case Series(parts):
                return 1 + sum([self.size(part, depth + 1) for part in parts])
            case Choice(options):
                return 1 + sum([self.size(body, depth + 1) for body, _ in options])
            case Repeat(body):
                return 1 + self.size(body, depth + 1)
            case Reference(rule, line):
                if rule not in self.grammar.rules:
                    cause = f"the rule {rule!r} is not defined{nearest(rule, self.grammar.rules)}"
                    carry_on(UserError(cause, path=self.grammar.path, line=line, remedy="define it"))
                    self.grammar.rules[rule] = Series(())
                if rule not in self._sizes:
                    self._sizes[rule] = 1
                    self._sizes[rule] += self.size(self.grammar.rules[rule], depth + 1)
                return self._sizes[rule]
        return 1

    def add(self, expression: Expression, source: int, target: int, log_probability: float, depth: int) -> None:
        self._check_depth(depth)
        self._added += 1
        if self._added > MOST_PARTS:
            raise UserError("rules that refer to each other expand too far", path=self.grammar.path)
        match expression:
            case Word(text):
                self.builder.arc(source, target, text, log_probability)
            case Series(()):
                self.builder.arc(source, target, None, log_probability)
            case Series(parts):
                nodes = [source, *(self.builder.node() for _ in parts[1:]), target]
                for index, part in enumerate(parts):
                    self.add(part, nodes[index], nodes[index + 1], 0.0 if index else log_probability, depth + 1)
            case Choice(options):
                for body, weight in options:
                    self.add(body, source, target, log_probability + weight, depth + 1)
            case Repeat(body):
                before, after = self.builder.node(), self.builder.node()
                self.builder.arc(source, before, None, log_probability)
                self.add(body, before, after, 0.0, depth + 1)
                self.builder.arc(after, before)
                self.builder.arc(after, target)
            case Reference():
                self._add_rule(expression, source, target, log_probability, depth)

    def _add_rule(self, reference: Reference, source: int, target: int, log_probability: float, depth: int) -> None:
        """A rule that ends in itself is a loop. Any other recursion is beyond a finite network."""
        rule = reference.rule
        if rule not in self._open_rules:
            self._open_rules[rule] = (self.builder.node(), target)
            self.builder.arc(source, self._open_rules[rule][0], None, log_probability)
            self.add(self.grammar.rules[rule], *self._open_rules[rule], 0.0, depth + 1)
            del self._open_rules[rule]
        elif self._open_rules[rule][1] == target:
            self.builder.arc(source, self._open_rules[rule][0], None, log_probability)
        else:
            cause = f"the rule {rule!r} refers to itself, and not at its end"
            raise UserError(cause, path=self.grammar.path, line=reference.line, remedy="write the repetition as a loop")

    def _check_depth(self, depth: int) -> None:
        if depth > MOST_NESTING:
            raise UserError(f"brackets and rules nest more than {MOST_NESTING} deep", path=self.grammar.path)
