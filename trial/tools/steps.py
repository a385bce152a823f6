"""Put an agent's tool calls into one wording, since a vendor's own would break the blind."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from trial.tools.base import AgentStep
from trial.tools.fields import as_text, dig, first, parsed
from trial.tools.presets import presets
from trial.tools.wire import ToolCall, ToolResult
from trial.workspace import SEALED_HOME

_COMMAND = ("command", "cmd", "commands", "script", "code")
_PATH = ("file_path", "filePath", "absolute_path", "notebook_path", "path", "dir_path", "file")
_SUBJECT = ("pattern", "query", "url", "prompt", "message")
_PLANNED = "Planned its work"
# By a word in the tool's name. The first that fits wins.
_VERBS = (
    ("todo|todos|plan|topic|tracker", _PLANNED),
    ("delete|remove", "Deleted"),
    ("move|rename", "Moved"),
    ("write|create", "Wrote"),
    ("edit|editor|replace|insert|patch|update", "Edited"),
    ("grep|glob|search|find", "Searched for"),
    ("fetch", "Fetched"),
    ("list|ls", "Listed"),
    ("read|view|open|cat", "Read"),
    ("agent|task", "Asked a helper:"),
)
_FILE_VERBS = ("Wrote", "Edited", "Deleted", "Moved")
_FAILURE = re.compile(r"^error\b|\bfailed\b", re.IGNORECASE)
_HAND_IN = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"  # how mini-swe-agent ends every run
_PATCHED = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)", re.MULTILINE)
_PATCH_VERBS = {"Add": "Wrote", "Update": "Edited", "Delete": "Deleted"}

_STRING = r""" "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' | `(?:[^`\\]|\\.)*+` """
# A use of a tool in a script, or a string or comment, which may only speak of one.
_IN_SCRIPT = re.compile(rf"\b(tools)\b(?:\.(\w+)\()? | {_STRING} | //[^\n]*", re.X | re.S)
_SCRIPTS_TOOL = re.compile(r"""\btools(\.\w+|\[["']\w+["']\])""")
_FIELD = re.compile(rf"""\s*[{{,]\s* ["']?(\w+)["']? \s*:\s* ({_STRING}|[\w.]+)""", re.X | re.S)

# What agents put around a program's output.
_EXIT_CODE = re.compile(
    r"^(?:Exit code:?|Process exited with code|<returncode>) ?(-?\d+)(?:</returncode>)?$\n?",
    re.IGNORECASE | re.MULTILINE,
)
_WRAPPING = re.compile(
    r"<(system-reminder|\w+_metadata|path|type)>.{0,4000}?</\1>\n?"
    r"|</?(tool_use_error|untrusted_context|persisted-output|output|content)>\n?"
    r"|^(Chunk ID|Wall time|Original token count|Total output lines|Process Group PGID"
    r"|Output too large|Preview \(first|Warning: truncated output"
    r"|Background PIDs|Process running with|Script (completed|failed|running))\b[^\n]*\n?"
    r"|^Output:[ \n]?|\((empty|no output|\w+ completed with no output|End of file[^\n)]*)\)",
    re.DOTALL | re.MULTILINE,
)
_REPORT = re.compile(r'\[?\{(?=.*"(exit_code|returncode|session_id)":)', re.DOTALL)
_REPORTED_CODE = re.compile(r'"(?:exit_code|returncode)": ?(-?\d+)')
_REPORTED_OUTPUT = re.compile(r'"(?:output|output_head|stdout|stderr)": ?"((?:[^"\\]|\\.)*+)')
# What they put around the lines and files that they read, list or find.
_FRAMING = re.compile(
    r"^(Found \d+ |Directory listing for |No (files|matches) found|---$).*\n?"
    r"|^( *(L|Line )?\d+(\t|→|[:|] ?|- )|File: |\[DIR\] )| \(\d+ bytes\)$",
    re.MULTILINE,
)
_PROGRAMS = "|".join(preset.program for preset in presets().values())
_OWN_FILE = re.compile(rf"({SEALED_HOME}|~|/tmp)(/[\w.-]+){{0,2}}/\.?({_PROGRAMS})\b[\w./-]*")


def step(call: ToolCall, result: ToolResult | None) -> AgentStep:
    action = "\n".join(_actions(call.name, parsed(call.arguments)))
    texts = (action, _result(action, result) if result and action != _PLANNED else "")
    return AgentStep(*(_OWN_FILE.sub("[a file of its own]", text) for text in texts))


