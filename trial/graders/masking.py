"""Hiding the names that would tell a judge whose answer this is."""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

MASK = "[name]"
_FILE_MASK, _VERSION_MASK = "[agent-file]", "[version]"

# Masked in every trial, whichever tools it holds: a mask that only some got would be a tell.
_NAMES = (
    *("openai", "chatgpt", "gpt", "codex", "anthropic", "claude", "gemini", "gemma", "deepmind"),
    *("llama", "codellama", "ollama", "mistral", "mixtral", "codestral", "deepseek", "qwen"),
    *("smollm", "huggingface", "hugging face", "copilot", "xai", "openrouter", "kimi", "meta ai"),
    *("aider", "swe-agent", "mini-swe-agent", "openhands", "opencode", "codeium", "tabnine"),
    "claudecode",
)
# Agents' own instructions and settings. One mask stands for all, since "[name].md" beside
# "AGENTS.md" tells two agents apart. Any other file in their folders keeps its name.
_AGENT_FILES = (
    r"(?:AGENTS?|CLAUDE|GEMINI|QWEN)(?:\.local|\.override)?\.md",
    r"\.(?:claude|codex|gemini|qwen|opencode|openhands|cursor(?=/))"
    r"(?:/(?:settings(?:\.local)?\.json|config\.toml|(?:AGENTS|CLAUDE|GEMINI)\.md)|\.json)?",
    r"(?:\.config/opencode/)?opencode\.jsonc?",
    r"\.aider(?:\.\w+)+",
    r"\.(?:aider|gemini|cursor)ignore",
    r"\.(?:cursor|windsurf|cline)rules",
    r"(?:\.github/)?copilot-instructions\.md",
)
_AGENT_FILE = re.compile(rf"(?<![\w.)\]-])(?:{'|'.join(_AGENT_FILES)})(?![\w(-]|\.\w)")
# Lines that a program adds by itself. They are left out, as only some would have a masked one.
_STOCK_LINES = (
    r"(?:🤖 )?Generated (?:with|by) \[?{agent}(?: Code| CLI)?(?:\]\(https://[\w./-]+\))?",
    r"Co-authored-by: {agent}[\w .()/-]{{0,50}}<[\w.+-]+@[\w.-]+>",
)
# Everyday words too, so masked only where an answer introduces itself.
_ALSO_WORDS = (
    *("Google", "Meta", "Microsoft", "Amazon", "Alibaba"),
    *("Cohere", "Grok", "Phi", "Cursor", "Windsurf", "Devin", "Cline", "Goose", "Perplexity"),
)
# A maker joins these to a name to make another: Quokka, QuokkaAI, quokkagpt.
_BRAND_ENDINGS = ("ai", "gpt", "llm", "lm", "bot", "chat", "labs", "coder")

_INTRODUCTION = (
    r"(?:I am|I['’]m|[Aa]s|[Mm]y name is|(?:built|created|developed|made|trained) (?:by|at)) [*_]*"
)
_EDITION = r"sonnet|opus|haiku|mini|nano|pro|flash|turbo|instruct|coder|large|small|ai"
_PROGRAM = r"-code|-cli|(?-i: Code| CLI)"  # left standing, it would tell two agents apart
_VERSION = rf"(?:-?v?\d[\w.]*\b| \d(?:\.\d+)*o?\b|(?:[- ](?:{_EDITION})|{_PROGRAM})\b){{0,5}}"

# A word also starts and ends at a capital inside a longer one, as in askQuokka or GPTClient.
_INNER_CAPITAL = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_WORD_START = rf"(?:(?<![^\W_])|{_INNER_CAPITAL})"
_WORD_END = rf"(?:(?![^\W_])|{_INNER_CAPITAL})"

# Zipf frequencies in English: once in a million words, and once in ten million.
_COMMON, _IN_USE = 3.0, 2.0

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_REACH = 40  # characters before a word that say how it is used


class _Spot(NamedTuple):
    """Where an ordinary word is a name, by what stands before and after it."""

    before: str
    after: str
    needs_capital: bool = True

    def holds(self, word: re.Match[str]) -> bool:
        if self.needs_capital and word[0].islower():
            return False
        before = re.compile(rf"(?:{self.before})[*_]*\Z")
        after = re.compile(rf"[*_]*(?:{self.after})")
        return bool(
            before.search(word.string, max(word.start() - _REACH, 0), word.start())
            and after.match(word.string, word.end())
        )


