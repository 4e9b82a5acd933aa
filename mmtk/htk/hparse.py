"""HParse: a word network from a grammar."""

from mmtk.formats.grammar import parse_grammar
from mmtk.formats.slf import format_slf
from mmtk.formats.text import read_words
from mmtk.htk.command import Command, Tool
from mmtk.language.grammar_expansion import grammar_network


def _run(command: Command) -> None:
    source, target = command.arguments[:2]
    command.write(target, format_slf(grammar_network(parse_grammar(read_words(source), source))))


TOOL = Tool("netFile latFile", {}, _run, "HParse grammar network.slf")
