"""How a manual tool's runs are shared out, and which reply counts as a stale copy."""

from contextlib import ExitStack, closing

import pytest

from bot import planning
from bot.services import wire
from bot.settings import Settings
from db.tables.runs import DealState
from tests.bot.harness import BEN, CY, OWNER, make_cases
from trial.answers import dealing, waiting
from trial.cases import importing
from trial.planning.choices import Choices
from trial.secrets import Piece


class Dealer:
    """A locked trial of a manual tool, in one open transaction."""

    def __init__(self, services, session):
        self.services, self.session, self.now = services, session, services.clock.now
        [self.tool] = waiting.all_waiting(session)

    def deal(self, member):
        """The name of the run that they get."""
        deal = dealing.deal_next(self.session, self.tool, member, self.now())
        return deal and dealing.task_of(self.session, deal).name

    def held_by(self, member):
        return dealing.open_deal(self.session, member)

    def save(self, member, *parts):
        deal = self.held_by(member)
        for number, part in enumerate(parts, 1):
            dealing.add(deal, [Piece(part)], number, self.services.scrubber)
        dealing.save(self.session, deal, None, self.now(), self.services.rng)


@pytest.fixture
def dealer(database_url, clock):
    tools = {"plugin": {"kind": "manual", "prompt": "Find the cause."}}
    services = wire(Settings(database_url=database_url, tools=tools), {}, clock)

    def lock(cases, **choices):
        prepared = importing.prepare_all(make_cases(cases), services.scrubber, services.today())
        with services.database.write() as session:
            importing.add_all(session, prepared, None)
        proposal = planning.propose(services, Choices(tools=["plugin"], **choices))
        planning.lock_now(services, proposal)
        return Dealer(services, stack.enter_context(services.database.write()))

    with closing(services.database), ExitStack() as stack:
        yield lock


def test_a_run_is_held_for_half_an_hour(dealer, clock):
    trial = dealer(2, runs=1)

    dealt = [trial.deal(member) for member in (BEN, CY, BEN, OWNER)]
    clock.advance(minutes=31)

    assert dealt == ["case 1, run 1", "case 2, run 1", "case 1, run 1", None]
    assert trial.deal(OWNER) == "case 1, run 1"


def test_a_skipped_run_comes_back_last(dealer):
    trial, order = dealer(3, runs=1), []
    trial.deal(BEN)
    dealing.leave(trial.held_by(BEN), DealState.SKIPPED, trial.now())

    while name := trial.deal(BEN):
        order.append(name)
        trial.save(BEN)

    assert order == ["case 2, run 1", "case 3, run 1", "case 1, run 1"]


def test_a_second_run_is_dealt_only_after_the_plans_gap(dealer, clock):
    trial = dealer(1, gap=60)
    trial.deal(BEN)
    trial.save(BEN)

    standing = waiting.standing(trial.session, trial.tool, clock.now(), clock.now().tzinfo)
    assert trial.deal(BEN) is None and "puts 1 of those runs later, the first at" in standing
    clock.advance(minutes=61)
    assert trial.deal(BEN) == "case 1, run 2"


def test_a_copy_of_the_question_the_last_reply_or_its_last_part_is_stale(dealer):
    trial = dealer(2, runs=1)
    trial.deal(BEN)
    trial.save(BEN, "One", "Two")
    trial.deal(BEN)
    log = "job 2 stopped in <module>"

    def repeats(text):
        return dealing.repeated(trial.session, trial.held_by(BEN), text)

    assert repeats(log) == repeats(f"Find the cause.\n\n{log}") == "the question"
    assert repeats("One\nTwo") == repeats("Two") == "what you sent for case 1, run 1"
    assert repeats("One") is None
