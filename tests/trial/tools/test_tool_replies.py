import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from trial.tools import Remedy, Reply, ToolError, Usage

VERILOG = "assign z = {{4{1'b0}}, y}; // {{prompt}} {{input}} \\1 \\g<0> \" é\n"


def completion(content="ok", finish="stop", usage=None, **message):
    choice = {"finish_reason": finish, "message": {"content": content, **message}}
    return {"choices": [choice], "usage": usage}


def sent(server):
    return json.loads(server.calls.last.request.content)


async def test_openai_sends_the_prompt_and_case_and_records_what_answered(ask, server):
    usage = {"prompt_tokens": 70, "completion_tokens": 2}
    names = {"id": "r1", "model": "m-2", "system_fingerprint": "fp"}
    server.respond(json=completion(usage=usage) | names)

    reply = await ask("openai", VERILOG)

    system = {"role": "system", "content": "The rubric's prompt."}
    assert sent(server) == {
        "model": "m",
        "messages": [system, {"role": "user", "content": VERILOG}],
    }
    assert reply == Reply("ok", "", None, False, "stop", "fp", "r1", Usage(("m-2",), 70, 0, 2))


async def test_options_keys_and_cache_switches_are_sent(ask, server):
    server.respond(json=completion())

    await ask(
        "openai",
        history=[("before", "earlier")],
        secrets={"K": "first\n", "H": "second"},
        api_key_env="K",
        headers={"X-Team": "rtl"},
        headers_env={"X-Key": "H"},
        temperature=0,
        max_completion_tokens=9,
        body={"seed": 1},
        prompt="",
    )

    body, headers = sent(server), server.calls.last.request.headers
    assert [turn["content"] for turn in body.pop("messages")] == ["before", "earlier", "the case"]
    assert body == {"model": "m", "temperature": 0, "max_completion_tokens": 9, "seed": 1}
    names = ("authorization", "x-team", "x-key", "x-openrouter-cache", "cf-aig-skip-cache")
    assert [headers[name] for name in names] == ["Bearer first", "rtl", "second", "false", "true"]


@pytest.mark.parametrize(
    ("kind", "given_path", "called"),
    [
        ("openai", "/v1/", "/v1/chat/completions"),
        ("openai", "/v1/chat/completions", "/v1/chat/completions"),
        ("openai", "/d/x?api-version=1", "/d/x/chat/completions?api-version=1"),
        *[("anthropic", path, "/v1/messages") for path in ("", "/", "/v1", "/v1/", "/v1/messages")],
        ("anthropic", "/proxy", "/proxy/v1/messages"),
    ],
)
async def test_an_address_works_however_it_ends(ask, server, kind, given_path, called):
    await ask(kind, url=f"http://127.0.0.1:9{given_path}")

    assert server.calls.last.request.url.raw_path.decode() == called


async def test_a_cookie_never_ties_one_run_to_the_next(configure, server):
    server.respond(json=completion(), headers={"set-cookie": "session=1"})
    tool = configure("openai").open({})

    await tool.ask("one")
    await tool.ask("two")
    await tool.aclose()

    assert "cookie" not in server.calls.last.request.headers


@pytest.mark.parametrize(
    ("body", "answer", "reasoning"),
    [
        (completion("A", reasoning="R", reasoning_details=[{"text": "R"}]), "A", "R"),
        (completion("A", reasoning_content="R"), "A", "R"),
        (completion("A", reasoning_details=[{"type": "reasoning.text", "text": "R"}]), "A", "R"),
        (completion([{"type": "thinking", "thinking": [{"text": "R"}]}, {"text": "A"}]), "A", "R"),
        (completion("\n<think>R</think>\nA"), "A", "R"),
        (completion("R</think>A"), "A", "R"),
        (completion("<think>R"), "", "R"),
        (completion("<think>R</think>A <think>S</think>B"), "A B", "R\n\nS"),
        (completion("Close the <think> tag."), "Close the <think> tag.", None),
        (completion(None, refusal="I cannot."), "I cannot.", None),
        (completion(None), "", None),
        (completion(None, "content_filter"), "", None),
    ],
)
async def test_reasoning_is_kept_apart_and_a_refusal_is_an_answer(
    ask, server, body, answer, reasoning
):
    server.respond(json=body)

    reply = await ask("openai")

    assert (reply.text, reply.reasoning) == (answer, reasoning)


async def test_a_think_tag_quoted_from_the_case_stays_in_the_answer(ask, server):
    server.respond(json=completion("The parser misses </think> here."))

    assert (await ask("openai", "no </think> found")).text == "The parser misses </think> here."


@pytest.mark.parametrize(
    "message",
    [
        {"tool_calls": [{"id": "c1", "function": {"name": "rm", "arguments": '{"f": 1}'}}]},
        {"tool_calls": [{"custom": {"name": "rm", "input": '{"f": 1}'}}]},
        {"function_call": {"name": "rm", "arguments": {"f": 1}}},
    ],
)
async def test_a_tool_call_is_a_proposed_action(ask, server, message):
    server.respond(json=completion(None, "tool_calls", **message))

    assert (await ask("openai")).actions == 'Proposed call (not run): rm {"f": 1}'


@pytest.mark.parametrize(("finish", "cut"), [("length", True), ("new", False), (None, False)])
async def test_an_answer_that_hit_the_limit_is_marked(ask, server, finish, cut):
    server.respond(json=completion(finish=finish))

    assert (await ask("openai")).cut_off is cut


