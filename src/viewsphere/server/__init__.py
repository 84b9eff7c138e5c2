"""Answering pictures over HTTP, and the live page."""

import ipaddress
import os
import socket
import sys
from typing import TYPE_CHECKING

from viewsphere.errors import ViewsphereError, import_extra

if TYPE_CHECKING:
    from viewsphere.model import Model

__all__ = ["serve"]

TOKEN_VARIABLE = "VIEWSPHERE_TOKEN"


def serve(model: "Model", host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve until interrupted. Port 0 takes any free port; the address is printed on standard error."""
    uvicorn = import_extra("uvicorn", "serve")
    for module in ("fastapi_offline", "python_multipart"):
        import_extra(module, "serve")
    from threadpoolctl import threadpool_limits

    from viewsphere.server.app import create_app

    token = _token()
    listener, is_local = _listen(host, port, has_token=token is not None)
    app = create_app(model, token=token, local_name=host if is_local else None)
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    # Requests already run side by side, and a pool of BLAS threads under each would only make them wait.
    with listener, threadpool_limits(1):
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"Serving at {address}/ (API: /docs). Ctrl-C stops it.", file=sys.stderr, flush=True)
        uvicorn.Server(config).run([listener])


def _token() -> str | None:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not all("!" <= character <= "~" for character in token):
        raise ViewsphereError(f"{TOKEN_VARIABLE} must be ASCII without spaces, since it travels in a header.")
    return token or None


def _listen(host: str, port: int, *, has_token: bool) -> tuple[socket.socket, bool]:
    """A listening socket, and whether it is on loopback. Opening it here turns its faults into messages."""
    if not 0 <= port <= 65535:
        raise ViewsphereError(f"A port is a number from 0 to 65535, not {port}.")
    try:
        # "localhost" may stand for both families, and clients that know only one know IPv4.
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda choice: choice[0] != socket.AF_INET)
        is_local = ipaddress.ip_address(address[0]).is_loopback
        if not is_local and not has_token:
            raise ViewsphereError(
                f"Other machines can reach {host}, so it needs a token: set {TOKEN_VARIABLE} to a long "
                "random text, which clients then send as 'Authorization: Bearer TOKEN'."
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ViewsphereError(f"Cannot listen on {host!r}, port {port}: {cause}.") from error
    # Connections inherit this. Without it, each answer's body waits 40 ms for its header's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, is_local
