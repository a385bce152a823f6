"""/ask gets all that was sent, shows that it is at work, and answers every reply."""

import asyncio

import httpx
import pytest

from bot.report.data import usher_json
from db.tables.chat import Exchange
from tests.bot.double.faults import Fault
from tests.bot.harness import BEN, GROUP, HTTP_TOKEN, completion, free_port, made_up


def asked(team):
    return [message["content"] for message in team.tool.requests[-1]["messages"][1:]]


@pytest.mark.parametrize(
    ("first", "shown"), [(httpx.Response(400), "gave no answer"), (completion(""), "has no text")]
)
async def test_a_reply_to_an_error_or_an_empty_answer_asks_again(team, first, shown):
    team.tool.respond = lambda _, call: first if call == 1 else completion("Here it is")
    notice = await team.post("/ask why does it hang?", BEN)
    assert shown in notice.text

    answer = await team.post("try again", BEN, reply_to=notice.id)

    assert answer.text == "Here it is" and asked(team) == ["why does it hang?\n\ntry again"]


async def test_a_reply_to_a_message_sent_over_http_reaches_the_tool_with_it(team):
    port = free_port()
    await team.start(api_port=port)
    async with httpx.AsyncClient(headers={"Authorization": f"Bearer {HTTP_TOKEN}"}) as client:
        await client.post(f"http://127.0.0.1:{port}/telegram/reply/1", json={"text": "Use npm."})

    answer = await team.post("which version?", BEN, reply_to=team.last(GROUP).id)

    assert "Reply" in answer.text and asked(team) == ["Use npm.\n\nwhich version?"]


async def test_a_slow_tool_shows_that_it_is_at_work(team):
    release = asyncio.Event()

    async def slowly():
        await release.wait()
        return completion("At last")

    team.tool.respond = lambda *_: slowly()
    team.world.say(BEN, GROUP, "/ask why?")
    await team.until(lambda: team.tool.requests and team.world.is_typing(GROUP, None))
    team.clock.advance(seconds=11)
    await team.until(lambda: "still working" in team.heard(GROUP))
    release.set()
    await team.settle("questions")

    assert team.last(GROUP).text == "At last" and team.heard(GROUP).count("still working") == 1


async def test_an_answer_to_a_question_that_was_redacted_meanwhile_is_never_sent(team):
    def respond(_, call):
        with team.services.database.write() as session:
            session.get_one(Exchange, 1).question = "is [REDACTED] right?"
        return completion("Yes, quokka is right." if call == 1 else "I cannot tell.")

    team.tool.respond = respond

    answer = await team.post("/ask is quokka right?", BEN)

    assert answer.text == "I cannot tell." and asked(team) == ["is [REDACTED] right?"]
    assert "quokka" not in team.heard(GROUP)


async def test_a_picture_is_named_and_a_links_address_is_kept(team):
    link = {
        "caption_entities": [
            {"type": "text_link", "offset": 9, "length": 4, "url": "https://ci.test/7"}
        ]
    }

    await team.post("/ask see this run", BEN, photo=b"\x89PNG", extra=link)

    assert "cannot read the picture" in team.heard(GROUP)
    assert asked(team) == ["see this (https://ci.test/7) run"]


async def test_a_secret_of_the_question_is_known_in_the_follow_up(team):
    secret = made_up(length=14)
    answer = await team.post(f"/ask why does DB_PASSWORD={secret} fail?", BEN)

    await team.post(f"it is {secret}, really", BEN, reply_to=answer.id)

    assert asked(team)[-1] == "it is [PASSWORD_1], really" and secret.encode() not in team.stored()


async def test_the_rest_of_a_paste_that_comes_late_reaches_the_tool_with_its_beginning(team):
    await team.post("/ask " + "why " * 1000, BEN)

    await team.start()

    await team.post("and " * 200, BEN)

    assert asked(team)[-1].split() == ["why"] * 1000 + ["and"] * 200


