"""ASGI middleware that every request passes. Each guard names its exceptions, not its targets."""

from .address import AddressGuard
from .body import BodyGuard
from .pace import PaceGuard
from .token import TokenGuard, bearer_token

__all__ = ["AddressGuard", "BodyGuard", "PaceGuard", "TokenGuard", "bearer_token"]
