"""Finds each speaker's transforms by -h, -J and -E, and applies them."""

import os
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.hmmset import HmmSet, Mixtures
from mmtk.core.transforms import ModelTransform
from mmtk.core.wildcards import masked
from mmtk.features.projection import affine
from mmtk.formats.base_classes import read_base_classes
from mmtk.formats.transforms import FEATURES, MEANS, read_transforms
from mmtk.hmm.gaussians import Gaussians, prepare_gaussians
from mmtk.htk.command import Command

TRANSFORM_FLAGS = {
    "h": "s [m m]  masks that find the speaker: for new, input and parent transforms [*.%%%]",
    "E": "s [s]  folder and extension of parent transforms",
    "J": "s [s]  folder and extension of input transforms, or a folder of classes",
}


class Adapted(NamedTuple):
    """A model for one speaker. Its Gaussians allow for the change of volume that `features` makes."""

    features: np.ndarray | None
    mixtures: Mixtures
    gaussians: Gaussians

    def frames(self, frames: np.ndarray) -> np.ndarray:
        return frames if self.features is None else affine(self.features, frames)


class Transforms:
    def __init__(self, command: Command, hmms: HmmSet, uses_input: bool) -> None:
        self._hmms, self._uses_input, self._parent = hmms, uses_input, command.values("E")
        self._folders = [*(values[0] for values in command.every("J")), *self._parent[:1], "."]
        self._extension = next((values[1] for values in reversed(command.every("J")) if values[1:]), "")
        masks = command.values("h") or ["*.%%%"]
        self._mask, self._input_mask = masks[0], command.setting("INXFORMMASK", masks[min(1, len(masks) - 1)], "HADAPT")
        self._parent_mask = command.setting("PAXFORMMASK", masks[2 if len(masks) > 2 else 0], "HADAPT")
        self.adapted, self.classes = lru_cache(8)(self._adapt), lru_cache(8)(self._read_classes)

    def speaker(self, file: str) -> str:
        return masked(self._mask, file)

    def input_name(self, file: str) -> str:
        """Empty if there is none."""
        return _joined(masked(self._input_mask, file), self._extension) if self._uses_input else ""

    def parent_name(self, file: str) -> str:
        return _joined(masked(self._parent_mask, file), "".join(self._parent[1:])) if self._parent else ""

    def find(self, name: str, first_folders: tuple[str, ...] = ()) -> str:
        paths = (os.path.join(folder, name) for folder in (*first_folders, *self._folders))
        if path := next(filter(os.path.isfile, paths), None):
            return path
        raise UserError(
            f"{name} is in none of these folders: {', '.join(self._folders)}", remedy="give its folder with -J"
        )

    def parent(self, name: str) -> Adapted:
        return self.adapted(name, tuple(self._parent[:1]))

    def _read_classes(self, name: str) -> np.ndarray:
        return read_base_classes(self.find(name), self._hmms)

    def _adapt(self, name: str, first_folders: tuple[str, ...] = ()) -> Adapted:
        mixtures, size, features = self._hmms.mixtures, self._hmms.dimensions, None
        if name:
            mixtures.require_adaptable()
        path = self.find(name, first_folders) if name else ""
        for kind, base, matrices, choices in read_transforms(path, size, self.find) if name else []:
            classes = self.classes(base) if np.ptp(choices) else np.zeros(len(mixtures.weights), int)
            if classes.max() >= len(choices):
                raise UserError(f"has fewer classes than {base}", path=path)
            if kind == FEATURES and np.ptp(choices):
                raise UserError(f"{FEATURES} with several classes is not supported", path=path)
            if kind == FEATURES:
                earlier = np.eye(size + 1) if features is None else np.vstack([features, np.eye(size + 1)[-1]])
                features = matrices[choices[0]] @ earlier
            elif kind == MEANS:
                mixtures = ModelTransform(classes, choices, matrices)(mixtures)
            else:
                unmoved = np.broadcast_to(np.eye(size, size + 1), matrices.shape)
                mixtures = ModelTransform(classes, choices, unmoved, np.diagonal(matrices, axis1=1, axis2=2))(mixtures)
        gaussians = prepare_gaussians(mixtures)
        if features is not None:
            volume = np.float32(np.linalg.slogdet(features[:, :-1])[1])
            if not np.isfinite(volume):
                raise UserError("the transform is singular", path=path)
            gaussians = gaussians._replace(constants=gaussians.constants + volume)
        return Adapted(features, mixtures, gaussians)


def _joined(speaker: str, extension: str) -> str:
    return f"{speaker}.{extension}" if extension else speaker
