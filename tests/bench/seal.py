"""What the seal and the relay add to a run and to a call, and whether streams pass as they come.

python -m tests.bench.seal [--runs 30] [--calls 200]

The agent is `true`, or a few lines of Python that time their own calls to a server on loopback.
"""

import argparse
import asyncio
import json
import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.repos import MEND, SCRUBBER, Repo, checks_of
from tests.trial.workspace.servers import web_server
from trial.repos.checkout import checkout
from trial.tools.kinds.command import CommandSettings

EVENTS, PAUSE = 20, 0.05
TOKENS = {"prompt_tokens": 30_000, "completion_tokens": 9}
# Prints the milliseconds of each call, or of each event's way from the server.
CALLER = """import http.client, json, sys, time
host, calls, stream = sys.argv[1].split("/")[2], int(sys.argv[2]), sys.argv[3] == "stream"
result = {"role": "tool", "tool_call_id": "c", "content": "a line of a log " * 125}
messages = [{"role": "assistant", "content": "I will look."}, result] * 50
body = json.dumps({"stream": stream, "model": "gpt-5", "messages": messages}).encode()
for _ in range(calls):
    started, server = time.time(), http.client.HTTPConnection(host)
    server.request("POST", "/chat/completions", body)
    for line in server.getresponse():
        if stream and line.strip():
            print((time.time() - json.loads(line[5:])["sent"]) * 1000)
    if not stream:
        print((time.time() - started) * 1000)
"""


async def model(caller):
    if b'"stream": true' not in caller.body[:99]:
        return await caller.reply(200, json.dumps({"usage": TOKENS}).encode())
    await caller.start_reply(200, [])
    for _ in range(EVENTS):
        await caller.write(f"data: {json.dumps({'sent': time.time()})}\n\n".encode())
        await asyncio.sleep(PAUSE)
    return await caller.end_reply()


def agent(url, *command, relayed):
    keys = {"api": "openai", "url": url} if relayed else {"sandbox": False}
    words = [word.replace("URL", "{{api_url}}" if relayed else url) for word in command]
    return CommandSettings(kind="command", command=words, **keys).open({})


async def seconds_of_a_run(tool):
    started = time.perf_counter()
    await tool.ask("the case")
    return time.perf_counter() - started


def compare(what, unit, bare, relayed):
    without, within = statistics.median(bare), statistics.median(relayed)
    print(f"{what}: {without:.3f} {unit} bare, {within:.3f} sealed and relayed (worst ", end="")
    print(f"{max(relayed):.3f}), so {within - without:.3f} {unit} added")


async def large_file():
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo.begun(Path(folder, "app"))
        case = repo.case(repo.bug_and_fix("calc"))
        script = f"{MEND}; yes a line of a log | head -c 1G > huge.txt; cat huge.txt"
        tool = CommandSettings(kind="command", command=["sh", "-c", script]).open({})
        async with checkout(case, os.environ, SCRUBBER) as workspace:
            reply = await tool.work_in(workspace, "the case")
        [check] = await checks_of(case, reply.patch)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"A 1 GB file, written and printed: peak {peak:.0f} MB; the check {check.result}")


async def measure(runs, calls):
    async with web_server(model) as port:
        url = f"http://127.0.0.1:{port}"
        tools = [agent(url, "true", "URL", relayed=relayed) for relayed in (False, True)]
        pairs = [[await seconds_of_a_run(tool) for tool in tools] for _ in range(runs)]
        compare("A run", "s", *zip(*pairs, strict=True))
        for what, times, mode in (("A call of 100 KB", calls, "whole"), ("An event", 3, "stream")):
            command = (sys.executable, "-Sc", CALLER, "URL", str(times), mode)
            replies = [await agent(url, *command, relayed=each).ask("") for each in (False, True)]
            compare(what, "ms", *([*map(float, reply.text.split())] for reply in replies))
    await large_file()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=30)
    parser.add_argument("--calls", type=int, default=200)
    arguments = parser.parse_args()
    asyncio.run(measure(arguments.runs, arguments.calls))


if __name__ == "__main__":
    main()
