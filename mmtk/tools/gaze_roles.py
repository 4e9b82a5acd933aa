"""Tell which fixations are about the task, and give each a relevance score."""

import click

from mmtk.core.errors import UserError
from mmtk.gaze.role_features import FEATURES, USUAL_FEATURES
from mmtk.tools._common import (
    INPUT,
    Number,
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
    events_argument,
    features_option,
    links_option,
    open_links,
    read_timed,
    speakers_of,
    words_option,
)

updates_option = click.option(
    "--updates", "updates_path", type=INPUT, help="An MLF of changes of the display: `start end AREA`."
)


@tool_group()
def main() -> None:
    """Tell which fixations are about the task, and give each a relevance score.

    The roles are task (on what is spoken about), reactive (on a change of the display) and independent.
    """


@tool("mm-gaze-roles label -I words.mlf --links links.csv --updates updates.mlf -o roles.mlf events.mlf", group=main)
@words_option()
@links_option()
@updates_option
@events_argument
@output_option
def label(run: Run, words_path: str, links_path: str, updates_path: str | None, events_path: str, output: str) -> str:
    """Give each fixation its role by rule, from the true words.

    Reactive: it lands on an area within 1 s of its change. Task: a word for its area overlaps it, or starts within
    1.5 s of its onset.
    """
    import numpy as np

    from mmtk.core.gaze import ROLES
    from mmtk.formats.gaze_events import as_labels, read_events
    from mmtk.gaze.role_rules import label_by_rules
    from mmtk.gaze.roles import with_roles
    from mmtk.gaze.word_model import areas_by_word

    events = read_events(events_path)
    named = areas_by_word(open_links(links_path, events))
    words, updates = read_timed(words_path, events, run), read_timed(updates_path, events)
    roles = {
        name: np.eye(len(ROLES))[label_by_rules(events[name], words[name], named, updates[name])] for name in words
    }
    run.write_mlf(output, ((name, as_labels(with_roles(events[name], found))) for name, found in roles.items()), "lab")
    counts = sum((found.sum(axis=0) for found in roles.values()), np.zeros(len(ROLES)))
    return "labelled " + ", ".join(f"{count:,.0f} {role}" for role, count in zip(ROLES, counts, strict=True))


@tool("mm-gaze-roles features --speakers utt2spk events.mlf > features.tsv", group=main)
@speakers_option
@events_argument
@output_option
def features(run: Run, speakers: str | None, events_path: str, output: str) -> str:
    """Print a table of each fixation's features, normalised within its speaker, and its likeliest role."""
    from mmtk.core.gaze import ROLES, fixations_of
    from mmtk.formats.gaze_events import read_events
    from mmtk.formats.results import format_row
    from mmtk.gaze.roles import normalised_features

    events, rows = read_events(events_path), [["id", "start", "end", "role", *FEATURES]]
    for name, values in normalised_features(events, speakers_of(speakers, events)).items():
        for event, row in zip(fixations_of(events[name]), values.tolist(), strict=True):
            role = ROLES[event.roles.index(max(event.roles))] if event.roles else ""
            rows.append([name, str(event.start), str(event.end), role, *(f"{v:.4f}" if v == v else "" for v in row)])
    run.outputs.write(output, map(format_row, rows))
    return f"measured {counted(len(rows) - 1, 'fixation')}"


@tool("mm-gaze-roles train --speakers utt2spk -o roles roles.mlf", group=main)
@features_option(FEATURES, USUAL_FEATURES)
@speakers_option
@events_argument
@folder_option()
def train(run: Run, features: list[str], speakers: str | None, events_path: str, output: str) -> str:
    """Fit a naive Bayes classifier to fixations that have roles."""
    import numpy as np

    from mmtk.core.gaze import fixations_of
    from mmtk.formats.gaze_events import read_events
    from mmtk.gaze.roles import fit_roles, normalised_features, save_roles

    events = read_events(events_path)
    by_id = normalised_features(events, speakers_of(speakers, events))
    roles = np.array([np.argmax(e.roles) if e.roles else -1 for name in by_id for e in fixations_of(events[name])], int)
    rows = np.concatenate([np.zeros((0, len(FEATURES))), *by_id.values()])
    try:
        model = fit_roles(rows[roles >= 0], roles[roles >= 0], features)
    except UserError as error:
        raise error.at(events_path) from None
    save_roles(run.outputs, output, model)
    return f"trained on {counted(int((roles >= 0).sum()), 'fixation')}"


