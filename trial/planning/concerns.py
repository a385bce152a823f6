"""What an owner should know before the lock: the work ahead, and the plan's weak points."""

import math
from collections import defaultdict
from dataclasses import dataclass

from sqlmodel import Session, col, func, select

from db.tables.case_texts import StoredText
from db.tables.cases import Case
from db.tables.runs import Answer, Run, RunState
from db.tables.scoring import Card, CardState
from db.tables.trials import Trial, TrialCase, TrialState
from trial import team, trials
from trial.cases import quality
from trial.plan import Plan, PlannedTool
from trial.planning.picking import PickedCase
from trial.planning.proposal import Proposal
from trial.repos.git import RepoError
from trial.repos.history import RepoCase
from trial.repos.logs import names_fixed_file
from trial.repos.patches import files_with_secrets
from trial.results.pooled import other_results
from trial.tools.toolbox import Toolbox

GUESSED_CARD_SECONDS = 60
_GUESSED_RUN_SECONDS = {"command": 180, "harbor": 300, "baseline": 0}
_GUESSED_REPLY_SECONDS = 20


@dataclass(frozen=True)
class Concerns:
    give_away: list[int]  # cases whose outcome stands in their input
    nearly_same: list[tuple[int, int]]  # in their inputs, while their outcomes differ
    set_uses: int
    used_cases: int
    judges_joined: int
    repo_cases: int
    unnamed_file_cases: int  # of those, the ones whose log does not name the file to fix
    no_checkout: dict[int, str]  # by case, why an agent cannot be given its code
    secret_files: dict[str, list[str]]  # by repository, those that an agent gets with placeholders
    tried_before: dict[str, list[int]]  # by tool, the closed trials that its verdict pools with
    vetoed_before: dict[str, list[int]]  # likewise, those with an upheld veto


@dataclass(frozen=True)
class Forecast:
    calls: int  # the runs that the bot makes
    brought: int  # the runs whose answers people bring
    call_seconds: float  # until the slowest tool is through, as tools run side by side
    untimed: list[str]  # tools that never ran, whose time is a guess
    cost: float | None  # None unless each tool's earlier runs had one
    cards: int  # before any tie-break; identical answers make them fewer
    one_tap: int  # besides those
    card_seconds: float | None  # the team's own pace, in its closed trials

    @property
    def judge_seconds(self) -> float:
        return (self.cards + self.one_tap / 2) * (self.card_seconds or GUESSED_CARD_SECONDS)


def find(session: Session, proposal: Proposal, toolbox: Toolbox) -> Concerns:
    """Slow where an agent meets cases from a repository, so call it outside a transaction."""
    plan, cases = proposal.plan, proposal.cases
    numbers = {case.case_id for case in cases} if not (plan.same_as or plan.answers_of) else set()
    query = select(Case.id, Case.gives_away, Case.sketch).order_by(col(Case.id))
    new = [row for row in session.exec(query) if row[0] in numbers]
    used = set(session.exec(select(TrialCase.digest).distinct()))
    from_repos = [case for case in cases if case.repo]
    no_checkout, secret_files = _try_checkouts(proposal, toolbox)
    tried, vetoed = defaultdict(list), defaultdict(list)
    for name, other, result in () if plan.is_screening else other_results(session, plan):
        tried[name].append(other.id)
        if result.upheld:
            vetoed[name].append(other.id)
    return Concerns(
        give_away=[number for number, gives_away, _ in new if gives_away],
        nearly_same=quality.near_pairs((number, sketch) for number, _, sketch in new),
        set_uses=trials.uses_of_set(session, plan.set_hash),
        used_cases=len(used & {case.digest for case in cases}),
        judges_joined=len(team.judges(session)),
        repo_cases=len(from_repos),
        unnamed_file_cases=len([case for case in from_repos if _hides_file(session, case)]),
        no_checkout=no_checkout,
        secret_files=secret_files,
        tried_before=dict(tried),
        vetoed_before=dict(vetoed),
    )


