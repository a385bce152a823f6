"""Stand between an agent and its model: keep the key outside, and record what passes."""

import asyncio
import json
import re
import socket
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import httpx

from trial.network import CONNECT_SECONDS
from trial.text import excerpts
from trial.tools import failures, wire
from trial.tools.base import STEP_READ, UNCOUNTED, AgentStep, Remedy, Reply, ToolError, Usage
from trial.tools.endings import false_reply
from trial.tools.fields import as_label, dig
from trial.tools.steps import step
from trial.tools.usage import priced
from trial.tools.web import ALWAYS_SENT, header_secret, open_transport
from trial.workspace.gateway import Caller, Door, passed_on, serving

if TYPE_CHECKING:
    from trial.tools.kinds.command import CommandSettings

PORT = 61081  # on the seal's own loopback
KEPT_OF_A_REPLY = 8 * 1024 * 1024  # at each end, to be read; all of it is passed on
LONGEST_RESULT = 200_000  # characters of a tool's result that are read
SMALLEST_CONTEXT = 2040  # tokens; no server cuts a prompt to fewer
PATIENCE = 3  # faults in a row that call for a pause, after which the agent is ended

_KEY_HEADERS = {"openai": "authorization", "anthropic": "x-api-key", "gemini": "x-goog-api-key"}
_ALL_KEY_HEADERS = (*_KEY_HEADERS.values(), "api-key")
# Gateways take these as orders to call another server.
_ROUTING_HEADERS = ("x-portkey-config", "x-portkey-custom-host", "helicone-target-url")
_SHORTEST_SECRET = 12  # a local server's key may be a plain word, which a reply must keep
_REFUSED_A_SEARCH = "Was refused a search or fetch through its model's server"
_FINAL_CAUSES = (failures.NO_CREDIT.cause, failures.CACHED.cause, failures.PROMPT_CUT.cause)


@dataclass
class _Exchange:
    """One call of the model."""

    asked_for: str | None
    has_tools: bool
    results: list[wire.ToolResult]
    turn: wire.ModelTurn | None = None  # None unless the server began to answer
    is_whole: bool = False
    fault: ToolError | None = None

    def note(
        self, response: httpx.Response, body: str, reader: wire.Reader, request: Any, case: str
    ) -> None:
        turn = wire.read_turn(reader, events := wire.json_events(body))
        self.turn = turn if response.is_success else None
        if turn.error or not response.is_success:
            self.fault = failures.of_response(response, turn.error or events or body, case)
        elif self.fault is None:
            # Only an opening request is prose throughout, and so has a length that can be told.
            is_telling = (turn.tokens.input_tokens or 0) >= SMALLEST_CONTEXT
            sent = wire.opening_text(request) if is_telling else ""
            self.fault = false_reply(turn.tokens, sent, response.headers)

    def usage(self, url: str, settings: "CommandSettings") -> Usage | None:
        """None if the server turned it down, and so billed nothing."""
        if self.turn is None:
            return None if self.fault and not self.fault.usage.uncounted_calls else UNCOUNTED
        used, broke_off = self.turn.usage(self.asked_for), self.fault or not self.is_whole
        if broke_off and used.input_tokens is None:
            return UNCOUNTED
        if broke_off and not self.turn.finish_reason:  # it has told only a part of its tokens
            used = replace(used, uncounted_calls=1)
        return priced(used, url, settings)


