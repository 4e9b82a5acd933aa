"""The stores on disk: a numbered folder of text files after each meeting, which appears whole or not at all."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from mmtk.batch.output import Outputs, encode
from mmtk.core.errors import UserError, listing
from mmtk.core.partials import locked
from mmtk.formats.results import format_row, read_rows
from mmtk.formats.text import parse_number
from mmtk.ink.spellings import key_of, tidy
from mmtk.ink.stores import Stores, Term
from mmtk.recogniser.folder import MANIFEST, manifest_bytes, open_folder

KIND, CURRENT = "learnt-words", "current"
_COLUMNS = {
    "terms": ("term", "role", "confidence", "pronunciation"),
    "words": ("word",),
    "counts": ("label", "count"),
    "abbreviations": ("short", "term"),
    "misreadings": ("reading", "written"),
}


def versions(store: str) -> list[str]:
    """The paths of the versions, oldest first."""
    names = [name for name in os.listdir(store) if not name.startswith(".")] if os.path.exists(store) else []
    numbered = sorted((name for name in names if name.isdecimal()), key=int)
    if names and not numbered:
        raise UserError(f"is no store, but holds {listing(sorted(names), 3)}", path=store, remedy="name a new folder")
    return [os.path.join(store, name) for name in numbered]


def meeting_of(version: str) -> str:
    """A digest of the meeting that this version learnt from."""
    with open_folder(version, KIND) as folder:
        return str(folder.manifest["digest"])


@contextmanager
def held(store: str, say: Callable[[str], None]) -> Iterator[None]:
    """One run at a time may add versions: two would each build on the same one, and lose what the other learnt."""
    versions(store)
    os.makedirs(store, exist_ok=True)
    with locked(store, before_waiting=lambda: say(f"waiting for another run to finish with {store}")):
        yield


def read_stores(version: str | None) -> Stores:
    stores = Stores()
    if version is None:
        return stores

    def add_term(spelling: str, role: str, confidence: str, phones: str) -> None:
        if not tidy(spelling) or not phones:
            raise UserError("a row needs a term and its pronunciation")
        new = Term(tidy(spelling), role, parse_number(confidence, "the confidence"), ())
        term = stores.terms.get(key_of(spelling), new)
        stores.terms[key_of(spelling)] = term._replace(pronunciations=(*term.pronunciations, tuple(phones.split())))

    adders: dict[str, Callable[..., None]] = {
        "terms": add_term,
        "words": lambda word: stores.words.add(key_of(word)),
        "counts": lambda label, count: stores.counts.update({key_of(label): round(parse_number(count, "the count"))}),
        "abbreviations": lambda short, term: stores.abbreviations.add((short, term)),
        "misreadings": lambda reading, written: stores.misreadings.add((reading, written)),
    }
    with open_folder(version, KIND) as folder:
        for name, add in adders.items():
            read_rows(folder.file(f"{name}.tsv"), _COLUMNS[name], add, joined=False)
    stores.counts = +stores.counts
    return stores


def add_version(store: str, stores: Stores, meeting: str, digest: str, extras: Mapping[str, str]) -> str:
    """`extras` are more files, by name. The link `current` is moved to the new version, where links are possible."""
    tables: dict[str, Iterable[Sequence[object]]] = {
        "terms": (
            (term.spelling, term.role, repr(round(term.confidence, 6)), " ".join(phones))
            for _, term in sorted(stores.terms.items())
            for phones in term.pronunciations
        ),
        "words": ((word,) for word in sorted(stores.words)),
        "counts": sorted(stores.counts.items()),
        "abbreviations": sorted(stores.abbreviations),
        "misreadings": sorted(stores.misreadings),
    }
    texts = {f"{name}.tsv": "".join(map(format_row, [_COLUMNS[name], *rows])) for name, rows in tables.items()}
    contents = {name: encode(text) for name, text in {**texts, **extras}.items()}
    contents[MANIFEST] = manifest_bytes(KIND, {"meeting": meeting, "digest": digest})
    earlier = versions(store)
    version = os.path.join(store, f"{int(os.path.basename(earlier[-1])) + 1 if earlier else 1:04}")
    Outputs().write_new_folder(version, contents, durable=True)
    link_current(store)
    return version


def link_current(store: str) -> None:
    partial = os.path.join(store, f".{CURRENT}.partial")
    with suppress(OSError):
        os.unlink(partial)
    with suppress(OSError):
        os.symlink(os.path.basename(versions(store)[-1]), partial)
        os.replace(partial, os.path.join(store, CURRENT))
