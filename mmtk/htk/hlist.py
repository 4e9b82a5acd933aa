"""HList: prints data files."""

import os

from mmtk.core.kinds import WAVEFORM
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.track import Audio, Track
from mmtk.features.qualifiers import static_width
from mmtk.formats.bulk_writing import RowFormat
from mmtk.formats.parameters import HEADER_SIZE, read_header
from mmtk.htk.command import DATA_FLAGS, Command, Tool
from mmtk.htk.data_io import DataReader, data_file

_INDENT = "\n      "
_FLAGS = {
    "e": "i  last sample",
    "h": "  print the source's header",
    "i": "i  items on a line [10]",
    "o": "  print the names of the components",
    "r": "  print the values alone, one frame a line",
    "s": "i  first sample",
    "t": "  print the target's header",
    "z": "  print no values",
}


def _header(track: Track, period: float, stored_as: str, path: str | None = None) -> list[str]:
    kind, size = track.kind, track.dimensions * (2 if track.kind.base == "WAVEFORM" else 4)
    if path:
        with open(path, "rb") as stream:
            *_, size, kind = read_header(stream.read(HEADER_SIZE), os.path.getsize(path)) or (size, kind)
    return [
        f"  Sample Bytes:  {size:<7}  Sample Kind:   {kind}",
        f"  Num Comps:     {track.dimensions:<7}  Sample Period: {period / 10:.1f} us",
        f"  Num Samples:   {len(track.frames):<7}  File Format:   {stored_as}",
    ]


def _component_names(track: Track) -> list[str]:
    kind = track.kind
    count = static_width(kind, track.dimensions) - kind.energy_count
    energies, names = ["C0"] * kind.has("0") + ["E"] * kind.has("E"), []
    for block, prefix in enumerate([kind.base, "Del", "Acc", "Th"][: 1 + kind.derivative_count]):
        names += [f"{prefix}-{index}" for index in range(1, count + 1)]
        names += [prefix + name for name in energies] if block else energies[: len(energies) - kind.has("N")]
    return names


def _wrapped(head: str, items: list[str], width: int) -> str:
    rows = ["".join(f"{item:>8}" for item in items[first : first + width]) for first in range(0, len(items), width)]
    return f"{head:6}" + _INDENT.join(rows)


def _list_file(command: Command, reader: DataReader, argument: str) -> None:
    source, width = data_file(argument).source, command.integer("i", 10, 1)
    content = reader.stored(source)
    track = reader.converted(content, source.path)
    is_wave = track.kind.base == "WAVEFORM"

    def bar(title: str) -> None:
        print(format(f" {title} ", f"-^{7 + 7 * width if is_wave else 8 + 8 * width}"))

    if command.has("h"):
        bar(f"Source: {argument}")
        if isinstance(content, Audio):
            wave = Track(content.samples[:, None], 1, WAVEFORM)
            print(*_header(wave, TICKS_PER_SECOND / content.rate, reader.format.replace("WAVE", "WAV")), sep="\n")
        else:
            print(*_header(content, content.period, "HTK", source.path), sep="\n")
    if command.has("t") and not is_wave:
        bar("Target")
        print(*_header(track, track.period, "HTK"), sep="\n")
    if command.has("o") and not is_wave:
        bar("Observation Structure")
        print(_wrapped("x:", _component_names(track), width))
    first, last = command.integer("s", 0), min(command.integer("e", len(track.frames)), len(track.frames) - 1)
    frames = track.frames[first : first if command.has("z") else last + 1]
    if len(frames) and not command.has("r"):
        bar(f"Samples: {first}->{last if command.has('e') else -1}")
    if is_wave:
        for start in range(0, len(frames), width):
            head = "" if command.has("r") else f"{first + start:5}: "
            print(head + "".join(f"{sample:7.0f}" for sample in frames[start : start + width, 0].tolist()))
    elif command.has("r"):
        print(RowFormat("%.6e " * track.dimensions + "\n").write(frames).decode(), end="")
    else:
        layout = _INDENT.join("%8.3f" * min(width, left) for left in range(track.dimensions, 0, -width))
        for index, row in enumerate(frames.tolist(), first):
            print(f"{index}:".ljust(6) + layout % tuple(row))
    if not command.has("r"):
        bar("END")


def _run(command: Command) -> None:
    reader = DataReader(command)
    for argument in command.arguments:
        _list_file(command, reader, argument)


TOOL = Tool("file...", {**_FLAGS, **DATA_FLAGS}, _run, "HList -h -e 2 take1.mfc")
