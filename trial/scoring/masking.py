"""Hiding the names that would tell a judge whose answer this is."""

import functools
import re
from collections.abc import Iterable

MASK = "[name]"

# Masked in every trial, whichever tools it holds: a mask that only some got would be a tell.
_NAMES = (
    *("openai", "chatgpt", "gpt", "codex", "anthropic", "claude", "gemini", "gemma", "deepmind"),
    *("llama", "codellama", "ollama", "mistral", "mixtral", "codestral", "deepseek", "qwen"),
    *("smollm", "hugging ?face", "copilot", "xai", "openrouter", "kimi", "meta ai"),
)
# Everyday words too, so masked only where an answer introduces itself.
_ALSO_WORDS = (
    "Google",
    "Meta",
    "Microsoft",
    "Amazon",
    "Alibaba",
    "Cohere",
    "Grok",
    "Phi",
    "Cursor",
)
_INTRODUCTION = (
    r"(?:I am|I['’]m|[Aa]s|my name is|(?:built|created|developed|made|trained) (?:by|at))"
)
_EDITION = r"sonnet|opus|haiku|mini|nano|pro|flash|turbo|instruct|coder|large|small|ai"
_TAIL = rf"(?:-?v?\d[\w.]*\b| \d(?:\.\d+)?o?\b|[- ](?:{_EDITION})\b){{0,5}}"
_COMMON, _IN_USE = 3.0, 2.0  # Zipf frequencies: once in a million words, and in ten million


def mask(text: str, names: Iterable[str], case: str) -> str:
    """Mask vendors and `names` as whole words, but no ordinary word and none that `case` holds."""

    @functools.cache
    def held(name: str) -> bool:
        return bool(re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", case, re.IGNORECASE))

    def replace(match: re.Match[str]) -> str:
        name = match["name"] or match["introduced"]
        if held(name.casefold()):
            return match[0]
        kept = "".join(f" {word}" for word in match["tail"].split(" ")[1:] if held(word))
        return (match["opening"] or "") + MASK + kept

    return _pattern(tuple(names)).sub(replace, text)


@functools.lru_cache(maxsize=16)
def _pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    from wordfreq import zipf_frequency

    any_case, introduced = set(_NAMES), set(_ALSO_WORDS)
    capitalised: set[str] = set()
    for name in names:
        parts = re.findall(r"[^\W\d_]{3,}", name)
        if not name.isalpha() and re.search(r"[^\W\d_]", name) and " " not in name:
            any_case |= {re.escape(name), re.escape(name.rsplit("/", 1)[-1])} - {"", *parts}
        for part in parts:
            frequency = zipf_frequency(part, "en")
            if frequency < _IN_USE:
                any_case.add(part)
            else:
                (introduced if frequency >= _COMMON else capitalised).add(part.capitalize())
    plain = "|".join([f"(?i:{_longest_first(any_case)})", *capitalised])
    return re.compile(
        rf"(?<![^\W_])(?:(?P<name>{plain})"
        rf"|(?P<opening>{_INTRODUCTION} )(?P<introduced>{_longest_first(introduced)}))"
        rf"(?P<tail>(?i:{_TAIL}))(?![^\W_])"
    )


def _longest_first(choices: set[str]) -> str:
    return "|".join(sorted(choices, key=len, reverse=True))
