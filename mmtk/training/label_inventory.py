"""What a corpus of labelled examples calls for: the HMMs, their sizes and their variance floor.

The figures were chosen on people held out of the training parts of FSDD and Speech Commands for sound, and of
UTD-MHAD, MSR Action3D and DigiLeTs for sensors. Whole-label models are often trained on few people, and broad Gaussians
carry over best to others.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.kinds import USER
from mmtk.core.track import Track
from mmtk.recogniser.front_end import FrontEnd
from mmtk.recogniser.model import naming_dictionary
from mmtk.search.lexicon import is_silence_mark, spoken_phones
from mmtk.training.corpus import Example
from mmtk.training.flat_start import Shape, loudness
from mmtk.training.inventory import SILENCE, SILENCE_SHAPE, Inventory


class _Sizes(NamedTuple):
    frames_per_state: float
    most_states: int
    silence: Shape


_SOUND = _Sizes(3.0, 16, SILENCE_SHAPE)
# Between gestures people do much more than keep still.
_SENSOR = _Sizes(2.5, 24, SILENCE_SHAPE._replace(states=8))
_SOUND_FLOOR = 0.25  # of the variance of all the data
_SENSOR_FLOOR_AT_TEN_EXAMPLES, _SENSOR_FLOOR_POWER, _LEAST_SENSOR_FLOOR = 0.6, -0.3, 0.1
_GAUSSIANS_FOR_ROOT_OF_FRAMES = 0.8
_SHORTEST_GAP = 5  # frames


def is_sensor(front_end: FrontEnd) -> bool:
    return front_end.kind.base == USER.base


def background_examples(examples: list[Example], tracks: Mapping[str, Track]) -> list[Example]:
    """The stretches that no timed label covers, as examples with no words."""
    gaps = []
    for utterance, group in groupby(examples, lambda example: example.id):
        track, own, covered = tracks[utterance], list(group), 0
        for start, end in [*sorted((e.start, e.end) for e in own), (track.duration, track.duration)]:
            if start - covered >= _SHORTEST_GAP * track.period:
                gaps.append(own[0]._replace(frames=track.between(covered, start), words=[], start=covered, end=start))
            covered = max(covered, end)
    return gaps


def label_inventory(examples: list[Example], front_end: FrontEnd, states: int | None) -> Inventory:
    lengths = defaultdict(list)
    for example in examples:
        active = _active_frames(np.asarray(example.frames), front_end)
        for word in example.words:
            lengths[word].append(active / len(example.words))
    names = [name for name in sorted(lengths) if spoken_phones((name,)) and not is_silence_mark(name)]
    if not names:
        raise UserError("the labels name nothing but silence")
    shapes, sizes = {}, _SENSOR if is_sensor(front_end) else _SOUND
    for name in names:
        usual = float(np.median(lengths[name]))
        count = states or int(np.clip(round(usual / sizes.frames_per_state), 1, sizes.most_states))
        shapes[name] = Shape(count, usual / count)
    pauses = [name for name in sorted(lengths) if not spoken_phones((name,))]
    has_background = any(not example.words for example in examples)
    silence = SILENCE if pauses or has_background or not is_sensor(front_end) else None
    return Inventory(shapes | ({silence: sizes.silence} if silence else {}), silence, naming_dictionary(names + pauses))


def _active_frames(frames: np.ndarray, front_end: FrontEnd) -> int:
    """Roughly how long the sound lasts, without the silence around it."""
    levels = loudness(frames, front_end)
    if levels is None:
        return len(frames)
    return max(1, int((levels >= levels.min() + 0.3 * np.ptp(levels)).sum()))


def floor_share(examples: list[Example], front_end: FrontEnd) -> float:
    """People differ more in movement than a few examples show."""
    if not is_sensor(front_end):
        return _SOUND_FLOOR
    usual = float(np.median(list(Counter(word for example in examples for word in example.words).values())))
    return max(_SENSOR_FLOOR_AT_TEN_EXAMPLES * (max(usual, 10) / 10) ** _SENSOR_FLOOR_POWER, _LEAST_SENSOR_FLOOR)


def gaussians_for(examples: list[Example], senones: int) -> float:
    """The number of Gaussians grows more slowly than the data, so that each gets more frames in a larger corpus."""
    gaussians = _GAUSSIANS_FOR_ROOT_OF_FRAMES * sum(len(example.frames) for example in examples) ** 0.5
    speakers = len({example.speaker for example in examples})
    if speakers > 1 and any(example.speaker != example.id for example in examples):
        # With few speakers, more Gaussians only learn their voices. One speaker alone may want just that.
        return min(senones * speakers**0.5, 4 * gaussians)
    return gaussians
