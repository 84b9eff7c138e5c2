"""The default method's numerical parts, each against an independent truth."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from benchmarks.scenes import gaussian, salt_and_pepper
from viewsphere.geometry.level import from_axes, in_axes, level_axes
from viewsphere.geometry.poses import rotation_angle, rotation_poses, rotations
from viewsphere.geometry.sphere import spread_poses
from viewsphere.imaging.features import SPINS, describe, turned
from viewsphere.imaging.noise import denoise
from viewsphere.imaging.picture import Picture
from viewsphere.imaging.window import Window, cut
from viewsphere.kernels.metric import learn_metric
from viewsphere.kernels.spin import SpinKernel, SpinProcess
from viewsphere.methods.auto.hull import Hull

BLACK = np.zeros(3)
WHOLE = Window(63.5, 63.5, 128)


@pytest.fixture(scope="module")
def layer(photos):
    image = photos("duck").images[7]
    return cv2.GaussianBlur(np.dstack([image, 255 * image.any(axis=2).astype(np.uint8)]), (0, 0), 2)


def share(found, truth):
    return np.linalg.norm(found - truth) / np.linalg.norm(truth)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_turning_features_equals_turning_the_picture(layer, quarters):
    crop = cut(layer, WHOLE)
    truth = describe(np.ascontiguousarray(np.rot90(crop, quarters)), BLACK)[0]
    assert share(turned(describe(crop, BLACK)[0], 90 * quarters), truth) < 1e-3


@pytest.mark.parametrize("row", range(4))
def test_derivatives_match_moving_the_window(layer, row):
    def features(step):
        right, down, growth, turn = step * np.eye(4)[row]
        return describe(cut(layer, WHOLE.moved(right, down, np.exp(growth), np.degrees(turn))), BLACK)[0]

    slope = (features(0.02) - features(-0.02)) / 0.04
    assert share(describe(cut(layer, WHOLE), BLACK)[1 + row], slope) < 0.25


def test_left_out_residuals_equal_refitting_without_each_view():
    random, poses, kernel = np.random.default_rng(0), spread_poses(12), SpinKernel(1.0, 1e-3)
    # Without spin 0 there is no mean, which would itself depend on the view that is left out.
    spins = SPINS[SPINS != 0][::9]
    features = random.normal(size=(12, 2 * len(spins))).view(complex)
    found = SpinProcess(kernel, poses, features, spins).left_out_residuals()
    for view in range(12):
        others = SpinProcess(kernel, np.delete(poses, view, 0), np.delete(features, view, 0), spins)
        assert found[view] == pytest.approx(features[view] - others.predict(poses[[view]])[0], abs=1e-6)


def test_a_points_picture_is_interpolated_over_the_pole():
    def picture(poses):
        x, y, _ = (rotations(poses) @ [0.5, -0.3, 0.8]).T
        return (x - 1j * y)[:, None]

    poses, tests = spread_poses(30), np.array([(azimuth, 89, 0) for azimuth in range(0, 360, 40)])
    process = SpinProcess(SpinKernel(2.0, 1e-6), poses, picture(poses), np.array([1]))
    assert np.abs(process.predict(tests) - picture(tests)).max() < 0.01


@given(st.integers(0, 999))
def test_the_metric_is_the_inverse_of_the_errors_covariance_plus_a_floor(seed):
    random = np.random.default_rng(seed)
    signal, errors, vector = random.normal(size=(4, 20)), random.normal(size=(6, 20)), random.normal(size=20)
    truth = vector @ np.linalg.solve(errors.T @ errors + 0.5 * np.eye(20), vector)
    assert np.square(learn_metric(signal, errors, 0.5, 99).whiten(vector)).sum() / 0.5 == pytest.approx(
        truth, rel=0.02
    )


@given(st.tuples(*[st.floats(-40, 40)] * 2), st.floats(-10, 10))
def test_a_tilted_rig_is_found(tilt, roll):
    level = spread_poses(20, 0, 60) + np.array([0, 0, roll])
    poses = rotation_poses(rotations(level) @ Rotation.from_euler("xy", tilt, degrees=True).as_matrix())
    axes = level_axes(poses)
    found = in_axes(poses, axes)
    assert np.ptp(found[:, 2]) < 3
    assert rotation_angle(rotations(from_axes(found, axes)), rotations(poses)).max() < 1e-3


def test_free_rolls_have_no_rig():
    poses = spread_poses(20)
    poses[:, 2] = np.random.default_rng(0).uniform(-30, 30, 20)
    assert level_axes(poses) is None


def test_the_hull_shows_an_ellipsoid_from_a_new_side_though_the_views_are_shifted():
    radii, pixels = np.array([24, 9, 14]), np.arange(64) - 31.5
    plane = np.stack(np.meshgrid(pixels, pixels), axis=-1)

    def silhouette(pose, shift=0):
        spread = rotations(pose)[:2] * radii
        offsets = plane - shift
        return np.einsum("...i,ij,...j", offsets, np.linalg.inv(spread @ spread.T), offsets) < 1

    poses, shifts = spread_poses(24), np.random.default_rng(0).uniform(-2, 2, (24, 2))
    crops = np.stack(
        [
            silhouette(*pair)[..., None] * np.uint8([200, 90, 0, 255])
            for pair in zip(poses, shifts, strict=True)
        ]
    )
    hull, new = Hull(crops, poses, BLACK), np.array([100.0, 20, 0])
    painted = hull.paint(hull.surface(new), np.arange(24))
    assert (painted[..., 3] > 127).sum() == pytest.approx(silhouette(new).sum(), rel=0.15)
    assert painted[32, 32] == pytest.approx([200, 90, 0, 255], abs=4)


def test_noise_is_taken_out_and_a_clean_picture_is_left_alone(photos):
    images = photos("robot").images[:1]
    clean = Picture(images[0])
    assert denoise(clean) is clean
    for spoil in (gaussian, salt_and_pepper):
        noisy = spoil(images)[0]
        assert cv2.norm(denoise(Picture(noisy)).pixels, images[0]) < 0.6 * cv2.norm(noisy, images[0])
