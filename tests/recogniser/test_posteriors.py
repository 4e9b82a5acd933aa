"""The search over stored CTC posteriors, which are made up here but for the last test."""

import itertools

import numpy as np
import pytest
from support import error_rate, mlf_text, names

from mmtk.batch.output import Outputs
from mmtk.core.track import Track
from mmtk.formats.parameters import format_parameters
from mmtk.recogniser.posteriors import save_alphabet
from mmtk.recogniser.speller import Alphabet

TOKENS = "_|ABCT"


def store(sh, **utterances):
    """Each frame is a token, or a mapping from tokens to their probabilities."""
    save_alphabet(Outputs(), str(sh.folder / "post"), Alphabet(list(TOKENS), 0, 1), "made up", 200_000)
    for name, frames in utterances.items():
        shares = [frame if isinstance(frame, dict) else {frame: 1} for frame in frames]
        logs = np.log([[share.get(token, 1e-6) for token in TOKENS] for share in shares]).astype(np.float32)
        sh.write(f"post/{name}.fea", format_parameters(Track(logs, 200_000), False, False, ">"))


def words(sh, options):
    return {name: names(found[0]) for name, found in sh.mlf(f"mm-decode -m post {options} post/*.fea").items()}


def test_the_language_model_and_a_bias_settle_doubts_and_new_words_are_spelt(sh):
    store(sh, doubt=["_", {"B": 0.6, "C": 0.4}, *"AAT_|"], new="_TA_AB|CAT|_")
    sh("yes 'CAT CAT' | head -n 30 | mm-lm -n 2 -o lm.arpa || true")
    assert words(sh, "") == {"doubt": ["BAT"], "new": ["TAAB", "CAT"]}
    assert words(sh, "--lm lm.arpa") == {"doubt": ["CAT"], "new": ["TAAB", "CAT"]}
    sh.write("bias.mlf", mlf_text(doubt="bat 9"))
    assert words(sh, "--lm lm.arpa --bias bias.mlf")["doubt"] == ["bat"]
    sh.write("terms", "cat\n")
    assert [label[:3] for label in sh.mlf("mm-spot -m post --terms terms post/new.fea")["new"][0]] == [
        ("cat", 1_400_000, 2_000_000)
    ]
    sh.write("post/new.txt", "Taab, cat.")
    assert [label[:3] for label in sh.mlf("mm-align -m post post/new.fea")["new"][0]] == [
        ("Taab", 200_000, 1_200_000),
        ("cat", 1_400_000, 2_000_000),
    ]


def test_a_word_scores_as_its_best_ctc_path(sh):
    shares = np.random.default_rng(0).dirichlet(np.ones(4), 6)
    edge = [{"|": 1}]
    store(sh, u=edge + [dict(zip("_ABC", row, strict=True)) for row in shares] + edge)
    best = {}
    for path in itertools.product(range(4), repeat=6):
        word = "".join("_ABC"[token] for token, _ in itertools.groupby(path) if token)
        best[word] = max(best.get(word, -np.inf), np.log(shares[range(6), path]).sum())
    choices = ["A", "AA", "ABA", "CBBA", "BC", "CCC"]
    sh.write("grammar", f"( {' | '.join(choices)} )")
    listed = sh.mlf("mm-decode -m post --grammar grammar --beam 0 --nbest 6 post/u.fea")["u"]
    assert [labels[0].name for labels in listed] == sorted(choices, key=best.get, reverse=True)
    assert np.ptp([labels[0].score - best[labels[0].name] for labels in listed]) < 1e-4


def test_a_real_model(sample_sh):
    pytest.importorskip("transformers")
    run = "head -n 4 sentences/test.scp | mm-posteriors -m facebook/wav2vec2-base-960h -o post"
    assert (
        error_rate(sample_sh(f"{run} | mm-decode -m post --lm lm.arpa | mm-score --present sentences/test.mlf").stdout)
        < 40
    )
