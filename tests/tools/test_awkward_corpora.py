"""Corpora that trip up recognisers, from the command line: each works, or gets a message that names the cause."""

import os
import pty
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from support import ROOT, mlf_text, names

from mmtk.batch.output import Outputs
from mmtk.core.track import Audio
from mmtk.corpora.sample import DICTIONARY, sample_utterances
from mmtk.features.analysis import analyse
from mmtk.features.settings import default_settings
from mmtk.formats.labels import parse_mlf, read_labels
from mmtk.formats.mmf_reader import read_mmf
from mmtk.formats.textgrid import parse_textgrid
from mmtk.recogniser.model import load_model, save_model

TEST = [utterance for utterance in sample_utterances("sentences") if utterance.split == "test"]
SOUND, WORDS = soundfile.read(TEST[0].path)[0], TEST[0].words
SOME = "head -n 8 sentences/train.scp | mm-train --passes 2 -o new"


@pytest.fixture
def take(sample_sh):
    """With the recording u.wav, and a copy of the dictionary."""
    soundfile.write(sample_sh.folder / "u.wav", SOUND, 16000)
    shutil.copy(DICTIONARY, sample_sh.folder / "dict")
    return sample_sh


def said(sh, line, status=0):
    return {utterance: names(labels) for utterance, (labels,) in sh.mlf(line, status).items()}


def test_words_match_whatever_their_quotes_accents_and_apostrophes(take):
    entries = ["'em", "caf\u00e9", "don't", "\u0928\u093c\u092e", "911", "\\303\\251"]
    labels = ["'em", "cafe\u0301", "don\u2019t", "\u0929\u092e", "911", "é"]
    phones = dict(line.split(None, 1) for line in take.read("dict").splitlines())
    take.write("odd", "".join(f"{entry} {phones[word]}\n" for entry, word in zip(entries, WORDS, strict=True)))
    take.write("x.mlf", mlf_text(u=";".join(labels)).removesuffix(".\n"))
    assert said(take, "mm-align -m am -d odd -I x.mlf u.wav") == {"u": ["'em", "caf\u00e9", *labels[2:]]}


def test_windows_files_in_any_order_give_the_same_result(take):
    ids = ["1_2", "13_1", "1_4"]
    for name in ids:
        shutil.copy(take.folder / "u.wav", take.folder / f"{name}.wav")
    texts = {
        "mlf": mlf_text(**dict.fromkeys(ids, ";".join(WORDS))),
        "scp": "".join(f"{name}.wav\n" for name in ids),
        "spk": "".join(f"{name} s\n" for name in ids[::-1]),
        "dict": "".join(take.read("dict").splitlines(True)[::-1]),
    }
    for suffix, text in texts.items():
        take.write(f"unix.{suffix}", text)
        take.write(f"windows.{suffix}", text.replace("\n", "\r\n").encode("utf-8-sig"))
    line = "mm-align -m am -I {0}.mlf -S {0}.scp -d {0}.dict --speakers {0}.spk"
    plain = take(line.format("unix")).stdout
    assert take(line.format("windows") + " -j 8").stdout == plain and list(parse_mlf(plain, "").by_id) == ids
    take.write("u.lab", " ".join(WORDS).encode("utf-8-sig"))
    assert said(take, "mm-align -m am u.wav") == {"u": WORDS}


def test_all_bad_lines_are_shown_before_any_work(take):
    take.write("x.mlf", mlf_text(u="0 100000; a\u00a0b; a\u3000b"))
    take("echo LONELY >> dict")
    for tool in ("mm-train -o new", "mm-align -m am"):
        message = take(f"{tool} -d dict -I x.mlf u.wav", 1).stderr
        assert all(part in message for part in ("dict:24: ", "x.mlf:3: '0 100000'", "x.mlf:4: ", "U+00A0", "U+3000"))
    take.write("x.mlf", mlf_text(u="RED").replace("#\n", "# \\n\n", 1))
    assert (
        "x.mlf:1: an MLF starts with #!MLF!#, not with '#!MLF!# \\\\n'"
        in take("mm-align -m am -I x.mlf u.wav", 1).stderr
    )


def test_a_missing_transcript_names_the_id_sought_and_the_nearest(take):
    take("mkdir data; cp u.wav data/377.TXT.ext")
    take.write("x.mlf", mlf_text(**{"377": "RED"}))
    assert "no entry for '377.TXT' (nearest: '377')" in take("mm-train -I x.mlf -o new data/377.TXT.ext", 1).stderr


