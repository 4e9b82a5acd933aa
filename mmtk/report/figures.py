"""What every picture shares: labels stay text, and the same picture is the same file."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# A user's own matplotlibrc may hand all text to LaTeX.
_STYLE: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mmtk",
    "font.size": 9,
}
_NOT_IN_XML = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")


@contextmanager
def drawing() -> Iterator[None]:
    """A figure is made and saved inside this."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s)Glyph .* missing|Matplotlib currently does not support")
        yield


def saved(figure: Figure, picture_format: str) -> bytes:
    stream = io.BytesIO()
    undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(picture_format)
    figure.savefig(stream, format=picture_format, metadata=undated, dpi=120)
    return _NOT_IN_XML.sub("\ufffd".encode(), stream.getvalue()) if picture_format == "svg" else stream.getvalue()
