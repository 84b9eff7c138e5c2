import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from viewsphere.geometry.camera import Box, Camera, ObjectFrame
from viewsphere.geometry.poses import Y_UP_TO_Z_UP, Pose
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.imaging.picture import Picture
from viewsphere.methods.base import Sighting
from viewsphere.prediction import from_sighting
from viewsphere.sources.views import Facts, Shot

PIXELS = np.zeros((4, 4, 3), np.uint8)
BOX = Box(*np.float32([10, 20, 30, 40]))


def convert(*, facts=None, picture=None, known=True, **fields):
    sighting = Sighting("cup", np.float32(0.75), BOX, PIXELS, **fields)
    shot = Shot(None, "a.png")
    return from_sighting(
        shot, picture or Picture(PIXELS), sighting, facts or Facts(), instance=0, known=known
    )


def test_fields_are_plain_json_in_the_users_pixels():
    answer = convert(
        picture=Picture(PIXELS, reduction=4.0),
        pose=Pose(*np.float32([-90, 0, 270])),
        radius=np.float32(2),
        alternatives=[(Pose(*np.float32([90, 0, 0])), np.float32(0.25))],
    )
    assert json.loads(json.dumps(answer.to_dict())) == answer.to_dict()
    assert pickle.loads(pickle.dumps(answer)) == answer
    assert (answer.azimuth, answer.roll, answer.box) == (270, -90, [40, 80, 120, 160])
    assert answer.alternatives == [{"azimuth": 90, "elevation": 0, "roll": 0, "probability": 0.25}]
    assert answer.object_to_camera.rotation == answer.object_to_camera["rotation"]
    assert answer.object_to_camera.translation is None


def test_an_unknown_keeps_its_nearest_and_box_but_has_no_pose():
    answer = convert(pose=Pose(10), radius=1.0, known=False).to_dict()
    present = {key for key, value in answer.items() if value is not None}
    assert present == {"image", "instance", "nearest", "confidence", "box"}


@given(st.integers(0, 1000))
def test_the_transform_is_the_one_that_made_the_view(seed):
    random = np.random.default_rng(seed)
    rotation = Rotation.from_quat(random.normal(size=4)).as_matrix()
    translation = random.uniform([-90, -90, 300], [90, 90, 600])
    frame = ObjectFrame(random.uniform(-20, 20, 3), Y_UP_TO_Z_UP)
    camera = Camera(500, 520, 320, 240)
    pose, position = frame.view(rotation, translation)
    answer = convert(
        facts=Facts(frame),
        picture=Picture(PIXELS, camera=camera),
        pose=pose,
        centre=tuple(camera.project(position)),
        distance=np.linalg.norm(position),
    )
    np.testing.assert_allclose(answer.object_to_camera.rotation, rotation, atol=1e-9)
    np.testing.assert_allclose(answer.object_to_camera.translation, translation, atol=1e-6)


def test_a_box_round_the_principal_point_lies_on_the_optical_axis():
    answer = convert(picture=Picture(PIXELS, camera=Camera(100, 100, 24.5, 39.5)), pose=Pose(0), distance=7.0)
    assert answer.object_to_camera.translation == pytest.approx([0, 0, 7])


def test_declared_equivalents_are_no_alternatives():
    others = [(Pose(181, 20), 0.3), (Pose(45, 20), 0.15), (Pose(135, 21), 0.1), (Pose(200, -20), 0.2)]
    answer = convert(facts=Facts(symmetry=Symmetry(4)), pose=Pose(359, 20), alternatives=others)
    assert answer.azimuth == 89
    assert [(o.azimuth, o.elevation, o.probability) for o in answer.alternatives] == [
        (45, 20, 0.25),
        (20, -20, 0.2),
    ]
    round_part = convert(facts=Facts(symmetry=Symmetry(0)), pose=Pose(359, 20), alternatives=others)
    assert round_part.azimuth == 0
    assert [(o.azimuth, o.elevation) for o in round_part.alternatives] == [(0, -20)]
    assert len(convert(pose=Pose(359, 20), alternatives=others).alternatives) == 4
