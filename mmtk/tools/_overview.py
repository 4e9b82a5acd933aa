"""The `mmtk` command: lists the tools, runs recipes and sets up shell completion."""

import os
import pkgutil
import shutil
import sys
from importlib import import_module

import click

from mmtk import tools
from mmtk.core.errors import UserError
from mmtk.core.resources import RECIPES
from mmtk.tools._common import OUTPUT, PATH, Run, tool, tool_group
from mmtk.tools._help import Command

_JOBS = {
    "Data": "check feats convert show noise motion sync pca",
    "Labels": "label-edit label-merge label-vote label-agree",
    "Models": "train train-rocket adapt lm g2p tune",
    "Search": "align decode classify spot rescore posteriors",
    "Intent and gaze": "intent gaze-events gaze-roles gaze-noise gaze-lm",
    "Ink and scenes": "ink chart phone-align learn-words redundancy objects actions",
    "Results": "fuse score report",
}
_PASS_ON = {"ignore_unknown_options": True, "allow_interspersed_args": False}


def tool_modules() -> dict[str, str]:
    names = sorted(module.name for module in pkgutil.iter_modules(tools.__path__) if not module.name.startswith("_"))
    return {f"mm-{name.replace('_', '-')}": f"{tools.__name__}.{name}" for name in names}


def tools_by_job() -> dict[str, dict[str, Command]]:
    waiting = {name: import_module(module).main for name, module in tool_modules().items()}
    listed = {job: [f"mm-{name}" for name in names.split()] for job, names in _JOBS.items()}
    jobs = {job: {name: waiting.pop(name) for name in names if name in waiting} for job, names in listed.items()}
    return jobs | ({"Other": waiting} if waiting else {})


def recipe_names() -> list[str]:
    return sorted(script.parent.name for script in RECIPES.glob("*/run.sh"))


@tool_group(invoke_without_command=True)
@click.pass_context
def main(context: click.Context) -> None:
    """Multimodal recognition in the HTK tradition. With no command, lists the tools."""
    if context.invoked_subcommand is None:
        page = context.make_formatter()
        for job, members in tools_by_job().items():
            with page.section(job):
                page.write_dl([(name.ljust(15), command.summary) for name, command in members.items()])
        with page.section("Recipes, for mmtk run"):
            page.write_text(", ".join(recipe_names()))
        page.write_paragraph()
        page.write_text("Each tool has --help. mmtk --help tells of the demo, HTK's own names and shell completion.")
        click.echo(page.getvalue(), nl=False)


@main.command(cls=Command, examples=["mmtk demo --work demo"], context_settings=_PASS_ON, add_help_option=False)
@click.argument("arguments", nargs=-1, type=PATH)
def demo(arguments: tuple[str, ...]) -> None:
    """Train, test and fuse a speech and a gesture recogniser on the bundled sample corpus."""
    _run_recipe("demo", arguments)


@main.command(cls=Command, examples=["mmtk run an4 --sample"], context_settings=_PASS_ON)
@click.argument("recipe", type=click.Choice(recipe_names()), metavar="RECIPE")
@click.argument("arguments", nargs=-1, type=PATH)
def run(recipe: str, arguments: tuple[str, ...]) -> None:
    """Run a recipe. `mmtk` lists them, and `mmtk run RECIPE --help` gives the options of one."""
    _run_recipe(recipe, arguments)


@tool("mmtk example speech corpus", group=main)
@click.argument("kind", type=click.Choice(["speech", "commands", "takes", "tabletop", "ink"]), metavar="KIND")
@click.argument("folder", type=OUTPUT, metavar="DIR")
def example(run: Run, kind: str, folder: str) -> str:
    """Write a small synthetic corpus into a new folder, to try the tools and the manual's examples on.

    \b
    speech     sentences with typed transcripts, and a wrist movement for each
    commands   single words, each with a gesture
    takes      long recordings of speech and markers, with ELAN tiers
    tabletop   three depth recordings of a hand that moves an object
    ink        annotated pages of print, and a sketched chart
    """
    if os.path.exists(folder) and os.listdir(folder):
        raise UserError("holds files already", path=folder, remedy="name a new folder")
    from mmtk.standin.examples import EXAMPLES

    EXAMPLES[kind](folder, run.outputs)
    return f"wrote synthetic data to {folder}"


@main.command(cls=Command, examples=['eval "$(mmtk completion bash)"'])
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes Tab complete the commands and options of every tool.

    \b
    In ~/.bashrc:                  eval "$(mmtk completion bash)"
    In ~/.zshrc, after compinit:   eval "$(mmtk completion zsh)"
    In fish's config.fish:         mmtk completion fish | source
    """
    from click.shell_completion import get_completion_class

    writer = get_completion_class(shell)
    assert writer, "click knows these shells"
    # A script needs only the tool's name, so no tool is loaded. Its own source() would start a bash for each.
    for name in ("mmtk", *tool_modules()):
        script = writer(main, {}, name, f"_{name.replace('-', '_').upper()}_COMPLETE")
        click.echo(script.source_template % script.source_vars())


def _run_recipe(recipe: str, arguments: tuple[str, ...]) -> None:
    bash = shutil.which("bash")
    if bash is None:
        raise click.ClickException("recipes need bash, which is not on PATH")
    # The tools lie beside this command, whether or not its environment is activated.
    path = os.pathsep.join([os.path.dirname(os.path.realpath(sys.argv[0])), os.environ.get("PATH", os.defpath)])
    environment = {**os.environ, "PATH": path, "MMTK_PYTHON": sys.executable}
    os.execve(bash, [bash, str(RECIPES / recipe / "run.sh"), *arguments], environment)
