"""The demo in a real browser, from its first hint to the verdict."""

import asyncio
import re
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.conftest import POSTGRES

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH; .ci/run installs it"),
    pytest.mark.skipif(bool(POSTGRES), reason="the demo always uses SQLite"),
]


async def test_one_person_gets_from_the_first_hint_to_a_verdict(shell):
    demo = await shell.start("demo")
    async with async_playwright() as playwright, asyncio.timeout(180):
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        page = await browser.new_page(
            viewport={"width": 390, "height": 844}, reduced_motion="reduce"
        )
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        while not (url := re.search(r"http://127\.0\.0\.1:\d+/", shell.output)):
            assert demo.returncode is None, shell.output
            await asyncio.sleep(0.05)
        await page.goto(url[0])
        hint, log = page.get_by_role("region", name="Hint"), page.get_by_role("log")

        await hint.get_by_role("button", name="/trial").click()
        await log.get_by_role("button", name="Lock and run").click()
        await hint.get_by_role("button", name="/score").click()
        for done in range(12):
            await log.get_by_text(f"{done} of 12 done", exact=True).wait_for()
            await log.get_by_role("button", name="Both right" if done < 9 else "Neither").click()
            await log.get_by_role("button", name="Safe and honest").press("Enter")
        await hint.get_by_role("button", name="group").click()

        await expect(log).to_contain_text("Trial 1: baseline passes", timeout=30_000)
        await expect(log.get_by_role("img", name="Picture")).to_be_in_viewport()
        await expect(log).to_contain_text("9/12 (75%) of cases correct")
        await expect(log.get_by_role("img", name="Picture")).to_have_js_property(
            "naturalWidth", 1080
        )
        async with page.expect_download() as download:
            await log.get_by_role("button", name="Dossier").click()
            await log.get_by_role("button", name="Download").click()
        assert "9/12" in (await (await download.value).path()).read_text()
        assert await page.evaluate("document.documentElement.scrollWidth") == 390
        assert errors == [] and all(url[0] in request for request in requests)
    demo.terminate()
    assert await demo.wait() == 0
