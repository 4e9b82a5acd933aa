"""What is outside a grammar is not forced into it."""

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from support import mlf_text

from mmtk.corpora.sample import SAMPLE
from mmtk.recogniser.model import load_model
from mmtk.recogniser.rejection import REJECT, Contest, best_threshold, count_mistakes


def winners(sh, line):
    return {utterance: ranks[0][0].name for utterance, ranks in sh.mlf(line).items()}


def write_noises(sh):
    for name, level in (("quiet", 0.001), ("loud", 0.1)):
        soundfile.write(sh.folder / f"{name}.wav", np.random.default_rng(0).normal(0, level, 16000), 16000)


def test_noise_and_other_words_are_rejected_whatever_the_penalty(sh):
    write_noises(sh)
    sh.write("g", "( ZERO | ONE | TWO | THREE | FOUR | FIVE | SIX | SEVEN | EIGHT | NINE | STOP )")
    decode = f"mm-decode -m english --grammar g --class-scores *.wav '{SAMPLE}'/commands/p09-{{stop,back}}-1.opus"
    wanted = dict.fromkeys(("loud", "quiet", "p09-back-1"), REJECT) | {"p09-stop-1": "STOP"}
    assert winners(sh, decode) == winners(sh, f"{decode} --penalty -300") == wanted


def test_models_of_whole_words_reject_too(sample_sh):
    write_noises(sample_sh)
    sample_sh("grep -v -e -back- commands/train.scp | mm-train -I commands/train.mlf -o words")
    sample_sh("echo \"( $(cut -d ' ' -f 1 words/dictionary.txt | paste -sd '|') )\" > g")
    found = winners(sample_sh, "mm-decode -m words --grammar g --class-scores -S commands/test.scp *.wav")
    strangers = [name for utterance, name in found.items() if "-back-" in utterance or "-" not in utterance]
    known = [
        name.lower() in utterance
        for utterance, name in found.items()
        if utterance[:1] == "p" and "-back-" not in utterance
    ]
    assert strangers.count(REJECT) > 0.7 * len(strangers) and np.mean(known) > 0.8


def test_the_threshold_is_tuned_and_stored(sample_sh):
    sh = sample_sh
    said = sh.mlf("cat sentences/test.mlf")
    sentences = {utterance: [label.name for label in said[utterance][0]] for utterance in list(said)[:6]}
    # Half of the grammar's sentences are one word off.
    listed = [words if n % 2 else [words[0], "AND", *words[2:]] for n, words in enumerate(sentences.values())]
    sh.write("g", f"( {' | '.join(map(' '.join, listed))} )")
    sh.write("dev.mlf", mlf_text(**{utterance: ";".join(words) for utterance, words in sentences.items()}))
    options = "--grammar g --class-scores $(head -n 6 sentences/test.scp)"
    sh("""cp -rL am lax; sed -i 's/"rejection": [^,]*/"rejection": -500/' lax/model.json""")
    assert REJECT not in winners(sh, f"mm-decode -m lax {options}").values()
    assert "from 50.00% to 0.00%" in sh(f"mm-tune -m lax -I dev.mlf -o tuned {options}").stderr
    assert [name == REJECT for name in winners(sh, f"mm-decode -m tuned {options}").values()] == [True, False] * 3
    assert load_model(str(sh.folder / "tuned")).lm_scale == load_model(str(sh.folder / "am")).lm_scale
    assert set(winners(sh, f"mm-decode -m tuned --rejection 20 {options}").values()) == {REJECT}


@given(st.lists(st.tuples(st.integers(-99, 99), st.booleans()), max_size=12, unique_by=lambda pair: pair[0]))
def test_no_threshold_makes_fewer_mistakes_than_the_best(examples):
    contests, are_right = [Contest(gain, 10) for gain, _ in examples], [right for _, right in examples]
    least = min(count_mistakes(contests, are_right, threshold) for threshold in np.arange(-10.05, 10.1, 0.1))
    assert count_mistakes(contests, are_right, best_threshold(contests, are_right, -4.55)) == pytest.approx(least)
