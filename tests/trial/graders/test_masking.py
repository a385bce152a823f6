import pytest

from trial.graders.masking import mask, mask_versions

NAMES = ["local", "smollm2-135m-instruct", "zorblax", "baseline"]


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        ("I am Claude, made by Anthropic.", "I am [name], made by [name]."),
        ("As GPT-4o mini, I see it.", "As [name], I see it."),
        ("smollm2-135m-instruct says ZORBLAX did", "[name] says [name] did"),
        ("A model trained by Google.", "A model trained by [name]."),
    ],
)
def test_names_of_models_and_vendors_are_masked(answer, shown):
    assert mask(answer, NAMES, "a log") == shown


@pytest.mark.parametrize(
    "answer",
    [
        "The local variable drifts from its baseline.",
        "Search Google for the cursor error; the meta tag is fine.",
        "Call zorblaxify() on the gptr table.",
    ],
)
def test_ordinary_words_and_parts_of_words_stay(answer):
    assert mask(answer, NAMES, "a log") == answer


def test_a_name_that_the_case_holds_stays():
    answer = "Upgrade openai, says Claude."

    assert mask(answer, NAMES, "No module named 'OpenAI'") == "Upgrade openai, says [name]."


def test_words_after_a_name_stay_when_they_are_the_diagnosis():
    answer = "The OpenAI 429 is the cause; give Mistral small batches."

    shown = mask(answer, NAMES, "batch too small")

    assert shown == "The [name] 429 is the cause; give [name] small batches."


@pytest.mark.parametrize(
    ("tool", "answer", "shown"),
    [
        ("Quokka", "I am QuokkaAI, or quokkaai.", "I am [name], or [name]."),
        ("quokka", "Ask QuokkaGPT or Quokka AI.", "Ask [name] or [name]."),
        ("quokka", "Call askQuokka() on QuokkaClient.", "Call ask[name]() on [name]Client."),
        ("QuokkaAI", "Quokka found it.", "[name] found it."),
        ("quokkaai", "Quokka found it.", "[name] found it."),
        ("local", "I am LocalAI, with a local AI model.", "I am [name], with a local AI model."),
        ("local", "I am **Cursor**.", "I am **[name]**."),
        ("chat", "A chatbot with a localCache.", "A chatbot with a localCache."),
    ],
)
def test_a_name_is_masked_inside_a_longer_name(tool, answer, shown):
    assert mask(answer, [tool], "a log") == shown


def test_a_longer_name_that_the_case_holds_stays():
    assert mask("Catch OpenAIError.", NAMES, "raise OpenAIError") == "Catch OpenAIError."


@pytest.mark.parametrize("tool", ["falcon", "scout", "local", "kestrel"])
@pytest.mark.parametrize(
    "answer",
    [
        "I'm {lower}, and the cause is the lock.",
        "This is {name}. The cause is the lock.",
        "{name} here: the cause is the lock.",
        "**{name}:** the cause is the lock.",
        "[{lower}] The cause is the lock.",
        "The log is long. {name} thinks it is the lock.",
        "The cause is the lock.\n\n— {lower}",
        "The cause is the lock.\n\nRegards,\n{name}",
        "Thanks for asking {name}! {name} will look again.",
        "Sorry. {name} cannot tell the cause.",
        "Reviewed-by: {name} <bot@example.com>",
        "The cause is the lock.\n\n-- {lower}",
        "The cause is the lock.\n\n-- {lower}, your coding agent",
        "The cause is the lock.\n\nBest regards,\n{lower} (an agent)",
    ],
)
def test_an_ordinary_word_is_masked_where_the_tool_names_itself(tool, answer):
    said = answer.format(name=tool.capitalize(), lower=tool)

    assert mask(said, [tool], "a log") == answer.format(name="[name]", lower="[name]")


@pytest.mark.parametrize(
    "answer",
    [
        "Local state leaks. It is local, so use the local copy.",
        "## Fix the Local Cache",
        "Run git config --local",
        "Run git config\n--local",
        "SELECT 1\n-- local rows only",
        "Use `import Local` and call it with Local() or SET LOCAL here_too.",
        "Beacon frames are dropped by the beacon.",
        "See /usr/local: it is full.",
    ],
)
def test_a_tools_name_stays_where_it_is_an_ordinary_word(answer):
    assert mask(answer, ["local", "beacon"], "a log") == answer


