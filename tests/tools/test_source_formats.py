"""ep-source on text and JSON as people save them, and on files that are cut off or not ours to read."""

import contextlib
import gzip
import json
import random

import pytest
from records import EPOCH, kcat, late, stamp, to_lines

EVENTS = [{"n": n, "name": "Zoë", "t": EPOCH + n} for n in range(3)]
CLEAN = to_lines(EVENTS).replace("\\u00eb", "ë")
SAVED_AS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "pretty, with carriage returns": json.dumps(EVENTS, indent=0, ensure_ascii=False).replace("\n", "\r").encode(),
    "holes": (bytes(300_000) + CLEAN.encode().replace(b"\n", b"\n" + bytes(5))),
    "encoded twice": "".join(json.dumps(line) + "\n" for line in CLEAN.splitlines()).encode(),
    "arrays among the lines": "{}\n[]\n[{}, {}]\n".format(*CLEAN.splitlines()).encode(),
    "utf-32": CLEAN.encode("utf-32"),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n \n")).encode(),
    "run together": CLEAN.replace("\n", "").encode(),
    "pretty": "\r\n".join(json.dumps(event, indent=2, ensure_ascii=False) for event in EVENTS).encode(),
    "array": json.dumps(EVENTS, indent="\t", ensure_ascii=False).encode(),
    "gzip members": b"".join(gzip.compress(part) for part in (CLEAN.encode()[:9], b"", CLEAN.encode()[9:])) + bytes(9),
    "gzip of utf-16": gzip.compress(CLEAN.encode("utf-16")),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_files_as_people_save_them_read_like_clean_ones(sh, way):
    sh.write("clean", CLEAN)
    sh.write("saved", SAVED_AS[way])
    expected = sh("ep-source clean").raw
    for command in ("ep-source saved", "ep-source < saved", "cat saved | ep-source"):
        assert sh(command).raw == expected


@pytest.mark.parametrize(("encoding", "text"), [("windows-1252", "Zoë €"), ("Shift_JIS", "表"), ("UTF-16BE", "Zoë")])
def test_an_encoding_is_named_and_never_guessed(sh, encoding, text):
    sh.write("in", gzip.compress(f"n,name\n1,{text}\n".encode(encoding)))
    assert sh(f"ep-source in --encoding {encoding}").events == [{"n": 1, "name": text}]
    assert "--encoding" in sh("ep-source in", status=None).stderr
    assert "unknown" in sh("ep-source in --encoding klingon", status=2).stderr


def test_a_byte_that_is_not_utf8_is_replaced_and_counted(sh):
    result = sh("ep-source --format text --stats", b"ren\xe9 \xff\nok \xef\xbf\xbd\n")
    assert result.events == [{"line": "ren\ufffd \ufffd"}, {"line": "ok \ufffd"}]
    assert result.stats["invalid_bytes"] == 2


def test_a_string_with_many_escaped_quotes_is_validated(sh):
    rng = random.Random(1)
    pieces = [r'\"', r"\\", r"\n", "a", "bcd", '"', "\\", "\t"]
    lines = ['{"s":"%s","n":%d}' % ("".join(rng.choices(pieces, [60, 6, 2, 30, 30, 1, 1, 1], k=n % 90)), n)
             for n in range(2000)]
    valid = []
    for line in lines:
        with contextlib.suppress(ValueError):
            valid.append(json.loads(line))
    assert sh("ep-source --errors bad", "\n".join(lines) + "\n").events == valid


def test_nan_and_infinity_become_strings(sh):
    values = [float("nan"), float("inf"), [float("-inf")], 'NaN \\" NaN']
    sh.write("in", [{"v": value, "t": EPOCH - n} for n, value in enumerate(values)])
    result = sh("ep-source in --time t")
    assert [event["v"] for event in result.events] == ["NaN", "Infinity", ["-Infinity"], values[-1]]
    assert not late(result.records)


SYSLOG = "Mar  2 10:00:01 h app[1]: loading\n"
LOGFMT = "time=2026-03-02T10:00:01Z level=info msg=loading\n"


@pytest.mark.parametrize("command", ["ep-source in", "gzip < in | ep-source"])
@pytest.mark.parametrize("lines", [300, 30_000])
@pytest.mark.parametrize("banner", [SYSLOG, LOGFMT, "10:00:01,123 INFO loading, please wait\n"])
def test_any_amount_of_start_up_text_costs_no_event(sh, banner, lines, command):
    sh.write("in", banner * lines + CLEAN + '{"oops"}\n')
    result = sh(f"{command} --time t --errors bad --stats")
    assert result.events == EVENTS and result.stats["rejected"] == lines + 1
    assert sh.records("bad")[-1]["line"] == lines + 4


