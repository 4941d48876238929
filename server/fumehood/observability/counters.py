"""Counts and durations, in plain numbers until a scrape asks for them."""

import bisect
from collections import defaultdict

BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0, 300.0, 1800.0)


class Durations:
    def __init__(self) -> None:
        self.counts = [0] * (len(BUCKETS) + 1)
        self.seconds = 0.0

    def add(self, seconds: float) -> None:
        self.counts[bisect.bisect_left(BUCKETS, seconds)] += 1
        self.seconds += seconds


class Counters:
    """No key holds anything that a user chose, so there are only so many."""

    def __init__(self) -> None:
        self.actions: dict[tuple[str, ...], Durations] = defaultdict(Durations)
        """By kind and outcome."""
        self.requests: dict[tuple[str, ...], Durations] = defaultdict(Durations)
        """By method, route and status."""