def test_each_choice_for_unknown_words_in_training(take):
    take("sed '3s/.*/123/; 4s/.*/ROOM/' sentences/train.mlf > x.mlf")
    train = f"{SOME} -I x.mlf -d dict --oov"
    message = take(f"{train} fail", 1).stderr
    assert "x.mlf:3: '123' (once)" in message and "x.mlf:4: 'ROOM'" in message and not (take.folder / "new").exists()
    message = take(f"{train} skip").stderr
    assert "leave out 1 of 8 utterances: 123 (1), ROOM (1)" in message and "on 7 utterances" in message
    assert "garbage model spn: 123 (1), ROOM (1)" in take(f"{train} garbage").stderr
    message = take(f"{train} g2p").stderr
    assert "guessed one: ROOM (1)" in message and "garbage model spn: 123 (1)" in message


def test_each_choice_for_unknown_words_in_alignment(take):
    take("cp u.wav v.wav")
    typed = [*WORDS[:-2], "room", "123"]
    take.write("x.mlf", mlf_text(u=";".join(WORDS), v=";".join(typed)))
    align = "mm-align -m am -I x.mlf u.wav v.wav"
    assert said(take, align, 1) == said(take, f"{align} --oov skip") == {"u": WORDS}
    assert said(take, f"{align} --oov garbage") == said(take, f"{align} --oov g2p") == {"u": WORDS, "v": typed}
    assert not take(f"{align} --oov fail", 1).stdout


def test_an_empty_label_file_is_found_before_training(take):
    take(f"cp u.wav v.wav; echo {' '.join(WORDS)} > u.lab; : > v.lab")
    lines = take("mm-train -d dict --passes 1 -o new u.wav v.wav", 1).stderr.splitlines()
    assert "v.lab: the file is empty" in lines[0] and "on 1 utterance;" in lines[-1]


def test_a_phone_without_a_model_is_traced_to_its_line(take):
    take(f"sed -i 's/^{WORDS[0]} t /{WORDS[0]} t0 /' dict; echo {WORDS[0]} > u.txt")
    line = next(n for n, text in enumerate(take.read("dict").splitlines(), 1) if " t0 " in text)
    for tool in ("mm-align -m am", "mm-decode -m am", "mm-train --init am -o new"):
        wanted = f"dict:{line}: the phone 't0', used by '{WORDS[0]}', has no model (nearest: 't')"
        assert wanted in take(f"{tool} -d dict u.wav", 1).stderr


def test_a_label_without_a_model_is_found_before_training(take):
    take.write("x.mlf", mlf_text(u="zh"))
    assert "x.mlf:3: 'zh'" in take("mm-train --init gm --oov fail -I x.mlf -o new u.csv", 1).stderr


def test_one_gaussian_needs_no_mixture_keyword(sh):
    gaussian = "<MEAN> 1 2.5 <VARIANCE> 1 4"
    model = '~o <VECSIZE> 1 <USER> ~h "a" <BEGINHMM> <NUMSTATES> 3 <STATE> 2 {} <TRANSP> 3 0 1 0 0 .5 .5 0 0 0 <ENDHMM>'
    listed = str(sh.write("list", "a\n"))
    for state in (gaussian, f"<NumMixes> 1 <Mixture> 1 1.0 {gaussian}"):
        found = read_mmf([str(sh.write("mmf", model.format(state)))], listed).mixtures
        assert (found.weights.tolist(), found.means.tolist(), found.variances.tolist()) == ([1], [[2.5]], [[4]])


def test_audio_at_too_low_a_rate_is_named_until_it_is_replaced(take):
    soundfile.write(take.folder / "u.wav", SOUND[::2], 8000)
    assert "u.wav: its rate is 8000 Hz and the model's 16000" in take("mm-decode -m am --lm lm.arpa u.wav").stderr
    soundfile.write(take.folder / "u.wav", SOUND, 16000)
    done = take("mm-decode -m am --lm lm.arpa u.wav")
    assert "warning" not in done.stderr and names(parse_mlf(done.stdout, "").best("u")) == WORDS


def test_times_do_not_drift_when_a_step_is_no_whole_number_of_samples():
    samples = np.zeros(601 * 22050, np.float32)
    samples[600 * 22050] = 30000
    track = analyse(Audio(samples, 22050), replace(default_settings(22050), sample_rate=22050))
    assert track.frames[:, -1].argmax() * track.period / 1e7 == pytest.approx(600 - 0.0125, abs=0.01)


def test_no_interval_passes_the_end_of_the_audio(take):
    cut = SOUND[: int(1.7329 * 16000)]
    soundfile.write(take.folder / "u.wav", cut, 16000)
    take(f"echo {' '.join(WORDS)} > u.txt; mm-align -m english -o out.TextGrid u.wav")
    ends = [float(end) for end in re.findall(r"xmax = (\S+)", take.read("out.TextGrid"))]
    assert len(cut) / 16000 - 0.03 < max(ends) <= len(cut) / 16000
    assert names(parse_textgrid(take.read("out.TextGrid"), "")["words"]) == WORDS


