"""Describe files and models, or draw them."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from mmtk.tools._common import INPUT, tool_group
from mmtk.tools._help import Group


class _Views(Group):
    """Each module of this package is a command."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").main if cmd_name in self.list_commands(ctx) else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own = (*self.list_commands(ctx), *ctx.help_option_names, "--version")
        is_named = args[0] in own if args else ctx.resilient_parsing
        return super().parse_args(ctx, args if is_named else ["describe", *args])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> Any:
        return super().shell_complete(ctx, incomplete) or INPUT.shell_complete(ctx, self.params[0], incomplete)


@tool_group("mm-show english features/take1.fea words.mlf", cls=_Views)
def main() -> None:
    """Describe files and models, or draw them. Without a command, describes."""
