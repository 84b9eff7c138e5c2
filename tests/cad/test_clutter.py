from dataclasses import replace

import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.cad import trials
from viewsphere import demo
from viewsphere.geometry.camera import Box, Camera
from viewsphere.geometry.poses import angle_between, directions, rotation_angle, rotations
from viewsphere.geometry.sphere import spread_poses
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.imaging.picture import Picture
from viewsphere.methods.auto.clutter import search
from viewsphere.methods.auto.clutter.depth import depth_maps
from viewsphere.methods.auto.clutter.matching import match
from viewsphere.methods.auto.clutter.templates import fit_templates
from viewsphere.methods.base import Gallery
from viewsphere.rendering import Renderer, load_mesh
from viewsphere.sources.views import Facts

NAMES = ("duck", "engine", "robot")


def rendered(path, count=150):
    mesh = load_mesh(path)
    renderer, poses = Renderer(mesh, 64), spread_poses(count, -90)
    crops = np.stack([renderer.render(pose) for pose in poses])
    extent = 64 * renderer.position[2] / renderer.camera.fx
    gallery = Gallery(crops, poses, [""] * count, np.full((count, 2), 31.5), np.full(count, extent))
    return gallery, Facts(mesh.frame, rendered=True)


def photographed(name):
    """A hemisphere of views, with no camera and no scale."""
    pictures, poses = demo.toy_views(name)
    crops = np.stack([cv2.resize(picture, (64, 64), interpolation=cv2.INTER_AREA) for picture in pictures])
    return Gallery(crops, poses, [""] * 60, np.full((60, 2), np.nan), np.full(60, np.nan))


def picture_of(trial):
    return Picture(trial.image, box=trial.box, camera=trial.camera)


def errors(trial, sighting, frame):
    """Of rotation in degrees, and of translation as a share of the distance."""
    rotation, translation = frame.transform(
        sighting.pose, trial.camera.ray(*sighting.centre), sighting.distance
    )
    gap = np.linalg.norm(translation - trial.translation) / np.linalg.norm(trial.translation)
    return rotation_angle(rotation, trial.rotations[0]), gap


def on_clutter(render, seed=0):
    layer = np.zeros((trials.HEIGHT, trials.WIDTH, 4), np.uint8)
    layer[100:228, 300:428] = cv2.cvtColor(np.ascontiguousarray(render), cv2.COLOR_RGBA2mRGBA)
    image, box = trials.pasted(layer, np.random.default_rng(seed))
    return Picture(image, box=box)


@pytest.fixture(scope="module")
def learnt(toy_meshes):
    return {name: rendered(toy_meshes[name]) for name in NAMES}


@pytest.fixture(scope="module")
def templates(learnt):
    return {name: fit_templates(*learnt[name]) for name in NAMES}


@pytest.fixture(scope="module")
def scenes(toy_meshes):
    return [trial for seed, name in enumerate(NAMES) for trial in trials.staged(toy_meshes[name], 6, seed)]


@pytest.mark.parametrize("spread", [0, 0.05])
def test_name_and_full_pose_are_found_on_clutter(learnt, templates, scenes, spread):
    found = []
    for trial in trials.loosened(scenes, spread):
        sighting, frame = match(picture_of(trial), templates), learnt[trial.object][1].frame
        assert sighting.nearest == trial.object
        truth = frame.view(trial.rotations[0], trial.translation)[0]
        covered = angle_between(directions(truth), directions(sighting.pose)) <= sighting.radius
        found.append((*errors(trial, sighting, frame), sighting.confidence, covered, sighting.radius))
    turns, moves, confidences, covered, radii = np.array(found).T
    assert (turns < 10).sum() >= 17
    # The views are 16 degrees apart, so this needs the tilt between them.
    assert np.median(turns) < 3
    assert np.median(moves) < 0.02
    assert (confidences > 0.5).sum() >= 17
    assert covered.sum() >= 15
    assert np.median(radii) < 8