class Relay:
    """For one attempt. Raises ToolError if the key or the network's settings are at fault."""

    def __init__(self, settings: "CommandSettings", secrets: Mapping[str, str], case: str) -> None:
        assert settings.api and settings.url
        self._settings, self._case, self._key_header = settings, case, _KEY_HEADERS[settings.api]
        self._key = header_secret(secrets, settings.api_key_env) if settings.api_key_env else ""
        self._transport, self._url = open_transport(settings.url, secrets), httpx.URL(settings.url)
        self._base_path = self._url.path.rstrip("/")
        self._exchanges: list[_Exchange] = []
        self._fault: ToolError | None = None
        self._refused_feature: ToolError | None = None
        self._refused_request: ToolError | None = None

    @asynccontextmanager
    async def opened(self, stand_in_key: str) -> AsyncIterator[tuple[str, dict[int, Door]]]:
        """Gives the address for the agent, and the doors for its seal.

        A fault that the agent cannot get past ends the block, and is raised.
        """
        self._stand_in_key, port, doors = stand_in_key, PORT, dict[int, Door]()
        async with self._transport, AsyncExitStack() as stack:
            if self._settings.sandbox:
                doors[port] = self._answer
            else:
                listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                await stack.enter_async_context(serving(self._answer, listener))
                port = listener.getsockname()[1]
            try:
                async with asyncio.timeout(None) as self._stop:
                    yield f"http://127.0.0.1:{port}{self._base_path}", doors
            except TimeoutError as error:
                raise self._fault or error from None

    async def _answer(self, incoming: asyncio.StreamReader, outgoing: asyncio.StreamWriter) -> None:
        caller = Caller(incoming, outgoing)
        await caller.read()
        shown = " ".join([caller.target, *caller.headers.values()])
        # Without a seal, any user of this machine could spend the key at this port.
        if not self._settings.sandbox and self._key and self._stand_in_key not in shown:
            return await _refuse(caller, 401, "Send the key that {{api_key}} gives.")
        if "upgrade" in caller.headers and caller.method == "GET":
            return await _refuse(caller, 426, "The relay takes no WebSocket.")
        path = caller.target.partition("?")[0]
        try:
            reader = wire.reader_for(caller.method, path.removeprefix(self._base_path))
            request = json.loads(caller.body or "{}", object_pairs_hook=_without_repeats)
        except (LookupError, ValueError, RecursionError):
            if caller.method == "POST":
                self._refused_request = failures.NOT_RELAYED.error(f"It asked for {path[:100]}.")
            return await _refuse(caller, 404, "The relay passes only calls of a model, in JSON.")
        in_path = re.search(r"/models/([^/:]+):", path)
        model = as_label(in_path[1] if in_path else dig(request, "model"))
        if feature := wire.server_feature([request, {"model": model}]):
            self._refused_feature = failures.SERVER_FEATURE.error(f"It asked for {feature[:100]}.")
            return await _refuse(caller, 400, "The web is out of reach here. Work without it.")
        results = [
            each._replace(text=excerpts.cut(each.text, LONGEST_RESULT, scrubbed=False))
            for each in wire.new_results(request)
        ]
        exchange = _Exchange(model, wire.offers_tools(request), results)
        if reader:
            self._exchanges.append(exchange)
        try:
            await self._pass_on(caller, exchange, reader, request)
        finally:
            self._stop_if_hopeless()

    async def _pass_on(
        self, caller: Caller, exchange: _Exchange, reader: wire.Reader | None, request: Any
    ) -> None:
        try:
            response = await self._transport.handle_async_request(self._upstream(caller))
        except httpx.HTTPError as error:
            exchange.fault = failures.of_connection(error, str(self._url))
            return await _refuse(caller, 502, "The model's server cannot be reached.")
        body = bytearray()
        try:
            headers = passed_on(response.headers, "content-encoding", "set-cookie", "location")
            await caller.start_reply(response.status_code, [(k, self._hide(v)) for k, v in headers])
            async for chunk in response.aiter_bytes():
                body += (chunk := self._hide(chunk))
                del body[KEPT_OF_A_REPLY:-KEPT_OF_A_REPLY]
                await caller.write(chunk)
            exchange.is_whole = True
            await caller.end_reply()
        except httpx.HTTPError as error:
            exchange.fault = failures.of_connection(error, str(self._url))
        finally:
            if reader:
                exchange.note(response, body.decode(errors="replace"), reader, request, self._case)
            await response.aclose()

    def _upstream(self, caller: Caller) -> httpx.Request:
        path, _, query = caller.target.partition("?")
        url = self._url.copy_with(
            path=self._base_path + path.removeprefix(self._base_path),
            params=httpx.QueryParams(query).remove("key").merge(self._url.params),
        )
        headers = httpx.Headers(passed_on(caller.headers, *_ALL_KEY_HEADERS, *_ROUTING_HEADERS))
        headers.update(ALWAYS_SENT)
        if self._key:
            # Only in a header that is meant for a key: a server would quote any other back.
            given = (name for name in _ALL_KEY_HEADERS if name in caller.headers)
            used = [name for name in given if self._stand_in_key in caller.headers[name]]
            for name in used or [self._key_header]:
                headers[name] = f"Bearer {self._key}" if name == "authorization" else self._key
        wait = {"timeout": {"connect": CONNECT_SECONDS}}
        return httpx.Request(
            caller.method, url, headers=headers, content=caller.body, extensions=wait
        )

    def _hide(self, data: bytes) -> bytes:
        is_secret = len(self._key) >= _SHORTEST_SECRET
        return data.replace(self._key.encode(), b"[key]") if is_secret else data

    def _stop_if_hopeless(self) -> None:
        """An agent would go on trying for minutes."""
        faults = [exchange.fault for exchange in self._exchanges]
        pauses = [fault for fault in faults[-PATIENCE:] if fault and fault.remedy is Remedy.PAUSE]
        if len(pauses) == PATIENCE or any(fault.cause in _FINAL_CAUSES for fault in pauses):
            self._fault = pauses[-1]
            with suppress(RuntimeError):  # it has ended by itself
                self._stop.reschedule(0)

    def recording(self, neutral: Callable[[str], str]) -> tuple[Reply, ToolError | None]:
        """The model's last words with what the agent did and used, and what kept it from going on.

        Call it in a thread, once the agent has ended.
        """
        # Agents make side calls, say for a title, which offer no tools and may fail unnoticed.
        main = [each for each in self._exchanges if each.has_tools] or self._exchanges
        said = [each.turn.text for each in main if each.turn and each.turn.text.strip()]
        ended = [each for each in main if each.turn or each.fault]
        fault = ended[-1].fault if ended else self._refused_feature or self._refused_request
        used = (each.usage(str(self._url), self._settings) for each in self._exchanges)
        reply = Reply(
            text=neutral("".join(said[-1:])),
            actions=_REFUSED_A_SEARCH if self._refused_feature else "",
            usage=Usage.total([*filter(None, used)]),
            steps=tuple(_steps(self._exchanges, neutral)),
        )
        return reply, self._fault or fault


