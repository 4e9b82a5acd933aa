"""At each frame: tokens are scored, and those that have fallen behind are dropped."""

import numpy as np

from mmtk.core.kernel import helper
from mmtk.hmm.gaussians import Block, score_senones
from mmtk.search.tokens import (
    DONE,
    FRAME,
    HISTOGRAM_BINS,
    LATTICE_BEAM,
    LIVE,
    THRESHOLD,
    TRACES_FULL,
    Task,
    Tokens,
    Workspace,
)
from mmtk.search.traces import NO_TRACE, OVERFLOWED, record

# Tokens at one node have the same sounds ahead of them, so only the language model can close a gap between them.
_NODE_BEAM_SHARE, _LEAST_NODE_BEAM = 0.15, 3.5
_LATTICE_SHARE = 0.7


@helper
def score_and_prune(
    task: Task, work: Workspace, block: Block, count: int, lane: int, beam: float, node_beam: float, max_active: int
) -> int:
    fresh, live = work.fresh, work.live
    if task.trace_states:
        for i in range(count):
            node, trace = fresh.nodes[i], fresh.traces[i]
            if trace == NO_TRACE or work.traces.nodes[trace] != node:
                fresh.traces[i] = record(work.traces, node, work.counts[FRAME], trace, fresh.scores[i], 0.0, 0.0)
    if work.traces.counts[OVERFLOWED]:
        return TRACES_FULL
    if node_beam < np.inf:
        prune_within_nodes(work, fresh, count, node_beam)
    score_senones(task.gaussians, block, task.graph.senones, fresh.nodes[:count])
    best = -np.inf
    for i in range(count):
        node = np.uint32(fresh.nodes[i])
        fresh.scores[i] = score = fresh.scores[i] + block.scores[np.uint32(task.graph.senones[node]), np.uint32(lane)]
        best = score if score > best else best
    threshold = best - beam
    if 0 < max_active < count:
        threshold = _histogram_threshold(work, count, best, threshold, max_active)
    kept = 0
    for i in range(count):
        place, token = np.uint32(kept), (fresh.nodes[i], fresh.histories[i], fresh.traces[i], fresh.scores[i])
        live.nodes[place], live.histories[place], live.traces[place], live.scores[place] = token
        kept += token[3] > threshold
    work.counts[LIVE], work.limits[THRESHOLD] = kept, threshold
    work.counts[FRAME] += 1
    return DONE


@helper
def node_beam_of(task: Task, work: Workspace, beam: float) -> float:
    if len(task.language_model.backoff_targets) == 1 and len(task.bias.symbols) == 0:
        return np.inf
    return max(beam * _NODE_BEAM_SHARE, task.lm_scale * _LEAST_NODE_BEAM, work.limits[LATTICE_BEAM] * _LATTICE_SHARE)


@helper
def prune_within_nodes(work: Workspace, tokens: Tokens, count: int, beam: float) -> None:
    nodes, scores, bests = tokens.nodes, tokens.scores, work.node_bests
    for i in range(count):
        node = np.uint32(nodes[i])
        bests[node] = scores[i] if scores[i] > bests[node] else bests[node]
    for i in range(count):
        scores[i] = scores[i] if scores[i] >= bests[np.uint32(nodes[i])] - beam else -np.inf
    for i in range(count):
        bests[np.uint32(nodes[i])] = -np.inf


@helper
def _histogram_threshold(work: Workspace, count: int, best: float, threshold: float, max_active: int) -> float:
    scores, worst = work.fresh.scores, best
    for i in range(count):
        worst = scores[i] if threshold < scores[i] < worst else worst
    if worst == best:
        return threshold
    width = (best - worst) / (HISTOGRAM_BINS - 1)
    for index in range(HISTOGRAM_BINS):
        work.histogram[index] = 0
    for i in range(count):
        if scores[i] > threshold:
            work.histogram[min(int((best - scores[i]) / width), HISTOGRAM_BINS - 1)] += 1
    total = 0
    for index in range(HISTOGRAM_BINS - 1):
        total += work.histogram[index]
        if total >= max_active:
            return best - (index + 1) * width
    return threshold
