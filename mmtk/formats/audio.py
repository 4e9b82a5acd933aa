"""Audio files, through libsndfile."""

import io
import os
import re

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


def read_audio(path: str) -> Audio | None:
    """The mean of the file's channels, or None if it is not audio."""
    try:
        sound = soundfile.SoundFile(os.fsencode(path))
    except soundfile.LibsndfileError:
        return None
    with sound:
        check_sample_rate(sound.samplerate)
        if MOST_SAMPLES < sound.frames < _UNKNOWN_LENGTH:
            raise _too_long()
        try:
            with np.errstate(all="ignore"):
                samples = _read_samples(sound)
        except soundfile.LibsndfileError as error:
            raise UserError(f"the audio is damaged ({error.error_string.strip()})", remedy="copy it again") from error
        if _is_cut_short(sound, path):
            raise UserError("the audio is cut short", remedy="copy it again")
        return Audio(samples, sound.samplerate)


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


def _read_samples(sound: soundfile.SoundFile) -> np.ndarray:
    # Integers are the quickest to read, but libsndfile gives zeros for a float file that is read so.
    exact = sound.subtype == "PCM_16"
    # In blocks, because a damaged header may promise any length.
    blocks, remaining = [np.zeros(0, np.float32)], sound.frames
    while remaining > 0:
        block = sound.read(min(remaining, _BLOCK_SAMPLES), "int16" if exact else "float32")
        if not len(block):
            break
        remaining -= len(block)
        if sound.frames - remaining > MOST_SAMPLES:
            raise _too_long()
        blocks.append(block if block.ndim == 1 else block.mean(axis=1, dtype=np.float32))
    samples = np.concatenate(blocks)
    if not exact:
        samples *= FULL_SCALE
        check_values(samples)
    return samples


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
