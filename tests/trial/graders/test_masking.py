import pytest

from trial.graders.masking import mask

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
        "Co-authored-by: {name} <bot@example.com>",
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
        "Use `import Local` and call it with Local() or SET LOCAL here_too.",
        "Beacon frames are dropped by the beacon.",
        "See /usr/local: it is full.",
    ],
)
def test_a_tools_name_stays_where_it_is_an_ordinary_word(answer):
    assert mask(answer, ["local", "beacon"], "a log") == answer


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