@pytest.mark.parametrize("command", ["ep-source in", "cat in | ep-source", "ep-run --threads 3 'ep-source in'"])
@pytest.mark.parametrize("line", [
    LOGFMT,
    "2026-03-02T10:00:01Z h app[1]: loading\n",
    'h - - [02/Mar/2026:10:00:01 +0000] "GET / HTTP/1.1" 200 5\n',
], ids=["logfmt", "syslog", "access"])
def test_a_line_of_json_in_a_log_is_an_event_with_its_own_time(sh, line, command):
    objects = [{"due": stamp(9), "ts": EPOCH + 1}, {"n": 1, "at": stamp(2), "due": stamp(9)}]
    sh.write("in", line * 30_000 + to_lines(objects) + line + to_lines(objects))
    result = sh(command)
    assert result.events[30_000:] == [*objects, result.events[0], *objects]
    times = [record["_ep"]["time"] for record in result.records if "due" in record]
    assert times == [stamp(1), stamp(2)] * 2 and not late(result.records)


def test_a_deadline_in_a_line_of_json_is_not_its_time(sh):
    sh.write("in", f"{stamp(0)} h job[1]: start\n" + to_lines([{"expires": stamp(9000)}]))
    assert sh("ep-source in --format syslog").times() == [stamp(0)] * 2


@pytest.mark.parametrize("good, bad", [("Apr 30 10:00:00 h job[1]: a", "Mai 01 11:00:09 h job[1]: b"),
                                       ("Apr 30 10:00:00 h job[1]: a", "Mär 01 11:00:09 h job[1]: b"),
                                       ("time=2026-04-30T10:00:00Z msg=a", 'time="01-Okt-2026 11:00:09" msg=b'),
                                       ("time=2026-04-30 12:00:00 +0200 msg=a", "time=2026-04-30T25:00:00Z msg=b")])
def test_a_time_that_cannot_be_read_is_not_replaced_by_the_one_before(sh, good, bad):
    result = sh("ep-source --year 2026", f"{good}\n{bad}\n{good}\n", status=3)
    assert result.times() == ["2026-04-30T10:00:00.000Z"] * 2 and "line 2" in result.stderr


LOOSE_TIMES = ["--regex '^(?<time>\\S+ \\S+) (?<message>.*)'", "--format text --time 'LEFT(line, 23)'"]


@pytest.mark.parametrize("flags", [*LOOSE_TIMES, "--format syslog"])
def test_a_clock_in_a_continuation_line_is_no_time(sh, flags):
    first = "2026-03-02T10:00:01.000 h job[1]: a" if "syslog" in flags else "2026-03-02 10:00:01.000 a"
    rest = ["'2026-03-01 10:00:00' AND x", "1234 00:00:03 idle", "Elapsed 100:00:01 in all", "Step 1 00:00:03 dump"]
    assert len(sh(f"ep-source {flags} --multiline", "".join(f"{line}\n" for line in [first, *rest])).events) == 1


@pytest.mark.parametrize("flags", LOOSE_TIMES)
@pytest.mark.parametrize("multiline", ["", "--multiline"])
def test_nor_is_one_that_misses_its_format(sh, flags, multiline):
    log = "2026-07-02 10:00:00.123 a\n2026-07-02 11:00:00 b\n2026-07-02 11:00:05.001 c\n"
    result = sh(f"ep-source {flags} {multiline} --time-format 'yyyy-MM-dd HH:mm:ss.SSS'", log, status=3)
    assert len(result.events) == 2 and "line 2" in result.stderr


@pytest.mark.parametrize("first, other", [
    *[("<13>Mar  2 10:00:00 h job[1]: a", f"{start} h job[1]: b")
      for start in ["<13>2026-03-02 14:00:00", "<13>2026-03-02 15:00:00 +01:00", "<13> Mar  2 14:00:00",
                    "<189>12: *Mar  2 14:00:00.000:", "<189>12: Mar  2 15:00:00.000 CET:"]],
    ("date=2026-03-02T10:00:00Z msg=a", 'date=2026-03-02T14:00:00Z time="2026/03/03 04:00:00"'),
    ("ts=2026-03-02T10:00:00Z msg=a", 'time="2026/03/02 15:00:00" ts=2026-03-02T14:00:00Z'),
    ("time=2026-03-02T10:00:00Z msg=a", 'time="2026/03/02 14:00:00" msg=b'),
    ("time=2026-03-02T10:00:00Z msg=a", "time=2026/03/02 14:00:00 msg=b"),
    *[('::1 - - [02/Mar/2026:10:00:00 +0000] "GET /" 200 5', f'{who} [02/Mar/2026:14:00:00 +0000] "GET /" 401 5')
      for who in ["::1 - a[b", "[::1] - -", "::1 - [01/Jan/2020:00:00:00 +0000]"]]])