@tool("mm-gaze-roles apply -m roles -I first-pass.mlf --links links.csv -o scored.mlf events.mlf", group=main)
@trained_option("mm-gaze-roles train")
@words_option(required=False)
@links_option(required=False)
@updates_option
@click.option(
    "--decay",
    type=Number(1e-3, 1e3),
    default=1.0,
    metavar="X",
    help="With -I: how fast the coupling decays, for each second.",
)
@speakers_option
@events_argument
@output_option
def apply(
    run: Run,
    model_path: str,
    words_path: str | None,
    links_path: str | None,
    updates_path: str | None,
    decay: float,
    speakers: str | None,
    events_path: str,
    output: str,
) -> str:
    """Give each fixation the probability of each role. That of `task` is its relevance.

    With -I, a fixation is coupled to the nearest word of --links (without that, to any word) and the nearest update.
    """
    if not words_path and (links_path or updates_path):
        raise click.UsageError("--links and --updates are for coupling, which needs -I too")
    import numpy as np

    from mmtk.core.gaze import fixations_of
    from mmtk.formats.gaze_events import as_labels, read_events
    from mmtk.gaze.roles import coupling, load_roles, normalised_features, with_roles
    from mmtk.gaze.word_model import areas_by_word

    model, events = load_roles(model_path), read_events(events_path)
    named = areas_by_word(open_links(links_path, events)) if links_path else None
    words, updates = read_timed(words_path, events, run), read_timed(updates_path, events)
    rows = normalised_features(events, speakers_of(speakers, events))

    def posteriors(name: str) -> np.ndarray:
        if not words_path:
            return model.posteriors(rows[name])
        onsets = np.array([event.start for event in fixations_of(events[name])], float)
        keywords = [word.start or 0 for word in words[name] if named is None or word.name.casefold() in named]
        return model.posteriors(rows[name], coupling(onsets, keywords, [u.start or 0 for u in updates[name]], decay))

    run.write_mlf(output, ((name, as_labels(with_roles(events[name], posteriors(name)))) for name in words), "lab")
    return f"scored the fixations of {run.done(len(events), 'recording')}"


@tool("mm-gaze-roles score roles.mlf scored.mlf", group=main)
@click.argument("reference", type=INPUT)
@events_argument
@tsv_option
@seed_option
@output_option
def score(run: Run, reference: str, events_path: str, tsv: tuple[str, str] | None, seed: int, output: str) -> str:
    """Give accuracy, precision, recall, F and AUC against the roles of REFERENCE, for the recordings of EVENTS."""
    import numpy as np

    from mmtk.core.gaze import ROLES
    from mmtk.formats.gaze_events import read_events
    from mmtk.scoring.classes import report_classes

    known, truths, scores = read_events(reference), [], []
    for name, events in read_events(events_path).items():
        true = {event.start: int(np.argmax(event.roles)) for event in known.get(name, []) if event.roles}
        scored = [event for event in events if event.roles]
        if any(event.start not in true for event in scored):
            run.fail(name, UserError("has other fixations, or no roles for them", path=reference))
        elif scored:
            truths.append(np.array([true[event.start] for event in scored]))
            scores.append(np.array([event.roles for event in scored]))
    if not truths:
        raise UserError("has no fixation with roles to compare", path=events_path)
    run.outputs.write(output, report_classes(truths, scores, list(ROLES), tsv, seed))
    return f"compared {counted(sum(map(len, truths)), 'fixation')}"
