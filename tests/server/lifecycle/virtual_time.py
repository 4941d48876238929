"""An event loop whose clock jumps to the next timer whenever nothing else is left to do."""

import asyncio
import functools
import selectors
import time
from unittest import mock

from fumehood.storage.sqlite import ConnectionThreads

EPOCH = 1_800_000_000


class VirtualLoop(asyncio.SelectorEventLoop):
    """Work in threads is real, and takes no virtual time."""

    def __init__(self):
        self._now = 0.0
        self._in_threads = 0
        selector = selectors.DefaultSelector()
        selector.select = functools.partial(self._select, selector.select)
        super().__init__(selector)
        self._clock_resolution = 1e-6

    def time(self):
        return self._now

    def pause(self, seconds):
        """Let time pass while nothing runs, as when the process is stopped."""
        self._now += seconds

    def run_in_executor(self, *arguments):
        return self.track(super().run_in_executor(*arguments))

    def track(self, future):
        """Hold the clock until a thread has settled the future."""
        self._in_threads += 1
        future.add_done_callback(self._on_thread_done)
        return future

    def _on_thread_done(self, future):
        self._in_threads -= 1

    def _select(self, select, timeout):
        if timeout == 0 or self._in_threads:
            return select(0 if timeout == 0 else None)
        if timeout is None:  # No timer is left, so only a thread can still end a wait.
            events = select(5)
            assert events, "Everything waits for something that will never happen."
            return events
        self._now += timeout
        return select(0)


def in_virtual_time(test):
    """Make a plain test of an async one. `time.time` follows the loop's clock."""

    @functools.wraps(test)
    def run(*arguments, **fixtures):
        async def bounded():
            async with asyncio.timeout(30 * 86400):
                await test(*arguments, **fixtures)

        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            loop = runner.get_loop()
            run_job = ConnectionThreads.run
            with (
                mock.patch.object(time, "time", lambda: EPOCH + loop.time()),
                mock.patch.object(ConnectionThreads, "run", lambda *job: loop.track(run_job(*job))),
            ):
                runner.run(bounded())

    return run


def now():
    return asyncio.get_running_loop().time()
