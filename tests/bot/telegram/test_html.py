import re

from hypothesis import given
from hypothesis import strategies as st

from bot.telegram import html
from tests.bot.double import markup

ROOM = 200
texts = st.builds(
    str.__mul__, st.text("ab <>&\"'\n/é😀", min_size=1, max_size=12), st.integers(1, 60)
)
settings = st.sampled_from([str, html.pre, html.quote, lambda text: html.folded(html.code(text))])
blocks = st.builds(lambda set_as, text: set_as(text), settings, texts)


@given(st.lists(blocks, max_size=4), st.booleans())
def test_packed_messages_fit_and_keep_every_character_as_text(given, from_end):
    given = [block for block in given if html.visible(html.lines(block)).strip()]

    messages = html.pack(given, ROOM, from_end=from_end)

    assert all(html.length(message) <= ROOM for message in messages)
    shown = "".join(markup.parse(message, "HTML")[0] for message in messages)
    assert re.sub(r"\s", "", shown) == re.sub(r"\s", "", html.visible(html.lines(*given)))


def test_a_block_that_is_cut_keeps_its_markup_and_its_lines_whole():
    lines = [f"line {n} of the log" for n in range(500)]

    messages = html.pack([html.pre("\n".join(lines))])

    assert all(html.length(message) <= html.MAX_TEXT for message in messages)
    assert len(messages) == 3 and all(re.fullmatch("<pre>[^<]*</pre>", m) for m in messages)
    assert [line for message in messages for line in html.visible(message).split("\n")] == lines


def test_no_message_has_more_entities_than_telegram_shows():
    messages = html.pack([html.lines(*map(html.bold, map(str, range(250))))])

    assert [len(markup.parse(message, "HTML")[1]) for message in messages] == [100, 100, 50]


def test_a_block_that_fits_a_message_moves_whole_to_the_next():
    block = html.pre("step()\n" * 30)

    assert html.pack(["word " * 50, block], room=300) == ["word " * 50, block]
