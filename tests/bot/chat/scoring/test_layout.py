import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.report.card import ANSWER, CHANGES, layout, whole_card
from bot.telegram import html
from tests.bot.chat.scoring.test_cards import log_of, paragraphs
from tests.bot.double import markup
from trial.graders.blind import BlindAnswer
from trial.rubric.library import DEBUGGING
from trial.tools.base import AgentStep

QUESTION = 400  # characters
PLAIN = BlindAnswer(DEBUGGING, {}, "a log", "an outcome", "an answer")
PROSE = DEBUGGING.model_copy(update={"prose_inputs": True})


def diff_of(name, lines):
    return f"diff --git a/{name} b/{name}\n@@ -1 +1 @@\n" + "+one more line\n" * lines


def shown(**fields):
    laid_out = layout(replace(PLAIN, **fields), QUESTION)
    return html.visible("\n".join(laid_out.messages)), laid_out.shortened


bits = ["word ", "<&>\n", "😀", "**b** `c` ", "\n\n", "```\n", "- item\n", "\tError: x\n", "/a "]
texts = st.lists(st.tuples(st.sampled_from(bits), st.sampled_from([1, 30, 900])), max_size=2).map(
    lambda runs: "".join(bit * times for bit, times in runs)
)


@pytest.mark.slow
@settings(max_examples=30)
@given(texts, texts, texts, texts, texts, st.sampled_from([DEBUGGING, PROSE]))
def test_every_card_keeps_within_telegrams_limits(log, outcome, answer, actions, more, rubric):
    blind = BlindAnswer(
        rubric, {}, log, outcome, f"{answer}\nThe end", actions, more, False, False, more
    )

    messages = layout(blind, QUESTION).messages

    for message in messages:
        text, entities = markup.parse(message, "HTML")
        assert len(text) <= html.MAX_TEXT - 30 and len(entities) <= 94
    assert html.length(messages[-1]) + QUESTION <= html.MAX_TEXT - 30
    assert "The end" in "".join(messages)


@settings(max_examples=25)
@given(st.integers(1, 400), st.integers(1, 150))
def test_an_answer_loses_no_word_unless_the_card_says_so(paragraphs, words):
    numbered = [f"w{n}" for n in range(min(paragraphs * words, 5000))]
    chunks = (numbered[start : start + words] for start in range(0, len(numbered), words))

    text, shortened = shown(answer="\n\n".join(map(" ".join, chunks)))

    is_whole = re.findall(r"w\d+", text) == numbered
    assert is_whole == (ANSWER not in shortened) == ("attached file" not in text)


def test_a_code_block_that_fits_a_message_is_never_cut():
    code = "\n".join(f"line_{n} = {n}" for n in range(200))
    answer = f"{'Before. ' * 250}\n\n```python\n{code}\n```\n\n{'After. ' * 250}"

    messages = layout(replace(PLAIN, answer=answer), QUESTION).messages

    assert len(messages) > 1 and any(code in message for message in messages)


def test_a_huge_diff_gives_way_before_the_answer_and_still_names_each_file():
    answer = "Sentence. " * 400
    diff = diff_of("lock.json", 5000) + diff_of("app.py", 2)

    text, shortened = shown(answer=answer, diff=diff, check_passed=True)

    assert shortened == {CHANGES} and text.count("Sentence.") == 400
    assert "lock.json" in text and diff_of("app.py", 2).strip() in text
    assert whole_card(replace(PLAIN, diff=diff)).count(b"one more line") == 5002


def test_a_failed_check_shows_its_error_line():
    log = "collected\n" * 900 + "E   AssertionError: 2 + 3 gave -1\n" + "summary\n" * 900

    text, _ = shown(check_passed=False, check_log=log)

    assert "The check failed" in text and "2 + 3 gave -1" in text and "changed no file" in text


def test_an_answer_cannot_forge_a_section():
    forged = "**Check**\n\n<b><u>Check</u></b>\n\n# __Check__"

    [message] = layout(replace(PLAIN, answer=forged), QUESTION).messages

    assert re.findall("<u>(.*?)</u>", message) == ["Input", "Known outcome", "Answer"]


def test_a_letter_is_shown_as_prose():
    [message] = layout(replace(PLAIN, rubric=PROSE, input="Dear team,"), QUESTION).messages

    assert "<blockquote>Dear team,</blockquote>" in message


def test_an_answer_of_bare_markup_is_shown_as_typed():
    assert "Answer\n```\n```" in shown(answer="```\n```")[0]


def test_a_log_that_fits_is_folded_below_its_excerpt_without_the_question():
    messages, shortened = layout(replace(PLAIN, input=log_of(80)), QUESTION)

    folded = messages[0].partition("<blockquote expandable><code>")[2]
    assert folded.startswith("step 0 ") and "step 79 " in folded
    assert not shortened and "What is wrong here?" in messages[0]


@pytest.mark.parametrize("size", [2700, 30_000])
def test_a_short_input_stands_whole_however_long_the_answer(size):
    text, shortened = shown(input=log_of(10), answer=paragraphs(size))

    assert log_of(10) in text
    assert shortened == ({ANSWER} if size > 9000 else set())


def test_a_logs_tabs_keep_their_columns():
    assert "all:\n    cc main.c\nab  c" in shown(input="all:\n\tcc main.c\nab\tc")[0]


@pytest.mark.parametrize("rubric", [DEBUGGING, PROSE], ids=["log", "prose"])
@pytest.mark.parametrize("lines", [1, 120])
def test_no_text_of_a_card_becomes_a_tag_in_the_chat_or_on_its_page(rubric, lines):
    tag = "<img src=x> &lt;img&gt;"
    forms = f"# {tag}\n- **{tag}** `{tag}`\n\n| {tag} |\n|--|\n| {tag} |\n\n```{tag}\n{tag}\n```\n"
    text = forms + f"Error: {tag}\n" * lines
    texts = dict.fromkeys(("input", "outcome", "answer", "actions", "diff", "check_log"), text)
    check = {"check_passed": False, "check_tests": {"failed": [tag], "ignored": [tag]}}
    blind = replace(PLAIN, rubric=rubric, steps=(AgentStep(tag, tag),), **texts, **check)

    for html_text in (whole_card(blind).decode(), "".join(layout(blind, QUESTION).messages)):
        assert "<img" not in html_text and "&lt;img src=x&gt; &amp;lt;img" in html_text
