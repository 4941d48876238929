import asyncio
import contextlib
import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import anyio
import docker
import pytest

from fumehood import ConfigError, Limits, ServerStoppedError

from ...conftest import unavailable
from ..conftest import eventually
from ..sessions.test_lost_sandbox import kill_sandbox

try:
    from inspect_ai import util
    from inspect_ai.log import read_eval_log
    from inspect_ai.util._sandbox import self_check

    from fumehood.inspect_provider import FumehoodConfig, FumehoodSandbox
    from fumehood.integrations.inspect import environment
    from fumehood.integrations.inspect.config import server_for
except ModuleNotFoundError:
    CHECKS = []
else:
    CHECKS = self_check.__all__

RULED_OUT = {
    "test_exec_as_user": "It adds an account as root, and runs commands as both.",
    "test_read_file_as_user": "It adds an account as root, and reads as both.",
    "test_write_file_as_user": "It adds an account as root, and writes as both.",
}


@pytest.fixture(autouse=True, scope="module")
def needs_inspect():
    if not CHECKS:
        unavailable("inspect-ai is not installed; `make test` provides it")


@contextlib.asynccontextmanager
async def sample(config):
    """A sandbox, made and cleaned up by the calls that Inspect makes."""
    await FumehoodSandbox.task_init("task", config)
    try:
        environments = await FumehoodSandbox.sample_init("task", config, {})
        yield environments["default"]
        await FumehoodSandbox.sample_cleanup("task", config, environments, False)
    finally:
        await FumehoodSandbox.task_cleanup("task", config, True)


@pytest.fixture(scope="module")
def config(backend_name):
    return FumehoodConfig(backend=backend_name, limits=Limits(memory="512MiB"))


@pytest.fixture(scope="module")
async def sandbox(config):
    async with sample(config) as started:
        yield started


@pytest.mark.parametrize("check", CHECKS)
async def test_inspects_self_check_passes(check, sandbox, request, monkeypatch):
    # Two checks give killed processes 5 s to go. Less is stricter, and quicker.
    monkeypatch.setattr(self_check, "anyio", SimpleNamespace(sleep=lambda _: anyio.sleep(0.2)))
    if reason := RULED_OUT.get(check):
        refusal = util.SandboxUserUnsupportedError
        request.applymarker(pytest.mark.xfail(reason=reason, raises=refusal, strict=True))
    await getattr(self_check, check)(sandbox)


def test_the_manual_lists_each_check_that_is_ruled_out():
    manual = (Path(__file__).parents[3] / "docs/inspect.md").read_text()
    assert {check for check in CHECKS if f"`{check}`" in manual} == set(RULED_OUT)


async def test_a_large_file_outside_the_workspace_comes_back_whole_or_is_refused(sandbox):
    data = os.urandom((33 << 20) + 1)
    await sandbox.write_file("/tmp/new folder/-large", data)
    await sandbox.exec(["ln", "-s", "/tmp/new folder/-large", "link"])
    assert await sandbox.read_file("link", text=False) == data
    with util.override_sandbox_output_limit(1000), pytest.raises(util.OutputLimitExceededError):
        await sandbox.read_file("link")
    await sandbox.exec(["rm", "-r", "link", "/tmp/new folder"])


async def test_failures_outside_the_workspace_are_the_errors_that_inspect_expects(sandbox):
    with pytest.raises(FileNotFoundError, match="/tmp/absent"):
        await sandbox.read_file("/tmp/absent")
    with pytest.raises(PermissionError, match="/usr/new"):
        await sandbox.write_file("/usr/new/file", "")


async def test_the_sandboxs_own_user_may_be_named_and_no_other(sandbox):
    uid = (await sandbox.exec(["id", "-u"], user="nobody")).stdout.strip()
    assert (await sandbox.exec(["true"], user=uid)).success
    for user in ("root", "0"):
        with pytest.raises(util.SandboxUserUnsupportedError):
            await sandbox.write_file("file", "", user=user)


async def test_too_much_output_is_an_error_that_keeps_the_start(sandbox):
    with util.override_sandbox_output_limit(4), pytest.raises(util.OutputLimitExceededError) as e:
        await sandbox.exec(["echo", "abcdef"])
    assert e.value.truncated_output == "abcd"


async def test_a_cancelled_command_is_ended(sandbox):
    async def is_running():
        return (await sandbox.exec(["sh", "-c", "kill -0 $(cat pid)"])).success

    async def is_gone():
        return not await is_running()

    command = asyncio.create_task(sandbox.exec(["sh", "-c", "sleep 600 & echo $! >pid; wait"]))
    await eventually(is_running)
    command.cancel()
    await eventually(is_gone)


