"""Tells what a hand did with an object: by a rule, or as features for a trained classifier."""

import sys

import numpy as np

from mmtk.core.intervals import most_overlapping
from mmtk.core.objects import Tracks, Y, Z
from mmtk.core.scores import vote_scores
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.track import Track
from mmtk.core.transcription import Label
from mmtk.scene.interactions import Interaction, smooth_path

ACTIONS = ("grab", "push", "pull")
_PUSH_BELOW, _PULL_ABOVE = 45, 135
_RESTING_FRAMES = 10
_STILL = 0.02
_CENTIMETRES = 100


def action_by_angle(up: float, forward: float) -> str:
    angle = np.degrees(np.arctan2(max(up, 0.0), forward))
    return "push" if angle < _PUSH_BELOW else "pull" if angle > _PULL_ABOVE else "grab"


def rule_scores(tracks: Tracks, interaction: Interaction) -> dict[str, float]:
    """Each frame votes by the object's offset from where it rested. The person faces the camera, so forward is -Z."""
    votes = []
    if interaction.number is not None:
        track = tracks.objects[interaction.number]
        first, end = np.searchsorted(track.frames, interaction[:2])
        rest = np.median(track.positions[max(0, first - _RESTING_FRAMES) : first + 1], axis=0)
        offsets = (track.positions[first:end] - rest).tolist()
        votes = [action_by_angle(row[Y], -row[Z]) for row in offsets if np.hypot(row[Y], row[Z]) > _STILL]
    return vote_scores(votes, ACTIONS)


def motion_features(tracks: Tracks, interactions: list[Interaction]) -> Track:
    """For every frame, in cm: how far the object in hand is aside, up and forward of where it started."""
    features = np.zeros((tracks.length, 3), np.float32)
    for first, end, number in interactions:
        if number is not None:
            path = smooth_path(tracks.objects[number], np.arange(first, end), TICKS_PER_SECOND / tracks.period)
            offsets = _CENTIMETRES * (path - path[0])
            features[first:end] = np.column_stack([abs(offsets[:, 0]), offsets[:, Y], -offsets[:, Z]])
    return Track(features, tracks.period)


def name_events(events: list[Label], references: list[Label], null: str) -> list[Label]:
    """Gives each event the action of the reference that overlaps it most. One without times lasts throughout."""
    timed = [label._replace(end=label.end or sys.maxsize) for label in references]
    found = (most_overlapping(event._replace(end=event.end or sys.maxsize), timed) for event in events)
    names = (label.name.partition("/")[0] if label else null for label in found)
    return [Label(name, event.start, event.end) for name, event in zip(names, events, strict=True)]
