"""Seeing what happened: the audit log, metrics, spans and logs."""

from .executor import AuditedExecutor
from .origin import Origin, current_origin
from .recorder import Recorder, caused_by

__all__ = ["AuditedExecutor", "Origin", "Recorder", "caused_by", "current_origin"]
