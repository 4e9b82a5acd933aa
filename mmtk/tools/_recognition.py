"""What the tools that apply a model to recordings share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from mmtk.core.faults import faults_together
from mmtk.search.options import Pruning
from mmtk.tools._common import (
    DICTIONARY,
    INPUT,
    LETTER_TO_SOUND,
    MODEL,
    Decorator,
    Number,
    options,
    speakers_option,
)

if TYPE_CHECKING:
    from mmtk.recogniser.model import Model
    from mmtk.search.lexicon import Lexicon


tier_option = click.option("--tier", metavar="NAME", help="The tier of TextGrid or ELAN transcripts.")
model_option = click.option(
    "-m",
    "--model",
    "model_path",
    required=True,
    type=MODEL,
    metavar="DIR",
    help="The model, or `english` for the bundled one.",
)
dictionary_option = click.option(
    "-d",
    "--dictionary",
    type=DICTIONARY,
    multiple=True,
    help="Pronunciations in place of the model's own: a dictionary, or a model that has one.",
)
g2p_option = click.option(
    "--g2p",
    type=LETTER_TO_SOUND,
    help="A letter-to-sound model for words that the dictionary lacks.  [default: learnt from a large dictionary]",
)
no_adapt_option = click.option("--no-adapt", is_flag=True, help="Do not adapt to the speakers.")
adaptation_options = options(
    speakers_option,
    no_adapt_option,
    click.option("--transforms", type=INPUT, metavar="DIR", help="Adapt by HTK transform files, one for each speaker."),
)


def pruning_options(beam: float | None) -> Decorator:
    beam_help = "Prune paths this far behind the best (natural log); 0 is exact. It widens when no path ends."
    beam_help += "" if beam else "  [default: the model's]"
    return options(
        click.option("--beam", type=Number(0), default=beam, metavar="X", help=beam_help),
        click.option(
            "--max-active",
            type=click.IntRange(1, 1 << 22),
            default=Pruning.max_active,
            metavar="N",
            help="The most hypotheses to keep in a frame.",
        ),
    )


def open_model(path: str, dictionaries: Sequence[str] | None, or_posteriors: bool = False) -> tuple[Model, Lexicon]:
    from mmtk.core.dictionary import merge_dictionaries
    from mmtk.formats.dictionary import read_dictionary
    from mmtk.recogniser.folder import read_manifest
    from mmtk.recogniser.model import load_model

    if or_posteriors and read_manifest(path)["kind"] == "posteriors":
        from mmtk.recogniser.posteriors import load_posterior_model

        if dictionaries:
            raise click.UsageError("a neural model spells its words, and takes no dictionary")
        return load_posterior_model(path)
    model = load_model(path)
    with faults_together():
        given = [read_dictionary(dictionary) for dictionary in dictionaries or ()]
    return model, model.lexicon(merge_dictionaries(given) if given else None)
