import configparser

import pytest
from support import ROOT, mlf_text

from mmtk.tools._overview import tool_modules


def test_every_tool_is_installed_and_linked():
    settings = configparser.ConfigParser()
    settings.read(ROOT / "setup.cfg")
    scripts = {line.split()[0] for line in settings["options.entry_points"]["console_scripts"].strip().splitlines()}
    assert scripts == {path.name for path in (ROOT / "bin").glob("mm*")} == {"mmtk", *tool_modules()}


@pytest.mark.parametrize("name", tool_modules())
def test_help_has_an_example_and_needs_no_numpy(sh, name):
    shown = sh(f"{name} --help", PYTHONPROFILEIMPORTTIME="1")
    assert name in shown.stdout.partition("Example:")[2]
    assert "numpy" not in shown.stderr
    sh(f"{name} --no-such-option", 2)


def test_two_files_with_one_id(sh):
    assert "same utterance id" in sh("mm-feats -o out a/x.wav b/x.wav", 1).stderr


def test_labels_convert_both_ways(sh):
    sh.write("text", "a X Y\nb\n")
    sh("mm-convert labels --to trn text | mm-convert labels --to lab -o labs")
    assert sh("mm-convert labels labs").stdout == mlf_text(a="X;Y", b="")
