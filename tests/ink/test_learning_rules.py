import functools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmtk.core.lattice import Lattice, Links
from mmtk.core.track import Track
from mmtk.ink.articulation import phone_space
from mmtk.ink.learning.carrier import rank_pronunciations
from mmtk.ink.learning.combination import Alternative, best_pairs, biased_spellings
from mmtk.ink.learning.evaluation import Scorer, pair_up
from mmtk.ink.learning.misreading import SLIPS, explain
from mmtk.ink.learning.phone_bigram import count_pairs
from mmtk.ink.learning.sites import lattice_terms
from mmtk.ink.learning.speech import Pairing, Utterance, heard_words, join_utterances
from mmtk.ink.learning.syllables import Syllables
from mmtk.ink.learning.weights import FEATURES, Evidence, decide, fit_weights
from mmtk.ink.phone_alignment import Matrix
from mmtk.ink.readings import Placed, Reading, Truth
from mmtk.ink.spellings import Written
from mmtk.ink.stores import Stores
from mmtk.recogniser.hearing import Hearing
from mmtk.scoring.significance import mcnemar

SECOND = 10_000_000


def phones(text):
    return tuple(text.split())


def utterance(seconds, lattice=()):
    frames = np.arange(100 * seconds, dtype=np.float32)[:, None]
    return Utterance(None, Hearing(Track(frames, SECOND // 100)), [], [], [], list(lattice))


def test_printed_mcnemar_values():
    assert [mcnemar(6, 0), mcnemar(20, 0), mcnemar(0, 22), mcnemar(3, 3)] == pytest.approx(
        [0.03125, 1.91e-6, 4.77e-7, 1], rel=0.002
    )


def test_bigram_counts_run_across_rows_and_skip_gaps():
    space = phone_space(["k", "g", "ah", "uw", "m"])
    rows = ["k ah m"] * 10 + ["k # ah", "k uw m", "g ah m", "# # m"]
    symbols = np.array([[space.ids.get(cell, -1) for cell in row.split()] for row in rows])
    counts = count_pairs(space, Matrix([], symbols, symbols))
    assert (counts[0, "k", "ah"], counts[0, "k", "uw"], counts[1, "ah", "m"]) == (144, 12, 11 * 13)


def test_the_spoken_pronunciation_nearest_the_ink_wins():
    ink = [(phones("hh ae n d iy f iy"), 1.0, "handifi")]
    speech = [(phones("ae m t aa v"), 1.0, "amtov"), (phones("hh ae n d ao f"), 0.3, "handoff")]
    assert rank_pronunciations(speech, ink)[0] == phones("hh ae n d ao f")


def test_speech_picks_the_second_spelling():
    cindy = phones("s ih n d iy b l ae k")
    ink = [Alternative("Kindy Black", 1.0, phones("k ay n d iy b l ae k")), Alternative("Cindy Black", 0.9, cindy)]
    assert best_pairs(ink, [(cindy, 1.0, "sindyblack")])[0].text == "Cindy Black"


def test_stores_reorder_the_spellings():
    stores = Stores()
    stores.counts["cb"] = 3
    assert next(iter(biased_spellings(Written(0, 1, {"GB": math.log(0.55), "CB": math.log(0.45)}), stores))) == "CB"
    stores.note_misreadings("CB", ["iB"])
    assert list(biased_spellings(Written(0, 1, {"iB": 0.0}), stores)) == ["CB", "iB"]


def test_lattice_terms_cover_the_span():
    arcs = [(0, 1, 0, -1.0), (0, 1, 1, -2.0), (1, 2, 2, 0.0), (2, 3, 3, 0.0)]
    sources, targets, words, acoustic = map(np.array, zip(*arcs, strict=True))
    links = Links(
        *(column.astype(np.int32) for column in (sources, targets, words)), acoustic, np.zeros(4), np.zeros(4)
    )
    lattice = Lattice(["FRED'S", "FRED", "GREEN", "IS"], np.ones(4, bool), np.arange(4) * SECOND // 2, links, 1.0, 0.0)
    (stretch,) = join_utterances([(5 * SECOND, utterance(2, heard_words(lattice)))])
    share = 1 / (1 + math.e)
    assert lattice_terms(stretch, (5 * SECOND, 6 * SECOND)) == pytest.approx(
        {"FRED'S GREEN": 1 - share, "FRED GREEN": share}
    )


def test_a_term_may_run_across_two_utterances():
    joined, apart = join_utterances([(0, utterance(1)), (12 * SECOND // 10, utterance(1)), (9 * SECOND, utterance(1))])
    hearing, clock = joined.hear(98 * SECOND // 100, 122 * SECOND // 100)
    assert hearing.track.frames.ravel().tolist() == [98, 99, 0, 1]
    assert (clock(2 * SECOND // 100), apart.start) == (12 * SECOND // 10, 9 * SECOND)


def test_a_label_stays_open_until_the_next_is_finished():
    stretches = join_utterances([(start * SECOND, utterance(2)) for start in (30, 60)])
    label, following = Written(0, SECOND, {}), Written(40 * SECOND, 45 * SECOND, {})
    assert Pairing().later(label, following, stretches)[1] == 32 * SECOND
    assert Pairing().later(label, None, stretches)[1] == 62 * SECOND


def test_syllables_take_the_longest_onset():
    syllables = Syllables([phones(word) for word in ("p y uw", "t iy", "k ah m", "m er")])
    assert syllables.split(phones("k ah m p y uw t er")) == [phones("k ah m"), phones("p y uw"), phones("t er")]


def test_kinds_of_slip():
    found = explain(["browning", "rowning", "bro wning", "browming", "brownings"], {"bro ning": 0.0})
    named = [[name for name, count in zip(SLIPS, row, strict=True) if count] for row in found.slips]
    assert named == [["gap"], ["gap", "extra"], ["lost at an edge"], ["gap", "swapped"], ["lost at an edge", "gap"]]


@given(st.text("abc", min_size=1, max_size=6), st.text("abc", min_size=1, max_size=6))
def test_misreading_costs_equal_a_recursion(meant, read):
    @functools.cache
    def cost(i, j):
        steps = [cost(i - 1, j - 1) + 5.5 * (meant[i - 1] != read[j - 1])] if i and j else []
        steps += [cost(i - 1, j) + (3 if i in (1, len(meant)) else 4.5)] if i else []
        return min(steps + ([cost(i, j - 1) + 6.5] if j else []), default=0)

    assert explain([meant], {read: 0.0}).scores[0] == pytest.approx(-cost(len(meant), len(read)))


def test_fitting_finds_the_weight_that_made_the_data_and_calibrates():
    random, labels = np.random.default_rng(0), []
    for _ in range(800):
        ratios = random.normal(0, 1, 3)
        rows = [[{"spoken": 1, "ratio": ratio}.get(name, 0) for name in FEATURES] for ratio in ratios]
        true = "abc"[np.argmax(1.5 * ratios + random.gumbel(size=3))]
        labels.append(
            (Truth("m", 0, 1, true, "", (0, 9)), [Evidence(t, "", 5, r) for t, r in zip("abc", rows, strict=True)])
        )
    weights = fit_weights(labels)
    assert weights["ratio"] == pytest.approx(1.5, abs=0.2)
    decisions = [(truth.written, *decide(evidence, weights)) for truth, evidence in labels]
    sure = [("abc"[best] == true, confidence) for true, best, _, confidence in decisions if confidence > 0.8]
    assert np.mean(sure, axis=0)[0] == pytest.approx(np.mean(sure, axis=0)[1], abs=0.05)


def test_scoring_counts_missed_labels_and_stray_enrolments():
    truths = [Truth("m", 0, 9, "JB", "Joe Browning", (1, 2)), Truth("m", 20, 29, "Office"), Truth("m", 40, 49, "Desk")]
    placed = [
        Placed("m", 1, 8, Reading("jb", "joe browning", enrolled=True)),
        Placed("m", 21, 28, Reading("Office", enrolled=True)),
        Placed("m", 60, 69, Reading("x", enrolled=True)),
    ]
    cases, extra = pair_up(truths, placed)
    scorer = Scorer("s", 0)
    values = {row.condition: row.value for row in [*scorer.labels(cases, None), *scorer.enrolments(cases, extra)]}
    assert values["spelling: all"] == pytest.approx(100 / 3)
    assert values["abbreviations: spelt and expanded"] == 100
    assert values["enrolments: wrong"] == pytest.approx(200 / 3)
