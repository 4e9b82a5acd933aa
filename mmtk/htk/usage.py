"""What HTK's tools print about themselves."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mmtk.formats.config import Entry
    from mmtk.htk.command import Tool

_LEGEND = "s is a text, i a whole number, f a number and m a mask. Times are in units of 100 ns; defaults are in [ ]."


def format_usage(name: str, tool: Tool) -> str:
    rows = [(flag, *text.split("  ", 1)) for flag, text in tool.all_flags.items()]
    lines = [f" -{flag} {kinds:9} {text}" for flag, kinds, text in sorted(rows, key=lambda r: (r[0].isupper(), r[0]))]
    head = [f"USAGE: {name} [options] {tool.arguments}", "", sys.modules[tool.run.__module__].__doc__ or ""]
    return "\n".join(["", *head, "", *lines, "", _LEGEND, "", "Example:", f"  {tool.example}", ""])


def format_configuration(entries: list[Entry]) -> str:
    if not entries:
        return "No HTK Configuration Parameters Set\n"
    rows = [f"  {module:15} {name:16} {setting.value:>16}" for module, name, setting in reversed(entries)]
    head = [f"HTK Configuration Parameters[{len(rows)}]", f"  {'Module/Tool':15} {'Parameter':16} {'Value':>16}"]
    return "\n".join([*head, *rows, ""])
