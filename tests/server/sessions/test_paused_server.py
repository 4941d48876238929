"""The real server process is stopped, for longer than its deadlines and grace period."""

import asyncio
import signal

from fumehood import AsyncClient

from ..cli.serving import serving
from ..conftest import eventually, running, value


async def test_calls_get_their_results_after_the_server_was_paused(backend_name, tmp_path):
    arguments = ("--backend", backend_name, "--no-keep-sessions")
    with serving(tmp_path, *arguments, FUMEHOOD_GRACE_SECONDS="1") as served:
        async with AsyncClient(served.url, token=served.token) as client:
            session = await client.create_session()
            script = "touch begun; sleep 1.5; head -c 3000000 /dev/zero"
            command = asyncio.create_task(
                session.run_command(["sh", "-c", script], timeout_seconds=4)
            )
            await eventually(session.list_files)
            cell = await running(session, "import time; time.sleep(1.5); x = 6", timeout_seconds=3)

            served.process.send_signal(signal.SIGSTOP)
            try:
                await asyncio.sleep(6)
            finally:
                served.process.send_signal(signal.SIGCONT)

            assert (await cell).status == "ok"
            done = await command
            assert (len(done.stdout), done.timed_out) == (3_000_000, False)
            assert await value(session, "x * 7") == "42"
