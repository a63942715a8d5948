"""--describe ends with a command that works, time included."""

import json
from datetime import datetime, timedelta, timezone

import pytest
from records import EPOCH, stamp
from sample_files import FORMATS, clock, content


def log(spelling, rest, shift=0):
    return "".join(f"{clock(n + shift, spelling)} {rest}\n" for n in range(2))


def table(header, spelling):
    return header + "\n" + "".join(clock(n, spelling) + "\n" for n in range(2))


def suggestions(sh, arguments="in"):
    return sh(f"ep-source {arguments} --describe").stdout.partition("\nTry\n")[2].splitlines()


SQL_TIME = "%Y-%m-%d %H:%M:%S"
DESCRIBED = {
    **{name: content(name, [0, 1]) for name in FORMATS if name != "multiline"},
    "no header": f"a,{clock(0)},1\nb,{clock(1)},2\n",
    "log4j": "".join(f"INFO  [main] {clock(n, '%Y-%m-%d %H:%M:%S,000')} up, and running\n" for n in range(2)),
    "apache errors": "".join(f"[{clock(n, '%a %b %d %H:%M:%S.000000 %Y')}] [core:error] no\n" for n in range(2)),
    "klog": "".join(f"I{clock(n, '%m%d %H:%M:%S.000000')}       1 main.go:12] up, now\n" for n in range(2)),
    "android": "".join(f"{clock(n, '%m-%d %H:%M:%S.000')}  1702  2395 D Window: up\n" for n in range(2)),
    "spark": "".join(f"{clock(n, '%y/%m/%d %H:%M:%S')} INFO Executor: up\n" for n in range(2)),
    "hdfs": "".join(f"{clock(n, '%y%m%d %H%M%S')} 148 INFO dfs.DataNode: up\n" for n in range(2)),
    "bars": "".join(f"{clock(n, '%Y%m%d-%H:%M:%S')}|Steps|3000|count is {n}\n" for n in range(2)),
    "two columns": "Date;Time;n\n" + "".join(f"{clock(n, '%d.%m.%Y;%H:%M:%S')};{n}\n" for n in range(2)),
    "prefixed": "".join(f'web-1  | {{"t":{EPOCH + n},"a":1}}\n' for n in range(2)),
    "wrapper": json.dumps({"sent": clock(9), "Records": [{"d": {"eventTime": clock(n)}} for n in range(2)]}),
    "short year": "n,at\n1,1/1/26 9:00:00\n2,1/1/26 9:00:01\n3,13/11/26 10:00:00\n",
    "open date": "n,at\n1,01/01/2026 09:00:00\n2,01/01/2026 09:00:01\n3,01/02/2026 09:00:00\n",
    "a word like a zone": log(SQL_TIME, "POST /a"),
    "offset in hours": log(SQL_TIME, "+03 [1] LOG: up", 3 * 3600),
    "offset from GMT": log(SQL_TIME, "GMT+2 up", 2 * 3600),
    "abbreviated zone": log(SQL_TIME, "AEDT up", 11 * 3600),
    "region": log("[%d-%b-%Y %H:%M:%S", "Europe/Berlin] PHP Warning: x", 3600),
    "a number like an offset": log(SQL_TIME, "-12.5 degrees") + log(f"{SQL_TIME},123-1042-INFO", "up", 2),
    "an offset and a dash": log("%Y-%m-%dT%H:%M:%S+0100-INFO", "up", 3600),
    "a date beside the time": table("date,at", f"%Y%m%d,{SQL_TIME}"),
    "an address with a port": table("peer,at", f"10.1.12.10:22,{SQL_TIME}"),
    "a prefix that starts with a time": "".join(f'{clock(9)}|web1 {{"at":"{clock(n)}"}}\n' for n in range(2)),
    "half a day": log("%b %d, %Y %-I:%M:%S\u202f%p", "org.a.B up"),
    "hours padded with a space": log("%Y-%m-%d %k:%M:%S", "0 [Note] up"),
    "tabs": log("%Y-%m-%d\t%H:%M:%S\t", "/a b"),
    "auditd": "".join(f"type=USER_AUTH msg=audit({EPOCH + n}.000:2): a0=7e10 msg='res=failed'\n" for n in range(2)),
    "cef": log("%b %d %H:%M:%S", "host CEF:0|Sec|tm|1.0|100|worm|10|src=192.0.2.1"),
    "gin": log("[GIN] %Y/%m/%d - %H:%M:%S", '| 200 |  1.2ms | 192.0.2.1 | GET "/"'),
    "kubectl": log("%Y-%m-%dT%H:%M:%S.000000000Z", '{"msg":"up"}'),
    "laravel": log(f"[{SQL_TIME}]", 'local.ERROR: no {"user":1}') + log(f"[{SQL_TIME}]", "local.INFO: up", 2),
    "metric": table('"Time","up{job=""a""}"', f"{SQL_TIME},1.5"),
    "angle brackets": table("<DATE>\t<TIME>\t<OPEN>", "%Y.%m.%d\t%H:%M:%S\t1.5"),
    "summary": '"Konto:";"DE1";\n"Von:";"01.01.2026";\n"Bis:";"31.01.2026";\n\n'
               + table('"Zeit";"Text";"Betrag";', '"%d.%m.%Y %H:%M:%S";"a";"-12,50";'),
    "days since 1900": "Timestamp,n\n" + "".join(f"{(EPOCH + n) / 86400 + 25569:.7f},1\n" for n in range(2)),
    "name of the month": table("n,at", "1,%d-%b-%y %H:%M:%S"),
    "capitals for the month": table("n,at", "1,%d-%b-%y %H:%M:%S").upper(),
    "dots and a short year": table("Date;Time;n", "%d.%m.%y;%H:%M:%S;1") + "14.03.99;10:00:00;2\n",
    "digits in two columns": table("Date,Time,n", "%Y%m%d,%-H%M%S,1"),
    "header of two lines": table('n,"It\'s at\n(UTC)"', f"1,{SQL_TIME}"),
}


