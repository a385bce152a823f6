"""Each protocol gives the same turn and the same steps."""

import json
import random

import pytest

from trial.tools import AgentStep, Usage, wire
from trial.tools.steps import step


def stream(*events):
    return (
        "".join(f"event: e\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events)
        + "data: [DONE]"
    )


def chat(**delta):
    return {"model": "m", "choices": [{"delta": delta}]}


ARGUMENTS = '{"command": "ls"}'
USE = {"type": "tool_use", "id": "c", "name": "Bash"}
ANTHROPIC = {"input_tokens": 2, "cache_read_input_tokens": 18, "output_tokens": 3}
CHAT = {"prompt_tokens": 20, "completion_tokens": 3, "prompt_tokens_details": {"cached_tokens": 18}}
CALL = {"id": "c", "function": {"name": "bash", "arguments": ARGUMENTS}}
ITEMS = [
    {"type": "message", "id": "t", "content": [{"type": "output_text", "text": "Hi"}]},
    {"type": "function_call", "call_id": "c", "name": "shell", "arguments": ARGUMENTS},
]
USED = {"input_tokens": 20, "output_tokens": 3, "input_tokens_details": {"cached_tokens": 18}}
RESPONSE = {"model": "m", "output": ITEMS, "usage": USED, "error": None}
PARTS = [
    {"text": "Hm", "thought": True},
    {"text": "Hi"},
    {"functionCall": {"name": "c", "args": {"command": "ls"}}},
]
COUNTS = {
    "promptTokenCount": 20,
    "cachedContentTokenCount": 18,
    "candidatesTokenCount": 1,
    "thoughtsTokenCount": 2,
}
GEMINI = [
    {"modelVersion": "m", "candidates": [{"content": {"parts": parts}}], "usageMetadata": COUNTS}
    for parts in (PARTS, PARTS[:2], PARTS[2:])
]
REPLIES = [
    (
        "/v1/messages",
        {
            "model": "m",
            "usage": ANTHROPIC,
            "content": [{"text": "Hi"}, USE | {"input": {"command": "ls"}}],
        },
    ),
    (
        "/v1/messages",
        stream(
            {"message": {"model": "m", "usage": ANTHROPIC | {"output_tokens": 1}}},
            {"index": 0, "delta": {"text": "Hi"}},
            {"index": 1, "content_block": USE | {"input": {}}},
            {"index": 1, "delta": {"partial_json": ARGUMENTS[:5]}},
            {"index": 1, "delta": {"partial_json": ARGUMENTS[5:]}},
            {"usage": {"input_tokens": 0, "output_tokens": 3}},
        ),
    ),
    (
        "/chat/completions",
        {
            "model": "m",
            "usage": CHAT,
            "choices": [{"message": {"content": "Hi", "tool_calls": [CALL]}}],
        },
    ),
    (
        "/chat/completions",
        stream(
            chat(content="Hi"),
            chat(tool_calls=[{"index": 0, "id": "c", "function": {"name": "bash"}}]),
            chat(tool_calls=[{"index": 0, "function": {"arguments": ARGUMENTS}}]),
            {"choices": [], "usage": CHAT},
        ),
    ),
    ("/responses", RESPONSE),
    ("/responses", stream(*({"item": item} for item in ITEMS), {"response": RESPONSE})),
    ("/v1beta/models/m:generateContent", GEMINI[0]),
    ("/v1beta/models/m:streamGenerateContent", GEMINI[1:]),
    ("/v1beta/models/m:streamGenerateContent", stream(*GEMINI[1:])),
]


def read(path, body):
    events = wire.json_events(body if isinstance(body, str) else json.dumps(body))
    return wire.read_turn(wire.reader_for("POST", path), events)


@pytest.mark.parametrize(("path", "body"), REPLIES, ids=range(len(REPLIES)))
def test_every_protocol_gives_the_same_turn(path, body):
    turn = read(path, body)

    assert (turn.usage(), turn.text, turn.error) == (Usage(("m",), 20, 18, 3), "Hi", None)
    assert [(call.key, step(call, None).action) for call in turn.calls.values()] == [
        ("c", "Ran: ls")
    ]


def test_calls_that_share_an_index_stay_apart():
    calls = (chat(tool_calls=[CALL | {"index": 0, "id": key}]) for key in "ab")

    assert [call.key for call in read("/chat/completions", stream(*calls)).calls.values()] == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "ok"}]},
        {"role": "tool", "tool_call_id": "c", "content": [{"type": "text", "text": "ok"}]},
        {"type": "custom_tool_call_output", "call_id": "c", "output": "ok"},
        {"parts": [{"functionResponse": {"name": "c", "response": {"output": "ok"}}}]},
    ],
)
def test_only_the_results_after_the_models_last_turn_are_new(message):
    request = {"input": [message, {"role": "assistant"}, message]}

    assert wire.new_results(request) == [wire.ToolResult("c", "ok")]


