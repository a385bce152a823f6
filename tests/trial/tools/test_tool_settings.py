import datetime
import json

import pytest
from pydantic import TypeAdapter, ValidationError

from trial.tools import AnyToolSettings
from trial.tools.presets import presets

SECRET = "made" + "-up-" + "value"


@pytest.mark.parametrize(
    ("kind", "keys", "advice"),
    [
        ("openai", {"url": "localhost:8089"}, "not a web address"),
        ("openai", {"url": "http://127.0.0.1:port"}, "not a web address"),
        ("openai", {"url": f"http://me:{SECRET}@127.0.0.1"}, "api_key_env"),
        ("http", {"url": f"http://127.0.0.1/?key={SECRET}"}, "api_key_env"),
        ("http", {"url": f"http://127.0.0.1/?access_token={SECRET}"}, "api_key_env"),
        ("openai", {"api_key_env": SECRET}, "not its value"),
        ("openai", {"headers": {"Authorization": SECRET}}, "headers_env"),
        ("openai", {"headers": {"X-Api-Key": SECRET}}, "headers_env"),
        ("openai", {"headers": {"X-Team": "a\r\nb: c"}}, "one line"),
        ("openai", {"body": {"api_key": SECRET}}, "headers_env"),
        ("openai", {"body": {"messages": []}}, "cannot replace the messages"),
        ("anthropic", {"body": {"system": "x"}}, "cannot replace the messages"),
        ("openai", {"body": {"temperature": 1}}, "Move it out of body"),
        ("openai", {"body": {"stream": True}}, "one whole answer"),
        ("openai", {"body": {"day": datetime.date(2026, 1, 1)}}, "in quotes"),
        ("openai", {"max_tokens": 1, "max_completion_tokens": 2}, "Keep one"),
        ("http", {"request": {"q": "{{inptu}}"}}, "needs {{input}}"),
        ("http", {"prompt": "Be brief."}, "never be sent"),
        ("http", {"answer": "choices[0"}, "JMESPath"),
        ("command", {"command": "agent --print"}, "Write a list"),
        ("command", {"command": ["agent", "{{input}}"]}, "never an argument"),
        ("command", {"command": ["agent", "--api-key", SECRET]}, "pass_env"),
        ("command", {"paths": {"cost": "usd"}}, "Add answer"),
        ("command", {"cost_pattern": "Cost"}, "one group"),
        ("command", {"env": {"AGENT_TOKEN": SECRET}}, "pass_env"),
    ],
)
def test_a_wrong_setting_is_refused_with_advice_and_no_secret(configure, kind, keys, advice):
    with pytest.raises(ValidationError) as refusal:
        configure(kind, **keys)

    message = refusal.value.errors()[0]["msg"]
    assert advice in message
    assert SECRET not in message


def test_a_plan_locks_what_changes_answers_and_nothing_else(configure):
    locked = configure("openai").locked()

    free = {"timeout": 5, "concurrency": 9, "api_key_env": "K", "headers_env": {"X-Key": "H"}}
    assert configure("openai", **free).locked() == locked
    for keys in ({"temperature": 0}, {"prompt": "x"}, {"body": {"seed": 1}}, {"max_tokens": 5}):
        assert configure("openai", **keys).locked() != locked


def test_a_plan_records_what_is_really_sent(configure):
    assert "temperature" not in configure("openai").locked()
    assert configure("anthropic").locked()["max_tokens"] == 16_384
    assert configure("http").locked()["prompt"] == ""
    assert configure("baseline").locked()["prompt"] == ""


@pytest.mark.parametrize("kind", ["openai", "anthropic", "http", "command", "manual", "baseline"])
def test_locked_settings_survive_storage(configure, kind):
    locked = configure(kind).locked()

    assert json.loads(json.dumps(locked)) == locked


def test_every_variable_given_to_a_tool_is_a_secret_except_ordinary_ones(configure):
    web = configure("http", api_key_env="A", headers_env={"X-Key": "B"})

    assert web.secret_names() == ["A", "B"]
    assert configure("command", pass_env=["PATH", "HOME", "C"]).secret_names() == ["C"]


def test_fields_that_one_host_needs_go_to_that_host_only(configure):
    def fields(host):
        body = configure("openai", url=f"https://{host}/v1").body_for("the case", ())
        return {key: value for key, value in body.items() if key != "messages"}

    assert fields("api.openai.com") == {"model": "m", "store": False}
    assert fields("openrouter.ai")["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert fields("127.0.0.1") == {"model": "m"}


def test_keys_that_are_not_used_leave_an_older_plan_as_it_was(configure):
    older = {"env": [], "sandbox": True, "pass_env": [], "answer_exit_codes": [0], "prompt": "P"}

    assert (
        configure("command", prompt="P").locked() == {"kind": "command", "command": ["cat"]} | older
    )
    assert configure("command", edits=True).locked()["edits"] is True


@pytest.mark.parametrize("name", presets())
def test_a_preset_is_a_whole_tool_and_any_key_overrides_it(name):
    table = {"preset": name, "url": "http://127.0.0.1:9", "env": {"DSN": "plum-otter"}}

    settings = TypeAdapter(AnyToolSettings).validate_python(table)

    assert (settings.url, settings.edits, settings.sandbox) == ("http://127.0.0.1:9", True, True)
    assert settings.env.keys() == {"DSN", *presets()[name].tool["env"]}
    assert "DSN" in settings.locked()["env"] and "plum" not in json.dumps(settings.locked())


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"preset": "claude"}, "claude-code"),
        ({"api": "openai"}, "both api and url"),
        ({"api": "openai", "url": "http://127.0.0.1:9"}, "{{api_url}} in env"),
        ({"env": {"A": "{{api_key}}"}}, "Add api and url"),
        ({"preset": "gemini", "pass_env": ["GEMINI_API_KEY"]}, "out of pass_env"),
        ({"command": ["sh", "-c", "agent -m {{model}}"]}, "no model"),
        ({"home_files": {"../x": ""}}, "from the home"),
    ],
)
def test_faulty_settings_of_an_agent_name_the_remedy(configure, keys, named):
    with pytest.raises(ValidationError, match=named):
        configure("command", **keys)
