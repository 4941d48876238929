import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from fumehood import CodeExecutionServer
from fumehood.packs.loading import load_pack
from tests.conftest import unavailable

PASSWORD = secrets.token_hex(8)
SEARCH = f"grep -rsl {PASSWORD[:4]}'[{PASSWORD[4]}]'{PASSWORD[5:]} /tmp /workspace /proc/*/environ"


@pytest.fixture(scope="module")
def pack():
    if not shutil.which("redis-server"):
        unavailable("redis-server is not installed")
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        command = ["redis-server", "--port", "0", "--unixsocket", f"{folder}/s", "--save", ""]
        with subprocess.Popen([*command, "--requirepass", PASSWORD], stdout=-1, text=True) as redis:
            next(line for line in redis.stdout if "ready to accept" in line.lower())
            patch.setenv("STOCKROOM_URL", f"unix://:{PASSWORD}@{folder}/s")
            yield load_pack(
                str(Path(__file__).parents[2] / "examples/stockroom.py"), CodeExecutionServer
            )
            redis.terminate()


async def test_a_cell_queries_without_the_password_and_orders_once_approved(pack, backend_name):
    from stockroom import database

    database.flushall()
    database.hset("stock", "ethanol", 250)
    async with pack.configured(backend=backend_name) as server:
        session = await server.create_session()
        assert (await session.execute("grams_in_stock('ethanol')")).value == "250.0"
        assert (await session.execute(SEARCH, "bash")).stdout == ""
        await session.write_file("planted", PASSWORD)
        assert (await session.execute(SEARCH, "bash")).stdout == "/workspace/planted\n"

        order = "place_order('ethanol', 5)"
        assert (await session.execute(order)).error.name == "StateError"
        approval = {"reason": "low"}
        await server.executor.execute("approve_order", approval, None, session.id, confirmed=True)
        statuses = [(await session.execute(order)).status for _ in range(2)]
    assert (statuses, database.llen("orders")) == (["ok", "error"], 1)
