"""Ways to a closed trial, past the cards."""

import re

from db.tables.runs import Answer
from tests.bot.harness import GROUP, OWNER, completion
from tests.bot.trial_steps import give_marks
from trial.scoring import queue, taps


async def closed(team, records, decide, command="/trial judges=1"):
    """Returns the report that the group gets."""
    await team.lock(command, records)
    await team.score_quickly(OWNER, decide)
    return team.last(GROUP)


async def close_early(team):
    await team.tap(await team.post("/close"), "Yes")
    return await team.post("/report")


async def with_rival(team, **rival_settings):
    """The tools "local" and "rival". Each run of the rival is called run 9."""
    rival = team.tool_settings("rival", **rival_settings)
    await team.start(tools={"local": team.tool_settings("tool"), "rival": rival})
    team.rival.respond = lambda case, call: completion(f"Reply {case}.9")


async def score_with_remarks(team, judge, decide, note_on=None, bad_cases=()):
    """As `score_quickly`, but None skips. `note_on` has the notes by case and run."""
    now, skipped = team.clock.now, set()
    with team.services.database.write() as session:
        while card := queue.deal(session, judge, now(), team.services.rng):
            text = session.get(Answer, card.answer_id).text
            case, run = map(int, re.search(r"(\d+)\.(\d+)", text).groups())
            if note := (note_on or {}).get((case, run)):
                taps.add_note(session, card, note, now())
            if case in bad_cases:
                taps.flag_bad_case(session, card, True, now())
            team.clock.advance(seconds=20)
            if (marks := decide(case, run)) is not None:
                give_marks(session, card, marks, now())
            elif card.id in skipped:
                break
            else:
                skipped.add(card.id)
                taps.skip(session, card, now())
    await team.let_scores_count()


async def page_of(team, label="Dossier"):
    page = (await team.tap(await team.post("/report"), label)).file.decode()
    return re.sub(r'"data:[^"]*"', '"data:"', page)
