"""Runs work on all cores or on a cluster, with results in a fixed order, and carries on past utterances that fail."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from mmtk.core.errors import UserError

if TYPE_CHECKING:
    from mmtk.batch.scratch import Scratch

_BURST_BYTES = 1 << 20
_LARGEST_CHUNK = 128
_CHUNKS_WANTED = 16


class Identified(Protocol):
    @property
    def id(self) -> str: ...


Item = TypeVar("Item")
Utterance = TypeVar("Utterance", bound=Identified)
Result = TypeVar("Result")
# Starts the work on an item, and gives what waits for its result.
Submit = Callable[[Item], Callable[[], Result]]


class Workers(Protocol):
    @property
    def count(self) -> int: ...

    def running(self, function: Callable[[Item], Result]) -> AbstractContextManager[Submit[Item, Result]]: ...


class Notes(list[Item]):
    """The one thing that work may change: what a cluster's workers append to it comes back with their results."""


class Threads:
    def __init__(self, count: int) -> None:
        self.count = count

    @contextmanager
    def running(self, function: Callable[[Item], Result]) -> Iterator[Submit[Item, Result]]:
        if self.count == 1:
            yield lambda item: partial(function, item)
            return
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(self.count)
        try:
            yield lambda item: pool.submit(function, item).result
        finally:
            # Chunks under way may take minutes, and an interrupted process dies next.
            pool.shutdown(wait=not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_bursts(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[Item]:
    """Makes many small items before it hands any on. Between searches, each would find the processor's caches cold."""
    burst, size = list[Item](), 0
    for item in items:
        burst.append(item)
        if (size := size + size_of(item)) > _BURST_BYTES:
            yield from burst
            burst, size = [], 0
    yield from burst


def attempt(function: Callable[[Item], Result], item: Item) -> Result | UserError:
    try:
        return function(item)
    except UserError as error:
        return error


class Batch:
    """On a cluster, a function runs on a copy of all that it refers to, and may run twice for one item."""

    def __init__(self, name: str = "mmtk", jobs: int = 1) -> None:
        self.name, self.jobs = name, jobs
        self.cluster: Workers | None = None
        self.failed: dict[str, UserError] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "cluster": None, "jobs": 1}

    @property
    def worker_count(self) -> int:
        return self.cluster.count if self.cluster else self.jobs

    @cached_property
    def scratch(self) -> Scratch:
        from mmtk.batch.scratch import Scratch

        return Scratch()

    def say(self, message: str) -> None:
        clear_progress = "\r\x1b[K" if sys.stderr.isatty() else ""
        print(f"{clear_progress}{self.name}: {message}", file=sys.stderr)

    def fail(self, utterance: str, error: UserError) -> None:
        if utterance not in self.failed:
            self.failed[utterance] = error
            self.say(f"error: {utterance}: {error}")

    def passing(self, check: Callable[[Utterance], object], utterances: Iterable[Utterance]) -> list[Utterance]:
        """Those for which the check raised no UserError. It runs in this thread, as suits a quick one."""
        return [utterance for utterance, _ in self._sifted((u, attempt(check, u)) for u in utterances)]

    def each(
        self, function: Callable[[Utterance], Result], utterances: Sequence[Utterance]
    ) -> Iterator[tuple[Utterance, Result]]:
        """The utterances for which the function raised no UserError, in their order, each with its result."""
        chunks = _CHUNKS_WANTED * self.worker_count
        return self.each_chunk(lambda chunk: [attempt(function, utterance) for utterance in chunk], utterances, chunks)

    def each_chunk(
        self,
        function: Callable[[Sequence[Utterance]], Sequence[Result | UserError]],
        utterances: Sequence[Utterance],
        chunks_wanted: int = _CHUNKS_WANTED,
    ) -> Iterator[tuple[Utterance, Result]]:
        """Like `each`, for work that is quicker on several utterances at once."""
        size = min(_LARGEST_CHUNK, -(-len(utterances) // chunks_wanted)) or 1
        chunks = [utterances[first : first + size] for first in range(0, len(utterances), size)]
        outcomes = (outcome for chunk in self.map(function, chunks) for outcome in chunk)
        return self._sifted(zip(self.progress(utterances, "file"), outcomes, strict=True))

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Results in order. Only a few are made ahead, so that they do not pile up in memory."""
        workers: Workers = self.cluster or Threads(max(1, min(self.jobs, len(items))))
        pending: deque[Callable[[], Result]] = deque()
        with workers.running(function) as submit:
            for item in items:
                pending.append(submit(item))
                if len(pending) > 2 * workers.count + 1:
                    yield pending.popleft()()
            while pending:
                yield pending.popleft()()

    def progress(self, items: Sequence[Item], unit: str) -> Iterable[Item]:
        if len(items) < 2 or not sys.stderr.isatty():
            return items
        from tqdm import tqdm

        shown: Iterable[Item] = tqdm(items, self.name, unit=unit, leave=False, delay=0.5)
        return shown

    def _sifted(self, outcomes: Iterable[tuple[Utterance, Result | UserError]]) -> Iterator[tuple[Utterance, Result]]:
        for utterance, outcome in outcomes:
            if isinstance(outcome, UserError):
                self.fail(utterance.id, outcome)
            else:
                yield utterance, outcome
