"""What the two pictures of gaze share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError, listing, nearest
from mmtk.tools._common import options
from mmtk.tools._gaze import events_argument
from mmtk.tools.show._pictures import picture_option, span_options

if TYPE_CHECKING:
    from mmtk.core.gaze import Event

picture_options = options(
    click.option("--id", "recording", metavar="ID", help="The recording to draw.  [default: the only one]"),
    span_options,
    events_argument,
    picture_option,
)


def is_within(start: int | None, end: int | None, span: tuple[float, float | None]) -> bool:
    from mmtk.core.time import seconds

    return seconds(end or 0) > span[0] and (span[1] is None or seconds(start or 0) < span[1])


def chosen_fixations(path: str, recording: str | None, span: tuple[float, float | None]) -> tuple[str, list[Event]]:
    from mmtk.core.gaze import fixations_of
    from mmtk.formats.gaze_events import read_events

    events = read_events(path)
    if recording is None and len(events) != 1:
        raise UserError(
            f"holds {len(events)} recordings ({listing(events, 3)})", path=path, remedy="name one with --id"
        )
    recording = recording or next(iter(events))
    if recording not in events:
        raise UserError(f"has no entry for {recording!r}{nearest(recording, events)}", path=path)
    return recording, [event for event in fixations_of(events[recording]) if is_within(event.start, event.end, span)]
