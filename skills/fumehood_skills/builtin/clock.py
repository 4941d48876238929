"""The skill `current_datetime`, which tells the time."""

import difflib
import zoneinfo
from datetime import UTC, datetime, tzinfo
from functools import cache
from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from ..threads import run_in_thread
from .host_skill import HostSkill

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Moment(TypedDict):
    datetime: str
    date: str
    time: str
    weekday: str
    timezone: str
    unix: float


class DateTimeSkill(HostSkill):
    """Tells the time by the host's clock."""

    name = "current_datetime"
    category = "utility"

    async def execute(self, timezone: Annotated[str, Field(max_length=64)] = "UTC") -> Moment:
        """Get the current date and time.

        Args:
            timezone: An IANA time zone, such as Europe/Paris.
        """
        zone = UTC if timezone == "UTC" else await run_in_thread(lambda: self._find(timezone), "tz")
        now = datetime.now(zone)
        return {
            "datetime": now.isoformat(timespec="seconds"),
            "date": now.date().isoformat(),
            "time": now.time().isoformat(timespec="seconds"),
            "weekday": _WEEKDAYS[now.weekday()],
            "timezone": str(zone),
            "unix": now.timestamp(),
        }

    def _find(self, name: str) -> tzinfo:
        zones = _zones()
        wanted = name.strip().lower().replace(" ", "_")
        if wanted in zones:
            return zoneinfo.ZoneInfo(zones[wanted])
        near = [key for key in zones if key.endswith(f"/{wanted}")]
        near = near or difflib.get_close_matches(wanted, zones, cutoff=0.75)
        advice = " or ".join(zones[key] for key in near) or "Europe/Paris"
        raise self._invalid("timezone", f"{name!r} is not an IANA zone; try one such as {advice}")


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in sorted(zoneinfo.available_timezones() - {"localtime"})}
