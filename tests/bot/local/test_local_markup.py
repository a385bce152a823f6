"""Telegram's HTML, and the tree that the page draws from it."""

import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.local.markup import MarkupError, clean, command_entities, parse, tree


def outline(nodes):
    return "".join(
        node if isinstance(node, str) else f"{node['type']}({outline(node['children'])})"
        for node in nodes
    )


@pytest.mark.parametrize(
    ("raw", "drawn"),
    [
        ("😀<b>a<I>b</I></b>c", "😀bold(aitalic(b))c"),
        ("<blockquote expandable><pre>a</pre></blockquote>", "expandable_blockquote(pre(a))"),
        ('<pre><code class="language-c">a</code></pre>', "pre(a)"),
        ('<a href="https://example.org/?a>b">a</a>', "text_link(a)"),
        ("a > b & c &nbsp; &#x27;&#39;&amp;lt; &#xD800;", "a > b & c &nbsp; ''&lt; &#xD800;"),
        ("\n <pre>  a\tb\r\n</pre><b></b>\n", "pre(  a b)"),
        (
            "/score or <code>/case</code> in /usr/bin",
            "bot_command(/score) or code(/case) in /usr/bin",
        ),
    ],
)
def test_markup_is_read_as_telegram_reads_it(raw, drawn):
    text, entities = parse(raw, "HTML")

    assert outline(tree(text, entities + command_entities(text))) == drawn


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
    visible, entities = parse(f"<pre>[{html.escape(text)}]</pre>", "HTML")

    assert outline(tree(visible, entities)) == f"pre([{clean(text)}])"
