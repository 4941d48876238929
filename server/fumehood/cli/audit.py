"""`fumehood audit`."""

import asyncio
import json
import sys
from datetime import datetime
from typing import Annotated, Any

import typer

from fumehood_skills import ConfigError

from ..models.audit import AuditEntry, Kind
from ..storage import StateFolder
from . import options
from .terminal import one_line, show
from .times import parse_time

_SHOWN = 100


def audit(
    pack: options.Pack = None,
    user: Annotated[str | None, typer.Option(help="Only this user's entries.")] = None,
    session: Annotated[str | None, typer.Option(help="Only this session's.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="Only this kind.")] = None,
    outcome: Annotated[str | None, typer.Option(help="Such as ok, denied or refused.")] = None,
    since: Annotated[
        str | None, typer.Option(help="An age, such as 90m or 7d, or an ISO 8601 time.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help=f"[default: {_SHOWN}; with --jsonl, all]")
    ] = None,
    jsonl: Annotated[bool, typer.Option("--jsonl", help="Whole entries, as JSON Lines.")] = False,
    state_dir: options.StateDir = None,
    config: options.ConfigFile = None,
) -> None:
    """Show who did what, newest first. The server may be running or not."""
    filters = {"user": user, "session": session, "kind": kind, "outcome": outcome}
    after = None if since is None else parse_time("--since", since, ago=True, zone=None)
    folder = options.state_folder(
        options.configured_server(pack, config, state_dir=state_dir).config
    )
    if not folder.database_file.exists():
        raise ConfigError(
            f"No server has kept its state in {folder.path}. Name the pack that it serves, or "
            "give its --state-dir."
        )
    most = limit or (sys.maxsize if jsonl else _SHOWN)
    if not asyncio.run(_show_entries(folder, jsonl, limit=most, since=after, **filters)):
        show("No entry matches. Filters match exactly, so check their spelling.\n", sys.stderr)


async def _show_entries(folder: StateFolder, jsonl: bool, **filters: Any) -> int:
    shown = 0
    async with folder.visit() as storage:
        async for page in storage.audit.find(**filters):
            # JSON in ASCII has no control characters left in it.
            lines = [json.dumps(each.model_dump()) if jsonl else _line(each) for each in page]
            show("".join(f"{line}\n" for line in lines), sys.stdout)
            shown += len(page)
    return shown


def _line(entry: AuditEntry) -> str:
    names = ("code", "arguments", "params", "path", "reason")
    about = next((entry.detail[name] for name in names if name in entry.detail), "")
    if isinstance(command := entry.detail.get("command"), dict):
        about = command.get("argv", "")
    text = about if isinstance(about, str) else json.dumps(about, ensure_ascii=False)
    return one_line(
        f"{datetime.fromtimestamp(entry.at):%Y-%m-%d %H:%M:%S}  {entry.user_id or '-':<10}  "
        f"{entry.session_id or '-':<18}  {entry.kind:<10}  {entry.outcome:<8}  {entry.name}  "
        f"{text[:80]}{'...' if len(text) > 80 else ''}".rstrip(" ")
    )
