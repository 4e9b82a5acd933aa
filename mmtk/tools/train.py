"""Train HMMs for whole labels or for phones, in one command."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from mmtk.batch.shards import Shard
from mmtk.session.opening import speaker_map
from mmtk.tools._checking import oov_option, open_transcripts, settle_words
from mmtk.tools._common import (
    DICTIONARY,
    INPUT,
    MODEL,
    OUTPUT,
    Number,
    Run,
    counted,
    folder_option,
    inputs_option,
    rate_option,
    speakers_option,
    tool,
)
from mmtk.tools._live import refuse
from mmtk.tools._recognition import tier_option
from mmtk.tools._scaling import scaling_options

if TYPE_CHECKING:
    from mmtk.core.dictionary import Dictionary
    from mmtk.recogniser.model import Model
    from mmtk.training.corpus import Corpus
    from mmtk.training.options import Trained

_FROM_DATA = "  [default: from the data]"


@tool(
    "mm-train -I words.mlf -d dictionary.txt --units triphone --speakers utt2spk -o am audio/*.wav",
    "mm-train -I gestures.mlf --rate 30 -o gm motion/*.csv",
)
@click.option(
    "-I",
    "--labels",
    type=INPUT,
    help="What each input holds: an MLF or a folder.  [default: ID.txt, ID.lab or ID.TextGrid beside each input]",
)
@tier_option
@click.option(
    "-d",
    "--dictionary",
    type=DICTIONARY,
    help="Pronunciations in HTK's or CMU's style, or a model that has them, such as `english`.",
)
@oov_option("g2p with a large dictionary, else garbage")
@click.option(
    "--units",
    type=click.Choice(["label", "monophone", "triphone"]),
    help="What gets an HMM.  [default: monophone with -d, else label]",
)
@speakers_option
@click.option("--init", type=MODEL, metavar="DIR", help="Go on from this model, with its units and front end.")
@click.option(
    "--passes",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Re-estimation passes.  [default: 20 for monophones, 2 for triphones, 4 to 10 for labels, 4 with --init]",
)
@click.option("--states", type=click.IntRange(1, 500), metavar="N", help="Emitting states in an HMM." + _FROM_DATA)
@click.option("--mixtures", type=Number(1, 1024), metavar="N", help="Gaussians in a state, on average." + _FROM_DATA)
@click.option("--viterbi", is_flag=True, help="Count only each utterance's best path, not all paths (Baum-Welch).")
@click.option(
    "--variance-floor",
    type=Number(0, 10),
    metavar="SHARE",
    help="For label units: the least variance, as a share of the data's." + _FROM_DATA,
)
@click.option(
    "--topology",
    type=click.Choice(["left-to-right", "skip", "ergodic"]),
    help="For label units: a state leads to the next, also to the one after, or to any.  [default: left-to-right]",
)
@click.option("--held-out", type=OUTPUT, help="For label units: write out-of-fold scores, to train a fuser on.")
@click.option(
    "--senones", type=click.IntRange(1, 1 << 20), metavar="N", help="For triphones: tied states." + _FROM_DATA
)
@click.option(
    "--central-states",
    type=click.IntRange(1),
    metavar="N",
    help="For triphones: the most tied states for one phone's middle.  [default: no limit]",
)
@click.option("--questions", type=INPUT, help="For triphones: QS lines, or a set of phones a line." + _FROM_DATA)
@click.option("--lda/--no-lda", default=None, help="For triphones: project the features by LDA and MLLT." + _FROM_DATA)
@click.option(
    "--sat/--no-sat", default=None, help="For triphones: speaker-adaptive training.  [default: with --speakers]"
)
@click.option("-C", "--config", type=INPUT, help="HTK settings for the features.  [default: MFCC_0_D_A]")
@click.option("--deltas", type=click.IntRange(0, 3), metavar="N", help="Orders of derivatives.  [default: 2]")
@click.option("--no-normalise", is_flag=True, help="Leave the level and the mean of the features as they are.")
@click.option("--remove-mean", is_flag=True, help="Subtract each file's mean from a sensor's track, as HTK's _Z does.")
@rate_option
@click.option(
    "--memory",
    type=click.IntRange(0),
    default=300,
    metavar="MB",
    help="Room for frames. The rest goes to a hidden folder beside the output while training lasts.",
)
@scaling_options
@click.option("--merge", is_flag=True, help="With --init: INPUTS are the statistics that --shard wrote for one pass.")
@inputs_option
@folder_option()
def main(
    run: Run,
    labels: str | None,
    tier: str | None,
    dictionary: str | None,
    oov: str | None,
    units: str | None,
    speakers: str | None,
    init: str | None,
    passes: int | None,
    states: int | None,
    mixtures: float | None,
    viterbi: bool,
    variance_floor: float | None,
    topology: str | None,
    held_out: str | None,
    senones: int | None,
    central_states: int | None,
    questions: str | None,
    lda: bool | None,
    sat: bool | None,
    config: str | None,
    deltas: int | None,
    no_normalise: bool,
    remove_mean: bool,
    rate: float | None,
    memory: int,
    shard: Shard | None,
    merge: bool,
    inputs: list[str],
    lists: list[str],
    output: str,
) -> str:
    """Train HMMs for whole labels or for phones, in one command.

    INPUTS are audio, features or CSV tracks. Label models learn from timed segments where the labels have times, and
    from whole files otherwise. Phone models need only the words of each file. Interrupted triphone training resumes
    when the same command is given again. With --init, --shard writes the statistics of one pass over its part, and
    --merge makes the next model from those of all parts.
    """
    if init and (states or config or deltas is not None or no_normalise or remove_mean):
        raise click.UsageError("--init takes its states and front end from the model")
    if (init or dictionary) and (held_out or topology or variance_floor is not None):
        raise click.UsageError("--held-out, --topology and --variance-floor are for new label models: no -d or --init")
    if oov and not (init or dictionary):
        raise click.UsageError("--oov needs a dictionary (-d)")
    if not init and units and (units == "label") == bool(dictionary):
        raise click.UsageError(f"--units {units} {'takes no' if dictionary else 'needs a'} dictionary (-d)")
    if units != "triphone" and any(value is not None for value in (senones, central_states, questions, lda, sat)):
        raise click.UsageError("--senones, --central-states, --questions, --lda and --sat need --units triphone")
    if (shard or merge) and (not init or units or passes):
        raise click.UsageError(
            "--shard and --merge make one pass over the model of --init, without --units or --passes"
        )
    if merge:
        refuse("does not go with --merge", "shard", "scheduler", "lists")
        if not inputs:
            raise click.UsageError("--merge needs the folders that the shards wrote")
    from mmtk.batch.memory import reuse_freed_memory
    from mmtk.batch.scratch import scratch_beside
    from mmtk.checking.transcripts import labelled
    from mmtk.core.faults import faults_together
    from mmtk.features.provenance import read_settings
    from mmtk.formats.dictionary import read_dictionary
    from mmtk.recogniser.folder import check_destination
    from mmtk.recogniser.model import KIND, load_model
    from mmtk.training import continued, label_models, phone_models, phone_start, shard_folder
    from mmtk.training.corpus import Corpus
    from mmtk.training.loading import FrontEndOptions
    from mmtk.training.options import TrainingOptions

    reuse_freed_memory()
    sources = [] if merge else sorted(run.sources(inputs, lists))
    check_destination(run.outputs, output, shard_folder.KIND if shard else KIND)
    with faults_together():
        pronunciations = read_dictionary(dictionary) if dictionary else None
        if not merge:
            are_words = bool(dictionary or units in ("monophone", "triphone"))
            transcripts = open_transcripts(run, labels, tier, sources, are_words)
            whole = Corpus(sources, transcripts, speaker_map(speakers, sources), rate)
    options = TrainingOptions(
        passes, states, mixtures, viterbi, variance_floor, bool(held_out), topology or "left-to-right"
    )
    start = load_model(init) if init else None
    if start and pronunciations and start.units != "label":
        start = replace(start, dictionary=pronunciations)
    if start and merge:
        trained = continued.update_from(start, shard_folder.merge_shards(inputs, start.hmms), options)
        return _save(run, trained, output, counted(len(inputs), "shard"))
    sources = shard.of(sources, whole.speakers) if shard else sources
    corpus = whole._replace(sources=labelled(sources, whole.transcripts, run))
    if vocabulary := start.dictionary if start else pronunciations:
        corpus, skipped = _pronounced(run, corpus, vocabulary, start, oov)
        sources = [source for source in sources if source.id not in skipped]
    features = FrontEndOptions(
        read_settings(config) if config else None, deltas, not no_normalise, remove_mean=remove_mean
    )
    # A cluster's workers share nothing but files.
    with scratch_beside(output, 0 if run.cluster else memory << 20) as run.scratch:
        if start and shard:
            gathered = continued.gather_statistics(start, corpus, options, run)
            shard_folder.save_shard(gathered, shard, start.hmms, whole, output, run.outputs)
            return f"gathered the statistics of shard {shard} from {run.done(len(sources))}"
        if units == "triphone":
            from mmtk.formats.questions import read_questions
            from mmtk.training.triphones import TriphoneOptions, TriphoneTrainer

            tying = TriphoneOptions(senones, central_states, read_questions(questions) if questions else None, lda, sat)
            if start:
                first = phone_start.start_from(start, corpus, run)
            else:
                assert pronunciations, "the usage has been checked"
                first = phone_start.start_flat(corpus, pronunciations, features, states, run)
            trained = TriphoneTrainer(first, options, tying, run).train(start is None, output)
        elif start:
            trained = continued.continue_training(start, corpus, options, run)
        elif pronunciations:
            first = phone_start.start_flat(corpus, pronunciations, features, states, run)
            trained = phone_models.train_monophones(first, options, run)
        else:
            trained, scores = label_models.train_labels(corpus, features, options, run)
            if held_out:
                run.write_mlf(held_out, scores)
    return _save(run, trained, output, run.done(len(sources)))


def _pronounced(
    run: Run, corpus: Corpus, dictionary: Dictionary, start: Model | None, oov: str | None
) -> tuple[Corpus, set[str]]:
    """With words for labels, and what --oov makes of the unknown ones. Also gives the utterances that it skips."""
    from mmtk.checking.phones import require_models
    from mmtk.checking.transcripts import labels_of
    from mmtk.checking.vocabulary import SaidWords
    from mmtk.language.typed_text import as_words
    from mmtk.search.lexicon import GARBAGE, is_silence_mark

    utterances, words = [source.id for source in corpus.sources], corpus.transcripts
    is_spoken = not start or start.units != "label"
    if start and is_spoken and start.names_units(SaidWords(words, labels_of(words, utterances), dictionary).counts):
        return corpus, set()
    words = as_words(words, dictionary, is_silence_mark) if is_spoken else words
    said = SaidWords(words, labels_of(words, utterances), dictionary)
    if is_spoken and not oov:
        said.require_most_known()
    garbage = "all" if not start or GARBAGE in start.hmms.units else None
    guesses, skipped = settle_words(run, said, oov, None, os.path.dirname(dictionary.path), garbage)
    if start:
        require_models(start.lexicon(), said.counts, ())
    kept = [source for source in corpus.sources if source.id not in skipped]
    return corpus._replace(sources=kept, transcripts=words, guesses=guesses), skipped


def _save(run: Run, trained: Trained, output: str, data: str) -> str:
    from mmtk.recogniser.model import save_model
    from mmtk.training.checkpoint import remove_checkpoint

    save_model(trained.model, output, run.outputs)
    remove_checkpoint(output)
    hmms = trained.model.hmms
    tied = f"{counted(hmms.mixtures.senone_count, 'tied state')} and " if hmms.tree else ""
    size = f"{counted(len(hmms.unit_names), 'HMM')} with {tied}{counted(len(hmms.mixtures.weights), 'Gaussian')}"
    return f"trained {size} on {data}; average log probability per frame {trained.per_frame:.5f}"
