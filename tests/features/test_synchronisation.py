import numpy as np
import pytest
from support import mlf_text

from mmtk.core.errors import UserError
from mmtk.core.track import Audio, Track
from mmtk.features.sync import activity, match_signals
from mmtk.formats.audio import format_wav, read_audio
from mmtk.formats.parameters import format_parameters


def robot(seed, length, offset=0.0, drift=0.0, rate=2000):
    """A jittery marker that moves in bursts, and the sound of its motor among other noises, on another clock."""
    random = np.random.default_rng(seed)
    switches, other_switches = np.cumsum(random.uniform(0.3, 3, (2, 2 * int(length))), axis=1) - 10
    moving = np.searchsorted(switches, (np.arange(int(100 * length)) - 0.5) / 100) % 2
    positions = np.cumsum(moving)[:, None] * [2, 1, 0] + random.normal(0, 1, (len(moving), 3))
    heard = offset + (1 + drift) * np.arange(int(rate * length)) / rate
    levels = 100 + 600 * (np.searchsorted(switches, heard) % 2) + 600 * (np.searchsorted(other_switches, heard) % 2)
    samples = levels * random.standard_normal(len(heard))
    return Track(positions.astype(np.float32), 100_000), Audio(samples.astype(np.float32), rate)


def matched(track, audio):
    return match_signals(activity(track, speed=True), activity(audio, speed=True), None).clock


@pytest.mark.parametrize(
    ("length", "offset", "ppm"), [(30, 2.345, 0), (120, -7.5, 0), (600, 1, 100), (1200, -3, -1500)]
)
def test_offset_and_drift_are_found(length, offset, ppm):
    clock = matched(*robot(0, length, offset, ppm / 1e6))
    for time in (0, length):
        assert clock.offset / 1e7 + clock.drift * time == pytest.approx(
            offset + ppm / 1e6 * time, abs=0.03 if length < 60 else 0.01
        )


def test_unrelated_and_motionless_streams_are_refused():
    track, audio = robot(0, 60)
    with pytest.raises(UserError, match="could be chance"):
        matched(robot(1, 60)[0], audio)
    with pytest.raises(UserError, match="could be chance"):
        matched(track._replace(frames=track.frames[:, 2:]), audio)
    with pytest.raises(UserError, match="nothing in it changes"):
        matched(track._replace(frames=np.ones((500, 3))), audio)


@pytest.mark.parametrize("offset", [-2, 2])
def test_aligned_audio_needs_no_more_alignment(sh, offset):
    track, audio = robot(2, 60, offset, 1e-3, rate=8000)
    sh.write("motion.fea", format_parameters(track))
    sh.write("sound.wav", format_wav(audio))
    sh("mm-sync signals --aligned out -o clocks.tsv motion.fea sound.wav")
    sh("mm-sync apply --clocks clocks.tsv -o all sound.wav")
    assert len(read_audio(str(sh.folder / "out/sound.wav")).samples) == 60 * 8000
    for folder in ("out", "all"):
        assert abs(matched(track, read_audio(str(sh.folder / folder / "sound.wav"))).offset) < 150_000


def test_two_markers_give_offset_and_drift(sh):
    sh.write("audio.txt", "3.0002\t3.0002\tclap\n103.0102\t103.0102\tclap\n")
    sh.write("gaze.txt", "2\t2\tclap\n50\t51\tblink\n102\t102\tclap\n")
    assert (
        sh("mm-sync markers audio.txt gaze.txt | tee clocks").stdout.splitlines()[1] == "gaze\t1.00000\t100.00\t0.0000"
    )
    assert sh.mlf("mm-label-edit --clocks clocks gaze.txt")["gaze"][0][1][1:3] == (510_050_000, 520_051_000)
    sh.write("gaze.csv", "".join(f"{n}\n" for n in range(5)))
    sh("mm-sync apply --clocks clocks --rate 1 -o out gaze.csv; mm-convert tracks --to csv -o out out/gaze.fea")
    assert np.loadtxt(sh.folder / "out/gaze.csv", delimiter=",", skiprows=1)[:, 1] == pytest.approx(
        [0, 0, 1, 2, 3, 4], abs=1e-3
    )
    sh.write("more.mlf", mlf_text(gaze="0 0 clap"))
    sh.write("less.mlf", mlf_text(gaze="0 0 clap; 5 5 clap"))
    assert "occurs 1 times" in sh("mm-sync markers more.mlf less.mlf", 1).stderr
