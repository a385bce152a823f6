"""An OpenAI-compatible server on loopback, for other processes to call. Lean, for benchmarks."""

import asyncio
import json
import re
import sys
from collections import Counter
from contextlib import asynccontextmanager, closing, suppress


class Stub:
    """Answers after `delay`. From call `hold_from` on, it never answers."""

    def __init__(self, delay=0.0, text=""):
        self.delay, self.hold_from = delay, None
        self.reply = lambda case: f"Reply {case}.{self.calls[case]}{text}"
        self.calls, self.held, self.answered = Counter(), 0, 0

    @asynccontextmanager
    async def serving(self):
        server = await asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=512)
        with closing(server):
            yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"

    async def _serve(self, reader, writer):
        with closing(writer), suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(
                    int(re.search(rb"(?i)content-length: (\d+)", head)[1])
                )
                numbered = re.search(rb"job (\d+)", body)
                case = int(numbered[1]) if numbered else 0
                self.calls[case] += 1
                text = self.reply(case)
                if self.hold_from and self.answered + 1 >= self.hold_from:
                    self.held += 1
                    await reader.read()
                    return
                self.answered += 1
                await asyncio.sleep(self.delay)
                choice = {"message": {"content": text}, "finish_reason": "stop"}
                reply = json.dumps({"model": "m-1", "choices": [choice]}).encode()
                head = f"HTTP/1.1 200 OK\r\nContent-Length: {len(reply)}\r\n"
                writer.write(f"{head}Content-Type: application/json\r\n\r\n".encode() + reply)


async def _main(delay):
    advice = " The fault is in the retry loop of the uploader, which never resets its counter." * 4
    async with Stub(delay, advice).serving() as url:
        print(url, flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_main(float(sys.argv[1])))
