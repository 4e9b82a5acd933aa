import pytest

from mmtk.batch.inputs import gather_sources
from mmtk.core.errors import UserError
from mmtk.corpora.listing import read_table, write_lists

HEADING = "id\tpath\tspeaker\tsplit\ttext\n"


def test_an_id_with_a_dot_survives_the_list(sh):
    write_lists(str(sh.folder), read_table(sh.write("table.tsv", HEADING + "take.1\ta.wav\tanna\tTrain\tGO\n")))
    assert [source.id for source in gather_sources([], [str(sh.folder / "train.scp")])] == ["take.1"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id\tpath\na\ta.wav\n", "has no headings"),
        (HEADING + "a\ta.wav\t\ttrain\tGO\n", "table.tsv:2: the column speaker is empty"),
        (HEADING + "a\ta.wav\tanna\t../up\tGO\n", "cannot name a file"),
    ],
)
def test_a_bad_table_is_explained(sh, text, cause):
    with pytest.raises(UserError, match=cause):
        write_lists(str(sh.folder / "lists"), read_table(sh.write("table.tsv", text)))
