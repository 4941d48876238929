"""The server process, and the faults that hit all of its sessions at once."""

import asyncio
import collections
import os
import resource
import secrets
import signal
import socket
import sys
from contextlib import closing
from pathlib import Path

import docker

from fumehood.storage import StateFolder
from tests.server.sessions.relay import Relay


class World:
    def __init__(self, backend, folder, sessions):
        self.backend = backend
        self.token = secrets.token_hex(16)
        self.counts = collections.Counter()
        self.wipes = 0
        """Goes up before and after each fault in which every session may lose its files."""
        self._folder = folder
        self._sessions = sessions
        self._relay = Relay(f"{folder}/engine.sock")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"
        self.log = Path(folder, "server.log")

    async def begin(self):
        if self.backend == "docker":
            await self._relay.up()
        await self._start()

    async def end(self):
        """Stop the server. Return the containers that it left, after killing them."""
        await self._stop(signal.SIGTERM)
        if self.backend != "docker":
            return []
        self._relay.down()
        async with StateFolder(Path(self._folder, "state")).visit() as storage:
            ours = {"label": f"fumehood.owner={storage.owner}"}
        with closing(docker.from_env()) as engine:
            left = engine.api.containers(all=True, filters=ours)
            for each in left:
                engine.api.remove_container(each, force=True)
        return left

    def usage(self):
        """The server's resident MiB, descriptors, threads and children."""
        process = Path(f"/proc/{self._process.pid}")
        pages = int((process / "statm").read_text().split()[1])
        tasks = list(process.glob("task/*"))
        return {
            "mib": pages * os.sysconf("SC_PAGE_SIZE") / 2**20,
            "descriptors": len(list(process.glob("fd/*"))),
            "threads": len(tasks),
            "children": sum(len((task / "children").read_text().split()) for task in tasks),
        }

    async def upgrade(self):
        await self._stop(signal.SIGTERM)
        await self._start()

    async def sigkill(self):
        self.wipes += self.backend != "docker"
        await self._stop(signal.SIGKILL)
        await self._start()
        self.wipes += self.backend != "docker"

    async def engine_outage(self):
        self._relay.down()
        await asyncio.sleep(2)
        await self._relay.up()

    async def full_disk(self):
        """For a moment the server can write to no file."""
        pid, unlimited = self._process.pid, resource.RLIM_INFINITY
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, unlimited))
        await asyncio.sleep(2)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))

    async def _start(self):
        settings = {
            "FUMEHOOD_TOKEN": self.token,
            "FUMEHOOD_MAX_SESSIONS": str(self._sessions),
            "FUMEHOOD_LIMITS__MEMORY": "128MiB",
            "DOCKER_HOST": f"unix://{self._relay.path}",
        }
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "tests.soak.server", "serve", "--backend", self.backend),
            *("--port", str(self._port), "--state-dir", f"{self._folder}/state"),
            env=os.environ | settings,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        self._logging = asyncio.create_task(self._keep_log(self._process.stderr))
        await self._process.stdout.readuntil(b"Serving")

    async def _stop(self, number):
        self._process.send_signal(number)
        await self._process.wait()
        await self._logging

    async def _keep_log(self, stream):
        with self.log.open("ab", buffering=0) as file:
            async for line in stream:
                file.write(line)
