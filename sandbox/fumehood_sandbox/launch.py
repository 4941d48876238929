"""What the host sends to a new sandbox: the runtime, the pack's files, and its settings."""

import functools
import importlib.resources
import importlib.util
import marshal
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from pathlib import Path

from .backends import Environment
from .guest.boot import PACKAGE
from .guest.common import paths
from .guest.common.frames import MAX_FRAME, Message
from .limits import Limits, format_size
from .skill_calls import MAX_CALLS_PER_CELL

_GUEST = importlib.resources.files(f"{__package__}.guest")
_BATCH_BYTES = MAX_FRAME // 4
_BATCH_FILES = 500
_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "PYTHON_CPU_COUNT",
    "GOMAXPROCS",
)
_ENVIRONMENT = {
    "HOME": paths.HOME,
    "USER": "nobody",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_TERMINAL_PROMPT": "0",
    "MPLBACKEND": "Agg",
    "PIP_RETRIES": "0",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
}


@dataclass(frozen=True)
class Pack:
    """A domain's part of a sandbox.

    `files` are keyed by their absolute path, below `paths.RUNTIME`. Each of `tools` is a planner
    step with the `module` and `function` that implement it; `skill_steps` are the steps that run on
    the host, each with its `description` and the JSON Schema of its `parameters`.
    """

    files: Mapping[str, bytes] = field(default_factory=dict)
    tools: Sequence[Message] = ()
    skill_steps: Sequence[Message] = ()
    preload: Sequence[str] = ()
    network: bool = False
    """Whether the sandbox has a proxy, whose connections the host takes with `accept`."""
    environment: Environment = field(default_factory=Environment)
    data: Mapping[str, Path] = field(default_factory=dict)
    """Folders and files to mount read-only, by their path in the sandbox."""


@functools.cache
def command() -> tuple[str, ...]:
    """What a backend runs as PID 1."""
    return (
        "python3",
        "-I",
        "-u",
        "-B",
        "-X",
        "utf8",
        "-c",
        (_GUEST / "boot.py").read_text("utf-8"),
    )


@functools.cache
def runtime_bundle() -> bytes:
    """The guest's modules as source, and as bytecode for a sandbox with the host's Python."""
    modules = {}
    for name, source in _sources(_GUEST, PACKAGE):
        code = compile(source, f"<{name}>", "exec", dont_inherit=True, optimize=0)
        modules[name] = (source, marshal.dumps(code))
    bundle = marshal.dumps((importlib.util.MAGIC_NUMBER, modules), 4)
    return len(bundle).to_bytes(4, "big") + bundle


def _sources(folder: Traversable, package: str) -> Iterator[tuple[str, str]]:
    """The name and source of each module below `folder`, but for boot.py, which loads them."""
    for file in folder.iterdir():
        stem = file.name.removesuffix(".py")
        if file.is_dir():
            yield from _sources(file, f"{package}.{file.name}")
        elif file.name.endswith(".py") and stem != "boot":
            yield package if stem == "__init__" else f"{package}.{stem}", file.read_text("utf-8")


def file_batches(pack: Pack) -> Iterator[tuple[list[tuple[str, int]], bytes]]:
    """The pack's files in frame-sized batches. A large file goes in parts, which are appended."""
    names: list[tuple[str, int]] = []
    data = bytearray()
    for path, content in pack.files.items():
        for start in range(0, len(content) or 1, _BATCH_BYTES):
            part = content[start : start + _BATCH_BYTES]
            names.append((path, len(part)))
            data += part
            if len(data) >= _BATCH_BYTES or len(names) >= _BATCH_FILES:
                yield names, bytes(data)
                names, data = [], bytearray()
    if names:
        yield names, bytes(data)


def settings(limits: Limits, pack: Pack, enforced: frozenset[str]) -> Message:
    """The fields of the `start` request. A limit that the backend does not enforce is an rlimit."""
    memory = limits.bytes_of("memory")
    threads = str(math.ceil(limits.cpus or 1))
    rlimits = {"memory": memory, "pids": limits.pids}
    return {
        "memory": format_size(memory),
        "disk": format_size(limits.bytes_of("disk")),
        "pids": limits.pids,
        "output": limits.bytes_of("output"),
        "standby_bytes": memory // 3,
        "rlimits": {name: value for name, value in rlimits.items() if name not in enforced},
        "environment": _ENVIRONMENT | dict.fromkeys(_THREAD_SETTINGS, threads),
        "calls_per_cell": MAX_CALLS_PER_CELL,
        "tools": pack.tools,
        "skill_steps": pack.skill_steps,
        "preload": pack.preload,
        "network": pack.network,
    }
