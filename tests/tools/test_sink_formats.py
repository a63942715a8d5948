"""ep-sink --format csv and table."""

import csv
import io


def test_csv_reads_back(sh):
    text = 'a "b",\r\nc; é'
    result = sh("ep-sink --format csv", [{"x": text}, {"y": {"z": [1]}}])
    assert list(csv.reader(io.StringIO(result.stdout, newline=""))) == [["x", "y"], [text, ""], ["", '{"z":[1]}']]


def test_appended_csv_has_one_header_and_a_new_property_is_not_lost(sh):
    sh("ep-sink --format csv -o out --append", [{"a": 1, "b": 2}])
    sh("ep-sink --format csv -o out --append --errors bad", [{"b": 4, "a": 3}, {"c": 5}])
    assert (sh.folder / "out").read_text() == "a,b\n1,2\n3,4\n"
    assert [error["record"] for error in sh.records("bad")] == ['{"c":5}']


def test_rows_do_not_wait_for_a_quiet_input(sh):
    for layout in ("csv", "table"):
        process = sh.start(f"ep-sink --format {layout}")
        process.send({"1": 2})
        assert [process.read(), process.read()] == [1, 2]


def test_columns_are_chosen(sh):
    assert sh("ep-sink --format table --columns 'b, `a,`'", [{"a,": 1, "c": 2}]).stdout == "b  a,\n   1\n"
    sh("ep-sink --columns a", status=2)


def test_a_misspelt_column_gets_a_warning(sh):
    result = sh("ep-sink --format csv --columns amuont,at --time-as at -o /dev/stdout", [{"amount": 1}])
    assert result.stdout == "amuont,at\n,\n"
    assert result.stderr == "ep-sink: warning: no event had the property amuont; did you mean amount?\n"
