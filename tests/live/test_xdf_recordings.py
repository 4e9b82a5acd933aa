import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from live_support import xdf_file

from mmtk.core.errors import UserError
from mmtk.live.recording import Recording
from mmtk.live.replay import packets

pytest.importorskip("pyxdf")


@pytest.fixture(scope="module")
def session():
    """A click, a look and a marker, all 3 s into the audio, from three clocks. The sound card runs 0.1% fast."""
    sound, gaze_times = 50 + np.arange(4004) / 1001, 49.5 + np.arange(500) / 100
    click = np.where(np.arange(4004) == 3003, 0.5, 0).astype(np.float32)[:, None]
    gaze = np.where(np.arange(500) >= 350, 600, 100).astype(np.int16)[:, None].repeat(2, 1)
    return xdf_file(
        ("Eye / tracker", "Gaze", 100, ["x", "y"], gaze_times, gaze, -7000.0),
        ("mic", "Audio", 1000, ["left"], sound, click, 20.0),
        ("../events", "Markers", 0, ["text"], [49.0, 53.0], ["early", "say it"], 0.0),
    )


def test_streams_come_onto_one_clock(sh, session):
    sh.write("take.xdf", session)
    done = sh("mm-convert xdf -o out take.xdf")
    assert done.stdout.split() == ["out/Eye_tracker/take.csv", "out/mic/take.wav", "out/events/take.lab"]
    assert "left out 50 samples of Eye_tracker" in done.stderr
    samples, rate = soundfile.read(sh.folder / "out/mic/take.wav")
    assert (samples.argmax(), samples.max(), rate) == (3000, 0.5, 1000)
    assert sh.read("out/Eye_tracker/take.csv").split("\n")[300:302] == ["2.9900000,100,100", "3.0000000,600,600"]
    assert sh.read("out/events/take.lab") == '30000000 30000000 "say it"\n'
    sh("mm-convert replay --speed inf take.xdf:gaze --also take.xdf audio.wav > gaze.csv")
    assert sh.read("gaze.csv") == sh.read("out/Eye_tracker/take.csv")
    assert np.array_equal(soundfile.read(sh.folder / "audio.wav")[0], samples)
    assert "name one of" in sh("mm-convert replay take.xdf:EEG", 1).stderr


def test_another_zero_pads_what_starts_later_and_samples_are_due_once_recorded(sh, session):
    recording = Recording(str(sh.write("take.xdf", session)), "markers", print)
    assert recording.content("mic").samples.argmax() == 4000
    assert np.isnan(recording.content("Eye_tracker").values[:, 0]).sum() == 50
    sent = 0
    for due, data in list(packets(recording.content("mic"), 1))[1:]:
        sent += len(data) // 2
        assert due == sent / 1000
    assert [due for due, data in packets(recording.content("events"), 1) if data[0] != "#"] == [0, pytest.approx(4)]


def test_a_recording_that_was_cut_short_keeps_its_whole_chunks(sh, session):
    warnings = []
    recording = Recording(str(sh.write("take.xdf", session[:-100])), None, warnings.append)
    assert list(recording.streams) == ["Eye_tracker", "mic"]
    assert "cut short" in warnings[0]


SMALL = xdf_file(
    ("a", "Audio", 100, ["x"], [1, 1.01, 1.02], np.ones((3, 1), np.float32), 0.0),
    ("b", "Markers", 0, ["x"], [1.0], ["go"], 0.0),
)


@given(st.lists(st.tuples(st.integers(0, len(SMALL) - 1), st.integers(0, 255)), max_size=3))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, changes):
    data, path = bytearray(SMALL), tmp_path_factory.getbasetemp() / "damaged.xdf"
    for place, value in changes:
        data[place] = value
    path.write_bytes(data)
    try:
        recording = Recording(str(path), None, lambda _: None)
        assert [recording.content(name) for name in recording.streams]
    except UserError as error:
        assert changes
        assert error.path == str(path)
