import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.spatial.transform import Rotation
from scripted import Script, entry, says
from sklearn.calibration import calibration_curve

import viewsphere
from viewsphere import demo
from viewsphere.errors import BadViewsError
from viewsphere.evaluation import BATCH
from viewsphere.evaluation.cases import KEPT, KEPT_OF_A_PAIR
from viewsphere.geometry.camera import Camera, ObjectFrame
from viewsphere.geometry.poses import Y_UP_TO_Z_UP
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.methods.base import Query
from viewsphere.sources.views import Facts, Shot, View

CAMERA = Camera(100, 100, 3.5, 3.5)


@pytest.fixture
def mixed():
    script = Script({"cup": entry(), "box": entry()})
    script.add("cup", (10,), says("cup", 0.95, (12,), radius=3))
    script.add("cup", (359,), says("cup", 0.95, (3,), radius=3))
    script.add("cup", (50,), says("box", 0.75, (170,), radius=3))
    script.add("box", (0,), says("box", 0.95, (12,), radius=20))
    script.add("box", (0,), says("box", 0.25, (90,), radius=1))
    script.add("box", (0,), None)
    script.add("cat", (0,), says("cup", 0.25, (0,)))
    return script.add("cat", (0,), says("cup", 0.75, (0,)))


def test_figures_equal_those_worked_out_by_hand(mixed):
    result = mixed.evaluate()
    expected = {
        "views": 8,
        "known": 6,
        "strangers": 2,
        "accuracy": 4 / 8,
        "known_accuracy": 3 / 6,
        "rejected": 2,
        "rejection_rate": 2 / 6,
        "strangers_rejected": 1,
        "stranger_rejection_rate": 1 / 2,
        "misnamed": 2,
        "posed": 3,
        "mean_error": 6,
        "median_error": 4,
        "max_error": 12,
        "radius_coverage": 2 / 3,
        "median_radius": 3,
        "mean_translation_error": None,
        "calibration_error": (3 * 0.05 + 2 * 0.75 + 2 * 0.25) / 8,
    }
    assert {key: result[key] for key in expected} == pytest.approx(expected)
    cup, cat = result.objects["cup"], result.objects["cat"]
    assert (cup.views, cup.accuracy, cup.posed, cup.mean_error) == pytest.approx((3, 2 / 3, 2, 3))
    assert (cat.accuracy, cat.known_accuracy, cat.mean_error) == (0.5, None, None)
    assert [tuple(pair.values()) for pair in result.confusions] == [("cup", "box", 1), ("cat", "cup", 1)]


def test_a_closed_set_or_a_lower_threshold_rejects_only_the_empty_frame(mixed):
    for options in {"closed_set": True}, {"min_confidence": 0.2}:
        result = mixed.evaluate(**options)
        assert (result.rejected, result.strangers_rejected, result.posed) == (1, 0, 4)


def test_the_result_is_attributes_a_mapping_and_strict_json(mixed):
    result = mixed.evaluate()
    assert result.accuracy == result["accuracy"]
    assert json.loads(json.dumps(result, allow_nan=False)) == result.to_dict() == result
    assert type(result.to_dict()["objects"]["cup"]) is dict
    assert pickle.loads(pickle.dumps(result)) == result
    assert not hasattr(result, "acuracy")


def test_labels_do_not_reach_the_method(mixed):
    mixed.evaluate()
    assert mixed.asked == [Query()] * 8


@given(st.lists(st.tuples(st.integers(0, 99), st.booleans()), min_size=1, max_size=40))
def test_calibration_bins_equal_scikit_learns(draws):
    script = Script({"cup": entry()})
    confidences, rights = [(level + 0.5) / 100 for level, _ in draws], [right for _, right in draws]
    for confidence, right in zip(confidences, rights, strict=True):
        script.add("cup" if right else "cat", None, says("cup", confidence))
    accuracy, confidence = calibration_curve(rights, confidences, n_bins=10, pos_label=True)
    bins = script.evaluate().calibration
    assert [part.accuracy for part in bins] == pytest.approx(accuracy)
    assert [part.confidence for part in bins] == pytest.approx(confidence)


def test_roll_counts_in_the_rotation_error_alone():
    result = Script({"cup": entry()}).add("cup", (20, 30, 5), says("cup", 1, (20, 30, 45))).evaluate()
    assert (result.mean_error, result.mean_rotation_error) == pytest.approx((0, 40), abs=1e-6)


@pytest.mark.parametrize(
    ("trained", "tested", "error"), [(1, 1, 175), (2, 1, 5), (1, 2, 5), (0, 1, 0), (1, 0, 0), (3, 1, 55)]
)
def test_errors_allow_for_the_symmetry_of_the_model_and_of_the_source(trained, tested, error):
    script = Script({"cup": entry(facts=Facts(symmetry=Symmetry(trained)))})
    result = script.add(
        "cup", (200,), says("cup", 1, (25,)), facts=Facts(symmetry=Symmetry(tested))
    ).evaluate()
    assert (result.mean_error, result.mean_rotation_error) == pytest.approx((error, error), abs=1e-5)


