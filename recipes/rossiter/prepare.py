"""Lists a corpus in the README's layout, and deals its training participants into folds."""

import re
from pathlib import Path

from mmtk.batch.output import Outputs
from mmtk.core.errors import UserError, listing
from mmtk.corpora.listing import read_table, run_script, write_lists

SPEECH_ONLY = ("acoustic", "adapt")


def main(corpus: str, folder: str, folds: str) -> None:
    table, outputs = Path(corpus, "utterances.tsv"), Outputs()
    utterances = read_table(table)
    splits = {utterance.split for utterance in utterances}
    if not {"train", "test"} <= splits <= {"train", "test", *SPEECH_ONLY}:
        cause = f"its splits are {listing(sorted(splits))}"
        raise UserError(cause, path=str(table), remedy=f"have train and test, and perhaps {' and '.join(SPEECH_ONLY)}")
    if odd := [utterance.id for utterance in utterances if not re.fullmatch(r"[\w.-]+", utterance.id)]:
        raise UserError(f"the id {odd[0]!r} will not do", path=str(table), remedy="use letters, digits, _ . and -")
    ids = {split: [u for u in utterances if u.split == split] for split in ("train", "test")}
    stand_ins = (u._replace(split=split) for split in SPEECH_ONLY if split not in splits for u in ids["train"])
    write_lists(folder, [*utterances, *stand_ins])
    people = sorted({utterance.speaker for utterance in ids["train"]})
    if len(people) < 2:
        raise UserError("the split train needs at least two participants", path=str(table))
    count = min(len(people), int(folds))
    for fold in range(count):
        ids[f"fold{fold + 1}"] = [u for u in ids["train"] if people.index(u.speaker) % count == fold]
    for part, members in ids.items():
        own = {member.id for member in members}
        outputs.write(f"{folder}/{part}.ids", (f"{member.id}\n" for member in members))
        others = (u for u in ids["train"] if u.id not in own)
        outputs.write(f"{folder}/for-{part}.ids", (f"{utterance.id}\n" for utterance in others))


run_script(main)
