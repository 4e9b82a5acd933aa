"""HERest -u a: estimates a transform for each speaker."""

import re
from collections import defaultdict

import numpy as np

from mmtk.core.arrays import starts_of
from mmtk.core.errors import UserError
from mmtk.core.hmmset import HmmSet
from mmtk.core.transforms import NO_PARENT, RegressionTree
from mmtk.formats.base_classes import base_name_in_tree, format_base_classes, read_regression_tree
from mmtk.formats.transforms import FEATURES, MEANS, VARIANCES, TransformSet, format_transforms
from mmtk.hmm.feature_transforms import ConstrainedMllr
from mmtk.hmm.mllr import MllrOptions, estimate_mllr
from mmtk.hmm.posteriors import Shares
from mmtk.hmm.statistics import empty_statistics
from mmtk.htk.command import Command, file_name
from mmtk.htk.embedded import Outcome, Pass, Utterance

_MODULES = ("HADAPT",)


class _Estimator:
    def __init__(self, command: Command, hmms: HmmSet, data: Pass) -> None:
        self._hmms, self._data = hmms, data
        self._kind = command.setting("TRANSKIND", MEANS, *_MODULES).upper()
        if self._kind not in (MEANS, FEATURES):
            raise UserError(f"TRANSKIND = {self._kind} is not supported", remedy=f"use {MEANS} or {FEATURES}")
        if not command.switch("USEBIAS", False, *_MODULES):
            raise UserError("transforms without a bias are not supported", remedy="set HADAPT: USEBIAS = TRUE")
        hmms.mixtures.require_adaptable()
        self.by_tree = command.setting("ADAPTKIND", "BASE", *_MODULES).upper() == "TREE"
        self._base, self._tree = self._classes(command)
        if self._kind == FEATURES and len(self._tree.leaves) > 1:
            raise UserError(f"{FEATURES} with several classes is not supported", remedy="use a global base class")
        self.blocks = [int(size) for size in re.findall(r"\d{1,6}", command.setting("BLOCKSIZE", "", *_MODULES))[1:]]
        if self.blocks and (sum(self.blocks) != hmms.dimensions or 0 in self.blocks):
            raise UserError(f'the blocks of BLOCKSIZE must add up to {hmms.dimensions}, as in "IntVec 3 13 13 13"')
        threshold = command.amount("SPLITTHRESH", 1000, *_MODULES) * self.by_tree
        least_frames = max(threshold, command.amount("MINOCCTHRESH", 0, *_MODULES), 1e-3)
        self._options = MllrOptions(least_frames, 0.0, self.blocks, command.switch("MLLRDIAGCOV", False, *_MODULES))

    def _classes(self, command: Command) -> tuple[str, RegressionTree]:
        transforms = self._data.transforms
        if self.by_tree:
            path = transforms.find(command.setting("REGTREE", "rtree.tree", *_MODULES))
            if (base := base_name_in_tree(path)) is None:
                raise UserError("is no regression tree: it names no base classes", path=path)
            return base, read_regression_tree(path, transforms.classes(base))
        if base := command.setting("BASECLASS", "", *_MODULES):
            classes = transforms.classes(base)
        else:
            base, classes = "global", np.zeros(len(self._hmms.mixtures.weights), int)
            text = format_base_classes(base, classes, self._hmms)
            command.write(file_name(base, command.text("K")), text, in_place=True)
        count = classes.max() + 1
        return base, RegressionTree(classes, np.arange(count) + 1, np.array([NO_PARENT, *[0] * count]))

    def __call__(self, utterances: list[Utterance], parent: str) -> list[TransformSet]:
        statistics, mixtures = empty_statistics(self._hmms), self._data.transforms.parent(parent).mixtures
        outcomes = list(self._data.run(utterances, statistics, shares=self._kind == FEATURES))
        if statistics.occupancies.sum() < self._options.least_frames:
            nothing = np.zeros((0, self._hmms.dimensions, self._hmms.dimensions + 1))
            return [TransformSet(self._kind, self._base, nothing, np.full(len(self._tree.leaves), -1))]
        if self._kind == FEATURES:
            matrix = ConstrainedMllr(mixtures, 0.0, self.blocks)(*_joined_evidence(outcomes))
            return [TransformSet(FEATURES, self._base, matrix[None], np.zeros(1, int))]
        _, choices, matrices, scales = estimate_mllr(mixtures, statistics, self._tree, self._options)
        sets = [TransformSet(MEANS, self._base, matrices, choices)]
        if scales is not None:
            sets.append(TransformSet(VARIANCES, self._base, scales[:, :, None] * np.eye(*matrices.shape[1:]), choices))
        return sets


def _joined_evidence(outcomes: list[Outcome]) -> tuple[np.ndarray, Shares]:
    pieces, shares = zip(*(outcome.evidence for outcome in outcomes if outcome.evidence), strict=True)
    firsts = starts_of(list(map(len, pieces)))
    moved = [own._replace(frames=own.frames + first) for own, first in zip(shares, firsts, strict=False)]
    return np.concatenate(pieces), Shares(*map(np.concatenate, zip(*moved, strict=True)))


def estimate_transforms(command: Command, hmms: HmmSet, data: Pass) -> None:
    estimate, speakers = _Estimator(command, hmms, data), defaultdict(list)
    for utterance in data.utterances():
        speakers[data.transforms.speaker(utterance.file.name)].append(utterance)
    for speaker, utterances in speakers.items():
        name, parent = (
            ".".join([speaker, *command.values("K")[1:]]),
            data.transforms.parent_name(utterances[0].file.name),
        )
        sets = estimate(utterances[: command.integer("l", 0) or None], parent)
        if not len(sets[0].matrices):
            command.warn(f"{speaker} has too few frames for a transform, so {name} changes nothing")
        text = format_transforms(name, sets, estimate.blocks, estimate.by_tree, parent)
        command.write(file_name(name, command.text("K")), text, in_place=True)
