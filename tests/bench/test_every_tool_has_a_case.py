"""`make bench` covers every tool, and its tables work."""

import re
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def _as_run_by_make(monkeypatch):
    monkeypatch.syspath_prepend(HERE)


def test_every_tool_and_htk_name_is_timed():
    timed = set()
    for path in HERE.glob("*_cases.py"):
        module = import_module(path.stem)
        if hasattr(module, "run"):
            timed.update(re.findall(r"""(?<=["'/])(?:mm-[\w-]+|H[A-Z]\w+)""", path.read_text()))
        else:
            timed.update(tool for case in module.CASES for tool in case.tools)
    programs = HERE.parents[1] / "bin"
    assert {path.name for path in (*programs.glob("mm-*"), *programs.glob("htk/*"))} - timed == set()


def test_a_table_passes_over_absent_peers_and_reports_failures(tmp_path, capsys):
    table = import_module("table")
    cases = [
        table.Case("sorting", "sort lines", {"absent": "no-such-program", "reverse": "sort -r lines"}),
        table.Case("counting", "wc lines", {"absent": "no-such-program"}, ("usual",)),
        table.Case("failing", "sort no-such-file"),
    ]
    module = SimpleNamespace(
        SIZES=dict.fromkeys(table.SIZES, "a line"),
        CASES=cases,
        prepare=lambda bench, size: bench.write("lines", [size]),
    )
    (runner := table.Table(table.SIZES, [], 1)).run(module, tmp_path)
    sorting, counting = ([cell.strip() for cell in row.split("|")] for row in capsys.readouterr().out.splitlines()[-2:])
    assert (sorting[1], sorting[7], counting[7]) == ("sorting", "reverse", "copying")
    assert all(sorting[1:-1])
    assert [bool(cell) for cell in counting[2:6]] == [False, True, False, False]
    assert runner.failed
    assert "no-such-file" in runner.remarks[-1]
