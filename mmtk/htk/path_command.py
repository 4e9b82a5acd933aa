"""The folder that holds HTK's names. An installed package makes it on request, so that it never hides a real HTK."""

import hashlib
import shlex
import sys
from pathlib import Path

import click

from mmtk.batch.output import Outputs
from mmtk.core.resources import ROOT, cache_folder
from mmtk.htk import TOOLS
from mmtk.tools._help import Command

_PROGRAM = "import sys; del sys.argv[0]; from mmtk.launch import main; main()"


@click.command("htk-path", cls=Command, examples=["PATH=$(mmtk htk-path):$PATH"])
def htk_path() -> None:
    """Print a folder with HCopy, HVite and the rest. With it first on PATH, HTK scripts run on mmtk."""
    try:
        click.echo(_tool_folder())
    except OSError as error:
        raise click.ClickException(f"{error}; set MMTK_CACHE to a folder that you can write to") from None


def _tool_folder() -> Path:
    if (ROOT / "bin" / "htk").is_dir():
        return ROOT / "bin" / "htk"
    script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -c {shlex.quote(_PROGRAM)} "$0" "$@"\n'
    folder = cache_folder().absolute() / f"htk-{hashlib.sha256(script.encode()).hexdigest()[:12]}"
    for path in (folder / name for name in TOOLS):
        if not path.is_file():
            Outputs().write(str(path), script)
        path.chmod(0o755)
    return folder
