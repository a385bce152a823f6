"""Check the local Bot API against the Bot API reference as data.

    python -m tests.bench.bot_api_spec telegram-bot-api.json

The file is api.json of PaulSonOfLars/telegram-bot-api-spec. Every method is called over HTTP and
every kind of update is produced. Parameters, results and updates are compared with the reference.
"""

import argparse
import asyncio
import json
from pathlib import Path

import httpx

from tests.bot.double.api import bot_api
from tests.bot.double.methods import METHODS
from tests.bot.double.world import TelegramDouble
from tests.bot.local.cast import ANA, BEN, FORUM, GROUP, TOKEN, png

PRIMITIVES = {"Integer": (int,), "Float": (int, float), "String": (str,), "Boolean": (bool,)}
UPDATES = ["message", "edited_message", "callback_query", "my_chat_member", "chat_member"]
STATUSES = {
    "administrator": "ChatMemberAdministrator",
    "member": "ChatMemberMember",
    "left": "ChatMemberLeft",
    "kicked": "ChatMemberBanned",
}
HTML = (
    '<b>a</b><i>a</i><u>a</u><s>a</s><tg-spoiler>a</tg-spoiler><a href="https://example.org">a</a>'
    '<code>a</code><pre><code class="language-c">a</code></pre>'
    "<blockquote>a</blockquote><blockquote expandable>a</blockquote>"
)


class Reference:
    def __init__(self, path):
        spec = json.loads(path.read_text(encoding="utf-8"))
        self.version, self.types = spec["version"], spec["types"]
        self.methods = {name.lower(): method for name, method in spec["methods"].items()}

    def faults(self, value, kinds, where):
        """How `value` departs from the nearest of `kinds`."""
        return min((list(self._faults(value, kind, where)) for kind in kinds), key=len)

    def _faults(self, value, kind, where):
        if kind in PRIMITIVES:
            if type(value) not in PRIMITIVES[kind]:
                yield f"{where} is not {kind}"
        elif kind.startswith("Array of ") and isinstance(value, list):
            for item in value:
                yield from self._faults(item, kind.removeprefix("Array of "), f"{where}[]")
        elif kind.startswith("Array of ") or not isinstance(value, dict):
            yield f"{where} is not {kind}"
        elif kind == "ChatMember":
            yield from self._faults(value, STATUSES[value["status"]], where)
        elif subtypes := self.types[kind].get("subtypes"):
            yield from self.faults(value, subtypes, where)
        else:
            yield from self.field_faults(value, self.types[kind], where)

    def field_faults(self, value, entry, where):
        fields = {field["name"]: field for field in entry.get("fields", [])}
        yield from (f"{where}.{name} is not in the reference" for name in value.keys() - fields)
        for name, field in fields.items():
            if name in value:
                yield from self.faults(value[name], field["types"], f"{where}.{name}")
            elif field["required"]:
                yield f"{where}.{name} is missing"
        if entry["name"] == "MessageEntity":
            known = fields["type"]["description"]
            if f'"{value["type"]}"' not in known:
                yield f"{where}.type {value['type']} is not in the reference"

    def parameter_faults(self, name):
        fields = {field["name"]: field for field in self.methods[name].get("fields", [])}
        ours = METHODS[name].model_fields
        yield from (f"{name} takes {extra}, unlike Telegram" for extra in ours.keys() - fields)
        for field in fields.values():
            if field["required"] and field["name"] not in ours:
                yield f"{name} does not take {field['name']}"


class Tour:
    """Calls the local Bot API and holds each result against the reference."""

    def __init__(self, reference, client):
        self.reference, self.client = reference, client
        self.called, self.faults = [], []

    async def __call__(self, name, files=None, **parameters):
        method = self.reference.methods[name.lower()]
        self.faults += self.reference.field_faults(
            parameters | dict.fromkeys(files or {}, "attached"), method, name
        )
        form = {k: v if isinstance(v, str) else json.dumps(v) for k, v in parameters.items()}
        reply = await self.client.post(name, data=form, files=files)
        result = reply.raise_for_status().json()["result"]
        self.called.append(name.lower())
        self.faults += self.reference.faults(result, method["returns"], name)
        for field in method.get("fields", []):
            if field["required"]:
                await self._without(field["name"], name, form, files or {})
        return result

    async def _without(self, field, name, *parts):
        form, files = ({k: v for k, v in part.items() if k != field} for part in parts)
        if (await self.client.post(name, data=form, files=files)).status_code != 400:
            self.faults.append(f"{name} works without {field}")


