"""Turns a file's blocks into recordings of events, each on a clock of its own."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError, nearest
from mmtk.core.gaze import LOST, Block, Event
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.gaze.detection import Settings, label_adaptively, label_by_thresholds
from mmtk.gaze.samples import Trace, events_of, make_trace, reported_events


@dataclass(frozen=True)
class Options:
    method: str = "adaptive"  # or thresholds, or tracker
    eye: str = "both"
    rate: float | None = None
    degrees_per_pixel: float | None = None
    origin: str = "top-left"
    whole: bool = False
    zero: str | None = None  # the message that marks time 0
    offset: float = 0.0


class Part(NamedTuple):
    """A block as samples to label, or as the tracker's events. `shift` takes its ticks to the recording's."""

    content: Trace | list[Event]
    shift: int


class Recording(NamedTuple):
    id: str
    parts: list[Part]
    degrees_per_pixel: float
    screen: tuple[float, float] | None


def split_recordings(name: str, blocks: list[Block], options: Options) -> list[Recording]:
    blocks = [block for block in blocks if block.eyes or block.reported]
    if not blocks:
        raise UserError("holds neither samples nor events")
    stated = next((block.degrees_per_pixel for block in blocks if block.degrees_per_pixel), None)
    recordings, seen = [], Counter[str]()
    for group in [blocks] if options.whole else [[block] for block in blocks]:
        degrees = options.degrees_per_pixel or group[0].degrees_per_pixel or stated
        if degrees is None:
            raise UserError("does not say how large a pixel is to the eye", remedy="give --degrees-per-pixel")
        zero = _zero(group, options.zero) - options.offset
        parts = [Part(_content(b, degrees, options), round((b.start - zero) * TICKS_PER_SECOND)) for b in group]
        trial = re.sub(r"[\s/\\*?]+", "_", group[0].name)
        seen[trial] += 1
        suffix = f"-{trial}" + (f"-{seen[trial]}" if seen[trial] > 1 else "")
        alone = len(group) == len(blocks)
        recordings.append(Recording(name if alone else name + suffix, parts, degrees, group[0].screen))
    return recordings


def _zero(blocks: list[Block], wanted: str | None) -> float:
    if wanted is None:
        return blocks[0].start
    messages = [message for block in blocks for message in block.messages]
    time = next((time for time, text in messages if wanted in text), None)
    if time is None:
        trial = f" in trial {blocks[0].name}" if len(blocks) == 1 and blocks[0].name else ""
        raise UserError(f"has no message {wanted!r}{trial}{nearest(wanted, (text for _, text in messages))}")
    return time


def _content(block: Block, degrees: float, options: Options) -> Trace | list[Event]:
    if options.method == "tracker" and block.eyes and not block.reported:
        raise UserError("holds no events of the tracker's own", remedy="leave out --method")
    if options.method == "tracker" or not block.eyes:
        return reported_events(block, options.eye, degrees)
    return make_trace(block, options.eye, degrees, options.rate)


def find_events(recording: Recording, options: Options, settings: Settings) -> list[Event]:
    """Whatever precedes time 0 is cut off, and the time between blocks is lost."""
    events: list[Event] = []
    for content, shift in recording.parts:
        found = events_of(content, label_samples(content, options, settings)) if isinstance(content, Trace) else content
        found = shifted(found, shift)
        if events and found:
            if found[0].start < events[-1].start:
                raise UserError("its trials overlap in time", remedy="leave out --whole")
            if found[0].start > events[-1].end:
                events.append(Event(LOST, events[-1].end, found[0].start))
        events += found
    return from_top_left(events, options.origin, recording.screen)


def label_samples(trace: Trace, options: Options, settings: Settings) -> np.ndarray:
    samples = trace.points, trace.lost, trace.rate
    return label_adaptively(*samples, settings) if options.method == "adaptive" else label_by_thresholds(*samples)


def shifted(events: list[Event], shift: int) -> list[Event]:
    if shift or (events and events[0].start < 0):
        return [e._replace(start=max(0, e.start + shift), end=e.end + shift) for e in events if e.end + shift > 0]
    return events


def from_top_left(events: list[Event], origin: str, screen: tuple[float, float] | None) -> list[Event]:
    if origin == "top-left":
        return events
    if screen is None:
        raise UserError("does not state the size of the screen", remedy="give --screen W H")
    width, height = screen
    left, top = (width / 2, height / 2) if origin == "centre" else (0, height)
    return [event._replace(x=left + event.x, y=top - event.y) for event in events]
