"""What a server keeps: records in a database, and archives in a blob store."""

from .audit import AuditLog
from .blobs import BlobStore
from .executions import ExecutionStore
from .folder import StateFolder, Storage
from .records import AuditRecord, ExecutionRecord, Loss, LossCause, SessionRecord
from .sessions import SessionStore
from .tokens import Token, TokenStore

__all__ = [
    "AuditLog",
    "AuditRecord",
    "BlobStore",
    "ExecutionRecord",
    "ExecutionStore",
    "Loss",
    "LossCause",
    "SessionRecord",
    "SessionStore",
    "StateFolder",
    "Storage",
    "Token",
    "TokenStore",
]
