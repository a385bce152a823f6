"""A text is found however it is spelled, and what held it stays well-formed."""

import csv
import html
import io
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.errors import Refused
from trial.secrets.spellings import Secret, without_markup

secrets = st.text("aZ7 \"'<&/\\%+éЖ😀\n", min_size=1, max_size=8).map(
    lambda text: f"plum{text}tree"
)


@given(secrets, st.booleans())
def test_json_stays_json(text, only_ascii):
    saved = json.dumps({"answer": f'say "{text}"'}, ensure_ascii=only_ascii)

    assert json.loads(Secret(text).removed_from(saved)) == {"answer": 'say "[REDACTED]"'}


@given(secrets)
def test_csv_stays_csv(text):
    saved = io.StringIO()
    csv.writer(saved).writerow(["1", f'say "{text}"', "end"])

    [row] = csv.reader(io.StringIO(Secret(text).removed_from(saved.getvalue())))

    assert row == ["1", 'say "[REDACTED]"', "end"]


@pytest.mark.parametrize("spell", [str, str.upper, quote, quote_plus, html.escape])
@given(text=secrets)
def test_other_capitals_and_encodings_are_found(spell, text):
    assert Secret(text).removed_from(f"a {spell(text)} b") == "a [REDACTED] b"


@pytest.mark.parametrize("spelled", ["plum%2527tree", "plum&apos;tree", r"plum\\u0027tree"])
def test_what_the_scrubber_reads_through_is_removed_too(spelled):
    assert Secret("plum'tree").removed_from(f"a {spelled} b") == "a [REDACTED] b"


@given(secrets, st.integers(1, 8))
def test_a_page_keeps_its_tags_when_they_cut_the_text(text, cut):
    page = f"<p><b>{html.escape(text[:cut])}</b>{html.escape(text[cut:])}!</p>"

    assert Secret(text).is_in(without_markup(page))
    assert Secret(text).removed_from(page, markup=True) == "<p><b>[REDACTED]</b>!</p>"


@pytest.mark.parametrize("text", ["code", "amp"])
def test_markup_is_no_text(text):
    page = "<code>a &amp; b</code>"

    assert Secret(text).removed_from(page, markup=True) == page


def test_the_address_of_a_link_is_text():
    link = '<a href="https://example.com/plum7">here</a>'

    assert "plum7" not in Secret("plum7").removed_from(link, markup=True)


def test_a_placeholder_is_never_broken():
    assert Secret("word").removed_from("[PASSWORD_1] word") == "[PASSWORD_1] [REDACTED]"


@pytest.mark.parametrize("text", ["ab", "[TOKEN_1]", "x" * 10_001])
def test_a_text_that_cannot_be_a_secret_is_refused(text):
    with pytest.raises(Refused):
        Secret(text)
