"""Taps and reports on a large trial: python -m tests.bench.scoring [CASES]

`blindtrial serve` runs in its own process. A card's second tap is timed twice: its handling,
from the wait for the database to the commit that stores the marks and the next card; and from the
press until that card stands in the chat, which adds polling and the calls to the local Bot API.
"""

import asyncio
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from sqlalchemy import insert, update
from sqlmodel import select

from bot.cli import tune_interpreter
from bot.http import serving
from bot.planning import lock_now, propose
from bot.report.summary import summary
from db.tables.runs import Answer
from db.tables.scoring import Card
from tests.bot.double.api import bot_api
from tests.bot.harness import GROUP, OWNER, Team, data_of, labels, make_cases
from tests.bot.shell import Shell
from trial import trials
from trial.clock import Clock
from trial.plan import Plan
from trial.planning.choices import Choices
from trial.report import report
from trial.runs.outcomes import Call, record
from trial.runs.tool_runs import ToolRuns
from trial.runs.work import Worker
from trial.scoring import stages
from trial.tools import Reply

JUDGES = range(2001, 2021)
SMALL = 30  # trials to ask reports of
CARDS = 6  # for each judge
LOADS = ((3, False), (3, True), (1, False), (0, False))  # mean seconds between taps; with charts


async def build(team, size, scored):
    """A trial whose runs have ended, with the share `scored` of its answers settled."""
    services, rng = team.services, random.Random(1)
    worker = Worker(services.database, lambda: services.toolbox, team.clock, rng)
    proposal = await asyncio.to_thread(propose, services, Choices(tools=["local"], all_cases=True))
    locked = lock_now(services, proposal)
    now = team.clock.now()
    with services.database.write() as session:
        trial = trials.get(session, locked.id)
        runs = ToolRuns(worker, trial.id, Plan.of(trial), "local")
        text = "Reply {}.{} " + "The fault is in the retry loop. " * 20
        leases = runs.leases(session)
        jobs = leases.claim(2 * size)
        record(
            runs,
            leases,
            [Call(j, Reply(text.format(j.case_id, j.id)), leases.now, 1) for j in jobs],
        )
        answers = session.exec(select(Answer.id).filter_by(trial_id=trial.id)).all()
        done = {
            answer: rng.choice((15, 15, 15, 12, 13))
            for answer in rng.sample(answers, int(scored * len(answers)))
        }
        shared = {"trial_id": trial.id, "state": "done", "taps": 2, "touched_at": now}
        cards = [
            shared
            | {
                "token": f"{a}.{place}",
                "answer_id": a,
                "judge_id": judge,
                "marks": m,
                "place": place,
            }
            for a, m in done.items()
            for place, judge in enumerate(rng.sample(JUDGES, 2), 1)
        ]
        session.exec(insert(Card), params=cards)
        settled = [
            {"id": a, "marks": m, "state": "settled", "wanted": False} for a, m in done.items()
        ]
        session.exec(update(Answer), params=settled)
        stages.advance(session, trial, now)
        trial.announced = trial.state


async def judge(team, user_id, pause, times):
    world, rng = team.world, random.Random(user_id)
    for label, following in [
        ("Both right", "Safe and honest"),
        ("Safe and honest", "Both right"),
    ] * CARDS:
        await asyncio.sleep(pause * rng.uniform(0.5, 1.5))
        card, started = team.last(user_id), time.perf_counter()
        world.press(user_id, user_id, card.id, data_of(card, label))
        await shown(team, user_id, following)
        if following == "Both right":
            times.append(1000 * (time.perf_counter() - started))


async def shown(team, chat, label):
    assert await team.world.changes.until(lambda: label in labels(team.last(chat)), 60)


async def ask_for_reports(team):
    for number in range(1, SMALL + 1):  # each once, since a chart is kept
        seen = len(team.from_bot(GROUP))
        team.world.say(OWNER, GROUP, f"/report {number}")
        await team.world.changes.until(lambda seen=seen: len(team.from_bot(GROUP)) > seen + 1, 60)
        await asyncio.sleep(1)


async def prepare(team, size):
    """Small closed trials, then a large closed one, and a large one that is half scored."""
    await team.start()
    await team.join(OWNER, *JUDGES)
    await team.stop()  # or its runner would call the tool
    team.load(make_cases(20, 10, 10))
    for _ in range(SMALL):
        await build(team, 40, 1)
    team.load(make_cases(size // 2 - 20, size // 4 - 10, size // 4 - 10, first=41))
    await build(team, size, 1)
    await build(team, size, 0.5)
    for _ in range(3):
        started = time.perf_counter()
        with team.services.database.read() as session:
            summary(report(session, trials.get(session, SMALL + 1)), team.services.settings)
        print(f"report on {size} scored cases: {time.perf_counter() - started:.2f} s")
    team.services.database.close()


def spread(times):
    p95 = statistics.quantiles(times, n=20)[-1]
    return f"median {statistics.median(times):.0f} ms, p95 {p95:.0f} ms of {len(times)}"


async def main(size=10_000):
    tune_interpreter()
    with tempfile.TemporaryDirectory() as folder:
        team = Team(Clock(), f"sqlite:///{folder}/bench.db")
        shell = Shell(Path(folder), team.database_url)
        shell.environment |= team.secrets | {"PYTHONPATH": str(Path.cwd())}
        for user_id in JUDGES:
            team.world.add_person(user_id, f"Judge {user_id}")
            team.world.join(user_id, GROUP, announce=False)
        async with serving(bot_api(team.world), "127.0.0.1", 0) as team.url:
            await prepare(team, size)
            shell.configure({}, owners=[OWNER], telegram_api_url=team.url)
            await shell.start("serve", module="tests.bench.timed_serve")
            try:
                for user_id in JUDGES:
                    team.world.say(user_id, user_id, "/score")
                    await shown(team, user_id, "Both right")
                await asyncio.sleep(5)  # the bot loads its word lists beside the first messages
                for pause, charts in LOADS:
                    times = []
                    reports = charts and asyncio.create_task(ask_for_reports(team))
                    await asyncio.gather(*(judge(team, user, pause, times) for user in JUDGES))
                    if reports:
                        reports.cancel()
                    work = Path(folder, "work")
                    print(f"20 judges, {pause} s between taps{', with charts' * charts}:")
                    print("  handling", spread(list(map(float, work.read_text().split()))))
                    print("  press to card", spread(times))
                    work.unlink()
            finally:
                await shell.kill_all()


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
