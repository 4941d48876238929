"""What a server keeps on disk, all of it in one state folder."""

from .archives import Archives
from .folder import StateFolder
from .records import ExecutionRecord, SessionRecord
from .store import Store

__all__ = ["Archives", "ExecutionRecord", "SessionRecord", "StateFolder", "Store"]
