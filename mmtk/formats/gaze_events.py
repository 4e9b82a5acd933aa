"""Eye-movement events as an MLF: `start end KIND` and then named values, `@AREA weight` and role probabilities."""

import math

from mmtk.core.errors import UserError, excerpt
from mmtk.core.gaze import EVENT_KINDS, ROLES, Event
from mmtk.core.transcription import Label, Transcription
from mmtk.formats.labels import read_labels

_MEASURES = ("x", "y", "amplitude", "pupil")
_AREA_MARK = "@"


def as_labels(events: list[Event]) -> Transcription:
    return [[_label(event) for event in events]]


def _label(event: Event) -> Label:
    levels = [(name, value) for name, value in zip(_MEASURES, event[3:7], strict=True) if value == value]
    levels += [(_AREA_MARK + name, weight) for name, weight in event.areas.items()]
    return Label(event.kind, event.start, event.end, None, (*levels, *zip(ROLES, event.roles, strict=False)))


def read_events(path: str) -> dict[str, list[Event]]:
    """Each recording's events, in order of time."""
    labels, events = read_labels(path), {}
    for name in labels:
        try:
            events[name] = sorted(map(event_of, labels.best(name)), key=lambda event: event.start)
        except UserError as error:
            raise UserError(f"{name}: {error.cause}", path=path, remedy="give what mm-gaze-events writes") from None
    return events


def event_of(label: Label) -> Event:
    kind = label.name.lower()
    if kind not in EVENT_KINDS or label.start is None or label.end is None:
        raise UserError(f"{excerpt(label.name)} is not a fixation, saccade, oscillation or blink with two times")
    values = {name: 1.0 if value is None else value for name, value in label.levels}
    areas = {name[1:]: weight for name, weight in values.items() if name.startswith(_AREA_MARK)}
    roles = tuple(values.get(role, 0.0) for role in ROLES) if any(role in values for role in ROLES) else ()
    if not all(0 <= share <= 1 for share in (*areas.values(), *roles)) or not abs(sum(values.values())) < 1e15:
        raise UserError(f"the {kind} at {label.start} has a value out of range")
    x, y, amplitude, pupil = (values.get(name, math.nan) for name in _MEASURES)
    return Event(kind, label.start, label.end, x, y, amplitude, pupil, areas, roles)
