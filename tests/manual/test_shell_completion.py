"""Presses Tab in real shells, on a terminal."""

import os
import pty
import select
import shutil
import subprocess
import sys

import pytest
from support import ROOT

SET_UP = {
    "bash": (["--norc", "-i"], 'eval "$(mmtk completion bash)"'),
    "zsh": (["-f", "-i"], 'autoload -U compinit; compinit -u -D; eval "$(mmtk completion zsh)"'),
}
# What is typed before Tab, and the word that Tab makes of it.
CASES = {
    "mm-decode --lattice-b": "--lattice-beam",
    "mm-fuse app": "apply",
    "mm-train --units tri": "triphone",
    "mm-gaze-lm bias --lin": "--links",
    "mmtk run utk": "utkinect",
    "mm-score refer": "reference.mlf",
    "mm-lm -o refer": "reference.mlf",
    "mm-show scanp": "scanpath",
    "mm-show refer": "reference.mlf",
}


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "reference.mlf").touch()
    path = f"{ROOT / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, "PATH": path, "MMTK_PYTHON": sys.executable, "HOME": str(tmp_path), "TERM": "vt100"}


@pytest.mark.parametrize("name", SET_UP)
def test_tab_completes_commands_options_choices_and_files(tmp_path, environment, name):
    flags, set_up = SET_UP[name]
    program = shutil.which(name) or pytest.skip(f"{name} is not installed")
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([program, *flags], cwd=tmp_path, env=environment, start_new_session=True, **streams) as shell:
        # After Tab, Ctrl-A goes back to the line's start, so that the line is saved and not run.
        lines = ["bindkey -e", set_up, *(f"{typed}\t\x01echo >> completed " for typed in CASES), "exit"]
        os.write(keyboard, "".join(f"{line}\n" for line in lines).encode())
        os.close(terminal)
        try:
            while select.select([keyboard], [], [], 60)[0] and os.read(keyboard, 4096):
                pass
        except OSError:
            pass  # The shell has closed its terminal.
        shell.kill()
    os.close(keyboard)
    assert [line.split()[-1] for line in (tmp_path / "completed").read_text().splitlines()] == list(CASES.values())


def test_fish(tmp_path, environment):
    program = shutil.which("fish") or pytest.skip("fish is not installed")
    script = "; ".join(["mmtk completion fish | source", *(f"complete -C '{typed}'" for typed in CASES)])
    shown = subprocess.check_output([program, "--no-config", "-c", script], cwd=tmp_path, env=environment, text=True)
    assert [line.split()[0] for line in shown.splitlines()] == list(CASES.values())


def test_completion_costs_the_tools_and_the_shell_no_imports(sh):
    assert "shell_completion" not in sh("mm-lm --help", PYTHONPROFILEIMPORTTIME="1").stderr
    loaded = sh("mmtk completion bash", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "numpy" not in loaded
    assert "_decoding" not in loaded
