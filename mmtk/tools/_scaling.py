"""--scheduler and --shard: the two ways to share a tool's work among machines."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from mmtk.batch.shards import Shard
from mmtk.tools._common import Run

if TYPE_CHECKING:
    from mmtk.formats.script import Source


def _parse_shard(context: click.Context, parameter: click.Parameter, value: str | None) -> Shard | None:
    if value is None:
        return None
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", value)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter(f"{value!r} is not I/N with I from 1 to N, such as 3/8")
    return Shard(int(found[1]), int(found[2]))


def scaling_options(function: Callable[..., str]) -> Callable[..., str]:
    """The function gets `shard`, and a `Run` whose work goes to the cluster if one is named."""

    @click.option(
        "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster: tcp://HOST:PORT or a scheduler file."
    )
    @click.option(
        "--shard", metavar="I/N", callback=_parse_shard, help="Do only part I (from 1) of N. Speakers stay whole."
    )
    @functools.wraps(function)
    def on_cluster(run: Run, scheduler: str | None, **options: Any) -> str:
        if scheduler is None:
            return function(run, **options)
        from mmtk.batch.cluster import connect

        with connect(scheduler, run.say) as run.cluster:
            return function(run, **options)

    return on_cluster


def share_of(shard: Shard | None, sources: list[Source], speakers: str | None) -> list[Source]:
    if shard is None:
        return sources
    from mmtk.session.opening import speaker_map

    return shard.of(sources, speaker_map(speakers, sources))
