"""The plot of a table of results."""

from typing import Any

from matplotlib.figure import Figure

from mmtk.report.figures import drawing, saved
from mmtk.report.tables import Table

_MARKERS = "osD^vP*X"


def plot_table(table: Table) -> bytes:
    """An SVG with a line for each system, and bars for the intervals."""
    with drawing():
        figure = Figure(figsize=(7.5, 3.2), layout="constrained")
        axes = figure.subplots()
        lines: list[Any] = []
        for index, system in enumerate(table.systems):
            places = [x for x, condition in enumerate(table.conditions) if (system, condition) in table.cells]
            cells = [table.cells[system, table.conditions[x]] for x in places]
            below = [0 if cell.low is None else max(0, cell.value - cell.low) for cell in cells]
            above = [0 if cell.high is None else max(0, cell.high - cell.value) for cell in cells]
            shifted = [x + 0.2 * (index / len(table.systems) - 0.5) for x in places]
            marker = _MARKERS[index % len(_MARKERS)]
            lines.append(
                axes.errorbar(shifted, [c.value for c in cells], [below, above], marker=marker, capsize=2, lw=1)
            )
        crowded = sum(map(len, table.conditions)) > 60
        axes.set_xticks(range(len(table.conditions)), table.conditions, rotation=30 * crowded)
        axes.set_ylabel(table.metric)
        axes.grid(axis="y", alpha=0.3)
        figure.legend(lines, table.systems, loc="outside right center", frameon=False)
        return saved(figure, "svg")