def test_a_box_with_a_margin_is_tightened(learnt, templates, scenes):
    for trial in scenes[::6]:
        x, y, width, height = trial.box
        loose = replace(trial, box=Box(x - 0.15 * width, y - 0.15 * height, 1.3 * width, 1.3 * height))
        turn, move = errors(trial, match(picture_of(loose), templates), learnt[trial.object][1].frame)
        assert turn < 8
        assert move < 0.04


def test_clutter_and_strangers_are_doubted_except_in_closed_set(toy_meshes, templates):
    random = np.random.default_rng(0)
    image = trials.clutter(random)
    empty = [Picture(image, box=trials.random_box(random)) for _ in range(8)]
    strangers = [
        picture_of(trial) for name in ("snail", "plane") for trial in trials.staged(toy_meshes[name], 4)
    ]
    assert max(match(picture, templates).confidence for picture in empty) < 0.5
    assert sum(match(picture, templates).confidence < 0.5 for picture in strangers) >= 7
    assert match(empty[0], {"duck": templates["duck"]}, closed_set=True).confidence == 1


def test_twins_share_the_confidence_unless_colour_tells_them_apart(learnt, templates, scenes):
    gallery, facts = learnt["duck"]
    blue = fit_templates(
        replace(gallery, crops=np.ascontiguousarray(gallery.crops[..., [2, 1, 0, 3]])), facts
    )
    picture = picture_of(scenes[0])
    twins = match(picture, {"one": templates["duck"], "other": templates["duck"]}, closed_set=True)
    assert twins.confidence == pytest.approx(0.5, abs=0.1)
    sighting = match(picture, {"blue": blue, "yellow": templates["duck"]})
    assert (sighting.nearest, sighting.confidence > 0.9) == ("yellow", True)


def test_a_colourless_mesh_matches_a_part_of_any_colour(toy_meshes, tmp_path):
    paths = trials.without_colour([toy_meshes["engine"], toy_meshes["robot"]], tmp_path)
    learnt = {path.stem: rendered(path) for path in paths}
    grey = {name: fit_templates(*learnt[name]) for name in learnt}
    assert not grey["engine"].coloured
    part = trimesh.load_mesh(paths[0])
    part.visual.face_colors = (40, 90, 220, 255)
    part.export(tmp_path / "blue.ply")
    for trial in trials.staged(tmp_path / "blue.ply", 4):
        sighting = match(picture_of(trial), grey)
        assert (sighting.nearest, sighting.confidence > 0.5) == ("engine", True)
        assert errors(trial, sighting, learnt["engine"][1].frame)[0] < 10


def test_photographed_objects_need_no_camera_or_scale():
    catalogue = {name: fit_templates(photographed(name), Facts()) for name in ("plane", "tugboat")}
    pictures, poses = demo.toy_views("tugboat", "test")
    for quarters, index in enumerate((1, 5, 9, 13)):
        sighting = match(on_clutter(np.rot90(pictures[index], quarters), index), catalogue)
        assert (sighting.nearest, sighting.distance) == ("tugboat", None)
        assert rotation_angle(rotations(sighting.pose), rotations((*poses[index, :2], 90 * quarters))) < 8
        assert sighting.centre == pytest.approx((363.5, 163.5), abs=3)


@pytest.mark.parametrize("unlabelled", [slice(None), slice(None, None, 2)])
def test_views_without_angles_name_the_object_and_give_no_pose_of_their_own(templates, unlabelled):
    gallery = photographed("plane")
    gallery.poses[unlabelled] = np.nan
    catalogue = {**templates, "plane": fit_templates(gallery, Facts())}
    sighting = match(on_clutter(demo.toy_views("plane")[0][21]), catalogue)
    assert sighting.nearest == "plane"
    if np.isnan(gallery.poses).all():
        assert sighting.pose is None
    else:
        assert rotation_angle(rotations(sighting.pose), rotations(gallery.poses[21])) < 5


