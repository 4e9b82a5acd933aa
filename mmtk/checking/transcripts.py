"""Whether each recording has a transcript, and whether its labels make sense by themselves."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from itertools import pairwise

from mmtk.batch.runner import Batch
from mmtk.checking.findings import Finding, fail, warn
from mmtk.core.dictionary import fold
from mmtk.core.errors import UserError
from mmtk.core.near_names import NearNames
from mmtk.core.transcription import Label, Transcriptions, interval_of
from mmtk.formats.places import places_in
from mmtk.formats.script import Source
from mmtk.formats.text import read_text

Labels = Mapping[str, list[Label]]
_BLANK_BYTES = 64


def labels_of(transcripts: Transcriptions, utterances: Collection[str]) -> dict[str, list[Label]]:
    """For those that have an entry."""
    return {utterance: found[0] for utterance in utterances if (found := transcripts.get(utterance))}


def in_labels(
    transcripts: Transcriptions, utterance: str, at: Label | str | None, cause: str, remedy: str
) -> UserError:
    """A problem at a label or a word of an utterance, or else at its entry."""
    path = transcripts.file_of(utterance)
    if isinstance(at, Label):
        at = f"{at.start} {at.end}" if interval_of(at) and path.lower().endswith((".mlf", ".lab")) else at.name
    line = places_in(path).of_entry(utterance) if at is None else places_in(path).in_entry(utterance, at)
    return UserError(cause, path=path, line=line, remedy=remedy)


def labelled(sources: list[Source], transcripts: Transcriptions, batch: Batch) -> list[Source]:
    """Those that can be trained on, in an order that does not depend on how they were listed. The others fail."""
    sources = sorted(sources)
    utterances = [source.id for source in sources]
    labels = labels_of(transcripts, utterances)
    if sources and not labels:
        raise without_transcript(transcripts, utterances, labels).as_error()
    blank, empty = empty_transcripts(transcripts, labels)
    fail(batch, without_transcript(transcripts, utterances, labels))
    fail(batch, blank)
    warn(batch, [empty])
    if blank and len(blank) == len(labels):
        raise UserError("no labelled utterance is left to train on")
    return [source for source in sources if source.id not in batch.failed]


def warn_of_empty(transcripts: Transcriptions, labels: Labels, batch: Batch) -> None:
    """For alignment, where they do no harm."""
    warn(batch, empty_transcripts(transcripts, labels))


def without_transcript(transcripts: Transcriptions, utterances: Collection[str], labels: Labels) -> Finding:
    missing = [utterance for utterance in utterances if utterance not in labels]
    # Among numbered ids many are near, but the one that was meant has no recording.
    spare = NearNames(utterance for utterance in (transcripts if missing else ()) if utterance not in labels)
    return Finding("error", "recordings without a transcript", missing, partial(transcripts.missing, near=spare))


def without_recording(transcripts: Transcriptions, utterances: Collection[str], labels: Labels) -> Finding:
    listed, unmatched = set(utterances), NearNames(utterance for utterance in utterances if utterance not in labels)

    def describe(utterance: str) -> UserError:
        cause = f"no input has the id {utterance!r}{unmatched.remark(utterance)}"
        return in_labels(transcripts, utterance, None, cause, "list its recording, if it is meant to be used")

    orphans = [utterance for utterance in transcripts if utterance not in listed]
    return Finding("warning", "transcripts without a recording", orphans, describe)


def empty_transcripts(transcripts: Transcriptions, labels: Labels) -> tuple[Finding, Finding]:
    """A file with nothing in it is most likely an accident. An empty entry or tier was written on purpose."""
    empty = [utterance for utterance, own in labels.items() if not own]
    blank = dict.fromkeys(u for u in empty if u in transcripts.files and _is_blank(transcripts.files[u]))

    def describe_file(utterance: str) -> UserError:
        remedy = "write what is said in it, or `sil` if nothing is"
        return UserError("the file is empty", path=transcripts.file_of(utterance), remedy=remedy)

    def describe_entry(utterance: str) -> UserError:
        cause = f"{utterance!r} has no labels, so all of it counts as silence"
        return in_labels(transcripts, utterance, None, cause, "write what is said, if anything is")

    return (
        Finding("error", "empty label files", blank, describe_file),
        Finding("warning", "empty transcripts", [u for u in empty if u not in blank], describe_entry),
    )


def _is_blank(path: str) -> bool:
    return os.path.getsize(path) < _BLANK_BYTES and not read_text(path).strip()


def disordered_labels(transcripts: Transcriptions, labels: Labels) -> Iterator[Finding]:
    overlapping, instant, untimed = [], [], []
    for utterance, own in labels.items():
        timed = [(label, *interval) for label in own if (interval := interval_of(label))]
        overlapping += [(utterance, b[0]) for a, b in pairwise(timed) if b[1] < a[2]]
        instant += [(utterance, label) for label, start, end in timed if start == end and label.name != "sp"]
        if 0 < len(timed) < len(own):
            untimed.append((utterance, next(label for label in own if not interval_of(label))))

    def finding(topic: str, subjects: list[tuple[str, Label]], cause: str, remedy: str) -> Finding:
        def describe(subject: tuple[str, Label]) -> UserError:
            return in_labels(transcripts, *subject, f"in {subject[0]!r}, {subject[1].name!r} {cause}", remedy)

        return Finding("warning", topic, subjects, describe)

    yield finding("labels that overlap", overlapping, "starts before the label above it ends", "correct the times")
    yield finding("labels of no length", instant, "ends where it starts", "correct the times, or remove it")
    yield finding(
        "transcripts with only some times", untimed, "has no times, so none are used", "give every label both times"
    )


def doubtful_classes(transcripts: Transcriptions, labels: Labels) -> Iterator[Finding]:
    """For a model of each label, where every spelling becomes a class of its own."""
    counts = Counter(label.name for own in labels.values() for label in own)
    firsts = {label.name: utterance for utterance, own in reversed(list(labels.items())) for label in own}
    spellings = defaultdict(list)
    for name, _ in counts.most_common():
        spellings[fold(name)].append(name)
    variants = {name: usual for usual, *others in spellings.values() for name in others}
    common = NearNames(name for name, count in counts.items() if count > 1)

    def describe_variant(name: str) -> UserError:
        cause = f"{name!r} and {variants[name]!r} would be two classes"
        return in_labels(transcripts, firsts[name], name, cause, "spell them alike")

    def describe_single(name: str) -> UserError:
        cause = f"{name!r} has only one example{common.remark(name)}"
        return in_labels(transcripts, firsts[name], name, cause, "correct it or add examples; for speech, give -d")

    singles = [name for name, count in counts.items() if count == 1 and name not in variants]
    yield Finding("warning", "labels that differ only in letter case", variants, describe_variant)
    yield Finding("warning", "labels with one example", singles, describe_single)
