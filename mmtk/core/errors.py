"""The one exception that users see, and help in wording it."""

from collections.abc import Iterable

from mmtk.core.near_names import NearNames


class UserError(Exception):
    """A problem that the user can fix. Tools print it without a traceback."""

    def __init__(self, cause: str, *, path: str | None = None, line: int | None = None, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.path, self.line, self.remedy = cause, path, line, remedy

    def at(self, path: str, line: int | None = None) -> "UserError":
        """Adds the place, unless the code that raised the error knew it already."""
        if self.path is None:
            self.path, self.line = path, self.line or line
        return self

    def __str__(self) -> str:
        path = "standard input" if self.path == "-" else self.path
        place = "" if path is None else f"{path}:{self.line}: " if self.line else f"{path}: "
        return f"{place}{self.cause}" + (f"; {self.remedy}" if self.remedy else "")


def from_os_error(error: OSError) -> UserError:
    cause = error.strerror or str(error)
    return UserError(cause[:1].lower() + cause[1:], path=None if error.filename is None else str(error.filename))


def nearest(name: str, known: Iterable[str]) -> str:
    """For one look-up. Keep a `NearNames` for many."""
    return NearNames(known).remark(name)


def listing(names: Iterable[str], most: int = 10) -> str:
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def excerpt(text: str) -> str:
    """Quotes a user's text for a message, with control characters made visible."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"
