import asyncio

import httpx
import pytest

from bot.report.data import usher_json
from bot.report.precision import ABOUT
from tests.bot.chat.test_notes import store_note
from tests.bot.double.faults import Fault
from tests.bot.harness import BEN, CY, GROUP, OWNER, completion, labels, made_up
from tests.bot.test_http_routes import api  # noqa: F401
from trial.files import CaseRecord
from usher.topics import Topic

NOTE = "The frontend builds with pnpm workspaces behind the Verdaccio mirror"
TRIGGER = "why does the frontend build keep failing in the pnpm step today?"
USE = (
    "The frontend uses pnpm workspaces, so check that the Verdaccio mirror is up before the build."
)
ROBOT = 77


@pytest.fixture
async def topic(team):
    """A topic that has not heard of the note."""
    store_note(team, NOTE)
    team.clock.advance(seconds=5)
    return team.world.add_topic(GROUP, "CI")


def counts(team):
    found = usher_json(team.services)
    return found["fired"], found["acted_by_use"], found["acted_by_miss"]


async def test_a_reply_through_ask_credits_the_signal_that_its_question_fired(team, topic):
    team.tool.respond = lambda *_: completion(USE)

    answer = await team.post(f"/ask {TRIGGER}", BEN, topic_id=topic)

    assert (answer.text, answer.topic_id) == (USE, topic)
    assert "Verdaccio" not in str(team.tool.requests)
    signals = (await team.post("/signals", topic_id=topic)).text
    assert (
        NOTE in signals
        and "Credited by use" in signals
        and "verdaccio" in signals.split("use")[-1].lower()
    )
    report = await team.post("/report")
    assert "Precision: 1/1 (100%)" in report.text and "not earned the right" in report.text
    assert f"Topic {topic}: 1/1" in (await team.tap(report, "Usher")).text


async def test_a_reply_that_repeats_the_question_or_is_never_delivered_earns_nothing(team, topic):
    team.tool.respond = lambda *_: completion(f"You ask: {TRIGGER}")
    await team.post(f"/ask {TRIGGER}", topic_id=topic)
    team.tool.respond = lambda *_: completion(USE)
    team.world.interfere = lambda method, _: (
        Fault(403, "Forbidden") if method == "sendMessage" else None
    )

    await team.post("/ask and what now?", topic_id=topic)

    assert (len(team.tool.requests), counts(team)) == (2, (1, 0, 0))


async def test_replying_to_an_answer_goes_on_with_it_and_secrets_stay_out(team):
    secret = made_up("ghp_")
    team.tool.respond = lambda _, call: completion(f"answer {call} <b>{made_up('npm_')}")
    first = await team.post(f"/ask why is {secret} refused?")

    second = await team.post("and then?", BEN, reply_to=first.id)

    asked = [message["content"] for message in team.tool.requests[-1]["messages"][1:]]
    assert asked == ["why is [TOKEN_1] refused?", "answer 1 <b>[TOKEN_2]", "and then?"]
    assert second.text.startswith("answer 2 <b>[TOKEN_")
    assert secret.encode() not in team.stored()


async def test_a_slow_tool_holds_up_no_chat_and_a_restart_still_answers(team):
    async def respond(_, call):
        return await asyncio.Event().wait() if call == 1 else completion("At last")

    team.tool.respond = respond
    team.world.say(BEN, GROUP, "/ask anything")
    await team.until(lambda: team.tool.requests)
    team.world.say(BEN, GROUP, "/cases")
    await team.until(lambda: "0 cases" in team.heard(GROUP))

    await team.start()
    await team.settle()

    assert team.last(GROUP).text == "At last"


async def test_a_failing_tool_gives_a_notice_that_is_no_reply(team):
    team.tool.respond = lambda *_: httpx.Response(500)

    assert "local gave no answer" in (await team.post("/ask why?")).text
    assert usher_json(team.services)["replies"] == 0


async def test_a_correction_that_no_signal_foresaw_is_counted(team, topic):
    await team.post(TRIGGER, BEN, topic_id=topic)
    assert not any(message.topic_id == topic for message in team.from_bot(GROUP))

    await team.post(f"/correct {NOTE}", BEN, topic_id=topic)
    await team.post("/correct the database is MariaDB since spring", topic_id=topic)

    assert counts(team) == (1, 0, 1)
    page = await team.tap(await team.post("/report"), "Usher")
    assert "Corrections: 2. A signal foresaw 1, and the usher missed 1" in page.text
    assert ABOUT in page.text and ABOUT in (await team.post("/help")).text


