"""What a reply's ending and token counts say about it, alike for every kind."""

import re
from dataclasses import replace

from trial.tools import failures
from trial.tools.base import Reply, ToolError
from trial.tools.fields import paragraphs
from trial.tools.reasoning import split_reasoning
from trial.tools.usage import Tokens

_CUT_OFF = {"length", "max_tokens", "model_length", "model_context_window_exceeded", "pause_turn"}
_REFUSED = {"content_filter", "refusal", "safety", "prohibited_content", "guardrail_intervened"}
_ABORTED = {"abort", "aborted", "cancelled", "error", "insufficient_system_resource"}

_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")


def concluded(reply: Reply, sent: str) -> Reply:
    """The reply as judges get it. Raises ToolError if the server, not the model, ended it."""
    ending, usage = (reply.finish_reason or "").lower(), reply.usage
    answer, thought = split_reasoning(reply.text, sent)
    reply = replace(
        reply,
        text=answer,
        reasoning=paragraphs(reply.reasoning or "", thought) or None,
        cut_off=reply.cut_off or ending in _CUT_OFF or (ending in _REFUSED and bool(answer)),
        refused=reply.refused or ending in _REFUSED,
    )
    if ending in _ABORTED:
        error = failures.ABORTED.error(f"It ended with “{reply.finish_reason}”.")
        raise replace(error, writes=reply.actions, usage=usage)
    # A model that chooses to say nothing still spends a token on stopping.
    is_blank = not (reply.text or reply.actions or reply.reasoning or reply.refused)
    if is_blank and usage.output_tokens == 0:
        raise replace(failures.BLANK.error(), usage=usage)
    return reply


def false_reply(tokens: Tokens, sent: str, from_a_cache: bool) -> ToolError | None:
    """The fault, if a reply shows signs that the model did not make it from what was sent."""
    if from_a_cache:
        return failures.CACHED.error("Its headers say so.")
    if tokens.input == tokens.output == 0:
        return failures.CACHED.error("It counts no tokens, in or out.")
    if _looks_cut(sent, tokens.input):
        return failures.PROMPT_CUT.error(
            f"It read {tokens.input:,} tokens of {len(sent):,} characters."
        )
    return None


def _looks_cut(sent: str, input_tokens: int | None) -> bool:
    """Whether the server counted far too few tokens for the text.

    A word or a number takes at least one token, however well spaces and rules compress. The
    margin keeps a tokenizer that joins some words from raising a false alarm.
    """
    if not input_tokens or len(sent) < 3 * input_tokens:
        return False
    too_many = (input_tokens + 100) * 4 // 3
    _, counted = _WORD_OR_NUMBER.subn("", sent, count=too_many)
    return counted == too_many
