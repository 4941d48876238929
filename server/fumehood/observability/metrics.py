"""The counters in Prometheus's text format."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Metric, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from .counters import BUCKETS, Counters, Durations

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@dataclass(eq=False)
class Scrape(Collector):
    counters: Counters
    sessions_by_status: Mapping[str, int]
    max_sessions: int
    ready: bool

    def text(self) -> bytes:
        registry = CollectorRegistry()
        registry.register(self)
        ProcessCollector(registry=registry)
        return generate_latest(registry)

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("fumehood_ready", "Whether a sandbox can start.", self.ready)
        yield GaugeMetricFamily(
            "fumehood_max_sessions", "How many may have a sandbox at once.", self.max_sessions
        )
        sessions = GaugeMetricFamily("fumehood_sessions", "Sessions now.", labels=["status"])
        for status in ("idle", "busy", "parked"):
            sessions.add_metric([status], self.sessions_by_status.get(status, 0))
        yield sessions
        yield _histogram(
            "fumehood_action_seconds",
            "What the audit log records, from its request to its outcome.",
            ["kind", "outcome"],
            self.counters.actions,
        )
        yield _histogram(
            "fumehood_http_request_seconds",
            "HTTP requests, to the end of their answers.",
            ["method", "route", "status"],
            self.counters.requests,
        )


def _histogram(
    name: str, about: str, labels: list[str], series: Mapping[tuple[str, ...], Durations]
) -> Metric:
    family = HistogramMetricFamily(name, about, labels=labels)
    bounds = [*map(str, BUCKETS), "+Inf"]
    for values, durations in series.items():
        buckets = zip(bounds, itertools.accumulate(durations.counts), strict=True)
        family.add_metric(values, list(buckets), durations.seconds)
    return family
