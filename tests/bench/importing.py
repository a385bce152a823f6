"""Time imports and refusals: python -m tests.bench.importing [CASE_FILE]

With a case file, also check that its cases come back the same from every format.
"""

import io
import sys
import time
import tracemalloc
import zipfile
from pathlib import Path

from tests.trial.files.reading import read_bytes, read_path
from trial.errors import Refused
from trial.files import CaseRecord, write_cases
from trial.files.rows import MAX_CASE_BYTES, MAX_CASES, MAX_FILE_BYTES

FORMATS = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".yaml")
LINE = '2024-03-31 12:00:01 ERROR worker "w{}" failed, retrying\n'


def made_up(count, size):
    return [
        CaseRecord("tricky_log", (LINE.format(n) * (size // 50))[:size], f"Cause {n}")
        for n in range(count)
    ]


def timed(call, *arguments):
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def peak_mb(call, *arguments):
    tracemalloc.start()
    call(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def round_trips(title, cases):
    print(f"\n{title}\nformat   file MB  write s  read s  read peak MB  same")
    all_same = True
    for suffix in FORMATS:
        data, writing = timed(write_cases, cases, suffix)
        back, reading = timed(read_bytes, f"a{suffix}", data)
        peak = peak_mb(read_bytes, f"a{suffix}", data)
        all_same &= back == cases
        print(
            f"{suffix:7} {len(data) / 2**20:8.1f} {writing:8.2f} {reading:7.2f} {peak:13.0f}"
            f"  {back == cases}"
        )
    return all_same


def inflating(filler, times):
    output = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(write_cases([], ".xlsx"))) as old,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            before, row_end, after = old.read(name).partition(b"</row>")
            with new.open(name, "w") as part:
                part.write(before)
                part.writelines([filler] * times if row_end else [])
                part.write(row_end + after)
    return output.getvalue()


def past_the_limits():
    yield "a file over the limit", "a.csv", bytes(MAX_FILE_BYTES + 1)
    yield "a 50 MB case", "a.csv", b"bucket,input,outcome\nbug," + b"x" * 50 * 2**20 + b",y"
    yield "1,000,000 cases", "a.csv", b"bucket,input,outcome\n" + b"bug,a,b\n" * 10**6
    case = b'{"bucket": "bug", "input": "a", "outcome": "b"}'
    yield "1,000,000 cases", "a.jsonl", (case + b"\n") * 10**6
    yield "1,000,000 cases", "a.json", b"[" + b",".join([case] * 10**6) + b"]"
    yield "1,000,000 cases", "a.yaml", (b"- " + case + b"\n") * 10**6
    yield "10,001 cases", "a.xlsx", write_cases(made_up(MAX_CASES + 1, 50), ".xlsx")
    yield "unpacks to 300 MB", "a.xlsx", inflating(b" " * 2**20, 300)
    yield "25,000,000 empty cells", "a.xlsx", inflating(b"<c/>" * 250_000, 100)
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20))
    yield "9^20 aliases", "a.yaml", f"a0: &a0 x\n{aliases}".encode()


def is_refused(name, data):
    try:
        read_bytes(name, data)
    except Refused:
        return True
    return False


def main(paths):
    results = [round_trips(path, read_path(Path(path))) for path in paths]
    results.append(round_trips("10,000 cases of 2 KB", made_up(MAX_CASES, 2048)))
    results.append(round_trips("One case of 4 MB", made_up(1, MAX_CASE_BYTES - 10)))
    print("\nPast the limits")
    for title, name, data in past_the_limits():
        refused, seconds = timed(is_refused, name, data)
        results.append(refused)
        print(f"{title:24} {name:8} {'refused' if refused else 'ACCEPTED'} in {seconds:.2f} s")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
