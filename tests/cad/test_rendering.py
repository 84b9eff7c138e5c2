import csv
from pathlib import Path

import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from viewsphere import demo
from viewsphere.errors import ViewsphereError
from viewsphere.rendering import Renderer, load_mesh, write_views
from viewsphere.rendering import mesh as mesh_module
from viewsphere.sources.mesh import is_mesh, read_mesh
from viewsphere.sources.reading import read_sources

#: The colour of each side of a box, by its outward normal.
SIDES = {
    (1, 0, 0): (255, 0, 0),
    (-1, 0, 0): (0, 255, 255),
    (0, 1, 0): (0, 255, 0),
    (0, -1, 0): (255, 0, 255),
    (0, 0, 1): (0, 0, 255),
    (0, 0, -1): (255, 255, 0),
}


def painted_box():
    box = trimesh.creation.box((20, 30, 40)).apply_translation((100, -50, 7))
    box.unmerge_vertices()
    box.visual.vertex_colors = np.repeat([SIDES[tuple(n)] for n in box.face_normals.round()], 3, axis=0)
    return box


def saved(mesh, path):
    mesh.export(path)
    return path


def hue(picture, x, y):
    return tuple(255 * (picture[round(y), round(x), :3] > 80))


@pytest.fixture(scope="module")
def box_path(tmp_path_factory):
    return saved(painted_box(), tmp_path_factory.mktemp("box") / "box.ply")


@pytest.fixture(scope="module")
def box_renderer(box_path):
    return Renderer(load_mesh(box_path), 64)


@pytest.mark.parametrize(
    ("pose", "normal"),
    [
        ((0, 0, 0), (1, 0, 0)),
        ((90, 0, 0), (0, 1, 0)),
        ((180, 0, 0), (-1, 0, 0)),
        ((270, 0, 0), (0, -1, 0)),
        ((0, 90, 0), (0, 0, 1)),
        ((0, -90, 0), (0, 0, -1)),
    ],
)
def test_each_pose_faces_its_side(box_renderer, pose, normal):
    assert hue(box_renderer.render(pose), 32, 32) == SIDES[normal]


def test_up_is_up_and_y_is_right_of_x(box_renderer):
    picture = box_renderer.render((45, 35, 0))
    assert [hue(picture, *at) for at in ((32, 12), (24, 36), (44, 36))] == [
        (0, 0, 255),
        (255, 0, 0),
        (0, 255, 0),
    ]


def test_positive_roll_turns_the_picture_counter_clockwise(box_renderer):
    upright, rolled = (box_renderer.render((30, 20, roll))[..., 3].astype(int) for roll in (0, 90))
    assert np.abs(np.rot90(upright) - rolled).mean() < 0.5
    assert hue(box_renderer.render((45, 35, 90)), 12, 32) == SIDES[0, 0, 1]


@given(st.floats(-360, 360), st.floats(-90, 90), st.floats(-180, 180))
def test_alpha_is_the_area_of_the_projected_mesh(box_path, box_renderer, azimuth, elevation, roll):
    frame, pose = load_mesh(box_path).frame, (azimuth, elevation, roll)
    rotation, translation = frame.transform(pose, np.array([0, 0, 1.0]), box_renderer.position[2])
    corners = cv2.projectPoints(
        np.array(painted_box().vertices), rotation, translation, box_renderer.camera.matrix(), None
    )[0]
    exact = cv2.moments(cv2.convexHull(corners.astype(np.float32)))
    alpha = box_renderer.render(pose)[..., 3]
    drawn = cv2.moments(alpha / 255)
    assert drawn["m00"] == pytest.approx(exact["m00"], rel=0.005)
    for moment in ("m10", "m01"):
        assert drawn[moment] / drawn["m00"] == pytest.approx(exact[moment] / exact["m00"], abs=0.05)
    assert not alpha[[0, -1]].any()
    assert not alpha[:, [0, -1]].any()


def test_edges_are_soft_and_keep_their_colour(box_renderer):
    picture = box_renderer.render((0, 0, 20))
    edge = picture[(picture[..., 3] > 60) & (picture[..., 3] < 200)]
    assert len(np.unique(edge[:, 3])) > 5
    assert np.abs(edge[:, :3].astype(int) - picture[32, 32, :3]).max() <= 4


@pytest.mark.parametrize("suffix", ["obj", "glb", "PLY"])
def test_vertex_colours_read_alike_in_every_format(tmp_path, box_renderer, suffix):
    mesh = load_mesh(saved(painted_box(), tmp_path / f"box.{suffix}"), up="z")
    picture, expected = (renderer.render((40, 30, 0)) for renderer in (Renderer(mesh, 64), box_renderer))
    assert np.abs(picture.astype(int) - expected).mean() < 0.1


