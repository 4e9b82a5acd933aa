"""HTK's Standard Lattice Format, read and written as word networks."""

import math
import re
from collections import defaultdict
from typing import NamedTuple

from mmtk.core.errors import UserError, excerpt
from mmtk.core.network import NO_WORD, NetworkBuilder, WordNetwork
from mmtk.core.transcription import NULL_WORD
from mmtk.formats.text import numbered_lines, parse_number, quote, split_fields

_FIELD = re.compile(r"""(\w+)=("(?:[^"\\]|\\.)*"(?!\S)|(?:[^\s\\]|\\.)*)""")
_SHORT_NAMES = {
    "NODES": "N",
    "LINKS": "L",
    "NODE": "I",
    "LINK": "J",
    "WORD": "W",
    "START": "S",
    "END": "E",
    "language": "l",
    "acoustic": "a",
    "time": "t",
}


def is_slf(text: str) -> bool:
    return re.search(r"(?<!\S)N(?:ODES)?=\d+\s+L(?:INKS)?=\d", text) is not None


class Slf(NamedTuple):
    """The fields of a file, by their short names."""

    header: dict[str, str]
    nodes: dict[int, dict[str, str]]
    links: list[tuple[int, int, dict[str, str]]]
    start: int
    end: int


def scan_slf(text: str, path: str) -> Slf:
    header: dict[str, str] = {}
    nodes: dict[int, dict[str, str]] = {}
    links = []
    for number, line in numbered_lines(text):
        try:
            fields = {} if line.startswith("#") else _fields(line)
            if "SUBLAT" in fields or ("I" in fields and "L" in fields):
                raise UserError("sub-lattices are not supported", remedy="write the network as a grammar, with rules")
            if "J" in fields:
                links.append((_index(fields, "S"), _index(fields, "E"), fields))
                if not {*links[-1][:2]} <= nodes.keys():
                    raise UserError("this link joins a node that no earlier line defines")
            elif "I" in fields:
                nodes[_index(fields, "I")] = fields
            else:
                header |= fields
        except UserError as error:
            raise error.at(path, number) from None
    try:
        if (_index(header, "N"), _index(header, "L")) != (len(nodes), len(links)):
            found = f"{len(nodes)} and {len(links)}"
            raise UserError(f"the header promises {header['N']} nodes and {header['L']} links, but there are {found}")
        if "base" in header and parse_number(header["base"], "base=") < 0:
            raise UserError("base= cannot be negative")
        terminals = []
        for name, linked in (("start", {link[1] for link in links}), ("end", {link[0] for link in links})):
            candidates = nodes.keys() & {_index(header, name)} if name in header else nodes.keys() - linked
            if len(candidates) != 1:
                raise UserError(f"a network needs exactly one {name} node, and this one has {len(candidates)}")
            terminals.append(candidates.pop())
    except UserError as error:
        raise error.at(path) from None
    return Slf(header, nodes, links, *terminals)


def parse_slf(text: str, path: str) -> WordNetwork:
    return network_of(scan_slf(text, path), path)


def network_of(slf: Slf, path: str) -> WordNetwork:
    """Words may be on nodes or on links. Acoustic scores and times are not part of a network."""
    builder = NetworkBuilder()
    entries = {node: builder.node() for node in slf.nodes}
    exits = dict(entries)
    try:
        for node, fields in slf.nodes.items():
            if (word := word_of(fields)) is not None:
                exits[node] = builder.node()
                builder.arc(entries[node], exits[node], word)
        for source, target, fields in slf.links:
            builder.arc(exits[source], entries[target], word_of(fields), natural_log(fields, "l", slf.header))
    except UserError as error:
        raise error.at(path) from None
    return builder.build(entries[slf.start], exits[slf.end])


def _fields(line: str) -> dict[str, str]:
    found = _FIELD.findall(line)
    if not found:
        raise UserError(f"expected fields such as I=0 W=WORD, not {excerpt(line)}")
    return {_SHORT_NAMES.get(name, name): value for name, value in found}


def _index(fields: dict[str, str], name: str) -> int:
    value = fields.get(name, "")
    if not value.isdecimal() or len(value) > 12:
        raise UserError(f"{name}= must be given a whole number")
    return int(value)


def word_of(fields: dict[str, str]) -> str | None:
    word = "".join(split_fields(fields.get("W", "")))
    return None if word in ("", NULL_WORD) else word


def natural_log(fields: dict[str, str], name: str, header: dict[str, str]) -> float:
    if name not in fields:
        return 0.0
    value, base = parse_number(fields[name], f"{name}="), float(header.get("base", math.e))
    if (base == 0 and value <= 0) or abs(value) > 1e12:
        raise UserError(f"{name}={value:g} is no probability with base={base:g}")
    return value * math.log(base) if base else math.log(value)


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
    # Each link's word is its own number, by which trimming tells the links that remain.
    arcs = [(source, target, index, log) for index, (source, target, log) in enumerate(links)]
    remaining = WordNetwork(list(map(str, range(len(links)))), arcs, len(names), start, end).trimmed().words
    links = [links[int(index)] for index in remaining]
    kept = {node for link in links for node in link[:2]}
    numbers = {node: number for number, node in enumerate(sorted(kept | {start, end}))}
    rows = sorted((numbers[target], numbers[source], log) for source, target, log in links)
    lines = ["VERSION=1.0", f"N={len(numbers):<4} L={len(rows):<5}"]
    lines += [f"I={number:<4} W={quote(names[node]):19} " for node, number in numbers.items()]
    lines += [f"J={j:<5} S={s:<4} E={e:<4} l={log:<8.{decimals}f} " for j, (e, s, log) in enumerate(rows)]
    return "\n".join(lines) + "\n"
