"""The double's Bot API, in this process or over HTTP."""

import json
from contextlib import asynccontextmanager

from fastapi import FastAPI
from pydantic import ValidationError
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from telegram.request import HTTPXRequest

from bot.local.api import ApiError, LocalRequest, UploadedFile
from bot.local.markup import Json
from tests.bot.double.faults import BrokenLimit
from tests.bot.double.methods import METHODS, Method

IN_PROCESS = "http://127.0.0.1:9"  # nothing is sent there

# In a form, every other value is JSON.
_STRINGS = {
    "action",
    "callback_query_id",
    "caption",
    "document",
    "file_id",
    "parse_mode",
    "photo",
    "text",
}


class StrictRequest(LocalRequest):
    """The chat page's API, behind Telegram's refusals and the test's faults."""

    async def call(self, name, given):
        world = self.world
        if name.lower() not in METHODS:
            world.rejected.append(f"{name}: the local Bot API has no such method")
            raise ApiError(404, "Not Found")
        try:
            async with _interference(world, name, given):
                method = _method(name, given)
                method.check(world)
                return method.answer(world) or await super().call(name, dict(method))
        except BrokenLimit as error:
            world.rejected.append(f"{name}: {error.description}")
            raise

    async def fetch(self, file_id):
        async with _interference(self.world, "download", {"file_id": file_id}):
            return await super().fetch(file_id)


def connect(world, monkeypatch):
    """The bot's calls to IN_PROCESS reach the world with no HTTP between them."""
    over_http, strict = HTTPXRequest.do_request, StrictRequest(world)

    async def do_request(self, url, *arguments, **options):
        if not url.startswith(f"{IN_PROCESS}/"):
            return await over_http(self, url, *arguments, **options)
        if f"/bot{world.token}/" not in url.replace("%3A", ":"):
            return 401, json.dumps(ApiError(401, "Unauthorized").spell()).encode()
        return await strict.do_request(url, *arguments, **options)

    monkeypatch.setattr(HTTPXRequest, "do_request", do_request)


def bot_api(world) -> FastAPI:
    """Give the library URL/bot as base_url, and URL/file/bot as base_file_url."""
    strict = StrictRequest(world)

    async def method(request: Request) -> Response:
        _check_token(world, request)
        try:
            result = await strict.call(request.path_params["method"], await _parameters(request))
        except ClientDisconnect:
            return Response(status_code=400)
        return JSONResponse({"ok": True, "result": result})

    async def download(request: Request) -> Response:
        _check_token(world, request)
        content = await strict.fetch(request.path_params["file_id"])
        return Response(content, media_type="application/octet-stream")

    # Plain routes: FastAPI's own would resolve dependencies on each of a test's many calls.
    app = FastAPI(openapi_url=None, exception_handlers={ApiError: _refusal})
    app.add_route("/bot{token}/{method}", method, methods=["GET", "POST"])
    app.add_route("/file/bot{token}/documents/{file_id}", download)
    return app


async def _refusal(request: Request, error: ApiError) -> Response:
    return JSONResponse(error.spell(), error.status)


def _check_token(world, request: Request) -> None:
    if request.path_params["token"] != world.token:
        raise ApiError(401, "Unauthorized")


@asynccontextmanager
async def _interference(world, name: str, parameters: Json):
    fault = world.interfere(name, parameters) if world.interfere else None
    if fault and fault.until:
        await fault.until.wait()
        fault = None
    if fault and not fault.after:
        raise fault.error()
    yield
    if fault:
        raise fault.error()


async def _parameters(request: Request) -> Json:
    if request.headers.get("content-type", "").startswith("application/json"):
        body = _decode("the request", await request.body())
        if not isinstance(body, dict):
            raise BrokenLimit("the request must be a JSON object")
        return body
    parameters: Json = {}
    async with request.form() as form:
        for name, value in (*request.query_params.items(), *form.items()):
            if isinstance(value, UploadFile):
                parameters[name] = UploadedFile(value.filename, await value.read())
            else:
                parameters[name] = value if name in _STRINGS else _decode(name, value)
    return parameters


def _decode(name: str, value: str | bytes) -> object:
    try:
        return json.loads(value)
    except ValueError:
        raise BrokenLimit(f"can't parse {name} as JSON") from None


def _method(name: str, parameters: Json) -> Method:
    try:
        return METHODS[name.lower()].model_validate(parameters)
    except ValidationError as error:
        first = error.errors()[0]
        raise BrokenLimit(f"parameter {first['loc'][0]}: {first['msg']}") from None
