"""Audio files, through libsndfile."""

import io
import os
import re
from collections.abc import Iterator

import numpy as np
import soundfile

from mmtk.core.errors import UserError
from mmtk.core.track import Audio, check_sample_rate, check_values

FULL_SCALE = 32768
_BLOCK_SAMPLES = 1 << 20
# libsndfile reads a truncated file without complaint, and notes it only in its log.
_SHORT_DATA = re.compile(
    r"^ *(?:data|SSND|Data Size|riff) *: (?P<promised>\d+) \(should be (?P<found>\d+)\)", re.MULTILINE
)
_SHORT_RF64 = re.compile(r"frame count (?P<found>\d+) does not match value from 'ds64' chunk of (?P<promised>\d+)")
_SPHERE_COUNT = re.compile(rb"sample_count -i (\d{1,15})")
# Programs that write to a pipe put a huge size in the header.
_UNKNOWN_SIZE, _UNKNOWN_LENGTH = 0x7F000000, 1 << 62
MOST_SAMPLES = 1 << 31


def read_audio(path: str, highest_rate: int = 0) -> Audio | None:
    """The mean of the file's channels, or None if it is not audio. A rate above the highest is lowered on the way."""
    try:
        sound = soundfile.SoundFile(os.fsencode(path))
    except soundfile.LibsndfileError:
        return None
    with sound:
        check_sample_rate(sound.samplerate)
        if MOST_SAMPLES < sound.frames < _UNKNOWN_LENGTH:
            raise _too_long()
        # A bytearray grows in place, so that a long recording is never held twice.
        samples, rate = bytearray(), min(sound.samplerate, highest_rate or sound.samplerate)
        try:
            with np.errstate(all="ignore"):
                for block in _blocks(sound) if rate == sound.samplerate else _resampled(sound, rate):
                    samples += block.data
        except soundfile.LibsndfileError as error:
            raise UserError(f"the audio is damaged ({error.error_string.strip()})", remedy="copy it again") from error
        if _is_cut_short(sound, path):
            raise UserError("the audio is cut short", remedy="copy it again")
        return Audio(np.frombuffer(samples, np.float32), rate)


def _is_cut_short(sound: soundfile.SoundFile, path: str) -> bool:
    log = sound.extra_info
    if sound.format == "OGG":
        return "Junk after the last page" in log and "end-of-stream" in log.lower()
    if sound.format == "NIST":
        # The log says nothing of these. Some headers count the samples of all channels.
        with open(path, "rb") as stream:
            count = _SPHERE_COUNT.search(stream.read(1024))
        return count is not None and sound.frames < int(count[1]) != sound.frames * sound.channels
    sizes = _SHORT_DATA.search(log) or _SHORT_RF64.search(log)
    return sizes is not None and int(sizes["found"]) < int(sizes["promised"]) < _UNKNOWN_SIZE


def _blocks(sound: soundfile.SoundFile) -> Iterator[np.ndarray]:
    """Until the file ends, since a damaged header may promise any length."""
    # Integers are the quickest to read, but libsndfile gives zeros for a float file that is read so.
    exact, remaining = sound.subtype == "PCM_16", sound.frames
    while remaining > 0 and len(block := sound.read(min(remaining, _BLOCK_SAMPLES), "int16" if exact else "float32")):
        block = block.astype(np.float32, copy=False) if block.ndim == 1 else block.mean(axis=1, dtype=np.float32)
        if not exact:
            block *= FULL_SCALE
            check_values(block, sound.frames - remaining)
        remaining -= len(block)
        if sound.frames - remaining > MOST_SAMPLES:
            raise _too_long()
        yield block


def _resampled(sound: soundfile.SoundFile, rate: int) -> Iterator[np.ndarray]:
    import soxr

    stream = soxr.ResampleStream(sound.samplerate, rate, 1)
    yield from map(stream.resample_chunk, _blocks(sound))
    yield stream.resample_chunk(np.zeros(0, np.float32), last=True)


def _too_long() -> UserError:
    return UserError(f"has more than {MOST_SAMPLES:,} samples", remedy="split it")


def format_wav(audio: Audio) -> bytes:
    """16-bit WAV. Audio that would clip is turned down instead."""
    gain = (FULL_SCALE - 1) / max(FULL_SCALE - 1, audio.samples.max(initial=0), -1 - audio.samples.min(initial=0))
    samples = np.rint(audio.samples * gain).clip(-FULL_SCALE, FULL_SCALE - 1).astype(np.int16)
    stream = io.BytesIO()
    soundfile.write(stream, samples, audio.rate, format="WAV")
    return stream.getvalue()


def format_opus(audio: Audio) -> bytes:
    stream = io.BytesIO()
    samples = audio.samples / FULL_SCALE
    soundfile.write(stream, samples, audio.rate, subtype="OPUS", format="OGG", compression_level=0.95)
    return stream.getvalue()
