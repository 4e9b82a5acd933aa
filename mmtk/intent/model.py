"""An intent classifier: a weight for each feature and class. And how it is kept in a model folder."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.core.scores import Segment
from mmtk.fusion.calibration import log_softmax
from mmtk.intent.features import vectors_of
from mmtk.intent.options import METHODS, SILENCE_MODES
from mmtk.intent.phrases import Phrase
from mmtk.recogniser.folder import open_folder, write_folder

KIND = "intent"
# Small enough to do no more than break a tie, and large enough to outlast the six decimals of a score file.
_TIE_BREAK = 1e-3


@dataclass(frozen=True)
class IntentModel:
    method: str
    silence: str
    classes: list[str]
    vocabulary: dict[str, int]
    weights: np.ndarray  # features by classes
    biases: np.ndarray
    # How often each class is meant when nothing is said.
    silent_shares: np.ndarray
    temperature: float = 1.0

    def raw_scores(self, phrases: Sequence[Phrase]) -> np.ndarray:
        scores = vectors_of(phrases, self.vocabulary, self.method, self.silence).times(self.weights) + self.biases
        scores[self.wordless(phrases)] += _TIE_BREAK * self.silent_shares
        return np.asarray(scores)

    def wordless(self, phrases: Sequence[Phrase]) -> np.ndarray:
        """Which phrases have nothing left once silence is dropped."""
        return np.array([self.silence == "drop" and phrase.silent for phrase in phrases], bool)

    def log_posteriors(self, phrases: Sequence[Phrase], raw_scores: np.ndarray) -> np.ndarray:
        posteriors = log_softmax(raw_scores / self.temperature)
        posteriors[self.wordless(phrases)] = np.log(self.silent_shares)
        return posteriors

    def segments(self, phrases: Sequence[Phrase], scores: np.ndarray) -> list[Segment]:
        rows = zip(phrases, scores.tolist(), strict=True)
        return [Segment(p.start, p.end, dict(zip(self.classes, row, strict=True))) for p, row in rows]

    def best_words(self, count: int) -> list[tuple[str, str, float]]:
        """For each class, the words that speak most for it."""
        words = [(word, column) for word, column in self.vocabulary.items() if word.split() == [word]]
        weights = self.weights[[column for _, column in words]]
        return [
            (name, words[row][0], float(own[row]))
            for name, own in zip(self.classes, weights.T, strict=True)
            for row in np.argsort(-own, kind="stable")[:count]
        ]


def save_intent_model(model: IntentModel, path: str, outputs: Outputs) -> None:
    manifest = {name: getattr(model, name) for name in ("method", "silence", "classes", "temperature")}
    arrays = {name: getattr(model, name).astype(np.float32) for name in ("weights", "biases", "silent_shares")}
    arrays["features"] = np.frombuffer("".join(f"{feature}\n" for feature in model.vocabulary).encode(), np.uint8)
    write_folder(outputs, path, KIND, manifest, arrays)


def load_intent_model(path: str) -> IntentModel:
    with open_folder(path, KIND) as folder:
        manifest, features = folder.manifest, folder.array("features").tobytes().decode().split("\n")[:-1]
        classes = folder.names("classes")
        weights = folder.floats("weights", (len(features), len(classes)))
        biases = folder.floats("biases", (len(classes),))
        shares = folder.floats("silent_shares", (len(classes),), 1e-30, 1)
        if manifest["method"] not in METHODS or manifest["silence"] not in SILENCE_MODES:
            raise ValueError("the method is unknown")
        vocabulary = dict(zip(features, range(len(features)), strict=True))
        temperature = folder.number("temperature", 1e-9)
        return IntentModel(
            manifest["method"], manifest["silence"], classes, vocabulary, weights, biases, shares, temperature
        )
