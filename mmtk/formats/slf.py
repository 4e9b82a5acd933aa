"""HTK's Standard Lattice Format, read and written as word networks."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.network import NO_WORD, WordNetwork, on_paths
from mmtk.core.transcription import NULL_WORD
from mmtk.formats.bulk_writing import RowFormat
from mmtk.formats.slf_fields import Rows, not_whole, split_lines
from mmtk.formats.text import parse_number, quote

_SUB_LATTICES = "sub-lattices are not supported", "write the network as a grammar, with rules"


def is_slf(text: str) -> bool:
    return re.search(r"(?<!\S)N(?:ODES)?=\d+\s+L(?:INKS)?=\d", text) is not None


class Slf(NamedTuple):
    """Nodes are known by their places in the file, whatever their numbers."""

    header: dict[str, str]
    nodes: Rows
    links: Rows
    sources: np.ndarray
    targets: np.ndarray
    start: int
    end: int

    def words(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The null word and the others, and the places among them of the links' words and the nodes'."""
        names, words = self.nodes.joined(self.links).words()
        return names, words[len(self.nodes) :], words[: len(self.nodes)]

    def natural_logs(self, name: str) -> np.ndarray:
        """Of the links. They are 0 where the field is left out."""
        base = float(self.header.get("base", math.e))
        values = self.links.numbers(name, 0.0 if base else 1.0)
        if (wrong := (abs(values) > 1e12) | ((values <= 0) & (not base))).any():
            self.links.refuse(wrong, f"{name}={values[wrong][0]:g} is no probability with base={base:g}")
        return values * math.log(base) if base else np.log(values)


def scan_slf(text: str, path: str) -> Slf:
    try:
        return _checked(*split_lines(text))
    except UserError as error:
        raise error.at(path) from None


def _checked(heading: Rows, nodes: Rows, links: Rows) -> Slf:
    header: dict[str, str] = {}
    for row in range(len(heading)):
        header |= heading.fields(row)
        if "SUBLAT" in header:
            heading.refuse(np.arange(len(heading)) == row, *_SUB_LATTICES)
    if not header.keys() >= {"N", "L"}:
        raise UserError("is no lattice or word network: it has no line such as N=3 L=2")
    for rows in (nodes, links):
        rows.refuse(rows.has_strays(), "this line has text that is no field", "write name=value, and quote spaces")
    nodes.refuse(nodes.has("L"), *_SUB_LATTICES)
    numbers = nodes.indices("I")
    # A last node that no link can name stands for all that are missing.
    order = np.argsort(numbers := np.append(numbers, 10**12), kind="stable")
    nodes.refuse(np.isin(np.arange(len(nodes)), order[1:][np.diff(numbers[order]) == 0]), "this node is defined twice")
    named = np.stack([links.indices("S"), links.indices("E")])
    sources, targets = joined = order[np.searchsorted(numbers[order], named)]
    undefined = (numbers[joined] != named) | (np.append(nodes.lines, 0)[joined] > links.lines)
    links.refuse(undefined.any(axis=0), "this link joins a node that no earlier line defines")
    if (_index(header, "N"), _index(header, "L")) != (len(nodes), len(links)):
        found = f"{len(nodes)} and {len(links)}"
        raise UserError(f"the header promises {header['N']} nodes and {header['L']} links, but there are {found}")
    if "base" in header and parse_number(header["base"], "base=") < 0:
        raise UserError("base= cannot be negative")
    terminals = []
    for name, linked in (("start", targets), ("end", sources)):
        fits = numbers == _index(header, name) if name in header else np.bincount(linked, minlength=len(nodes)) == 0
        if fits.sum() != 1:
            raise UserError(f"a network needs exactly one {name} node, and this one has {fits.sum()}")
        terminals.append(int(fits.argmax()))
    return Slf(header, nodes, links, sources, targets, *terminals)


