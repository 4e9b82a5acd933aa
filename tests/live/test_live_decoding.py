import os
import select
import signal

import numpy as np
import pytest
import soundfile
from live_support import SAID, SAMPLE, json_lines, read_until, speech, start, texts
from support import mlf_text, names

DECODE = "mm-decode -m am --lm lm.arpa"
GRAMMAR = "((TURN | MOVE | PUSH) THE [BIG] (BLUE | YELLOW | RED) (SQUARE | CIRCLE) (UP | LEFT | AND GO))"


@pytest.fixture
def live_sh(sample_sh):
    """With three sentences as `talk.raw` and `talk.wav`."""
    samples, rate = speech()
    sample_sh.write("talk.raw", samples.tobytes())
    soundfile.write(sample_sh.folder / "talk.wav", samples, rate)
    return sample_sh


def test_live_results_equal_the_causal_ones_however_the_bytes_arrive(live_sh):
    live_sh.write("bias.mlf", mlf_text(talk='5000000 60000000 YELLOW 1.5;"BLUE SQUARE" 1;35000000 38000000 UP -2'))
    decode = f"{DECODE} --bias bias.mlf"
    output = live_sh(f"(cat talk.raw; printf x) | dd bs=333 status=none | {decode} --live").stdout
    assert output == live_sh(f"mm-convert replay --speed inf talk.wav | {decode} --live").stdout
    assert texts(output) == list(SAID.values())
    words = [word for line in json_lines(output) for word in line["words"]]
    (causal,) = live_sh.mlf(f"{decode} --causal talk.wav")["talk"]
    assert [(w["word"], round(w["start"] * 1e7), round(w["end"] * 1e7), w["score"]) for w in words] == [
        label[:4] for label in causal
    ]
    assert "TURN THE BLUE" in texts(output, "partial")
    assert all(0.6 <= line["time"] - line["end"] < 0.9 for line in json_lines(output))


