"""Word lattices in HTK's Standard Lattice Format."""

import math
from collections.abc import Callable, Mapping
from graphlib import CycleError, TopologicalSorter

import numpy as np

from mmtk.core.errors import UserError
from mmtk.core.lattice import Lattice, Links
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.transcription import NULL_WORD
from mmtk.formats.slf import Slf, natural_log, scan_slf, word_of
from mmtk.formats.text import parse_number, quote, read_words, split_fields

_LATEST_TIME = 1e7
# A field that no file has.
_TAG = " "


def read_lattice(path: str, is_silent: Callable[[str], bool]) -> Lattice:
    """A word on a node belongs to the links that end there."""
    slf = scan_slf(read_words(path), path)
    try:
        return _lattice(slf, is_silent)
    except UserError as error:
        raise error.at(path) from None


def tagged(word: str, variant: int) -> str:
    """A word together with the number of its pronunciation, as one name that no file can hold."""
    return f"{word}\0{variant}"


def untagged(word: str) -> tuple[str, int]:
    name, _, variant = word.partition("\0")
    return name, int(variant or 0)


def read_tagged_lattice(
    path: str, acoustic_scale: float, pronunciation_scale: float, weigh: Callable[[str], float] | None
) -> tuple[Lattice, dict[str, str], dict[str, float]]:
    """With these scales in place of the file's. Also gives the header, and the pronunciations' log probabilities.

    `weigh` gives those anew.
    """
    slf, pronunciations = scan_slf(read_words(path), path), dict[str, float]()
    try:
        for _, target, fields in slf.links:
            own = fields if word_of(fields) else slf.nodes[target]
            if word := word_of(own):
                fields[_TAG] = tag = tagged(word, max(int(parse_number(own.get("v", "1"), "v=")), 1))
                pronunciations[tag] = weigh(tag) if weigh else natural_log(fields, "r", slf.header)
            fields.pop("r", None)
        header = slf.header | {"acscale": str(acoustic_scale)}
        lattice = _lattice(slf._replace(header=header), lambda _: False)
    except UserError as error:
        raise error.at(path) from None
    logs = np.array([pronunciations.get(word, 0.0) for word in lattice.words])
    links = lattice.links._replace(acoustic=lattice.links.acoustic + pronunciation_scale * logs[lattice.links.words])
    names = {name: "".join(split_fields(value)) for name, value in slf.header.items()}
    return lattice._replace(links=links), names, pronunciations


def _lattice(slf: Slf, is_silent: Callable[[str], bool]) -> Lattice:
    header = slf.header
    before: dict[int, list[int]] = {node: [] for node in slf.nodes}
    for source, target, _ in slf.links:
        before[target].append(source)
    try:
        inner = [node for node in TopologicalSorter(before).static_order() if node not in (slf.start, slf.end)]
    except CycleError:
        raise UserError("has a loop, so it is a word network and no lattice") from None
    if slf.start == slf.end:
        raise UserError("the lattice has no links")
    places = {node: place for place, node in enumerate([slf.start, *inner, slf.end])}
    times = np.array([parse_number(slf.nodes[node].get("t", "0"), "t=") for node in places])
    if not ((times >= 0) & (times < _LATEST_TIME)).all():
        raise UserError("a node has an impossible time")
    node_words = {node: word_of(fields) for node, fields in slf.nodes.items()}
    numbers: dict[str, int] = {NULL_WORD: 0}
    rows = [
        (
            places[source],
            places[target],
            numbers.setdefault(fields.get(_TAG) or word_of(fields) or node_words[target] or NULL_WORD, len(numbers)),
            *(natural_log(fields, name, header) for name in "alr"),
        )
        for source, target, fields in slf.links
        if places[source] < places[target]
    ]
    sources, targets, words, acoustic, language, pronunciation = np.array(rows).reshape(-1, 6).T
    acoustic_scale, lm_scale, pronunciation_scale, penalty = (
        parse_number(header.get(name, default), f"{name}=")
        for name, default in (("acscale", "1"), ("lmscale", "1"), ("prscale", "1"), ("wdpenalty", "0"))
    )
    if max(map(abs, (acoustic_scale, lm_scale, pronunciation_scale, penalty))) > 1e6:
        raise UserError("the header has an impossible weight")
    acoustic = acoustic_scale * acoustic + pronunciation_scale * pronunciation
    links = Links(sources.astype(int), targets.astype(int), words.astype(int), acoustic, language, 0 * language)
    spoken = np.array([word != NULL_WORD and not is_silent(word) for word in numbers])
    penalty *= math.log(float(header.get("base", 0)) or math.e)
    ticks = np.rint(times * TICKS_PER_SECOND).astype(np.int64)
    return Lattice(list(numbers), spoken, ticks, links, lm_scale, penalty).with_links(links)


