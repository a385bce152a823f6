"""Reads the plans that earlier releases locked. They stay as stored, since their hash is public."""

from typing import Any

from trial.rubric.library import DEBUGGING

Stored = dict[str, Any]


def is_first_format(stored: Stored) -> bool:
    """Locked before teams had rubrics of their own, so it holds no definition of one."""
    return "rubric_definition" not in stored


def in_todays_form(stored: Stored) -> Stored:
    return _with_env_names(stored) | {"rubric": stored.get("rubric_definition", DEBUGGING)}


def shown(stored: Stored) -> Stored:
    """For a report or an export. A plan with no value to hide still matches its hash."""
    tools = [*stored["tools"], *filter(None, [stored.get("assistant")])]
    tables = [*(tool["settings"] for tool in tools), *stored.get("repos", {}).values()]
    return _with_env_names(stored) if any(table.get("env") for table in tables) else stored


def _with_env_names(stored: Stored) -> Stored:
    """Plans once held the values in `env`, any of which may be a secret."""

    def of_table(table: Stored) -> Stored:
        return table | {"env": sorted(table["env"])} if "env" in table else table

    def of_tool(tool: Stored) -> Stored:
        return tool | {"settings": of_table(tool["settings"])}

    plan = stored | {"tools": [of_tool(tool) for tool in stored["tools"]]}
    if stored.get("assistant"):
        plan["assistant"] = of_tool(stored["assistant"])
    if stored.get("repos"):
        plan["repos"] = {name: of_table(repo) for name, repo in stored["repos"].items()}
    return plan
