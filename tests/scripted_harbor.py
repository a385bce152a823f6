"""Plays the `harbor` program. It runs a task's own scripts, with a folder for each container.

Its orders are files in the folder that SCRIPT names: `agent` (a shell script), `exception` (the
name of one), `no-image`, `crash`, `version`, and `hold`, during which no agent ends.

Containers take a second each, so only a task with the pattern in `in-earnest` gets them. In any
other the agent changes nothing, and the check fails.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

RECORDED = Path(__file__).parent / "trial/harbor/job/case-1__recorded"


class Container:
    def __init__(self, root, task):
        self.root, self.folder = root, root / "app"
        for folder in ("logs/artifacts", "logs/verifier"):
            (root / folder).mkdir(parents=True)
        self.folder.mkdir(exist_ok=True)
        self.upload(task / "environment/blindtrial")
        self.run(re.search("RUN (.*)", (task / "environment/Dockerfile").read_text())[1])
        self.folder = root / "workspace"

    def moved(self, text):
        return re.sub(
            r"(?<= )(?=/(blindtrial|logs|tests|solution|workspace))", str(self.root), text
        )

    def upload(self, folder):
        copy = shutil.copytree(folder, self.root / folder.name)
        for script in [*copy.glob("*.sh"), *copy.glob("run")]:
            script.write_text(
                self.moved(script.read_text()).replace("/usr/bin/python3", sys.executable)
            )

    def run(self, line):
        env = {"PATH": os.environ["PATH"], "HOME": str(self.root)}
        command = ["sh", "-c", self.moved(line)]
        ended = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, check=False)
        sys.stderr.buffer.write(ended.stderr)
        return ended.stdout.decode(errors="replace")


def run_task(task, trial, agent, verify=True):
    """`agent` is a shell line."""
    described = tomllib.loads((task / "task.toml").read_text())
    with tempfile.TemporaryDirectory() as scratch:
        container = Container(Path(scratch, "agent"), task)
        if "/solution" in agent:
            container.upload(task / "solution")
        container.run(agent)
        for hook in described["verifier"].get("collect", []):
            container.run(hook["command"])
        shutil.copytree(container.root / "logs/artifacts", trial / "artifacts/logs/artifacts")
        if verify:
            if described["verifier"].get("environment_mode") == "separate":
                container = Container(Path(scratch, "verifier"), task)
                shutil.copytree(trial / "artifacts", container.root, dirs_exist_ok=True)
            container.upload(task / "tests")
            container.run("sh /tests/test.sh")
            shutil.copytree(container.root / "logs/verifier", trial / "verifier")


def idle(trial):
    for name, content in {
        "artifacts/logs/artifacts/changes.json": {"patch": ""},
        "verifier/check.json": {"result": "failed", "tests": {}, "log": ""},
    }.items():
        (trial / name).parent.mkdir(parents=True)
        (trial / name).write_text(json.dumps(content))


def main(script):
    def order(name):
        return (script / name).read_text() if (script / name).exists() else None

    if sys.argv[1:] == ["--version"]:
        return print(order("version") or "0.26.0")
    parser = argparse.ArgumentParser()
    for option in ("--path", "--agent", "--jobs-dir", "--job-name"):
        parser.add_argument(option, required=True)
    parser.add_argument("--disable-verification", action="store_true")
    given, _ = parser.parse_known_args()
    tasks, is_check = sorted(Path(given.path).iterdir()), given.agent == "nop"
    files = [str(path) for task in tasks for path in task.iterdir()]
    with (script / "calls").open("a") as calls:
        call = {"arguments": sys.argv, "env": dict(os.environ), "files": files, "tasks": len(tasks)}
        print(json.dumps(call | {"is_check": is_check, "pid": os.getpid()}), file=calls)
    if order("crash"):
        sys.exit(order("crash"))
    for task in tasks:
        trial = Path(given.jobs_dir, given.job_name, f"{task.name}__abcdefg").absolute()
        trial.mkdir(parents=True)
        result = json.loads((RECORDED / "result.json").read_text()) | {"verifier": None}
        exception = None if is_check else order("exception")
        if order("no-image") in ("all", "check" if is_check else "run"):
            exception = "RuntimeError"
            result |= dict.fromkeys(("agent_setup", "agent_execution", "agent_result"))
        else:
            shutil.copytree(RECORDED / "agent", trial / "agent")
            agent = "true" if is_check else order("agent")
            texts = [task / "instruction.md", *task.glob("tests/changes.json")]
            if re.search(order("in-earnest") or "(?!)", "".join(map(Path.read_text, texts))):
                run_task(task, trial, agent, verify=not given.disable_verification)
            else:
                idle(trial)
        if exception:
            result["exception_info"] = {"exception_type": exception, "exception_message": "Broken."}
        while order("hold") == str(tasks.index(task)):
            time.sleep(0.05)
        (trial / "result.json").write_text(json.dumps(result))
    return None


if __name__ == "__main__":
    main(Path(os.environ["SCRIPT"]))