def outcome(result):
    return f"{result.remedy}: {result.cause}" if isinstance(result, ToolError) else result.text


@pytest.mark.parametrize(
    ("headers", "usage", "cached"),
    [
        ({"X-OpenRouter-Cache-Status": "HIT"}, None, True),
        ({"cf-aig-cache-status": "HIT"}, None, True),
        ({"cf-aig-cache-status": "MISS"}, None, False),
        ({"x-litellm-cache-key": "k"}, None, True),
        ({}, {"prompt_tokens": 0, "completion_tokens": 0}, True),
        ({}, {"prompt_tokens": 9, "prompt_tokens_details": {"cached_tokens": 9}}, False),
    ],
)
async def test_a_response_cache_pauses_and_a_prompt_cache_does_not(
    ask, server, headers, usage, cached
):
    server.respond(json=completion(usage=usage), headers=headers)

    assert outcome(await ask("openai")) == ("pause: cached reply" if cached else "ok")


@pytest.mark.parametrize(
    ("text", "tokens", "cut"),
    [
        ("error at 17\n" * 3000, 4096, True),
        ("error at 17\n" * 3000, 9000, False),
        (("=" * 80 + " " * 80) * 500, 1000, False),
        ("error at 17\n" * 3000, None, False),
    ],
    ids=["cut", "whole", "compressible", "uncounted"],
)
async def test_far_too_few_tokens_show_a_cut_prompt_and_pause(ask, server, text, tokens, cut):
    server.respond(json=completion(usage={"prompt_tokens": tokens}))

    assert outcome(await ask("openai", text)) == ("pause: prompt cut" if cut else "ok")


async def test_anthropic_joins_text_blocks_and_counts_cached_input(ask, server):
    blocks = [
        {"type": "thinking", "thinking": "R"},
        {"type": "redacted_thinking", "data": "x"},
        {"type": "text", "text": "A "},
        {"type": "tool_use", "id": "t1", "name": "rm", "input": {"f": 1}},
        {"type": "text", "text": "B"},
    ]
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300}
    server.respond(json={"content": blocks, "stop_reason": "max_tokens", "usage": usage})

    reply = await ask("anthropic", secrets={"K": "first"}, api_key_env="K", max_completion_tokens=7)

    assert (reply.text, reply.reasoning, reply.usage.input_tokens) == ("A B", "R", 321)
    assert reply.cut_off
    assert reply.actions == 'Proposed call (not run): rm {"f": 1}'
    user = {"role": "user", "content": "the case"}
    body = {"model": "m", "max_tokens": 7, "system": "The rubric's prompt.", "messages": [user]}
    assert sent(server) == body
    headers = server.calls.last.request.headers
    assert (headers["x-api-key"], headers["anthropic-version"]) == ("first", "2023-06-01")


async def test_a_service_gets_the_case_as_data(ask, server):
    server.respond(json={"result": {"text": "A"}, "v": 3, "did": ["rm a", "rm b"]})

    reply = await ask(
        "http",
        VERILOG,
        request={"turns": [{"text": "{{prompt}}|{{ input }}"}], "depth": 2},
        prompt="P {{input}}",
        paths={"model": "v", "actions": "did"},
    )

    assert sent(server) == {"turns": [{"text": "P {{input}}|" + VERILOG}], "depth": 2}
    assert (reply.text, reply.usage.served_model, reply.actions) == ("A", "3", "rm a\nrm b")


async def test_a_null_is_an_empty_answer_but_a_missing_field_pauses(ask, server):
    server.respond(json={"result": {"text": None}})
    assert await ask("http") == Reply("")

    server.respond(json={"output": "A"})
    error = await ask("http")
    assert (error.remedy, error.cause) == (Remedy.PAUSE, "bad answer path")
    assert 'Nothing is at result.text in: {"output": "A"}' in str(error)


async def test_a_path_that_has_matched_is_not_blamed_for_one_odd_reply(configure, server):
    tool = configure("http").open({})
    server.respond(json={"result": {"text": "A"}})
    await tool.ask("one")
    server.respond(json={})

    with pytest.raises(ToolError) as raised:
        await tool.ask("two")
    await tool.aclose()

    assert raised.value.remedy is Remedy.RETRY


async def test_an_error_field_beside_an_answer_counts_only_when_named(ask, server):
    server.respond(json={"result": {"text": "A"}, "error": "KeyError in cart.py"})

    assert (await ask("http")).text == "A"
    assert (await ask("http", paths={"error": "error"})).cause == "server error"


ODD = st.recursive(
    st.sampled_from([None, True, -1, 7, 2**31, 1e999, float("nan"), "", "text", "a\0\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "text", "function", "name", "code"]), inner)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize("kind", ["openai", "anthropic", "http"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(a=ODD, b=ODD, depth=st.integers(0, 3))
async def test_a_reply_of_any_shape_is_storable_or_an_error(ask, server, kind, a, b, depth):
    usage = dict.fromkeys(["prompt_tokens", "input_tokens", "cache_read_input_tokens"], b)
    parts = {"model": b, "usage": usage, "stop_reason": b, "content": [a], "result": {"text": a}}
    whole = parts | completion(a, b, usage, tool_calls=b, reasoning=b, refusal=b)
    body = [whole, parts | {"choices": a}, {"error": a}, a][depth]
    server.respond(content=json.dumps(body))

    reply = await ask(kind)

    assert b"\0" not in "".join(map(str, [reply, *vars(reply).values()])).encode()
    if isinstance(reply, Reply):
        assert reply.usage.input_tokens in (None, 7, 14)
