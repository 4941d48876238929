import pytest

from fumehood_sandbox import Fault, Limits, SandboxSpec
from tests.conftest import environment, ready_backend
from tests.sandbox.driver import opened, started


async def host_config_sent_to(engine, **changes):
    backend = await ready_backend("docker", **changes)
    with pytest.raises(Fault, match="Docker refused: not today"):
        await backend.start(SandboxSpec("id", environment(), ["true"], Limits()))
    await backend.close()
    return backend.capabilities.enforces, engine.posted[-1]["HostConfig"]


async def test_a_container_has_no_swap_no_log_and_no_mount_of_the_hosts(fake_engine):
    fake_engine.info["MemoryLimit"] = True
    _, config = await host_config_sent_to(fake_engine)
    assert config["Memory"] == config["MemorySwap"] == 2 << 30
    assert config["LogConfig"]["Type"] == "none"
    assert not any(map(config.get, ["Binds", "Mounts", "Devices", "Privileged"]))


async def test_only_the_limits_that_the_engine_enforces_are_claimed(fake_engine):
    fake_engine.info["PidsLimit"] = True
    controllers, config = await host_config_sent_to(fake_engine)
    assert (controllers, config["PidsLimit"], config.get("Memory")) == ({"pids"}, 256, None)


@pytest.mark.parametrize(
    ("profile", "more"), [("builtin", []), ("unconfined", ["seccomp=builtin"])]
)
async def test_seccomp_is_asked_for_where_the_engine_has_it_off(fake_engine, profile, more):
    fake_engine.info["SecurityOptions"] = [f"name=seccomp,profile={profile}"]
    _, config = await host_config_sent_to(fake_engine)
    assert config["SecurityOpt"] == ["no-new-privileges", *more]


async def test_a_volume_that_the_image_declares_is_covered(fake_engine):
    fake_engine.answers["/json"] = 200, {"Id": "sha256:0", "Config": {"Volumes": {"/data": {}}}}
    _, config = await host_config_sent_to(fake_engine)
    assert config["Tmpfs"]["/data"].startswith("ro,")


async def test_the_runtime_is_passed_through(fake_engine):
    fake_engine.info["Runtimes"]["runsc"] = {}
    _, config = await host_config_sent_to(fake_engine, runtime="runsc")
    assert config["Runtime"] == "runsc"


async def test_a_server_does_not_see_the_containers_of_another(needs_docker):
    async with opened("docker") as one, opened("docker") as other, started(one) as sandbox:
        assert await other.list() == []
        with pytest.raises(Fault, match="ended or was killed"):
            await other.attach(sandbox.id)
