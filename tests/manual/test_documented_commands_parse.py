"""Every command line of the manual and of --help goes through the real parser, and every link leads somewhere."""

import configparser
import re
import runpy
import subprocess
from functools import cache
from pathlib import Path

import click
import pytest
from manual_support import COMMANDS, HTK_TOOLS, PAGES, TOOLS, prose_of, shell_blocks, simple_commands, text_of
from support import ROOT

from mmtk.htk.command import Command, MisuseError
from mmtk.tools._overview import recipe_names

_LONG_OPTION = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")


@cache
def recipe_options(recipe):
    usage = subprocess.run(["bash", ROOT / "recipes" / recipe / "run.sh", "--help"], capture_output=True, text=True)
    return {"--help", *_LONG_OPTION.findall(usage.stdout)}


def options_of(command):
    return {"--help", *(name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts))}


@pytest.fixture
def check(monkeypatch, tmp_path):
    """Parses the commands of a script that are ours, and runs none. Gives their names."""
    monkeypatch.setattr(click.Context, "invoke", lambda *_, **__: None)
    monkeypatch.chdir(tmp_path)

    def check_htk(name, words):
        for flag, file in zip(words, words[1:], strict=False):
            if flag in ("-C", "-S"):
                Path(Path(file).name).write_text("listed" if flag == "-S" else "")
        words = [
            Path(word).name if flag in ("-C", "-S") else word for flag, word in zip(["", *words], words, strict=False)
        ]
        assert len(Command(name, HTK_TOOLS[name], words).arguments) >= HTK_TOOLS[name].least, words

    def check_script(script):
        ours = []
        for path, *words in simple_commands(script):
            name = Path(path).name
            if name == "run.sh" or (name == "mmtk" and words[:1] in (["run"], ["demo"])):
                recipe = Path(path).parent.name if name == "run.sh" else words[words[0] == "run"]
                assert recipe in recipe_names()
                assert set(_LONG_OPTION.findall(" ".join(words))) <= recipe_options(recipe), words
            elif name in HTK_TOOLS:
                check_htk(name, words)
            elif name == "mmtk" or name.startswith("mm-"):
                TOOLS[name].main(words, name, standalone_mode=False)
            else:
                continue
            ours.append(name)
        return ours

    return check_script


@pytest.mark.parametrize(
    "line",
    [
        "mm-decode --lm a.arpa x.wav",
        "cat a | mm-fuse apply --fuser f a.mlf > b",
        "for x in a b; do mm-lm -n many $x; done",
        "mm-lm \\\n  --no-such 1",
        "mm-nothing",
        "HVite -e dict list",
        "HParse grammar",
        "mmtk run an4 --no-such 1",
    ],
)
def test_a_wrong_line_is_noticed(check, line):
    with pytest.raises((click.UsageError, MisuseError, KeyError, AssertionError)):
        check(line)


def test_the_examples_of_every_help(check):
    examples = {name: command.examples for name, command in (TOOLS | COMMANDS).items()}
    for name, lines in (examples | {name: [tool.example] for name, tool in HTK_TOOLS.items()}).items():
        assert any(name in line for line in lines), f"{name} has no example"
        for line in lines:
            assert check(line), line


@pytest.mark.parametrize("page", PAGES)
def test_the_shell_blocks_that_are_not_run(check, page):
    run = {block for mark in ("tested -->", "tutorial -->") for block in shell_blocks(page, mark)}
    for block in set(shell_blocks(page)) - run:
        check(block)


@pytest.mark.parametrize("page", [page for page in PAGES if page not in ("CHANGELOG.md", "docs/reference.md")])
def test_the_tools_and_options_that_the_text_names(page):
    anywhere = set().union(*map(options_of, COMMANDS.values()), *map(recipe_options, recipe_names()))
    for code in re.findall(r"`([^`]+)`", prose_of(page)):
        first, *rest = code.split() or [""]
        if re.fullmatch(r"mm-[a-z0-9-]+", first) and "|" not in code and f'@tool("{first}' not in text_of(page):
            assert first in TOOLS, code
            own = [c for name, c in COMMANDS.items() if name in (first, " ".join([first, *rest[:1]]))]
            own = own or [c for name, c in COMMANDS.items() if name.startswith(f"{first} ")]
            assert set(_LONG_OPTION.findall(code)) <= set().union(*map(options_of, own)), code
        elif first.startswith("--"):
            assert set(_LONG_OPTION.findall(first)) <= anywhere, code


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Those within the repository, as a path and an anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield ((ROOT / page).parent / path if path else ROOT / page).resolve(), anchor


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for path, anchor in links_of(page):
        assert path.exists(), path
        assert not anchor or anchor in anchors_of(path), f"{path.name}#{anchor}"


def test_every_page_is_in_an_index():
    listed = {path for index in ("README.md", "docs/recipes.md") for path, _ in links_of(index)}
    assert not [
        page for page in PAGES if page.startswith(("docs", "recipes")) and (ROOT / page).resolve() not in listed
    ]


def test_the_architecture_has_every_package_and_installing_every_extra():
    settings = configparser.ConfigParser()
    settings.read(ROOT / "setup.cfg")
    packages = {path.parent.name for path in ROOT.glob("mmtk/*/__init__.py")}
    for page, names in {"architecture": packages, "tools": {*settings["options.extras_require"]} - {"dev"}}.items():
        first_cells = " ".join(re.findall(r"^\| ([^|]*)", text_of(f"docs/{page}.md"), re.MULTILINE))
        assert not [name for name in names if f"`{name}`" not in first_cells]


def test_the_reference_is_current():
    made = runpy.run_path(str(ROOT / "docs/make_reference.py"))["format_reference"]()
    assert text_of("docs/reference.md") == made, "run make docs"
