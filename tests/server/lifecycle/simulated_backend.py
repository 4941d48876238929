"""A backend whose sandboxes are objects that speak the channel's protocol. They run no code.

A cell is words: `sleep 5` takes that long, and any other word is a variable to set, or with a
question mark to ask about. A command is `[seconds, bytes of output]`.
"""

import asyncio
import json
import signal
from collections import Counter

from fumehood.backends import Capabilities, Fault, Link
from fumehood_sandbox import VERSION
from fumehood_sandbox.guest.common.frames import CHUNK, Decoder, encode

LATENCY = 0.001
START_SECONDS = 0.5


class Engine:
    """What outlives a server: the sandboxes, and the state of the way to them."""

    def __init__(self):
        self.sandboxes = {}
        self.cells_run = Counter()
        self.can_attach = True
        self.refuses = False
        self.on_cell = lambda sandbox, message: None
        self.flowing = asyncio.Event()
        """While it is clear, nothing gets through in either direction, and nothing is lost."""
        self.flowing.set()

    def break_links(self):
        for sandbox in list(self.sandboxes.values()):
            sandbox.link.close()


class SimulatedBackend:
    name = "simulated"
    engine = None
    """Set by the fixture, since a backend is made from its settings alone."""

    def __init__(self, settings):
        can_attach = settings.reattachable and self.engine.can_attach
        self.capabilities = Capabilities(frozenset({"memory", "pids"}), can_attach)

    async def check(self):
        return "nothing"

    async def prepare(self, environment, progress):
        pass

    async def start(self, spec):
        await self._call()
        await asyncio.sleep(START_SECONDS)
        sandbox = SimulatedSandbox(self.engine, spec, self.capabilities.can_attach)
        self.engine.sandboxes[spec.id] = sandbox
        return sandbox.connect(is_first=True)

    async def lower(self, id, limits):
        await self._call()

    async def attach(self, id):
        await self.ping(id)
        return self.engine.sandboxes[id].connect(is_first=False)

    async def ping(self, id):
        await self._call()
        if id not in self.engine.sandboxes:
            raise Fault("sandbox-lost", "it is gone")

    async def destroy(self, id):
        await self._call()
        if id in self.engine.sandboxes:
            self.engine.sandboxes[id].kill()

    async def list(self):
        await self._call()
        return [*self.engine.sandboxes]

    async def close(self):
        pass

    async def _call(self):
        await asyncio.sleep(LATENCY)
        await self.engine.flowing.wait()
        if self.engine.refuses:
            raise Fault("backend-unavailable", "No engine answers.")


class SimulatedLink(Link):
    def __init__(self, sandbox, is_first):
        self.to_host, self._to_sandbox = asyncio.Queue(), asyncio.Queue()
        self._sandbox = sandbox
        self._awaits_runtime = is_first
        self._carrier = asyncio.create_task(self._carry())

    async def read(self):
        data = await self.to_host.get()
        await self._travel()
        return data

    def write(self, data):
        if not (self._awaits_runtime or data.startswith(b"\0")):  # Or the padding of a resume.
            self._to_sandbox.put_nowait(data)
        self._awaits_runtime = False

    async def drain(self):
        pass

    def close(self):
        if self._carrier.cancel():
            self.to_host.put_nowait(b"")
            if not self._sandbox.outlives_link:
                self._sandbox.kill()

    async def _travel(self):
        await asyncio.sleep(LATENCY)
        await self._sandbox.engine.flowing.wait()

    async def _carry(self):
        decoder = Decoder()
        while True:
            decoder.feed(await self._to_sandbox.get())
            await self._travel()
            while frame := decoder.next():
                self._sandbox.receive(*frame)


