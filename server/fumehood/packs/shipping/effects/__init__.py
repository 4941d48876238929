"""Works out which top-level statements may change an object, without running any of them.

This is an abstract interpretation of the pack's import. Statements are followed in order, into
the pack's own functions and modules, with every branch taken. Real values are replaced by
stand-ins that record only which object may hold which. Where that is unknown, it errs towards
"may change". `known_calls` lists what is taken on trust about libraries.
"""

from .analysis import Change, ImportEffects

__all__ = ["Change", "ImportEffects"]
