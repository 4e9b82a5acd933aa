"""Damage that gets past a reader must not crash or hang the tool that uses it."""

import contextlib
import random
import shutil

import numpy as np
import pytest
from tool_cases import CASES, prepare, run, run_damaged

from mmtk.batch.cache import cached_arrays


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("cases")):
        prepare()
    return folder


@pytest.fixture
def folder(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "own"))
    return tmp_path / "own"


@pytest.mark.parametrize("line", CASES)
def test_a_result_or_a_message(folder, line):
    status, _, said = run(line)
    assert status == 0, said
    for seed in range(12):
        run_damaged(line, random.Random(seed))


def test_an_eyelink_sample_with_only_its_x_is_lost(folder):
    whole = (folder / "u.asc").read_text()
    results = []
    for sample in ("\t199.1\t.\t", "\t.\t.\t"):
        (folder / "u.asc").write_text(whole.replace("\t199.5\t375.6\t", sample))
        results.append(run("mm-gaze-events --degrees-per-pixel 0.03 u.asc")[:2])
    assert results[0] == results[1] and "fixation" in results[0][1]


def test_a_damaged_cache_entry_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("MMTK_CACHE", str(tmp_path / "cache"))
    (tmp_path / "large").write_bytes(bytes(1 << 20))
    made = []

    def load():
        return cached_arrays(str(tmp_path / "large"), ["a"], lambda: made.append(1) or {"a": np.arange(3)})[
            "a"
        ].tolist()

    assert load() == load() == [0, 1, 2] and len(made) == 1
    np.save(next(tmp_path.glob("cache/arrays/*/a.npy")), [0, 1, 2**40])
    assert load() == [0, 1, 2] and len(made) == 2
