"""HRest: Baum-Welch re-estimation of one HMM."""

import numpy as np

from mmtk.htk.command import Command, Tool
from mmtk.htk.single_model import ESTIMATION_FLAGS, Training
from mmtk.training.isolated import segment_statistics

_FLAGS = {
    "c": "f  beam for mixture components (no effect)",
    "t": "  keep segments that have fewer frames than the model has states",
    "v": "f  least variance [0]",
}


def _run(command: Command) -> None:
    training = Training(command, least_variance=0.0, keeps_short=command.has("t"))
    training.describe("Reestimating")
    lengths = list(map(len, training.segments))
    command.note(f"{len(lengths)} Examples loaded, Max length = {max(lengths)}, Min length = {min(lengths)}")
    last, converged, iteration = 0.0, False, 0
    while not converged and iteration < max(training.iterations, 1):
        statistics, scores = segment_statistics(training.hmms, training.segments, viterbi=False)
        training.update(statistics)
        average, iteration = float(np.float32(np.mean(scores))), iteration + 1
        converged = iteration > 1 and abs(average - last) < training.epsilon
        change = f"  change = {average - last:10.5f}" * (iteration > 1)
        command.note(f"Ave LogProb at iter {iteration} = {average:10.5f} using {len(scores)} examples{change}")
        last = average
    command.note(f"Estimation {'converged' if converged else 'aborted'} at iteration {iteration}")
    training.save()


TOOL = Tool(
    "hmmFile trainFiles...",
    {**_FLAGS, **ESTIMATION_FLAGS},
    _run,
    "HRest -I words.mlf -l YES -M hmm1 -S train.scp hmm0/YES",
)
