"""Estimate an n-gram language model, or measure one's perplexity."""

import click

from mmtk.tools._common import DICTIONARY, INPUT, Run, counted, output_option, tool


@tool("mm-lm -n 3 -o lm.arpa train.txt", "mm-lm --perplexity lm.arpa test.txt")
@click.option("-n", "--order", type=click.IntRange(1, 20), default=3, metavar="N", help="The longest n-gram.")
@click.option(
    "--smoothing",
    type=click.Choice(["kneser-ney", "witten-bell"]),
    default="kneser-ney",
    help="The smoothing. Both are interpolated, and Kneser-Ney is the modified form.",
)
@click.option(
    "--vocab",
    type=DICTIONARY,
    help="A word list, a dictionary, or a model that has one. Other words count as <unk>.  [default: the text's]",
)
@click.option("--perplexity", "model_path", type=INPUT, metavar="ARPA", help="Measure this model on the texts instead.")
@click.argument("texts", nargs=-1, type=INPUT)
@output_option
def main(
    run: Run, order: int, smoothing: str, vocab: str | None, model_path: str | None, texts: list[str], output: str
) -> str:
    """Estimate an n-gram language model, or measure one's perplexity.

    TEXTS have a sentence a line, or are MLFs; without any, standard input is read. The model is an ARPA file.
    """
    from mmtk.formats.arpa import format_arpa, read_arpa
    from mmtk.formats.dictionary import read_vocabulary
    from mmtk.formats.transcripts import read_sentences
    from mmtk.language.estimation import estimate
    from mmtk.language.perplexity import perplexity

    sentences = [sentence for path in texts or ["-"] for sentence in read_sentences(path)]
    if model_path:
        value, _, words, unknown = perplexity(read_arpa(model_path), sentences)
        run.outputs.write(output, f"perplexity {value:.2f} [{words} words, {unknown} out of vocabulary]\n")
        return f"scored {counted(len(sentences), 'sentence')}"
    model = estimate(sentences, order, smoothing == "kneser-ney", read_vocabulary(vocab) if vocab else None)
    run.outputs.write(output, format_arpa(model))
    sizes = ", ".join(counted(len(grams.grams), f"{size}-gram") for size, grams in enumerate(model.orders, 1))
    return f"estimated {sizes} from {counted(len(sentences), 'sentence')}"
