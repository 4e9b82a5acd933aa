"""Runs a table of cases at three sizes, each beside its fastest peer or else the time to copy its bytes.

A module of cases has `SIZES` (what each size is), `CASES`, `prepare(bench, size)` and perhaps `prepare_shared(bench)`.
Each size has a folder of its own, and what they share is in `..`.
"""

import os
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from harness import ROOT, Bench, CommandError

from mmtk import htk
from mmtk.core.resources import cache_folder

SIZES = ("short", "usual", "tenfold")
LARGE = SIZES[1:]
HEADING = (
    "| Case | Short | Usual | Tenfold | Growth | Peak MB | Peer | Short | Usual | Tenfold |\n"
    "|---|--:|--:|--:|--:|--:|---|--:|--:|--:|"
)
MOST_GROWTH, COPYING = 11, "copying"
# Runs stop once they have taken this many CPU seconds. A peer that needs more, and loses, is spared the next size.
_ENOUGH_SECONDS = 1.5


class Case(NamedTuple):
    """`command` writes to `out` or standard output. An HTK name is ours there, and its own peer."""

    work: str
    command: str
    peers: dict[str, str] = {}  # noqa: RUF012 (never changed)
    sizes: tuple[str, ...] = SIZES

    @property
    def tools(self):
        return [line.split()[0] for line in self.command.split(" | ")]


def python_peer(arguments):
    """A command of peers.py, run by the Python that has the peers."""
    return f"{shlex.quote(os.environ.get('MMTK_PEER_PYTHON', 'absent-python'))} $ROOT/tests/bench/peers.py {arguments}"


class Table:
    def __init__(self, sizes, tools, runs):
        self.sizes, self.tools, self.runs = sizes, set(tools), runs
        self.remarks, self.failed = [], False

    def run(self, module, folder):
        cases = [case for case in module.CASES if not self.tools or self.tools & set(case.tools)]
        if not cases:
            return
        _once(folder, getattr(module, "prepare_shared", lambda _: None))
        benches = {size: _once(folder / size, lambda bench, s=size: module.prepare(bench, s)) for size in self.sizes}
        print("\n" + " ".join(f"{size.title()}: {module.SIZES[size]}." for size in self.sizes) + f"\n\n{HEADING}")
        for case in cases:
            try:
                self._run_case(case, {size: bench for size, bench in benches.items() if size in case.sizes})
            except CommandError as error:
                self.remarks.append(f"Failed: {error}")
                self.failed = True

    def _run_case(self, case, benches):
        command, peers = case.command, case.peers
        if case.tools[0] in htk.TOOLS:
            command, peers = f"{shlex.quote(str(ROOT))}/bin/htk/{command}", {"HTK": command, **peers}
        ours, theirs, spared = {}, {}, set()
        for size, bench in benches.items():
            ours[size] = self._best(bench, f"({command}) > out/printed")
            present = {name: line for name, line in peers.items() if bench.has(shlex.split(line)[0])}
            for name, line in (present or {COPYING: _copying(bench, command)}).items():
                if name not in spared:
                    theirs.setdefault(name, {})[size] = seconds = self._best(bench, f"({line}) > out/printed")[0]
                    spared |= {name} if size == "usual" and seconds > max(_ENOUGH_SECONDS, 2 * ours[size][0]) else set()
        if ours:
            self._report(case, {size: found[0] for size, found in ours.items()}, theirs, max(ours.values())[2])

    def _best(self, bench, command):
        """The first run may have had to compile a kernel, so it counts only if the cache has stayed the same."""
        before = len(list(cache_folder().glob("*.kernel")))
        found = [bench.measure(command)]
        if len(list(cache_folder().glob("*.kernel"))) != before:
            found = [bench.measure(command)]
        while len(found) < self.runs and sum(seconds for seconds, _, _ in found) < _ENOUGH_SECONDS:
            found.append(bench.measure(command))
        return min(found)

    def _report(self, case, ours, theirs, megabytes):
        peer = min(theirs, key=lambda name: (-len(theirs[name]), list(theirs[name].values())[-1]))
        growth = ours["tenfold"] / ours["usual"] if {"usual", "tenfold"} <= ours.keys() else None
        own, other = (" | ".join(_shown(row.get(size)) for size in SIZES) for row in (ours, theirs[peer]))
        print(f"| {case.work} | {own} | {f'{growth:.1f}' if growth else ''} | {megabytes:.0f} | {peer} | {other} |")
        if growth and growth > MOST_GROWTH:
            self.remarks.append(f"Grows {growth:.0f}-fold: {case.work}")
        for name in theirs.keys() - {COPYING}:
            if sizes := [size for size, seconds in theirs[name].items() if seconds < ours[size] and size != "short"]:
                self.remarks.append(f"{name} is faster ({', '.join(sizes)}): {case.work}")


def _shown(seconds):
    return "" if seconds is None else f"{seconds:.{3 if seconds < 0.1 else 2}f}"


def _once(folder, prepare):
    folder.mkdir(parents=True, exist_ok=True)
    bench = Bench(folder)
    if not (folder / ".prepared").exists():
        prepare(bench)
        (folder / ".prepared").touch()
    return bench


def _copying(bench, command):
    """A command that reads the files which ours names or lists, and writes as many bytes as ours has just written."""
    named = [path for word in re.findall(r"[\w./*-]*\w[\w./*-]*", command) for path in _found(bench.folder, word)]
    listed = [bench.folder / line for path in named if path.suffix == ".scp" for line in path.read_text().splitlines()]
    files = [own for path in named + listed for own in (path, *path.rglob("*")) if own.is_file()]
    (bench.folder / "read").write_text("".join(f"{path}\0" for path in files))
    written = sum(path.stat().st_size for path in (bench.folder / "out").rglob("*") if path.is_file())
    return f"xargs -0 cat < read > /dev/null; head -c {written} /dev/zero"


def _found(folder, word):
    return [] if word.startswith(("/", "out")) else list(Path(folder).glob(word))
