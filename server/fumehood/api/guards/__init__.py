"""ASGI middleware that every request passes. Each guard names its exceptions, not its targets."""

from .address import AddressGuard
from .body import BodyGuard
from .pace import PaceGuard
from .request_log import RequestLog
from .spool import SpoolGuard
from .token import TokenGuard

__all__ = ["AddressGuard", "BodyGuard", "PaceGuard", "RequestLog", "SpoolGuard", "TokenGuard"]
