"""transforms.json, COLMAP and BOP."""

import json
import shutil

import cv2
import numpy as np
import pytest
import scenes
from PIL import Image
from scenes import (
    ANGLES,
    CX,
    CY,
    FX,
    FY,
    look_at,
    ring,
    write_bop,
    write_colmap,
    write_picture,
    write_transforms,
)
from scipy.spatial.transform import Rotation

from viewsphere.geometry.poses import rotations
from viewsphere.sources.colmap_files import read_model
from viewsphere.sources.inputs import read_inputs
from viewsphere.sources.reading import read_sources

CENTRE = np.array([0.5, -1.0, 2.0])
POINT = np.array([0.6, -0.9, 0.5])


def read(*sources, **options):
    collection = read_sources(sources, **options)
    assert collection.problems == []
    return collection


def assert_poses(collection, angles):
    assert np.allclose(rotations([view.pose for view in collection.views]), rotations(angles), atol=1e-4)


def transform(collection, view):
    distance = np.linalg.norm(view.position)
    return collection.facts[view.object].frame.transform(view.pose, view.position / distance, distance)


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def write_binary_colmap(folder, cameras, **options):
    sparse = write_colmap(folder, cameras, name="{}.png", **options)
    pytest.importorskip("pycolmap").Reconstruction(str(sparse)).write_binary(str(sparse))
    for path in sparse.glob("*.txt"):
        path.unlink()
    return folder


WRITERS = {
    "transforms": write_transforms,
    "COLMAP text": write_colmap,
    "COLMAP binary": write_binary_colmap,
    "BOP": lambda folder, cameras: write_bop(folder, cameras, CENTRE),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_the_same_cameras_give_the_same_poses(tmp_path, write):
    angles = [(azimuth, elevation, 3 * (-1) ** index) for index, (azimuth, elevation, _) in enumerate(ANGLES)]
    cameras = [look_at(*pose, centre=CENTRE) for pose in angles]
    source = write(tmp_path / "cup", cameras)
    for collection in (read(source), read(tmp_path / "cup")):
        assert_poses(collection, angles)
        assert list(collection.facts) in (["cup"], ["obj_000005"])
        for view, camera in zip(collection.views, cameras, strict=True):
            assert view.shot.camera == pytest.approx((FX, FY, CX, CY))
            assert view.position == pytest.approx((0, 0, 5), abs=1e-6)
            assert np.allclose(np.column_stack(transform(collection, view)), np.column_stack(camera))


def test_blender_scenes(tmp_path):
    def blenderise(content):
        frames = [frame | {"file_path": "./" + frame["file_path"][:-4]} for frame in content["frames"]]
        content.clear()
        content.update(frames=frames, camera_angle_x=2 * np.arctan(32 / FX))

    edit(write_transforms(tmp_path, ring(), "transforms_train.json"), blenderise)
    collection = read(tmp_path)
    assert_poses(collection, ANGLES)
    assert collection.views[0].shot.camera == pytest.approx((FX, FX, 31.5, 23.5))


def test_held_out_cameras_share_the_training_frame(tmp_path):
    train = write_transforms(tmp_path, ring(CENTRE), "transforms_train.json")
    val = write_transforms(tmp_path, ring(CENTRE + 0.1), "transforms_val.json")
    for source in (train, val):
        assert read(source).facts[tmp_path.name].frame.centre == pytest.approx(CENTRE)


def test_two_sources_of_one_object_end_up_in_one_frame(tmp_path):
    cameras = ring(CENTRE) + ring(CENTRE + 0.1)
    collection = read(*(write_transforms(tmp_path, cameras[k : k + 9], f"{k}.json") for k in (0, 9)))
    for view, camera in zip(collection.views, cameras, strict=True):
        assert np.allclose(np.column_stack(transform(collection, view)), np.column_stack(camera))


def test_pictures_that_were_resized_or_deleted_after_calibration(tmp_path):
    path = write_transforms(tmp_path, ring())
    write_picture(tmp_path / "images" / "view 0.png", np.zeros((24, 32), np.uint8))
    write_picture(tmp_path / "images" / "view 1.png", np.zeros((24, 24), np.uint8))
    (tmp_path / "images" / "view 2.png").unlink()
    collection = read_sources([path])
    assert collection.views[0].shot.camera == (FX / 2, FY / 2, 14.75, 12.25)
    assert collection.problems == [
        f"{path}, frame 1: images/view 1.png: is 24 x 24, but its camera is for 64 x 48"
    ]
    assert "view 2.png" in collection.notes[0]
    shutil.rmtree(tmp_path / "images")
    assert "9 of the 9 pictures" in read_sources([path]).problems[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: {"transform_matrix": m.T.tolist()}, "transposed"),
        (lambda m: {"transform_matrix": (m * [1, 1, -1, 1]).tolist()}, "not a rotation"),
        (lambda m: {"transform_matrix": (m * [1, -1, -1, 1]).tolist()}, "faces away"),
        (lambda m: {"transform_matrix": None}, "is missing"),
        (lambda m: {"camera_model": "EQUIRECTANGULAR"}, "not supported"),
    ],
)
def test_a_bad_frame_is_named(tmp_path, change, cause):
    path = write_transforms(tmp_path, ring())
    edit(path, lambda c: c["frames"][4].update(change(np.array(c["frames"][4]["transform_matrix"]))))
    (problem,) = read_sources([path]).problems
    assert "frame 4" in problem
    assert cause in problem