def _index(header: dict[str, str], name: str) -> int:
    value = header.get(name, "")
    if not value.isdecimal() or len(value) > 12:
        raise UserError(not_whole(name))
    return int(value)


def parse_slf(text: str, path: str) -> WordNetwork:
    return network_of(scan_slf(text, path), path)


def network_of(slf: Slf, path: str) -> WordNetwork:
    """Words may be on nodes or on links. Acoustic scores and times are not part of a network."""
    try:
        logs = slf.natural_logs("l")
    except UserError as error:
        raise error.at(path) from None
    names, link_words, node_words = slf.words()
    # A node with a word becomes two, with the word between them.
    worded, exits = np.flatnonzero(node_words), np.arange(len(slf.nodes))
    exits[worded] = len(slf.nodes) + np.arange(len(worded))
    columns = (
        np.append(worded, exits[slf.sources]),
        np.append(exits[worded], slf.targets),
        np.append(node_words[worded], link_words) + NO_WORD,
        np.append(np.zeros(len(worded)), logs),
    )
    arcs = list(zip(*(column.tolist() for column in columns), strict=True))
    return WordNetwork(names[1:], arcs, len(slf.nodes) + len(worded), slf.start, int(exits[slf.end]))


def format_slf(network: WordNetwork) -> str:
    """Words stand on nodes, as HVite requires. All arcs of one word into one node share that word's node."""
    names = [NULL_WORD] * (network.node_count + 2)
    start, end = len(names) - 2, len(names) - 1
    links = [(start, network.start, 0.0), (network.end, end, 0.0)]
    word_nodes: dict[tuple[int, int], int] = {}
    for source, target, word, log_probability in network.arcs:
        if word != NO_WORD and word_nodes.setdefault((word, target), len(names)) == len(names):
            links.append((len(names), target, 0.0))
            names.append(network.words[word])
        links.append((source, word_nodes.get((word, target), target), log_probability))
    return format_nodes(names, _without_needless_nulls(links, range(network.node_count)), start, end, 6)


def _without_needless_nulls(links: list[tuple[int, int, float]], nulls: range) -> list[tuple[int, int, float]]:
    """Bypasses those with one way in or out. HTK's cross-word expansion fails on chains of null nodes."""
    onward: dict[int, dict[int, float]] = defaultdict(dict)
    back: dict[int, set[int]] = defaultdict(set)

    def link(source: int, target: int, log: float) -> None:
        if source != target or source not in nulls:
            onward[source][target] = max(log, onward[source].get(target, -math.inf))
            back[target].add(source)

    for own in links:
        link(*own)
    for node in nulls:
        if min(len(back[node]), len(onward[node])) <= 1:
            sources, targets = back.pop(node), onward.pop(node)
            for target in targets:
                back[target].remove(node)
            for source in sources:
                first = onward[source].pop(node)
                for target, second in targets.items():
                    link(source, target, first + second)
    return [(source, target, log) for source, targets in onward.items() for target, log in targets.items()]


def format_nodes(names: list[str], links: list[tuple[int, int, float]], start: int, end: int, decimals: int) -> str:
    """Only what lies on a path from the start to the end, since a reader knows those by their lack of links."""
    table = np.array(links).reshape(-1, 3)
    kept = np.array(on_paths(len(names), start, end, links))
    table = table[kept[table[:, :2].astype(int)].all(axis=1)]
    kept[[start, end]] = True
    table[:, :2] = (np.cumsum(kept) - 1)[table[:, :2].astype(int)]
    table = np.column_stack([np.arange(len(table)), table[np.lexsort((table[:, 2], table[:, 0], table[:, 1]))]])
    lines = ["VERSION=1.0\n", f"N={kept.sum():<4} L={len(table):<5}\n"]
    lines += [f"I={n:<4} W={quote(names[node]):19} \n" for n, node in enumerate(np.flatnonzero(kept).tolist())]
    return "".join(lines) + RowFormat(f"J=%-5d S=%-4d E=%-4d l=%-8.{decimals}f \n").write(table).decode()
