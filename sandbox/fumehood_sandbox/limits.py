"""What a session may use."""

import functools
import re
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from .guest.common import paths
from .guest.common.frames import Fault

MIB = 1 << 20
_BINARY = {"TiB": 1 << 40, "GiB": 1 << 30, "MiB": MIB, "KiB": 1 << 10}
_UNITS = {
    "": 1,
    "b": 1,
    **{name.lower()[:length]: size for name, size in _BINARY.items() for length in (1, 2, 3)},
    "kb": 10**3,
    "mb": 10**6,
    "gb": 10**9,
    "tb": 10**12,
}
_SIZE = re.compile(r"\s*([0-9]{1,15}(?:\.[0-9]{1,9})?)\s*([A-Za-z]*)\s*")


def parse_size(size: object) -> int:
    """Return the bytes in a size such as `"2GiB"`, `"500 MB"`, `"512m"` or `1024`."""
    match = _SIZE.fullmatch(str(size)) if isinstance(size, str | int) else None
    if not match or match[2].lower() not in _UNITS:
        raise ValueError(f"{size!r:.40} is not a size. Write one such as '512MiB' or '2GiB'.")
    return int(Decimal(match[1]) * _UNITS[match[2].lower()])


_parsed = functools.lru_cache(maxsize=256)(parse_size)


def format_size(size: int, separator: str = " ") -> str:
    """Write a size exactly, in the largest unit that divides it."""
    units = (*_BINARY.items(), ("GB", 10**9), ("MB", 10**6), ("B", 1))
    name, unit = next((name, unit) for name, unit in units if (size or 1) % unit == 0)
    return f"{size // unit}{separator}{name}"


Size = Annotated[
    str,
    BeforeValidator(
        lambda size: format_size(parse_size(size), ""), json_schema_input_type=str | int
    ),
]
_SIZE_RANGES = {"memory": (32 * MIB, 1 << 50), "disk": (MIB, 1 << 50), "output": (256, MIB)}
_YEAR = 365 * 24 * 3600


class Limits(BaseModel):
    """A session's limits. A caller may lower the server's; a field left unset takes its value."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    memory: Size = Field("2GiB", description="All processes and files together. There is no swap.")
    cpus: float | None = Field(
        1.0, ge=0.05, le=4096, description="Cores' worth of time. Null where nothing enforces it."
    )
    pids: int = Field(256, ge=8, le=1 << 22, description="Processes and threads.")
    disk: Size = Field(
        "1GiB", description="The workspace. Counts toward memory; unless set, at most half of it."
    )
    timeout_seconds: float = Field(60, gt=0, le=_YEAR, description="For a call that names none.")
    max_timeout_seconds: float = Field(3600, gt=0, le=_YEAR, description="The most a call may ask.")
    output: Size = Field("32KiB", description="Each stream of a result. The rest goes to a file.")
    idle_seconds: float = Field(1800, gt=0, le=_YEAR, description="Until the session is parked.")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for name, (least, most) in _SIZE_RANGES.items():
            if not least <= self.bytes_of(name) <= most:
                raise ValueError(
                    f"{name} must be from {format_size(least)} to {format_size(most)}, "
                    f"not {getattr(self, name)}."
                )
        given, memory = self.model_fields_set, self.bytes_of("memory")
        if "disk" not in given:
            self.__dict__["disk"] = _disk_for(memory, self.bytes_of("disk"))
        elif "memory" in given and self.bytes_of("disk") > memory * 3 // 4:
            raise ValueError(
                f"disk ({self.disk}) counts toward memory ({self.memory}), and can be at most "
                "three quarters of it. Lower disk, or raise memory."
            )
        if "timeout_seconds" not in given:
            self.__dict__["timeout_seconds"] = min(self.timeout_seconds, self.max_timeout_seconds)
        elif "max_timeout_seconds" in given and self.timeout_seconds > self.max_timeout_seconds:
            raise ValueError("timeout_seconds is above max_timeout_seconds. Raise the second.")
        return self

    def bytes_of(self, name: str) -> int:
        """The value of `memory`, `disk` or `output` in bytes."""
        return _parsed(getattr(self, name))

    def lowered(self, wanted: "Limits | None") -> "Limits":
        """Return these limits with the fields that `wanted` sets, none of which may be higher."""
        asked = wanted.model_dump(exclude_unset=True, exclude_none=True) if wanted else {}
        values: dict[str, Any] = self.model_dump()
        for name, value in asked.items():
            measure = parse_size if name in _SIZE_RANGES else float
            if values[name] is not None and measure(value) > measure(values[name]):
                raise Fault(
                    "limit-exceeded",
                    f"{name} of {value} is above this server's {values[name]}. "
                    "Ask for less, or have the operator raise the server's limit.",
                )
        values.update(asked)
        if "disk" not in asked and values["memory"] != self.memory:
            values["disk"] = _disk_for(parse_size(values["memory"]), self.bytes_of("disk"))
        if "timeout_seconds" not in asked:
            values["timeout_seconds"] = min(self.timeout_seconds, values["max_timeout_seconds"])
        try:
            return Limits(**values)
        except ValueError as error:
            reason = error.errors()[0]["ctx"]["error"]  # type: ignore[attr-defined]
            raise Fault("limit-exceeded", str(reason)) from None

    def capped(self, earlier: "Limits") -> "Limits":
        """Return `earlier`, with each field brought down to these limits where it is above."""
        values = earlier.model_dump()
        for name, most in self.model_dump(exclude_none=True).items():
            measure = parse_size if name in _SIZE_RANGES else float
            if values[name] is None or measure(values[name]) > measure(most):
                values[name] = most
        return Limits(**values)

    def deadline(self, timeout_seconds: float | None) -> float:
        """The seconds that a call gets when it asks for `timeout_seconds`."""
        if timeout_seconds is None:
            return self.timeout_seconds
        if not 0 < timeout_seconds <= self.max_timeout_seconds:
            raise Fault(
                "limit-exceeded",
                f"timeout_seconds must be above 0 and at most {self.max_timeout_seconds:g}, "
                f"not {timeout_seconds:g}. Split longer work into several calls.",
            )
        return timeout_seconds

    def tmpfs_sizes(self) -> dict[str, int]:
        """Every writable place with its size. Full, they still leave memory for the processes."""
        self.lowered(None)  # A `disk` set alone may leave nothing, and a size of 0 is no limit.
        rest = self.bytes_of("memory") - self.bytes_of("disk")
        return {
            paths.WORKSPACE: self.bytes_of("disk"),
            "/tmp": rest // 4,
            paths.RUNTIME: min(rest // 4, 128 * MIB),
            "/dev/shm": rest // 8,
        }


def _disk_for(memory: int, most: int) -> str:
    return format_size(min(most, memory // 2 // MIB * MIB), "")
