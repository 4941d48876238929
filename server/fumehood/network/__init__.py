"""The host's side of a sandbox's proxy: which connections are made, and what they may carry."""

from .gateway import ConnectionReport, Gateway

__all__ = ["ConnectionReport", "Gateway"]
