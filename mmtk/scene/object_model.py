"""A model of objects' colours and shapes: its examples, its folder, and the scores and biases that it gives."""

from dataclasses import fields
from functools import cache
from math import exp

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.core.errors import UserError
from mmtk.core.objects import HUES, Tracks
from mmtk.core.scores import Segment
from mmtk.core.transcription import Label
from mmtk.formats.object_tracks import read_hues, read_tracks
from mmtk.recogniser.folder import open_folder, write_folder
from mmtk.scene.appearance_classifier import Regressions
from mmtk.scene.appearance_rules import Appearance, Example, Rules
from mmtk.scene.interactions import interaction_of

KIND = "objects"
SEPARATOR = "/"
ObjectModel = Rules | Regressions
_FAINT = 0.05


class Scene:
    """One recording's tracks."""

    def __init__(self, folder: str, method: str) -> None:
        self.tracks: Tracks = read_tracks(folder)
        self._hues = read_hues(folder) if method == Rules.method else {}

    def appearance(self, number: int) -> Appearance:
        return Appearance(self.tracks.objects[number].measures, self._hues.get(number, np.zeros((0, HUES + 1))))

    def examples(self, labels: list[Label]) -> list[Example]:
        """A label ends in COLOUR/SHAPE, and speaks of the object that moves most while it lasts."""
        examples = []
        for label in labels:
            parts = label.name.split(SEPARATOR)
            if len(parts) < 2 or not all(parts):
                raise UserError(
                    f"the label {label.name!r} names no object", remedy="write it as grab/red/cup or red/cup"
                )
            if (number := interaction_of(label, self.tracks).number) is not None:
                examples.append(Example(self.appearance(number), *parts[-2:]))
        return examples

    def scores(self, model: ObjectModel, labels: list[Label] | None) -> list[Segment]:
        """A segment for each label, or else for each object."""
        joint = cache(lambda number: self._joint(model, number))
        if labels is None:
            return [Segment(*self._span(number), joint(number)) for number in self.tracks.objects]
        found = [(label, interaction_of(label, self.tracks).number) for label in labels]
        return [Segment(label.start, label.end, joint(number)) for label, number in found if number is not None]

    def _joint(self, model: ObjectModel, number: int) -> dict[str, float]:
        colours, shapes = model(self.appearance(number))
        return {f"{colour}{SEPARATOR}{shape}": a + b for colour, a in colours.items() for shape, b in shapes.items()}

    def _span(self, number: int) -> tuple[int, int]:
        frames = self.tracks.objects[number].frames
        return int(frames[0]) * self.tracks.period, (int(frames[-1]) + 1) * self.tracks.period

    def biases(self, model: ObjectModel, weight: float) -> list[Label]:
        """At any time a word has `weight` times its greatest probability among the objects in view, to a tenth."""
        changes: dict[str, list[tuple[int, int, float]]] = {}
        for number in self.tracks.objects:
            for scores in model(self.appearance(number)):
                for word, score in scores.items():
                    if exp(score) > _FAINT:
                        changes.setdefault(word, []).append((*self._span(number), round(exp(score), 1)))
        labels = [
            Label(word, start, end, weight * p)
            for word, spans in changes.items()
            for start, end, p in _upper_envelope(spans)
        ]
        return sorted(labels, key=lambda label: (label.start, label.name))


def with_actions(objects: list[Segment], actions: list[Segment], null: str) -> list[Segment]:
    """Joins each segment's scores with those of the action at the same times, as if the two were independent."""
    by_times: dict[tuple[int | None, int | None], list[Segment]] = {}
    for action in actions:
        by_times.setdefault(action[:2], []).append(action)
    joined = []
    for start, end, scores in objects:
        if not by_times.get((start, end)):
            raise UserError(f"the actions lack the segment {start} {end}", remedy="classify both with the same -I")
        done = by_times[start, end].pop(0).scores
        whole = {
            f"{verb}{SEPARATOR}{name}": a + b for verb, a in done.items() if verb != null for name, b in scores.items()
        }
        joined.append(Segment(start, end, whole | {verb: a for verb, a in done.items() if verb == null}))
    return joined


def _upper_envelope(spans: list[tuple[int, int, float]]) -> list[tuple[int, int, float]]:
    """Lines of a bias file add where they overlap, and three red objects make "red" no likelier than one does."""
    times = np.unique([span[:2] for span in spans])
    levels = np.zeros(len(times))
    for start, end, level in spans:
        covered = levels[slice(*np.searchsorted(times, [start, end]))]
        np.maximum(covered, level, out=covered)
    changes = np.flatnonzero(np.diff(levels, prepend=0))
    steps = zip(times[changes[:-1]].tolist(), times[changes[1:]].tolist(), levels[changes[:-1]].tolist(), strict=True)
    return [step for step in steps if step[2]]


def save_object_model(model: ObjectModel, tracking: str, path: str, outputs: Outputs) -> None:
    manifest = {"method": model.method, "tracking": tracking, "colours": model.colours, "shapes": model.shapes}
    write_folder(outputs, path, KIND, manifest, {field.name: getattr(model, field.name) for field in fields(model)[2:]})


def load_object_model(path: str) -> tuple[ObjectModel, str]:
    """The model, and the method of the tracks that it learned from."""
    with open_folder(path, KIND) as folder:
        kinds: dict[str, type[ObjectModel]] = {Rules.method: Rules, Regressions.method: Regressions}
        kind = kinds[folder.manifest["method"]]
        arrays = [folder.floats(f.name, folder.array(f.name).shape).astype(float) for f in fields(kind)[2:]]
        colours, shapes = folder.names("colours"), folder.names("shapes")
        return kind(colours, shapes, *arrays), str(folder.manifest["tracking"])
