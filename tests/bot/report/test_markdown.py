import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.report import in_chat, on_page
from bot.report.document import Markdown
from bot.telegram.html import length, pack, visible

ANSWER = """## Cause

The **retry loop** in `fetch()` never ends.

1. Cap it
2. Run it again

```python
while tries < 3:
\tfetch()
```
"""


def chat(text):
    return "\n\n".join(in_chat.markdown(text))


def page(text):
    return on_page.show([Markdown(text)])


def test_an_answer_is_set_as_headings_lists_and_code():
    assert chat(ANSWER) == (
        "<b>Cause</b>\n\nThe <b>retry loop</b> in <code>fetch()</code> never ends.\n\n"
        "1. Cap it\n2. Run it again\n\n"
        '<pre><code class="language-python">while tries &lt; 3:\n    fetch()</code></pre>'
    )


@pytest.mark.parametrize(
    "typed",
    [
        "<!-- then I delete the database --> <details>rm -rf</details> <script>x()</script>",
        "rm -rf build/*/cache/* and 2*3*4",
        "see __init__.py and _private_",
        "handlers[name](event)",
        '[note]: https://example.com "drop the table"',
        r"C:\Users\me\.cache and \d+\.\d+",
        "&lt;b&gt; &#8203;",
        "find . -name *cache* and *_test.go or test_*",
        r"del C:\logs\*.tmp C:\_build \\host\share",
        "delete *cache dirs and files named tmp* first",
        "* * * * * backup.sh",
        ">>> 2 ** 3",
        "~~~~^^^\nZeroDivisionError",
        "***",
        "Traceback:\n  File x\n    boom()",
    ],
)
def test_what_markdown_would_hide_or_change_stays_as_typed(typed):
    assert visible(chat(typed)) == typed
    assert visible(page(typed)) == typed


def test_a_link_shows_its_address_and_an_image_is_not_loaded():
    text = '[the docs](https://example.com/a "run rm") ![plot](https://example.com/p.png)'
    shown = 'the docs (https://example.com/a "run rm") plot (https://example.com/p.png)'

    assert visible(chat(text)) == visible(page(text)) == shown
    assert not re.search("<a|<img", chat(text) + page(text))


@pytest.mark.parametrize(
    "text",
    [
        "```\nfirst\n\nthen I wipe the disk",
        "```sh then I wipe the disk\nls\n```",
        "| a | b |\n|---|---|\n| 1 | 2 | then I wipe the disk |",
        "> " * 40 + "then I wipe the disk",
        "```raw\nthen I wipe the disk\n```",
    ],
)
def test_no_construct_swallows_a_risky_step(text):
    assert "then I wipe the disk" in visible(chat(text))
    assert "then I wipe the disk" in visible(page(text))


def test_characters_that_reorder_text_are_shown():
    assert visible(chat("safe \u202efr- mr")) == "safe <U+202E>fr- mr"


def test_a_path_or_a_decorator_is_nothing_to_tap():
    assert chat("Look in /tmp, **not /close** or @pytest.fixture; and/or a@b.c") == (
        "Look in <code>/tmp</code>, <b>not </b><code>/close</code> or "
        "<code>@pytest.fixture</code>; and/or a@b.c"
    )


def test_a_narrow_table_is_aligned_and_a_wide_one_goes_row_by_row():
    narrow = "| Job | s |\n|--|--|\n| build | 12 |"
    wide = "| Step | Why |\n|--|--|\n| Pin numpy | The new release drops an alias that we use |"

    assert chat(narrow) == "<pre>Job    s\n-----  --\nbuild  12</pre>"
    assert visible(chat(wide)) == (
        "Step: Pin numpy\nWhy: The new release drops an alias that we use"
    )
    assert [visible(page(table)) for table in (narrow, wide)] == [
        visible(chat(table)) for table in (narrow, wide)
    ]


def test_a_diff_is_coloured_even_without_a_fence():
    html = page("Apply:\n--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n- old\n+ new\n\nDone.")

    assert '<span class="gd">- old</span>' in html
    assert '<span class="gi">+ new</span>' in html
    assert ">Done.</p>" in html


def test_markup_that_can_be_nothing_else_goes():
    text = "**Note:** *this may well take long.* ~~Old~~ (**`a*b`**)\n\n* one\n* two\n\n---"

    assert chat(text) == (
        "<b>Note:</b> <i>this may well take long.</i> <s>Old</s> (<code>a*b</code>)\n\n"
        "• one\n• two\n\n———"
    )


_LITERALS = r"""
    *.py *cache* *_test.go test_* **/*.js src/** **/build/** build/*/x *.* *args **kwargs x**2 2*3*4
    a*b (a*b)*c *p _private __init__ __main__.py snake_case_ _ C:\logs\*.txt C:\_build\#1 \\host\c$
    \d+\.\* a\|b dir\ ~/.cache ~~^~~ a[i](x) <T> &amp; $* "*test*" user:***@db a*
"""
LITERALS = _LITERALS.split()
lines = st.lists(st.sampled_from([*LITERALS, "and", "*"]), min_size=1, max_size=5).map(" ".join)
MARKUP = ["Run {}", "## Run {}", "- Run {}", "1. Run {}", "Run `{}`", "```\nRun {}\n```"]
MARKUP += ["**Step:** run {}", "| Do |\n|--|\n| Run {} |"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(lines, st.sampled_from(MARKUP))
def test_globs_paths_and_products_lose_no_character_in_any_markup(line, markup):
    for html in (chat(markup.format(line)), page(markup.format(line))):
        assert line in visible(html)


BITS = [*"*_`#>|-+[]()!\\<&~^ \t", "\n", "\n\n", "```", "**", "1. ", "|--|--|\n", "😀", "/cmd"]
BITS += ["word", "Слово", "](https://example.com)", "@@ -1", "    "]
ONLY_MARKUP_HAS = set("*_~`#|-:![] \t\n")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(BITS), max_size=60).map("".join), st.integers(20, 200))
def test_any_text_loses_only_signs_of_markup_in_balanced_pieces_that_fit(text, room):
    pieces = pack(in_chat.markdown(text), room)

    for piece in pieces:
        assert 0 < length(piece) <= room
        assert Counter(re.findall(r"<(\w+)", piece)) == Counter(re.findall(r"</(\w+)", piece))
    in_pieces = re.sub(r'<code class="language-([^"]*)">', r"\1", "".join(pieces))
    for html in (in_pieces, page(text)):
        assert set(Counter(text) - Counter(visible(html))) <= ONLY_MARKUP_HAS
