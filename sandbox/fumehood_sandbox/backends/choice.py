"""Finds a backend by its name, among the built-in ones and those that packages add."""

from collections.abc import Callable
from importlib.metadata import EntryPoint, entry_points

from ..guest.common.frames import Fault
from .base import Backend, BackendSettings, Environment, Progress

ENTRY_POINT_GROUP = "fumehood.backends"

# Loaded on demand, since docker-py is slow to import and bubblewrap's code is for Linux alone.
_BUILT_IN = {
    "docker": EntryPoint("docker", f"{__package__}.docker:DockerBackend", ""),
    "bubblewrap": EntryPoint("bubblewrap", f"{__package__}.bubblewrap:BubblewrapBackend", ""),
}


def backend_candidates(name: str) -> list[str]:
    """The backends to try, in order. `auto` never picks one that a package has added."""
    return [*_BUILT_IN] if name == "auto" else [name]


def check_backend_name(name: str) -> str:
    """Return `name`, or raise `ValueError` with the names that there are."""
    if name != "auto" and name not in _BUILT_IN and name not in _added():
        known = ", ".join(dict.fromkeys(["auto", *_BUILT_IN, *_added()]))
        raise ValueError(f"There is no backend {name!r:.60}. Choose one of: {known}.")
    return name


async def choose_backend(
    name: str, settings: BackendSettings, environment: Environment, progress: Progress
) -> Backend:
    """Return the named backend, or for `auto` the first that works, with `environment` prepared."""
    reasons: list[str] = []
    for candidate in backend_candidates(name):
        backend = _make(candidate, settings)
        try:
            description = await backend.check()
            await backend.prepare(environment, progress)
        except BaseException as error:
            await backend.close()
            if not isinstance(error, Fault) or error.code != "backend-unavailable":
                raise
            reasons.append(str(error))
        else:
            passed_over = "".join(f" Docker was passed over. {reason}" for reason in reasons)
            progress(f"Sandboxes run on {description}.{passed_over}")
            return backend
    raise Fault("backend-unavailable", "\n".join(["No sandbox can be started.", *reasons]))


def _added() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}


def _make(name: str, settings: BackendSettings) -> Backend:
    try:
        entry = _BUILT_IN.get(check_backend_name(name)) or _added()[name]
    except ValueError as error:
        raise Fault("backend-unavailable", str(error)) from None
    try:
        make: Callable[[BackendSettings], Backend] = entry.load()
    except (ImportError, AttributeError) as error:
        raise Fault(
            "backend-unavailable",
            f"The backend {name} cannot be loaded ({error}). Install its package again.",
        ) from error
    return make(settings)
