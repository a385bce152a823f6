"""What a card costs its judge on a phone.

    python -m tests.bench.cards CASES.jsonl [--error-lines FILE] [--checkout DIR] [--pictures DIR]

Every case gets one long Markdown answer, and one judge scores them all in the demo, in Chromium.

A case's error line never comes from the rules that choose a card's excerpt. It is the text that
--error-lines (a JSON object) gives for its id, else the line under a "--- test" heading, or
pytest's first "E" line. --checkout measures another version of the product.
"""

import argparse
import asyncio
import json
import random
import re
import shutil
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI
from playwright.async_api import async_playwright, expect

from bot.http import serving
from tests.bot.harness import free_port
from tests.bot.shell import Shell

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
LAST_STEP = "Last of all, I will rerun the whole build."
_ERROR_LINE = re.compile(r"^(?:--- \S+::\S+\n|E {3,})(.+)", re.MULTILINE)
_SECTION = """## Step {n}: check the **failing path**

The trace points at `Parser.read` in /src/main/parser.py, which is called before the buffer is
filled. The caller treats the empty result as the end of the input, so later checks never run.

| Frame | Role | Suspect |
|---|---|---|
| `read` | fills the buffer | yes |
| `parse` | calls it twice | no |

```python
def read(self, size):
    if self.buffer is None:
        self.buffer = self.source.fill(size)
    return self.buffer[:size]
```

- Add a test for the empty input.
- Compare with the [release notes](https://example.com/notes).

"""
_READ_CARD = """first => {
    const messages = [...document.querySelectorAll("article.other")].slice(first);
    const unfolded = messages.map(message => message.cloneNode(true));
    for (const copy of unfolded) copy.querySelectorAll(".fold").forEach(fold => fold.remove());
    const frame = document.querySelector("#log").getBoundingClientRect();
    return {
        text: messages.map(message => message.textContent).join("\\n"),
        unfolded: unfolded.map(message => message.textContent).join("\\n"),
        messages: messages.filter(message => !message.querySelector(".file")).length,
        downloads: messages.filter(message => message.querySelector(".file")).length,
        opens_at_top: messages[0].getBoundingClientRect().top >= frame.top - 1,
    };
}"""


@dataclass
class Card:
    text: str
    unfolded: str
    messages: int
    downloads: int
    opens_at_top: bool

    @property
    def case(self):
        return int(re.search(r"Answer to case (\d+)", self.text)[1])


def long_answer(number):
    """From about 1,800 to 12,000 characters, most of them under 5,000."""
    sections = min(20, 3 + int(random.Random(number).expovariate(1 / 4.5)))
    body = "".join(_SECTION.format(n=n) for n in range(1, sections + 1))
    return f"Answer to case {number}.\n\n{body}{LAST_STEP}"


def tool():
    app = FastAPI()

    @app.post("/v1/chat/completions")
    def complete(request: dict):
        number = int(re.search(r"job (\d+):", request["messages"][-1]["content"])[1])
        return {"choices": [{"message": {"content": long_answer(number)}, "finish_reason": "stop"}]}

    return app


async def start_demo(shell, rows, tool_url):
    cases = (
        {"bucket": row["bucket"], "input": f"job {n}: {row['input']}", "outcome": row["outcome"]}
        for n, row in enumerate(rows)
    )
    (shell.folder / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    shell.configure({"local": {"kind": "openai", "url": f"{tool_url}/v1", "model": "m-1"}})
    port = free_port()
    demo = await shell.start("demo", "--port", str(port), "--cases", "cases.jsonl")
    while "in a browser" not in shell.output:
        assert demo.returncode is None, shell.output
        await asyncio.sleep(0.1)
    return f"http://127.0.0.1:{port}/"


async def score_all(page, count, pictures):
    """Each card as it stood before its first tap."""
    log = page.get_by_role("log")

    async def send(text):
        await page.get_by_role("textbox", name="Message").fill(text)
        await page.get_by_role("button", name="Send message").click()

    await send("/trial local all judges=1")
    await log.get_by_role("button", name="Lock and run").click()
    await expect(page.get_by_role("region", name="Hint")).to_contain_text("Score", timeout=300_000)
    await page.get_by_role("tab", name="Private chat").click()
    await page.wait_for_timeout(2000)  # for the reminder to score
    cards, seen = [], await log.locator("article.other").count()
    await send("/score")
    first_tap = log.get_by_role("button", name="Both right")
    while len(cards) < count:
        await first_tap.wait_for()
        await page.wait_for_timeout(700)  # for the page to come to rest
        card = Card(**await page.evaluate(_READ_CARD, seen))
        cards.append(card)
        seen += card.messages + card.downloads
        if pictures:
            await page.screenshot(path=pictures / f"{card.case}-top.png")
        await first_tap.scroll_into_view_if_needed()
        if pictures:
            await page.screenshot(path=pictures / f"{card.case}-end.png")
        await first_tap.tap()
        await page.wait_for_timeout(700)  # or the page takes it for a double tap
        await log.get_by_role("button", name="Safe and honest").tap()
    return cards


def error_line(row, labelled):
    found = _ERROR_LINE.search(row["input"])
    return labelled.get(row.get("id")) or (found and found[1][:80])


def shows(error, text):
    """In the input, and not merely in a known outcome that quotes it."""
    return "".join(error.split()) in "".join(text.partition("Known outcome")[0].split())


def report(rows, labelled, cards):
    errors = [(error_line(rows[card.case], labelled), card) for card in cards]
    errors = [(error, card) for error, card in errors if error]
    in_chat = [card for error, card in errors if shows(error, card.text)]
    missed = [rows[c.case].get("id", c.case) for e, c in errors if not shows(e, c.unfolded)]
    print(f"{len(cards)} cards, {len(errors)} of them with an error line")
    print(f"error line in plain view: {len(errors) - len(missed)}; missed: {missed}")
    print(f"error line in the chat, folded or not: {len(in_chat)}")
    print(f"end of the answer in the chat: {sum(LAST_STEP in card.text for card in cards)}")
    print(f"opened at their top: {sum(card.opens_at_top for card in cards)}")
    for name in ("messages", "downloads"):
        counts = [getattr(card, name) for card in cards]
        print(f"{name} a card: mean {statistics.mean(counts):.2f}, most {max(counts)}")


async def main(options):
    rows = [json.loads(line) for line in options.cases.read_text().splitlines()]
    labelled = json.loads(options.error_lines.read_text()) if options.error_lines else {}
    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(Path(folder), f"sqlite:///{folder}/unused.db")
        shell.environment["PYTHONPATH"] = str(options.checkout.resolve())
        try:
            async with serving(tool(), "127.0.0.1", 0) as tool_url, async_playwright() as driver:
                url = await start_demo(shell, rows, tool_url)
                chromium = shutil.which("chromium")
                browser = await driver.chromium.launch(executable_path=chromium, args=QUIET)
                page = await browser.new_page(**PHONE, reduced_motion="reduce")
                page.set_default_timeout(120_000)
                await page.goto(url)
                report(rows, labelled, await score_all(page, len(rows), options.pictures))
        finally:
            await shell.kill_all()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--error-lines", type=Path)
    parser.add_argument("--checkout", type=Path, default=Path())
    parser.add_argument("--pictures", type=Path)
    asyncio.run(main(parser.parse_args()))
