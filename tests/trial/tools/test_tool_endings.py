import asyncio
import time

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.trial.tools.recorded import recorded
from trial.tools import Remedy
from trial.tools.endings import split_reasoning


def completion(content="ok", finish="stop", usage=None, **message):
    choice = {"finish_reason": finish, "message": {"content": content, **message}}
    return {"choices": [choice], "usage": usage}


@pytest.mark.parametrize("form", ["bare", "channels", "nested", "thought"])
async def test_reasoning_left_in_the_text_stays_out_of_the_answer(ask, server, form):
    server.return_value = recorded(f"reasoning-{form}")

    reply = await ask("openai")

    assert (reply.text, reply.reasoning) == ("The disk is full.", "Maybe DNS. No, errno 28.")


@pytest.mark.parametrize(
    ("content", "answer", "reasoning"),
    [
        ("[THINK]R[/THINK]A", "A", "R"),
        ("<think>Use a <think> tag?</think>A", "A", "Use a <think> tag?"),
        ("<|channel|>analysis<|message|>R, cut off", "", "R, cut off"),
        ("R<|end|><|start|>assistant<|channel|>final<|message|>A<|return|>", "A", "R"),
        ("<|channel|>commentary to=sh <|constrain|>json<|message|>rm x<|call|>", "rm x", ""),
    ],
)
def test_other_forms_of_reasoning_are_known(content, answer, reasoning):
    assert split_reasoning(content, "") == (answer, reasoning)


@pytest.mark.parametrize(
    ("content", "case"),
    [
        ("analysis shows a full disk", ""),
        ("The template lacks <|channel|>final<|message|> here.", ""),
        ("Strip <thought>x</thought> first.", "log: <thought>x</thought>"),
    ],
)
def test_an_answer_that_only_speaks_of_such_markers_stays_whole(content, case):
    assert split_reasoning(content, case) == (content, "")


MARKERS = ["<think>", "</think>", "<thought>", "</thought>", "<|channel|>final<|message|>"]


@given(
    st.lists(st.sampled_from([*MARKERS, "<|channel|>analysis<|message|>", "§", " "])), st.booleans()
)
def test_no_word_is_lost_or_doubled_between_answer_and_reasoning(pieces, quoted):
    content = "".join(pieces)

    answer, reasoning = split_reasoning(content, content if quoted else "")

    assert (answer + reasoning).count("§") == content.count("§")


@pytest.mark.parametrize(
    ("name", "remedy", "cause", "wait"),
    [
        ("blank", Remedy.RETRY, "blank reply", None),
        ("minute-quota", Remedy.WAIT, "rate limit", 2),
        ("too-long", Remedy.FAIL, "input too long", None),
    ],
)
async def test_replies_that_are_easily_misread(ask, server, name, remedy, cause, wait):
    server.return_value = recorded(name)

    error = await ask("openai")

    assert (error.remedy, error.cause, error.retry_after) == (remedy, cause, wait)


@pytest.mark.parametrize("finish", ["abort", "insufficient_system_resource"])
async def test_half_an_answer_that_the_server_gave_up_on_is_retried(ask, server, finish):
    server.respond(json=completion("The fault is", finish))

    error = await ask("openai")

    assert (error.remedy, error.cause) == (Remedy.RETRY, "aborted reply")


async def test_a_blank_reply_is_retried_for_every_web_kind(ask, server):
    server.respond(json={"content": [], "usage": {"output_tokens": 0}, "result": {"text": ""}})
    paths = {"output_tokens": "usage.output_tokens"}

    assert (await ask("anthropic")).cause == (await ask("http", paths=paths)).cause == "blank reply"


@pytest.mark.parametrize(
    ("kind", "body", "refused"),
    [
        ("openai", completion(None, "content_filter", {"completion_tokens": 0}), True),
        ("openai", completion(None, refusal="I cannot."), True),
        ("openai", completion([{"type": "refusal", "refusal": "I cannot."}]), True),
        (
            "anthropic",
            {"content": [], "stop_reason": "refusal", "usage": {"output_tokens": 0}},
            True,
        ),
        ("openai", completion("I cannot tell.", refusal=None), False),
    ],
)
async def test_a_safety_refusal_is_an_answer_marked_as_one(ask, server, kind, body, refused):
    server.respond(json=body)

    assert (await ask(kind)).refused is refused


@pytest.mark.parametrize(
    ("total", "reasoning", "billed"),
    [(130, 20, 30), (150, 20, 50), (None, 90, 120), (None, 20, 30)],
)
async def test_reasoning_tokens_are_counted_once(ask, server, total, reasoning, billed):
    usage = {"prompt_tokens": 100, "completion_tokens": 30, "total_tokens": total}
    usage["completion_tokens_details"] = {"reasoning_tokens": reasoning}
    server.respond(json=completion(usage=usage))

    assert (await ask("openai")).usage.output_tokens == billed


async def test_a_stall_of_our_own_does_not_use_up_the_tools_time(ask, server):
    async def answer_after_our_stall(request):
        time.sleep(0.7)
        await asyncio.sleep(0.01)
        return httpx.Response(200, json=completion())

    server.side_effect = answer_after_our_stall

    assert (await ask("openai", timeout=0.6)).text == "ok"


def test_reasoning_tags_are_no_part_of_the_answer():
    assert split_reasoning("<reasoning>Hm.</reasoning>The disk.", "log") == ("The disk.", "Hm.")
