"""Word networks from files, word lists and n-gram models."""

from typing import TYPE_CHECKING

from mmtk.core.errors import UserError
from mmtk.core.network import NetworkBuilder, WordNetwork
from mmtk.core.transcription import SENTENCE_END, SENTENCE_START, UNKNOWN_WORD
from mmtk.formats.slf import is_slf, parse_slf
from mmtk.formats.text import read_words

if TYPE_CHECKING:
    from mmtk.core.ngram import NgramModel


def read_network(path: str) -> WordNetwork:
    """From an SLF file, or from a grammar in HParse's notation or JSGF."""
    text = read_words(path)
    if is_slf(text):
        return parse_slf(text, path)
    if "\\data\\" in text:
        raise UserError("is an ARPA language model, not a grammar", path=path, remedy="give it with --lm")
    from mmtk.formats.grammar import parse_grammar
    from mmtk.language.grammar_expansion import grammar_network

    return grammar_network(parse_grammar(text, path))


def word_loop(log_probabilities: dict[str, float], closing: float = 0.0) -> WordNetwork:
    """Any number of these words, then the end of the sentence."""
    builder = NetworkBuilder()
    start, loop, end = builder.node(), builder.node(), builder.node()
    builder.arc(start, loop, SENTENCE_START)
    for word, log_probability in log_probabilities.items():
        builder.arc(loop, loop, word, log_probability)
    builder.arc(loop, end, SENTENCE_END, closing)
    return builder.build(start, end)


def ngram_network(model: "NgramModel") -> WordNetwork:
    """Back-off becomes an empty arc, which a search may take even where the longer n-gram exists."""
    from mmtk.language.automaton import compile_automaton

    automaton, words, builder = compile_automaton(model), model.words, NetworkBuilder()
    builder.node_count = len(automaton.backoff_targets)
    start, end = builder.node(), builder.node()
    builder.arc(start, automaton.start, SENTENCE_START)
    for state in range(start):
        if state:
            builder.arc(state, int(automaton.backoff_targets[state]), None, float(automaton.backoff_log_weights[state]))
        for arc in range(automaton.arc_starts[state], automaton.arc_starts[state + 1]):
            word = words[automaton.arc_words[arc]]
            target = end if word == SENTENCE_END else int(automaton.arc_targets[arc])
            if word not in (SENTENCE_START, UNKNOWN_WORD):
                builder.arc(state, target, word, float(automaton.arc_log_probabilities[arc]))
    return builder.build(start, end).trimmed()
