"""ep-sink --format csv and table."""

import csv
import io
import os

import pytest
from records import END, START, control, event, idle


def test_csv_reads_back(sh):
    text = 'a "b",\r\nc; é'
    result = sh("ep-sink --format csv", [{"x": text}, {"y": {"z": [1]}}])
    assert list(csv.reader(io.StringIO(result.stdout, newline=""))) == [["x", "y"], [text, ""], ["", '{"z":[1]}']]


@pytest.mark.parametrize("flags, advice", [
    ("-o out.csv", ["--format csv"]), ("-o OUT.HTML", ["--format html"]), ("-o out.jsonl.gz", ["gzip"]),
    ("-o out.csv.zst", ["zstd", "--format csv"]), ("--format jsonl -o out.csv", []), ("-o out.jsonl", [])])
def test_a_name_that_promises_another_format_gets_json_lines_and_a_warning(sh, flags, advice):
    warnings = sh(f"ep-sink {flags}", [{"a": 1}]).stderr.splitlines()
    assert len(warnings) == len(advice) and all(words in line for words, line in zip(advice, warnings))
    assert sh.read(flags.split()[-1]) == b'{"a":1}\n'


def test_appended_csv_goes_on_under_the_last_header(sh):
    for events in ([{"a": 1, "b": "x\n\ny"}], [{"b": 4, "a": 3}], [{"c": 5}], [{"c": 6, "a": 7}]):
        sh("ep-sink --format csv -o out --append", events)
    assert sh.read("out") == b'a,b\n1,"x\n\ny"\n3,4\n\na,b,c\n,,5\n7,,6\n'


@pytest.mark.parametrize("output", ["-o out", "| cat > out"])
def test_finite_input_gets_a_complete_header_in_bounded_memory(sh, output):
    rows = "yes '{\"a\":\"%s\"}' | head -100000" % ("x" * 1000)
    cap = "" if os.environ.get("EP_SANITIZED") else "ulimit -d 60000;"
    sh(f"""({rows}; echo '{{"b":1}}') > in; ({cap} ep-sink in --format csv {output})""")
    assert sh("uniq -c out | tr -d ' x'").stdout == "1a,b\n100000,\n1,1\n"
    assert {path.name for path in sh.folder.iterdir()} == {"in", "out"}


def test_a_pause_in_a_finite_stream_does_not_split_the_header(sh):
    run = sh.start("ep-sink --format csv")
    run.send(START, event(1, "a"))
    assert run.read(timeout=1) is None
    run.send(event(2, "b", n=1), END)
    assert run.finish().stdout == "type,n\na,\nb,1\n"


@pytest.mark.parametrize("opening", [[control("start", version=1, live=True)], [START, idle(0)]])
def test_a_live_stream_starts_a_new_header_for_a_new_property(sh, opening):
    run = sh.start("ep-sink --format csv -o out")
    run.send(*opening, event(1, "a"))
    sh.wait_for("out", "type\na\n")
    run.send(event(2, "b", n=1), END)
    assert run.finish().status == 0 and sh.read("out") == b"type\na\n\ntype,n\nb,1\n"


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


@pytest.mark.parametrize("layout", ["csv", "table", "chart"])
def test_a_column_may_be_nested(sh, layout):
    events = [{"quake": {"at": {"place": "Hualian"}, "mag": 6}}, {"quake.at.place": "Fiji", "quake": {"mag": 4}}]
    result = sh(f"ep-sink --format {layout} --columns quake.at.place,quake.mag", events)
    assert [row.replace(",", " ").split()[:2] for row in result.stdout.splitlines()] == [
        ["quake.at.place", "quake.mag"], ["Hualian", "6"], ["Fiji", "4"]]
    assert result.stderr == ""


def test_a_column_may_be_an_element(sh):
    events = [{"items": [{"sku": "a"}, {"sku": "b"}], "m": [[1, 2]]}, {"items": [], "m[1][2]": 3}, {"m": 4}]
    result = sh("ep-sink --format csv --columns 'items[2].sku,m[1][2],m[0],m[]'", events)
    assert result.stdout.splitlines()[1:] == ["b,2,,", ",3,,", ",,,"]
    assert "m[0]" in result.stderr and "items" not in result.stderr
    assert "itmes" in sh("ep-sink --format csv --columns 'itmes[1].sku'", events).stderr
    assert sh("ep-sink --format csv --columns 'w[1]'", [{"w[1]": 5}]).stderr == ""


@pytest.mark.parametrize("table", ["a;b\n1;2\n", "a, b\n1, 2\n"])
def test_a_table_of_another_dialect_is_not_appended_to(sh, table):
    sh.write("out", table)
    assert "cannot continue" in sh("ep-sink --format csv -o out --append", [{"a": 3, "b": 4}], status=1).stderr
    assert sh.read("out") == table.encode()


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@pytest.mark.parametrize("make", ["gzip", "zstd", "xz", "bzip2", "iconv -t UTF-16"])
def test_text_is_not_appended_to_a_binary_file(sh, format, make):
    before = sh(f"{make} | tee out", "a,b\n1,2\n").raw
    assert "compressed" in sh(f"ep-sink --format {format} -o out --append", [{"a": 3}], status=1).stderr
    assert sh.read("out") == before


@pytest.mark.parametrize("before", [b'{"a":1}\n', "Größe,a\n1,2\n".encode("latin-1")])
def test_csv_is_not_appended_to_other_text(sh, before):
    sh.write("out", before)
    assert "cannot continue" in sh("ep-sink --format csv -o out --append", [{"a": 3, "b": 4}], status=1).stderr
    assert sh.read("out") == before