def write_ramps(sh, folder, lengths, columns=2):
    """Rising and falling tracks, with a constant column."""
    random, labels = np.random.default_rng(len(lengths)), {}
    for number, length in enumerate(lengths):
        name = labels[f"{folder[0]}{number}"] = ("up", "down")[number % 2]
        ramp = np.linspace(0, 1, length)[:: 1 if name == "up" else -1, None]
        frames = np.column_stack([ramp + random.normal(0, 0.05, (length, columns - 1)), np.ones(length)])
        sh.write(f"{folder}/{folder[0]}{number}.csv", "\n".join(",".join(f"{x:.3f}" for x in row) for row in frames))
    sh.write(f"{folder[0]}.mlf", mlf_text(**labels))
    return labels


def test_examples_of_very_different_lengths_make_a_classifier_that_can_be_copied(sh):
    write_ramps(sh, "train", [22, 60, 80, 100, 90, 70, 120, 660, 200, 110])
    wanted = write_ramps(sh, "unseen", [20, 20, 200, 200, 660, 660])
    message = sh("mm-train -I t.mlf --rate 30 -o model train/*.csv").stderr
    assert "'down' has 660 frames" in message and "'up' has 22 frames" in message
    scores = sh("mm-classify -m model unseen/*.csv").stdout
    assert {utterance: own[0][0].name for utterance, own in parse_mlf(scores, "").by_id.items()} == wanted
    model = load_model(str(sh.folder / "model"))
    assert model.hmms.mixtures.variances.min() > 0 and np.isfinite(model.hmms.mixtures.means).all()
    save_model(model, str(sh.folder / "copy"), Outputs())
    assert sh("mm-classify -m copy unseen/*.csv").stdout == scores


@pytest.mark.parametrize(("topology", "reach"), [("left-to-right", (0, 1)), ("skip", (0, 2)), ("ergodic", (-3, 4))])
def test_a_topology_keeps_its_zeros_and_its_rows_sum_to_one(sh, topology, reach):
    write_ramps(sh, "train", [20, 30, 25, 5, 4, 28])
    sh(f"mm-train -I t.mlf --rate 30 --states 4 --passes 10 --topology {topology} -o model train/*.csv")
    for matrix in load_model(str(sh.folder / "model")).hmms.topology.split_matrices():
        sources, targets = np.nonzero(matrix)
        assert ((targets - sources).min(), (targets - sources).max()) == reach and matrix.min() == 0
        assert matrix[:-1].sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_two_wide_tracks_under_a_long_path_train_alike_with_more_jobs_than_files(sh):
    folder = "/".join(["the name of a folder " * 7 + "end"] * 2)
    write_ramps(sh, folder, [30, 40], columns=72)
    sh("for jobs in 1 8; do mm-train -j $jobs -I t.mlf --rate 30 -o out/$jobs t*/*/*.csv; done; diff -r out/1 out/8")
    assert load_model(str(sh.folder / "out/8")).hmms.dimensions == 3 * 72


def test_too_few_frames_are_told_from_too_narrow_a_beam(take):
    soundfile.write(take.folder / "v.wav", SOUND[:1840], 16000)
    take.write("x.mlf", mlf_text(u=";".join(WORDS), v="RED;" * 20))
    done = take("mm-align -m am -I x.mlf --beam 0.001 u.wav v.wav", 1)
    assert "it has 10 frames, and at least 180 are needed (they reach word 1 of 20, 'RED')" in done.stderr
    assert names(parse_mlf(done.stdout, "").best("u")) == WORDS


def test_one_file_aligns_alone_as_it_does_beside_a_copy(take):
    take(f"cp u.wav v.wav; echo {' '.join(WORDS)} | tee u.txt > v.txt")
    assert take.mlf("mm-align -m english u.wav")["u"] == take.mlf("mm-align -m english u.wav v.wav")["u"]


