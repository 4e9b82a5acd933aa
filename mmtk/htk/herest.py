"""HERest: one pass of embedded Baum-Welch re-estimation, of models or of transforms."""

import numpy as np

from mmtk.core.definitions import SMALLEST_WEIGHT, listing_place
from mmtk.core.errors import UserError, listing
from mmtk.core.hmmset import HmmSet
from mmtk.formats.accumulators import Sums, add_accumulators, format_accumulators
from mmtk.formats.occupancies import format_occupancies
from mmtk.hmm.partial_update import UpdateOptions, update_some
from mmtk.hmm.statistics import Statistics, empty_statistics
from mmtk.htk.beams import BEAM_FLAG
from mmtk.htk.command import (
    DATA_FLAGS,
    LABEL_FLAGS,
    MODEL_FILE_FLAGS,
    MODEL_FLAGS,
    Command,
    MisuseError,
    Tool,
    file_name,
)
from mmtk.htk.data_io import data_file
from mmtk.htk.embedded import Pass
from mmtk.htk.model_io import checked, load_models, save_models
from mmtk.htk.single_model import PARAMETER_NAMES, update_options
from mmtk.htk.transform_io import TRANSFORM_FLAGS

_FLAGS = {
    "a": "  align with the input transforms",
    "c": "f  beam for mixture components (no effect)",
    "l": "i  most files for each speaker's transform",
    "m": "i  fewest examples for a model to be updated [3]",
    "o": "s  extension of new model files",
    "p": "i  save accumulators under this number, or with 0 join them",
    "r": "  single-pass retraining, from pairs of data files",
    "s": "s  write the statistics file",
    "u": "s  update t)ransitions, m)eans, v)ariances, w)eights, by MA(p), or tr(a)nsforms [tmvw]",
    "v": "f  least variance [0]",
    "w": "f  floor of mixture weights, in units of 1e-5 [0]",
    "K": "s [s]  folder and extension of new transforms",
}


def _announce(command: Command, hmms: HmmSet, updates: str) -> None:
    names = "".join(f"{name} " for letter, name in {**PARAMETER_NAMES, "a": "XForms"}.items() if letter in updates)
    command.note(f"HERest  {'MAP' if 'p' in updates else 'ML'} Updating: {names}\n")
    command.note(f"{len(hmms.units)} Logical/{len(hmms.unit_names)} Physical Models Loaded, VecSize={hmms.dimensions}")
    command.note(f"{len(command.texts('H'))} MMF input files")
    beams = " ".join(f"{float(value):.1f}" for value in command.values("t"))
    print(f"Pruning-On[{beams}]" if command.number("t", 0) else "Pruning-Off")


def _count_entries(hmms: HmmSet, sums: Sums) -> None:
    """The search does not count a model's only way in."""
    topology = hmms.topology
    entries = np.bincount(topology.matrices, sums.examples, len(topology.matrix_sizes))
    for start, size, count in zip(topology.matrix_starts, topology.matrix_sizes, entries, strict=False):
        if not sums.transition_counts[start : start + size].any():
            sums.transition_counts[start : start + size] = count * topology.probabilities[start : start + size]


def _pool_shared_moments(hmms: HmmSet, sums: Sums, by_occupancy: bool) -> None:
    """An accumulator file has one sum for a shared vector. Each Gaussian that uses it gets it whole, or its share."""
    mixtures, occupancies = hmms.mixtures, sums.occupancies
    for ties, moments in ((mixtures.mean_ties, sums.first_moments), (mixtures.variance_ties, sums.second_moments)):
        pooled, shares = np.zeros_like(moments), occupancies / np.maximum(np.bincount(ties, occupancies)[ties], 1e-300)
        np.add.at(pooled, ties, moments)
        moments[:] = pooled[ties] * (shares[:, None] if by_occupancy else 1)


def _write_occupancies(command: Command, hmms: HmmSet, sums: Sums) -> None:
    by_senone = np.bincount(hmms.mixtures.owners, sums.occupancies)[:: len(hmms.mixtures.stream_widths)]
    listed = sorted(enumerate(hmms.unit_names), key=lambda pair: listing_place(pair[1]))
    rows = ((name, int(sums.examples[unit]), by_senone[hmms.topology.senones_of(unit)]) for unit, name in listed)
    command.write(command.text("s"), format_occupancies(rows))


