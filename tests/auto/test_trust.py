"""Unknowns, the radius, symmetries and advice."""

from dataclasses import replace

import numpy as np
import pytest

import viewsphere
from benchmarks.data import Pictures, join
from benchmarks.scoring import ask
from viewsphere.geometry.poses import angle_between, directions
from viewsphere.geometry.sphere import spread_poses


def vase(fold):
    """A turntable of a painted cylinder whose pattern repeats `fold` times; 0 for a plain one."""
    across, down = np.meshgrid(*[np.linspace(-1.3, 1.3, 96)] * 2)
    inside = (np.abs(across) < 0.8) & (np.abs(down) < 1)

    def pictures(azimuths):
        turns = fold * (np.arcsin((across / 0.8).clip(-1, 1)) + np.radians(azimuths)[:, None, None])
        paint = np.stack([np.sin(turns + 2 * down), np.cos(turns) * down, np.sin(2 * turns) * 0.5], axis=-1)
        poses = np.column_stack([azimuths, np.zeros((len(turns), 2))])
        return Pictures(
            ((150 + 80 * paint) * inside[..., None]).astype(np.uint8), np.full(len(poses), "vase"), poses
        )

    return pictures


@pytest.mark.parametrize("alone", [False, True])
def test_strangers_noise_and_empty_frames_are_unknown(toys, photos, alone):
    model = viewsphere.train(photos("duck").views()) if alone else toys
    noise = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    blocks = np.pad(noise.repeat(10, 0).repeat(10, 1), ((24, 24), (24, 24), (0, 0)))
    strangers = [
        *photos("snail", "test").images,
        *photos("plane", "test").images,
        blocks,
        np.tile(noise, (16, 16, 1)),
    ]
    for found in map(model.predict, strangers):
        assert (found.object, found.azimuth) == (None, None)
        assert found.confidence < 0.5
    empty = model.predict(np.full((90, 120, 3), 77, np.uint8))
    assert (empty.nearest, empty.confidence) == (None, 0)


def test_a_stranger_is_named_on_request(toys, photos):
    image = photos("snail", "test").images[0]
    assert toys.predict(image, closed_set=True).object == toys.predict(image).nearest
    assert toys.predict(image, min_confidence=0).object is not None
    found = toys.predict(image, object="robot")
    assert (found.object, found.confidence) == ("robot", 1)
    assert found.radius > 20


def test_the_radius_holds_about_nine_errors_in_ten(toys, rendered):
    found = ask(toys, join(rendered(name, spread_poses(41, 3, 80)) for name in toys.objects))
    assert 0.8 < np.mean(found.errors <= found.radius) < 0.99
    assert np.median(found.radius) < 3.5 * np.median(found.errors)


@pytest.mark.parametrize("name", ["duck", "tugboat"])
@pytest.mark.parametrize(("angle", "limit"), [(0, 150), (1, 25)], ids=["behind", "above"])
def test_a_viewpoint_far_outside_the_trained_range_is_never_confidently_wrong(photos, name, angle, limit):
    views = photos(name)
    values = views.poses[:, angle]
    model = viewsphere.train(views[values < limit].views())
    found = ask(model, views[(values > limit + 40) & (values < 320)], closed_set=False)
    assert (found.rejected | (found.errors <= np.maximum(found.radius, 10))).all()


def test_twins_are_named_as_confusions_and_share_the_confidence(photos):
    duck = photos("duck")
    twin = replace(duck, objects=np.full(len(duck), "twin"))
    model = viewsphere.train(join([duck, twin, photos("robot")]).views())
    confusions = {name: facts["confusions"] for name, facts in model.info()["objects"].items()}
    assert confusions == {"duck": ["twin"], "twin": ["duck"], "robot": []}
    assert model.predict(duck.images[0], closed_set=True).confidence == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("fold", [1, 2, 3, 0])
def test_a_symmetry_in_the_views_is_pointed_out(fold):
    facts = viewsphere.train(vase(fold)(np.arange(0, 360, 10)).views()).info()["objects"]["vase"]
    assert facts["seen_symmetry"] == {1: None, 0: "inf"}.get(fold, fold)
    assert facts["suspects"] == []


def test_an_undeclared_symmetry_gives_alternatives_and_never_their_mean():
    pictures = vase(2)
    found = viewsphere.train(pictures(np.arange(0, 360, 15)).views()).predict(
        pictures(np.array([52])).images[0]
    )
    (other,) = found.alternatives
    assert sorted([found.azimuth, other.azimuth]) == pytest.approx([52, 232], abs=1)
    assert other.probability == pytest.approx(0.5, abs=0.15)
    assert found.radius > 170


@pytest.mark.parametrize(("order", "azimuth"), [(3, 250 - 240), ("inf", 0)])
def test_a_declared_symmetry_gives_one_azimuth(order, azimuth):
    pictures = vase(0 if order == "inf" else order)
    model = viewsphere.train(pictures(np.arange(0, 360, 16)).views(), symmetry={"vase": order})
    found = model.predict(pictures(np.array([250])).images[0])
    assert found.azimuth == pytest.approx(azimuth, abs=1)
    assert found.alternatives == []
    assert found.radius < 5


def test_wrong_labels_and_a_swapped_file_are_named_and_do_no_harm(photos):
    views, test = photos("duck"), photos("duck", "test")
    clean = viewsphere.train(views.views())
    assert clean.info()["objects"]["duck"]["suspects"] == []
    views.poses[[5, 30], 0] += 100, 200
    views.images[17] = photos("robot").images[17]
    model = viewsphere.train(views.views())
    messages = model.info()["objects"]["duck"]["suspects"]
    names = model.entries["duck"].gallery.names
    assert [row for row, name in enumerate(names) if any(x.startswith(f"{name} ") for x in messages)] == [
        5,
        17,
        30,
    ]
    assert ask(model, test).errors.mean() < 1.5 * ask(clean, test).errors.mean()
    assert model.predict(views.images[17]).object is None


def test_a_lone_top_view_is_no_swapped_file(rendered):
    poses = [(azimuth, elevation, 0) for elevation in (0, 30) for azimuth in range(0, 360, 10)]
    model = viewsphere.train(rendered("robot", [*poses, (0, 90, 0)]).views())
    assert model.info()["objects"]["robot"]["suspects"] == []


def test_the_first_advice_is_in_the_hole(photos):
    views, hole = photos("duck"), directions([140, 30])
    model = viewsphere.train(views[angle_between(directions(views.poses), hole) > 35].views())
    first = model.info()["objects"]["duck"]["advice"][0]
    assert angle_between(directions([first["azimuth"], first["elevation"]]), hole) < 20
