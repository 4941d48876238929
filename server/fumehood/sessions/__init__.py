"""Sessions: what callers hold, whichever sandbox is behind one at the time."""

from .commands import Commands
from .execution import Execution
from .factory import SessionParts
from .history import History
from .registry import SessionRegistry
from .session import Session

__all__ = ["Commands", "Execution", "History", "Session", "SessionParts", "SessionRegistry"]
