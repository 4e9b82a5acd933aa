"""The rows of results that a study of redundancy gives. Intervals are over documents."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mmtk.formats.results import Result
from mmtk.ink import term_weights
from mmtk.ink.redundancy import MATCH_KINDS, TIMINGS, Match, Phrase
from mmtk.ink.spellings import key_of
from mmtk.ink.term_weights import Document
from mmtk.scoring.intervals import bootstrap, percentage

_SHORT_LAG, _CLOSE_ONSETS = 2.0, 4.0


class WordList(NamedTuple):
    name: str
    words: Iterable[str]


def document_of(written: list[Phrase], spoken: list[Phrase]) -> Document:
    return Document(*(Counter(word for phrase in side for word in phrase.words) for side in (spoken, written)))


def study_rows(
    matches: list[list[Match]],
    documents: list[Document],
    stop: WordList | None,
    known: Sequence[WordList],
    extrapolated: int,
    seed: int,
) -> Iterator[Result]:
    """Each list of words is taken out of the documents as well as those before it."""
    yield from match_rows(matches, seed)
    if len(documents) < 2:
        return
    yield from retrieval_rows(documents, seed)
    for removed in [None, *filter(None, [stop]), *known]:
        if removed:
            keys = set(map(key_of, removed.words))
            documents = [document.without(keys) for document in documents]
        condition = f"without {removed.name}" if removed else "every word"
        if removed is None or removed is stop:
            yield from weight_rows(documents, condition, seed)
        yield from sharing_rows(documents, condition, extrapolated, seed)


def match_table(matches: Mapping[str, list[Match]]) -> Iterator[Sequence[object]]:
    yield "document", "start", "written", "match", "said", "timing", "onset lead (s)", "lag (s)"
    for name, own in matches.items():
        for m in own:
            said = (" ".join(m.said.words), m.timing, m.onset_lead, m.lag if m.lag >= 0 else "") if m.said else [""] * 4
            yield name, m.written.start, " ".join(m.written.words), m.kind, *said


def _share(condition: str, system: str, parts: list[int], wholes: list[int], seed: int) -> Iterator[Result]:
    if sum(wholes):
        yield Result(condition, system, "percent", *percentage(parts, wholes, seed)[:3], str(sum(wholes)))


def match_rows(matches: list[list[Match]], seed: int) -> Iterator[Result]:
    def share(
        condition: str, system: str, groups: list[list[Match]], test: Callable[[Match], bool]
    ) -> Iterator[Result]:
        return _share(condition, system, [sum(map(test, group)) for group in groups], list(map(len, groups)), seed)

    said, written = ([sum(map(size, own)) for own in matches] for size in (_words_said, _words_written))
    yield from _share("redundancy: words", "written and also said", said, written, seed)
    for kind in MATCH_KINDS:
        yield from share("match: labels", kind, matches, lambda match: match.kind == kind)  # noqa: B023
    pairs = [[match for match in own if match.said] for own in matches]
    for timing in TIMINGS:
        yield from share("timing: pairs", timing, pairs, lambda match: match.timing == timing)  # noqa: B023
    yield from share("timing: pairs", "onsets within 4 s", pairs, lambda m: abs(m.onset_lead) <= _CLOSE_ONSETS)
    for timing in TIMINGS[:2]:
        sequential = [[match for match in own if match.timing == timing] for own in pairs]
        yield from share("lag: under 2 s", timing, sequential, lambda match: match.lag < _SHORT_LAG)


def _words_said(match: Match) -> int:
    return match.words_said


def _words_written(match: Match) -> int:
    return len(match.written.words)


def weight_rows(documents: list[Document], condition: str, seed: int) -> Iterator[Result]:
    comparisons = {
        "redundant over all words": term_weights.mean_weights(documents),
        "in speech alone, over words said as often": term_weights.controlled_weights(documents),
    }
    for system, pairs in comparisons.items():
        if len(pairs) and (pairs[:, 0] != pairs[:, 1]).any() and pairs[:, 1].all():
            from scipy.stats import wilcoxon

            gain = bootstrap(pairs, lambda sums: 100 * (sums[0] / sums[1] - 1), seed)
            yield Result(f"tf-idf: {condition}", system, "percent gain", *gain[:3], str(len(pairs)))
            chance = 100 * float(wilcoxon(*pairs.T, alternative="greater").pvalue)
            yield Result(f"Wilcoxon: {condition}", system, "one-tailed p, percent", chance, None, None, str(len(pairs)))
    top = term_weights.top_ten(documents).T.tolist()
    yield from _share(f"in the top ten: {condition}", "redundant words", top[0], top[1], seed)
    yield from _share(f"in the top ten: {condition}", "all words", top[2], top[3], seed)


def retrieval_rows(documents: list[Document], seed: int) -> Iterator[Result]:
    for size in (2, 3):
        found = term_weights.retrieval(documents, size, np.random.default_rng(seed))
        for system, shares in zip(("redundant words", "other words"), found.T.tolist(), strict=True):
            yield from _share(f"retrieved first: {size} words", system, shares, [1] * len(shares), seed)


def sharing_rows(documents: list[Document], condition: str, extrapolated: int, seed: int) -> Iterator[Result]:
    sides = {
        "all types": [set(d.spoken) | set(d.written) for d in documents],
        "written types": [set(d.written) for d in documents],
    }
    for system, types in sides.items():
        if any(types):
            curve, count = (
                term_weights.unshared_curve(types, np.random.default_rng(seed)),
                str(len(set().union(*types))),
            )
            scale, power, fit = term_weights.power_fit(curve)
            for title, metric, value in (
                ("in one document only", "percent", float(curve[-1])),
                (
                    f"the same, extrapolated to {extrapolated} documents",
                    "percent",
                    min(100.0, scale * extrapolated**power),
                ),
                ("fit of the power law", "R squared", fit),
                ("types a document", "mean", float(np.mean(list(map(len, types))))),
            ):
                yield Result(f"{title}: {condition}", system, metric, value, None, None, count)
