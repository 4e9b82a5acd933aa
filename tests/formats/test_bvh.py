import numpy as np
from sample_files import SAMPLES
from scipy.spatial.transform import Rotation

from mmtk.formats.bvh import parse_bvh


def test_positions_against_scipys_rotations():
    capture = parse_bvh(SAMPLES["bvh"].content)
    assert (list(capture.markers), capture.rate) == (["hip", "épaule", "épaule end"], 120)
    # With a quarter turn about z, the offset along y points along -x.
    np.testing.assert_allclose(capture.markers["épaule"][0], [-9, 2, 3])
    hip, shoulder = (
        Rotation.from_euler(*turn, degrees=True) for turn in (("ZXY", [10, 20, 30]), ("XYZ", [40, 50, 60]))
    )
    expected = [1.5, 2, 3] + hip.apply([0, 10, 0]) + (hip * shoulder).apply([5.5, 0, 1])
    np.testing.assert_allclose(capture.markers["épaule end"][1], expected)
