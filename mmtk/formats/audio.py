"""Audio files, through libsndfile."""

import io
import re

import numpy as np
import soundfile

from mmtk.core.errors import UserError
from mmtk.core.track import Audio, check_values
from mmtk.formats.plain_wav import HIGHEST_RATE, LOWEST_RATE

FULL_SCALE = 32768
_BLOCK_SAMPLES = 1 << 20
# libsndfile reads a truncated file without complaint, and notes it only in its log.
_SHORT_DATA = re.compile(r"^\s*(?:data|SSND)\s*: (\d+) \(should be (\d+)\)", re.MULTILINE)
# Programs that write to a pipe put a huge size in the header.
_UNKNOWN_SIZE = 0x7F000000


def read_audio(path: str) -> Audio | None:
    """The mean of the file's channels, or None if it is not audio."""
    try:
        sound = soundfile.SoundFile(path)
    except soundfile.LibsndfileError:
        return None
    with sound:
        sizes = _SHORT_DATA.search(sound.extra_info)
        if sizes and int(sizes[2]) < int(sizes[1]) < _UNKNOWN_SIZE:
            raise UserError(f"the audio is cut short: {sizes[2]} of {sizes[1]} bytes are there", remedy="copy it again")
        if not LOWEST_RATE <= sound.samplerate <= HIGHEST_RATE:
            raise UserError(f"its sample rate of {sound.samplerate} Hz is outside {LOWEST_RATE} to {HIGHEST_RATE}")
        try:
            return Audio(_read_samples(sound), sound.samplerate)
        except soundfile.LibsndfileError as error:
            raise UserError(f"the audio is damaged ({error.error_string.strip()})", remedy="copy it again") from error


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
        blocks.append(block if block.ndim == 1 else block.mean(axis=1, dtype=np.float32))
    samples = np.concatenate(blocks)
    if not exact:
        samples *= FULL_SCALE
        check_values(samples)
    return samples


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
