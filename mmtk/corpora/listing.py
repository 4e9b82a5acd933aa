"""The lists, labels and speaker map that a recipe's first stage leaves for the tools."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from mmtk.batch.ending import exit_status
from mmtk.batch.output import Outputs, path_in
from mmtk.batch.runner import Batch
from mmtk.core.errors import UserError
from mmtk.core.transcription import Label
from mmtk.formats.headed_table import find_layout, named_rows, plain_heading
from mmtk.formats.labels import format_mlf
from mmtk.formats.script import format_script_line
from mmtk.formats.speakers import format_speakers
from mmtk.formats.text import read_text, utterance_id

COLUMNS = ("id", "path", "speaker", "split", "text")


class Utterance(NamedTuple):
    id: str
    path: Path
    speaker: str
    split: str
    words: list[str]


def read_table(path: Path) -> list[Utterance]:
    """From the columns id, path, speaker, split and text. Paths start from the table's folder."""
    text, utterances = read_text(str(path)), []
    try:
        layout = find_layout(text, lambda cells: set(COLUMNS) <= {plain_heading(cell)[0] for cell in cells})
        if layout is None:
            raise UserError(f"has no headings {', '.join(COLUMNS)}")
        for number, row in named_rows(text, layout):
            if empty := [column for column in COLUMNS[:-1] if column not in row]:
                raise UserError(f"the column {empty[0]} is empty", line=number)
            split, words = row["split"].lower(), row.get("text", "").split()
            utterances.append(Utterance(row["id"], path.parent / row["path"], row["speaker"], split, words))
    except UserError as error:
        raise error.at(str(path)) from None
    return utterances


def write_lists(folder: str, utterances: Iterable[Utterance]) -> None:
    """SPLIT.scp and SPLIT.mlf for each split, and utt2spk for all."""
    splits, outputs = defaultdict(list), Outputs()
    for utterance in utterances:
        splits[utterance.split].append(utterance)
    if not splits:
        raise UserError("no recording of the corpus was found", remedy="give its folder with --corpora")
    for split, members in splits.items():
        outputs.write(path_in(folder, split, ".scp"), map(_script_line, members))
        entries = ((u.id, [list(map(Label, u.words))]) for u in members)
        outputs.write(path_in(folder, split, ".mlf"), format_mlf(entries, "lab"))
    speakers = {u.id: u.speaker for members in splits.values() for u in members}
    outputs.write(f"{folder}/utt2spk", format_speakers(speakers))


def _script_line(utterance: Utterance) -> str:
    path = str(utterance.path.absolute())
    # A name before = loses its extension, as in HTK, so an id with a dot needs one.
    name = utterance.id + utterance.path.suffix * ("." in utterance.id)
    return format_script_line(path if utterance_id(path) == utterance.id else f"{name}={path}")


def run_script(main: Callable[..., None]) -> None:
    """Calls a preparation script's `main` with its arguments, and reports errors as the tools do."""

    def work() -> int:
        main(*sys.argv[1:])
        return 0

    if status := exit_status(work, Batch(Path(sys.argv[0]).name).say):
        sys.exit(status)
