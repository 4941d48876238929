"""The operator's settings: flags, then `FUMEHOOD_*` variables, then `fumehood.toml`."""

import os
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import EnvSettingsSource, SettingsError

from fumehood_sandbox import Limits
from fumehood_skills import ConfigError, SkillsConfig
from fumehood_skills.text_files import decode_text

from .config import ServerConfig
from .suggestions import near_names, suggest

DEFAULT_FILE = Path("fumehood.toml")
_MAX_FILE_BYTES = 1024 * 1024


def operator_settings(file: Path | None, flags: dict[str, Any]) -> dict[str, Any]:
    """Return what the operator has set, to be laid over a pack's own settings."""
    _refuse_mistyped_variables()
    try:
        environment = EnvSettingsSource(ServerConfig)()
    except SettingsError as error:
        raise ConfigError(
            f"A FUMEHOOD_ variable is wrong ({error}). Set limits one at a time, "
            "such as FUMEHOOD_LIMITS__MEMORY=4GiB."
        ) from None
    given = {name: value for name, value in flags.items() if value is not None}
    merged: dict[str, Any] = {}
    for layer in (_read(file), environment, given):
        for name, value in layer.items():
            both_tables = isinstance(value, dict) and isinstance(merged.get(name), dict)
            merged[name] = merged[name] | value if both_tables else value
    return merged


def describe_faults(error: ValidationError) -> str:
    """Say what is wrong with each setting, and suggest the name meant by an unknown one."""
    faults = []
    for fault in error.errors():
        where = ".".join(map(str, fault["loc"])) or "limits"
        if fault["type"] == "extra_forbidden":
            known = [*ServerConfig.model_fields, *(f"limits.{n}" for n in Limits.model_fields)]
            advice = suggest(near_names(where, known), "Remove it.")
            faults.append(f"{where} is not a setting. {advice}")
        else:
            faults.append(f"{where}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}.")
    return " ".join(faults)


def _refuse_mistyped_variables() -> None:
    """Refuse a `FUMEHOOD_*` variable whose name is close to a setting's.

    Other unknown names are allowed, since Kubernetes adds variables with the same prefix.
    """
    known = [*ServerConfig.model_fields]
    known += [f"limits__{name}" for name in Limits.model_fields]
    known += [f"skills__{name}" for name in SkillsConfig.model_fields]
    for variable in os.environ:
        prefix, _, name = variable.lower().partition("_")
        if prefix != "fumehood" or name in known or name.startswith("data__"):
            continue
        meant = [each for each in known if each.endswith(f"__{name}")]
        if meant := meant or get_close_matches(name, known, 1, 0.75):
            raise ConfigError(
                f"{variable} is not a setting. Did you mean FUMEHOOD_{meant[0].upper()}? "
                "Correct it, or unset it."
            )


def _read(file: Path | None) -> dict[str, Any]:
    """Parse the settings file. Folders in it are relative to the file."""
    if file is None and not DEFAULT_FILE.exists():
        return {}
    file = file or DEFAULT_FILE
    try:
        with file.open("rb") as stream:
            data = stream.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise ConfigError(f"{file} is over 1 MiB, so it is no settings file. Name another.")
        settings = tomllib.loads(decode_text(data))
    except OSError as error:
        raise ConfigError(f"{file} cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{file} is not valid TOML: {error}. Correct that line.") from None
    data_table = settings["data"] if isinstance(settings.get("data"), dict) else {}
    for table, names in ((settings, ["state_dir", "cache_dir"]), (data_table, [*data_table])):
        for name in names:
            if isinstance(table.get(name), str):
                table[name] = file.parent / Path(table[name]).expanduser()
    return settings
