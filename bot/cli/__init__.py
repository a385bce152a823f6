"""The command line. `index` lists the commands, and each subject has a module."""

import gc
import io
import sys

from bot.cli.index import command_line
from bot.demo import kept_nearby
from db import StorageError
from trial.errors import Refused, Step


def main() -> None:
    tune_interpreter()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every terminal has ✅ or Cyrillic
    try:
        command_line()(prog_name="blindtrial")
    except Refused as error:
        sys.exit(f"Error: {error.with_step(in_shell=True)}{_demo_nearby(error)}")
    except StorageError as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # spares the exit a last pass over everything


def _demo_nearby(error: Refused) -> str:
    """Whoever misses a trial or its cases may be looking for those of a kept demo."""
    is_empty = error.step in (Step.START_TRIAL, Step.ADD_CASES)
    if is_empty and "--demo" not in sys.argv and (kept := kept_nearby()):
        return f" For the demo's data, begin with `blindtrial --demo {kept[0]}`."
    return ""


def tune_interpreter() -> None:
    # The default collects every 700 objects, which costs a third of the time of the imports.
    gc.set_threshold(50_000)
    # A thread gives up the interpreter at each database call, and would wait 5 ms to get it back.
    sys.setswitchinterval(0.0005)
