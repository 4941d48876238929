"""`fumehood token`."""

import asyncio
import dataclasses
import json
import sys
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from fumehood_skills import HTTPRequestSkill, WebSearchSkill

from ..access.caller import known_permissions
from ..access.tokens import issue_token
from ..errors import InvalidRequestError
from ..server import CodeExecutionServer
from ..storage import StateFolder, TokenStore
from . import options
from .times import parse_time

token = typer.Typer(
    help="Create, list and revoke users' tokens, whether or not the server is running.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

T = TypeVar("T")

_OFF_BY_DEFAULT = {*HTTPRequestSkill.permissions, *WebSearchSkill.permissions}
"""A server may turn these skills on by a variable that this command does not see."""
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
    server = options.configured_server(pack, config, state_dir=state_dir)
    folder = options.state_folder(server.config)
    doubts = _check_permissions(permission or [], server, is_named=pack is not None)
    made, secret = _with_tokens(
        folder,
        lambda store: issue_token(
            store, user, permission or (), admin=admin, expires_at=expires_at
        ),
    )
    print(secret, flush=True)
    notes = [
        f"That is {user}'s token {made.id}, for the server whose state is in {folder.path}. "
        "Copy it now: only its hash is stored.",
        *doubts,
    ]
    if not folder.was_served:
        notes.append(
            "No server has used that folder yet. If the token is for one that runs, name its "
            "pack or give its --state-dir, and make another."
        )
    print("\n".join(notes), file=sys.stderr)


@token.command("list")
def list_tokens(
    pack: options.Pack = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    state_dir: options.StateDir = None,
    config: options.ConfigFile = None,
) -> None:
    """List the tokens, without their secrets."""
    tokens = _with_tokens(_folder(pack, config, state_dir), TokenStore.all)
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
    revoked = _with_tokens(_folder(pack, config, state_dir), lambda store: store.revoke(id))
    if revoked is None:  # What was given may be a secret, so it is not repeated.
        raise InvalidRequestError(
            "No token has that id. `fumehood token list` shows the ids; give both commands the "
            "server's pack or --state-dir."
        )
    print(f"Revoked {revoked.user_id}'s token {revoked.id}.")


def _folder(pack: str | None, config: Path | None, state_dir: Path | None) -> StateFolder:
    return options.state_folder(options.configured_server(pack, config, state_dir=state_dir).config)


def _with_tokens(folder: StateFolder, work: Callable[[TokenStore], Awaitable[T]]) -> T:
    async def run() -> T:
        async with folder.visit() as storage:
            return await work(storage.tokens)

    return asyncio.run(run())


def _check_permissions(
    names: list[str], server: CodeExecutionServer, *, is_named: bool
) -> list[str]:
    """Refuse a permission that would give nothing. Return notes on those that cannot be checked."""
    known = sorted(known_permissions(server) | _OFF_BY_DEFAULT)
    doubts = []
    for name in names:
        if name in known:
            continue
        near = get_close_matches(name.lower(), known, 1, 0.8)
        if near or is_named:
            advice = f"Did you mean {near[0]}?" if near else f"Choose from: {', '.join(known)}."
            if not is_named:
                advice += " If it is one of a pack's, name that pack."
            raise InvalidRequestError(f"No skill asks for the permission {name!r:.120}. {advice}")
        doubts.append(f"No built-in skill asks for {name}. Name the pack to have that checked.")
    return doubts


def _expiry(text: str) -> float:
    at = parse_time("--expires", text, ago=False, zone=UTC)
    if not time.time() < at < _LATEST:
        raise InvalidRequestError(
            f"--expires {text!r:.60} is in the past, or too far off. Give another time, or leave "
            "it out for a token that never expires."
        )
    return at


def _when(at: float | None) -> str:
    return "never" if at is None else f"{datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%MZ}"
