import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import mlf_text, names

from mmtk.core.errors import UserError
from mmtk.core.transcription import Label, Transcriptions
from mmtk.formats.labels import parse_label_file, parse_mlf
from mmtk.labels import agreement
from mmtk.labels.edit import Edits, edit
from mmtk.labels.merge import Merger
from mmtk.labels.time_winners import winners_in_time
from mmtk.labels.timeline import choose_null, layer_of
from mmtk.labels.vote import runs_of, vote_on_time, vote_on_words, weighed, winning_label

NULL = choose_null(None)
SPEECH = "2000000 49600000 bab; 49600000 86700000 forward; 91600000 179800000 right; 190000000 198900000 stop; 206500000 210500000 forward"  # noqa: E501


def spans(labels):
    return [(label.start, label.end, label.name) for label in labels]


def test_null_thresholds_and_their_agreement(sh):
    sh.write("speech.mlf", mlf_text(u=SPEECH))
    edited = {}
    for threshold in (0, 2, 120):
        line = f"mm-label-edit --null-threshold {threshold} --end 21.66 speech.mlf | tee {threshold}.mlf"
        edited[threshold] = sh.mlf(line)["u"][0]
    assert " ".join(names(edited[0])) == "bab forward null right null stop null forward null"
    assert [label.end / 1e7 for label in edited[120]] == [4.96, 9.16, 19.00, 20.65, 21.66]
    assert edited[2] == edited[120]
    assert "86.58% [1858 of 2146 frames]" in sh("mm-label-agree 0.mlf 120.mlf").stdout
    assert sh("mm-label-edit --null-threshold 120 0.mlf").stdout == sh.read("120.mlf")
    assert sh("mm-label-agree --tsv a b 0.mlf 120.mlf").stdout.split("\t")[3] == "86.58"


@pytest.mark.parametrize(
    "table", ["WAVING BAB\n", "old,new\r\nWAVING,BAB\r\n,\r\n", "# classes\nWAVING -> BAB", '"WAVING";"BAB"']
)
def test_map_shift_and_join(sh, table):
    sh.write("map", table)
    sh.write("a.mlf", mlf_text(u="0 5 X; 5 20 WAVING -1.0; 20 30 BAB; 35 40 BAB; 40 50 COUGH"))
    result = sh.mlf("mm-label-edit --map map --drop COUGH --shift -0.000001 --join a.mlf")
    assert spans(result["u"][0]) == [(0, 20, "BAB"), (25, 30, "BAB")]


def test_words_share_their_label_and_a_long_label_covers_a_pause():
    assert spans(edit([Label("go on", 0, 10)], Edits(NULL, split_words=True))) == [(0, 5, "go"), (5, 10, "on")]
    nested = [Label("a", 0, 10), Label("b", 2, 4), Label("c", 12, 14)]
    assert spans(edit(nested, Edits(NULL, null_threshold=5))) == [(0, 12, "a"), (2, 4, "b"), (12, 14, "c")]


def test_merge_reports_origins_and_goes_on_past_a_bad_entry(sh):
    second = 10_000_000
    sh.write("s.mlf", mlf_text(u=f"0 {second} left; {second} {3 * second} sil", bad="0 9 a; 5 12 b", lone="0 5 x"))
    sh.write("g.mlf", mlf_text(u=f"0 {2 * second} left; {3 * second} {4 * second} null", bad=""))
    merged = sh.mlf("mm-label-merge --report r.tsv s.mlf g.mlf", 1)
    assert {u: spans(t[0]) for u, t in merged.items()} == {
        "u": [(0, 2 * second, "left"), (2 * second, 4 * second, "sil")],
        "lone": [(0, 5, "x")],
    }
    assert "left\t1.00\t1.00\t25.00\t25.00\n" in sh.read("r.tsv")
    sh.write("other.mlf", mlf_text(v="0 5 x"))
    assert "none of its utterance ids" in sh("mm-label-merge s.mlf other.mlf", 1).stderr


# One label for each tick, where None is unlabelled.
TICKS = st.lists(st.sampled_from(["a", "b", "null", "sil", None]), min_size=12, max_size=12)


def as_file(ticks):
    return Transcriptions({"u": [[Label(name, t, t + 1) for t, name in enumerate(ticks) if name]]})


def as_ticks(labels):
    return [next((label.name for label in labels if label.start <= t < label.end), None) for t in range(12)]


def meant(name):
    return "null" if name in ("sil", None) else name


@given(TICKS, TICKS)
def test_merge_tick_by_tick(first, second):
    merged = Merger(as_file(first), as_file(second), NULL)("u")
    chosen = [(b or a) if meant(a) == "null" else a for a, b in zip(first, second, strict=True)]
    assert as_ticks(merged) == [name and meant(name) for name in chosen]
    assert all((a.name, a.end) != (b.name, b.start) for a, b in zip(merged, merged[1:], strict=False))


