"""Writes HTK's master macro files (MMFs) and HMM lists."""

import math
import struct
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from mmtk.core.definitions import SMALLEST_WEIGHT, Definitions, Gaussian, Hmm, Part, State, Values, define
from mmtk.core.hmmset import HmmSet
from mmtk.formats.bulk_writing import RowFormat
from mmtk.formats.hmm_list import format_name_pairs
from mmtk.formats.mmf_components import binary_keyword
from mmtk.formats.text import quote

HTK_DECIMALS, EXACT_DECIMALS = 6, 8
_VECTOR_KEYWORDS = {"~u": "MEAN", "~v": "VARIANCE", "~w": "SWEIGHTS", "~t": "TRANSP"}
# A macro must be defined before it is used.
_DEPTHS = {"~m": 1, "~s": 2, "~h": 3}
_VALUES_PER_BATCH = 1 << 16
_pack_float = struct.Struct(">f").pack


def format_mmf(hmms: HmmSet, binary: bool = False) -> bytes:
    definitions = define(hmms)
    return format_macros(definitions, definitions.macros, binary, EXACT_DECIMALS)


def format_hmm_list(hmms: HmmSet) -> str:
    pairs = [(name, hmms.unit_names[unit]) for name, unit in hmms.units.items() if name != hmms.unit_names[unit]]
    return format_name_pairs([*zip(hmms.unit_names, hmms.unit_names, strict=True), *pairs])


def format_macros(definitions: Definitions, parts: Iterable[Part], binary: bool, decimals: int = HTK_DECIMALS) -> bytes:
    """In text, the lines are those of HTK, which scripts count."""
    writer = _Writer(definitions, binary, decimals)
    writer.options()
    for part in sorted(parts, key=lambda part: _DEPTHS.get(definitions.macros[part].type, 0)):
        writer.reference(part)
        writer.body(part, definitions.macros[part].type)
    return writer.finish()


def format_floors(floors: Iterable[np.ndarray]) -> str:
    """As HCompV writes them."""
    rows = enumerate((floor.tolist() for floor in floors), 1)
    return "".join(f"~v varFloor{s}\n<Variance> {len(row)}\n{''.join(f' {x:e}' for x in row)}\n" for s, row in rows)


def _constants(variances: np.ndarray) -> np.ndarray:
    return variances.shape[-1] * math.log(2 * math.pi) + np.log(variances, dtype=float).sum(axis=-1)


