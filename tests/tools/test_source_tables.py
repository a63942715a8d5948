"""ep-source on tables and text logs: time and live input. Unit tests cover their syntax."""

import gzip
import json
import shlex
import signal

import pytest
from records import EPOCH, kcat, late, stamp
from sample_files import FORMATS, clock, content


def test_a_wrapper_may_be_longer_than_a_record(sh):
    events = [{"n": n, "at": clock(n)} for n in range(3000)]
    sh.write("in", json.dumps({"columns": [{"a": 1}], "result": {"rows": events, "next": None}}, indent=2))
    command = sh("ep-source in --max-record 20K --describe").stdout.splitlines()[-1]
    assert sh(f"{command} --max-record 20K").events == events


def test_the_columns_of_a_table_are_found_by_name_in_each_file(sh):
    sh.write("a", f'n,at,a.b,s\n1,{clock(1)},5,"x""y"\n2,{clock(2)}\n')
    sh.write("b", f"s,at,n\né,{clock(3)},3\n")
    for value, expected in [("n", [1, 2, 3]), ("s", ['x"y', None, "é"]), ("a.b", [5, None, None])]:
        result = sh(f"ep-run 'ep-source a b --time at | ep-transform --only v={value}'")
        assert [event["v"] for event in result.events] == expected


def test_a_short_table_is_no_title_for_a_wider_row(sh):
    result = sh("ep-source --format csv", "name,tags\nann,a\nbob,red,green,blue,cyan,pink,grey\ncid,ok\n", status=3)
    assert [event["name"] for event in result.events] == ["ann", "cid"]


def test_an_interrupt_does_not_lose_a_record_that_waits_for_more_lines(sh):
    source = sh.start("exec ep-source --format logfmt --multiline --lateness 0")
    source.popen.stdin.write(b"n=1\nn=2\nmore\n")
    assert source.next("event")["n"] == 1
    assert source.stop(signal.SIGINT).events == [{"n": 2, "continuation": "more"}]


def test_live_json_is_not_taken_for_more_of_the_log_that_preceded_it(sh):
    source = sh.start("ep-source --lateness 0 --errors bad")
    source.popen.stdin.write(f'time={clock(0)} level=warning msg="starting"\n'.encode())
    source.next("event")
    result = source.finish(f'{{"n":1,"t":{EPOCH + 1}}}\n{{"n":2,"t":{EPOCH + 2}}}\noops\n'.encode())
    assert result.times() == [stamp(1), stamp(2)] and [error["line"] for error in sh.records("bad")] == [4]


def test_a_stray_quote_does_not_hold_back_a_live_table(sh):
    source = sh.start("ep-source --format csv --lateness 0")
    source.popen.stdin.write(b'n,note\n1,"stray\n2,b\n')
    assert source.next("event")["n"] == 2


@pytest.mark.parametrize("flags", ["", "--lateness 0"])
def test_a_date_anywhere_in_a_file_settles_day_and_month(sh, flags):
    sh.write("a", "n,at\n" + "1,01.01.2026 08:05\n" + "1,02.04.2026 08:05\n" * 20_000 + "2,13.04.2026 08:05\n")
    sh.write("b", gzip.compress(b"n,at\n3,02/04/2026 08:05\n4,02/13/2026 08:05\n"))
    result = sh(f"ep-source a b --time at {flags}")
    assert {time[5:10] for time in result.times()} == {"01-01", "04-02", "04-13", "02-04", "02-13"}
    assert not late(result.records)


def test_a_cast_has_day_and_month_settled_too(sh):
    sh.write("in", f"t,due\n{EPOCH},\n{EPOCH},02.04.2026\n{EPOCH},13.04.2026\n")
    result = sh("ep-source in --time t --cast due=timestamp")
    assert [event["due"] for event in result.events] == [None, "2026-04-02T00:00:00", "2026-04-13T00:00:00"]


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("n,at\n1,01/01/2026\n2,03/04/2026\n3,04/04/2026\n", "--time-format"),
        ("n,time\n1,46094.3368\n", "--time-format seconds"),
        ("day,hour,n\n2026-03-13,10:00:01,2\n", "--time 'day || \" \" || hour'"),
        ("n,at,n\n1,2026-01-01,2\n", "--columns"),
        ("Mar  2 10:00:07 h a: b\nMar  2 10:00:08 h a: b\n", "--year"),
    ],
)
def test_what_is_ambiguous_gets_one_message(sh, text, flag):
    sh.write("in", text)
    result = sh("ep-source in", status=2)
    assert result.events == [] and [flag in line for line in result.stderr.splitlines()].count(True) == 1


