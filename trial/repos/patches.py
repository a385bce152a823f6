"""Secrets taken out of an agent's copy and its patch, and put back when the patch is applied."""

import codecs
import glob
import os
import re
import threading
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

from trial.errors import Refused
from trial.repos import diffs
from trial.repos.git import Files, Git, contents, fields, folders_of
from trial.repos.history import RepoCase, Versions
from trial.repos.settings import RepoSettings, matches
from trial.secrets import Scrubber
from trial.secrets.spans import PLACEHOLDER, Kind
from trial.secrets.values import WORDS, is_never_a_name

PATCH_LIMIT = 32 * 2**20

_NO_REAL_SECRET = re.compile(r".{0,4}|[~^<>=v ]*\d+(\.[\dx]+)+")  # tiny, or a version
_OURS = re.compile(rf"\[(?:{'|'.join(k.name for k in Kind if k is not Kind.EMAIL)})_(\d{{9}})\]")

_scanned: WeakKeyDictionary[Scrubber, tuple[int, dict[str, list["_Secret"]]]] = WeakKeyDictionary()
_scanning = threading.Lock()  # the runs of a case start together, and one scan serves them all


class _Secret(NamedTuple):
    start: int
    text: str
    kind: Kind


@dataclass
class CommittedSecrets:
    """A placeholder's number comes from where its secret first stands, so it needs no storing."""

    placeholders: dict[str, str] = field(default_factory=dict)  # by secret
    in_files: dict[str, list[_Secret]] = field(default_factory=dict)  # to be replaced, by path

    def replaced(self, files: Files, into: Git) -> Files:
        result = dict(files)
        for path, secrets in self.in_files.items():
            text = files[path].read().decode(errors="surrogateescape")
            text = _with_placeholders(text, secrets, self.placeholders)
            result[path] = into.store(text.encode(errors="surrogateescape"), files[path].mode)
        return result


def committed_secrets(settings: RepoSettings, files: Files, scrubber: Scrubber) -> CommittedSecrets:
    """Slow the first time: a content is read again only when another secret is known."""
    with _scanning:
        known = scrubber.count_known()
        if scrubber not in _scanned or _scanned[scrubber][0] != known:
            _scanned[scrubber] = known, {}
        scanned = _scanned[scrubber][1]
        new = {path: file for path, file in files.items() if file.hash not in scanned}
        for name, text in _texts(new):
            # An address is no key to anything, and tests are full of them.
            scanned[name] = [s for s in _secrets_in(text, scrubber) if s.kind is not Kind.EMAIL]
        scanned |= {file.hash: [] for file in new.values() if file.hash not in scanned}
    found, kinds = CommittedSecrets(), {}
    exempt = {path for path in files if settings.not_secret and matches(settings.not_secret, path)}
    for path in sorted(files):
        for start, text, kind in scanned[files[path].hash]:
            number = zlib.crc32(os.fsencode(f"{path}:{start}")) % 10**9
            found.placeholders.setdefault(text, f"[{kind.name}_{number}]")
            if is_never_a_name(text) and path not in exempt:
                kinds[text] = kind
    # A password is as good where no label gives it away.
    repeats = {
        name: [
            _Secret(match.start(), secret, kind)
            for secret, kind in kinds.items()
            if secret in text
            for match in re.finditer(re.escape(secret), text)
        ]
        for name, text in _texts(files if kinds else {})
    }
    for path, file in files.items():
        secrets = scanned[file.hash] + repeats.get(file.hash, [])
        if secrets and path not in exempt:
            found.in_files[path] = sorted(secrets, key=lambda secret: secret.start)
    return found


def files_with_secrets(case: RepoCase, scrubber: Scrubber) -> list[str]:
    """Those that an agent gets with placeholders."""
    return sorted(committed_secrets(case.settings, Versions.of(case).broken, scrubber).in_files)


