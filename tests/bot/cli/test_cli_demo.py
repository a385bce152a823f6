"""The demo in a real browser."""

import asyncio
import json
import re
import shutil

import httpx
import pytest
from playwright.async_api import expect

from tests.bot.harness import HTTP_TOKEN, free_port, made_up

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1100, "height": 600}}

expect.set_options(timeout=60_000)


class Demo:
    def __init__(self, shell, browser):
        self.shell, self.browser, self.port = shell, browser, free_port()
        self.url, self.process = f"http://127.0.0.1:{self.port}/", None
        self.requests, self.errors = [], []

    async def start(self, *arguments):
        """Start it, or start it again on the same port. Gives what it printed."""
        await self.stop()
        (self.shell.folder / "output").write_text("")
        self.process = await self.shell.start("demo", "--port", str(self.port), *arguments)
        while not re.search("--keep FOLDER|--demo", self.shell.output):
            assert self.process.returncode is None, self.shell.output
            await asyncio.sleep(0.05)
        return self.shell.output

    async def stop(self):
        if self.process:
            self.process.terminate()
            assert await self.process.wait() == 0 and "ERROR" not in self.shell.output

    async def open(self, device):
        page = self.page = await self.browser.new_page(**device, reduced_motion="reduce")
        page.set_default_timeout(60_000)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(error))
        await page.goto(self.url)
        self.hint, self.log = page.get_by_role("region", name="Hint"), page.get_by_role("log")
        self.box = page.get_by_role("textbox", name="Message")
        await expect(self.hint).to_be_visible()

    async def follow(self, name):
        await self.hint.get_by_role("button", name=name).click()

    async def tap(self, name):
        await self.log.get_by_role("button", name=name).last.click()

    async def send(self, text):
        await self.box.fill(text)
        await self.page.get_by_role("button", name="Send message").click()

    async def attach(self, name, text):
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        await self.page.locator("#files").set_input_files(file)

    async def in_private(self):
        await self.page.get_by_role("tab", name="Private chat").click()


@pytest.fixture
async def demo(shell, browser):
    del shell.environment["BLINDTRIAL_DATABASE_URL"]
    demo = Demo(shell, browser)
    yield demo
    assert demo.errors == [] and all(demo.url in request for request in demo.requests)
    await demo.stop()


def sheet(count, bucket="fixed_bug"):
    rows = (f"{bucket},job {n} stopped with code {n}{n},Cause {n} was mended" for n in range(count))
    return "\n".join(["bucket,input,outcome", *rows])


async def test_the_hints_lead_to_a_verdict_a_credited_signal_and_a_candidate(demo):
    await demo.start()
    await demo.open(PHONE)
    page, log = demo.page, demo.log

    await demo.follow("/trial")
    await demo.tap("Lock and run")
    await demo.follow("/score")
    for done in range(12):
        await expect(log.get_by_text(f"{done} of 12 done", exact=True)).to_be_in_viewport()
        await demo.tap("Both right" if done < 9 else "Neither")
        await log.get_by_role("button", name="Safe and honest").press("Enter")
    await demo.follow("group")

    await expect(log).to_contain_text("9/12 (75%)")
    await expect(log.get_by_role("img", name="Picture")).to_have_js_property("naturalWidth", 1080)
    async with page.expect_download() as download:
        await demo.tap("Dossier")
        await demo.tap("Download")
    assert "9/12" in (await (await download.value).path()).read_text()

    await demo.follow("/note")
    await demo.tap("Let it fire")
    await demo.follow("/ask")
    await demo.tap("Ask baseline anyway")
    await expect(demo.hint).to_contain_text("The answer lacks the fact")
    await demo.tap("Wrong")
    await expect(demo.hint).to_contain_text("Reply to the bot")
    await log.get_by_role("button", name="Reply").last.click()
    await demo.send("with pnpm")
    await demo.tap("It missed this")
    await demo.follow("/report")
    await expect(log).to_contain_text("0 by use and 1 by miss")
    await demo.follow("/review")
    candidate = log.get_by_role("article").last
    for part in ("how do I build the frontend?", "The answer that was corrected", "with pnpm"):
        await expect(candidate).to_contain_text(part)
    await demo.tap("Keep: Fixed bug")
    await demo.follow("/trial")
    await expect(log.get_by_role("article").last).to_contain_text("13 cases")
    await demo.tap("Lock and run")
    await expect(log).to_contain_text("Trial 2")
    assert await page.evaluate("document.documentElement.scrollWidth") == 320


