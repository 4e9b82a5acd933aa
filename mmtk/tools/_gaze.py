"""What the gaze tools share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError, listing
from mmtk.tools._common import INPUT, Decorator, Run
from mmtk.tools._labels import each_utterance

if TYPE_CHECKING:
    from mmtk.core.gaze import Event, Link
    from mmtk.core.transcription import Label

events_argument = click.argument("events_path", metavar="EVENTS", type=INPUT, default="-")
areas_option = click.option(
    "--areas", "areas_path", type=INPUT, help="Areas of interest: a table (area, left, top, right, bottom), or .ias."
)


def words_option(required: bool = True) -> Decorator:
    return click.option("-I", "--words", "words_path", required=required, type=INPUT, help="An MLF of timed words.")


def links_option(required: bool = True) -> Decorator:
    explanation = "A table of the words for each area, with the columns area, word and class."
    return click.option("--links", "links_path", required=required, type=INPUT, help=explanation)


def read_timed(path: str | None, recordings: Iterable[str], run: Run | None = None) -> dict[str, list[Label]]:
    """Each recording's labels. One that has no entry fails in `run`, and without that has no labels."""
    from mmtk.formats.labels import read_labels

    if path is None:
        return {name: [] for name in recordings}
    labels = read_labels(path)
    if run:
        timed = dict(each_utterance(run, labels.best, recordings))
    else:
        timed = {name: (labels.get(name) or [[]])[0] for name in recordings}
    if untimed := [name for name, found in timed.items() if any(label.end is None for label in found)]:
        raise UserError(f"has labels without times for {listing(untimed, 3)}", path=path, remedy="run mm-align on it")
    return timed


def check_areas(events: dict[str, list[Event]], known: Iterable[str], path: str) -> None:
    """Gaze that never meets a known area is far likelier a slip in the names than a finding."""
    fixated = {name for found in events.values() for event in found for name in event.areas}
    if fixated and fixated.isdisjoint(known):
        raise UserError(f"has none of the fixated areas ({listing(sorted(fixated), 5)})", path=path)


def open_links(path: str, events: dict[str, list[Event]]) -> list[Link]:
    from mmtk.formats.gaze_areas import read_links

    links = read_links(path)
    if areas := {link.area for link in links if link.area}:
        check_areas(events, areas, path)
    return links


def speakers_of(path: str | None, recordings: Iterable[str]) -> dict[str, str]:
    from mmtk.formats.speakers import read_speakers

    return read_speakers(path, list(recordings)) if path else {name: name for name in recordings}


def features_option(known: Sequence[str], usual: Sequence[str]) -> Decorator:
    def split(context: click.Context, parameter: click.Parameter, value: str) -> list[str]:
        return [click.Choice(known)(name.strip(), parameter, context) for name in dict.fromkeys(value.split(","))]

    explanation = f"The features to use, of: {', '.join(known)}."
    return click.option("--features", default=",".join(usual), callback=split, metavar="A,B,...", help=explanation)
