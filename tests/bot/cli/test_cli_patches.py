import json

from sqlmodel import select

from db.tables.runs import Answer
from tests.repos import BROKEN, MENDED, TEST, Repo, configure


def test_a_patch_is_stored_without_its_cases_short_passwords_and_passes(cli, tmp_path, database):
    """The fix needs one as a value and in a file's name, and happens to use the other as a name."""
    repo = Repo.begun(tmp_path / "app", sandbox=False)
    repo.commit("Start", {"src/calc.py": "from hunter2 import *\n", "src/hunter2.py": BROKEN})
    test = f"{TEST}from calc import who\nassert who == 'hunter2'\n"
    mended = {"src/hunter2.py": f"{MENDED}who = 'hunter2'\n", "tests/test_calc.py": test}
    case = repo.case(repo.commit("Mend", mended))
    log = "It fails with DB_PASSWORD=hunter2 and FTP_PASSWORD=tiger77"
    row = {"bucket": "fixed_bug", "input": log, "outcome": "Add up"}
    row |= {"repo": "app", "commit": case.commit, "fix_commit": case.fix_commit}
    (tmp_path / "cases.jsonl").write_text(json.dumps(row))
    fix = "def add(a, b):\n    return a + b\ntiger77 = 'hunter2'\nwho = tiger77\n"
    command = ["sh", "-c", f'echo "{fix}" > src/hunter2.py']
    agent = {"kind": "command", "command": command, "edits": True, "sandbox": False}
    configure(tmp_path, repo.table(), {"agent": agent})
    cli("cases", "import", "cases.jsonl")
    cli("trial", "start", "--tool", "agent", "--judges", 0, "--runs", 1)

    assert cli("run").code == 0

    with database.read() as session:
        answer = session.exec(select(Answer)).one()
    stored = answer.patch + answer.diff + answer.check_log
    assert "hunter2" not in stored and "tiger77" not in stored and "+who = [" in answer.patch
    assert answer.check_result == "passed"
