"""Writes docs/reference.md from the tools' --help. `make docs` runs it, and a test checks that it has been run."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import click

from mmtk import htk
from mmtk.htk.path_command import htk_path
from mmtk.htk.usage import format_usage
from mmtk.tools import _overview
from mmtk.tools._help import Command, Group

PAGE = Path(__file__).with_name("reference.md")
_HEAD = """# Tool reference

`make docs` writes this page from each tool's `--help`. It leaves out `-j`, `--version` and `--help`, which
[all tools share](tools.md), and HTK's `-A`, `-C`, `-D`, `-S`, `-T` and `-V`.
"""
_SHARED_ROWS = re.compile(r"^(  (-j, --jobs|--version|-h, --help) .*\n(     .*\n)*| -[ACDSTV] .*\n)", re.MULTILINE)


def _block(text: str) -> str:
    text = _SHARED_ROWS.sub("", text.strip() + "\n").replace("Options:\n\n", "")
    return f"```text\n{text}```\n"


def _sections(name: str, command: Command) -> Iterator[str]:
    context = click.Context(command, info_name=name, **command.context_settings, terminal_width=118)
    yield f"{'####' if ' ' in name else '###'} {name}\n"
    if isinstance(command, Group):
        yield f"{' '.join((command.help or '').split())}\n"
        for own, member in command.members.items():
            yield from _sections(f"{name} {own}", member)
    else:
        yield _block(command.get_help(context))


def format_reference() -> str:
    _overview.main.add_command(htk_path)
    jobs = {"Recipes and set-up": {"mmtk": _overview.main}, **_overview.tools_by_job()}
    rows = [f"| {job} | {', '.join(f'[{n}](#{n.lower()})' for n in names)} |" for job, names in jobs.items()]
    rows.append(f"| HTK's names | {', '.join(f'[{name}](#{name.lower()})' for name in htk.TOOLS)} |")
    parts = [_HEAD, "\n".join(["| Job | Tools |", "|---|---|", *rows, ""])]
    for job, tools in jobs.items():
        parts += [f"## {job}\n", *(part for name, tool in tools.items() for part in _sections(name, tool))]
    parts.append("## HTK's names\n")
    for name in htk.TOOLS:
        parts += [f"### {name}\n", _block(format_usage(name, import_module(f"mmtk.htk.{name.lower()}").TOOL))]
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(format_reference(), encoding="utf-8")
