"""Schemathesis sends what the OpenAPI description allows, and what it forbids, to a live server."""

import asyncio
import json
import shutil
import subprocess
import sys
from pathlib import Path

from ..server.api.serving import serving

SETTINGS = """
hooks = "hooks"

[checks]
enabled = false
not_a_server_error.enabled = true
response_schema_conformance.enabled = true

[parameters]
"path.id" = "{session}"
"path.execution_id" = "{execution}"
"query.session_id" = "{session}"

[[operations]]
include-operation-id = "close_session"
parameters = {{ "path.id" = "{spare}" }}

[[operations]]
include-operation-id = "call_tool"
parameters = {{ "path.name" = "dissolve" }}

[[operations]]
include-operation-id = "call_function"
parameters = {{ "path.name" = "next_ticket" }}

[[operations]]
include-operation-id = ["get_skill", "read_skill_file"]
parameters = {{ "path.name" = "weighing" }}
"""


async def test_no_generated_request_gets_a_server_error(needs_bubblewrap, tmp_path):
    async with serving(tmp_path, max_sessions=8) as served:
        http = served.http
        session, spare = [(await http.post("/v1/sessions")).json()["id"] for _ in range(2)]
        cell = await http.post(f"/v1/sessions/{session}/execute", json={"code": "weigh(1)"})
        execution = cell.headers["Location"].rpartition("/")[2]
        (tmp_path / "schemathesis.toml").write_text(
            SETTINGS.format(session=session, spare=spare, execution=execution)
        )
        shutil.copy(Path(__file__).with_name("fuzzing_hooks.py"), tmp_path / "hooks.py")
        command = [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{served.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {served.token}"),
            *("--phases", "coverage,fuzzing", "--seed", "1", "--max-examples", "6"),
            *("--generation-database", "none", "--suppress-health-check", "all"),
            *("--max-redirects", "0", "--request-timeout", "60"),
            *("--report-har-path", "requests.har"),
        ]
        done = await asyncio.to_thread(
            subprocess.run, command, cwd=tmp_path, capture_output=True, text=True
        )
    assert done.returncode == 0, done.stdout + done.stderr

    entries = json.loads((tmp_path / "requests.har").read_text())["log"]["entries"]
    reached = {
        each["request"]["url"].partition(session)[2].partition("?")[0]
        for each in entries
        if each["response"]["status"] == 200
    }
    assert {"/execute", "/commands", "/files", "/tools/dissolve"} <= reached