@pytest.mark.parametrize("name", DESCRIBED)
def test_describe_ends_with_a_command_that_works(sh, name):
    sh.write("in", DESCRIBED[name])
    assert [time[4:] for time in sh(suggestions(sh)[-1]).times()[:2]] == [stamp(0)[4:], stamp(1)[4:]]


def test_dates_count_in_the_range_although_only_a_later_one_shows_their_order(sh):
    sh.write("in", "n,at\n1,03/05/2026 09:00\n2,03/01/2026 09:00\n3,03/14/2026 09:00\n")
    report = sh("ep-source in --describe").stdout
    assert "2026-03-01T09:00:00.000Z to 2026-03-14T09:00:00.000Z; 1 out of order, by up to 4d" in report


def test_each_possible_order_of_a_date_is_offered(sh):
    sh.write("in", "n,at\n1,26-03-14 09:05\n2,26-03-15 09:05\n")
    assert [sh(command).times()[0][:10] for command in suggestions(sh)] == ["2014-03-26", "2026-03-14"]


@pytest.mark.parametrize("files", ["a b", "b a"])
def test_the_order_that_one_file_shows_is_given_for_the_others(sh, files):
    sh.write("a", "n,at\n1,03/04/2026 10:00\n")
    sh.write("b", "n,at\n2,03/14/2026 10:00\n")
    [command] = suggestions(sh, files)
    assert sorted(time[:10] for time in sh(command).times()) == ["2026-03-04", "2026-03-14"]


@pytest.mark.parametrize("clocks, times", [("0 100 93005", ["00:00:00", "00:01:00", "09:30:05"]),
                                           ("5 0930 2359", ["00:05:00", "09:30:00", "23:59:00"])])
