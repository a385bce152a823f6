from hypothesis import given
from hypothesis import strategies as st

from bot.telegram import html

texts = st.builds(
    str.__mul__, st.text("ab <>&\"'\n/é😀", min_size=1, max_size=12), st.integers(1, 900)
)


@given(st.lists(texts, max_size=4))
def test_packed_messages_fit_and_keep_every_character_as_text(given):
    messages = html.pack(block for text in given for block in (text, *html.quoted("", text)))

    shown = [html.visible(message) for message in messages]
    assert all(len(text) <= html.MAX_TEXT for text in shown)
    wanted = "".join(text * 2 for text in given).replace("\n", "")
    assert "".join(shown).replace(", continued", "").replace("\n", "") == wanted
