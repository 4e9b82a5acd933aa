import numpy as np
import pytest

from mmtk.core.arrays import FloatMatrix, Floats
from mmtk.core.kernel import kernel
from mmtk.core.lanes import exp, lane_rows, load, load_columns, log, store

KERNEL = """
import sys
import numpy as np
from mmtk.core.arrays import Ints
from mmtk.core.kernel import helper, kernel

@helper
def factor() -> int:
    return {factor}

@kernel
def scale(values: Ints) -> int:
    return values[0] * factor()

print(scale(np.array([7], np.int32)), "numba" in sys.modules)
"""


def test_cached_code_runs_without_numba_and_is_never_stale(sh):
    sh.write("k.py", KERNEL.format(factor=2))
    assert sh("python k.py & python k.py; wait", MMTK_CACHE="cache").stdout.split()[::2] == ["14", "14"]
    assert sh("python k.py", MMTK_CACHE="cache").stdout == "14 False\n"
    [cached] = (sh.folder / "cache").iterdir()
    cached.write_bytes(cached.read_bytes()[:-9])
    assert sh("python k.py", MMTK_CACHE="cache").stdout == "14 True\n"
    sh.write("k.py", KERNEL.format(factor=3))
    assert sh("python k.py", MMTK_CACHE="cache").stdout == "21 True\n"


def test_a_cache_that_cannot_be_written_only_warns(sh):
    sh.write("k.py", KERNEL.format(factor=2))
    done = sh("python k.py", MMTK_CACHE="k.py/cache")
    assert done.stdout == "14 True\n"
    assert "MMTK_CACHE" in done.stderr


@kernel
def _exp_and_log(rows: FloatMatrix, last: int) -> int:
    store(rows, 1, exp(load(rows, 0)))
    store(rows, last, log(load(rows, 1)))
    return 0


def test_lane_functions_are_accurate_and_indices_are_checked():
    rows = lane_rows(3)
    rows[0] = np.linspace(-70, 80, 16)
    _exp_and_log(rows, 2)
    np.testing.assert_allclose(rows[1], np.exp(rows[0], dtype=float), rtol=1e-5)
    np.testing.assert_allclose(rows[2], rows[0], atol=2e-5)
    with pytest.raises(IndexError):
        _exp_and_log(rows, 3)
    with pytest.raises(TypeError):
        _exp_and_log(rows.astype(float), 2)


@kernel
def _transpose(values: Floats, first: int, step: int, rows: FloatMatrix) -> int:
    for row, column in enumerate(load_columns(values, first, step)):
        store(rows, row, column)
    return 0


def test_a_square_is_loaded_by_columns_and_never_past_the_end():
    values, rows = np.arange(100, dtype=np.float32), lane_rows(8, 8)
    _transpose(values, 15, 11, rows)
    np.testing.assert_array_equal(rows, load_columns(values, 15, 11))
    with pytest.raises(IndexError):
        _transpose(values, 16, 11, rows)
