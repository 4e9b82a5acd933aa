"""mm-align on transcripts as people have them, with the bundled model."""

import csv

import numpy as np
import pytest
import soundfile
import soxr

from mmtk.core.transcription import Label
from mmtk.formats.textgrid import format_textgrid, parse_textgrid
from mmtk.language.english_figures import english_readings
from mmtk.language.typed_text import typed_words

SAID = "lib/sample/sentences"


def test_words_keep_their_spelling_and_lose_their_punctuation():
    text = "“Well—it’s 3.5%,” she said... (a well-known café) -- [long pause] $20 हिंदी!"
    wanted = ["Well", "it’s", "3.5%", "she", "said", "a", "well-known", "café", "[long pause]", "$20", "हिंदी"]
    assert typed_words(text) == wanted


@pytest.mark.parametrize(
    ("word", "reading"),
    [
        ("1905", "nineteen oh five"),
        ("2,301", "two thousand three hundred and one"),
        ("21st", "twenty first"),
        ("40th", "fortieth"),
        ("1980s", "nineteen eighties"),
        ("$1.50", "one dollar fifty"),
        ("3.14%", "three point one four percent"),
        ("007", "oh oh seven"),
        ("B-52", "b fifty two"),
    ],
)
def test_figures_are_read_out(word, reading):
    assert reading in english_readings(word)


def tiers_of(sh, name):
    return parse_textgrid(sh.read(name), name)


def test_a_typed_transcript_beside_the_recording(sample_sh):
    sample_sh("cp $(grep p09-s01 sentences/test.scp) take.opus")
    sample_sh.write("take.txt", "“Take the big, bloo star—LEFT!”\r\n".encode("utf-16"))
    sample_sh("mm-align -m english -o take.TextGrid take.opus")
    tiers = tiers_of(sample_sh, "take.TextGrid")
    assert [word.name for word in tiers["words"]] == ["Take", "the", "big", "bloo", "star", "LEFT"]
    assert {word.start for word in tiers["words"]} <= {phone.start for phone in tiers["phones"]}
    own = sample_sh.mlf("mm-align -m am -I sentences/test.mlf $(grep p09-s01 sentences/test.scp)")["p09-s01"][0]
    assert np.median([abs(a.start - b.start) for a, b in zip(tiers["words"], own, strict=True)]) < 600_000
    assert "is an input" in sample_sh("mm-align -m english -o take.txt take.opus", 1).stderr
    assert "no transcript beside" in sample_sh("mm-align -m english -S sentences/test.scp", 1).stderr


def test_sentences_of_a_tier_are_aligned_and_trained_on_within_their_times(sample_sh):
    paths = sample_sh.read("sentences/train.scp").split()[:40]
    said, sounds, sentences = sample_sh.mlf("cat sentences/train.mlf"), [], []
    for path in paths:
        samples, rate = soundfile.read(path)
        start = sum(map(len, sounds)) * 10**7 // rate
        text = " ".join(word.name for word in said[path.rpartition("/")[2][:-5]][0]).capitalize() + "."
        sentences.append(Label(text, start, start + len(samples) * 10**7 // rate))
        sounds.append(samples)
    soundfile.write(sample_sh.folder / "long.wav", np.concatenate(sounds), rate)
    sample_sh.write("long.TextGrid", format_textgrid({"notes": [Label("x", 0, 10**7)], "speech": sentences}))
    sample_sh("mm-train --tier speech -d am/dictionary.txt --passes 6 -o own long.wav")
    sample_sh("mm-align -m own --tier speech --to textgrid -o out long.wav")
    words = iter(tiers_of(sample_sh, "out/long.TextGrid")["words"])
    for sentence in sentences:
        for text, word in zip(typed_words(sentence.name), words, strict=False):
            assert word.name == text and sentence.start - 10**5 <= word.start < word.end <= sentence.end + 10**5


def test_real_speech_is_aligned_closely_and_wrong_transcripts_are_flagged(sh, corpora):
    paths = [path for path in sorted(corpora.glob("timit_sample/*/*.opus")) if path.stem not in ("sa1", "sa2")]
    ids = [f"{path.parent.name}-{path.stem}" for path in paths]
    rows = [[line.split() for line in path.with_suffix(".wrd").read_text().splitlines()] for path in paths]
    sh.write("list", "".join(f"{name}={path}\n" for name, path in zip(ids, paths, strict=True)))
    for name, shift in (("right", 0), ("wrong", 1)):
        lines = [f"{utterance} {' '.join(row[2] for row in rows[i - shift])}\n" for i, utterance in enumerate(ids)]
        sh("mm-convert labels -o words.mlf", stdin="".join(lines))
        sh(f"mm-align -m english -I words.mlf -S list --quality {name}.tsv -o {name}.mlf || test {name} = wrong")
        doubts = [bool(row["doubt"]) for row in csv.DictReader(sh.read(f"{name}.tsv").splitlines(), delimiter="\t")]
        assert np.mean(doubts) > 0.85 if shift else np.mean(doubts) < 0.1
    found = sh.mlf("cat right.mlf")
    pairs = [pair for name, own in zip(ids, rows, strict=True) for pair in zip(found[name][0], own, strict=True)]
    errors = [abs(word[1 + side] / 1e4 - int(row[side]) / 16) for word, row in pairs for side in (0, 1)]
    assert np.mean(errors) < 23.5, "PocketSphinx does better"


def test_a_long_recording_at_a_high_rate_is_adapted_to_and_aligned_in_one_piece(sample_sh):
    paths, said = sample_sh.read("sentences/train.scp").split()[:50], sample_sh.mlf("cat sentences/train.mlf")
    sounds = [soxr.resample(*soundfile.read(path), 44100) for path in paths]
    texts = [[word.name for word in said[path.rpartition("/")[2][:-5]][0]] for path in paths]
    soundfile.write(sample_sh.folder / "long.flac", 0.9 * np.concatenate(sounds), 44100)
    sample_sh.write("long.txt", "\n".join(map(" ".join, texts)))
    adapted, plain = (sample_sh.mlf(f"mm-align -m english {flag} long.flac")["long"][0] for flag in ("", "--no-adapt"))
    joints = np.cumsum([0, *map(len, sounds)]) * 10**7 // 44100
    assert joints[-1] > 60 * 10**7
    owners = np.searchsorted(joints, [(word.start + word.end) // 2 for word in adapted]) - 1
    assert owners.tolist() == [number for number, words in enumerate(texts) for _ in words]
    assert sum(word.score for word in adapted) > sum(word.score for word in plain)