def test_stl_is_grey_and_lit_whichever_way_it_is_wound(tmp_path):
    inverted = painted_box()
    inverted.invert()
    first, second = (
        Renderer(load_mesh(saved(box, tmp_path / "box.stl")), 64).render((45, 35, 0))
        for box in (painted_box(), inverted)
    )
    assert np.abs(first.astype(int) - second).mean() < 0.1
    shades = [tuple(first[y, x, :3]) for x, y in ((32, 12), (24, 36), (44, 36))]
    assert len(set(shades)) == 3
    assert all(len(set(shade)) == 1 for shade in shades)


def test_gltf_is_y_up_unless_told(tmp_path, box_path):
    for mesh in (load_mesh(saved(painted_box(), tmp_path / "box.glb")), load_mesh(box_path, up="y")):
        renderer = Renderer(mesh, 64)
        assert hue(renderer.render((0, 90, 0)), 32, 32) == SIDES[0, 1, 0]
        assert hue(renderer.render((90, 0, 0)), 32, 32) == SIDES[0, 0, -1]


def poster():
    """A square that faces +X: red and green along its top, blue and yellow along its bottom."""
    texture = np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]]).repeat(8, 0).repeat(8, 1)
    uv = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    visual = trimesh.visual.TextureVisuals(uv, image=Image.fromarray(texture))
    visual.material.diffuse = np.uint8([255] * 4)
    return trimesh.Trimesh(np.column_stack([np.zeros(4), uv]), [(0, 1, 2), (0, 2, 3)], visual=visual)


@pytest.mark.parametrize("suffix", ["obj", "glb"])
def test_textures_lie_the_right_way_round(tmp_path, suffix):
    picture = Renderer(load_mesh(saved(poster(), tmp_path / f"poster.{suffix}"), up="z"), 64).render(
        (0, 0, 0)
    )
    corners = [hue(picture, x, y) for y in (20, 44) for x in (20, 44)]
    assert corners == [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)]


def test_an_obj_reads_alike_with_a_byte_order_mark_tabs_and_indents(tmp_path):
    text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n"
    (tmp_path / "part.obj").write_text(text.replace(" ", "\t").replace("\n", "\r\n  "), encoding="utf-8-sig")
    assert load_mesh(tmp_path / "part.obj").parts[0].corners.tolist() == [[[0, 0, 0], [1, 0, 0], [0, 1, 0]]]


def test_a_text_ply_that_lost_its_end_is_refused(tmp_path):
    (tmp_path / "box.ply").write_bytes(trimesh.creation.box().export(file_type="ply", encoding="ascii")[:-24])
    with pytest.raises(ViewsphereError, match="cut short"):
        load_mesh(tmp_path / "box.ply")


def test_a_16_bit_texture_keeps_its_grey(tmp_path):
    path = saved(poster(), tmp_path / "poster.obj")
    Image.new("I;16", (4, 4), 100 * 257).save(next(tmp_path.glob("*.png")))
    assert (load_mesh(path).parts[0].texture == 100).all()


@pytest.mark.parametrize("prefix", ["C:\\work\\", "-s 1 1 1 -clamp on "])
@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_text("not a picture")])
def test_a_texture_is_found_as_exporters_name_it_and_reported_when_lost(tmp_path, prefix, spoil):
    path = saved(poster(), tmp_path / "poster.obj")
    material, texture = next(tmp_path.glob("*.mtl")), next(tmp_path.glob("*.png"))
    material.write_text(material.read_text().replace(texture.name, prefix + texture.name))
    assert load_mesh(path).parts[0].texture.shape == (16, 16, 3)
    assert load_mesh(path).notes == []
    spoil(texture)
    (note,) = load_mesh(path).notes
    assert texture.name in note


def test_a_scene_places_each_part_with_its_own_material(tmp_path):
    scene = trimesh.Scene()
    scene.add_geometry(poster(), transform=trimesh.transformations.translation_matrix((0, 2, 0)))
    ball = trimesh.creation.icosphere(2, 0.5)
    material = trimesh.visual.material.PBRMaterial(baseColorFactor=(255, 0, 255, 255))
    ball.visual = trimesh.visual.TextureVisuals(material=material)
    scene.add_geometry(ball, transform=trimesh.transformations.translation_matrix((0, 0.5, 0.5)))
    mesh = load_mesh(saved(scene, tmp_path / "scene.glb"), up="z")
    assert mesh.frame.centre == pytest.approx((0, 1.5, 0.5))
    picture = Renderer(mesh, 64).render((0, 0, 0))
    assert [hue(picture, *at) for at in ((12, 32), (46, 27), (55, 36))] == [
        (255, 0, 255),
        (255, 0, 0),
        (255, 255, 0),
    ]
    assert picture[32, 32, 3] == 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("part.step", "ISO-10303-21;", "Export STL"),
        ("part.glb", "not a mesh", "cannot be read"),
        ("part.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\n", "no triangles"),
        ("part.stl", "", "no triangles"),
        ("part.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "no area"),
        ("part.obj", "v 0 0 0\nv 1 0 0\nv nan 1 0\nf 1 2 3\n", "not finite"),
        ("part.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", "cannot be read"),
    ],
)
def test_bad_meshes_are_refused_by_name_and_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    assert is_mesh(name)
    with pytest.raises(ViewsphereError, match=f"{name}.*{message}"):
        load_mesh(tmp_path / name)


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_TRIANGLES", "12 triangles"), ("MAX_FILE_BYTES", "at most")]
)
def test_meshes_past_a_limit_are_refused(box_path, monkeypatch, limit, message):
    monkeypatch.setattr(mesh_module, limit, 11)
    with pytest.raises(ViewsphereError, match=message):
        load_mesh(box_path)