def test_a_line_that_is_spelt_otherwise_keeps_its_own_time(sh, first, other):
    assert sh("ep-source --year 2026", f"{first}\n" * 3 + f"{other}\n").times()[-1] == "2026-03-02T14:00:00.000Z"


@pytest.mark.parametrize("line", ["2026-07-02T10:00:00.000000+02:00 h job[1]: a",
                                  'time="2026-07-02T10:00:00+02:00" n=1', "time=2026-07-02T10:00:00+02:00 n=1"])
def test_a_last_line_that_is_cut_in_its_time_does_not_lose_its_zone(sh, line):
    for size in range(1, len(line)):
        times = sh("ep-source", f"{line}\n" * 3 + line[:size], status=None).times()
        assert set(times) == {"2026-07-02T08:00:00.000Z"}, line[:size]


def test_the_title_of_a_journal_is_no_record(sh):
    log = "-- Logs begin at Thu 2026-07-02 10:00:00 CEST. --\n" + "2026-07-02T10:00:00+0200 h sshd[1]: a\n" * 30
    assert len(sh("ep-source", log).events) == 30


def test_a_stray_file_that_costs_the_logs_their_times_is_named(sh):
    sh.write("log", "2026-07-02T10:00:00.000000+02:00 h job[1]: a\n")
    sh.write("owners.csv", "host,owner\nh,1\n")
    for files in "log owners.csv", "owners.csv log":
        assert "owners.csv has no time" in sh(f"ep-source {files}").stderr


def test_a_step_back_into_the_first_of_two_equal_hours_has_a_warning(sh):
    def warns(*clocks):
        return "repeated" in sh("ep-source --time t --zone Europe/Paris",
                                [{"t": f"2026-10-25 {clock}"} for clock in clocks]).stderr

    assert warns("01:59", "02:50", "02:05", "02:58", "03:01") and not warns("01:59", "02:59", "02:00", "02:59", "02:01")


def test_a_second_object_on_a_line_is_found_wherever_the_line_lies(sh):
    events = [{"t": EPOCH - n, "pad": "x" * (n % 67)} for n in range(3000)]
    gaps = ["\n" if n % 3 else " " * (n % 131) for n in range(1, 3001)]
    sh.write("in", "".join(json.dumps(event) + gap for event, gap in zip(events, gaps)))
    result = sh("ep-source in --time t")
    assert result.events == events and not late(result.records)


@pytest.mark.parametrize("command", ["ep-source {} | ep-sink", "ep-run --threads 3 'ep-source {} | ep-sink'"])
def test_odd_lines_deep_in_a_log_cost_their_neighbours_nothing(sh, command):
    shapes = ["{}\n", "{}\r\n", "\0\0{}\n", "\ufeff{}\n", " {}\n", "{}\n\n \r\n", "x" * 101 + "\n{}\n"]
    chosen = random.Random(1).choices(shapes, [50, 9, 1, 1, 1, 1, 1], k=20_000)
    text = "".join(shape.format(f"ts={EPOCH + n} n={n}") for n, shape in enumerate(chosen))
    sh.write("in", text)
    result = sh(command.format("in --max-record 100 --errors bad"))
    assert result.events == [{"ts": EPOCH + n, "n": n} for n in range(20_000)]
    too_long = [n for n, line in enumerate(text.split("\n"), 1) if line.startswith("x")]
    assert [error["line"] for error in sh.records("bad")] == too_long


def test_a_message_may_hold_several_events(sh):
    payloads = [[{"t": EPOCH + 9}, 5, {"t": EPOCH}], [], json.dumps({"t": EPOCH + 1}), [{"n": 1}, {"t": EPOCH + 2}]]
    sh.write("in", [{**kcat(n, {}, key="k"), "payload": json.dumps(payload)} for n, payload in enumerate(payloads)])
    result = sh("ep-source in --time t --key-as k --errors bad")
    assert result.events == [{"t": EPOCH + n, "k": "k"} for n in (9, 0, 1, 2)]
    assert [error["record"] for error in sh.records("bad")] == ["5", '{"n": 1}']


