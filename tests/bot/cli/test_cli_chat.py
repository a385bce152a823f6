"""`blindtrial chat`: one machine and no Telegram, on data that a team may use later."""

import asyncio
import re
from contextlib import asynccontextmanager
from copy import copy
from types import SimpleNamespace

import httpx
import pytest
from playwright.async_api import expect

from bot import demo, planning
from bot.cli.chat import LOCAL_SEATS, local_chat
from bot.local.page import PAGE_HEADER
from bot.services import wire
from bot.telegram import outbox
from db.tables.chat import Outgoing, StoredUpdate
from db.tables.trials import Trial
from tests.bot.double.faults import Fault
from tests.bot.harness import BEN, GROUP, MISS, OWNER, PASS, answer_on, labels, make_cases
from trial import team as members
from trial.errors import Refused
from trial.plan import hash_of
from trial.planning import locking
from trial.planning.choices import Choices
from usher.topics import Topic

ME, SECOND, THIRD = LOCAL_SEATS.names


@asynccontextmanager
async def on_the_page(team):
    """The same steps as on Telegram, taken in the local page on the same data."""
    await team.stop()
    local, before = copy(team), team.services
    local.services = wire(before.settings, before.secrets, team.clock, before.rng)
    async with local_chat(local.services, 0) as hosted:
        local.app, local.world = hosted.app, hosted.world
        url, _, token = hosted.link.partition("#")
        async with httpx.AsyncClient(base_url=url, headers={PAGE_HEADER: token}) as local.page:
            await local.settle()
            yield local
    local.services.database.close()


async def shown(local, user=ME):
    state = (await local.page.get("api/state", params={"user": user})).json()
    return SimpleNamespace(hint=state["hint"], offer=state["offer"])


async def accept(local, offer):
    (await local.page.post("api/offer", params={"text": offer["text"]})).raise_for_status()
    await local.settle("news")


async def lock_from_the_shell(local):
    local.load(make_cases(2))
    choices = Choices(tools=["local"], runs=1)
    proposal = await asyncio.to_thread(planning.propose, local.services, choices)
    planning.lock_now(local.services, proposal)
    await local.settle("runs", "news")


@pytest.fixture
async def folder(bare):
    """Data that no team has used yet."""
    await bare.start(owners=[])
    return bare


async def test_one_person_takes_a_trial_for_two_judges_to_a_verdict(folder):
    async with on_the_page(folder) as local:
        await lock_from_the_shell(local)
        [locked] = local.rows(Trial)
        assert (await shown(local)).offer is None
        await local.score(ME)
        offer = (await shown(local)).offer
        await accept(local, offer)
        await accept(local, offer)

        first, second = local.rows(Trial)
        assert (first.state, first.plan, first.plan_hash) == (
            "abandoned",
            locked.plan,
            locked.plan_hash,
        )
        assert (second.plan["judges"], second.plan_hash) == (1, hash_of(second.plan))
        assert len(folder.tool.requests) == 2
        assert local.results()["overall"]["correct"] == 2
        assert "single judge" in local.heard(LOCAL_SEATS.group).lower()
        assert "2 cases" in (await local.send("/rerun 1", ME, LOCAL_SEATS.group)).text


async def test_two_people_settle_a_split_without_waiting_for_the_empty_seat(folder):
    async with on_the_page(folder) as local:
        await lock_from_the_shell(local)
        await local.score(ME)
        assert "Member B" in (await shown(local)).hint["text"]
        offer = (await shown(local)).offer
        await local.score(SECOND, lambda card: MISS, most=1)
        await accept(local, offer)  # too late: it would throw the second judge's marks away
        with local.services.database.write() as session, pytest.raises(Refused, match="no longer"):
            locking.go_on_alone(session, session.get_one(Trial, 1), folder.clock.now())

    async with on_the_page(folder) as local:
        assert (await shown(local, SECOND)).hint["send"] == "/score"
        for judge in (SECOND, ME, SECOND):
            await local.score(judge, lambda card: PASS)

        assert [trial.state for trial in local.rows(Trial)] == ["closed"]
        assert local.results()["overall"]["correct"] == 2


async def test_no_hint_points_at_the_empty_seat_while_a_second_look_can_be_undone(folder):
    async with on_the_page(folder) as local:
        await lock_from_the_shell(local)
        await local.score(ME)
        await local.score(SECOND, lambda card: MISS if answer_on(card)[0] == 1 else PASS, most=2)
        await local.score(ME)
        await local.mark(await local.send("/score", SECOND), MISS)

        assert "can be undone" in (await shown(local, SECOND)).hint["text"]


