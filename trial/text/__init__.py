"""Turn the bytes and the text that people send into text that can be read and stored."""

import re

from trial.errors import Refused

# Control bytes that logs hold, and that must not make one count as binary.
_HARMLESS = bytes.maketrans(b"\0\1\2\3\a\b\x0e\x0f\x1b", b" " * 9)

# No code reaches past the end of its line, so that a broken one cannot swallow evidence.
_TERMINAL_CODE = re.compile(
    r"""\x1b(?:
        \[ [0-?]* [@-~]                           # colours and cursor moves
      | [\]P_^] [^\x07\x1b\r\n]* (?:\x07|\x1b\\)  # window titles, links, CI markers
      | [()] [012AB] | [78=>]                     # character sets, saved cursor, keypad
    )""",
    re.VERBOSE,
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff]")
_NOT_A_CHARACTER = re.compile(r"[\ud800-\udfff\ufffe\uffff]")


def decode(data: bytes) -> str:
    """Read a file in Unicode or in any code page that is still in use."""
    from chardet import EncodingEra, detect  # slow to load, and chat text needs none of it

    encoding = detect(
        data.translate(_HARMLESS),
        encoding_era=EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,  # a long log's first accent may stand in its last line
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise Refused(
            "This file is not text that can be read. If it is a screenshot or a document, "
            "send the text itself; if it is a log, save it as UTF-8."
        )
    return data.decode(encoding, errors="replace")


def has_terminal_codes(text: str) -> bool:
    return "\x1b" in text


def clean(text: str) -> str:
    """Drop terminal codes and control characters, and end every line with LF. Tabs stay."""
    # NUL goes first: in UTF-16 without its mark, one stands inside every colour code.
    text = _CONTROL.sub("", _TERMINAL_CODE.sub("", text.replace("\0", "")))
    if not text.isascii():
        text = _NOT_A_CHARACTER.sub("\ufffd", text)
    return text.replace("\r\n", "\n").replace("\r", "\n")