def storable(diff: bytes, scrubber: Scrubber, known: dict[str, str] | None = None) -> str:
    """A diff without its secrets, which `apply` can still apply. `known` gives placeholders."""
    if len(diff) > 2 * PATCH_LIMIT:
        raise Refused(
            f"This diff is over {2 * PATCH_LIMIT // 2**20} MB. Leave out generated files."
        )
    patch, secrets = diffs.as_text(diff), []
    placeholders = dict(known or {})
    for start, text, kind in _secrets_in(patch, scrubber):
        line_start = patch.rfind("\n", 0, start) + 1
        if start == line_start:  # the sign of a line is no part of a secret
            start, text = start + 1, text[1:]
        is_old = patch[line_start] in " -@" and not patch.startswith("--- ", line_start)
        # Only the repository could give an address back, so one that a fix adds has to stay.
        if text and (kind is not Kind.EMAIL or is_old):
            secrets.append(_Secret(start, text, kind))
            if text not in placeholders:
                number = _number(scrubber.number_of(text) or len(placeholders))
                placeholders[text] = f"[{kind.name}_{number}]"
    return _with_placeholders(patch, secrets, placeholders)


def with_words_back(patch: str, case: RepoCase, scrubber: Scrubber, case_id: int) -> str:
    """For the check alone: a stored patch with the words that were taken for its case's passwords.

    Such a word may be a name or a value that the fix needs. It comes back from the repository, and
    where that lacks it too, any other name serves.
    """
    wanted = {found[0] for found in _OURS.finditer(patch)}
    if not wanted:
        return patch
    versions = Versions.of(case)
    broken, fixed = versions.broken, versions.fixed
    committed = dict[str, str]()  # these stay placeholders, since the patch may travel to a cloud
    for files in (fixed, broken):
        committed |= committed_secrets(case.settings, files, scrubber).placeholders
    if not (wanted := wanted - set(committed.values())):
        return patch
    by_the_fix = {path: fixed[path] for path in versions.changed if path in fixed}
    paths = "\n".join(broken | fixed)
    texts = chain([paths], (text for files in (broken, by_the_fix) for _, text in _texts(files)))
    of_the_case = scrubber.about_case(case_id)
    held = {secret.text for text in texts for secret in _secrets_in(text, of_the_case)}
    words = {_number(scrubber.number_of(word) or 0): committed.get(word, word) for word in held}
    quoted = "\n".join(line for line in patch.split("\n") if line.startswith((" ", "-")))

    def word_for(found: re.Match[str]) -> str:
        if found[0] not in wanted:
            return found[0]
        return words.get(int(found[1]), found[0] if found[0] in quoted else found[0].strip("[]"))

    return _OURS.sub(word_for, patch)


def _number(any_number: int) -> int:
    """With nine digits, unlike that of a placeholder which an agent copied from its case."""
    return 10**8 + any_number % (9 * 10**8)


def apply(
    patch: str, files: Files, git: Git, settings: RepoSettings, scrubber: Scrubber
) -> tuple[Files, list[str]] | None:
    """The files with the patch, and the paths at which it was ignored. None if it does not fit.

    `git` is an empty repository, which gets the new contents.
    """
    if not patch.strip():
        return files, []
    raw = diffs.as_bytes(_restored(patch.removesuffix("\n") + "\n", files, settings, scrubber))
    # People's diffs often miscount their lines, or have lost a line's ending on the way.
    for leniency in ([], ["--recount", "--ignore-whitespace"]):
        command = ["apply", "--cached", "--whitespace=nowarn", *leniency]
        listings = (
            git.run(*command, "--numstat", "-z", *way, stdin=raw, must_succeed=False)
            for way in ([], ["--reverse"])  # which names the old path of a renamed file
        )
        rows = [row.split("\t", 2) for listing in listings for row in fields(listing)]
        paths = {row[-1] for row in rows}
        if not paths:
            continue
        # Test files stay as they are, and no link or file takes the place of their folder.
        ignored = set(filter(settings.is_test_file, paths))
        if replaced := paths & folders_of(files):
            ignored |= replaced & folders_of(filter(settings.is_test_file, files))
        ignored |= {row[-1] for row in rows if row[0] == "-"}  # "Binary files differ"
        before = {path: files[path] for path in paths if path in files}
        git.take(before.values())
        git.stage(before)
        command += (f"--exclude={glob.escape(path)}" for path in ignored)
        if ignored == paths:
            return files, sorted(ignored)
        if git.succeeds(*command, "--check", stdin=raw):
            git.run(*command, stdin=raw)  # a failure now is the machine's
            after = {path: file for path, file in git.staged().items() if path not in ignored}
            kept = {p: file for p, file in files.items() if p not in paths or p in ignored}
            return kept | after, sorted(ignored)
    return None


