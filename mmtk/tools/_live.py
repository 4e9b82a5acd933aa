"""What the tools with a live mode share."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from mmtk.tools._common import Decorator, Number, counted

if TYPE_CHECKING:
    from mmtk.batch.pipes import Lines


def live_option(explanation: str) -> Decorator:
    return click.option("--live", is_flag=True, help=explanation)


def wait_option(default: float, explanation: str) -> Decorator:
    explanation = f"With --live: {explanation} Give inf for a replay."
    return click.option("--wait", type=Number(0), default=default, metavar="SECONDS", help=explanation)


def refuse(reason: str, *names: str) -> None:
    """A usage error if the command line has one of these options."""
    context = click.get_current_context()
    for parameter in context.command.params:
        if parameter.name in names and context.get_parameter_source(parameter.name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{parameter.opts[-1]} {reason}")


def sole_stream(inputs: Iterable[str]) -> str:
    paths = list(inputs)
    if len(paths) > 1:
        raise click.UsageError("--live reads one stream")
    if not paths and "-" in click.get_current_context().meta.get("inputs", []):
        raise click.UsageError("standard input can be read only once")
    if not paths and sys.stdin.isatty():
        raise click.UsageError("no input: pipe a stream in, or name one")
    return paths[0] if paths else "-"


def faults_remark(pipes: Iterable[Lines[Any]]) -> str:
    """For the summary line."""
    faults = sum(pipe.faults for pipe in pipes)
    return f"; left out {counted(faults, 'bad line')}" if faults else ""
