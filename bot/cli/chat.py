"""`blindtrial chat` and `blindtrial demo`: the unchanged bot behind a local page."""

import asyncio
import logging
import shlex
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path
from secrets import token_urlsafe
from typing import Annotated, NamedTuple

from typer import Option

from bot import logs
from bot.app import App, running
from bot.cli.files import naming_flags
from bot.cli.shell import until_stopped, wired
from bot.demo import GROUP, NOT_A_DEMO, OWNER, DemoFolder, samples
from bot.demo.hints import Tour
from bot.http import listen, serving
from bot.importing import ReadCases
from bot.local.api import local_bot
from bot.local.guide import Guide, Seats, offer_to_score_alone
from bot.local.page import Hint, Offer, chat_page
from bot.local.world import Chat, World
from bot.services import Services, wire
from bot.settings import (
    TELEGRAM_TOKEN,
    api_token,
    load_secrets,
    load_settings,
    read_files_again,
    secret_values,
)
from db.engine import FIRST_LOCAL_ID
from trial import team, words
from trial.errors import Refused
from trial.files import Source

LOCAL_SEATS = Seats(group=-FIRST_LOCAL_ID, owner=FIRST_LOCAL_ID)
_DEMO_SEATS = Seats(GROUP, OWNER)
_LAST_WORDS = 3  # seconds in which the bot takes what was sent just before a stop

Port = Annotated[int, Option(help="The page's port; by default a free one.")]


class Hosted(NamedTuple):
    app: App
    world: World
    link: str


def chat(port: Port = 0) -> None:
    """It needs no Telegram. The page listens on 127.0.0.1, and only its link opens it."""
    with wired() as services:
        until_stopped(_chat(services, port))


def demo(
    port: Port = 0,
    cases: Annotated[Path | None, Option(help="Load these cases, not the samples.")] = None,
    keep: Annotated[Path | None, Option(help="Keep the data in this folder.")] = None,
) -> None:
    with ExitStack() as stack:
        folder = DemoFolder(keep or Path(stack.enter_context(tempfile.TemporaryDirectory())))
        secrets = load_secrets() | {TELEGRAM_TOKEN: folder.token()}
        # Whatever the settings say, the demo never touches the team's database.
        settings = load_settings(secrets).model_copy(update={"database_url": folder.database_url})
        logs.configure(secret_values(settings, secrets), logging.WARNING)
        is_new = not folder.has_database
        services = wire(settings, secrets, read_files=read_files_again)
        stack.enter_context(closing(services.database))
        print("Starting the bot…", flush=True)
        with services.database.read() as session:
            if any(group.chat_id != GROUP for group in team.groups(session)):
                raise Refused(NOT_A_DEMO)
        if cases:
            _load(services, cases, folder)
        elif is_new:
            samples.add(services)
        until_stopped(_demo(services, port, keep))


@asynccontextmanager
async def local_chat(services: Services, port: int) -> AsyncIterator[Hosted]:
    """Only the owner joins at once: a judge who is not there would be waited for."""
    services.database.is_local = True
    offers = partial(offer_to_score_alone, services, LOCAL_SEATS)
    async with _hosting(services, port, LOCAL_SEATS, Guide, offers, token_urlsafe(24)) as hosted:
        await _greet(hosted.world, LOCAL_SEATS.owner)
        yield hosted


async def _chat(services: Services, port: int) -> None:
    async with local_chat(services, port) as hosted:
        print(f"Open {hosted.link} in a browser.")
        print("Keep the link to yourself: it acts as the owner. Ctrl-C stops the chat.", flush=True)
        await asyncio.shield(hosted.app.polling)


async def _demo(services: Services, port: int, kept: Path | None) -> None:
    offers = partial(samples.offer_to_remove, services)
    async with _hosting(services, port, _DEMO_SEATS, Tour, offers) as hosted:
        for user_id in _DEMO_SEATS.names:
            await _greet(hosted.world, user_id)
        print(f"Open {hosted.link} in a browser. Ctrl-C stops the demo.")
        if kept:
            command = f"blindtrial --demo {shlex.quote(str(kept))} report"
            print(f"Other commands see this data with --demo, as in: {command}", flush=True)
        else:
            print("The data goes when it stops. To keep it, start with --keep FOLDER.", flush=True)
        await asyncio.shield(hosted.app.polling)


@asynccontextmanager
async def _hosting(
    services: Services,
    port: int,
    seats: Seats,
    guide: type[Guide],
    offers: Callable[[], Offer | None],
    token: str = "",
) -> AsyncIterator[Hosted]:
    def hints(user_id: int) -> Hint | None:
        with services.database.read() as session:
            return guide(services, session, world, seats, user_id).hint()

    own = {"owners": [seats.owner], "api_port": _routes_port(services), "heartbeat_file": None}
    services.settings = services.settings.model_copy(update=own)
    world = World(services.clock.now)
    for user_id, name in seats.names.items():
        world.add_person(user_id, name)
    group = world.chats[seats.group] = Chat(seats.group, "group", "The team")
    # Not by /setup, which would give it what came over HTTP for a Telegram group that is to come.
    with services.database.write() as session:
        team.add_group(session, group.id, group.title)
    people = list(seats.names)
    page = chat_page(
        world, group_id=group.id, people=people, hints=hints, offers=offers, token=token
    )
    async with running(services, local_bot(world)) as app:
        try:
            async with serving(page, "127.0.0.1", port) as url:
                # A browser sends the part after # to no server, so it reaches no log.
                yield Hosted(app, world, f"{url}/#{token}" if token else f"{url}/")
        finally:
            await world.changes.until(lambda: not world.pending, _LAST_WORDS)


async def _greet(world: World, user_id: int) -> None:
    """/start joins the team, and brings back a draft that a restart cut short."""
    world.say(user_id, user_id, "/start")
    await world.changes.until(lambda: any(sent.from_bot for sent in world.messages(user_id)), 30)


def _routes_port(services: Services) -> int | None:
    """The page also starts beside another bot, which holds the port."""
    settings = services.settings
    if settings.api_port is None:
        return None
    try:
        api_token(settings, services.secrets)
        listen(settings.api_host, settings.api_port).close()
    except Refused as refusal:
        print(f"The HTTP routes of api_port are off. {refusal}")
        return None
    print(f"The HTTP routes are on port {settings.api_port} of {settings.api_host}.")
    return settings.api_port


def _load(services: Services, path: Path, folder: DemoFolder) -> None:
    """Each case is loaded once, since the team may have edited or deleted it since."""
    with naming_flags(services):
        read = ReadCases(services, Source.at(path), {})
    loaded, total = folder.loaded(), len(read.cases)
    read.cases = [case for case in read.cases if case.digest not in loaded]
    if removed := samples.remove(services) if read.cases else 0:
        print(f"Removed {words.count(removed, 'sample case')}, to make room for yours.")
    if known := total - len(read.cases):
        print(f"Loaded before, and left as you left them: {words.count(known, 'case')} of {path}.")
    if read.cases:
        with services.database.write() as session:
            summary = read.store(session, None)
        print(*summary.done, *summary.warnings, read.how, sep="\n")
        folder.note_loaded({case.digest for case in read.cases})
