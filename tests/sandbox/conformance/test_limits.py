"""Each hog stops by itself a little past its limit, so a limit that fails harms nothing."""

import re

import pytest

from fumehood_sandbox import Fault
from tests.conftest import unavailable
from tests.sandbox.driver import MIB, bash, opened, programs, read, refusal, run, started, value

LIMITS = {"memory": "128MiB", "disk": "32MiB", "pids": 24, "output": "1KiB"}
PLACES = {"/workspace": 32, "/tmp": 24, "/tmp/.fumehood": 24, "/dev/shm": 12}


@pytest.fixture(scope="module", params=["docker", "bubblewrap", "bubblewrap-rlimits"])
def variant(request):
    request.getfixturevalue(f"needs_{request.param.partition('-')[0]}")
    return request.param


@pytest.fixture(scope="module")
async def backend(variant, tmp_path_factory):
    name, _, without_cgroups = variant.partition("-")
    with pytest.MonkeyPatch.context() as patch:
        if without_cgroups:
            from fumehood_sandbox.backends.bubblewrap import backend as module
            from fumehood_sandbox.backends.bubblewrap.cgroups import Cgroups

            none = Cgroups(tmp_path_factory.mktemp("cgroup"))
            assert not none.controllers
            patch.setattr(module, "Cgroups", lambda: none)
        async with opened(name) as backend:
            yield backend


@pytest.fixture(scope="module")
async def sandbox(backend):
    async with started(backend, **LIMITS) as sandbox:
        yield sandbox


def require(backend, controller):
    if controller not in backend.capabilities.enforces:
        # Bubblewrap promises this only where it may make cgroups.
        (unavailable if backend.name == "docker" else pytest.skip)(f"No {controller} cgroup.")


async def test_memory_within_the_limit_can_be_used(sandbox):
    assert await value(sandbox, "len(b'x' * (80 << 20))") == 80 * MIB


@pytest.mark.parametrize(
    "hog", ["held = b'x' * (140 << 20)", "held = [bytes(1000) for _ in range(140_000)]"]
)
async def test_a_memory_hog_is_stopped_and_the_variables_roll_back(sandbox, hog):
    await value(sandbox, "stage = 'before'")
    result = await run(sandbox, f"stage = 'during'\n{hog}")
    assert (result.status, result.variables) == ("out_of_memory", "rolled_back")
    assert "128 MiB" in result.error.message
    assert await value(sandbox, "stage") == "before"


async def test_a_child_process_is_held_to_the_memory_limit(sandbox):
    result = await bash(sandbox, "python3 -c \"b'x' * (140 << 20); print('fitted')\"")
    assert result.status in ("out_of_memory", "error")
    assert result.stdout == ""


async def test_files_and_shared_memory_count_toward_memory(backend):
    require(backend, "memory")
    async with started(backend, **LIMITS) as sandbox:
        hog = "import mmap\nwith mmap.mmap(-1, 100 << 20) as m: m[::4096] = bytes(25600)"
        await value(sandbox, hog)
        await sandbox.upload("file", bytes(32 * MIB))
        assert (await run(sandbox, hog)).status == "out_of_memory"


async def test_all_processes_together_get_no_more_than_the_cpu_share(backend):
    require(backend, "cpus")
    async with started(backend, cpus=0.2) as sandbox:
        cpu, wall = await value(
            sandbox,
            """
            import os, time
            began = time.monotonic()
            for _ in range(2):
                if not os.fork():
                    while time.process_time() < 0.15: pass
                    os._exit(0)
            used = [os.wait4(-1, 0)[2] for _ in range(2)]
            sum(each.ru_utime + each.ru_stime for each in used), time.monotonic() - began
            """,
        )
    assert cpu <= 0.2 * wall + 0.1


async def test_processes_stop_at_the_limit_and_a_fork_bomb_is_cleared_away(backend):
    async with started(backend, pids=24) as sandbox:
        code = """
            import subprocess
            children = []
            for _ in range(30):
                children.append(subprocess.Popen(["sleep", "600"]))
            """
        result = await run(sandbox, code)
        assert (result.status, result.error.name) == ("error", "BlockingIOError")
        assert "limit of 24 processes" in result.error.message
        assert 18 <= await value(sandbox, "len(children)") < 24
        assert "sleep 600" not in await programs(sandbox)

        bomb = """
            import contextlib, os, time
            for _ in range(8):
                with contextlib.suppress(OSError): os.fork()
            time.sleep(600)
            """
        assert (await run(sandbox, bomb, timeout=0.5)).status == "timeout"
        assert len(await programs(sandbox)) <= 3
        assert (await bash(sandbox, "echo room")).stdout == "room\n"