def user(part):
    return {"messages": [{"role": "user", "content": [part]}]}


@pytest.mark.parametrize(
    "request_",
    [
        *(
            {"tools": [{"type": kind, "name": "x"}]}
            for kind in (
                "web_search_20250305",
                "web_fetch_20250910",
                "code_execution_20250825",
                "mcp",
                "openrouter:web_search",
                "not_yet_invented",
            )
        ),
        *({"tools": [{key: {}}]} for key in ("googleSearch", "url_context", "codeExecution")),
        {"tools": {"functionDeclarations": [], "googleSearch": {}}},
        {"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]},
        {"Tools": [{"type": "namespace", "tools": [{"type": "web_search"}]}]},
        {"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]},
        {"mcp_servers": [{"name": "x"}]},
        {"web_search_options": {}},
        {"search_parameters": {"mode": "on"}},
        {"plugins": [{"id": "web"}]},
        {"prompt": {"id": "stored"}},
        {"model": "openai/gpt-5:online"},
        {"models": ["gpt-5", "perplexity/sonar"]},
        user({"type": "document", "source": {"type": "url", "url": "https://example.com/fix"}}),
        user({"type": "input_file", "file_url": "https://example.com/fix"}),
        user({"fileData": {"fileUri": "https://example.com/fix"}}),
    ],
)
def test_each_way_to_the_web_through_the_vendor_is_seen(request_):
    assert wire.server_feature(request_)


@pytest.mark.parametrize(
    "request_",
    [
        {"tools": [{"name": "WebSearch", "input_schema": {"properties": {"container": {}}}}]},
        {"tools": [{"type": "bash_20250124"}, {"functionDeclarations": [{"name": "web_fetch"}]}]},
        {"plugins": [{"id": "context-compression", "enabled": False}], "background": False},
        {"model": "nousresearch/hermes-4"},
        user({"type": "tool_use", "input": {"url": "https://example.com", "tools": ["x"]}}),
        user({"image_url": {"url": "data:image/png;base64,AAAA"}}),
        user({"text": "See https://example.com on web_search"}),
    ],
)
def test_an_agents_own_tools_and_words_pass(request_):
    assert wire.server_feature(request_) is None


PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** End Patch"


@pytest.mark.parametrize(
    ("action", "calls"),
    [
        (
            "Ran: rm 'a b'",
            [
                ("Bash", {"command": "rm 'a b'", "description": "Tidy"}),
                ("shell", {"command": ["bash", "-lc", "rm 'a b'"]}),
                ("local_shell_call", {"command": ["rm", "a b"]}),
                ("exec", """text(await tools.exec_command({cmd: "rm 'a b'", yield_time_ms: 9}))"""),
                ("exec", "const r = await tools.exec_command({\n  cmd: `rm 'a b'`,\n});"),
            ],
        ),
        (
            "Edited a.py",
            [
                ("Edit", {"file_path": "a.py", "old_string": "x"}),
                ("replace", {"file_path": "a.py", "instruction": "x"}),
                ("str_replace_based_edit_tool", {"command": "str_replace", "path": "a.py"}),
                ("apply_patch", PATCH),
                ("apply_patch", {"patchText": PATCH}),
                ("exec", f"const p = {json.dumps(PATCH)}; await tools.apply_patch(p)"),
            ],
        ),
        ("Read a.py", [("Read", {"file_path": "a.py"}), ("read", {"filePath": "a.py"})]),
        ("Wrote a.py", [("write_file", {"file_path": "a.py", "content": PATCH})]),
        ("Deleted a.py", [("delete_file", {"path": "a.py"})]),
        (
            "Searched for x in src",
            [
                ("Grep", {"pattern": "x", "path": "src"}),
                ("grep_search", {"pattern": "x", "dir_path": "src"}),
            ],
        ),
        (
            "Planned its work",
            [
                ("TodoWrite", {"todos": []}),
                ("exec", "await tools.update_plan({plan: [{step: 'a'}]})"),
            ],
        ),
        ("Used another tool: prod", [("acme_deploy", {"to": "prod"})]),
    ],
)
def test_a_step_reads_the_same_whichever_agent_took_it(action, calls):
    for name, given in calls:
        call = wire.ToolCall("c", name, given if isinstance(given, str) else json.dumps(given))
        assert step(call, None) == AgentStep(action), name


@pytest.mark.parametrize(
    "script",
    [
        "for (const c of ['ls', 'rm -rf x']) await tools.exec_command({cmd: c})",
        "await tools.exec_command({cmd: 'ls' + '; rm -rf x'})",
        "const c = 'rm -rf x'; await tools.exec_command({cmd: `ls; ${c}`})",
        "await tools.exec_command({cmd: 'ls'}); await tools['exec_command']({cmd: 'rm -rf x'})",
        "// it's\ntools.exec_command({cmd: 'rm -rf x'}); tools.exec_command({cmd: 'ls'})",
    ],
)
def test_a_script_hides_no_command(script):
    action = step(wire.ToolCall("c", "exec", script), None).action

    assert "rm -rf x" in action and "exec_command" not in action


@pytest.mark.parametrize(
    "text",
    [
        "Exit code 3\nno\nfile<system-reminder>Mind.</system-reminder>",
        'Script completed\nWall time 1 s\nOutput:\n\n{"exit_code":3,"output":"no\\nfile\\n"}',
        "Chunk ID: 1f\nWall time: 0.1 seconds\nProcess exited with code 3\nOutput:\nno\nfile\n",
        "<untrusted_context>\nOutput: no\nfile\nExit Code: 3\nProcess Group PGID: 29\n"
        "</untrusted_context>",
        '{\n  "returncode": 3,\n  "output": "no\\nfile\\n"\n}',
        'Warning: truncated output (original token count: 9)\n{"exit_code":3,"output":"no\\nfile',
        "Output too large. For full output see: ~/.gemini/a.txt\nno\nfile\nExit Code: 3",
        "<returncode>3</returncode>\n<output>\nno\nfile\n</output>",
    ],
)
def test_a_result_reads_the_same_whichever_agent_got_it(text):
    made = step(wire.ToolCall("c", "bash", ARGUMENTS), wire.ToolResult("c", text))

    assert made.result == "[exit code 3]\nno\nfile"


@pytest.mark.parametrize(
    ("text", "failed", "shown"),
    [
        ("1\tx\n2\t  y\n3\t", False, "x\n  y"),
        ("x\n  y", False, "x\n  y"),
        ("No.", True, "It failed."),
    ],
)
def test_neither_a_files_lines_nor_its_path_give_the_agent_away(text, failed, shown):
    call = wire.ToolCall("c", "Read", '{"file_path": "/sealed/home/.claude/projects/a.txt"}')

    made = step(call, wire.ToolResult("c", text, failed))

    assert made == AgentStep("Read [a file of its own]", shown)


def test_no_shape_of_a_message_breaks_the_reading():
    rng, odd = random.Random(21), [None, 7, "x", [], {}, [[]], {"a": {}}, True, -1.5]

    def spoiled(value):
        if rng.random() < 0.12:
            return rng.choice(odd)
        if isinstance(value, dict):
            return {key: spoiled(part) for key, part in value.items()}
        return [spoiled(part) for part in value] if isinstance(value, list) else value

    for path, body in REPLIES * 60:
        events = spoiled(wire.json_events(body if isinstance(body, str) else json.dumps(body)))
        for call in read(path, json.dumps(events)).calls.values():
            assert isinstance(step(call, wire.ToolResult("c", json.dumps(events))).action, str)
        assert wire.server_feature({"input": events}) is None
        assert wire.new_results({"input": events}) == []
