"""Who may talk to the server."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

#: What tells of the model. The rest is the same everywhere, and a browser needs it to ask for a token.
PROTECTED = ("/predict", "/objects")


class Guard:
    """Refuses requests without the token, if there is one, and foreign requests to a local server.

    Any web page that the user opens can send requests to loopback: directly, which `Origin` shows, or under
    a name of its own that resolves to loopback, which `Host` shows.
    """

    def __init__(self, app: ASGIApp, token: str | None, local_name: str | None) -> None:
        self.app, self.token, self.local_name = app, token, local_name

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if self.local_name is not None:
            host = headers.get("host", "").lower()
            if not _is_local(host, self.local_name):
                return _refuse(403, "The Host header must name this machine: use localhost or 127.0.0.1.")
            if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
                return _refuse(403, "Pages of another Origin may not use this server.")
        if self.token is not None and scope["path"].startswith(PROTECTED):
            scheme, _, given = headers.get("authorization", "").partition(" ")
            matches = secrets.compare_digest(given.strip().encode(), self.token.encode())
            if scheme.lower() != "bearer" or not matches:
                message = "Send this server's token in the header 'Authorization: Bearer TOKEN'."
                return _refuse(401, message, {"WWW-Authenticate": "Bearer"})
        return None


def _is_local(host: str, local_name: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in ("localhost", local_name.lower()) or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _refuse(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": message}, status, headers)
