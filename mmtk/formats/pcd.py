"""Point clouds in PCL's PCD format, through pypcd4, as depth frames."""

import io
import re
import struct
from typing import Any

import numpy as np

from mmtk.core.depth import LARGEST_SIDE, Camera, Frame
from mmtk.core.errors import UserError
from mmtk.formats.text import read_bytes

PCD_NAME = re.compile(r"\.pcd(\.(gz|xz|bz2))?$", re.IGNORECASE)
_HEADER_END = re.compile(rb"^DATA[ \t]+(\w+)[ \t]*\r?\n", re.MULTILINE)
_LONGEST_HEADER = 1 << 16
_MOST_VALUES_A_POINT = 2048
# LZF spends 3 bytes on a run of at most 264.
_BEST_COMPRESSION = 88
_FARTHEST = 1000.0


def read_pcd(path: str) -> tuple[Camera, Frame]:
    """A cloud as its sensor saw it: in metres, x right, y down and z forward. The camera is found from the points."""
    try:
        fields, shape = _parse(read_bytes(path))
        with np.errstate(invalid="ignore"):
            points = np.column_stack([fields[axis] for axis in "xyz"]).astype(float)
        seen = np.flatnonzero((abs(points) < _FARTHEST).all(axis=1) & (points[:, 2] > 1 / _FARTHEST))
        if len(seen) < 3:
            raise UserError("has no points in front of the camera", remedy="give metres, with z pointing forward")
        slopes, depths = points[seen, :2] / points[seen, 2:], points[seen, 2]
        if min(shape) > 1:
            camera, places = _fitted_camera(slopes, np.column_stack([seen % shape[1], seen // shape[1]])), seen
        else:
            camera, shape, places = _projected(slopes)
    except UserError as error:
        raise error.at(path) from None
    # Where points share a pixel, the nearest is written last.
    order = np.argsort(-depths, kind="stable") if places is not seen else slice(None)
    depth = np.zeros(shape, np.float32)
    depth.flat[places[order]] = depths[order]
    packed = next((fields[name] for name in ("rgba", "rgb") if name in fields), None)
    if packed is None or packed.itemsize != 4:
        return camera, Frame(depth)
    colour = np.zeros((depth.size, 3), np.uint8)
    colour[places[order]] = packed[seen][order].view(np.uint8).reshape(-1, 4)[:, 2::-1]
    return camera, Frame(depth, colour.reshape(*shape, 3))


def read_pcd_labels(path: str) -> np.ndarray:
    """The `label` field, in the cloud's rows and columns."""
    try:
        fields, shape = _parse(read_bytes(path))
        if "label" not in fields:
            raise UserError("has no field `label`")
    except UserError as error:
        raise error.at(path) from None
    return fields["label"].reshape(shape).astype(np.int64)


def _parse(data: bytes) -> tuple[dict[str, np.ndarray], tuple[int, int]]:
    try:
        from pypcd4.pypcd4 import MetaData, PointCloud
    except ImportError as error:
        raise UserError("PCD files need pypcd4", remedy="pip install pypcd4") from error
    end = _HEADER_END.search(data, 0, _LONGEST_HEADER)
    if end is None:
        raise UserError("is not a PCD file: it has no DATA line")
    try:
        header = MetaData.parse_header(data[: end.end()].decode("utf-8-sig").splitlines())
        _check_header(header, end[1], data[end.end() :])
        if end[1] == b"ascii":
            # The library parts values at single spaces only, and reads PCL's packed colours as if they were floats.
            return _parse_text(header, data[end.end() :]), (header.height, header.width)
        points: Any = PointCloud.from_fileobj(io.BytesIO(data)).pc_data  # type: ignore[arg-type]
        return {name: points[name] for name in points.dtype.names}, (header.height, header.width)
    except (ValueError, LookupError, TypeError, RuntimeError, struct.error) as error:
        raise UserError(f"is a damaged PCD file ({str(error).splitlines()[0]})") from error


def _check_header(header: Any, encoding: bytes, body: bytes) -> None:
    if not {"x", "y", "z"} <= set(header.fields):
        raise UserError("lacks one of the fields x, y and z")
    if header.width * header.height != header.points or sum(header.count) > _MOST_VALUES_A_POINT:
        raise ValueError("its sizes disagree")
    if header.points > LARGEST_SIDE**2 or (header.height > 1 and max(header.width, header.height) > LARGEST_SIDE):
        raise UserError(f"has more than {LARGEST_SIDE} x {LARGEST_SIDE} points")
    size = header.points * header.build_dtype().itemsize
    if encoding == b"binary" and size > len(body):
        raise ValueError("it is cut short")
    if encoding.endswith(b"compressed") and not (
        struct.unpack_from("II", body)[1] == size <= _BEST_COMPRESSION * len(body)
    ):
        raise ValueError("its data do not fit its header")


def _parse_text(header: Any, body: bytes) -> dict[str, np.ndarray]:
    layout = header.build_dtype()
    values = np.array(body.split(), float).reshape(header.points, len(layout.names))
    columns = dict(zip(layout.names, values.T, strict=True))
    for name in {"rgb", "rgba"} & set(columns):
        whole = ((columns[name] % 1 == 0) & (columns[name] >= 0) & (columns[name] < 2**32)).all()
        columns[name] = columns[name].astype(np.uint32 if whole else np.float32)
    return columns


def _fitted_camera(slopes: np.ndarray, pixels: np.ndarray) -> Camera:
    centred = slopes - slopes.mean(axis=0)
    focal = (centred * pixels).sum(axis=0) / np.maximum((centred**2).sum(axis=0), 1e-12)
    centre = pixels.mean(axis=0) - focal * slopes.mean(axis=0)
    if focal.min() < 1 or abs(slopes * focal + centre - pixels).mean() > 3:
        remedy = "save it in the camera's own coordinates: x right, y down, z forward"
        raise UserError("its points do not lie along a camera's rays", remedy=remedy)
    return Camera(*focal.tolist(), *centre.tolist())


def _projected(slopes: np.ndarray) -> tuple[Camera, tuple[int, int], np.ndarray]:
    """Draws an unordered cloud as finely as its points allow without leaving gaps between them."""
    low, span = slopes.min(axis=0), np.maximum(np.ptp(slopes, axis=0), 1e-6)
    focal = min(2 * np.sqrt(len(slopes) / span.prod()), (LARGEST_SIDE - 3) / span.max())
    while True:
        columns, rows = (np.rint((slopes - low) * focal).astype(int) + 1).T
        shape = (int(rows.max()) + 2, int(columns.max()) + 2)
        places = rows * shape[1] + columns
        if 1.5 * len(np.unique(places)) <= len(places):
            return Camera(float(focal), float(focal), *(1 - low * focal).tolist()), shape, places
        focal *= 0.8