async def test_a_team_takes_over_and_meets_nobody_from_the_page(folder):
    async with on_the_page(folder) as local:
        await lock_from_the_shell(local)
        await local.score(ME)
        await local.send("/start", THIRD)
        with local.services.database.write() as session:
            members.set_role(members.members(session)[0], members.Role.OWNER)
    await folder.start()
    link = folder.app.claim_link()
    await folder.send(f"/start {link.partition('=')[2]}")
    await folder.join(BEN)
    await folder.score(BEN)

    assert "2/2" in folder.heard(GROUP)
    assert "Member C" not in (await folder.send("/team")).text


async def test_what_is_queued_for_one_side_waits_for_that_side(team):
    def queue(*chats):
        with team.services.database.write() as session:
            for chat in chats:
                outbox.queue(session, outbox.messages(Topic(chat, 1), f"for {chat}"))

    queue(ME)
    await team.settle("news")
    await team.lock("/trial judges=1 runs=1", make_cases(1))
    await team.stop()
    queue(GROUP, OWNER)
    async with on_the_page(team) as local:
        await local.score(ME)
        assert f"for {ME}" in local.heard(ME)
        assert {row.chat_id for row in local.rows(Outgoing)} == {GROUP, OWNER}
    await team.start()
    await team.settle("news")

    assert f"for {OWNER}" in team.heard(OWNER) and f"for {GROUP}" in team.heard(GROUP)
    assert "1/1" in team.heard(GROUP), "the group that locked a trial hears its verdict"
    assert "Skip" not in labels(await team.send("/score", BEN))


async def test_what_is_sent_just_before_a_stop_is_kept(folder):
    async with on_the_page(folder) as local:
        local.world.say(ME, ME, "/case the linker found no main")

    assert b"the linker found no main" in local.stored()


async def test_a_file_that_waits_for_telegram_is_left_to_telegram(team, monkeypatch):
    monkeypatch.setattr("bot.app._GRACE", 0.1)  # the stop would wait for the stuck download
    never = asyncio.Event()
    team.world.interfere = lambda name, _: Fault.stall(never) if name == "getFile" else None
    team.world.say(BEN, BEN, "/case", file=("build.log", b"the linker found no main"))
    await team.until(lambda: team.rows(StoredUpdate) and not team.world.pending)

    async with on_the_page(team):
        team.world.interfere = None
    await team.start()
    await team.until(lambda: not team.rows(StoredUpdate))
    await team.settle()

    assert b"the linker found no main" in team.stored(), team.heard(BEN)


def test_a_demos_made_up_members_never_reach_telegram(cli, database):
    with database.write() as session:
        members.add_group(session, demo.GROUP, "The team")

    assert "a demo's data" in cli("serve").err


def test_a_demo_never_moves_into_real_data(cli, tmp_path):
    (tmp_path / "blindtrial.db").touch()

    assert "holds real data" in cli("demo", "--keep", ".").err


async def test_the_link_leads_one_person_to_a_verdict_on_a_phone(shell, browser):
    rows = (f"fixed_bug,job {n} stopped with code {n}{n},Cause {n} was mended" for n in range(2))
    (shell.folder / "cases.csv").write_text("\n".join(["bucket,input,outcome", *rows]))
    for command in ("cases import cases.csv", "trial start --tool baseline", "run"):
        assert await (await shell.start(*command.split())).wait() == 0, shell.output
    process = await shell.start("chat")
    while not (link := re.search(r"(http://\S+)#\S+", shell.output)):
        assert process.returncode is None, shell.output
        await asyncio.sleep(0.05)
    page = await browser.new_page(viewport={"width": 360, "height": 700}, reduced_motion="reduce")
    log = page.get_by_role("log")

    await page.goto(link[1])
    await expect(page.get_by_role("alert")).to_contain_text("whole link", timeout=30_000)
    await page.goto(link[0])
    await page.get_by_role("button", name="Send /score").click()
    for done in range(2):
        await expect(log.get_by_text(f"{done} of 2 done")).to_be_visible(timeout=30_000)
        for label in PASS:
            await log.get_by_role("button", name=label).last.click()
    await expect(page.get_by_text("No second judge?")).to_be_visible(timeout=30_000)
    await page.get_by_role("button", name="Score alone").click()
    await page.get_by_role("tab", name="Group chat").click()

    await expect(log).to_contain_text("2/2 (100%)", timeout=60_000)
    assert await page.evaluate("document.documentElement.scrollWidth") == 360
    process.terminate()
    assert await process.wait() == 0 and "ERROR" not in shell.output
