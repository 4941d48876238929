"""The tokens that the operator hands out. Only their hashes are stored."""

import hashlib
import json
import re
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from ..errors import InvalidRequestError
from ..models.identity import OWNER
from ..storage import Store

PREFIX = "fh_"
# No colon, which every user of an OAuth issuer has.
_USER = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@+-]{0,99}")
_PERMISSION = re.compile(r"[^\s,]{1,200}")


@dataclass(frozen=True)
class Token:
    id: str
    user_id: str
    permissions: list[str]
    """Those that were named. The sandbox skills' come with every token."""
    admin: bool
    created_at: float
    expires_at: float | None
    revoked_at: float | None

    @property
    def status(self) -> Literal["active", "expired", "revoked"]:
        if self.revoked_at is not None:
            return "revoked"
        expired = self.expires_at is not None and self.expires_at <= time.time()
        return "expired" if expired else "active"


class Tokens:
    """Nothing is cached, so what another process changes holds from the next look-up."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def create(
        self,
        user_id: str,
        permissions: Collection[str] = (),
        *,
        admin: bool = False,
        expires_at: float | None = None,
    ) -> tuple[Token, str]:
        """Return a new token and its secret, which cannot be had again."""
        _check(user_id, permissions)
        secret = PREFIX + secrets.token_urlsafe(32)
        id, named = f"t-{secrets.token_hex(6)}", json.dumps(sorted(set(permissions)))
        (token,) = self._rows(
            "INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, NULL) RETURNING *",
            *(id, user_id, _hash(secret), named, admin, time.time(), expires_at),
        )
        return token, secret

    def find(self, secret: str) -> Token | None:
        return next(iter(self._rows("SELECT * FROM tokens WHERE hash = ?", _hash(secret))), None)

    def all(self) -> list[Token]:
        return self._rows("SELECT * FROM tokens ORDER BY created_at")

    def is_revoked(self, id: str) -> bool:
        return not self._rows("SELECT * FROM tokens WHERE id = ? AND revoked_at IS NULL", id)

    def revoke(self, id: str) -> Token:
        update = "UPDATE tokens SET revoked_at = coalesce(revoked_at, ?) WHERE id = ? RETURNING *"
        if id.isascii() and (revoked := self._rows(update, time.time(), id)):
            return revoked[0]
        # What was given may be a secret, so it is not repeated.
        raise InvalidRequestError(
            "No token has that id. `fumehood token list` shows the ids; give both commands the "
            "server's pack or --state-dir."
        )

    def _rows(self, statement: str, *values: Any) -> list[Token]:
        with self._store._transaction():
            rows = self._store._db.execute(statement, values).fetchall()
        return [
            Token(
                id=row["id"],
                user_id=row["user_id"],
                permissions=json.loads(row["permissions"]),
                admin=bool(row["admin"]),
                created_at=row["created_at"],
                expires_at=row["expires_at"],
                revoked_at=row["revoked_at"],
            )
            for row in rows
        ]


def _hash(secret: str) -> str:
    # 256 random bits cannot be guessed, so a salt or a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _check(user_id: str, permissions: Collection[str]) -> None:
    if not _USER.fullmatch(user_id):
        raise InvalidRequestError(
            f"{user_id!r:.120} cannot name a user. Use at most 100 ASCII letters, digits and "
            "._@+-, starting with a letter or digit."
        )
    if user_id.lower() == OWNER:
        raise InvalidRequestError(
            f"{OWNER} is the user of the server's own token. Choose another name, with --admin "
            "if they should see everyone's sessions."
        )
    for name in permissions:
        if not (_PERMISSION.fullmatch(name) and name.isprintable()):
            raise InvalidRequestError(
                f"{name!r:.120} is not a permission. Give one at a time, such as http.request."
            )
