"""The arithmetic kernels against the core's limit, for which a large matrix product stands."""

import shlex
import time

import numpy as np

_FRAMES, _GAUSSIANS, _DIMENSIONS = 16_000, 128, 40
# The window, a complex FFT of 256 points, the real spectrum, 23 bands and 13 cepstra.
_FRONT_END_OPERATIONS = 400 * 6 + 1024 * 10 + 129 * 24 + 1000 + 23 * 13 * 2


def run(bench):
    # In a process of its own, where BLAS has one thread.
    for line in bench.shell(f"python {shlex.quote(__file__)}").splitlines():
        bench.note(line)


def _seconds(work):
    times = []
    for _ in range(20):
        started = time.thread_time()
        work()
        times.append(time.thread_time() - started)
    return min(times)


def _measure():
    from mmtk.core.track import Audio
    from mmtk.features.analysis import analyse
    from mmtk.features.settings import default_settings
    from mmtk.hmm.gaussians import Gaussians, new_block
    from mmtk.recogniser.quality import _score_frames

    def normal(*shape):
        return np.random.default_rng(0).normal(size=shape).astype(np.float32)

    square, frames, scores = normal(1024, 1024), normal(_FRAMES, _DIMENSIONS), np.empty(_FRAMES)
    starts = (np.array([0, count], np.int32) for count in (_DIMENSIONS, _GAUSSIANS))
    parameters = normal(_GAUSSIANS), *normal(2, _GAUSSIANS, _DIMENSIONS)
    mixture = Gaussians(next(starts), np.ones((1, 1), np.float32), next(starts), *parameters)
    audio, settings = Audio(1000 * normal(160 * _FRAMES), 16000), default_settings(16000)
    limit = 2 * 1024**3 / _seconds(lambda: square @ square)
    print(f"A matrix product: {limit / 1e9:.0f} GFLOPS")
    for name, count, operations, work in (
        (
            "Gaussian and frame",
            _FRAMES * _GAUSSIANS,
            4 * _DIMENSIONS,
            lambda: _score_frames(mixture, new_block(mixture), frames, scores),
        ),
        ("frame of MFCCs", _FRAMES, _FRONT_END_OPERATIONS, lambda: analyse(audio, settings)),
    ):
        each = _seconds(work) / count
        print(f"{each * 1e9:.3g} ns for a {name}: {operations / each / limit:.0%} of that")


if __name__ == "__main__":
    _measure()
