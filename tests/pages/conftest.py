import contextlib
import io
import shutil
import socket
import threading

import numpy as np
import pytest
import uvicorn
from PIL import Image
from playwright.sync_api import sync_playwright

import viewsphere
from viewsphere import demo
from viewsphere.server.app import create_app


@pytest.fixture(scope="session")
def markup():
    """An object's name that would run, or break out of its place, in a page that did not treat it as text."""
    return "<script>window.ran=1</script>\"'><img src=x onerror=window.ran=1>&amp;"


@pytest.fixture(scope="session")
def toy_model(markup):
    """The duck, the plane, and the robot under the name `markup`."""
    views = []
    for toy, name in ("duck", "duck"), ("plane", "plane"), ("robot", markup):
        pictures, poses = demo.toy_views(toy)
        views.append(
            viewsphere.Views(
                pictures, objects=[name] * len(poses), azimuth=poses[:, 0], elevation=poses[:, 1]
            )
        )
    return viewsphere.train(*views, method="paper", jobs=1)


@pytest.fixture(scope="session")
def png():
    """Encodes an array, or an unseen view of a toy."""

    def encode(picture, index=3):
        pixels = (
            demo.toy_views(picture, "test")[0][index] if isinstance(picture, str) else np.asarray(picture)
        )
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "PNG")
        return file.getvalue()

    return encode


@pytest.fixture
def served():
    """Starts a real server for a model on a free loopback port, and gives its address."""
    with contextlib.ExitStack() as stack:

        def start(model, **options):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(create_app(model, **options), log_config=None, ws="none"))
            thread = threading.Thread(target=server.run, args=([listener],))
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return address

        yield start


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlive the module."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("install chromium to test the pages in a browser")
    flags = [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    """Fails the test if a script throws, injected markup runs, or anything is asked of another machine."""
    page, faults, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    ran = page.evaluate("window.ran")
    page.close()
    assert (faults, ran) == ([], None)
    assert [url for url in requests if not url.startswith(("file:", "data:", "http://127.0.0.1:"))] == []
