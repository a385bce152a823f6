"""Long answers, pasted in parts on a phone, while someone else uses the bot."""

import asyncio
import copy
import re
import sqlite3
from contextlib import closing

from playwright.async_api import expect

from tests.bot.cli.test_cli_demo import PHONE, demo, sheet  # noqa: F401


def parts_for(job):
    """The first is more than one message holds, so the page splits it as a client does."""
    lines = [f"Job {job}, step {n}: the disk of worker {n} is full." for n in range(200)]
    return ["\n".join(lines[:130]), "\n".join(lines[130:190]), "\n".join(lines[190:])]


async def bring_answer(page, left):
    question = page.log.get_by_role("article").filter(has_text=f"({left} left)")
    job = re.search(r"job (\d+)", await question.inner_text())[1]
    newest = page.log.get_by_role("article").last
    for part in parts_for(job):
        await page.send(part)
        await expect(newest).to_contain_text(re.compile(f"I have.*{part[-25:]}", re.DOTALL))
    await expect(newest.get_by_role("button", name="Done")).to_be_in_viewport()
    await page.tap("Done")


async def add_case(page, number):
    await page.send(f"/case no bug\nlog {number} is fine\nOutcome: harmless")
    await page.tap("Done")
    await page.tap("Save")
    await expect(page.log).to_contain_text(f"Saved as case {number}:")


async def test_ten_long_answers_are_each_whole_and_under_their_own_case(demo):  # noqa: F811
    demo.shell.configure({"plugin": {"kind": "manual"}})
    (demo.shell.folder / "cases.csv").write_text(sheet(10))
    await demo.start("--cases", "cases.csv", "--keep", "kept")
    other = copy.copy(demo)
    for person in (demo, other):
        await person.open(PHONE)
    await demo.send("/trial plugin judges=1 runs=1")
    await demo.tap("Lock and run")
    await demo.follow("/answer")
    await other.page.get_by_text("Member B").first.click()
    await other.in_private()

    for done in range(10):
        await asyncio.gather(bring_answer(demo, left=10 - done), add_case(other, 11 + done))

    await expect(demo.log).to_contain_text("That was the trial's last run")
    await demo.stop()
    demo.process = None
    with closing(sqlite3.connect(demo.shell.folder / "kept" / "blindtrial.db")) as database:
        answers = database.execute(
            "SELECT trial_case.case_id, answer.text FROM answer"
            " JOIN trial_case ON trial_case.id = answer.case_id ORDER BY 1"
        )
        found = [(number - 1, text.replace("\n\n", "\n")) for number, text in answers]
    assert found == [(job, "\n".join(parts_for(job))) for job in range(10)]
