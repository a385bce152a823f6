"""Turn the bytes and the text that people send into text that can be read and stored."""

import math
import re

from trial.errors import Refused

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1251", "cp1252"]
# Pictures and archives hold these. Logs hold NUL, bell, backspace and escape, but not these.
_BINARY = re.compile(r"[\x01-\x06\x10-\x19]")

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
    """Read a file in UTF-8, UTF-16, UTF-32, Windows-1252 or Windows-1251."""
    from charset_normalizer import from_bytes  # slow to load, and chat text needs none of it

    # With a threshold, colour codes or a NUL would count against the right encoding.
    readings = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        threshold=math.inf,
        steps=1,
        chunk_size=2**16,
        preemptive_behaviour=False,
    )
    # Bytes are not valid UTF-8 by chance, however odd the text looks. A lone € or à fits either
    # code page, and is seldom meant as Cyrillic.
    best = min(
        readings,
        key=lambda r: ("utf_8" not in r.could_be_from_charset, r.chaos, r.encoding != "cp1252"),
        default=None,
    )
    if best is None or (best.encoding.startswith("cp") and _BINARY.search(str(best))):
        raise Refused(
            "This file is not text that can be read. If it is a screenshot or a document, "
            "send the text itself; if it is a log, save it as UTF-8."
        )
    return str(best)


def clean(text: str) -> str:
    """Drop terminal codes and control characters, and end every line with LF. Tabs stay."""
    # NUL goes first: in UTF-16 without its mark, one stands inside every colour code.
    text = _CONTROL.sub("", _TERMINAL_CODE.sub("", text.replace("\0", "")))
    if not text.isascii():
        text = _NOT_A_CHARACTER.sub("\ufffd", text)
    return text.replace("\r\n", "\n").replace("\r", "\n")
