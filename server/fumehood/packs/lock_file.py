"""The lock file: what a pack asked for at its last build, and the versions that it got."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Self

from packaging.utils import canonicalize_name
from pydantic import BaseModel, Field, ValidationError

from fumehood_skills import ConfigError

from ..config import ServerConfig

Word = Annotated[str, Field(pattern=r"^\w[\w.+:~!-]*$")]


class Pins(BaseModel):
    """The packages that pip or apt was asked for, and the versions that it installed."""

    wanted: list[str]
    installed: dict[Word, Word]

    @classmethod
    def found(
        cls, wanted: Sequence[str], image: Mapping[str, str], base: Mapping[str, str]
    ) -> Self:
        """Record what was asked for by name, and whatever else the base image lacked."""
        named = set(map(_project, wanted))
        installed = {
            name: version
            for name, version in sorted(image.items())
            if base.get(name) != version or _project(name) in named
        }
        return cls(wanted=sorted(wanted), installed=installed)

    def applied(self, wanted: Sequence[str], equals: str) -> list[str]:
        """Return `wanted`, and a pin for each version that is still called for."""
        edited = set(map(_project, set(wanted) - set(self.wanted)))
        pins = {name: each for name, each in self.installed.items() if _project(name) not in edited}
        if not set(self.wanted) <= set(wanted):
            # A requirement was removed. Its dependencies are not known, so all indirect pins go.
            named = set(map(_project, wanted))
            pins = {name: each for name, each in pins.items() if _project(name) in named}
        bare = set(map(canonicalize_name, pins))
        return [
            *(each for each in wanted if canonicalize_name(each) not in bare),
            *(f"{name}{equals}{version}" for name, version in pins.items()),
        ]


class Lock(BaseModel):
    """A lock file's contents: the base image, and the Python and Debian packages on it."""

    base_image: str
    base_digest: str | None
    python: Pins
    debian: Pins

    @classmethod
    def read(cls, file: Path) -> Self | None:
        """Return the file's lock, or `None` if there is no file. Raises `ConfigError`."""
        try:
            return cls.model_validate_json(file.read_text("utf-8-sig"))
        except FileNotFoundError:
            return None
        except (OSError, UnicodeError, ValidationError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not a lock file"
            raise ConfigError(
                f"{file} cannot be read ({cause}). Restore it, or write it anew with --upgrade."
            ) from None

    def write(self, file: Path) -> None:
        """Save the lock as JSON, or raise `ConfigError`."""
        try:
            file.write_text(self.model_dump_json(indent=2) + "\n", "utf-8")
        except OSError as error:
            raise ConfigError(
                f"{file} cannot be written ({error.strerror}). Name another with --lock."
            ) from None

    def applied(self, config: ServerConfig) -> ServerConfig:
        """Return the settings with these versions pinned."""
        same_base = config.base_image == self.base_image
        return config.changed(
            base_image=(same_base and self.base_digest) or config.base_image,
            requirements=self.python.applied(config.requirements, "=="),
            system_packages=self.debian.applied(config.system_packages, "="),
        )


def _project(entry: str) -> str:
    return canonicalize_name(re.split(r"[^\w.+-]", entry, maxsplit=1)[0])
