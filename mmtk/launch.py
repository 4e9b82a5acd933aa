"""The entry point of every tool. Which one runs depends on the name that it was called by."""

import gc
import os
import signal
import sys
from importlib import import_module

from mmtk import htk


def _run(name: str) -> None:
    if name in htk.TOOLS:
        from mmtk.htk.command import run_tool

        sys.exit(run_tool(name, import_module(f"mmtk.htk.{name.lower()}").TOOL, sys.argv[1:]))
    if name.startswith("mm-"):
        import_module(f"mmtk.tools.{name[3:].replace('-', '_')}").main(prog_name=name)
    else:
        from mmtk.htk.path_command import htk_path
        from mmtk.tools import _overview

        _overview.main.add_command(htk_path)
        _overview.main(prog_name="mmtk")


def main() -> None:
    # Until a tool has work to tidy up, Ctrl-C should end it without a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Threads share out utterances, and a pool of BLAS threads would only spin and slow the start.
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    # Tools make many small objects and few cycles.
    gc.set_threshold(1_000_000, 50, 100)
    name = os.path.basename(sys.argv[0]).removesuffix(".exe")
    try:
        _run(name)
    except SystemExit as stop:
        sys.stdout.flush()
        sys.stderr.flush()
        # Everything is written by now, and taking numpy and LLVM apart costs more than a short job.
        if isinstance(stop.code, int) and not (sys.getprofile() or sys.gettrace()):
            os._exit(stop.code)
        raise
