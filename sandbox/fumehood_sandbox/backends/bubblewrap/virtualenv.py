"""The sessions' Python environment: installed once, and found again by a hash of its inputs."""

import asyncio
import fcntl
import importlib.util
import os
import re
import shutil
import sys
from collections import deque
from pathlib import Path

from ...guest.common.frames import Fault
from ..base import Environment, Progress

MOUNT = "/opt/env"
INTERPRETER = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
_LAYOUT = "2"


async def provide(environment: Environment, cache_dir: Path, progress: Progress) -> Path:
    folder = cache_dir / "environments" / environment.digest(str(INTERPRETER), sys.version, _LAYOUT)
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".lock").open("w") as lock:
            await asyncio.to_thread(fcntl.flock, lock, fcntl.LOCK_EX)
            if not folder.exists():
                await _build(folder, environment, progress)
    except OSError as error:
        raise Fault(
            "install-failed",
            f"The sandbox's environment cannot be stored in {cache_dir} ({error.strerror}). "
            "Make room there, or set FUMEHOOD_CACHE_DIR to another folder.",
        ) from None
    return folder


async def _build(folder: Path, environment: Environment, progress: Progress) -> None:
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    # Made by hand, as `venv` would link through folders that the sandbox does not see.
    (draft / "lib" / version / "site-packages").mkdir(parents=True)
    pip = importlib.util.find_spec("pip")  # A session that has a network installs with this one.
    assert pip and pip.origin
    shutil.copytree(Path(pip.origin).parent, draft / "lib" / version / "site-packages/pip")
    (draft / "lib64").symlink_to("lib")
    (draft / "bin").mkdir()
    for name in ("python", "python3", version):
        (draft / "bin" / name).symlink_to(INTERPRETER)
    (draft / "pyvenv.cfg").write_text(
        f"home = {INTERPRETER.parent}\ninclude-system-site-packages = false\n"
    )
    for path in (draft, *draft.rglob("*")):
        if not path.is_symlink():  # Whatever the umask, the sandbox's user must be able to read.
            path.chmod(0o755)
    try:
        if environment.requirements:
            await _install(draft, list(environment.requirements), progress)
            _relocate_scripts(draft)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


async def _install(draft: Path, requirements: list[str], progress: Progress) -> None:
    wanted = ", ".join(requirements)
    progress(f"Installing {wanted} for the sandbox. This happens once.")
    pip = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "pip", "--python", draft / "bin/python", "install"),
        *("--no-input", "--disable-pip-version-check", "--progress-bar", "off"),
        *("--no-warn-script-location", "--", *requirements),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        env={**os.environ, "PIP_ROOT_USER_ACTION": "ignore", "PIP_USER": "0", "PYTHONPATH": ""},
        umask=0o022,
        limit=1 << 22,
    )
    last_lines: deque[str] = deque(maxlen=25)
    assert pip.stdout
    try:
        async for raw in pip.stdout:
            line = raw.decode("utf-8", "replace").strip()
            last_lines.append(line)
            if line.startswith(("Collecting", "Downloading", "Building", "Installing", "Success")):
                progress(f"  {line}")
    except BaseException:
        pip.kill()
        raise
    finally:
        await pip.wait()
    if pip.returncode:
        said = "\n".join(last_lines)
        raise Fault(
            "install-failed",
            f"{wanted} could not be installed. pip said:\n{said}\n"
            "Correct the requirements, or check that pip can reach its index.",
        )


def _relocate_scripts(draft: Path) -> None:
    here = re.escape(os.fsencode(draft))
    for script in (draft / "bin").iterdir():
        if not script.is_symlink() and (text := script.read_bytes()).startswith(b"#!"):
            script.write_bytes(re.sub(here, MOUNT.encode(), text, count=1))
