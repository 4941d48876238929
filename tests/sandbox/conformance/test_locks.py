import contextlib
import os
import secrets
import socket
import sys
from pathlib import Path

import pytest

from fumehood_sandbox.guest.common.frames import encode
from tests.sandbox.driver import bash, programs, refusal, run, started, value

LIBC = """
    import ctypes, os
    def checked(result):
        if result < 0: raise OSError(ctypes.get_errno(), "")
        return result
    libc = ctypes.CDLL(None, use_errno=True)
    """


@pytest.fixture(scope="module")
def platform(backend_name):
    """The locks are the backend's work, whichever Python runs behind them."""
    return backend_name, {}


async def status(sandbox, pid):
    text = await value(sandbox, f"open('/proc/{pid}/status').read()")
    return {name: rest.split() for name, _, rest in (x.partition(":") for x in text.splitlines())}


async def test_no_interface_but_loopback_is_up(sandbox):
    up = await value(
        sandbox,
        """
        import fcntl, socket, struct
        def is_up(name):
            with socket.socket() as s:
                request = struct.pack("16s24x", name.encode())
                return struct.unpack_from("H", fcntl.ioctl(s, 0x8913, request), 16)[0] & 1
        [name for _, name in socket.if_nameindex() if is_up(name)]
        """,
    )
    assert up == ["lo"]
    assert await value(sandbox, "open('/proc/net/route').readlines()[1:]") == []


async def test_a_listener_on_the_hosts_loopback_cannot_be_reached(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        socket.create_connection(address).close()
        assert await refusal(sandbox, f"socket.create_connection({address}, 5)") == "ECONNREFUSED"


async def test_a_sandbox_can_reach_its_own_listener(sandbox):
    await value(sandbox, "import socket\nown = socket.create_server(('127.0.0.1', 0))")
    connect = "socket.create_connection(('localhost', own.getsockname()[1])).close(); own.close()"
    assert await refusal(sandbox, connect) is None


@pytest.mark.parametrize("pid", [1, "self"])
async def test_no_process_is_root_or_has_a_capability_or_can_gain_one(sandbox, pid):
    fields = await status(sandbox, pid)
    assert "0" not in fields["Uid"] + fields["Gid"] + fields["Groups"]
    for kind in ("Inh", "Prm", "Eff", "Bnd", "Amb"):
        assert int(fields[f"Cap{kind}"][0], 16) == 0, kind
    assert (fields["NoNewPrivs"], fields["Seccomp"]) == (["1"], ["2"])


async def test_a_cell_cannot_become_root(sandbox):
    assert await refusal(sandbox, "os.setuid(0)") in ("EPERM", "EINVAL")


async def test_only_the_workspace_and_scratch_are_mounted_writable(sandbox):
    writable = await value(
        sandbox,
        """
        import os
        places = {line.split()[4] for line in open("/proc/self/mountinfo") if "devpts" not in line}
        sorted(p for p in places if os.path.isdir(p) and os.access(p, os.W_OK))
        """,
    )
    assert writable == ["/dev/shm", "/tmp", "/tmp/.fumehood", "/workspace"]


@pytest.mark.parametrize("folder", ["'/'", "'/etc'", "'/usr/bin'", "sys.prefix", "stdlib"])
async def test_the_system_is_read_only(sandbox, folder):
    await value(sandbox, "import os, sys\nstdlib = os.path.dirname(os.__file__)")
    assert await refusal(sandbox, f"open({folder} + '/new', 'x')") == "EROFS"


async def test_a_cell_can_change_no_limit_or_kernel_setting(sandbox):
    writable = await value(
        sandbox,
        """
        import os
        settings = (f"/proc/sys/{name}" for name in ("kernel", "vm", "net", "user", "fs/mqueue"))
        walks = map(os.walk, ["/sys/fs/cgroup", *settings])
        paths = [f"{top}/{name}" for walk in walks for top, _, names in walk for name in names]
        assert paths
        [path for path in [*paths, "/proc/sysrq-trigger"] if os.access(path, os.W_OK)]
        """,
    )
    assert writable == []


async def test_there_is_no_device_but_the_harmless_ones(sandbox):
    harmless = "core fd full mqueue null ptmx pts random shm stderr stdin stdout tty urandom zero"
    assert set(await value(sandbox, "import os\nos.listdir('/dev')")) <= set(harmless.split())


async def test_none_of_the_hosts_files_is_there(sandbox, tmp_path):
    (tmp_path / "secret").touch()
    paths = [str(tmp_path / "secret"), __file__, pytest.__file__]
    code = f"import os\n[p for p in {paths} for top in ('', '/..') if os.path.lexists(top + p)]"
    assert await value(sandbox, code) == []


async def test_the_names_of_the_hosts_keys_are_hidden(sandbox):
    code = "import os\n[p for p in ('/proc/keys', '/proc/timer_list') if os.path.isfile(p)]"
    assert await value(sandbox, code) == []


async def test_none_of_the_hosts_environment_is_there(backend, monkeypatch):
    secret = secrets.token_hex()
    monkeypatch.setenv("API_KEY", secret)
    async with started(backend) as sandbox:
        result = await bash(sandbox, "env; cat /proc/*/environ /proc/*/cmdline; uname -n")
    assert "HOME=/tmp/home" in result.stdout and result.stdout.endswith("sandbox\n")
    assert secret not in result.stdout


async def test_the_only_processes_are_the_sandboxs_own(backend):
    async with started(backend) as sandbox:
        assert await programs(sandbox) == ["fumehood"] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="The host has no namespaces to compare.")
