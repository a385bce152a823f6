"""Diffs as text that can be stored, and in a form and size that people can read."""

import difflib
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from trial import words

DIFF_LIMIT = 100_000
HUNK = re.compile(r"^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@.*\n", re.MULTILINE)

_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_NOTES = re.compile(r"(?:^\[Also .*\n)*\Z", re.MULTILINE)
_CONTENT_HASHES = re.compile(r"^index [0-9a-f]+\.\.[0-9a-f]+.*\n", re.MULTILINE)
_LEAST_PER_FILE = 200  # characters: its name, and how much is left out
_CROWD = 20  # new files of one kind in one folder, beyond which no agent wrote them one by one
_MOST_COMPARED = 20_000  # lines, since difflib's time can grow with their square
_GENERATED = re.compile(r"[.-]lock\b|\.min\.|\.(map|sum|log)$")
# No database takes NUL or a byte that is not UTF-8, so a private character stands for each.
_BYTE_ZERO = 0xF700
_BYTE = re.compile("[\uf700-\uf7ff]")


def as_text(diff: bytes) -> str:
    """`as_bytes` gives every byte of the files back."""

    def escaped(found: re.Match[str]) -> str:
        return "".join(chr(_BYTE_ZERO + byte) for byte in found[0].encode(errors="surrogateescape"))

    text = diff.decode(errors="surrogateescape")
    return _CONTENT_HASHES.sub("", re.sub("[\0\udc80-\udcff\uf700-\uf7ff]+", escaped, text))


def as_bytes(text: str) -> bytes:
    def raw(found: re.Match[str]) -> str:
        return bytes([ord(found[0]) - _BYTE_ZERO]).decode(errors="surrogateescape")

    return _BYTE.sub(raw, text).encode(errors="surrogateescape")


def for_judges(patch: str, room: int = DIFF_LIMIT) -> str:
    """Changes to source first, and noise in a line. The patch must be scrubbed, as this cuts it."""
    start, *parts = _FILE_START.split(patch)
    files = [(next(iter(changed_paths(part.partition("\n")[0])), ""), part) for part in parts]
    new = {path for path, part in files if "\nnew file mode" in part.partition("\n@@")[0]}
    crowded = _in_crowds(new)
    files = [(path, _readable(path, part)) for path, part in files if path not in crowded]
    # What a tool did to many files looks alike in each, and a fix does not.
    looks = {path: (kind_of_file(path), len(changed_lines(part))) for path, part in files}
    alike = Counter(looks.values())

    def place(file: tuple[str, str]) -> tuple[bool, bool, bool]:
        path, part = file
        is_noise = "\n@@" not in part or bool(_GENERATED.search(path))
        return is_noise, alike[looks[path]] > _CROWD, path in new

    shown = [part for _, part in sorted(files, key=place)]
    notes = f"[Also added: {by_folder(crowded)}]\n" if crowded else ""
    return shortened(_readable("", start) + "".join(shown) + notes, room)


def by_folder(paths: set[str]) -> str:
    """As in "600 files in .venv/ and notes.txt"."""
    groups = defaultdict(list)
    for path in sorted(paths):
        path = re.sub(r"^((?:[^/]*/){8}).+", r"\1…", path)
        groups[path.partition("/")[0] if "/" in path else "" if len(paths) > 8 else path].append(
            path
        )
    return words.listing(
        group[0]
        if len(group) == 1
        else f"{len(group):,} files in {posixpath.commonpath(group) or '.'}/"
        for group in groups.values()
    )


def kind_of_file(path: str) -> tuple[str, str]:
    return posixpath.dirname(path), posixpath.splitext(path)[1]


def _in_crowds(new: set[str]) -> set[str]:
    """The deepest folders first, so that a file beside a generated folder is still shown."""
    kinds = Counter(map(kind_of_file, new))
    left = {path for path in new if kinds[kind_of_file(path)] <= _CROWD}
    for depth in range(8, 0, -1):
        above = {path: tuple(path.split("/")[:depth]) for path in left if path.count("/") >= depth}
        counts = Counter(above.values())
        left -= {path for path, folder in above.items() if counts[folder] > 3 * _CROWD}
    return new - left


