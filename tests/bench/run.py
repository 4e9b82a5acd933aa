"""`make bench`: runs every `*_cases.py` here, or those named. docs/benchmarks.md has the method."""

import argparse
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from harness import Bench, CommandError
from table import SIZES, Table

GROUPS = sorted(path.stem.removesuffix("_cases") for path in Path(__file__).parent.glob("*_cases.py"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; by default all")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--tools", nargs="+", default=[], metavar="TOOL", help="only the tables' cases that run these")
    parser.add_argument("--runs", type=int, default=3, help="the most runs of a table's command; the best counts")
    parser.add_argument("--work", type=Path, metavar="DIR", help="keep the tables' inputs here for later runs")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no group is called {min(unknown)}")
    sys.stdout.reconfigure(line_buffering=True)
    table = Table([size for size in SIZES if size in options.sizes], options.tools, options.runs)
    for name in options.groups or GROUPS:
        module = import_module(f"{name}_cases")
        with tempfile.TemporaryDirectory() as scratch:
            if not hasattr(module, "run"):
                table.run(module, (options.work or Path(scratch)).absolute() / name)
            elif not options.tools:
                print("\n| Work | Program | CPU s | Wall s | Peak MB | CPU over ours |\n|---|---|--:|--:|--:|--:|")
                module.run(Bench(scratch))
    print("", *(f"- {remark}" for remark in table.remarks), sep="\n")
    return table.failed


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CommandError as error:
        sys.exit(str(error))
