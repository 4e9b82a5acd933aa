"""Make the words that a speaker looks at likelier, as a bias file."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

import click

from mmtk.core.errors import UserError
from mmtk.tools._common import (
    INPUT,
    Number,
    Run,
    counted,
    folder_option,
    options,
    output_option,
    seed_option,
    speakers_option,
    tool,
    tool_group,
    trained_option,
)
from mmtk.tools._gaze import (
    areas_option,
    check_areas,
    events_argument,
    links_option,
    open_links,
    read_timed,
    speakers_of,
    words_option,
)
from mmtk.tools._labels import each_utterance
from mmtk.tools._live import live_option, refuse

if TYPE_CHECKING:
    from mmtk.core.gaze import Event
    from mmtk.core.transcription import Transcription
    from mmtk.gaze.evidence import Context, Lag, Predictor

_METRICS = ("perplexity", "recording-perplexity", "visual-perplexity", "visual-accuracy")
_use_options = options(
    areas_option,
    click.option(
        "--cache",
        "size",
        type=click.IntRange(1, 100_000),
        metavar="N",
        help="Go by the last N fixations, and not by a learnt lag.  [default: 15, if there is no lag]",
    ),
    click.option(
        "--relevance",
        type=click.Choice(["all", "score", "definitive"]),
        help="A fixation in the cache counts as 1, as its task score, or only if that is its best.  [default: score]",
    ),
    click.option("--shuffle", is_flag=True, help="As a control, give each recording the gaze of another."),
    seed_option,
    events_argument,
    output_option,
)
_WEIGHT_HELP = "The cache's share of a word's probability.  [default: 0.6]"


@tool_group()
def main() -> None:
    """Make the words that a speaker looks at likelier, as a bias file."""


@tool("mm-gaze-lm train -I words.mlf --links links.csv --areas areas.csv -o gaze-lm events.mlf", group=main)
@words_option()
@links_option(required=False)
@areas_option
@click.option(
    "--source",
    type=click.Choice(["gaze", "past-gaze", "scene"]),
    default="gaze",
    help="What to go by beside the scene: all gaze, only gaze before a word's end (causal), or none.",
)
@click.option(
    "--min-count",
    type=click.IntRange(1),
    metavar="N",
    help="Rarer words count as <unk>.  [default: 1 with --links, else 2]",
)
@events_argument
@folder_option()
def train(
    run: Run,
    words_path: str,
    links_path: str | None,
    areas_path: str | None,
    source: str,
    min_count: int | None,
    events_path: str,
    output: str,
) -> str:
    """Estimate a class bigram, and learn the lag from looking to speaking.

    If --links names no areas, the words for each area are learnt too. Without --links, all words form one class.
    """
    if source == "scene" and not areas_path:
        raise click.UsageError("--source scene needs --areas")
    from mmtk.formats.gaze_events import read_events
    from mmtk.gaze.evidence import LAG_EDGES
    from mmtk.gaze.word_model_folder import KIND, save_gaze_model
    from mmtk.gaze.word_model_training import train_gaze_model
    from mmtk.recogniser.folder import check_destination

    check_destination(run.outputs, output, KIND)
    events = read_events(events_path)
    links = open_links(links_path, events) if links_path else []
    words, contexts = read_timed(words_path, events, run), _contexts(events, areas_path)
    lexis, _, lag = model = train_gaze_model(words, contexts, links, source, min_count or (1 if links else 2))
    save_gaze_model(run.outputs, output, model)
    peak = int(lag.weights[:-1].argmax())
    timing = f"; looks count most {LAG_EDGES[peak]:g} to {LAG_EDGES[peak + 1]:g} s before a word's end"
    sizes = f"{counted(int(lexis.is_visual.sum()), 'word')} to {counted(len(lexis.areas), 'area')}"
    return f"linked {sizes} from {run.done(len(events), 'recording')}" + (timing if lag.weights[peak] else "")


@tool(
    "mm-gaze-lm bias --links links.csv -o bias.mlf events.mlf",
    "mm-gaze-lm bias -m gaze-lm --areas areas.csv --check first.mlf --speakers utt2spk -o bias.mlf events.mlf",
    group=main,
)
@trained_option("mm-gaze-lm train", required=False)
@links_option(required=False)
@click.option("--weight", type=Number(0, 1), metavar="X", help=_WEIGHT_HELP)
@click.option(
    "--check",
    type=INPUT,
    metavar="FIRST.mlf",
    help="Words recognised without gaze. A speaker's gaze is used only as far as it fits them.",
)
@speakers_option
@live_option("Read the lines of mm-gaze-events --live as they arrive, and write bias lines for mm-decode --live.")
@_use_options
def bias(
    run: Run,
    model_path: str | None,
    links_path: str | None,
    weight: float | None,
    check: str | None,
    speakers: str | None,
    live: bool,
    areas_path: str | None,
    size: int | None,
    relevance: str | None,
    shuffle: bool,
    seed: int,
    events_path: str,
    output: str,
) -> str:
    """Write a bias file for mm-decode or mm-rescore.

    With --links in place of a model, the cache is used, and the words of a class are taken to be equally common.
    """
    if bool(model_path) == bool(links_path):
        raise click.UsageError("give either --model or --links")
    if live:
        refuse("does not go with --live", "check", "speakers", "shuffle")
    from mmtk.formats.gaze_events import read_events
    from mmtk.gaze.bias import bias_lines
    from mmtk.gaze.prediction import log_odds_of_fit
    from mmtk.gaze.shuffling import shuffled
    from mmtk.gaze.word_model import make_lexis
    from mmtk.gaze.word_model_folder import load_gaze_model

    events, lag = {} if live else read_events(events_path), None
    if model_path:
        lexis, _, lag = load_gaze_model(model_path)
        check_areas(events, lexis.areas, model_path)
    else:
        lexis = make_lexis(Counter(), open_links(links_path or "", events), [])
        if not lexis.areas:
            raise UserError("names no areas", path=links_path, remedy="add a column `area`, or train a model")
    predictor = _predictor(run, lag, areas_path, size=size, weight=weight, relevance=relevance)
    if live:
        from mmtk.tools._live_gaze import follow_bias, scene_of

        return follow_bias(run, events_path, lexis, predictor, scene_of(run, areas_path, events_path), output)
    contexts, owners = _contexts(events, areas_path), speakers_of(speakers, events)
    contexts = shuffled(contexts, seed) if shuffle else contexts
    log_odds: dict[str, float] = defaultdict(lambda: 0.0 if check else float("inf"))
    for name, words in read_timed(check, events).items() if check else ():
        log_odds[owners[name]] += log_odds_of_fit(lexis, predictor, contexts[name], words)

    def lines_for(name: str) -> Transcription:
        length = max((event.end for event in events[name]), default=0)
        return [bias_lines(lexis, predictor, contexts[name], length, log_odds[owners[name]])]

    run.write_mlf(output, each_utterance(run, lines_for, contexts), "lab")
    summary = f"wrote the bias for {run.done(len(events), 'recording')}"
    doubted = sum(log_odds[owner] < 0 for owner in owners.values())
    blind = sum(not any(look.areas for look in context.fixations) for context in contexts.values())
    summary += f", {blind:,} of them with no fixation on an area" if blind else ""
    return summary + (f"; gaze does not fit the first pass in {doubted:,}" if check else "")


@tool("mm-gaze-lm perplexity -m gaze-lm -I words.mlf --weight 0 --weight 0.6 events.mlf", group=main)
@trained_option("mm-gaze-lm train")
@words_option()
@click.option("--weight", "weights", multiple=True, type=Number(0, 1), metavar="X", help=_WEIGHT_HELP)
@click.option(
    "--tsv", nargs=2, metavar="CONDITION SYSTEM", help="Print rows for results.tsv. {} stands for the weight."
)
@click.option(
    "--metric", "metrics", multiple=True, type=click.Choice(_METRICS), help="What to measure.  [default: all]"
)
@_use_options
def perplexity(
    run: Run,
    model_path: str,
    words_path: str,
    weights: list[float],
    tsv: tuple[str, str] | None,
    metrics: list[str],
    areas_path: str | None,
    size: int | None,
    relevance: str | None,
    shuffle: bool,
    seed: int,
    events_path: str,
    output: str,
) -> str:
    """Measure how well gaze predicts the words that were said. --weight 0 gives the model without any context.

    Perplexity is pooled, and averaged over recordings. The visual measures count only words of classes with areas,
    given the class; accuracy is how often the word said was the likeliest, in percent.
    """
    from mmtk.formats.gaze_events import read_events
    from mmtk.formats.results import format_row
    from mmtk.gaze.perplexity import measure
    from mmtk.gaze.prediction import score_words
    from mmtk.gaze.shuffling import shuffled
    from mmtk.gaze.word_model_folder import load_gaze_model

    (lexis, class_bigram, lag), events = load_gaze_model(model_path), read_events(events_path)
    check_areas(events, lexis.areas, model_path)
    words, contexts = read_timed(words_path, events, run), _contexts(events, areas_path)
    if not words:
        raise UserError(f"has none of the recordings of {events_path}", path=words_path)
    contexts, lines = shuffled(contexts, seed) if shuffle else contexts, []
    for weight in list[float | None](weights) or [None]:
        predictor = _predictor(run, lag, areas_path, size=size, weight=weight, relevance=relevance)
        scores = [score_words(lexis, predictor, contexts[name], labels) for name, labels in words.items()]
        found, shown = measure(lexis, class_bigram, scores, seed), "" if weight is None else f"{weight:g}"
        for metric in metrics or _METRICS:
            (value, low, high, _), count = found[metric]
            if tsv:
                lines.append(
                    format_row([*(cell.replace("{}", shown) for cell in tsv), metric, value, low, high, count])
                )
            else:
                lines.append(
                    f"{shown and f'weight {shown}: '}{metric} {value:.2f} [{low:.2f}, {high:.2f}; n={count}]\n"
                )
    run.outputs.write(output, lines)
    return f"scored {run.done(len(events), 'recording')}"


def _contexts(events: dict[str, list[Event]], areas_path: str | None) -> dict[str, Context]:
    from mmtk.core.gaze import fixations_of
    from mmtk.formats.gaze_areas import Areas, read_areas
    from mmtk.gaze.evidence import Context

    areas = read_areas(areas_path) if areas_path else Areas({})
    return {name: Context(fixations_of(found), areas.of(name)) for name, found in events.items()}


def _predictor(run: Run, lag: Lag | None, areas_path: str | None, **cache_options: Any) -> Predictor:
    from mmtk.gaze.evidence import Cache

    given = {name: value for name, value in cache_options.items() if value is not None}
    if lag is None or given:
        return Cache(**given)
    if lag.scene_alone and not areas_path:
        run.say("warning: the model was trained with the scene; give --areas to use it")
    return lag
