import json

from sqlmodel import select

from db.tables.runs import Answer
from tests.repos import MEND, Repo, configure


def test_a_stored_patch_loses_the_short_password_of_its_case(cli, tmp_path, database):
    repo = Repo.begun(tmp_path / "app", sandbox=False)
    repo.commit("Note it", {"notes": "ask for hunter2\n"})
    case = repo.case(repo.bug_and_fix("calc"))
    row = {"bucket": "fixed_bug", "input": "It fails with DB_PASSWORD=hunter2", "outcome": "Add up"}
    row |= {"repo": "app", "commit": case.commit, "fix_commit": case.fix_commit}
    (tmp_path / "cases.jsonl").write_text(json.dumps(row))
    command = ["sh", "-c", f"{MEND}; echo 'hunter2 works' >> notes"]
    agent = {"kind": "command", "command": command, "edits": True, "sandbox": False}
    configure(tmp_path, repo.table(), {"agent": agent})
    cli("cases", "import", "cases.jsonl")
    cli("trial", "start", "--tool", "agent", "--judges", 0, "--runs", 1)

    assert cli("run").code == 0

    with database.read() as session:
        answer = session.exec(select(Answer)).one()
    assert "hunter2" not in answer.patch + answer.diff and "] works" in answer.patch
    assert answer.check_result == "passed"