def photograph(camera, distortion, fisheye):
    """A bright spot where the lens puts POINT."""
    matrix = np.array([[FX, 0, CX], [0, FY, CY], [0, 0, 1]])
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    seen = (camera.rotation @ POINT + camera.translation).reshape(1, 1, 3)
    x, y = project(seen, np.zeros(3), np.zeros(3), matrix, np.array(distortion))[0].ravel()
    rows, columns = np.mgrid[: scenes.HEIGHT, : scenes.WIDTH]
    return np.uint8(255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 3))


def assert_spot_is_where_the_pose_puts_it(collection):
    view = collection.views[0]
    picture, (rotation, translation) = view.shot.load(), transform(collection, view)
    moments = cv2.moments(picture.pixels[..., 0])
    spot = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    assert spot == pytest.approx(picture.camera.project(rotation @ POINT + translation), abs=0.06)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize("model", ["OPENCV", "OPENCV_FISHEYE"])
def test_colmap_distortion_and_exif_rotation(tmp_path, model, orientation):
    distortion = (-0.4, 0.1, 0.05, -0.08)
    write_colmap(tmp_path, ring(), model, distortion)
    tags = Image.Exif()
    tags[0x0112] = orientation
    stored = photograph(ring()[0], distortion, "FISHEYE" in model)
    Image.fromarray(stored).save(tmp_path / "images" / "view 0.png", exif=tags)
    collection = read(tmp_path, up="z")
    assert_spot_is_where_the_pose_puts_it(collection)
    assert abs(collection.views[0].pose.roll) == pytest.approx({1: 0, 3: 180, 6: 90, 8: 90}[orientation])


def test_nerfstudio_distortion_and_masks(tmp_path):
    path = write_transforms(tmp_path, ring(), k1=-0.4, k2=0.1, p1=0.05, p2=-0.08, k3=0.5)
    spot = photograph(ring()[0], (-0.4, 0.1, 0.05, -0.08, 0.5), fisheye=False)
    write_picture(tmp_path / "images" / "view 0.png", spot)
    write_picture(tmp_path / "mask.png", np.uint8(spot > 60))
    edit(path, lambda content: content["frames"][0].update(mask_path="mask.png"))
    assert_spot_is_where_the_pose_puts_it(collection := read(path))
    picture = collection.views[0].shot.load()
    assert picture.mask[picture.pixels[..., 0] > 130].min() > 200


@pytest.mark.parametrize("count", [9, 3], ids=["ring", "arc"])
def test_colmap_finds_up_in_a_tilted_world(tmp_path, count):
    tilt = Rotation.from_rotvec([1.0, -2.0, 0.5]).as_matrix()
    write_colmap(
        tmp_path, [(rotation @ tilt.T, translation) for rotation, translation in ring(CENTRE)[:count]]
    )
    collection = read(tmp_path / "sparse" / "0" / "images.txt")
    assert np.allclose(
        rotations([view.pose for view in collection.views]), rotations(ANGLES[:count]), atol=0.01
    )
    assert "azimuth 0 is at view 0.png" in collection.facts[tmp_path.name].frame.note


@pytest.mark.parametrize("name", ["cameras.bin", "images.bin"])
def test_a_cut_colmap_file_is_refused(tmp_path, name):
    path = write_binary_colmap(tmp_path, ring()) / "sparse" / "0" / name
    path.write_bytes(path.read_bytes()[:-3])
    assert f"{name}: is cut short" in read_sources([tmp_path]).problems[0]


def test_the_real_colmap_model_matches_pycolmap(real_data):
    folder = str(real_data / "formats" / "colmap" / "sparse" / "0")
    cameras, images = read_model(folder, ".bin")
    truth = pytest.importorskip("pycolmap").Reconstruction(folder)
    poses = {image.name: image.cam_from_world() for image in truth.images.values()}
    assert len(images) == len(poses) == 29
    for image in images:
        expected = [*np.roll(poses[image.name].rotation.quat, 1), *poses[image.name].translation]
        assert image.pose == pytest.approx(expected)
    assert [cameras[1].fx, cameras[1].fy, cameras[1].cx, cameras[1].cy] == truth.cameras[1].params.tolist()


