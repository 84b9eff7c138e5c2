"""Photograph the report and the live page for the manual, on the demo's toys.

    python scripts/make_screenshots.py [--method auto|paper]

It needs the extra `test`, and chromium on the PATH.
"""

import argparse
import io
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

import viewsphere
from viewsphere import demo
from viewsphere.report import write_report

IMAGES = Path(__file__).parents[1] / "docs" / "images"
#: Toy, unseen view, corner and side in a 640 x 480 frame.
SCENE = (
    ("plane", 5, (30, 50), 250),
    ("duck", 2, (380, 40), 200),
    ("tugboat", 3, (230, 260), 210),
    (demo.STRANGER, 2, (470, 290), 150),
)


def frame() -> Image.Image:
    picture = Image.new("RGBA", (640, 480), (38, 46, 58))
    for name, index, corner, side in SCENE:
        toy = Image.fromarray(demo.toy_views(name, "test")[0][index])
        picture.alpha_composite(toy.resize((side, side), Image.Resampling.LANCZOS), corner)
    return picture.convert("RGB")


def photograph(page: Page, last: str, name: str) -> None:
    """The page down to the end of one element."""
    box = page.locator(last).bounding_box()
    clip = {"x": 0, "y": 0, "width": page.viewport_size["width"], "height": box["y"] + box["height"] + 12}
    Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True))).save(IMAGES / name, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="auto")
    method = parser.parse_args().method
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        folder = Path(temporary)
        training, test = demo.unpack(folder)
        model = viewsphere.train(training, method=method)
        model.save(folder / "toys.vsm")
        write_report(model, model.evaluate(test), folder / "report.html")
        frame().save(folder / "frame.png")

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1180, "height": 800})
        page.goto((folder / "report.html").as_uri())
        photograph(page, "#sphere", "report.png")

        command = [sys.executable, "-m", "viewsphere", "serve", folder / "toys.vsm", "--port", "0"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                page.goto(re.search(r"http://\S+", server.stderr.readline())[0])
                page.wait_for_selector("#objects img")
                page.check("#all")
                page.set_input_files("#file", folder / "frame.png")
                page.wait_for_selector(".result")
                photograph(page, "main > .card:first-child", "live-page.png")
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
