"""`blindtrial serve`, noting in the file `work` how long each second tap took to handle."""

import re
import time
from pathlib import Path

from bot.cli import main
from bot.telegram import handling

run = handling.transact


def timed(services, bot, incoming, standing):
    started = time.perf_counter()
    turn = run(services, bot, incoming, standing)
    if re.fullmatch("mark:.*:1", incoming.data):
        with Path("work").open("a") as file:
            print(1000 * (time.perf_counter() - started), file=file)
    return turn


if __name__ == "__main__":
    handling.transact = timed
    main()
