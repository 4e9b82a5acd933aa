import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmtk.core.errors import UserError
from mmtk.core.network import NO_WORD
from mmtk.formats.arpa import format_arpa, parse_arpa, read_arpa
from mmtk.formats.grammar import parse_grammar
from mmtk.formats.slf import format_slf, parse_slf
from mmtk.language.automaton import score_words
from mmtk.language.estimation import estimate
from mmtk.language.grammar_expansion import grammar_network
from mmtk.language.networks import read_network

TEXTS = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=6), min_size=1, max_size=12)


def probability(model, *words):
    return float(np.exp(score_words(model, np.array([model.words.index(word) for word in words]))[-1]))


@given(TEXTS, st.integers(1, 4), st.booleans(), st.lists(st.sampled_from("abc"), max_size=3))
def test_every_history_sums_to_one(sentences, order, kneser_ney, history):
    model = parse_arpa("".join(format_arpa(estimate(sentences, order, kneser_ney, "abc"))), "x")
    total = sum(probability(model, *history, word) for word in ("a", "b", "c", "<unk>", "</s>"))
    assert total == pytest.approx(1, abs=1e-4)


def test_witten_bell_by_hand():
    # Unigram counts a 2, b 1, </s> 2 of three types, over four words with <unk>. After a come b and </s>.
    model = estimate([["a", "b"], ["a"]], 2, kneser_ney=False)
    assert probability(model, "a", "b") == pytest.approx((1 + 2 * (1 + 3 / 4) / 8) / 4, rel=1e-5)


def test_perplexity_agrees_with_kenlm(corpora, sh):
    root = corpora / "librispeech"
    sh(f"""awk -F'\t' '$4 == "test" {{print $6}}' '{root}/utterances.tsv' > test.txt""")
    shown = sh(f"mm-lm --perplexity '{root}/lang/trigram.arpa.xz' test.txt").stdout
    assert float(shown.split()[1]) == pytest.approx(280.2, abs=0.05)


def test_free_text_before_the_data(corpora):
    assert len(read_arpa(str(corpora / "an4/etc/an4.lm")).words) > 100


def sentences_of(network, longest):
    found, seen, waiting = set(), set(), [(network.start, ())]
    while waiting:
        node, words = state = waiting.pop()
        if state not in seen and len(words) <= longest:
            seen.add(state)
            found |= {" ".join(words)} if node == network.end else set()
            leaving = (arc for arc in network.arcs if arc[0] == node)
            waiting += [(to, words if w == NO_WORD else (*words, network.words[w])) for _, to, w, _ in leaving]
    return found


@pytest.mark.parametrize(
    "text",
    [
        "$x = A | B; /* note */ ( $x [C] {D} )",
        "#JSGF V1.0;\ngrammar g;\n<x> = /3/ A {tag} | /1/ B;\npublic <s> = <x> [C] D*;",
        "<d> = <NULL> | D <d>; public <s> = (A | B) [C] <d>;",
    ],
)
def test_grammars_accept_what_they_say(text):
    wanted = {
        " ".join([x, *c, *d]) for x, c, d in itertools.product("AB", ("", "C"), ("", "D", "DD")) if len(c + d) < 3
    }
    network = grammar_network(parse_grammar(text, "x"))
    assert sentences_of(network, 3) == sentences_of(parse_slf(format_slf(network), "x"), 3) == wanted


def test_grammar_agrees_with_hparse(htk):
    ours, theirs = (sentences_of(read_network(str(htk / "lm" / name)), 4) for name in ("grammar", "grammar.slf"))
    assert ours == theirs != set()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(" * 500 + "A [B" * 300 + "]" * 300 + ")" * 500, "nest"),
        ("$a0 = A A;" + "".join(f"$a{n + 1} = $a{n} $a{n};" for n in range(40)) + "($a40)", "expands"),
        ("($missing)", "not defined"),
        ("public <a> = A <a> B | C;", "refers to itself"),
    ],
)
def test_impossible_grammars_are_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        grammar_network(parse_grammar(text, "x"))
