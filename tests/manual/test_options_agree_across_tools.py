from collections import defaultdict

import click
from manual_support import COMMANDS

from mmtk.tools._common import Number
from mmtk.tools._overview import tools_by_job

OPTIONS = [(name, p) for name, command in COMMANDS.items() for p in command.params if isinstance(p, click.Option)]
# Words of the field with two senses, which never meet in one tool.
HOMONYMS = {"--against", "--baseline", "--classes", "--column", "--features", "--ink", "--level", "--lm", "--noise"}
HOMONYMS |= {"--model", "--output", "--reach", "--reference", "--weights", "--zero"}


def value_of(option):
    if option.is_flag or isinstance(option.type, click.Choice):
        return "" if option.is_flag else "choice"
    return option.metavar or option.type.name.upper()


def test_one_name_takes_one_sort_of_value():
    values = defaultdict(lambda: defaultdict(list))
    for command, option in OPTIONS:
        values[max(option.opts, key=len)][value_of(option)].append(command)
    assert {name: dict(sorts) for name, sorts in values.items() if len(sorts) > 1 and name not in HOMONYMS} == {}


def test_short_flags_have_one_meaning():
    longs = defaultdict(set)
    for _, option in OPTIONS:
        longs[min(option.opts, key=len)].add(max(option.opts, key=len))
    fixed = {"-m": "--model", "-d": "--dictionary", "-o": "--output", "-S": "--list", "-C": "--config", "-j": "--jobs"}
    assert {flag: longs[flag] for flag in fixed} == {flag: {name} for flag, name in fixed.items()}
    assert not [
        (c, o.opts) for c, o in OPTIONS for flag, name in fixed.items() if name in o.opts and flag not in o.opts
    ]


def test_every_option_is_explained_and_every_number_has_a_unit():
    assert not [(c, o.opts) for c, o in OPTIONS if not (o.help or "").partition("[default")[0].strip().endswith(".")]
    assert not [(c, o.opts) for c, o in OPTIONS if isinstance(o.type, Number | click.IntRange) and not o.metavar]


def test_every_path_can_be_completed():
    paths = [(c, o) for c, o in OPTIONS if value_of(o) in ("FILE", "DIR", "PATH")]
    assert not [(c, o.opts) for c, o in paths if [item.type for item in o.type.shell_complete(None, o, "")] != ["file"]]


def test_every_tool_is_listed_under_a_job():
    assert "Other" not in tools_by_job()
