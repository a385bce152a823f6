"""A small world, and the real library talking to it over loopback."""

import pytest
from telegram import Bot
from telegram.request import HTTPXRequest

from bot.http import serving
from tests.bot.double.api import bot_api
from tests.bot.double.world import TelegramDouble
from tests.bot.local.cast import ANA, BEN, CAM, FORUM, GROUP, TOKEN


@pytest.fixture
def world(clock):
    world = TelegramDouble(TOKEN, now=clock.now)
    for user_id, name in ((ANA, "Ana"), (BEN, "Ben"), (CAM, "Cam")):
        world.add_person(user_id, name)
    world.people[ANA].started = True
    world.add_group(GROUP, "Team", [ANA, BEN, CAM])
    world.add_group(FORUM, "Forum", [ANA, BEN], forum=True)
    return world


@pytest.fixture
async def api_url(world):
    async with serving(bot_api(world), "127.0.0.1", 0) as url:
        yield url


@pytest.fixture
async def bot(api_url):
    # Loading certificates takes longer than a test, and plain HTTP needs none.
    request = HTTPXRequest(
        connection_pool_size=4, httpx_kwargs={"verify": False, "trust_env": False}
    )
    urls = {"base_url": f"{api_url}/bot", "base_file_url": f"{api_url}/file/bot"}
    async with Bot(TOKEN, request=request, get_updates_request=request, **urls) as bot:
        yield bot