def _result(action: str, result: ToolResult) -> str:
    """Each agent words an edit or a tool's failure in its own way. The diff shows the edit."""
    if all(line.startswith(_FILE_VERBS) for line in action.split("\n")):
        failed = result.failed or _FAILURE.search(result.text.partition("\n")[0])
        return "It failed." if failed else ""
    if action.startswith(("Read ", "Listed ", "Searched for ")):
        return "It failed." if result.failed else _output(_FRAMING.sub("", result.text))
    return _output(result.text)


def _actions(name: str, arguments: Any) -> Iterator[str]:
    values = list(arguments.values()) if isinstance(arguments, dict) else [arguments]
    patches = [text for text in map(as_text, values) if text.lstrip().startswith("*** Begin Patch")]
    path, command = first(arguments, *_PATH), first(arguments, *_COMMAND)
    if not (path or command) and (files := _PATCHED.findall("\n".join(patches))):
        yield from (f"{_PATCH_VERBS[change]} {file}" for change, file in files)
    elif isinstance(arguments, str) and _SCRIPTS_TOOL.search(arguments):
        yield from _actions_of_script(arguments)
    elif command == _HAND_IN:
        return
    elif command and not (path and re.fullmatch("view|create|str_replace|insert", str(command))):
        folder = first(arguments, "workdir", "cwd", "dir_path")
        yield f"Ran: {f'cd {folder} && ' if folder else ''}{_as_typed(command)}"
    elif isinstance(arguments, dict) and "session_id" in arguments:
        typed = as_text(arguments.get("chars"))
        yield f"Typed: {typed}" if typed else "Waited for a command"
    else:
        # An editor's `command`, or an operation's `type`, says more than the tool's name.
        named = f"{command or dig(arguments, 'type') or name}" if path else name
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", named).lower()
        verb = next((verb for known, verb in _VERBS if re.search(rf"\b({known})\b", words)), None)
        subject = path if verb in _FILE_VERBS else first(arguments, *_SUBJECT) or path
        if verb == _PLANNED:
            yield verb
        elif verb and subject:
            place = f" in {path}" if path and path != subject else ""
            yield f"{verb} {as_text(subject)}{place}"
        else:
            yield f"Used another tool: {', '.join(map(as_text, values))}".removesuffix(": ")


def _actions_of_script(script: str) -> list[str]:
    """Codex calls its tools from JavaScript. Where that computes a call, it is shown whole."""
    actions: list[str] = []
    whole = [f"Ran a script: {_SCRIPTS_TOOL.sub('tool', script)}"]
    for found in _IN_SCRIPT.finditer(script):
        name = found[2] or ""
        if found[0][1:].lstrip().startswith("*** Begin Patch"):
            actions += _actions("", _unquoted(found[0]))
        elif found[0].startswith("`") and "${" in found[0] and _SCRIPTS_TOOL.search(found[0]):
            return whole
        elif found[1] and name != "apply_patch":
            arguments = {} if "plan" in name else _literal_arguments(script, found.end())
            if arguments is None or not name:
                return whole
            actions += _actions(name, arguments)
    return actions or whole


def _literal_arguments(script: str, at: int) -> dict[str, str] | None:
    fields = {}
    while found := _FIELD.match(script, at):
        name, value, at = found[1], found[2], found.end()
        is_text = value[0] in "\"'`"
        if (name in _COMMAND and not is_text) or (value[0] == "`" and "${" in value):
            return None
        fields[name] = _unquoted(value) if is_text else value
    return fields if script[at : at + 200].lstrip(", \n").startswith("}") else None


def _unquoted(literal: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if len(escape[1]) > 1:
            return chr(int(escape[1][1:], 16))
        return {"n": "\n", "t": "\t", "r": "\r"}.get(escape[1], escape[1])

    return re.sub(r"(?s)\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", character, literal[1:-1])


def _as_typed(command: Any) -> str:
    if not isinstance(command, list):
        return as_text(command)
    words = [as_text(word) for word in command]
    if len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc"):
        return words[2]
    return "\n".join(words) if " " in words[0] else shlex.join(words)


def _output(text: str) -> str:
    """What a program printed, after its exit code if it failed."""
    codes = _EXIT_CODE.findall(text)
    text = _WRAPPING.sub("", _EXIT_CODE.sub("", text)).strip("\n")
    # Not parsed as JSON, since agents cut a long result wherever its limit falls.
    if _REPORT.match(text) and (printed := _REPORTED_OUTPUT.findall(text)):
        codes += _REPORTED_CODE.findall(text)
        text = "".join(_unquoted(f'"{part}"') for part in printed)
    failures = [f"[exit code {code}]" for code in codes if code != "0"]
    return "\n".join([*failures[:1], text.strip("\n")]).rstrip()
