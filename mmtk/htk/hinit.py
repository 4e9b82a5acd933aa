"""HInit: starts one HMM by uniform segmentation, and then trains it by Viterbi alignment."""

import numpy as np

from mmtk.htk.command import Command, Tool
from mmtk.htk.single_model import ESTIMATION_FLAGS, NAME_FLAG, Training
from mmtk.training.isolated import segment_statistics, uniform_statistics

_FLAGS = {"n": "  start from the model as it is", "v": "f  least variance [0.01]"}


def _run(command: Command) -> None:
    training = Training(command, least_variance=0.01)
    training.describe("Initialising ")
    command.note(f"{len(training.segments)} Observation Sequences Loaded\nStarting Estimation Process")
    if not command.has("n"):
        training.update(uniform_statistics(training.hmms, training.segments))
    last, converged, iteration = 0.0, False, 1
    while not converged and iteration <= training.iterations:
        statistics, scores = segment_statistics(training.hmms, training.segments, viterbi=True)
        average = float(np.float32(np.mean(scores)))
        converged = iteration > 1 and abs(average - last) < training.epsilon
        if not converged:
            training.update(statistics)
        change = f"  Change ={average - last:12.5f}" * (iteration > 1)
        command.note(f"Iteration {iteration}: Average LogP ={average:12.5f}{change}")
        last, iteration = average, iteration + 1
    command.note(f"Estimation {'converged' if converged else 'aborted'} at iteration {iteration}")
    training.save()
    command.note(f"Output written to directory {command.text('M', 'current')}")


TOOL = Tool(
    "hmmFile trainFiles...",
    {**_FLAGS, **NAME_FLAG, **ESTIMATION_FLAGS},
    _run,
    "HInit -I words.mlf -l YES -o YES -M hmm0 -S train.scp proto",
)
