"""The routes that need no token."""

import asyncio
import time

from fastapi import Request

from fumehood_sandbox import Fault

from ....errors import BackendUnavailableError, ServerStoppedError
from ....server import CodeExecutionServer
from ...problems import logger
from ..inputs import new_router

FRESH_SECONDS = 2.0
_CHECK_SECONDS = 5

router = new_router("", "health")


class Readiness:
    """Asks the backend at most once in a moment, since strangers can ask as often as they like."""

    def __init__(self, server: CodeExecutionServer) -> None:
        self._server = server
        self._asking = asyncio.Lock()
        self._asked_at = float("-inf")
        self._ready = True

    async def ready(self) -> bool:
        async with self._asking:
            if time.monotonic() - self._asked_at >= FRESH_SECONDS:
                self._ready = await self._ask()
                self._asked_at = time.monotonic()
            return self._ready

    async def _ask(self) -> bool:
        try:
            async with asyncio.timeout(_CHECK_SECONDS):
                await self._server.backend.check()
        except (Fault, ServerStoppedError, TimeoutError) as error:
            if self._ready:
                logger.warning("The server is not ready. %s", str(error) or "Its backend hangs.")
            return False
        return True


@router.get("/healthz", openapi_extra={"security": []})
async def health() -> dict[str, str]:
    """Answer whenever the server runs."""
    return {"status": "ok"}


@router.get("/readyz", openapi_extra={"security": []})
async def readiness(request: Request) -> dict[str, str]:
    """Answer 200 when the backend can start sandboxes, and 503 when it cannot."""
    if not await request.app.state.readiness.ready():
        raise BackendUnavailableError("No sandbox can start now. The server's log has the cause.")
    return {"status": "ready"}
