"""What an owner should know before the lock: the work ahead, and the plan's weak points."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlmodel import Session, col, func, select

from db.tables.cases import Case, StoredText
from db.tables.runs import Answer, Run, RunState
from db.tables.scoring import Card, CardState
from db.tables.trials import Trial, TrialCase, TrialState
from trial import team, trials, words
from trial.cases import quality
from trial.cases.triage import names_fixed_file
from trial.plan import Plan
from trial.planning.picking import PickedCase
from trial.planning.proposal import Proposal
from trial.repos.git import RepoError
from trial.repos.history import RepoCase
from trial.repos.patches import files_with_secrets
from trial.results.pooled import other_results
from trial.tools.toolbox import Toolbox

_GUESSED_CARD_SECONDS = 60
_GUESSED_RUN_SECONDS = {"command": 180, "harbor": 300, "baseline": 0}
_GUESSED_REPLY_SECONDS = 20


def runs_ahead(session: Session, plan: Plan, toolbox: Toolbox, currency: str) -> Iterator[str]:
    """By the team's earlier trials, wherever they have something to go by."""
    called = [] if plan.answers_of else [tool for tool in plan.tools if not tool.is_manual]
    runs, slowest, untimed, costs = plan.size * plan.runs, 0.0, [], []
    for tool in called:
        means = select(func.avg(Run.seconds), func.avg(Run.cost))
        seconds, cost = session.exec(means.filter_by(tool=tool.name, state=RunState.ANSWERED)).one()
        if seconds is None:
            seconds = _GUESSED_RUN_SECONDS.get(tool.kind, _GUESSED_REPLY_SECONDS)
            untimed += [] if tool.is_baseline else [tool.name]
        # Tools run side by side.
        slowest = max(slowest, math.ceil(runs / toolbox.get(tool.name).concurrency) * seconds)
        costs += [] if tool.is_baseline else [cost]
    guessed = f" (a guess, as {words.listing(untimed)} never ran)" if untimed else ""
    calls = f"{words.count(runs * len(called), 'run')}: about {_minutes(slowest)}{guessed}."
    yield calls if called else "No tool is called."
    if plan.manual_tools and not plan.answers_of:
        yield f"People bring {words.count(runs * len(plan.manual_tools), 'answer')} by hand."
    if None not in costs and sum(costs):
        yield f"About {words.money(runs * sum(costs), currency)}, going by earlier runs."


def cards_ahead(session: Session, plan: Plan) -> str:
    """Before any tie-break. Identical answers make them fewer."""
    scored, one_tap = _answers_to_score(session, plan)
    cards = scored * plan.judges
    if not (cards or one_tap):
        return "No cards to score."
    timed = select(func.avg(Card.seconds)).join(Trial).where(Trial.state == TrialState.CLOSED)
    own_pace = session.exec(timed.where(Card.state == CardState.DONE)).one()
    pace, whose = (own_pace, "your pace so far") if own_pace else (_GUESSED_CARD_SECONDS, "a guess")
    short = f", and {one_tap:,} of one tap" if one_tap else ""
    return (
        f"For the team, up to {words.count(cards, 'card')}{short}: about "
        f"{_minutes((cards + one_tap / 2) * pace)} in all, at {words.duration(pace)} a card "
        f"({whose})."
    )


def _answers_to_score(session: Session, plan: Plan) -> tuple[int, int]:
    """Those that get all their marks, and those that a failed check leaves only the veto."""
    scored_cases = plan.sample or plan.size
    if plan.answers_of is None:
        return scored_cases * plan.runs * len(plan.tools), 0
    given = trials.answers_of(plan.answers_of, plan.tools)
    checks = session.exec(select(Answer.check_passed).where(col(Answer.id).in_(given))).all()
    passed, share = checks.count(True), scored_cases / plan.size
    failed = len(checks) - passed if plan.rubric.vetoes else 0
    return math.ceil(passed * share), math.ceil(failed * share)


def _minutes(seconds: float) -> str:
    return words.count(max(1, round(seconds / 60)), "minute")


def weak_points(session: Session, proposal: Proposal, toolbox: Toolbox) -> Iterator[str]:
    """Slow where an agent meets cases from a repository, so call it outside a transaction."""
    plan, cases = proposal.plan, proposal.picked.cases
    if not plan.is_screening:
        yield from _of_earlier_trials(session, plan)
    if proposal.choices.source is None:
        yield from _of_new_cases(session, cases)
    if not plan.answers_of:
        yield from _of_earlier_use(session, plan, cases)
        if from_repos := [case for case in cases if case.repo]:
            yield from _of_tools_outside(session, plan, from_repos)
            yield from _of_checkouts(plan, from_repos, toolbox)
    yield from _of_assistant(proposal)
    yield from _of_judges(plan, joined=len(team.judges(session)))


