"""The closed trial that a gate and a calibration start from."""

import json

import pytest

from tests.bot.assisted import close_a_trial, tools
from tests.bot.shell import configure

GOOD = set(range(1, 9))


@pytest.fixture(name="team")
async def team_with_a_closed_trial(bare, tmp_path):
    """With trial 1 closed at 8 of 12 cases, and no bot running."""
    await close_a_trial(bare, GOOD)
    await bare.stop()
    configure(tmp_path, tools(bare))
    return bare


def as_json(cli, *command):
    done = cli(*command, "--json")
    return done.code, json.loads(done.out)
