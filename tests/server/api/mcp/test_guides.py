import pytest
from mcp.extensions.skills.client import SkillsClientExtension
from mcp.shared.exceptions import MCPError

from fumehood import Skill, ToolRegistry

from ... import lab
from ...conftest import make_server
from .conftest import OLD, connect, png

LONG = "é" * 50_000 + "".join(f"\nStep {number}." for number in range(9000))


@pytest.fixture(scope="module")
async def server(needs_bubblewrap, guides):
    registry = ToolRegistry()
    registry.add(lab.weigh, produces={"lab.dried"})
    for number in range(1000):
        registry.add(lab.weigh, name=f"weigh_{number}")
    many = [Skill(f"guide-{number}", "About jars. " * 20) for number in range(1000)]
    skills = [*guides, Skill("Long_One", "", content=LONG), *many]
    async with make_server("bubblewrap", registry, skills, name="lab", port=0) as started:
        yield started


async def test_the_tool_list_stays_small_with_a_thousand_guides_and_tools(agent):
    listing = await agent.client.list_tools()
    assert len(listing.model_dump_json(by_alias=True, exclude_none=True)) < 6000


async def test_the_skills_extension_serves_every_guide_with_true_digests(listener, revision):
    mode = revision if revision == OLD else "auto"  # A pinned revision skips discovery.
    async with connect(listener, mode, extensions=[SkillsClientExtension()]) as agent:
        skills = agent.client.extension(SkillsClientExtension)
        listed = (await skills.list_skills()).skills
        assert len(listed) == 1002 and listed[1].name.startswith("long-one-")
        drying = (await skills.get_skill("skill://drying/SKILL.md")).skill
        assert drying.frontmatter["metadata"]["states"] == "lab.dried"
        assert "Weigh first." in (await skills.read_file(drying, drying.uri)).text
        assert (await skills.read_file(drying, "skill://drying/oven.png")).content == png()
        assert len((await skills.read_directory("skill://drying")).resources) == 3


async def test_resources_are_listed_in_pages_and_read(agent):
    page = await agent.client.list_resources()
    uris = [each.uri for each in page.resources]
    assert page.next_cursor
    while page.next_cursor:
        page = await agent.client.list_resources(cursor=page.next_cursor)
        uris += [each.uri for each in page.resources]
    assert len(set(uris)) == len(uris) == 1004
    read = await agent.client.read_resource("skill://drying/oven.md")
    assert read.contents[0].text == "One hour in the oven."
    with pytest.raises(MCPError, match="cursor"):
        await agent.client.list_resources(cursor="-1")


@pytest.mark.parametrize("uri", ["skill://drying/missing.md", "other://thing"])
async def test_an_unknown_resource_is_invalid_params_with_its_uri(agent, uri):
    with pytest.raises(MCPError) as raised:
        await agent.client.read_resource(uri)
    assert (raised.value.code, raised.value.data) == (-32602, {"uri": uri})


async def test_a_guide_says_where_its_files_are_in_the_sandbox(connected, server, guides):
    text = (await connected.call("load_lab_skill", name="drying")).text
    assert server.catalogue.guide_folder(guides[0]) in text


async def test_a_long_guide_can_be_read_whole_in_pages(connected):
    pages = [await connected.call("load_lab_skill", name="Long_One", page=n) for n in range(1, 6)]
    assert pages[0].text.endswith("load page=2 for more]") and pages[-1].failed
    assert "".join(page.text.rpartition("\n[page")[0] for page in pages) == LONG
