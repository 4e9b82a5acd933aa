"""HTK's command lines and configuration: flags first, then arguments, then those of the -S script."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from typing import NamedTuple

from mmtk import __version__
from mmtk.batch.ending import exit_status
from mmtk.batch.output import Outputs
from mmtk.batch.runner import Batch, available_cores
from mmtk.core.errors import UserError, excerpt
from mmtk.formats.config import Entry, Setting, read_entries
from mmtk.formats.text import escape_non_ascii, parse_number, read_text, split_fields
from mmtk.htk.usage import format_configuration, format_usage

# A flag's arguments, then two spaces and what it does. s is a text, i a whole number, f a number, and m a mask.
Flags = Mapping[str, str]
_ANYWHERE = {
    "A": "  print the command line",
    "C": "s  read a config file",
    "D": "  print the configuration",
    "S": "s  read more arguments from a script file",
    "V": "  print the version",
}
_TRACE = {"T": "i  trace flags"}
LABEL_FLAGS = {
    "G": "s  format of label files: HTK or TIMIT",
    "I": "s  load a master label file",
    "L": "s  folder of label files",
    "X": "s  extension of label files [lab]",
}
DATA_FLAGS = {"F": "s  format of data files"}
MODEL_FLAGS = {"B": "  save models in binary", "H": "s  load a model file", "M": "s  folder for new model files"}
MODEL_FILE_FLAGS = {"d": "s  folder of single model files", "x": "s  their extension"}
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_TRUTHS = {"T": True, "TRUE": True, "F": False, "FALSE": False}
_FALSE, _TRUE = ("F", "FALSE"), ("T", "TRUE")
# Settings that would change a result, with the values that leave it as it is. The front end has a list of its own.
_UNSUPPORTED = {
    "ALIGNMODELMMF": (), "ALIGNHMMLIST": (), "CFWORDBOUNDARY": _TRUE, "INPUTXFORM": (), "KEEPDISTINCT": _FALSE,
    "MATTRANFN": (), "RAWMITFORMAT": _FALSE, "SAVESPKRMODELS": _FALSE, "STRIPTRIPHONES": _FALSE, "TRANSALT": ("0",),
    "TRANSLEV": ("0",), "UPDATEMODE": (), "USELEAFSTATS": _TRUE, "V1COMPAT": _FALSE, "VARFLOORPERCENTILE": ("0", "0.0"),
    "VQTABLE": (), "TARGETLABEL": ("HTK",),
}  # fmt: skip


class MisuseError(UserError):
    """The command line itself is wrong."""


class Tool(NamedTuple):
    arguments: str  # those in brackets may be missing
    flags: Flags
    run: Callable[["Command"], None]
    example: str

    @property
    def all_flags(self) -> Flags:
        return {**self.flags, **_ANYWHERE, **_TRACE}

    @property
    def least(self) -> int:
        return sum(not name.startswith("[") for name in self.arguments.split())


class Command(Batch):
    def __init__(self, name: str, tool: Tool, words: list[str]) -> None:
        jobs = os.environ.get("MMTK_JOBS", "")
        super().__init__(name, (jobs.isdecimal() and int(jobs)) or available_cores())
        self.outputs, self._flags = Outputs(), tool.all_flags
        self.outputs.watch()
        self._given: dict[str, list[list[str]]] = {}
        self.arguments: list[str] = []
        waiting = words[::-1]
        while waiting:
            word = waiting.pop()
            if _is_flag(word) and (not self.arguments or word[1:] in _ANYWHERE):
                self._given.setdefault(word[1:], []).append(self._take(word, waiting))
            else:
                self.arguments.append(word)
        for script in self.texts("S"):
            self.arguments += [field for line in read_text(script).split("\n") for field in split_fields(line)]
        paths = [*filter(None, [os.environ.get("HCONFIG")]), *self.texts("C")]
        self.entries: list[Entry] = [entry for path in paths for entry in read_entries(path)]
        for _, key, (value, path, line) in self.entries:
            if key.endswith("FILTER") or value.upper() not in _UNSUPPORTED.get(key, [value.upper()]):
                raise UserError(f"{key} = {value} is not supported", path=path, line=line, remedy="remove the line")
        self.trace = self.integer("T", int(self.amount("TRACE", 0)))

    def _take(self, flag: str, waiting: list[str]) -> list[str]:
        if flag[1:] not in self._flags:
            raise MisuseError(f"{flag} is not supported", remedy=f"run {self.name} alone to see its flags")
        needed, _, optional = self._flags[flag[1:]].partition("  ")[0].partition("[")
        taken = []
        for kind in needed.split():
            if not waiting or (kind in "if" and not _fits(kind, waiting[-1])):
                wanted = {"i": "a whole number", "f": "a number"}.get(kind, "an argument")
                raise MisuseError(f"{flag} needs {wanted}" + (f", not {excerpt(waiting[-1])}" if waiting else ""))
            taken.append(waiting.pop())
        for kind in optional.rstrip("]").split():
            # A file after -J DIR is an argument, and no extension.
            if not waiting or not _fits(kind, waiting[-1]) or (kind == "s" and taken and os.path.isfile(waiting[-1])):
                break
            taken.append(waiting.pop())
        return taken

    def has(self, flag: str) -> bool:
        return flag in self._given

    def every(self, flag: str) -> list[list[str]]:
        return self._given.get(flag, [])

    def values(self, flag: str) -> list[str]:
        """Of its last use."""
        return self._given.get(flag, [[]])[-1]

    def texts(self, flag: str) -> list[str]:
        return [values[0] for values in self.every(flag)]

    def text(self, flag: str, default: str = "") -> str:
        return next(iter(self.values(flag)), default)

    def number(self, flag: str, default: float, low: float = 0, high: float = 1e15) -> float:
        value = float(self.text(flag) or default)
        if self.has(flag) and not low <= value <= high:
            raise MisuseError(f"-{flag} needs a number from {low:g} to {high:g}, not {value:g}")
        return value

    def integer(self, flag: str, default: int, low: int = 0) -> int:
        return int(self.number(flag, default, low))

    def letters(self, flag: str, known: str, default: str = "") -> str:
        if unknown := set(self.text(flag)) - set(known):
            raise MisuseError(f"-{flag} {min(unknown)} is not supported", remedy=f"choose from {known}")
        return self.text(flag, default)

    def config(self, *modules: str) -> dict[str, Setting]:
        """What is set for all, for these modules and for the tool. Each of these overrides those before it."""
        ranks = ["", *modules, self.name.upper()]
        return {name: setting for rank in ranks for module, name, setting in self.entries if module == rank}

    def setting(self, name: str, default: str, *modules: str) -> str:
        return self.config(*modules).get(name, Setting(default)).value

    def switch(self, name: str, default: bool, *modules: str) -> bool:
        value, path, line = self.config(*modules).get(name, Setting("FT"[default]))
        if value.upper() not in _TRUTHS:
            raise UserError(f"{name} should be T or F, not {excerpt(value)}", path=path, line=line)
        return _TRUTHS[value.upper()]

    def amount(self, name: str, default: float, *modules: str) -> float:
        value, path, line = self.config(*modules).get(name, Setting(str(default)))
        try:
            return parse_number(value, name)
        except UserError as error:
            raise error.at(path or "", line) from None

    def note(self, line: str) -> None:
        """A line of the basic trace."""
        if self.trace & 1:
            print(line)

    def warn(self, message: str) -> None:
        sys.stdout.flush()
        self.say(f"warning: {message}")

    def escaped(self, text: str) -> str:
        return text if text.isascii() or self.switch("NONUMESCAPES", False, "HSHELL") else escape_non_ascii(text)

    def write(self, path: str, text: str, in_place: bool = False) -> None:
        """`in_place` is for the files that HTK's scripts read and write under one name."""
        self.outputs.allow_update([path] * in_place)
        self.outputs.write(path, self.escaped(text))


