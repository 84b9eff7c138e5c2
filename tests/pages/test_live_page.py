import numpy as np
import pytest
from playwright.sync_api import expect
from scripted import RING, Script, entry, says

from viewsphere.geometry.poses import Pose

expect.set_options(timeout=30_000)
DROP = """bytes => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.png"));
  document.querySelector("#stage").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


class Fixed(Script):
    """Gives all its answers, whatever the picture."""

    def answer(self, picture, query, entries):
        self.asked.append((picture, query))
        return self.answers if query.everything else self.answers[:1]


@pytest.fixture
def fixed():
    cup = says("cup", 0.97, (90, 0, 0), radius=8, alternatives=[(Pose(270), 0.2)])
    return Fixed({"cup": entry(), "box": entry()}, answers=[cup, says("box", 0.2)])


def choose(page, content):
    page.set_input_files("#file", {"name": "picture.png", "mimeType": "image/png", "buffer": content})


def numbers(locator, *names):
    return np.array([float(locator.get_attribute(name)) for name in names])


def test_a_dropped_picture_is_answered_and_a_name_stays_text(served, page, toy_model, png, markup):
    page.goto(served(toy_model))
    expect(page.locator("#objects figcaption")).to_have_text(["duck", "plane", markup])
    page.evaluate(DROP, list(png("robot")))
    expected = toy_model.predict(png("robot"))
    expect(page.locator("#answers .name")).to_have_text(markup)
    expect(page.locator("#overlay .name")).to_contain_text(markup)
    assert float(page.locator(".angles b").first.text_content()[:-1]) == pytest.approx(
        expected.azimuth, abs=0.06
    )
    zoom = page.locator("#picture").bounding_box()["width"] / 128
    drawn = numbers(page.locator("#overlay rect"), "x", "y", "width", "height")
    assert drawn / zoom == pytest.approx(expected.box, abs=0.5)
    assert page.locator("script").count() == 1
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_axes_and_the_sphere_show_the_pose(served, page, fixed, png):
    page.goto(served(fixed.model))
    expect(page.locator("#catalogue")).to_be_visible()
    choose(page, png("duck"))
    expect(page.locator(".confidence")).to_have_text("97% sure")
    # From +Y, the object's X points left, its Y at the camera, and its Z up.
    for axis, direction in enumerate([(-1, 0), (0, 0), (0, -1)]):
        line = page.locator(f"#overlay .axis{axis} line").last
        assert np.sign((numbers(line, "x2", "y2") - numbers(line, "x1", "y1")).round()).tolist() == list(
            direction
        )
    answer = numbers(page.locator("#globe .answer"), "cx", "cy")
    along_y = numbers(page.locator("#globe .axis1 line"), "x2", "y2")
    assert answer / np.linalg.norm(answer) == pytest.approx(along_y / np.linalg.norm(along_y))
    assert numbers(page.locator("#globe .alternative.far"), "cx", "cy") == pytest.approx(-answer)
    assert page.locator("#globe .trained").count() == len(RING)

    page.check("#all")
    expect(page.locator("#answers .name")).to_have_text(["cup", "Unknown object"])
    page.locator(".result").last.click()
    expect(page.locator("#globe .answer")).to_have_count(0)


def test_a_dragged_box_is_sent_in_the_pictures_pixels(served, page, fixed, png):
    page.goto(served(fixed.model))
    choose(page, png("duck"))
    expect(page.locator("#frame")).to_be_visible()
    left, top, width, height = page.locator("#frame").bounding_box().values()
    page.mouse.move(left + width / 4, top + height / 2)
    page.mouse.down()
    page.mouse.move(left + width / 2, top + height / 8)
    with page.expect_response("**/predict"):
        page.mouse.up()
    assert fixed.asked[-1][0].box == (32, 16, 32, 48)


def test_a_bad_file_shows_the_cause_and_no_stale_answer(served, page, fixed, png):
    page.goto(served(fixed.model))
    choose(page, png("duck"))
    expect(page.locator(".result")).to_have_count(1)
    choose(page, b"no picture")
    expect(page.get_by_role("alert")).to_contain_text("is not a PNG")
    expect(page.locator(".result")).to_have_count(0)


def test_the_webcam_sends_frames_until_it_is_stopped(served, page, fixed):
    page.goto(served(fixed.model))
    page.click("#webcam")
    expect(page.locator("#answers .name")).to_have_text("cup")
    page.click("#background")
    expect(page.locator("#background")).to_contain_text("Forget")
    for _ in range(2):
        page.wait_for_event("response")
    picture, query = fixed.asked[-1]
    assert picture.pixels.shape == query.background.pixels.shape == (480, 640, 3)
    page.click("#webcam")
    expect(page.locator("#webcam")).to_have_text("Use the webcam")
    count = len(fixed.asked)
    page.wait_for_timeout(500)
    assert len(fixed.asked) <= count + 1


def test_the_page_asks_for_the_token(served, page, fixed, png):
    page.goto(served(fixed.model, token="sesame"))
    choose(page, png("duck"))
    page.fill("#token", "barley")
    page.press("#token", "Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this server's token")
    page.fill("#token", "sesame")
    page.press("#token", "Enter")
    expect(page.locator("#answers .name")).to_have_text("cup")
    expect(page.locator("#login")).to_be_hidden()


def test_the_api_page_loads_from_this_server_alone(served, page, fixed):
    page.goto(served(fixed.model) + "/docs")
    page.get_by_text("/predict").click()
    expect(page.get_by_text("min_confidence")).to_be_visible()