def test_one_ambiguous_date_among_others_costs_only_its_row(sh):
    result = sh("ep-source --time at", "n,at\n1,2026-01-01\n2,03/04/2026\n3,2026-01-02\n", status=3)
    assert [event["n"] for event in result.events] == [1, 3]


def test_a_cast_sees_the_original_text(sh):
    result = sh("ep-source --cast a=string --cast b=string --cast c=double", "a;b;c;_ep\n12,50;TRUE;1,5;x\n")
    assert result.events == [{"a": "12,50", "b": "TRUE", "c": 1.5, "__ep": "x"}]


def test_a_stack_trace_keeps_its_place_in_time(sh):
    trace = "java.lang.Error: 5\n\tat a.B.c(B.java:1)\n\n"
    sh.write("a", f"{clock(1)} boom\n{trace * 2000}{clock(9)} ok\n")
    sh.write("b", f"\tat lost.Head\n{clock(5)} other\n{trace}")
    result = sh("ep-source a b --format text --time 'LEFT(line, 20)'", status=3)
    assert [result.times().count(stamp(n)) for n in (1, 5, 9)] == [6001, 4, 1] and not late(result.records)
    result = sh(r"ep-source b --regex '^(?<time>\S+) (?<message>.*)' --multiline", status=3)
    assert result.events == [{"time": clock(5), "message": "other\n" + trace.strip()}]


@pytest.mark.parametrize("name", ["syslog", "access"])
def test_expressions_can_read_the_time_of_a_log(sh, name):
    sh.write("in", content(name, [0, 3600]))
    pipeline = f"ep-source in {FORMATS[name][0]} | ep-transform --only 'hour=HOUR(time)'"
    for command in (pipeline, f"ep-run {shlex.quote(pipeline)}"):
        assert sh(command).events == [{"hour": 9}, {"hour": 10}]


def test_a_format_of_lines_reads_the_payloads_of_a_dump(sh):
    sh.write("in", [{**kcat(0, None), "payload": f"time={clock(7)} n=1"}])
    result = sh("ep-source in --format logfmt --time time")
    assert result.events == [{"time": clock(7), "n": 1}] and result.times() == [stamp(7)]


def test_files_of_different_formats_go_together(sh):
    for n, name in enumerate(["access", "tsv", "cri"]):
        sh.write(name, content(name, [n]))
    assert sh("ep-source access tsv cri --sort").times() == [stamp(n) for n in range(3)]


@pytest.mark.parametrize("flags, message", [
    ("--regex 'a+'", "--regex: name each group"),
    ("--regex '(?<a>'", "--regex: invalid regular expression"),
    ("--regex '(?<a>.)(?<a>.)'", "--regex: two groups are named a"),
    ("--regex '(?<a>.)' --format csv", "does not go with --format"),
    ("--format csv --multiline", "--multiline needs --regex"),
    ("--format text --multiline", "--multiline with --format text needs --time"),
    ("--delimiter ab", '--delimiter: "ab" is not'),
    ("--columns a,a", "--columns: a is named twice"),
    ("--columns a --format json", "not for --format json"),
    ("--each 'a b'", "--each:1:2: expected the path to end here"),
])
def test_a_wrong_option_is_refused_before_any_input(sh, flags, message):
    assert message in sh(f"ep-source {flags}", status=2).stderr


