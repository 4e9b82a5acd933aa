"""Locks a descriptor that the shell has open, as flock(1) would: not every system has that program."""

import fcntl
import signal
import sys
from contextlib import suppress

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    descriptor, message = int(sys.argv[1]), sys.argv[2]
    # Some cluster file systems have no locks.
    with suppress(OSError):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(message, file=sys.stderr)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
