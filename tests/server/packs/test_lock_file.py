import pytest

from fumehood import ServerConfig
from fumehood.packs.lock_file import Lock, Pins

PINS = Pins.found(
    ["Big_Lib", "small>=1"],
    image={"big-lib": "2.0", "small": "1.5", "part": "0.3", "pip": "24"},
    base={"small": "1.5", "pip": "24"},
)


@pytest.mark.parametrize(
    ("wanted", "installed"),
    [
        ("Big_Lib small>=1", "small>=1 big-lib==2.0 part==0.3 small==1.5"),
        ("Big_Lib small>=1 part>1", "small>=1 part>1 big-lib==2.0 small==1.5"),
        ("Big_Lib small>=2", "small>=2 big-lib==2.0"),
        ("small>=1", "small>=1 small==1.5"),
    ],
)
def test_pins_give_way_only_to_an_edit(wanted, installed):
    assert PINS.applied(wanted.split(), "==") == installed.split()


def test_the_base_is_pinned_until_another_is_named():
    lock = Lock(base_image="one", base_digest="one@sha256:0", python=PINS, debian=PINS)
    assert lock.applied(ServerConfig(base_image="one")).base_image == "one@sha256:0"
    assert lock.applied(ServerConfig(base_image="two")).base_image == "two"
