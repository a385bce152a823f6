from playwright.async_api import expect

from tests.bot.harness import OWNER, completion, make_cases
from tests.bot.report.closing import score_with_remarks
from tests.trial.results.scripted import GUESS, PASS, RISKY

LONG_NAME = "vendor-model-2026-11-preview-large"
WIDE = f"\n\n```diff\n+{'x' * 300}\n```\n\n| a | b |\n|---|---|\n| {'y' * 90} | z |"


async def three_tools(team):
    """The tools' runs are called 1, 2 and 3."""
    runs = {"orca": 1, "kestrel": 2, LONG_NAME: 3}
    await team.start(tools={name: team.tool_settings("tool", model=name) for name in runs})
    team.tool.respond = lambda case, _: completion(
        f"Reply {case}.{runs[team.tool.requests[-1]['model']]}{WIDE}"
    )
    await team.lock("/trial judges=1", make_cases(4, 2))
    marks = {(2, 2): RISKY, (5, 3): GUESS, (6, 3): GUESS, (6, 1): GUESS}
    notes = {(5, 3): "It blames the wrong file"}
    await score_with_remarks(team, OWNER, lambda *answer: marks.get(answer, PASS), notes)
    return (await team.tap(await team.post("/report"), "Dossier")).file.decode()


BROKEN_WORDS = """tables => tables.flatMap(table => {
    const texts = document.createTreeWalker(table, NodeFilter.SHOW_TEXT), broken = [];
    while (texts.nextNode()) {
        for (const word of texts.currentNode.data.matchAll(/[a-z]+/gi)) {
            const range = new Range();
            range.setStart(texts.currentNode, word.index);
            range.setEnd(texts.currentNode, word.index + word[0].length);
            if (range.getClientRects().length > 1) broken.push(word[0]);
        }
    }
    return broken;
})"""


async def test_a_lost_case_is_two_taps_from_the_top_and_nothing_scrolls_sideways(team, browser):
    page = await browser.new_page(viewport={"width": 360, "height": 740})
    await page.set_content(await three_tools(team))
    shown_cases = page.locator("article:visible")
    note = page.locator("#cases").get_by_text("It blames the wrong file")

    await expect(page.locator("table.tools")).to_be_in_viewport(ratio=1)
    await expect(note).to_be_hidden()
    await page.get_by_role("link", name="See every case").click()
    await page.locator("#row-5").get_by_role("link", name="lost ✎").click()

    await expect(note).to_be_in_viewport()
    await expect(page.get_by_text("Reply 5.3")).to_be_visible()
    assert await page.locator("table:visible").evaluate_all(BROKEN_WORDS) == []
    await page.set_viewport_size({"width": 320, "height": 640})
    assert await page.evaluate("document.documentElement.scrollWidth") == 320

    await page.get_by_role("link", name="Close").click()
    await page.get_by_label("Lost", exact=True).check()
    await expect(shown_cases).to_have_count(3)
    await page.get_by_label("kestrel", exact=True).check()
    await expect(shown_cases.locator(".line")).to_have_text(
        ["2. Title 2 ✗ risky"], use_inner_text=True
    )
    await page.get_by_role("link", name="Judges’ notes").click()
    await expect(page.locator("#notes").get_by_text("It blames")).to_be_in_viewport()
