from ipaddress import ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fumehood import ConfigError
from fumehood_skills.network.addresses import read_address, read_host
from fumehood_skills.network.allow_list import AllowListEntry

names = st.lists(st.text("ghijk", min_size=1, max_size=8), min_size=1, max_size=4).map(".".join)
ports = st.integers(1, 65535)


@given(st.text() | st.text("*.:/[]%01fx-", max_size=14))
def test_any_text_is_an_entry_or_a_config_error(text):
    try:
        entry = AllowListEntry.parse(text)
    except ConfigError as error:
        assert "Entries look like" in error.message
    else:
        assert all(0 < port < 65536 for port in entry.ports)


@given(names, ports, ports)
def test_a_name_covers_itself_on_its_port_alone(name, port, other):
    entry = AllowListEntry.parse(f"{name.upper()}.:{port}")
    assert entry.covers(read_host(name), other) == (other == port)
    assert entry.covers(name, port)
    assert not entry.covers(f"a.{name}", port)


@given(names, names)
def test_a_wildcard_covers_names_below_it_and_no_others(parent, child):
    entry = AllowListEntry.parse(f"*.{parent}")
    assert entry.ports == {80, 443}
    assert entry.covers(f"{child}.{parent}", 443)
    for name in (parent, f"x{parent}", f"{child}.{parent}.x"):
        assert not entry.covers(name, 443)


@given(st.ip_addresses(), st.integers(0, 32), ports)
def test_an_address_and_its_ranges_cover_it(address, length, port):
    host = read_address(str(address))
    assert AllowListEntry.parse(str(address)).covers(host, 80)
    spelled = f"[{address}]" if address.version == 6 else address
    assert AllowListEntry.parse(f"{spelled}:{port}").covers(host, port)
    assert AllowListEntry.parse(f"{ip_network((host, length), strict=False)}:{port}").covers(
        host, port
    )


@pytest.mark.parametrize(
    "text",
    [
        *("", "*", "*.", "a.*.test", "*a.test", "*.10.0.0.1", "https://a.test", "a.test/x"),
        *("a.test:", "a.test:0", "a.test:65536", "a b", "u@a.test", "a.test\n", "bücher.test"),
        *("10.0.0.1/8", "10.0.0.0/33", "127.1", "0x7f000001", "fe80::1%eth0", "[a.test]"),
    ],
)
def test_a_doubtful_entry_is_a_config_error(text):
    with pytest.raises(ConfigError):
        AllowListEntry.parse(text)
