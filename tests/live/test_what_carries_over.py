import numpy as np
import pytest
from live_support import SAID, sentence

from mmtk.core.resources import model_folder
from mmtk.core.track import Audio
from mmtk.features.analysis import analyse
from mmtk.live.normalisation import RunningFrontEnd
from mmtk.live.speaker import Speaker
from mmtk.recogniser.listener import speaker_adapter
from mmtk.recogniser.model import load_model


@pytest.fixture(scope="module")
def english():
    return load_model(model_folder("english"))


def test_a_quiet_room_is_put_near_the_level_of_the_models_silence(english):
    """C0 of 23 bands of power gains sqrt(46) ln(10) / 10 for each decibel."""
    plain, per_decibel = RunningFrontEnd(english.front_end), np.sqrt(46) * np.log(10) / 10
    room, levels = np.zeros((50, 13), np.float32), plain.measure(np.zeros((50, 13), np.float32))
    silence = plain(room, levels._replace(highest=np.full(13, 40 * per_decibel), mean=english.front_end.normaliser[0]))
    found = RunningFrontEnd(english.front_end, silence[25]).measure(room)
    assert found.highest[-1] / per_decibel == pytest.approx(0.7 * 40, abs=0.5)


def test_a_fit_to_one_voice_is_used_for_it_and_dropped_for_another(english):
    speaker = Speaker(english, speaker_adapter(english))
    statics = {name: analyse(sentence(name), english.front_end.settings).frames for name in SAID}
    for name in [*SAID] * 2:
        speaker.learn(statics[name], SAID[name].split())
    assert speaker.gaussians is None
    speaker.adapt(english.lexicon())
    own = statics["p10-s01"]
    assert not speaker.reconsider(own, speaker.front_end.measure(own))
    assert speaker.gaussians is not None
    # The same sounds from a far shorter vocal tract.
    samples, rate = sentence("p10-s01")
    other = analyse(Audio(samples, rate * 3 // 2), english.front_end.settings).frames
    assert speaker.reconsider(other, speaker.front_end.measure(other))
    assert speaker.gaussians is None
    speaker.learn(other, [])
    assert not speaker.reconsider(own, speaker.front_end.measure(own))
    assert speaker.gaussians is None
