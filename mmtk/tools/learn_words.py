"""Learn the spelling, pronunciation and meaning of new terms from handwriting and the speech around it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mmtk.core.errors import UserError, listing
from mmtk.tools._common import (
    ANY_NUMBER,
    INPUT,
    OUTPUT,
    Number,
    Run,
    counted,
    folder_option,
    options,
    output_option,
    seed_option,
    tool,
    tool_group,
)
from mmtk.tools._ink import distance_option
from mmtk.tools._meetings import ENSEMBLE, TRIGRAM, Given, Meetings, Recordings, audio_options, meeting_options

if TYPE_CHECKING:
    from mmtk.ink.learning.meeting import Reader
    from mmtk.ink.readings import Placed

_SECONDS = Number(0, 3600)
_BIGRAMS = ["position", "plain", "none"]
_pairing_options = options(
    click.option(
        "--before", type=_SECONDS, default=12.0, metavar="SECONDS", help="How long before a label it may be said."
    ),
    click.option(
        "--after", type=_SECONDS, default=6.0, metavar="SECONDS", help="How long after a label it may be said."
    ),
)
_truth_option = click.option("--truth", required=True, type=INPUT, help="A table of what was really written and said.")


@tool_group()
def main() -> None:
    """Learn the spelling, pronunciation and meaning of new terms from handwriting and the speech around it."""


@tool(
    "mm-learn-words run -m am -I spellings.mlf --lattices lattices --store learnt -o labels.mlf monday.wav", group=main
)
@meeting_options
@click.option("--store", type=OUTPUT, metavar="DIR", help="What earlier meetings taught. Each meeting adds a version.")
@click.option(
    "--method",
    type=click.Choice(["joint", "rules", "ink", "deaf"]),
    default="joint",
    help="One score of ink, letter-to-sound and audio; alignment and rules; the best spelling; joint without speech.",
)
@click.option(
    "--weights", type=INPUT, help="For joint: the weights from `fit`.  [default: fitted on simulated meetings]"
)
@click.option("--threshold", type=Number(0, 1), default=0.8, metavar="P", help="For joint: the confidence that enrols.")
@click.option(
    "--coherence",
    type=Number(0, 1),
    default=0.45,
    metavar="X",
    help="For rules: the coherence from which speech counts.",
)
@click.option(
    "--enrol-coherence", type=Number(0, 1), default=0.65, metavar="X", help="For rules: the coherence that enrols."
)
@click.option("--bigram", type=click.Choice(_BIGRAMS), default="position", help="For rules: the second pass's model.")
@distance_option
@click.option("--carrier", type=INPUT, metavar="GRAMMAR", help="Terms are said in set phrases, at words such as @task.")
@click.option(
    "--syllables", type=click.IntRange(1, 12), default=3, metavar="N", help="The most syllables in a carrier's slot."
)
@click.option(
    "--slot-penalty", type=ANY_NUMBER, default=0.0, metavar="X", help="Natural log added for entering a carrier's slot."
)
@_pairing_options
@click.option("--late", type=_SECONDS, default=90.0, metavar="SECONDS", help="How late speech may correct a label.")
@click.option("--no-learning", is_flag=True, help="Read each label without what the others taught.")
@click.option("--roles", type=INPUT, help="What mm-chart --roles wrote, to keep with the terms.")
@click.option("--readings", type=OUTPUT, help="Also write a table with each label's evidence and pronunciations.")
@click.option("--evidence", type=OUTPUT, help="For joint: also write every hypothesis, for `fit`.")
@output_option
def run(run: Run, /, store: str | None, no_learning: bool, roles: str | None, output: str, **values: Any) -> str:
    """Read the labels of meetings in order, and enrol the terms that are both written and said.

    INPUTS are the audio or features. The result is an MLF of each label's spelling, followed by `=TERM` if it is an
    abbreviation. The store's current/ then has dictionary.txt and bias.mlf for mm-decode, and terms.txt for
    mm-spot.
    """
    if store and no_learning:
        raise click.UsageError("--no-learning takes no --store")
    if values["evidence"] and (values["carrier"] or values["method"] in ("rules", "ink")):
        raise click.UsageError("--evidence goes with the methods joint and deaf")
    from mmtk.formats.labels import read_labels
    from mmtk.ink import store_folder
    from mmtk.ink.learning.joint import JointReader
    from mmtk.ink.learning.series import Series
    from mmtk.ink.learning.speech import Pairing
    from mmtk.ink.learning.weight_tables import format_evidence
    from mmtk.ink.readings import format_readings

    meetings, named = Meetings(run, _given(values)), read_labels(roles) if roles else None
    if store:
        click.get_current_context().with_resource(store_folder.held(store, run.say))
    read, results, evidence = _reader(meetings, values), {}, []

    def note_evidence(placed: Placed) -> None:
        if values["evidence"] and isinstance(read, JointReader):
            evidence.append(((placed.meeting, placed.start, placed.end), read.evidence))

    pairing = Pairing(values["before"], values["after"], values["late"])
    series = Series(read, meetings.ears, pairing, store, not no_learning, note_evidence)
    if hears := bool(values["carrier"]) or values["method"] in ("joint", "rules"):
        meetings.prepare([] if values["carrier"] else ENSEMBLE if values["method"] == "rules" else [TRIGRAM])
    for name, labels in meetings.labels.items():
        failures = len(run.failed)
        speech = meetings.stretches(name) if hears else []
        if len(run.failed) > failures:
            run.fail(name, UserError("is left out, since some of its speech could not be read"))
            continue
        if series.has_learnt_from(name, labels):
            run.say(f"warning: {store} has already learnt from {name}, and is left as it is")
        results[name] = series.read(name, labels, speech, (named.get(name) or [[]])[0] if named else ())
    placed = [reading for own in results.values() for reading in own]
    run.write_mlf(output, ((name, [[reading.as_label() for reading in own]]) for name, own in results.items()))
    if values["readings"] and results:
        run.outputs.write(values["readings"], format_readings(placed))
    if values["evidence"] and results:
        run.outputs.write(values["evidence"], format_evidence(evidence))
    enrolled = counted(sum(reading.enrolled for *_, reading in placed), "enrolment")
    return f"read {counted(len(placed), 'label')} of {counted(len(results), 'meeting')}, with {enrolled}"


def _given(values: dict[str, Any]) -> Given:
    return Given(**{name: values[name] for name in Given.__dataclass_fields__ if name in values})


def _reader(meetings: Meetings, values: dict[str, Any]) -> Reader:
    from mmtk.ink.learning.baselines import read_ink_alone
    from mmtk.ink.learning.carrier import CarrierReader
    from mmtk.ink.learning.combination import RuleReader, Rules
    from mmtk.ink.learning.joint import JointReader
    from mmtk.ink.learning.weight_tables import default_weights, read_weights
    from mmtk.language.networks import read_network

    ears = meetings.ears
    if grammar := values["carrier"]:
        try:
            return CarrierReader(ears, read_network(grammar), values["syllables"], values["slot_penalty"])
        except UserError as error:
            raise error.at(grammar) from None
    if values["method"] == "ink":
        return lambda label, _, stores: read_ink_alone(ears, label, stores)
    if values["method"] == "rules":
        return RuleReader(
            ears, Rules(values["distance"], values["bigram"], values["coherence"], values["enrol_coherence"])
        )
    weights = default_weights() | (read_weights(values["weights"]) if values["weights"] else {})
    return JointReader(ears, weights, values["distance"], values["threshold"])


@tool("mm-learn-words ensemble -m am --decoder syllables -o phones audio/*.wav", group=main)
@click.option(
    "--decoder",
    "names",
    multiple=True,
    type=click.Choice([*ENSEMBLE, TRIGRAM]),
    help="The decoder to run.  [default: all]",
)
@audio_options
@folder_option("The folder for DECODER.mlf.")
def ensemble(run: Run, names: list[str], output: str, **values: Any) -> str:
    """Decode phones and syllables once, for `run --phones`.

    `phones` follow the shapes of the dictionary's syllables, and `syllables` those of its words; the free loops allow
    any order. The method rules uses these four, and joint uses `trigram`, a phone loop with a language model.
    """
    import os

    recordings = Recordings(run, _given(values))
    sources = list(recordings.sources.values())
    recordings.listen(sources)
    for name in names or (*ENSEMBLE, TRIGRAM):
        decode = recordings.ears.loop_decoder(name)
        decoded = run.each(lambda source: decode(recordings.listener(source)), sources)  # noqa: B023
        run.write_mlf(os.path.join(output, f"{name}.mlf"), ((source.id, [labels]) for source, labels in decoded))
    return f"decoded {run.done(len(sources))}"


@tool("mm-learn-words refine -m am -I spellings.mlf --bigram plain -o readings.tsv monday.wav", group=main)
@meeting_options
@click.option(
    "--bigram", type=click.Choice([*_BIGRAMS, "first-pass"]), default="position", help="The second pass's model."
)
@distance_option
@click.option("--truth", type=INPUT, help="Hear only where each label was really said.")
@click.option(
    "--speech-only", is_flag=True, help="With --truth: leave out the ink. first-pass takes the filler's phones."
)
@_pairing_options
@output_option
def refine(
    run: Run,
    bigram: str,
    distance: str,
    truth: str | None,
    speech_only: bool,
    before: float,
    after: float,
    output: str,
    **values: Any,
) -> str:
    """Write the pronunciations of the second pass alone, as a table for `score`."""
    if (speech_only and not truth) or (bigram == "first-pass" and not speech_only):
        raise click.UsageError("--speech-only needs --truth, and --bigram first-pass needs both")
    from mmtk.core.intervals import most_overlapping
    from mmtk.ink.learning import baselines
    from mmtk.ink.learning.combination import RuleReader, Rules
    from mmtk.ink.learning.speech import Pairing, excerpts
    from mmtk.ink.readings import Placed, format_readings, read_truths

    meetings, truths = Meetings(run, _given(values)), read_truths(truth) if truth else []
    reader, readings = RuleReader(meetings.ears, Rules(distance, bigram)), list[Placed]()
    meetings.prepare(ENSEMBLE)
    for name, labels in meetings.labels.items():
        stretches, own = meetings.stretches(name), [true for true in truths if true.meeting == name]
        for label in labels:
            true = most_overlapping(label, own)
            span = (true and true.said) if truth else Pairing(before, after).on_time(label)
            reading = baselines.refine(reader, label, excerpts(stretches, span) if span else [], speech_only)
            readings.append(Placed(name, label.start, label.end, reading))
    run.outputs.write(output, format_readings(readings))
    return f"refined {counted(len(readings), 'label')}"


@tool("mm-learn-words fit --truth truth.tsv -o weights.tsv evidence.tsv", group=main)
@_truth_option
@click.argument("evidence", nargs=-1, required=True, type=INPUT)
@output_option
def fit(run: Run, truth: str, evidence: list[str], output: str) -> str:
    """Fit the joint score and calibrate its confidence, from `run --evidence` on meetings whose truth is known."""
    from mmtk.core.intervals import most_overlapping
    from mmtk.core.transcription import Label
    from mmtk.ink.learning.weight_tables import format_weights, read_evidence
    from mmtk.ink.learning.weights import fit_weights
    from mmtk.ink.readings import read_truths

    truths = read_truths(truth)
    labels = [
        (true, hypotheses)
        for path in evidence
        for (meeting, start, end), hypotheses in read_evidence(path).items()
        if (true := most_overlapping(Label("", start, end), (true for true in truths if true.meeting == meeting)))
    ]
    run.outputs.write(output, format_weights(fit_weights(labels)))
    return f"fitted the weights to {counted(len(labels), 'label')}"


@tool("mm-learn-words score --truth truth.tsv --against ink ink.tsv readings.tsv | mm-report --text", group=main)
@_truth_option
@click.argument("readings", nargs=-1, required=True, type=INPUT)
@click.option("--system", default="result", metavar="NAME", help="The system's name in the rows.")
@click.option("--reference", type=INPUT, help="A dictionary of the true pronunciations.")
@click.option("--known", type=INPUT, help="The recogniser's dictionary, to tell new words from known ones.")
@click.option(
    "--against", multiple=True, nargs=2, type=(str, INPUT), metavar="NAME FILE", help="Other readings, to compare."
)
@seed_option
@output_option
def score(
    run: Run,
    truth: str,
    readings: list[str],
    system: str,
    reference: str | None,
    known: str | None,
    against: list[tuple[str, str]],
    seed: int,
    output: str,
) -> str:
    """Score tables from `run --readings`, as rows of results.tsv with intervals bootstrapped by term.

    Letter case does not count, and spaces do. Only the meetings that were read are scored.
    """
    from mmtk.formats.dictionary import read_dictionary
    from mmtk.formats.results import format_row
    from mmtk.ink.learning.evaluation import Scorer, pair_up
    from mmtk.ink.readings import read_readings, read_truths

    truths, scorer = read_truths(truth), Scorer(system, seed)
    placed: list[Placed] = [reading for path in readings for reading in read_readings(path)]
    cases, extra = pair_up(truths, placed)
    if not cases:
        raise UserError(f"has none of the meetings {listing(dict.fromkeys(p.meeting for p in placed), 3)}", path=truth)
    rows = [*scorer.labels(cases, read_dictionary(known) if known else None), *scorer.enrolments(cases, extra)]
    rows += [*scorer.late_speech(cases), *scorer.coherence(cases)]
    rows += scorer.pronunciations(cases, read_dictionary(reference)) if reference else []
    for name, path in against:
        others = pair_up([case.truth for case in cases], read_readings(path))[0]
        if len(others) != len(cases):
            raise UserError("lacks some of the meetings that are scored", path=path)
        rows += scorer.against(cases, others, name)
    run.outputs.write(output, map(format_row, rows))
    return f"scored {counted(len(cases), 'label')}" + (
        f"; {counted(len(extra), 'reading')} had no label" if extra else ""
    )
