"""What a user may choose about training, and what training gives back."""

from dataclasses import dataclass
from typing import NamedTuple

from mmtk.core.transcription import Transcription
from mmtk.recogniser.model import Model


@dataclass(frozen=True)
class TrainingOptions:
    """What is None is chosen from the data."""

    passes: int | None = None
    states: int | None = None
    mixtures: float | None = None  # Gaussians for each state, on average
    viterbi: bool = False
    # For label models only.
    variance_floor: float | None = None  # as a share of the variance of all the data
    held_out: bool = False
    topology: str = "left-to-right"


class Trained(NamedTuple):
    model: Model
    per_frame: float  # the average log probability in the last pass


class TrainedLabels(NamedTuple):
    trained: Trained
    held_out: list[tuple[str, Transcription]]  # out-of-fold scores, if they were asked for
