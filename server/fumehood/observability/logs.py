"""The server's log, as lines for people or as JSON for machines."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from ..config import ServerConfig
from .origin import current_origin


def configure(config: ServerConfig) -> None:
    """Log to stderr. This is for the command: a program that embeds a server sets up its own."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if config.log_format == "json" else _TextFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    level = config.log_level or ("info" if config.log_format == "json" else "warning")
    logging.getLogger("fumehood").setLevel(level.upper())


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if origin := current_origin.get():
            line |= {"request_id": origin.request_id, "user_id": origin.user_id}
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line | getattr(record, "fields", {}))


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        origin = current_origin.get()
        request = f" [{origin.request_id}]" if origin and origin.request_id else ""
        head = f"{self.formatTime(record)} {record.levelname} {record.name}{request}"
        return f"{head}: {record.message}"
