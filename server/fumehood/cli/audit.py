"""`fumehood audit`."""

import json
import re
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

import typer

from fumehood_skills import ConfigError

from ..storage.audit import AuditEntry, AuditLog, Kind
from . import options
from .terminal import one_line, show

_PAGE = 200
_SHOWN = 100
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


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
    after = None if since is None else _moment(since)
    folder = options.state_folder(
        options.configured_server(pack, config, state_dir=state_dir).config
    )
    if not (folder / "fumehood.db").exists():
        raise ConfigError(
            f"No server has kept its state in {folder}. Name the pack that it serves, or give its "
            "--state-dir."
        )
    most = limit or (sys.maxsize if jsonl else _SHOWN)
    with options.opened_store(None, config, folder) as store:
        entry = None
        for entry in _entries(store.audit, most, since=after, **filters):
            # JSON in ASCII has no control characters left in it.
            show(f"{json.dumps(entry.model_dump()) if jsonl else _line(entry)}\n", sys.stdout)
    if entry is None:
        show("No entry matches. Filters match exactly, so check their spelling.\n", sys.stderr)


def _moment(text: str) -> float:
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([smhd])", text):
        return time.time() - float(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise ConfigError(
            f"--since {text!r} is not a time. Give an age such as 90m, 12h or 7d, or a date such "
            "as 2026-03-01 or 2026-03-01T14:00Z."
        ) from None


def _entries(log: AuditLog, most: int, **filters: Any) -> Iterator[AuditEntry]:
    """A page at a time, so that a slow reader holds neither memory nor a transaction."""
    before = None
    while page := log.find(**filters, before=before, limit=min(most, _PAGE)):
        yield from page
        before, most = page[-1].number, most - len(page)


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
