"""The winning labels of `vote_on_time` for a large corpus, found by a kernel that keeps no ballots."""

import math
from collections.abc import Iterable
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Doubles, Ints, Longs
from mmtk.core.kernel import helper, kernel
from mmtk.core.quick_labels import make_label
from mmtk.core.transcription import Label
from mmtk.labels.timeline import UNLABELLED, Null

_NOTHING, _NEVER = -1, (1 << 63) - 1
Layer = tuple[list[int], list[str]]


class _Layers(NamedTuple):
    """Utterance by utterance, each transcriber's changes. Classes are numbered in alphabetical order."""

    starts: Longs
    times: Longs
    classes: Ints
    null: int


class _Runs(NamedTuple):
    classes: Ints
    starts: Longs
    ends: Longs
    scores: Doubles
    counts: Longs  # for each utterance
    weights: Doubles  # what the winners have behind them, and the whole


def winners_in_time(
    utterances: Iterable[list[Layer]], voters: int, null: Null, unanimous: bool
) -> tuple[Iterable[list[Label]], float, float]:
    """Each utterance's labels, the time that the winners have behind them, and the whole."""
    starts, times, said = [0], list[int](), list[str]()
    for layers in utterances:
        for own_times, names in layers:
            times += own_times
            said += names
            starts.append(len(times))
    spellings = {*said, null.name}
    names = sorted(set(map(null.meant, spellings)))
    places = {name: place for place, name in enumerate(names)}
    numbers = {name: places[null.meant(name)] for name in spellings} | {UNLABELLED: _NOTHING}
    classes = np.fromiter(map(numbers.__getitem__, said), np.int32, len(said))
    flat = _Layers(np.array(starts), np.fromiter(times, np.int64, len(times)), classes, places[null.name])
    counts, bounds = np.zeros((len(starts) - 1) // voters, np.int64), np.empty((2, len(times)), np.int64)
    runs = _Runs(np.empty_like(classes), bounds[0], bounds[1], np.empty(len(times)), counts, np.zeros(2))
    size = _vote(flat, unanimous, np.empty(voters, np.int64), np.empty(voters, np.int64), runs)
    winners, *columns = (column[:size].tolist() for column in runs[:4])
    labels = map(make_label, zip(map(names.__getitem__, winners), *columns, repeat(())))
    agreed, whole = runs.weights.tolist()
    return (list(islice(labels, count)) for count in counts.tolist()), agreed, whole


@kernel
def _vote(layers: _Layers, unanimous: bool, places: Longs, votes: Longs, runs: _Runs) -> int:
    size, voters = 0, len(votes)
    for utterance in range(len(runs.counts)):
        bounds = layers.starts[utterance * voters :]
        for voter in range(voters):
            places[voter] = bounds[voter]
        winner, current, start, since, agreed = _NOTHING, _NOTHING, -_NEVER, 0, 0.0
        while start != _NEVER:
            end, is_labelled = _NEVER, False
            for voter in range(voters):
                while places[voter] < bounds[voter + 1] and layers.times[places[voter]] == start:
                    places[voter] += 1
                if places[voter] < bounds[voter + 1]:
                    end = min(end, layers.times[places[voter]])
                said = layers.classes[places[voter] - 1] if places[voter] > bounds[voter] else _NOTHING
                votes[voter], is_labelled = layers.null if said == _NOTHING else said, is_labelled or said != _NOTHING
            winner, count = _majority(votes, winner) if is_labelled else (winner, 0)
            written = winner if count == voters or (count and not unanimous) else _NOTHING
            if written != current:
                if current != _NOTHING:
                    runs.classes[size], runs.starts[size], runs.ends[size] = current, since, start
                    runs.scores[size] = math.log(agreed / (start - since))
                    runs.counts[utterance], size = runs.counts[utterance] + 1, size + 1
                current, since, agreed = written, start, 0.0
            if count:
                part = (end - start) * (count / voters)
                agreed += part
                runs.weights[0] += part
                runs.weights[1] += end - start
            start = end
    return size


@helper
def _majority(votes: Longs, previous: int) -> tuple[int, int]:
    """A tie goes to the previous winner, and else to the lowest number."""
    winner, most = _NOTHING, 0
    for vote in votes:
        count = 0
        for other in votes:
            count += other == vote
        if count > most or (count == most and winner != previous and (vote == previous or vote < winner)):
            winner, most = vote, count
    return winner, most
