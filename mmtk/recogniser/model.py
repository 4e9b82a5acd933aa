"""An HMM recogniser, and how it is kept in a model folder."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.core.context import ContextTree
from mmtk.core.dictionary import Dictionary, Pronunciation, with_probabilities
from mmtk.core.hmmset import HmmSet, Mixtures, Topology, check_hmms
from mmtk.core.kinds import USER
from mmtk.core.track import check_values
from mmtk.features.projection import Projection
from mmtk.formats.dictionary import format_dictionary, read_dictionary
from mmtk.recogniser.folder import Folder, open_folder, update_manifest, write_folder
from mmtk.recogniser.front_end import FrontEnd, read_front_end
from mmtk.search.lexicon import Habits, Lexicon

KIND = "hmm"
UNITS = ("label", "monophone", "triphone", "imported")
_DICTIONARY = "dictionary.txt"
_OPTIONAL = {
    "rejection": 0,
    "delay": 0,
    "pause_probability": 0.5,
    "pronunciation_scale": 1,
    **dict.fromkeys(("has_tree", "speaker_adaptive", "projection")),
}


@dataclass(frozen=True)
class Model:
    units: str
    front_end: FrontEnd
    hmms: HmmSet
    # Without a dictionary, the words are the names of the HMMs.
    dictionary: Dictionary | None
    silence: str | None
    lm_scale: float = 10.0
    penalty: float = -10.0
    beam: float = 200.0
    temperature: float = 1.0
    # The best class or sentence is rejected if it gains less than this on any sounds at all, for each frame.
    rejection: float = 0.0
    habits: Habits = Habits()
    # After speaker-adaptive training: the same Gaussians, for features that have been fitted to their speaker.
    canonical: Mixtures | None = None
    # Added to the times of an alignment. HTK counts a frame from the start of its window, not from its middle.
    delay: int = 0

    def lexicon(self, dictionary: Dictionary | None = None) -> Lexicon:
        """A given dictionary stands in for the model's own."""
        if dictionary and self.dictionary:
            dictionary = with_probabilities(dictionary, self.dictionary)
        if dictionary := dictionary or self.dictionary:
            return Lexicon(self.hmms.units, dictionary, self.silence, self.hmms.tree, self.habits)
        return Lexicon(self.hmms.units, naming_dictionary(list(self.hmms.units)), None)

    @property
    def silence_senones(self) -> np.ndarray:
        return self.hmms.topology.senones_of(self.hmms.units[self.silence]) if self.silence else np.zeros(0, int)

    def names_units(self, labels: Collection[str]) -> bool:
        """Whether a corpus's labels are the names of HMMs, as HERest takes them, and not words."""
        if self.dictionary is None:
            return True
        return self.hmms.units.keys() >= set(labels) and not all(map(self.dictionary.lookup, labels))


def naming_dictionary(names: list[str]) -> Dictionary:
    return Dictionary({name: [Pronunciation((name,))] for name in names})


def save_model(model: Model, path: str, outputs: Outputs) -> None:
    hmms, projection = model.hmms, model.front_end.projection
    manifest = {
        "units": model.units,
        "lm_scale": model.lm_scale,
        "penalty": model.penalty,
        "beam": model.beam,
        "temperature": model.temperature,
        "rejection": model.rejection,
        "delay": model.delay,
        "pause_probability": model.habits.pause_probability,
        "pronunciation_scale": model.habits.scale,
        "has_tree": hmms.tree is not None,
        "speaker_adaptive": model.canonical is not None,
        "projection": projection and {"width": projection.width, "context": projection.context},
        "silence": model.silence,
        "has_dictionary": model.dictionary is not None,
        "front_end": model.front_end.stored(),
        "unit_names": hmms.unit_names,
        "aliases": {name: unit for name, unit in hmms.units.items() if name != hmms.unit_names[unit]},
    }
    parts = {"mixtures": hmms.mixtures, "topology": hmms.topology, "tree": hmms.tree, "canonical": model.canonical}
    arrays = {
        f"{name}.{field}": array for name, part in parts.items() if part for field, array in part._asdict().items()
    }
    arrays |= {"projection": projection.matrix} if projection else {}
    texts = {_DICTIONARY: format_dictionary(model.dictionary)} if model.dictionary else {}
    write_folder(outputs, path, KIND, manifest, arrays, texts)


def save_weights(model: Model, path: str) -> None:
    """Changes only the decoder's settings in a folder, in one step."""
    update_manifest(path, {name: getattr(model, name) for name in ("lm_scale", "penalty", "beam", "rejection")})


def load_model(path: str) -> Model:
    with open_folder(path, KIND) as stored:
        folder = Folder(path, _OPTIONAL | stored.manifest)
        manifest, front_end = folder.manifest, read_front_end(folder)
        projection = _read_projection(folder, front_end.dimensions) if manifest["projection"] else None
        names = folder.names("unit_names")
        hmms = HmmSet(
            USER if projection else front_end.kind,
            Mixtures(*(folder.array(f"mixtures.{name}") for name in Mixtures._fields)),
            Topology(*(folder.array(f"topology.{name}") for name in Topology._fields)),
            names,
            dict(zip(names, range(len(names)), strict=True))
            | dict(zip(manifest["aliases"], map(int, manifest["aliases"].values()), strict=True)),
            ContextTree(*(folder.array(f"tree.{name}") for name in ContextTree._fields))
            if manifest["has_tree"]
            else None,
        )
        check_hmms(hmms)
        canonical = None
        if manifest["speaker_adaptive"]:
            canonical = Mixtures(*(folder.array(f"canonical.{name}") for name in Mixtures._fields))
            check_hmms(hmms._replace(mixtures=canonical))
            if not all(map(np.array_equal, canonical[:3], hmms.mixtures[:3])):
                raise ValueError("the two sets of Gaussians differ in size")
        known = manifest["units"] in UNITS and manifest["silence"] in (None, *hmms.units)
        if hmms.dimensions != (len(projection.matrix) if projection else front_end.dimensions) or not known:
            raise ValueError("the manifest does not fit the HMMs")
        return Model(
            str(manifest["units"]),
            replace(front_end, projection=projection),
            hmms,
            read_dictionary(folder.file(_DICTIONARY)) if manifest["has_dictionary"] else None,
            manifest["silence"],
            folder.number("lm_scale", 0),
            folder.number("penalty"),
            folder.number("beam", 1e-9),
            folder.number("temperature", 1e-9),
            folder.number("rejection"),
            Habits(folder.number("pause_probability", 1e-9, 1 - 1e-9), folder.number("pronunciation_scale", 0, 1e4)),
            canonical,
            int(folder.number("delay", 0)),
        )


def _read_projection(folder: Folder, dimensions: int) -> Projection:
    sizes, matrix = folder.part("projection"), folder.array("projection")
    width, context = int(sizes.number("width", 1, dimensions)), int(sizes.number("context", 0, 100))
    if matrix.dtype != np.float32 or matrix.shape[1:] != (width * (2 * context + 1) + 1,):
        raise ValueError("the projection has the wrong size")
    check_values(matrix)
    return Projection(matrix, width, context)
