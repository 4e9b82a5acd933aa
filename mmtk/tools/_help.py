"""How a tool's --help is laid out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

_SETTINGS = {"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110}
# Wider bounds only guard against nonsense, and would clutter the help.
_WIDEST_SHOWN = 360


class Command(click.Command):
    """Shows its required options in the usage line, and its examples as they can be pasted."""

    def __init__(self, *arguments: Any, examples: Sequence[str] = (), **attributes: Any) -> None:
        super().__init__(*arguments, **attributes)
        self.context_settings = _SETTINGS | dict(self.context_settings)
        self._examples = list(examples)

    @property
    def examples(self) -> list[str]:
        return self._examples

    @property
    def summary(self) -> str:
        """The first sentence of its help."""
        return self.get_short_help_str(limit=1000)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        required = [p for p in self.params if isinstance(p, click.Option) and p.required]
        return [*(f"{p.opts[0]} {p.make_metavar(ctx)}" for p in required), *super().collect_usage_pieces(ctx)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if rows := [_row(p, ctx) for p in self.get_params(ctx) if isinstance(p, click.Option)]:
            with formatter.section("Options"):
                formatter.write_dl(rows, col_max=26)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write("".join(f"  {example}\n" for example in self.examples))


class Group(Command, click.Group):
    """Lists its commands in the order in which they were added, and borrows an example from each."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    @property
    def members(self) -> dict[str, Command]:
        context = click.Context(self)
        found = {name: self.get_command(context, name) for name in self.list_commands(context)}
        return {name: command for name, command in found.items() if isinstance(command, Command)}

    @property
    def examples(self) -> list[str]:
        return self._examples or [command.examples[0] for command in self.members.values()]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands (each has --help)"):
            formatter.write_dl([(name, command.summary) for name, command in self.members.items()])
        super().format_options(ctx, formatter)


def _row(option: click.Option, context: click.Context) -> tuple[str, str]:
    names, _ = option.get_help_record(context) or ("", "")
    text, _, default = (option.help or "").partition("[default: ")
    default = default.removesuffix("]") or option.get_help_extra(context).get("default", "")
    low, high = getattr(option.type, "min", None), getattr(option.type, "max", None)
    is_narrow = low is not None and high is not None and max(abs(low), abs(high)) <= _WIDEST_SHOWN
    notes = [
        "required" if option.required else "",
        f"default: {default}" if default else "",
        f"{low:g} to {high:g}" if is_narrow else "",
        "repeatable" if option.multiple else "",
    ]
    return names, f"{text.strip()}  [{'; '.join(filter(None, notes))}]" if any(notes) else text
