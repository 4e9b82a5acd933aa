from collections import Counter

import numpy as np
import pytest
from live_support import json_lines, read_until, start, texts
from support import ROOT, mlf_text

from mmtk.core.errors import UserError
from mmtk.core.gaze import Event, Link
from mmtk.core.scores import Segment, as_segments, as_transcription
from mmtk.formats.gaze_stream import GazeStream
from mmtk.formats.gaze_table import TableOptions
from mmtk.formats.labels import format_mlf, parse_label_file
from mmtk.formats.stream_lines import ScoreLines
from mmtk.gaze.detection import Settings
from mmtk.gaze.evidence import STEP, Cache, Context
from mmtk.gaze.live_bias import LEAD, RunningGazeBias
from mmtk.gaze.live_events import follow_gaze
from mmtk.gaze.recordings import Options
from mmtk.gaze.word_model import make_lexis

GAZE = ROOT / "lib" / "gaze"
EVENTS = f"mm-gaze-events --degrees-per-pixel 0.031 --areas {GAZE}/areas.csv"


def follow(lines, rate=None):
    faults = []
    stream = GazeStream(enumerate(lines, 1), TableOptions(rate), lambda _, number: faults.append(number))
    return list(follow_gaze(stream.blocks(0.1), Options(degrees_per_pixel=0.03), Settings())), faults


def test_live_events_are_close_to_those_of_the_whole_file(sh):
    (whole,) = sh.mlf(f"{EVENTS} {GAZE}/p12-s03.asc")["p12-s03"]
    output = sh(f"mm-convert replay --speed inf {GAZE}/p12-s03.asc | {EVENTS} --live").stdout
    lines = [line for line in output.splitlines() if line[0] != "#" and not line.endswith("ongoing")]
    (live,) = parse_label_file("\n".join(lines), "")
    assert [label.start for label in live] == [0, *(label.end for label in live[:-1])]
    assert live[-1].end == whole[-1].end
    fixations = [[label for label in labels if label.name == "fixation"] for labels in (whole, live)]
    for one, other in zip(*fixations, strict=True):
        assert other[1:3] == pytest.approx(one[1:3], abs=200_000)
        assert [name for name, _ in other.levels] == [name for name, _ in one.levels]


def test_a_long_fixation_is_told_while_it_lasts_and_a_long_loss_is_one_event():
    steps, faults = follow(["x,y", *["100,100"] * 600, *[","] * 600, "5,oops", *["500,100"] * 100], rate=100)
    assert faults == [1202]
    assert all(step.fixation[:4] == ("fixation", 0, step.time, 100) for step in steps[1:55])
    events = [event for step in steps for event in step.ended]
    assert [event.kind for event in events] == ["fixation", "lost", "fixation"]
    assert [event.end for event in events] == pytest.approx([6e7, 12.01e7, 13.01e7], abs=3e5)


def test_stamps_in_milliseconds_with_one_that_goes_back():
    rows = [f"{1_700_000_000_000 + 4 * place};7;9" for place in range(250)]
    steps, faults = follow(["a title", "timestamp;x;y", *rows[:100], rows[3], *rows[100:]])
    assert faults == [103]
    assert steps[-1].ended[0][:3] == ("fixation", 0, pytest.approx(1e7, abs=100))
    with pytest.raises(UserError, match="no headings"):
        follow(rows)


