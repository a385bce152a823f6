"""Whatever judges do, in whatever order, no score is lost and the trial comes to its verdict."""

import random
from contextlib import suppress

import pytest
from sqlmodel import select

from db.tables.runs import Answer
from db.tables.scoring import Card, CardState
from tests.bot.harness import BEN, CY, GROUP, OWNER, make_cases
from tests.bot.trial_steps import give_marks
from trial import trials
from trial.errors import Refused
from trial.scoring import cards, queue, taps, waits


def act(session, judge, clock, rng):
    """Any button of any card that the judge has had, since old ones stay on the phone."""
    now = clock.now()
    in_hand = queue.deal(session, judge, now, rng)
    mine = session.exec(select(Card).filter_by(judge_id=judge).order_by(Card.id)).all()
    if not mine:
        return
    card = in_hand if in_hand and rng.random() < 0.7 else rng.choice(mine)
    last = taps.undoable(session, judge, now) or card
    actions = {
        lambda: give_marks(session, card, rng.choice([15, 15, 11, 12]), now): 10,
        lambda: taps.skip(session, card, now): 2,
        lambda: taps.undo_score(session, last, now): 3,
        lambda: taps.undo_score(session, card, now): 2,
        lambda: taps.undo_skip(session, last, now): 1,
        lambda: queue.offer_second_looks(session, trials.get(session)): 0.3,
    }
    with suppress(Refused):
        rng.choices(list(actions), list(actions.values()))[0]()


def by_the_rules(given):
    """Two who agree decide. Else each mark needs two votes, of three judges or on a second look."""
    first, second, *later = given
    votes = {False: [first.marks, second.marks], True: []}
    deciding = votes[False] if first.marks == second.marks else None
    for card in later:
        votes[card.is_second_look].append(card.marks)
        if deciding is None and len(votes[card.is_second_look]) == 3 - card.is_second_look:
            deciding = list(votes[card.is_second_look])
    return sum(bit for bit in (1, 2, 4, 8) if sum(bool(marks & bit) for marks in deciding) >= 2)


@pytest.mark.slow
@pytest.mark.parametrize("judges", [(OWNER, BEN), (OWNER, BEN, CY)], ids=["pair", "three"])
async def test_every_answer_ends_with_the_marks_that_its_judges_gave(team, judges):
    await team.start_scoring(records=make_cases(2))
    if CY not in judges:
        team.world.leave(CY, GROUP)
        await team.settle()

    for seed in range(5):
        with team.services.database.write() as session:
            score_at_random(session, judges, team.clock, random.Random(seed))
            session.rollback()  # the next seed starts from the same open trial


def score_at_random(session, judges, clock, rng):
    assert trials.get(session).state == "scoring"
    for _ in range(400):
        act(session, rng.choice(judges), clock, rng)
        clock.advance(seconds=rng.choice([1, 1, 5, 30, 2000]))
        waits.end_due(session, clock.now())
        held = session.exec(select(Card.judge_id).filter_by(state=CardState.OPEN)).all()
        assert len(held) == len(set(held))
        if trials.get(session).state == "closed":
            break

    assert trials.get(session).state == "closed"
    for answer in session.exec(select(Answer)):
        given = cards.finished(cards.of_answer(session, answer.id))
        assert answer.marks == by_the_rules(given)
        assert not any(card.waits_until for card in given)