@pytest.mark.parametrize(
    ("named", "delivered", "credited"), [(True, True, 1), (True, False, 1), (False, True, 0)]
)
async def test_another_bots_reply_counts_if_the_settings_name_it(
    team, topic, named, delivered, credited
):
    await team.start(usher={"bots": ["@Helper_bot"] * named})
    team.world.add_person(ROBOT, "Helper", is_bot=True, username="helper_bot")
    team.world.join(ROBOT, GROUP)
    team.world.bot_to_bot = delivered
    await team.post(TRIGGER, BEN, topic_id=topic)
    team.clock.advance(seconds=5)

    reply = team.world.say(ROBOT, GROUP, USE, topic_id=topic)
    await team.post("thanks", BEN, reply_to=reply.id)

    assert counts(team) == (1, credited, 0)
    assert usher_json(team.services)["replies"] == credited


async def test_the_report_says_what_the_usher_cannot_hear_instead_of_zero(team, topic):
    await team.post(TRIGGER, BEN, topic_id=topic)
    silent = (await team.post("/report")).text
    team.world.privacy_mode, team.world.chats[GROUP].bot_admin = True, False
    hidden = (await team.post("/report@blindtrial_bot")).text

    assert "No reply of the tool has been seen" in silent and "Privacy" not in silent
    assert "Privacy mode hides" in hidden
    assert "(0%)" not in silent + hidden
    assert usher_json(team.services)["precision"] == 0


async def test_an_old_case_fires_and_its_outcome_shows_only_in_the_private_audit(team, api):  # noqa: F811
    case = CaseRecord(
        "fixed_bug", "job 1", "Raise the zookeeper heap", "Kafka consumer rebalance storm"
    )
    await team.lock("/trial judges=1", [case])
    await team.score(OWNER)

    await team.post("we have another kafka consumer rebalance storm on staging", BEN)

    signals = (await team.post("/signals")).text
    assert "Kafka consumer rebalance storm" in signals and "zookeeper" not in team.heard(GROUP)
    assert "zookeeper" in (await team.send("/audit", CY)).text
    over_http = (await api.get("/usher/signals")).text
    assert "Kafka consumer rebalance storm" in over_http and "zookeeper" not in over_http


async def test_signals_says_why_nothing_fired_and_when_a_note_next_can(team):
    assert "There are no notes" in (await team.post("/signals")).text
    saved = (await team.post(f"/note {NOTE}")).text
    assert "Saved as note 1." in saved and "next fire at 01 Dec 18:00" in saved
    team.clock.advance(hours=1)

    for text, reason in [
        ("hello", "fewer than 3 words"),
        ("who wants lunch today?", "too few telling words"),
        (TRIGGER, "mentioned here lately"),
    ]:
        await team.post(text)
        shown = (await team.post("/signals")).text
        assert reason in shown

    assert "Note 1 can next fire here at 01 Dec 19:00" in shown


async def test_a_new_note_can_be_let_fire_where_it_was_written(team):
    await team.tap(await team.post(f"/note {NOTE}"), "Let it fire here now")

    await team.post(TRIGGER)
    assert "fired nothing" not in (await team.post("/signals")).text
    await team.post(TRIGGER)

    assert "has an open signal already" in (await team.post("/signals")).text
    assert counts(team) == (1, 0, 0)


async def test_signals_pages_and_says_when_the_ceiling_has_stopped_the_watcher(team):
    await team.start(usher={"max_open_signals": 9})
    for number in range(10):
        store_note(team, f"service{number} needs queue{number} drained")
        team.services.usher.see_message(Topic(GROUP, 1), f"is service{number} on queue{number}?")

    first = await team.post("/signals")
    assert "ceiling of 9 open signals" in first.text and "too many signals" in first.text
    assert "service8" in first.text and "service0" not in first.text

    second = await team.tap(first, "Older")
    assert "service0" in second.text and labels(second) == ["‹ Newer"]


async def test_one_setting_turns_the_usher_off(team, topic):
    await team.start(usher={"enabled": False})

    await team.post(TRIGGER, topic_id=topic)

    assert b"keep failing" not in team.stored()
    assert "The usher is off" in (await team.post("/signals")).text


async def test_messages_are_delivered_while_the_ushers_storage_is_broken(team, topic):
    team.expects_errors = True
    with team.services.database.write() as session:
        session.connection().exec_driver_sql("ALTER TABLE usher_event RENAME TO broken")

    assert (await team.post(f"/ask {TRIGGER}", topic_id=topic)).text == "Reply 0.1"
    assert usher_json(team.services)["failures"] == 2
    with team.services.database.write() as session:
        session.connection().exec_driver_sql("ALTER TABLE usher_signal RENAME TO broken_too")
    assert "cannot be read just now" in (await team.post("/report")).text
