"""Measures the scrubber: python -m tests.bench.scrubbing SECRET_CORPUS.py CASES.jsonl"""

import argparse
import importlib.util
import json
import random
import string
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from db.schema import open_database
from trial.secrets import Piece, Scrubber
from trial.secrets.memory import Memory

MB = 1_000_000
# Each is repeated to fill one line; "#" becomes a different random string every time.
AWKWARD = {
    "one letter": "a",
    "spaces": " ",
    "one random word": "#",
    "hashes": "id # ",
    "names only": "password",
    "names and signs": "password=",
    "sentences": "the password is wrong and the token 12 is too ",
    "open quotes": 'token: "',
    "URL starts": "http://a:b",
    "addresses": "a.b@c.",
    "commands": "curl -u mysql -p ",
    "cookies": "cookie: a=b; ",
    "key headers": "-----BEGIN " + "PRIVATE KEY-----",
    "JWT starts": "eyJ-",
    "backslashes": "\\",
    "colour codes": "\x1b[31m",
    "URL encoding": "%3Da",
    "table headings": "password,",
    "different secrets": "password=# ",
}


def load(path):
    sys.dont_write_bytecode = True
    spec = importlib.util.spec_from_file_location("secret_corpus", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def share(label, count, total):
    print(f"  {label:<32}{count}/{total} ({count / total:.2%})")


def seconds(scrubber, text):
    start = time.process_time()
    scrubber.scrub(text)
    return time.process_time() - start


def accuracy(scrubber, corpus, seeds):
    planted = [item for seed in seeds for item in corpus.positives(seed)]
    harmless = [line for seed in seeds for line in corpus.negatives(seed)]
    results = [(item, scrubber.scrub(item.text)) for item in planted]
    total = Counter(item.kind.split("/")[0] for item in planted)
    gone = Counter(i.kind.split("/")[0] for i, out in results if not corpus.leaked(i, out))
    print(f"Corpus, {len(seeds)} seeds")
    share("removed", gone.total(), len(planted))
    for family in total:
        share(f"  {family}", gone[family], total[family])
    share("damaged", sum(corpus.damaged(*result) for result in results), len(planted))
    share("negatives changed", sum(scrubber.scrub(x) != x for x in harmless), len(harmless))
    recounted = sum(item.text.count("\n") != out.count("\n") for item, out in results)
    share("line count changed", recounted, len(planted))
    share(
        "changed by a second scrub", sum(scrubber.scrub(o) != o for _, o in results), len(planted)
    )


def split_secrets(scrubber, corpus, seeds):
    """Each text is cut at a random place in its secret and sent as two trimmed messages."""
    rng, total, gone = random.Random(0), Counter(), Counter()
    for item in (item for seed in seeds for item in corpus.positives(seed)):
        cut = item.text.index(item.secret) + rng.randrange(len(item.secret))
        draft = scrubber.join("", [Piece(item.text[:cut].strip()), Piece(item.text[cut:].strip())])
        family = item.kind.split("/")[0]
        total[family] += 1
        gone[family] += not corpus.leaked(item, draft.text)
    print("Corpus, cut inside the secret")
    share("removed", gone.total(), total.total())
    for family in total:
        share(f"  {family}", gone[family], total[family])


def real_cases(scrubber, texts):
    lines = [
        pair
        for text in texts
        for pair in zip(text.split("\n"), scrubber.scrub(text).split("\n"), strict=True)
    ]
    changed = [after for before, after in lines if before != after]
    print("Cases")
    share("lines changed", len(changed), len(lines))
    for line in changed:
        print(f"    {line[:150]}")


def speed(scrubber, texts, dense):
    print("Speed, in CPU time")
    logs = "\n".join(texts)
    samples = {"cases": logs, "cases with one secret": f"{logs}\n{dense[0]}"}
    for label, text in {**samples, "a secret on most lines": "\n".join(dense)}.items():
        print(f"  {label:<32}{len(text.encode()) / MB / seconds(scrubber, text):.1f} MB/s")
    message = "The retry loop in worker.py never resets its counter, so the third job fails."
    cost = sum(seconds(scrubber, message) for _ in range(1000))
    print(f"  {'a short message':<32}{cost:.2f} ms")


def remembering(texts, count=10_000, rounds=7):
    """Half are random, and half open with a word of the cases, which is the harder kind."""
    rng, logs = random.Random(0), "\n".join(texts)
    words = sorted({word for word in logs.split() if word.isalpha() and word.isascii()})
    secrets = [
        "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randrange(12, 41)))
        if number % 2
        else f"{rng.choice(words).title()}!{rng.choice(words)}{rng.randrange(100, 9999)}"
        for number in range(count)
    ]
    samples = {"cases": [logs], "short messages": logs.split("\n")[:2000]}
    with tempfile.TemporaryDirectory() as folder:
        databases = (open_database(f"sqlite:///{folder}/{name}.db") for name in ("none", "full"))
        memories = [Memory(database, "a key for the bench") for database in databases]
        empty, full = (Scrubber(memory=memory) for memory in memories)
        full.scrub_rows([f"DB_PASSWORD={secret}"] for secret in secrets)
        memories[1].save()
        print(f"With {len(memories[1].up_to_date().known)} remembered, against none: best times")
        for label, sample in samples.items():
            # Turn about for each text, so that a busy machine slows both alike.
            best = [
                map(min, *([seconds(empty, text), seconds(full, text)] for _ in range(rounds)))
                for text in sample
            ]
            without, known = map(sum, zip(*best, strict=True))
            print(f"  {label:<32}{without:.2f} s  {known:.2f} s  {known / without:.2f} times")


def linearity(scrubber):
    print("One line: seconds for 0.25 MB and 1 MB, and their ratio (4 is linear, 16 quadratic)")
    rng, alphabet = random.Random(0), string.ascii_letters + string.digits
    for label, unit in AWKWARD.items():
        width = len(unit.replace("#", "x" * 20))
        line = "".join(
            unit.replace("#", "".join(rng.choices(alphabet, k=20))) if "#" in unit else unit
            for _ in range(MB // width + 1)
        )
        small, large = seconds(scrubber, line[: MB // 4]), seconds(scrubber, line[:MB])
        print(f"  {label:<32}{small:.2f}  {large:.2f}  {large / small:.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=1000)
    args = parser.parse_args()
    corpus, seeds = load(args.corpus), range(args.first_seed, args.first_seed + args.seeds)
    cases = [json.loads(line) for line in args.cases.read_bytes().splitlines() if line.strip()]
    texts = [case[key] for case in cases for key in ("title", "input", "outcome") if key in case]
    scrubber = Scrubber()
    scrubber.warm()
    accuracy(scrubber, corpus, seeds)
    split_secrets(scrubber, corpus, seeds)
    real_cases(scrubber, texts)
    speed(scrubber, texts, [item.text for seed in seeds for item in corpus.positives(seed)])
    remembering(texts)
    linearity(scrubber)


if __name__ == "__main__":
    main()
