import shutil

import pytest
from playwright.async_api import async_playwright, expect

from fumehood import CodeExecutionServer, Limits, ServerConfig, Skill
from tests.conftest import BASE_IMAGE, unavailable
from tests.server import lab
from tests.server.api.serving import listening_to

HOSTILE = "<img src=x onerror=alert(1)>"
GUIDE = f"""\
# Weighing

**Tare** it. {HOSTILE}

| step | grams |
|---|--:|
| dry | 5 |
"""
expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
async def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        unavailable("Chromium is not on PATH. Run scripts/setup --test-tools.")
    async with async_playwright() as playwright:
        launched = await playwright.chromium.launch(executable_path=chromium)
        yield launched
        await launched.close()


@pytest.fixture(scope="package")
async def served(needs_bubblewrap, tmp_path_factory):
    config = ServerConfig(
        name="lab",
        description=HOSTILE,
        backend="bubblewrap",
        base_image=BASE_IMAGE,
        port=0,
        state_dir=None,
        limits=Limits(memory="512MiB", disk="128MiB"),
    )
    folder = tmp_path_factory.mktemp("guide")
    (folder / "safety sheet.md").write_text("Wear *gloves*.")
    path, files = folder / "SKILL.md", ("safety sheet.md",)
    guides = [Skill("weighing", "How to weigh.", "lab", (), GUIDE, path, files=files)]
    server = CodeExecutionServer(config, lab.registry(), guides, progress=lambda line: None)
    async with server, listening_to(server) as listening:
        yield listening


@pytest.fixture
async def session(served):
    async with await served.server.create_session(user_id="owner") as started:
        yield started


@pytest.fixture
def complaints():
    """Uncaught errors, dialogs and policy violations. A test fails if it leaves any."""
    seen = []
    yield seen
    assert not seen


@pytest.fixture
async def page(browser, served, complaints):
    def on_message(message):
        if message.type == "error" and "responded with a status of 4" not in message.text:
            complaints.append(message.text)

    async with await browser.new_context(base_url=served.url) as context:
        opened = await context.new_page()
        opened.on("console", on_message)
        opened.on("pageerror", complaints.append)
        opened.on("dialog", lambda dialog: complaints.append(dialog.message))
        yield opened


@pytest.fixture
def visit(page, served):
    async def sign_in_at(route, token=served.token):
        await page.goto(f"/#/{route}")
        await page.get_by_label("Token").fill(token)
        await page.keyboard.press("Enter")

    return sign_in_at


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)
