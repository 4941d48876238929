import asyncio
import json

from playwright.async_api import expect

from tests.server.api.serving import GATED

from .conftest import HOSTILE, button

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501


def displaying(*bundles):
    shown = "".join(f"display(Shown({bundle!r}))\n" for bundle in bundles)
    return f"class Shown(dict):\n    def _repr_mimebundle_(self, **_): return dict(self)\n{shown}"


async def saved(page, control):
    async with page.expect_download() as pending:
        await control.click()
    return (await (await pending.value).path()).read_bytes()


async def test_an_agents_cell_appears_while_it_runs(page, visit, session):
    await visit(f"sessions/{session.id}")
    await expect(page.get_by_text("Nothing has run")).to_be_visible()
    await session.start(GATED)
    await session.start("'never'")
    first, second = page.locator(".cell").nth(0), page.locator(".cell").nth(1)
    await expect(first.locator(".output")).to_have_text("waiting")
    await expect(first.locator(".badge")).to_have_text("running")
    await button(second, "Cancel").click()
    await expect(second.locator(".badge")).to_have_text("interrupted")
    await session.write_file("go", "")
    await expect(first.locator(".output")).to_contain_text("'through'")

    await session.close()
    await expect(page.get_by_text("This session has ended")).to_be_visible()
    await expect(button(page, "Run")).to_be_disabled()


async def test_code_run_by_hand_lights_and_dims_states(page, visit):
    await visit("sessions")
    await button(page, "New session").click()
    held = page.locator(".state.held")
    for code, states in (("weigh(5); dry()", ["lab.weighed", "lab.dried"]), ("spill()", [])):
        await page.get_by_label("Code").fill(code)
        await page.keyboard.press("Control+Enter")
        await expect(held).to_have_count(len(states))
        assert set(await held.all_text_contents()) == set(states)
    await page.get_by_label("Language").select_option("bash")
    await page.get_by_label("Code").fill("echo $((6 * 7)) > answer.txt")
    await button(page, "Run").click()
    assert await saved(page, button(page, "answer.txt")) == b"42\n"
    assert json.loads(await saved(page, button(page, "Export notebook")))["nbformat"] == 4
    await button(page, "Close").click()
    await button(page, "Close session").click()
    await expect(page.get_by_text("No sessions yet")).to_be_visible()


async def test_tables_and_pictures_are_drawn(page, visit, session):
    table = "<style>td {color: rgb(1, 2, 3)}</style><table>" + "<tr><td>7</td></tr>" * 9
    svg = "<svg width='30' height='30'><circle r='9'/></svg>"
    bundles = {"text/html": table}, {"image/svg+xml": svg}, {"image/png": PIXEL}
    await session.execute(displaying(*bundles))
    await visit(f"sessions/{session.id}")
    last_row = page.get_by_title("HTML output").content_frame.locator("td").last
    await expect(last_row).to_have_css("color", "rgb(1, 2, 3)")
    await expect(page.get_by_title("HTML output")).not_to_have_css("height", "40px")
    await page.get_by_title("SVG output").scroll_into_view_if_needed()
    drawing = page.get_by_title("SVG output").content_frame.locator("img")
    await expect(drawing).to_have_js_property("naturalWidth", 30)
    await expect(page.locator(".output > img")).to_have_js_property("naturalWidth", 1)


async def test_hostile_text_stays_text(page, visit, session):
    odd = displaying({"image/png": 5, "text/html": [HOSTILE]}, {"text/markdown": HOSTILE})
    await session.execute(
        f"{odd}text = {HOSTILE!r}\nprint(text); open(text, 'w').close(); raise ValueError(text)"
    )
    await visit(f"sessions/{session.id}")
    await expect(page.locator(".failure")).to_contain_text(f"ValueError: {HOSTILE}")
    await expect(button(page, HOSTILE)).to_be_visible()
    await expect(page.locator("main img")).to_have_count(0)


async def test_hostile_html_runs_nothing_and_reaches_nothing(page, visit, session, complaints):
    reached = []

    def on_connection(reader, writer):
        reached.append(writer)
        writer.close()

    async with await asyncio.start_server(on_connection, "127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}/"
        html = f"""<p>intact</p><a href="{url}">link</a><form action="{url}"><button>go</button>
            </form><script>document.body.remove()</script><iframe src="{url}"></iframe>
            <img src="{url}" onerror="document.body.remove()"><style>@import "{url}";</style>
            <meta http-equiv="refresh" content="0;url={url}"><link rel="preconnect" href="{url}">"""
        await session.execute(displaying({"text/html": html}))
        await visit(f"sessions/{session.id}")
        frame = page.get_by_title("HTML output").content_frame
        await frame.get_by_text("link").click()
        await frame.get_by_role("button").click()
        await expect(frame.get_by_text("intact")).to_be_visible()
        assert await frame.locator("body").evaluate("() => window.origin") == "null"
        await page.close()
    assert not reached
    assert complaints  # The browser names what it blocked.
    complaints.clear()


async def test_files_are_dropped_chosen_and_downloaded(page, visit, session):
    await visit(f"sessions/{session.id}")
    dropped = await page.evaluate_handle(
        """() => {
            const transfer = new DataTransfer();
            transfer.items.add(new File(["<script>alert(1)</script>"], "a #1?.html"));
            return transfer;
        }"""
    )
    await page.get_by_text("Drop files here").dispatch_event("drop", {"dataTransfer": dropped})
    assert await saved(page, button(page, "a #1?.html")) == b"<script>alert(1)</script>"
    async with page.expect_file_chooser() as pending:
        await button(page, "choose files").press("Enter")
    chosen = {"name": "b.bin", "mimeType": "application/octet-stream", "buffer": b"\0\xff"}
    await (await pending.value).set_files(chosen)
    await expect(button(page, "b.bin")).to_be_visible()
    assert await session.read_file("b.bin") == b"\0\xff"


async def test_watching_is_no_use_of_a_session_and_fetches_each_cell_once(page, visit, session):
    for number in range(22):
        await session.execute(str(number))
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    await visit(f"sessions/{session.id}")
    await expect(page.get_by_text("The workspace is empty")).to_be_visible()
    used_at = (await session.info()).used_at
    await expect(page.locator(".cell")).to_have_count(20)
    await button(page, "Show earlier cells").click()
    await expect(page.locator(".source")).to_have_text([str(number) for number in range(22)])
    for _ in range(2):
        await page.wait_for_event("response", lambda response: "after=" in response.url)
    assert (await session.info()).used_at == used_at
    assert sum("/executions" in url for url in urls) == 22
    assert sum(url.endswith("/files") for url in urls) == 1
