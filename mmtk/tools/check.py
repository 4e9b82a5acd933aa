"""Report everything that is wrong with a corpus, before training or decoding."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError
from mmtk.session.opening import speaker_map
from mmtk.tools._checking import oov_option, open_transcripts
from mmtk.tools._common import (
    INPUT,
    MODEL,
    Run,
    counted,
    inputs_option,
    output_option,
    rate_option,
    speakers_option,
    tool,
)
from mmtk.tools._decoding import classes_option
from mmtk.tools._recognition import dictionary_option, open_model, tier_option

if TYPE_CHECKING:
    from mmtk.checking.corpus import Materials
    from mmtk.checking.findings import Finding
    from mmtk.formats.script import Source
    from mmtk.recogniser.front_end import FrontEnd

_COLUMNS = ("severity", "topic", "file", "line", "cause", "remedy")


@tool(
    "mm-check -I words.mlf -d dictionary.txt --speakers utt2spk audio/*.wav",
    "mm-check -m am --lm lm.arpa -I words.mlf audio/*.wav",
    "mm-check -I gestures.mlf --rate 30 motion/*.csv",
)
@click.option(
    "-I", "--labels", type=INPUT, help="An MLF or a folder.  [default: ID.txt, ID.lab or ID.TextGrid beside each input]"
)
@tier_option
@click.option("-m", "--model", "model_path", type=MODEL, metavar="DIR", help="The model that is to take the inputs.")
@dictionary_option
@oov_option("fail; with the others they are only warnings")
@click.option("--lm", type=INPUT, help="An ARPA n-gram model.")
@classes_option
@click.option("--grammar", type=INPUT, help="A grammar (HParse or JSGF) or a word network (SLF).")
@click.option("--bias", type=INPUT, multiple=True, help="An MLF of `[start end] word weight`.")
@speakers_option
@click.option("-C", "--config", type=INPUT, help="Without -m: the HTK settings that training will get.")
@click.option("--states", type=click.IntRange(1, 500), default=3, metavar="N", help="Without -m: states in a phone.")
@rate_option
@click.option("--most", type=click.IntRange(1), default=10, metavar="N", help="The most problems to show of each sort.")
@click.option("--table", is_flag=True, help="Write every problem as a row of a tab-separated table.")
@click.option("--strict", is_flag=True, help="Exit with status 1 for warnings too.")
@inputs_option
@output_option
def main(
    run: Run,
    labels: str | None,
    tier: str | None,
    model_path: str | None,
    dictionary: list[str],
    oov: str | None,
    lm: str | None,
    classes: str | None,
    grammar: str | None,
    bias: list[str],
    speakers: str | None,
    config: str | None,
    states: int,
    rate: float | None,
    most: int,
    table: bool,
    strict: bool,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Report everything that is wrong with a corpus, before training or decoding.

    Give the files that mm-train, mm-align or mm-decode will get, or any part of them. INPUTS are audio, features or CSV
    tracks. An error is something that cannot be used as it is, and makes the exit status 1. A warning is something that
    can, but is probably not what was meant.
    """
    if lm and grammar:
        raise click.UsageError("give --lm or --grammar, not both")
    if classes and not lm:
        raise click.UsageError("--classes needs --lm")
    if model_path and config:
        raise click.UsageError("a model has its own front end, and takes no -C")
    from mmtk.checking.corpus import Materials, cross_check
    from mmtk.formats.bias import read_biases

    run.outputs.check(output)
    opener = _Opener(run, Materials(states=states, accepts_unknown_words=oov not in (None, "fail")))
    sources = opener.list_inputs(inputs, lists, any((labels, model_path, dictionary, lm, grammar, bias, speakers)))
    if model_path:
        opener.open_model(model_path)
    opener.open_dictionaries(dictionary)
    if labels or sources:
        is_needed = bool(labels or tier or (dictionary and not (model_path or lm or grammar)))
        opener.open_labels(labels, tier, sources, is_needed)
    opener.open_language(lm, classes, grammar)
    for path in bias:
        with opener.reading("bias files"):
            read_biases([path])
    with opener.reading("the speaker map"):
        speaker_map(speakers, sources)
    if sources:
        opener.survey(sources, config, rate)
    findings = sorted(filter(None, chain(opener.findings, cross_check(opener.given))), key=lambda f: f.severity)
    run.outputs.write(output, _rows(findings) if table else (f"{f.severity}: {f.text(most)}\n" for f in findings))
    errors, warnings = (sum(len(f) for f in findings if f.severity == severity) for severity in ("error", "warning"))
    found = f"{counted(errors, 'error')} and {counted(warnings, 'warning')}" if findings else "no problems"
    summary = f"{found} in {_contents(opener.given)}"
    if errors or (strict and warnings):
        raise UserError(summary)
    return summary