def _restored(patch: str, files: Files, settings: RepoSettings, scrubber: Scrubber) -> str:
    """With the real values. A line that the patch quotes gives them by its place in its file."""
    if not PLACEHOLDER.search(patch):
        return patch
    lines, values = patch.split("\n"), dict[str, str]()
    real: list[str] = []
    at = 0
    for index, line in enumerate(lines):
        if named := re.fullmatch(r'--- (?:"?a/(.*?)"?\t?|/dev/null)', line):
            path = os.fsdecode(codecs.escape_decode(diffs.as_bytes(named[1] or ""))[0])
            real = diffs.as_text(files[path].read()).split("\n") if path in files else []
        elif hunk := diffs.HUNK.match(f"{line}\n"):
            at = int(hunk[1]) - 1
        elif line.startswith((" ", "-")):
            if names := [found[0] for found in PLACEHOLDER.finditer(line)]:
                pieces = PLACEHOLDER.sub("\0", line[1:]).split("\0")
                shape = re.compile("(.+?)".join(map(re.escape, pieces)))
                if found := next(filter(None, map(shape.fullmatch, real[at:] + real[:at])), None):
                    lines[index] = line[0] + found[0]
                    values.update(zip(names, found.groups(), strict=True))
            at += 1
    added = [index for index, line in enumerate(lines) if line.startswith("+")]
    if any(f[0] not in values for index in added for f in PLACEHOLDER.finditer(lines[index])):
        placeholders = committed_secrets(settings, files, scrubber).placeholders
        values = {name: secret for secret, name in placeholders.items()} | values
    for index in added:
        lines[index] = PLACEHOLDER.sub(lambda found: values.get(found[0], found[0]), lines[index])
    return "\n".join(lines)


def _texts(files: Files) -> Iterator[tuple[str, str]]:
    """By hash, those that are not binary."""
    for name, data in contents(files.values()):
        if data.count(b"\0") <= len(data) // 1000 + 1:
            yield name, data.decode(errors="surrogateescape")


def _secrets_in(text: str, scrubber: Scrubber) -> Iterator[_Secret]:
    """Line by line, so that every line keeps its number."""
    for span in scrubber.for_output.find(re.sub("[\udc80-\udcff]", "\ufffd", text)):
        whole = text[span.start : span.end]
        # Code and tests are full of such examples, and must still work in an agent's copy.
        if _NO_REAL_SECRET.fullmatch(whole) or whole.lower() in WORDS["defaults"]:
            continue
        for piece in re.finditer(r"[^\r\n]+", whole):
            if not PLACEHOLDER.search(piece[0]):
                yield _Secret(span.start + piece.start(), piece[0], span.kind)


def _with_placeholders(text: str, secrets: Iterable[_Secret], placeholders: dict[str, str]) -> str:
    parts, done = [], 0
    for start, secret, _ in secrets:
        if start >= done:
            parts += [text[done:start], placeholders[secret]]
            done = start + len(secret)
    return "".join([*parts, text[done:]])
