"""Finds the manual's pages and the tools' commands, and reads shell text as far as the tests of the manual need."""

import re
import shlex
from functools import cache
from importlib import import_module

from support import ROOT

from mmtk import htk
from mmtk.htk.path_command import htk_path
from mmtk.tools import _overview
from mmtk.tools._help import Group

_overview.main.add_command(htk_path)
PAGES = [
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/**/*.md", "recipes/*/*.md", "lib/**/*.md")
    for path in sorted(ROOT.glob(pattern))
    if path.name != "DEVELOPERS.md"
]
TOOLS = {"mmtk": _overview.main, **{name: import_module(m).main for name, m in _overview.tool_modules().items()}}
HTK_TOOLS = {name: import_module(f"mmtk.htk.{name.lower()}").TOOL for name in htk.TOOLS}
# Every command that does work, as in `mm-fuse train`.
COMMANDS = {
    f"{name} {own}".strip(): member
    for name, tool in TOOLS.items()
    for own, member in (tool.members if isinstance(tool, Group) else {"": tool}).items()
}
_BEFORE_A_COMMAND = re.compile(r"do|then|else|if|while|time|[{}!]|\w+=.*")


@cache
def text_of(page):
    return (ROOT / page).read_text()


def prose_of(page):
    return re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)


def shell_blocks(page, mark=""):
    """Those after this mark, or all."""
    return re.findall(re.escape(mark) + r"\n```(?:sh|bash)\n(.*?)```", text_of(page), re.DOTALL)


def simple_commands(script):
    """The words of each command, without redirections, comments and here-documents."""
    script = re.sub(r"<< *'?(\w+)'?(.*)\n(?s:.*?)\n\1\n", r"\2\n", script).replace("\\\n", " ")
    script = re.sub(r"(^|\s)#\s.*", "", script).replace('"$(', "$(").replace(')"', ")")
    lexer = shlex.shlex(script, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    words = []
    for token in [*lexer, ";"]:
        if not (token and set(token) <= set("();|&\n")):
            words += [token] if words or not _BEFORE_A_COMMAND.fullmatch(token) else []
        elif words:
            redirections = [i for i, word in enumerate(words) if word in (">", ">>", "<", "<<<", ">&")]
            yield [word for i, word in enumerate(words) if not {i, i - 1} & {*redirections}]
            words = []
