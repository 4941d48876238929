"""The table of users' tokens. Only their hashes are stored."""

import hashlib
import json
import time
from dataclasses import dataclass
from typing import Literal

from .database import Database, Row, Statement


@dataclass(frozen=True)
class Token:
    id: str
    user_id: str
    permissions: list[str]
    """Those that were named. The sandbox skills' come with every token."""
    admin: bool
    created_at: float
    expires_at: float | None
    revoked_at: float | None = None

    @property
    def status(self) -> Literal["active", "expired", "revoked"]:
        if self.revoked_at is not None:
            return "revoked"
        expired = self.expires_at is not None and self.expires_at <= time.time()
        return "expired" if expired else "active"


class TokenStore:
    """Nothing is cached, so what another process changes holds from the next look-up."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, token: Token, secret: str) -> None:
        encoded = {"permissions": json.dumps(token.permissions), "admin": int(token.admin)}
        await self._database.write(
            Statement(
                "INSERT INTO tokens (id, user_id, hash, permissions, admin, created_at, expires_at)"
                " VALUES (:id, :user_id, :hash, :permissions, :admin, :created_at, :expires_at)",
                vars(token) | encoded | {"hash": _hash(secret)},
            )
        )

    async def find(self, secret: str) -> Token | None:
        query = Statement("SELECT * FROM tokens WHERE hash = :hash", {"hash": _hash(secret)})
        return next(map(_token, await self._database.read(query)), None)

    async def all(self) -> list[Token]:
        rows = await self._database.scan(Statement("SELECT * FROM tokens ORDER BY created_at"))
        return [_token(row) for row in rows]

    async def is_revoked(self, id: str) -> bool:
        query = Statement("SELECT 1 FROM tokens WHERE id = :id AND revoked_at IS NULL", {"id": id})
        return not await self._database.read(query)

    async def revoke(self, id: str) -> Token | None:
        """Return the token, or None if there is none with that id."""
        if not id.isascii():
            return None
        [rows] = await self._database.write(
            Statement(
                "UPDATE tokens SET revoked_at = coalesce(revoked_at, :now) WHERE id = :id"
                " RETURNING *",
                {"id": id, "now": time.time()},
            )
        )
        return next(map(_token, rows), None)


def _token(row: Row) -> Token:
    plain = ("id", "user_id", "created_at", "expires_at", "revoked_at")
    fields = {name: row[name] for name in plain}
    return Token(**fields, permissions=json.loads(row["permissions"]), admin=bool(row["admin"]))


def _hash(secret: str) -> str:
    # 256 random bits cannot be guessed, so a salt or a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
