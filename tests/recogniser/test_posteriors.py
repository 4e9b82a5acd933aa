"""The search over stored CTC posteriors, which are made up here but for the last test."""

import itertools
import string

import numpy as np
import pytest
import soxr
from support import ROOT, error_rate, mlf_text, names

from mmtk.batch.output import Outputs
from mmtk.core.resources import cache_folder
from mmtk.core.track import Audio, Track
from mmtk.formats.audio import format_wav
from mmtk.formats.parameters import format_parameters
from mmtk.formats.script import Source
from mmtk.formats.tracks import read_source
from mmtk.recogniser.posteriors import save_alphabet
from mmtk.recogniser.speller import Alphabet, SpeltWords

TOKENS, SAMPLE = "_|ABCT", ROOT / "lib" / "sample"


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
    sh.write("bias.mlf", mlf_text(doubt="bat 20"))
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


def test_the_ends_of_a_recording_need_no_separator(sh):
    faint = {"A": 0.99, "_": 0.01}
    store(sh, first=["_", faint, *"|_|CAT|_"], last=[*"CAT|", faint, "_"], cut=[*"CAT|", faint])
    assert words(sh, "") == {"first": ["A", "CAT"], "last": ["CAT", "A"], "cut": ["CAT", "A"]}


def test_spelt_words_follow_the_language_models_case_and_cannot_evade_a_bias(sh):
    store(sh, u="_TA_AB|CAT|B_", quiet="____")
    sh("yes 'cat bat a' | head -n 30 | mm-lm -n 2 -o lm.arpa || true")
    assert words(sh, "--lm lm.arpa") == {"u": ["taab", "cat", "b"], "quiet": []}
    assert "taab" not in words(sh, "--lm lm.arpa --spelling-cost 100")["u"]
    sh.write("bias.mlf", mlf_text(u="taab -300; cat -300", quiet="b 1"))
    found = words(sh, "--lm lm.arpa --bias bias.mlf")["u"]
    assert found[-1] == "b" and not {"taab", "cat"} & set(found)


def test_lists_and_lattices_name_spelt_words_and_rescore_to_the_same_scores(sh):
    store(sh, u=[*"_TAB|", {"C": 0.5, "B": 0.5}, *"A", {"T": 0.6, "B": 0.4}, *"|_"])
    sh("yes 'CAT BAT' | head -n 30 | mm-lm -n 2 -o lm.arpa || true")
    sh.write("bias.mlf", mlf_text(u='"TAB CAB" 20'))
    for bias, best in (("", "BAT"), ("--bias bias.mlf", "CAB")):
        listed = sh.mlf(f"mm-decode -m post --lm lm.arpa {bias} --nbest 3 --lattices lat post/u.fea | tee n.mlf")["u"]
        assert [labels[0].name for labels in listed] == ["TAB"] * len(listed) and len(listed) > 1
        assert {labels[1].name for labels in listed} >= {best, "CAT"} and (not bias or listed[0][1].name == best)
        for rescored in ("--lm lm.arpa n.mlf", "--nbest 1 lat/u.lat"):
            again = sh.mlf(f"mm-rescore {rescored}")["u"][0]
            assert names(again) == names(listed[0])
            assert sum(label.score for label in again) == pytest.approx(sum(one.score for one in listed[0]), abs=1e-3)


@pytest.mark.parametrize(
    ("word", "spelt"),
    [
        ("Café", ["CAFE"]),
        ("don\u2019t", ["DON'T"]),
        ("well-to-do", ["WELL|TO|DO"]),
        ("2nd", ["SECOND"]),
        ("21", ["TWENTY|ONE", "TWO|ONE"]),
        ("cat,", []),
        ("[noise]", []),
        ("кот", []),
    ],
)
def test_words_are_spelt_as_they_are_read(word, spelt):
    found = SpeltWords(Alphabet(["_", "|", "'", *string.ascii_uppercase], 0, 1)).lookup(word)
    assert ["".join(one.phones) for one in found] == spelt


def test_an_alignment_shows_letters_and_passes_over_noises(sh):
    store(sh, u="_A_A|B_|__|C_")
    sh.write("post/u.txt", "Aa-b [cough] c")
    labels = sh.mlf("mm-align -m post --level phone post/u.fea")["u"][0]
    assert [name for name in names(labels) if name != "sil"] == ["A", "A", "|", "B", "spn", "C"]
    sh.write("post/u.txt", "a dog")
    assert "no letters for dog" in sh("mm-align -m post post/u.fea", 1).stderr


