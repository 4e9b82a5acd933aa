"""The statistics of one shard, as a folder, and their sum over all shards."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmtk.batch.output import Outputs, encode
from mmtk.batch.shards import Shard
from mmtk.core.errors import UserError, listing
from mmtk.core.hmmset import HmmSet
from mmtk.hmm.statistics import Statistics, empty_statistics
from mmtk.recogniser.folder import open_folder, write_folder
from mmtk.training.continued import Gathered
from mmtk.training.corpus import Corpus
from mmtk.training.moments import Moments, pooled
from mmtk.training.passes import Totals

KIND = "statistics"
_LARGEST = 1e60


class _Origin(NamedTuple):
    """What the shards of one pass have in common."""

    shards: int
    corpus: str


def _digest(parts: Sequence[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:32]


def _model_digest(hmms: HmmSet) -> str:
    return _digest([array.tobytes() for array in (*hmms.mixtures, *hmms.topology)])


def save_shard(gathered: Gathered, shard: Shard, hmms: HmmSet, corpus: Corpus, path: str, outputs: Outputs) -> None:
    """The corpus is the whole one."""
    (statistics, log_probability, frames), moments = gathered
    manifest = {
        "shard": shard.number,
        "shards": shard.out_of,
        "model": _model_digest(hmms),
        "corpus": _digest([encode(f"{source.id} {corpus.speaker_of(source.id)}") for source in corpus.sources]),
        "log_probability": log_probability,
        "aligned_frames": frames,
        "frames": int(moments.frames),
    }
    write_folder(outputs, path, KIND, manifest, {**statistics._asdict(), "moments": np.array(moments[1:])})


def merge_shards(paths: Sequence[str], hmms: HmmSet) -> Gathered:
    """Each shard of one pass over this model must be there once."""
    by_number: dict[int, str] = {}
    origins, digest = set[_Origin](), _model_digest(hmms)
    for path in paths:
        with open_folder(path, KIND) as folder:
            if folder.manifest["model"] != digest:
                raise UserError("was gathered with another model", remedy="give the same --init as for the shards")
            origins.add(_Origin(count := int(folder.number("shards", 1, 1e6)), str(folder.manifest["corpus"])))
            if len(origins) > 1:
                remedy = "give every shard the same list, speakers and N, and remove those of earlier runs"
                raise UserError(f"is not from the same run as {paths[0]}", remedy=remedy)
            if (number := int(folder.number("shard", 1, count))) in by_number:
                raise UserError(f"is shard {number}, as {by_number[number]} is", remedy="name each once")
            by_number[number] = path
    if missing := [f"{number}/{count}" for number in range(1, count + 1) if number not in by_number]:
        raise UserError(f"these shards are missing: {listing(missing)}", remedy="run them, and name them all")
    totals, moments = Totals(empty_statistics(hmms), 0.0, 0), []
    for _, path in sorted(by_number.items()):
        part = _load(path, totals.statistics, hmms.dimensions)
        totals = totals.add(part.totals)
        moments.append(part.moments)
    if not totals.frames:
        raise UserError("the shards hold no frames")
    return Gathered(totals, pooled(moments))


def _load(path: str, like: Statistics, dimensions: int) -> Gathered:
    with open_folder(path, KIND) as folder:
        arrays = (folder.floats(name, array.shape, -_LARGEST, _LARGEST) for name, array in like._asdict().items())
        score, aligned = folder.number("log_probability", -_LARGEST, _LARGEST), folder.number("aligned_frames", 0, 1e15)
        mean, variance = folder.floats("moments", (2, dimensions), -_LARGEST, _LARGEST)
        moments = Moments(folder.number("frames", aligned, 1e15), mean, variance)
        return Gathered(Totals(Statistics(*arrays), score, int(aligned)), moments)
