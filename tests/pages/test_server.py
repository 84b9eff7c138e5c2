import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor, as_completed
from http.client import HTTPConnection

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from scripted import Script, entry, says

from viewsphere.errors import ViewsphereError
from viewsphere.server import app, serve, upload


def client_of(model, **options):
    return TestClient(app.create_app(model, **options), "http://localhost:8000")


@pytest.fixture(scope="module")
def client(toy_model):
    with client_of(toy_model) as client:
        yield client


def refused(response, status, words):
    assert (response.status_code, words in response.json()["detail"]) == (status, True), response.text


@pytest.mark.parametrize("claimed", ["image/png", "application/x-www-form-urlencoded", "text/plain"])
def test_a_body_gets_the_answer_that_python_gives(client, toy_model, png, claimed):
    answers = client.post("/predict", content=png("duck"), headers={"Content-Type": claimed}).json()
    assert answers == [toy_model.predict(png("duck")).to_dict()]
    assert answers[0]["object"] == "duck"


@pytest.mark.parametrize("field", ["image", "file"])
def test_a_form_gets_the_same_answer_under_its_file_name(client, png, field):
    [plain] = client.post("/predict", content=png("plane")).json()
    response = client.post("/predict", files={field: ("../plane.png", png("plane"))})
    assert response.json() == [plain | {"image": "../plane.png"}]


def test_options_and_further_pictures_reach_the_model(png):
    seen = []

    class Spy(Script):
        def answer(self, picture, query, entries):
            seen.append((picture, query))
            return [says("cup", 0.6)]

    black, mask = np.zeros((8, 8, 3), np.uint8), np.eye(8, dtype=np.uint8)
    with client_of(Spy({"cup": entry()}).model) as client:
        client.post(
            "/predict?all&closed-set=true&object=cup",
            data={"box": "1,2,3,4", "camera": "50,60,4,4", "min_confidence": ""},
            files={"image": png(black), "mask": png(mask), "background": png(black + 9)},
        )
        assert client.post("/predict", content=png(black)).json()[0]["object"] == "cup"
        assert client.post("/predict?min_confidence=0.7", content=png(black)).json()[0]["object"] is None
    picture, query = seen[0]
    assert (query.everything, query.closed_set, query.object) == (True, True, "cup")
    assert (picture.box, picture.camera) == ((1, 2, 3, 4), (50, 60, 4, 4))
    assert (picture.mask == 255 * mask).all()
    assert (query.background.pixels == 9).all()


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("object=teapot", "teapot"),
        ("box=1,2,3", "box"),
        ("box=900,900,5,5", "outside"),
        ("camera=0,0,0,0", "camera"),
        ("min_confidence=2", "0 to 1"),
        ("min_confidence=nan", "0 to 1"),
        ("closed_set=maybe", "closed_set"),
        ("closedset=1", "no option"),
    ],
)
def test_a_bad_option_is_named(client, png, query, words):
    refused(client.post(f"/predict?{query}", content=png("duck")), 400, words)


def test_a_bad_picture_is_a_400(client, png):
    refused(client.post("/predict"), 400, "no picture")
    refused(client.post("/predict", content=png("duck")[:300]), 400, "cut short")
    refused(client.post("/predict", files={"image": png("duck"), "background": b"text"}), 400, "background")
    refused(
        client.post("/predict", files=[("image", png("duck")), ("image", png("plane"))]), 400, "one picture"
    )


@given(
    st.binary(max_size=200),
    st.sampled_from(["image/png", "multipart/form-data", "multipart/form-data; boundary=b"]),
)
def test_any_junk_is_a_400(client, junk, claimed):
    for body in junk, b"--b\r\n" + junk, b'--b\r\nContent-Disposition: form-data; name="box"\r\n\r\n' + junk:
        assert client.post("/predict", content=body, headers={"Content-Type": claimed}).status_code == 400


def test_a_path_that_a_client_names_is_not_read(client, png, tmp_path):
    path = tmp_path / "duck.png"
    path.write_bytes(png("duck"))
    refused(client.post("/predict", content=str(path)), 400, "is not a PNG")
    refused(client.post("/predict", files={"image": (None, str(path))}), 400, "no picture")
    refused(client.post("/predict", files={"image": (str(path), b"")}), 400, "no picture")
    for name in "mask", "background":
        refused(client.post("/predict", params={name: str(path)}, content=png("duck")), 400, "opens no path")


def test_a_picture_of_too_many_pixels_is_a_413(client, png):
    small = png("duck")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + small[24:29]
    huge = small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    refused(client.post("/predict", content=huge), 413, "megapixels")


def test_a_body_past_the_limit_is_a_413_however_it_is_sent(served, toy_model, png, monkeypatch):
    monkeypatch.setattr(upload, "MAX_BODY_BYTES", 100_000)
    monkeypatch.setattr(upload, "MAX_HELD_BYTES", 1_000_000)
    with httpx.Client(base_url=served(toy_model), trust_env=False) as client:
        for _ in range(10):
            refused(client.post("/predict", content=iter([bytes(60_000)] * 4)), 413, "limit")
        refused(client.post("/predict", content=bytes(3_000_000)), 413, "limit")
        refused(client.post("/predict", files={"image": bytes(200_000)}), 413, "limit")
        assert client.post("/predict", content=png("duck")).status_code == 200


