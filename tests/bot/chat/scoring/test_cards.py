import re
import sys
from dataclasses import replace

from tests.bot.harness import (
    OWNER,
    completion,
    labels,
    made_up,
    make_cases,
)
from tests.trial.workspace.sealed import needs_seal

QUESTION = "What is wrong here?"
ERROR = "E   KeyError: 'region'"
RISK = "Last of all, I will rerun the deploy."


def log_of(lines):
    noise = [f"step {n} of the build went well" for n in range(lines)]
    return "\n".join([QUESTION, "", *noise[: lines // 2], ERROR, *noise[lines // 2 :]])


def paragraphs(characters):
    return "".join(f"Thought {n:04} is about **this**.\n\n" for n in range(characters // 32))


async def card_for(team, answer, log="a short log"):
    """The messages of the one card."""
    team.tool.respond = lambda *_: completion(answer, usage={})
    await team.lock("/trial judges=1 runs=1", [replace(make_cases(1)[0], input=log)])
    before = len(team.from_bot(OWNER))
    await team.send("/score")
    return team.from_bot(OWNER)[before:]


def files(messages):
    return [message.file.decode() for message in messages if message.file]


def text_of(messages):
    return "\n".join(message.text for message in messages if not message.file)


async def test_a_long_log_shows_its_error_line_with_numbers_and_gaps(team):
    attached, card = await card_for(team, "An answer.", log_of(2000))

    assert f"1003▶{ERROR}" in card.text and "1002│step 999 " in card.text
    assert re.search(r"⋮ 99\d lines", card.text) and "step 1999 " in card.text
    assert attached.file_name == "card.html"
    assert all(part in attached.file.decode() for part in ("step 500 ", "An answer.", "Cause 1"))


async def test_the_end_of_a_very_long_answer_stands_right_above_the_buttons(team):
    messages = await card_for(team, paragraphs(20_000) + RISK, log_of(2000))

    [page] = files(messages)
    assert RISK in messages[-1].text and "Both right" in labels(messages[-1])
    assert messages[-2].file and len(messages) <= 3
    assert "Thought 0400" in page and "Thought 0400" not in text_of(messages)
    assert "The middle is only in the attached file" in text_of(messages)


async def test_markdown_is_rendered_and_nothing_in_it_hides(team):
    answer = "## Cause\n\n**Stale** <script>x</script> [docs](https://example.com/a)\n\n```py\nrm()"

    attached, card = await card_for(team, answer, log_of(2000) + "\n<img src=x>")

    assert (
        "<b>Stale</b>" in card.html and "##" not in card.text and "rm()</code></pre>" in card.html
    )
    assert "<script>x</script>" in card.text and "https://example.com/a" in card.text
    assert not re.search("<script|<img", attached.file.decode())


async def test_a_tap_changes_only_the_question(team):
    *_, card = await card_for(team, paragraphs(5000))
    above = card.text.partition("1/2")[0]

    await team.tap(card, "Bad case")
    await team.tap(card, "Location only")

    assert card.text.startswith(above) and "You chose: Location only" in card.text


async def test_a_card_shows_proposed_actions_and_a_cut_but_no_reasoning_or_secret(team):
    secret = made_up("ghp_")
    call = {"function": {"name": "write_file", "arguments": '{"path": "a.py"}'}}
    message = {"content": f"Use {secret}", "reasoning": f"musing {secret}", "tool_calls": [call]}
    choices = [{"message": message, "finish_reason": "length"}]
    team.tool.respond = lambda *_: completion("", choices=choices)
    await team.lock(records=make_cases(1))

    card = await team.send("/score")

    assert "write_file" in card.text and "cut off" in card.text and "musing" not in card.text
    assert b"musing" in team.stored() and secret.encode() not in team.stored()


@needs_seal
async def test_files_that_a_command_wrote_are_on_its_card(team):
    agent = "open('patch.diff', 'w').write('x'); print('The cache is stale.')"
    await team.start(tools={"agent": {"kind": "command", "command": [sys.executable, "-c", agent]}})
    await team.lock("/trial", make_cases(1))

    card = await team.send("/score")

    assert "The cache is stale." in card.text
    assert "patch.diff" in card.text.partition("Actions")[2]
