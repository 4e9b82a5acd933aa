import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from mmtk.batch.inputs import gather_sources
from mmtk.core.errors import UserError
from mmtk.core.track import Track
from mmtk.features.analysis import resample
from mmtk.formats.csv_track import parse_csv_track
from mmtk.formats.parameters import format_parameters, parse_parameters
from mmtk.formats.script import Source, parse_source
from mmtk.formats.tracks import read_source

FRAMES = arrays(
    np.float32, array_shapes(min_dims=2, max_dims=2), elements=st.integers(-8000, 8000).map(lambda n: n / 8)
)


@given(FRAMES, st.booleans(), st.booleans(), st.sampled_from("<>"))
def test_parameter_files_read_back(frames, compressed, checksum, order):
    back = parse_parameters(format_parameters(Track(frames, 100000), compressed, checksum, order))
    assert back.period == 100000
    np.testing.assert_allclose(back.frames, frames, atol=0.02 * compressed)


def test_damage_is_named():
    data = format_parameters(Track(np.ones((2, 3), np.float32), 100000), checksum=True)
    with pytest.raises(UserError, match="cut short"):
        parse_parameters(data[:-5])
    with pytest.raises(UserError, match="checksum"):
        parse_parameters(data[:14] + b"x" + data[15:])


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n3,-4.25\n",
        "Take 7\n\nx,y\n1.5,2\n\n3,-4.25\n,\n",
        "x;y\n1,5;2\n3;-4,25\n",
        '"x","y"\n"1.5","2"\n"3","-4.25"\n',
        "time (s)\tx\ty\n0.0\t1.5\t2\n0.02\t3\t-4.25\n",
        "# x y\n1.5 2\n3 -4.25\n",
        ",0,1\n0,1.5,2\n1,3,-4.25\n",
    ],
)
def test_csv_as_people_save_it(text):
    track = parse_csv_track(text, 50)
    assert (track.frames.tolist(), track.period) == ([[1.5, 2], [3, -4.25]], 200000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1,2\n3\n4,5", "1 values"), ("1,2\n3,n/a\n4,5", "not a number"), ("1,234;2\n3;4", "decimals or thousands")],
)
def test_csv_problems_are_named(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_csv_track(text, 50)


@pytest.mark.parametrize(
    ("entry", "source"),
    [
        ("a/b.c.wav", Source("b.c", "a/b.c.wav")),
        ("x=a/b.fea[3,9]", Source("x", "a/b.fea", (3, 9))),
        ("key a/feats.ark:17[2:4]", Source("key", "a/feats.ark", (2, 4), None, 17)),
        ('"my files/take 1.wav"', Source("take 1", "my files/take 1.wav")),
    ],
)
def test_list_entries(entry, source):
    assert parse_source(entry) == source


def test_a_command_in_a_list_is_not_run():
    with pytest.raises(UserError, match="is a command"):
        parse_source("key touch ran |")


def test_archives_read_back(sh, monkeypatch):
    sh.write("é.csv", "1.5,2\n3,4\n")
    sh("mm-convert tracks --rate 100 --to ark --scp f.scp -o f.ark é.csv")
    monkeypatch.chdir(sh.folder)
    for name in ("f.ark", "f.scp"):
        [source] = gather_sources([name])
        assert (source.id, read_source(source).frames.tolist()) == ("é", [[1.5, 2], [3, 4]])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("mfcc.txt.scp", "mfcc.ark"),
        ("mfcc.cm.scp", "mfcc.cm.expanded.ark"),
        ("mfcc.cm2.ark", "mfcc.cm2.expanded.ark"),
        ("mfcc.cm3.scp", "mfcc.cm3.expanded.ark"),
        ("cmvn.scp", "cmvn.txt.ark"),
        ("ints.scp", "ints.txt.ark"),
        ("range.scp", "range.txt.ark"),
        ("htk_input.scp", "from_htk.ark"),
    ],
)
def test_kaldi_files_read_as_kaldi_reads_them(reference, monkeypatch, ours, theirs):
    monkeypatch.chdir(reference / "kaldi")
    for first, second in zip(gather_sources([ours]), gather_sources([theirs]), strict=True):
        assert first.id == second.id
        np.testing.assert_allclose(read_source(first).frames, read_source(second).frames, rtol=1e-5, atol=1e-4)


def test_audio_that_is_resampled_as_it_is_read_equals_audio_resampled_afterwards(tmp_path, monkeypatch):
    monkeypatch.setattr("mmtk.formats.audio._BLOCK_SAMPLES", 7001)
    soundfile.write(path := tmp_path / "a.flac", np.random.default_rng(0).uniform(-0.5, 0.5, (50_000, 2)), 48000)
    source = Source("a", str(path))
    lowered, wanted = read_source(source, None, 16000), resample(read_source(source), 16000)
    assert (lowered.rate, read_source(source, None, 96000).rate) == (16000, 48000)
    np.testing.assert_allclose(lowered.samples, wanted.samples, atol=0.05)
