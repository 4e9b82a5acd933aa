"""Mono 16-bit WAV with the usual 44-byte header, in which most speech corpora come.

For a short file, a call to libsndfile costs more than the analysis.
"""

import struct

from mmtk.core.track import HIGHEST_SAMPLE_RATE, LOWEST_SAMPLE_RATE

HEADER_SIZE = 44
_HEADER = struct.Struct("<4s4x16sI4x8sI")
_FIXED_PARTS = (b"RIFF", b"WAVEfmt " + struct.pack("<IHH", 16, 1, 1), struct.pack("<HH", 2, 16) + b"data")


def plain_wav_rate(head: bytes, file_size: int) -> int | None:
    """The sample rate, if the file is this header and then nothing but its samples."""
    if len(head) < HEADER_SIZE:
        return None
    riff, layout, rate, data_mark, size = _HEADER.unpack_from(head)
    whole = size == file_size - HEADER_SIZE and size % 2 == 0
    return (
        rate
        if (riff, layout, data_mark) == _FIXED_PARTS and whole and LOWEST_SAMPLE_RATE <= rate <= HIGHEST_SAMPLE_RATE
        else None
    )