@pytest.mark.parametrize(
    "options", [{"views": 0}, {"views": 10**6}, {"size": 4}, {"size": 10**5}, {"up": "x"}]
)
def test_bad_options_write_nothing(box_path, tmp_path, options):
    with pytest.raises(ViewsphereError):
        write_views(box_path, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("full_sphere", [False, True])
def test_the_table_labels_its_pictures(box_path, box_renderer, tmp_path, full_sphere):
    write_views(box_path, tmp_path, views=10, size=64, full_sphere=full_sphere)
    rows = list(csv.DictReader((tmp_path / "views.csv").read_text().splitlines()))
    assert [row["object"] for row in rows] == ["box"] * 10
    assert sum(float(row["elevation"]) < 0 for row in rows) == 5 * full_sphere
    for row in rows:
        expected = box_renderer.render((float(row["azimuth"]), float(row["elevation"]), 0))
        assert np.array_equal(Image.open(tmp_path / row["image"]), expected)


@pytest.mark.parametrize("name", ["views.csv", "view_0002.png"])
def test_only_our_own_files_are_replaced(box_path, tmp_path, name):
    write_views(box_path, tmp_path, views=3, size=16)
    write_views(box_path, tmp_path, views=4, size=16)
    (tmp_path / name).write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ViewsphereError, match=f"{name} is in the way"):
        write_views(box_path, tmp_path, views=5, size=32)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_interrupted_render_leaves_no_table_and_can_be_repeated(box_path, tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    write_views(box_path, tmp_path, views=3, size=16)
    with pytest.raises(KeyboardInterrupt):
        write_views(box_path, tmp_path, views=4, size=16, advance=interrupt)
    assert not (tmp_path / "views.csv").exists()
    write_views(box_path, tmp_path, views=4, size=16)
    assert len((tmp_path / "views.csv").read_text().splitlines()) == 5


def test_a_mesh_source_has_views_all_round_in_the_meshs_own_units(box_path):
    collection = read_mesh(box_path)
    facts = collection.facts["box"]
    assert facts.rendered
    assert facts.frame.centre == pytest.approx((100, -50, 7))
    assert min(view.pose.elevation for view in collection.views) < -80
    for view in collection.views[::37]:
        rotation, translation = facts.frame.transform(view.pose, np.array([0, 0, 1.0]), view.position[2])
        for normal, colour in SIDES.items():
            if (rotation @ normal)[2] < -0.5:
                middle = np.add((100, -50, 7), np.multiply(normal, (10, 15, 20)))
                assert (
                    hue(view.shot.image, *view.shot.camera.project(rotation @ middle + translation)) == colour
                )


@pytest.mark.parametrize("name", [*demo.TOYS, demo.STRANGER])
def test_the_shipped_toys_are_what_the_script_renders(toy_meshes, name):
    pictures, poses = demo.toy_views(name, "test")
    fresh = Renderer(load_mesh(toy_meshes[name]), demo.SIZE).render(poses[5]).astype(int)
    assert np.abs(fresh - pictures[5])[..., 3].mean() < 0.1
    assert np.abs(fresh - pictures[5])[fresh[..., 3] == 255].mean() < 6


def test_the_demo_unpacks_unseen_views_and_a_stranger(tmp_path):
    train, test = (list(csv.DictReader(path.read_text().splitlines())) for path in demo.unpack(tmp_path))
    assert {row["object"] for row in test} - {row["object"] for row in train} == {demo.STRANGER}
    assert not {row["azimuth"] for row in test} & {row["azimuth"] for row in train}
    pictures, poses = demo.toy_views(train[-1]["object"])
    assert np.array_equal(Image.open(tmp_path / train[-1]["image"]), pictures[-1])
    assert float(train[-1]["azimuth"]) == poses[-1, 0]


def test_a_name_that_looks_like_a_formula_stays_text(tmp_path):
    write_views(saved(painted_box(), tmp_path / "=1+1.stl"), tmp_path / "out", views=2, size=16)
    table = tmp_path / "out" / "views.csv"
    assert next(csv.DictReader(table.read_text().splitlines()))["object"] == '="=1+1"'
    assert list(read_sources([table]).facts) == ["=1+1"]