@pytest.mark.parametrize("reader", ["ep-source in", "cat in | ep-source", "ep-run --threads 3 'ep-source in'"])
def test_a_later_header_holds_for_the_rows_below_it(sh, reader):
    sh.write("in", f'at,debit,credit\n{clock(1)},5,0\nat,credit,debit\n{clock(2)},7,0\n\n'
                   f'who,"at","debit",credit\r\nann,{clock(3)},1\r\n"who","at",debit,credit\nat,{clock(4)},2\n')
    events = sh(reader).events
    assert [(event["debit"], event.get("credit"), event.get("who")) for event in events] == [
        (5, 0, None), (0, 7, None), (1, None, "ann"), (2, None, "at")]


def test_a_later_header_counts_in_the_look_ahead_of_a_large_table(sh):
    rows = 90000
    sh.write("in", "at,other,n\n" + "".join(f"{stamp(100 + n)},{stamp(0)},{n}\n" for n in range(rows)) +
             "other,at,n\n" + "".join(f"{stamp(999999)},{stamp(n)},{n}\n" for n in range(rows)))
    assert sh("ep-source in --time at | ep-aggregate --tumble 1000d 'n=COUNT(*)' | ep-sink").events[0]["n"] == 2 * rows


def test_a_table_that_gained_a_column_is_read_back(sh):
    sh("ep-sink --format csv -o out.csv --append", [{"a": 1, "b": "x"}])
    sh("ep-sink --format csv -o out.csv --append", [{"a": n, "b": "y", "c": 3} for n in range(2, 6)])
    assert sh("ep-source out.csv").events == [{"a": 1, "b": "x"}] + [{"a": n, "b": "y", "c": 3} for n in range(2, 6)]


def test_spaces_after_the_commas_of_rows_alone_are_padding(sh):
    assert sh("ep-source", "id,status,n\n1, paid, 1\n2, open, 2\n").events[0] == {"id": 1, "status": "paid", "n": 1}
    assert sh("ep-source", "id,status,n\n1, paid,1\n").events[0]["status"] == " paid"


def autumn_night(*clocks):
    return "at,n\n" + "".join(f"2026-10-25 {time},1\n" for time in clocks)


@pytest.mark.parametrize("flags", ["", "--lateness 0"])
def test_a_log_that_was_rotated_in_the_repeated_hour_goes_on_in_its_second_half(sh, flags):
    sh.write("a", autumn_night("01:50", "02:10", "02:50"))
    sh.write("b", autumn_night("02:10", "02:50", "03:10"))
    times = sorted(sh(f"ep-source a b --time at --zone Europe/Berlin {flags}").times())
    assert [time[11:16] for time in times] == ["23:50", "00:10", "00:50", "01:10", "01:50", "02:10"]


@pytest.mark.parametrize("direction", [1, -1])
def test_a_sparse_log_passes_once_through_both_repeated_hours(sh, direction):
    night = autumn_night(*["01:50", "02:10", "02:50", "02:10", "02:50", "03:10"][::direction])
    times = sh("ep-source --time at --zone Europe/Berlin", night).times()[::direction]
    assert [time[11:16] for time in times] == ["23:50", "00:10", "00:50", "01:10", "01:50", "02:10"]


def test_a_guess_in_the_repeated_hour_is_named(sh):
    source = "ep-source --time at --zone Europe/Berlin"
    assert "taken for 2026-10-25T00:00:00" in sh(source, autumn_night("01:00", "02:00", "02:00", "03:00")).stderr
    assert sh(source, autumn_night("01:50", "02:10", "02:50", "02:10", "02:50", "03:10")).stderr == ""


@pytest.mark.parametrize("flags", ["", "--lateness 0"])
def test_logs_around_new_year_are_of_two_years(sh, flags):
    def dates(**files):
        for name, days in files.items():
            sh.write(name, "".join(f"{day} 10:00:00 host sshd[1]: hello\n" for day in days))
        return sorted(time[:10] for time in sh(f"ep-source {' '.join(files)} --year 2025 {flags}").times())

    assert dates(new=["Jan  4"], old=["Dec 28", "Jan  1"]) == ["2025-12-28", "2026-01-01", "2026-01-04"]
    assert dates(a=["Jan  4"], b=["Nov 20"]) == ["2025-01-04", "2025-11-20"]
    assert dates(a=["Jan  4", "Jun  1", "Nov 30"], b=["Dec 28"])[-1] == "2025-12-28"


