import re

import pytest

from mmtk.formats.captures import read_capture
from mmtk.formats.gaze_recordings import read_gaze
from mmtk.formats.gaze_table import TableOptions
from mmtk.formats.images import read_depth
from mmtk.formats.ink_files import read_ink
from mmtk.formats.label_files import read_tiers
from mmtk.formats.pcd import read_pcd
from mmtk.formats.script import Source

# Notes, licences, and the files that BIDS keeps beside its samples.
NO_EXPORT = re.compile(r"SOURCE|(?i:licen[sc]e)|\.json$|events\.tsv")


def labels(path):
    return sum(len(row) for _, tiers in read_tiers(path) for row in tiers.values())


def gaze(path):
    blocks = read_gaze(path, TableOptions(screen=(1920, 1080)))
    return sum(len(block.times) + sum(map(len, block.reported.values())) for block in blocks)


def motion(path):
    return read_capture(Source("u", path)).length


def depth(path):
    return (read_pcd(path)[1].depth if path.endswith(".pcd") else read_depth(path, 0.000125)).any()


@pytest.mark.parametrize(
    ("folder", "count", "size"),
    [
        ("annotation-files", 14, labels),
        ("eye-tracker-exports", 12, gaze),
        ("ink-files", 5, lambda path: len(read_ink(path).strokes)),
        ("mocap-files", 15, motion),
        ("depth-samples", 23, depth),
    ],
)
def test_each_file_holds_something(corpora, folder, count, size):
    files = [path for path in (corpora / folder).rglob("*") if path.is_file()]
    exports = [str(path) for path in files if not NO_EXPORT.search(str(path.relative_to(corpora)))]
    assert len(exports) == count
    assert [path for path in exports if not size(path)] == []