async def test_threads_count_as_processes(backend):
    async with started(backend, pids=24) as sandbox:
        code = """
            import threading, time
            for _ in range(30):
                threading.Thread(target=time.sleep, args=[600]).start()
            """
        result = await run(sandbox, code)
        assert (result.status, result.variables) == ("error", "rolled_back")
        assert "limit of 24 processes" in result.error.message
        assert (await bash(sandbox, "echo room")).stdout == "room\n"


async def test_a_session_at_its_process_limit_takes_nothing_from_another(backend, sandbox):
    async with started(backend, pids=24) as other:
        start = "import subprocess\nfor _ in range(30): subprocess.Popen(['sleep', '600'])"
        assert await refusal(other, f"exec({start!r})") == "EAGAIN"
        assert (await bash(sandbox, "echo room | cat | cat")).stdout == "room\n"


@pytest.mark.parametrize("place", PLACES)
async def test_each_writable_place_has_a_size_limit(sandbox, place):
    size = PLACES[place]
    try:
        result = await bash(sandbox, f"head -c {size + 1}M /dev/zero > {place}/fill")
        assert "No space left on device" in result.stderr
        written = await value(sandbox, f"import os\nos.path.getsize('{place}/fill')")
        assert (size - 1) * MIB < written <= size * MIB
        if place != "/tmp/.fumehood":
            assert f"at most {size} MiB" in result.error.message
    finally:
        await bash(sandbox, f"rm {place}/fill")


async def test_a_session_with_every_place_full_still_runs(backend):
    async with started(backend, **LIMITS) as sandbox:
        for place, size in PLACES.items():
            result = await bash(sandbox, f"head -c {size + 1}M /dev/zero > {place}/fill")
            assert (result.status, result.variables) == ("error", "kept")
        result = await run(sandbox, "print('x' * 2000)")
        assert result.status == "ok"
        assert "bytes cut" in result.stdout


async def test_an_upload_past_the_disk_limit_leaves_the_earlier_file(sandbox):
    await sandbox.upload("file", b"old")
    with pytest.raises(Fault, match="at most 32 MiB") as caught:
        await sandbox.upload("file", bytes(33 * MIB))
    assert caught.value.code == "disk-full"
    assert await read(sandbox, "file") == b"old"
    assert await value(sandbox, "import os\nos.listdir()") == ["file"]


async def test_a_cell_deaf_to_interrupts_is_killed_at_its_time_limit(sandbox):
    await value(sandbox, "import signal, time\nstage = 'before'")
    code = "stage = 'during'\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\ntime.sleep(600)"
    result = await run(sandbox, code, timeout=0.3)
    assert (result.status, result.variables) == ("timeout", "rolled_back")
    assert await value(sandbox, "stage") == "before"


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
async def test_long_output_keeps_head_and_tail_and_names_the_file_with_all(sandbox, stream):
    result = await run(sandbox, f"import sys\nfor n in range(2000): print(n, file=sys.{stream})")
    text = getattr(result, stream)
    assert result.truncated
    assert text.startswith("0\n1\n") and text.endswith("1998\n1999\n")
    assert len(text) < 1024 + 200
    path = re.search(r"are in (\S+)", text)[1]
    assert (await read(sandbox, path)).decode() == "".join(f"{n}\n" for n in range(2000))


async def test_output_larger_than_memory_is_cut_and_its_file_is_capped(sandbox):
    result = await bash(sandbox, "head -c 140M /dev/zero")
    assert (result.status, result.truncated) == ("ok", True)
    assert len(result.stdout) < 1024 + 200
    assert "the first 8,388,608 of 146,800,640 bytes" in result.stdout
    await bash(sandbox, "rm /tmp/.fumehood/output/*")


async def test_long_values_and_errors_are_cut_too(sandbox):
    result = await run(sandbox, "'x' * 5000")
    assert result.truncated and len(result.value) < 1024 + 200
    result = await run(sandbox, "raise ValueError('x' * 5000)")
    assert result.truncated
    assert max(len(result.error.message), len(result.error.traceback)) < 1024 + 200


async def test_rich_outputs_are_capped_in_number(sandbox):
    result = await run(sandbox, "for n in range(70): display(n)")
    assert (len(result.outputs), result.truncated) == (64, True)
    assert "6 rich outputs were left out" in result.notices[0]
