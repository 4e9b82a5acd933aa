"""A clean picture of a sketched Gantt chart."""

from matplotlib.figure import Figure

from mmtk.ink.chart import MILESTONE, TASK, Chart, name_of
from mmtk.ink.grouping import AXES, TICK
from mmtk.report.figures import drawing, saved

_TALLEST_INCHES = 100


def draw_chart(chart: Chart, kind: str) -> bytes:
    """`kind` is svg, png or pdf."""
    tasks = sorted(chart.standing(TASK), key=lambda task: task.box.top)
    with drawing():
        figure = Figure(figsize=(9, min(1 + 0.55 * len(tasks), _TALLEST_INCHES)), layout="constrained")
        axes = figure.subplots()
        axes.barh(range(len(tasks)), [t.box.width for t in tasks], 0.18, [t.box.left for t in tasks], color="#7aa6c9")
        for mark in chart.standing(MILESTONE):
            assert mark.owner
            place = mark.box.centre[0], tasks.index(mark.owner)
            axes.plot(*place, "D", color="#b8432f")
            axes.annotate(name_of(mark), place, (0, 7), textcoords="offset points", ha="center")
        ticks = [tick.box.centre[0] for tick in chart.standing(TICK)]
        axes.set_xticks(ticks, [chart.tick_near(x) for x in ticks])
        axes.set_yticks(range(len(tasks)), [name_of(task) for task in tasks])
        frames = [frame.box for frame in chart.standing(AXES)]
        axes.set_xlim(min(box.left for box in frames), max(box.right for box in frames))
        axes.set_ylim(len(tasks) - 0.5, -0.8)
        axes.grid(axis="x", alpha=0.3)
        return saved(figure, kind)
