"""mm-check: each problem is found, at its line, and a sound corpus has none."""

import csv
import os

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, mlf_text, random_hmms

from mmtk.checking.lengths import fewest_frames
from mmtk.core.dictionary import Dictionary, Pronunciation
from mmtk.core.errors import UserError
from mmtk.core.faults import collected_faults, faults_together
from mmtk.core.near_names import NearNames
from mmtk.corpora.sample import DICTIONARY, sample_utterances
from mmtk.formats.arpa import parse_arpa
from mmtk.formats.csv_track import parse_csv_track
from mmtk.formats.ctm import parse_ctm
from mmtk.formats.dictionary import parse_dictionary, read_vocabulary
from mmtk.formats.labels import parse_label_file, parse_mlf
from mmtk.formats.script import parse_script
from mmtk.language.model import load_language_model
from mmtk.search.graph import build_graph, frames_to_reach, prepare_units
from mmtk.search.lexicon import Lexicon
from mmtk.search.transcripts import transcript_network

SAID = list(sample_utterances("sentences"))[:14]
ARPA = "\\data\\\nngram 1=3\nngram 2=3\n\n\\1-grams:\n{}\n\n\\2-grams:\n{}\n\n\\end\\\n"


def problems(sh, arguments, status=1):
    """For each topic: the severity, and each problem's place and text."""
    found = {}
    for row in csv.DictReader(sh(f"mm-check --table {arguments}", status).stdout.splitlines(), delimiter="\t"):
        place = row["file"] + f":{row['line']}" * bool(row["line"])
        found.setdefault(f"{row['severity']}: {row['topic']}", {})[place] = f"{row['cause']}; {row['remedy']}"
    return found


def line_of(sh, name, text):
    return f"{name}:{sh.read(name).splitlines().index(text) + 1}"


def test_sound_corpora_have_no_problems(sample_sh):
    for arguments in (
        f"-I sentences/train.mlf -d '{DICTIONARY}' --speakers sentences/utt2spk -S sentences/train.scp",
        "-m am --lm lm.arpa -I sentences/test.mlf < sentences/test.scp",
        "-m gm -I gestures/test.mlf -S gestures/test.scp",
        "-m am --lm lm.arpa",
    ):
        done = sample_sh(f"mm-check --strict {arguments}")
        assert not done.stdout and "no problems" in done.stderr


def test_every_problem_of_a_speech_corpus_is_found_in_one_run(sh):
    sounds = [soundfile.read(utterance.path)[0] for utterance in SAID]
    changed = {
        "silent": (sounds[0] * 0, 16000),
        "clipped": (np.clip(8 * sounds[1], -1, 1) / 2, 16000),
        "narrow": (sounds[2][::2], 8000),
        "wide": (np.repeat(sounds[3], 3), 48000),
        "short": (sounds[4][:1840], 16000),
        "long": (np.tile(sounds[5], 30), 16000),
        "twin": (sounds[6], 16000),
    }
    plain = ("a", "b", "c", "cut", "late", "seconds", "take_1")
    for name, (samples, rate) in (changed | {n: (s, 16000) for n, s in zip(plain, sounds[6:], strict=False)}).items():
        soundfile.write(sh.folder / f"{name}.wav", samples, rate)
    os.truncate(sh.folder / "cut.wav", 5000)
    entries = dict.fromkeys([*changed, "a", "cut", "take1"], "RED; STAR") | {
        "b": "RED; GREEM; R\u0415D; don’t; GREEM; 0 100000; 5 3 X",
        "c": "",
        "late": "0 5000000 RED; 900000000 950000000 STAR",
        "seconds": "0 16000 RED",
    }
    sh.write("x.mlf", mlf_text(**entries))
    sh.write("dict", "RED r e d\nLONELY\nSTAR s t a r\nGREEN g r e n\nDON'T d e n t\n")
    sh.write("spk", "".join(f"{name} one\n" for name in (*changed, *plain[1:])) + "b two\n")
    found = problems(sh, "-I x.mlf -d dict --speakers spk *.wav absent.wav")
    wanted = {
        "error: faults in dict": {"dict:2": "'LONELY' has no phones"},
        "error: faults in the labels": {
            line_of(sh, "x.mlf", "0 100000"): "no label",
            line_of(sh, "x.mlf", "5 3 X"): "ends before",
        },
        "error: faults in the speaker map": {"spk:14": "second speaker", "spk": "no speaker for"},
        "error: faults in recordings": {"cut.wav": "cut short", "absent.wav": "no such file"},
        "error: recordings without a transcript": {"x.mlf": "no entry for 'absent'"},
        "error: labels that all end at the very start": {line_of(sh, "x.mlf", "0 16000 RED"): "100 ns"},
        "error: labels after the end of their recording": {
            line_of(sh, "x.mlf", "900000000 950000000 STAR"): "from 90 to 95 s"
        },
        "error: words without a pronunciation": {
            line_of(sh, "x.mlf", "GREEM"): "(2 times) is not in dict (nearest: 'GREEN')",
            line_of(sh, "x.mlf", "R\u0415D"): "nearest: 'RED'; it has U+0415 CYRILLIC",
        },
        "error: recordings too short for their transcript": {
            line_of(sh, "x.mlf", '"*/short.lab"'): "has 10 frames, and its 2 words need at least 21"
        },
        "warning: silent or motionless recordings": {"silent.wav": "silent"},
        "warning: clipped recordings": {"clipped.wav": "are clipped"},
        "warning: duplicate recordings": {"twin.wav": "a copy of 'a'"},
        "warning: recordings at a lower rate than the model": {"narrow.wav": "8000 Hz"},
        "warning: mixed sample rates": {"wide.wav": "48000 Hz"},
        "warning: transcripts without a recording": {line_of(sh, "x.mlf", '"*/take1.lab"'): "nearest: 'take_1'"},
        "warning: empty transcripts": {line_of(sh, "x.mlf", '"*/c.lab"'): "silence"},
        "warning: look-alike characters": {line_of(sh, "x.mlf", "don’t"): "U+2019 RIGHT SINGLE QUOTATION MARK"},
        "warning: recordings far longer than their transcript": {line_of(sh, "x.mlf", '"*/long.lab"'): "only 2 words"},
        "warning: phones without examples": {"dict:4": "'g', used by 'GREEN'"},
    }
    assert {topic: set(own) for topic, own in found.items()} == {topic: set(own) for topic, own in wanted.items()}
    for topic, own in wanted.items():
        assert all(text in found[topic][place] for place, text in own.items()), found[topic]


