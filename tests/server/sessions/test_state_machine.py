"""Random runs of calls and faults on a real session, each checked against a plain model."""

import asyncio
import contextlib
import itertools
import sys
import tempfile
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from fumehood import ConflictError, PathNotFoundError, SandboxLostError, ServerStoppedError

from ..conftest import make_server, running
from ..lab import registry
from .test_lost_sandbox import kill_sandbox

NAMES = ("a", "b", "c")
SHOW_VARIABLES = f"{{name: globals()[name] for name in {NAMES} if name in globals()}}"
WEIGHED, DRIED = "lab.weighed", "lab.dried"
TOOLS = {  # Arguments, then the states required, produced and invalidated.
    "weigh": ({"grams": 1}, set(), {WEIGHED}, set()),
    "dry": ({}, {WEIGHED}, {DRIED}, set()),
    "report": ({}, {DRIED}, set(), set()),
    "spill": ({}, set(), set(), {WEIGHED, DRIED}),
}
ALL_LOST = "variables, files and tool states are lost"
SLEEP = "import time; time.sleep(600)"
DEAF = "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())"
ENDINGS = {  # The code, its status, and what becomes of the variables.
    "pass": ("ok", "kept"),
    "1 / 0": ("error", "kept"),
    "import ctypes; ctypes.string_at(0)": ("crashed", "rolled_back"),
    "import os; os._exit(3)": ("crashed", "rolled_back"),
}

paths = st.sampled_from(["one", "two", "folder/three"])


@dataclass(frozen=True)
class Work:
    """What a cell does before it ends, well or badly: a variable, a state and a file."""

    name: str
    number: int
    weighs: bool

    def __str__(self):
        return (
            f"{self.name} = {self.number}; {'weigh(1)' if self.weighs else 'spill()'}\n"
            f"with open('log', 'a') as log: log.write('{self.number},')\n"
        )


works = st.builds(Work, st.sampled_from(NAMES), st.integers(0, 99), st.booleans())


@dataclass
class Model:
    variables: dict = field(default_factory=dict)
    states: set = field(default_factory=set)
    files: dict = field(default_factory=dict)
    by_key: dict = field(default_factory=dict)
    archive: dict | None = None
    untold_loss: str | None = None

    def do(self, work, variables="kept"):
        self.files["log"] = self.files.get("log", b"") + f"{work.number},".encode()
        if variables == "kept":
            self.variables[work.name] = work.number
            self.states = self.states | {WEIGHED} if work.weighs else set()

    def save_files(self):
        self.archive = dict(self.files)

    def park(self):
        self.save_files()
        self.variables, self.states = {}, set()
        self.untold_loss = self.untold_loss or "Its files are back;"

    def lose_sandbox(self):
        self.variables, self.states, self.files = {}, set(), dict(self.archive or {})
        if self.archive is None or self.untold_loss == ALL_LOST:
            self.untold_loss = ALL_LOST
        else:
            self.untold_loss = "Its files are back as they were"