def test_a_clock_of_digits_is_no_epoch_number(sh, clocks, times):
    sh.write("in", "Date,Time\n" + "".join(f"20260301,{digits}\n" for digits in clocks.split()))
    assert "two columns" in sh("ep-source in", status=2).stderr
    assert sh(suggestions(sh)[-1]).times() == [f"2026-03-01T{time}.000Z" for time in times]


def test_a_time_inside_a_stack_trace_does_not_move_it(sh):
    sh.write("in", log(SQL_TIME, "ERROR x").replace("\n", "\njava.lang.X: expired at 2020-01-01 00:00:00\n", 1))
    assert sh(suggestions(sh)[-1]).times() == [stamp(0), stamp(0), stamp(1)]


def test_nor_does_one_inside_a_logged_query(sh):
    sh.write("in", f"# Time: {clock(0)}\n" + "select 1 from t where d > '2020-01-01 00:00:00';\n" * 2)
    assert sh(suggestions(sh)[-1]).times() == [stamp(0)] * 3


def test_the_afternoon_is_told_from_the_morning(sh):
    sh.write("in", "3/13/2026, 1:00:01 pm - info: a\n3/13/2026, 2:00:01PM - info: b\n")
    assert sh(suggestions(sh)[-1]).times() == ["2026-03-13T13:00:01.000Z", "2026-03-13T14:00:01.000Z"]


def test_a_zone_that_is_not_known_is_asked_for(sh):
    sh.write("in", log(SQL_TIME, "WIB [12] LOG: up", 7 * 3600))
    assert "--zone" in sh(suggestions(sh)[-1], status=2).stderr
    assert sh(suggestions(sh, "in --zone Asia/Jakarta")[-1]).times() == [stamp(0), stamp(1)]


def test_a_date_of_digits_is_suggested(sh):
    sh.write("in", "Date,Users\n20260302,5\n")
    assert sh(suggestions(sh)[-1]).times() == ["2026-03-02T00:00:00.000Z"]


@pytest.mark.parametrize("rest", [
    "\tat a.B.c(B.java:1)\n", "java.lang.Error\n" + "".join(f"\tat a.B.c(B.java:{n})\n" for n in range(30)),
    "name,count\nfirst,1\nsecond,2\n"], ids=["frame", "trace", "table"])
def test_a_log_is_no_table_for_what_it_has_printed(sh, rest):
    text = log(SQL_TIME, "INFO request") + rest
    sh.write("in", text)
    assert [event["line"] for event in sh(suggestions(sh)[-1]).events] == text.splitlines()


def test_the_year_is_that_of_the_oldest_of_rotated_files(sh):
    sh.write("log", "Jan  1 00:00:00 gate sshd[1]: up\n")
    sh.write("log.1", "Dec 28 00:00:00 gate sshd[1]: up\n")
    year = (datetime.now(timezone.utc) + timedelta(days=1)).year
    times = sh(suggestions(sh, "log log.1")[-1]).times()
    assert sorted(time[:10] for time in times) == [f"{year - 1}-12-28", f"{year}-01-01"]


def test_a_time_after_a_level_is_not_taken_from_a_stack_trace(sh):
    sh.write("in", "[INFO] 2026-03-02 10:00:01 up\n[INFO] 2026-03-02 10:00:02 ready\n[ERR] 2026-03-02 10:00:03 no\n"
                   "org.example.ExpiredException: the token expired at 2026-01-01T00:00:00Z\n")
    assert [time[11:19] for time in sh(suggestions(sh)[-1]).times()] == [f"10:00:0{n}" for n in (1, 2, 3, 3)]


def test_columns_may_be_named_by_years(sh):
    sh.write("in", "country,2024,2025\nDE,1,2\nFR,4,5\n")
    assert sh(suggestions(sh)[-1]).events[0] == {"country": "DE", "2024": 1, "2025": 2}
