"""A folder of stored log posteriors, which is also the model that searches them."""

from typing import cast

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.core.errors import UserError
from mmtk.core.track import MOST_DIMENSIONS, Audio, Track
from mmtk.features.settings import Settings
from mmtk.formats.script import Source
from mmtk.recogniser.folder import open_folder, write_folder
from mmtk.recogniser.front_end import FeatureReader, FrontEnd
from mmtk.recogniser.model import Model
from mmtk.recogniser.speller import PLACES, SILENCE, Alphabet, Speller, SpeltWords, letter_hmms

KIND = "posteriors"
_CLOSED = -1e6
_LM_SCALE, _PENALTY, _BEAM = 0.3, -2.0, 12.0
_ROUNDING = 1e-3


class PosteriorReader(FeatureReader):
    """Adds the spelling path's columns, closed, and lets a recording's ends part words as a separator does."""

    def __init__(self, model: Model) -> None:
        super().__init__(model.front_end)
        _, self._blank, self._separator = cast(SpeltWords, model.dictionary).alphabet

    def converted(self, content: Audio | Track, source: Source) -> Track:
        tokens = self.front_end.dimensions
        if isinstance(content, Audio) or content.dimensions != tokens or content.frames.max(initial=0) > _ROUNDING:
            cause = "is audio" if isinstance(content, Audio) else f"holds no log posteriors of {tokens} tokens"
            raise UserError(cause, path=source.path, remedy="a neural model takes what mm-posteriors wrote")
        track = super().converted(content, source)
        frames = np.full((len(track.frames), tokens + PLACES), _CLOSED, np.float32)
        frames[:, :tokens] = track.frames
        ends = frames[:: max(1, len(frames) - 1)]
        ends[:, self._separator] = np.maximum(ends[:, self._separator], ends[:, self._blank])
        if frames[-1].argmax() not in (self._blank, self._separator):
            frames = np.append(frames, np.full_like(frames[-1:], _CLOSED), axis=0)
            frames[-1, [self._blank, self._separator]] = 0
        return Track(frames, track.period)


def save_alphabet(outputs: Outputs, path: str, alphabet: Alphabet, source: str, period: int) -> None:
    weights = {"lm_scale": _LM_SCALE, "penalty": _PENALTY, "beam": _BEAM}
    write_folder(outputs, path, KIND, {"source": source, "period": period, **weights, **alphabet._asdict()}, {})


def load_posterior_model(path: str) -> tuple[Model, Speller]:
    with open_folder(path, KIND) as folder:
        tokens = [str(token) for token in folder.manifest["tokens"]]
        if len(tokens) > MOST_DIMENSIONS:
            raise ValueError("too many tokens")
        blank, separator = (int(folder.number(name, 0, len(tokens) - 1)) for name in ("blank", "separator"))
        alphabet, period = Alphabet(tokens, blank, separator), int(folder.number("period", 1, 2**31))
        front_end, hmms = FrontEnd(Settings(), len(tokens), period, False), letter_hmms(alphabet)
        weights = folder.number("lm_scale", 0), folder.number("penalty"), folder.number("beam", 1e-9)
        words = SpeltWords(alphabet)
        return Model(KIND, front_end, hmms, words, SILENCE, *weights), Speller(words, hmms.units)