@pytest.mark.parametrize("text, last", [
    ("user,group,sh\nroot,root,bash\nuser,group,zsh\nbob,staff,ash\n", {"user": "bob", "group": "staff", "sh": "ash"}),
    ("id,amount,tax\n1,100,20\nID,Tax,Amount\n2,20,100\n", {"id": 2, "tax": 20, "amount": 100}),
    ("a,b,c,d,e\n1,2,3,4,5\nd,e\n4,5\n", {"d": 4, "e": 5}),
    ("n;ver;amt\n1;2.5;1,5\nn;amt;ver\n2;1.500;2.5\n", {"n": 2, "amt": 1500, "ver": 2.5}),
    ("user,group,sh\nroot,root,bash\nann,user,group\nbob,staff,ash\n", {"user": "bob", "group": "staff", "sh": "ash"}),
    ("user,admin,at\nroot,root,a\nadmin,user,\nbob,ann,b\n", {"user": "bob", "admin": "ann", "at": "b"}),
    ("t;a;b\n1;2;3\nt;b;a\n2;1,5;2,5\n3;1.500;4,25\n", {"t": 3, "b": 1500, "a": 4.25}),
    ("id,password\n1, secret\n", {"id": 1, "password": " secret"}),
    ("a\n1\n2\n\na,c\n3,4\n", {"a": 3, "c": 4}),
    ("a,b,c\n1,, x\n2, y, z\n", {"a": 2, "b": "y", "c": "z"}),
])
def test_a_later_header_is_told_from_a_row(sh, text, last):
    events = sh("ep-source --format csv", text).events
    assert events[-1] == last and next(iter(events[0].values())) in (1, "root")


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("start", range(2, 10))
def test_a_file_may_start_anywhere_in_the_repeated_hours(sh, start, direction):
    quarters = [f"{hour:02}:{minute:02}" for hour in (1, 2, 2, 3) for minute in (0, 15, 30, 45)][2:14]
    instants = [f"{(23 + n // 4) % 24:02}:{n % 4 * 15:02}" for n in range(2, 14)]
    sh.write("in", autumn_night(*quarters[start::direction]))
    times = sh("ep-source in --time at --zone Europe/Berlin").times()
    assert [time[11:16] for time in times] == instants[start::direction]


def test_a_long_step_into_the_other_repeated_hour_is_named_as_a_guess(sh):
    night = autumn_night("01:50", "02:05", "02:40", "02:20", "02:45")
    assert "does not show which" in sh("ep-source --time at --zone Europe/Berlin", night).stderr


@pytest.mark.parametrize("seconds, is_doubtful", [((9, 5, 5, 1), True), ((9, 5, 1), False), ((1, 5, 5, 3, 9), False)])
def test_ties_in_a_newest_first_file_are_pointed_out(sh, seconds, is_doubtful):
    sh.write("in", "at,n\n" + "".join(f"{clock(second)},1\n" for second in seconds))
    assert ("newest to oldest" in sh("ep-source in --time at").stderr) == is_doubtful


@pytest.mark.parametrize("table, cause", [("id;n\n1;1.200\n2;15\n", "--decimal comma"),
                                          ("id;n;m\n1;2;3\nid,n,m\n3,4,5\n4,5,6\n5,6,7\n", "two tables")])
def test_a_table_that_may_be_misread_is_refused(sh, table, cause):
    sh.write("in", table)
    assert cause in sh("ep-source in", status=2).stderr
    assert "Properties" in sh("ep-source in --describe").stdout


@pytest.mark.parametrize("table", ["id;lat\n1;52.520\n2;13.405\n",
                                   "id,unit\n7,EUR\n\nid,at,unit,n,m\n1,a,EUR,2,3\n2,b,EUR,3,4\n"])
def test_coordinates_and_a_summary_above_the_header_are_not_refused(sh, table):
    sh.write("in", table)
    assert [event["id"] for event in sh("ep-source in").events] == [1, 2]


