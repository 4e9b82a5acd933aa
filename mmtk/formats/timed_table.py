"""Writes rows of numbers with their times as CSV. A missing value is an empty cell."""

import csv
import io
from collections.abc import Sequence

import numpy as np


def format_headings(headings: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(["time (s)", *(" ".join(name.split()) for name in headings)])
    return line.getvalue()


def format_rows(times: np.ndarray, values: np.ndarray) -> str:
    row = "%.7f" + (",%.9g" if values.dtype == np.float32 else ",%.15g") * values.shape[1] + "\n"
    return ((row * len(times)) % tuple(np.column_stack([times, values]).ravel().tolist())).replace("nan", "")