def _readable(path: str, file: str) -> str:
    head, _, body = file.partition("\n@@")
    has_bytes = Counter(bool(_BYTE.search(line)) for line in changed_lines(body))
    if has_bytes[True] > has_bytes[False] and len(_BYTE.findall(body)) > max(1, len(body) // 20):
        names = head.partition("\n--- ")[0]
        return f"{names}\nBinary files a/{path} and b/{path} differ\n"
    if flipped := "\r" in body and _without_line_endings(f"@@{body}"):
        file = f"{head}\n{flipped}"
    return _BYTE.sub("\ufffd", file).replace("\r\n", "\n").replace("\r", "␍")


def _without_line_endings(hunks: str) -> str | None:
    """The hunks without the lines that changed only their ending, or None if there are none."""
    removed, added = (Counter(re.findall(f"(?m)^[{sign}](.*)", hunks)) for sign in "-+")
    to_lf = sum(added[line[:-1]] for line in removed if line.endswith("\r"))
    to_crlf = sum(removed[line[:-1]] for line in added if line.endswith("\r"))
    if not (to_lf or to_crlf):
        return None
    _, *parts = HUNK.split(hunks.replace("\r\n", "\n"))
    shown = [
        line
        for old, new, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        for line in _compared_again(body.split("\n"), int(old), int(new))
    ]
    change = "CRLF to LF" if to_lf > to_crlf else "LF to CRLF"
    return "\n".join([f"[The rest of this file only changed from {change}.]", *shown, ""])


def _compared_again(hunk: list[str], old_start: int, new_start: int) -> Iterator[str]:
    old, new = ([line[1:] for line in hunk if line.startswith((" ", sign))] for sign in "-+")
    if len(old) + len(new) > _MOST_COMPARED:
        yield from (f"-{line}" for line in (Counter(old) - Counter(new)).elements())
        yield from (f"+{line}" for line in (Counter(new) - Counter(old)).elements())
        return
    for line in list(difflib.unified_diff(old, new, lineterm=""))[2:]:
        if at := HUNK.match(f"{line}\n"):
            line = f"@@ -{int(at[1]) + old_start - 1} +{int(at[2]) + new_start - 1} @@"
        yield line


def shortened(diff: str, room: int) -> str:
    """The longest files give way first, so that one generated file cannot hide the others."""
    if len(diff) <= room:
        return diff
    notes = next(_NOTES.finditer(diff[-2000:]))[0]
    files = list(filter(None, _FILE_START.split(diff.removesuffix(notes))))
    shown = files[: max(1, room // _LEAST_PER_FILE)]
    share = _fair_share([len(file) for file in shown], room)
    parts = [_start_of(file, share) for file in shown]
    if len(files) > len(shown):
        parts.append(f"[… {len(files) - len(shown):,} more files changed …]\n")
    return "".join(parts) + notes


def split_outcome(outcome: str) -> tuple[str, str]:
    """A mined case's known outcome as the commit's message and its diff, which may be empty."""
    message, *files = _FILE_START.split(outcome)
    return message.strip(), "".join(files)


def changed_paths(diff: str) -> list[str]:
    """A renamed file gives both of its names."""
    return re.findall(r'^(?:diff --git .* "?b/|rename from "?)(.*?)"?$', diff, re.MULTILINE)


def changed_lines(diff: str) -> list[str]:
    return re.findall(r"^(?!\+\+\+ |--- )[+-].*", diff, re.MULTILINE)


def _fair_share(sizes: list[int], room: int) -> int:
    """The most that one file may take, once all smaller files have what they need."""
    for done, size in enumerate(sorted(sizes)):
        share = room // (len(sizes) - done)
        if size > share:
            return share
        room -= size
    return max(sizes)


def _start_of(file: str, room: int) -> str:
    if len(file) <= room:
        return file
    end_of_name = file.find("\n") + 1
    end = max(end_of_name, file.rfind("\n", 0, room) + 1)
    left_out = file.count("\n", end)
    return f"{file[:end]}[… {words.count(left_out, 'more line')} of this file …]\n"
