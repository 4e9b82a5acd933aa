"""The workers of a Dask cluster. They must have this version of mmtk, and see the same files under the same names."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from mmtk import __version__
from mmtk.batch.parcels import pack, unpack
from mmtk.batch.runner import Item, Notes, Result, Submit
from mmtk.core.errors import UserError, excerpt
from mmtk.formats.json_text import read_json

try:
    import distributed
except ImportError:
    raise UserError("--scheduler needs Dask", remedy="install mmtk with its extra: pip install '.[cluster]'") from None

_CONNECTING_SECONDS, _COUNTING_SECONDS = 10, 2.0
_REMEDY = "give the tcp://HOST:PORT that `dask scheduler` printed, or the file of its --scheduler-file"


class Cluster:
    """Tasks keep nothing on the workers that cannot be fetched again, so any worker may leave or join at any time."""

    def __init__(self, client: Any, say: Callable[[str], None]) -> None:
        self._client, self._say = client, say
        self._count, self._counted_at = 0, -_COUNTING_SECONDS

    @property
    def count(self) -> int:
        """Of the workers' threads."""
        if time.monotonic() > self._counted_at + _COUNTING_SECONDS:
            with _explaining():
                if not self._client.nthreads():
                    self._say("waiting for a worker to join the cluster")
                    self._client.wait_for_workers(1)
                self._count, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
        return max(self._count, 1)

    @contextmanager
    def running(self, function: Callable[[Item], Result]) -> Iterator[Submit[Item, Result]]:
        # The function holds the model, so the scheduler keeps it for each worker to fetch once. As a task's dependency
        # it would draw all tasks to the workers that had it already.
        key, (parcel, notes), folder = f"mmtk-{os.urandom(12).hex()}", pack(function), os.getcwd()

        def submit(item: Item) -> Callable[[], Result]:
            with _explaining():
                future = self._client.submit(_work, __version__, folder, key, pack(item)[0], pure=False)

            def wait() -> Result:
                with _explaining():
                    (result, added, error), _ = unpack(future.result())
                if error:
                    raise error
                for own, more in zip(notes, added, strict=True):
                    own += more
                return result

            return wait

        with _explaining():
            self._client.set_metadata(key, parcel)
        try:
            yield submit
        finally:
            with suppress(UserError), _explaining():
                self._client.set_metadata(key, None)


@contextmanager
def connect(address: str, say: Callable[[str], None]) -> Iterator[Cluster]:
    """The address may be the path of a scheduler file."""
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        address = address if ":" in address and not os.path.isfile(address) else str(read_json(address)["address"])
        distributed.comm.addressing.get_address_host_port(address)
    except (UserError, OSError, ValueError, LookupError, TypeError):
        raise UserError(f"{excerpt(address)} is neither an address nor a scheduler file", remedy=_REMEDY) from None
    try:
        client = distributed.Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)  # type: ignore
    except (OSError, RuntimeError) as error:
        raise UserError(f"no Dask scheduler answers at {address} ({error})", remedy=_REMEDY) from None
    with client:
        yield Cluster(client, say)


@contextmanager
def _explaining() -> Iterator[None]:
    """The work's own errors come back as results, so what is caught here is the cluster's."""
    try:
        yield
    except distributed.KilledWorker:
        raise UserError("one task killed worker after worker", remedy="give the workers more memory") from None
    except ImportError as error:
        raise UserError(f"the cluster lacks {error.name}", remedy="start it from mmtk's environment") from None
    except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
        raise UserError(f"the connection to the scheduler was lost ({error})", remedy="run the command again") from None


class _Folder:
    """A process has one working folder, so tasks from a command in another wait for their turn."""

    def __init__(self) -> None:
        self._path, self._users, self._changed = "", 0, threading.Condition()

    @contextmanager
    def entered(self, path: str) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._users or self._path == path)
            if not os.path.isdir(path):
                raise UserError("a worker cannot see this folder", path=path, remedy="work on a shared file system")
            os.chdir(path)
            self._path, self._users = path, self._users + 1
        try:
            yield
        finally:
            with self._changed:
                self._users -= 1
                self._changed.notify_all()


_folder, _fetching = _Folder(), threading.Lock()


def _work(version: str, folder: str, key: str, item: bytes) -> bytes:
    """On a worker. Gives the result, the new notes, and the error that stopped it."""
    try:
        if version != __version__:
            raise UserError(f"a worker has mmtk {__version__}, and this is {version}", remedy="install the same")
        with _folder.entered(folder):
            with _fetching:
                function, notes = _fetched(key)
            result = function(unpack(item)[0])
        with _fetching:
            added = [[own.pop(0) for _ in range(len(own))] for own in notes]
        return pack((result, added, None))[0]
    except (UserError, OSError, MemoryError) as error:
        return pack((None, None, error))[0]


@lru_cache(3)
def _fetched(key: str) -> tuple[Callable[[Any], Any], list[Notes[Any]]]:
    if (parcel := distributed.get_client().get_metadata(key, None)) is None:  # type: ignore[no-untyped-call]
        raise UserError("the command has ended")
    return unpack(parcel)
