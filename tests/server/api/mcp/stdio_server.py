"""A server on stdio whose function writes to stdout. SIGTERM cancels it."""

import asyncio
import contextlib
import os
import signal

from fumehood import CodeExecutionServer, ServerConfig, Skill, skill
from fumehood.api.mcp import serve_stdio


@skill
def chatter() -> str:
    """Write to stdout in every way."""
    print("stray print")
    os.write(1, b"stray write\n")
    os.system("echo stray child")
    return "done"


@skill(requires_confirmation=True)
def discard(jar: str) -> str:
    """Throw a jar away."""
    return f"{jar} is gone"


async def main():
    config = ServerConfig(name="lab", backend="bubblewrap", state_dir=None)
    async with CodeExecutionServer(
        config, skills=[chatter, discard, Skill("drying", "To dry.", content="Weigh first.")]
    ) as server:
        serving = asyncio.create_task(serve_stdio(server))
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, serving.cancel)
        with contextlib.suppress(asyncio.CancelledError):
            await serving


if __name__ == "__main__":
    asyncio.run(main())