class _Writer:
    def __init__(self, definitions: Definitions, binary: bool, decimals: int) -> None:
        self.definitions, self.binary, self.number = definitions, binary, f" %.{decimals}e".encode()
        self.pieces: list[bytes] = []
        self._line_end = "" if binary else "\n"
        # Gaussians that share nothing are written together at the end: those of each width, by their places.
        self._plain: dict[int, dict[int, Gaussian]] = defaultdict(dict)
        self._keywords: dict[tuple[object, ...], bytes] = {}
        self._references: dict[Part, bytes] = {}

    def finish(self) -> bytes:
        for width, by_place in self._plain.items():
            gaussians, places = list(by_place.values()), iter(by_place)
            batches = 1 + len(gaussians) * width // _VALUES_PER_BATCH
            for number in range(batches):
                batch = gaussians[len(gaussians) * number // batches : len(gaussians) * (number + 1) // batches]
                means = np.array([gaussian.mean.array for gaussian in batch])
                variances = np.array([gaussian.variance.array for gaussian in batch])
                for row in self._gaussian_rows(np.column_stack([means, variances, _constants(variances)]), width):
                    self.pieces[next(places)] = row
        return b"".join(self.pieces)

    def _gaussian_rows(self, table: np.ndarray, width: int) -> list[bytes]:
        heads = [self._head("MEAN", width), self._head("VARIANCE", width), self._head("GCONST")]
        if self.binary:
            parts = np.split(table.astype(">f4").view(np.uint8), [4 * width, 8 * width], axis=1)
            marks = [np.tile(np.frombuffer(head, np.uint8), (len(table), 1)) for head in heads]
            return list(map(bytes, np.hstack([part for pair in zip(marks, parts, strict=True) for part in pair])))
        vector = b"\n" + self.number * width + b"\n"
        layout = heads[0] + vector + heads[1] + vector + heads[2] + self.number + b"\n"
        return RowFormat(layout.decode()).rows(table)

    def options(self) -> None:
        definitions, widths = self.definitions, self.definitions.widths
        self.pieces.append(b"~o\n")
        if definitions.identifier:
            self.pieces.append(f"<HMMSETID> {quote(definitions.identifier)}\n".encode())
        self._keyword("STREAMINFO", [len(widths), *widths])
        self._keyword("VECSIZE", [sum(widths)], end=b"")
        self._keyword("NULLD", end=b"")
        self.pieces.append(f"<{definitions.kind}><DIAGC>{self._line_end}".encode())

    def reference(self, part: Part) -> None:
        if part not in self._references:
            macro = self.definitions.macros[part]
            self._references[part] = f"{macro.type} {quote(macro.name, always=True)}{self._line_end}".encode()
        self.pieces.append(self._references[part])

    def body(self, part: Part, macro_type: str) -> None:
        if isinstance(part, Values):
            self._values(part.array, _VECTOR_KEYWORDS[macro_type])
        elif isinstance(part, Gaussian):
            self._gaussian(part)
        elif isinstance(part, State):
            self._state(part)
        else:
            self._hmm(part)

    def _part(self, part: Part, macro_type: str) -> None:
        if part in self.definitions.macros:
            self.reference(part)
        else:
            self.body(part, macro_type)

    def _head(self, name: str, *integers: int) -> bytes:
        key = (name, *integers)
        if key not in self._keywords:
            text = " ".join([f"<{name}>", *map(str, integers)])
            self._keywords[key] = binary_keyword(name, *integers) if self.binary else text.encode()
        return self._keywords[key]

    def _keyword(self, name: str, integers: Sequence[int] = (), value: float | None = None, end: bytes = b"\n") -> None:
        number = b"" if value is None else _pack_float(value) if self.binary else self.number % value
        self.pieces.append(self._head(name, *integers) + number + (b"" if self.binary else end))

    def _gaussian(self, gaussian: Gaussian) -> None:
        macros = self.definitions.macros
        if gaussian.mean in macros or gaussian.variance in macros:
            self._part(gaussian.mean, "~u")
            self._part(gaussian.variance, "~v")
            self._keyword("GCONST", value=float(_constants(gaussian.variance.array)))
        else:
            self._plain[len(gaussian.mean.array)][len(self.pieces)] = gaussian
            self.pieces.append(b"")

    def _values(self, array: np.ndarray, keyword: str) -> None:
        self._keyword(keyword, [len(array)])
        if self.binary:
            self.pieces.append(array.astype(">f4").tobytes())
        else:
            rows = (self.number * len(array) + b"\n") * (array.size // len(array))
            self.pieces.append(rows % tuple(array.ravel().tolist()))

    def _hmm(self, hmm: Hmm) -> None:
        self._keyword("BEGINHMM")
        self._keyword("NUMSTATES", [len(hmm.states) + 2])
        for index, state in enumerate(hmm.states, 2):
            self._keyword("STATE", [index])
            self._part(state, "~s")
        self._part(hmm.transitions, "~t")
        self._keyword("ENDHMM")

    def _state(self, state: State) -> None:
        sizes = [len(mixture.weights) for mixture in state.streams]
        if max(sizes) > 1:
            self._keyword("NUMMIXES", sizes)
        if len(sizes) > 1 or state.stream_weights.array[0] != 1:
            self._part(state.stream_weights, "~w")
        for stream, mixture in enumerate(state.streams, 1):
            if len(sizes) > 1:
                self._keyword("STREAM", [stream])
            for index, (weight, gaussian) in enumerate(zip(mixture.weights, mixture.gaussians, strict=True), 1):
                if len(mixture.weights) == 1:
                    self._part(gaussian, "~m")
                elif weight or max(mixture.weights) <= SMALLEST_WEIGHT:
                    self._keyword("MIXTURE", [index], weight)
                    self._part(gaussian, "~m")
