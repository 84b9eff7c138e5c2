"""The routes."""

import asyncio
import functools
import json
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib import metadata, resources
from typing import TYPE_CHECKING, Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.decode import open_picture
from viewsphere.imaging.levels import TooLargeError
from viewsphere.options import parse_box, parse_camera
from viewsphere.report.pictures import portrait, training_poses
from viewsphere.server import schema
from viewsphere.server.guard import Guard
from viewsphere.server.linger import Linger
from viewsphere.server.upload import Intake, Upload, busy, read_upload
from viewsphere.sources.views import Shot

if TYPE_CHECKING:
    from viewsphere.model import Model

#: Pictures that are answered at once. More would only contend for the interpreter, and each may be huge.
THREADS = 4
#: Pictures that may be waiting or being answered.
MAX_WAITING = 128
#: The page loads nothing from elsewhere, runs no inline script, and cannot be framed to borrow the webcam.
PAGE_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"


def create_app(model: "Model", *, token: str | None = None, local_name: str | None = "localhost") -> FastAPI:
    """The ASGI application. With a `local_name`, only requests to that name or to loopback are answered."""
    intake, threads = Intake(), ThreadPoolExecutor(THREADS)
    waiting = 0

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with threads:
            yield

    app = FastAPIOffline(
        lifespan=lifespan,
        title="viewsphere",
        summary="Which object a picture shows, and from where it is seen.",
        version=metadata.version("viewsphere"),
        redoc_url=None,
        # Otherwise the page would ask swagger.io for a badge.
        swagger_ui_parameters={"validatorUrl": None},
    )
    app.add_middleware(Guard, token=token, local_name=local_name)
    app.add_middleware(Linger)
    # `Guard` does the checking. This only puts the token in the OpenAPI description.
    secured = [] if token is None else [Depends(HTTPBearer(auto_error=False))]

    @app.post("/predict", dependencies=secured, responses=schema.RESPONSES, openapi_extra=schema.REQUEST)
    async def predict(request: Request) -> Response:
        """Name the object in a picture, and give its pose."""
        nonlocal waiting
        with intake.metered(request) as metered:
            upload = await read_upload(metered)
            if waiting >= MAX_WAITING:
                raise busy(f"{waiting} pictures are waiting")
            waiting += 1
            try:
                status, content = await asyncio.get_running_loop().run_in_executor(
                    threads, _answer, model, upload
                )
            finally:
                waiting -= 1
        return _json(content, status)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Say that the server is up. It needs no token."""
        return {"status": "ok"}

    @app.get("/objects", dependencies=secured)
    def objects() -> Response:
        """List the trained objects: `name`, a small `picture`, and the training `viewpoints`."""
        return _json(
            [
                {
                    "name": name,
                    "picture": portrait(entry),
                    "viewpoints": training_poses(entry)[:, :2].round(1).tolist(),
                }
                for name, entry in model.entries.items()
            ]
        )

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        headers = {"Content-Security-Policy": PAGE_POLICY}
        return Response(_resource("server/static/index.html"), headers=headers, media_type="text/html")

    @app.get("/theme.css", include_in_schema=False)
    def theme() -> Response:
        return Response(_resource("report/templates/theme.css"), media_type="text/css")

    app.mount("/static", StaticFiles(packages=[("viewsphere.server", "static")]))
    return app


def _answer(model: "Model", upload: Upload) -> tuple[int, Any]:
    """The status and content of the response."""
    options, files = upload.options, upload.files
    try:
        predictor = model.predictor(
            object=options.object,
            closed_set=options.closed_set,
            min_confidence=options.min_confidence,
            everything=options.all,
            background=files.get("background") or None,
        )
        box, camera = parse_box(options.box), parse_camera(options.camera)
        shot = Shot(files["image"], upload.name, mask=files.get("mask") or None, box=box, camera=camera)
        predictions = predictor.predict(shot)
        fault = predictions[0].error
    except ViewsphereError as error:
        fault = str(error)
    if fault is not None:
        return 413 if any(map(_is_too_large, files.values())) else 400, {"detail": fault}
    return 200, [prediction.to_dict() for prediction in predictions]


def _is_too_large(picture: bytes) -> bool:
    try:
        open_picture(picture)
    except ViewsphereError as error:
        return isinstance(error, TooLargeError)
    return False


def _json(content: Any, status: int = 200) -> Response:
    """Skips FastAPI's slow encoder. Escaping to ASCII also carries names that are not valid text."""
    return Response(json.dumps(content, allow_nan=False), status, media_type="application/json")


@functools.cache
def _resource(path: str) -> bytes:
    return resources.files("viewsphere").joinpath(path).read_bytes()
