import contextlib
import random

import pytest
from damage import damaged
from sample_files import SAMPLES

from mmtk.core.errors import UserError


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_a_result_or_a_message(tmp_path, name):
    sample = SAMPLES[name]
    data = sample.data
    assert sample.outcome(tmp_path, data) is not None
    for seed in range(120):
        with contextlib.suppress(UserError, OSError):
            sample.outcome(tmp_path, damaged(data, random.Random(seed)))
