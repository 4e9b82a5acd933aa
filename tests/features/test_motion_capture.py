import numpy as np
import pytest
from support import ROOT

from mmtk.core.errors import UserError
from mmtk.features.motion import MotionOptions, prepare_motion
from mmtk.formats.captures import read_capture
from mmtk.formats.script import Source
from mmtk.formats.tracks import read_source
from mmtk.recogniser.pca_folder import load_components


def motion_of(sh, text, rows_a_second=None, name="a.csv", **options):
    return prepare_motion(read_capture(Source("a", str(sh.write(name, text))), rows_a_second), MotionOptions(**options))


def frames_in(sh, name):
    return read_source(Source("a", str(sh.folder / name))).frames


@pytest.mark.parametrize("lost", ["0,0,0", ",,", "nan,NaN,nan", "NA,NA,NA"])
def test_gaps_are_filled_in_a_straight_line(sh, lost):
    rows = [lost, "2,0,1", lost, lost, "8,0,1", lost]
    motion = motion_of(sh, "frame,x,y,z\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows)), 1)
    assert motion.track.frames.tolist() == [[x, 0, 1] for x in (2, 2, 4, 6, 8, 8)]
    assert [gap[1:] for gap in motion.gaps] == [(0, 1), (2, 4), (5, 6)]


def test_an_empty_row_between_others_is_a_lost_frame(sh):
    assert motion_of(sh, "1,1,1\n,,\n3,3,3\n,,\n", 1).track.frames[:, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize(("heading", "unit"), [("time", 1), ("timestamp", 1e3), ("Time (ms)", 1e3), ("t_us", 1e6)])
def test_uneven_stamps(sh, heading, unit):
    times = [0, 0.021, 0.039, 0.06, 0.06, 0.1, 0.12]
    text = f"hx;hy;{heading};phase\n" + "".join(f"{1 + 100 * t:.4f};1;{(500 + t) * unit:.4f};rest\n" for t in times)
    motion = motion_of(sh, text.replace(".", ","))
    assert (motion.track.period, motion.headings) == (200_000, ["h x", "h y"])
    assert motion.track.frames[:, 0] == pytest.approx(np.arange(1, 14, 2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,x\n0,1\n0.02,1\n0.01,1\n", ":4: the column 'time' goes backwards"),
        ("x,y\n1,2\n", "give --rate"),
        ("time,x,y\n0,0,0\n0.1,0,0\n", "no frame has the marker 1"),
        ("time,x\n0,1\n1,1\n2,1\n", "--time-unit"),
        ("time (s),x\n0,1\n0.01,1\n0.02,1\n1e6,1\n", "would become"),
        ("time (s),x,y\n0,1,1\n0.01,1\n0.02,1,1\n", ":3: 2 values"),
    ],
)
def test_refusals(sh, text, message):
    with pytest.raises(UserError) as refusal:
        motion_of(sh, text)
    assert message in str(refusal.value)


def test_halving_the_rate_averages(sh):
    jitter = "".join(f"{5 + (-1) ** n}\n" for n in range(41))
    assert motion_of(sh, jitter, 100, rate=50).track.frames.ravel() == pytest.approx([5] * 21)


def test_the_body_frame_undoes_place_size_and_order(sh):
    body = np.random.default_rng(0).normal(size=(20, 3, 3))
    for name, frames, markers in [
        ("a", body, "hip neck hand"),
        ("b", 1.7 * body[:, ::-1] + [5, 6, 7], "hand neck hip"),
    ]:
        header = ",".join(f"{marker}_{axis}" for marker in markers.split() for axis in "xyz")
        np.savetxt(sh.folder / f"{name}.csv", frames.reshape(20, 9), delimiter=",", header=header, comments="")
    assert sh("mm-motion --rate 30 --centre hip --scale hip,neck -o out a.csv b.csv").stdout == "out/a.fea\nout/b.fea\n"
    first = frames_in(sh, "out/a.fea")
    assert first.shape == (20, 6) and np.median(np.linalg.norm(first[:, :3], axis=1)) == pytest.approx(1)
    assert frames_in(sh, "out/b.fea") == pytest.approx(first, abs=1e-5)


def test_trc_in_metres_with_a_skipped_frame(sh):
    head = (
        "PathFileType\t4\nDataRate\tNumFrames\tUnits\n10\t3\tm\nFrame#\tTime\tA\t\t\tB\n\t\tX1\tY1\tZ1\tX2\tY2\tZ2\n\n"
    )
    motion = motion_of(sh, head + "1\t0\t1\t1\t1\t\t\t\n3\t0.2\t3\t1\t1\t2\t2\t2\n", name="a.trc")
    assert motion.track.frames[:, ::3].tolist() == [[1000, 2000], [2000, 2000], [3000, 2000]]


@pytest.mark.parametrize(
    ("name", "markers", "frames", "rate", "lost"),
    [
        ("c3d/BTS.c3d.xz", 22, 675, 100, 0.52),
        ("c3d/Optotrak.c3d", 54, 29, 30, 0.04),
        ("c3d/dec_int.c3d", 36, 89, 50, 0.07),
        ("c3d/kinematics_racing_propulsion.c3d.xz", 41, 700, 69.99, 0.22),
        ("qualisys/hand_recording.tsv.xz", 21, 6000, 100, 0.005),
        ("qualisys/swing_3D.tsv.xz", 14, 904, 256, 0),
        ("trc/markers_comma.trc", 51, 93, 100, 0),
    ],
)
def test_real_files(corpora, name, markers, frames, rate, lost):
    capture = read_capture(Source("a", str(corpora / "mocap-files" / name)))
    positions = np.array(list(capture.markers.values()))
    assert positions.shape == (markers, frames, 3) and capture.rate == pytest.approx(rate, abs=0.01)
    assert np.isnan(positions).mean() == pytest.approx(lost, abs=0.006)
    assert 100 < np.nanmax(abs(positions)) < 20_000
    assert prepare_motion(capture, MotionOptions(drop_unseen=True)).track.frames.shape[0] == frames


def test_a_c3d_file_that_is_cut_short_is_named(sh, corpora):
    folder = corpora / "mocap-files/c3d"
    sh.write("cut.c3d", (folder / "pc_int.c3d").read_bytes()[:2000])
    said = sh(f"mm-motion -o out cut.c3d '{folder}/pc_int.c3d'", 1)
    assert "cut short" in said.stderr and said.stdout == "out/pc_int.fea\n"


def test_pca_against_the_singular_value_decomposition(sh):
    random = np.random.default_rng(1)
    frames = (random.normal(size=(300, 6)) @ random.normal(size=(6, 6)) + 1000).astype(np.float32)
    for name, part in zip("ab", np.split(frames, [100]), strict=True):
        np.savetxt(sh.folder / f"{name}.csv", part, delimiter=",")
    sh("mm-pca train --rate 10 -o pca a.csv b.csv; mm-pca apply -m pca --rate 10 -k 2 -o two a.csv")
    sh("mm-pca apply -m pca --rate 10 -k 6 --reconstruct -o all a.csv")
    left, sizes, _ = np.linalg.svd(frames - frames.mean(axis=0, dtype=float), full_matrices=False)
    assert load_components(str(sh.folder / "pca")).variances == pytest.approx(sizes**2 / 300)
    assert abs(frames_in(sh, "two/a.fea")) == pytest.approx(abs(left * sizes)[:100, :2], abs=1e-4)
    assert frames_in(sh, "all/a.fea") == pytest.approx(frames[:100], abs=1e-4)


def test_complexity(sh):
    """One marker of two swings by 100 along x and, independently, by 30 along y."""
    sh.write("a.csv", "".join(f"{x},{y},0,5,5,5\n" for x in (-100, 100) for y in (-30, 30)))
    rows = [row.split("\t") for row in sh("mm-pca complexity --rate 1 --table a.csv").stdout.splitlines()[1:]]
    assert [float(row[2]) for row in rows[:3]] == pytest.approx([np.hypot(100, 30) / 2, 15, 0], abs=0.01)
    assert sh("mm-pca complexity --rate 1 a.csv").stdout.splitlines()[1].split("\t") == ["a", "1", "15", "91.74", "2"]


def test_the_first_format_of_components_opens():
    components = load_components(str(ROOT / "tests/models/pca-v1"))
    assert components.project(np.array([[4.0, 5.0]]), 1).item() == pytest.approx(5)