async def call_every_method(world, call):
    keys = [{"text": "a", "callback_data": "a", "style": "primary"}, {"text": "b", "url": "tg://b"}]
    keyboard = {"inline_keyboard": [keys]}
    await call("getMe")
    await call("deleteWebhook", drop_pending_updates=True)
    await call("getUpdates", allowed_updates=UPDATES)
    await call("setMyCommands", commands=[{"command": "a", "description": "a"}])

    topic = world.add_topic(FORUM, "Builds")
    where = {"chat_id": FORUM, "message_thread_id": topic}
    reply = {"message_id": world.say(ANA, FORUM, "/report", topic_id=topic).id}
    await call("sendChatAction", action="typing", **where)
    sent = await call("sendMessage", text=HTML, parse_mode="HTML", reply_parameters=reply, **where)
    await call("sendPhoto", {"photo": png()}, caption=HTML, parse_mode="HTML", **where)
    file = await call("sendDocument", {"document": ("a.txt", b"a")}, **where)
    await call("getFile", file_id=file["document"]["file_id"])

    card = {"chat_id": FORUM, "message_id": sent["message_id"]}
    await call("editMessageText", text="b", **card)
    await call("editMessageReplyMarkup", reply_markup=keyboard, **card)
    query_id = world.press(ANA, FORUM, sent["message_id"], "a")
    await call("answerCallbackQuery", callback_query_id=query_id, text="a", show_alert=True)
    await call("deleteMessage", **card)
    world.press(ANA, FORUM, sent["message_id"], "a")

    for chat_id in (ANA, GROUP, FORUM):
        await call("getChat", chat_id=chat_id)
    for user_id in (ANA, BEN, world.bot.id):
        await call("getChatMember", chat_id=FORUM, user_id=user_id)


def cause_every_update(world):
    world.edit(ANA, world.say(ANA, ANA, "/case", file=("a.log", b"a")).id, "/cases")
    world.say(BEN, GROUP, photo=png(), reply_to=world.say(ANA, GROUP, "a").id)
    world.block(ANA)
    world.unblock(ANA)
    for user_id in (BEN, world.bot.id):
        world.leave(user_id, GROUP)
        world.join(user_id, GROUP)
    world.migrate(GROUP, FORUM - 1)


async def check(reference):
    world = TelegramDouble(TOKEN)
    world.add_person(ANA, "Ana", username="ana")
    world.add_person(BEN, "Ben")
    world.add_group(GROUP, "Team", [ANA, BEN])
    world.add_group(FORUM, "Forum", [ANA], forum=True)
    transport = httpx.ASGITransport(bot_api(world))
    base_url = f"http://127.0.0.1/bot{TOKEN}/"
    async with httpx.AsyncClient(transport=transport, base_url=base_url) as client:
        tour = Tour(reference, client)
        await call_every_method(world, tour)
        cause_every_update(world)
        updates = await tour("getUpdates")

    faults = tour.faults + [fault for name in METHODS for fault in reference.parameter_faults(name)]
    faults += [f"{name} was not called" for name in METHODS.keys() - tour.called]
    faults += [f"no {kind} update" for kind in set(UPDATES).difference(*updates)]
    print(*sorted(set(faults)), sep="\n", end="\n" if faults else "")
    print(
        f"{reference.version}: {len(METHODS)} methods, {len(tour.called)} calls, "
        f"{len(updates)} updates, {len(set(faults))} departures"
    )
    return bool(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reference", type=Path, help="telegram-bot-api.json")
    raise SystemExit(asyncio.run(check(Reference(parser.parse_args().reference))))