def rigid_script(trained_frame, tested_facts, answered_turn=None, distance_factor=1.0):
    """One camera, labelled in the source's frame and answered in the model's."""
    rotation, translation = Rotation.from_rotvec([0.4, 1.9, -0.7]).as_matrix(), np.array([30.0, -20, 200])
    label, position = tested_facts.frame.view(rotation, translation)
    centre = rotation @ trained_frame.centre + translation
    answered = rotation if answered_turn is None else rotation @ answered_turn.as_matrix()
    pose, _ = trained_frame.view(answered, centre - answered @ trained_frame.centre)
    distance = distance_factor * np.linalg.norm(centre)
    sighting = says("cup", 1, pose, centre=tuple(CAMERA.project(centre)), distance=distance)
    script = Script({"cup": entry(facts=Facts(trained_frame, rendered=True))})
    return script.add("cup", label, sighting, facts=tested_facts, position=position, camera=CAMERA)


def test_a_source_with_another_frame_is_compared_in_the_models():
    tested = Facts(ObjectFrame(np.array([-9.0, 4, 15]), note="chosen by its cameras"))
    result = rigid_script(ObjectFrame(np.array([5.0, 0, 2]), Y_UP_TO_Z_UP), tested).evaluate()
    assert max(result.mean_error, result.mean_rotation_error, result.mean_translation_error) < 1e-5


def test_rigid_errors_equal_the_turn_and_the_shift_that_were_put_in():
    turn = Rotation.from_rotvec([0, 7, 0], degrees=True)
    result = rigid_script(ObjectFrame(), Facts(rendered=True), turn, 1.04).evaluate()
    assert result.mean_rotation_error == pytest.approx(7)
    assert result.mean_translation_error == pytest.approx(0.04 * np.linalg.norm([30, -20, 200]))
    assert result.median_relative_translation_error == pytest.approx(0.04)


def test_a_sources_symmetry_is_about_its_own_axis():
    half_turn = Rotation.from_rotvec([0, 0, 180], degrees=True)
    tested = Facts(symmetry=Symmetry(2), rendered=True)
    result = rigid_script(ObjectFrame(axes=Y_UP_TO_Z_UP), tested, half_turn).evaluate()
    assert max(result.mean_error, result.mean_rotation_error) < 1e-5


def test_a_tables_angles_stand_as_they_are_against_a_model_from_a_mesh():
    script = Script({"cup": entry(facts=Facts(ObjectFrame(np.ones(3), Y_UP_TO_Z_UP), rendered=True))})
    assert script.add("cup", (40, 20), says("cup", 1, (40, 23))).evaluate().mean_error == pytest.approx(3)


def test_unreadable_views_are_listed_and_not_scored(mixed, tmp_path):
    mixed.collection.problems.append("views.csv, row 2: the azimuth is no number")
    mixed.collection.add(View(Shot(tmp_path / "gone.png", "gone.png", "views.csv, row 9"), "cup"))
    result = mixed.evaluate()
    assert result.views == 8
    assert len(result.failures) == 2
    assert "row 9" in result.failures[1]
    del mixed.collection.views[:-1]
    with pytest.raises(BadViewsError, match=r"(?s)row 2.*row 9"):
        mixed.evaluate()


def test_only_the_worst_cases_keep_their_crops():
    errors = np.random.default_rng(0).permutation(BATCH + 200) / 10
    script = Script({"cup": entry(), "box": entry()})
    for error in errors:
        script.add("cup", (0,), says("cup", 1, (error,)))
    for confidence in 0.6, 0.9, 0.7, 0.8, 0.95:
        script.add("cup", (0,), says("box", confidence))
    result = script.add("cat", None, says("box", 0.55)).evaluate()
    assert [case.error for case in result.mistakes.misposed] == pytest.approx(np.sort(errors)[::-1][:KEPT])
    assert [case.confidence for case in result.mistakes.misnamed] == [0.95, 0.9, 0.8, 0.55]
    assert sum(case.sighting is not None for case in result.cases) == KEPT + KEPT_OF_A_PAIR + 1


def test_a_table_without_names_is_matched_with_a_model_of_one_object(tmp_path):
    def table(split, name=None):
        folder = tmp_path / split
        folder.mkdir(exist_ok=True)
        rows = ["image,azimuth,elevation" + (",object" if name else "")]
        for index, (picture, pose) in enumerate(zip(*demo.toy_views("duck", split), strict=True)):
            Image.fromarray(picture).save(folder / f"{index}.png", compress_level=1)
            rows.append(f"{index}.png,{pose[0]},{pose[1]}" + (f",{name}" if name else ""))
        (folder / "views.csv").write_text("\n".join(rows))
        return folder / "views.csv"

    model = viewsphere.train(table("train"), method="paper")
    result = model.evaluate(table("test"), closed_set=True)
    assert (list(result.objects), result.accuracy, result.posed) == (["train"], 1, 16)
    assert result.mean_error < 5
    named = model.evaluate(table("test", "goose"), closed_set=True)
    assert (named.strangers, named.posed) == (16, 0)
    assert "'goose'" in named.notes[-1]
