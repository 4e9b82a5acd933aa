import io
import struct
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from live_support import sentence

from mmtk.core.errors import UserError
from mmtk.core.kinds import parse_kind
from mmtk.core.track import Audio
from mmtk.features.analysis import analyse
from mmtk.features.normalisation import Normaliser
from mmtk.features.projection import Projection
from mmtk.features.qualifiers import convert
from mmtk.features.settings import default_settings
from mmtk.formats.pcm import PcmReader, stream_header
from mmtk.live.blocks import audio_blocks
from mmtk.live.normalisation import RunningFrontEnd
from mmtk.recogniser.front_end import FrontEnd

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (9000, 2))
FRONT_END = FrontEnd(default_settings(16000), 13, 100_000, True)


def reader(data, sizes=(1 << 20,), rate=16000):
    bounds = np.minimum(np.cumsum([0, *sizes] + [max(sizes)] * (len(data) // max(sizes) + 1)), len(data))
    pieces = (data[a:b] for a, b in zip(bounds, bounds[1:], strict=False))
    return PcmReader(partial(next, pieces, b""), rate)


def samples_of(data, sizes=(1 << 20,)):
    return np.concatenate([np.zeros(0), *(piece.samples for piece in reader(data, sizes))])


def wav(samples, subtype="PCM_16", container="WAV", rate=16000):
    stream = io.BytesIO()
    soundfile.write(stream, samples, rate, subtype, format=container)
    return stream.getvalue()


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW"])
@pytest.mark.parametrize("container", ["WAV", "WAVEX"])
def test_wav_on_a_pipe_is_read_as_libsndfile_reads_the_file(subtype, container):
    data = wav(NOISE[:501], subtype, container)
    expected = soundfile.read(io.BytesIO(data))[0].mean(axis=1) * 32768
    np.testing.assert_allclose(samples_of(data, (1, 2, 3, 77)), expected, atol=0.01)


def test_headers_without_a_length_files_in_a_row_and_half_a_sample():
    raw, values = struct.pack("<3h", 1, -2, 3), [1, -2, 3]
    assert samples_of(raw + b"\x07", (1,)).tolist() == values
    assert samples_of(stream_header(8000) + raw).tolist() == values
    whole = wav(np.array(values, np.int16))
    assert samples_of(whole + b"LIST\x03\0\0\0abc\0" + whole).tolist() == 2 * values
    assert samples_of(whole + raw).tolist() == 2 * values


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"fLaC....", "FLAC"), (stream_header(16000)[:30], "inside its WAV header"), (stream_header(1), "at 1 Hz")],
)
def test_what_is_not_pcm_is_named(data, cause):
    with pytest.raises(UserError, match=cause):
        samples_of(data)


@given(st.lists(st.tuples(st.integers(4, 60), st.integers(0, 255)), max_size=4))
def test_a_damaged_header_is_read_or_refused(changes):
    data = bytearray(wav(NOISE[:100], "FLOAT"))
    for place, value in changes:
        data[place] = value
    try:
        assert np.isfinite(samples_of(bytes(data))).all()
    except UserError as error:
        assert error.cause


@settings(max_examples=15)
@given(
    st.lists(st.integers(1, 6000), min_size=1, max_size=20).map(lambda sizes: [*sizes, 333]),
    st.sampled_from([16000, 22050]),
)
def test_blocks_are_those_of_the_whole_file_however_the_bytes_arrive(sizes, rate):
    samples = (NOISE.ravel() * 20000).astype("<i2")
    whole = list(audio_blocks([Audio(samples.astype(np.float32), rate)], FRONT_END))
    pieces = list(audio_blocks(reader(samples.tobytes(), sizes, rate), FRONT_END))
    for one, other in zip(whole, pieces, strict=True):
        assert np.array_equal(one.statics.frames, other.statics.frames)
        assert np.array_equal(one.loudness, other.loudness)
    ordinary = analyse(Audio(samples.astype(np.float32), rate), FRONT_END.settings).frames
    np.testing.assert_allclose(np.vstack([block.statics.frames for block in whole]), ordinary, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "level", "level_range", "context"),
    [
        ("MFCC_0_D_A", 12, 0, 0),
        ("MFCC_0_D_A", 12, 60, 4),
        ("MFCC_E_D_A", 12, 0, 0),
        ("MFCC_E_D_A_Z", None, 0, 0),
        ("MFCC_E_D_N", None, 0, 0),
        ("PLP_0_D_A_T_Z", None, 0, 0),
        ("FBANK_D", -1, 0, 2),
    ],
)
def test_once_an_utterance_is_whole_its_frames_are_the_ordinary_ones(name, level, level_range, context):
    audio, kind = sentence("p10-s01"), parse_kind(name)
    own = replace(default_settings(audio.rate), kind=kind)
    track = analyse(audio, own)
    expected, width = convert(track, kind, own).frames.copy(), track.dimensions
    normaliser = None if level is None else Normaliser(np.ones(width), 50.0, level, level_range)
    matrix = np.random.default_rng(0).normal(0, 0.1, (5, width * (2 * context + 1) + 1)).astype(np.float32)
    projection = Projection(matrix, width, context) if context else None
    front_end = FrontEnd(own, expected.shape[1], track.period, True, normaliser, projection)
    if normaliser:
        normaliser.apply(expected, normaliser.measure(expected))
    running, statics = (
        RunningFrontEnd(front_end),
        np.vstack([b.statics.frames for b in audio_blocks([audio], front_end)]),
    )
    levels = running.measure(statics)
    frames = running(statics, levels)
    np.testing.assert_allclose(frames, projection(expected) if projection else expected, atol=5e-3)
    reach = running.context
    np.testing.assert_allclose(running(statics[50 - reach : 51 + reach], levels)[reach], frames[50], atol=1e-3)