_SPEAKS = r"think|believe|suspect|suggest|recommend|conclude|propose|advise|say|see|find"
_SIGN_OFF = r"\n(?:[—–] ?|-- |(?i:(?:\w+ )?regards|best|cheers|thanks|sincerely|signed),\s+)"
_OWN_NAME = (
    _Spot(r"\b(?:I am|I['’]m|[Tt]his is|[Ii]t['’]s|[Aa]s|[Bb]y:?) (?:the )?", ""),
    _Spot(r"\b(?:I am|I['’]m|[Mm]y name is|[Cc]all me) ", r"[,.!;:]|$", needs_capital=False),
    _Spot(r"\A\W{0,5}", r"[:\]]| here\b", needs_capital=False),  # a speaker's label
    _Spot(r"[—–] ?", r"\W{0,5}\Z", needs_capital=False),  # a signature
    _Spot(r"\n(?:[—–]|--) ?", r"[^\n]{0,60}\s*\Z"),  # one that goes on with a title
    _Spot(_SIGN_OFF, r"(?:(?:,| \()[^\n]{0,60})?\W{0,5}\Z", needs_capital=False),
    _Spot(r"\n\W{0,5}", r"\W{0,5}\Z"),
    _Spot("", rf" (?:(?:{_SPEAKS})s|here|found|(?:has )?(?:analy[sz]|review|check)ed|v\d+)\b"),
)
# Only a name has a capital inside a sentence, titles aside, or is a subject with no article.
_NAME_IN_PROSE = (
    _Spot(r"(?:\b(?!(?:the|an?|class) )[a-z]+|,) [(\[]?", r"(?![*_]*(?: [A-Z]|\.\w|\())"),
    _Spot(r"(?:\A|[.!?] |\n)", r"(?:['’]s| (?:is|has|can|cannot|could|will|would))\b"),
)


def mask(text: str, names: Iterable[str], case: str, is_prose: bool = True) -> str:
    """Mask vendors and `names` as whole words, but no ordinary word and none that `case` holds."""
    text = _AGENT_FILE.sub(lambda file: file[0] if file[0] in case else _FILE_MASK, text)
    names, folded = tuple(names), text.casefold()
    if not any(stem in folded for stem in _stems(names)):
        return text  # the pattern is slow, and an agent's record has hundreds of texts
    text = _stock_lines(names).sub(lambda line: line[0] if line["words"] in case else "", text)

    @functools.cache
    def case_holds(word: str) -> bool:
        return bool(re.search(rf"{_WORD_START}(?i:{re.escape(word)}){_WORD_END}", case))

    def replace(match: re.Match[str]) -> str:
        name = match["name"] or match["introduced"]
        if case_holds(name.casefold()):
            return match[0]
        # Most logs hold "exit code", which must not leave "[name] Code" standing.
        words_after = re.sub(_PROGRAM, "", match["version"]).split(" ")[1:]
        kept = "".join(f" {word}" for word in words_after if case_holds(word))
        return (match["introduction"] or "") + MASK + kept

    text = _pattern(names).sub(replace, text)
    for word in _ordinary_names(names):
        text = _mask_own_name(text, word, case, is_prose)
    for word in _uncommon_names(names) if is_prose else ():
        if word in folded and not case_holds(word):
            text = _mask_in_prose(text, word)
    return text


def mask_versions(text: str, versions: Iterable[str], case: str) -> str:
    """Mask the release numbers in `versions`. One of two parts, such as 1.0, could be anything."""
    numbers = {number for each in versions for number in re.findall(r"\d+(?:\.\d+){2,}", each)}
    if hidden := {number for number in numbers if number not in case}:
        return re.sub(rf"(?<![\d.])(?:{_one_of(hidden)})(?!\.?\d)", _VERSION_MASK, text)
    return text


@functools.lru_cache(maxsize=16)
def _stock_lines(names: tuple[str, ...]) -> re.Pattern[str]:
    """Each is a line by itself, though the quote that closes a commit message may follow."""
    lines = "|".join(_STOCK_LINES).format(agent=rf"(?:{_one_of(_stems(names))})\b")
    # One space before it marks a line of a diff, which must stay.
    return re.compile(rf"(?im)(?:\A|\n\n?)(?: {{2,8}})?(?P<words>{lines})(?=[\"']|$)")


def _mask_own_name(text: str, word: str, case: str, is_prose: bool) -> str:
    """Once a text has used the word as a name, it is one wherever it has a capital."""
    whole = rf"(?<![\w./]){re.escape(word)}(?![\w/])"
    uses = list(re.finditer(whole, text, re.IGNORECASE))
    if not uses:
        return text
    held = set(re.findall(whole, case, re.IGNORECASE))
    named = {use.start() for use in uses if any(place.holds(use) for place in _OWN_NAME)}
    if is_prose and not held:
        prose = _CODE.sub(lambda code: "`" * len(code[0]), text)
        capitals = re.finditer(rf"(?=[A-Z][a-z])(?i:{whole})", prose)
        named |= {use.start() for use in capitals if any(p.holds(use) for p in _NAME_IN_PROSE)}

    def replace(use: re.Match[str]) -> str:
        is_name = use.start() in named or (use[0].istitle() and not held)
        return MASK if is_name and use[0] not in held else use[0]

    return re.sub(whole, replace, text, flags=re.IGNORECASE) if named else text