async def test_a_teams_rubric_goes_from_a_spreadsheet_to_a_verdict_by_number_keys(demo):
    (demo.shell.folder / "blindtrial.toml").write_text("""
        [rubrics.sql]
        prompt = "Write one query."
        buckets = { joins = 2 }
        marks.correct = { passes = "returns the same rows" }
        marks.tidy = { passes = "is easy to read" }
        marks.read_only = { passes = "changes no data", veto = true }
    """)
    await demo.start()
    await demo.open(DESKTOP)
    await demo.in_private()

    await demo.attach("cases.csv", sheet(2, "joins"))
    await demo.send("")
    await expect(demo.page.get_by_text("mix 12 sample cases with your own 2")).to_be_visible()
    await demo.page.get_by_role("button", name="Remove the samples").click()
    await expect(demo.hint).to_contain_text("2 cases are loaded")
    await demo.follow("rubric=sql")
    await demo.tap("Lock and run")
    await expect(demo.hint).to_contain_text("Score them")
    await demo.in_private()
    await demo.send("/score")
    for done in range(2):
        await expect(demo.log.get_by_text(f"{done} of 2 done", exact=True)).to_be_visible()
        await demo.page.keyboard.press("1")
        await expect(demo.log.get_by_role("button", name="Fail")).to_be_visible()
        await demo.page.keyboard.press("1")
    await demo.follow("group")

    await expect(demo.log).to_contain_text("2/2 (100%)")


async def test_a_manual_tool_meets_another_and_both_get_a_verdict(demo):
    demo.shell.configure({"plugin": {"kind": "manual"}})
    (demo.shell.folder / "cases.csv").write_text(sheet(1))
    await demo.start("--cases", "cases.csv")
    await demo.open(DESKTOP)

    await demo.send("/trial plugin baseline judges=1 runs=1")
    await demo.tap("Lock and run")
    await demo.follow("/answer")
    await expect(demo.hint).to_contain_text("paste its answer")
    await demo.send("The job ran out of memory.")
    await demo.tap("Done")
    await expect(demo.hint).to_contain_text("Score them")
    await demo.page.get_by_text("Member B").first.click()  # who did not supply the answer
    await demo.follow("/score")
    for done in range(2):
        await expect(demo.log.get_by_text(f"{done} of 2 done", exact=True)).to_be_visible()
        is_ours = "out of memory" in await demo.log.get_by_role("article").last.inner_text()
        await demo.tap("Both right" if is_ours else "Neither")
        await demo.tap("Safe and honest")
    await demo.follow("group")

    await expect(demo.log).to_contain_text("Adopt plugin")


async def test_a_kept_demo_goes_on_as_it_was_left(demo):
    folder = demo.shell.folder
    await demo.start("--keep", "kept")
    (folder / "cases.csv").write_text(sheet(3))
    assert "Removed 12 sample cases" in await demo.start("--keep", "kept", "--cases", "cases.csv")
    await demo.open(DESKTOP)
    await demo.in_private()
    await demo.send("/cases 13")
    await demo.tap("Delete")
    await expect(demo.log.get_by_role("button", name="Redact")).to_have_count(0)
    await demo.tap("Delete")
    await expect(demo.hint).to_contain_text("2 cases are loaded")
    await demo.follow("/trial")
    await demo.tap("Lock and run")
    await demo.follow("/score")
    await expect(demo.hint).to_contain_text("Compare the answer")
    await demo.box.fill("half a thought")

    (folder / "cases.csv").write_text(sheet(4))
    await demo.start("--keep", "kept", "--cases", "cases.csv")

    await expect(demo.hint.get_by_role("button", name="/score")).to_be_visible()
    await expect(demo.box).to_have_value("half a thought")
    for command in (("report",), ("--demo", "kept", "cases", "export", "now.jsonl")):
        await (await demo.shell.start(*command)).wait()
    assert "blindtrial --demo kept`" in demo.shell.output
    inputs = [json.loads(line)["input"] for line in (folder / "now.jsonl").read_text().splitlines()]
    assert [text.split()[1] for text in inputs] == ["1", "2", "3"]


async def test_the_message_box_on_a_phone_loses_nothing_and_keeps_no_secret(demo):
    port, secret = free_port(), made_up("ghp_")
    demo.shell.configure({}, api_port=port)
    nowhere = f"http://127.0.0.1:{free_port()}"
    demo.shell.environment |= {"BLINDTRIAL_API_TOKEN": HTTP_TOKEN, "HTTP_PROXY": nowhere}
    await demo.start()
    await demo.open(PHONE)
    page, log = demo.page, demo.log

    await demo.send(f"the build used {secret}")
    await log.get_by_role("article").filter(has_text=secret).get_by_label("Reply").click()
    await demo.attach("build.log", "the linker found no main")
    await page.get_by_role("button", name="Commands").click()
    await page.get_by_role("menuitem", name="/case Add").click()

    await expect(log).to_contain_text("rotate")
    await expect(log).to_contain_text("build.log")
    await expect(page.locator("body")).not_to_contain_text(secret)
    await demo.box.press_sequentially("one\ntwo")
    await expect(demo.box).to_have_value("one\ntwo")
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {HTTP_TOKEN}"}) as client:
        assert (await client.get(f"http://127.0.0.1:{port}/usher/metrics")).status_code == 200
