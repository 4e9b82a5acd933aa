"""A control condition: speech with the gaze of another recording."""

from collections import defaultdict

import numpy as np

from mmtk.core.errors import UserError
from mmtk.gaze.evidence import Context


def shuffled(contexts: dict[str, Context], seed: int) -> dict[str, Context]:
    """Each recording gets another's gaze, stretched to its own length: one with the same scene, where there is one."""
    by_scene: dict[frozenset[str], list[str]] = defaultdict(list)
    for name in sorted(contexts):
        if contexts[name].fixations:
            by_scene[frozenset(area.name for area in contexts[name].scene)].append(name)
    groups = [names for names in by_scene.values() if len(names) > 1]
    if singles := [names[0] for names in by_scene.values() if len(names) == 1]:
        groups.append(singles + (groups.pop() if len(singles) == 1 and groups else []))
    if any(len(names) < 2 for names in groups):
        raise UserError("shuffling needs the gaze of two recordings or more")
    random, mixed = np.random.default_rng(seed), dict(contexts)
    for names in groups:
        order = [names[place] for place in random.permutation(len(names))]
        for name, other in zip(order, order[1:] + order[:1], strict=True):
            own, taken = contexts[name].fixations, contexts[other].fixations
            scale = own[-1].end / max(1, taken[-1].end)
            stretched = [
                event._replace(start=round(event.start * scale), end=round(event.end * scale)) for event in taken
            ]
            mixed[name] = Context(stretched, contexts[name].scene)
    return mixed
