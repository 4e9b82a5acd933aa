"""Reading on past a bad line, so that one run can report them all.

A reader hands each fault to `carry_on`. That raises it, unless the caller is collecting faults.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mmtk.core.errors import UserError, from_os_error

_MOST_TOGETHER = 10
_collection: ContextVar[list[UserError] | None] = ContextVar("faults", default=None)


def carry_on(fault: UserError) -> None:
    """If this returns, the reader should leave out what was wrong and go on."""
    if (faults := _collection.get()) is None:
        raise fault from None
    faults.append(fault.with_traceback(None))


def refuse(faults: Iterable[UserError]) -> None:
    """For a reader that can find further faults, but can give no result if there are any."""
    last = None
    for last in faults:
        carry_on(last)
    if last is not None:
        raise last


@contextmanager
def collected_faults() -> Iterator[list[UserError]]:
    """The faults that readers in this thread carry on from, and the one that ends the block, if one does."""
    faults: list[UserError] = []
    token = _collection.set(faults)
    try:
        yield faults
    except OSError as error:
        faults.append(from_os_error(error))
    except UserError as error:
        if error not in faults[-1:]:
            faults.append(error)
    finally:
        _collection.reset(token)


@contextmanager
def faults_together() -> Iterator[None]:
    """Raises the faults of a block as one error, at its end, unless they are being collected already."""
    if _collection.get() is not None:
        yield
        return
    with collected_faults() as faults:
        yield
    if len(faults) == 1:
        raise faults[0]
    if faults:
        lines = [f"{len(faults):,} faults", *map(str, faults[:_MOST_TOGETHER])]
        raise UserError("\n  ".join(lines + ["mm-check lists the rest"] * (len(faults) > _MOST_TOGETHER)))
