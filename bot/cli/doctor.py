"""`blindtrial doctor`: each check says what it found, and how to mend a failure."""

import asyncio
import stat
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing
from typing import Literal

from telegram import Bot, ChatMember
from telegram.error import InvalidToken, TelegramError

from bot.cli.repos import check_repository
from bot.cli.shell import wired
from bot.report.precision import HIDDEN
from bot.services import Services
from bot.settings import TELEGRAM_TOKEN, api_token
from bot.telegram.api import BAD_TOKEN, is_in, make_bot
from db.tables.team import Group
from trial import team, words
from trial.errors import Refused
from trial.repos.git import version_fault
from trial.rubric.library import DEBUGGING
from trial.text import clean, excerpts
from trial.tools import ToolError, ToolSettings
from trial.tools.base import TIMED_OUT
from trial.workspace import seal

Finding = tuple[Literal["ok", "note", "FAIL"], str]

_QUESTION = "This is a connection check. Reply with the word ok."
_PATIENCE = 90  # seconds for a tool's one call


def doctor() -> None:
    with wired() as services:  # bad settings or a bad database end it here, with their own error
        if not asyncio.run(_print_all(services)):
            sys.exit(1)


def print_finding(level: str, text: str) -> None:
    print(f"{level:<5}{text}".replace("\n", "\n     "), flush=True)


async def _print_all(services: Services) -> bool:
    healthy = True
    for check in (_basics, _programs, _telegram, _tools, _repositories):
        async for level, text in check(services):
            print_finding(level, services.scrubber.scrub(clean(text)))
            healthy &= level != "FAIL"
    return healthy


async def _basics(services: Services) -> AsyncIterator[Finding]:
    yield "ok", "Settings: valid."
    try:
        api_token(services.settings, services.secrets)
    except Refused as refusal:
        yield "FAIL", f"HTTP routes: {refusal}"
    path = services.database.path
    with services.database.write() as session:
        owners = team.owners(session, services.settings.owners)
        damage = path and session.connection().exec_driver_sql("PRAGMA quick_check(1)").scalar()
    if path and damage != "ok":
        yield "FAIL", f"Database: {path} is damaged. Restore it from a backup."
    elif path and sys.platform != "win32" and stat.S_IMODE(path.stat().st_mode) & 0o077:
        yield "FAIL", f"Database: other users can read it. Run chmod 600 {path}*"
    else:
        yield "ok", "Database: open, writable and of the current format."
    if not owners and services.secrets.get(TELEGRAM_TOKEN):
        yield "note", "Owners: none yet. `blindtrial serve` prints a link to become the first."


async def _programs(services: Services) -> AsyncIterator[Finding]:
    settings = services.settings
    repos, tools = settings.repos.items(), settings.tools.items()
    # What runs on this machine, each with whether it is sealed.
    sealed = [(name, repo.sandbox) for name, repo in repos if not (repo.image and repo.sandbox)]
    sealed += [(name, t.sandbox) for name, t in tools if t.kind == "command" and not t.remote]
    if (obstacle := seal.obstacle()) is None:
        yield "ok", "Seal: bubblewrap starts."
    elif any(is_sealed for _, is_sealed in sealed):
        yield "FAIL", f"Seal: {obstacle}"
    else:
        yield "note", f"Seal: none here, which only agents and repositories need. {obstacle}"
    if unsealed := [name for name, is_sealed in sealed if not is_sealed]:
        yield "note", f"Not sealed, and so able to read your files: {words.listing(unsealed)}."
    if settings.repos:
        fault = version_fault()
        yield ("FAIL", f"git: {fault}") if fault else ("ok", "git: new enough.")


async def _telegram(services: Services) -> AsyncIterator[Finding]:
    if not services.secrets.get(TELEGRAM_TOKEN):
        yield "note", f"Telegram: not set up. `blindtrial serve` needs {TELEGRAM_TOKEN} in .env."
        return
    with services.database.read() as session:
        groups = team.groups(session)
    try:
        async with make_bot(services.settings, services.secrets) as bot:
            yield "ok", f"Telegram: the token is that of @{bot.username}."
            if not groups:
                yield "note", "Groups: none yet. Add the bot to a group and send /setup there."
            for group in groups:
                level, text = await _group(bot, group)
                yield level, f"Group “{group.title}”: {text}"
    except Refused as refusal:
        yield "FAIL", f"Telegram: {refusal}"
    except InvalidToken:
        yield "FAIL", BAD_TOKEN
    except TelegramError as error:
        yield "FAIL", f"Telegram: {error.message}. Check the network and telegram_api_url."


async def _group(bot: Bot, group: Group) -> Finding:
    gone = "the bot is not in it. Add it again."
    try:
        member = await bot.get_chat_member(group.chat_id, bot.id)
    except TelegramError as error:
        return "FAIL", f"{gone} ({error.message})"
    if not is_in(member):
        return "FAIL", gone
    if member.status != ChatMember.ADMINISTRATOR and not bot.bot.can_read_all_group_messages:
        return "FAIL", HIDDEN
    if not getattr(member, "can_delete_messages", False):
        return "FAIL", (
            "the bot cannot delete a pasted secret, and may be unable to check who is a member. "
            "Make it an admin that can delete messages."
        )
    privacy = "off" if bot.bot.can_read_all_group_messages else "on, which hides only other bots"
    return "ok", f"the bot is an admin. Privacy mode is {privacy}."


async def _tools(services: Services) -> AsyncIterator[Finding]:
    if not services.settings.tools:
        yield "note", "Tools: only the baseline. Add yours as [tools.NAME] in blindtrial.toml."
    for name, settings in services.settings.tools.items():
        level, text = await _tool(settings, services.secrets)
        yield level, f"Tool {name}: {text}"


async def _tool(settings: ToolSettings, secrets: Mapping[str, str]) -> Finding:
    if settings.kind == "manual":
        return "note", "manual, so there is nothing to call."
    if settings.remote:
        return "note", "remote, so not called from here."
    if obstacle := settings.obstacle():
        return "FAIL", obstacle
    timeout = min(settings.timeout, _PATIENCE)
    settings = settings.model_copy(update={"timeout": timeout})
    try:
        version = await settings.find_version(secrets)
        if settings.kind == "harbor":
            return "ok", f"Harbor starts, as version {version}. The first run tries its image."
        async with aclosing(settings.with_default_prompt(DEBUGGING.prompt).open(secrets)) as tool:
            reply = await tool.ask(_QUESTION)
    except ToolError as error:
        return "FAIL", str(error)
    if reply.finish_reason == TIMED_OUT:
        return "FAIL", f"no answer in {timeout:g} s. Check that it runs without a terminal."
    model = reply.usage.served_model
    if model is None and getattr(settings, "api", None):
        return "FAIL", "it made no call through the relay. Check that it is given {{api_url}}."
    served = f" as {excerpts.one_line(model, 80)}" if model else ""
    if reply.usage.input_tokens and reply.usage.cost is None:
        served += ". Its price is unknown: for costs and budgets, add input_price and output_price"
    return "ok", f"it answered{served}."


async def _repositories(services: Services) -> AsyncIterator[Finding]:
    for name, settings in services.settings.repos.items():
        works, finding = await check_repository(settings, services.secrets, services.scrubber)
        if not works and settings.image:
            yield "note", f"Repository {name}, outside its image: {finding}"
        else:
            yield "ok" if works else "FAIL", f"Repository {name}: {finding}"
