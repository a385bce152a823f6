"""`blindtrial run` against a bare httpx loop: python -m tests.bench.runs [CASES] [ROUNDS]"""

import asyncio
import json
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

CONCURRENCY, DELAY = 32, 0.05
COMMAND = [sys.executable, "-m", "bot"]


def inputs(count):
    rng = random.Random(1)
    for number in range(count):
        lines = (
            f"12:00:{n:02} worker {rng.randrange(10**6)} step {rng.random():.9f} ok"
            for n in range(48)
        )
        yield f"job {number} failed\n" + "\n".join(lines)[:2030]


async def bare_loop(url, count, folder):
    """A client for each worker and one commit for each answer. Timed without start-up."""
    work = iter([text for text in inputs(count) for _ in range(2)])
    database = sqlite3.connect(folder / "bare.db")
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("CREATE TABLE answer (text)")
    context = httpx.create_ssl_context()

    async def worker():
        async with httpx.AsyncClient(verify=context) as client:
            for text in work:
                body = {"model": "m-1", "messages": [{"role": "user", "content": text}]}
                reply = (await client.post(f"{url}/chat/completions", json=body)).json()
                with database:
                    database.execute(
                        "INSERT INTO answer VALUES (?)", [reply["choices"][0]["message"]["content"]]
                    )

    started = time.perf_counter()
    await asyncio.gather(*(worker() for _ in range(CONCURRENCY)))
    return time.perf_counter() - started


def timed(folder, *arguments):
    """Seconds and peak megabytes of one command."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*COMMAND, *arguments], cwd=folder, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def product(url, count, folder):
    tool = f'kind = "openai"\nurl = "{url}"\nmodel = "m-1"\nconcurrency = {CONCURRENCY}'
    (folder / "blindtrial.toml").write_text(f"[tools.stub]\n{tool}\n")
    with (folder / "cases.jsonl").open("w") as file:
        for text in inputs(count):
            print(json.dumps({"bucket": "fixed_bug", "input": text, "outcome": "x"}), file=file)
    timed(folder, "cases", "import", "cases.jsonl")
    timed(folder, "trial", "start", "--tool", "stub", "--all-cases")
    measured = timed(folder, "run")
    report = json.loads(subprocess.check_output([*COMMAND, "report", "--json"], cwd=folder))
    assert (report["progress"]["runs_done"], report["progress"]["run_errors"]) == (2 * count, 0)
    return measured


def main(count=1000, rounds=3):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "tests.stub", str(DELAY)], **pipes) as stub:
        url = stub.stdout.readline().strip()
        print(f"{count} cases x 2 runs; the ideal is {2 * count * DELAY / CONCURRENCY:.1f} s")
        for _ in range(rounds):
            with tempfile.TemporaryDirectory() as folder:
                seconds, megabytes = product(url, count, Path(folder))
                bare = asyncio.run(bare_loop(url, count, Path(folder)))
            ours = f"run {seconds:.2f} s, {megabytes:.0f} MB"
            print(f"{ours}; bare loop {bare:.2f} s; {seconds / bare:.2f}x")
    print(f"--help {statistics.median(timed('.', '--help')[0] for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
