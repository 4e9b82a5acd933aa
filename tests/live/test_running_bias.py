"""A bias that arrives during the search, against the ordinary search that knows all of it from the start."""

import numpy as np
import pytest
from support import random_hmms

from mmtk.core.bias import BiasLine
from mmtk.core.kinds import USER
from mmtk.core.track import Track
from mmtk.features.settings import Settings
from mmtk.live.blocks import row_blocks
from mmtk.live.options import Endpointing
from mmtk.live.recogniser import Recogniser
from mmtk.live.speaker import Speaker
from mmtk.recogniser.decoder import Decoder
from mmtk.recogniser.front_end import FrontEnd
from mmtk.recogniser.hearing import Hearing
from mmtk.recogniser.model import Model
from mmtk.search.options import EXACT
from mmtk.search.spaces import Weights, loop_space

PERIOD, FRAMES = 400_000, 60


def random_line(random):
    words = random.choice(list("abcdef"), 1 + (random.random() < 0.15))
    start, end = sorted(random.integers(0, FRAMES, 2))
    times = () if random.random() < 0.03 else (int(start) * PERIOD, int(end) * PERIOD)
    return BiasLine(tuple(words.tolist()), round(random.normal(1, 3), 2), *times)


@pytest.mark.parametrize("seed", range(100))
def test_the_result_does_not_depend_on_when_a_line_arrives(seed):
    random = np.random.default_rng(seed)
    model = Model("label", FrontEnd(Settings(kind=USER), 2, PERIOD, False), random_hmms(random, "abcdef"), None, None)
    lexicon, frames = model.lexicon(), random.normal(0, 1.5, (FRAMES, 2)).astype(np.float32)
    decoder = Decoder(model.hmms, loop_space(list("abdef"), lexicon, Weights(2.0, -1.0), ["c"]), EXACT)
    lines = [random_line(random) for _ in range(random.integers(1, 12))]
    blocks = list(row_blocks(frames, model.front_end))
    # With odd seeds, lines come just in time. With even ones, at any time, which may be too late.
    arrivals = [line.start // (4 * PERIOD) if seed % 2 else random.integers(len(blocks)) for line in lines]
    recogniser, results = Recogniser(decoder, lexicon, Speaker(model, None), Endpointing()), []
    for number, block in enumerate(blocks):
        recogniser.bias.add(line for line, arrival in zip(lines, arrivals, strict=True) if arrival == number)
        results += recogniser.take(block)
    (final,) = [result for result in [*results, *recogniser.finish()] if result.is_final]
    expected = decoder(Hearing(Track(frames, PERIOD), bias=lines))
    assert [word[:3] for word in final.words] == [word[:3] for word in expected]
    assert [word.score for word in final.words] == pytest.approx([word.score for word in expected], abs=1e-2)
