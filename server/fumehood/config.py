"""A server's settings."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from fumehood_sandbox import (
    BackendSettings,
    Environment,
    Limits,
    Size,
    check_backend_name,
    parse_size,
)
from fumehood_skills import HostGuard, SkillsConfig

from .models.urls import protected_url


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _one_package(text: str) -> str:
    if not text.strip() or text.lstrip().startswith("-") or not text.isprintable():
        raise ValueError(f"{text!r} is not a package. Name one, such as 'pandas>=2'.")
    return text.strip()


def _hosts(entries: list[str]) -> list[str]:
    HostGuard(entries)
    return entries


Words = Annotated[list[str], NoDecode, BeforeValidator(_split)]
Packages = Annotated[
    list[Annotated[str, AfterValidator(_one_package)]],
    NoDecode,
    BeforeValidator(lambda value: value.split() if isinstance(value, str) else value),
]
Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Address = Annotated[str, AfterValidator(protected_url)]
BackendName = Annotated[str, AfterValidator(check_backend_name)]
Scope = Annotated[str, Field(pattern=r"^[!#-\[\]-~]+$")]


class ServerConfig(BaseSettings):
    """A server's settings. A field that is not given is read from `FUMEHOOD_<FIELD>`."""

    model_config = SettingsConfigDict(
        env_prefix="FUMEHOOD_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

    name: str = Field(
        "python", pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$", description="Part of MCP tool names."
    )
    description: str = Field("", description="What the server is for, as a model will read it.")
    requirements: Packages = Field([], description="Python packages for the sandbox.")
    system_packages: Packages = Field([], description="Debian packages for the sandbox's image.")
    preload: Words = Field([], description="Modules that a sandbox imports before its first cell.")
    limits: Limits = Limits()
    data: dict[Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")], Folder] = Field(
        {}, description="Folders or files that every session can read, at `/data/<name>`."
    )
    skills: SkillsConfig = SkillsConfig()
    owner_permissions: Words = Field(
        [], description="What the server's own token may do, besides the enabled built-in skills."
    )

    allow_hosts: Annotated[Words, AfterValidator(_hosts)] = Field(
        [], description="What sandboxes may connect to. With none, they have no network at all."
    )
    network_bytes: Size = Field("4GiB", description="What one sandbox may send and receive in all.")
    network_connections: int = Field(10_000, ge=1, description="How many one sandbox may make.")

    backend: BackendName = Field(
        "auto", description="`auto`, `docker`, `bubblewrap`, or one that a package has added."
    )
    base_image: str = Field("python:3.12-slim", description="What the sandbox image is built on.")
    image: str | None = Field(None, description="A ready sandbox image. Nothing is then built.")
    runtime: str | None = Field(None, description="An OCI runtime, such as `runsc`.")
    build_network: str | None = Field(None, description="The Docker network for image builds.")
    cache_dir: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("fumehood"))

    state_dir: Folder | None = Field(
        None, description="Where sessions are stored. With none, they end with the server."
    )
    max_sessions: int = Field(32, ge=1, description="How many may have a sandbox at once.")
    max_memory: Size | None = Field(None, description="For all sandboxes' limits together.")
    pool_size: int = Field(0, ge=0, description="How many sandboxes wait ready for a new session.")
    keep_sessions: bool = Field(
        False, description="Leave containers running at a stop, for the next server to attach to."
    )
    lease_seconds: float = Field(900, ge=1, description="How long a sandbox outlives its server.")
    grace_seconds: float = Field(15, gt=0, description="How late a sandbox's answer may be.")
    parked_seconds: float = Field(7 * 24 * 3600, gt=0, description="How long a parked one is kept.")
    parked_quota: Size = Field("20GiB", description="For all parked sessions. The oldest give way.")

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    token: SecretStr | None = Field(None, description="With none, one is made and stored.")
    public_hosts: Words = Field([], description="Names, besides loopback, that clients may use.")
    allowed_origins: Words = Field([], description="Other web origins that may send requests.")
    allow_weak_limits: bool = Field(
        False, description="Listen beyond loopback even where only rlimits bound a sandbox."
    )
    mcp_wait_seconds: float = Field(
        50, gt=0, description="How long an MCP call waits for a cell before it answers with an id."
    )

    audit_days: float = Field(90, gt=0, description="How long an audit entry is kept.")
    audit_entries: int = Field(1_000_000, ge=1, le=2**53, description="The oldest give way.")
    audit_entry_size: Size = Field("64KiB", description="The code or parameters kept in an entry.")
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] | None = Field(
        None, description="`info` logs each request. With none: `info` for JSON, else `warning`."
    )
    otel: bool = Field(False, description="Make OpenTelemetry spans. Needs the extra `otel`.")

    user_sessions: int | None = Field(None, ge=1, description="One user's sandboxes at once.")
    user_memory: Size | None = Field(None, description="The sum of their `memory` limits.")
    user_requests_per_second: float = Field(200, ge=0, description="For one user. 0 is no limit.")

    oauth_issuer: Address | None = Field(None, description="Whose access tokens are taken.")
    oauth_resource: Address | None = Field(None, description="The address that clients use.")
    oauth_audience: str | None = Field(None, description="A token's `aud`, if not that address.")
    oauth_scopes: dict[Scope, Words] = Field({}, description="The permissions of each scope.")
    oauth_admin_scope: Scope | None = Field(None, description="The scope that makes an admin.")

    @field_validator("limits")
    @classmethod
    def _whole(cls, limits: Limits) -> Limits:
        Limits(**limits.model_dump())  # Fields that were set apart must also fit the defaults.
        return limits

    @model_validator(mode="after")
    def _room_for_one(self) -> Self:
        if self.max_memory and parse_size(self.max_memory) < self.limits.bytes_of("memory"):
            raise ValueError(
                "max_memory is below limits.memory, so no session would fit. Raise it."
            )
        return self

    def changed(self, **changes: Any) -> "ServerConfig":
        """Return a copy with `changes`. A dict for a table changes only the fields it names."""
        values = {name: getattr(self, name) for name in self.model_fields_set}
        for table in ("limits", "skills"):
            if isinstance(changes.get(table), dict):
                changes[table] = (
                    getattr(self, table).model_dump(exclude_unset=True) | changes[table]
                )
        return ServerConfig(**(values | changes))

    def backend_settings(self, owner: str) -> BackendSettings:
        """The part of these settings that a backend is made from."""
        return BackendSettings(
            owner=owner,
            cache_dir=self.cache_dir,
            runtime=self.runtime,
            build_network=self.build_network,
            reattachable=self.state_dir is not None,
        )

    def sandbox_environment(self) -> Environment:
        """The part of these settings that says what is installed in a sandbox."""
        packages = tuple(self.requirements), tuple(self.system_packages)
        return Environment(*packages, base_image=self.base_image, image=self.image)
