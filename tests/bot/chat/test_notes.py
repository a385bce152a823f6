import pytest

from db.tables.usher import Note
from tests.bot.harness import BEN, GROUP, OWNER, data_of, made_up
from usher.notes import add_note
from usher.topics import Topic

FACT, NEWER = "The frontend is built with pnpm", "The backend is deployed with Nomad"


def store_note(team, text):
    with team.services.database.write() as session:
        add_note(session, text, OWNER, Topic(OWNER, 1), team.clock.now())


@pytest.fixture(autouse=True)
def first_note(team):
    store_note(team, FACT)


def texts(team):
    return [note.text for note in team.rows(Note) if note.deleted_at is None]


async def test_a_long_note_can_be_read_back_whole(team):
    long = "Deploys wait for the canary. " * 100 + "The end."
    await team.send(f"/note {long}")

    assert long in (await team.tap(await team.send("/note"), "View 2")).text
    for command in ("/note 2", "/note view #2", "/note show note 2"):
        assert long in (await team.send(command)).text


async def test_an_edit_replaces_the_note_and_shows_what_it_said(team):
    for order in ("edit 1", "Edit note #1:", "edit 1\n"):
        [before], after = texts(team), f"{NEWER} {len(order)}"
        said = await team.post(f"/note {order} {after}")
        assert texts(team) == [after] and before in said.text


async def test_the_watcher_follows_an_edit(team):
    await team.post("warm up the index")
    await team.send(f"/note edit 1 {NEWER}")

    await team.post("how is the frontend built?")
    await team.post("how is the backend deployed?")

    shown = (await team.post("/signals")).text
    assert NEWER in shown and FACT not in shown


@pytest.mark.parametrize("chat", [GROUP, OWNER])
async def test_the_edit_button_takes_the_new_text(team, chat):
    question = await team.tap(await team.send("/note 1", chat=chat), "Edit")

    await team.send(NEWER, chat=chat, reply_to=question.id if chat == GROUP else None)

    assert texts(team) == [NEWER]


async def test_a_delete_can_be_undone(team):
    deleted = await team.post("/note delete 1")
    await team.post("how is the frontend built?")
    assert texts(team) == [] and "No signals" in (await team.post("/signals")).text

    await team.tap(deleted, "Undo")
    await team.post("how is the frontend built?")

    assert texts(team) == [FACT] and FACT in (await team.post("/signals")).text


async def test_a_deleted_note_is_gone_after_a_day(team):
    deleted = await team.send("/note delete 1")
    team.clock.advance(hours=25)
    await team.settle("pruning")

    assert "is gone" in await team.press(deleted, data_of(deleted, "Undo"))
    assert team.rows(Note) == []


async def test_an_order_that_cannot_be_met_is_never_saved_as_a_note(team):
    for order in ("delete", "delete 1 2", "delete note 5", "edit 5 a new fact", "7"):
        assert "/note" in (await team.send(f"/note {order}")).text
        assert texts(team) == [FACT], order


async def test_a_fact_may_begin_with_a_verb(team):
    await team.send("/note Delete the cache before each deploy")

    assert texts(team) == [FACT, "Delete the cache before each deploy"]


async def test_deleting_the_last_note_of_a_page_shows_the_page_before(team):
    for number in range(8):
        store_note(team, f"service{number} needs queue{number}")
    second_page = await team.tap(await team.send("/note"), "Older")

    listed = await team.tap(second_page, "Delete 1")

    assert "8 notes" in listed.text and "service7" in listed.text
    assert FACT in (await team.tap(listed, "Undo")).text


async def test_a_note_is_taken_from_a_file_or_a_reply_and_scrubbed(team):
    secret = made_up("ghp_")
    await team.post("/note Deploys:", file=("fact.txt", f"the canary takes {secret}".encode()))
    await team.post("/note", reply_to=team.world.say(BEN, GROUP, NEWER).id)

    assert texts(team) == [FACT, "Deploys:\n\nthe canary takes [TOKEN_1]", NEWER]
    assert secret.encode() not in team.stored()


async def test_only_whoever_asked_to_edit_a_note_gives_its_new_text(team):
    question = await team.post("/note edit 1")

    refusal = await team.post("why change the frontend note?", BEN, reply_to=question.id)

    assert "put to someone else" in refusal.text
    assert "built with pnpm" in (await team.post("/note 1")).text


async def test_a_deleted_note_is_restored_by_number(team):
    for order in ("delete note 1", "Remove #1."):
        await team.post(f"/note {order}")
        assert texts(team) == []
        assert "Note 1 is back" in (await team.post("/note restore 1")).text