def _mask_in_prose(text: str, word: str) -> str:
    """Wherever it stands, except in code, a path or an option."""
    name = re.escape(word)
    alone = rf"(?<![\w./\\])(?<!--)(?P<mark>`|_*){name}(?P=mark)(?![\w/\\(=]|\.\w)"

    def replace(use: re.Match[str]) -> str:
        return use[0] if use["mark"] is None else use["mark"] + MASK + use["mark"]

    return re.sub(f"{alone}|{_CODE.pattern}", replace, text, flags=re.IGNORECASE | re.DOTALL)


@functools.lru_cache(maxsize=16)
def _uncommon_names(names: tuple[str, ...]) -> list[str]:
    """Words so rare that an answer which holds one is far likelier to mean the tool."""
    words = {word.lower() for name in names for word in _words_in(name)}
    return sorted(word for word in words if _IN_USE <= _frequency(word) < _COMMON)


@functools.lru_cache(maxsize=16)
def _stems(names: tuple[str, ...]) -> set[str]:
    """Whatever is masked holds one of these."""
    own = (stem for name in names for stem in _words_in(name) | _model_ids(name))
    return {stem.casefold() for stem in (*_NAMES, *_ALSO_WORDS, *own)}


@functools.lru_cache(maxsize=16)
def _ordinary_names(names: tuple[str, ...]) -> list[str]:
    """The first word of each name: "falcon" of "acme/falcon-large", and not "large"."""
    first = (re.match(r"[^\W\d_]{3,}", part) for name in names for part in name.split("/"))
    return sorted({word[0].lower() for word in first if word and _frequency(word[0]) >= _IN_USE})


@functools.lru_cache(maxsize=16)
def _pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    """The more ordinary a word is, the more it must look like a name to be masked."""
    words = {word for name in names for word in _words_in(name)}
    in_any_case = {*_NAMES, *(form for name in names for form in _model_ids(name))}
    in_any_case |= _brands({*words, *_NAMES, *_ALSO_WORDS})
    with_a_capital, when_introduced = set(), set(_ALSO_WORDS)
    for word in words:
        if _frequency(word) >= _COMMON:
            when_introduced.add(word.capitalize())
        elif _frequency(word) >= _IN_USE:
            with_a_capital |= {word.capitalize(), word.upper()}
        else:
            in_any_case.add(word)
    name = "|".join(filter(None, [f"(?i:{_one_of(in_any_case)})", _one_of(with_a_capital)]))
    introduced = rf"(?P<introduction>{_INTRODUCTION})(?P<introduced>{_one_of(when_introduced)})"
    # An introduction leaves a longer name after it to be matched whole: "I am CursorAI".
    return re.compile(
        rf"{_WORD_START}(?:(?P<name>{name})|{introduced}(?![^\W\d_]))"
        rf"(?P<version>(?i:{_VERSION})){_WORD_END}"
    )


def _words_in(name: str) -> set[str]:
    """Of "acme/QuokkaAI-7b": acme, QuokkaAI and Quokka."""
    whole = re.findall(r"[^\W\d_]+", name)
    parts = [part for word in whole for part in re.split(_INNER_CAPITAL, word)]
    ending = re.compile(rf"(?<=....)(?:{'|'.join(_BRAND_ENDINGS)})$", re.IGNORECASE)
    stems = [ending.sub("", word) for word in whole if _frequency(word) < _IN_USE]
    return {word for word in (*whole, *parts, *stems) if len(word) >= 3}


def _model_ids(name: str) -> set[str]:
    """A name such as "acme/m-1" is no ordinary word, with or without its maker."""
    forms = {name, name.rsplit("/", 1)[-1]}
    with_letters = {form for form in forms if re.search(r"[^\W\d_]", form)}
    return {form for form in with_letters if not form.isalpha() and " " not in form}


def _brands(words: set[str]) -> set[str]:
    joined = {word + ending for word in words for ending in _BRAND_ENDINGS}
    return {brand for brand in joined if _frequency(brand) < _IN_USE}


def _frequency(word: str) -> float:
    from wordfreq import zipf_frequency  # slow to load, and most commands never mask

    return zipf_frequency(word, "en")


def _one_of(words: set[str]) -> str:
    return "|".join(re.escape(word) for word in sorted(words, key=len, reverse=True))
