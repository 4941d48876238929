"""Starts a sandbox at the server's start, so that no fault of the set-up waits for a caller."""

from collections.abc import Mapping
from pathlib import Path

from fumehood_sandbox import Pack, Sandbox, paths
from fumehood_skills import ConfigError

from ..errors import SandboxError, faults_as_errors
from .pool import Pool


async def try_out(pack: Pack, data: Mapping[str, Path], state_folder: Path, pool: Pool) -> None:
    if not (pack.files or pack.tools or pack.preload or data):
        return
    for name, source in data.items():
        if state_folder.resolve().is_relative_to(source.resolve()):
            raise ConfigError(
                f"The data {name} ({source}) holds the state folder, with the token and every "
                "session's files. Name a narrower folder."
            )
    try:
        with faults_as_errors():
            await pool.try_out(lambda trial: _read_data(trial, data))
    except SandboxError as error:
        if missing := [str(path) for path in data.values() if not path.exists()]:
            raise ConfigError(f"The data {missing[0]} does not exist. Correct the path.") from error
        raise


async def _read_data(trial: Sandbox, data: Mapping[str, Path]) -> None:
    for name, source in data.items():
        readable = ["sh", "-c", '[ -r "$0" ] && { [ -f "$0" ] || [ -x "$0" ]; }']
        if (
            await trial.run_command([*readable, f"{paths.DATA}/{name}"], b"", None, {}, 30)
        ).returncode:
            raise ConfigError(
                f"A sandbox's user cannot read the data {name}. Run: chmod -R a+rX {source}"
            )
