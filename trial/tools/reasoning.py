"""Take a model's reasoning out of its answer, where the server left it in."""

import re

from trial.tools.fields import paragraphs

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