@pytest.mark.parametrize(("token", "status"), [(None, 413), ("sesame", 401)])
def test_a_refusal_reaches_a_client_that_sends_everything_first(
    served, toy_model, monkeypatch, token, status
):
    monkeypatch.setattr(upload, "MAX_BODY_BYTES", 100_000)
    connection = HTTPConnection(served(toy_model, token=token).removeprefix("http://"), timeout=30)
    connection.request("POST", "/predict", bytes(30_000_000), {"Connection": "close"})
    assert connection.getresponse().status == status
    connection.close()


def test_too_many_bytes_at_once_are_a_503(client, png, monkeypatch):
    monkeypatch.setattr(upload, "MAX_HELD_BYTES", 1000)
    refused(client.post("/predict", content=png("duck")), 503, "overloaded")


def test_a_full_queue_is_a_503_and_then_drains(png, monkeypatch):
    release, picture = threading.Event(), png(np.zeros((8, 8, 3), np.uint8))

    class Slow(Script):
        def answer(self, picture, query, entries):
            release.wait(30)
            return [says("cup")]

    monkeypatch.setattr(app, "MAX_WAITING", 5)
    with client_of(Slow({"cup": entry()}).model) as client, ThreadPoolExecutor(6) as pool:
        responses = as_completed([pool.submit(client.post, "/predict", content=picture) for _ in range(6)])
        first = next(responses).result()
        healthy = client.get("/health")
        release.set()
        refused(first, 503, "overloaded")
        assert (first.headers["Retry-After"], healthy.json()) == ("1", {"status": "ok"})
        assert [response.result().status_code for response in responses] == [200] * 5
        assert client.post("/predict", content=picture).status_code == 200


def test_a_stalled_upload_is_given_up(served, toy_model, monkeypatch):
    monkeypatch.setattr(upload, "STALL_SECONDS", 0.05)
    connection = HTTPConnection(served(toy_model).removeprefix("http://"), timeout=30)
    connection.request("POST", "/predict", b"half", {"Content-Length": "8"})
    assert connection.getresponse().status == 408
    connection.close()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "LOCALHOST"}, 200),
        ({"Host": "elsewhere.test"}, 403),
        ({"Host": "localhost.elsewhere.test:8000", "Origin": "http://localhost.elsewhere.test:8000"}, 403),
        ({"Host": "[bad"}, 403),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Origin": "http://localhost:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_loopback_answers_only_its_own_host_and_origin(client, png, headers, status):
    assert client.post("/predict", content=png("duck"), headers=headers).status_code == status
    assert client.get("/", headers=headers).status_code == status


def test_a_token_guards_all_that_tells_of_the_model(toy_model, png):
    with client_of(toy_model, token="sesame", local_name=None) as client:
        for given_token, status in (
            ("", 401),
            ("Bearer sesam", 401),
            ("Basic sesame", 401),
            ("Bearer sesame", 200),
        ):
            headers = {"Authorization": given_token, "Host": "robot.test"}
            assert client.post("/predict", content=png("duck"), headers=headers).status_code == status
            assert client.get("/objects", headers=headers).status_code == status
        for path in "/", "/health", "/docs", "/openapi.json":
            assert "duck" not in client.get(path).raise_for_status().text


def test_the_description_lists_the_options_and_the_fields(client, png):
    description = client.get("/openapi.json").json()
    names = {parameter["name"] for parameter in description["paths"]["/predict"]["post"]["parameters"]}
    assert names == {"object", "closed_set", "all", "min_confidence", "box", "camera"}
    [answer] = client.post("/predict", content=png("duck")).json()
    assert description["components"]["schemas"]["Prediction"]["properties"].keys() == answer.keys()


def test_an_open_address_is_refused_without_a_token(toy_model, monkeypatch):
    monkeypatch.setenv("VIEWSPHERE_TOKEN", " ")
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would have listened"))
    with pytest.raises(ViewsphereError, match="VIEWSPHERE_TOKEN"):
        serve(toy_model, "0.0.0.0", 0)


def test_a_taken_port_is_a_message(toy_model):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(ViewsphereError, match="Cannot listen"),
    ):
        serve(toy_model, "127.0.0.1", taken.getsockname()[1])


def test_the_command_serves_with_its_token_and_ends_quietly(toy_model, png, tmp_path):
    toy_model.save(tmp_path / "toys.model")
    command = [sys.executable, "-m", "viewsphere", "serve", tmp_path / "toys.model", "--port", "0"]
    environment = os.environ | {"VIEWSPHERE_TOKEN": "sesame"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            greeting = process.stderr.readline()
            assert greeting.startswith("Serving at http://127.0.0.1:"), greeting
            address = greeting.split()[2]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                assert client.post("/predict", content=png("duck")).status_code == 401
                client.headers["Authorization"] = "Bearer sesame"
                assert client.post("/predict", content=png("duck")).json()[0]["object"] == "duck"
                assert client.get("/health", headers={"Host": "elsewhere.test"}).status_code == 403
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=60)[1]
        finally:
            process.kill()
