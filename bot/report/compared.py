"""Two trials side by side, in words."""

import json
from collections.abc import Iterator
from difflib import SequenceMatcher

from bot.report import decision, details
from bot.report.details import case_names
from bot.report.document import Section, section
from trial import words
from trial.results.comparison import Comparison, ToolComparison, by_bucket
from trial.text import excerpts

_SHORT_VALUE = 100  # characters; a longer setting is shown by the passages that changed
_PASSAGES_SHOWN = 6
_CONTEXT_WORDS = 4
_PASSAGE = 300  # characters


def compared(comparison: Comparison, most_cases: int) -> list[Section]:
    first, second = comparison.trials
    heading = f"Trial {first} → trial {second}"
    left_out = [
        f"{name} is only in trial {trial}, so it is not compared."
        for name, trial in comparison.unpaired.items()
    ]
    parts = [section(heading, *map(_headline, comparison.tools), *left_out)]
    if comparison.edited:
        title = "⚠️ Cases whose outcome or bucket changed between the trials"
        parts.append(section(title, *case_names(comparison.edited, most_cases)))
    for each in comparison.tools:
        name, pairing = _name(each), each.pairing
        parts.append(section(name, *_figures(each), *_buckets(each)))
        for title, cases in (("Broken", pairing.broken), ("Fixed", pairing.fixed)):
            if cases:
                listed = case_names(cases, most_cases)
                parts.append(section(f"{title} in {name}", *listed, folded=True))
        changes = [line for key, change in each.changes.items() for line in _change(key, change)]
        parts.append(section(f"What changed in {name}", *(changes or ["None of its settings."])))
    return parts


def _name(tool: ToolComparison) -> str:
    return " → ".join(dict.fromkeys(side.tool.name for side in (tool.before, tool.after)))


def _headline(tool: ToolComparison) -> str:
    pairing = tool.pairing
    fixed, broken = len(pairing.fixed), len(pairing.broken)
    if not pairing.paired:
        return f"{_name(tool)}: no case was scored in both trials."
    if pairing.beyond_noise:
        verdict = f"{'better' if fixed > broken else 'worse'}, by more than noise"
    else:
        verdict = "the difference is within noise" if fixed or broken else "no case changed"
    rates = f"{words.rate(pairing.before)} → {words.rate(pairing.after)}"
    warning = (
        f" ⚠️ Now {decision.vetoed(tool.after)}." if tool.after.risky > tool.before.risky else ""
    )
    return f"{_name(tool)}: {verdict}, {rates}.{warning}"


def _figures(tool: ToolComparison) -> Iterator[str]:
    before, after, pairing = tool.before, tool.after, tool.pairing
    yield f"Verdict: {decision.verdict(before)} → {decision.verdict(after)}"
    if before.flags or after.flags:
        counts = " → ".join(map(details.veto_count, (before, after)))
        yield f"{details.vetoes_label(after)}: {counts}"
    if before.checks and after.checks:
        yield f"Tests pass: {words.rate(before.checks.passed)} → {words.rate(after.checks.passed)}"
    yield (
        f"Fixed {len(pairing.fixed):,} · Broken {len(pairing.broken):,} · "
        f"Unchanged {pairing.unchanged:,} ({words.p_value(pairing.p_value)}, exact McNemar test)"
    )
    if tool.left_out:
        graded = "the tests checked" if after.plan.is_screening else "people scored"
        yield (
            f"That covers the {words.count(len(pairing.paired), 'case')} that {graded} in "
            f"both trials, and leaves out {tool.left_out:,}."
        )
    if before.assisted or after.assisted:
        yield (
            f"Over all cases, the trials gave {decision.rate(before)} → {decision.rate(after)}. "
            "The assistant’s marks play no part in what counts as fixed or broken."
        )


def _buckets(tool: ToolComparison) -> Iterator[str]:
    for key, pairing in by_bucket(tool.pairing, tool.after.plan.rubric).items():
        if pairing.paired:
            yield (
                f"{tool.after.plan.rubric.buckets[key].label}: {len(pairing.fixed):,} fixed, "
                f"{len(pairing.broken):,} broken, {pairing.unchanged:,} unchanged"
            )


def _change(key: str, change: tuple[object, object]) -> Iterator[str]:
    before, after = map(_as_text, change)
    if before.split() == after.split():
        yield f"{key}: only its spacing"
    elif max(len(before), len(after)) <= _SHORT_VALUE:
        yield f"{key}: {' '.join(before.split())} → {' '.join(after.split())}"
    else:
        passages = list(_changed_passages(before.split(), after.split()))
        yield from (f"{key}: {passage}" for passage in passages[:_PASSAGES_SHOWN])
        if more := len(passages[_PASSAGES_SHOWN:]):
            yield f"{key}: {words.count(more, 'more change')}. The dossiers hold both in full."


def _changed_passages(before: list[str], after: list[str]) -> Iterator[str]:
    for group in SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT_WORDS):
        _, old_start, _, new_start, _ = group[0]
        _, _, old_end, _, new_end = group[-1]
        yield f"{_passage(before, old_start, old_end)} → {_passage(after, new_start, new_end)}"


def _passage(text: list[str], start: int, end: int) -> str:
    shown = excerpts.both_ends(" ".join(text[start:end]), _PASSAGE)
    return f"“{'…' if start else ''}{shown}{'…' if end < len(text) else ''}”"


def _as_text(value: object) -> str:
    if value is None:
        return "not set"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