def test_every_problem_of_a_gesture_corpus_is_found_in_one_run(sh):
    random, lengths = np.random.default_rng(0), {f"w{n}": 40 + n for n in range(5)} | {"slow": 660, "odd": 40, "o": 40}
    for name, length in lengths.items():
        sh.write(f"{name}.csv", "".join(f"{x:.3f},7\n" for x in random.normal(size=length)))
    sh.write("frozen.csv", "1,7\n" * 40)
    sh.write("nan.csv", "1,7\nnan,7\n2,7\nx,7\n3\n4,7\n")
    sh.write("wide.csv", "1,7,1\n2,7,2\n")
    entries = dict.fromkeys([*lengths, "frozen", "nan", "wide"], "wave") | {"odd": "Wave"}
    sh.write("x.mlf", mlf_text(**entries | {"o": "0 3000000 wave; 2000000 5000000 wvae"}))
    found = problems(sh, "-I x.mlf --rate 100 *.csv")
    assert {topic: list(own) for topic, own in found.items()} == {
        "error: faults in recordings": ["nan.csv:5", "nan.csv:2", "nan.csv:4", "wide.csv"],
        "warning: silent or motionless recordings": ["frozen.csv"],
        "warning: constant columns": ["frozen.csv"],
        "warning: labels that overlap": ["x.mlf:25"],
        "warning: labels that run past the end": ["x.mlf:25"],
        "warning: examples of unusual length": ["x.mlf:18"],
        "warning: labels that differ only in letter case": ["x.mlf:21"],
        "warning: labels with one example": ["x.mlf:25"],
    }
    assert "dimension 2 of 2 is 7" in found["warning: constant columns"]["frozen.csv"]


def test_a_model_against_a_dictionary_a_grammar_and_a_language_model(sample_sh):
    sh = sample_sh
    sh("(cat am/dictionary.txt; echo BOY b OY0; echo TOY t OY0 zh) > dict")
    sh.write("grammar", "$colour = RED | BLUEE;\n( $colour ( STAR | BOY | TOY ) | $other )")
    sh.write("x.mlf", mlf_text(good="RED; STAR", backwards="STAR; RED", unfinished="RED", other="GREEN; STAR"))
    found = problems(sh, "-m am -d dict --grammar grammar -I x.mlf")
    assert {topic: list(own) for topic, own in found.items()} == {
        "error: faults in grammar": ["grammar:2"],
        "error: phones without a model": ["dict:24", "dict:25"],
        "error: words of grammar without a pronunciation": ["grammar:1"],
        "warning: words that grammar lacks, 14.3% of those said": ["x.mlf:14"],
        "warning: transcripts outside the grammar": ["x.mlf:7", "x.mlf:10"],
    }
    assert "'OY0', used by 'BOY' and 1 more" in found["error: phones without a model"]["dict:24"]
    sh("echo RED PIANO | mm-lm -o small.arpa")
    (place,) = problems(sh, "-m am --lm small.arpa", 0)["warning: words of small.arpa without a pronunciation"]
    assert "PIANO" in sh.read("small.arpa").splitlines()[int(place.partition(":")[2]) - 1]
    sh("mm-check --strict -m am --lm small.arpa", 1)
    sh.write("y.mlf", mlf_text(u="left; zh"))
    assert list(problems(sh, "-m gm -I y.mlf")["error: labels without a model"]) == ["y.mlf:4"]


