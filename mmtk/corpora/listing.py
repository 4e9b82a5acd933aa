"""The lists, labels and speaker map that a recipe's first stage leaves for the tools."""

import csv
import io
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from mmtk.batch.output import Outputs
from mmtk.core.errors import UserError, from_os_error
from mmtk.core.transcription import Label
from mmtk.formats.labels import format_mlf
from mmtk.formats.script import format_script_line
from mmtk.formats.speakers import format_speakers
from mmtk.formats.text import read_text, utterance_id


class Utterance(NamedTuple):
    id: str
    path: Path
    speaker: str
    split: str
    words: list[str]


def read_table(path: Path) -> list[Utterance]:
    """From tab-separated columns id, path, speaker, split and text. Paths start from the table's folder."""
    rows = csv.DictReader(io.StringIO(read_text(str(path))), delimiter="\t", quoting=csv.QUOTE_NONE)
    return [Utterance(r["id"], path.parent / r["path"], r["speaker"], r["split"], r["text"].split()) for r in rows]


def write_lists(folder: str, utterances: Iterable[Utterance]) -> None:
    """SPLIT.scp and SPLIT.mlf for each split, and utt2spk for all."""
    splits, outputs = defaultdict(list), Outputs()
    for utterance in utterances:
        splits[utterance.split].append(utterance)
    if not splits:
        raise UserError("no recording of the corpus was found", remedy="give its folder with --corpora")
    for split, members in splits.items():
        outputs.write(f"{folder}/{split}.scp", map(_script_line, members))
        outputs.write(
            f"{folder}/{split}.mlf", format_mlf(((u.id, [list(map(Label, u.words))]) for u in members), "lab")
        )
    speakers = {u.id: u.speaker for members in splits.values() for u in members}
    outputs.write(f"{folder}/utt2spk", format_speakers(speakers))


def _script_line(utterance: Utterance) -> str:
    path = str(utterance.path.absolute())
    return format_script_line(path if utterance_id(path) == utterance.id else f"{utterance.id}={path}")


def run_script(main: Callable[..., None]) -> None:
    """Calls a preparation script's `main` with its arguments, and reports errors as the tools do."""
    try:
        main(*sys.argv[1:])
    except (UserError, OSError) as error:
        sys.exit(f"error: {from_os_error(error) if isinstance(error, OSError) else error}")
