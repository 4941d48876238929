"""Holds today's names, commands, settings, routes and MCP tools to those of each release."""

import json
from pathlib import Path

import pytest

from .surface import breaks, signature_facts, surface

PINS = sorted(Path(__file__).parent.glob("*.json"))


@pytest.mark.parametrize("pin", PINS, ids=lambda pin: pin.stem)
async def test_a_program_written_against_a_release_finds_all_that_it_uses(pin, needs_bubblewrap):
    assert list(breaks(json.loads(pin.read_text()), await surface())) == []


@pytest.mark.parametrize(
    ("today", "compatible"),
    [
        (lambda path, data=None, *, size=0, mode=None: 0, True),
        (lambda path=".", data=None, size=0: 0, True),
        (lambda name, data=None, *, size=0: 0, False),
        (lambda path, mode=None, data=None, *, size=0: 0, False),
        (lambda path, *, data=None, size=0: 0, False),
        (lambda path, data=None, *, size=1: 0, False),
        (lambda path, data, *, size=0: 0, False),
        (lambda path, data=None, *, size=0, mode: 0, False),
    ],
)
def test_a_signature_may_grow_and_may_not_change(today, compatible):
    def released(path, data=None, *, size=0): ...

    found = breaks({"f": [*signature_facts(released)]}, {"f": [*signature_facts(today)]})
    assert (list(found) == []) == compatible