class SessionMachine(RuleBasedStateMachine):
    def __init__(self, backend):
        super().__init__()
        self.backend, self.model = backend, Model()
        self.cleanup = contextlib.ExitStack()
        self.folder = self.cleanup.enter_context(tempfile.TemporaryDirectory())
        # With a factory, the runner leaves the loop of the async fixtures as the current one.
        runner = self.cleanup.enter_context(asyncio.Runner(loop_factory=asyncio.new_event_loop))
        self.run = runner.run
        self.server = self.session = None

    def start_server(self, keep):
        self.server = make_server(
            self.backend, registry(), state_dir=self.folder, max_sessions=1, keep_sessions=keep
        )
        self.run(self.server.start())

    def teardown(self):
        with self.cleanup:
            try:
                if self.session and not sys.exception():
                    self.look_at_everything()
                    self.run(self.session.close())
                    assert self.run(self.server.backend.list()) == []
            finally:
                if self.server:
                    self.run(self.stop_for_good())

    async def stop_for_good(self):
        with contextlib.suppress(ServerStoppedError):
            for session in await self.server.list_sessions():
                await session.close()
        await self.server.stop()

    def check(self, result, status, variables="kept"):
        """A loss is told by the first result after it, and by no other."""
        loss, self.model.untold_loss = self.model.untold_loss, None
        assert (result.status, result.variables) == (status, "lost" if loss else variables), result
        assert set(result.states) == self.model.states
        if loss:
            assert loss in result.notices[0]

    def has_sandbox(self):
        return self.run(self.session.info()).sandbox_id is not None

    @initialize(keep=st.booleans())
    def begin(self, keep):
        self.start_server(keep)
        self.session = self.run(self.server.create_session())

    @rule(work=works, ending=st.sampled_from(list(ENDINGS)))
    def run_a_cell(self, work, ending):
        status, variables = ENDINGS[ending]
        result = self.run(self.session.execute(f"{work}{ending}"))
        self.model.do(work, variables)
        self.check(result, status, variables)
        assert result.changed_files == ["log"]

    @rule(work=works, deaf=st.sampled_from([False, False, False, True]), by_clock=st.booleans())
    def stop_a_cell(self, work, deaf, by_clock):
        async def stop():
            code = f"{work}{DEAF if deaf else ''}\nprint('done', flush=True); {SLEEP}"
            execution = await self.session.start(code, timeout_seconds=1 if by_clock else None)
            if not by_clock:
                async with contextlib.aclosing(execution.stream()) as events:
                    await anext(events)
                await self.session.interrupt()
            return await execution

        result, variables = self.run(stop()), "rolled_back" if deaf else "kept"
        self.model.do(work, variables)
        self.check(result, "timeout" if by_clock else "interrupted", variables)

    @rule(name=st.sampled_from(list(TOOLS)))
    def call_a_tool(self, name):
        arguments, requires, produces, invalidates = TOOLS[name]
        result = self.run(self.session.call_tool(name, arguments))
        if requires <= self.model.states:
            self.model.states = (self.model.states - invalidates) | produces
            self.check(result, "ok")
        else:
            self.check(result, "error")
            assert result.error.name == "StateError"

    @rule(work=works)
    def run_a_cell_with_a_key(self, work):
        key = f"key-{len(self.model.by_key)}"
        result = self.run(self.session.execute(str(work), idempotency_key=key))
        self.model.do(work)
        self.check(result, "ok")
        self.model.by_key[key] = (str(work), result)

    @precondition(lambda self: self.model.by_key)
    @rule(data=st.data())
    def repeat_a_key(self, data):
        key = data.draw(st.sampled_from(list(self.model.by_key)))
        code, first = self.model.by_key[key]
        assert self.run(self.session.execute(code, idempotency_key=key)) == first
        with pytest.raises(ConflictError):
            self.run(self.session.execute("a = None", idempotency_key=key))

    @rule(path=paths, data=st.binary(max_size=8))
    def write_a_file(self, path, data):
        self.run(self.session.write_file(path, data))
        self.model.files[path] = data

    @rule(path=paths)
    def delete_a_file(self, path):
        missing = self.model.files.pop(path, None) is None
        with pytest.raises(PathNotFoundError) if missing else contextlib.nullcontext():
            self.run(self.session.delete_file(path))

    # Looking wakes a session, so these are rules: as invariants, no fault could follow another.
    @rule()
    def look_at_the_files(self):
        listed = self.run(self.session.list_files())
        found = {file.path: self.run(self.session.read_file(file.path)) for file in listed}
        assert found == self.model.files

    @rule()
    def look_at_everything(self):
        result = self.run(self.session.execute(SHOW_VARIABLES))
        self.check(result, "ok")
        assert result.value == repr(dict(sorted(self.model.variables.items())))
        self.look_at_the_files()

    @rule()
    def make_room_for_another_session(self):
        if self.has_sandbox():
            self.model.park()
        other = self.run(self.server.create_session())
        assert self.run(other.list_files()) == []
        self.run(other.close())
        assert self.run(self.session.info()).status == "parked"

    @precondition(lambda self: self.session and self.has_sandbox())
    @rule(during_a_cell=st.booleans())
    def kill_the_sandbox(self, during_a_cell):
        async def kill():
            execution = await running(self.session) if during_a_cell else None
            await kill_sandbox(self.server, self.session)
            if execution:
                with pytest.raises(SandboxLostError):
                    await execution

        self.run(kill())
        self.model.lose_sandbox()

    @rule(keep=st.booleans())
    def restart_the_server(self, keep):
        if self.has_sandbox():
            is_kept = self.server.config.keep_sessions and self.backend == "docker"
            (self.model.save_files if is_kept else self.model.park)()
        id, self.session = self.session.id, None
        self.run(self.server.stop())
        self.start_server(keep)
        self.session = self.run(self.server.get_session(id))

    @invariant()
    def the_host_knows_the_states_and_the_untold_loss(self):
        info = self.run(self.session.info())
        assert set(info.states) == self.model.states
        assert bool(info.notice) == bool(self.model.untold_loss)


def test_a_session_matches_its_model_through_any_calls_and_faults(backend_name):
    run_state_machine_as_test(
        lambda: SessionMachine(backend_name),
        settings=settings(
            max_examples=5,
            stateful_step_count=30,
            phases=[Phase.generate],  # Shrinking would start thousands of sandboxes.
            suppress_health_check=list(HealthCheck),
        ),
    )


def test_a_session_matches_its_model_through_each_fault_in_turn(backend_name):
    """A few random runs can miss a fault. This one meets them all."""
    work, undone = Work("a", 1, weighs=True), Work("a", 2, weighs=False)
    machine = SessionMachine(backend_name)
    try:
        machine.begin(keep=True)
        for deaf, by_clock in itertools.product([False, True], repeat=2):
            machine.stop_a_cell(undone if deaf else work, deaf, by_clock)
        machine.restart_the_server(keep=False)
        for ending in reversed(ENDINGS):
            machine.look_at_everything()
            machine.run_a_cell(undone, ending)
        machine.make_room_for_another_session()
        machine.look_at_the_files()
        machine.kill_the_sandbox(during_a_cell=False)
        machine.write_a_file("one", b"1")
        machine.restart_the_server(keep=False)
        machine.look_at_everything()
        machine.kill_the_sandbox(during_a_cell=True)
    finally:
        machine.teardown()
