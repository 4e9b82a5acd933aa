"""What every tool shares: options, error messages, the summary line and the exit status. It imports no numpy."""

from __future__ import annotations

import functools
import math
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from mmtk import __version__
from mmtk.batch.ending import exit_status
from mmtk.batch.output import Outputs
from mmtk.batch.runner import Batch, available_cores
from mmtk.core.errors import counted as counted
from mmtk.core.errors import listing
from mmtk.core.suffixes import RECORDINGS, Sorts
from mmtk.tools._help import Command, Group

if TYPE_CHECKING:
    from mmtk.core.transcription import Transcription
    from mmtk.formats.script import Source

Decorator = Callable[[Callable[..., Any]], Any]


class _Path(click.ParamType):  # type: ignore[type-arg]
    """A name that the shell can complete."""

    name = "file"

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        return click.Path().shell_complete(ctx, param, incomplete)


class _InputPath(_Path):
    """A file that the tool reads, and so must never write."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if ctx is not None:
            named = ctx.meta.setdefault("inputs", [])
            if value == "-" and "-" in named:
                self.fail("standard input can be read only once", param, ctx)
            # Labels may be named PATH:TIER.
            named += dict.fromkeys([value, value.partition(":")[0]])
        return value


class _OutputPath(_Path):
    """It is checked before any work. Its metavar says whether it is a file, a folder (DIR) or either (PATH)."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_folder = {"DIR": True, "PATH": None}.get((param and param.metavar) or "", False)
        if not value or (is_folder and value == "-"):
            self.fail(f"{value!r} cannot name a {'folder' if is_folder else 'file'}", param, ctx)
        if ctx is not None and value != "-":
            ctx.meta.setdefault("outputs", []).append((value, is_folder))
        return value


class _ModelPath(_InputPath):
    """A model such as `english` may be a bundled one. Where a model's folder has the `part`, it stands for that."""

    def __init__(self, name: str, part: str = "") -> None:
        self.name, self._part = name, part

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from mmtk.core.resources import model_folder

        part = os.path.join(path := model_folder(value), self._part)
        return super().convert(part if self._part and os.path.exists(part) else path, param, ctx)


