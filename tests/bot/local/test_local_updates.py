"""What the bot is told, and when."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from telegram.error import Conflict

from tests.bot.double.world import TelegramDouble
from tests.bot.local.cast import ANA, BEN, FORUM, GROUP, TOKEN

OTHER_BOT = 9001


def texts(world):
    return [update["message"].get("text") for update in world.pending]


async def start_waiting(world, bot):
    before = world.changes.count
    poll = asyncio.create_task(bot.get_updates(timeout=30))
    assert await world.changes.until(lambda: world.changes.count > before, 5)
    return poll


async def test_updates_come_again_until_an_offset_confirms_them(world, bot, clock):
    for number in range(101):
        world.say(ANA, ANA, str(number))

    first, too_soon = await bot.get_updates(limit=500), await bot.get_updates()
    clock.advance(seconds=0.5)
    again = await bot.get_updates()
    [rest] = await bot.get_updates(first[-1].update_id + 1)

    assert (len(first), too_soon, again) == (100, first[:1], first)
    assert [rest.message.text] == texts(world) == ["100"]


async def test_a_waiting_poll_returns_when_someone_writes(world, bot):
    poll = await start_waiting(world, bot)

    world.say(ANA, ANA, "😀 /score")

    [update] = await poll
    assert list(update.message.parse_entities(["bot_command"]).values()) == ["/score"]


async def test_a_second_poller_ends_the_first(world, bot):
    first = await start_waiting(world, bot)

    assert await bot.get_updates() == ()
    with pytest.raises(Conflict):
        await first


async def test_a_poller_that_died_costs_the_next_nothing(world, bot):
    (await start_waiting(world, bot)).cancel()
    world.say(ANA, ANA, "hello")

    [update] = await bot.get_updates()

    assert update.message.text == "hello"


async def test_the_list_of_wanted_updates_persists(world, bot):
    await bot.get_updates(allowed_updates=["chat_member"])
    await bot.get_updates()
    world.leave(BEN, GROUP)

    [update] = await bot.get_updates()

    assert update.chat_member.new_chat_member.status == "left"


async def test_an_unfetched_press_is_lost_long_before_a_message(world, bot, clock):
    world.press(ANA, ANA, world.say(ANA, ANA, "hello").id, "go")
    clock.advance(seconds=151)

    assert [update.message.text for update in await bot.get_updates()] == ["hello"]
    clock.advance(hours=24)
    assert await bot.get_updates() == ()


async def test_a_duplicate_arrives_once_though_the_offset_is_past_it(world, bot):
    world.say(ANA, ANA, "hello")
    [raw] = world.pending
    offset = raw["update_id"] + 1
    await bot.get_updates(offset)

    world.redeliver(raw)

    assert [update.update_id for update in await bot.get_updates(offset)] == [offset - 1]
    assert await bot.get_updates(offset) == ()


async def test_a_press_on_a_deleted_message_has_no_text(world, bot):
    card = await bot.send_message(ANA, "card")
    await card.delete()
    world.press(ANA, ANA, card.id, "forged")

    [update] = await bot.get_updates()

    assert update.callback_query.data == "forged"
    assert not update.callback_query.message.is_accessible


async def test_an_edit_leaves_the_first_update_as_it_was(world, bot):
    world.edit(ANA, world.say(ANA, ANA, "/case").id, "changed")

    first, second = await bot.get_updates()

    assert (first.message.text, second.edited_message.text) == ("/case", "changed")


async def test_only_a_topic_message_is_in_a_topic(world, bot):
    topic = world.add_topic(FORUM, "Builds")
    world.say(ANA, FORUM, "in the topic", topic_id=topic)
    root = world.say(ANA, FORUM, "in General")
    world.say(BEN, FORUM, "a reply", reply_to=root.id)

    _, inside, general, reply = [update.message for update in await bot.get_updates()]

    assert (inside.message_thread_id, inside.is_topic_message) == (topic, True)
    assert inside.reply_to_message.forum_topic_created.name == "Builds"
    assert (general.message_thread_id, general.reply_to_message) == (None, None)
    assert (reply.message_thread_id, reply.is_topic_message) == (root.id, None)


async def test_privacy_mode_delivers_only_what_is_meant_for_the_bot(world, bot):
    world.privacy_mode, world.chats[GROUP].bot_admin = True, False
    world.add_person(OTHER_BOT, "Assistant", is_bot=True)
    ours = await bot.send_message(GROUP, "hello")

    world.say(ANA, GROUP, "chatter")
    world.say(ANA, GROUP, "/first")
    theirs = world.say(OTHER_BOT, GROUP, "an answer")
    world.say(ANA, GROUP, "/second")
    world.say(ANA, GROUP, "/third@blindtrial_bot")
    world.say(ANA, GROUP, "/fourth@blindtrial_bot", reply_to=theirs.id)
    world.say(ANA, GROUP, "/fifth@other_bot")
    world.say(ANA, GROUP, "thanks", reply_to=ours.id)

    assert texts(world) == ["/first", "/third@blindtrial_bot", "thanks"]


def test_another_bots_messages_need_bot_to_bot_mode(world):
    world.add_person(OTHER_BOT, "Assistant", is_bot=True)

    world.say(OTHER_BOT, GROUP, "seen")
    world.bot_to_bot = False
    world.say(OTHER_BOT, GROUP, "hidden")

    assert texts(world) == ["seen"]


def test_only_a_supergroup_counts_its_own_message_ids(world):
    ids = [world.say(ANA, chat_id, "hello").id for chat_id in (ANA, GROUP, FORUM, ANA, FORUM)]

    assert [each - ids[0] for each in ids] == [0, 1, 0, 2, 1]


def test_a_later_world_goes_on_from_the_ids_of_an_earlier_one(world):
    last = [world.say(ANA, ANA, "more") for _ in range(500)][-1]

    later = TelegramDouble(TOKEN)
    later.add_person(ANA, "Ana")

    assert later.say(ANA, ANA, "hello").id > last.id
    assert later.pending[0]["update_id"] > world.pending[-1]["update_id"]


@given(st.lists(st.tuples(st.integers(0, 5000), st.sampled_from([" ", "\n", "\n\n"])), max_size=6))
def test_a_long_paste_is_split_and_loses_only_blanks(words):
    world = TelegramDouble(TOKEN)
    world.add_person(ANA, "Ana")
    text = "".join(chr(ord("a") + n) * length + gap for n, (length, gap) in enumerate(words))

    parts = [message.text for message in world.paste(ANA, ANA, text)]

    assert all(0 < len(part) <= 4096 for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_a_paste_is_cut_between_lines(world):
    lines = [f"line {number} of the log" for number in range(600)]

    parts = world.paste(ANA, ANA, "\n".join(lines))

    assert [line for part in parts for line in part.text.split("\n")] == lines
