"""What the tools that search for words share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from mmtk.session.decoding import Decoding, Session
from mmtk.tools._common import ANY_NUMBER, INPUT, Number, Run, options, rate_option
from mmtk.tools._recognition import (
    adaptation_options,
    dictionary_option,
    g2p_option,
    model_option,
    open_model,
    pruning_options,
)

if TYPE_CHECKING:
    from mmtk.core.bias import Biases
    from mmtk.search.rescoring import Rescoring


classes_option = click.option("--classes", type=INPUT, help="Lines of `CLASS [probability] word`, for --lm's classes.")
weight_options = options(
    click.option(
        "--lm-scale", type=Number(0, 1e4), metavar="X", help="Weight of the language scores.  [default: as stored]"
    ),
    click.option(
        "--penalty", type=ANY_NUMBER, metavar="X", help="Natural log added for each word.  [default: as stored]"
    ),
)
bias_options = options(
    click.option("--bias", type=INPUT, multiple=True, help="An MLF of `[start end] word weight`."),
    click.option(
        "--bias-scale", type=Number(-1e3, 1e3), default=1.0, metavar="X", help="Multiplies the weights of --bias."
    ),
)
search_options = options(
    dictionary_option,
    click.option("--lm", type=INPUT, help="An ARPA n-gram model."),
    classes_option,
    click.option("--grammar", type=INPUT, help="A grammar (HParse or JSGF) or a word network (SLF)."),
    weight_options,
    bias_options,
    g2p_option,
    click.option(
        "--spelling-cost",
        type=Number(0, 1e4),
        default=0.5,
        metavar="X",
        help="For a neural model: what each letter costs (natural log) in a word that --lm lacks.",
    ),
    adaptation_options,
    pruning_options(None),
    rate_option,
)
decoding_options = options(model_option, search_options)


def decoding_of(values: dict[str, Any]) -> Decoding:
    """From the values of `decoding_options`."""
    given = Decoding(**values)
    if given.lm and given.grammar:
        raise click.UsageError("give --lm or --grammar, not both")
    if given.classes and not given.lm:
        raise click.UsageError("--classes needs --lm")
    return given


def open_session(run: Run, given: Decoding, or_posteriors: bool = True) -> Session:
    model, lexicon = open_model(str(given.model_path), given.dictionary, or_posteriors)
    if model.units == "posteriors" and (given.g2p or given.transforms):
        raise click.UsageError("a neural model takes neither --g2p nor --transforms")
    return Session(run, given, model, lexicon)


def is_lattice(path: str) -> bool:
    return re.search(r"\.(lat|slf)(\.(gz|xz|bz2))?$", path, re.IGNORECASE) is not None


def rescoring_of(
    lm: str | None,
    classes: str | None,
    lm_scale: float | None,
    penalty: float | None,
    bias: Sequence[str],
    scale: float,
) -> tuple[Rescoring, Biases]:
    from mmtk.formats.bias import read_biases
    from mmtk.language.model import load_language_model
    from mmtk.search.rescoring import Rescoring

    if classes and not lm:
        raise click.UsageError("--classes needs --lm")
    return Rescoring(load_language_model(lm, classes) if lm else None, lm_scale, penalty), read_biases(bias, scale)
