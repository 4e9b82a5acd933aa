import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmtk.core.errors import UserError
from mmtk.formats.column_scanner import Columns
from mmtk.formats.eyelink import parse_eyelink
from mmtk.formats.gaze_recordings import read_gaze
from mmtk.formats.gaze_table import TableOptions, parse_gaze_table
from mmtk.formats.headed_table import Layout

NAN = np.nan


@given(st.lists(st.floats(-1e12, 1e12), min_size=1), st.sampled_from(["{!r}", "{:.4f}", '" {:+.6E}"']))
def test_the_scanner_reads_numbers_as_python_does(numbers, form):
    cells = [form.format(number) for number in numbers]
    columns = Columns("".join(f"a;{cell}\n" for cell in cells), Layout(";", ["word", "x"], ""), [1])
    expected = [float(cell.strip('"')) for cell in cells]
    assert columns.numbers(1, slice(None)) == pytest.approx(expected, rel=1e-12, abs=1e-300)


@given(
    st.text(' \t\n,;"#.-e019xy', max_size=60),
    st.sampled_from(["x,y\n", "t;x;y\n", "start,end,x,y\n", "START 5 LEFT\n"]),
)
def test_any_text_is_read_or_refused(body, head):
    try:
        blocks = parse_eyelink(head + body) if "START" in head else parse_gaze_table(head + body, TableOptions(100))
    except UserError:
        return
    assert all(len(rows) == len(block.times) for block in blocks for rows in block.eyes.values())


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n,\n3,4\n",
        "My recording\n\nX;Y\n1,5;2\nNaN;NaN\n3;4\n;\n",
        '"Time [ms]"\t"Gaze point X"\t"Gaze point Y"\n7\t1.5\t2\n\t\t\n17\t.\t.\n27\t3\t4\n',
        "# t x y\n0.00 1.5 2\n0.01  0 0\n0.02 3 4\n",
        ",timestamp,x_coordinate,y_coordinate\n0,5000000,1.5,2\n1,5010000,n/a,n/a\n2,5020000,3,4\n",
    ],
)
def test_spellings_of_one_table(text):
    (block,) = parse_gaze_table(text, TableOptions(100))
    assert block.times - block.start == pytest.approx([0, 0.01, 0.02])
    np.testing.assert_equal(block.eyes[""][:, :2], [[1.5, 2], [NAN, NAN], [3, 4]])


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ("x,y\n1,2\n3,four\n", "'four', which is not a number", 3),
        ("x,y\n1,5,2,5\n", "4 cells stand under 2", 2),
        ("x;y\n1,024;2\n", "decimals or thousands", 2),
        ("t,x,y\n0,1,1\n10,1,1\n20,1,1\n5,1,1\n", "goes backwards", 5),
        ("t,x,y\n0,1,1\n2,1,1\n", "500 Hz, not at 100", None),
        ("LGazePos2dx,LGazePos2dy\n0.5,0.5\n", "--screen", None),
        ("1,2\n3,4\n", "head the columns", None),
    ],
)
def test_bad_tables(text, message, line):
    with pytest.raises(UserError, match=message) as caught:
        parse_gaze_table(text, TableOptions(100))
    assert caught.value.line == line


ASC = """** A file
MSG 90 TRIALID one
START 100 LEFT SAMPLES EVENTS
100 1.0 2.0 30.0 ...
MSG 103 2 SPEAK
102 . . 0.0 ...
EFIX L 100 102 4 1.0 2.0 30
END 104 SAMPLES EVENTS RES 40.0 40.0
START 200 RIGHT SAMPLES EVENTS
200 5.0 6.0 31.0 ...
"""


def test_eyelink_blocks_change_eyes_and_need_no_end():
    first, second = parse_eyelink(ASC)
    assert (first.name, second.name, first.degrees_per_pixel, first.messages[1]) == (
        "one",
        "2",
        0.025,
        (0.101, "SPEAK"),
    )
    np.testing.assert_equal(first.eyes, {"left": [[1, 2, 30], [NAN, NAN, 0]]})
    np.testing.assert_equal(second.eyes, {"right": [[5, 6, 31]]})
    assert first.reported["left"][0][:5] == ("fixation", 0, 40000, 1, 2)
    for wrong, line in ((ASC.replace("5.0 6.0", "5.0 six"), 10), (ASC.replace(" 4 1.0 2.0 30", ""), 7)):
        with pytest.raises(UserError) as caught:
            parse_eyelink(wrong)
        assert caught.value.line == line


def test_bids_starts_on_the_clock_of_its_run(sh):
    about = {"SamplingFrequency": 100, "StartTime": -2.5, "Columns": ["x_coordinate", "y_coordinate"]}
    sh.write("a_recording-eye1_physio.json", json.dumps(about))
    (block,) = read_gaze(str(sh.write("a_recording-eye1_physio.tsv", "1\t2\n3\t4\n")), TableOptions())
    assert block.times - block.start == pytest.approx([-2.5, -2.49])


@pytest.mark.parametrize(
    ("name", "blocks", "eyes", "first"),
    [
        ("eyelink/bino500.asc.gz", 4, ["left", "right"], [508.0, 399.5, 913]),
        ("eyelink/monoRemote500.asc.gz", 4, ["left"], [138.7, 145.7, 278]),
        ("smi/didec_example.txt", 1, ["left", "right"], [858.16, 516.11, NAN]),
        ("tobii/tx300_participant2_1.tsv.xz", 1, ["left", "right"], [420.7, 570.8, 4.3033]),
        ("tobii/Coartic_Block1_001P00XS1.gazedata.xz", 24, ["left", "right"], [366.8185, 448.5955, 3.458668]),
    ],
)
def test_real_exports(corpora, name, blocks, eyes, first):
    found = read_gaze(str(corpora / "eye-tracker-exports" / name), TableOptions(screen=(1000, 1000)))
    assert (len(found), list(found[0].eyes)) == (blocks, eyes)
    np.testing.assert_allclose(found[0].eyes[eyes[-1]][0], first)
