import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Camera, ObjectFrame, line_of_sight
from viewsphere.geometry.poses import (
    Y_UP_TO_Z_UP,
    Pose,
    directions,
    rotation_poses,
    rotations,
    wrap_azimuth,
    wrap_signed,
)
from viewsphere.geometry.sphere import farthest_points, spread_poses
from viewsphere.geometry.symmetry import Symmetry

poses = st.builds(Pose, st.floats(-720, 720), st.floats(-90, 90), st.floats(-180, 180))


@given(poses)
def test_rotation_follows_the_stated_formula(pose):
    az, el = np.radians(pose[:2])
    upright = [
        [-np.sin(az), np.cos(az), 0],
        [np.sin(el) * np.cos(az), np.sin(el) * np.sin(az), -np.cos(el)],
        -directions(pose),
    ]
    expected = Rotation.from_euler("z", -pose.roll, degrees=True).as_matrix() @ upright
    np.testing.assert_allclose(rotations(pose), expected, atol=1e-12)


@given(poses)
def test_angles_survive_the_trip_through_a_rotation(pose):
    np.testing.assert_allclose(rotations(rotation_poses(rotations(pose))), rotations(pose), atol=1e-6)


def test_positive_roll_turns_the_object_counter_clockwise():
    np.testing.assert_allclose(rotations(Pose(10, 0, 90)) @ [0, 0, 1], [-1, 0, 0], atol=1e-12)


def test_angles_stay_inside_their_ranges():
    assert wrap_azimuth(-1e-20) == 0
    assert wrap_signed(-180) == 180


def test_line_of_sight_is_the_shortest_rotation():
    ray = Camera(500, 510, 320, 240).ray(600, 20)
    shortest = Rotation.align_vectors([ray], [[0, 0, 1]])[0].as_matrix()
    np.testing.assert_allclose(line_of_sight(ray), shortest, atol=1e-12)


def test_a_transform_survives_the_trip_through_angles():
    frame = ObjectFrame(np.array([1.0, 2.0, 3.0]), Y_UP_TO_Z_UP)
    rotation, translation = Rotation.random(random_state=0).as_matrix(), np.array([4.0, -3.0, 30.0])
    pose, position = frame.view(rotation, translation)
    distance = np.linalg.norm(position)
    back = frame.transform(pose, position / distance, distance)
    np.testing.assert_allclose(back[0], rotation, atol=1e-9)
    np.testing.assert_allclose(back[1], translation, atol=1e-9)


@given(poses, poses, st.integers(1, 7))
def test_errors_are_the_least_over_all_equivalents(truth, estimate, fold):
    equivalents = [Pose(estimate[0] + 360 * k / fold, *estimate[1:]) for k in range(fold)]
    geodesic = Rotation.from_matrix(rotations(truth).T @ rotations(equivalents)).magnitude()
    between = np.arccos(np.clip(directions(equivalents) @ directions(truth), -1, 1))
    symmetry = Symmetry(fold)
    assert symmetry.rotation_error(truth, estimate) == pytest.approx(np.degrees(geodesic.min()), abs=1e-4)
    assert symmetry.pose_error(truth, estimate) == pytest.approx(np.degrees(between.min()), abs=1e-4)


def test_a_solid_of_revolution_errs_in_elevation_alone():
    assert Symmetry.parse("inf").pose_error(Pose(10, 20), Pose(200, 23)) == pytest.approx(3)


def test_other_symmetries_count():
    flip = np.diag([1.0, -1.0, -1.0])
    flipped = rotation_poses(rotations(Pose(30, 20, 10)) @ flip)
    assert Symmetry(1, flip[None]).rotation_error(Pose(30, 20, 10), flipped) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("order", [0, -2, 2.5, "many", None, "nan", 361])
def test_bad_symmetries_are_refused(order):
    with pytest.raises(ViewsphereError, match="whole number"):
        Symmetry.parse(order)


def test_spread_poses_leave_no_large_gap():
    probes = directions(spread_poses(2000))
    for chosen in (directions(spread_poses(60)), probes[farthest_points(probes, 60)]):
        assert np.degrees(np.arccos((probes @ chosen.T).max(axis=1).min())) < 21
