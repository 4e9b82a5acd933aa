"""Chooses which of a speaker's words get written on the board in a series of meetings, and in what form."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mmtk.core.time import TICKS_PER_SECOND
from mmtk.ink import abbreviations
from mmtk.ink.readings import Span

_LEAST_SPACING, _LONGEST_PAUSE_IN_A_PAIR = 4 * TICKS_PER_SECOND, TICKS_PER_SECOND // 5
_LONGEST_TERM = 18
_ABBREVIATED, _PAIRS_KEPT, _TITLE_CASE = 0.8, 0.5, 0.7
_KINDS = {
    abbreviations.INITIALS: 7.0,
    abbreviations.PARTS: 3.0,
    abbreviations.PREFIX: 5.5,
    abbreviations.SKELETON: 2.5,
    abbreviations.CONTRACTION: 1.0,
    abbreviations.SUBSEQUENCE: 1.0,
}


class Word(NamedTuple):
    text: str
    start: int
    end: int


class Recording(NamedTuple):
    id: str
    duration: int
    words: list[Word]


class Rarity(NamedTuple):
    """Words by how common they are: in no term; only in pairs; alone too, if they recur; and any other, alone."""

    function_words: frozenset[str]
    common: frozenset[str]
    middling: frozenset[str]


class Mention(NamedTuple):
    term: str  # in the transcript's case
    recording: str
    span: Span
    abbreviated: bool = False
    said: bool = True


def choose_mentions(
    meetings: Sequence[Sequence[Recording]], rarity: Rarity, random: np.random.Generator
) -> list[list[Mention]]:
    """Terms that recur come first, so that later meetings have something to abbreviate."""
    found = [[mention for recording in meeting for mention in _mentions(recording, rarity)] for meeting in meetings]
    last_meeting = {mention.term: index for index, mentions in enumerate(found) for mention in mentions}
    chosen: list[list[Mention]] = []
    written: set[str] = set()
    for index, mentions in enumerate(found):
        taken: dict[str, Mention] = {}
        ranks = [0 if m.term in written else 1 if last_meeting[m.term] > index else 2 for m in mentions]
        for place in np.argsort(random.random(len(mentions)) + ranks):
            mention = mentions[place]
            dull = mention.term in rarity.middling or (" " in mention.term and random.random() > _PAIRS_KEPT)
            if (
                mention.term not in taken
                and not (ranks[place] == 2 and dull)
                and _has_room(mention, list(taken.values()))
            ):
                taken[mention.term] = mention._replace(abbreviated=not ranks[place] and random.random() < _ABBREVIATED)
        chosen.append(list(taken.values()))
        written.update(taken)
    return chosen


def add_unspoken(
    meeting: Sequence[Recording],
    mentions: list[Mention],
    terms: Sequence[str],
    share: float,
    random: np.random.Generator,
) -> list[Mention]:
    """Adds labels from `terms` that nobody says in this meeting, at moments when something else is being said."""
    text = " ".join(word.text for recording in meeting for word in recording.words)
    unsaid, added = [term for term in terms if term not in text], list(mentions)
    wanted = len(mentions) + min(random.binomial(len(mentions), share / (1 - share)), len(unsaid))
    moments = [(recording.id, word) for recording in meeting for word in recording.words]
    for place in random.permutation(len(moments)):
        mention = Mention("", moments[place][0], moments[place][1][1:], said=False)
        if len(added) < wanted and _has_room(mention, added):
            added.append(mention._replace(term=unsaid.pop(random.integers(len(unsaid)))))
    return added


def _has_room(mention: Mention, taken: list[Mention]) -> bool:
    return all(m.recording != mention.recording or abs(m.span[0] - mention.span[0]) > _LEAST_SPACING for m in taken)


def _mentions(recording: Recording, rarity: Rarity) -> Iterator[Mention]:
    def content(word: Word) -> bool:
        return (
            word.text.isalpha()
            and word.text.isascii()
            and len(word.text) > 2
            and word.text not in rarity.function_words
        )

    for word, following in zip(recording.words, [*recording.words[1:], None], strict=True):
        if content(word) and len(word.text) > 4 and word.text not in rarity.common:
            yield Mention(word.text, recording.id, word[1:])
        if content(word) and following and content(following) and following.start - word.end < _LONGEST_PAUSE_IN_A_PAIR:
            pair = f"{word.text} {following.text}"
            if len(pair) <= _LONGEST_TERM:
                yield Mention(pair, recording.id, (word.start, following.end))


def written_form(term: str, abbreviated: bool, random: np.random.Generator) -> str:
    """A term that is too short to abbreviate is written in full."""
    text, kind = term.lower(), ""
    by_kind = defaultdict(list)
    for form, form_kind in abbreviations.short_forms(term).items() if abbreviated else ():
        if len(form) <= (5 if form_kind == abbreviations.PREFIX else 0.75 * len(term)):
            by_kind[form_kind].append(form)
    if by_kind:
        if " " in term:
            by_kind = defaultdict(
                list, {k: by_kind[k][:3] for k in (abbreviations.INITIALS, abbreviations.PARTS) if k in by_kind}
            )
            by_kind[abbreviations.INITIALS] = by_kind[abbreviations.INITIALS][:1]
        elif len(term) > 5:
            kept = np.sort(random.choice(np.arange(1, len(term)), len(term) // 2 - 1, replace=False))
            by_kind[abbreviations.SUBSEQUENCE] = [text[0] + "".join(text[place] for place in kept)]
        shares = np.array([_KINDS[name] for name in by_kind])
        kind = str(random.choice(list(by_kind), p=shares / shares.sum()))
        text = str(random.choice(by_kind[kind]))
    return text.upper() if kind == abbreviations.INITIALS else text.title() if random.random() < _TITLE_CASE else text