@given(TICKS, TICKS, st.integers(1, 5), st.integers(1, 12))
def test_frames_are_counted_as_by_sampling(first, second, step, duration):
    counts = Counter()
    agreement.count_frames([as_file(first), as_file(second)], "u", step, duration, counts)
    assert agreement.between(counts, 0, 1, NULL) == Counter(
        (meant(first[t]), meant(second[t])) for t in range(0, duration, step)
    )


def test_kappa_against_scikit_learn():
    from sklearn.metrics import cohen_kappa_score

    first, second = list("aaabbbccccab"), list("aabbbcccaaab")
    pairs = Counter(zip(first, second, strict=True))
    assert agreement.kappa(pairs) == pytest.approx(cohen_kappa_score(first, second))
    expected = cohen_kappa_score([name == "b" for name in first], [name == "b" for name in second])
    assert agreement.class_kappas(pairs)["b"] == pytest.approx(expected)


@given(TICKS, TICKS)
def test_two_of_three_win_each_moment(common, other):
    ballots = vote_on_time([as_file(other), as_file(common), as_file(common)], "u", NULL)
    winners = as_ticks([winning_label(run) for run in runs_of(ballots, unanimous=False)])
    assert list(map(meant, winners)) == list(map(meant, common))


@settings(deadline=None)
@given(st.lists(TICKS, min_size=2, max_size=4), st.booleans())
def test_winners_without_ballots_are_those_of_the_ballots(transcribers, unanimous):
    files = list(map(as_file, transcribers))
    ballots = vote_on_time(files, "u", NULL)
    expected = list(map(winning_label, runs_of(ballots, unanimous)))
    layers = [layer_of(file, "u") for file in files]
    winners, *weights = winners_in_time([layers, layers], len(files), NULL, unanimous)
    assert list(winners) == [expected, expected]
    assert weights == pytest.approx([2 * weight for weight in weighed(ballots)])


@pytest.mark.parametrize(
    ("transcripts", "expected"),
    [
        (["turn left now", "turn lift now", "um turn left"], "turn left now"),
        (["go", "go on then", "go on"], "go on"),
        (["a b", "a c"], "a b"),
        (["", "stop", "stop"], "stop"),
    ],
)
def test_word_vote_counts_deletions(transcripts, expected):
    ballots = vote_on_words([list(map(Label, text.split())) for text in transcripts])
    assert " ".join(ballot.winner for ballot in ballots if ballot.winner) == expected


def test_word_vote_from_the_shell(sh):
    for name, words in zip("abc", ["go left", "go lift", "um go left"], strict=True):
        sh.write(name, f"u {words}\n")
    labels = sh.mlf("mm-label-vote words a b c")["u"][0]
    assert [(label.name, round(math.exp(label.score), 3)) for label in labels] == [("go", 1), ("left", 0.667)]


def test_intent_vote(sh):
    sh.write("anna/u.txt", "ok AIBO now turn right/right\n")
    sh.write("ben/u.txt", "ok AIBO/bab\r\nnow turn right/right\r\n")
    sh.write("t.mlf", mlf_text(u="0 1 sil; 1 2 OK; 2 3 AIBO; 5 6 NOW; 6 7 TURN; 9 10 RIGHT"))
    vote = "mm-label-vote intents --times t.mlf anna ben"
    assert "consistency 80.00%" in sh(f"{vote} --report r.tsv -o v.mlf").stderr
    assert [float(row.split("\t")[5]) for row in sh.read("r.tsv").splitlines()[1:]] == [0.5, 0.5, 1, 1, 1]
    assert sh.read("v.mlf") == mlf_text(u="1 3 bab -0.693147; 5 10 right 0.000000")
    assert spans(sh.mlf(f"{vote} --unanimous")["u"][0]) == [(5, 10, "right")]
    assert list(map(names, sh.mlf(f"{vote} --class-scores")["u"])) == [["bab", "right"], ["right"]]
    sh.write("ben/u.txt", "ok now turn right/right\n")
    assert "word 2 is 'now' here and 'aibo' in anna" in sh(vote, 1).stderr


def test_label_tools_need_no_numpy(sh):
    sh.write("a.mlf", mlf_text(u=SPEECH))
    for tool in ("edit --join", "merge a.mlf", "agree a.mlf", "vote segments a.mlf"):
        assert "numpy" not in sh(f"mm-label-{tool} a.mlf", PYTHONPROFILEIMPORTTIME="1").stderr


LINES = ["0 5 a", "5 9 b -1.5", "word", "7 7 7", "3 4 'q'", "", "///", " 1 2 c ", "1\t2 d", "9 e", "0 5 a 1.0 B", "911"]


@given(st.lists(st.sampled_from(LINES), max_size=10))
def test_runs_of_plain_lines_read_as_they_do_one_by_one(lines):
    body = "".join(f"{line}\n" for line in lines)
    assert parse_mlf(f'#!MLF!#\n"*/u.lab"\n{body}.\n', "x").by_id == {"u": parse_label_file(body, "x")}
    with pytest.raises(UserError, match=f"x:{len(lines) + 4}: '5 4 a' ends before"):
        parse_mlf(f'#!MLF!#\n"*/u.lab"\n{body}0 1 a\n5 4 a\n', "x")
