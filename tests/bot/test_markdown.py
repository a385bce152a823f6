import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.markdown import chat, page
from bot.telegram.html import length, visible

ANSWER = """## Cause

The **retry loop** in `fetch()` never *ends*.

1. Cap it
2. Run it again

```python
while tries < 3:
\tfetch()
```
"""


def test_an_answer_is_set_as_headings_lists_and_code():
    assert chat.render(ANSWER) == (
        "<b>Cause</b>\n\nThe <b>retry loop</b> in <code>fetch()</code> never <i>ends</i>.\n\n"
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
        "Traceback:\n  File x\n    boom()",
    ],
)
def test_what_markdown_would_hide_or_change_stays_as_typed(typed):
    assert visible(chat.render(typed)) == typed
    assert visible(page.render(typed)) == typed


def test_a_link_shows_its_address_and_an_image_is_not_loaded():
    text = '[the docs](https://example.com/a "run rm") ![plot](https://example.com/p.png)'
    shown = "the docs (https://example.com/a run rm) Image: plot (https://example.com/p.png)"

    assert chat.render(text) == shown
    assert page.render(text) == f'<div class="md"><p>{shown}</p></div>'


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
    assert "then I wipe the disk" in visible(chat.render(text))
    assert "then I wipe the disk" in visible(page.render(text))


def test_characters_that_reorder_text_are_shown():
    assert visible(chat.render("safe \u202efr- mr")) == "safe <U+202E>fr- mr"


def test_a_path_or_a_decorator_is_nothing_to_tap():
    assert chat.render("Look in /tmp, **not /close** or @pytest.fixture; and/or a@b.c") == (
        "Look in <code>/tmp</code>, <b>not </b><code>/close</code> or "
        "<code>@pytest.fixture</code>; and/or a@b.c"
    )


def test_a_narrow_table_is_aligned_and_a_wide_one_goes_row_by_row():
    narrow = "| Job | s |\n|--|--|\n| build | 12 |"
    wide = "| Step | Why |\n|--|--|\n| Pin numpy | The new release drops an alias that we use |"

    assert chat.render(narrow) == "<pre>Job    s\n-----  --\nbuild  12</pre>"
    assert visible(chat.render(wide)) == (
        "Step: Pin numpy\nWhy: The new release drops an alias that we use"
    )
    assert "<th>Step</th>" in page.render(wide)


def test_a_diff_is_coloured_even_without_a_fence():
    html = page.render("Apply:\n--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n- old\n+ new\n\nDone.")

    assert '<span class="md-removed">- old</span>' in html
    assert '<span class="md-added">+ new</span>' in html
    assert "<p>Done.</p>" in html


def test_a_code_block_moves_whole_to_the_next_message():
    block = "\n".join(f"step({n})" for n in range(20))

    first, second = chat.pieces("word " * 50 + f"\n\n```\n{block}\n```", room=300)

    assert "<pre>" not in first
    assert second == f"<pre>{block}</pre>"


BITS = [*"*_`#>|-+[]()!\\<&~ \t", "\n", "\n\n", "```", "**", "1. ", "|--|--|\n", "😀", "/cmd"]
BITS += ["word", "Слово", "](https://example.com)", "@@ -1", "    "]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(BITS), max_size=60).map("".join), st.integers(20, 200))
def test_any_text_keeps_its_letters_in_balanced_pieces_that_fit(text, room):
    pieces = chat.pieces(text, room)

    for piece in pieces:
        assert 0 < length(piece) <= room
        assert Counter(re.findall(r"<(\w+)", piece)) == Counter(re.findall(r"</(\w+)", piece))
    in_chat = re.sub(r'<code class="language-([^"]*)">', r"\1", "".join(pieces))
    for html in (in_chat, page.render(text)):
        assert not any(c.isalnum() for c in Counter(text) - Counter(visible(html)))
