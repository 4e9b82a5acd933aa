"""Why the eyes rest where they do: features, coupling with other streams, and naive Bayes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mmtk.batch.output import Outputs
from mmtk.core.errors import UserError, listing
from mmtk.core.gaze import FIXATION, ROLES, SACCADE, Event
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.fusion.calibration import log_softmax
from mmtk.gaze.role_features import FEATURES
from mmtk.recogniser.folder import open_folder, write_folder

KIND = "gaze-roles"
_LEAST_DEGREES, _LEAST_TICKS = 0.1, TICKS_PER_SECOND / 100
_COUPLING_FLOOR, _DEVIATION_FLOOR = 1e-3, 0.01


def raw_features(events: list[Event]) -> np.ndarray:
    """A row of FEATURES for each fixation: log durations, log lengths and pupil size. What is unknown is NaN."""
    rows, length = [], np.nan
    for event in events:
        if event.kind == SACCADE:
            length = np.fmax(length, event.amplitude)
        elif event.kind == FIXATION:
            rows.append((event.end - event.start, length, event.pupil))
            length = np.nan
    durations, lengths, pupils = np.reshape(rows, (-1, 3)).T
    durations, lengths = (
        np.pad(np.log(np.maximum(values, least)), 1, constant_values=np.nan)
        for values, least in ((durations, _LEAST_TICKS), (lengths, _LEAST_DEGREES))
    )
    return np.column_stack([durations[1:-1], durations[:-2], durations[2:], lengths[1:-1], lengths[2:], pupils])


def normalised_features(events: dict[str, list[Event]], speakers: dict[str, str]) -> dict[str, np.ndarray]:
    """Z-scores within each speaker, and the pupil's change from that speaker's mean as a share of it."""
    features, by_speaker = {name: raw_features(found) for name, found in events.items()}, dict[str, list[str]]()
    for name in events:
        by_speaker.setdefault(speakers[name], []).append(name)
    for names in by_speaker.values():
        means, deviations = _moments(np.concatenate([features[name] for name in names]))
        deviations[-1] = max(means[-1], _DEVIATION_FLOOR)
        features |= {name: (features[name] - means) / deviations for name in names}
    return features


def _moments(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts = np.maximum((~np.isnan(rows)).sum(axis=0), 1)
    means = np.nansum(rows, axis=0) / counts
    return means, np.maximum(np.sqrt(np.nansum((rows - means) ** 2, axis=0) / counts), _DEVIATION_FLOOR)


def coupling(onsets: np.ndarray, keywords: Sequence[int], updates: Sequence[int], decay: float) -> np.ndarray:
    """By fixation and role: exp(-decay * seconds to the nearest keyword or update), and what those two leave."""

    def closeness(times: Sequence[int]) -> np.ndarray:
        ordered = np.array([-np.inf, *sorted(times), np.inf])
        after = np.searchsorted(ordered, onsets)
        return np.exp(-decay * np.minimum(onsets - ordered[after - 1], ordered[after] - onsets) / TICKS_PER_SECOND)

    task, reactive = closeness(keywords), closeness(updates)
    return np.maximum(np.column_stack([(1 - task) * (1 - reactive), task, reactive]), _COUPLING_FLOOR)


class RoleModel(NamedTuple):
    features: list[str]
    priors: np.ndarray
    means: np.ndarray  # by role and feature
    deviations: np.ndarray

    def posteriors(self, rows: np.ndarray, couplings: np.ndarray | float = 1.0) -> np.ndarray:
        values = rows[:, None, [FEATURES.index(name) for name in self.features]]
        logs = np.nansum(-(((values - self.means) / self.deviations) ** 2) / 2 - np.log(self.deviations), axis=2)
        with np.errstate(divide="ignore"):
            return np.exp(log_softmax(logs + np.log(self.priors * couplings)))


def fit_roles(rows: np.ndarray, roles: np.ndarray, features: list[str]) -> RoleModel:
    """A role without examples, such as the reactive one on a still display, is never chosen."""
    rows, counts = rows[:, [FEATURES.index(name) for name in features]], np.bincount(roles, minlength=len(ROLES))
    if np.count_nonzero(counts) < 2:
        raise UserError("has fixations of fewer than two roles", remedy="label them with mm-gaze-roles label")
    if unknown := [name for name, column in zip(features, rows.T, strict=True) if np.isnan(column).all()]:
        raise UserError(f"has no value of {listing(unknown)}", remedy="choose others with --features")
    # A role with too few values to measure takes everyone's.
    enough = [(~np.isnan(rows[roles == role])).sum(axis=0) > 2 for role in range(len(ROLES))]
    moments = [np.where(own, _moments(rows[roles == role]), _moments(rows)) for role, own in enumerate(enough)]
    return RoleModel(features, counts / counts.sum(), *np.swapaxes(moments, 0, 1))


def with_roles(events: list[Event], posteriors: np.ndarray) -> list[Event]:
    rows = iter(posteriors.tolist())
    return [event._replace(roles=tuple(next(rows))) if event.kind == FIXATION else event for event in events]


def save_roles(outputs: Outputs, path: str, model: RoleModel) -> None:
    arrays = {"priors": model.priors, "means": model.means, "deviations": model.deviations}
    write_folder(outputs, path, KIND, {"roles": ROLES, "features": model.features}, arrays)


def load_roles(path: str) -> RoleModel:
    with open_folder(path, KIND) as folder:
        features = [FEATURES[FEATURES.index(name)] for name in folder.manifest["features"]]
        shape = len(ROLES), len(features)
        priors, means = folder.floats("priors", shape[:1], 0, 1), folder.floats("means", shape)
        if not priors.any():
            raise ValueError("no role has a prior")
        return RoleModel(features, priors, means, folder.floats("deviations", shape, 1e-9))
