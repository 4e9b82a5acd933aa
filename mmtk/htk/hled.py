"""HLEd: edits label files."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from mmtk.core.errors import UserError
from mmtk.core.phone_names import base_phone
from mmtk.core.quick_labels import make_label
from mmtk.core.transcription import Label, Transcription
from mmtk.formats.edit_scripts import Edit, read_edits
from mmtk.formats.literal_dictionary import LiteralDictionary
from mmtk.formats.text import quote
from mmtk.htk.command import LABEL_FLAGS, Command, Tool
from mmtk.htk.edit_language import SIDES, change_of, unsupported
from mmtk.htk.label_io import TARGET_FORMAT_FLAG, LabelFinder, write_labels
from mmtk.labels.sequence_edits import Change, changes_due, merged_spans, with_contexts

_FLAGS = {
    "b": "  write no times",
    "d": "s  dictionary for EX",
    "g": "f  shortest gap that FG fills [50000]",
    "i": "s  write this MLF",
    "l": "s  folder for new label files",
    "m": "  strip contexts on loading",
    "n": "s  list the labels that were written",
}
_OLD_NAMES = dict(zip("CXDEIFZLMVGRSTW", "CH DC DE EX FG FI IT LC ME NB RC RE SO TC WB".split(), strict=True))  # noqa: SIM905
Step = Callable[[list[Label]], list[Label]]


def _names(labels: list[Label]) -> list[str]:
    return [label.name for label in labels]


def _renamed(labels: list[Label], names: list[str]) -> list[Label]:
    return [x if x[0] == name else make_label((name, *x[1:])) for x, name in zip(labels, names, strict=True)]


def _without_level(labels: list[Label], level: int) -> list[Label]:
    if level > 1:
        return [x._replace(levels=x.levels[: level - 2] + x.levels[level - 1 :]) for x in labels]
    higher: list[Label] = []
    for label in labels:
        if label.levels:
            higher.append(Label(label.levels[0][0], label.start, label.end, label.levels[0][1], label.levels[1:]))
        elif higher:
            higher[-1] = higher[-1]._replace(end=label.end)
    return higher


def _split_levels(labels: list[Label]) -> Iterator[list[Label]]:
    yield [label._replace(levels=()) for label in labels]
    if higher := _without_level(labels, 1):
        yield from _split_levels(higher)


class _Script:
    """Definitions (DC, WB, NB, IT) hold for the whole script, wherever they stand."""

    def __init__(self, command: Command, path: str) -> None:
        edits = [edit._replace(name=_OLD_NAMES.get(edit.name, edit.name)) for edit in read_edits(path)]
        self._contexts = {e.take(2)[0]: set(e.arguments[1:]) for e in edits if e.name == "DC"}
        self._boundaries, self._skipped = ({e.take(1, 1)[0] for e in edits if e.name == n} for n in ("WB", "NB"))
        self._seen_as = base_phone if any(edit.name == "IT" for edit in edits) else str
        self._splits = any(edit.name == "SP" for edit in edits)
        self._dictionary = LiteralDictionary(command.text("d")) if command.has("d") else None
        self._phones, self._gap = cache(self._look_up), command.number("g", 50_000)
        self._level, self._block = 1, list[Change]()
        self.found: Counter[str] = Counter()
        self._steps = [step for edit in edits if (step := self._compile(edit))]

    def __call__(self, labels: list[Label]) -> Transcription:
        for step in self._steps:
            labels = step(labels)
        return list(_split_levels(labels)) if self._splits else [labels]

    def _compile(self, edit: Edit) -> Step | None:
        name, level, words = edit.name, self._level, edit.arguments
        self._block = self._block if name == "CH" else []
        if name == "ML":
            edit.take(1, 1)
            self._level = int(edit.number(0, 1, 99))
        if name in ("DC", "WB", "NB", "IT", "SP", "ML"):
            return None
        if name == "DL":
            level = int(edit.number(0, 1, 99)) if edit.take(0, 1) else level
            return lambda labels: _without_level(labels, level)
        if name == "RE":
            new, *old = edit.take(2)
            names = dict.fromkeys(old, new)
            return lambda labels: [_replaced(x, level, names) if level > 1 or x[0] in names else x for x in labels]
        if level > 1:
            raise edit.error("is not supported above level 1", "take the lower levels away with DL first")
        match name:
            case "CH":
                # Changes that follow each other all see the labels as they were.
                block = self._block
                block.append(change_of(edit, edit.take(4, 4)[0], words[1:], self._contexts))
                return None if len(block) > 1 else lambda labels: self._changed(labels, block)
            case "FI":
                sought = change_of(edit, " ".join(words), edit.take(3, 3), self._contexts)
                self.found[sought.new] = 0
                return lambda labels: self._counted(labels, sought)
            case "DE":
                unwanted = set(edit.take(1))
                return lambda labels: [label for label in labels if label.name not in unwanted]
            case "EX":
                return lambda labels: [part for label in labels for part in self._expanded(label)]
            case "FG":
                edit.take(1, 1)
                return lambda labels: self._filled(labels, words[0])
            case "IS":
                edit.take(2, 2)
                return lambda labels: _enclosed(labels, *words)
            case "LC" | "RC" | "TC":
                edit.take(0, len(SIDES[name]))
                return lambda labels: self._in_context(labels, SIDES[name], words)
            case "ME":
                edit.take(2)
                return lambda labels: _merged(labels, words[0], words[1:])
            case "SO":
                return lambda labels: sorted(labels, key=lambda label: label.start or 0)
        raise unsupported(edit)

    def _due(self, labels: list[Label], changes: list[Change]) -> list[Change | None]:
        return changes_due([self._seen_as(label.name) for label in labels], changes, self._skipped)

    def _changed(self, labels: list[Label], changes: list[Change]) -> list[Label]:
        pairs = zip(labels, self._due(labels, changes), strict=True)
        return _renamed(labels, [change.new if change else label.name for label, change in pairs])

    def _counted(self, labels: list[Label], sought: Change) -> list[Label]:
        self.found[sought.new] += self._due(labels, [sought]).count(sought)
        return labels

    def _in_context(self, labels: list[Label], sides: str, ends: list[str]) -> list[Label]:
        names = with_contexts(_names(labels), sides, ends, self._boundaries, self._skipped)
        if labels and not ends:
            names[0], names[-1] = labels[0].name, labels[-1].name
        return _renamed(labels, names)

    def _look_up(self, word: str) -> list[Label]:
        phones = word.split("_") if self._dictionary is None else self._dictionary.require(word)[0].phones
        return list(map(Label, phones))

    def _expanded(self, label: Label) -> list[Label]:
        parts = self._phones(label.name)
        if label.start is not None and label.end is not None:
            step = (label.end - label.start) / max(len(parts), 1)
            times = [label.start + round(index * step) for index in range(len(parts) + 1)]
            parts = [Label(part.name, times[index], times[index + 1]) for index, part in enumerate(parts)]
        if label.score is None and not label.levels:
            return parts
        return [first._replace(score=label.score, levels=label.levels) for first in parts[:1]] + parts[1:]

    def _filled(self, labels: list[Label], name: str) -> list[Label]:
        filled = labels[:1]
        for before, label in zip(labels, labels[1:], strict=False):
            if before.end is not None and label.start is not None and label.start - before.end > self._gap:
                filled.append(Label(name, before.end, label.start))
            filled.append(label)
        return filled


def _replaced(label: Label, level: int, names: dict[str, str]) -> Label:
    if level == 1:
        return make_label((names[label.name], *label[1:]))
    levels = enumerate(label.levels, 2)
    return label._replace(levels=tuple((names.get(x, x) if own == level else x, score) for own, (x, score) in levels))


def _enclosed(labels: list[Label], first: str, last: str) -> list[Label]:
    start, end = (labels[0].start, labels[-1].end) if labels else (None, None)
    return [Label(first, start, start), *labels, Label(last, end, end)]


def _merged(labels: list[Label], name: str, run: list[str]) -> list[Label]:
    spans = merged_spans(_names(labels), run)
    return [labels[a]._replace(name=name, end=labels[b].end) if found else labels[a] for a, b, found in spans]


def _run(command: Command) -> None:
    script, written = _Script(command, command.arguments[0]), dict[str, None]()

    def edited(name: str, transcription: Transcription) -> Transcription:
        if command.has("m"):
            transcription = [_renamed(labels, list(map(base_phone, _names(labels)))) for labels in transcription]
        try:
            transcription = [result for labels in transcription for result in script(labels)]
        except UserError as error:
            raise UserError(f"{error.cause}, for {name}", path=error.path, remedy=error.remedy) from None
        if command.has("b"):
            transcription = [[label._replace(start=None, end=None) for label in labels] for labels in transcription]
        for labels in transcription if command.has("n") else ():
            written.update(dict.fromkeys(_names(labels)))
        command.note(f"Editing file: {name}")
        return transcription

    entries = LabelFinder(command).each(command.arguments[1:])
    results = ((name, edited(name, entry)) for name, entry in entries)
    write_labels(command, command.text("X", "lab"), results, in_place=True)
    if command.has("n"):
        command.write(command.text("n"), "".join(f"{quote(name)}\n" for name in written))
    for pattern, count in script.found.items():
        print(f"FI {pattern}: {count} found")


TOOL = Tool(
    "edCmdFile labFiles...",
    {**_FLAGS, **{f: LABEL_FLAGS[f] for f in "GIX"}, **TARGET_FORMAT_FLAG},
    _run,
    "HLEd -l '*' -d dict -i phones.mlf expand.led words.mlf",
)