class SimulatedSandbox:
    def __init__(self, engine, spec, outlives_link):
        self.engine, self.spec, self.outlives_link = engine, spec, outlives_link
        self.files, self.variables = {}, set()
        self.hangs = self.archiver_fails = False
        self.archiver_seconds = 0.1
        self._latest = self._result = None
        self._interrupted = asyncio.Event()
        self._streams, self._exits, self._tasks = {}, {}, set()

    def connect(self, is_first):
        self.link = SimulatedLink(self, is_first)
        return self.link

    def kill(self):
        if self.engine.sandboxes.pop(self.spec.id, None):
            self.link.close()
            for task in self._tasks:
                task.cancel()

    def send(self, payload=b"", **message):
        if not self.hangs:
            self.link.to_host.put_nowait(encode(message, payload))

    def receive(self, message, payload):
        async def answer(link):
            handler = getattr(self, f"_on_{message['op']}", None)
            try:
                reply = {"op": "reply"} | ((handler and await handler(message, payload)) or {})
            except KeyError:
                reply = {"op": "fault", "code": "file-not-found", "message": "No such file."}
            if "id" in message and link is self.link:
                self.send(id=message["id"], **reply)

        self._tasks.add(task := asyncio.create_task(answer(self.link)))
        task.add_done_callback(self._tasks.discard)

    async def _on_resume(self, message, payload):
        self.send(op="resumed", nonce=message["nonce"])
        if self._result and message["execution"] == self._latest:
            asyncio.get_running_loop().call_soon(lambda: self.send(**self._result))
        return {"version": VERSION, "execution": self._latest}

    async def _on_run(self, message, payload):
        self._latest, self._result = message["execution"], None
        self.engine.cells_run[message["execution"]] += 1
        self._interrupted.clear()
        self.engine.on_cell(self, message)
        result, words = {"status": "ok"}, iter(message["code"].split())
        for word in words:
            if word == "sleep":
                self.send(op="output", execution=self._latest, stream="stdout", text="asleep")
                try:
                    await asyncio.wait_for(self._interrupted.wait(), float(next(words)))
                    result["status"] = "interrupted"
                except TimeoutError:
                    pass
            elif word.endswith("?"):
                result["value"] = str(word[:-1] in self.variables)
            else:
                self.variables.add(word)
        self._result = {"op": "result", "execution": self._latest, **result}
        self.send(**self._result)

    async def _on_interrupt(self, message, payload):
        self._interrupted.set()

    async def _on_open(self, message, payload):
        self._streams[message["handle"]] = bytearray(self.files[message["path"]])
        return {"size": len(self.files[message["path"]])}

    async def _on_create(self, message, payload):
        self._streams[message["handle"]] = bytearray()

    async def _on_write(self, message, payload):
        self._streams[message["handle"]] += payload

    async def _on_commit(self, message, payload):
        self.files[message["path"]] = bytes(self._streams.pop(message["handle"]))

    async def _on_read(self, message, payload):
        stream = self._streams.get(message["handle"], bytearray())
        if isinstance(stream, asyncio.Future):
            stream = await asyncio.shield(stream)
        chunk = bytes(stream[:CHUNK])
        del stream[:CHUNK]
        return {"payload": chunk}

    async def _on_pack(self, message, payload):
        archive = json.dumps({path: data.hex() for path, data in self.files.items()}).encode()
        self._begin(message["handle"], self.archiver_seconds, archive, int(self.archiver_fails))

    async def _on_unpack(self, message, payload):
        self._streams[message["handle"]] = bytearray()
        self._exits[message["handle"]] = asyncio.Future()

    async def _on_close(self, message, payload):
        stream, exit_ = (
            self._streams.pop(message["handle"], b""),
            self._exits.get(message["handle"]),
        )
        if stream and exit_:
            self.files = {path: bytes.fromhex(text) for path, text in json.loads(stream).items()}
            exit_.set_result(0)

    async def _on_spawn(self, message, payload):
        seconds, size = message["argv"]
        self._begin(message["handle"], float(seconds), bytes(int(size)), 0)

    async def _on_wait(self, message, payload):
        return {"returncode": await asyncio.shield(self._exits[message["handle"]])}

    async def _on_kill(self, message, payload):
        self._end(message["handle"], b"", -signal.SIGKILL)

    def _begin(self, handle, seconds, stdout, returncode):
        self._streams[handle + 1], self._exits[handle] = asyncio.Future(), asyncio.Future()
        exit_ = self._exits[handle]
        asyncio.get_running_loop().call_later(
            seconds, lambda: exit_ is self._exits[handle] and self._end(handle, stdout, returncode)
        )

    def _end(self, handle, stdout, returncode):
        if not self._exits[handle].done():
            self._streams[handle + 1].set_result(bytearray(stdout))
            self._exits[handle].set_result(returncode)
