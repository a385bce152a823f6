"""Answers that people and a model once marked, replayed as an assisted trial.

    python -m tests.bench.replayed_trial FILE [--cases 200] [--sample 40] [--export JSON]

FILE has a line of JSON for each answer: `question`, `known`, `answer`, and the marks `people` and
`model`. Servers on loopback replay the answers and the model's marks, and taps in the chat replay
the people's. With every case in the sample, the export can go to `tests.bench.assisted --judged`.
"""

import argparse
import asyncio
import json
import random
import re
import tempfile
from pathlib import Path

from fastapi import FastAPI, Request

from bot.http import serving
from tests.bot.double.api import bot_api
from tests.bot.harness import GROUP, OWNER, Team, completion, labels
from tests.clock import FakeClock
from trial.files import CaseRecord

RUBRIC = {
    "prompt": "Answer the question.",
    "buckets": {"trivia": 200},
    "marks": {"correct": {"passes": "gives one of the known answers"}},
}


def row_in(text, rows):
    return rows[int(re.search(r"Question (\d+):", text)[1])]


def models(rows):
    app = FastAPI()

    @app.post("/{role}/chat/completions")
    async def reply(role: str, request: Request):
        row = row_in((await request.json())["messages"][-1]["content"], rows)
        marks = json.dumps({"reason": "As recorded.", "correct": row["model"]})
        return completion(row["answer"] if role == "tool" else marks, role).json()

    return app


async def replay(team, rows, sample):
    records = [
        CaseRecord(
            "trivia",
            f"Question {n}: {row['question']}",
            "Any of: " + "; ".join(row["known"]),
        )
        for n, row in enumerate(rows)
    ]
    await team.join(OWNER)
    plan = f"/trial tool all rubric=trivia runs=1 judges=1 assistant=helper sample={sample}"
    await team.lock(plan, records)
    while team.json()["state"] == "running":
        await team.pass_time(seconds=1)
    card = await team.send("/score")
    while "Skip" in labels(card):
        team.clock.advance(seconds=10)
        card = await team.tap(card, "Pass" if row_in(card.text, rows)["people"] else "Fail")
    await team.let_scores_count()


async def main(options):
    every = list(map(json.loads, options.file.read_text(encoding="utf-8").splitlines()))
    rows = random.Random(1).sample(every, options.cases)
    with tempfile.TemporaryDirectory() as folder:
        team = Team(FakeClock(), f"sqlite:///{folder}/bench.db")
        async with (
            serving(bot_api(team.world), "127.0.0.1", 0) as team.url,
            serving(models(rows), "127.0.0.1", 0) as url,
        ):
            tools = {
                role: {"kind": "openai", "url": f"{url}/{role}", "model": role}
                for role in ("tool", "helper")
            }
            await team.start(tools=tools, rubrics={"trivia": RUBRIC})
            await replay(team, rows, options.sample)
            print(team.last(GROUP).text, json.dumps(team.results()["assisted"]), sep="\n\n")
            accepted = [row["people"] for row in rows].count(True)
            print(f"People accept {accepted} of all {len(rows)}.")
            if options.export:
                options.export.write_bytes((await team.post("/export json")).file)
            await team.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--sample", type=int, default=40)
    parser.add_argument("--export", type=Path)
    asyncio.run(main(parser.parse_args()))