class _Opener:
    """Reads each file as the other tools do, and keeps its faults and whatever could be read."""

    def __init__(self, run: Run, given: Materials) -> None:
        self.run, self.given = run, given
        self.findings: list[Finding] = []
        self._front_end: FrontEnd | None = None

    @contextmanager
    def reading(self, what: str) -> Iterator[list[UserError]]:
        from mmtk.checking.findings import Finding
        from mmtk.core.faults import collected_faults

        with collected_faults() as faults:
            self.findings.append(Finding("error", f"faults in {what}", faults))
            yield faults

    def list_inputs(self, inputs: list[str], lists: list[str], has_others: bool) -> list[Source]:
        from mmtk.batch.inputs import NoInputs

        sources: list[Source] = []
        may_be_none = has_others and not (inputs or lists)
        with self.reading("the list of inputs"), suppress(*(NoInputs, click.UsageError) if may_be_none else ()):
            sources = self.run.sources(inputs, lists)
        self.given.utterances = [source.id for source in sources]
        return sources

    def open_model(self, path: str) -> None:
        from mmtk.recogniser import rocket
        from mmtk.recogniser.folder import read_manifest
        from mmtk.recogniser.model import naming_dictionary

        with self.reading("the model"):
            if read_manifest(path)["kind"] == rocket.KIND:
                classifier = rocket.load_rocket(path)
                self._front_end, self.given.dictionary = classifier.front_end, naming_dictionary(classifier.classes)
            else:
                model, lexicon = open_model(path, None, or_posteriors=True)
                self._front_end, self.given.model, self.given.dictionary = model.front_end, model, lexicon.dictionary

    def open_dictionaries(self, paths: list[str]) -> None:
        from mmtk.core.dictionary import merge_dictionaries
        from mmtk.formats.dictionary import read_dictionary

        read = []
        for path in paths:
            with self.reading(path):
                read.append(read_dictionary(path))
        if paths:
            # Without one of them, every word of it would seem to be missing.
            self.given.dictionary = merge_dictionaries(read) if len(read) == len(paths) else None
            self.given.dictionary_paths = paths

    def open_labels(self, labels: str | None, tier: str | None, sources: list[Source], is_needed: bool) -> None:
        from mmtk.formats.sidecars import NoTranscripts

        with self.reading("the labels"), suppress(*() if is_needed else (NoTranscripts,)):
            self.given.transcripts = open_transcripts(self.run, labels, tier, sources, self.given.has_phones)

    def open_language(self, lm: str | None, classes: str | None, grammar: str | None) -> None:
        from mmtk.language.model import load_language_model
        from mmtk.language.networks import read_network

        given = self.given
        given.language_path = lm or grammar or ""
        with self.reading(given.language_path):
            if lm:
                given.vocabulary = load_language_model(lm, classes).vocabulary()
            elif grammar:
                given.network = read_network(grammar)
                given.vocabulary = given.network.words

    def survey(self, sources: list[Source], config: str | None, rate: float | None) -> None:
        from mmtk.checking.recordings import Survey
        from mmtk.core.transcription import Transcriptions
        from mmtk.features.provenance import read_settings
        from mmtk.recogniser.front_end import FeatureReader
        from mmtk.training.corpus import Corpus
        from mmtk.training.loading import FrontEndOptions, choose_front_end

        settings = None
        with self.reading("the settings"):
            settings = read_settings(config) if config else None
        with self.reading("the inputs") as faults:
            corpus = Corpus(sources, Transcriptions({}), {}, rate)
            self._front_end = self._front_end or choose_front_end(corpus, FrontEndOptions(settings))
        survey = Survey(sources, FeatureReader(self._front_end, rate) if self._front_end else None, rate, self.run)
        if survey.faults:
            # They say file by file why no front end suits the inputs.
            faults.clear()
        self.findings += survey.findings()
        self.given.recordings = survey.recordings


def _rows(findings: list[Finding]) -> Iterator[str]:
    from mmtk.formats.results import format_row

    yield format_row(_COLUMNS)
    for finding in findings:
        for problem in finding.problems():
            yield format_row(
                (finding.severity, finding.topic, problem.path, problem.line, problem.cause, problem.remedy)
            )


def _contents(given: Materials) -> str:
    """What was checked, so that a file that was never found does not pass for a sound one."""
    from mmtk.core.time import seconds

    minutes = seconds(sum(recording.duration for recording in given.recordings.values())) / 60
    parts = [
        f"{counted(len(given.utterances), 'recording')} ({minutes:,.1f} min)" if given.utterances else "no recordings"
    ]
    parts.append(counted(len(given.transcripts.by_id), "transcript") if given.transcripts else "no transcripts")
    if given.dictionary and given.dictionary.entries:
        parts.append(counted(len(given.dictionary.entries), "known word"))
    if given.vocabulary:
        parts.append(f"{counted(len(given.vocabulary), 'word')} of {given.language_path}")
    return ", ".join(parts)
