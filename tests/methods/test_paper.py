import cv2
import numpy as np
import pytest

import viewsphere
from viewsphere import demo
from viewsphere.errors import BadViewsError, ViewsphereError
from viewsphere.geometry.poses import angle_between, directions, wrap_signed
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.methods.paper import entry
from viewsphere.methods.paper.pose import fit_pose

NAMES = demo.TOYS[:3]


def on_black(pictures):
    return (pictures[..., :3] * (pictures[..., 3:] / 255)).round().astype(np.uint8)


def toy(name, split="train"):
    pictures, poses = demo.toy_views(name, split)
    return on_black(pictures), poses


def views(name, rows=slice(None), **options):
    pictures, poses = (part[rows] for part in toy(name))
    labels = {"objects": [name] * len(poses), "azimuth": poses[:, 0], "elevation": poses[:, 1]}
    return viewsphere.Views(list(pictures), **labels | options)


def train(*sources, **options):
    return viewsphere.train(*sources, method="paper", jobs=1, **options)


def errors(answers, poses):
    return angle_between(directions([(one.azimuth, one.elevation) for one in answers]), directions(poses))


def dial(azimuth, hands=1):
    """A picture whose true pose is known exactly."""
    picture = np.zeros((64, 64, 3), np.uint8)
    cv2.circle(picture, (32, 32), 26, (90, 60, 60), -1)
    for turn in np.radians(azimuth + np.arange(hands) * 360 / hands):
        centre = round(16 * (32 + 16 * np.cos(turn))), round(16 * (32 + 16 * np.sin(turn)))
        cv2.circle(picture, centre, 16 * 6, (250, 250, 0), -1, cv2.LINE_AA, shift=4)
    return picture


@pytest.fixture(scope="module")
def model():
    return train(*map(views, NAMES))


@pytest.mark.parametrize("noise", [0, 25])
def test_unseen_views_get_their_name_and_pose_within_the_radius(model, noise):
    covered = []
    for name in NAMES:
        pictures, poses = toy(name, "test")
        pictures = (pictures + np.random.default_rng(0).normal(0, noise, (16, 128, 128, 1))).clip(0, 255)
        answers = list(model.predict_many(pictures.astype(np.uint8)))
        assert {one.object for one in answers} == {name}
        assert errors(answers, poses).mean() < 4
        assert np.median([one.radius for one in answers]) < 12
        covered.extend(errors(answers, poses) <= [one.radius for one in answers])
    assert np.mean(covered) >= 0.8


def test_most_strangers_noise_and_empty_frames_are_unknown(model):
    strangers = toy(demo.STRANGER, "test")[0]
    assert np.mean([one.object is None for one in model.predict_many(strangers)]) > 0.5
    assert model.predict(np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8)).object is None
    assert model.predict(np.zeros((128, 128, 3), np.uint8)).nearest is None
    assert model.predict(strangers[0], object=NAMES[1]).confidence == 1


def test_a_model_of_one_object_rejects_others_unless_the_set_is_closed():
    model, stranger = train(views("duck")), toy("robot", "test")[0][0]
    assert model.predict(toy("duck", "test")[0][0]).object == "duck"
    assert model.predict(stranger).object is None
    assert model.predict(stranger, closed_set=True).confidence == 1


def test_a_saved_model_gives_the_same_answers(model, tmp_path):
    model.save(tmp_path / "toys.vsm")
    picture = toy(NAMES[0], "test")[0][3]
    assert (
        viewsphere.load(tmp_path / "toys.vsm").predict(picture).to_dict() == model.predict(picture).to_dict()
    )


def test_several_objects_in_a_frame_are_each_named(model):
    frame = np.hstack([np.pad(toy(name, "test")[0][2], ((20, 20), (20, 20), (0, 0))) for name in NAMES])
    answers = sorted(model.predict_all(frame, closed_set=True), key=lambda one: one.box[0])
    assert tuple(one.nearest for one in answers) == NAMES


def test_a_box_stands_in_for_the_whole_picture(model):
    picture = toy(NAMES[1], "test")[0][5]
    framed = model.predict(np.pad(picture, ((30, 50), (90, 10), (0, 0))), box=(90, 30, 128, 128))
    assert framed.object == NAMES[1]
    assert framed.azimuth == pytest.approx(model.predict(picture).azimuth, abs=0.1)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_very_few_views_name_objects_and_admit_a_poor_pose(count):
    model = train(*(views(name, slice(20, 20 + count)) for name in NAMES))
    assert model.predict(np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8)).object is None
    for name in NAMES:
        pictures, poses = toy(name)
        seen, other = model.predict(pictures[20]), model.predict(pictures[5], object=name)
        assert seen.object == name
        assert errors([seen], poses[20])[0] < 1
        assert other.radius > 45