class Number(click.FloatRange):
    """click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail(f"{value} is not a number", param, ctx) if math.isnan(number) else number


PATH, INPUT, OUTPUT, MODEL = _Path(), _InputPath(), _OutputPath(), _ModelPath("dir")
DICTIONARY, LETTER_TO_SOUND = _ModelPath("file", "dictionary.txt"), _ModelPath("dir", "letter-to-sound")
ANY_NUMBER = Number(-1e6, 1e6)


class Run(Batch):
    """One run of one tool."""

    def __init__(
        self, name: str, jobs: int, named_inputs: list[str], named_outputs: list[tuple[str, bool | None]]
    ) -> None:
        super().__init__(name, jobs)
        self.outputs, self._named_outputs = Outputs(), named_outputs
        self.outputs.watch()
        self.outputs.protect(named_inputs)
        self._reads_standard_input = "-" in named_inputs

    def carry_out(self, work: Callable[[], str]) -> int:
        """The exit status. `work` returns the summary line."""

        def checked_work() -> int:
            self.outputs.check_ahead(self._named_outputs)
            summary = work()
            self.say(summary + (f"; {len(self.failed):,} failed: {listing(self.failed, 20)}" if self.failed else ""))
            return 1 if self.failed else 0

        return exit_status(checked_work, self.say)

    def sources(self, inputs: Sequence[str], lists: Sequence[str], sorts: Sorts = RECORDINGS) -> list[Source]:
        from mmtk.batch.inputs import gather_sources
        from mmtk.core.faults import faults_together

        if not inputs and not lists and (self._reads_standard_input or sys.stdin.isatty()):
            raise click.UsageError("no inputs: name files or folders, give -S LIST, or pipe a list in")
        with faults_together():
            sources = gather_sources(inputs or ([] if lists else ["-"]), lists, sorts)
        self.outputs.protect(source.path for source in sources)
        self.outputs.check_ahead(self._named_outputs)
        return sources

    def write_mlf(self, path: str, entries: Iterable[tuple[str, Transcription]], suffix: str = "rec") -> None:
        from mmtk.formats.labels import MLF_HEADER, format_entry

        pieces = (format_entry(utterance, transcription, suffix) for utterance, transcription in entries)
        first = next(pieces, "")
        # A run that gave nothing must not wipe out an earlier result.
        if first or not self.failed or not os.path.isfile(path):
            self.outputs.write(path, chain([MLF_HEADER, first], pieces))

    def print_list(self, paths: Iterable[str]) -> None:
        """What was written, as the next tool of a pipe takes it."""
        from mmtk.formats.script import format_script_line

        self.outputs.write("-", list(map(format_script_line, paths)))

    def done(self, total: int, noun: str = "utterance") -> str:
        return counted(total - len(self.failed), noun)


def tool(*examples: str, group: click.Group | None = None) -> Decorator:
    """Makes a command of a function that takes a `Run` and its options, and returns its summary line."""

    def decorate(function: Callable[..., str]) -> click.Command:
        @functools.wraps(function)
        def callback(jobs: int | None, **options: Any) -> None:
            context = click.get_current_context()
            named = (context.meta.get(side, []) for side in ("inputs", "outputs"))
            run = Run(context.find_root().info_name or "", jobs or available_cores(), *named)
            context.exit(run.carry_out(lambda: function(run, **options)))

        command: click.Command = (group or click).command(cls=Command, examples=examples)(callback)
        jobs_help = "Threads. Any number gives the same result.  [default: $MMTK_JOBS, or all cores]"
        click.option("-j", "--jobs", type=click.IntRange(1, 1024), metavar="N", envvar="MMTK_JOBS", help=jobs_help)(
            command
        )
        return _version_option(command)

    return decorate


def tool_group(*examples: str, cls: type[Group] = Group, **attributes: Any) -> Callable[[Callable[..., None]], Group]:
    """Makes a tool that has commands, which `tool` adds. Without examples of its own, it shows theirs."""
    return lambda function: _version_option(click.group(cls=cls, examples=examples, **attributes)(function))


_version_option: Decorator = click.version_option(__version__, message="mmtk %(version)s")


def options(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), function)


inputs_option = options(
    click.argument("inputs", nargs=-1, type=INPUT),
    click.option(
        "-S",
        "--list",
        "lists",
        multiple=True,
        type=INPUT,
        help="A list of inputs, one a line. Without it or INPUTS (files or folders), one is read from standard input.",
    ),
)
output_option = click.option("-o", "--output", type=OUTPUT, default="-", help="Where to write; - is standard output.")
rate_option = click.option(
    "--rate", type=Number(0.005, 1e6), metavar="HZ", help="Rows a second, for CSV tracks and Kaldi archives."
)
speakers_option = click.option(
    "--speakers", type=INPUT, help="Lines of `id speaker`. Without them, each file stands alone."
)
seed_option = click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Seed of the random numbers.")
tsv_option = click.option("--tsv", nargs=2, metavar="CONDITION SYSTEM", help="Print rows for results.tsv instead.")
time_unit_option = click.option(
    "--time-unit",
    type=click.Choice(["s", "ms", "us", "ns"]),
    help="The unit of time stamps whose heading has none.  [default: the one that gives a plausible rate]",
)


def folder_option(explanation: str = "The model folder to write.") -> Decorator:
    return click.option("-o", "--output", required=True, type=OUTPUT, metavar="DIR", help=explanation)


def trained_option(trainer: str, required: bool = True) -> Decorator:
    """-m, for a model that only `trainer` makes."""
    explanation = f"The model from {trainer}."
    return click.option("-m", "--model", "model_path", required=required, type=INPUT, metavar="DIR", help=explanation)
