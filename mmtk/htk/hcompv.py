"""HCompV: gives every Gaussian of a prototype the mean and the variance of all the data."""

import numpy as np

from mmtk.core.arrays import starts_of
from mmtk.core.errors import UserError
from mmtk.core.hmmset import SMALLEST_VARIANCE
from mmtk.formats.mmf_writer import format_floors
from mmtk.hmm.tying import mean_and_variance
from mmtk.htk.command import Command, Tool, file_name
from mmtk.htk.model_io import checked, load_one_model, save_models
from mmtk.htk.single_model import NAME_FLAG, SEGMENT_FLAGS, segments_of

_FLAGS = {
    "f": "f  write vFloors, as this share of the variance",
    "m": "  set the means too",
    "v": "f  least variance [0]",
}


def _run(command: Command) -> None:
    definitions = load_one_model(command, command.arguments[0])
    hmms = checked(command, definitions).hmms
    moments, origin = np.zeros(1 + 2 * hmms.dimensions), None
    for segment in filter(len, segments_of(command, hmms)):
        origin = segment[0].astype(float) if origin is None else origin
        offsets = segment - origin
        moments += np.concatenate([[len(offsets)], offsets.sum(axis=0), np.einsum("ij,ij->j", offsets, offsets)])
    if moments[0] < 2:
        raise UserError("the data have fewer than two frames", remedy="check the label of -l")
    command.note(f"{moments[0]:.0f} speech frames accumulated")
    mean, variance = mean_and_variance(moments)
    variance = np.maximum(variance, max(command.number("v", 0), SMALLEST_VARIANCE))
    cuts = starts_of(definitions.widths)[1:-1]
    means, variances = (np.split(vector.astype(np.float32), cuts) for vector in (mean + origin, variance))
    for state in definitions.physical()[0].states:
        for stream, mixture in enumerate(state.streams):
            for gaussian in mixture.gaussians:
                gaussian.variance.array = variances[stream]
                gaussian.mean.array = means[stream] if command.has("m") else gaussian.mean.array
    save_models(command, definitions)
    command.note(f"Output written to directory {command.text('M', 'current')}")
    if share := command.number("f", 0):
        command.write(path := file_name("vFloors", command.text("M")), format_floors(share * own for own in variances))
        command.note(f"Var floor macros output to file {path}")


TOOL = Tool(
    "hmmFile trainFiles...",
    {**_FLAGS, **NAME_FLAG, **SEGMENT_FLAGS},
    _run,
    "HCompV -C config -f 0.01 -m -M hmm0 -S train.scp proto",
)