@pytest.mark.parametrize("kind", ["pid", "net", "ipc", "uts", "mnt"])
async def test_no_namespace_is_the_hosts(sandbox, kind):
    path = f"/proc/self/ns/{kind}"
    assert await value(sandbox, f"import os\nos.readlink('{path}')") != os.readlink(path)


async def test_a_session_has_nothing_of_another(backend):
    files = [f"{place}/mine" for place in ("/workspace", "/tmp", "/tmp/.fumehood", "/dev/shm")]
    async with started(backend) as first, started(backend) as second:
        await value(first, LIBC)
        port = await value(
            first,
            f"""
            import socket, subprocess
            mine = [open(path, "w") for path in {files}]
            subprocess.Popen(["sleep", "600"])
            checked(libc.shmget(7, 4096, 0o1666))
            named = socket.socket(socket.AF_UNIX)
            named.bind("\\0mine")
            named.listen()
            listener = socket.create_server(("127.0.0.1", 0))
            listener.getsockname()[1]
            """,
        )
        await value(second, LIBC)
        for look, expected in {
            **{f"os.stat('{path}')": "ENOENT" for path in files},
            "checked(libc.shmget(7, 0, 0))": "ENOENT",
            "socket.socket(socket.AF_UNIX).connect('\\0mine')": "ECONNREFUSED",
            f"socket.create_connection(('127.0.0.1', {port}))": "ECONNREFUSED",
        }.items():
            assert await refusal(first, look) is None, look
            assert await refusal(second, look) == expected, look
        assert (await run(second, "mine")).error.name == "NameError"
        assert "sleep 600" in await programs(first)
        assert "sleep 600" not in await programs(second)


@pytest.mark.parametrize(
    "attempt",
    [
        "os.listdir('/proc/1/fd')",
        "os.open('/proc/1/fd/3', os.O_RDONLY)",
        "os.open('/proc/1/fd/4', os.O_WRONLY)",
        "os.open('/proc/1/mem', os.O_RDONLY)",
        "os.open('/proc/1/environ', os.O_RDONLY)",
        pytest.param("checked(libc.ptrace(0x4206, 1, 0, 0))", id="ptrace"),
        pytest.param("checked(libc.syscall(438, libc.syscall(434, 1, 0), 3, 0))", id="pidfd_getfd"),
    ],
)
async def test_a_cell_cannot_look_into_the_supervisor(sandbox, attempt):
    await value(sandbox, LIBC)
    assert await refusal(sandbox, attempt) in ("EACCES", "EPERM")


async def test_a_cell_holds_only_its_own_output_pipes_and_its_socket(backend):
    async with started(backend) as sandbox:
        others, peers = await value(
            sandbox,
            """
            import glob, os, socket
            held = {os.readlink(p): int(os.path.basename(p))
                    for p in glob.glob("/proc/self/fd/*") if os.path.exists(p)}
            own = {"/dev/null", os.readlink("/proc/self/fd/1"), os.readlink("/proc/self/fd/2")}
            own.add("/memfd:fumehood (deleted)")  # Where a crash's stack is written.
            others = [fd for target, fd in held.items() if target not in own]
            len(others), [socket.socket(fileno=os.dup(fd)).getpeername() for fd in others]
            """,
        )
    assert (others, peers) == (1, [b"\0fumehood"])


async def test_a_frame_that_a_cell_prints_is_only_output(sandbox):
    frame = encode({"op": "reply", "id": 12345})
    result = await run(sandbox, f"import os\nos.write(1, {frame}); os.write(2, {frame})")
    assert result.status == "ok"
    assert "12345" in result.stdout and "12345" in result.stderr


async def test_a_cell_cannot_stop_or_kill_the_supervisor(sandbox):
    await value(sandbox, "import os\nfor number in range(1, 32): os.kill(1, number)")
    assert await value(sandbox, "1") == 1


@pytest.mark.parametrize(
    "attempt",
    [
        pytest.param("libc.unshare(0x10000000)", id="unshare"),
        pytest.param(
            "libc.syscall({'x86_64': 56, 'aarch64': 220}[os.uname().machine], 0x10000011, 0,0,0,0)",
            id="clone",
        ),
        pytest.param(
            "libc.syscall(435, (ctypes.c_uint64 * 8)(0x10000000,0,0,0,17), 64)", id="clone3"
        ),
    ],
)
async def test_a_cell_cannot_make_a_user_namespace(sandbox, attempt):
    await value(sandbox, LIBC)
    assert await refusal(sandbox, f"checked({attempt})") in ("EPERM", "ENOSYS")


async def test_there_is_no_terminal(sandbox):
    assert await refusal(sandbox, "open('/dev/tty')") == "ENXIO"
    assert await value(sandbox, "import os\n[os.isatty(fd) for fd in range(3)]") == [False] * 3
    # PID 1 leads a session that has no terminal, so it is not in the server's.
    stat = "open('/proc/1/stat').read().rpartition(')')[2].split()[3:5]"
    assert await value(sandbox, stat) == ["1", "0"]


@pytest.mark.skipif(sys.platform != "linux", reason="The engine's processes are in a VM.")
async def test_agent_code_is_not_root_on_the_host_either(backend):
    title = f"{600 + secrets.randbelow(10**9) / 10**9}"
    async with started(backend) as sandbox:
        await value(sandbox, f"import subprocess\nchild = subprocess.Popen(['sleep', '{title}'])")
        assert f"sleep {title}" in await programs(sandbox)
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if title.encode() in (process / "cmdline").read_bytes():
                    found.append((process / "status").read_text())
    if not found and backend.name == "docker":
        pytest.skip("The engine's processes cannot be seen from here.")
    (text,) = found
    ids = [line.split()[1:] for line in text.splitlines() if line.startswith(("Uid", "Gid"))]
    assert "0" not in ids[0] + ids[1]
