import base64
import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from scripted import RING, Script, entry, says

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.sphere import spread_poses
from viewsphere.report import pictures, sphere, write_report
from viewsphere.report.scale import Scale

NO_ANGLES = [(np.nan,) * 3] * 4
LAYOUTS = {
    "ring": RING,
    "hemisphere": spread_poses(40).tolist(),
    "sphere": spread_poses(40, -90, 90).tolist(),
    "underside": spread_poses(20, -90, -40).tolist(),
    "no angles": NO_ANGLES,
}


def report(script, folder):
    write_report(script.model, script.evaluate(), folder / "report.html")
    return folder / "report.html"


def points(path):
    return np.array(re.findall(r"M(-?[\d.]+) (-?[\d.]+)", path), dtype=float).reshape(-1, 2)


def test_a_view_is_drawn_at_its_true_direction_in_the_colour_of_its_error():
    script = Script({"cup": entry([(0, 0, 0), (0, 90, 0)])})
    script.add("cup", (90, 0), says("cup", 1, (90.5, 0))).add("cup", (180, 30), says("cup", 1, (180, 60)))
    cases = script.add("cup", (270, 0), says("cup", 0.1)).evaluate().cases
    [panel] = sphere.panels(cases, script.entries["cup"].gallery.poses, Scale((0, 1, 2, 5, 10, 20, 180)))
    radius = sphere.RADIUS
    assert points(panel.marks[0]) == pytest.approx(np.array([[radius, 0]]))
    # Half of a hemisphere's area lies above 30 degrees.
    assert points(panel.marks[5]) == pytest.approx(np.array([[0, -radius / np.sqrt(2)]]), abs=0.1)
    assert points(panel.training) == pytest.approx(np.array([[0, 0], [0, radius]]))
    assert points(panel.misses) == pytest.approx(np.array([[-radius, 0]]), abs=4)


def test_a_worst_case_stands_beside_the_training_views_nearest_its_answer_and_its_label():
    script = Script({"cup": entry()}).add("cup", (65,), says("cup", 1, (235,)))
    tiles = pictures.case_tiles(script.evaluate().mistakes.misposed[0], script.entries)
    assert [tile.caption for tile in tiles] == ["Picture", "Crop seen", "Near answer", "Near label"]
    decoded = [Image.open(io.BytesIO(base64.b64decode(tile.source.partition(",")[2]))) for tile in tiles]
    assert [np.mean(picture) for picture in decoded[1:]] == pytest.approx([0, 80, 20], abs=1)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("outcome", ["right", "rejected", "empty", "stranger", "unlabelled"])
def test_every_layout_and_outcome_gives_a_whole_page(layout, outcome, tmp_path):
    poses = LAYOUTS[layout]
    script = Script({"cup": entry(poses)})
    for pose in poses[:3]:
        answer = None if poses is NO_ANGLES else pose
        sighting = None if outcome == "empty" else says("cup", 0.2 if outcome == "rejected" else 1, answer)
        script.add(
            "cat" if outcome == "stranger" else "cup", None if outcome == "unlabelled" else answer, sighting
        )
    text = re.sub(r"data:[^\"]*", "", report(script, tmp_path).read_text(encoding="utf-8"))
    drawn = poses is not NO_ANGLES and outcome not in ("stranger", "unlabelled")
    assert text.count("Pose error by viewpoint") == drawn * (2 if layout in ("sphere", "underside") else 1)
    assert not re.search(r"\b(nan|inf)\b|>None<", text)


def test_a_hundred_objects_with_detailed_pictures_stay_under_ten_megabytes(tmp_path):
    generator = np.random.default_rng(0)
    noisy = entry(spread_poses(150))
    noisy.gallery.crops[:] = generator.integers(0, 256, noisy.gallery.crops.shape)
    script = Script({f"part {index}": noisy for index in range(100)})
    for name in script.entries:
        for pose in spread_poses(30).tolist():
            script.add(name, pose, says(name, 1, (pose[0] + generator.normal(), pose[1])))
    assert report(script, tmp_path).stat().st_size < 10e6


def test_only_an_earlier_report_is_replaced(tmp_path):
    script = Script({"cup\udcff": entry()}).add("cup\udcff", (0,), says("cup\udcff", 1, (1,)))
    first = report(script, tmp_path).read_bytes()
    assert report(script.add("cat", None, None), tmp_path).read_bytes() != first
    (tmp_path / "report.html").write_text("<html>my notes</html>")
    with pytest.raises(ViewsphereError, match="not a viewsphere report"):
        report(script, tmp_path)
    assert (tmp_path / "report.html").read_text() == "<html>my notes</html>"


@pytest.fixture
def opened(page, markup, tmp_path):
    errors = {"part 10": 2, "part 9": 30, markup: 11, **{f"spare {index}": 1 for index in range(10)}}
    script = Script({name: entry() for name in errors})
    for name, error in errors.items():
        script.add(name, (0,), says(name, 0.9, (error,), radius=5))
    script.add("cat", None, says(markup, 0.8))
    script.collection.problems.append(markup)
    script.collection.notes.append(markup)
    page.goto(report(script, tmp_path).as_uri())
    return page


def test_the_page_shows_the_figures_and_names_stay_text(opened, markup):
    expect(opened.locator(".figures .value").first).to_have_text("92.9%")
    for place in "#objects .name", ".pair .name", "#chooser option", ".notice span", ".notice li":
        assert markup in opened.locator(place).all_text_contents()
    assert opened.locator("script").count() == 1
    assert opened.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_the_table_sorts_and_filters(opened, markup):
    names = opened.locator("#objects tbody tr:visible .name")
    by_error = opened.get_by_role("button", name="Mean error")
    by_error.click()
    assert names.all_text_contents()[-4:] == ["part 10", markup, "part 9", "cat"]
    by_error.click()
    assert names.all_text_contents()[:3] == ["part 9", markup, "part 10"]
    assert names.last.text_content() == "cat"
    opened.get_by_role("button", name="Object").click()
    opened.locator("#filter").fill("PART")
    assert names.all_text_contents() == ["part 9", "part 10"]


def test_each_objects_sphere_can_be_chosen(opened):
    shown = opened.locator("#sphere .globe:visible")
    expect(shown).to_contain_text("30.0°")
    opened.locator("#chooser").select_option(index=1)
    expect(shown).to_contain_text("11.0°")
    opened.get_by_role("link", name="part 10").click()
    expect(shown).to_contain_text("2.00°")


def test_the_page_fits_a_phone(opened):
    opened.set_viewport_size({"width": 360, "height": 740})
    assert opened.evaluate("document.documentElement.scrollWidth") == 360
