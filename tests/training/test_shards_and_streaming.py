import gc
import os
from collections import namedtuple

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from support import error_rate

from mmtk.batch.scratch import Stored, scratch_beside
from mmtk.batch.shards import Shard
from mmtk.recogniser.model import load_model
from mmtk.tools import train
from mmtk.training import fixed_passes, schedule
from mmtk.training.chunks import one_in, split_corpus
from mmtk.training.corpus import Example
from mmtk.training.moments import moments_of, pooled

Utterance = namedtuple("Utterance", "id")
SENTENCES = "-I sentences/train.mlf --speakers sentences/utt2spk -S sentences/train.scp"
GESTURES = "-I gestures/train.mlf --rate 30 -S gestures/train.scp"


@given(st.lists(st.integers(1, 9), min_size=1, max_size=12), st.integers(1, 15))
def test_shards_keep_speakers_whole_and_join_to_the_list(sizes, count):
    speakers = {f"{speaker}-{n}": str(speaker) for speaker, size in enumerate(sizes) for n in range(size)}
    utterances = list(map(Utterance, speakers))
    parts = [Shard(number, count).of(utterances, speakers) for number in range(1, count + 1)]
    assert [utterance for part in parts for utterance in part] == utterances
    assert sum(len({speakers[u.id] for u in part}) for part in parts) == len(sizes)
    assert max(map(len, parts)) <= len(utterances) / count + max(sizes)


@pytest.mark.parametrize(("model", "data"), [("am", SENTENCES), ("gm", GESTURES)])
def test_merged_shards_give_the_model_of_one_pass(sample_sh, model, data):
    sample_sh(f"for i in 1 2; do mm-train --init {model} {data} --shard $i/2 -o stats/$i; done")
    merged = sample_sh(f"mm-train --init {model} --merge -o merged stats/*").stderr
    whole = sample_sh(f"mm-train --init {model} {data} --passes 1 -o whole").stderr
    assert merged.split()[-1] == whole.split()[-1]
    found, wanted = (load_model(str(sample_sh.folder / name)).hmms for name in ("merged", "whole"))
    for ours, theirs in zip((*found.mixtures, *found.topology), (*wanted.mixtures, *wanted.topology), strict=True):
        np.testing.assert_allclose(ours, theirs, 1e-5, 1e-6)


def test_only_all_shards_of_one_pass_are_merged(sample_sh):
    sample_sh("head -n 2 gestures/train.scp > few; head -n 1 few > fewer")
    shard = "mm-train --init gm -I gestures/train.mlf --rate 30"
    sample_sh(f"for i in 1 2 3; do {shard} -S few --shard $i/3 -o $i; done; {shard} -S fewer --shard 2/3 -o other")
    sample_sh("mm-train --init gm --merge -o next 3 1 2")
    for arguments, cause in (
        ("gm 1 3", "missing: 2/3"),
        ("gm 1 2 3 1", "is shard 1"),
        ("gm 1 other 3", "not from the same run"),
        ("next 1 2 3", "another model"),
    ):
        assert cause in sample_sh(f"mm-train --merge -o wrong --init {arguments}", 1).stderr


def test_the_outputs_of_shards_join(sample_sh):
    test = "--speakers sentences/utt2spk -S few"
    sample_sh("sort sentences/test.scp | awk 'NR % 3 == 0' > few")
    for command in (f"mm-decode -m am --lm lm.arpa {test}", f"mm-align -m am -I sentences/test.mlf {test}"):
        assert sample_sh.mlf(f"for i in 1 2; do {command} --shard $i/2; done") == sample_sh.mlf(command)
        assert sample_sh.mlf(f"{command} --shard 1/1000") == {}
    listed = sample_sh("for i in 1 2; do mm-feats -S few --shard $i/2 -o fea; done").stdout
    assert listed == sample_sh("mv fea parts; mm-feats -S few -o fea; diff -r fea parts").stdout


@pytest.mark.parametrize("data", [f"--units triphone --lda -d am/dictionary.txt {SENTENCES}", f"--passes 2 {GESTURES}"])
def test_training_from_disk_gives_the_same_model(sample_sh, data):
    sample_sh.write(".disk.scratch.0.partial/frames", "from a run that was killed")
    sample_sh(f"mm-train {data} -o memory; mm-train {data} --memory 0 -o disk")
    assert sample_sh("diff -r memory disk; find . -name '*.scratch*'").stdout == ""


def test_scratch_spills_what_does_not_fit_and_frees_what_is_dropped(tmp_path):
    rows, folder = np.arange(30.0).reshape(10, 3), tmp_path / ".am.scratch.0.partial"
    with scratch_beside(str(tmp_path / "am"), rows.nbytes) as scratch:
        first, second = scratch.keep(rows.copy()), scratch.keep(rows[::-1])
        assert isinstance(first, np.ndarray) and isinstance(second, Stored)
        part = second[2:9][-3:]
        del first, second
        np.testing.assert_array_equal(part, rows[::-1][6:9])
        del part
        gc.collect()
        assert not os.listdir(folder) and isinstance(scratch.keep(rows.copy()), np.ndarray)
    assert not folder.exists()


def test_chunks_keep_a_speaker_together_unless_there_is_plenty():
    frames = np.zeros((1000, 1))
    examples = [Example(str(n), frames, [], f"few{n % 20}" if n < 200 else "plenty") for n in range(400)]
    voices = [
        [example.speaker for example in own[rows.start // 1000 : rows.stop // 1000]]
        for chunk, own in split_corpus(examples, by_voice=True)
        for rows in chunk.voices
    ]
    assert sorted(voices) == sorted([[f"few{n}"] * 10 for n in range(20)] + [["plenty"] * 50] * 4)


def test_moments_of_parts_pool_to_those_of_the_whole_far_from_zero():
    frames = np.random.default_rng(0).normal(1e4, 0.1, (100, 3)).astype(np.float32)
    count, mean, variance = pooled(map(moments_of, np.split(frames, [1, 30])))
    np.testing.assert_allclose([mean, variance], [frames.mean(0, dtype=float), frames.var(0, dtype=float)], 1e-9)
    assert count == 100


@pytest.mark.parametrize("units", ["monophone --passes 10", "triphone"])
def test_the_short_cuts_for_large_corpora_still_give_a_good_model(sample_sh, monkeypatch, units):
    monkeypatch.setattr(schedule, "_SMALL_CORPUS_FRAMES", 2000)
    monkeypatch.setattr(fixed_passes, "_MOST_SENONE_FRAMES", 200)
    monkeypatch.chdir(sample_sh.folder)
    done = CliRunner().invoke(train.main, f"-d am/dictionary.txt {SENTENCES} -o large --units {units}")
    assert done.exit_code == 0, done.output
    decode = "mm-decode -m large --no-adapt --speakers sentences/utt2spk --lm lm.arpa -S sentences/test.scp"
    assert error_rate(sample_sh(f"{decode} | mm-score sentences/test.mlf").stdout) < 5


def test_a_part_of_a_corpus_has_every_prompt_of_a_repeating_list():
    counts = np.bincount(np.array(one_in(5, list(range(2000)))) % 10)
    assert len(counts) == 10 and counts.min() > 30 and abs(counts.sum() - 400) < 5