def test_a_kept_graph_gives_what_a_new_one_does(sh):
    """Only the graphs of large files are kept."""
    store(sh, u=[*"_TA_AB|", {"B": 0.6, "C": 0.4}, *"AT|_"])
    sh("yes 'CAT CAT A-B' | head -n 30 | mm-lm -n 2 -o lm.arpa || true")
    sh.write("large.arpa", "\n" * (1 << 20) + sh.read("lm.arpa"))
    sh.write("bias.mlf", mlf_text(u="CAT 1"))
    sh.write("unused.mlf", mlf_text(other="TATA 1"))
    decode = "mm-decode -m post --nbest 2 --bias bias.mlf post/u.fea"
    fresh = sh(f"{decode} --lm lm.arpa --bias unused.mlf").stdout
    for _ in range(2):
        assert sh(f"{decode} --lm large.arpa", MMTK_CACHE=cache_beside_kernels(sh)).stdout == fresh
    assert sh(f"{decode} --lm large.arpa --penalty 0", MMTK_CACHE=cache_beside_kernels(sh)).stdout != fresh
    assert len(list((sh.folder / "cache" / "arrays").iterdir())) == 3


def cache_beside_kernels(sh):
    """An empty cache of arrays, in which nothing has to be compiled again."""
    if not (folder := sh.folder / "cache").exists():
        folder.mkdir()
        for part in cache_folder().iterdir():
            if part.name != "arrays":
                (folder / part.name).symlink_to(part)
    return str(folder)


def test_tuning_writes_a_copy_with_a_small_scale(sh):
    store(sh, u=["_", {"B": 0.99, "C": 0.01}, *"AT|_"])
    sh("(yes CAT | head -n 3000; echo BAT) | mm-lm -n 1 -o lm.arpa || true")
    sh.write("words.mlf", mlf_text(u="CAT"))
    assert "from 100.00% to 0.00%" in sh("mm-tune -m post --lm lm.arpa -I words.mlf -o tuned post/u.fea").stderr
    assert words(sh, "--lm lm.arpa")["u"] == ["BAT"]
    assert names(sh.mlf("mm-decode -m tuned --lm lm.arpa post/u.fea")["u"][0]) == ["CAT"]


def test_other_inputs_are_refused(sh):
    store(sh)
    sh.write("scores.fea", format_parameters(Track(np.ones((9, len(TOKENS)), np.float32), 200_000), False, False, ">"))
    audio = next((SAMPLE / "sentences").iterdir())
    told = sh(f"mm-decode -m post scores.fea '{audio}'", 1).stderr
    assert "holds no log posteriors" in told and "is audio" in told


def test_a_grammars_sentence_survives_a_wrong_first_letter(sh):
    store(sh, u="_B_A|CAT|TAB|_")
    sh.write("grammar", "( TA CAT TAB | BA C C )")
    assert words(sh, "--grammar grammar")["u"] == ["TA", "CAT", "TAB"]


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


def test_a_real_model_on_a_recording_that_goes_through_in_two_pieces(sh):
    pytest.importorskip("transformers")
    rows = [line.split("\t") for line in (SAMPLE / "sentences.tsv").read_text().splitlines()[1:]]
    samples, said = np.zeros(0), []
    while len(samples) < 24 * 16_000:
        utterance, *_, text = rows.pop()
        audio = read_source(Source(utterance, str(next((SAMPLE / "sentences").glob(f"{utterance}.*")))))
        samples, said = np.append(samples, soxr.resample(audio.samples, audio.rate, 16_000)), said + text.split()
    sh.write("long.wav", format_wav(Audio(samples, 16_000)))
    sh.write("words.mlf", mlf_text(long=";".join(said)))
    run = "mm-lm -n 2 -o lm.arpa words.mlf; mm-posteriors -m facebook/wav2vec2-base-960h -o post long.wav"
    assert (
        error_rate(sh(f"{run} | mm-decode -m post --lm lm.arpa --spelling-cost 100 | mm-score words.mlf").stdout) < 40
    )
    frames = read_source(Source("long", str(sh.folder / "post" / "long.fea"))).frames
    # The network's first window is 400 samples, and its step 320.
    assert len(frames) == (len(samples) - 400) // 320 + 1
    assert np.exp(frames).sum(axis=1) == pytest.approx(1, abs=1e-4)
