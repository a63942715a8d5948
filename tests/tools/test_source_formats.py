"""ep-source on each kind of file in ep-formats(5). For Avro, see test_avro.py."""

import contextlib
import gzip
import json
import random
import signal
import subprocess
import zlib

import pytest
from conftest import ROOT
from records import END, EPOCH, START, STOPPED, event, from_lines, kcat, late, stamp, stream, to_lines, watermark

PLAIN = ROOT / "tests/data/dumps/plain.jsonl"
DUMPS = sorted(set(PLAIN.parent.iterdir()) - {PLAIN})  # Each holds the events of PLAIN.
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


def compressed(tool, data):
    return subprocess.run([tool, "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout


COMPRESSORS = ["gzip", "zstd", "xz", "bzip2", "lz4"]


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_compression(sh, tool):
    events = [{"n": n, "r": random.Random(n).random()} for n in range(8000)]
    first, empty, second = (compressed(tool, to_lines(part).encode()) for part in (events[:7000], [], events[7000:]))
    sh.write("in", first + empty + second)
    assert sh("ep-source in").events == events
    assert sh("(head -c 5 in; sleep 0.1; tail -c +6 in) | ep-source").events == events
    assert f"({tool})" in sh("ep-source in --describe").stdout
    assert sh("ep-source", empty).events == []
    middle = len(first) // 2
    for damaged in (first + second[:-9], first + b"??" + second[2:], first[:middle] + b"????" + first[middle + 4:]):
        result = sh("ep-source", damaged, status=1)
        assert "end" not in result.kinds and ("cut off" in result.stderr or "damaged" in result.stderr)


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_a_cut_costs_no_event_that_precedes_it(sh, tool):
    events = [{"n": n, "r": random.Random(n).random()} for n in range(5000)]
    data = compressed(tool, to_lines(events).encode())
    for cut in (data[:-1], data[:-4], data + data[:30]):
        result = sh("ep-source", cut, status=1)
        assert result.events == events and "cut off" in result.stderr


def test_gzip_that_is_cut_anywhere_gives_every_whole_line(sh):
    data = gzip.compress(to_lines({"n": n, "r": random.Random(n).random()} for n in range(5000)).encode())
    for size in random.Random(1).sample(range(100, len(data)), 8):
        plain = zlib.decompressobj(wbits=31).decompress(data[:size])
        assert sh("ep-source", data[:size], status=1).events == from_lines(plain[: plain.rindex(b"\n") + 1])


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_compressed_records_come_at_once_on_a_live_pipe(sh, tool):
    source = sh.start("exec ep-source")
    for n in range(3):
        source.popen.stdin.write(compressed(tool, to_lines([{"n": n}]).encode()))
        assert source.next("event")["n"] == n
    assert source.finish().status == 0


@pytest.mark.parametrize(("codec", "tool"), [("xz", "xz"), ("bzip2", "bzip2"), ("zstandard", "zstd")])
def test_avro_blocks_are_decompressed(sh, codec, tool):
    def sized(data):
        size = 2 * len(data)
        return bytes([size] if size < 128 else [size % 128 + 128, size // 128]) + data

    schema = b'{"type":"record","name":"r","fields":[{"name":"n","type":"int"}]}'
    marker = b"#" * 16
    metadata = b"".join(map(sized, [b"avro.schema", schema, b"avro.codec", codec.encode()]))
    header = b"Obj\1\4" + metadata + b"\0" + marker
    good, plain = (b"\4" + sized(block) + marker for block in (compressed(tool, b"\2\4"), b"\2\4"))
    result = sh("ep-source", header + plain + good, status=3)
    assert result.events == [{"n": 1}, {"n": 2}] and f"the {codec} data is damaged" in result.stderr


def test_a_source_can_be_stopped_while_the_decompressor_waits_for_input(sh):
    source = sh.start("exec ep-source --time t --lateness 0")
    source.popen.stdin.write(compressed("zstd", to_lines({"t": EPOCH + n} for n in range(10_000)).encode()))
    source.next("event")
    assert source.stop(signal.SIGTERM).records[-1] == STOPPED


def test_a_wrong_gzip_checksum_is_noticed(sh):
    damaged = gzip.compress(b'{"amount":100}\n', compresslevel=0).replace(b"100", b"900")
    assert "damaged" in sh("ep-source", damaged, status=1).stderr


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


@pytest.mark.parametrize("lines", [300, 30_000])
@pytest.mark.parametrize("banner", [SYSLOG, LOGFMT, "10:00:01,123 INFO loading, please wait\n"])
def test_any_amount_of_start_up_text_costs_no_event(sh, banner, lines):
    sh.write("in", banner * lines + CLEAN + "oops\n")
    result = sh("ep-source in --errors bad --stats")
    assert result.events == EVENTS and result.stats["rejected"] == lines + 1
    assert sh.records("bad")[-1]["line"] == lines + 4


@pytest.mark.parametrize("ending", ['{"n":1}\n', '{"n":1}\n' + LOGFMT, ('{"n":1}\n' + LOGFMT * 2) * 9000], ids=len)
def test_json_near_the_end_of_a_long_log_leaves_it_a_log(sh, ending):
    sh.write("in", LOGFMT * 30_000 + ending)
    assert len(sh("ep-source in").events) == 30_000 + ending.count("\n")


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


def test_plain_events_are_not_taken_for_a_dump(sh):
    result = sh(f"ep-source {PLAIN} --time time")
    assert (result.events, result.stderr) == (from_lines(PLAIN.read_bytes()), "")


@pytest.mark.parametrize("path", DUMPS, ids=lambda path: path.name)
def test_every_dump_gives_the_same_events(sh, path):
    result = sh(f"ep-source {path} --time time")
    assert result.events == from_lines(PLAIN.read_bytes()) and " dump" in result.stderr
    result = sh(f"ep-source {path} --time time --lateness 0 --key-as key --header-as via=source --meta-as meta")
    assert not late(result.records)
    first = result.events[0]
    has_all = not path.name.startswith("rest-proxy")
    assert (first["key"], first["meta"]["partition"], first["meta"]["offset"]) == ("ann", 0, 0)
    assert (first["via"], first["meta"]["timestamp"]) == (
        ("web", "2025-03-03T10:00:00.137Z") if has_all else (None, None)
    )


def test_a_dump_with_unknown_members_needs_a_hallmark_or_its_name(sh):
    sh.write("in", [kcat(0, {"a": 1}, new=1)])
    assert "a" not in sh("ep-source in").events[0]
    assert sh("ep-source in --format kcat").events[0]["a"] == 1
    assert sh("ep-source", [kcat(0, {"a": 1}, new=1, tstype="create")]).events[0]["a"] == 1


def test_a_payload_that_is_not_json_is_kept_with_its_wrapper(sh):
    bad = {**kcat(1, {}), "payload": "oops"}
    sh.write("in", [kcat(0, {"a": 1}), bad, {**kcat(2, {}), "payload": '{\n "a": 3\n}\n'}])
    assert [event["a"] for event in sh("ep-source in --errors bad").events] == [1, 3]
    assert [(error["line"], json.loads(error["record"])) for error in sh.records("bad")] == [(2, bad)]


@pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.name)
def test_text_is_the_payload_of_each_message_in_a_dump(sh, dump):
    lines = [json.loads(event["line"]) for event in sh(f"ep-source {dump} --format text").events]
    assert lines == sh(f"ep-source {dump} --time time").events


def test_text_payloads_may_have_several_lines(sh):
    dump = "CreateTime:5\tann\tone\ntwo\nCreateTime:6\tbob\tthree\n"
    result = sh("ep-source --format text --key-as k --keep line", dump)
    assert result.events == [{"line": "one\ntwo", "k": "ann"}, {"line": "three", "k": "bob"}]


@pytest.mark.parametrize("line", ['INFO\t{"a":1}', '{"a":1}', "[", "a,b"])
def test_text_that_is_no_dump_is_read_by_lines(sh, line):
    assert sh("ep-source --format text", f"{line}\n" * 2).events == [{"line": line}] * 2


def test_a_saved_stream_is_passed_on(sh):
    saved = [
        {"_ep": {"control": "start", "version": 1, "live": True}},
        {"_ep": {"time": "2026-01-01T09:00:00.000Z", "stream": "s", "new": 1}, "__ep": 1},
        {"_ep": {"control": "watermark", "time": "2026-01-01T09:00:00.000Z"}},
        {"_ep": {"control": "idle", "time": "2026-01-01T09:00:09.000Z"}},
        {"_ep": {"control": "future"}},
        {"_ep": {"time": "2026-01-01T08:00:00.000Z"}, "late": True},
        {"_ep": {"control": "end", "reason": "stopped"}},
    ]
    sh.write("in", saved)
    assert sh("ep-source in").records == [{"_ep": {**saved[0]["_ep"], "live": False}}, *saved[1:]]
    assert "cut off" in sh("ep-source", saved[:-1], status=1).stderr


@pytest.mark.parametrize("ending", [[], [STOPPED], [END]], ids=["cut", "stopped", "complete"])
def test_saved_streams_joined_by_cat_are_not_read_as_one(sh, ending):
    result = sh("ep-source", [START, event(1, "a"), *ending, *stream(event(9, "b"), watermark(9))], status=1)
    assert result.kinds == ["start", "event"] and f"stdin, line {3 + len(ending)}" in result.stderr


def test_nor_if_the_first_ends_in_a_torn_line(sh):
    first, second = to_lines([START, event(1, "a"), event(2, "b")]), to_lines(stream(event(9, "c"), watermark(9)))
    for torn in range(1, len(to_lines([event(2, "b")]))):
        result = sh("ep-source", first[:-torn] + second, status=1)
        assert "watermark" not in result.kinds and "another starts" in result.stderr, torn


def test_a_stopped_stream_gets_no_exact_watermarks(sh):
    sh.write("stopped", [START, *({"t": EPOCH + n} for n in range(3000)), STOPPED])
    result = sh("ep-source stopped --time t")
    assert len(result.events) == 3000 and "watermark" not in result.kinds and "--lateness" in result.stderr


def test_no_partition_of_a_cut_off_dump_has_ended(sh):
    sh.write("cut", to_lines([kcat(0, {}, partition=1), *(kcat(n, {}) for n in range(3000))])[:-5])
    assert sh("ep-source cut --lateness 0", status=3).times("watermark") == [stamp(0)]


@pytest.mark.parametrize("flags", ["", "--lateness 0"])
def test_a_saved_stream_that_was_stopped_holds_the_others_back(sh, flags):
    sh.write("stopped", [START, event(1, "a"), watermark(1), STOPPED])
    sh.write("other", stream(event(99, "b"), watermark(99)))
    result = sh(f"ep-source stopped other {flags}")
    assert len(result.events) == 2 and result.times("watermark") == [stamp(1)] and result.records[-1] == STOPPED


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


@pytest.mark.parametrize("spelling", ["2020-01-01T00:00:00.000Z", "2020-01-01T00:00:00+00:00"])
def test_a_tombstone_has_its_kafka_timestamp_whatever_a_header_says(sh, spelling):
    dump = [kcat(0, {"a": 1}, headers=["t", spelling]), kcat(1, None, headers=["t", spelling])]
    result = sh("ep-source --keep-tombstones --header-as t=t --time t", dump)
    assert result.times() == ["2020-01-01T00:00:00.000Z", stamp(1)]