def _options(command: Command, updates: str) -> tuple[UpdateOptions, int]:
    """Also the fewest examples."""
    if "p" not in updates:
        return update_options(command, updates), command.integer("m", 3)
    if "t" in updates:
        command.warn("MAP leaves the transitions as they are")
    least_weight = command.amount("MIXWEIGHTFLOOR", 0, "HMAP") * SMALLEST_WEIGHT
    options = UpdateOptions(
        updates, command.amount("MINVAR", 0, "HMAP"), least_weight, command.amount("MAPTAU", 20, "HMAP")
    )
    return options, int(command.amount("MINEGS", 0, "HMAP"))


def _run(command: Command) -> None:
    updates, part = command.letters("u", "tmvwap", "tmvw"), command.integer("p", -1)
    if "a" in updates and (updates != "a" or command.has("p")):
        raise MisuseError("-u a cannot be combined with other updates, nor with -p")
    definitions = load_models(command, command.arguments[0])
    flattened = checked(command, definitions)
    hmms, data = flattened.hmms, Pass(command, flattened.hmms)
    _announce(command, hmms, updates)
    if updates == "a":
        from mmtk.htk.speaker_transforms import estimate_transforms

        estimate_transforms(command, hmms, data)
        average = data.log_probability / max(data.frame_count, 1)
        command.note(f"Reestimation complete - average log prob per frame = {average:e} ({data.frame_count} frames)")
        return
    sums = _accumulate(command, hmms, data, updates)
    if part > 0:
        _count_entries(hmms, sums)
        _pool_shared_moments(hmms, sums, by_occupancy=False)
        command.outputs.write(file_name(f"HER{part}.acc", command.text("M")), format_accumulators(hmms, sums, updates))
        return
    if not sums.totals[1]:
        raise UserError("no data file could be aligned with its labels", remedy="widen the beam of -t")
    if command.has("s"):
        _write_occupancies(command, hmms, sums)
    options, fewest = _options(command, updates)
    if rare := [
        f"{name} ({count})" for name, count in zip(hmms.unit_names, sums.examples, strict=True) if count < fewest
    ]:
        command.warn(f"{len(rare)} models with fewer than {fewest} examples are copied: {listing(rare)}")
    flattened.store(update_some(hmms, Statistics(*sums[:4]), sums.examples >= fewest, options))
    if data.second_reader:
        definitions.kind = data.second_reader.read(data_file(command.arguments[2])).kind
    command.note(f"Saving hmm's to dir {command.text('M', 'Current')}")
    save_models(command, definitions, command.text("o"))
    command.note(f"Reestimation complete - average log prob per frame = {sums.totals[0] / sums.totals[1]:e}")
    command.note(f"     - total frames seen          = {sums.totals[1]:e}")


def _accumulate(command: Command, hmms: HmmSet, data: Pass, updates: str) -> Sums:
    statistics = empty_statistics(hmms)
    sums = Sums(*statistics, data.examples, np.zeros(2))
    if command.integer("p", -1) == 0:
        for path in command.arguments[1:]:
            add_accumulators(path, hmms, sums, updates)
        _pool_shared_moments(hmms, sums, by_occupancy=True)
        return sums
    utterances = data.utterances()
    for name in {data.transforms.parent_name(utterance.file.name) for utterance in utterances}:
        if data.transforms.parent(name).mixtures is not hmms.mixtures:
            raise UserError(f"models can be updated only under CMLLR, and the parent transform {name} is not that")
    for _ in data.run(utterances, statistics):
        pass
    sums.totals[:] = data.log_probability, data.frame_count
    return sums


_SHARED_FLAGS = {**BEAM_FLAG, **DATA_FLAGS, **LABEL_FLAGS, **MODEL_FLAGS, **MODEL_FILE_FLAGS, **TRANSFORM_FLAGS}
TOOL = Tool(
    "hmmList dataFiles...",
    {**_FLAGS, **_SHARED_FLAGS},
    _run,
    "HERest -C config -I phones.mlf -H hmm0/macros -H hmm0/hmmdefs -M hmm1 -S train.scp phones.list",
)
