"""The Bot API over HTTP. Give the library URL/bot as base_url and URL/file/bot as base_file_url."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from pydantic import ValidationError
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from bot.local.errors import ApiError, BrokenLimit
from bot.local.methods import METHODS, Method, Upload
from bot.local.model import Json
from bot.local.world import World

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


async def call(world: World, name: str, parameters: Json) -> object:
    if name.lower() not in METHODS:
        world.rejected.append(f"{name}: the local Bot API has no such method")
        raise ApiError(404, "Not Found")
    try:
        async with _interference(world, name, parameters):
            return await _method(name, parameters).run(world)
    except BrokenLimit as error:
        world.rejected.append(f"{name}: {error.description}")
        raise


async def fetch(world: World, file_id: str) -> bytes | None:
    async with _interference(world, "download", {"file_id": file_id}):
        if file_id not in world.files:
            raise ApiError(404, "Not Found")
    return world.files[file_id].file


def bot_api(world: World) -> FastAPI:
    async def method(request: Request) -> Response:
        _check_token(world, request)
        try:
            result = await call(world, request.path_params["method"], await _parameters(request))
        except ClientDisconnect:
            return Response(status_code=400)
        return JSONResponse({"ok": True, "result": result})

    async def download(request: Request) -> Response:
        _check_token(world, request)
        content = await fetch(world, request.path_params["file_id"])
        return Response(content, media_type="application/octet-stream")

    # Plain routes: FastAPI's own would resolve dependencies on each of a test's many calls.
    app = FastAPI(openapi_url=None, exception_handlers={ApiError: _refusal})
    app.add_route("/bot{token}/{method}", method, methods=["GET", "POST"])
    app.add_route("/file/bot{token}/documents/{file_id}", download)
    return app


async def _refusal(request: Request, error: ApiError) -> Response:
    body: Json = {"ok": False, "error_code": error.status, "description": error.description}
    if error.parameters:
        body["parameters"] = error.parameters
    return JSONResponse(body, error.status)


def _check_token(world: World, request: Request) -> None:
    if request.path_params["token"] != world.token:
        raise ApiError(401, "Unauthorized")


@asynccontextmanager
async def _interference(world: World, name: str, parameters: Json) -> AsyncIterator[None]:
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
                parameters[name] = Upload(value.filename, await value.read())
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
