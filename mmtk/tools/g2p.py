"""Learn letter-to-sound rules from a dictionary, and apply them either way."""

from collections.abc import Iterator

import click

from mmtk.core.errors import UserError, excerpt, nearest
from mmtk.tools._common import (
    DICTIONARY,
    INPUT,
    LETTER_TO_SOUND,
    Run,
    counted,
    folder_option,
    output_option,
    tool,
    tool_group,
)

_CHUNK = 2000
_model_option = click.option(
    "-m", "--model", required=True, type=LETTER_TO_SOUND, help="The model from mm-g2p train, or `english`."
)


@tool_group()
def main() -> None:
    """Learn letter-to-sound rules from a dictionary, and apply them either way."""


@tool("mm-g2p train -o g2p cmudict.dict", group=main)
@click.argument("dictionaries", nargs=-1, required=True, type=DICTIONARY)
@click.option(
    "-n", "--order", type=click.IntRange(1, 12), default=7, metavar="N", help="The longest n-gram, in letters."
)
@folder_option()
def train(run: Run, dictionaries: list[str], order: int, output: str) -> str:
    """Train a joint-sequence model on pronouncing dictionaries."""
    from mmtk.core.dictionary import merge_dictionaries
    from mmtk.formats.dictionary import read_dictionary
    from mmtk.language.g2p.training import train_letter_to_sound
    from mmtk.recogniser.folder import check_destination
    from mmtk.recogniser.g2p_folder import KIND, save_letter_to_sound

    check_destination(run.outputs, output, KIND)
    model, used = train_letter_to_sound(merge_dictionaries([read_dictionary(path) for path in dictionaries]), order)
    save_letter_to_sound(model, output, run.outputs)
    return f"learnt {counted(len(model.graphones), 'graphone')} from {counted(used, 'pronunciation')}"


@tool(
    "echo Browning | mm-g2p apply -m english",
    "echo B R AW N | mm-g2p apply -m g2p --spell --nbest 5 --scores",
    group=main,
)
@_model_option
@click.argument("files", nargs=-1, type=INPUT)
@click.option("--nbest", type=click.IntRange(1, 200), default=1, metavar="N", help="Lines for each input, best first.")
@click.option("--scores", is_flag=True, help="Put each line's probability after its word, as HTK's dictionaries do.")
@click.option("--spell", is_flag=True, help="Read a pronunciation from each line, and find its spelling.")
@output_option
def apply(run: Run, model: str, files: list[str], nbest: int, scores: bool, spell: bool, output: str) -> str:
    """Write `word phones` for each word of FILES or of standard input. The result is a dictionary.

    Words are parted by spaces or lines. Quote a phrase, or join it by `_`.
    """
    from math import exp

    from mmtk.formats.dictionary_lines import format_line, read_fields
    from mmtk.language.g2p.conversion import MOST_SYMBOLS, Converter
    from mmtk.recogniser.g2p_folder import load_letter_to_sound

    converter = Converter(load_letter_to_sound(model))
    lines = [fields for path in files or ["-"] for fields in read_fields(path)]
    items = lines if spell else [(word,) for fields in lines for word in fields]

    def convert(first: int) -> list[list[tuple[str, tuple[str, ...], float]]]:
        chunk = items[first : first + _CHUNK]
        if spell:
            spelt = zip(chunk, converter.spell(chunk, nbest), strict=True)
            return [[(word, phones, score) for word, score in found] for phones, found in spelt]
        said = zip(chunk, converter.pronounce([word for (word,) in chunk], nbest), strict=True)
        return [[(word, phones, score) for phones, score in found] for (word,), found in said]

    def explain(item: tuple[str, ...]) -> str:
        if unknown := converter.unknown_phones(item) if spell else converter.unknown_letters(item[0]):
            hint = nearest(unknown[0], {p for _, phones in converter.model.graphones for p in phones}) if spell else ""
            return f"the model's dictionary had no {'phone' if spell else 'letter'} {excerpt(unknown[0])}{hint}"
        if len(item if spell else item[0]) > MOST_SYMBOLS:
            return f"is longer than {MOST_SYMBOLS} symbols"
        return "the model finds no spelling" if spell else "the model finds nothing to pronounce"

    def converted() -> Iterator[str]:
        results = (found for chunk in run.map(convert, range(0, len(items), _CHUNK)) for found in chunk)
        for item, found in zip(items, results, strict=True):
            if not found:
                run.fail(excerpt(" ".join(item)), UserError(explain(item)))
            yield from (format_line(word, phones, exp(score) if scores else None) for word, phones, score in found)

    run.outputs.write(output, converted())
    return f"spelt {run.done(len(items), 'pronunciation')}" if spell else f"pronounced {run.done(len(items), 'word')}"


@tool("mm-g2p test -m g2p held-out.dict", group=main)
@_model_option
@click.argument("dictionary", type=INPUT)
@output_option
def test(run: Run, model: str, dictionary: str, output: str) -> str:
    """Measure word and phone error rates on a dictionary. Any of a word's pronunciations counts as right."""
    from mmtk.formats.dictionary import read_dictionary
    from mmtk.language.g2p.conversion import Converter
    from mmtk.language.g2p.evaluation import error_shares
    from mmtk.recogniser.g2p_folder import load_letter_to_sound

    held_out = read_dictionary(dictionary)
    words, phones = error_shares(Converter(load_letter_to_sound(model)), held_out)
    run.outputs.write(output, f"word error {words:.2%}, phone error {phones:.2%}\n")
    return f"tested {counted(len(held_out.entries), 'word')}"