@pytest.fixture
def crowded(tmp_path):
    """Picture 0 holds an unseen, a hidden and a clear instance."""
    scene = write_bop(tmp_path, ring()[:2])
    edit(scene / "scene_gt.json", lambda c: c.update({"0": [c["0"][0] | {"obj_id": k} for k in (9, 2, 5)]}))
    extra = [{"bbox_obj": [-1] * 4}, {"bbox_obj": [1, 1, 5, 5], "visib_fract": 0.02}]
    edit(scene / "scene_gt_info.json", lambda content: content.update({"0": extra + content["0"]}))
    for instance in range(3):
        write_picture(scene / "mask_visib" / f"000000_{instance:06d}.png")
    return scene


def test_bop_boxes_masks_and_ids(crowded):
    collection = read(crowded)
    shot = collection.views[0].shot
    assert [view.object for view in collection.views] == ["obj_000005"] * 2
    assert (shot.box, shot.ids, shot.mask[-17:]) == ((10, 5, 30, 20), (3, 0), "000000_000002.png")
    assert "passed over 2" in collection.notes[0]


def test_a_bop_input_needs_no_labels(crowded):
    (crowded / "scene_gt.json").write_text("not even JSON")
    shots = list(read_inputs([crowded.parent]))
    assert [(shot.ids, shot.load().box.width) for shot in shots] == [((3, 0), 5), ((3, 0), 30), ((3, 1), 30)]
    (crowded / "scene_gt_info.json").unlink()
    shutil.rmtree(crowded / "mask_visib")
    assert [(shot.box, shot.camera.fx) for shot in read_inputs([crowded])] == [(None, FX)] * 2


def test_bop_splits_are_not_mixed(tmp_path):
    for split in ("train", "test"):
        write_bop(tmp_path, ring()[:1], split=split)
    assert "several BOP splits" in read_sources([tmp_path]).problems[0]


def test_bop_for_several_sensors_is_not_taken_for_object_folders(tmp_path):
    write_picture(tmp_path / "rgb_cam1" / "000000.png")
    (tmp_path / "scene_camera_cam1.json").write_text("{}")
    assert "several sensors" in read_sources([tmp_path]).problems[0]


def turn(axis, degrees):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler(axis, degrees, degrees=True).as_matrix()
    return matrix


@pytest.mark.parametrize(
    ("discrete", "axis", "equivalent", "fold"),
    [
        ([turn("z", 120.5), turn("z", 240)], None, turn("z", 120), 3),
        ([turn("x", 180)], None, turn("x", 180), 1),
        ([turn("x", 180)], [0, 0, 1], turn("xz", [180, 35]), 0),
        ([], [0, 1, 0], turn("y", 35), 1),
    ],
)
@pytest.mark.parametrize("up", ["z", "y"])
def test_bop_symmetries(tmp_path, discrete, axis, equivalent, fold, up):
    camera = look_at(25, 40, 10)
    cameras = [camera, (camera.rotation @ equivalent[:3, :3], camera.translation), look_at(70, -20)]
    model = {"symmetries_discrete": [matrix.ravel().tolist() for matrix in discrete]}
    model["symmetries_continuous"] = [{"axis": axis, "offset": [0, 0, 0]}] if axis else []
    collection = read(write_bop(tmp_path, cameras, **model), up=up)
    symmetry, (first, twin, other) = collection.facts["obj_000005"].symmetry, collection.views
    assert symmetry.rotation_error(first.pose, twin.pose) < 0.6
    assert symmetry.rotation_error(first.pose, other.pose) > 10
    assert up == "y" or symmetry.fold == fold


@pytest.fixture
def write_cube(monkeypatch):
    trimesh = pytest.importorskip("trimesh")
    monkeypatch.setattr("viewsphere.sources.mesh.VIEWS", 2)

    def write(path):
        path.parent.mkdir(exist_ok=True)
        trimesh.creation.box().export(path)
        return path

    return write


def test_a_bop_models_folder_agrees_with_its_scenes(tmp_path, write_cube):
    scene = write_bop(tmp_path, ring(), symmetries_discrete=[turn("z", 180).ravel().tolist()])
    write_picture(tmp_path / "models" / "obj_000005.png")
    mesh = write_cube(tmp_path / "models" / "obj_000005.ply")
    for source in (scene, mesh, mesh.parent):
        assert [(name, facts.symmetry.fold) for name, facts in read(source).facts.items()] == [
            ("obj_000005", 2)
        ]


def test_meshes_of_one_file_name_are_named_by_their_folders(tmp_path, write_cube):
    paths = [write_cube(tmp_path / name / "model.stl") for name in ("bus", "lion")]
    assert list(read(*paths).facts) == list(read(tmp_path).facts) == ["bus", "lion"]
    assert "rename one" in read_sources([path.parent for path in paths]).problems[0]
