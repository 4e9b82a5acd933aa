import filecmp
import os
import shutil

import numpy as np
import pytest
from support import ROOT, Shell, error_rate, mlf_text, names

from mmtk.core.context import senones_in_context
from mmtk.formats.labels import read_labels
from mmtk.hmm.tying import TyingLimits, grow_forest
from mmtk.recogniser.model import load_model

DATA = "-I sentences/train.mlf -d am/dictionary.txt --speakers sentences/utt2spk -S sentences/train.scp"
TRAIN = f"mm-train --units triphone --lda {DATA}"
TEST = "--lm lm.arpa --speakers sentences/utt2spk -S sentences/test.scp"


@pytest.fixture(scope="module")
def triphones(tmp_path_factory, trained):
    shell = Shell(tmp_path_factory.mktemp("triphones"))
    for entry in trained.iterdir():
        (shell.folder / entry.name).symlink_to(entry)
    shell(f"{TRAIN} -j 2 -o tri")
    return shell


def test_new_speakers_are_recognised_and_one_short_file_is_left_unadapted(triphones):
    done = triphones(f"mm-decode -m tri {TEST} | mm-score sentences/test.mlf")
    assert error_rate(done.stdout) < 5 and "adapted to 4 speakers" in done.stderr
    one = "mm-decode -m tri --lm lm.arpa --speakers sentences/utt2spk $(head -n 1 sentences/test.scp)"
    assert triphones(one).stdout == triphones(f"{one} --no-adapt").stdout


def test_an_interrupted_run_resumes_to_the_same_model_with_any_number_of_threads(triphones):
    wait = "until [ -f again/mm-train.checkpoint ]; do sleep 0.01; done"
    triphones(f"{TRAIN} -j 1 -o again & {wait}; kill -9 $!; wait $! || true")
    assert "resuming" in triphones(f"{TRAIN} -j 1 -o again").stderr
    files = sorted(os.listdir(triphones.folder / "tri"))
    assert sorted(os.listdir(triphones.folder / "again")) == files
    assert filecmp.cmpfiles(triphones.folder / "tri", triphones.folder / "again", files, shallow=False)[0] == files


def test_alignments_name_phones_and_an_added_word_needs_no_training(triphones):
    said = read_labels(str(triphones.folder / "sentences/test.mlf"))
    dictionary = load_model(str(triphones.folder / "tri")).dictionary
    aligned = triphones.mlf("mm-align -m tri -I sentences/test.mlf --level phone -S sentences/test.scp")
    for utterance, (labels,) in aligned.items():
        assert [label.levels[0][0] for label in labels if label.levels] == names(said.best(utterance))
        assert [label.start for label in labels[1:]] == [label.end for label in labels[:-1]]
    phones = [phone for word in names(said.best(utterance)) for phone in dictionary.entries[word][0].phones]
    triphones.write("more", f"WHOLE {' '.join(phones)}\nBACKWARDS {' '.join(phones[::-1])}\n")
    triphones.write("grammar", "( WHOLE | BACKWARDS )")
    found = triphones.mlf("mm-decode -m tri -d more --grammar grammar -S sentences/test.scp")
    assert names(found[utterance][0]) == ["WHOLE"]
    triphones.write("whole.mlf", mlf_text(**{utterance: "WHOLE"}))
    states = triphones.mlf(f"mm-align -m tri -d more -I whole.mlf --level state $(grep {utterance} sentences/test.scp)")
    assert [
        label.levels[0][0] for label in states[utterance][0] if label.levels and label.levels[0][0] != "sil"
    ] == phones


def states_by_position(path):
    hmms = load_model(str(path)).hmms
    values = range(hmms.tree.edge + 1)
    contexts = np.array([(left, right, position) for left in values for right in values for position in range(4)])
    return [
        [
            len(set(column))
            for column in senones_in_context(hmms.tree, np.full(len(contexts), unit), contexts).reshape(-1, 3).T
        ]
        for unit in np.flatnonzero(hmms.tree.dependent)
    ]


def test_the_central_cap_leaves_the_borders_alone(triphones):
    phones = load_model(str(triphones.folder / "am")).hmms.unit_names
    triphones.write("questions", 'QS "L_x" { ' + ",".join(f"{phone}-*" for phone in phones[:9]) + " }\n")
    counts = {}
    for cap in (1, 1000, None):
        option = f"--central-states {cap}" if cap else ""
        triphones(
            f"mm-train --init tri --units triphone --no-sat --passes 1 --questions questions {DATA} {option} -o cut"
        )
        counts[cap] = np.array(states_by_position(triphones.folder / "cut"))
    assert counts[None][:, 1].max() > 1 == counts[1][:, 1].max()
    assert (counts[1][:, ::2] == counts[None][:, ::2]).all() and (counts[1000] == counts[None]).all()


def test_a_split_is_the_best_of_all_questions():
    random = np.random.default_rng(0)
    frames = [random.normal(random.normal(size=2), 1, (30, 2)) for _ in range(8)]
    moments = np.array([[len(x), *x.sum(axis=0), *(x**2).sum(axis=0)] for x in frames])
    answers = random.random((8, 20)) < 0.5

    def score(chosen):
        pooled = np.concatenate([x for x, is_in in zip(frames, chosen, strict=True) if is_in])
        return -0.5 * len(pooled) * np.log(pooled.var(axis=0)).sum()

    forest = grow_forest(moments, answers, [np.arange(8)], np.zeros(2), TyingLimits(0, 1, most_leaves=2))
    best = max(score(column) + score(~column) for column in answers.T if 0 < column.sum() < 8)
    assert sum(score(np.isin(range(8), leaf)) for leaf in forest.leaves) == pytest.approx(best)


def test_a_damaged_tree_is_refused(triphones):
    shutil.copytree(triphones.folder / "tri", triphones.folder / "bad")
    branches = np.load(triphones.folder / "bad/tree.branches.npy")
    np.save(triphones.folder / "bad/tree.branches.npy", 0 * branches)
    assert "impossible tying tree" in triphones(f"mm-decode -m bad {TEST}", 1).stderr


def test_real_htk_decodes_with_exported_triphones(triphones):
    if not os.environ.get("HTK_BIN"):
        pytest.skip("HTK_BIN is not set")
    triphones("mm-convert to-htk -o htk tri; cut -d ' ' -f 1 htk/dict | sort -u > words")
    triphones("$HTK_BIN/HBuild -t '<s>' '</s>' words htk/lm.slf")
    triphones("mm-feats -m tri --speakers sentences/utt2spk -S sentences/test.scp -o htk/fea > htk/test.scp")
    hvite = "$HTK_BIN/HVite -C htk/hvite.cfg -H htk/hmmdefs -w htk/lm.slf -t 300 -s 18 -p -20 -S htk/test.scp"
    triphones(f"{hvite} -i htk/result.mlf htk/dict htk/hmmlist")
    assert error_rate(triphones("mm-score sentences/test.mlf htk/result.mlf").stdout) < 10


def test_a_model_of_format_version_1_still_recognises(sample_sh):
    decode = f"mm-decode -m '{ROOT}/tests/models/triphones-v1' {TEST}"
    assert error_rate(sample_sh(f"{decode} | mm-score sentences/test.mlf").stdout) < 5
