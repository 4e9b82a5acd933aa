import numpy as np
import pytest
from sklearn import metrics
from support import ROOT

from mmtk.core.gaze import Event
from mmtk.core.transcription import Label
from mmtk.gaze.role_features import USUAL_FEATURES
from mmtk.gaze.role_rules import label_by_rules
from mmtk.gaze.roles import RoleModel, coupling, fit_roles, load_roles, normalised_features
from mmtk.scoring.classes import measure_classes

S = 10_000_000


def test_coupling_worked_example():
    assert coupling(np.array([3.0 * S]), [S, 3.5 * S], [5 * S], 1)[0] == pytest.approx(
        [0.3402, 0.6065, 0.1353], abs=1e-4
    )
    assert coupling(np.array([0.0]), [], [], 1).tolist() == [[1, 0.001, 0.001]]


def test_classifier_worked_example():
    means = np.array([[-0.593, -0.485, -0.236], [0.473, 0.095, 1.003], [1.530, 1.039, -0.426]])
    deviations = np.array([[0.951, 1.020, 0.994], [0.976, 0.925, 1.101], [0.969, 0.993, 1.006]])
    model = RoleModel(list(USUAL_FEATURES), np.array([1297, 617, 272]) / 2186, means, deviations)
    found = model.posteriors(np.array([[0.5, 0, 9, 1, 9, 9], [np.nan] * 6]))
    assert found[0] == pytest.approx([0.3056, 0.6584, 0.0361], abs=1e-4)
    assert found[1] == pytest.approx(model.priors)


def test_a_role_without_examples_is_never_chosen():
    model = fit_roles(np.array([[0.0], [1], [2], [10], [12], [14]]), np.repeat([0, 1], 3), ["duration"])
    assert model.means[:2, 0].tolist() == [1, 12]
    assert model.posteriors(np.array([[99.0]]))[0, 2] < 1e-9


def test_labelling_rules():
    looks = [("red", 0), ("red", 2), ("blue", 3), ("red", 4), ("red", 5.5), ("red", 9)]
    events = [Event("fixation", int(t * S), int((t + 0.5) * S), areas={area: 1}) for area, t in looks]
    words, updates = [Label("RED", 3 * S, 4 * S), Label("THE", 9 * S, 10 * S)], [Label("red", int(3.8 * S), 4 * S)]
    assert label_by_rules(events, words, {"red": {"red"}}, updates).tolist() == [0, 1, 0, 2, 0, 0]


def test_features_are_logs_normalised_by_speaker():
    def session(*durations):
        return [
            e for d in durations for e in (Event("saccade", 0, 0, amplitude=d), Event("fixation", 0, d * S, pupil=d))
        ]

    found = normalised_features({"a": session(1, 2), "b": session(4), "c": session(50)}, {"a": "x", "b": "x", "c": "y"})
    z = np.sqrt(1.5)
    np.testing.assert_allclose(found["a"][:, [0, 3, 5]], [[-z, -z, -4 / 7], [0, 0, -1 / 7]], atol=1e-9)
    assert np.isnan(found["b"][0, [1, 2, 4]]).all()


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([[61, 25, 10, 4], [31, 36, 23, 10], [23, 40, 25, 5], [19, 29, 22, 14]], [0.3658, 0.3607, 0.3459, 0.5693]),
        ([[697, 100, 8], [151, 437, 53], [12, 71, 182]], [0.7666, 0.7691, 0.7670]),
    ],
)
def test_measures_of_published_confusions(table, expected):
    truths, chosen = np.divmod(np.repeat(np.arange(np.size(table)), np.ravel(table)), len(table))
    assert measure_classes(truths, np.eye(len(table))[chosen]).weighted[: len(expected)] == pytest.approx(
        expected, abs=1e-4
    )


def test_auc_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    truths, scores = random.integers(3, size=200), random.dirichlet([1, 1, 1], 200)
    expected = metrics.roc_auc_score(truths, scores, multi_class="ovr", average="weighted")
    assert measure_classes(truths, scores).weighted[3] == pytest.approx(expected)


def test_a_stored_model_opens():
    model = load_roles(str(ROOT / "tests/models/gaze-roles-v1"))
    assert model.posteriors(np.array([[-1.0] * 6, [1.0] * 6])).argmax(axis=1).tolist() == [0, 1]
