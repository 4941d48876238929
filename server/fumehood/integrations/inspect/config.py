"""What a task may say about its sandboxes, and the server that it adds up to."""

import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, field_serializer

from fumehood_sandbox import Limits
from fumehood_skills import ConfigError

from ...config import BackendName
from ...packs.loading import load_pack
from ...server import CodeExecutionServer
from ...settings import operator_settings

# Parking would cost a sample its processes and its /tmp. Inspect bounds their number and time.
_NEVER_PARKED = {"max_sessions": sys.maxsize, "limits": {"idle_seconds": 365 * 24 * 3600}}


class FumehoodConfig(BaseModel):
    """A pack, and settings to lay over its own. Inspect hashes this and writes it to its logs."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    pack: str | None = None
    backend: BackendName | None = None
    requirements: tuple[str, ...] | None = None
    system_packages: tuple[str, ...] | None = None
    base_image: str | None = None
    image: str | None = None
    runtime: str | None = None
    limits: Limits | None = None

    @field_serializer("limits")
    def _only_those_set(self, limits: Limits | None) -> dict[str, Any] | None:
        return limits.model_dump(exclude_unset=True) if limits else None


def server_for(config: BaseModel | str | None) -> CodeExecutionServer:
    """Return a server, not yet started, that leaves nothing behind when it stops."""
    file = None
    if isinstance(config, str) and config.endswith(".toml"):
        file, config = Path(config), None
    if isinstance(config, str | None):
        config = FumehoodConfig(pack=config)
    if not isinstance(config, FumehoodConfig):
        raise ConfigError(
            f"A {type(config).__name__} cannot configure the fumehood sandbox. "
            "Give a pack, a .toml file of settings, or a FumehoodConfig."
        )
    settings = operator_settings(file, config.model_dump(exclude={"pack"}))
    server = load_pack(config.pack, CodeExecutionServer).configured(**settings)
    return server.configured(state_dir=None, keep_sessions=False, **_NEVER_PARKED)
