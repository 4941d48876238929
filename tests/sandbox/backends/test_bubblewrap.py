import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from fumehood_sandbox import Fault, Limits
from tests.sandbox.driver import opened, refusal, started, value

pytestmark = pytest.mark.usefixtures("needs_bubblewrap")
CHECKOUT = Path(__file__).resolve().parents[3]
ORDINARY_UID = 61234


def open_to_all(paths):
    """bwrap options for a private view in which any user can get to `paths`."""
    covers, binds = set(), []
    for path in sorted({Path(path).resolve() for path in paths}):
        closed = [folder for folder in path.parents if not folder.stat().st_mode & 0o001]
        if closed:
            covers.add(closed[-1])
            binds += ["--dir", path, "--ro-bind", path, path]
    return ["--dev-bind", "/", "/", *(w for cover in covers for w in ("--tmpfs", cover)), *binds]


@pytest.mark.skipif(os.geteuid() != 0, reason="The conformance suite runs as such a user already.")
def test_the_conformance_suite_passes_for_an_ordinary_user():
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        os.chown(home, ORDINARY_UID, ORDINARY_UID)
        done = subprocess.run(
            [
                *("bwrap", "--die-with-parent"),
                *open_to_all([CHECKOUT, sys.prefix, sys.base_prefix]),
                *(
                    "setpriv",
                    f"--reuid={ORDINARY_UID}",
                    f"--regid={ORDINARY_UID}",
                    "--clear-groups",
                ),
                *(sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"),
                *("-k", "bubblewrap and not (rlimits or test_pictures or test_ordinary_code)"),
                CHECKOUT / "tests/sandbox/conformance",
            ],
            env={"PATH": "/usr/bin:/bin", "HOME": home, "TMPDIR": home, "CI": "1"},
            cwd=home,
            capture_output=True,
            text=True,
        )
    if "This system restricts the user namespaces" in done.stdout and not os.environ.get("CI"):
        pytest.skip("This system lets no ordinary user make namespaces.")
    assert done.returncode == 0, done.stdout + done.stderr


async def test_the_kernel_applies_our_filter():
    async with opened("bubblewrap") as backend, started(backend) as sandbox:
        assert await refusal(sandbox, "socket.socket(16, socket.SOCK_RAW, 0)") is None
        assert await refusal(sandbox, "socket.socket(16, socket.SOCK_RAW, 15)") == "EAFNOSUPPORT"


async def test_the_servers_own_packages_are_not_in_a_sandbox():
    async with opened("bubblewrap") as backend, started(backend) as sandbox:
        code = "from importlib.util import find_spec\n[find_spec(n) for n in ('pytest', 'docker')]"
        assert await value(sandbox, code) == [None, None]


async def test_a_destroyed_sandbox_leaves_no_cgroup_or_descriptor():
    async with opened("bubblewrap") as backend:
        before = set(os.listdir("/proc/self/fd"))
        async with started(backend) as sandbox:
            counters = backend._cgroups.counters(sandbox.id).values()
            assert all(file.exists() for file in counters)
        assert not any(file.parent.exists() for file in counters)
        assert set(os.listdir("/proc/self/fd")) <= before


async def test_a_kill_at_any_moment_of_the_start_leaves_no_process():
    async with opened("bubblewrap") as backend:
        for step in range(200):
            process = backend._spawn(Limits(), ["true"], None, {})
            with process._socket.dup() as stdout:
                time.sleep(step / 50_000)
                await process.kill()
                stdout.settimeout(30)
                assert stdout.recv(1) == b""  # Only once every process that held it has gone.


async def test_a_python_without_pidfd_calls_will_do(monkeypatch):
    monkeypatch.delattr("os.pidfd_open", raising=False)
    monkeypatch.delattr("signal.pidfd_send_signal", raising=False)
    async with opened("bubblewrap") as backend, started(backend) as sandbox:
        assert await value(sandbox, "1") == 1


async def test_an_environment_made_under_a_strict_umask_can_be_used(tmp_path):
    earlier = os.umask(0o077)
    try:
        async with opened("bubblewrap", cache_dir=tmp_path) as backend, started(backend) as sandbox:
            assert await value(sandbox, "import sys\nsys.prefix") == "/opt/env"
    finally:
        os.umask(earlier)


async def test_a_failed_install_quotes_pip_and_caches_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(Fault, match=r"(?s)absent could not be installed.*No matching") as caught:
        async with opened("bubblewrap", ["absent"], cache_dir=tmp_path):
            pass
    assert caught.value.code == "install-failed"
    assert [path.suffix for path in (tmp_path / "environments").iterdir()] == [".lock"]
