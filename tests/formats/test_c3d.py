import lzma

import numpy as np
import pytest

from mmtk.formats.c3d import parse_c3d

ezc3d = pytest.importorskip("ezc3d")


def positions(capture):
    return np.array(list(capture.markers.values()))


@pytest.mark.parametrize(("markers", "frames"), [(2, 5), (300, 3), (1, 66_000)])
def test_files_that_ezc3d_wrote(tmp_path, markers, frames):
    content, points = ezc3d.c3d(), np.random.default_rng(0).normal(size=(4, markers, frames)).astype(np.float32)
    points[:, 0, 1] = np.nan
    names = [f"m{number}" for number in range(markers)]
    for name, value in {"RATE": [120], "LABELS": names, "UNITS": ["m"]}.items():
        content["parameters"]["POINT"][name]["value"] = value
    content["data"]["points"] = points.astype(float)
    content.write(str(tmp_path / "a.c3d"))
    capture = parse_c3d((tmp_path / "a.c3d").read_bytes())
    assert (list(capture.markers), capture.rate, capture.notes) == (names, 120, ())
    np.testing.assert_allclose(positions(capture), 1000 * points[:3].transpose(1, 2, 0), rtol=1e-6)


def test_real_files_against_ezc3d(corpora, tmp_path):
    """It cannot read SGI's, which hold the same trial as those of the PC."""
    for path in (corpora / "mocap-files/c3d").iterdir():
        unpack = lzma.decompress if path.suffix == ".xz" else bytes
        (tmp_path / "a.c3d").write_bytes(unpack(path.with_name(path.name.replace("sgi", "pc")).read_bytes()))
        capture, theirs = parse_c3d(unpack(path.read_bytes())), ezc3d.c3d(str(tmp_path / "a.c3d"))
        points = theirs["parameters"]["POINT"]
        expected = theirs["data"]["points"][:3].transpose(1, 2, 0) * {"mm": 1, "m": 1000}[points["UNITS"]["value"][0]]
        np.testing.assert_allclose(positions(capture), expected, rtol=1e-6, err_msg=path.name)
        assert list(capture.markers) == points["LABELS"]["value"][: len(expected)]
        assert capture.rate == pytest.approx(theirs["header"]["points"]["frame_rate"])
