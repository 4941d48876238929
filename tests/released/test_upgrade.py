"""A released server writes a state folder, and today's server carries on with it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from ..server.cli.conftest import COMMAND
from ..server.cli.serving import serving

PROGRAM = Path(__file__).with_name("old_program.py")
PACK = '''
from fumehood import CodeExecutionServer, ServerConfig, ToolRegistry

def weigh(grams: float) -> dict:
    """Record the sample's mass."""
    return {"mass": grams}

def dry() -> bool:
    """Dry the sample."""
    return True

registry = ToolRegistry()
registry.add(weigh, produces={"lab.weighed"})
registry.add(dry, requires={"lab.weighed"}, produces={"lab.dried"})
server = CodeExecutionServer(ServerConfig(name="lab", backend="docker"), registry)
'''


def run(*command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_all_that_a_release_stored_carries_on(release, needs_docker, tmp_path, ending):
    state, seen, pack = tmp_path / "state", tmp_path / "seen.json", tmp_path / "lab.py"
    pack.write_text(PACK)

    def command(*words, **variables):
        return run(*COMMAND, *words, "--state-dir", state, **variables)

    def old_program(part, served):
        run(sys.executable, "-P", PROGRAM, part, served.url, ada, seen, **release)

    def status_with(token, served):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.get(f"{served.url}/v1/me", headers=headers, trust_env=False).status_code

    ada = command("token", "create", "--user", "ada", "--expires", "30d", **release).strip()
    bob = command("token", "create", "--user", "bob", "--admin", **release).strip()
    bobs_id = json.loads(command("token", "list", "--json", **release).splitlines()[1])["id"]
    command("token", "revoke", bobs_id, **release)
    tokens = command("token", "list", "--json", **release)

    try:
        with serving(state, str(pack), FUMEHOOD_MAX_SESSIONS="1", **release) as old:
            # The new command is installed before the old server is stopped, and must not harm it.
            assert command("token", "list", "--json") == tokens
            old_program("before", old)
            getattr(old.process, ending)()
        entries = command("audit", "--jsonl", **release).splitlines()
        assert command("audit", "--jsonl").splitlines() == entries
    finally:  # Today's server also removes the container that a failure would leave.
        with serving(state, str(pack), "--no-keep-sessions") as new:
            if not sys.exception():
                assert new.token == old.token
                assert [status_with(each, new) for each in (ada, bob, old.token)] == [200, 401, 200]
                old_program("after", new)

    assert command("token", "list", "--json") == tokens
    # The cell that was running has its outcome now, and the other entries are as they were.
    running, *others = command("audit", "--jsonl").splitlines()[-len(entries) :]
    assert (json.loads(entries[0])["outcome"], json.loads(running)["outcome"]) == ("started", "ok")
    assert others == entries[1:]
