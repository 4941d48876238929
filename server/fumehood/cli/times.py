"""Reads a moment that a flag gives as a span from now, or as an ISO 8601 time."""

import re
import time
from datetime import datetime, tzinfo

from ..errors import InvalidRequestError

UNIT_SECONDS = {"w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}

_SPAN = re.compile(rf"(\d{{1,9}}(?:\.\d+)?)([{''.join(UNIT_SECONDS)}])")


def parse_time(flag: str, text: str, *, ago: bool, zone: tzinfo | None) -> float:
    """Return seconds since the epoch. A time that names no zone is in `zone`, or else local."""
    if span := _SPAN.fullmatch(text):
        return time.time() + float(span[1]) * UNIT_SECONDS[span[2]] * (-1 if ago else 1)
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    except (ValueError, OverflowError):
        raise InvalidRequestError(
            f"{flag} {text!r:.60} is not a time. Give a span such as 90m, 12h, 30d or 2w, or a "
            "date such as 2035-06-30 or 2035-06-30T14:00Z."
        ) from None
