"""Makes the tokens that the operator hands out, and finds the server's own."""

import re
import secrets
import time
from collections.abc import Collection

from fumehood_skills import ConfigError

from ..config import ServerConfig
from ..errors import InvalidRequestError
from ..models.identity import OWNER
from ..storage import StateFolder, Token, TokenStore

PREFIX = "fh_"

_USERS_TOKEN = re.compile(rf"{PREFIX}[\w-]{{43}}", re.ASCII)
_JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]+", re.ASCII)
# No colon, which every user of an OAuth issuer has.
_USER = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@+-]{0,99}")
_PERMISSION = re.compile(r"[^\s,]{1,200}")


async def issue_token(
    store: TokenStore,
    user_id: str,
    permissions: Collection[str] = (),
    *,
    admin: bool = False,
    expires_at: float | None = None,
) -> tuple[Token, str]:
    """Return a new token and its secret, which cannot be had again."""
    _check(user_id, permissions)
    id, secret = f"t-{secrets.token_hex(6)}", PREFIX + secrets.token_urlsafe(32)
    token = Token(id, user_id, sorted(set(permissions)), admin, time.time(), expires_at)
    await store.add(token, secret)
    return token, secret


def owners_token(config: ServerConfig, folder: StateFolder) -> tuple[str, bool]:
    """Return the server's own token, and whether it was made just now."""
    given = given_owners_token(config, folder)
    return (given, False) if given else (folder.make_token(), True)


def given_owners_token(config: ServerConfig, folder: StateFolder) -> str | None:
    """Return the token that is set or stored. Raise if it cannot be the owner's."""
    if config.token:
        token: str | None = config.token.get_secret_value().strip()
        source, remedy = "FUMEHOOD_TOKEN (or the setting token)", "Unset it"
    else:
        token = folder.stored_token()
        source, remedy = f"The file {folder.token_file}", "Delete it"
    if token is None:
        return None
    if not (token and token.isascii() and token.isprintable()):
        raise ConfigError(
            f"{source} holds a token that cannot be sent in a header. Use printable ASCII. "
            f"{remedy} to have one made."
        )
    # By its form, so that a token that is revoked, or is another server's, is refused too.
    if _USERS_TOKEN.fullmatch(token) or (config.oauth_issuer and _JWT.fullmatch(token)):
        raise ConfigError(
            f"{source} holds a user's token, which would become this server's admin token. "
            f"{remedy} before starting the server, or give it a secret of the server's own."
        )
    return token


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
