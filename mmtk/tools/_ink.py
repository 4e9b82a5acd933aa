"""What the tools that read ink share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from mmtk.core.suffixes import INK
from mmtk.tools._common import Number, Run, options

if TYPE_CHECKING:
    from mmtk.formats.script import Source

y_up_option = click.option("--y-up", is_flag=True, help="Flip the ink: y grows upwards in this CSV or InkML.")
height_option = click.option(
    "--height",
    type=Number(1e-9, 1e12),
    metavar="X",
    help="A letter's usual height, in the ink's units.  [default: measured]",
)
distance_option = click.option(
    "--distance",
    type=click.Choice(["articulatory", "nasal-stops", "plain"]),
    default="articulatory",
    help="How phones differ: by features of ARPAbet or English IPA; likewise, with nasals as stops; or same or not.",
)
grouping_options = options(
    height_option,
    click.option("--pause", type=Number(0, 1e6), default=3.0, metavar="SECONDS", help="A longer pause ends a label."),
    click.option(
        "--gap",
        type=Number(0, 1e6),
        default=4.0,
        metavar="HEIGHTS",
        help="A wider gap, in letter heights, ends a label.",
    ),
)


def ink_sources(run: Run, inputs: Sequence[str], lists: Sequence[str]) -> list[Source]:
    from mmtk.core.errors import UserError
    from mmtk.formats.ink_files import ink_id

    by_id: dict[str, Source] = {}
    for source in run.sources(inputs, lists, INK):
        source = source._replace(id=ink_id(source.id, source.path))
        if (other := by_id.setdefault(source.id, source)) is not source:
            raise UserError(f"has the same id as {other.path}", path=source.path, remedy="rename one")
    return list(by_id.values())


def item_id(page: str, place: int) -> str:
    """The id of the track of a page's group."""
    return f"{page}_{place + 1:03}"
