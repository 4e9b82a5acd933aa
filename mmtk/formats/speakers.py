"""Speaker maps: lines of `id speaker`."""

from collections.abc import Mapping

from mmtk.core.errors import UserError, excerpt
from mmtk.core.faults import carry_on
from mmtk.core.near_names import NearNames
from mmtk.formats.cells import separated_cells
from mmtk.formats.text import numbered_lines, quote, read_words, split_fields


def read_speakers(path: str, utterances: list[str]) -> dict[str, str]:
    """The speaker of each of these utterances. Other lines, such as a heading, do not matter."""
    wanted = set(utterances)
    speakers: dict[str, str] = {}
    keys = []
    for number, line in numbered_lines(read_words(path)):
        fields = split_fields(line)
        if fields[0] not in wanted:
            fields = list(filter(None, separated_cells(line))) or fields
        keys.append(fields[0].partition(" ")[0])
        if fields[0] not in wanted:
            continue
        if len(fields) != 2:
            carry_on(UserError(f"expected `id speaker`, not {excerpt(line)}", path=path, line=number))
            speakers.setdefault(fields[0], fields[0])
        elif speakers.setdefault(*fields) != fields[1]:
            carry_on(UserError(f"{fields[0]!r} has a second speaker", path=path, line=number, remedy="keep one"))
    if missing := [utterance for utterance in utterances if utterance not in speakers]:
        near = NearNames(key for key in keys if key not in wanted)
        for utterance in missing:
            cause = f"no speaker for {utterance!r}{near.remark(utterance)}"
            carry_on(UserError(cause, path=path, remedy="add a line `id speaker` for each input"))
    return speakers


def format_speakers(speakers: Mapping[str, str]) -> str:
    return "".join(f"{quote(utterance)} {quote(speaker)}\n" for utterance, speaker in speakers.items())
