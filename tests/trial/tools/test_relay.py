"""A scripted agent calls a server of the test's own through the relay."""

import asyncio
import json
import sys
from contextlib import suppress

import httpx
import pytest

from tests.trial.workspace.sealed import needs_seal
from tests.trial.workspace.servers import web_server
from trial.tools import AgentStep, Remedy, ToolError, Usage
from trial.tools.base import Interrupted
from trial.tools.relay import Relay

KEY = "made-up-key-for-the-relay"
TOOLS = [{"type": "function", "function": {"name": "bash"}}]
CALL = {"id": "c1", "function": {"name": "bash", "arguments": '{"command": "pytest"}'}}
TOKENS = {"prompt_tokens": 20_000, "completion_tokens": 300}
FIRST = {"model": "gpt-5", "tools": TOOLS, "messages": [{"role": "user", "content": "Fix it."}]}
SECOND = FIRST | {"messages": [{"role": "tool", "tool_call_id": "c1", "content": "1 passed"}]}
UNSEALED = {"api": "openai", "env": {"URL": "{{api_url}}"}, "sandbox": False}
# It sends each request that it is given, and then runs a shell line.
AGENT = """import http.client, json, os, sys
for body in json.loads(sys.argv[1]):
    relay = http.client.HTTPConnection(os.environ["URL"].split("/")[2])
    relay.request("POST", "/v1/chat/completions", json.dumps(body), {"api-key": os.environ["K"]})
    print(relay.getresponse().read().decode(), file=open(os.environ["HOME"] + "/heard", "a"))
os.execvp("sh", ["sh", "-c", sys.argv[2]])"""


def says(message, tokens=TOKENS):
    usage = tokens | {"prompt_tokens_details": {"cached_tokens": 18_000}}
    return 200, {"model": "gpt-5", "choices": [{"message": message}], "usage": usage}


ACTS, ENDS = says({"tool_calls": [CALL]}), says({"content": "Mended."})


@pytest.fixture
async def model():
    """It gives its replies in turn, and the last for ever."""

    class Model:
        def __init__(self):
            self.replies, self.requests, self.headers = [ENDS], [], []

        async def answer(self, caller):
            self.requests.append(caller)
            reply = self.replies[min(len(self.requests), len(self.replies)) - 1]
            if callable(reply):
                await reply(caller)
                return
            status, body = reply
            await caller.start_reply(status, self.headers)
            await caller.write(json.dumps(body).encode())
            await caller.end_reply()

    model = Model()
    async with web_server(model.answer) as port:
        model.url = f"http://127.0.0.1:{port}/v1"
        yield model


@pytest.fixture
def agent(ask, model):
    def agent(requests, then="true", **keys):
        command = [sys.executable, "-Sc", AGENT, json.dumps(requests), then]
        relayed = {"api": "openai", "url": model.url, "api_key_env": "REAL"}
        env = {"URL": "{{api_url}}", "K": "{{api_key}}"}
        return ask("command", command=command, env=env, secrets={"REAL": KEY}, **relayed | keys)

    return agent


@pytest.fixture
def through(configure, model):
    """Send requests through a relay with no agent: gives statuses, recording and fault."""

    async def through(*requests, key="stand-in"):
        settings = configure("command", **UNSEALED, url=model.url, api_key_env="REAL")
        relay = Relay(settings, {"REAL": KEY}, "the case")
        statuses = []
        async with (
            relay.opened("stand-in") as (url, _),
            httpx.AsyncClient(verify=False) as client,
        ):
            for path, body in requests:
                content = body if isinstance(body, str) else json.dumps(body)
                with suppress(httpx.RemoteProtocolError):
                    sent = client.post(url + path, content=content, headers={"x-api-key": key})
                    statuses.append((await sent).status_code)
        return statuses, *relay.recording(str)

    return through


@needs_seal
@pytest.mark.parametrize("sandbox", [True, False])
async def test_the_model_tokens_cost_steps_and_last_words_come_from_the_wire(agent, model, sandbox):
    model.replies = [ACTS, ENDS]

    reply = await agent([FIRST, SECOND], sandbox=sandbox)

    assert (reply.text, reply.steps) == ("Mended.", (AgentStep("Ran: pytest", "1 passed"),))
    # A call has 2,000 new tokens at $1.25, 18,000 cached at $0.125 and 300 out at $10 a million.
    assert reply.usage == Usage(("gpt-5",), 40_000, 36_000, 600, pytest.approx(0.0155))
    assert model.requests[0].body == json.dumps(FIRST).encode()


@needs_seal
async def test_the_key_reaches_the_server_and_never_the_agent(agent, model):
    model.replies = [(401, {"error": f"Incorrect key {KEY}"}), ENDS]
    look = "env; cat ~/heard /proc/*/environ /proc/*/cmdline | tr '\\0' ' '; true"

    reply = await agent([FIRST, FIRST], look)

    assert model.requests[0].headers["api-key"] == KEY
    assert "Incorrect key" in reply.text and KEY not in reply.text


@needs_seal
async def test_an_agent_that_runs_out_of_time_has_answered_and_its_cost_counts(agent, model):
    model.replies = [ACTS]

    reply = await agent([FIRST], "touch half; sleep 60", timeout=2)

    assert (reply.finish_reason, reply.actions) == ("time-out", "Created file half")
    assert reply.usage.cost == pytest.approx(0.00775) and len(reply.steps) == 1


