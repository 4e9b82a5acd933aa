"""Folders of HTK transform files: SPEAKER.EXTENSION for each speaker, with the base classes that they name."""

import os
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from mmtk.core.errors import UserError, listing
from mmtk.core.hmmset import HmmSet
from mmtk.core.transforms import Adaptation, ModelTransform, RegressionTree
from mmtk.formats.base_classes import base_name_in_tree, format_base_classes, read_base_classes, read_regression_tree
from mmtk.formats.transforms import FEATURES, MEANS, VARIANCES, TransformSet, format_transforms, read_transforms
from mmtk.recogniser.htk_models import named_hmms
from mmtk.recogniser.model import Model

_GLOBAL, _CLASSES = "global", "classes.base"


def read_transform_folder(folder: str, model: Model, speakers: Sequence[str]) -> dict[str, Adaptation]:
    model.hmms.mixtures.require_adaptable()
    files: dict[str, list[str]] = {}
    for name in sorted(os.listdir(folder)):
        if not name.endswith((".base", ".tree", ".log", ".mlf")):
            files.setdefault(name.rpartition(".")[0], []).append(name)
    if unclear := [speaker for speaker in speakers if len(files.get(speaker, ())) != 1]:
        remedy = "name the speakers with --speakers, and keep one file SPEAKER.EXTENSION for each"
        raise UserError(f"has no single transform for {listing(unclear, 5)}", path=folder, remedy=remedy)
    classes_of = cache(lambda name: read_base_classes(_beside(folder, name), named_hmms(model)[0]))
    return {s: read_adaptation(os.path.join(folder, files[s][0]), model.hmms, classes_of) for s in speakers}


def read_adaptation(path: str, hmms: HmmSet, classes_of: Callable[[str], np.ndarray]) -> Adaptation:
    sets = read_transforms(path, hmms.dimensions)
    by_kind = {own.kind: own for own in sets}
    if [own.kind for own in sets] != [kind for kind in (FEATURES, MEANS, VARIANCES) if kind in by_kind]:
        raise UserError(f"transforms can follow each other only as {FEATURES}, {MEANS}, {VARIANCES}", path=path)
    features = by_kind.get(FEATURES)
    if features and np.ptp(features.choices):
        raise UserError(f"{FEATURES} with several classes is not supported", path=path)
    adaptation = Adaptation(features.matrices[features.choices[0]] if features else None)
    if not by_kind.keys() - {FEATURES}:
        return adaptation

    def by_gaussian(kind: str) -> tuple[np.ndarray, np.ndarray]:
        identity = np.eye(hmms.dimensions, hmms.dimensions + 1)[None]
        _, base, matrices, choices = by_kind.get(kind, TransformSet(kind, "", identity, np.zeros(1, int)))
        classes = classes_of(base) if np.ptp(choices) else np.zeros(len(hmms.mixtures.weights), int)
        if classes.max() >= len(choices):
            raise UserError(f"has fewer classes than {base}", path=path)
        return matrices, choices[classes]

    (means, mean_choices), (variances, variance_choices) = by_gaussian(MEANS), by_gaussian(VARIANCES)
    pairs, classes = np.unique(mean_choices * len(variances) + variance_choices, return_inverse=True)
    scales = np.diagonal(variances, axis1=1, axis2=2)[pairs % len(variances)]
    return adaptation._replace(
        model=ModelTransform(classes, np.arange(len(pairs)), means[pairs // len(variances)], scales)
    )


def read_class_tree(path: str, model: Model) -> RegressionTree:
    """From a regression tree, whose base classes lie beside it, or from base classes alone."""
    hmms = named_hmms(model)[0]
    if base := base_name_in_tree(path):
        return read_regression_tree(path, read_base_classes(_beside(os.path.dirname(path), base), hmms))
    classes = read_base_classes(path, hmms)
    return RegressionTree(classes, np.arange(classes.max() + 1) + 1, np.array([-1, *[0] * (classes.max() + 1)]))


def transform_file(speaker: str, adaptation: Adaptation, blocks: Sequence[int]) -> tuple[str, str]:
    """Its extension and its text."""
    features, transform = adaptation
    sets = [] if features is None else [TransformSet(FEATURES, _GLOBAL, features[None], np.zeros(1, int))]
    if transform:
        base = _CLASSES if len(transform.choices) > 1 else _GLOBAL
        sets.append(TransformSet(MEANS, base, transform.matrices, transform.choices))
        if transform.scales is not None:
            diagonals = transform.scales[:, :, None] * np.eye(*transform.matrices.shape[1:])
            sets.append(TransformSet(VARIANCES, base, diagonals, transform.choices))
    extension = ".mllr" if transform else ".cmllr"
    return extension, format_transforms(speaker + extension, sets, blocks)


def class_files(model: Model, classes: np.ndarray | None) -> dict[str, str]:
    files = {_GLOBAL: format_base_classes(_GLOBAL, np.zeros(len(model.hmms.mixtures.weights), int), model.hmms)}
    if classes is not None and classes.any():
        files[_CLASSES] = format_base_classes(_CLASSES, classes, named_hmms(model)[0])
    return files


def _beside(folder: str, name: str) -> str:
    """HTK's tutorial keeps the classes in a folder next to the transforms."""
    name = os.path.basename(name)
    places = [os.path.join(folder, name), os.path.join(folder, os.pardir, "classes", name)]
    return next(filter(os.path.isfile, places), places[0])
