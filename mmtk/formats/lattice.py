"""Word lattices in HTK's Standard Lattice Format."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from mmtk.core.arrays import Ints, Longs, starts_of
from mmtk.core.errors import UserError
from mmtk.core.kernel import kernel
from mmtk.core.lattice import Lattice, Links
from mmtk.core.time import TICKS_PER_SECOND
from mmtk.core.transcription import NULL_WORD
from mmtk.formats.bulk_writing import RowFormat
from mmtk.formats.slf import Slf, scan_slf
from mmtk.formats.text import parse_number, quote, read_words, split_fields

_LATEST_TIME, _VARIANTS = 1e7, 1 << 20


def read_lattice(path: str, is_silent: Callable[[str], bool]) -> Lattice:
    """A word on a node belongs to the links that end there."""
    slf = scan_slf(read_words(path), path)
    try:
        acoustic_scale, pronunciation_scale = (_weight(slf, name) for name in ("acscale", "prscale"))
        acoustic = acoustic_scale * slf.natural_logs("a") + pronunciation_scale * slf.natural_logs("r")
        return _lattice(slf, *_words(slf)[:2], acoustic, is_silent)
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
    slf = scan_slf(read_words(path), path)
    try:
        plain, words, on_link = _words(slf)
        variants = np.where(on_link, slf.links.numbers("v"), slf.nodes.numbers("v")[slf.targets])
        keys = (words * _VARIANTS + variants.clip(1, _VARIANTS - 1).astype(int)) * (words > 0)
        distinct, words = _by_first_use(keys)
        tags = [tagged(plain[key // _VARIANTS], key % _VARIANTS) for key in distinct[1:]]
        given = np.zeros(len(distinct))
        given[words] = 0 if weigh else slf.natural_logs("r")
        pronunciations = dict(zip(tags, map(weigh, tags) if weigh else given[1:].tolist(), strict=True))
        lattice = _lattice(slf, [NULL_WORD, *tags], words, acoustic_scale * slf.natural_logs("a"), lambda _: False)
    except UserError as error:
        raise error.at(path) from None
    logs = np.array([pronunciations.get(word, 0.0) for word in lattice.words])
    links = lattice.links._replace(acoustic=lattice.links.acoustic + pronunciation_scale * logs[lattice.links.words])
    names = {name: "".join(split_fields(value)) for name, value in slf.header.items()}
    return lattice._replace(links=links), names, pronunciations


def _by_first_use(keys: np.ndarray) -> tuple[list[int], np.ndarray]:
    """0 and then the other distinct keys as they first come, and each key's place among them."""
    distinct, firsts, places = np.unique(np.append(0, keys), return_index=True, return_inverse=True)
    order = np.argsort(firsts)
    return distinct[order].tolist(), np.argsort(order)[places[1:]]


def _words(slf: Slf) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The null word and the others; each link's word; and whether that stands on the link itself."""
    names, own, of_nodes = slf.words()
    used, words = _by_first_use(np.where(own, own, of_nodes[slf.targets]))
    return [names[word] for word in used], words, own > 0


def _weight(slf: Slf, name: str, default: str = "1") -> float:
    if abs(weight := parse_number(slf.header.get(name, default), f"{name}=")) > 1e6:
        raise UserError("the header has an impossible weight")
    return weight


def _lattice(
    slf: Slf, names: list[str], words: np.ndarray, acoustic: np.ndarray, is_silent: Callable[[str], bool]
) -> Lattice:
    count = len(slf.nodes)
    onward, order = np.sort(slf.sources * count + slf.targets) % count, np.empty(count, np.int64)
    starts = starts_of(np.bincount(slf.sources, minlength=count))
    if _sort_topologically(starts, onward, np.bincount(slf.targets, minlength=count), order) < count:
        raise UserError("has a loop, so it is a word network and no lattice")
    if slf.start == slf.end:
        raise UserError("the lattice has no links")
    order = np.concatenate([[slf.start], order[(order != slf.start) & (order != slf.end)], [slf.end]])
    places, times = np.argsort(order), slf.nodes.numbers("t")[order]
    if not ((times >= 0) & (times < _LATEST_TIME)).all():
        raise UserError("a node has an impossible time")
    language = slf.natural_logs("l")
    links = Links(places[slf.sources], places[slf.targets], words, acoustic, language, 0 * language)
    links = links.take(links.sources < links.targets)
    spoken = np.array([word != NULL_WORD and not is_silent(word) for word in names])
    penalty = _weight(slf, "wdpenalty", "0") * math.log(float(slf.header.get("base", 0)) or math.e)
    ticks = np.rint(times * TICKS_PER_SECOND).astype(np.int64)
    return Lattice(names, spoken, ticks, links, _weight(slf, "lmscale"), penalty).with_links(links)


@kernel
def _sort_topologically(starts: Ints, targets: Longs, awaited: Longs, order: Longs) -> int:
    """Kahn's method. Returns how many nodes it could place, which is all unless there is a loop."""
    count = done = 0
    for node in range(len(order)):
        if not awaited[node]:
            order[count], count = node, count + 1
    while done < count:
        for target in targets[starts[order[done]] : starts[order[done] + 1]]:
            awaited[target] -= 1
            if not awaited[target]:
                order[count], count = target, count + 1
        done += 1
    return count


def format_lattice(lattice: Lattice, utterance: str) -> str:
    """Words stand on links. The format has no place for a bias, which therefore counts as part of `l`."""
    links, words = lattice.links, [quote(word) for word in lattice.words]
    lines = ["VERSION=1.0", f"UTTERANCE={quote(utterance)}", f"lmscale={lattice.lm_scale} wdpenalty={lattice.penalty}"]
    lines.append(f"N={len(lattice.times)} L={len(links.words)}")
    lines += [f"I={node} t={time / TICKS_PER_SECOND}" for node, time in enumerate(lattice.times.tolist())]
    table = np.column_stack([np.arange(len(links.words)), *links[:4], links.language + links.bias])
    return "\n".join([*lines, RowFormat("J=%d S=%d E=%d W=%s a=%.3f l=%.5f\n", words).write(table).decode()])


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
