"""The manual's examples run, its links lead somewhere, and its reference is whole."""

import re
import shlex
import textwrap
import tomllib
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel

from bot.cli.index import COMMANDS, load
from bot.settings import Settings

ROOT = Path(__file__).parents[3]
PAGES = {
    str(page.relative_to(ROOT).as_posix()): page.read_text(encoding="utf-8")
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
}


def examples(page, language):
    blocks = re.findall(rf"(?s)```(?:{language})\n(.*?)```", PAGES[page])
    return [textwrap.dedent(block) for block in blocks]


def commands(example):
    """The arguments of each `blindtrial` command in it."""
    lines = re.findall(r"(?m)(?:^|^\$ |&& )blindtrial (?:--demo \S+ )?([^&\n]*)", example)
    return [shlex.split(line, comments=True) for line in lines]


def keys_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        inner = (key for field in fields.values() for key in keys_of(field.annotation))
        return {*(field.alias or name for name, field in fields.items()), *inner}
    return {key for each in get_args(annotation) for key in keys_of(each)}


def test_every_settings_example_is_valid():
    tables = [tomllib.loads(example) for page in PAGES for example in examples(page, "toml")]

    assert tables
    for table in tables:
        assert Settings.model_validate(table).model_fields_set >= table.keys()


def test_every_command_line_is_one_that_the_program_takes():
    blocks = [example for page in PAGES for example in examples(page, "sh|console")]
    lines = [line for block in blocks for line in commands(block)]

    assert lines
    for line in lines:
        length = 1 if line[0] in COMMANDS else 2
        command = load(" ".join(line[:length]))
        assert command.make_context("blindtrial", line[length:]).args == [], line


@pytest.mark.parametrize(
    ("page", "says"), [("docs/rubrics.md", "locked"), ("docs/trial.md", "is being scored")]
)
def test_a_pages_first_example_runs(cli, tmp_path, page, says):
    cases = examples(page, "csv") or examples("docs/cases.md", "csv")
    (tmp_path / "cases.csv").write_text(cases[0], encoding="utf-8")
    (tmp_path / "blindtrial.toml").write_text("".join(examples(page, "toml")), encoding="utf-8")

    for line in commands(examples("docs/cases.md", "sh")[0] + examples(page, "sh")[0]):
        result = cli(*line)
        assert result.code == 0, (line, result.err)
    assert says in result.out


def test_every_link_leads_to_a_file_and_a_heading():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', text):
            file = (ROOT / page).parent / target if target else ROOT / page
            assert file.exists(), (page, target)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
                anchors = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in anchors, (page, target, anchor)


def test_the_reference_names_every_setting():
    reference = re.sub(r"(?s)```.*?```", "", PAGES["docs/reference.md"])
    quoted = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", reference))))

    assert keys_of(Settings) - quoted <= {"bit"}  # a mark has one, but nobody may set it
