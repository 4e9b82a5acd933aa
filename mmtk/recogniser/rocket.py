"""A segment classifier of random convolution features and a linear read-out, and how it is kept in a model folder."""

from dataclasses import dataclass

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.core.lanes import LANES
from mmtk.features.convolutions import HEAVY_TAPS, TAPS, Bank, convolution_features, resample
from mmtk.recogniser.folder import open_folder, write_folder
from mmtk.recogniser.front_end import FrontEnd, read_front_end

KIND = "rocket"
LONGEST = 4096
_FARTHEST = 1e6  # standard deviations, which keeps every sum finite


@dataclass(frozen=True)
class RocketClassifier:
    """Safe for many threads."""

    front_end: FrontEnd
    classes: list[str]
    length: int
    scaling: np.ndarray  # the mean of each channel, and the factor that standardises it
    bank: Bank
    weights: np.ndarray  # the features and a constant, by classes
    temperature: float

    def raw_scores(self, frames: np.ndarray) -> np.ndarray:
        features = convolution_features(self.bank, standardised(resample(frames, self.length), self.scaling))
        return np.asarray(features @ self.weights[:-1] + self.weights[-1], float)


def standardised(series: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    return np.asarray(np.clip((series - scaling[:, :1]) * scaling[:, 1:], -_FARTHEST, _FARTHEST), np.float32)


def save_rocket(model: RocketClassifier, path: str, outputs: Outputs) -> None:
    manifest = {"classes": model.classes, "length": model.length, "temperature": model.temperature}
    arrays = {"scaling": model.scaling, "weights": model.weights, **model.bank._asdict()}
    write_folder(outputs, path, KIND, manifest | {"front_end": model.front_end.stored()}, arrays)


def load_rocket(path: str) -> RocketClassifier:
    with open_folder(path, KIND) as folder:
        front_end, length = read_front_end(folder), int(folder.number("length", TAPS, LONGEST))
        classes = folder.names("classes")
        dilations = folder.integers("dilations", (-1,), 1, (length - 1) // (TAPS - 1))
        count, channels = len(dilations), folder.integers("channels", (len(dilations), -1), 0, front_end.dimensions - 1)
        bank = Bank(
            folder.integers("heavy_taps", (count, HEAVY_TAPS), 0, TAPS - 1),
            dilations,
            folder.integers("padded", (count,), 0, 1),
            channels,
            folder.floats("signs", channels.shape, -1, 1).astype(np.float32),
            folder.floats("thresholds", (count, LANES)).astype(np.float32),
        )
        scaling = folder.floats("scaling", (front_end.dimensions, 2))
        weights = folder.floats("weights", (count * LANES + 1, len(classes)))
        return RocketClassifier(front_end, classes, length, scaling, bank, weights, folder.number("temperature", 1e-9))
