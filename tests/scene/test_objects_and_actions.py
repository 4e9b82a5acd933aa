from itertools import product

import numpy as np
import pytest
from PIL import Image
from support import ROOT, Shell, mlf_text, names

from mmtk.batch.output import Outputs
from mmtk.core.objects import AREA, CIRCLE_ERROR, HEIGHT, MEASURES, WIDTH, ObjectTrack, Tracks
from mmtk.core.scores import as_segments
from mmtk.core.transcription import Label
from mmtk.formats.labels import format_mlf
from mmtk.formats.object_tracks import read_tracks
from mmtk.formats.parameters import parse_parameters
from mmtk.scene.actions import action_by_angle
from mmtk.scene.appearance_rules import Appearance, Example, intersections, train_rules
from mmtk.scene.hands import holt, unswapped
from mmtk.scene.interactions import detect, moves_on_two_axes, sign_agreement
from mmtk.scene.nearest_tracker import NearestNeighbours
from mmtk.scene.occlusion_tracker import OcclusionTracker
from mmtk.scene.options import SceneOptions
from mmtk.scene.scanner import Scanner
from mmtk.scene.segmentation import segmenter_for
from mmtk.standin.handling import ACTIONS, COLOURS, SHAPES
from mmtk.standin.tabletop import Script, Simulation, format_script


def test_holt_by_hand():
    assert holt(np.array([0.0, 4, 4, 4])).tolist() == [0, 2, 3.5, 4.375]


def test_swapped_hands_are_put_back():
    hands = np.random.default_rng(0).normal([[0.2, 0, 1], [-0.2, 0, 1]], 0.01, (20, 2, 3))
    swapped = hands.copy()
    swapped[5:12] = hands[5:12, ::-1]
    assert (unswapped(swapped) == hands).all()


@pytest.mark.parametrize(("cm", "moves"), [((6, 6, 0), True), ((0, 0, 20), False), ((5, 5, 5), False)])
def test_motion_needs_two_axes(cm, moves):
    assert moves_on_two_axes(np.linspace(0, np.array(cm) / 100, 10))[-1] == moves


def test_signs_agree_with_the_hand_that_holds():
    path = np.linspace(0, [0.1, 0.1, 0.1], 12)
    hands = (path + 0.05, -path, path * [1, 1, -1], path / 10)
    assert [sign_agreement(path, hand)[-1] for hand in hands] == pytest.approx([1, 0, 2 / 3, 0])


def test_angles():
    offsets = [(0, 1), (-1, 1), (0.9, 1), (1.1, 1), (1, 0), (1.1, -1), (0.9, -1), (-1, -1)]
    assert [action_by_angle(*offset) for offset in offsets] == ["push"] * 3 + ["grab"] * 3 + ["pull"] * 2


def carried(*waypoints, hand_offset=0.05):
    """A second between waypoints."""
    times = np.arange(30 * (len(waypoints) - 1))
    path = np.column_stack(
        [np.interp(times / 30, range(len(waypoints)), axis) for axis in zip(*waypoints, strict=True)]
    )
    track = ObjectTrack(times, np.pad(path, ((0, 0), (0, len(MEASURES) - 3))))
    return Tracks("clusters", 333333, len(times), {1: track}, np.stack([path + hand_offset, 0 * path + 2], axis=1))


def test_only_displacement_finds_a_straight_push():
    push = carried((0, 0, 1), (0, 0, 1), (0, 0, 0.8), (0, 0, 0.8))
    assert (names(detect(push, "displacement")), detect(push, "signs")) == (["object1"], [])
    assert names(detect(carried((0, 0, 1), (0, 0, 1), (0, 0.3, 0.7), (0, 0.3, 0.7)), "signs")) == ["object1"]


def test_a_long_hold_is_one_event_and_two_pushes_are_two():
    rest, up, far = (0, 0, 1), (0, 0.2, 1), (0, 0, 0.8)
    assert len(detect(carried(rest, rest, up, up, up, up, rest, rest), "displacement")) == 1
    assert len(detect(carried(rest, rest, far, far, far, far, rest, rest), "displacement")) == 2
    assert not detect(carried(rest, rest, far, far, hand_offset=0.3), "displacement")


@pytest.mark.parametrize(("jump", "gap", "numbers"), [(0.07, 15, [1, 1, 1]), (0.09, 0, [2]), (0, 16, [2])])
def test_nearest_neighbours_confirm_and_expire(jump, gap, numbers):
    tracker = NearestNeighbours()
    frames = [{2: [0, 0, 1]}] * 3 + [{}] * gap + [{2: [jump, 0, 1]}] * 3
    assert [sighting.number for regions in frames for sighting in tracker.update(regions)] == [1, *numbers]


def test_histogram_intersection():
    assert intersections(np.array([[2, 6, 2]]), np.array([[0.5, 0.5, 0], [0, 0, 1]])).tolist() == [[0.7, 0.2]]


def test_rules_learn_their_thresholds():
    def seen(hue, width, circle_error):
        measures, hues = np.zeros((20, len(MEASURES))), np.zeros((1, 361))
        measures[:, [WIDTH, HEIGHT, CIRCLE_ERROR, AREA]] = width, 1, circle_error, 1
        hues[0, [0, 1 + hue]] = 20
        return Appearance(measures + np.linspace(0, 0.01, 20)[:, None], hues)

    examples = [
        Example(seen(0, 0.6, 0.05), "red", "Cup"),
        Example(seen(120, 1, 0.05), "green", "Ball"),
        Example(seen(240, 1, 0.2), "blue", "Block"),
    ]
    rules = train_rules(examples)
    for example in examples:
        assert [max(scores, key=scores.get) for scores in rules(example.appearance)] == list(example[1:])


