"""Names and poses of the demo's toys, on the rig and away from it."""

import cv2
import numpy as np
import pytest

import viewsphere
from benchmarks import scenes
from benchmarks.cad import trials
from benchmarks.frames import overlap
from benchmarks.scoring import ask
from viewsphere.demo import toy_views
from viewsphere.geometry.poses import angle_between, directions, rotation_angle, rotations


def error(prediction, pose):
    return angle_between(directions([prediction.azimuth, prediction.elevation]), directions(pose))


@pytest.mark.parametrize(
    ("change", "bound"),
    [
        (np.copy, 0.8),
        (scenes.gaussian, 1.2),
        (scenes.salt_and_pepper, 1),
        (scenes.relit, 1.2),
        (scenes.occluded, 2.5),
    ],
)
def test_unseen_views_are_named_and_posed(toys, unseen, change, bound):
    found = ask(toys, unseen.showing(change(unseen.images)), closed_set=False)
    assert found.right.all()
    assert not found.rejected.any()
    assert found.errors.mean() < bound


def test_any_place_size_roll_and_background(toys):
    renders, poses = toy_views("tugboat", "test")
    frames, rolls = scenes.placed(renders, rolled=True)
    truths = rotations(np.column_stack([poses[:, :2], rolls]))
    found = [toys.predict(frame) for frame in frames]
    assert {each.object for each in found} == {"tugboat"}
    assert rotation_angle([each.object_to_camera.rotation for each in found], truths).mean() < 2


def test_each_object_in_a_frame_is_answered_largest_first(toys):
    names = ["duck", "robot", "tugboat", "snail", "duck"]
    frame, boxes = scenes.crowd([toy_views(name, "test")[0][row] for row, name in enumerate(names)])
    found = toys.predict_all(frame)
    assert [each.instance for each in found] == list(range(5))
    for name, box in zip(names, boxes, strict=True):
        (match,) = (each for each in found if overlap(each.box, box) > 0.8)
        assert match.object == (None if name == "snail" else name)
    assert toys.predict(frame) == found[0]


def pasted(behind, name="robot", row=3):
    """An unseen view in the middle of a 320 x 240 scene; its alpha there, and its pose."""
    renders, poses = toy_views(name, "test")
    layer = np.pad(renders[row], ((56, 56), (96, 96), (0, 0)))
    alpha = layer[..., 3:] / 255
    return (layer[..., :3] * alpha + behind * (1 - alpha)).astype(np.uint8), layer[..., 3], poses[row]


def test_a_graded_background_and_a_soft_shadow_are_not_the_object(toys):
    y, x = np.mgrid[:240, :320]
    shadow = 1 - 0.4 * np.exp(-((x - 195) ** 2 + (y - 165) ** 2) / 1500)
    behind = ((150 + x / 6 + y / 8) * shadow)[..., None] * [0.9, 1, 0.85]
    frames, _, poses = zip(*(pasted(behind, row=row) for row in range(1, 16, 2)), strict=True)
    found = list(map(toys.predict, frames))
    assert {each.object for each in found} == {"robot"}
    assert np.mean(list(map(error, found, poses))) < 1.5


@pytest.mark.parametrize("aid", ["background", "mask", "box"])
def test_clutter_needs_the_empty_scene_or_a_mask_or_a_box(toys, aid):
    scene = trials.clutter(np.random.default_rng(1))[:240, :320].copy()
    frame, alpha, pose = pasted(scene)
    assert toys.predict(frame).object is None
    aids = {"background": scene, "mask": alpha > 127, "box": cv2.boundingRect(alpha)}
    found = toys.predict(frame, **{aid: aids[aid]})
    assert found.object == "robot"
    assert error(found, pose) < 6


def test_a_loose_box_on_a_plain_background_does_no_harm(toys):
    frame, alpha, pose = pasted(np.array([40, 90, 160]))
    x, y, width, height = cv2.boundingRect(alpha)
    found = toys.predict(frame, box=(x - 20, y + 5, width + 15, height + 20))
    assert error(found, pose) < 2
    assert overlap(found.box, (x, y, width, height)) > 0.9


@pytest.mark.parametrize("boxed", [False, True])
def test_a_mesh_gives_rotation_and_translation_off_the_axis(toy_meshes, monkeypatch, boxed):
    if not boxed:
        monkeypatch.setattr(trials, "clutter", lambda random: np.full((480, 640, 3), (70, 140, 90), np.uint8))
    model = viewsphere.train(toy_meshes["engine"])
    for trial in trials.staged(toy_meshes["engine"], 5)[::2]:
        found = model.predict(trial.image, camera=trial.camera, box=trial.box if boxed else None)
        assert found.object == "engine"
        assert rotation_angle(found.object_to_camera.rotation, trial.rotations[0]) < 8
        gap = np.linalg.norm(found.object_to_camera.translation - trial.translation)
        assert gap < 0.05 * np.linalg.norm(trial.translation)
