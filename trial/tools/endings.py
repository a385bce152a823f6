"""What a reply's ending says about it, and which part of it is reasoning, alike for every kind."""

import re
from collections.abc import Mapping
from dataclasses import replace

from trial.tools import failures
from trial.tools.base import Reply, ToolError, Usage
from trial.tools.fields import paragraphs

_CUT_OFF = {"length", "max_tokens", "model_length", "model_context_window_exceeded", "pause_turn"}
_REFUSED = {"content_filter", "refusal", "safety", "prohibited_content", "guardrail_intervened"}
_ABORTED = {"abort", "aborted", "cancelled", "error", "insufficient_system_resource"}
_CACHE_STATUS = ("x-openrouter-cache-status", "cf-aig-cache-status", "x-cache")
_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|\d+")


def concluded(reply: Reply, sent: str) -> Reply:
    """The reply as judges get it. Raises ToolError if the server, not the model, ended it."""
    ending = (reply.finish_reason or "").lower()
    answer, thought = split_reasoning(reply.text, sent)
    reply = replace(
        reply,
        text=answer,
        reasoning=paragraphs(reply.reasoning or "", thought) or None,
        cut_off=reply.cut_off or ending in _CUT_OFF or (ending in _REFUSED and bool(answer)),
        refused=reply.refused or ending in _REFUSED,
    )
    if ending in _ABORTED:
        raise failures.ABORTED.error(f"It ended with “{reply.finish_reason}”.").after(reply)
    # A model that chooses to say nothing still spends a token on stopping.
    is_blank = not (reply.text or reply.actions or reply.reasoning or reply.refused)
    if is_blank and reply.usage.output_tokens == 0:
        raise failures.BLANK.error().after(reply)
    return reply


def false_reply(used: Usage, sent: str, headers: Mapping[str, str]) -> ToolError | None:
    """The fault, if a reply shows signs that the model did not make it from what was sent."""
    statuses = (headers.get(name, "").upper() for name in _CACHE_STATUS)
    if "x-litellm-cache-key" in headers or any(status.startswith("HIT") for status in statuses):
        return failures.CACHED.error("Its headers say so.")
    if used.input_tokens == used.output_tokens == 0:
        return failures.CACHED.error("It counts no tokens, in or out.")
    if _looks_cut(sent, used.input_tokens):
        read = f"It read {used.input_tokens:,} tokens of {len(sent):,} characters."
        return failures.PROMPT_CUT.error(read)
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


_TAG_PAIRS = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought", "<channel|>"),
)
_CHANNEL = "<|channel|>"
_CHANNEL_HEADER = re.compile(
    r"(?:<\|start\|>assistant)?<\|channel\|>(\w{1,20})[^\n]{0,200}?<\|message\|>"
)
_CHANNEL_END = re.compile(r"<\|(?:end|return|call)\|>")
# What is left of the channel markers when a server drops special tokens.
_BARE_OPENING, _BARE_FINAL = "analysis", "assistantfinal"


def split_reasoning(content: str, sent: str) -> tuple[str, str]:
    """Give the answer and the reasoning. `sent` is the case, whose tags an answer may quote."""
    content, thought = _split_channels(content.strip(), sent)
    thoughts = [thought]
    for opening, closing in _TAG_PAIRS:
        if opening in content or closing in content:
            content, thought = _split_tags(content, opening, closing, quotable=closing in sent)
            thoughts.append(thought)
    return content.strip(), paragraphs(*thoughts)


def _split_channels(content: str, sent: str) -> tuple[str, str]:
    if content.startswith(_BARE_OPENING) and _BARE_FINAL in content:
        thought, _, answer = content.removeprefix(_BARE_OPENING).partition(_BARE_FINAL)
        return answer, thought
    if _CHANNEL not in content:
        return content, ""
    start, *rest = _CHANNEL_HEADER.split(content)
    if start and (_CHANNEL in sent or not start.endswith("<|end|>")):
        return content, ""  # it speaks of the markers, and does not use them
    answers, thoughts = list[str](), [start]
    for channel, message in zip(rest[::2], rest[1::2], strict=True):
        (thoughts if channel == "analysis" else answers).append(message)
    return _CHANNEL_END.sub("", paragraphs(*answers)), _CHANNEL_END.sub("", paragraphs(*thoughts))


def _split_tags(content: str, opening: str, closing: str, *, quotable: bool) -> tuple[str, str]:
    pieces = re.split(f"({re.escape(opening)}|{re.escape(closing)})", content.lstrip())
    if pieces[1] == closing and not quotable:
        pieces = ["", opening, *pieces]  # some chat templates put the opening tag in the prompt
    leads = pieces[:2] == ["", opening]
    if quotable and not leads:
        return content, ""

    answer: list[str] = []
    thoughts: list[str] = []
    block: list[str] = []  # since the outermost tag that is still open
    depth = 0
    for piece in pieces:
        if piece == opening and not (quotable and thoughts):
            depth += 1
        (block if depth else answer).append(piece)
        if piece == closing and depth:
            depth -= 1
            if not depth:
                thoughts.append("".join(each for each in block if each not in (opening, closing)))
                block = []
    unclosed = "".join(block)
    if leads and not thoughts:
        # The reasoning used up the output limit, or it only mentioned the opening tag.
        thought, _, said = unclosed.removeprefix(opening).partition(closing)
        return said, thought
    return "".join(answer) + unclosed, paragraphs(*thoughts)
