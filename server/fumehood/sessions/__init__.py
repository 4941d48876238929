"""Sessions: what callers hold, whichever sandbox is behind it at the time."""

from .execution import Execution
from .hosting import Hosting
from .session import Session
from .table import SessionTable

__all__ = ["Execution", "Hosting", "Session", "SessionTable"]