def test_three_words_for_a_minute_of_speech_are_flagged_by_any_model(take):
    soundfile.write(take.folder / "u.wav", np.tile(SOUND, 60 * 16000 // len(SOUND) + 1), 16000)
    message = take("echo RED GREEN BLUE > u.txt; mm-align -m am u.wav").stderr
    assert re.search(r"may not fit the recording: it lasts 6\d\.\d s, and has only 3 words", message)


def test_a_word_of_nothing_but_a_pause_may_be_skipped(take):
    take(f"echo PAUSE sp >> dict; echo PAUSE {' PAUSE '.join(WORDS)} > u.txt")
    assert said(take, "mm-align -m am -d dict u.wav") == {"u": WORDS}


def test_ten_minutes_align_in_little_memory_and_show_progress(take):
    times = 600 * 16000 // len(SOUND) + 1
    soundfile.write(take.folder / "u.wav", np.tile(SOUND, times), 16000)
    take.write("u.txt", " ".join(WORDS * times))
    # The bar shows only on a terminal and after a wait, so a stand-in tells its length.
    code = "import tqdm; tqdm.tqdm = lambda items, *_, **__: print(len(items)) or items\n"
    code += "from mmtk.tools.align import main; main()"
    _, terminal = pty.openpty()
    command = ["bash", "-c", 'ulimit -v 2000000; exec "$@"', "-", sys.executable, "-c", code]
    arguments = ["-j", "1", "-m", "am", "-o", "out.mlf", "u.wav"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [*command, *arguments], cwd=take.folder, env=environment, stderr=terminal, stdout=subprocess.PIPE, check=True
    )
    assert done.stdout.split() == [b"11"]
    assert names(read_labels(str(take.folder / "out.mlf")).best("u")) == WORDS * times


def test_a_word_added_at_run_time_needs_one_option_and_the_old_words_still_work(take):
    take(f"grep -vx {WORDS[-1]} sentences/train.mlf | mm-lm -n 2 -o old.arpa")
    take.write("new.mlf", f'#!MLF!#\n"*"\n{WORDS[-1]}T 2\n.\n')
    assert said(take, "mm-decode -m english --lm old.arpa --bias new.mlf u.wav") == {
        "u": [*WORDS[:-1], f"{WORDS[-1]}T"]
    }


def test_the_package_is_python_and_data_only():
    """So it installs without a compiler, and can hold no part of HTK, which is in C."""
    compiled = (".c", ".h", ".cc", ".cpp", ".pyx", ".so", ".o", ".a")
    shipped = [path for folder in ("mmtk", "lib", "recipes") for path in (ROOT / folder).rglob("*")]
    assert shipped and not [path for path in shipped if path.suffix in compiled]


def test_letters_outside_ascii_are_escaped_on_request(sh):
    sh.write("x.mlf", mlf_text(u="\\303\\251"))
    sh.write("dict", "é e\n")
    assert sh("mm-convert labels x.mlf").stdout == mlf_text(u="é")
    assert sh("mm-convert labels --escape x.mlf").stdout == sh.read("x.mlf")
    assert sh("mm-convert dictionary --escape dict").stdout == "\\303\\251 e\n"


def test_fixations_are_half_open_and_the_last_is_kept(sh):
    sh.write("u.csv", "x,y\n" + "0,0\n" * 100 + "9,9\n" * 100)
    (events,) = sh.mlf("mm-gaze-events --rate 100 --degrees-per-pixel 1 --keep-origin u.csv")["u"]
    assert names(events) == ["fixation", "saccade", "fixation"]
    assert [event.start for event in events] == [0, *(event.end for event in events[:-1])]
    assert events[-1].end == 20_000_000 and events[1].start <= 10_000_000 <= events[1].end


def test_stamps_in_seconds_and_one_lost_eye_give_the_other_eye_and_the_rate(sh):
    rows = (f"{0.006751 + n * 0.01:.6f},null,null,{5 + 100 * (n > 100)},5\n" for n in range(200))
    sh.write("u.csv", "time,left_x,left_y,right_x,right_y\n" + "".join(rows))
    done = sh("mm-gaze-events --degrees-per-pixel 0.1 u.csv")
    assert "2 fixations" in done.stderr and "at 100 Hz" in done.stderr and "x 105.0" in done.stdout


def test_gestures_are_spotted_in_a_recording_that_dropped_frames(sh):
    random, shapes = np.random.default_rng(0), {"rise": (1, 0), "swing": (0, 1)}
    bump = np.sin(np.linspace(0, np.pi, 30))[:, None] * 5
    for name, order in (("a", ["rise", "swing"] * 3), ("b", ["swing", "rise"] * 3), ("new", ["rise", "swing"])):
        frames = np.concatenate([part for label in order for part in (np.zeros((30, 2)), bump * shapes[label])])
        rows = np.column_stack([np.arange(len(frames)) / 30, frames + random.normal(0, 0.1, frames.shape)])
        kept = (random.random(len(rows)) > 0.2) | (np.arange(len(rows)) % (len(rows) - 1) == 0)
        np.savetxt(sh.folder / f"{name}.csv", rows[kept], "%.4f", ",", header="time (s),x,y", comments="")
        lines = (f"{(2 * n + 1) * 10**7} {(2 * n + 2) * 10**7} {label}\n" for n, label in enumerate(order))
        sh.write(f"labels/{name}.lab", "".join(lines))
    sh("mm-motion --rate 30 -o even a.csv b.csv | mm-train -I labels -o model")
    (found,) = sh.mlf("mm-motion --rate 30 -o even new.csv | mm-decode -m model")["new"]
    assert names(found) == ["rise", "swing"]
    assert [time / 1e7 for label in found for time in label[1:3]] == pytest.approx([1, 2, 3, 4], abs=0.15)
