"""Depth images, colour images, masks and animations, through Pillow."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from PIL import Image

from mmtk.core.depth import LARGEST_SIDE
from mmtk.core.errors import UserError, from_os_error

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".bmp", ".tif", ".tiff")
_FORMATS = ("PNG", "JPEG", "PPM", "BMP", "TIFF")

# Our own limit is lower than the one that Pillow warns of.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
# Damage to the pixels is an error, and the other tags are not used.
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")


@contextmanager
def _opened(path: str) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if max(image.size) > LARGEST_SIDE:
                raise UserError(f"is {image.width} x {image.height}, and a side may have {LARGEST_SIDE} pixels")
            yield image
    except UserError as error:
        raise error.at(path) from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        if isinstance(error, OSError) and error.errno:
            raise from_os_error(error) from error
        raise UserError(f"is no image, or is damaged ({error})", path=path) from error


def read_depth(path: str, unit: float) -> np.ndarray:
    """In metres, from whole numbers of `unit` metres."""
    with _opened(path) as image:
        if not image.mode.startswith("I"):
            raise UserError(f"is not a 16-bit depth image (its mode is {image.mode})", remedy="save the raw depths")
        return np.multiply(np.asarray(image), np.float32(unit), dtype=np.float32)


def read_colour(path: str) -> np.ndarray:
    with _opened(path) as image:
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def read_mask(path: str) -> np.ndarray:
    with _opened(path) as image:
        if image.mode not in ("1", "L", "P") and not image.mode.startswith("I"):
            raise UserError(f"is not a mask (its mode is {image.mode})", remedy="save one number for each pixel")
        return np.asarray(image).astype(np.int64)


def format_image(pixels: np.ndarray, kind: str = "PNG") -> bytes:
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, kind)
    return stream.getvalue()


def format_animation(pictures: Iterable[np.ndarray], seconds_each: float) -> bytes:
    """A GIF that loops."""
    first, *rest = (Image.fromarray(picture).quantize(method=Image.Quantize.FASTOCTREE) for picture in pictures)
    stream = io.BytesIO()
    first.save(stream, "GIF", save_all=True, append_images=rest, duration=min(60000, 1000 * seconds_each), loop=0)
    return stream.getvalue()
