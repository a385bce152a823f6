import asyncio
import socket

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.tools.failures import retry_after
from trial.tools.web import REPLY_LIMIT


def error(message="", **fields):
    return {"error": {"message": message, **fields}}


def outcome(failure):
    return f"{failure.remedy}: {failure.cause}"


@pytest.mark.parametrize(
    ("status", "body", "expected"),
    [
        (408, {}, "retry: time-out"),
        (409, {}, "retry: server error"),
        (429, error(code="rate_limit_exceeded"), "wait: rate limit"),
        (503, error("Loading model"), "retry: server error"),
        (529, error(type="overloaded_error"), "retry: server error"),
        (200, error("Provider down", code=502), "retry: server error"),
        (200, error("Rate limit reached"), "wait: rate limit"),
        (400, error("Too many requests, please wait"), "wait: rate limit"),
        (403, error("Rate limit exceeded"), "wait: rate limit"),
        (500, error("litellm.RateLimitError: upstream"), "wait: rate limit"),
        (413, error("Request too large", code="rate_limit_exceeded"), "fail: input too long"),
        (200, error(code=402), "pause: no credit"),
        (401, {}, "pause: bad key"),
        (403, error("Forbidden"), "pause: bad key"),
        (400, [error("API key not valid.")], "pause: bad key"),
        (402, {}, "pause: no credit"),
        (429, error(type="insufficient_quota"), "pause: no credit"),
        (429, error(code="project_spend_limit_exceeded"), "pause: no credit"),
        (429, error(details={"error_code": "org_spend_limit_reached"}), "pause: no credit"),
        (400, error("Your credit balance is too low"), "pause: no credit"),
        (400, error("You have reached your specified API usage limits"), "pause: no credit"),
        (404, {}, "pause: not found"),
        (400, error("x/y is not a valid model ID"), "pause: not found"),
        (400, error("`temperature` is deprecated for this model"), "pause: bad setting"),
        (400, error(code="unsupported_value", param="seed"), "pause: bad setting"),
        (422, {"detail": [{"msg": "Field required"}]}, "pause: bad setting"),
        (400, error(type="exceed_context_size_error"), "fail: input too long"),
        (400, error("prompt is too long: 9 > 8"), "fail: input too long"),
        (400, error("max_tokens exceeds the maximum context length"), "fail: input too long"),
        (413, {}, "fail: input too long"),
        (403, error("Input was flagged by moderation"), "fail: moderation"),
        (400, error("Invalid character", param="messages[1]"), "fail: request rejected"),
    ],
)
async def test_each_fault_gets_its_remedy(ask, server, status, body, expected):
    server.respond(status, json=body)

    # Each kind finds an error inside a success in its own way.
    for kind in ["openai", "anthropic", "http"] if status == 200 else ["openai"]:
        assert outcome(await ask(kind)) == expected


@pytest.mark.parametrize("choice", [{"finish_reason": "error"}, {"error": {"code": 502}}])
async def test_half_an_answer_with_an_error_is_no_answer(ask, server, choice):
    server.respond(json={"choices": [{"message": {"content": "half"}, **choice}]})

    assert outcome(await ask("openai")) == "retry: server error"


async def test_a_rejected_body_field_pauses(ask, server):
    server.respond(400, json=error("Invalid tool_choice: zzz"))

    assert outcome(await ask("openai", body={"tool_choice": "zzz"})) == "pause: bad setting"


async def test_words_quoted_from_the_case_never_pause_a_trial(ask, server):
    case = "ERROR invalid api key; temperature sensor out of credit"
    server.respond(400, json=error(f"Cannot parse: {case}"))

    assert outcome(await ask("openai", case)) == "fail: request rejected"


async def test_no_credit_with_a_time_to_wait_is_a_rate_limit(ask, server):
    server.respond(402, headers={"retry-after": "3"})

    failure = await ask("openai")

    assert (outcome(failure), failure.retry_after) == ("wait: rate limit", 3)


@pytest.mark.parametrize("body", ["<html>Gateway</html>", '{"choices": [', "", "[" * 2000], ids=len)
async def test_a_success_that_is_not_json_is_retried(ask, server, body):
    server.respond(text=body)

    assert outcome(await ask("openai")) == "retry: bad reply"


@pytest.mark.parametrize(
    ("raised", "expected"),
    [
        (httpx.ConnectTimeout(""), "pause: unreachable"),
        (httpx.ConnectError("[SSL: CERTIFICATE_VERIFY_FAILED]"), "pause: unreachable"),
        (httpx.ReadTimeout(""), "retry: time-out"),
        (httpx.ReadError(""), "retry: connection dropped"),
        (httpx.RemoteProtocolError(""), "retry: connection dropped"),
    ],
)
async def test_network_faults_get_their_remedy(ask, server, raised, expected):
    server.side_effect = raised

    assert outcome(await ask("openai")) == expected


async def test_a_closed_port_pauses_and_names_the_address(ask):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}/v1"

        failure = await ask("openai", url=url)

    assert outcome(failure) == "pause: unreachable"
    assert url in str(failure)


async def test_the_time_out_covers_a_reply_that_trickles(ask, server):
    async def trickle():
        while True:
            yield b" "
            await asyncio.sleep(0.005)

    server.side_effect = lambda request: httpx.Response(200, content=trickle())

    assert outcome(await ask("openai", timeout=0.05)) == "retry: time-out"


async def test_a_huge_reply_is_refused(ask, server):
    server.respond(content=b" " * (REPLY_LIMIT + 1))

    assert outcome(await ask("openai")) == "fail: reply too large"


async def test_a_redirect_is_not_followed(ask, server):
    server.respond(307, headers={"location": "http://127.0.0.1:9/elsewhere"})

    assert outcome(await ask("openai")) == "pause: redirected"
    assert server.call_count == 1


@pytest.mark.parametrize(("value", "cause"), [(" ", "missing key"), ("a\nb", "bad key")])
async def test_an_unusable_key_pauses_before_any_call(ask, respx_mock, value, cause):
    failure = await ask("openai", api_key_env="MY_KEY", secrets={"MY_KEY": value})

    assert outcome(failure) == f"pause: {cause}"
    assert "MY_KEY" in str(failure)
    assert not respx_mock.calls


async def test_a_key_that_the_server_echoes_is_not_quoted(ask, server):
    key = "made" + "-up-" + "value"
    server.respond(401, json=error(f"Incorrect key: {key}."))

    failure = await ask("openai", api_key_env="K", secrets={"K": key})

    assert str(failure).endswith("HTTP 401: Incorrect key: [key].")


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "1e9"}, 120),
        ({"retry-after": "-1"}, None),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "Mon, 01 Jan 2001 00:00:00 GMT"}, 0),
        ({"retry-after": "1 Jan 2001 00:00:30 GMT", "date": "1 Jan 2001 00:00:00 GMT"}, 30),
        ({}, None),
    ],
)
def test_retry_after_is_read_in_each_form(headers, seconds):
    assert retry_after(headers) == seconds


@given(st.text() | st.floats().map(str) | st.datetimes().map(lambda at: at.ctime()))
def test_no_retry_after_gives_an_unbounded_wait(value):
    assert 0 <= (retry_after({"retry-after": value}) or 0) <= 120
