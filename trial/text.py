"""Turn the bytes and the text that people send into text that can be read and stored."""

import re

from trial.errors import Refused

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]

# Each pattern stops at the end of its line, so that a broken code never swallows evidence.
_TERMINAL_CODE = re.compile(
    r"""\x1b(?:
        \[ [0-?]* [ -/]* [@-~]                         # colours, cursor moves
      | [\]P_^] [^\x07\x1b\r\n]* (?:\x07|\x1b\\)       # window titles, links, CI markers
      | [()] [0-9A-B] | [78=>MDEc\\]                   # character sets, saved cursor
    )""",
    re.VERBOSE,
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff]")
_NOT_A_CHARACTER = re.compile(r"[\ud800-\udfff\ufffe\uffff]")
_LINE_END = re.compile(r"\r+\n?")


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best()
    if match is None:
        raise Refused("This file is not text. If it is a picture, send the text itself instead.")
    return str(match)


def clean(text: str) -> str:
    text = _CONTROL.sub("", _TERMINAL_CODE.sub("", text))
    return _NOT_A_CHARACTER.sub("\ufffd", text).replace("\r\n", "\n").replace("\r", "\n")
