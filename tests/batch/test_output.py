"""No tool writes over an input or an unrelated folder, or outside the folder that it was given."""

import os
import re
from importlib import import_module

import click
import pytest
from click.testing import CliRunner
from support import ROOT, mlf_text

from mmtk.batch.output import Outputs, path_in
from mmtk.core.errors import UserError
from mmtk.tools._common import INPUT, OUTPUT
from mmtk.tools._overview import tool_modules


def commands():
    for name, module in tool_modules().items():
        main = import_module(module).main
        if isinstance(main, click.Group):
            context = click.Context(main)
            yield from ((f"{name} {part}", main.get_command(context, part)) for part in main.list_commands(context))
        else:
            yield name, main


def arguments(command, values):
    """A command line with these values, and with any that will do for what else is required."""
    words = []
    for parameter in command.params:
        usual = parameter.type.choices[0] if isinstance(parameter.type, click.Choice) else str(len(words) + 1)
        if parameter in values or parameter.required or isinstance(parameter, click.Argument):
            given = [values.get(parameter, usual)] * (2 if parameter.nargs < 0 else parameter.nargs)
            words += [parameter.opts[0]] * isinstance(parameter, click.Option) + given
    return words


@pytest.mark.parametrize(
    ("name", "command"), list(commands()), ids=lambda value: value if isinstance(value, str) else ""
)
def test_no_output_may_be_any_input_under_any_name(name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").write_text("mine")
    os.symlink("mine", "soft")
    os.link("mine", "hard")
    inputs = [parameter for parameter in command.params if isinstance(parameter.type, type(INPUT))]
    outputs = [parameter for parameter in command.params if parameter.type is OUTPUT]
    spellings = ["mine", "soft", "hard", f"../{tmp_path.name}//mine"]
    assert inputs and (outputs or name == "mm-check")
    for number, (read, written) in enumerate((read, written) for read in inputs for written in outputs):
        line = arguments(command, {read: "mine", written: spellings[number % len(spellings)]})
        result = CliRunner().invoke(command, line, catch_exceptions=False)
        assert result.exit_code == 1 and re.search("is an input|is not a folder", result.output), line
    assert sorted(os.listdir()) == ["hard", "mine", "soft"] and (tmp_path / "mine").read_text() == "mine"
    untyped = [p.name for p in command.params if p.type is click.STRING and p.metavar in ("FILE", "DIR", "PATH")]
    assert not untyped


def test_only_a_few_modules_write_files_themselves():
    writing = r"""open\([^)]*["'][wax]b?["']|\.write_bytes\(|os\.(rename|replace|unlink|remove)\(|rmtree"""
    found = {str(p.relative_to(ROOT / "mmtk")) for p in ROOT.glob("mmtk/**/*.py") if re.search(writing, p.read_text())}
    assert found <= {
        *("batch/output.py", "batch/cache.py", "batch/scratch.py", "core/partials.py", "core/kernel_loader.py"),
        *("corpora/location.py", "recogniser/folder.py", "ink/store_folder.py", "training/checkpoint.py"),
    }


def test_a_crash_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "result").write_text("old")
    with pytest.raises(KeyboardInterrupt), Outputs().open(str(tmp_path / "result")) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"result": "old"}


@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("mm-lm -o text < text", "text"),
        ("mm-convert tracks --to csv --rate 10 -o . -S list", "a.csv"),
        ("mm-score -o labs/a.lab labs words.mlf", "labs/a.lab"),
        ("mm-g2p apply -m g2p -o g2p/model.json text", "g2p/model.json"),
        ("HLEd -i words.mlf /dev/null words.mlf", "words.mlf"),
        ("HCopy a.fea b.fea b.fea c.fea", "b.fea"),
        ("HParse text text", "text"),
        ("HDMan dict dict", "dict"),
    ],
)
def test_what_is_read_without_being_named_is_kept_too(sh, line, victim):
    track = bytes.fromhex("00000001 000186a0 0004 0009 3f800000")
    files = {"text": "( a )\n", "list": "a.csv\n", "a.csv": "1\n2\n", "dict": "A a\n", "a.fea": track, "b.fea": track}
    for name, text in {**files, "labs/a.lab": "A\n", "words.mlf": mlf_text(a="A")}.items():
        sh.write(name, text)
    sh(f"cp -R '{ROOT}/tests/models/letter-to-sound-v1' g2p")
    before = (sh.folder / victim).stat()
    assert "is an input" in sh(f"PATH='{ROOT}/bin/htk':$PATH; {line}", 1).stderr
    assert os.path.samestat(before, (sh.folder / victim).stat())


def test_htk_still_edits_labels_and_models_in_place(sh):
    sh.write("a.lab", "A\n")
    sh.write("edit", "RE B A\n")
    sh(f"mm-convert to-htk -o . '{ROOT}/tests/models/commands-v1'")
    sh(f"PATH='{ROOT}/bin/htk':$PATH; HLEd edit a.lab; HHEd -B -H hmmdefs /dev/null hmmlist")
    assert sh.read("a.lab") == "B\n" and b"<MEAN>" not in (sh.folder / "hmmdefs").read_bytes()


def test_a_result_may_be_written_again_beside_the_model(sh):
    sh(f"cp -R '{ROOT}/tests/models/letter-to-sound-v1' g2p")
    sh("for word in cox coxa; do echo $word | mm-g2p apply -m g2p -o g2p/result; done")
    assert sh.read("g2p/result").startswith("coxa")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("mm-pca train --rate 10 -o g2p a.csv", "holds a model of the kind 'letter-to-sound'"),
        ("mm-pca train --rate 10 -o notes a.csv", "is no model, but holds dictionary.txt"),
        ("mm-pca train --rate 10 -o keras a.csv", "another program's"),
        (f"mm-convert to-htk -o notes '{ROOT}/tests/models/commands-v1'", "is no earlier export, but holds dict"),
        ("mm-label-merge -o x --report ./x a.mlf a.mlf", "is named for two results"),
    ],
)
def test_an_unrelated_folder_is_left_alone(sh, line, cause):
    for name in ("a.csv", "notes/dictionary.txt", "notes/dict", "keras/model.json"):
        sh.write(name, "1\n2\n")
    sh(f"cp -R '{ROOT}/tests/models/letter-to-sound-v1' g2p")
    before = {path: path.stat().st_mtime_ns for path in sh.folder.rglob("*")}
    assert cause in sh(line, 1).stderr
    assert {path: path.stat().st_mtime_ns for path in sh.folder.rglob("*")} == before


@pytest.mark.parametrize(
    ("name", "suffix"), [("../up", ".fea"), ("/abs", ".fea"), ("..", ""), (".", ""), ("é" * 126, ".fea")]
)
def test_an_id_cannot_leave_the_folder(name, suffix):
    with pytest.raises(UserError):
        path_in("out", name, suffix)
