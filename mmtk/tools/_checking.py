"""What the tools that read transcripts share with mm-check."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from mmtk.core.errors import UserError
from mmtk.session.opening import guess_words
from mmtk.tools._common import Decorator, Run

if TYPE_CHECKING:
    from mmtk.checking.vocabulary import SaidWords, Settled
    from mmtk.core.transcription import Transcriptions
    from mmtk.formats.script import Source


def oov_option(default: str) -> Decorator:
    explanation = (
        "For words that the dictionary lacks: stop and list them, leave out their utterances, give them the garbage "
        f"model, or guess them by letter-to-sound.  [default: {default}]"
    )
    return click.option("--oov", type=click.Choice(["fail", "skip", "garbage", "g2p"]), help=explanation)


def open_transcripts(
    run: Run, labels: str | None, tier: str | None, sources: list[Source], are_words: bool = True
) -> Transcriptions:
    """From -I, or else from beside the recordings. Only words may be typed as running text."""
    from mmtk.formats.labels import read_labels
    from mmtk.formats.sidecars import read_transcripts

    is_plain = labels and not (are_words or tier)
    transcripts = read_labels(str(labels)) if is_plain else read_transcripts(labels, tier, sources)
    run.outputs.protect(set(transcripts.files.values()))
    return transcripts


def settle_words(
    run: Run, said: SaidWords, oov: str | None, g2p: str | None, model_path: str | None, garbage: str | None
) -> Settled:
    """Does what --oov says. By default, the garbage model takes `garbage`: "marks", "all", or None if there is none."""
    if oov == "garbage" and garbage is None:
        raise UserError("has no garbage model spn", path=model_path, remedy="choose another --oov")
    return said.settle(
        oov,
        lambda words: guess_words(words, said.dictionary, g2p, model_path, 1 if oov else None),
        lambda word: garbage is not None and (bool(oov) or garbage == "all" or word[:1] in "[<"),
        run,
    )