def format_lattice(lattice: Lattice, utterance: str) -> str:
    """Words stand on links. The format has no place for a bias, which therefore counts as part of `l`."""
    links, words = lattice.links, [quote(word) for word in lattice.words]
    lines = ["VERSION=1.0", f"UTTERANCE={quote(utterance)}", f"lmscale={lattice.lm_scale} wdpenalty={lattice.penalty}"]
    lines.append(f"N={len(lattice.times)} L={len(links.words)}")
    lines += [f"I={node} t={time / TICKS_PER_SECOND}" for node, time in enumerate(lattice.times.tolist())]
    rows = zip(*(column.tolist() for column in (*links[:4], links.language + links.bias)), strict=True)
    lines += [f"J={j} S={s} E={e} W={words[w]} a={a:.3f} l={lm:.5f}" for j, (s, e, w, a, lm) in enumerate(rows)]
    return "\n".join(lines) + "\n"


def format_tagged_lattice(
    lattice: Lattice,
    header: Mapping[str, str],
    fields: str,
    pronunciations: Mapping[str, float],
    acoustic_scale: float,
    pronunciation_scale: float,
) -> str:
    """As HTK writes it, with the `fields` that its flag -q names. Words stand on nodes, unless those have A."""
    links, on_links = lattice.links, "A" in fields
    # A node is copied for each word that ends there.
    copies: dict[int, dict[int, int]] = {node: {} for node in range(len(lattice.times))}
    for target, word in zip(links.targets.tolist(), links.words.tolist(), strict=True):
        copies[target][-1 if on_links else word] = 0
    copies[0][-1] = 0
    nodes = [(node, word) for node, words in copies.items() for word in words]
    for number, (node, word) in enumerate(nodes):
        copies[node][word] = number
    logs = np.array([pronunciations.get(word, 0.0) for word in lattice.words])[links.words]
    acoustic = (links.acoustic - pronunciation_scale * logs) / acoustic_scale
    columns = (*links[:3], acoustic, links.language + links.bias, logs)
    rows = [
        (copies[target][-1 if on_links else word], copy, word, *scores)
        for source, target, word, *scores in zip(*(column.tolist() for column in columns), strict=True)
        for copy in copies[source].values()
    ]
    if len(lasts := copies[len(copies) - 1].values()) > 1:
        rows += [(len(nodes), copy, -1, 0.0, 0.0, 0.0) for copy in lasts]
        nodes.append((len(copies) - 1, -1))

    def named(word: int) -> str:
        name, variant = untagged(lattice.words[word]) if word >= 0 and lattice.spoken[word] else (NULL_WORD, 0)
        return f"W={quote(name):19} " + f"v={variant:<2} " * (variant > 0 and "v" in fields)

    names, seconds = [*map(named, range(len(lattice.words))), named(-1)], (lattice.times / TICKS_PER_SECOND).tolist()
    lines = ["VERSION=1.0", *(f"{key}={quote(header[key])}" for key in ("UTTERANCE", "lmname") if header.get(key))]
    lines.append(f"lmscale={lattice.lm_scale:<6.2f} wdpenalty={lattice.penalty:<6.2f}")
    lines += [f"prscale={pronunciation_scale:<6.2f}"] * ("r" in fields) + [f"acscale={acoustic_scale:<6.2f}"]
    lines += [
        *(f"vocab={quote(path)}" for path in [header.get("vocab")] if path),
        f"N={len(nodes):<4} L={len(rows):<5}",
    ]
    for number, (node, word) in enumerate(nodes):
        lines.append(f"I={number:<4} " + f"t={seconds[node]:<5.2f} " * ("t" in fields) + names[word] * (not on_links))
    layout = "".join(part for part in ("a={0:<9.2f} ", "l={1:<7.3f} ", "r={2:<6.2f} ") if part[0] in fields)
    for number, (target, source, word, *scores) in enumerate(sorted(rows)):
        lines.append(f"J={number:<5} S={source:<4} E={target:<4} " + names[word] * on_links + layout.format(*scores))
    return "\n".join(lines) + "\n"
