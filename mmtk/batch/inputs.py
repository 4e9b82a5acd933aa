"""Turns a tool's arguments and lists into one list of utterances."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice

from mmtk.batch.runner import attempt
from mmtk.core.errors import UserError
from mmtk.core.faults import carry_on
from mmtk.core.suffixes import WHOLE, Sorts
from mmtk.core.track import Audio, Track
from mmtk.formats.script import Source, parse_script, parse_source
from mmtk.formats.text import read_text, utterance_id
from mmtk.formats.tracks import read_source

_SAMPLED = 5


class NoInputs(UserError):
    pass


def gather_sources(arguments: Iterable[str], lists: Iterable[str] = (), sorts: Sorts = WHOLE) -> list[Source]:
    by_id: dict[str, Source] = {}
    listed = (source for path in lists for source in _read_list(path))
    for source in (*listed, *(source for argument in arguments for source in _expand(argument, sorts))):
        first = by_id.setdefault(source.id, source)
        if first != source:
            cause = f"{first.path} and {source.path} have the same utterance id, {source.id!r}"
            carry_on(UserError(cause, remedy="rename one, or list them as `id=file` with different ids"))
    if not by_id:
        raise NoInputs("the list of inputs is empty")
    return list(by_id.values())


def _read_list(path: str) -> list[Source]:
    return parse_script(read_text(path), path)


def _expand(argument: str, sorts: Sorts) -> Iterator[Source]:
    if argument == "-" or argument.lower().endswith(".scp"):
        yield from _read_list(argument)
    elif argument.lower().endswith(".ark"):
        from mmtk.formats.kaldi import index_archive

        yield from (Source(key, argument, archive_offset=offset) for key, offset in index_archive(argument))
    elif sorts and os.path.isdir(argument):
        yield from (Source(utterance_id(path), path) for path in _files_under(argument, sorts))
    else:
        yield parse_source(argument)


def _files_under(folder: str, sorts: Sorts) -> list[str]:
    paths = []
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "."]
        paths += [os.path.join(place, name) for name in names if name[0] != "."]
    for suffixes in sorts:
        if found := [path for path in paths if path.lower().endswith(suffixes)]:
            return sorted(found)
    wanted = ", ".join(suffix for suffixes in sorts for suffix in suffixes)
    raise UserError(f"holds no file that ends in {wanted}", path=folder, remedy="name the files themselves")


def typical_input(sources: list[Source], rate: float | None) -> tuple[Source, Audio | Track]:
    """An input of the commonest sort among the first few, so that one stray file does not set the standard."""
    read = ((source, attempt(lambda s: read_source(s, rate), source)) for source in sorted(sources))
    readable = list(islice(((s, content) for s, content in read if not isinstance(content, UserError)), _SAMPLED))
    if not readable:
        read_source(sources[0], rate)
    sorts = [c.rate if isinstance(c, Audio) else (c.kind, c.dimensions) for _, c in readable]
    return readable[sorts.index(max(sorts, key=sorts.count))]
