"""Picks the backend: Docker where it works, else bubblewrap. There is no third choice."""

from ..guest.common.frames import Fault
from .base import Backend, BackendSettings, Progress


def make_backend(name: str, settings: BackendSettings) -> Backend:
    # Imported here, since docker-py is slow to load and bubblewrap's code is for Linux alone.
    if name == "docker":
        from .docker import DockerBackend

        return DockerBackend(settings)
    if name == "bubblewrap":
        from .bubblewrap import BubblewrapBackend

        return BubblewrapBackend(settings)
    raise Fault(
        "backend-unavailable", f"There is no backend {name!r}. Choose auto, docker or bubblewrap."
    )


async def choose_backend(name: str, settings: BackendSettings, progress: Progress) -> Backend:
    """Return the named backend, or for `auto` the first that works, ready to start sandboxes."""
    reasons: list[str] = []
    for candidate in ("docker", "bubblewrap") if name == "auto" else (name,):
        backend = make_backend(candidate, settings)
        try:
            description = await backend.check()
            await backend.prepare(progress)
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
