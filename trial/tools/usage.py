"""The tokens that a model's reply reports, and what they cost."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from trial.tools.base import ToolSettings, Usage
from trial.tools.fields import as_count, dig

# Only their makers serve these, so the price holds behind any gateway. An open model on a
# team's own server must not get the price of someone else's hosting.
_CLOSED_MODEL = re.compile(r"claude|gemini|grok|gpt-\d|o\d|codex|chatgpt")


def anthropic_tokens(usage: Any) -> Usage:
    """`input_tokens` leaves out what went to or came from the prompt cache."""
    fresh = _count(usage, "input_tokens")
    cached = _count(usage, "cache_read_input_tokens") or 0
    writes = _count(usage, "cache_creation_input_tokens") or 0
    sent = None if fresh is None else as_count(fresh + cached + writes)
    for_an_hour = _count(usage, "cache_creation", "ephemeral_1h_input_tokens") or 0
    output = _count(usage, "output_tokens")
    return Usage((), sent, cached, output, cache_writes=writes, hour_cache_writes=for_an_hour)


def openai_tokens(usage: Any, sent: str = "prompt", made: str = "completion") -> Usage:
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
    writes = _count(details, "cache_write_tokens") or 0
    return Usage((), prompt, cached, output, cache_writes=writes)


def gemini_tokens(usage: Any) -> Usage:
    """It leaves out a count that is zero."""
    made = (_count(usage, key) or 0 for key in ("candidatesTokenCount", "thoughtsTokenCount"))
    cached = _count(usage, "cachedContentTokenCount") or 0
    return Usage((), _count(usage, "promptTokenCount"), cached, as_count(sum(made)))


def _count(usage: Any, *keys: str) -> int | None:
    return as_count(dig(usage, *keys))


def priced(used: Usage, url: str, settings: ToolSettings) -> Usage:
    """One call's usage with its cost, unless the tool has named that itself.

    The first call loads the catalogue, so it belongs in a thread.
    """
    sent, model = used.input_tokens, used.served_model or settings.model or ""
    used = replace(used, cached_tokens=None if sent is None else min(used.cached_tokens or 0, sent))
    if used.cost is not None:
        return used
    if settings.input_price is not None or settings.output_price is not None:
        return replace(used, cost=_at_own_prices(used, model, url, settings))
    return replace(used, cost=_in_catalogue(used, model, url)) if settings.in_dollars else used


def _at_own_prices(used: Usage, model: str, url: str, settings: ToolSettings) -> float | None:
    input_price, output_price = settings.input_price or 0, settings.output_price or 0
    if (input_price and used.input_tokens is None) or (output_price and used.output_tokens is None):
        return None
    sent, cached = used.input_tokens or 0, used.cached_tokens or 0
    input_cost = sent * input_price
    if settings.cached_price is not None:
        input_cost = (sent - cached) * input_price + cached * settings.cached_price
    elif cached or used.cache_writes:  # the cache changes it by as much as in the catalogue
        with_cache = _in_catalogue(replace(used, output_tokens=0), model, url)
        without = _in_catalogue(Usage((), used.input_tokens, 0, 0), model, url)
        input_cost *= with_cache / without if with_cache is not None and without else 1
    return (input_cost + (used.output_tokens or 0) * output_price) / 1e6


def _in_catalogue(used: Usage, model: str, url: str) -> float | None:
    if used.input_tokens is None or used.output_tokens is None or not model:
        return None
    import genai_prices  # it takes half a second, which most commands can do without

    tokens = genai_prices.Usage(
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
        cache_read_tokens=used.cached_tokens,
        cache_write_tokens=used.cache_writes,
        cache_write_1h_tokens=used.hour_cache_writes,
    )
    with suppress(LookupError, ValueError):
        return float(genai_prices.calc_price(tokens, model, provider_api_url=url).total_price)
    if _CLOSED_MODEL.match(name := model.rpartition("/")[2].lower()):
        with suppress(LookupError, ValueError):
            return float(genai_prices.calc_price(tokens, name).total_price)
    return None
