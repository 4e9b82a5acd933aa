"""Measure how speech and gaze answer to noise, and infer the noise from them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError, nearest
from mmtk.gaze.noise_features import INFORMATION, MEASUREMENTS
from mmtk.tools._common import (
    INPUT,
    Run,
    counted,
    folder_option,
    output_option,
    seed_option,
    speakers_option,
    tool,
    tool_group,
    trained_option,
    tsv_option,
)
from mmtk.tools._gaze import (
    features_option,
    links_option,
    open_links,
    read_timed,
    speakers_of,
    words_option,
)

if TYPE_CHECKING:
    from mmtk.formats.script import Source

table_argument = click.argument("table", type=INPUT, default="-")
conditions_option = click.option(
    "--conditions", "conditions_path", required=True, type=INPUT, help="Lines of `id condition`."
)
events_option = click.option("--events", "events_path", type=INPUT, help="What mm-gaze-events wrote.")


@tool_group()
def main() -> None:
    """Measure how speech and gaze answer to noise, and infer the noise from them."""


@tool("mm-gaze-noise measure --events events.mlf -I words.mlf --links links.csv audio/*.wav > sessions.tsv", group=main)
@events_option
@words_option(required=False)
@links_option(required=False)
@click.option("--literal", is_flag=True, help="Let mismatched couples count as seen, so that they add information.")
@click.argument("audio", nargs=-1, type=INPUT)
@click.option("-S", "--list", "lists", multiple=True, type=INPUT, help="A list of audio files.")
@output_option
def measure(
    run: Run,
    events_path: str | None,
    words_path: str | None,
    links_path: str | None,
    literal: bool,
    audio: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Write a table with a row for each session, and whichever of these columns its inputs allow.

    \b
    attention, naming   bits between words and the looks during them, or before them (events, words, links)
    rate                words a minute
    pitch, power        mean Hz and dB of the words (audio, words)
    fixation, saccade   mean ms, also during speech and silence, and mean degrees (events)
    floor, snr          the noise floor in dB, and the loudest speech above it (audio)
    """
    if not (events_path or audio or lists):
        raise click.UsageError("give --events, audio files, or both")
    from mmtk.core.track import Audio
    from mmtk.formats.gaze_events import read_events
    from mmtk.formats.session_table import format_cells
    from mmtk.formats.tracks import read_source
    from mmtk.gaze.lombard import audio_measurements
    from mmtk.gaze.sessions import GazeMeter
    from mmtk.gaze.word_model import areas_by_word

    sources, events = (
        run.sources(audio, lists) if audio or lists else [],
        read_events(events_path) if events_path else {},
    )
    named = areas_by_word(open_links(links_path, events)) if links_path else {}
    try:
        meter = GazeMeter(named, literal)
    except UserError as error:
        raise error.at(str(links_path)) from None
    words = read_timed(words_path, [source.id for source in sources] or events, run)
    if events_path and (blind := [name for name in words if name not in events]):
        run.say(f"warning: {events_path} lacks {counted(len(blind), 'session')}, such as {blind[0]!r}")

    def listen(source: Source) -> dict[str, float]:
        if not isinstance(content := read_source(source), Audio):
            raise UserError("is not audio", path=source.path)
        return audio_measurements(content, words.get(source.id, []))

    heard, rows = {source.id: found for source, found in run.each(listen, sources)}, []
    for name in (name for name in words if name not in run.failed):
        found = heard.get(name, {}) | meter(events.get(name), words[name] if words_path else None)
        rows.append([name, *(found.get(key, "") for key in MEASUREMENTS)])
    if rows:
        run.outputs.write(output, [format_cells(["id", *MEASUREMENTS]), *map(format_cells, rows)])
    return f"measured {counted(len(rows), 'session')}"