def forecast(session: Session, plan: Plan, toolbox: Toolbox) -> Forecast:
    """From the team's earlier trials, wherever they have something to go by."""
    called = [] if plan.answers_of else [tool for tool in plan.tools if not tool.is_manual]
    runs, slowest, untimed, costs = plan.size * plan.runs, 0.0, [], []
    for tool in called:
        means = select(func.avg(Run.seconds), func.avg(Run.cost))
        answered = (Run.tool == tool.name, Run.state == RunState.ANSWERED)
        seconds, cost = session.exec(means.where(*answered)).one()
        if seconds is None:
            seconds = _GUESSED_RUN_SECONDS.get(tool.kind, _GUESSED_REPLY_SECONDS)
            untimed += [] if tool.is_baseline else [tool.name]
        slowest = max(slowest, math.ceil(runs / toolbox.get(tool.name).concurrency) * seconds)
        costs += [] if tool.is_baseline else [cost]
    scored, one_tap = _answers_to_score(session, plan)
    pace = select(func.avg(Card.seconds)).join(Trial).where(Trial.state == TrialState.CLOSED)
    return Forecast(
        calls=runs * len(called),
        brought=0 if plan.answers_of else runs * len(plan.manual_tools),
        call_seconds=slowest,
        untimed=untimed,
        cost=runs * sum(costs) if costs and None not in costs else None,
        cards=scored * plan.judges,
        one_tap=one_tap,
        card_seconds=session.exec(pace.where(Card.state == CardState.DONE)).one(),
    )


def _answers_to_score(session: Session, plan: Plan) -> tuple[int, int]:
    """Those that get all their marks, and those that a failed check leaves only the veto."""
    scored_cases = plan.sample or plan.size
    if plan.answers_of is None:
        return scored_cases * plan.runs * len(plan.tools), 0
    tools = [tool.name for tool in plan.tools]
    given = select(Run.answer_id).where(Run.trial_id == plan.answers_of, col(Run.tool).in_(tools))
    checks = session.exec(select(Answer.check_passed).where(col(Answer.id).in_(given))).all()
    passed, share = checks.count(True), scored_cases / plan.size
    failed = len(checks) - passed if plan.rubric.vetoes else 0
    return math.ceil(passed * share), math.ceil(failed * share)


def _hides_file(session: Session, case: PickedCase) -> bool:
    log = session.exec(select(StoredText.text).where(StoredText.id == case.input_id)).one()
    return names_fixed_file(log, case.outcome) is False


def _try_checkouts(
    proposal: Proposal, toolbox: Toolbox
) -> tuple[dict[int, str], dict[str, list[str]]]:
    """The cases whose code cannot be had, and each repository's files that hold secrets."""
    plan, faults, files = proposal.plan, {}, defaultdict(set)
    has_agents = any(tool.gets_checkout for tool in plan.tools) and not plan.answers_of
    for case in proposal.cases if has_agents else ():
        if case.repo and case.repo in toolbox.repos:
            found = RepoCase(toolbox.repos[case.repo], case.commit or "", case.fix_commit or "")
            try:
                files[case.repo].update(files_with_secrets(found, toolbox.scrubber))
            except RepoError as error:
                faults[case.case_id] = str(error)
    return faults, {name: sorted(paths) for name, paths in files.items() if paths}


def like_assistant(plan: Plan) -> list[str]:
    """The tools that the assistant would judge as its own work."""
    if plan.assistant is None:
        return []
    own = _signs(plan.assistant)
    return [tool.name for tool in plan.tools if _signs(tool) & own]


def _signs(tool: PlannedTool) -> set[tuple[str, str]]:
    signs = {("name", tool.name)}
    if tool.model:
        # A gateway puts the provider before the model, as in "openai/gpt-4o".
        signs.add(("model", tool.model.casefold().rpartition("/")[2]))
    elif way_in := tool.settings.get("command") or tool.settings.get("url"):
        signs.add(("way in", str(way_in)))
    return signs
