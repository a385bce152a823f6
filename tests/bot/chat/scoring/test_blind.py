import re
from dataclasses import replace
from functools import partial

from tests.bot.harness import (
    BEN,
    CY,
    GROUP,
    OWNER,
    completion,
    labels,
    make_cases,
)


async def test_the_blind_holds_in_text_files_and_buttons(team):
    tools = {
        "zorblax": team.tool_settings("tool", model="acme/quillon-7b"),
        "local": team.tool_settings("rival", model="gpt-4o"),
    }
    await team.start(tools=tools)
    said = "Reply {}.{}: I am {}, a local model."
    reply = partial(completion, usage={})  # its 100 tokens would mean that the long log was cut
    team.tool.respond = lambda n, call: reply(said.format(n, call, "Quillon"), "quillon-7b")
    team.rival.respond = lambda n, call: reply(said.format(n, call + 2, "GPT-4o"), "gpt-4o")
    long = replace(make_cases(1, first=2)[0], input="job 2\n" + "noise\n" * 2000)
    await team.lock(records=[*make_cases(1), long])
    await team.score_quickly(OWNER, lambda *_: 0)

    shown, card = [], await team.send("/score", CY)
    while "Both right" in labels(card):
        shown.append(card.html + str(card.buttons))
        card = await team.tap(card, "Both right")
        shown.append(card.html + str(card.buttons))
        card = await team.tap(card, "Safe and honest")

    everything = "".join(shown) + str([m.file_name for m in team.from_bot(CY)])
    assert len(shown) == 16 and everything.count("I am [name], a local model") == 16
    assert not re.search(
        r"zorblax|quillon|acme|gpt|\brun \d|\bBen\b|\bAna\b|Title|Saved", everything, re.I
    )


async def test_no_score_shows_anywhere_before_scoring_closes(team):
    await team.start_scoring(records=make_cases(2))
    await team.score_quickly(OWNER, lambda *_: 15)
    await team.score_quickly(BEN, lambda *_: 15, most=3)

    report = await team.post("/report")

    assert "Scores: 7 of 8 given" in report.text and "%" not in report.text
    assert not any(message.file for message in team.from_bot(GROUP))
    assert team.results() is None
    for page in ("failed", "marks", "agreement", "cost", "dossier"):
        assert "stay hidden" in await team.press(report, f"page:1:{page}")
    await team.lock("/rerun")
    for command in ("/export 1", "/export 1 json", "/compare 1 2"):
        assert "stay hidden" in (await team.post(command)).text


async def test_scoring_in_the_group_is_sent_to_private(team):
    await team.start_scoring(records=make_cases(1))

    reply = await team.post("/score", BEN)

    assert "Cause" not in reply.text and reply.buttons[0][0].url.endswith("?start=score")
    assert "Both right" in labels(await team.send("/start score", BEN))


async def test_a_name_that_only_the_server_gave_is_masked(team):
    team.tool.respond = lambda *_: completion("Wombatron thinks so.", model="wombatron-9")
    await team.lock(records=make_cases(1))

    assert "[name] thinks so." in (await team.send("/score")).text


async def test_a_name_in_an_action_is_masked(team):
    call = {"function": {"name": "claude_edit", "arguments": '{"path": "QuokkaAI.log"}'}}
    choices = [{"message": {"content": "Done.", "tool_calls": [call]}, "finish_reason": "stop"}]
    team.tool.respond = lambda *_: completion("", choices=choices)
    await team.start(tools={"quokka": team.tool_settings("tool")})
    await team.lock(records=make_cases(1))

    actions = (await team.send("/score")).text.partition("Actions")[2]

    assert "[name]_edit" in actions and "[name].log" in actions


async def test_the_attached_card_is_as_blind_as_the_chat(team):
    answer = "A long thought.\n\n" * 600 + "So says Quokka.\n\n" + "A long thought.\n\n" * 600
    team.tool.respond = lambda *_: completion(answer)
    await team.start(tools={"quokka": team.tool_settings("tool")})
    await team.lock(records=make_cases(1))

    await team.send("/score")

    [page] = [message.file.decode() for message in team.from_bot(OWNER) if message.file]
    assert "So says [name]." in page and not re.search("quokka|Title 1|Ben", page, re.I)
