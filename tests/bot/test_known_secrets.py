"""A secret that is known once is in no byte that the deployment writes, whichever way it comes."""

import json
import logging

import httpx
import pytest

from db.tables.runs import Answer
from db.tables.scoring import JudgeNote
from db.tables.trials import Trial
from tests.bot.harness import BEN, CY, HTTP_TOKEN, completion, free_port, made_up, make_cases
from tests.bot.trial_steps import PASS
from trial.files import CaseRecord
from trial.plan import hash_of

pytestmark = pytest.mark.postgres

SECRET = made_up(length=13)


def bare(way):
    return f"{way} used {SECRET} today"


def written(team, folder, caplog):
    files = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
    said = "".join(f"{m.text} {m.file} {m.buttons}" for c in (BEN, CY) for m in team.from_bot(c))
    return files + team.stored() + f"{caplog.text} {said} {team.tool.requests}".encode()


async def test_it_goes_from_every_way_in(team, tmp_path, caplog):
    caplog.set_level(logging.INFO, "bot")
    await team.send(f"/case no bug\njob 1 had DB_PASSWORD={SECRET}\nOutcome: fine", BEN)
    await team.save_draft(BEN)
    port = free_port()
    tools = {"local": team.tool_settings("tool"), "plugin": {"kind": "manual"}}
    await team.start(api_port=port, tools=tools)
    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call} {bare('tool')}")
    kept = []

    def arrived(*ways):
        kept.extend(way for way in ways if f"{way} used [".encode() in team.stored())
        assert kept[-len(ways) :] == list(ways)
        assert SECRET.encode() not in written(team, tmp_path, caplog)

    await team.send(f"/case no bug\njob 2 {bare('paste')}\nOutcome: {bare('outcome')}", CY)
    await team.send(None, CY, file=(f"{SECRET}.log", bare("file").encode()))
    await team.save_draft(CY)
    arrived("paste", "outcome", "file")

    sheet = f"id,input,outcome,bucket\n{SECRET},job 3 {bare('sheet')},mended,no bug\n"
    await team.send(None, CY, file=(f"{SECRET}.csv", sheet.encode()))
    await team.send(f"/cases {SECRET}", CY)
    arrived("sheet")

    reply = await team.post(f"/ask job 4 {bare('question')}", CY)
    await team.post(f"No, that is wrong: {bare('correction')}", CY, reply_to=reply.id)
    await team.post(f"/note {bare('note')}", CY)
    await team.post(bare("talk"), BEN)
    arrived("question", "tool", "correction", "note")

    headers = {"Authorization": f"Bearer {HTTP_TOKEN}"}
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", headers=headers) as api:
        for route, key in (("signals", "contextText"), ("replies", "text"), ("messages", "text")):
            response = await api.post(f"/usher/{route}", json={"topicId": 1, key: bare(route)})
            assert response.is_success and SECRET not in response.text
    arrived("signals")

    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call} {bare('run')}")
    await team.lock("/trial local plugin runs=1")
    await team.send("/answer", CY)
    await team.send(bare("answer"), CY)
    arrived("run", "answer")


async def test_a_late_secret_leaves_a_closed_trial_its_hash_and_its_scores(team):
    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call} {bare('run')}")
    early = CaseRecord("no_bug", f"job 2 {bare('case')}", "Fine")
    await team.lock("/trial judges=1", [*make_cases(1), early])
    await team.score_quickly(BEN, lambda case, run: 15 if case == 2 else 12)
    await team.send(f"/case\n{bare('draft')}", CY)
    results, [trial] = team.results(), team.rows(Trial)
    assert results["overall"]["correct"] == 1 and SECRET.encode() in team.stored()

    await team.send(f"DB_PASSWORD={SECRET}", CY)
    await team.settle("secrets")

    [after] = team.rows(Trial)
    assert SECRET.encode() not in team.stored()
    assert all("run used [REDACTED] today" in answer.text for answer in team.rows(Answer))
    assert (hash_of(after.plan), after.redactions) == (hash_of(trial.plan), 1)
    assert team.results() == results and SECRET not in json.dumps(team.json())


async def test_a_short_password_leaves_its_own_cases_answers_and_notes_alone(team):
    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call} try hunter2")
    await team.send("/case no bug\njob 1 had DB_PASSWORD=hunter2\nOutcome: fine", BEN)
    await team.save_draft(BEN)
    other = CaseRecord("no_bug", f"job 2 had DB_PASSWORD={SECRET}", "Fine")
    await team.start(tools={"local": team.tool_settings("tool"), "plugin": {"kind": "manual"}})

    await team.lock("/trial local plugin runs=1 judges=1", [other])
    await team.send("/answer", CY)
    for _ in range(2):
        await team.tap(await team.send("By hand: try hunter2", CY), "Done")
    for _ in range(4):
        card = await team.send("/score", BEN)
        await team.mark(card, PASS)
        await team.send("Is it hunter2 again?", BEN, reply_to=card.id)

    said = [
        (row.case_id, "hunter2" in row.text) for t in (Answer, JudgeNote) for row in team.rows(t)
    ]
    assert sorted(said) == [(1, False)] * 4 + [(2, True)] * 4


async def test_so_does_one_that_was_redacted(team):
    team.tool.respond = lambda case, call: completion(f"Reply {case}.{call} try hunter2")
    team.load([CaseRecord("no_bug", "job 1 said hunter2", "Fine")])
    await team.send("/redact 1 hunter2")

    await team.lock("/trial runs=1", [CaseRecord("no_bug", "job 2 stopped", "No fault")])

    said = {row.case_id: "hunter2" in row.text for row in team.rows(Answer)}
    assert said == {1: False, 2: True}


async def test_a_short_password_in_a_question_leaves_the_talk_that_follows(team):
    team.tool.respond = lambda case, call: completion("It is hunter2 that fails")

    reply = await team.post("/ask job 1 fails with DB_PASSWORD=hunter2", CY)
    await team.post("No, that is wrong: hunter2 works", CY, reply_to=reply.id)
    await team.post("hunter2 worked for me yesterday", BEN)

    assert b"that fails" in team.stored() and b"hunter2" not in team.stored()
