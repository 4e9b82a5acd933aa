"""Goes through a meeting's labels in order, so that each enrolment helps with those that follow."""

import hashlib
from collections.abc import Callable, Iterator, Sequence

from mmtk.core.dictionary import Dictionary, Pronunciation
from mmtk.core.intervals import most_overlapping
from mmtk.core.transcription import Label
from mmtk.formats.dictionary import format_dictionary
from mmtk.formats.labels import MLF_HEADER, format_label_file
from mmtk.ink.learning.ears import Ears
from mmtk.ink.learning.speech import Excerpt, Pairing, Stretch, excerpts
from mmtk.ink.readings import Reading
from mmtk.ink.spellings import Written, key_of
from mmtk.ink.stores import Stores, Term
from mmtk.language.g2p.model import Phones
from mmtk.language.g2p.training import is_upper_case

Reader = Callable[[Written, list[Excerpt], Stores], Reading]
_MISREADINGS, _LEAST_LATE_CONFIDENCE = 3, 0.4
# Added to a term's log probability in later speech. A new word starts from that of all unknown words together.
_NEW_WORD_BIAS, _KNOWN_TERM_BIAS = -3.0, 2.0


def read_meeting(
    read: Reader, labels: list[Written], stretches: list[Stretch], stores: Stores, pairing: Pairing
) -> Iterator[tuple[Written, Reading]]:
    """The caller may change the stores between labels."""
    for label, following in zip(labels, [*labels[1:], None], strict=False):
        reading = read(label, excerpts(stretches, pairing.on_time(label)), stores)
        if not reading.enrolled and (late := excerpts(stretches, pairing.later(label, following, stretches))):
            second = read(label, late, stores)
            surer = second.confidence > max(_LEAST_LATE_CONFIDENCE, reading.confidence * bool(reading.said))
            if second.said and second.said != reading.said and (surer or second.enrolled):
                reading = second._replace(before_late_speech=reading.written)
        yield label, reading


def learn(stores: Stores, label: Written, reading: Reading, roles: Sequence[Label] = ()) -> None:
    stores.counts[key_of(reading.written)] += 1
    if reading.enrolled and reading.pronunciations:
        role = most_overlapping(label, roles)
        stores.enrol(
            Term(reading.term, reading.role or (role.name if role else ""), reading.confidence, reading.pronunciations)
        )
        stores.note_misreadings(reading.written, list(label.spellings)[:_MISREADINGS])
        if reading.expansion:
            stores.bind(reading.written, stores.terms[key_of(reading.term)].spelling)


def digest_of(meeting: str, labels: list[Written]) -> str:
    return hashlib.sha256(repr((meeting, [(*label[:2], label.best) for label in labels])).encode()).hexdigest()[:16]


def exports(stores: Stores, ears: Ears) -> dict[str, str]:
    """For mm-decode: the words that the dictionary lacks, and a bias for every term. For mm-spot: the terms."""
    case = str.upper if is_upper_case(ears.lexicon.dictionary) else str
    entries: dict[str, list[Phones]] = {}
    bias = []
    for key, term in sorted(stores.terms.items()):
        words = key.split()
        new = [word for word in words if not ears.known(word)]
        for word in new:
            own = [said for phones in term.pronunciations if (said := _part(word, words, phones, ears))]
            entries.setdefault(case(word), []).extend(own or [phones for phones, _ in ears.pronounce([word])[0]])
        bias.append(Label(case(key), score=_NEW_WORD_BIAS if len(new) == len(words) == 1 else _KNOWN_TERM_BIAS))
    dictionary = Dictionary({word: list(map(Pronunciation, dict.fromkeys(own))) for word, own in entries.items()})
    if not entries:
        # A dictionary may not be empty, so it repeats an entry that is known.
        dictionary.entries.update(list(ears.lexicon.dictionary.entries.items())[:1])
    return {
        "dictionary.txt": format_dictionary(dictionary),
        "bias.mlf": f'{MLF_HEADER}"*"\n{format_label_file([bias])}.\n',
        "terms.txt": "".join(f"{label.name}\n" for label in bias),
    }


def _part(word: str, words: list[str], phones: Phones, ears: Ears) -> Phones:
    """What is left of a phrase's phones without those of the dictionary's words on both sides, or else nothing."""
    place = words.index(word)
    for other in words[:place]:
        size = max((len(known) for known, _ in ears.known(other) if phones[: len(known)] == known), default=len(phones))
        phones = phones[size:]
    for other in words[:place:-1]:
        size = max(
            (len(known) for known, _ in ears.known(other) if phones[-len(known) :] == known), default=len(phones)
        )
        phones = phones[: len(phones) - size]
    return phones
