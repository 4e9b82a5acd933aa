"""Audio on a pipe: raw PCM (16-bit, little-endian, one channel), or WAV, whose header may not know its length."""

import io
import math
import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.track import HIGHEST_SAMPLE_RATE, LOWEST_SAMPLE_RATE, Audio, check_values

# By WAV's format tag and the bits of a sample, libsndfile's name.
_SUBTYPES = {
    (1, 8): "PCM_U8",
    (1, 16): "PCM_16",
    (1, 24): "PCM_24",
    (1, 32): "PCM_32",
    (3, 32): "FLOAT",
    (3, 64): "DOUBLE",
    (6, 8): "ALAW",
    (7, 8): "ULAW",
}
_EXTENSIBLE = 0xFFFE
_OTHER_FORMATS = {b"fLaC": "FLAC", b"OggS": "Ogg", b"NIST": "SPHERE", b"FORM": "AIFF", b".snd": "AU", b"XDF:": "XDF"}
_CHUNKS_AFTER_DATA = (b"RIFF", b"LIST", b"id3 ", b"ID3 ", b"cue ")
# Programs that write to a pipe put 0 or a huge size in the header.
_UNKNOWN_SIZE = 0x7F000000
_LARGEST_CHUNK, _MOST_CHANNELS = 1 << 24, 256


class _Layout(NamedTuple):
    rate: int
    channels: int = 1
    subtype: str = "PCM_16"
    frame_bytes: int = 2


class PcmReader:
    """`chunk` gives the next bytes, and none at the end. A last sample that is not whole is dropped."""

    def __init__(self, chunk: Callable[[], bytes], raw_rate: int) -> None:
        self._chunk, self._layout, self._held = chunk, _Layout(raw_rate), b""

    def __iter__(self) -> Iterator[Audio]:
        if name := _OTHER_FORMATS.get(self._peek(4)):
            raise UserError(f"is {name}, not raw PCM or WAV", remedy="send it through mm-convert replay")
        if self._peek(4) == b"RIFF":
            yield from self._wav()
        yield from self._samples(math.inf)

    def _wav(self) -> Iterator[Audio]:
        """Several files may follow each other. Whatever else follows the stated length is taken as more samples."""
        in_header = True
        while (in_header or self._peek(4) in _CHUNKS_AFTER_DATA) and self._peek(1):
            name, size = struct.unpack("<4sI", self._take(8))
            if name == b"RIFF":
                in_header, _ = True, self._take(4)
            elif name == b"data":
                in_header = False
                yield from self._samples(size if 0 < size < _UNKNOWN_SIZE else math.inf)
                if size % 2 and self._peek(1) == b"\0":
                    self._take(1)
            elif size > _LARGEST_CHUNK:
                raise UserError("its WAV header is damaged")
            elif name == b"fmt ":
                self._layout = _parse_layout(self._take(size + size % 2))
            else:
                self._take(size + size % 2)

    def _samples(self, size: float) -> Iterator[Audio]:
        step = self._layout.frame_bytes
        while size >= step and len(self._peek(step)) == step:
            count = int(min(size, len(self._held))) // step * step
            size -= count
            yield Audio(_decoded(self._take(count), self._layout), self._layout.rate)

    def _peek(self, count: int) -> bytes:
        pieces, size = [self._held], len(self._held)
        while size < count and (data := self._chunk()):
            pieces.append(data)
            size += len(data)
        self._held = b"".join(pieces)
        return self._held[:count]

    def _take(self, count: int) -> bytes:
        if len(data := self._peek(count)) < count:
            raise UserError("ends inside its WAV header")
        self._held = self._held[count:]
        return data


def _parse_layout(body: bytes) -> _Layout:
    tag, channels, rate, bits = struct.unpack_from("<HHI6xH", body.ljust(16, b"\0"))
    tag = int.from_bytes(body[24:26], "little") if tag == _EXTENSIBLE else tag
    if (tag, bits) not in _SUBTYPES:
        raise UserError(f"is WAV of format {tag} with {bits} bits", remedy="send PCM, floats, A-law or mu-law")
    if not (LOWEST_SAMPLE_RATE <= rate <= HIGHEST_SAMPLE_RATE and 0 < channels <= _MOST_CHANNELS):
        raise UserError(f"its WAV header says {channels} channels at {rate} Hz")
    return _Layout(rate, channels, _SUBTYPES[tag, bits], channels * bits // 8)


def _decoded(data: bytes, layout: _Layout) -> np.ndarray:
    if layout.subtype == "PCM_16":
        samples = np.frombuffer(data, "<i2").astype(np.float32)
    else:
        import soundfile

        from mmtk.formats.audio import FULL_SCALE

        raw = {"samplerate": layout.rate, "channels": 1, "format": "RAW", "subtype": layout.subtype, "endian": "LITTLE"}
        samples = soundfile.read(io.BytesIO(data), dtype="float32", **raw)[0]
        check_values(samples)
        samples *= FULL_SCALE
        check_values(samples)
    return samples if layout.channels == 1 else samples.reshape(-1, layout.channels).mean(axis=1, dtype=np.float32)


def stream_header(rate: int) -> bytes:
    """For 16-bit samples of one channel, without a length."""
    return struct.pack(
        "<4sI8sIHHIIHH4sI", b"RIFF", 0xFFFFFFFF, b"WAVEfmt ", 16, 1, 1, rate, 2 * rate, 2, 16, b"data", 0xFFFFFFFF
    )


def format_pcm(samples: np.ndarray) -> bytes:
    return np.rint(samples).clip(-32768, 32767).astype("<i2").tobytes()
