import pytest

from fumehood import SkillPermissionDeniedError


@pytest.fixture
async def call(server):
    server.permissions.grant("ada", {"code.execute", "files.read", "files.write"})
    async with await server.create_session(user_id="ada") as session:

        async def call(name, user="ada", **params):
            return await server.executor.execute(name, params, user, session.id)

        yield call


async def test_the_three_skills_work_in_the_callers_sandbox(call):
    (await call("file_write", path="in/é.txt", content="µ", encoding="latin-1")).unwrap()
    ran = await call("code_execute", code="od -An -tx1 in/*; echo done > out", language="bash")
    assert ran.unwrap().output["stdout"].strip() == "b5"
    assert (await call("file_read", path="out")).unwrap().output["content"] == "done\n"


async def test_code_that_times_out_is_a_result(call):
    ran = await call("code_execute", code="while True: pass", timeout_seconds=0.2)
    assert ran.unwrap().output["status"] == "timeout"


async def test_a_path_that_leaves_the_workspace_is_an_error(call):
    error = (await call("file_read", path="../etc/passwd")).unwrap_err()
    assert (error.code, error.status) == ("invalid-path", 400)


async def test_another_user_needs_the_permission_and_still_finds_no_session(server, call):
    assert isinstance(
        (await call("code_execute", "bob", code="1")).unwrap_err(), SkillPermissionDeniedError
    )
    server.permissions.grant("eve", {"code.execute"})
    assert (await call("code_execute", "eve", code="1")).unwrap_err().code == "session-not-found"
