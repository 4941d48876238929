import sys

import pytest

from fumehood_sandbox import Fault
from tests.conftest import environment, ready_backend

linux = pytest.mark.skipif(sys.platform != "linux", reason="Bubblewrap is for Linux alone.")


async def choose(name="auto", **changes):
    """The backend's name, and the last thing that was said."""
    said = []
    installed = {key: changes.pop(key) for key in ("image", "base_image") if key in changes}
    backend = await ready_backend(name, environment(**installed), said.append, **changes)
    await backend.close()
    return backend.name, said[-1]


async def refusal(name="auto", code="backend-unavailable", **changes):
    with pytest.raises(Fault) as caught:
        await choose(name, **changes)
    assert caught.value.code == code
    return str(caught.value)


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Empties PATH, and returns a function that puts a shell script there."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def add(name, script=""):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return add


async def test_auto_takes_docker_when_an_engine_answers(fake_engine):
    assert await choose() == ("docker", "Sandboxes run on Docker 99.0.")


async def test_auto_takes_bubblewrap_and_says_why_when_none_does(needs_bubblewrap, engine_path):
    name, said = await choose()
    assert name == "bubblewrap"
    assert said.startswith("Sandboxes run on bubblewrap ")
    assert f"Docker was passed over. No Docker engine answers at unix://{engine_path}." in said


async def test_auto_passes_over_an_engine_that_refuses(needs_bubblewrap, fake_engine):
    fake_engine.answers["/info"] = 503, {"message": "the engine is paused"}
    name, said = await choose()
    assert name == "bubblewrap" and "the engine is paused" in said


async def test_auto_passes_over_an_engine_that_cannot_get_the_image(needs_bubblewrap, fake_engine):
    fake_engine.answers["/json"] = 404, {"message": "no such image"}
    name, said = await choose(base_image="absent:1")
    assert name == "bubblewrap"
    assert "absent:1 cannot be pulled (not today). Set FUMEHOOD_BASE_IMAGE" in said


async def test_a_named_backend_never_falls_back(engine_path):
    assert await refusal("docker") == (
        f"No sandbox can be started.\nNo Docker engine answers at unix://{engine_path}. "
        "Start one, or point DOCKER_HOST at one."
    )


async def test_an_unknown_backend_is_refused_with_the_choices():
    assert "Choose one of: auto, docker, bubblewrap" in await refusal("podman")


async def test_an_engine_for_windows_containers_is_refused(fake_engine):
    fake_engine.info["OSType"] = "windows"
    assert "Linux containers" in await refusal("docker")


async def test_a_runtime_that_the_engine_lacks_stops_the_choice(fake_engine):
    assert "choose one of: runc" in await refusal(code="install-failed", runtime="runsc")


@linux
@pytest.mark.parametrize("setting", ["runtime", "image"])
async def test_a_setting_that_only_docker_honours_is_never_dropped(engine_path, setting):
    assert f"Bubblewrap cannot honour `{setting}`" in await refusal(**{setting: "chosen"})


@linux
async def test_with_neither_backend_the_message_has_the_fix_for_each(engine_path, program):
    program("apt-get")
    _, docker, bubblewrap = (await refusal()).splitlines()
    assert "point DOCKER_HOST" in docker
    assert bubblewrap == "Bubblewrap is not installed. Run: sudo apt-get install -y bubblewrap"


@linux
@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo bubblewrap 0.6.1", "Install 0.8 or later"),
        ("exit 1", "Bubblewrap does not run"),
        (
            "[ $1 = --version ] && echo bubblewrap 0.9.0 && exit; echo no namespaces >&2; exit 1",
            "cannot make a sandbox (no namespaces)",
        ),
    ],
)
async def test_a_bubblewrap_that_cannot_serve_is_refused_with_the_cause(program, script, reason):
    program("bwrap", script)
    assert reason in await refusal("bubblewrap")
