"""Chooses among the formats that hold labels, and among the tiers of those that have them."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from mmtk.core.errors import UserError, listing
from mmtk.core.faults import carry_on
from mmtk.core.transcription import Label, Transcription, Transcriptions
from mmtk.formats.audacity import is_audacity, parse_audacity
from mmtk.formats.ctm import is_ctm, parse_ctm
from mmtk.formats.labels import LABEL_SUFFIXES, is_mlf, parse_label_file, parse_mlf
from mmtk.formats.text import normalise_words, read_text, utterance_id
from mmtk.formats.textgrid import parse_textgrid
from mmtk.formats.tiers import (
    LONE_TIER,
    Tiers,
    level_count,
    levels_as_tiers,
    split_tier,
    tiers_as_levels,
    unpacked_name,
)
from mmtk.formats.transcripts import parse_transcripts

Entries = list[tuple[str, Transcription]]
TIERED_SUFFIXES = (".textgrid", ".eaf")


class LabelFile(NamedTuple):
    """Each utterance of a file has either a transcription or tiers."""

    path: str
    plain: dict[str, Transcription]
    tiered: dict[str, Tiers]


def read_any_labels(argument: str, tiers: Sequence[str] = (), transcripts: bool = True) -> Transcriptions:
    """`argument` is a file or folder, or `PATH:TIER`. Several tiers become HTK's levels.

    With `transcripts`, a text of no other format is taken as lines of `id words` or `words (id)`.
    """
    path, tier = split_tier(argument)
    wanted = tiers if tier is None else [tier]
    files = _read_files(path, bool(wanted), transcripts)
    only = _only_tier(files, path) if not wanted else None
    parts = []
    for file in files:
        by_id = {} if wanted else file.plain
        for utterance, found in (_as_tiers(file) if wanted else file.tiered).items():
            try:
                if wanted:
                    by_id[utterance] = [tiers_as_levels(_chosen(found, wanted))]
                else:
                    by_id[utterance] = [next(iter(found.values()), []) if only is None else found.get(only, [])]
            except UserError as error:
                carry_on(error.at(file.path))
        parts.append(Transcriptions(by_id, file.path))
    origins = {utterance: part.path for part in parts if part.path != argument for utterance in part.by_id}
    return Transcriptions(parts[0].by_id if len(parts) == 1 else dict(join_labels(parts)), argument, origins)


def read_tiers(argument: str, tiers: Sequence[str] = ()) -> list[tuple[str, Tiers]]:
    """Each utterance with the tiers that are asked for, or else with all."""
    path, tier = split_tier(argument)
    wanted, entries = tiers if tier is None else [tier], []
    for file in _read_files(path, bool(wanted), transcripts=True):
        try:
            entries += [(name, _chosen(found, wanted) if wanted else found) for name, found in _as_tiers(file).items()]
        except UserError as error:
            raise error.at(file.path) from None
    return entries


def rows_of(argument: str, utterance: str) -> list[tuple[str, list[Label]]]:
    """The tiers of one utterance that have labels, each with a name. A file of one utterance may have any id."""
    entries = dict(read_tiers(argument))
    ids = Transcriptions({name: [[Label(name)]] for name in entries}, argument)
    tiers = entries[next(iter(entries)) if len(entries) == 1 else ids.best(utterance)[0].name]
    own_name = utterance_id(argument.rstrip("/"))
    return [(own_name if name == LONE_TIER else name, labels) for name, labels in tiers.items() if labels]


def label_paths(path: str, tiered: bool = False) -> list[str]:
    """The file itself, or a folder's label files. Texts count only if it has no others."""
    if not os.path.isdir(path):
        return [path]
    paths = sorted(os.path.join(place, name) for place, _, names in os.walk(path) for name in names if name[0] != ".")
    choices = [TIERED_SUFFIXES] * tiered + [(*LABEL_SUFFIXES, *TIERED_SUFFIXES, ".ctm"), (".txt",)]
    return next(filter(None, ([p for p in paths if _suffix(p) in suffixes] for suffixes in choices)), [])