def test_look_alike_poses_are_alternatives_unless_declared(tmp_path):
    # Two posts on a slab look the same after half a turn about +Z.
    parts = [trimesh.creation.box((60, 30, 10))]
    parts += [trimesh.creation.box((12, 12, 30)).apply_translation((20 * s, 8 * s, 15)) for s in (1, -1)]
    trimesh.util.concatenate(parts).export(tmp_path / "part.stl")
    gallery, facts = rendered(tmp_path / "part.stl", 300)
    plain = fit_templates(gallery, facts)
    picture = on_clutter(Renderer(load_mesh(tmp_path / "part.stl")).render((230, 35, 0)))

    sighting = match(picture, {"part": plain})
    assert sorted([sighting.pose.azimuth, sighting.alternatives[0][0].azimuth]) == pytest.approx(
        [50, 230], abs=6
    )
    assert sighting.radius > 90
    declared = match(picture, {"part": replace(plain, symmetry=Symmetry(2))})
    assert declared.pose == pytest.approx((50, 35, 0), abs=6)
    assert (declared.alternatives, declared.radius < 15) == ([], True)


def test_a_mask_says_which_colours_are_the_objects(templates):
    pictures, poses = demo.toy_views("robot", "test")
    mask = np.zeros((trials.HEIGHT, trials.WIDTH), np.uint8)
    mask[100:228, 300:428] = pictures[3, ..., 3]
    sighting = match(replace(on_clutter(pictures[3]), mask=mask), templates)
    assert rotation_angle(rotations(sighting.pose), rotations(poses[3])) < 6


def test_a_large_catalogue_is_shortlisted_by_colour(templates, scenes, monkeypatch):
    monkeypatch.setattr(search, "SHORTLIST", 1)
    assert [match(picture_of(trial), templates).nearest for trial in scenes[::6]] == list(NAMES)


def test_depth_follows_a_slanted_textured_plane(tmp_path):
    slab = trimesh.creation.box((0.01, 2, 2)).subdivide_to_size(0.2)
    slab.visual.vertex_colors = np.random.default_rng(0).integers(0, 256, (len(slab.vertices), 3))
    slab.export(tmp_path / "slab.ply")
    poses = np.array([(30, 0, 0), (18, 0, 0), (42, 0, 0), (30, 12, 0), (30, -12, 0)])
    crops = np.stack([Renderer(load_mesh(tmp_path / "slab.ply"), 64).render(pose) for pose in poses])
    depth = depth_maps(crops, rotations(poses), np.full((5, 2), 31.5))[0]
    columns = np.arange(20, 44)
    assert depth[22:42, columns].mean(axis=0) == pytest.approx(
        -np.tan(np.radians(30)) * (columns - 31.5), abs=1.5
    )


@settings(max_examples=25)
@given(
    corner=st.tuples(st.floats(-50, 639), st.floats(-50, 479)),
    size=st.tuples(st.floats(0.5, 3000), st.floats(0.5, 3000)),
    focal=st.sampled_from([None, 40.0, 600.0, 1e5]),
    flat=st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_any_box_gets_a_finite_answer(templates, scenes, corner, size, focal, flat):
    image = np.zeros_like(scenes[0].image) if flat else scenes[0].image
    camera = focal and Camera(focal, focal, 320, 240)
    sighting = match(Picture(image, box=Box(*corner, *size), camera=camera), {"duck": templates["duck"]})
    assert 0 <= sighting.confidence <= (0.1 if flat else 1)
    assert np.isfinite([*sighting.pose, *sighting.centre, sighting.radius, sighting.distance or 0]).all()


@pytest.mark.parametrize("rows", [slice(0, 64), slice(30, 31), slice(0, 0)])
@pytest.mark.filterwarnings("error")
def test_one_view_of_any_silhouette_is_enough_to_answer(scenes, rows):
    crops = np.full((1, 64, 64, 4), (200, 30, 30, 0), np.uint8)
    crops[0, rows, rows, 3] = 255
    gallery = Gallery(crops, np.zeros((1, 3)), [""], np.full((1, 2), np.nan), np.full(1, np.nan))
    assert match(picture_of(scenes[0]), {"dot": fit_templates(gallery, Facts())}).confidence < 0.5