@pytest.mark.parametrize("mark", "|;")
@pytest.mark.parametrize("rows", [1, 200])
def test_lists_in_the_cells_do_not_become_the_columns(sh, mark, rows):
    roles = mark.join(["admin", "dev", "ops"])
    result = sh("ep-source", "user,roles\n" + "".join(f"u{n},{roles}\n" for n in range(rows)))
    assert result.events == [{"user": f"u{n}", "roles": roles} for n in range(rows)]


def test_a_title_that_may_be_the_header_is_pointed_out(sh):
    table = "id,,\nann,Oslo,vip\nbob,Rome,new\n"
    assert "taking line 2 for the header" in sh("ep-source", table).stderr
    assert [event["id"] for event in sh("ep-source --columns id,city,kind", table).events] == ["ann", "bob"]
    assert sh("ep-source", "Sales,,\nid,city,n\nann,Oslo,1\n").stderr == ""


def test_a_column_with_several_commas_in_a_cell_has_no_decimal_commas(sh):
    result = sh("ep-source", "amount;ids;price\n1,200;1,2;2,5\n1,212,000;3,4,5;3\n")
    assert result.events[0] == {"amount": "1,200", "ids": "1,2", "price": 2.5}


@pytest.mark.parametrize("table, row", [
    ("Staff, March\nName, first\trole\tcity\nDoe, J\tcook\tUlm\n",
     {"Name, first": "Doe, J", "role": "cook", "city": "Ulm"}),
    ("Bank, March\nday;sum, EUR;text\nMon;1,50;bread\n", {"day": "Mon", "sum, EUR": 1.5, "text": "bread"}),
    ("Bank, March\nday;text;sum, EUR\nMon;bread;1,50\n", {"day": "Mon", "text": "bread", "sum, EUR": 1.5}),
])
def test_a_comma_in_each_line_and_the_title_is_no_delimiter(sh, table, row):
    assert sh("ep-source", table).events == [row]


def test_quotes_in_tsv_swallow_no_rows(sh):
    notes = ['"so he said', "bolt", 'nail 3"']
    table = "id\tnote\n" + "".join(f"{n}\t{note}\n" for n, note in enumerate(notes))
    assert sh("ep-source", table).events == [{"id": n, "note": note} for n, note in enumerate(notes)]


@pytest.mark.parametrize("after", ["", "\tx"])
@pytest.mark.parametrize("cell", ["one\ntwo", "Error\n\tat a\n\tat b", "one\ttwo\nthree"])
def test_a_quoted_cell_of_tsv_may_have_lines(sh, cell, after):
    result = sh("ep-source --format tsv", f'id\tnote{after}\n1\t"{cell}"{after}\n')
    assert [event["note"] for event in result.events] == [cell]


@pytest.mark.parametrize("summary", ["Account,Main\n\n", "Account,DE12\nPeriod,March\n\n",
                                     "Account,DE12,\nPeriod,March,\n,,\n"])
def test_names_and_values_above_the_header_are_skipped(sh, summary):
    result = sh("ep-source", summary + "id,amount,text\n" + "".join(f"{n},2.5,a\n" for n in range(3)))
    assert result.events == [{"id": n, "amount": 2.5, "text": "a"} for n in range(3)]


def test_rows_with_an_empty_last_cell_are_no_summary(sh):
    table = "host,ms,\nweb1,12,\nweb2,15,\nweb3,timeout,retried\n" + "web1,14,slow\n" * 5
    assert [event["ms"] for event in sh("ep-source", table).events] == [12, 15, "timeout"] + [14] * 5


@pytest.mark.parametrize("flags, line", [("", "level=info n={}"), ("--format text", "step {}"),
                                         ("", "<34>1 2026-03-01T10:00:0{}Z host app - - - up")])
@pytest.mark.parametrize("last", ["", "\r"])
def test_carriage_returns_alone_end_the_lines_of_a_log(sh, flags, line, last):
    lines = [line.format(n) for n in range(3)]
    sh.write("mac", "\r".join(lines) + last)
    sh.write("unix", "\n".join(lines) + "\n")
    events = sh(f"ep-source mac {flags}").events
    assert len(events) == 3 and events == sh(f"ep-source unix {flags}").events