def test_mixed_sizes_and_objects_without_angles():
    pictures, poses = toy("duck")
    mixed = [cv2.resize(picture, (96 + 40 * (i % 3),) * 2) for i, picture in enumerate(pictures)]
    ducks = viewsphere.Views(mixed, objects=["duck"] * 60, azimuth=poses[:, 0], elevation=poses[:, 1])
    model = train(ducks, views("robot", slice(0, 60, 3), azimuth=None, elevation=None))
    pictures, poses = toy("duck", "test")
    assert errors(model.predict_many(pictures), poses).mean() < 4
    robot = model.predict(toy("robot", "test")[0][0], closed_set=True)
    assert (robot.object, robot.azimuth, robot.radius) == ("robot", None, None)


@pytest.mark.parametrize("hands", [1, 3])
def test_a_ring_keeps_its_elevation_roll_and_declared_symmetry(hands):
    azimuths = np.arange(0, 360, 14.0)
    labels = {"objects": ["dial"] * 26, "azimuth": azimuths, "elevation": [30] * 26, "roll": [10] * 26}
    model = train(viewsphere.Views([dial(a, hands) for a in azimuths], **labels), symmetry={"dial": hands})
    for azimuth in (3, 130, 200, 357):
        answer = model.predict(dial(azimuth, hands))
        assert 0 <= answer.azimuth < 360 / hands
        assert abs(wrap_signed((answer.azimuth - azimuth) * hands)) < hands
        assert (answer.elevation, answer.roll) == pytest.approx((30, 10), abs=0.01)


def test_a_solid_of_revolution_has_only_an_elevation():
    heights = np.arange(0, 81, 8.0)
    labels = {"objects": ["vase"] * 11, "azimuth": heights * 37, "elevation": heights}
    answer = train(viewsphere.Views(list(map(dial, heights)), **labels), symmetry={"vase": "inf"}).predict(
        dial(43)
    )
    assert (answer.azimuth, answer.elevation) == pytest.approx((0, 43), abs=1)


def test_a_flip_symmetry_folds_the_labels_together():
    flip = Symmetry(others=np.diag([1.0, -1, -1])[None])
    azimuths = np.arange(0, 360, 15.0)
    poses = np.array([(a, 30, 0) if i % 2 else (-a, -30, 180) for i, a in enumerate(azimuths)])
    model = fit_pose(np.array([dial(a) for a in azimuths]), poses, flip)
    assert flip.rotation_error((100, 30, 0), model.estimate(dial(100)[None]).poses[0]) < 1


def test_twins_are_reported_and_share_the_confidence():
    twin = views("duck", slice(1, 60, 2), objects=["twin"] * 30)
    model = train(views("duck", slice(0, 60, 2)), twin, views("robot", slice(0, 60, 2)))
    assert model.recogniser.confusions("duck")[0] == "twin"
    assert model.recogniser.confusions("robot") == []
    answers = model.predict_many(toy("duck", "test")[0], closed_set=True)
    assert 0.25 < np.mean([one.confidence for one in answers]) < 0.75


def test_identical_blank_views_give_finite_answers():
    blank = np.full((20, 30, 3), 7, np.uint8)
    model = train(viewsphere.Views([blank] * 8, objects=["a", "b"] * 4, azimuth=np.arange(8) * 45))
    answer = model.predict(blank, min_confidence=0)
    assert np.isfinite([answer.confidence, answer.azimuth, answer.radius]).all()


def test_a_mesh_gives_the_distance(toy_meshes):
    from viewsphere.rendering import Renderer, load_mesh

    renderer = Renderer(load_mesh(toy_meshes["duck"]), size=128)
    answer = train(toy_meshes["duck"]).predict(renderer.render((50, 20, 0)), camera=renderer.camera)
    assert errors([answer], (50, 20))[0] < 3
    distance = np.linalg.norm(answer.object_to_camera["translation"])
    assert distance == pytest.approx(np.linalg.norm(renderer.position), rel=0.1)


def test_bad_views_and_too_many_are_refused(monkeypatch):
    masks = [np.zeros((128, 128), np.uint8)] * 2
    with pytest.raises(BadViewsError) as refusal:
        train(views("duck", slice(2), masks=masks))
    assert len(refusal.value.problems) == 2
    monkeypatch.setattr(entry, "MAX_VIEWS", 5)
    with pytest.raises(ViewsphereError, match="up to 5 views"):
        train(views("duck", slice(3)), views("robot", slice(3)))
