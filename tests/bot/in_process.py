"""The bot's calls to the local Bot API, without HTTP between them."""

import asyncio
import json

from telegram.request import HTTPXRequest

from bot.local import api
from bot.local.errors import ApiError
from bot.local.methods import Upload

URL = "http://127.0.0.1:9"  # nothing is sent there


def connect(world, monkeypatch):
    over_http = HTTPXRequest.do_request

    async def do_request(self, url, method, request_data=None, **timeouts):
        if not url.startswith(f"{URL}/"):
            return await over_http(self, url, method, request_data, **timeouts)
        await asyncio.sleep(0)  # as on a network, other tasks get their turn
        try:
            return 200, await _answer(world, url, request_data)
        except ApiError as error:
            refusal = {"ok": False, "error_code": error.status, "description": error.description}
            return error.status, json.dumps(refusal | {"parameters": error.parameters}).encode()

    monkeypatch.setattr(HTTPXRequest, "do_request", do_request)


async def _answer(world, url, request):
    place, _, name = url.replace("%3A", ":").removeprefix(URL).rpartition("/")
    if place == f"/file/bot{world.token}/documents":
        return await api.fetch(world, name)
    if place != f"/bot{world.token}":
        raise ApiError(401, "Unauthorized")
    parameters = json.loads(json.dumps(request.parameters)) if request else {}
    for field, (file_name, content, _) in (request.multipart_data if request else {}).items():
        parameters[field] = Upload(file_name, content)
    return json.dumps({"ok": True, "result": await api.call(world, name, parameters)}).encode()
