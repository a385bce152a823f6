"""The chat page's server: what it shows, what it takes, and whom it answers."""

import asyncio
import re

import httpx
import pytest

from bot.local.page import PAGE_HEADER, Hint, chat_page
from bot.local.world import MAX_DOWNLOAD
from tests.bot.local.cast import ANA, BEN, GROUP, png

PRIVATE = {"user": ANA, "chat": "private"}


@pytest.fixture
async def page(world):
    def hints(user_id):
        return Hint("Begin here.", "group", "/setup") if user_id == ANA else None

    app = chat_page(world, group_id=GROUP, people=[ANA, BEN], hints=hints, token="the-token")
    async with httpx.AsyncClient(
        transport=httpx.ASGITransport(app),
        base_url="http://127.0.0.1:8000",
        headers={PAGE_HEADER: "the-token"},
    ) as client:
        yield client


async def state(page, **query):
    return (await page.get("/api/state", params=query)).json()


async def test_a_link_from_anywhere_opens_the_page_and_all_it_loads(page):
    del page.headers[PAGE_HEADER]

    index = await page.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    loaded = [await page.get(path) for path in re.findall(r'(?:src|href)="([^#"]+)"', index.text)]

    kinds = {reply.headers["content-type"].partition(";")[0] for reply in loaded}
    assert kinds == {"image/svg+xml", "text/css", "text/javascript"}
    for rule in ("default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for"):
        assert rule in index.headers["content-security-policy"]


@pytest.mark.parametrize(
    "foreign",
    [
        {"Host": "rebound.test:8000"},
        {"Host": "127.0.0.1.rebound.test:8000"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
        {PAGE_HEADER: "none"},
        {PAGE_HEADER: "the-toke"},
        {PAGE_HEADER: "é".encode()},
        None,
    ],
)
async def test_other_pages_can_neither_read_nor_drive_it(world, page, foreign):
    file = world.say(ANA, ANA, file=("build.log", b"private"))
    if foreign is None:
        del page.headers[PAGE_HEADER]
    page.headers.update(foreign)

    replies = [
        await page.get("/api/state"),
        await page.get(f"/api/files/{file.file_id}"),
        await page.post("/api/offer", params={"text": "a"}),
        await page.options("/api/text"),
        await page.post("/api/text", params=PRIVATE, content="/abandon"),
        await page.post("/api/file", params=PRIVATE | {"name": "a"}, content="a"),
        await page.post("/api/press", params=PRIVATE | {"message": file.id, "data": "a"}),
    ]

    assert {reply.status_code for reply in replies} == {403}
    assert len(world.pending) == 1


async def test_each_member_gets_their_own_hint_and_the_narrowest_menu(world, page):
    world.commands = {"default": {"help": "Help"}, f"chat:{ANA}": {"trial": "Plan"}}

    ana, ben = await state(page), await state(page, user=BEN)

    assert ana["hint"] == {"text": "Begin here.", "chat": "group", "send": "/setup"}
    assert ana["menus"] == {"group": {"help": "Help"}, "private": {"trial": "Plan"}}
    assert (ben["hint"], ben["menus"]["private"]) == (None, {"help": "Help"})


async def test_a_poll_brings_only_what_changed(world, page):
    kept, edited, deleted = [world.say(ANA, GROUP, text) for text in "abc"]
    first = await state(page)
    world.edit(GROUP, edited.id, "<b>")
    world.delete(GROUP, deleted.id)

    news = await state(page, since=first["version"], epoch=first["epoch"])
    restarted = await state(page, since=10**6, epoch="an earlier demo")

    group = news["chats"][str(GROUP)]
    assert group["ids"] == [kept.id, edited.id]
    assert [message["nodes"] for message in group["changed"]] == [["<b>"]]
    assert len(restarted["chats"][str(GROUP)]["changed"]) == 2


async def test_a_long_reply_reaches_the_bot_in_parts(world, page):
    parent = world.say(BEN, GROUP, "What broke?")
    query = {"user": ANA, "chat": "group", "reply_to": parent.id}

    await page.post("/api/text", params=query, content="é" * 5000)

    parts = [update["message"] for update in world.pending[1:]]
    assert [len(part["text"]) for part in parts] == [4096, 904]
    assert parts[0]["reply_to_message"]["text"] == "What broke?"


async def test_a_press_returns_the_bots_answer(world, page, bot):
    card = await bot.send_message(ANA, "card")
    query = PRIVATE | {"message": card.id, "data": "go"}

    press = asyncio.create_task(page.post("/api/press", params=query))
    [update] = await bot.get_updates(timeout=5)
    await update.callback_query.answer("Not yours.", show_alert=True)

    assert (await press).json() == {"text": "Not yours.", "alert": True}


async def test_a_file_comes_back_only_as_a_download_and_only_while_it_is_there(world, page):
    content = b"<script>alert(1)</script>"
    await page.post("/api/file", params=PRIVATE | {"name": "a.html"}, content=content)
    await page.post("/api/file", params=PRIVATE | {"name": "b.png"}, content=png())
    document, picture = world.messages(ANA)

    reply = await page.get(f"/api/files/{document.file_id}")
    world.delete(ANA, document.id)

    assert (document.file_name, document.is_photo, picture.is_photo) == ("a.html", False, True)
    assert reply.content == content
    assert reply.headers["content-type"] == "application/octet-stream"
    assert reply.headers["content-disposition"] == "attachment"
    assert "is gone" in (await page.get(f"/api/files/{document.file_id}")).json()["error"]


async def test_bad_input_is_refused_with_its_cause(world, page):
    async def endless():
        while True:
            yield bytes(2**20)

    file = PRIVATE | {"name": "a.log"}
    for path, query, content, cause in [
        ("file", file, bytes(MAX_DOWNLOAD + 1), "a.log is over 20 MB"),
        ("file", file, endless(), "a.log is over 20 MB"),
        ("file", file, b"", "a.log is empty"),
        ("file", file | {"caption": "x" * 1025}, b"a", "1,024 characters"),
        ("text", PRIVATE, endless(), "Attach it as a file"),
        ("text", PRIVATE | {"user": world.bot.id}, b"a", "not in this chat"),
        ("text", PRIVATE | {"chat": "other"}, b"a", "cannot read"),
    ]:
        reply = await page.post(f"/api/{path}", params=query, content=content)
        assert cause in reply.json()["error"]
    assert world.pending == []
