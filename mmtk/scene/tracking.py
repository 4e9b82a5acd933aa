"""Runs segmentation and tracking over a recording, and writes the tracks as they come."""

import os
from collections import Counter
from typing import BinaryIO

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.core.depth import Recording
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.formats import object_tracks as files
from mmtk.scene.nearest_tracker import NearestTracker
from mmtk.scene.occlusion_tracker import OcclusionTracker
from mmtk.scene.options import SceneOptions
from mmtk.scene.scanner import Scanner
from mmtk.scene.segmentation import segmenter_for


def track_recording(recording: Recording, options: SceneOptions, folder: str, outputs: Outputs) -> None:
    scanner = Scanner(segmenter_for(recording, options, tracking=True))
    hands = None if recording.hands is None else scanner.segmenter.table.place(recording.hands)
    with (
        outputs.open(os.path.join(folder, files.OBJECTS_FILE)) as objects,
        outputs.open(os.path.join(folder, files.HUES_FILE)) as hues,
    ):
        _write_tracks(recording, hands, scanner, objects, hues)
        # The settings are written last, and so vouch that the other files belong together.
        outputs.remove(os.path.join(folder, files.SETTINGS_FILE))
    if hands is not None:
        outputs.write(os.path.join(folder, files.HANDS_FILE), files.format_hands(hands))
    settings = files.format_settings(options.method, recording.period, recording.length, hands is not None)
    outputs.write(os.path.join(folder, files.SETTINGS_FILE), settings)


def _write_tracks(
    recording: Recording, hands: np.ndarray | None, scanner: Scanner, objects: BinaryIO, hues: BinaryIO
) -> None:
    """Hues are summed over each second."""
    by_clusters = scanner.segmenter.options.method == "clusters"
    tracker = OcclusionTracker(scanner, recording.period) if by_clusters else NearestTracker(scanner)
    objects.write(files.heading(files.OBJECTS_FILE).encode())
    hues.write(files.heading(files.HUES_FILE).encode())
    second = max(1, round(TICKS_PER_SECOND / recording.period))
    for first in range(0, recording.length, second):
        sums: dict[int, np.ndarray] = {}
        seen: Counter[int] = Counter()
        for index in range(first, min(first + second, recording.length)):
            joints = [] if hands is None else hands[index].tolist()
            for number, label, measures in tracker.update(recording.frame(index), joints):
                objects.write(files.format_sighting(index, number, measures).encode())
                sums[number] = sums.get(number, 0) + scanner.measurer.hues[label]
                seen[number] += 1
        hues.write("".join(files.format_hues(first, n, seen[n], sums[n]) for n in sorted(sums)).encode())
