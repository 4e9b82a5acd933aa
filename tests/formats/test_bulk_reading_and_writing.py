"""Reading and writing in bulk must agree with Python's own numbers and with the line-by-line readers."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmtk.core.definitions import Definitions, Gaussian, Hmm, Macro, Mixture, State, Values
from mmtk.core.errors import UserError
from mmtk.formats import bulk_writing, labels, mmf_scanner
from mmtk.formats.bulk_writing import RowFormat
from mmtk.formats.lattice import read_lattice
from mmtk.formats.mlf_patterns import parse_entries
from mmtk.formats.mmf_reader import MacroReader
from mmtk.formats.mmf_writer import format_macros
from mmtk.formats.slf import parse_slf


def awkward_numbers(count):
    random = np.random.default_rng(0)
    wide = random.normal(size=count) * 10.0 ** random.integers(-25, 20, count)
    near_powers = np.outer(10.0 ** np.arange(-8, 12), [1 - 2e-16, 1, 1 + 3e-16, 0.99999995, 0.9999999995]).ravel()
    halves = random.integers(-(10**7), 10**7, count) / 2.0 ** random.integers(0, 12, count)
    decimal_halves = (random.integers(0, 10**6, count) + 0.5) / 10.0 ** random.integers(0, 8, count)
    edges = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e300, 5e-324, -1e-9]
    return np.concatenate([wide, wide.astype(np.float32), near_powers, halves, decimal_halves, edges])


@pytest.mark.parametrize("field", ["%.6e", "%.8e", "%.6f", "%.0f", "%-9.2f", "%.9g", "%.1g"])
def test_numbers_are_written_as_python_writes_them(field):
    numbers = awkward_numbers(5000)
    assert RowFormat(f"x={field}\n").rows(numbers) == [f"x={field % number}\n".encode() for number in numbers.tolist()]


@pytest.mark.parametrize("smallest", [0, 10**18])
def test_rows_hold_words_and_may_be_short(smallest, monkeypatch):
    monkeypatch.setattr(bulk_writing, "SMALLEST_TABLE", smallest)
    table = np.array([[-12, 0, 0.25], [3, 1, 0.5], [10**17, 2, 0.75], [7, 1, 1]])
    written = RowFormat("%-4d|%s\t%.1f;", ["été", "100%", ""]).write(table, np.array([3, 2, 3, 1]))
    assert written.decode() == "-12 |été\t0.2;3   |100%;100000000000000000|\t0.8;7   ;"


def small_mmf(binary):
    random, definitions = np.random.default_rng(0), Definitions(widths=[3, 2])

    def mixture(size, width):
        vectors = (random.normal(size=(size, 2, width)) ** 2 * 10.0 ** random.integers(-18, 5)).astype(np.float32)
        return Mixture([1 / size] * size, [Gaussian(Values(-mean), Values(variance)) for mean, variance in vectors])

    states = [State([mixture(size, 3), mixture(2, 2)], Values(np.ones(2))) for size in (1, 3, 2)]
    matrix = Values(np.eye(4, k=1))
    definitions.macros = {
        states[1].streams[0].gaussians[1].variance: Macro("~v", "v"),
        matrix: Macro("~t", "t"),
        states[0]: Macro("~s", "s0"),
        states[1]: Macro("~s", "s1"),
        Hmm(states[:2], matrix): Macro("~h", "tied"),
        Hmm(states[1:], matrix): Macro("~h", "own"),
    }
    return format_macros(definitions, definitions.macros, binary)


def reread(path):
    reader = MacroReader()
    try:
        reader.read(str(path))
    except UserError as error:
        return error.cause
    with np.errstate(all="ignore"):
        return format_macros(reader.definitions, reader.definitions.macros, False, 8)


@pytest.mark.parametrize("binary", [False, True])
def test_damaged_mmfs_read_the_same_in_bulk(binary, tmp_path, monkeypatch):
    monkeypatch.setattr(mmf_scanner, "SMALLEST_BULK", 0)
    random, whole, read = np.random.default_rng(0), small_mmf(binary), 0
    for trial in range(400):
        place, length = random.integers(len(whole)), random.choice([0, 1, 1, 5, 10_000])
        inserted = random.choice([b"", b"1", b" ", b"e", b"-", b"<", b"\n 2", b"."])
        (path := tmp_path / "mmf").write_bytes(whole[:place] + inserted + whole[place + length :] if trial else whole)
        results = [reread(path)]
        with monkeypatch.context() as slowly:
            slowly.setattr(mmf_scanner.Scanner, "plain_components", lambda *_: None)
            slowly.setattr(mmf_scanner.Scanner, "tied_hmm", lambda *_: None)
            results.append(reread(path))
        assert results[0] == results[1]
        read += isinstance(results[0], bytes)
    assert read > 10


FIELDS = [
    *[
        "0",
        "10",
        "10",
        "200",
        "200",
        "A",
        "A",
        "b'c",
        "é",
        "-1.5",
        "2e3",
        "1e",
        "+.5",
        "-inf",
        "1" * 19,
        "0.1" + "0" * 20,
    ],
    *["'em", '"a b"', "a\\040b", ".", "///", "٣", "\xa0", "\x0c", "#!MLF!#", '"*/x.lab"', "->", "1.", "<s>", "/"],
]
LINES = st.lists(st.sampled_from(FIELDS), max_size=6).map(" ".join) | st.sampled_from(["0 10 A", "0\t10 A -1 w 2 v"])


@settings(max_examples=600, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(["", "0 10 ", " "]), LINES).map("".join), max_size=5), st.booleans())
def test_labels_read_the_same_in_bulk(lines, closed):
    text, results = "\n".join(["#!MLF!#", '"*/u.lab"', *lines, *[".", "v.lab", "B"] * closed]), []
    for smallest in (0, 10**9):
        with patch.object(labels, "SMALLEST_BULK", smallest):
            try:
                results.append(parse_entries(text, "mlf"))
            except UserError as error:
                results.append(str(error))
    assert results[0] == results[1]


def test_more_words_than_the_first_table_holds():
    words = [f"w{number}" for number in range(70_000)] * 2
    found = labels.parse_mlf("\n".join(["#!MLF!#", '"*/u.lab"', *words, "."]), "mlf")
    assert [label.name for label in found.best("u")] == words


def test_lattice_fields_in_every_spelling(tmp_path):
    (path := tmp_path / "x.lat").write_text(
        '# I=9\nbase=10 lmscale=2\nNODES=3 LINKS=3\n  NODE=7 time=0.30000000000000004 WORD="A B"\n'
        "I=5\nI=2\tt=1e0 W=x\\ y\nJ=0 S=7 E=2 a=-1 d=:l=5,0.1: xlanguage=3\n"
        "LINK=1 START=5 END=7 acoustic=-2 language=-3\nJ=2 S=5 E=2 W='em r=-4\n"
    )
    lattice = read_lattice(str(path), lambda word: False)
    assert lattice.times.tolist() == [0, 3_000_000, 10_000_000]
    assert [lattice.words[word] for word in lattice.links.words] == ["A B", "'em", "x y"]
    assert lattice.scores / np.log(10) == pytest.approx([-8, -4, -1])


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        ("I=0;I=0;J=0 S=0 E=0", "3: this node is defined twice"),
        ("I=0;J=0 S=0 E=1;I=1", "3: this link joins a node"),
        ("I=0;I=1;J=0 S=0 E=4", "4: this link joins a node"),
        ("I=0;I=1;J=0 S=0 E=x", "4: E= must be given a whole"),
        ("I=0;I=1;J=0 S=0 E=1 l=high", "4: l= should be a number"),
        ("I=0;I=1 L=sub;J=0 S=0 E=1", "3: sub-lattices"),
        ("I=0;stray", "3: expected fields"),
    ],
)
def test_a_faulty_network_is_refused_with_its_line(lines, fault):
    with pytest.raises(UserError, match=fault):
        parse_slf("N=2 L=1\n" + lines.replace(";", "\n"), "x")