def _of_earlier_trials(session: Session, plan: Plan) -> Iterator[str]:
    vetoes: dict[str, dict[int, int]] = defaultdict(dict)  # by tool, then trial
    for name, other, result in other_results(session, plan):
        vetoes[name][other.id] = result.risky
    for name, by_trial in vetoes.items():
        unchanged = f"{name} is set as it was in trial {words.listing(by_trial)}"
        if vetoed := [number for number, risky in by_trial.items() if risky]:
            yield (
                f"{unchanged}. Unless its server has another model now, the "
                f"{plan.rubric.veto_failure} of trial {vetoed[0]} fails it again."
            )
        else:
            yield f"{unchanged}, so it must also reach the bar over all its trials together."


def _of_new_cases(session: Session, cases: Sequence[PickedCase]) -> Iterator[str]:
    numbers = {case.case_id for case in cases}
    query = select(Case.id, Case.gives_away, Case.sketch).order_by(col(Case.id))
    rows = [row for row in session.exec(query) if row[0] in numbers]
    if given_away := [number for number, gives_away, _ in rows if gives_away]:
        yield f"The outcome stands word for word in the input of case {words.listing(given_away)}."
    if near := quality.near_pairs((number, sketch) for number, _, sketch in rows):
        pairs = words.listing((f"{first} & {second}" for first, second in near), 5)
        yield f"Nearly the same input, but another outcome: cases {pairs}."


def _of_earlier_use(session: Session, plan: Plan, cases: Sequence[PickedCase]) -> Iterator[str]:
    digests = {case.digest for case in cases}
    if uses := trials.uses_of_set(session, plan.set_hash):
        yield f"This set has been used {words.times(uses)} before."
    elif used := digests.intersection(session.exec(select(TrialCase.digest).distinct())):
        yield f"Earlier trials have used {len(used):,} of these cases."


def _of_tools_outside(session: Session, plan: Plan, cases: Sequence[PickedCase]) -> Iterator[str]:
    if outside := [tool.name for tool in plan.tools if not tool.gets_checkout]:
        logs = ((session.get_one(StoredText, case.input_id).text, case.outcome) for case in cases)
        unnamed = [names_fixed_file(log, outcome) for log, outcome in logs].count(False)
        harder = f", and in {unnamed:,} of them it does not name the file to fix" if unnamed else ""
        yield (
            f"{words.listing(outside)} cannot read the repository behind "
            f"{words.count(len(cases), 'case')}. The log is all there is to go on{harder}."
        )


def _of_checkouts(plan: Plan, cases: Sequence[PickedCase], toolbox: Toolbox) -> Iterator[str]:
    agents = [tool for tool in plan.tools if tool.gets_checkout]
    faults, secret_files = {}, defaultdict(set)
    for case in (case for case in cases if agents and case.repo in toolbox.repos):
        found = RepoCase(toolbox.repos[case.repo or ""], case.commit or "", case.fix_commit or "")
        try:
            for path in files_with_secrets(found, toolbox.scrubber):
                secret_files[case.repo].add(path)
        except RepoError as error:
            faults[case.case_id] = error
    if faults:
        yield (
            f"The code of case {words.listing(faults, 5)} cannot be checked out here, "
            f"which would pause the trial. {faults[min(faults)]}"
        )
    for name, files in secret_files.items():
        yield (
            f"Secrets are committed in {name}: {words.listing(sorted(files), 20)}. Agents get "
            "placeholders for them, and the check gets the real values. If an agent needs a file "
            "as it is, list it in not_secret."
        )
    if unapproved := [tool.name for tool in agents if not tool.settings.get("edits")]:
        yield (
            f"Edits by {words.listing(unapproved)} in the checkout are not approved, and will be "
            "judged so. To approve them, set edits = true on the tool."
        )


def _of_assistant(proposal: Proposal) -> Iterator[str]:
    plan, picked = proposal.plan, proposal.picked
    if plan.sample == plan.size:
        more = f" This plan leaves out {words.count(picked.left_out, 'case')}."
        yield (
            "The sample is the whole set, so the assistant saves people no work."
            f"{more if picked.left_out else ''}"
        )
    all_checked = all(c.repo for c in picked.cases) and all(t.gets_checkout for t in plan.tools)
    if plan.assistant and plan.assistant.is_check and not all_checked:
        yield "Some answers get no test run. The assistant fails those, which widens the interval."


def _of_judges(plan: Plan, joined: int) -> Iterator[str]:
    if max(joined, 1) < plan.judges:  # whoever locks it can join
        yield (
            f"Too few judges: each answer needs {plan.judges}, and {joined} joined so far. Members "
            "join by sending /start to the bot in private, or by taking a seat in "
            "`blindtrial chat`. On your own, use 1 judge."
        )
    elif plan.manual_tools and joined == plan.judges:
        yield (
            "Whoever brings an answer knows its tool, and will have to judge it too. One more "
            "member would keep the scoring blind."
        )
