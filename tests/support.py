"""Helpers that many tests use."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from mmtk.core.arrays import starts_of
from mmtk.core.hmmset import HmmSet, Mixtures, make_topology
from mmtk.core.kinds import USER
from mmtk.formats.labels import parse_mlf

ROOT = Path(__file__).parent.parent


class Shell:
    """Runs command lines as a user would, in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, line, status=0, stdin="", **variables):
        path = os.pathsep.join([str(ROOT / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = {**os.environ, "PATH": path, "MMTK_PYTHON": sys.executable, **variables}
        command = ["bash", "-eo", "pipefail", "-c", line]
        done = subprocess.run(command, cwd=self.folder, env=environment, input=stdin, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def mlf(self, line, status=0):
        return parse_mlf(self(line, status).stdout, line).by_id

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def read(self, name):
        return (self.folder / name).read_text()


def mlf_text(**entries):
    """Lines of an entry are parted by `;`."""
    bodies = {
        name: "".join(f"{line.strip()}\n" for line in lines.split(";") if line) for name, lines in entries.items()
    }
    return "#!MLF!#\n" + "".join(f'"*/{name}.lab"\n{body}.\n' for name, body in bodies.items())


def names(labels):
    return [label.name for label in labels]


def error_rate(score_output):
    return float(re.search(r"WER: ([\d.]+)%", score_output)[1])


def random_hmms(random, unit_names, dimensions=2, tee=()):
    """Small models with two Gaussians a state, and with skips and several ways in."""
    counts = random.integers(1, 3, len(unit_names))
    matrices = []
    for name, count in zip(unit_names, counts, strict=True):
        matrix = np.triu(random.uniform(0.1, 1, (count + 2, count + 2)))
        matrix[0, 0], matrix[0, -1] = 0, matrix[0, -1] * (name in tee)
        matrix /= matrix.sum(axis=1, keepdims=True)
        matrix[-1] = 0
        matrices.append(matrix)
    total = int(counts.sum())
    own = np.arange(2 * total, dtype=np.int32)
    mixtures = Mixtures(
        np.array([dimensions], np.int32),
        np.ones((total, 1), np.float32),
        starts_of([2] * total),
        random.dirichlet([2, 2], total).ravel().astype(np.float32),
        random.normal(0, 1.5, (2 * total, dimensions)).astype(np.float32),
        random.uniform(0.5, 2, (2 * total, dimensions)).astype(np.float32),
        own,
        own,
        np.zeros((1, dimensions), np.float32),
    )
    senones = [part.tolist() for part in np.split(np.arange(total), np.cumsum(counts)[:-1])]
    topology = make_topology(senones, list(range(len(counts))), matrices)
    return HmmSet(USER, mixtures, topology, list(unit_names), {name: i for i, name in enumerate(unit_names)})


def component_scores(hmms, frames):
    """Frames by Gaussians: log(weight * density), from the definition."""
    m = hmms.mixtures
    squares = (frames[:, None].astype(float) - m.means) ** 2 / m.variances + np.log(2 * np.pi * m.variances)
    return np.log(m.weights) - squares.sum(axis=2) / 2


def all_paths(hmms, units, frames):
    """Every state path through these units in order, as (log score, the senone of each frame)."""
    scores = np.logaddexp.reduceat(component_scores(hmms, frames), hmms.mixtures.starts[:-1], axis=1)
    matrices = hmms.topology.split_matrices()

    def extend(place, state, score, visited):
        if place == len(units):
            if len(visited) == len(frames):
                yield score, visited
            return
        row = matrices[hmms.topology.matrices[units[place]]][state]
        for target in np.flatnonzero(row):
            moved = score + np.log(float(row[target]))
            if target == len(row) - 1:
                yield from extend(place + 1, 0, moved, visited)
            elif len(visited) < len(frames):
                senone = hmms.topology.senones_of(units[place])[target - 1]
                yield from extend(place, target, moved + scores[len(visited), senone], (*visited, senone))

    return list(extend(0, 0, 0.0, ()))