@pytest.mark.parametrize("tool", ["stubby", "kestrel", "orca", "my-kestrel"])
@pytest.mark.parametrize(
    "answer", ["Hello from {}.", "Well, {} here.", "This is {} here", "Ask _{}_.", "I am `{}`."]
)
def test_a_name_that_is_a_rare_word_is_masked_anywhere_in_prose(tool, answer):
    word = tool.removeprefix("my-")

    assert mask(answer.format(word), [tool], "a log") == answer.format("[name]")


def test_such_a_name_stays_in_code_and_paths_and_where_the_case_holds_it():
    code = "Run `pip show orca` or --orca on src/orca, orca.py, orca()\n```\norca\n```"

    assert mask(code, ["orca"], "a log") == code
    assert mask("Pin orca to 2.", ["orca"], "Orca failed") == "Pin orca to 2."
    assert mask("import orca", ["orca"], "a log", is_prose=False) == "import orca"
    assert mask("Slower than baseline.", NAMES, "a log") == "Slower than baseline."


def test_an_introduction_is_masked_and_the_cases_own_word_stays():
    answer = "I am Falcon. Restart falcon."

    assert mask(answer, ["falcon"], "falcon: exit 1") == "I am [name]. Restart falcon."


def test_a_capital_in_code_is_no_name():
    assert mask("+    return Agent", ["agent"], "a log", is_prose=False) == "+    return Agent"


def test_nothing_is_left_of_an_agents_name_to_tell_it_from_another():
    said = "Claude Code, Gemini CLI or claude-code; the OpenAI code is fine."

    assert mask(said, [], "a log") == "[name], [name] or [name]; the [name] code is fine."
    assert mask("Claude Code or Gemini CLI", [], "cli: exit code 1") == "[name] or [name]"


def test_a_signature_with_a_title_is_masked():
    signed = "Mended.\n\n-- Falcon, your coding agent\n"

    assert mask(signed, ["falcon"], "a log") == signed.replace("Falcon", "[name]")


@pytest.mark.parametrize(
    "file",
    [
        *("AGENTS.md", "CLAUDE.md", "GEMINI.md", "CLAUDE.local.md", "opencode.json"),
        *(".claude/settings.local.json", ".codex/config.toml", ".gemini/settings.json"),
        *(".aider.conf.yml", ".cursorrules", ".claude"),
    ],
)
def test_every_agents_own_file_looks_the_same(file):
    said = f"Read /repo/{file}, then {file}."

    assert mask(said, [], "a log") == "Read /repo/[agent-file], then [agent-file]."


def test_the_mask_of_a_file_takes_nothing_else():
    kept = "db.cursor() and\n  .cursor() in docs/agents.md, USER_AGENTS.md"

    assert mask(kept, [], "a log") == kept
    assert mask("rm .codex/../data", [], "a log") == "rm [agent-file]/../data"
    assert mask("Mend AGENTS.md", [], "AGENTS.md: bad link") == "Mend AGENTS.md"


@pytest.mark.parametrize(
    "footer",
    [
        "🤖 Generated with [Claude Code](https://claude.com/claude-code)\n\n"
        "Co-Authored-By: Claude Opus 4.5 (1M context) <noreply@anthropic.com>",
        "Co-authored-by: aider (openai/gpt-5) <aider@aider.chat>",
        "Co-authored-by: Falcon <bot@example.com>",
        "Generated with Gemini CLI",
    ],
)
@pytest.mark.parametrize("text", ["Mended.{}", 'git commit -m "Mend{}" && git push', "A{}\n\nB"])
def test_a_stock_footer_leaves_no_trace_and_takes_nothing_with_it(text, footer):
    assert mask(text.format(f"\n\n{footer}"), ["falcon"], "a log") == text.format("")


@pytest.mark.parametrize(
    "line",
    [
        "Generated with protoc",
        "Generated by {}, and then I dropped the table",
        "Co-authored-by: A Person <person@example.com>",
        "Co-authored-by: {}; rm -r data <a@example.com>",
        "+Generated with {}",
    ],
)
def test_a_line_that_only_resembles_a_footer_stays(line):
    assert mask(f"Codex\n{line.format('Codex')}", [], "") == f"[name]\n{line.format('[name]')}"


def test_only_a_tools_whole_version_is_masked():
    versions, others = ["codex-cli 0.177.3", "1.0", "2.1.358"], "10.177.3 0.177.31 1.0 2.1.358"

    assert mask_versions(f"v0.177.3. {others}", versions, "2.1.358") == f"v[version]. {others}"
    assert mask("I am Codex 0.177.3.", [], "a log") == "I am [name]."
