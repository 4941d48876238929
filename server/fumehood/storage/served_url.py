"""The file in which a serving server leaves its URL, for commands to find."""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path

from fumehood_skills import ConfigError

from .failures import storage_errors

_FILE = "url"


@contextlib.contextmanager
def announcing(folder: Path, url: str) -> Iterator[None]:
    """The file is locked for as long as it is true, since a killed server leaves it behind."""
    with contextlib.ExitStack() as stack:
        with storage_errors(folder):
            # Locked before it takes the name, so that no reader or other listener is waited for.
            draft = folder / f"{_FILE}.draft"
            file = stack.enter_context(draft.open("w"))
            print(url, file=file, flush=True)
            fcntl.flock(file, fcntl.LOCK_EX)
            stack.callback(draft.replace(folder / _FILE).unlink, missing_ok=True)
        yield


def served_url(folder: Path) -> str:
    """Never a dead server's URL: a token sent there would go to whoever has the port now."""
    with (
        storage_errors(folder),
        contextlib.suppress(FileNotFoundError),
        (folder / _FILE).open() as file,
    ):
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return file.read().strip()
    raise ConfigError(
        f"No server is serving from the state folder {folder}. Start one with `fumehood serve`, "
        "or name the running one by its pack, --state-dir or --url."
    )