async def test_a_sample_does_not_go_on_in_an_empty_sandbox(config):
    async with sample(config) as sandbox:
        await kill_sandbox(environment._servers[config], sandbox.session)
        for _ in range(2):
            with pytest.raises(util.SandboxUnavailableError, match="sandbox was lost"):
                await sandbox.exec(["true"])


@pytest.mark.parametrize("seconds", [0, 0.02, 0.1])
async def test_an_interrupted_start_leaves_nothing(backend_name, seconds, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    config = FumehoodConfig(backend=backend_name)
    with anyio.move_on_after(seconds):
        await FumehoodSandbox.task_init("task", config)
        server = environment._servers[config]
        try:
            await FumehoodSandbox.sample_init("task", config, {})
        finally:
            backend = server.backend
            with anyio.CancelScope(shield=True):
                await FumehoodSandbox.task_cleanup("task", config, True)
                assert await backend.list() == []
    assert list(tmp_path.iterdir()) == []


async def test_tasks_with_one_config_share_a_server_until_the_last_ends(backend_name):
    config = FumehoodConfig(backend=backend_name)
    async with sample(config) as first:
        server = environment._servers[config]
        async with sample(config):
            assert len(await server.list_sessions()) == 2
        assert await server.list_sessions() == [first.session]
    with pytest.raises(ServerStoppedError):
        await server.list_sessions()


def test_settings_are_laid_over_a_packs_own_and_survive_a_log(monkeypatch, tmp_path):
    monkeypatch.setenv("FUMEHOOD_STATE_DIR", str(tmp_path))
    config = FumehoodConfig(pack="chemistry", limits=Limits(pids=99))
    logged = util.SandboxEnvironmentSpec("fumehood", config).model_dump_json()
    settings = server_for(util.SandboxEnvironmentSpec.model_validate_json(logged).config).config
    assert "rdkit" in " ".join(settings.requirements)
    assert (settings.limits.pids, settings.state_dir) == (99, None)


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [("chemistri", "chemistry"), ("absent.toml", "Check the path"), (Limits(), "FumehoodConfig")],
)
async def test_a_wrong_config_is_refused_with_advice(wrong, advice):
    with pytest.raises(ConfigError, match=advice):
        await FumehoodSandbox.task_init("task", wrong)


def evaluate(command, folder, interrupt=False):
    """Run two samples on each backend, check that nothing is left, and return the eval's log."""
    (folder / "tmp").mkdir()
    argv = [sys.executable, "-P", Path(__file__).with_name("inspect_eval.py"), command]
    for backend in ("docker", "bubblewrap"):
        (folder / f"{backend}.toml").write_text(f"backend = '{backend}'")
        argv.append(f"{backend}.toml")
    variables = os.environ | {"TMPDIR": str(folder / "tmp"), "XDG_DATA_HOME": str(folder / "data")}
    variables.pop("FUMEHOOD_BACKEND", None)
    with subprocess.Popen(argv, cwd=folder, env=variables, stdout=-1, text=True) as process:
        announced = (line.split()[1:] for line in process.stdout if line.startswith("session"))
        sessions = dict(itertools.islice(announced, 4))
        if interrupt:
            process.send_signal(signal.SIGINT)
        process.communicate()
    assert sorted(sessions.values()) == ["bubblewrap", "bubblewrap", "docker", "docker"]
    assert list((folder / "tmp").glob("fumehood-*")) == []
    with contextlib.closing(docker.from_env()) as engine:
        assert engine.api.containers(all=True, filters={"name": list(sessions)}) == []
    [log] = folder.glob("logs/*.eval")
    return read_eval_log(log)


@pytest.mark.usefixtures("needs_docker", "needs_bubblewrap")
def test_an_eval_gives_each_sample_a_sandbox_for_bash_and_python(tmp_path):
    log = evaluate("whoami", tmp_path)
    answers = [sample.output.completion for sample in log.samples]
    assert (log.status, answers) == ("success", ["nobody first", "nobody second"] * 2)


@pytest.mark.usefixtures("needs_docker", "needs_bubblewrap")
def test_ctrl_c_during_an_eval_removes_its_sandboxes(tmp_path):
    assert evaluate("sleep 600", tmp_path, interrupt=True).status == "cancelled"


def test_each_package_loads_little_of_the_other():
    program = """
import sys, fumehood
assert "inspect_ai" not in sys.modules
from inspect_ai.util._sandbox.registry import registry_find_sandboxenv
before = set(sys.modules)
assert registry_find_sandboxenv("fumehood").__name__ == "FumehoodSandbox"
loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
assert not loaded & {"docker", "fastapi", "mcp", "rdkit", "typer", "uvicorn"}, loaded
"""
    subprocess.run([sys.executable, "-c", program], check=True)
