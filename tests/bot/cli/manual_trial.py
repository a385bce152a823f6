"""A trial of a manual tool in the working folder, for the tests of `answers`."""

import json
import os
from contextlib import closing
from pathlib import Path

from sqlmodel import select

from db.schema import open_database
from db.tables.runs import Answer, Run
from db.tables.trials import TrialCase
from tests.bot.shell import configure
from trial.files import write_cases

PROMPT = "Find the cause."


def lock(cli, cases, *tools):
    manual = {"kind": "manual", "prompt": PROMPT}
    configure(Path(), {"plugin": manual, "webchat": manual})
    Path("cases.jsonl").write_bytes(write_cases(cases, ".jsonl"))
    cli("cases", "import", "cases.jsonl")
    assert cli("trial", "start", "--tool", *(tools or ["plugin"])).code == 0


def write(document, name="answers.json"):
    Path(name).write_text(json.dumps(document))
    return name


def take(cli, document, *options):
    return cli("answers", "import", 1, write(document), *options)


def stored(table):
    database = open_database(os.environ["BLINDTRIAL_DATABASE_URL"])
    with closing(database), database.read() as session:
        return list(session.exec(select(table)))


def answers():
    """For each case's number, the answer of each of its runs."""
    texts = {answer.id: answer.text for answer in stored(Answer)}
    runs = sorted(stored(Run), key=lambda run: run.number)
    return {
        case.case_id: [texts.get(run.answer_id) for run in runs if run.case_id == case.id]
        for case in stored(TrialCase)
    }
