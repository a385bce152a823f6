"""What the local Bot API lets a bot send, through the real library."""

import httpx
import pytest
from telegram import BotCommandScopeAllPrivateChats, InlineKeyboardButton, InlineKeyboardMarkup
from telegram.error import BadRequest, ChatMigrated, Forbidden, NetworkError

from bot.local.world import MAX_DOWNLOAD, InlineButton
from tests.bot.double.faults import Fault
from tests.bot.local.cast import ANA, BEN, CAM, FORUM, GROUP, TOKEN, png


def keyboard(data):
    return InlineKeyboardMarkup([[InlineKeyboardButton("Go", callback_data=data)]])


async def test_a_message_arrives_with_its_formatting_and_buttons(world, bot):
    html = "😀 <b>1 &lt; 2</b>"

    sent = await bot.send_message(ANA, html, parse_mode="HTML", reply_markup=keyboard("go"))

    [seen] = world.messages(ANA)
    assert (seen.text, seen.html, seen.from_bot) == ("😀 1 < 2", html, True)
    assert seen.buttons == [[InlineButton("Go", "go")]]
    assert sent.text_html == html


async def test_length_is_counted_in_visible_code_points(world, bot):
    await bot.send_message(ANA, f"<b>{'😀' * 4095}&amp;</b>", parse_mode="HTML")
    await bot.send_document(ANA, b"log", caption="😀" * 1024)

    with pytest.raises(BadRequest, match="Message is too long"):
        await bot.send_message(ANA, "x" * 4097)
    with pytest.raises(BadRequest, match="caption is too long"):
        await bot.send_document(ANA, b"log", caption="x" * 1025)
    with pytest.raises(BadRequest, match="text is empty"):
        await bot.send_message(ANA, "<b> </b>", parse_mode="HTML")
    assert (len(world.messages(ANA)), len(world.rejected)) == (2, 3)


async def test_button_data_is_limited_in_bytes(world, bot):
    await bot.send_message(ANA, "fits", reply_markup=keyboard("é" * 32))

    with pytest.raises(BadRequest, match="Button_data_invalid"):
        await bot.send_message(ANA, "does not", reply_markup=keyboard("é" * 32 + "x"))
    assert world.rejected == ["sendMessage: Bad Request: BUTTON_DATA_INVALID"]


async def test_an_edit_that_changes_nothing_is_refused_but_breaks_no_limit(world, bot):
    sent = await bot.send_message(ANA, "<b>a</b>", parse_mode="HTML", reply_markup=keyboard("1"))

    with pytest.raises(BadRequest, match="not modified"):
        await sent.edit_text("<b>a</b>", parse_mode="HTML", reply_markup=keyboard("1"))
    await sent.edit_reply_markup(keyboard("2"))
    await sent.edit_text("b")

    [seen] = world.messages(ANA)
    assert (seen.text, seen.buttons, seen.edits, world.rejected) == ("b", [], 2, [])


async def test_only_the_bots_own_texts_can_be_edited(world, bot):
    document = await bot.send_document(ANA, b"log")

    with pytest.raises(BadRequest, match="no text in the message"):
        await document.edit_text("new")
    with pytest.raises(BadRequest, match="can't be edited"):
        await bot.edit_message_text("new", ANA, world.say(ANA, ANA, "mine").id)
    with pytest.raises(BadRequest, match="to edit not found"):
        await bot.edit_message_text("new", ANA, 1)


async def test_the_bot_writes_only_where_it_is_welcome(world, bot):
    world.block(ANA)
    world.leave(world.bot.id, FORUM)

    for chat_id, reason in ((ANA, "blocked"), (BEN, "can't initiate"), (FORUM, "kicked")):
        with pytest.raises(Forbidden, match=reason):
            await bot.send_message(chat_id, "hello")
    with pytest.raises(BadRequest, match="Chat not found"):
        await bot.send_message(7, "hello")

    world.unblock(ANA)
    world.say(BEN, BEN, "/start")
    for chat_id in (ANA, BEN):
        assert (await bot.send_message(chat_id, "hello")).chat.id == chat_id


async def test_an_upgraded_group_names_its_new_id(world, bot):
    world.migrate(GROUP, -1000000000777)

    with pytest.raises(ChatMigrated) as moved:
        await bot.send_message(GROUP, "hello")

    assert (await bot.get_chat(moved.value.new_chat_id)).type == "supergroup"
    old, new = await bot.get_updates()
    assert old.message.migrate_to_chat_id == new.message.chat.id == -1000000000777


async def test_a_topic_must_exist_and_be_open(world, bot):
    topic = world.add_topic(FORUM, "Builds")
    await bot.send_message(FORUM, "hello", message_thread_id=topic)
    world.close_topic(FORUM, topic)
    world.close_topic(FORUM, None)

    for thread, reason in ((1, "thread not found"), (topic, "closed"), (None, "closed")):
        with pytest.raises(BadRequest, match=reason):
            await bot.send_message(FORUM, "again", message_thread_id=thread)
    assert [message.topic_id for message in world.messages(FORUM)] == [topic]