def _suffix(path: str) -> str:
    return os.path.splitext(unpacked_name(path))[1].lower()


def _read_files(path: str, tiered: bool, transcripts: bool) -> list[LabelFile]:
    if not os.path.isdir(path):
        return [_parse(read_text(path), path, transcripts)]
    files = []
    for member in label_paths(path, tiered):
        try:
            text = read_text(member)
            if _suffix(member) != ".txt" or is_audacity(text) or not text:
                files.append(_parse(text, member, False))
        except UserError as error:
            carry_on(error.at(member))
    if not files:
        raise UserError("holds no label files: .lab, .rec, .TextGrid, .eaf, .ctm or Audacity's .txt", path=path)
    return files


def _parse(text: str, path: str, transcripts: bool) -> LabelFile:
    suffix, utterance, head = _suffix(path), utterance_id(unpacked_name(path)), text[:1000]
    if is_mlf(text) or suffix == ".mlf":
        return LabelFile(path, parse_mlf(normalise_words(text, path), path).by_id, {})
    if suffix in LABEL_SUFFIXES:
        return LabelFile(path, {utterance: parse_label_file(normalise_words(text, path), path)}, {})
    if suffix == ".textgrid" or '"ooTextFile' in head:
        return LabelFile(path, {}, {utterance: parse_textgrid(text, path)})
    if suffix == ".eaf" or "<ANNOTATION_DOCUMENT" in head:
        from mmtk.formats.elan import parse_elan

        return LabelFile(path, {}, {utterance: parse_elan(text, path)})
    if suffix == ".json":
        from mmtk.formats.whisper import parse_whisper

        return LabelFile(path, {utterance: [parse_whisper(text, path)]}, {})
    if suffix == ".ctm" or is_ctm(head):
        words = parse_ctm(normalise_words(text, path), path)
        return LabelFile(path, {name: [labels] for name, labels in words.items()}, {})
    if is_audacity(head) or (suffix == ".txt" and not text):
        return LabelFile(path, {utterance: [parse_audacity(text, path)]}, {})
    return LabelFile(
        path, (parse_transcripts if transcripts else parse_mlf)(normalise_words(text, path), path).by_id, {}
    )


def _as_tiers(file: LabelFile) -> dict[str, Tiers]:
    count = level_count(label for transcription in file.plain.values() for label in transcription[0])
    return file.tiered | {utterance: levels_as_tiers(entry[0], count) for utterance, entry in file.plain.items()}


def _only_tier(files: list[LabelFile], path: str) -> str | None:
    """The one tier that has labels, or None if no file has more than one tier."""
    every = [tiers for file in files for tiers in file.tiered.values()]
    if all(len(tiers) < 2 for tiers in every):
        return None
    used = list(dict.fromkeys(name for tiers in every for name, labels in tiers.items() if labels))
    if len(used) > 1:
        cause = f"has labels in several tiers: {listing(map(repr, used), 20)}"
        raise UserError(cause, path=path, remedy=f"choose one, as in {f'{path}:{used[0]}'!r}")
    return used[0] if used else None


def _chosen(tiers: Tiers, wanted: Sequence[str]) -> Tiers:
    chosen = {}
    for name in wanted:
        found = [name] if name in tiers else [other for other in tiers if other.casefold() == name.casefold()]
        if len(found) != 1:
            raise UserError(f"has no tier {name!r}", remedy=f"its tiers are {listing(map(repr, tiers), 20)}")
        chosen[found[0]] = tiers[found[0]]
    return chosen


def join_labels(files: list[Transcriptions]) -> Entries:
    joined: dict[str, Transcription] = {}
    for file in files:
        for utterance, transcription in file.by_id.items():
            first = joined.setdefault(utterance, transcription)
            if first is not transcription and first != transcription:
                cause = f"has a second, different entry for {utterance!r}"
                carry_on(UserError(cause, path=file.path, remedy="keep one"))
    return list(joined.items())
