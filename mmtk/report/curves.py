"""The detection curve of a search for terms."""

import numpy as np
from matplotlib.figure import Figure

from mmtk.report.figures import drawing, saved


def plot_detection_curve(rows: np.ndarray, picture_format: str) -> bytes:
    """Rows are threshold, precision, recall, F1 and, if the hours are known, false alarms."""
    with drawing():
        figure = Figure(figsize=(5, 3.5), layout="constrained")
        axes, timed = figure.subplots(), rows.shape[1] > 4
        axes.plot(rows[:, 4 if timed else 1], rows[:, 2], marker=".", markersize=3, lw=1)
        axes.set(xlabel="false alarms an hour" if timed else "precision (%)", ylabel="recall (%)", ylim=(0, 100))
        axes.grid(alpha=0.3)
        return saved(figure, picture_format)
