"""The options of mm-decode and mm-spot for streams."""

from dataclasses import dataclass
from typing import Any

import click

from mmtk.live.options import Endpointing
from mmtk.tools._common import Number, options
from mmtk.tools._live import live_option, refuse, wait_option

stream_options = options(
    live_option("Read raw PCM or WAV, and each --bias, as they arrive. Write JSON lines. --rate is that of raw PCM."),
    click.option("--causal", is_flag=True, help="Treat files as --live would, and write an MLF."),
    click.option(
        "--pause", type=Number(0.1, 60), default=Endpointing.pause, metavar="SECONDS", help="What ends an utterance."
    ),
    click.option(
        "--longest",
        type=Number(2, 600),
        default=Endpointing.longest,
        metavar="SECONDS",
        help="An utterance without a pause is cut at this length.",
    ),
    wait_option(0.2, "how long sound is held for a bias whose clock is behind."),
)


@dataclass(frozen=True)
class Streaming:
    is_live: bool
    endpointing: Endpointing
    wait: float


def take_streaming(given: dict[str, Any]) -> Streaming | None:
    """Removes the values of `stream_options`. Nothing, if files are to be read whole."""
    live, causal, pause, longest, wait = map(given.pop, ("live", "causal", "pause", "longest", "wait"))
    if live:
        refuse("does not go with --live", "causal", "lists", "speakers", "transforms", "lattices", "scheduler", "shard")
    elif causal:
        refuse("does not go with --causal", "wait", "transforms", "lattices", "nbest", "scheduler", "shard")
    else:
        refuse("goes with --live or --causal", "pause", "longest", "wait")
        return None
    return Streaming(live, Endpointing(pause, longest, bool(given["grammar"])), wait)
