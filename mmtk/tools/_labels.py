"""What the tools that work on labels share."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeVar

import click

from mmtk.core.errors import UserError, nearest
from mmtk.tools._common import INPUT, Run

if TYPE_CHECKING:
    from mmtk.core.transcription import Transcriptions

Result = TypeVar("Result")


def _named(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    if name == "":
        raise click.BadParameter("a class needs a name")
    return name


null_option = click.option(
    "--null", metavar="NAME", callback=_named, help="The class that means nothing.  [default: null and sil]"
)
durations_option = click.option("--durations", type=INPUT, help="Lines of `id seconds`: where each recording ends.")


def read_all(paths: Iterable[str]) -> list[Transcriptions]:
    from mmtk.formats.label_files import read_any_labels

    # Labels form no cycles, and looking through a million of them for some takes a tenth of the run.
    gc.disable()
    return [read_any_labels(path) for path in paths]


def read_side_by_side(paths: Iterable[str]) -> list[Transcriptions]:
    """Several labellings of the same recordings."""
    from mmtk.labels.timeline import pair_single_files

    return pair_single_files(read_all(paths))


def each_utterance(run: Run, work: Callable[[str], Result], utterances: Iterable[str]) -> Iterator[tuple[str, Result]]:
    """In one thread, which is quickest for plain Python. An utterance that fails is reported and passed over."""
    for utterance in run.progress(list(utterances), "utterance"):
        try:
            result = work(utterance)
        except UserError as error:
            run.fail(utterance, error)
        else:
            yield utterance, result


def line_for(utterance: str, table: Mapping[str, Result], path: str | None) -> Result | None:
    """What a table by id says of an utterance, if the user gave such a table."""
    if path and utterance not in table:
        raise UserError(f"has no line for {utterance!r}{nearest(utterance, table)}", path=path, remedy="add one")
    return table.get(utterance)
