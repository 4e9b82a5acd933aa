"""Finds label files as HTK does, in master label files first, and writes them."""

from collections.abc import Iterable, Iterator

from mmtk.core.errors import UserError, nearest
from mmtk.core.transcription import Label, Transcription
from mmtk.formats.labels import MLF_HEADER, format_label_file, is_mlf, parse_label_file
from mmtk.formats.mlf_patterns import Folder, MlfIndex, parse_entries
from mmtk.formats.text import quote, read_words
from mmtk.htk.command import Command, MisuseError, file_name

_TICKS_PER_UNIT = {"HTK": 1, "TIMIT": 625}
TARGET_FORMAT_FLAG = {"P": "s  format of new label files: HTK"}


class LabelFinder:
    def __init__(self, command: Command, format_flag: str = "G", own_files: bool = False) -> None:
        """With `own_files`, the MLFs of -I are not searched."""
        self._folder, self._extension = command.text("L"), command.text("X", "lab")
        self._mlfs = [] if own_files else command.texts("I")
        self._index = MlfIndex([entry for path in self._mlfs for entry in parse_entries(read_words(path), path)])
        own_format = command.text(format_flag, command.setting("SOURCELABEL", "HTK", "HLABEL")).upper()
        if own_format not in _TICKS_PER_UNIT or command.text("P", "HTK").upper() != "HTK":
            raise MisuseError("labels can be read as HTK or TIMIT, and written as HTK", remedy="see mm-convert labels")
        self._unit = _TICKS_PER_UNIT[own_format]

    def name_for(self, data_file: str) -> str:
        return file_name(data_file, self._folder, self._extension)

    def labels_for(self, data_file: str) -> list[Label]:
        return self.read(self.name_for(data_file))[0]

    def read(self, name: str) -> Transcription:
        found = self._index.find(name)
        if isinstance(found, list):
            return self._in_ticks(found)
        try:
            return self._in_ticks(parse_label_file(read_words(found or name), found or name))
        except FileNotFoundError:
            if not self._mlfs:
                raise UserError("there is no such label file", path=name, remedy="give -L or -I") from None
            own = "*/" + name.rpartition("/")[2]
            hint = nearest(own, (entry.pattern for entry in self._index.entries))
            raise UserError(f"no entry matches {name!r}{hint}", path=", ".join(self._mlfs)) from None

    def each(self, paths: Iterable[str]) -> Iterator[tuple[str, Transcription]]:
        """Label files that are named as arguments, where an MLF stands for all its entries."""
        for path in paths:
            if self._index.find(path) is not None:
                yield path, self.read(path)
            elif not is_mlf(text := read_words(path)):
                yield path, self._in_ticks(parse_label_file(text, path))
            else:
                for pattern, content in parse_entries(text, path):
                    if isinstance(content, Folder):
                        raise UserError(f"the entry {pattern!r} has no labels of its own", path=path)
                    yield pattern, self._in_ticks(content)

    def _in_ticks(self, transcription: Transcription) -> Transcription:
        if self._unit == 1:
            return transcription
        return [
            [x._replace(start=x.start and x.start * self._unit, end=x.end and x.end * self._unit) for x in labels]
            for labels in transcription
        ]


def write_labels(
    command: Command, extension: str, entries: Iterable[tuple[str, Transcription]], in_place: bool = False
) -> None:
    """Into the MLF of -i, or else into single files. -l changes their folder."""
    texts = (
        (file_name(name, command.text("l"), extension), format_label_file(list(map(_with_even_scores, transcription))))
        for name, transcription in entries
    )
    if not command.has("i"):
        for path, text in texts:
            command.write(path, text, in_place)
        return
    with command.outputs.open(command.text("i")) as stream:
        stream.write(MLF_HEADER.encode())
        for path, text in texts:
            stream.write(command.escaped(f"{quote(path, always=True)}\n{text}.\n").encode())


def _with_even_scores(labels: list[Label]) -> list[Label]:
    """At each level, HTK writes a score for every label, or for none if all are zero."""
    if all(label[3] and not label[4] for label in labels) or {label[3:] for label in labels} <= {(None, ())}:
        return labels
    scored = any(label.score for label in labels)
    depths = {depth for label in labels for depth, (_, score) in enumerate(label.levels) if score}
    return [
        Label(
            name,
            start,
            end,
            (score or 0.0) if scored else None,
            tuple((own, (value or 0.0) if depth in depths else None) for depth, (own, value) in enumerate(levels)),
        )
        for name, start, end, score, levels in labels
    ]
