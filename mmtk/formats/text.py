"""Reading bytes and text, and HTK's rules for quoting the fields of a line."""

import io
import os
import re
import sys
import unicodedata
from collections.abc import Iterator
from importlib import import_module

from mmtk.core.errors import UserError, excerpt
from mmtk.core.faults import carry_on

LARGEST_FILE = 8 << 30
# A packed file may unpack to this size, or else to so many times its own. Real exports reach 85.
ALWAYS_UNPACKED, MOST_GROWTH = 64 << 20, 300
COMPRESSION_MODULES = {".gz": "gzip", ".xz": "lzma", ".bz2": "bz2"}

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_ANY_NOISE = 1e9
_FIELD = re.compile(r""""((?:[^"\\]|\\.)*)"(?!\S)|'((?:[^'\\\s]|\\.)+)'(?!\S)|((?:[^\s\\]|\\.?)+)""")
_ESCAPE = re.compile(r"((?:\\[0-3][0-7][0-7])+)|\\(.)")
_JOINING_SPACE = re.compile(r"(?<=\S)[^\S \t\n\r\f\v]+(?=\S)")
_NEEDS_QUOTING = re.compile(r"""^["']|[\s\\]|^$""")


def read_bytes(path: str) -> bytes:
    """A whole file, unpacked if its name says that it is compressed. "-" is standard input."""
    if path == "-":
        return sys.stdin.buffer.read()
    with open(path, "rb", buffering=0) as stream:
        if os.fstat(stream.fileno()).st_size > LARGEST_FILE:
            raise UserError(f"is larger than {LARGEST_FILE >> 30} GiB", path=path, remedy="split it")
        data = stream.readall()
    module = COMPRESSION_MODULES.get(path[path.rfind(".") :].lower())
    return data if module is None else _unpack(data, module, path)


def _unpack(data: bytes, module: str, path: str) -> bytes:
    """In pieces, so that a small file cannot fill the memory before it is refused."""
    unpacked, most = io.BytesIO(), min(max(MOST_GROWTH * len(data), ALWAYS_UNPACKED), LARGEST_FILE)
    with import_module(module).open(io.BytesIO(data)) as stream:
        while unpacked.tell() <= most:
            try:
                piece = stream.read(1 << 20)
            except Exception as error:  # Each of the three modules has its own.
                raise UserError(f"cannot be unpacked ({error})", path=path) from error
            if not unpacked.write(piece):
                return unpacked.getvalue()
    cause = f"unpacks from {len(data):,} bytes to more than {most >> 20:,} MiB"
    raise UserError(cause, path=path, remedy="unpack it first if that is right")


def decode(data: bytes, path: str | None = None) -> str:
    from charset_normalizer import from_bytes

    # Labels and grammars look like noise to the library, and its ranking takes UTF-8's ° for two letters.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=_ANY_NOISE, preemptive_behaviour=False)
    text = str(min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default="\0"))
    if "\0" in text:
        raise UserError("is not text in UTF-8, UTF-16 or Windows-1252", path=path)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: str) -> str:
    return decode(read_bytes(path), path)


def normalise_words(text: str, path: str) -> str:
    """Makes equal words equal strings, and refuses spaces that may or may not be meant to part two words."""
    if text.isascii():
        return text
    text = unicodedata.normalize("NFC", text.replace("\ufeff", ""))
    line, counted = 1, 0
    for found in _JOINING_SPACE.finditer(text):
        space, line, counted = found[0][0], line + text.count("\n", counted, found.start()), found.start()
        cause = f"two words are joined by U+{ord(space):04X} {unicodedata.name(space, '')}".rstrip()
        remedy = "replace it with a plain space, or with _ to keep them as one"
        carry_on(UserError(cause, path=path, line=line, remedy=remedy))
    return text


def read_words(path: str) -> str:
    return normalise_words(read_text(path), path)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold anything, stripped."""
    return ((number, line) for number, line in enumerate(map(str.strip, text.split("\n")), 1) if line)


def split_fields(line: str) -> list[str]:
    """A quote that is not closed at the end of a field is an ordinary character, as in 'em."""
    if '"' not in line and "'" not in line and "\\" not in line:
        return line.split()
    return [unescape("".join(groups)) for groups in _FIELD.findall(line)]


def unescape(field: str) -> str:
    return unicodedata.normalize("NFC", _ESCAPE.sub(_unescaped, field)) if "\\" in field else field


def _unescaped(match: re.Match[str]) -> str:
    return match[2] or decode(bytes(int(code, 8) for code in match[1].split("\\")[1:]))


def quote(field: str, always: bool = False) -> str:
    if not always and not _NEEDS_QUOTING.search(field):
        return field
    return '"' + field.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\012").replace("\r", "\\015") + '"'


def escape_non_ascii(text: str) -> str:
    """For programs that read only ASCII, as HTK itself writes."""
    return re.sub(r"[^\0-\x7f]", lambda found: "".join(f"\\{byte:o}" for byte in found[0].encode()), text)


def parse_number(field: str, what: str) -> float:
    try:
        value = float(field)
    except ValueError:
        value = float("nan")
    if not abs(value) < float("inf"):
        raise UserError(f"{what} should be a number, not {excerpt(field)}")
    return value


def utterance_id(path: str) -> str:
    """A file's name without its folder and extension."""
    path = path.rstrip("/")
    name = path[max(path.rfind("/"), path.rfind("\\")) + 1 :]
    stem, _, suffix = name.rpartition(".")
    name = stem if "." in stem and f".{suffix.lower()}" in COMPRESSION_MODULES else name
    stem = name.rpartition(".")[0] or name
    return stem if stem.isascii() else unicodedata.normalize("NFC", stem)
