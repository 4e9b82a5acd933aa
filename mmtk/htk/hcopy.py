"""HCopy: copies, cuts, joins and codes data files."""

from collections.abc import Iterator

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.track import Audio, Track
from mmtk.core.transcription import Label
from mmtk.formats.parameters import format_parameters
from mmtk.formats.tracks import format_as
from mmtk.htk.command import DATA_FLAGS, LABEL_FLAGS, Command, MisuseError, Tool
from mmtk.htk.data_io import DataReader, data_file
from mmtk.htk.label_io import TARGET_FORMAT_FLAG, LabelFinder, write_labels

_FLAGS = {
    "e": "f  end at this time; a negative one counts from the end",
    "i": "s  save the labels in this MLF",
    "l": "s  folder for new label files",
    "m": "f  margin around the labels of -n and -x",
    "n": "i [i]  copy from the i-th label to the j-th",
    "s": "f  start at this time",
    "t": "i  width of trace lines (no effect)",
    "x": "s [i]  copy the i-th label of this name",
    "O": "s  format of new files: HTK or WAV",
}


def _jobs(arguments: list[str]) -> Iterator[tuple[list[str], str]]:
    words = iter(arguments)
    for first in words:
        sources = [first]
        while (target := next(words, None)) == "+":
            sources.append(next(words, ""))
        if target is None:
            raise MisuseError(f"{first} has no target", remedy="give pairs of a source and a target")
        yield sources, target


def _span(command: Command, labels: list[Label]) -> tuple[float, float]:
    """An end of 0 or less counts from the end of the file."""
    if not (command.has("n") or command.has("x")):
        return command.number("s", 0), command.number("e", 0, -1e15)
    if command.has("x"):
        labels = [label for label in labels if label.name == command.text("x")]
    numbers = [int(float(value)) for value in command.values("n") or command.values("x")[1:] or ["1"]]
    if not 1 <= numbers[0] <= numbers[-1] <= len(labels):
        raise UserError(f"has only {len(labels)} such labels")
    start, end, margin = labels[numbers[0] - 1].start, labels[numbers[-1] - 1].end, command.number("m", 0)
    if start is None or not end:
        raise UserError("its labels have no times")
    return max(start - margin, 0), end + margin


def _run(command: Command) -> None:
    reader, finder = DataReader(command), LabelFinder(command)
    settings, kind = reader.settings, reader.settings.kind
    if kind and kind.has("N"):
        raise UserError(f"{kind} cannot be stored", remedy="leave _N out here, and give it to the tools that load it")
    if reader.target_format not in ("HTK", "WAV", "WAVE"):
        raise MisuseError(f"the target format {reader.target_format} is not supported")
    saves_labels = any(map(command.has, "ilnx"))
    # A period in whole ticks cannot tell every sample rate.
    rates: dict[str, int] = {}

    def piece(argument: str) -> tuple[Track, list[Label]]:
        file = data_file(argument)
        content = reader.stored(file.source)
        rates[argument] = content.rate if isinstance(content, Audio) else 0
        track, labels = (
            reader.converted(content, file.source.path),
            finder.labels_for(file.name) if saves_labels else [],
        )
        try:
            start, end = _span(command, labels)
            end = min(end, track.duration) if end > 0 else track.duration + end
            if not len(frames := track.frames[int(start / track.period) : max(int(end / track.period), 0)]):
                raise UserError("gives not a single frame")
        except UserError as error:
            raise error.at(file.source.path) from None
        inside = [x for x in labels if x.start is None or x.end is None or (x.start < end and x.end > start)]
        return track._replace(frames=frames), _moved(inside, -int(start), int(end - start))

    def copy(job: tuple[list[str], str]) -> list[Label]:
        (track, labels), *others = map(piece, job[0])
        for other, more in others:
            if (other.kind, other.period, other.dimensions) != (track.kind, track.period, track.dimensions):
                raise UserError(f"the sources of {job[1]} differ in kind, period or size")
            labels += _moved(more, track.duration, track.duration + other.duration)
            track = track._replace(frames=np.concatenate([track.frames, other.frames]))
        if reader.target_format != "HTK" and track.kind.base == "WAVEFORM":
            data = format_as("wav", job[1], Audio(track.frames.ravel(), rates[job[0][0]]))
        else:
            compressed = settings.compressed or bool(kind and kind.has("C"))
            checksum = settings.checksum or bool(kind and kind.has("K"))
            data = format_parameters(track, compressed, checksum, "=" if settings.natural_order else ">")
        command.outputs.write(job[1], data)
        return labels

    jobs, entries = list(_jobs(command.arguments)), []
    command.outputs.protect(data_file(source).source.path for sources, _ in jobs for source in sources)
    for (sources, target), labels in zip(jobs, command.map(copy, jobs), strict=True):
        command.note(f"{' + '.join(sources)} -> {target} ")
        entries.append((target, [labels]))
    if saves_labels:
        write_labels(command, command.text("X", "lab"), entries)


def _moved(labels: list[Label], shift: int, latest: int) -> list[Label]:
    def moved(time: int | None) -> int | None:
        return None if time is None else min(max(time + shift, 0), latest)

    return [label._replace(start=moved(label.start), end=moved(label.end)) for label in labels]


TOOL = Tool(
    "source [+] [source] target",
    {**_FLAGS, **DATA_FLAGS, **LABEL_FLAGS, **TARGET_FORMAT_FLAG},
    _run,
    "HCopy -C config take1.wav take1.mfc",
)
