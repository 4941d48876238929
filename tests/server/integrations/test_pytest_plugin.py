import os
import subprocess
import sys

import pytest

PACK = "from fumehood import *\nserver = CodeExecutionServer()\n"
TESTS = """import pytest

def test_sync(pack_session):
    assert pack_session.execute("x = 6; x * 7").value == "42"

async def test_async(async_pack_session):
    assert (await async_pack_session.execute("x")).error.name == "NameError"

@pytest.mark.anyio
async def test_under_anyio(async_pack_session, pack_session):
    await async_pack_session.write_file("a", b"1")
    assert pack_session.read_file("a") == b"1"

async def test_that_fails(async_pack_session):
    assert not "the body ran"

@pytest.fixture
def anyio_backend():
    return "asyncio"
"""


def run_pytest(folder, tests, *options):
    (folder / "tests").mkdir()
    (folder / "tests/test_it.py").write_text(tests)
    command = [sys.executable, "-m", "pytest", "-q", *options]
    environment = os.environ | {"FUMEHOOD_BACKEND": "bubblewrap"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("file", "options"), [("pack.py", []), ("lab.py", ["-o", "fumehood_pack=lab.py"])]
)
def test_sync_and_async_tests_each_get_a_new_session(needs_bubblewrap, tmp_path, file, options):
    (tmp_path / file).write_text(PACK)
    said = run_pytest(tmp_path, TESTS, *options).stdout
    assert "1 failed, 3 passed" in said
    assert "assert not 'the body ran'" in said


def test_with_no_pack_the_fixture_says_how_to_name_one(tmp_path):
    said = run_pytest(tmp_path, "def test_it(pack_session): pass").stdout
    assert "Name one with fumehood_pack" in said


def test_other_projects_do_not_pay_for_importing_fumehood(tmp_path):
    test = "import sys\ndef test_it(): assert 'fumehood' not in sys.modules"
    assert run_pytest(tmp_path, test).returncode == 0
