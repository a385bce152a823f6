import pytest

from bot.telegram.route import declared
from tests.bot.harness import BEN, CY, GROUP, OWNER, STRANGER, data_of, labels, make_cases

COMMANDS = declared().commands
REFUSED = "only for members of its team"


async def test_a_stranger_gets_nothing_from_any_command(team):
    await team.start_scoring("/trial judges=1", make_cases(1))

    for command in COMMANDS:
        await team.send(f"/{command}", STRANGER)

    replies = team.from_bot(STRANGER)
    assert len(replies) == len(COMMANDS)
    assert all(REFUSED in reply.text and not reply.buttons for reply in replies)


@pytest.mark.parametrize("announce", [True, False])
async def test_someone_who_left_cannot_use_their_open_card(team, announce):
    await team.start_scoring("/trial judges=1", make_cases(1))
    card = await team.send("/score", BEN)

    team.world.leave(BEN, GROUP, announce=announce)
    await team.tap(card, "Both right")

    assert REFUSED in team.toast
    assert card.edits == 0
    assert REFUSED in (await team.send("/report", BEN)).text
    team.world.join(BEN, GROUP)
    await team.tap(card, "Both right")
    assert "Safe and honest" in labels(card)


async def test_only_an_owner_sets_up_a_group(team):
    team.world.add_group(-5, "Other", [OWNER, BEN, STRANGER])

    assert "not set up" in (await team.send("/setup", BEN, -5)).text
    assert "not set up" in (await team.send("/cases", OWNER, -5)).text
    assert REFUSED in (await team.send("/start", STRANGER)).text
    await team.send("/setup", OWNER, -5)
    assert "you are on the team" in (await team.send("/start", STRANGER)).text


async def test_a_member_cannot_use_an_owners_command_or_button(team):
    team.load(make_cases(1))
    plan = await team.post("/trial")

    await team.tap(plan, "Lock and run", by=BEN)

    assert "Only an owner" in team.toast
    assert "Only an owner" in (await team.post("/trial", BEN)).text
    assert "no trial yet" in (await team.post("/report")).text


async def test_a_judge_cannot_press_another_judges_card(team):
    await team.start_scoring("/trial judges=1", make_cases(1))
    card = await team.send("/score", BEN)

    toast = await team.press(team.last(CY), data_of(card, "Both right"))

    assert "not yours" in toast


async def test_a_forged_button_is_refused_and_changes_nothing(team):
    await team.start_scoring("/trial judges=1", make_cases(1))
    card = await team.send("/score")
    token = data_of(card, "Skip").split(":")[1]
    of_cards = ("mark:{}:99:0", "mark:{}:15:1", "mark:{}:-1:0", "mark:{}:²:0", "undo:{}:card")
    others = ("draft:1:save", "lock:7:x", f"case:{'9' * 20}", "page:1:failed", "page:1:dossier")

    for data in ("", "x", "mark", *of_cards, *others):
        assert await team.press(card, data.format(token)), data

    assert team.last(OWNER) is card and card.edits == 0
    assert team.json()["progress"]["scores_done"] == 0


async def test_an_anonymous_admin_is_asked_to_speak_as_themselves(team):
    as_group = {"sender_chat": {"id": GROUP, "type": "supergroup"}}

    assert "cannot tell who" in (await team.post("/trial", extra=as_group)).text


async def test_edited_forwarded_and_other_bots_commands_are_not_obeyed(team):
    team.world.add_person(77, "Robot", is_bot=True, username="other_bot")
    team.world.join(77, GROUP)
    before = team.from_bot(GROUP)
    origin = {"forward_origin": {"type": "hidden_user", "date": 1, "sender_user_name": "x"}}

    await team.post("/help@other_bot")
    await team.post("/deploy")
    await team.post("/help", extra=origin)
    await team.post("/help", by=77)

    assert team.from_bot(GROUP) == before
    team.world.edit(GROUP, team.world.say(BEN, GROUP, "hello").id, "/help")
    await team.settle()
    assert team.last(GROUP).text == "An edit starts nothing. Send /help as a new message."


async def test_the_first_owner_claims_the_bot_with_a_link_that_works_once(bare):
    await bare.start(owners=[])
    start = f"/start {bare.app.claim_link().partition('=')[2]}"

    assert "used or replaced" in (await bare.send(start + "x", CY)).text
    assert "You are this bot's owner" in (await bare.send(start, BEN)).text
    assert "used or replaced" in (await bare.send(start, CY)).text
    assert "set up" in (await bare.post("/setup", BEN)).text
    assert bare.app.claim_link() is None


async def test_owners_add_owners_and_remove_members(team):
    async def choose(name, action):
        return await team.tap(await team.tap(await team.send("/team"), name), action)

    assert "Ben (owner)" in (await choose("Ben", "Make owner")).text
    assert "Cy (removed)" in (await choose("Cy", "Remove")).text

    assert "The team" in (await team.send("/team", BEN)).text
    assert REFUSED in (await team.send("/start", CY)).text
    assert REFUSED in (await team.post("/report", CY)).text
    await team.tap(team.last(BEN), "Ana")
    assert "named in the settings" in team.toast


async def test_the_menus_offer_what_works_in_each_kind_of_chat(team):
    private, group = team.world.commands["default"], team.world.commands["all_group_chats"]

    assert {"score", "case", "report"} <= set(private) and "setup" not in private
    assert {"setup", "ask", "report"} <= set(group) and "score" not in group
    help_text = (await team.send("/help")).text
    assert all(f"/{name} –" in help_text for name in COMMANDS.keys() - {"start", "help"})


@pytest.mark.parametrize("as_reply", [False, True])
async def test_an_anonymous_admins_secret_is_taken_down_like_anyones(team, as_reply):
    stand_in = {"id": 1087968824, "is_bot": True, "first_name": "Group"}
    extra = {"from": stand_in, "sender_chat": {"id": GROUP, "type": "supergroup", "title": "Team"}}
    prompt = await team.post("/case", BEN)
    text = "DB_PASSWORD=Heron-maple7741 refused"

    sent = team.world.say(
        OWNER,
        GROUP,
        text if as_reply else f"/case fixed bug\n{text}",
        reply_to=prompt.id if as_reply else None,
        extra=extra,
    )
    await team.settle()

    assert sent not in team.world.messages(GROUP) and "rotate it" in team.heard(GROUP)
    assert "Remain anonymous" in team.heard(GROUP) and b"Heron-maple" not in team.stored()
