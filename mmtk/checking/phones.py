"""A dictionary's phones against the models that there are, or that training could make."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mmtk.checking.findings import Finding
from mmtk.core.dictionary import Dictionary
from mmtk.core.errors import UserError
from mmtk.core.near_names import NearNames
from mmtk.formats.places import places_in
from mmtk.search.lexicon import Lexicon, MissingModel, spoken_phones


def phones_without_models(lexicon: Lexicon, words: Iterable[str], paths: Sequence[str]) -> Finding:
    """`paths` are the dictionaries that were given, if any were."""
    users = defaultdict(list)
    for word in words:
        try:
            lexicon.spell(word)
        except MissingModel as error:
            for name in error.names:
                users[name].append(word)
    near = NearNames(lexicon.units if users else ())

    def describe(name: str) -> UserError:
        cause = f"the phone {name!r}, used by {_users(users[name])}, has no model{near.remark(name)}"
        return _at_entry(users[name][0], paths or [lexicon.dictionary.path], cause, "use the phones that the model has")

    return Finding("error", "phones without a model", users, describe)


def require_models(lexicon: Lexicon, words: Iterable[str], paths: Sequence[str]) -> None:
    if finding := phones_without_models(lexicon, words, paths):
        raise finding.as_error() from None


def unseen_phones(dictionary: Dictionary, said: Iterable[str], paths: Sequence[str]) -> Finding:
    seen = {phone for word in said for pronunciation in dictionary.lookup(word) for phone in pronunciation.phones}
    users = defaultdict(list)
    for word, listed in dictionary.entries.items():
        for phone in sorted(
            {p for own in listed if not seen.issuperset(own.phones) for p in spoken_phones(own.phones)}
        ):
            if phone not in seen:
                users[phone].append(word)
    near = NearNames(seen)

    def describe(phone: str) -> UserError:
        cause = f"the phone {phone!r}, used by {_users(users[phone])}, is in no transcript{near.remark(phone)}"
        return _at_entry(users[phone][0], paths, cause, "correct it or add examples, or its model will fit any sound")

    return Finding("warning", "phones without examples", users, describe)


def _users(words: list[str]) -> str:
    return repr(words[0]) + (f" and {len(words) - 1:,} more" if len(words) > 1 else "")


def _at_entry(word: str, paths: Sequence[str], cause: str, remedy: str) -> UserError:
    for path in paths:
        places = places_in(path)
        if line := places.of_head(word) or places.of_head(word.upper()) or places.of_head(word.lower()):
            return UserError(cause, path=path, line=line, remedy=remedy)
    return UserError(cause, path=paths[0] or None, remedy=remedy)
