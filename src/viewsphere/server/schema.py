"""The OpenAPI description of `POST /predict`, which reads its own body and so cannot be inferred."""

from dataclasses import dataclass
from typing import Any

from pydantic import create_model

from viewsphere.prediction import Prediction, Record
from viewsphere.server.upload import FILES, MAX_BODY_BYTES, Options


@dataclass
class Refusal:
    detail: str


def _prediction_fields() -> dict[str, Any]:
    """`Prediction`'s fields, with its records as plain objects."""
    plain = {Record | None: dict | None, list[Record] | None: list[dict] | None}
    return {name: (plain.get(kind, kind), ...) for name, kind in Prediction.__annotations__.items()}


def _given(schema: dict[str, Any]) -> dict[str, Any]:
    """An option is left out, never null, so only the first of its types is of interest."""
    return schema["anyOf"][0] if "anyOf" in schema else schema


_PICTURE = {"type": "string", "format": "binary"}
_FORM = {
    "type": "object",
    "properties": {name: {**_PICTURE, "description": meaning} for name, meaning in FILES.items()},
    "required": ["image"],
}
_REFUSALS = {
    400: "The picture or an option is bad.",
    401: "The token is missing or wrong.",
    403: "The `Host` or `Origin` is foreign to a server on loopback.",
    408: "The upload stalled.",
    413: f"The upload is over {MAX_BODY_BYTES / 1e6:g} MB, or the picture has too many pixels.",
    503: "The server is overloaded. Try again after `Retry-After` seconds.",
}

REQUEST = {
    "parameters": [
        {"name": name, "in": "query", "description": schema["description"], "schema": _given(schema)}
        for name, schema in Options.model_json_schema()["properties"].items()
    ],
    "requestBody": {
        "required": True,
        "content": {
            "application/octet-stream": {"schema": _PICTURE},
            "multipart/form-data": {"schema": _FORM},
        },
    },
}
_ANSWER: Any = create_model("Prediction", **_prediction_fields())
RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"model": list[_ANSWER], "description": "At least one prediction, largest object first."},
    **{status: {"model": Refusal, "description": cause} for status, cause in _REFUSALS.items()},
}
