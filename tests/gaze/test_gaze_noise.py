import csv

import numpy as np
import pytest
from scipy import stats
from sklearn.svm import SVC
from support import ROOT, mlf_text

from mmtk.core.gaze import Event
from mmtk.core.track import Audio
from mmtk.core.transcription import Label
from mmtk.gaze.comparisons import compare, lilliefors
from mmtk.gaze.information import find_couples, mutual_information, naming_weight
from mmtk.gaze.lombard import audio_measurements
from mmtk.gaze.noise_classifier import _machines, _votes, load_classifier
from mmtk.scoring.significance import holm

S = 10_000_000


def test_information_worked_examples():
    assert mutual_information([(0, 0, 2, 1), (1, 1, 2, 0.5)], 2) == pytest.approx(0.15887, abs=1e-5)
    assert mutual_information([(n, n, 1, 1) for n in range(9)], 9) == pytest.approx(3.1699, abs=1e-4)
    mismatches = [(0, 1, 1, 0), (1, 0, 1, 0)]
    assert (mutual_information(mismatches, 2), mutual_information(mismatches, 2, literal=True)) == (0, 1)
    assert mutual_information([], 9) == mutual_information([(0, 0, 1, 1)], 9) == 0
    assert [naming_weight(0.8), naming_weight(1.5)] == pytest.approx([1, 0.5])


def test_couples():
    looks = [("a", 0, 1), ("a", 35, 40), ("b", 42, 52), ("a", 52, 70)]
    fixations = [Event("fixation", start * S // 10, end * S // 10, areas={area: 1}) for area, start, end in looks]
    attention, naming = find_couples(fixations, [Label("A", 5 * S, 6 * S)], {"a": {"a"}}, {"a": 0, "b": 1})
    assert attention == [(1, 0, 20, 0), (0, 0, 80, 1)]
    assert naming == [(0, 0, 1, pytest.approx(0.5)), (1, 0, 1, 0)]


@pytest.mark.parametrize("hertz", [90, 140, 260])
def test_pitch_power_and_noise_floor(hertz):
    times = np.arange(32000) / 16000
    voice = sum(1000 * np.sin(2 * np.pi * hertz * n * times) for n in (1, 2)) * (times >= 1)
    hum = 10 * np.sqrt(2) * np.sin(2 * np.pi * 1000 * times)
    found = audio_measurements(Audio((voice + hum).astype(np.float32), 16000), [Label("A", S, 2 * S)])
    assert found == pytest.approx({"pitch": hertz, "power": 60, "floor": 20, "snr": 40}, rel=0.02)


def test_significance():
    assert holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)
    skewed = stats.lognorm.ppf((np.arange(60) + 0.5) / 60, 0.6)
    simulated = stats.goodness_of_fit(stats.norm, skewed, statistic="ks", n_mc_samples=4000, rng=0).pvalue
    assert simulated < 0.1
    assert lilliefors(skewed) == pytest.approx(simulated, rel=0.3)
    values = np.array([10, 20, 30, 11, 22, 31.5])
    quiet, loud, _ = compare(values, np.repeat(["q", "l"], 3), np.tile(list("abc"), 2), ["q", "l"])
    assert (quiet.mean, quiet.deviation, loud.change) == pytest.approx((20, 10, 7.5))
    assert loud.p_speakers == pytest.approx(stats.ttest_rel(values[:3], values[3:]).pvalue)


@pytest.mark.parametrize("classes", [2, 4])
def test_stored_machines_vote_as_scikit_learn_does(classes):
    random = np.random.default_rng(0)
    truths = np.arange(120) % classes
    rows = random.normal(truths[:, None], 1.0, (120, 2))
    kernel = np.exp(-((rows[:, None] - rows) ** 2).sum(axis=2))
    coefficients, intercepts = _machines(kernel, truths, 2)
    expected = SVC(C=2, gamma=1).fit(rows, truths).predict(rows)
    assert _votes(kernel @ coefficients + intercepts, classes).argmax(axis=1).tolist() == expected.tolist()


def test_measuring_a_session(sh):
    sh.write("e.mlf", mlf_text(a=f"0 {S} fixation;{S} {S} saccade amplitude 4;{S} {4 * S} fixation"))
    sh.write("w.mlf", mlf_text(a=f"{S} {2 * S} A;{2 * S} {3 * S} B"))
    (row,) = csv.DictReader(sh("mm-gaze-noise measure --events e.mlf -I w.mlf").stdout.splitlines(), delimiter="\t")
    expected = {"rate": "60", "fixation": "2000", "fixation-speech": "3000", "fixation-silence": "1000", "saccade": "4"}
    assert {key: value for key, value in row.items() if value} == {"id": "a", **expected}


def test_a_stored_model_opens():
    model = load_classifier(str(ROOT / "tests/models/gaze-noise-v1"))
    assert [model.classes[place] for place in model.votes(np.array([[5.0], [40.0]])).argmax(axis=1)] == [
        "loud",
        "quiet",
    ]
