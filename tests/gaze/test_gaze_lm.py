import math
from collections import Counter

import numpy as np
import pytest
from support import ROOT, mlf_text

from mmtk.core.gaze import Event, Link
from mmtk.core.transcription import Label
from mmtk.gaze.bias import bias_lines
from mmtk.gaze.evidence import LAG_EDGES, Cache, Context, Lag
from mmtk.gaze.lag_training import learn_lag
from mmtk.gaze.prediction import log_odds_of_fit, score_words
from mmtk.gaze.shuffling import shuffled
from mmtk.gaze.word_model import make_lexis

S = 10_000_000
COLOURS = ["red", "green", "blue"]
LINKS = [*(Link(name, name.upper(), "colour") for name in COLOURS), Link("circle", "CIRCLE", "shape")]
LEXIS = make_lexis(Counter(), LINKS, [])


def look(area, start, end, score=None):
    roles = () if score is None else (1 - score, score, 0)
    return Event("fixation", round(start * S), round(end * S), areas={area: 1.0}, roles=roles)


EXAMPLE = Context(
    [look("red", 0, 1, 0.9), look("red", 1, 2, 0.6), look("blue", 2, 3, 0.3), look("circle", 3, 4, 0.8)], []
)


def chance(predictor, context, word, time, lexis=LEXIS):
    return score_words(lexis, predictor, context, [Label(word, 0, round(time * S))]).probabilities[0]


@pytest.mark.parametrize(("relevance", "red"), [("all", 0.5333), ("score", 0.6333), ("definitive", 0.7333)])
def test_the_cache_worked_example(relevance, red):
    found = [chance(Cache(relevance=relevance), EXAMPLE, word, 5) for word in ("RED", "GREEN", "THE")]
    assert found == pytest.approx([red, 0.1333, 1], abs=1e-4)


def test_the_cache_forgets_and_never_gives_zero():
    assert chance(Cache(size=1), EXAMPLE, "RED", 5) == pytest.approx(1 / 3)
    assert chance(Cache(size=2, weight=1), EXAMPLE, "RED", 5) == pytest.approx(0.001 / 3)


def test_synonyms_share_their_area_as_they_share_their_class():
    lexis = make_lexis(Counter(TOP=7, ONE=2), [Link("a", "top", "c"), Link("a", "one", "c"), Link("b", "two", "c")], [])
    assert chance(Cache(weight=0.5), Context([look("a", 0, 1)], []), "ONE", 2, lexis) == pytest.approx(
        0.5 * 2.5 / 10.5 + 0.5 * 2.5 / 10
    )


def sessions(count, random):
    """Each word ends 1 s after the middle of a look at its colour. Other looks are at random."""
    for _ in range(count):
        areas = random.choice(COLOURS, 20).tolist()
        words = [Label(areas[n].upper(), 0, round((n * 0.25 + 1.125) * S)) for n in (4, 12)]
        yield words, Context([look(area, n * 0.25, n * 0.25 + 0.25) for n, area in enumerate(areas)], [])


@pytest.fixture(scope="module")
def learnt():
    training = list(sessions(150, np.random.default_rng(0)))
    blank = make_lexis(Counter(word.name for words, _ in training for word in words), [], COLOURS)
    return {source: learn_lag(blank, training, source, learn_links=True) for source in ("gaze", "past-gaze")}


def test_lag_and_links_are_learnt(learnt):
    lexis, lag = learnt["gaze"]
    assert LAG_EDGES[lag.weights.argmax()] in (0.75, 1)
    assert [lexis.words[row.argmax()] for row in lexis.links] == [area.upper() for area in lexis.areas]
    assert lag.predict(lexis, EXAMPLE, np.arange(0, 9 * S, S)).sum(axis=1) == pytest.approx(1)


def test_the_lag_formula_by_hand():
    weights = np.append(np.where(LAG_EDGES[:-1] == 1, 8.0, 0), 0)
    # Between 1 and 1.25 s before the word, red has 0.1 s of looking and blue 0.15 s.
    context = Context([look("red", 0, 0.85), look("blue", 0.85, 3)], [])
    assert chance(Lag(weights, 0, np.ones(4)), context, "RED", 2.05) == pytest.approx((1 / 3 + 0.8) / (1 + 0.8 + 1.2))


def test_a_causal_bias_ignores_later_gaze(learnt):
    ((_, context),) = sessions(1, np.random.default_rng(1))
    changed = Context([*context.fixations[:12], look("red", 3, 5)], [])

    lexis, causal = learnt["past-gaze"]
    looking_ahead = causal._replace(weights=causal.weights + 1)

    def early(lag, context):
        lines = bias_lines(lexis, lag, context, 5 * S, math.inf)
        return [(line.name, line.start, line.score) for line in lines if line.start <= 3 * S]

    assert early(causal, context) == early(causal, changed)
    assert early(looking_ahead, context) != early(looking_ahead, changed)


def test_unrelated_gaze_is_noticed_and_left_out(learnt):
    words, contexts = zip(*sessions(30, np.random.default_rng(2)), strict=True)
    mixed = list(shuffled({f"{n:02}": context for n, context in enumerate(contexts)}, 0).values())
    assert not any(a == b for a, b in zip(contexts, mixed, strict=True))
    real, control = (
        sum(map(lambda c, w: log_odds_of_fit(*learnt["gaze"], c, w), cs, words)) for cs in (contexts, mixed)
    )
    assert control < -5 < 5 < real
    assert bias_lines(*learnt["gaze"], mixed[0], 5 * S, -50) == []


EVENTS = mlf_text(
    a=";".join(f"{e.start} {e.end} fixation @{min(e.areas)} 1 task {e.roles[1]}" for e in EXAMPLE.fixations), blind=""
)


def test_bias_from_links_alone(sh):
    sh.write("links.csv", "area,word,class\n" + "".join(",".join(link) + "\n" for link in LINKS))
    bias = sh.mlf(f"mm-gaze-lm bias --links links.csv {sh.write('e.mlf', EVENTS)}")
    at_the_end = {line.name: line.score for line in bias["a"][0] if line.start <= 5 * S < line.end}
    assert at_the_end == {"RED": 0.6419, "GREEN": -0.9163, "BLUE": -0.3567}
    assert bias["blind"] == [[]]
    sh.write("links.csv", "area,word\nRot,RED\n")
    assert "none of the fixated areas" in sh("mm-gaze-lm bias --links links.csv e.mlf", 1).stderr


def test_perplexity_of_a_stored_model_by_hand(sh):
    """The model has seen `RED CIRCLE` once: Witten-Bell gives each class a half and half of its unigram share."""
    sh.write("e.mlf", mlf_text(a=f"0 {S} fixation @red 1"))
    sh.write("w.mlf", mlf_text(a=f"0 {S} RED;{S} {2 * S} CIRCLE"))
    shown = sh(
        f"mm-gaze-lm perplexity -m '{ROOT}/tests/models/gaze-lm-v1' -I w.mlf --weight 0 --weight .5 --tsv {{}} s e.mlf"
    )
    values = {(row[0], row[2]): float(row[3]) for row in map(str.split, shown.stdout.splitlines())}
    assert [values[weight, "visual-perplexity"] for weight in ("0", "0.5")] == pytest.approx(
        [0.6**-0.5, 0.8**-0.5], abs=0.01
    )
    assert values["0", "perplexity"] / values["0.5", "perplexity"] == pytest.approx((0.8 / 0.6) ** (1 / 3), abs=0.01)
