"""Telegram's HTML, and the tree that the page draws from it."""

import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.local.markup import clean, tree, visible
from tests.bot.double.markup import MarkupError, parse


def outline(nodes):
    return "".join(
        node if isinstance(node, str) else f"{node['tag']}({outline(node['children'])})"
        for node in nodes
    )


@pytest.mark.parametrize(
    ("raw", "drawn"),
    [
        ("😀<b>a<I>b</I></b>c", "😀b(ai(b))c"),
        ("<blockquote expandable><pre>a</pre></blockquote>", "expandable(pre(a))"),
        ('<pre><code class="language-c">a</code></pre>', "pre(code(a))"),
        ('<a href="https://example.org/?a>b">a</a>', "a(a)"),
        ("a &gt; b &#x27;&#39;&amp;lt;", "a > b ''&lt;"),
        ("\n <pre>  a\tb\r\n</pre>\n", "pre(  a b\n)"),
        (
            "/score or <code>/case</code> in /usr/bin",
            "command(/score) or code(/case) in /usr/bin",
        ),
    ],
)
def test_markup_is_read_as_telegram_reads_it(raw, drawn):
    assert outline(tree(raw)) == drawn
    assert visible(tree(raw)).rstrip() == parse(raw, "HTML")[0]


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        ("é in <module>", 'Unsupported start tag "module" at byte offset 6'),
        ("a<br>b", 'Unsupported start tag "br"'),
        ("1 < 2", "Unclosed start tag"),
        ("<b>a", "Can't find end tag"),
        ("a</b>", "Unexpected end tag"),
        ("<b><i>a</b></i>", "Unmatched end tag"),
        ("<span>a</span>", "tg-spoiler"),
        ("<pre><b>a</b></pre>", "can't be inside"),
        ("<blockquote><blockquote>a</blockquote></blockquote>", "can't be inside"),
        pytest.param("<b>a</b>" * 101, "ENTITIES_TOO_LONG", id="many entities"),
        pytest.param("&quot;" * 5462, "text is too long", id="raw size"),
    ],
)
def test_broken_markup_is_refused(raw, reason):
    with pytest.raises(MarkupError, match=reason):
        parse(raw, "HTML")


@given(st.text(st.sampled_from("<>&;#\"'/ab \n\t😀") | st.characters(codec="utf-8")))
def test_escaped_text_comes_back_as_it_was(text):
    assert outline(tree(f"<pre>[{html.escape(text)}]</pre>")) == f"pre([{clean(text)}])"
