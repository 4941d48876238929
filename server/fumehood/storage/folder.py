"""The state folder: a server's storage on one machine."""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path

from fumehood_skills import ConfigError

from .audit import AuditLog
from .blobs import BlobStore, FolderBlobStore
from .database import Database, Statement
from .executions import ExecutionStore
from .failures import storage_errors
from .sessions import SessionStore
from .sqlite import SqliteDatabase
from .tokens import TokenStore


class Storage:
    """All that a server keeps. `owner` marks its sandboxes, so that it touches no other's."""

    def __init__(self, database: Database, blobs: BlobStore, owner: str) -> None:
        self.sessions = SessionStore(database)
        self.executions = ExecutionStore(database)
        self.audit = AuditLog(database)
        self.tokens = TokenStore(database)
        self.blobs = blobs
        self.owner = owner


@dataclass(frozen=True)
class StateFolder:
    path: Path

    @classmethod
    @contextlib.asynccontextmanager
    async def temporary(cls) -> AsyncIterator["StateFolder"]:
        """A folder that is deleted at the end of the block."""
        with storage_errors(Path(tempfile.gettempdir())):
            path = Path(tempfile.mkdtemp(prefix="fumehood-"))
        try:
            yield cls(path)
        finally:
            await asyncio.to_thread(shutil.rmtree, path, ignore_errors=True)

    @property
    def database_file(self) -> Path:
        return self.path / "fumehood.db"

    @property
    def token_file(self) -> Path:
        return self.path / "token"

    @property
    def was_served(self) -> bool:
        return (self.path / "lock").exists()

    @contextlib.asynccontextmanager
    async def hold(self) -> AsyncIterator[Storage]:
        """Open the storage for a server, and upgrade it. One server at a time may hold it."""
        with self._lock():
            async with self._open(upgrade=True) as storage:
                with storage_errors(self.path):
                    await asyncio.to_thread(FolderBlobStore(self.path).discard_drafts)
                yield storage

    def visit(self) -> contextlib.AbstractAsyncContextManager[Storage]:
        """Open the storage for its tokens and audit log, whether or not a server holds it.

        The schema is left as it is, since that server may be of an earlier release.
        """
        return self._open(upgrade=False)

    def stored_token(self) -> str | None:
        """Read the server's own token, as an editor may have saved it."""
        with storage_errors(self.path), contextlib.suppress(FileNotFoundError):
            return self.token_file.read_text("utf-8-sig", "replace").strip() or None
        return None

    def make_token(self) -> str:
        """Store a new token for the server, and return it."""
        token = secrets.token_urlsafe(32)
        draft = self.token_file.with_suffix(".draft")
        with storage_errors(self.path):
            draft.touch(0o600)
            draft.write_text(token + "\n")
            draft.replace(self.token_file)
        return token

    @contextlib.asynccontextmanager
    async def _open(self, *, upgrade: bool) -> AsyncIterator[Storage]:
        self._create()
        database = await SqliteDatabase.open(self.database_file, upgrade=upgrade)
        try:
            [row] = await database.read(Statement("SELECT id FROM folder"))
            # With the path, so that a copy of the folder cannot touch the original's sandboxes.
            mark = hashlib.sha256(os.fsencode(f"{row['id']}:{self.path.resolve()}"))
            yield Storage(database, FolderBlobStore(self.path), mark.hexdigest()[:24])
        finally:
            await database.close()

    @contextlib.contextmanager
    def _lock(self) -> Iterator[None]:
        self._create()
        with storage_errors(self.path):
            lock = os.open(self.path / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            with storage_errors(self.path):
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise ConfigError(
                        f"Another server is using the state folder {self.path}. Stop it, or give "
                        "this one its own folder with --state-dir or FUMEHOOD_STATE_DIR."
                    ) from None
            yield
        finally:
            os.close(lock)

    def _create(self) -> None:
        with storage_errors(self.path):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