def _steps(exchanges: Sequence[_Exchange], neutral: Callable[[str], str]) -> Iterator[AgentStep]:
    calls: list[wire.ToolCall] = []
    results: dict[int, wire.ToolResult] = {}  # by their call's place
    waiting: dict[str, list[int]] = defaultdict(list)  # Gemini's key is the tool's name
    for exchange in exchanges:
        for result in reversed(exchange.results):
            if waiting[result.key]:
                results[waiting[result.key].pop()] = result
        for call in exchange.turn.calls.values() if exchange.turn else ():
            waiting[call.key].append(len(calls))
            calls.append(call)
    for at, call in enumerate(calls):
        if (whole := step(call, results.get(at))).action:
            action = neutral(excerpts.cut(whole.action, 2 * STEP_READ, scrubbed=False))
            output = neutral(excerpts.cut(whole.result, STEP_READ, scrubbed=False))
            yield AgentStep(action.replace("Ran: cd . && ", "Ran: "), output)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The server might heed the copy of a key that was not looked at here."""
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("a key is repeated")
    return table


async def _refuse(caller: Caller, status: int, message: str) -> None:
    error = {"type": "invalid_request_error", "code": status, "message": message}
    body = json.dumps({"type": "error", "error": error}).encode()
    await caller.reply(status, body, b"application/json")
