"""The state folder, which one server at a time may hold."""

import contextlib
import fcntl
import hashlib
import os
import secrets
import shutil
import tempfile
from pathlib import Path

from fumehood_skills import ConfigError

from .archives import Archives
from .failures import storage_errors
from .store import Store


def stored_token(folder: Path) -> str:
    """Read a state folder's token, as an editor may have saved it. This takes no lock."""
    return (folder / "token").read_text("utf-8-sig").strip()


class StateFolder:
    """Opens and locks `path`. With no path, a temporary folder serves until `close`."""

    def __init__(self, path: Path | None) -> None:
        self.lasting = path is not None
        with storage_errors(path or Path(tempfile.gettempdir())), contextlib.ExitStack() as stack:
            if path is None:
                path = Path(tempfile.mkdtemp(prefix="fumehood-"))
                stack.callback(shutil.rmtree, path, ignore_errors=True)
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path = path.resolve()
            lock = os.open(path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
            stack.callback(os.close, lock)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ConfigError(
                    f"Another server is using the state folder {path}. Stop it, or give this one "
                    "its own folder with --state-dir or FUMEHOOD_STATE_DIR."
                ) from None
            self.store = Store(self.path / "fumehood.db")
            stack.callback(self.store.close)
            self.archives = Archives(self.path / "parked")
            self._cleanup = stack.pop_all()

    @property
    def owner(self) -> str:
        """Marks this folder's sandboxes. A copy of the folder has another mark."""
        return hashlib.sha256(os.fsencode(f"{self.store.id}:{self.path}")).hexdigest()[:24]

    def token(self) -> tuple[str, bool]:
        """Return the stored bearer token, and whether it was made just now."""
        file = self.path / "token"
        with storage_errors(self.path):
            if file.exists() and (stored := stored_token(self.path)):
                return stored, False
            token = secrets.token_urlsafe(32)
            draft = file.with_suffix(".draft")
            draft.touch(0o600)
            draft.write_text(token + "\n")
            draft.replace(file)
            return token, True

    def close(self) -> None:
        self._cleanup.close()
