"""The ways in which people lay out their training views."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import viewsphere
from benchmarks import scenes
from benchmarks.data import join
from benchmarks.scoring import ask
from viewsphere.geometry.poses import rotation_poses, rotations
from viewsphere.geometry.sphere import spread_poses
from viewsphere.methods.auto import posing


def ring(azimuths, elevation=25):
    return np.array([(azimuth, elevation, 0.0) for azimuth in azimuths])


def rolled(poses, seed):
    return np.column_stack([poses[:, :2], np.random.default_rng(seed).uniform(-180, 180, len(poses))])


def tilted(poses):
    return rotation_poses(rotations(poses) @ Rotation.from_euler("x", 20, degrees=True).as_matrix())


BETWEEN = spread_poses(11, 10, 70) + np.array([17, 0, 0])
LAYOUTS = {
    "ring": (ring(range(0, 360, 20)), ring(range(7, 360, 33)), 1.2),
    "arc across 0": (ring(range(-60, 61, 15)), ring(range(-52, 55, 13)), 1.2),
    "uneven and repeated": (ring([0, 0, 0, 5, 10, 35, 35, 60, 70, 95, 120]), ring(range(3, 115, 16)), 1.5),
    "two rings": (
        np.vstack([ring(range(0, 360, 24), x) for x in (10, 45)]),
        ring(range(9, 360, 33), 28),
        2.5,
    ),
    "full sphere": (spread_poses(130, -90), spread_poses(11, -85, 85) + np.array([17, 0, 0]), 1.2),
    # The lamp stays with the camera, so a roll also changes the shading.
    "labelled roll": (rolled(spread_poses(60), 0), rolled(BETWEEN, 1), 3),
    "tilted rig": (tilted(spread_poses(60)), tilted(BETWEEN), 1),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_posed(rendered, layout):
    training, test, bound = LAYOUTS[layout]
    model = viewsphere.train(rendered("duck", training).views())
    found = ask(model, rendered("duck", test), closed_set=False)
    assert not found.rejected.any()
    assert found.errors.mean() < bound
    assert np.median(found.roll_errors) < 2
    assert model.info()["objects"]["duck"]["suspects"] == []


def test_the_hull_cuts_the_error_of_sparse_views(rendered, monkeypatch):
    training, test = rendered("plane", spread_poses(18)).views(), rendered("plane", spread_poses(41, 5, 80))
    helped = np.median(ask(viewsphere.train(training), test).errors)
    monkeypatch.setattr(posing, "viewpoints_between", lambda poses: None)
    assert helped < 0.8 * np.median(ask(viewsphere.train(training), test).errors)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_few_views_name_their_objects_and_admit_a_rough_pose(rendered, count):
    names, azimuths = ("duck", "robot"), np.arange(count) * 360 / count
    model = viewsphere.train(join(rendered(name, ring(azimuths)) for name in names).views())
    found = ask(model, join(rendered(name, ring(azimuths + 25)) for name in names))
    assert found.right.all()
    assert np.mean(found.errors <= found.radius) >= 0.75


def test_grey_parts_are_told_apart_by_shape(rendered):
    def grey(azimuths):
        pictures = join(
            rendered(name, ring(azimuths)) for name in ("duck", "engine", "plane", "robot", "tugboat")
        )
        return pictures.showing(scenes.grey(pictures.images))

    assert ask(viewsphere.train(grey(range(0, 360, 90)).views()), grey(range(20, 360, 50))).right.all()


def test_objects_without_angles_are_named_at_any_roll_and_get_no_pose(photos):
    duck = viewsphere.Views(list(photos("duck").images[::3]), objects="duck")
    model = viewsphere.train(duck, photos("robot").views())
    image = photos("duck", "test").images[2]
    for found in map(model.predict, (image, np.rot90(image))):
        assert (found.object, found.azimuth, found.radius) == ("duck", None, None)
    assert model.predict(photos("snail", "test").images[2]).object is None


def test_added_views_do_as_well_as_training_on_all(photos):
    views, test = photos("duck"), photos("duck", "test")
    model = viewsphere.train(views[::3].views())
    before = ask(model, test).errors.mean()
    model.add(views[np.arange(60) % 3 > 0].views())
    after = ask(model, test).errors.mean()
    assert after < 0.6 * before
    assert after < 1.2 * ask(viewsphere.train(views.views()), test).errors.mean()


def test_an_object_that_wanders_between_training_pictures_is_posed(photos):
    views, random = photos("duck"), np.random.default_rng(0)
    moved = [
        np.roll(np.pad(x, ((60, 60), (60, 60), (0, 0))), random.integers(-60, 60, 2), (0, 1))
        for x in views.images
    ]
    model = viewsphere.train(replace(views, images=np.stack(moved)).views())
    assert ask(model, photos("duck", "test")).errors.mean() < 1.5
