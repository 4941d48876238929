import re

from playwright.async_api import expect

from fumehood.access.tokens import issue_token
from tests.server.conftest import running

from .conftest import HOSTILE, button


async def test_the_token_is_asked_for_and_stays_in_the_tab(page, visit, served):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    await visit("sessions", "wrong")
    await expect(page.get_by_text("The server refused the token")).to_be_visible()
    await page.keyboard.insert_text(served.token)
    await page.keyboard.press("Enter")
    await expect(page.get_by_text("No sessions yet")).to_be_visible()
    await page.reload()
    await expect(page.get_by_text("No sessions yet")).to_be_visible()
    assert all(url.startswith(served.url) and served.token not in url for url in urls)
    assert await page.context.storage_state() == {"cookies": [], "origins": []}
    await button(page, "Sign out").click()
    assert await page.evaluate("sessionStorage.length") == 0


async def test_an_admin_watches_interrupts_and_closes_anothers_session(page, visit, served):
    theirs = await served.server.create_session(user_id=HOSTILE)
    execution = await running(theirs)
    await visit("sessions")
    row = page.get_by_role("row").filter(has_text=theirs.id)
    for text in (HOSTILE, "busy", re.compile(r"\d MiB of 512 MiB"), re.compile(r"\d\.\d\d .*core")):
        await expect(row).to_contain_text(text)
    await button(row, "Interrupt").click()
    assert (await execution).status == "interrupted"

    await row.get_by_role("link").click()
    await expect(page.get_by_text("Only its owner can run code")).to_be_visible()
    await expect(button(page, "choose files")).to_have_count(0)
    await button(page, "Close").click()
    await button(page, "Close session").click()
    await expect(page.get_by_text("No sessions yet")).to_be_visible()


async def test_tools_guides_and_snippets_are_shown(page, visit, served):
    await visit("tools")
    await expect(page.get_by_text(HOSTILE)).to_be_visible()
    await page.get_by_label("Filter tools").fill("dry the")
    await page.locator("summary").click()
    await expect(page.get_by_text("requires lab.weighed")).to_be_visible()

    await page.get_by_role("link", name="Guides").click()
    await expect(page.locator("article strong")).to_have_text("Tare")
    await expect(page.locator("article")).to_contain_text(HOSTILE)
    await expect(page.get_by_role("cell", name="5")).to_have_css("text-align", "right")
    await page.get_by_role("link", name="safety sheet.md").click()
    await expect(page.locator("article em")).to_have_text("gloves")

    await page.get_by_role("link", name="Connect").click()
    for client in ("Claude Code", "Cursor", "VS Code"):
        await expect(page.get_by_role("region", name=client)).to_contain_text(f"{served.url}/mcp")
    assert served.token not in await page.content()


async def test_the_audit_log_is_filtered_and_shows_code_as_text(page, visit, session):
    await session.execute(f"{HOSTILE!r}")
    await session.execute("1 / 0")
    await visit("audit")
    await page.get_by_label("Session", exact=True).fill(session.id)
    await page.get_by_label("Outcome").fill("error")
    await button(page, "Search").click()
    await expect(page.locator("tbody tr")).to_have_count(1)
    await page.get_by_label("Outcome").fill("ok")
    await button(page, "Search").click()
    await expect(page.locator("tbody")).to_contain_text(HOSTILE)


async def test_a_user_sees_only_their_own_until_the_token_is_revoked(page, visit, served, session):
    tokens = served.server.storage.tokens
    token, secret = await issue_token(tokens, "ada")
    await visit("sessions", secret)
    await expect(page.get_by_text("No sessions yet")).to_be_visible()
    await expect(page.get_by_role("link", name="Audit")).to_have_count(0)
    await page.goto(f"/#/sessions/{session.id}")
    await expect(page.get_by_text("This cannot be shown")).to_be_visible()
    await tokens.revoke(token.id)
    await page.get_by_role("link", name="Sessions").click()
    await expect(page.get_by_text("The server refused the token")).to_be_visible()


async def test_the_theme_follows_the_system_and_the_keyboard_changes_it(page, visit):
    await page.emulate_media(color_scheme="dark")
    await visit("connect")
    await expect(page.locator("main")).to_be_focused()
    await expect(page.locator("body")).to_have_css("background-color", "rgb(14, 20, 26)")
    for _ in range(2):
        await page.keyboard.press("Shift+Tab")
    await expect(button(page, "Theme")).to_have_css("outline-style", "solid")
    await page.keyboard.press("Enter")
    await expect(page.locator("body")).to_have_css("background-color", "rgb(245, 247, 249)")


async def test_no_page_is_wider_than_a_phone(page, visit, session):
    await session.execute("print('x' * 500)")
    await page.set_viewport_size({"width": 375, "height": 700})
    await visit("tools")
    stderr_tail = {
        "tools": "Weigh the sample",
        "sessions": session.id,
        f"sessions/{session.id}": "x" * 500,
        "guides": "Tare",
        "connect": "Cursor",
        "audit": "Audit log",
    }
    for route, text in stderr_tail.items():
        await page.goto(f"/#/{route}")
        await expect(page.locator("main")).to_contain_text(text)
        assert await page.evaluate("document.documentElement.scrollWidth") <= 375, route
