import pytest

from fumehood.storage import StateFolder


@pytest.fixture
async def storage(tmp_path):
    async with StateFolder(tmp_path).hold() as opened:
        yield opened
