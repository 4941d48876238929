import httpx
import pytest

from fumehood.api.console.guides import render


async def test_the_files_are_public_under_a_strict_policy_and_the_data_is_not(served):
    async with httpx.AsyncClient(base_url=served.url, trust_env=False) as stranger:
        page = await stranger.get("/")
        policy = page.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        frame = await stranger.get("/console/frame")
        assert frame.headers["content-security-policy"].startswith("sandbox allow-scripts;")
        again = await stranger.get("/", headers={"If-None-Match": page.headers["etag"]})
        assert again.status_code == 304
        for path in ("..%2Fapi.py", "api.py", "%00"):
            assert (await stranger.get(f"/console/{path}")).status_code == 404
        for path in ("server", "graph", "guides/weighing", "sessions/any/cells"):
            assert (await stranger.get(f"/v1/console/{path}")).status_code == 401


@pytest.mark.parametrize("file", ["../other.md", "missing.md", "", "\0"])
async def test_only_a_guides_own_files_are_rendered(served, file):
    response = await served.http.get("/v1/console/guides/weighing", params={"file": file})
    assert response.status_code in (400, 404)


async def test_only_the_cells_after_a_known_one_are_named(served, session):
    ids = [(await session.start(str(number))).id for number in range(6)]

    async def named(**query):
        path = f"/v1/console/sessions/{session.id}/cells"
        return (await served.http.get(path, params=query)).json()

    assert await named(last=2) == ids[-2:]
    assert await named(after=ids[0]) == ids[1:]
    assert await named(after=ids[-1]) == []
    assert await named(after="forgotten", last=5) == ids[1:]


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("<b>x</b>", "&lt;b&gt;x&lt;/b&gt;"),
        ("![<b>](https://pictures.example/a.png)", "[&lt;b&gt;]"),
        ("[x](javascript:alert(1))", "[x](javascript:alert(1))"),
        ("[x](notes.md)", "<a>x</a>"),
    ],
)
def test_a_guide_runs_nothing_and_loads_nothing(markdown, html):
    assert render(markdown) == f"<p>{html}</p>\n"