async def test_a_bare_command_asks_for_the_question_and_takes_only_a_reply(team):
    prompt = await team.post("/ask", BEN)
    await team.post("lunch?", BEN)

    await team.post("why does the build hang?", BEN, reply_to=prompt.id)
    again = await team.post("and then?", BEN, reply_to=prompt.id)

    assert asked(team) == ["why does the build hang?"] and "closed" in again.text


async def test_a_file_sent_with_a_command_that_takes_none_is_named(team):
    assert "did not use build.log" in (await team.post("/report", file=("build.log", b"x"))).text


async def test_a_log_reaches_the_tool_under_a_caption_and_by_a_reply(team):
    log = ("build.log", b"ld: undefined reference")
    await team.post("/ask why does this fail?", BEN, file=log)
    assert asked(team) == ["why does this fail?\n\nld: undefined reference"]

    sent = team.world.say(BEN, GROUP, "", file=log)
    await team.post("/ask and this?", BEN, reply_to=sent.id)

    assert asked(team) == ["and this?\n\nld: undefined reference"]


async def test_an_answer_is_shown_as_markdown_and_never_cut_inside_code(team):
    code = "\n".join(f"step_{number}()" for number in range(200))
    answer = f"## Cause\n\n{'It is **the cache**. ' * 30}{'word ' * 500}\n\n```python\n{code}\n```"
    team.tool.respond = lambda *_: completion(answer)

    await team.post("/ask why?", BEN)

    prose, shown = team.from_bot(GROUP)[-2:]
    assert prose.text.startswith("Cause") and "*" not in prose.text
    assert shown.text.strip() == code


async def test_a_very_long_answer_shows_its_beginning_and_takes_replies_to_its_file(team):
    answer = "The cause is the cache.\n\n" + "More on that. " * 1000
    team.tool.respond = lambda *_: completion(answer)

    file = await team.post("/ask why?", BEN)
    await team.post("and so?", BEN, reply_to=file.id)

    assert "The cause is the cache." in team.heard(GROUP) and "has all of it" in file.text
    assert asked(team) == ["why?", answer.strip(), "and so?"]


async def test_a_bare_thanks_does_not_call_the_tool_but_ok_to_its_question_does(team):
    team.tool.respond = lambda *_: completion("Shall I go on?")
    answer = await team.post("/ask why?", BEN)

    await team.post("Thanks!", BEN, reply_to=answer.id)
    assert len(team.tool.requests) == 1
    await team.post("ok", BEN, reply_to=answer.id)
    assert len(team.tool.requests) == 2


async def test_with_no_ai_tool_it_says_so_and_asks_baseline_only_when_told(team):
    await team.start(tools={"ide": {"kind": "manual"}})

    notice = await team.post("/ask why?\nValueError: no such port", BEN)

    assert "No AI tool is set" in notice.text and "telling error" not in team.heard(GROUP)
    assert "ValueError: no such port" in (await team.tap(notice, "Ask baseline")).text


async def test_an_answer_survives_an_outage_and_a_restart_and_is_asked_for_once(team):
    failures = []

    def down(method, _):
        if method == "sendMessage":
            failures.append(method)
            return Fault()
        return None

    team.world.interfere = down
    await team.post("/ask why?", BEN)
    await team.pass_time(minutes=20)
    await team.start()
    await team.settle()
    assert len(failures) > 4 and usher_json(team.services)["replies"] == 0

    team.world.interfere = None
    await team.pass_time(minutes=6)

    assert team.heard(GROUP).count("Reply 0.1") == len(team.tool.requests) == 1
    assert usher_json(team.services)["replies"] == 1


async def test_a_reply_to_a_conversation_that_is_no_longer_kept_is_told_so(team):
    answer = await team.post("/ask why?", BEN)
    team.clock.advance(days=15)
    await team.settle("pruning")

    assert "Start a new one" in (await team.post("and then?", BEN, reply_to=answer.id)).text
