"""How a tool ends when something stops it: an error, a closed pipe or a signal."""

import errno
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from mmtk.core.errors import UserError, from_os_error
from mmtk.core.partials import abandon_all

_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_STOPS = {signal.SIGINT: "interrupted", signal.SIGTERM: "terminated", signal.SIGHUP: "hung up"}


def exit_status(
    work: Callable[[], int], say: Callable[[str], None], status_of: Callable[[Exception], int] = lambda _: 1
) -> int:
    """That of the work, or of the error that ended it, which is then said."""
    with _dying_by_signals(say):
        try:
            status = work()
            sys.stdout.flush()
            return status
        except (UserError, OSError, MemoryError) as error:
            _flush_or_discard()
            if isinstance(error, BrokenPipeError):
                return 128 + signal.SIGPIPE
            if isinstance(error, OSError) and error.errno in _FULL:
                # Errors of our own files come with their names.
                error.filename = error.filename or "standard output"
            with suppress(OSError):
                say(f"error: {from_os_error(error) if isinstance(error, OSError) else str(error) or 'out of memory'}")
            _flush_or_discard()
            return status_of(error)


def _flush_or_discard() -> None:
    """A stream that cannot be written would fail again when Python ends."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def _dying_by_signals(say: Callable[[str], None]) -> Iterator[None]:
    """A signal unwinds the work, and then kills the process: only that makes a shell leave its loop."""
    received: list[signal.Signals] = []

    def die() -> None:
        abandon_all()
        with suppress(OSError, RuntimeError):
            say(_STOPS[received[0]])
        signal.signal(received[0], signal.SIG_DFL)
        signal.raise_signal(received[0])

    def stop(number: int, _: object) -> None:
        received.append(signal.Signals(number))
        if len(received) > 1:
            die()
        raise KeyboardInterrupt

    def swallowed(unraisable: Any) -> None:
        # No exception leaves a callback or a finaliser, and the compiler has many of both.
        die() if received else earlier_hook(unraisable)

    # nohup and a shell's background jobs ask for some signals to be ignored.
    earlier = {n: signal.signal(n, stop) for n in _STOPS if signal.getsignal(n) != signal.SIG_IGN}
    earlier_hook, sys.unraisablehook = sys.unraisablehook, swallowed
    try:
        yield
    except BaseException:
        if received:
            die()
        raise
    finally:
        sys.unraisablehook = earlier_hook
        for number, handler in earlier.items():
            signal.signal(number, handler)
