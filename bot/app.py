"""The running bot: polling, scheduled jobs and HTTP routes, started and stopped as one."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import timedelta
from functools import partial

from telegram import Bot, BotCommandScopeAllGroupChats, BotCommandScopeDefault
from telegram.error import InvalidToken, TelegramError

from bot.chat import ask
from bot.chat.help import in_order
from bot.chat.relay import AskRelay
from bot.chat.team import CLAIM
from bot.http import http_routes, serving
from bot.jobs import TimedJob, scheduled
from bot.services import Services
from bot.settings import api_token
from bot.telegram import inbox
from bot.telegram.api import BAD_TOKEN, make_bot, wait_after
from bot.telegram.outbox import Sender
from bot.telegram.poller import Poller
from bot.telegram.route import declared
from db.locks import sole_server
from db.tables.chat import Outgoing
from trial import team
from trial.cases import drafts
from trial.errors import Refused
from trial.graders.masking import mask
from trial.runs.runner import Runner
from trial.runs.work import Worker
from trial.scoring import waits
from trial.secrets import redaction

log = logging.getLogger(__name__)

_THREADS = 32
_LOCK_CHECK = 2  # seconds
_GRACE = 3  # seconds for work in hand at a stop


class App:
    def __init__(self, services: Services, bot: Bot, keep_lock: Callable[[], None]) -> None:
        self.services, self.bot, self._keep_lock = services, bot, keep_lock
        self.sender = Sender(services, bot, self._after_sending)
        self.runner = Runner(
            Worker(services.database, lambda: services.toolbox, services.clock, services.rng)
        )
        self.relay = AskRelay(services, bot, self.sender)
        self.poller = Poller(services, bot, self.sender, lambda job: self.jobs[job].wake())
        # What is due stands in the database, so downtime skips nothing and doubles nothing.
        self.jobs = {
            "runs": TimedJob(0.5, self.runner.tick),
            "questions": TimedJob(1, self.relay.tick),
            "scores": TimedJob(1, self._end_waits),
            **{
                news.job: TimedJob(news.seconds, self._then_send(partial(self._tell, news.job)))
                for news in declared().news
            },
            "secrets": TimedJob(1, self._sweep),
            "pruning": TimedJob(3600, self._then_send(self._prune)),
        }
        self.warm = asyncio.create_task(asyncio.to_thread(_warm, services))
        self.polling = asyncio.create_task(self._poll())

    def tasks(self) -> list[asyncio.Task[None]]:
        """The work in hand."""
        jobs = (job.task for job in self.jobs.values())
        every = (
            *self.poller.tasks,
            *self.sender.tasks,
            *self.relay.asking.values(),
            *self.runner.pools.values(),
            *jobs,
        )
        return [task for task in every if task and not task.done()]

    def claim_link(self) -> str | None:
        """A link that makes its first bearer an owner, while there is none."""
        with self.services.database.write() as session:
            if team.owners(session, self.services.settings.owners):
                return None
            return f"https://t.me/{self.bot.username}?start={CLAIM}{team.new_claim(session)}"

    async def stop(self) -> None:
        """Whatever is cut short here is in the database or with Telegram, and is done again."""
        self.polling.cancel()
        if in_hand := [*self.poller.tasks, *self.sender.tasks]:
            await asyncio.wait(in_hand, timeout=_GRACE)
        while tasks := self.tasks():
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        await self.runner.stop()
        await asyncio.wait([self.polling, self.warm])

    async def _poll(self) -> None:
        both = [asyncio.create_task(work) for work in (self.poller.run(), self._stay_sole_server())]
        try:
            await asyncio.gather(*both)
        finally:
            for task in both:
                task.cancel()
            await asyncio.wait(both)

    async def _stay_sole_server(self) -> None:
        while True:
            await asyncio.sleep(_LOCK_CHECK)
            await asyncio.to_thread(self._keep_lock)

    def _after_sending(self, message: Outgoing) -> None:
        if ask.is_answer(message):
            self.jobs["questions"].wake()

    async def _end_waits(self) -> None:
        database, now = self.services.database, self.services.clock.now()
        if await asyncio.to_thread(waits.run_due, database, now):
            self.jobs["news"].wake()

    def _tell(self, job: str) -> None:
        for news in declared().news:
            if news.job == job:
                news.work(self.services, self.bot.username)

    async def _sweep(self) -> None:
        await asyncio.to_thread(self.services.sweeper.tick, self.services.clock.now())

    def _then_send(self, work: Callable[[], None]) -> Callable[[], Awaitable[None]]:
        async def job() -> None:
            try:
                await asyncio.to_thread(work)
            finally:
                await self.sender.sweep()

        return job

    def _prune(self) -> None:
        services, now = self.services, self.services.clock.now()
        with services.database.write() as session:
            for prune in (inbox.prune, drafts.prune, redaction.prune_requests):
                prune(session, now)
            ask.prune(session, now - timedelta(days=services.settings.usher.retention_days))
        with services.usher_guard():
            services.usher.prune()


@asynccontextmanager
async def running(services: Services, bot: Bot | None = None) -> AsyncIterator[App]:
    settings, token = services.settings, api_token(services.settings, services.secrets)
    bot = bot or make_bot(settings, services.secrets)
    services.memory.require_key()
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    async with AsyncExitStack() as stack:
        keep_lock = stack.enter_context(sole_server(services.database))
        stack.push_async_callback(bot.shutdown)
        await _connect(services, bot)
        app = App(services, bot, keep_lock)
        stack.push_async_callback(app.stop)
        if settings.api_port:
            web = http_routes(services, app.relay, token)
            url = await stack.enter_async_context(
                serving(web, settings.api_host, settings.api_port)
            )
            log.info("The HTTP routes are at %s/docs", url)
        stack.enter_context(scheduled(app.jobs))
        log.info("Serving as @%s", bot.username)
        yield app


async def _connect(services: Services, bot: Bot) -> None:
    failures = 0
    while True:
        try:
            await bot.initialize()
            await bot.delete_webhook()
            break
        except InvalidToken:
            raise Refused(BAD_TOKEN) from None  # the library's message quotes the token
        except TelegramError as error:
            failures += 1
            log.warning("Telegram did not answer, trying again: %s", error.message)
            await services.clock.sleep(wait_after(error, failures))
    menus = {"group": BotCommandScopeDefault(), "private": BotCommandScopeAllGroupChats()}
    for elsewhere, scope in menus.items():
        menu = [(n, r.about) for n, r in in_order().items() if r.where != elsewhere]
        with suppress(TelegramError):  # the menu is a convenience, and is set again at each start
            await bot.set_my_commands(menu, scope)


def _warm(services: Services) -> None:
    """Load the slow parts beside the chat, so that no message waits for them."""
    services.scrubber.warm()
    mask("warm", ["warm"], "")
    with services.usher_guard():
        services.usher.warm()
