import numpy as np
import pytest
from support import mlf_text, names

from mmtk.core.ink import Group, Ink
from mmtk.core.transcription import Label
from mmtk.formats.inkml import format_inkml
from mmtk.ink.grouping import GroupingOptions, group_strokes
from mmtk.ink.letters import find_blots
from mmtk.ink.spellings import spellings_of
from mmtk.standin.handwriting import Scribe, cross, delayed, diamond, line, synthetic_hand


def flat(letters):
    return [stroke for letter in letters for stroke in letter]


def board(random):
    """Each step starts 10 s after the one before."""
    write = Scribe(synthetic_hand(random), random).write
    steps = [
        ("axes", line([(0, 0), (0, 20), (60, 20)], random)),
        ("tick", line([(10, 19.2), (10, 20.8)], random)),
        ("text MAY", flat(write("MAY", 9, 22.5))),
        ("tick", line([(40, 19.2), (40, 20.8)], random)),
        ("text JUNE", flat(write("JUNE", 39, 22.5))),
        ("task-line", line([(8, 6), (45, 6)], random)),
        ("text HIRE", flat(write("HIRE", 9, 4.8))),
        ("diamond", diamond(20, 6, random)),
        ("text JB", flat(write("JB", 20, 4.5))),
        ("cross-out", cross(20, 6, random)),
        ("diamond", diamond(38, 6, random)),
        ("task-line", line([(30, 13), (50, 13)], random)),
        ("text OLD", flat(write("OLD", 31, 11.8))),
        ("cross-out", cross(32.3, 11.3, random, 3)),
        ("text BUY_PC", flat(write("BUY PC", 37, 11.8))),
    ]
    return [name for name, _ in steps], Ink([s for i, (_, own) in enumerate(steps) for s in delayed(own, 10 * i)], [])


@pytest.mark.parametrize("seed", range(3))
def test_every_step_of_a_sketch_becomes_one_group(seed):
    steps, ink = board(np.random.default_rng(seed))
    levels = [group.level for group in group_strokes(ink, GroupingOptions()).groups]
    assert [level for level in levels if level != "word"] == [step.split()[0] for step in steps]
    assert levels[-3:] == ["text", "word", "word"]


def test_lines_end_at_a_pause_a_gap_or_a_new_row():
    random = np.random.default_rng(0)
    write = Scribe(synthetic_hand(random), random).write
    first = flat(write("NEW"))
    for left, baseline, wait, lines in ((4, 0, 2, 1), (4, 0, 9, 2), (12, 0, 2, 2), (0, 2, 2, 2)):
        page = group_strokes(Ink(first + delayed(flat(write("DESK", left, baseline)), wait), []), GroupingOptions())
        assert [group.level for group in page.groups].count("text") == lines


def test_a_late_dot_finds_its_letter():
    stem, bowl, dot = np.array([[0, 0], [0, 1.0]]), np.array([[0.5, 0], [1, 1.0]]), np.array([[0.03, -0.4]])
    assert find_blots([stem, bowl, dot], 1.0) == [[0, 2], [1]]


def test_the_chart_follows_moves_and_corrections(sh):
    steps, ink = board(np.random.default_rng(0))
    sh.write("plan.inkml", format_inkml(ink))
    texts = [f"{i}00000000 {i}90000000 {step[5:]}" for i, step in enumerate(steps) if step.startswith("text")]
    sh.write("read.mlf", mlf_text(plan=";".join(texts).replace("JB", 'JB "=Joe <B>"')))
    assert sh("mm-chart -I read.mlf --pictures out --roles roles.mlf plan.inkml").stdout.splitlines()[1:] == [
        "plan\ttask\tHIRE\t\tMAY\tJUNE",
        "plan\tmilestone\tJB (Joe <B>)\tHIRE\tJUNE\tJUNE",
        "plan\ttask\tBUY_PC\t\tJUNE\tJUNE",
    ]
    assert "JB (Joe &lt;B&gt;)" in sh.read("out/plan.svg")
    assert names(sh.mlf("cat roles.mlf")["plan"][0]) == ["tick", "tick", "task", "milestone", "task", "task"]
    assert "no axes" in sh("mm-chart --y-up plan.inkml", 1).stderr


def test_hypotheses_become_posteriors_of_spellings():
    def hypothesis(text, score):
        return [Label(name, 0, 1, score / len(text), (("scale", 10.0),)) for name in text]

    found = spellings_of([hypothesis("a_b", -100), hypothesis("_a_b", -105), hypothesis("ab", -100 - 10 * np.log(3))])
    assert {text: np.exp(score) for text, score in found.items()} == pytest.approx({"a b": 0.75, "ab": 0.25})


def test_an_unseen_hand_is_read_in_and_out_of_vocabulary(sh):
    random = np.random.default_rng(0)

    def page(name, texts):
        ink, write = Ink([], []), Scribe(synthetic_hand(random), random).write
        for row, text in enumerate(texts):
            strokes = delayed(flat(write(text, 0, 3 * row)), 20 * row)
            ink.strokes.extend(strokes)
            ink.groups.append(Group("text", text, ink.whole(range(len(ink.strokes) - len(strokes), len(ink.strokes)))))
        sh.write(name, format_inkml(ink))

    for writer in range(3):
        page(f"train/{writer}.inkml", ["THE QUICK", "BROWN FOX", "JUMPS OVER", "A LAZY DOG"])
    page("new.inkml", ["FRED GREEN", "BUS"])
    sh("mm-ink tracks --level text --distort 1 --write-labels l -o f train | mm-train -I l --deltas 1 --states 14 -o m")
    sh("mm-ink convert --to csv -o . new.inkml; mm-ink group -o g new.csv | mm-ink tracks --level text -o f > new.scp")
    sh.write("words", "FRED F R E D\nGREEN G R E E N\nBUY B U Y\nBUS B U S\n_ [] _\n")
    for option in ("", "-d words"):
        read = sh.mlf(f"mm-decode -m m --beam 0 {option} -S new.scp | mm-ink spellings -I - g/new.inkml")["new"][0]
        assert names(read) == ["FRED GREEN", "BUS"]
        assert read[1].start == 200_000_000
