"""`fumehood token`."""

import dataclasses
import json
import re
import sys
import time
from datetime import UTC, datetime
from typing import Annotated

import typer

from ..access.tokens import Tokens
from ..errors import InvalidRequestError
from . import options

token = typer.Typer(
    help="Create, list and revoke users' tokens, whether or not the server is running.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@token.command()
def create(
    user: Annotated[str, typer.Option(help="Whose it is. A user may have several.")],
    pack: options.Pack = None,
    permission: Annotated[
        list[str] | None, typer.Option(help="One besides the sandbox skills'. May be repeated.")
    ] = None,
    admin: Annotated[
        bool, typer.Option("--admin", help="May read, interrupt and close anyone's session.")
    ] = False,
    expires: Annotated[
        str | None, typer.Option(help="Such as 12h, 30d, or an ISO date. [default: never]")
    ] = None,
    state_dir: options.StateDir = None,
    config: options.ConfigFile = None,
) -> None:
    """Make a token, and print it. It cannot be shown again."""
    expires_at = None if expires is None else _expiry(expires)
    with options.opened_store(pack, config, state_dir) as store:
        made, secret = Tokens(store).create(
            user, permission or (), admin=admin, expires_at=expires_at
        )
        print(secret, flush=True)
        print(
            f"That is {user}'s token {made.id}, for the server whose state is in "
            f"{store._folder}. Copy it now: only its hash is stored.",
            file=sys.stderr,
        )
        if not (store._folder / "lock").exists():
            print(
                "No server has used that folder yet. If the token is for one that runs, name its "
                "pack or give its --state-dir, and make another.",
                file=sys.stderr,
            )


@token.command("list")
def list_tokens(
    pack: options.Pack = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    state_dir: options.StateDir = None,
    config: options.ConfigFile = None,
) -> None:
    """List the tokens, without their secrets."""
    with options.opened_store(pack, config, state_dir) as store:
        tokens = Tokens(store).all()
    if as_json:
        for each in tokens:
            print(json.dumps(dataclasses.asdict(each) | {"status": each.status}))
        return
    if not tokens:
        print("There are no tokens. Make one with `fumehood token create`.", file=sys.stderr)
        return
    rows = [("ID", "USER", "ROLE", "STATUS", "CREATED", "EXPIRES", "PERMISSIONS")]
    for each in tokens:
        role, times = "admin" if each.admin else "user", (each.created_at, each.expires_at)
        created, ends = map(_when, times)
        named = " ".join(each.permissions)
        rows.append((each.id, each.user_id, role, each.status, created, ends, named))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


@token.command()
def revoke(
    id: Annotated[str, typer.Argument(help="The token's id, as `list` shows it.")],
    pack: options.Pack = None,
    state_dir: options.StateDir = None,
    config: options.ConfigFile = None,
) -> None:
    """End a token at once. Its user's sessions and other tokens stay."""
    with options.opened_store(pack, config, state_dir) as store:
        revoked = Tokens(store).revoke(id)
    print(f"Revoked {revoked.user_id}'s token {revoked.id}.")


def _expiry(text: str) -> float:
    now = time.time()
    if span := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([smhdw])", text):
        at = now + float(span[1]) * _SECONDS[span[2]]
    else:
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise InvalidRequestError(
                f"--expires {text!r:.60} is not a time. Give a span such as 90m, 12h or 30d, or "
                "a date such as 2035-06-30."
            ) from None
        at = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not now < at < _LATEST:
        raise InvalidRequestError(
            f"--expires {text!r:.60} is in the past, or too far off. Give another time, or leave "
            "it out for a token that never expires."
        )
    return at


def _when(at: float | None) -> str:
    return "never" if at is None else f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%MZ}"
