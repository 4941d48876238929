"""Finds the known names that a mistyped one may stand for."""

from collections.abc import Iterable
from difflib import get_close_matches


def near_names(name: str, known: Iterable[str]) -> list[str]:
    """Find up to three of `known` that `name` may be a slip for, or a part of."""
    # A prefix that every state shares would make all of them look close.
    name = name[:200].rpartition(".")[2].casefold()
    by_tail: dict[str, list[str]] = {}
    for candidate in sorted(known):
        by_tail.setdefault(candidate.rpartition(".")[2].casefold(), []).append(candidate)
    tails = get_close_matches(name, by_tail)
    tails += [tail for tail in by_tail if len(name) > 2 and name in tail and tail not in tails]
    return [candidate for tail in tails for candidate in by_tail[tail]][:3]


def suggest(near: list[str], otherwise: str) -> str:
    """Word the next step: the near names if there are any."""
    return f"Did you mean {' or '.join(near)}?" if near else otherwise
