"""The tokens of an HTK model file. In a binary file, `:` and a byte stand for a keyword, and its numbers are binary."""

import re
import struct
import unicodedata
from array import array
from collections.abc import Callable, Container
from functools import partial

import numpy as np

from mmtk.core.errors import UserError, excerpt
from mmtk.formats.mmf_components import BINARY_CODES, Components, TextComponents, binary_components
from mmtk.formats.text import decode, split_fields

# Below this many bytes, loading a kernel takes longer than it saves.
SMALLEST_BULK = 200_000
END = "the end of the file"
_KEYWORDS = {code: f"<{name}>" for name, code in BINARY_CODES.items()}
_TOKEN = re.compile(rb"\s*(?:(~[a-zA-Z]|<[\w ]+>)|:(.)|(\S{1,40})|\Z)", re.DOTALL)
_NAME = re.compile(rb'\s*("(?:[^"\\]|\\.)*"|[^\s<]+)')
_PLAIN_NAME = re.compile(rb'"([\w+.-]+)"')
_TIED_STATE = re.compile(rb'(?:<STATE> |:\x0f)(\d\d?|\0.)\n?~s "([\w+.-]+)"\n?', re.DOTALL)
_TIED_HMM = re.compile(
    rb'\n?(?:<BEGINHMM>\n<NUMSTATES> |:\0:\x04)(\d\d?|\0.)\n?((?:(?:<STATE> \d\d?\n|:\x0f\0.)~s "[\w+.-]+"\n?)++)'
    rb'~t "([\w+.-]+)"(?:\n<ENDHMM>|:\x02)',
    re.DOTALL,
)
_TILDE = ord("~")
_TEXT_NUMBERS = re.compile(rb"[^<~:]*")


class Scanner:
    def __init__(self, data: bytes, path: str) -> None:
        # Only a binary file has a zero byte without being UTF-16.
        self.binary = b"\0" in data and data.lstrip().startswith(b"~") and data[1:2] != b"\0"
        self.data, self.path = data if self.binary else decode(data, path).encode(), path
        self._position = 0
        self._binary_numbers = False
        self._pending_numbers: list[bytes] = []
        # The token that was last looked at: where the look began, the token, its end, and whether it is binary.
        self._ahead = (-1, END, 0, False)
        self._in_bulk: Callable[[int, int, int], Components | None] | None = None
        if self.binary or len(data) >= SMALLEST_BULK:
            self._in_bulk = partial(binary_components, data) if self.binary else TextComponents(self.data)

    def peek(self) -> str:
        """The next keyword in upper case, or macro type in lower case."""
        if self._ahead[0] != self._position:
            self._look_ahead()
        return self._ahead[1]

    def accept(self, token: str) -> bool:
        if self.peek() != token:
            return False
        _, _, self._position, self._binary_numbers = self._ahead
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(token)

    def name(self) -> str:
        found = _NAME.match(self.data, self._position)
        if found is None:
            raise self.unexpected("a name")
        self._position = found.end()
        return _name(found[1], self.path)

    def integers(self, count: int, low: int, high: int) -> list[int]:
        return [self.integer(low, high) for _ in range(count)]

    def integer(self, low: int, high: int) -> int:
        value = self.number(">h")
        if not low <= value <= high or value % 1:
            raise self.error(f"expected a whole number from {low} to {high}, not {value:g}")
        return int(value)

    def number(self, binary_type: str = ">f") -> float:
        try:
            if not self._binary_numbers:
                return float(self._fields(1)[0])
            value = struct.unpack_from(binary_type, self.data, self._position)[0]
        except (ValueError, struct.error):
            raise self.error("expected a number before this") from None
        self._position += struct.calcsize(binary_type)
        return value

    def floats(self, count: int) -> np.ndarray:
        try:
            if not self._binary_numbers:
                return np.frombuffer(array("f", list(map(float, self._fields(count)))), np.float32)
            values = np.frombuffer(self.data, ">f4", count, self._position)
        except ValueError:
            raise self.error(f"expected {count} numbers before this") from None
        self._position += 4 * count
        return values.astype(np.float32)

    def plain_components(self, size: int, width: int) -> Components | None:
        """Reads a whole mixture, if that can be done in bulk."""
        found = self._in_bulk(self._position, size, width) if self._in_bulk and not self._pending_numbers else None
        self._position = found.end if found else self._position
        return found

    def tied_hmm(self, states: Container[str], matrices: Container[str]) -> tuple[list[str], str] | None:
        """Reads a whole HMM if it is only references to known macros, as in a tied set, and gives their names."""
        found = _TIED_HMM.match(self.data, self._position)
        if found is None:
            return None
        parts = _TIED_STATE.findall(found[2])
        numbers = [int(field) if field[0] else field[1] for field in (*(index for index, _ in parts), found[1])]
        names, matrix = [name.decode() for _, name in parts], found[3].decode()
        if numbers != list(range(2, len(parts) + 3)) or matrix not in matrices or not all(n in states for n in names):
            return None
        self._position = found.end()
        return names, matrix

    def error(self, cause: str, remedy: str = "") -> UserError:
        if self.binary:
            return UserError(f"at byte {self._position}, {cause}", path=self.path, remedy=remedy)
        line = self.data.count(b"\n", 0, len(self.data) - len(self.data[self._position :].lstrip())) + 1
        return UserError(cause, path=self.path, line=line, remedy=remedy)

    def unexpected(self, wanted: str) -> UserError:
        remedy = "mmtk reads continuous HMMs with diagonal covariances, and no durations or transforms"
        return self.error(f"expected {wanted}, not {self.peek()}", "" if self.peek() == END else remedy)

    def _look_ahead(self) -> None:
        if self._pending_numbers:
            raise self.error("there are more numbers before this than their keyword promised")
        found = _TOKEN.match(self.data, self._position)
        assert found is not None, "the pattern's alternatives cover all input"
        text, code, other = found.groups()
        if text:
            token = (text.lower() if text[0] == _TILDE else text.upper()).decode()
        elif code:
            token = _KEYWORDS.get(code[0]) or f"binary keyword {code[0]}"
        else:
            token = excerpt(other.decode(errors="replace")) if other else END
        self._ahead = (self._position, token, found.end(), code is not None)

    def _fields(self, count: int) -> list[bytes]:
        if not self._pending_numbers and (run := _TEXT_NUMBERS.match(self.data, self._position)):
            self._pending_numbers, self._position = run[0].split(), run.end()
        if len(self._pending_numbers) < count:
            raise ValueError
        taken = self._pending_numbers[:count]
        del self._pending_numbers[:count]
        return taken


def _name(field: bytes, path: str) -> str:
    plain = _PLAIN_NAME.fullmatch(field)
    return plain[1].decode() if plain else "".join(split_fields(unicodedata.normalize("NFC", decode(field, path))))
