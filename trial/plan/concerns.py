"""What an owner should know before locking a plan. None of it stops the lock."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlmodel import Session, col, select

from db.tables.case_texts import StoredText
from db.tables.cases import Case
from db.tables.trials import TrialCase
from trial import team, trials
from trial.cases import quality
from trial.plan.model import Plan, PlannedTool
from trial.plan.picking import PickedCase
from trial.plan.proposal import Proposal
from trial.repos.git import RepoError
from trial.repos.logs import names_fixed_file
from trial.repos.settings import RepoSettings
from trial.repos.versions import RepoCase, verify


@dataclass(frozen=True)
class Concerns:
    give_away: list[int]  # cases whose outcome stands in their input
    nearly_same: list[tuple[int, int]]
    set_uses: int
    used_cases: int
    judges_joined: int
    repo_cases: int
    unnamed_file_cases: int  # of those, the ones whose log does not name the file to fix
    no_checkout: dict[int, str]  # by case, why an agent cannot be given its code
    like_assistant: list[str]  # tools that the assistant would judge as its own work


def find(session: Session, proposal: Proposal, repos: Mapping[str, RepoSettings]) -> Concerns:
    """Slow where an agent meets cases from a repository, so call it outside a transaction."""
    plan, cases = proposal.plan, proposal.cases
    numbers = {case.case_id for case in cases} if plan.same_as is None else set()
    query = select(Case.id, Case.gives_away, Case.sketch).order_by(col(Case.id))
    new = [row for row in session.exec(query) if row[0] in numbers]
    used = set(session.exec(select(TrialCase.digest).distinct()))
    from_repos = [case for case in cases if case.repo]
    return Concerns(
        give_away=[number for number, gives_away, _ in new if gives_away],
        nearly_same=quality.near_pairs((number, sketch) for number, _, sketch in new),
        set_uses=trials.uses_of_set(session, plan.set_hash),
        used_cases=len(used & {case.digest for case in cases}),
        judges_joined=len(team.judges(session)),
        repo_cases=len(from_repos),
        unnamed_file_cases=len([case for case in from_repos if _hides_file(session, case)]),
        no_checkout=_without_checkout(proposal, repos),
        like_assistant=like_assistant(plan),
    )


def _hides_file(session: Session, case: PickedCase) -> bool:
    log = session.exec(select(StoredText.text).where(StoredText.id == case.input_id)).one()
    return names_fixed_file(log, case.outcome) is False


def _without_checkout(proposal: Proposal, repos: Mapping[str, RepoSettings]) -> dict[int, str]:
    faults = {}
    for case in proposal.cases:
        if case.repo in proposal.plan.repos and case.repo in repos:
            try:
                verify(RepoCase(repos[case.repo], case.commit or "", case.fix_commit or ""))
            except RepoError as error:
                faults[case.case_id] = str(error)
    return faults


def like_assistant(plan: Plan) -> list[str]:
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
