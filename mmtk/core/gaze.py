"""What an eye tracker records, the events found in it, and the areas of the screen that they fall on."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

FIXATION, SACCADE, OSCILLATION, BLINK, LOST = EVENT_KINDS = ("fixation", "saccade", "oscillation", "blink", "lost")
# Why the eyes rest somewhere: for no reason of the task's, on what is spoken about, or on a change of the display.
ROLES = ("independent", "task", "reactive")
INDEPENDENT, TASK, REACTIVE = range(3)
# Samples further apart than this many usual steps have a gap between them.
GAP_STEPS = 2.5
# In pixels, x and y together. A position beyond this is a tracker's mark for a lost sample.
FARTHEST_GAZE = 3e4


class Event(NamedTuple):
    """A saccade's position is where it lands. Amplitude is in degrees from start to end. NaN is unknown."""

    kind: str
    start: int
    end: int
    x: float = np.nan
    y: float = np.nan
    amplitude: float = np.nan
    pupil: float = np.nan
    areas: Mapping[str, float] = {}
    roles: tuple[float, ...] = ()  # probabilities, in the order of ROLES


class Block(NamedTuple):
    """One stretch of recording. Times are seconds on the tracker's clock, and positions are pixels."""

    name: str
    start: float
    times: np.ndarray
    eyes: dict[str, np.ndarray]  # by left, right or "": rows of x, y and pupil size, with NaN where lost
    reported: dict[str, list[Event]]  # the tracker's own events, by eye, in ticks from `start`
    messages: list[tuple[float, str]]
    degrees_per_pixel: float | None = None
    screen: tuple[float, float] | None = None


class Area(NamedTuple):
    """An area exists from its first time to its last, in ticks, and its box moves evenly from each to the next."""

    name: str
    times: np.ndarray
    boxes: np.ndarray  # rows of left, top, right, bottom
    outline: np.ndarray  # the corners of a polygon, as fractions of the box


class Link(NamedTuple):
    """A word that may be said of an area, and the word's class. An empty area leaves the link to be learnt."""

    area: str
    word: str
    word_class: str


def usual_step(times: np.ndarray) -> float:
    """The mean time between samples, gaps aside, or 0. Coarse stamps may repeat, or step unevenly."""
    steps = np.diff(times[:100_000])
    if not (steps > 0).any():
        return 0.0
    return float(steps[(steps >= 0) & (steps <= GAP_STEPS * np.median(steps[steps > 0]))].mean())


def fixations_of(events: list[Event]) -> list[Event]:
    return [event for event in events if event.kind == FIXATION]
