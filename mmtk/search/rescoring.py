"""Gives a lattice another language model, more bias or other weights."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mmtk.core.arrays import Doubles, Ints, Longs
from mmtk.core.bias import BiasLine
from mmtk.core.containers import FULL, Numbering, new_numbering, number_of
from mmtk.core.errors import UserError
from mmtk.core.kernel import kernel
from mmtk.core.lattice import Lattice, Links
from mmtk.core.quick_labels import make_label
from mmtk.core.transcription import NULL_WORD, Label, Transcription, interval_of
from mmtk.language.automaton import Automaton, follow, no_language_model
from mmtk.language.bias import PASSED_OVER, Bias, BiasCompiler, weight_at
from mmtk.language.history import extend_history, split_history
from mmtk.language.model import LanguageModel
from mmtk.search.hypotheses import ACOUSTIC, BIAS, CONFIDENCE, LANGUAGE, SCALE
from mmtk.search.lattice_building import MOST_LINKS
from mmtk.search.lexicon import is_silence_mark

_RENEWED = frozenset([ACOUSTIC, LANGUAGE, BIAS, SCALE, CONFIDENCE])


@dataclass(frozen=True)
class Rescoring:
    """What is None stays as it is. Bias is added to that which is there."""

    language_model: LanguageModel | None = None
    lm_scale: float | None = None
    penalty: float | None = None

    def reweighted(self, lattice: Lattice) -> Lattice:
        return lattice._replace(
            lm_scale=lattice.lm_scale if self.lm_scale is None else self.lm_scale,
            penalty=lattice.penalty if self.penalty is None else self.penalty,
        )


class _Walk(NamedTuple):
    link_starts: Ints
    targets: Ints
    words: Ints
    times: Longs
    ngrams: Automaton
    lm_words: Ints
    sentence_end: int
    bias: Bias


class _Copies(NamedTuple):
    """Each link once for each history that reaches it."""

    links: Ints
    sources: Ints
    targets: Ints
    language: Doubles
    bias: Doubles


def rescore_lattice(lattice: Lattice, rescoring: Rescoring, lines: list[BiasLine]) -> Lattice:
    return _rescored(lattice, rescoring, lines)[0]


def _rescored(lattice: Lattice, rescoring: Rescoring, lines: list[BiasLine]) -> tuple[Lattice, np.ndarray]:
    """Also tells the old link that each new one is a copy of."""
    lattice = rescoring.reweighted(lattice)
    model, old = rescoring.language_model, lattice.links
    if model is None and not lines:
        return lattice, np.arange(len(old.words))
    silent = {word for word, spoken in zip(lattice.words, lattice.spoken, strict=True) if not spoken}
    bias = BiasCompiler(lattice.words, silent.__contains__)(lines, int(lattice.times.max()))
    meanings = [(-1, 0.0) if model is None or word in silent else model.meaning(word) for word in lattice.words]
    lm_words, within_class = np.array(meanings).T
    ngrams, end = (model.automaton, model.sentence_end) if model else (no_language_model(), -1)
    times = lattice.times.astype(np.int64)
    copies, nodes = _expand(
        _Walk(lattice.link_starts, old.targets, old.words, times, ngrams, lm_words.astype(np.int32), end, bias)
    )
    links = old.take(copies.links)
    ranks = np.argsort(np.argsort(nodes, kind="stable")).astype(np.int32)
    links = links._replace(
        sources=ranks[copies.sources],
        targets=ranks[copies.targets],
        language=copies.language + within_class[links.words] if model else links.language,
        bias=links.bias + copies.bias,
    )
    order = np.argsort(links.sources, kind="stable")
    return lattice._replace(times=times[np.sort(nodes)], links=links.take(order)), copies.links[order]


def _expand(walk: _Walk) -> tuple[_Copies, np.ndarray]:
    capacity = 4 * len(walk.targets) + 4
    while True:
        links, sources, targets = np.empty((3, capacity), np.int32)
        copies, nodes = (
            _Copies(links, sources, targets, np.empty(capacity), np.empty(capacity)),
            new_numbering(capacity),
        )
        count = _copy_links(walk, nodes, new_numbering(capacity), copies)
        if count != FULL:
            return _Copies(*(column[:count] for column in copies)), nodes.keys[: nodes.size[0]] >> 32
        if capacity > MOST_LINKS:
            raise UserError(f"its lattice grows past {MOST_LINKS:,} links", remedy="prune it with --lattice-beam")
        capacity *= 4


@kernel
def _copy_links(walk: _Walk, nodes: Numbering, pairs: Numbering, copies: _Copies) -> int:
    """A new node is an old one under a history. The last has only one, after the end of the sentence."""
    number_of(nodes, walk.ngrams.start)
    source = count = 0
    while source < nodes.size[0]:
        node, history = nodes.keys[source] >> 32, nodes.keys[source] & 0xFFFFFFFF
        for link in range(walk.link_starts[node], walk.link_starts[node + 1]):
            if count + 1 == len(copies.links):
                return FULL
            word, target, weight = walk.words[link], walk.targets[link] + 0, 0.0
            following, language = extend_history(walk.ngrams, walk.bias, pairs, history, word, walk.lm_words[word])
            ngram_state, bias_state = split_history(walk.ngrams, pairs, following)
            if bias_state and walk.bias.symbols[word] != PASSED_OVER:
                weight = weight_at(walk.bias, bias_state, walk.times[target])
            if target == len(walk.times) - 1:
                following = 0
                language += follow(walk.ngrams, ngram_state, walk.sentence_end)[0] if walk.sentence_end >= 0 else 0.0
            copies.links[count], copies.sources[count] = link, source
            copies.targets[count] = number_of(nodes, target << 32 | following)
            copies.language[count], copies.bias[count] = language, weight
            count += 1
        source += 1
    return count


def rescore_list(alternatives: Transcription, rescoring: Rescoring, lines: list[BiasLine]) -> Transcription:
    """Reorders an N-best list. An empty hypothesis has no lines to hold a score, so it has that of its neighbour."""
    labels = [label for alternative in alternatives for label in alternative]
    if not labels or (rescoring == Rescoring() and not lines):
        return alternatives
    totals, acoustic, language, bias, scales = np.array([_parts(label, rescoring) for label in labels]).T
    if not np.abs([language, bias, scales]).max() < 1e15:
        raise UserError("a word's lm, bias or scale is too large to be taken out of its total", remedy="decode again")
    lengths = np.array([len(alternative) for alternative in alternatives if alternative])
    lattice = _side_by_side(labels, lengths, language, bias, bool(lines))
    order = np.argsort(lattice.links.sources, kind="stable")
    lattice, origins = _rescored(lattice._replace(links=lattice.links.take(order)), rescoring, lines)
    # The sentence end's score, on a hypothesis's closing link, goes to its last word.
    owners = np.append(np.arange(len(labels)), np.cumsum(lengths) - 1)[order[origins]]
    new_language, new_bias = (np.bincount(owners, part) for part in (lattice.links.language, lattice.links.bias))
    new_scales = scales if rescoring.lm_scale is None else np.full(len(labels), rescoring.lm_scale)
    rest = totals - scales * (language + bias) if rescoring.penalty is None else acoustic + rescoring.penalty
    rows = np.stack([rest + new_scales * (new_language + new_bias), acoustic, new_language, new_bias, new_scales], 1)
    rescored = (_with_parts(label, row) for label, row in zip(labels, rows.tolist(), strict=True))
    renewed = [[next(rescored) for _ in alternative] for alternative in alternatives]
    sums = [round(sum(label.score or 0.0 for label in alternative), 4) for alternative in renewed]
    for index, alternative in enumerate(alternatives):
        if not alternative:
            neighbour = next(filter(None, [*alternatives[index::-1], *alternatives[index:]]))
            sums[index] = round(sum(label.score or 0.0 for label in neighbour), 4)
    return [renewed[index] for index in sorted(range(len(renewed)), key=lambda index: -sums[index])]


def _side_by_side(
    labels: list[Label], lengths: np.ndarray, language: np.ndarray, bias: np.ndarray, needs_times: bool
) -> Lattice:
    """Link i is label i and leads to node i + 1. Then come the links that close the hypotheses."""
    names = [label.name for label in labels]
    numbers = {name: number for number, name in enumerate(dict.fromkeys([NULL_WORD, *names]))}
    if needs_times and not all(map(interval_of, labels)):
        raise UserError("its words lack times, which a bias needs")
    ends = [label.end or 0 for label in labels]
    lasts, sources, nothing = np.cumsum(lengths), np.arange(len(labels)), np.zeros(len(lengths))
    sources[lasts - lengths] = 0
    links = Links(
        np.append(sources, lasts).astype(np.int32),
        np.append(np.arange(len(labels)) + 1, nothing + len(labels) + 1).astype(np.int32),
        np.append([numbers[name] for name in names], nothing).astype(np.int32),
        np.zeros(len(labels) + len(lengths)),
        np.append(language, nothing),
        np.append(bias, nothing),
    )
    spoken = np.array([name != NULL_WORD and not is_silence_mark(name) for name in numbers])
    return Lattice(list(numbers), spoken, np.array([0, *ends, max(ends)]), links, 1.0, 0.0)


def _parts(label: Label, rescoring: Rescoring) -> tuple[float, ...]:
    """Another program's list has only totals, to which a bias can still be added."""
    part = dict(label.levels).get
    found = label.score, part(ACOUSTIC), part(LANGUAGE), part(BIAS), part(SCALE)
    if None not in found:
        return found  # type: ignore[return-value]
    if label.score is None or rescoring.lm_scale is None or replace(rescoring, lm_scale=None) != Rescoring():
        remedy = "make the list with mm-decode --nbest; to add a bias to plain scores, give --lm-scale"
        raise UserError(f"{label.name!r} lacks the parts of its score (ac, lm, bias, scale)", remedy=remedy)
    return label.score, label.score, 0.0, 0.0, rescoring.lm_scale


def _with_parts(label: Label, row: list[float]) -> Label:
    """A confidence would no longer be true, so it goes."""
    (name, start, end, _, levels), (total, acoustic, language, bias, scale) = label, row
    others = [level for level in levels if level[0] not in _RENEWED]
    parts = (ACOUSTIC, acoustic), (LANGUAGE, language), (BIAS, bias), (SCALE, scale), *others
    return make_label((name, start, end, total, parts))