@needs_seal
async def test_a_stopped_attempt_keeps_its_cost_and_steps(agent, model):
    model.replies, stops = [ACTS], []

    async def work():
        try:
            await agent([FIRST, SECOND], "sleep 60")
        except Interrupted as stop:
            stops.append(stop.error)

    call = asyncio.create_task(work())
    while len(model.requests) < 2:
        await asyncio.sleep(0.01)
    call.cancel()
    await call

    assert stops[0].usage.cost > 0 and stops[0].steps[0].result == "1 passed"


@needs_seal
@pytest.mark.parametrize(
    ("reply", "then", "expected"),
    [
        ((429, {"error": {"message": "Slow down"}}), "exit 1", "wait: rate limit"),
        ((529, {"error": {"type": "overloaded_error"}}), "echo Sorry", "retry: server error"),
        ((400, {"error": "Your credit balance is too low"}), "sleep 60", "pause: no credit"),
        ((200, {"error": {"code": 401}}), "exit 1", "pause: bad key"),
        (ENDS, "echo Invalid API key; exit 1", "retry: program failed"),
    ],
)
async def test_faults_come_from_the_wire_and_not_from_the_output(
    agent, model, reply, then, expected
):
    model.replies = [ACTS, reply]

    error = await agent([FIRST, SECOND], then)

    assert f"{error.remedy}: {error.cause}" == expected
    assert error.usage.cost >= 0.00775 and error.steps


@needs_seal
async def test_an_agent_that_keeps_trying_a_bad_key_is_ended(agent, model):
    model.replies = [(401, {"error": "No."})]

    assert (await agent([FIRST] * 3, "sleep 60")).cause == "bad key"


@needs_seal
async def test_a_refused_search_is_an_action_unless_no_call_can_do_without_it(agent, model):
    search = FIRST | {"tools": [{"type": "web_search"}]}

    once, always = await agent([search, FIRST]), await agent([search], "exit 1")

    assert "refused a search" in once.actions and len(model.requests) == 1
    assert always.remedy is Remedy.PAUSE and "web_search" in str(always)


async def test_a_fault_that_the_agent_got_past_or_in_a_side_call_is_none(through, model):
    model.replies = [(429, {}), ENDS, (404, {})]
    title = {"model": "small", "messages": []}

    _, recording, fault = await through(
        *(("/chat/completions", body) for body in (FIRST, FIRST, title))
    )

    assert fault is None and recording.usage.output_tokens == 300


HALF_WAY = {
    "nothing": None,
    "chat": {"choices": [{"delta": {"content": "Half"}}]},
    "input only": {"choices": [{"delta": {}}], "usage": TOKENS | {"completion_tokens": 1}},
    "all": {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": TOKENS},
}


@pytest.mark.parametrize(
    ("sent", "output_tokens", "uncounted"),
    [("nothing", 300, 1), ("chat", 300, 1), ("input only", 301, 1), ("all", 600, 0)],
)
async def test_a_call_that_breaks_off_before_its_tokens_makes_the_cost_a_lower_bound(
    through, model, sent, output_tokens, uncounted
):
    async def break_off(caller):
        if HALF_WAY[sent]:
            await caller.start_reply(200, [])
            await caller.write(f"data: {json.dumps(HALF_WAY[sent])}\n\n".encode())

    model.replies = [ENDS, (429, {}), break_off]

    _, recording, _ = await through(*[("/chat/completions", FIRST)] * 3)

    used = recording.usage
    assert (used.output_tokens, used.uncounted_calls) == (output_tokens, uncounted)
    assert used.cost >= 0.00775


async def test_a_gateways_cache_and_a_cut_prompt_pause(through, model):
    long = FIRST | {"messages": [{"role": "user", "content": "error at 17\n" * 3000}]}
    model.replies = [says({"content": "Hm."}, TOKENS | {"prompt_tokens": 4096})]

    async def cause(body):
        try:
            return (await through(("/chat/completions", body)))[2].cause
        except ToolError as error:
            return error.cause

    assert await cause(long) == "prompt cut"
    model.headers = [(b"cf-aig-cache-status", b"HIT")]
    assert await cause(FIRST) == "cached reply"


async def test_only_plain_calls_of_a_model_pass(through, model):
    statuses, *_ = await through(
        ("/files", {}),
        ("/messages/batches", {}),
        ("/models/..%2ffiles:generateContent", {}),
        ("/chat/completions", "not JSON"),
        ("/chat/completions", '{"tools": [{"type": "web_search"}], "tools": []}'),
    )

    assert set(statuses) == {404} and not model.requests


async def test_without_a_seal_nobody_else_can_spend_the_key(through, model):
    statuses, *_ = await through(("/chat/completions", FIRST), key="a guess")

    assert statuses == [401] and not model.requests


async def test_a_stream_passes_as_it_comes(configure):
    heard = asyncio.Event()

    async def answer(caller):
        await caller.start_reply(200, [])
        await caller.write(b"data: {}\n\n")
        await heard.wait()
        await caller.end_reply()

    async with web_server(answer) as port, httpx.AsyncClient(verify=False, timeout=20) as client:
        relay = Relay(configure("command", **UNSEALED, url=f"http://127.0.0.1:{port}"), {}, "")
        async with (
            relay.opened("") as (url, _),
            client.stream("POST", f"{url}/responses", json={}) as reply,
        ):
            async for _ in reply.aiter_bytes():
                heard.set()

    assert heard.is_set()