def test_a_track_survives_being_hidden_while_it_moves():
    simulation = Simulation(Script(2, 1, "push", "green", "ball", 240))
    recording = simulation.recording()
    scanner = Scanner(segmenter_for(recording, SceneOptions(), True))
    tracker, first, last = OcclusionTracker(scanner, recording.period), {}, {}
    for index in range(recording.length):
        frame = recording.frame(index)
        if 0.35 < index / recording.length < 0.7:
            frame.depth[:] = 0
        hands = scanner.segmenter.table.place(recording.hands[index]).tolist()
        for number, _, measures in tracker.update(frame, hands):
            first.setdefault(number, measures[2])
            last[number] = measures[2]
    depths = simulation.performance.solids[:, 2, 3]
    assert sorted(last[n] - first[n] for n in first) == pytest.approx([depths[-1] - depths[0], 0, 0], abs=0.04)


PLAN = [(ACTIONS[a], COLOURS[c], SHAPES[(a + c) % 3]) for a, c in product(range(3), repeat=2)]


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    """Nine simulated recordings and a model of them, and one by another person as image files."""
    sh, references = Shell(tmp_path_factory.mktemp("tracked")), []
    for take, plan in enumerate(PLAN):
        script = Script(take % 3, take, *plan, 240)
        sh.write(f"train/t{take}/simulation.cfg", format_script(script))
        references.append((f"t{take}", [Simulation(script).label()]))
    sh.write("train.mlf", format_mlf(references, "lab"))
    Simulation(Script(5, 0, "push", "blue", "cup", 240)).save(str(sh.folder / "new take"), Outputs())
    sh("mm-objects track -o tracks train/* | mm-objects train -I train.mlf -o om", MMTK_CHECK_BOUNDS="")
    sh("mm-objects track -o tracks 'new take' | mm-actions detect -o events.mlf")
    return sh


def test_from_image_files_to_scores(tracked):
    tracked("mm-actions classify -I events.mlf -o actions.mlf 'tracks/new take'")
    scores = tracked.mlf("mm-objects classify -m om -I events.mlf --actions actions.mlf 'tracks/new take'")["new take"]
    (segment,) = as_segments(scores)
    assert names(scores[0]) == ["push/blue/cup"]
    assert (len(segment.scores), np.exp(list(segment.scores.values())).sum()) == pytest.approx((27, 1), abs=1e-4)


@pytest.mark.parametrize("model", ["om", ROOT / "tests/models/objects-regression", ROOT / "tests/models/objects-rules"])
def test_each_object_is_named(tracked, model):
    found = tracked.mlf(f"mm-objects classify -m '{model}' 'tracks/new take'")["new take"]
    assert sorted(names(found[0])) == ["blue/ball", "blue/block", "blue/cup"]


def test_a_word_is_biased_once_however_many_objects_show_it(tracked):
    (lines,) = tracked.mlf("mm-objects bias -m om --weight 2 'tracks/new take'")["new take"]
    weights = {
        word: sum(x.score for x in lines if x.name == word and x.start <= 10**7 < x.end) for word in COLOURS + SHAPES
    }
    assert weights == pytest.approx({"blue": 2, "red": 0, "green": 0, "block": 2, "ball": 2, "cup": 2}, abs=0.7)


def test_features_for_training(tracked):
    tracked.write("ref.mlf", format_mlf([("new take", [[Label("push/blue/cup", 0, 10**8)]])], "lab"))
    tracked("mm-actions features -I events.mlf --reference ref.mlf -o motion 'tracks/new take'")
    aside, up, forward = parse_parameters((tracked.folder / "motion/new take.fea").read_bytes()).frames.max(axis=0)
    assert forward > max(7, aside, up)
    assert tracked.read("motion/labels.mlf").endswith(" push\n.\n")


def test_replay(tracked):
    tracked("mm-show replay --tracks tracks -I events.mlf --count 4 -o sheet.png 'new take'")
    tracked("mm-show replay --start 1 --end 1.1 -o film.gif 'new take'")
    with Image.open(tracked.folder / "sheet.png") as sheet, Image.open(tracked.folder / "film.gif") as film:
        assert (sheet.width, film.n_frames) == (3 * 640, 4)
        assert (np.asarray(sheet)[:240] == 255).all(axis=2).sum() > 100


def test_faults_are_named_and_the_rest_is_done(tracked):
    failed = tracked("mm-actions detect tracks/t0 train/t1", 1)
    assert "t0.rec" in failed.stdout
    assert "train/t1: is not a folder of object tracks" in failed.stderr
    tracked.write("verbs.mlf", mlf_text(t0="grab"))
    assert "names no object" in tracked("mm-objects train -I verbs.mlf -o bad tracks/t0", 1).stderr
    blobs = "mm-objects track --method blobs -o blobs train/t0 | mm-objects classify -m om"
    assert "--method clusters" in tracked(blobs, 1).stderr
    assert len(read_tracks(str(tracked.folder / "blobs/t0")).objects) >= 3
