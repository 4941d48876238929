"""Turns a failure of the disk into an error that says what to do."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from ..errors import StorageError


@contextlib.contextmanager
def storage_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        reason = getattr(error, "strerror", None) or error
        raise StorageError(
            f"The server cannot use its state folder {folder} ({reason}). Nothing that was stored "
            "has changed. The operator should check its free space and permissions."
        ) from error
