import time
from datetime import UTC

import pytest

from fumehood import InvalidRequestError
from fumehood.cli.times import parse_time


@pytest.mark.parametrize(("span", "seconds"), [("90s", 90), ("1.5h", 5400), ("2w", 1_209_600)])
@pytest.mark.parametrize("ago", [False, True])
def test_a_span_counts_from_now(monkeypatch, span, seconds, ago):
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert parse_time("--at", span, ago=ago, zone=UTC) == 2e9 + (-seconds if ago else seconds)


@pytest.mark.parametrize("text", ["1970-01-02", "1970-01-02T00:00Z", "1970-01-02T02:00+02:00"])
def test_a_time_is_in_its_own_zone_or_else_the_given_one(text):
    assert parse_time("--at", text, ago=False, zone=UTC) == 86400


@pytest.mark.parametrize("text", ["", "soon", "5", "-5m", "5 m", "1e9d", "2026-13-01"])
def test_anything_else_is_refused_by_the_flags_name(text):
    with pytest.raises(InvalidRequestError, match=r"--at .* is not a time"):
        parse_time("--at", text, ago=True, zone=None)
