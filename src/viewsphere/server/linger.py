"""Letting a refusal reach a client that is still sending."""

import asyncio
import contextlib

from starlette.types import ASGIApp, Message, Receive, Scope, Send

LINGER_SECONDS = 10.0


class Linger:
    """Sends a refusal at once, but ends it only after discarding the rest of the upload, for a while.

    Closing a socket with unread data resets it, and a client such as urllib, which reads nothing until it has
    sent everything, would report that in place of our message.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = scope.get("method") == "POST"

        async def watch() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def hold(message: Message) -> None:
            if unread and message["type"] == "http.response.body" and not message.get("more_body"):
                await send({**message, "more_body": True})
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(LINGER_SECONDS):
                        while unread:
                            await watch()
                message = {"type": "http.response.body"}
            await send(message)

        await self.app(scope, watch, hold)