def test_each_step_of_the_bias_is_what_the_model_makes_of_the_gaze_before_it():
    random, areas = np.random.default_rng(0), list("abc")
    lexis, cache = make_lexis(Counter(), [Link(area, area.upper(), "thing") for area in areas], []), Cache(3)
    bounds = np.cumsum(random.integers(1e6, 7e6, 30)).tolist()
    looks = [
        Event("fixation", a, b, areas={random.choice(areas): 1.0}) for a, b in zip(bounds, bounds[1:], strict=False)
    ]
    bias, lines = RunningGazeBias(lexis, cache, []), []
    for look in looks:
        for end in ((look.start + look.end) // 2, look.end):
            bias.add(look._replace(end=end))
            lines += bias.advance(end)
    assert len(lines) > 200
    for word, first, _, weight, _ in lines:
        chances = cache.predict(lexis, Context(looks, []), np.array([first + STEP - LEAD - 1]))[0]
        assert weight == pytest.approx(np.log(3 * chances[lexis.find(word)]), abs=1e-3)


def test_gaze_reaches_the_decoder_through_pipes_as_it_would_from_a_file(sample_sh):
    audio = ROOT / "lib/sample/sentences/p12-s03.opus"
    bias = f"<({EVENTS} --live gaze | mm-gaze-lm bias --live --links {GAZE}/links.csv | tee lines)"
    replay = f"mkfifo gaze; mm-convert replay --speed inf {audio} --also {GAZE}/p12-s03.asc gaze"
    decode = "mm-decode --live -m am --lm lm.arpa --confidences"
    output = sample_sh(f"{replay} | {decode} --wait inf --bias {bias}").stdout
    assert output == sample_sh(f"{decode} --bias lines {audio}").stdout
    assert texts(output) == ["TURN THE BIG GREEN SQUARE RIGHT"]
    assert [word["word"] for word in json_lines(output)[0]["words"] if word["bias"] > 0] == ["GREEN", "SQUARE"]


def random_segments(random, classes):
    times = np.cumsum(random.choice([2, 5, 9, 40], 40)).reshape(-1, 2) * 10**6
    scores = np.log(random.dirichlet([0.3] * len(classes), len(times))).round(4).tolist()
    return [
        Segment(a, b, dict(zip(classes, row, strict=True))) for (a, b), row in zip(times.tolist(), scores, strict=True)
    ]


@pytest.mark.parametrize(
    ("options", "said", "seen"),
    [
        ("--weights 1,2", "a b c", "a b c"),
        ("--group 1", "a b c", "a b c"),
        (f"-m {ROOT}/tests/models/fuser-v1", "grab/ball push/cup", "ball cup"),
        (f"-m {ROOT}/tests/models/continuous-fuser-v1", "left right", "LEFT RIGHT"),
    ],
    ids=["overlap", "groups", "slots", "continuous"],
)
def test_live_fusion_equals_that_of_the_files(sh, options, said, seen):
    random = np.random.default_rng(0)
    for name, classes in (("said", said), ("seen", seen)):
        sh.write(f"{name}.mlf", format_mlf([("take", as_transcription(random_segments(random, classes.split())))]))
    expected = as_segments(sh.mlf(f"mm-fuse apply {options} said.mlf seen.mlf")["take"])
    replay = "mkfifo seen; mm-convert replay --speed inf said.mlf --also seen.mlf seen"
    lines = json_lines(sh(f"{replay} | mm-fuse apply --live --wait inf {options} - seen").stdout)
    assert [(round(line["start"] * 1e7), round(line["end"] * 1e7)) for line in lines] == [s[:2] for s in expected]
    for line, segment in zip(lines, expected, strict=True):
        assert line["scores"] == pytest.approx(segment.scores, abs=1e-3)


def test_fusion_goes_on_without_a_silent_stream(sh):
    sh("mkfifo silent")
    process = start(sh.folder, "mm-fuse", "apply", "--live", "--wait", "0.1", "-", "silent")
    process.stdin.write(b"nonsense\n0 5000000 a -0.1 b -2.4\n")
    assert read_until(process, "final")["class"] == "a"
    (sh.folder / "silent").write_text("")
    assert b"standard input:1:" in process.communicate()[1]


def test_the_decoder_feeds_fusion(sample_sh):
    sample_sh.write("grammar", "(TURN THE (BLUE | RED) SQUARE UP)")
    sample_sh.write("seen.mlf", mlf_text(take="0 9000000 TURN_THE_RED_SQUARE_UP 0 TURN_THE_BLUE_SQUARE_UP -9000"))
    decode = (
        f"mm-decode --live -m am --grammar grammar --beam 0 --class-scores {ROOT}/lib/sample/sentences/p10-s01.opus"
    )
    (fused,) = json_lines(sample_sh(f"{decode} | tee said | mm-fuse apply --live --wait inf - seen.mlf").stdout)
    assert json_lines(sample_sh.read("said"))[0]["class"] == "TURN_THE_BLUE_SQUARE_UP"
    assert fused["class"] == "TURN_THE_RED_SQUARE_UP"


@pytest.mark.parametrize(
    "line",
    [
        '{"start": 1}',
        '{"start": 2, "end": 1, "scores": {"a": 0}}',
        '{"start": 0, "end": 1, "scores": {"a": NaN}}',
        "{",
        "a 1",
        "#clock x",
    ],
)
def test_bad_score_lines_are_refused(line):
    with pytest.raises(UserError):
        ScoreLines()(line)