@tool("mm-gaze-noise compare --conditions utt2noise --speakers utt2spk sessions.tsv", group=main)
@conditions_option
@click.option("--baseline", metavar="CONDITION", help="The one to compare with.  [default: the first by name]")
@speakers_option
@click.option("--by-speaker", is_flag=True, help="Also compare within each speaker.")
@events_option
@words_option(required=False)
@table_argument
@output_option
def compare(
    run: Run,
    conditions_path: str,
    baseline: str | None,
    speakers: str | None,
    by_speaker: bool,
    events_path: str | None,
    words_path: str | None,
    table: str,
    output: str,
) -> str:
    """Test each measurement of each condition against the baseline condition.

    The tests are Welch's t, Kruskal-Wallis, a t-test paired by speaker with Holm's correction, and three of normality.
    With --events, single fixations and saccades are compared too, and with -I those during speech and silence.
    """
    if by_speaker and not speakers:
        raise click.UsageError("--by-speaker needs --speakers")
    from mmtk.formats.gaze_events import read_events
    from mmtk.formats.session_table import format_cells, read_sessions
    from mmtk.gaze.sessions import comparison_table, event_samples, session_samples

    sessions = read_sessions(table, MEASUREMENTS)
    conditions, owners = _conditions(conditions_path, sessions), speakers_of(speakers, sessions)
    order = sorted(set(conditions), key=lambda name: (name != baseline, name))
    if baseline and baseline not in order:
        raise UserError(f"gives no session the condition {baseline!r}{nearest(baseline, order)}", path=conditions_path)
    samples = session_samples(sessions)
    if events_path:
        events, words = read_events(events_path), read_timed(words_path, sessions)
        samples |= event_samples([(events.get(name, []), words[name]) for name in sessions], bool(words_path))
    rows = comparison_table(samples, conditions, [owners[name] for name in sessions], order, by_speaker)
    run.outputs.write(output, map(format_cells, rows))
    return f"compared {counted(len(order), 'condition')} of {counted(len(sessions), 'session')}"


@tool(
    "mm-gaze-noise train --conditions utt2noise --speakers utt2spk --features snr -o noise-model train.tsv", group=main
)
@conditions_option
@features_option(MEASUREMENTS, INFORMATION)
@speakers_option
@table_argument
@folder_option()
def train(run: Run, conditions_path: str, features: list[str], speakers: str | None, table: str, output: str) -> str:
    """Train a support vector machine to name a session's condition. Its two settings are cross-validated by speaker."""
    import numpy as np

    from mmtk.formats.session_table import read_sessions
    from mmtk.gaze.noise_classifier import KIND, fit_classifier, save_classifier
    from mmtk.recogniser.folder import check_destination

    check_destination(run.outputs, output, KIND)
    sessions = read_sessions(table, features)
    labels, owners = _conditions(conditions_path, sessions), speakers_of(speakers, sessions)
    model = fit_classifier(np.array(list(sessions.values())), labels, [owners[name] for name in sessions], features)
    save_classifier(run.outputs, output, model)
    return f"trained on {counted(len(sessions), 'session')} of {counted(len(model.classes), 'condition')}"


@tool("mm-gaze-noise apply -m noise-model sessions.tsv > inferred.txt", group=main)
@trained_option("mm-gaze-noise train")
@table_argument
@output_option
def apply(run: Run, model_path: str, table: str, output: str) -> str:
    """Write `id condition` for each session. A tied vote goes to the condition that is first by name."""
    import numpy as np

    from mmtk.formats.session_table import read_sessions
    from mmtk.formats.speakers import format_speakers
    from mmtk.gaze.noise_classifier import load_classifier

    model = load_classifier(model_path)
    sessions = read_sessions(table, model.features)
    rows = np.array(list(sessions.values()))
    if np.isnan(rows).all():
        raise UserError(f"has no value of {', '.join(model.features)}", path=table, remedy="see measure --help")
    chosen = zip(sessions, model.votes(rows).argmax(axis=1).tolist(), strict=True)
    run.outputs.write(output, format_speakers({name: model.classes[place] for name, place in chosen}))
    return f"classified {counted(len(sessions), 'session')}"


@tool("mm-gaze-noise score --conditions utt2noise inferred.txt", group=main)
@conditions_option
@click.argument("inferred", type=INPUT, default="-")
@tsv_option
@seed_option
@output_option
def score(run: Run, conditions_path: str, inferred: str, tsv: tuple[str, str] | None, seed: int, output: str) -> str:
    """Give accuracy, precision, recall, F, AUC and the confusions of what `apply` wrote."""
    import numpy as np

    from mmtk.formats.label_files import read_any_labels
    from mmtk.scoring.classes import report_classes

    found = read_any_labels(inferred)
    chosen = {name: " ".join(label.name for label in found.best(name)) for name in found}
    if not chosen:
        raise UserError("names no session", path=inferred)
    true = _conditions(conditions_path, chosen)
    names = sorted({*true, *chosen.values()})
    truths, scores = (
        [np.array([names.index(t)]) for t in true],
        [np.array([[n == c for n in names]]) for c in chosen.values()],
    )
    run.outputs.write(output, report_classes(truths, scores, names, tsv, seed))
    return f"compared {counted(len(true), 'session')}"


def _conditions(path: str, sessions: Iterable[str]) -> list[str]:
    from mmtk.formats.speakers import read_speakers

    names = list(sessions)
    try:
        by_id = read_speakers(path, names)
    except UserError as error:
        error.cause, error.remedy = (text.replace(" speaker", " condition") for text in (error.cause, error.remedy))
        raise
    return [by_id[name] for name in names]
