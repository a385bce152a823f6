import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trial.errors import Refused
from trial.text import clean, decode

COLOURED = "\x1b[31mE\x1b[0m \x1b[1m✗\x1b[0m\n" * 50


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["ok", "→", "a\0b café", "│ ├── ███░░", "Ошибка", COLOURED])
def test_unicode_files_are_read_exactly_however_short_or_odd(text, encoding):
    assert decode(text.encode(encoding)) == text


@given(
    st.text(st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\ufeff"))
)
def test_valid_utf8_is_never_taken_for_a_code_page(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Größe überschritten", "cp1252"),
        ("Échec de la compilation: fichier non trouvé", "cp1252"),
        ("It’s “broken”: each retry of the job costs 5 € more", "cp1252"),
        ("Ошибка сборки: файл не найден", "cp1251"),
        ("bucket,input,outcome\nbug,make: *** Error 2,тест упал на шаге 3\n", "cp1251"),
        ("\x1b[31mОшибка сборки\x1b[0m: файл не найден\n" * 5, "cp1251"),
        ("bucket,input,outcome\nbug,KeyError in load(),José fixed it\n", "cp1252"),
        pytest.param("ok\n" * 100_000 + "Größe überschritten", "cp1252", id="late accent"),
        ("bucket,input,outcome\nbug,Error 2,Przekroczono limit czasu żądania\n", "cp1250"),
        ("bucket,input,outcome\nbug,Error 2,データベースへの接続に失敗しました\n", "shift_jis"),
        ("bucket,input,outcome\nbug,编译失败,找不到头文件\n", "gbk"),
    ],
)
def test_code_pages_are_read(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_a_coloured_log_in_utf16_without_its_mark_arrives_readable():
    assert clean(decode("\x1b[31mFAIL\x1b[0m\r\n".encode("utf-16-le"))) == "FAIL\n"


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_a_screenshot_is_refused_with_advice(kind):
    from PIL import Image

    picture = io.BytesIO()
    Image.new("RGB", (40, 40), "white").save(picture, kind)

    with pytest.raises(Refused, match="send the text"):
        decode(picture.getvalue())


def test_a_compressed_log_is_not_text():
    with pytest.raises(Refused, match="not text"):
        decode(gzip.compress(b"error\n" * 9, mtime=0))


@pytest.mark.parametrize(
    ("raw", "readable"),
    [
        ("\x1b[1;31mFAIL\x1b[0m\x1b[K", "FAIL"),
        ("\x1b]8;;https://example.com\x1b\\docs\x1b]8;;\x07", "docs"),
        ("\x1b(Bplain", "plain"),
        ("a\r\nb\rc\n", "a\nb\nc\n"),
        ("a\0b\x07\x9b", "ab"),
        ("half \ud83d", "half \ufffd"),
        ("\tkept\xa0👩\u200d🔬 [0m ", "\tkept\xa0👩\u200d🔬 [0m "),
        ("\x1b]0;cut off\nerror: x\x07", "]0;cut off\nerror: x"),
    ],
)
def test_cleaning_drops_codes_and_keeps_the_evidence(raw, readable):
    assert clean(raw) == readable


@given(st.text("\x1b[]0;m\r\n\0\x07\\a\t\ufeff\x85"))
def test_cleaning_twice_changes_nothing(text):
    once = clean(text)

    assert clean(once) == once
    assert set(once) <= set("[]0;m\n\\a\t")
