"""Reading a request's pictures and options, within limits."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import Message

#: Above what a 200-megapixel JPEG takes.
MAX_BODY_BYTES = 100_000_000
#: Of all the requests that are being received or answered.
MAX_HELD_BYTES = 400_000_000
#: An upload that sends nothing for this long is given up, so that it does not hold its share for ever.
STALL_SECONDS = 30.0
FILES = {"image": "The picture.", "mask": "Non-zero on the object.", "background": "The empty scene."}


class Options(BaseModel):
    """Given in the query, or as fields of a multipart form."""

    model_config = ConfigDict(extra="forbid")

    object: str | None = Field(None, description="The trained object that the picture is known to show.")
    closed_set: bool = Field(False, description="The picture shows a trained object: never answer unknown.")
    all: bool = Field(False, description="Answer for each separate object, not only the most prominent.")
    min_confidence: float = Field(0.5, description="From 0 to 1. Below this, the answer is unknown.")
    box: str | None = Field(None, description="`x,y,width,height` round the object, in pixels.")
    camera: str | None = Field(None, description="`fx,fy,cx,cy` in pixels.")


@dataclass(frozen=True)
class Upload:
    """Pictures are bytes, never text, so nothing that a client sends can be taken for a path."""

    #: By the keys of `FILES`.
    files: dict[str, bytes]
    options: Options
    #: The picture's file name, which is only echoed.
    name: str | None = None


def busy(cause: str) -> HTTPException:
    return HTTPException(503, f"The server is overloaded: {cause}. Try again shortly.", {"Retry-After": "1"})


class Intake:
    """Counts the bytes that requests hold in memory. Only the event loop's thread may use it."""

    def __init__(self) -> None:
        self.held = 0

    @contextmanager
    def metered(self, request: Request) -> Iterator[Request]:
        """The same request, refused as soon as its body passes a limit. Its bytes count until the end."""
        _check_length(int(request.headers.get("content-length", 0)))
        size = 0

        async def receive() -> Message:
            nonlocal size
            async with asyncio.timeout(STALL_SECONDS):
                message = await request.receive()
            count = len(message.get("body", b""))
            size += count
            self.held += count
            _check_length(size)
            if self.held > MAX_HELD_BYTES:
                raise busy("too many large uploads are under way")
            return message

        try:
            yield Request(request.scope, receive)
        finally:
            self.held -= size


def _check_length(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"The upload is over the limit of {MAX_BODY_BYTES / 1e6:g} MB.")


async def read_upload(request: Request) -> Upload:
    """The body is a multipart form if it says so, and otherwise a picture, whatever type it claims."""
    fields: dict[str, Any] = dict(request.query_params)
    try:
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            files, name = await _read_form(request, fields)
        else:
            files, name = {"image": await request.body()}, None
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The upload stopped before its end.") from None
    if not files.get("image"):
        raise HTTPException(
            400, "There is no picture: send its bytes as the body, or as the form's file 'image'."
        )
    return Upload(files, _options(fields), name)


async def _read_form(request: Request, fields: dict[str, Any]) -> tuple[dict[str, bytes], str | None]:
    """The form's files, and the picture's name. Its text goes into `fields`."""
    files, name = {}, None
    async with request.form(max_files=len(FILES), max_fields=16) as form:
        for key, value in form.multi_items():
            if isinstance(value, str):
                fields[key] = value
                continue
            # Clients call their upload "file", "picture" and much else.
            role = key if key in FILES else "image"
            if role in files:
                raise HTTPException(
                    400, "Send one picture a request, with a 'mask' and a 'background' at most."
                )
            files[role] = await value.read()
            name = value.filename if role == "image" else name
    return files, name


def _options(fields: dict[str, str]) -> Options:
    given: dict[str, str] = {}
    for spelling, value in fields.items():
        key = spelling.replace("-", "_")
        # As on the command line, naming a flag turns it on. Any other empty value is a form's unused field.
        if value or key in ("all", "closed_set"):
            given[key] = value or "true"
    try:
        return Options.model_validate(given)
    except ValidationError as error:
        raise HTTPException(400, " ".join(_fault(fault) for fault in error.errors()[:3])) from None


def _fault(fault: Any) -> str:
    key = str(fault["loc"][0])[:40]
    if key in FILES:
        return f"'{key}' must be an uploaded file: the server opens no path or URL."
    if fault["type"] == "extra_forbidden":
        return f"There is no option {key!r}. The options are {', '.join(Options.model_fields)}."
    return f"{key}: {fault['msg']}."
