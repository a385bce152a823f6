"""The tokens that a model's reply reports, and what they cost."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from trial.tools.base import ToolSettings, Usage
from trial.tools.fields import as_count, dig

# Only their makers serve these, so the price holds behind any gateway. An open model on a
# team's own server must not get the price of someone else's hosting.
_CLOSED_MODEL = re.compile(r"claude|gemini|grok|gpt-\d|o\d|codex|chatgpt")


@dataclass(frozen=True)
class Tokens:
    input: int | None = None
    output: int | None = None  # with the reasoning
    cached: int = 0  # these three are among the input
    cache_writes: int = 0
    hour_cache_writes: int = 0  # among the writes, and dearer


def anthropic_tokens(usage: Any) -> Tokens:
    """`input_tokens` leaves out what went to or came from the prompt cache."""
    fresh = _count(usage, "input_tokens")
    cached = _count(usage, "cache_read_input_tokens") or 0
    writes = _count(usage, "cache_creation_input_tokens") or 0
    return Tokens(
        input=None if fresh is None else as_count(fresh + cached + writes),
        output=_count(usage, "output_tokens"),
        cached=cached,
        cache_writes=writes,
        hour_cache_writes=_count(usage, "cache_creation", "ephemeral_1h_input_tokens") or 0,
    )


def openai_tokens(usage: Any, sent: str = "prompt", made: str = "completion") -> Tokens:
    """OpenAI counts reasoning inside the completion; xAI and Gemini bill it on top."""
    prompt, output = _count(usage, f"{sent}_tokens"), _count(usage, f"{made}_tokens")
    total = _count(usage, "total_tokens") or 0
    reasoning = _count(usage, f"{made}_tokens_details", "reasoning_tokens") or 0
    if prompt is not None and output is not None and total > prompt + output:
        output = total - prompt
    elif output is not None and reasoning > output:
        output = as_count(output + reasoning)
    details = dig(usage, f"{sent}_tokens_details")
    cached = _count(details, "cached_tokens") or _count(usage, "prompt_cache_hit_tokens") or 0
    return Tokens(prompt, output, cached, _count(details, "cache_write_tokens") or 0)


def gemini_tokens(usage: Any) -> Tokens:
    """It leaves out a count that is zero."""
    if (prompt := _count(usage, "promptTokenCount")) is None:
        return Tokens()
    made = (_count(usage, key) or 0 for key in ("candidatesTokenCount", "thoughtsTokenCount"))
    return Tokens(prompt, as_count(sum(made)), _count(usage, "cachedContentTokenCount") or 0)


def _count(usage: Any, *keys: str) -> int | None:
    return as_count(dig(usage, *keys))


def priced(tokens: Tokens, said: Usage, url: str, settings: ToolSettings) -> Usage:
    """One call's usage, given the model and any cost that the tool has `said`.

    The first call loads the catalogue, so it belongs in a thread.
    """
    cost, name = None, said.served_model or settings.model or ""
    if said.cost is not None:
        cost = said.cost
    elif settings.input_price is not None or settings.output_price is not None:
        cost = _at_own_prices(tokens, name, url, settings)
    elif settings.in_dollars:
        cost = _in_catalogue(tokens, name, url)
    cached = None if tokens.input is None else min(tokens.cached, tokens.input)
    return Usage(said.served_models, tokens.input, cached, tokens.output, cost)


def _at_own_prices(tokens: Tokens, model: str, url: str, settings: ToolSettings) -> float | None:
    input_price, output_price = settings.input_price or 0, settings.output_price or 0
    if (input_price and tokens.input is None) or (output_price and tokens.output is None):
        return None
    sent = tokens.input or 0
    cached = min(tokens.cached, sent)
    if settings.cached_price is not None:
        input_cost = (sent - cached) * input_price + cached * settings.cached_price
    else:
        input_cost = sent * input_price * _cache_factor(tokens, model, url)
    return (input_cost + (tokens.output or 0) * output_price) / 1e6


def _cache_factor(tokens: Tokens, model: str, url: str) -> float:
    """By how much the prompt cache changes the input's price in the catalogue."""
    if not (tokens.cached or tokens.cache_writes):
        return 1
    with_cache = _in_catalogue(replace(tokens, output=0), model, url)
    without = _in_catalogue(Tokens(tokens.input, 0), model, url)
    return with_cache / without if with_cache is not None and without else 1


def _in_catalogue(tokens: Tokens, model: str, url: str) -> float | None:
    if tokens.input is None or tokens.output is None or not model:
        return None
    import genai_prices  # it takes half a second, which most commands can do without

    used = genai_prices.Usage(
        input_tokens=tokens.input,
        output_tokens=tokens.output,
        cache_read_tokens=tokens.cached,
        cache_write_tokens=tokens.cache_writes,
        cache_write_1h_tokens=tokens.hour_cache_writes,
    )
    with suppress(LookupError, ValueError):
        return float(genai_prices.calc_price(used, model, provider_api_url=url).total_price)
    if _CLOSED_MODEL.match(name := model.rpartition("/")[2].lower()):
        with suppress(LookupError, ValueError):
            return float(genai_prices.calc_price(used, name).total_price)
    return None
