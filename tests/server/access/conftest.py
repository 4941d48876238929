import pytest

from ..api.serving import serving


@pytest.fixture(scope="module")
async def served(needs_bubblewrap):
    async with serving() as served:
        yield served
