"""The interface to a SQL database.

The stores write each query once, in SQL that both SQLite and PostgreSQL accept. Only the schema's
migrations belong to one database.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

Row = dict[str, Any]


class Statement(NamedTuple):
    """SQL with `:name` placeholders, and their values. Values that it does not name are ignored."""

    sql: str
    values: Mapping[str, Any] = {}


class Database(Protocol):
    """No method blocks the event loop. Each raises `StorageError` if the database fails."""

    async def write(self, *statements: Statement) -> list[list[Row]]:
        """Run the statements as one transaction, and return the rows of each.

        Cancelling the caller does not stop the transaction. Other writes may wait for it, so a
        change to many rows is made in slices.
        """

    async def read(self, statement: Statement) -> list[Row]:
        """Look up a few small rows by an index. It sees every write that has returned."""

    async def scan(self, statement: Statement) -> list[Row]:
        """Read large rows, or search many. Scans may wait for each other, and delay no `read`."""

    async def release_space(self) -> None:
        """Give the space of deleted rows back to the disk, unless the database does so itself."""

    async def close(self) -> None:
        """Finish the statements that are under way, and disconnect."""
