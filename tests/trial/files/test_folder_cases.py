import pytest

from tests.trial.files.reading import read_path
from trial.errors import Refused
from trial.files.rows import MAX_FILE_BYTES


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "cases"
    (folder / "logs").mkdir(parents=True)
    (folder / "logs" / "a.log").write_bytes("\x1b[31mFAIL\x1b[0m\r\n".encode("utf-16"))
    (folder / "build output").write_text("exit 2")
    (tmp_path / "outside.log").write_text("private")
    return folder


def inputs(path):
    return [record.input for record in read_path(path, bucket="fixed_bug")]


@pytest.mark.parametrize("column", ["file", "Log", "input", "Log file"])
def test_an_index_brings_in_the_logs_beside_it(folder, column):
    (folder / "index.csv").write_text(f"{column},outcome\nlogs\\a.log,x\nbuild output,y\n")

    assert inputs(folder) == inputs(folder / "index.csv") == ["FAIL\n", "exit 2"]


def test_a_question_in_the_index_stands_before_its_log(folder):
    (folder / "list.yaml").write_text("- {question: Why, file: logs/a.log, outcome: x}")

    assert inputs(folder) == ["Why\n\nFAIL\n"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../outside.log", "leads out of the folder"),
        ("{outside}", "leads out of the folder"),
        ("link.log", "leads out of the folder"),
        ("up/outside.log", "leads out of the folder"),
        (".env", "a hidden file"),
        ("loop.log", "not in the folder"),
        ("logs", "not in the folder"),
        ("gone.log", "not in the folder"),
        ("shot.png", "not text"),
    ],
)
def test_an_index_reads_only_text_files_inside_its_folder(folder, path, cause):
    outside = folder.parent / "outside.log"
    (folder / "link.log").symlink_to(outside)
    (folder / "up").symlink_to(folder.parent)
    (folder / "loop.log").symlink_to("loop.log")
    (folder / ".env").write_text("private")
    (folder / "shot.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\x01")
    (folder / "index.csv").write_text(f"file,outcome\n{path.format(outside=outside)},x\n")

    with pytest.raises(Refused, match=f"Row 2: .*{cause}"):
        inputs(folder)


def test_promptfoo_references_are_followed_inside_the_folder(folder):
    (folder / "more.csv").write_text("log,__expected\nfile://build output,y\n")
    (folder / "promptfooconfig.yaml").write_text(
        "tests:\n- vars: {log: 'file://logs/a.log', expected: x}\n- file://more.csv\n"
    )

    assert inputs(folder) == ["FAIL\n", "exit 2"]


def test_a_configuration_that_includes_itself_is_refused(folder):
    (folder / "a.yaml").write_text("tests: file://a.yaml")

    with pytest.raises(Refused, match="yet another file"):
        inputs(folder / "a.yaml")


@pytest.mark.parametrize(
    "content",
    [
        "- {input: logs/a.log, outcome: x}",
        "- vars: {log: 'file://logs/a.log', expected: x}",
        "tests: file://logs/a.log",
    ],
)
def test_a_sent_file_never_reaches_the_disk(folder, monkeypatch, refusal, content):
    monkeypatch.chdir(folder)

    assert "points to another file" in refusal("index.yaml", content)


def test_a_folder_needs_exactly_one_index(folder):
    with pytest.raises(Refused, match="has no index"):
        inputs(folder)

    (folder / "a.csv").touch()
    (folder / "b.json").touch()
    with pytest.raises(Refused, match="more than one possible index"):
        inputs(folder)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(Refused, match=r"gone\.csv cannot be opened"):
        inputs(tmp_path / "gone.csv")


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)

    with pytest.raises(Refused, match="more than 200 MB"):
        inputs(tmp_path / "a.csv")