def _is_flag(word: str) -> bool:
    return word[:1] == "-" and word[1:2].isalpha()


def _fits(kind: str, word: str) -> bool:
    if kind in "if":
        return _NUMBER.fullmatch(word) is not None and (kind == "f" or float(word) % 1 == 0)
    return not _is_flag(word) and (kind == "s" or "%" in word)


def file_name(path: str, folder: str = "", extension: str = "") -> str:
    """With another folder and another extension, where those are given."""
    own_folder, slash, name = path.rpartition("/")
    name = f"{name.rpartition('.')[0] or name}.{extension}" if extension else name
    return f"{folder.rstrip('/')}/{name}" if folder else own_folder + slash + name


def run_tool(name: str, tool: Tool, words: list[str]) -> int:
    def work() -> int:
        command = Command(name, tool, [] if words == ["--help"] else words)
        if command.has("A"):
            print(name, *words, "\n")
        if command.has("V"):
            print(f"\nHTK Version Information\n{name} as in HTK 3.4.1, by mmtk {__version__}\n")
        if command.has("D"):
            print(format_configuration(command.entries))
        if not command.arguments and not any(map(command.has, tool.flags)) and not command.has("S"):
            print(end="" if command.has("V") else format_usage(name, tool) + "\n")
        elif len(command.arguments) < tool.least:
            raise MisuseError(f"expected {tool.arguments} after the flags")
        else:
            tool.run(command)
        return 0

    return exit_status(work, Batch(name).say, lambda error: 2 if isinstance(error, MisuseError) else 1)
