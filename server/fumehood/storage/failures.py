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
        raise storage_error(folder, error) from error


def storage_error(folder: Path, cause: Exception) -> StorageError:
    reason = getattr(cause, "strerror", None) or cause
    return StorageError(
        f"The server cannot use its state folder {folder} ({reason}). Nothing that was stored "
        "is harmed. The operator should check its free space and permissions."
    )
