"""What a sketched Gantt chart holds, and what each of its labels names."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mmtk.core.errors import UserError
from mmtk.core.ink import Box, Ink, box_of
from mmtk.core.intervals import most_overlapping
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.transcription import Label
from mmtk.ink.grouping import AXES, CROSS_OUT, DIAMOND, LINE, TEXT, TICK, span_of
from mmtk.ink.letters import stroke_height
from mmtk.ink.spellings import meaning_of

TASK, MILESTONE, NOTE = "task", "milestone", "note"
MOST_CONSTITUENTS = 2000
# A label may come a little before what it names.
_EARLY_LABEL = 5 * TICKS_PER_SECOND
# In letter heights.
_REACH, _ALREADY_NAMED = 4.0, 1.5


@dataclass(eq=False)
class Constituent:
    kind: str
    box: Box
    span: tuple[int, int]
    text: str = ""
    gloss: str = ""  # what an abbreviation stands for
    # A milestone's task, or what a label names.
    owner: "Constituent | None" = None
    label: "Constituent | None" = None
    crossed_out: bool = False


class Problem(NamedTuple):
    time: int
    cause: str


@dataclass
class Chart:
    constituents: list[Constituent] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def standing(self, *kinds: str) -> list[Constituent]:
        return [c for c in self.constituents if c.kind in kinds and not c.crossed_out]

    def tick_near(self, x: float) -> str:
        """The name of the nearest tick, or else its number from the left."""
        ticks = sorted(self.standing(TICK), key=lambda tick: tick.box.left)
        if not ticks:
            return ""
        place = min(range(len(ticks)), key=lambda index: abs(ticks[index].box.centre[0] - x))
        return name_of(ticks[place]) or str(place + 1)


def name_of(constituent: Constituent) -> str:
    label = constituent.label
    return "" if label is None else f"{label.text} ({label.gloss})" if label.gloss else label.text


def read_chart(page: Ink, labels: list[Label]) -> Chart:
    """`page` is grouped ink. A line of text takes the label that overlaps it longest."""
    chart, unit = Chart(), stroke_height(page.strokes)
    kinds = {AXES: AXES, TICK: TICK, LINE: TASK, DIAMOND: MILESTONE, CROSS_OUT: CROSS_OUT, TEXT: TEXT}
    drawn = [
        Constituent(kinds[g.level], box_of(page.strokes_of(g)), span_of(page, g))
        for g in page.groups
        if g.level in kinds
    ]
    if len(drawn) > MOST_CONSTITUENTS:
        raise UserError(f"has more than {MOST_CONSTITUENTS:,} labels and symbols", remedy="split it into charts")
    waiting: list[Constituent] = []
    for item in sorted(drawn, key=lambda item: item.span):
        while waiting and (item.kind == CROSS_OUT or waiting[0].span[1] + _EARLY_LABEL < item.span[0]):
            _attach(chart, waiting.pop(0), unit)
        if item.kind == TEXT:
            _read(item, labels)
            waiting.append(item)
        problem = _cross_out(chart, item) if item.kind == CROSS_OUT else _place(chart, item, unit)
        if problem:
            chart.problems.append(Problem(item.span[0], problem))
        else:
            chart.constituents.append(item)
    for item in waiting:
        _attach(chart, item, unit)
    return chart


def _read(item: Constituent, labels: list[Label]) -> None:
    best = most_overlapping(Label("", *item.span), labels)
    item.text, item.gloss = (best.name, meaning_of(best) or "") if best else ("?", "")


def _place(chart: Chart, item: Constituent, unit: float) -> str | None:
    if item.kind == TASK and not any(axes.box.distance(item.box) == 0 for axes in chart.standing(AXES)):
        return "a line lies in no axes that were drawn before it"
    if item.kind == MILESTONE:
        task = min(chart.standing(TASK), key=lambda task: task.box.distance(item.box), default=None)
        if task is None or task.box.distance(item.box) > unit:
            return "a diamond lies on no task line"
        item.owner = task
        # A diamond straight after the crossing out of another on its line is that milestone, moved.
        last = chart.constituents[-1]
        if last.kind == CROSS_OUT and (old := last.owner) and old.owner is task and old.label:
            item.label, old.label = old.label, None
            item.label.owner, item.label.crossed_out = item, False
    return None


def _cross_out(chart: Chart, item: Constituent) -> str | None:
    touched = [c for c in chart.standing(TEXT, MILESTONE, TASK, TICK) if c.box.distance(item.box) == 0]
    if not touched:
        return "a cross-out covers nothing"
    x, y = item.box.centre
    # A milestone lies on its task's line, and is what was meant.
    target = min(touched, key=lambda c: (c.kind == TASK, c.box.distance(Box(x, y, x, y))))
    item.owner, target.crossed_out = target, True
    for other in chart.standing(MILESTONE) + chart.standing(TEXT):
        other.crossed_out = other.owner is not None and other.owner.crossed_out
    if target.kind == TEXT and target.owner:
        target.owner.label = None
    return None


def _attach(chart: Chart, label: Constituent, unit: float) -> None:
    def cost(other: Constituent) -> float:
        # A label starts at its milestone, and anywhere along its task.
        start = Box(label.box.left, label.box.top, label.box.left + unit, label.box.bottom)
        distance = other.box.distance(start if other.kind == MILESTONE else label.box) / unit
        return distance + _ALREADY_NAMED * (other.label is not None) - (other.kind == MILESTONE)

    target = min(chart.standing(TASK, MILESTONE, TICK), key=cost, default=None)
    if target and cost(target) < _REACH:
        if target.label:
            target.label.owner = None
        label.owner, target.label = target, label


def roles(chart: Chart) -> list[Label]:
    """For each line of text, the kind of thing that it names."""
    return [Label(c.owner.kind if c.owner else NOTE, *c.span) for c in chart.constituents if c.kind == TEXT]


def schedule_rows(chart: Chart) -> list[tuple[str, ...]]:
    """Kind, name, task, first and last tick of what stands at the end: tasks from the top, each with its milestones."""
    rows: list[tuple[str, ...]] = []
    for task in sorted(chart.standing(TASK), key=lambda task: task.box.top):
        rows.append((TASK, name_of(task), "", chart.tick_near(task.box.left), chart.tick_near(task.box.right)))
        for mark in sorted((m for m in chart.standing(MILESTONE) if m.owner is task), key=lambda m: m.box.left):
            rows.append((MILESTONE, name_of(mark), name_of(task), *[chart.tick_near(mark.box.centre[0])] * 2))
    return rows + [(NOTE, note.text, "", "", "") for note in chart.standing(TEXT) if note.owner is None]