def test_each_opens_a_wrapper(sh):
    wrappers = [{"a": [{"Records": [{"t": EPOCH + 9000 - n - 1000 * k} for n in range(1000)]}]} for k in range(5)]
    sh.write("in", [*wrappers, {"a": [{"Records": []}]}, {"other": 1}])
    result = sh("ep-source in --each 'a[].Records' --time t", status=3)
    assert result.events == [{"t": EPOCH + 9000 - n} for n in range(5000)] and not late(result.records)
    assert "line 7: --each" in result.stderr


@pytest.mark.parametrize("line", ["[1,2]", "[INFO] starting", "[2026-01-01 09:00] a, b"])
def test_a_first_line_in_brackets_is_one_bad_record(sh, line):
    assert sh("ep-source --errors bad", f"{line}\n{CLEAN}").events == EVENTS
    assert [error["record"] for error in sh.records("bad")] == [line]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"1,2,x\n3,4,y\n", "--columns"),
        (b'web | {"a":1}\n', "--format prefixed-json"),
        (b"some words\n" * 50_000, "--describe"),
        (b"PK\3\4" + bytes(range(1, 99)), "spreadsheet"),
        (b"<a>\n</a>\n", "XML"),
        (b"{'a': 1}\n", "Python"),
        (b"Jan 1 sshd: hello\n", "--format text"),
        (bytes(range(256)) * 9, "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_we_do_not_read_gets_one_message(sh, content, cause):
    sh.write("in", content)
    result = sh("ep-source in", status=1)
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("pack", [lambda data: b"[" + data.replace(b"\n", b",\n"), gzip.compress],
                         ids=["array", "gzip"])
def test_a_cut_off_file_gives_its_good_events_and_no_end(sh, pack):
    whole = [{"t": EPOCH + n} for n in range(2000)]
    data = pack(to_lines(whole).encode())
    sh.write("cut", data[: len(data) // 2 + 5])
    sh.write("other", [{"t": EPOCH + 9000}])
    result = sh("ep-source cut other --time t", status=1)
    *good, other = result.events
    assert len(good) > 500 and good == whole[: len(good)] and other == {"t": EPOCH + 9000}
    assert "cut off" in result.stderr and "end" not in result.kinds
    assert result.times("watermark") == []
    result = sh("ep-source cut other --time t --lateness 0", status=1)
    assert result.times("watermark") and max(result.times("watermark")) <= stamp(len(good) - 1)


def test_what_is_missing_from_a_cut_off_file_is_not_taken_to_be_absent(sh):
    orders = 3000
    whole = to_lines({"type": type, "id": n, "t": EPOCH + n} for type in ("order", "shipment") for n in range(orders))
    sh.write("cut", gzip.compress(whole[: len(whole) // 2].encode())[:-9])
    result = sh("ep-source cut --time t | ep-detect 'order not followed by shipment' --type type --key id --within 1m",
                status=1)
    assert result.events == [] and "--lateness" in result.stderr


@pytest.mark.parametrize("content", [
    '{"n":1}\n{"n":', 'Offset:0\t{"n":1}\nOffset:1\t{"n":', 'n,s\n1,a\n2,"b',
    '2026-01-01T09:00:00Z stdout F {"n":1}\n2026-01-01T09:00:01Z stdout F {"n"'],
    ids=["json", "console", "csv", "cri"])
def test_a_torn_last_line_ends_the_stream_as_stopped(sh, content):
    result = sh("ep-source", content, status=3)
    assert [event["n"] for event in result.events] == [1] and result.records[-1]["_ep"]["reason"] == "stopped"


def test_a_file_whose_size_means_nothing_is_read_whole(sh):
    assert sh("ep-source /proc/self/comm --format text").events == [{"line": "ep-source"}]


def test_random_bytes_are_taken_for_no_format(sh):
    for seed in range(40):
        sh.write("in", random.Random(seed).randbytes(300_000))
        result = sh("ep-source < <(cat in)", status=1)
        assert "seems to be binary data" in result.stderr and result.kinds == ["start"], seed


@pytest.mark.parametrize("content", [
    b'\0\0\0\0\1\6ann\t{"n":1}\n', b'Offset:0\t\0\1\t{"n":1}\n', b'\0\0\0\n{"n":1}\n', b'\0\n[\n {\n  "n": 1\n }\n]'],
    ids=["key", "labelled", "lines", "array"])
def test_some_binary_bytes_do_not_hide_a_format(sh, content):
    assert sh("ep-source --errors bad", content).events == [{"n": 1}]