def test_transcripts_beside_their_recordings(sh):
    for name, utterance in zip("abcd", SAID, strict=False):
        sh(f"cp '{utterance.path}' {name}.opus")
    sh.write("a.txt", "Take the red,\nuh, star!")
    sh.write("b.lab", "")
    sh.write("c.lab", "0 5 RED\n7 6 RED\n9 8 RED\n")
    found = problems(sh, f"-d '{DICTIONARY}' *.opus")
    assert list(found["error: words without a pronunciation"]) == ["./a.txt:2"]
    assert list(found["error: empty label files"]) == ["./b.lab"]
    assert list(found["error: faults in the labels"]) == ["./c.lab:2", "./c.lab:3"]
    assert "write d.lab or d.txt" in str(found["error: recordings without a transcript"])
    assert "warning: words without a pronunciation" in problems(sh, f"--oov skip -d '{DICTIONARY}' a.opus", 0)
    assert "no transcripts" in sh("mm-check d.opus").stderr
    sh("mm-check --lm a --grammar b d.opus", 2)


def test_the_report_of_very_many_faults_is_short(sh):
    sh.write("x.mlf", mlf_text(**{f"u{n}": f"W{n}; 5 3 X" for n in range(20_000)}))
    done = sh(f"mm-check -I x.mlf -d '{DICTIONARY}'", 1)
    assert len(done.stdout.splitlines()) < 50 and done.stdout.count("and 19,990 more") == 2
    assert "40,000 errors" in done.stderr


@pytest.mark.parametrize(
    ("parse", "text", "lines"),
    [
        (parse_mlf, '"*/a.lab"\n0 5\nA\n.\nno heading\nB\n.\n"*/a.lab"\n9 1 A\n.\n', [1, 2, 5, 9, 8]),
        (parse_label_file, "0 5\n0 5 A\n0.5 1 B\n", [1, 3]),
        (parse_dictionary, "A\nB b\nC 2.0 c\n", [1, 3]),
        (parse_script, "a sox a.wav - |\nb.wav\nc=c.fea[9,1]\n", [1, 3]),
        (parse_ctm, "a 1 0.0 0.1 A\na 1 0.1\na 1 x 0.1 B\n", [2, 3]),
        (parse_arpa, ARPA.format("x a\n-1 b\n-1 b", "-1 a b\n-1 a z\n-1"), [6, 8, 12, 13]),
        (lambda text, _: parse_csv_track(text, 10), "1,2\n3,x\n4,inf\n5,6\n", [2, 3]),
    ],
)
def test_readers_find_every_bad_line_and_otherwise_stop_at_the_first(parse, text, lines):
    with collected_faults() as faults:
        parse(text, "x")
    assert [fault.line for fault in faults] == lines
    with pytest.raises(UserError) as caught:
        parse(text, "x")
    assert caught.value.line == lines[0]
    with pytest.raises(UserError, match=f"^{len(lines)} faults\n"), faults_together():
        parse(text, "x")


def test_a_language_model_that_was_read_past_a_fault_is_not_given_out(sh):
    path = sh.write("lm", ARPA.format("-1 a\n-1 b\n-1 c\u00a0d", "-1 a b\n-1 b a\n-1 a a"))
    with collected_faults() as faults:
        load_language_model(str(path))
        pytest.fail("it would have been cached")
    assert "U+00A0" in faults[0].cause


def test_a_slip_anywhere_in_a_word_of_a_large_dictionary_is_traced():
    words = [word for word in read_vocabulary(str(ROOT / "lib/models/english/dictionary.txt")) if len(word) > 5]
    near, random = NearNames(words), np.random.default_rng(0)
    slips = [(word, int(random.integers(len(word)))) for word in words[::20]]
    assert np.mean([near.find(f"{word[:at]}\u00ad{word[at:]}") == word for word, at in slips]) > 0.98


@given(st.integers(0, 1000))
def test_the_fewest_frames_of_a_unit_are_those_that_the_search_needs(seed):
    hmms = random_hmms(np.random.default_rng(seed), ["a", "b", "c"], tee=["b"])
    lexicon = Lexicon(hmms.units, Dictionary({"W": [Pronunciation(("a", "b", "c"))]}), None)
    network, (start,), (end,) = transcript_network([["W"]], lexicon)
    graph = build_graph(network, prepare_units(hmms.topology), kept=np.array([end]))
    assert sum(fewest_frames(hmms).values()) == frames_to_reach(graph, start, [end])[end]
