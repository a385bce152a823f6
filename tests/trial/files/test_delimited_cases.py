import pytest

from tests.trial.files.reading import read_bytes
from trial.errors import Refused
from trial.files.rows import MAX_CASE_BYTES, MAX_CASES, FileRefused

HEADER = "bucket,input,outcome\n"


@pytest.mark.parametrize(
    "content",
    [
        HEADER + 'fixed_bug,"a, b",fix\n',
        "\ufeffBucket;Log;Known outcome\r\nFixed bug;a, b;fix\r\n",
        "sep=:\ncategory:prompt:expected\nbugs:a, b:fix",
        'Our "cases\n\n,,\n' + HEADER + ',,\nfixed_bug,"a, b",fix\n\n',
        'BUCKET, Question, Target\nfixed_bug, "a, b", fix\n',
        "bucket\tinput (required)\tnotes\toutcome\nfixed_bug\ta, b\tseen twice\tfix\n",
        HEADER + 'fixed_bug,"a, b",fix,\n' + HEADER,
        ',bucket,input,target,outcome\n0,fixed_bug,"a, b",x86,fix\n',
        "```csv\n" + HEADER + 'fixed_bug,"a, b",fix\n```\n',
        (HEADER + 'fixed_bug,"\x1b[31ma,\0 b\x1b[0m",fix\r').encode("utf-16"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    assert read("Cases.CSV", content) == [("fixed_bug", "a, b", "fix")]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Błąd połączenia z bazą danych: przekroczono limit czasu żądania"),
        ("shift_jis", "データベースへの接続に失敗しました。タイムアウトです"),
        ("gbk", "连接数据库失败：请求超时"),
    ],
)
def test_a_table_in_a_code_page_reads_as_it_was_written(read, encoding, text):
    table = f"{HEADER}bug,{text} 1,{text}!\n"

    assert read("a.csv", table.encode(encoding)) == [("fixed_bug", f"{text} 1", f"{text}!")]


def test_an_input_keeps_its_indentation_and_apostrophe(read):
    content = HEADER + "bug,  at Foo.bar,fix\nbug,'-x' is unknown,fix\n"

    assert [case[1] for case in read("a.csv", content)] == ["  at Foo.bar", "'-x' is unknown"]


def test_tsv_without_quoting_may_start_a_cell_with_a_quote(read):
    content = 'bucket\tinput\toutcome\nbug\t"make" not found\tinstall it\n'

    assert read("a.tsv", content) == [("fixed_bug", '"make" not found', "install it")]


def test_a_quoted_stack_trace_in_tsv_is_one_cell_though_each_line_has_a_tab(read):
    trace = "Exception\n\tat Foo.bar\n\tat Foo.main"

    cases = read("a.tsv", f'outcome\tinput\nfix\t"{trace}"\n', bucket="no_bug")

    assert cases == [("no_bug", trace, "fix")]


def test_every_bad_row_is_named_with_its_cause(refusal):
    content = "Title\n" + HEADER + 'bug,"two\nlines",\nfxed,a,b\nbug,a,b\n\nbug,,b\nbug,a,\n'

    assert refusal("a.csv", content).splitlines() == [
        "Nothing was imported.",
        "Rows 3, 8: no outcome. Fill it in, or remove the case.",
        'Row 4 ("fxed"): the bucket is not known. Use fixed_bug, tricky_log or no_bug.',
        "Row 7: no input. Fill it in, or remove the case.",
    ]


def test_a_run_of_bad_rows_is_one_span(refusal):
    assert "Rows 2-501: no outcome" in refusal("a.csv", HEADER + "bug,a,\n" * 500)


def test_scattered_bad_rows_are_listed_after_the_causes(refusal):
    _, cause, rows = refusal("a.csv", HEADER + "bug,a,\nbug,a,b\n" * 200).splitlines()

    assert cause.startswith("200 entries, in list 1 below: no outcome")
    assert rows == "List 1: rows " + ", ".join(map(str, range(2, 402, 2)))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (HEADER + 'bug,"open,fix\nbug,b,fix\n', "Row 2: a quote on or after line 2"),
        (HEADER + 'bug,"open,fix\nbug,"b",fix\n', "Row 2: a quote on or after line 2"),
        (HEADER + "bug,a, b,fix\n", "Row 2: it has more cells than the header"),
        ("bucket,input,outcome,title\nbug,a,fix,\nbug,a, b,fix,\n", "Row 3: it has more cells"),
        ("bucket,input,input,outcome\nbug,a,b,fix\n", "the input is given twice"),
        ("bucket,question,log,outcome\nbug,a,b,fix\n", "as `question` and `log`"),
        ("input,outcome\na,b\noutcome,input\nb,a\n", "Row 3: it is a second header"),
        (HEADER + "bug,#NAME?,fix\n", "the input is a spreadsheet's error value"),
        ("bucket,input\nbug,a\n", "no column for the outcome"),
        ("bug,a,fix\n", "no header row"),
        ("input,outcome" + ",x" * 500, "more than 500 columns"),
        (HEADER, "holds no cases"),
        ("", "holds no cases"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(refusal, content, cause):
    assert cause in refusal("a.csv", content)


def test_the_chosen_bucket_fills_only_the_gaps(read):
    cases = read("a.csv", HEADER + "no-bug negative,a,b\n,c,d\n", bucket="tricky_log")

    assert [case[0] for case in cases] == ["no_bug", "tricky_log"]


@pytest.mark.parametrize("content", ["input,outcome\na,b\n", "category,input,outcome\nmaths,a,b\n"])
def test_a_file_that_lacks_only_buckets_asks_for_one(read, content):
    with pytest.raises(FileRefused) as refused:
        read("a.csv", content)

    assert (refused.value.asks, refused.value.needs_edit) == (["bucket"], False)
    assert read("a.csv", content, bucket="no_bug") == [("no_bug", "a", "b")]


def test_no_bucket_is_asked_for_while_something_else_is_wrong(read):
    with pytest.raises(Refused, match="no outcome") as refused:
        read("a.csv", "input,outcome\na,b\nc,\n")

    assert refused.value.needs_edit


def test_the_chosen_bucket_does_not_cover_up_a_misspelt_one(refusal):
    content = "category,input,outcome\nno bug,a,b\ntrikcy,c,d\n"

    assert 'Row 3 ("trikcy")' in refusal("a.csv", content, bucket="no_bug")


def test_a_case_may_reach_the_limit_but_not_pass_it(read, refusal):
    log = "x" * (MAX_CASE_BYTES - 1)

    assert read("a.csv", f"{HEADER}bug,{log},y")[0][1] == log
    assert "Row 2: the case is over 4 MB" in refusal("a.csv", f"{HEADER}bug,{log},yy")


def test_a_file_may_hold_the_most_cases_but_no_more(read, refusal):
    content = HEADER + "bug,a,b\n" * MAX_CASES

    assert len(read("a.csv", content)) == MAX_CASES
    assert "more than 10,000 cases" in refusal("a.csv", content + "bug,a,b\n")


def test_a_record_knows_its_row_and_shows_no_text():
    (record,) = read_bytes("a.csv", b"sep=,\nid,bucket,input,outcome\n007,bug,private,private\n")

    assert (record.ref, record.where) == ("007", "row 2")
    assert "private" not in repr(record)


@pytest.mark.parametrize(
    ("name", "advice"), [("shot.png", "send the text"), ("old.xls", "Save the file as")]
)
def test_other_kinds_of_file_get_advice(refusal, name, advice):
    assert advice in refusal(name, b"\x89PNG")
