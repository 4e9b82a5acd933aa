import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import component_scores, mlf_text, names

from mmtk.batch.runner import Batch
from mmtk.corpora.sample import sample_utterances
from mmtk.features.settings import Settings
from mmtk.formats.labels import parse_mlf
from mmtk.fusion.matching import read_streams
from mmtk.hmm.gaussians import new_block, prepare_gaussians
from mmtk.recogniser.chains import as_chains, chain_scores
from mmtk.recogniser.front_end import FrontEnd
from mmtk.training.corpus import Example
from mmtk.training.flat_start import Shape, flat_start

TICK = 333_333


def write_track(sh, name, frames):
    sh.write(f"{name}.csv", "".join(",".join(f"{value:.2f}" for value in row) + "\n" for row in frames))


def write_recordings(sh, split):
    """Each person's gestures in one file, with unlabelled idling between them."""
    random, people, entries = np.random.default_rng(0), {}, {}
    for utterance in sample_utterances("gestures"):
        if utterance.split == split:
            people.setdefault(utterance.speaker, []).append(utterance)
    for person, utterances in people.items():
        pieces, lines = [], []
        for index in random.permutation(len(utterances)):
            pieces.append(random.normal(0, 0.4, (random.integers(10, 60), 3)).cumsum(axis=0) / 2)
            start = sum(map(len, pieces))
            pieces.append(np.loadtxt(utterances[index].path, delimiter=",", skiprows=1))
            lines.append(f"{start * TICK} {sum(map(len, pieces)) * TICK} {utterances[index].words[0]}")
        write_track(sh, f"{split}/{person}", np.concatenate(pieces))
        entries[person] = ";".join(lines)
    sh.write(f"{split}.mlf", mlf_text(**entries))


def test_gestures_are_found_between_idle_stretches(sh):
    write_recordings(sh, "train")
    write_recordings(sh, "test")
    sh("mm-train -I train.mlf --rate 30 -o model train/*.csv")
    found, marked = (
        float(sh(f"{tool} -m model test/*.csv | mm-score --metric segment-f1 --tsv a b test.mlf").stdout.split("\t")[3])
        for tool in ("mm-decode", "mm-classify -I test.mlf")
    )
    assert found > marked - 5 > 55
    write_track(sh, "idle", np.random.default_rng(1).normal(0, 0.4, (200, 3)))
    assert sh.mlf("mm-decode -m model idle.csv")["idle"] == [[]]
    assert names(sh.mlf("mm-classify -m model --reject none idle.csv")["idle"][0]) == ["none"]


def test_what_is_no_gesture_is_rejected(sample_sh):
    random = np.random.default_rng(0)
    write_track(sample_sh, "odd/one-sample", [[0, 28, 20]])
    for index in range(9):
        write_track(sample_sh, f"odd/walk{index}", random.normal(0, 3, (45, 3)).cumsum(axis=0))
    odd = sample_sh.mlf("mm-classify -m gm --reject none odd/*.csv")
    assert {own[0][0].name for own in odd.values()} == {"none"}
    true = sample_sh.mlf("mm-classify -m gm --reject none -S gestures/test.scp")
    assert np.mean([own[0][0].name == "none" for own in true.values()]) < 0.2


def test_a_published_list_of_log_likelihoods_keeps_its_margins():
    """Rossiter (2011), figure 4.2."""
    scores = {"path": -248488.203125, "dest": -249011.8125, "left": -284951.625, "forward": -306751.9375}
    text = mlf_text(u=";///;".join(f"0 91700000 {name} {score}" for name, score in scores.items()))
    ((segment,),) = read_streams([parse_mlf(text, "list")])[0].values()
    assert segment.scores == scores
    assert segment.scores["path"] - segment.scores["dest"] == 523.609375


def test_raw_scores_are_total_log_likelihoods(sample_sh):
    one = "head -1 gestures/test.scp | mm-{} -m gm"
    (raw,) = sample_sh.mlf(one.format("classify --raw")).values()
    sample_sh.write("best", f"( {raw[0][0].name} )")
    (decoded,) = sample_sh.mlf(one.format("decode --lm-scale 0 --penalty 0 --beam 0 --grammar best")).values()
    assert raw[0][0].score == pytest.approx(decoded[0][0].score, abs=0.05)


@given(st.integers(0, 1000), st.integers(1, 50), st.lists(st.integers(1, 40), min_size=1, max_size=3))
def test_chains_equal_the_plain_viterbi_recursion(seed, length, sizes):
    random = np.random.default_rng(seed)
    frames = random.normal(size=(length, 3)).astype(np.float32)
    shapes = {f"u{unit}": Shape(size, random.uniform(1, 9)) for unit, size in enumerate(sizes)}
    hmms = flat_start(shapes, [Example("a", frames, [], "a")], FrontEnd(Settings(), 3, 1, False), 1, Batch())
    hmms.mixtures.means[:] = random.normal(size=hmms.mixtures.means.shape)
    gaussians, likelihoods, wanted = prepare_gaussians(hmms.mixtures), component_scores(hmms, frames), []
    for unit, matrix in enumerate(hmms.topology.split_matrices()):
        logs = np.log(matrix, where=matrix > 0, out=np.full(matrix.shape, -np.inf))
        arriving = logs[0]
        for row in likelihoods[:, hmms.topology.senones_of(unit)]:
            arriving = ((arriving[1:-1] + row)[:, None] + logs[1:-1]).max(axis=0)
        wanted.append(arriving[-1])
    found = chain_scores(as_chains(hmms.topology, list(range(len(sizes)))), gaussians, new_block(gaussians), frames)
    np.testing.assert_allclose(found, wanted, rtol=1e-4)
