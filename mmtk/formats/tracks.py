"""Chooses among the formats that hold audio and tracks."""

import os

import numpy as np

from mmtk.core.errors import UserError, from_os_error
from mmtk.core.kinds import WAVEFORM
from mmtk.core.time import TICKS_PER_SECOND, period_of
from mmtk.core.track import Audio, Track, check_sample_rate, check_values
from mmtk.formats.parameters import format_parameters, parse_parameters, read_header
from mmtk.formats.plain_wav import HEADER_SIZE, plain_wav_rate
from mmtk.formats.script import Source
from mmtk.formats.text import read_text

KALDI_FRAME_RATE = 100.0
_READ_AT_ONCE, _LARGEST_PLAIN_WAV = 2 << 20, 16 << 20
TRACK_SUFFIXES = {"htk": ".htk", "csv": ".csv", "wav": ".wav"}


def read_source(source: Source, rate: float | None = None, sample_rate: int = 0) -> Audio | Track:
    """`rate` is the frame rate of the formats that do not store one: CSV and Kaldi's archives.

    Audio that is wanted at a lower `sample_rate` may come at that rate, which saves memory.
    """
    try:
        content = _read_whole(source, rate, 0 if source.rows else sample_rate)
        if isinstance(content, Audio):
            return Audio(_cut(content.samples, source.rows, "samples"), content.rate) if source.rows else content
        if source.rows or source.columns:
            frames = _cut(_cut(content.frames, source.rows, "frames").T, source.columns, "columns").T
            content = content._replace(frames=np.array(frames, order="C"))
        check_values(content.frames)
        return content
    except OSError as error:
        raise from_os_error(error).at(source.path) from error
    except UserError as error:
        raise error.at(source.path) from None


def _read_whole(source: Source, rate: float | None, highest_rate: int) -> Audio | Track:
    if source.archive_offset is not None:
        from mmtk.formats.kaldi import read_matrix

        return Track(read_matrix(source.path, source.archive_offset), period_of(rate or KALDI_FRAME_RATE))
    if source.path.lower().endswith((".csv", ".tsv")):
        from mmtk.formats.csv_track import parse_csv_track

        return parse_csv_track(read_text(source.path), rate)
    with open(source.path, "rb", buffering=0) as stream:
        size = os.fstat(stream.fileno()).st_size
        head = stream.read(size if 0 < size <= _READ_AT_ONCE else HEADER_SIZE)
        sample_rate = size <= _LARGEST_PLAIN_WAV and plain_wav_rate(head, size)
        if not (sample_rate or read_header(head, size)):
            from mmtk.formats.audio import read_audio

            if audio := read_audio(source.path, highest_rate):
                return audio
        data = head if len(head) == size else head + stream.readall()
    if sample_rate:
        return Audio(np.frombuffer(data, "<i2", (size - HEADER_SIZE) // 2, HEADER_SIZE).astype(np.float32), sample_rate)
    track = parse_parameters(data)
    return Audio(track.frames.ravel(), _sample_rate(track.period)) if track.kind.base == "WAVEFORM" else track


def _sample_rate(period: int) -> int:
    """A whole number of ticks cannot express some of the usual rates."""
    usual = (rate for rate in (11025, 22050, 44100, 48000) if abs(TICKS_PER_SECOND / rate - period) < 1)
    check_sample_rate(rate := next(usual, round(TICKS_PER_SECOND / period)))
    return rate


def _cut(values: np.ndarray, span: tuple[int, int] | None, unit: str) -> np.ndarray:
    if span is None:
        return values
    if span[1] >= len(values):
        raise UserError(f"the range [{span[0]},{span[1]}] goes past the file's {len(values)} {unit}")
    return values[span[0] : span[1] + 1]


def format_as(target: str, utterance: str, content: Audio | Track) -> bytes:
    """`target` is htk, csv, wav or ark."""
    if target == "wav":
        from mmtk.formats.audio import format_wav

        if not isinstance(content, Audio):
            raise UserError(f"holds {content.kind} features, which cannot be turned back into sound")
        return format_wav(content)
    track = (
        Track(content.samples[:, None], period_of(content.rate), WAVEFORM) if isinstance(content, Audio) else content
    )
    if target == "ark":
        from mmtk.formats.kaldi import format_entry

        return format_entry(utterance, track.frames)
    if target == "csv":
        from mmtk.formats.csv_track import format_csv_track

        return format_csv_track(track).encode()
    return format_parameters(track)
