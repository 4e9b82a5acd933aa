"""Viterbi search over a graph, block of frames by block. It owns the buffers that the kernels work in."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mmtk.core.containers import FULL, new_numbering
from mmtk.core.errors import UserError
from mmtk.hmm.gaussians import check_frames, new_block
from mmtk.search import token_passing, tokens
from mmtk.search.graph import Graph, frames_to_reach
from mmtk.search.options import Pruning
from mmtk.search.tokens import FRAME, LATTICE_BEAM, LIVE, NULLS, PERIOD, THRESHOLD, Task, Tokens, Workspace
from mmtk.search.traces import NO_TRACE, RECORDS, STEP, Traces, drop_dead_traces, list_path, new_traces

MOST_TOKENS = 1 << 23
MOST_TRACES = 1 << 26
_TRACES_FOR_A_TOKEN = 16
_STAGGER = 112
_PLENTY_OF_TRACES, _LEAST_LATTICE_SCALES = 500_000, 3.0


class Step(NamedTuple):
    """A record on a path, as `Traces` describes it."""

    node: int
    frame: int
    score: float
    lead: float = 0.0


# Far quicker than the class's own constructor.
_as_step: Callable[[tuple[Any, ...]], Step] = partial(tuple.__new__, Step)


class Search:
    """For one thread at a time. Between utterances, `task` may change its Gaussians, weights or bias.

    Between blocks, it may change the steps of its bias alone.
    """

    def __init__(self, task: Task, token_capacity: int = 1 << 12, trace_capacity: int = 1 << 16) -> None:
        self.task = task
        self._block = new_block(task.gaussians)
        self._work = Workspace(
            *_token_buffers(token_capacity),
            new_traces(trace_capacity),
            np.zeros(len(task.graph.senones), np.int32),
            np.full(len(task.graph.senones), -np.inf),
            np.zeros(len(task.language_model.backoff_targets) + token_capacity, np.int32),
            new_numbering(token_capacity),
            np.zeros(tokens.HISTOGRAM_BINS, np.int32),
            np.zeros(5, np.int64),
            np.zeros(2),
        )
        self._steps = _step_buffer(1 << 8)

    @property
    def traces(self) -> Traces:
        return self._work.traces

    @property
    def lattice_beam(self) -> float:
        """It may be narrower than was asked for."""
        return float(self._work.limits[LATTICE_BEAM])

    def begin(self, start: int, period: int = 1) -> None:
        live, counts = self._work.live, self._work.counts
        live.nodes[0], live.histories[0] = start, self.task.language_model.start
        live.traces[0], live.scores[0] = NO_TRACE, 0
        counts.fill(0)
        counts[LIVE], counts[PERIOD], self._work.limits[THRESHOLD], self.traces.counts[RECORDS] = 1, period, -np.inf, 0
        self._work.pairs.clear()

    def advance(self, frames: np.ndarray, pruning: Pruning) -> None:
        check_frames(self.task.gaussians, frames)
        if self._work.counts[FRAME] == 0:
            self._work.limits[LATTICE_BEAM] = pruning.lattice_beam
        while True:
            first = self._work.counts[FRAME]
            status = token_passing.advance(self.task, self._work, self._block, frames, pruning.beam, pruning.max_active)
            if status == tokens.DONE:
                return
            frames = frames[self._work.counts[FRAME] - first :]
            self._work.chain_heads.fill(0)
            if status == tokens.TOKENS_FULL:
                self._grow_tokens()
            elif status == tokens.HISTORIES_FULL:
                self._grow_histories()
            else:
                self._make_room_for_traces(stuck=self._work.counts[FRAME] == first)

    def arrivals(self, end: int) -> tuple[np.ndarray, np.ndarray]:
        """The last traces and the scores of the paths that are at a junction, without credit for unfinished phrases."""
        count, found = token_passing.list_arrivals(self.task, self._work, end), self._work.fresh
        return found.traces[:count].copy(), found.scores[:count].copy()

    def path_to(self, end: int) -> list[Step] | None:
        count, found = token_passing.list_arrivals(self.task, self._work, end), self._work.fresh
        return self._path(found.traces.item(found.scores[:count].argmax() if count > 1 else 0)) if count else None

    def leader(self) -> tuple[int, list[Step]] | None:
        """The state that the best path is in now, and its steps so far. Nothing, if no path is left."""
        live, count = self._work.live, self._work.counts[LIVE]
        if not count:
            return None
        best = live.scores[:count].argmax()
        return int(live.nodes[best]), self._path(int(live.traces[best]))

    def _path(self, last: int) -> list[Step]:
        while (length := list_path(self._work.traces, last, *self._steps[1:])) == FULL:
            self._steps = _step_buffer(4 * len(self._steps[0]))
        return list(map(_as_step, reversed(self._steps[0][:length].tolist())))

    def scores_at(self, ends: np.ndarray) -> np.ndarray:
        passed, count = self._work.passed, self._work.counts[NULLS]
        best = np.full(self.task.graph.null_count, -np.inf)
        np.maximum.at(best, passed.nodes[:count], passed.scores[:count])
        return np.asarray(best[ends])

    def best_path(
        self, frames: np.ndarray, start: int, end: int, pruning: Pruning, subject: str, period: int = 1
    ) -> list[Step]:
        """Widens the beam until a path ends. `subject` names the graph in the error if none can."""
        for attempt, wider in enumerate(pruning.widening()):
            self.begin(start, period)
            self.advance(frames, wider)
            if (path := self.path_to(end)) is not None:
                return path
            if attempt == 0:
                check_length(self.task.graph, start, end, len(frames), subject)
        raise UserError(f"no path through {subject} fits these {len(frames)} frames, even with no beam")

    def _grow_tokens(self) -> None:
        old = self._work.live
        if len(old.nodes) >= MOST_TOKENS:
            remedy = "narrow --beam, or remove any loop that gains score without taking time"
            raise UserError(f"the search needs more than {MOST_TOKENS:,} hypotheses in one frame", remedy=remedy)
        live, fresh, nulls, passed, word_ends = _token_buffers(4 * len(old.nodes))
        _copy(old, live)
        self._work = self._work._replace(live=live, fresh=fresh, nulls=nulls, passed=passed, word_ends=word_ends)

    def _grow_histories(self) -> None:
        pairs = new_numbering(4 * len(self._work.pairs.keys), self._work.pairs)
        chain_heads = np.zeros(len(self.task.language_model.backoff_targets) + len(pairs.keys), np.int32)
        self._work = self._work._replace(pairs=pairs, chain_heads=chain_heads)

    def _make_room_for_traces(self, stuck: bool) -> None:
        old = self.traces
        live = self._work.live.traces[: self._work.counts[LIVE]]
        lags, places = np.empty(len(old.nodes), np.float32), np.empty(len(old.nodes), np.int32)
        drop_dead_traces(old, live, self.lattice_beam, lags, places)
        # In loud noise nearly every path has a close rival. The nearest of those are plenty.
        least = _LEAST_LATTICE_SCALES * max(self.task.lm_scale, 1)
        while old.counts[RECORDS] > _PLENTY_OF_TRACES and least < self.lattice_beam < np.inf:
            self._work.limits[LATTICE_BEAM] *= 0.7
            drop_dead_traces(old, live, self.lattice_beam, lags, places)
        # A full buffer costs a frame, so it should last for many.
        is_small = len(old.nodes) < min(_TRACES_FOR_A_TOKEN * len(live), MOST_TRACES)
        if stuck or is_small or old.counts[RECORDS] > len(old.nodes) // 3:
            if len(old.nodes) >= MOST_TRACES:
                remedy = "narrow --beam, or split the recording"
                raise UserError("the search has too many paths to remember", remedy=remedy)
            self._work = self._work._replace(traces=new_traces(2 * len(old.nodes)))
            _copy(old, self.traces)


def check_length(graph: Graph, start: int, end: int, frame_count: int, subject: str) -> None:
    """Tells a recording that no beam can help from one that was pruned too hard."""
    needed = frames_to_reach(graph, start, [end]).get(end)
    if needed is None:
        raise UserError(f"no path leads through {subject}")
    if frame_count < needed:
        cause = f"too short for {subject}: it has {frame_count} frames, and at least {needed} are needed"
        raise UserError(cause, remedy="check that the two belong together")


def _token_buffers(capacity: int) -> tuple[Tokens, Tokens, Tokens, Tokens, Tokens]:
    # Columns that lay a whole number of pages apart would compete for the same few lines of the processor's cache.
    integers = np.empty((4, 4, capacity + _STAGGER), np.int32)[:, :, :capacity]
    scores = np.empty((5, capacity + _STAGGER))[:, :capacity]
    live, fresh, nulls, ends = (Tokens(own[0], own[1], own[2], scores[i], own[3]) for i, own in enumerate(integers))
    return live, fresh, nulls, nulls._replace(scores=scores[4]), ends


def _step_buffer(capacity: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    steps = np.empty((capacity, 1), STEP)
    return steps[:, 0], steps.view(np.int32), steps.view(float)


def _copy(old: tuple[np.ndarray, ...], new: tuple[np.ndarray, ...]) -> None:
    for source, target in zip(old, new, strict=True):
        target[: len(source)] = source
