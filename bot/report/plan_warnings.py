"""A plan's warnings, alike on the plan card and in the shell."""

from collections.abc import Iterator, Sequence

from bot.report.plan import departures
from trial import words
from trial.plan import Plan, concerns
from trial.plan.concerns import Concerns
from trial.plan.proposal import Proposal


def warnings(proposal: Proposal, found: Concerns, to_correct: str) -> list[str]:
    """`to_correct` says how to take a re-run's cases as they are now."""
    plan = proposal.plan
    return [
        *_of_rerun(proposal, to_correct),
        *departures(plan),
        *_of_cases(found),
        *_of_repositories(plan, found),
        *_of_assistant(proposal, found),
        *_of_judges(plan, found),
    ]


def of_gate(proposal: Proposal) -> Iterator[str]:
    if tools := concerns.like_assistant(proposal.plan):
        yield own_work(tools)
    if proposal.rubric_changed:
        yield _rubric_kept(proposal.plan)


def corrected_since(plan: Plan, edited: Sequence[int]) -> str:
    subject = "Case {} was" if len(edited) == 1 else "Cases {} were"
    return f"{subject.format(words.listing(edited))} corrected after trial {plan.same_as}"


def _rubric_kept(plan: Plan) -> str:
    return (
        f"The rubric {plan.rubric.name} has changed in the settings. Its marks and default prompt "
        f"stay as trial {plan.same_as} locked them; to try another prompt, set it on the tool."
    )


def own_work(tools: list[str]) -> str:
    return (
        f"The assistant is the model on trial ({words.listing(tools)}). Models tend to favour "
        "their own answers and to miss their own mistakes, so another would be worth more."
    )


def _of_rerun(proposal: Proposal, to_correct: str) -> Iterator[str]:
    plan, edited = proposal.plan, proposal.edited
    if edited and not plan.corrected:
        yield f"{corrected_since(plan, edited)}, and judges would see the old version. {to_correct}"
    if proposal.rubric_changed:
        yield _rubric_kept(plan)


def _of_cases(found: Concerns) -> Iterator[str]:
    if found.give_away:
        numbers = words.listing(found.give_away)
        yield f"The outcome stands word for word in the input of case {numbers}."
    if found.nearly_same:
        pairs = words.listing((f"{first} & {second}" for first, second in found.nearly_same), 5)
        yield f"Nearly the same: cases {pairs}."
    if found.set_uses:
        yield f"This set has been used {words.count(found.set_uses, 'time')} before."
    elif found.used_cases:
        yield f"Earlier trials have used {found.used_cases:,} of these cases."


def _of_repositories(plan: Plan, found: Concerns) -> Iterator[str]:
    if not found.repo_cases:
        return
    if outside := [tool.name for tool in plan.tools if not tool.gets_checkout]:
        unnamed = found.unnamed_file_cases
        harder = f", and in {unnamed:,} of them it does not name the file to fix" if unnamed else ""
        yield (
            f"{words.listing(outside)} cannot read the repository behind "
            f"{words.count(found.repo_cases, 'case')}. The log is all there is to go on{harder}."
        )
    if found.no_checkout:
        first_cause = next(iter(found.no_checkout.values()))
        yield (
            f"The code of case {words.listing(found.no_checkout, 5)} cannot be checked out here, "
            f"which would pause the trial. {first_cause}"
        )
    unapproved = [t.name for t in plan.tools if t.gets_checkout and not t.settings.get("edits")]
    if unapproved:
        yield (
            f"Edits by {words.listing(unapproved)} in the checkout are not approved, and will be "
            "judged so. To approve them, set edits = true on the tool."
        )


def _of_assistant(proposal: Proposal, found: Concerns) -> Iterator[str]:
    plan = proposal.plan
    if plan.assistant is None:
        return
    if found.like_assistant:
        yield own_work(found.like_assistant)
    if plan.sample == plan.size:
        more = f" This plan leaves out {words.count(proposal.left_out, 'case')}."
        yield (
            "The sample is the whole set, so the assistant saves people no work."
            f"{more if proposal.left_out else ''}"
        )
    all_checked = found.repo_cases == plan.size and all(t.gets_checkout for t in plan.tools)
    if plan.assistant.is_check and not all_checked:
        yield "Some answers get no test run. The assistant fails those, which widens the interval."


def _of_judges(plan: Plan, found: Concerns) -> Iterator[str]:
    if found.judges_joined < plan.judges:
        yield (
            f"Too few judges: each answer needs {plan.judges}, and {found.judges_joined} joined so "
            "far. Members join by sending /start to the bot in private."
        )
    elif plan.manual_tools and found.judges_joined == plan.judges:
        yield (
            "Whoever brings an answer knows its tool, and will have to judge it too. One more "
            "member would keep the scoring blind."
        )