async def test_a_reply_needs_its_message_unless_told_otherwise(bot):
    with pytest.raises(BadRequest, match="to be replied not found"):
        await bot.send_message(GROUP, "hi", reply_to_message_id=1)

    sent = await bot.send_message(
        GROUP, "hi", reply_to_message_id=1, allow_sending_without_reply=True
    )
    assert sent.reply_to_message is None


async def test_deleting_takes_the_right_and_a_young_message(world, bot, clock):
    old = world.say(ANA, ANA, "old")
    clock.advance(hours=48)
    world.chats[GROUP].bot_admin = False
    said = [world.say(ANA, chat_id, "secret") for chat_id in (GROUP, FORUM, ANA)]

    for message in (old, said[0]):
        with pytest.raises(BadRequest, match="can't be deleted"):
            await bot.delete_message(message.chat_id, message.id)
    for message in said[1:]:
        await bot.delete_message(message.chat_id, message.id)

    assert [world.messages(chat_id) for chat_id in (GROUP, FORUM, ANA)] == [[said[0]], [], [old]]


async def test_files_travel_both_ways_byte_for_byte(world, bot):
    content = b"a\tb\r\n\x00\xff"
    world.say(ANA, ANA, "/case", file=("build.log", content))
    [update] = await bot.get_updates()

    fetched = await (await update.message.document.get_file()).download_as_bytearray()
    await bot.send_document(ANA, bytes(fetched), filename="журнал.log")

    assert (update.message.caption, update.message.document.file_name) == ("/case", "build.log")
    back = world.messages(ANA)[-1]
    assert (back.file_name, back.file) == ("журнал.log", content)


async def test_a_file_over_20_mib_cannot_be_fetched(world, bot):
    big = world.say(ANA, ANA, file=("big.log", bytes(MAX_DOWNLOAD + 1)))

    with pytest.raises(BadRequest, match="too big"):
        await bot.get_file(big.file_id)


async def test_a_photo_is_a_picture_of_sane_proportions(world, bot):
    sent = await bot.send_photo(ANA, png(400, 20))

    for content in (b"not a picture", png(401, 20), png(9000, 1001)):
        with pytest.raises(BadRequest):
            await bot.send_photo(ANA, content)
    assert (sent.photo[0].width, len(world.rejected)) == (400, 3)


async def test_a_press_is_answered_once_and_briefly(world, bot):
    query_id = world.press(ANA, ANA, (await bot.send_message(ANA, "card")).id, "go")

    with pytest.raises(BadRequest, match="too_long"):
        await bot.answer_callback_query(query_id, "x" * 201)
    await bot.answer_callback_query(query_id, "24")
    with pytest.raises(BadRequest, match="too old"):
        await bot.answer_callback_query(query_id, "again")
    assert world.toasts == {query_id: "24"}


async def test_commands_are_kept_by_scope(world, bot):
    await bot.set_my_commands([("help", "Help")])
    await bot.set_my_commands([("score", "Score")], scope=BotCommandScopeAllPrivateChats())

    with pytest.raises(BadRequest, match="command_invalid"):
        await bot.set_my_commands([("re-run", "Again")])
    assert world.commands == {"default": {"help": "Help"}, "all_private_chats": {"score": "Score"}}


async def test_membership_follows_joining_and_leaving(world, bot):
    world.leave(BEN, FORUM)
    world.join(CAM, FORUM)

    members = [await bot.get_chat_member(FORUM, user_id) for user_id in (BEN, CAM, bot.id)]

    assert [member.status for member in members] == ["left", "member", "administrator"]


@pytest.mark.parametrize(("after", "delivered"), [(False, 0), (True, 1)])
async def test_a_failed_send_may_have_been_delivered(world, bot, after, delivered):
    world.interfere = lambda method, params: (
        Fault(after=after) if params["chat_id"] == ANA else None
    )

    with pytest.raises(NetworkError, match="Bad Gateway"):
        await bot.send_message(ANA, "hello")
    assert len(world.messages(ANA)) == delivered


async def test_refusals_have_telegrams_shape(world, api_url):
    async with httpx.AsyncClient(base_url=api_url, verify=False, trust_env=False) as client:
        stranger = await client.get("/bot1:wrong/getMe")
        stolen = await client.get("/file/bot1:wrong/documents/any")
        unknown = await client.post(f"/bot{TOKEN}/sendDice")
        odd = await client.post(f"/bot{TOKEN}/getChat", json={"chat_id": ANA, "colour": 1})
        world.interfere = lambda method, params: Fault.flood(3)
        flood = await client.get(f"/bot{TOKEN}/getMe")

    assert [reply.status_code for reply in (stranger, stolen, unknown, odd)] == [401, 401, 404, 400]
    assert len(world.rejected) == 2
    assert flood.json() == {
        "ok": False,
        "error_code": 429,
        "description": "Too Many Requests: retry after 3",
        "parameters": {"retry_after": 3},
    }
