import pytest

from trial.tools.base import UNCOUNTED, Usage
from trial.tools.usage import anthropic_tokens, priced

TOKENS = {"input_tokens": 20_000, "cached_tokens": 18_000, "output_tokens": 300}
LOCAL = "http://127.0.0.1:9/v1"


@pytest.mark.parametrize(
    ("model", "keys", "millionths"),
    [
        ("gpt-5", {}, 2000 * 1.25 + 18_000 * 0.125 + 300 * 10),
        ("openai/gpt-5", {}, 7750),
        ("gpt-oss-20b", {}, None),
        ("our-own", {}, None),
        ("our-own", {"input_price": 2, "output_price": 4}, 20_000 * 2 + 300 * 4),
        ("our-own", {"input_price": 2, "cached_price": 1, "output_price": 4}, 4000 + 18_000 + 1200),
        ("gpt-5", {"input_price": 2, "output_price": 4}, 4000 + 18_000 * 0.2 + 1200),
        ("gpt-5", {"input_price": 0, "output_price": 0}, 0),
    ],
)
def test_the_settings_prices_win_and_an_unknown_one_is_none(configure, model, keys, millionths):
    cost = priced(Usage((model,), **TOKENS), LOCAL, configure("openai", **keys)).cost

    assert cost == (None if millionths is None else pytest.approx(millionths / 1e6))


def test_the_catalogues_dollars_never_pass_for_another_currency(configure):
    assert (
        priced(Usage(("gpt-5",), **TOKENS), LOCAL, configure("openai").priced_in("EUR")).cost
        is None
    )


def test_a_write_to_the_cache_costs_more_than_new_input(configure):
    used = {"input_tokens": 0, "cache_creation_input_tokens": 100_000, "output_tokens": 0}

    usage = priced(anthropic_tokens(used), LOCAL, configure("anthropic", model="claude-opus-4-5"))

    assert usage.cost == pytest.approx(0.1 * 5 * 1.25)


def test_a_call_that_broke_off_hides_neither_the_others_nor_that_their_cost_is_unknown():
    priced_call, unpriced = Usage(("a",), 9, 0, 1, 0.5), Usage(("b",), uncounted_calls=1)

    assert Usage.total([priced_call, UNCOUNTED]) == Usage(("a",), 9, 0, 1, 0.5, uncounted_calls=1)
    assert Usage.total([priced_call, unpriced]) == Usage(("a", "b"), uncounted_calls=1)


async def test_a_plain_tool_is_priced_too(ask, server):
    used = {"prompt_tokens": 1000, "completion_tokens": 100}
    server.respond(
        json={"model": "gpt-5", "choices": [{"message": {"content": "A"}}], "usage": used}
    )

    assert (await ask("openai")).usage.cost == pytest.approx(0.00225)