def test_a_bias_pipe_may_open_late_close_and_hold_bad_lines_and_new_words(live_sh):
    os.mkfifo(fifo := live_sh.folder / "bias")
    data = speech(["p10-s01"])[0].tobytes()
    process = start(live_sh.folder, *DECODE.split(), "--live", "--bias", "bias")
    process.stdin.write(data)
    assert read_until(process, "final")["text"] == SAID["p10-s01"]
    # The third word has been heard before its rival is even known.
    process.stdin.write(data[: len(data) // 2])
    while "BLUE" not in read_until(process, "partial")["text"]:
        pass
    fifo.write_bytes(b"RED 0.1\n")
    fifo.write_bytes(b"BLUE -30\nBLUER 8\n\xff\nno weight\n")
    # Sound goes on slowly, until the tool shows that it has read the lines.
    sent = len(data) // 2
    while not select.select([process.stderr], [], [], 0.2)[0] and sent < 0.75 * len(data):
        sent += process.stdin.write(data[sent : sent + 1000])
    output, errors = process.communicate(data[sent:])
    assert texts(output.decode()) == ["TURN THE BLUER SQUARE UP"]
    assert b"bias:4: it is not UTF-8" in errors
    assert b"left out 2 bad lines" in errors
    assert process.returncode == 0


def test_a_replay_waits_for_a_slow_bias(live_sh):
    slow = "<(sleep 2; echo '0 30000000 BLUE -40'; echo '#clock 990000000')"
    assert "BLUE" not in texts(live_sh(f"{DECODE} --live --wait inf --bias {slow} < talk.raw").stdout)[0]


def test_ctrl_c_gives_the_utterance_under_way(live_sh):
    process = start(live_sh.folder, *DECODE.split(), "--live")
    process.stdin.write(speech(["p10-s01"], gap=0)[0].tobytes())
    while "SQUARE" not in read_until(process, "partial")["text"]:
        pass
    process.send_signal(signal.SIGINT)
    assert read_until(process, "final")["text"].startswith("TURN THE BLUE SQUARE")
    assert process.wait() == -signal.SIGINT
    assert process.communicate()[1] == b"mm-decode: interrupted\n"


def test_a_closed_output_ends_it_quietly(live_sh):
    done = live_sh(f"{DECODE} --live < <(while cat talk.raw; do :; done 2> /dev/null) | head -1", 141)
    assert (len(texts(done.stdout, "partial")), done.stderr) == (1, "")


def test_endless_speech_is_cut_between_words(live_sh):
    soundfile.write(live_sh.folder / "endless.wav", *speech([*SAID] * 2, gap=0))
    output = live_sh(f"{DECODE} --live --pause 60 --longest 3 --confidences endless.wav").stdout
    lines = json_lines(output)
    assert len(lines) > 3
    assert all(line["end"] - line["start"] <= 3.2 for line in lines)
    assert " ".join(texts(output)) == " ".join([*SAID.values()] * 2)
    assert all(0 <= word["confidence"] <= 1 for line in lines for word in line["words"])


def test_silence_and_steady_noise_give_nothing(live_sh):
    noise = np.random.default_rng(0).normal(0, 300, 80000)
    live_sh.write("quiet.raw", np.concatenate([0 * noise, noise, 0 * noise, noise / 100]).astype("<i2").tobytes())
    done = live_sh(f"{DECODE} --live quiet.raw; {DECODE} --live < /dev/null")
    assert not any(texts(done.stdout))
    assert "heard 0 utterances in 0.0 s" in done.stderr


def test_a_grammar_waits_for_the_rest_of_its_sentence_and_says_when_it_broke_off(live_sh):
    live_sh.write("grammar", GRAMMAR)
    decode = "mm-decode --live -m am --grammar grammar"
    first = json_lines(live_sh(f"{decode} --nbest 3 --beam 0 talk.raw").stdout)[0]
    assert first["text"] == SAID["p10-s01"] != first["alternatives"][0]["text"]
    data, cut = speech(["p10-s01"])[0], round(first["words"][2]["end"] * speech()[1])
    live_sh.write("broken.raw", np.concatenate([data[:cut], data[-15000:], data[cut:], data[:cut]]).tobytes())
    whole, broken = json_lines(live_sh(f"{decode} broken.raw").stdout)
    assert (whole["text"], "complete" in whole, broken["complete"]) == (SAID["p10-s01"], False, False)


def test_terms_are_spotted(live_sh):
    live_sh.write("terms", "yellow square\nleft\n")
    output = live_sh("mm-spot --live -m am --terms terms < talk.raw").stdout
    assert texts(output) == ["", "yellow square", "yellow square left"]
    assert "yellow square" in texts(output, "partial")
    (found,) = live_sh.mlf("mm-spot --causal -m am --lm lm.arpa --terms terms talk.wav")["talk"]
    assert names(found) == ["yellow square", "yellow square", "left"]
    assert found[0].start / 1e7 == pytest.approx(json_lines(output)[1]["words"][0]["start"], abs=0.1)


def test_the_bundled_model_takes_another_sample_rate(live_sh):
    live_sh.write("grammar", GRAMMAR)
    samples, rate = speech()
    soundfile.write(live_sh.folder / "fast.wav", samples.repeat(3), 3 * rate)
    assert texts(live_sh("mm-decode --live -m english --grammar grammar < fast.wav").stdout) == list(SAID.values())


def test_the_rows_of_a_sensor_are_decoded(sample_sh):
    track = SAMPLE / "gestures" / "p10-left-1.csv"
    output = sample_sh(f"mm-convert replay --speed inf --rate 30 '{track}' | mm-decode --live -m gm").stdout
    (ordinary,) = sample_sh.mlf(f"mm-decode -m gm '{track}'")["p10-left-1"]
    assert texts(output) == [" ".join(names(ordinary))] == ["LEFT"]


@pytest.mark.parametrize("words", ["--live a.raw b.raw", "--live --bias -", "--pause 1 a.wav", "--live --causal"])
def test_misuse(sample_sh, words):
    sample_sh(f"{DECODE} {words}", 2)
