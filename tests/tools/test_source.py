"""ep-source on files: formats, times, properties and watermarks."""

import gzip
import json
import random
from base64 import b64decode

import pytest
from conftest import ROOT, to_lines

DUMPS = ROOT / "tests/data/dumps"
EPOCH = 1_700_000_000
EVENTS = [{"n": n, "name": "Zoë", "t": EPOCH + n} for n in range(3)]
CLEAN = to_lines(EVENTS).replace("\\u00eb", "ë")


def events(result):
    return [{k: v for k, v in r.items() if k != "_ep"} for r in result.records if "control" not in r.get("_ep", {})]


def times(result):
    return [
        envelope.get("time") for envelope in (r.get("_ep", {}) for r in result.records) if "control" not in envelope
    ]


def controls(result, kind):
    return [r["_ep"] for r in result.records if r["_ep"].get("control") == kind]


def late(result):
    """The events that are older than the watermark before them."""
    watermark, found = "", []
    for record in result.records:
        envelope = record["_ep"]
        if envelope.get("control") == "watermark":
            assert envelope["time"] >= watermark
            watermark = envelope["time"]
        elif "control" not in envelope and envelope["time"] < watermark:
            found.append(record)
    return found


def most_held(result):
    """How many events a tool that sorts them would have to hold at once."""
    held, most = [], 0
    for envelope in (record["_ep"] for record in result.records):
        if envelope.get("control") == "watermark":
            held = [time for time in held if time >= envelope["time"]]
        elif "control" not in envelope:
            held.append(envelope["time"])
            most = max(most, len(held))
    return most


def kcat(offset, payload, partition=0, **members):
    return {
        "topic": "t",
        "partition": partition,
        "offset": offset,
        "ts": (EPOCH + offset) * 1000,
        "key": None,
        "payload": None if payload is None else json.dumps(payload),
        **members,
    }


def test_a_file_becomes_a_stream(sh):
    sh.write("in", '{"p":12.50,"_ep":1,"t":"2026-01-01 09:00"}\n')
    assert sh("ep-source in --time t --name orders").stdout.splitlines() == [
        '{"_ep":{"control":"start","version":1,"live":false}}',
        '{"_ep":{"time":"2026-01-01T09:00:00.000Z","stream":"orders"},"p":12.50,"__ep":1,"t":"2026-01-01 09:00"}',
        '{"_ep":{"control":"watermark","time":"2026-01-01T09:00:00.000Z"}}',
        '{"_ep":{"control":"end","reason":"complete"}}',
    ]


SAVED_AS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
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


def test_zstd_frames(sh):
    frame = b64decode("KLUv/SAIQQAAeyJhIjoxfQo=")
    sh.write("in", frame * 2)
    assert events(sh("ep-source in")) == [{"a": 1}] * 2
    sh.write("in", (frame * 2)[:-6])
    result = sh("ep-source in", status=1)
    assert events(result)[0] == {"a": 1} and "cut off" in result.stderr


@pytest.mark.parametrize("path", sorted(DUMPS.iterdir()), ids=lambda path: path.name)
def test_every_dump_gives_the_same_events(sh, path):
    expected = [json.loads(line) for line in (DUMPS / "plain.jsonl").read_text().splitlines()]
    result = sh(f"ep-source {path} --time time")
    assert events(result) == expected
    assert (" dump" in result.stderr) == (path.name != "plain.jsonl")
    if path.name == "plain.jsonl":
        return
    result = sh(f"ep-source {path} --time time --lateness 0 --key-as key --header-as via=source --meta-as meta")
    assert not late(result)
    first = events(result)[0]
    has_all = not path.name.startswith("rest-proxy")
    assert (first["key"], first["meta"]["partition"], first["meta"]["offset"]) == ("ann", 0, 0)
    assert (first["via"], first["meta"]["timestamp"]) == (
        ("web", "2025-03-03T10:00:00.137Z") if has_all else (None, None)
    )


def test_the_kafka_timestamp_is_the_default_time(sh):
    sh.write(
        "in", [kcat(0, {"a": 1}), kcat(1, None, key="k", headers=["h", "1", "h", "2"]), kcat(2, {"event_time": 0})]
    )
    result = sh("ep-source in --stats")
    assert events(result) == [{"a": 1, "event_time": "2023-11-14T22:13:20.000Z"}, {"event_time": 0}]
    assert json.loads(result.stderr.splitlines()[-1])["tombstones"] == 1
    result = sh("ep-source in --keep-tombstones --key-as k --header-as h=h --time-as at")
    assert events(result)[1] == {"at": "2023-11-14T22:13:21.000Z", "k": "k", "h": "2"}
    result = sh("ep-source in --format json --key-as k")
    assert events(result)[0]["topic"] == "t" and "no Kafka key" in result.stderr


def test_a_dump_with_unknown_members_needs_a_hallmark_or_its_name(sh):
    sh.write("in", [kcat(0, {"a": 1}, new=1)])
    assert "a" not in events(sh("ep-source in"))[0]
    assert events(sh("ep-source in --format kcat"))[0]["a"] == 1
    assert events(sh("ep-source", [kcat(0, {"a": 1}, new=1, tstype="create")]))[0]["a"] == 1


def test_a_payload_that_is_not_json_is_kept_with_its_wrapper(sh):
    bad = {**kcat(1, {}), "payload": "oops"}
    sh.write("in", [kcat(0, {"a": 1}), bad, {**kcat(2, {}), "payload": '{\n "a": 3\n}\n'}])
    assert [event["a"] for event in events(sh("ep-source in --errors bad"))] == [1, 3]
    assert [(error["line"], json.loads(error["record"])) for error in sh.records("bad")] == [(2, bad)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"id,t\n1,2\n3,4\n", "CSV"),
        (b"<a>\n</a>\n", "XML"),
        (b"PAR1\0\0", "Parquet"),
        (b"{'a': 1}\n", "Python"),
        (b"Jan 1 sshd: hello\n", "--format text"),
        (bytes(range(256)) * 9, "binary"),
    ],
)
def test_what_we_do_not_read_gets_one_message(sh, content, cause):
    sh.write("in", content)
    result = sh("ep-source in", status=1)
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("pack", [lambda data: data, gzip.compress], ids=["plain", "gzip"])
def test_a_cut_off_file_gives_its_good_events_and_no_end(sh, pack):
    whole = [{"t": EPOCH + n} for n in range(2000)]
    data = pack(to_lines(whole).encode())
    sh.write("cut", data[: len(data) // 2 + 5])
    sh.write("other", [{"t": EPOCH + 9000}])
    result = sh("ep-source cut other --time t", status=1)
    *good, other = events(result)
    assert len(good) > 500 and good == whole[: len(good)] and other == {"t": EPOCH + 9000}
    assert "cut off" in result.stderr and not controls(result, "end")
    assert all(mark["time"] <= times(result)[-2] for mark in controls(result, "watermark"))


def test_a_missing_file_travels_down_the_pipe(sh):
    result = sh("ep-source nowhere", status=1)
    assert "nowhere" in result.stderr and [r["_ep"]["control"] for r in result.records] == ["start"]


def test_finding_the_time(sh):
    result = sh("ep-source", [{"id": 1700000000, "response_time": 12, "createdAt": EPOCH}])
    assert times(result) == ["2023-11-14T22:13:20.000Z"] and "createdAt" in result.stderr
    assert times(sh("ep-source", [{"a": 1}, {"time": EPOCH}])) == [None, None]
    result = sh("ep-source", [{"from": "2026-01-01 09:00", "to": "2026-01-01 10:00"}], status=2)
    assert all(word in result.stderr for word in ("from", "to", "--time"))
    assert "did you mean when" in sh("ep-source --time wehn", [{"when": EPOCH}], status=3).stderr
    assert "--time-format" in sh("ep-source --time t", [{"t": "03/04/2025"}], status=3).stderr
    assert "backticks" in sh("""ep-source --time '"Case Time"'""", status=2).stderr


def test_time_from_text_lines(sh):
    sh.write("log", "Dec 31 23:59:00 a\r\nJan  1 00:01:00 b")
    result = sh("ep-source log --format text --time 'SUBSTRING(line FROM 1 FOR 15)' --year 2025 --zone Europe/Paris")
    assert times(result) == ["2025-12-31T22:59:00.000Z", "2025-12-31T23:01:00.000Z"]
    assert events(result)[0] == {"line": "Dec 31 23:59:00 a"}


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("string", [1.5, True, "a", None, [1]], ["1.5", "true", "a", None, "[1]"]),
        ("boolean", ["true", 0, "maybe"], [True, False, None]),
        ("integer", ["12", 3.0, 2.5, 2**31], [12, 3, None, None]),
        ("bigint", [str(2**63 - 1), 2**63], [2**63 - 1, None]),
        ("double", ["1.5", 2, {}], [1.5, 2.0, None]),
        ("timestamp", ["2026-01-01 09:00", "soon"], ["2026-01-01T09:00:00", None]),
        ("timestamp-tz", ["2026-01-01T09:00+01"], ["2026-01-01T08:00:00Z"]),
        ("timestamp-millis", [1500, "1500"], ["1970-01-01T00:00:01.500Z"] * 2),
    ],
)
def test_casts(sh, kind, values, expected):
    result = sh(f"ep-source --time t --cast a.v={kind}", [{"t": 1, "a": {"v": value}} for value in values])
    assert [event["a"]["v"] for event in events(result)] == expected
    assert ("became null" in result.stderr) == (expected.count(None) > values.count(None))


def test_the_time_is_read_before_properties_are_dropped(sh):
    result = sh("ep-source --time t --keep a --drop a.y", [{"t": EPOCH, "a": {"x": 1, "y": 2}, "b": 3}])
    assert events(result) == [{"a": {"x": 1}}] and times(result) == ["2023-11-14T22:13:20.000Z"]


def shuffled(count, spread):
    rng = random.Random(count)
    return [{"t": EPOCH + n + rng.randrange(spread), "pad": "x" * 200} for n in range(count)]


def test_exact_watermarks_make_nothing_late_and_hold_little(sh):
    # Large enough to be looked ahead in by two threads. Some records are bad, and some share a line.
    lines = to_lines(shuffled(20_000, 100)).splitlines(keepends=True)
    lines[15_000] = lines[15_000].rstrip() + f'{{"t":{EPOCH + 14_800}}}\n'
    lines[-1] = f'{{"t":{EPOCH * 2},"bad":tru}}\n'
    sh.write("in", "".join(lines))
    result = sh("ep-source in --time t --errors bad")
    assert not late(result) and most_held(result) < 600
    assert controls(result, "watermark")[-1]["time"] == max(times(result))


def test_a_watermark_comes_before_an_event_that_is_late_by_it(sh):
    sh.write("in", [{"t": EPOCH + n} for n in (100, 90, 89, 101)])
    assert [event["t"] - EPOCH for event in late(sh("ep-source in --time t --lateness 10s"))] == [89]
    assert len(controls(sh("ep-source in --time t --lateness all"), "watermark")) == 1


@pytest.mark.parametrize("lateness", ["", "--lateness 0"])
def test_several_files_are_read_side_by_side(sh, lateness):
    for part in range(3):
        sh.write(f"in{part}", [{"t": EPOCH + n, "pad": "x" * 200} for n in range(part, 9000, 3)])
    result = sh(f"ep-source in* --time t {lateness}")
    assert len(events(result)) == 9000 and not late(result) and most_held(result) < 1500


def test_more_files_than_descriptors(sh):
    for part in range(300):
        sh.write(f"in{part}", [{"t": EPOCH + part}, {"t": EPOCH + 1000 + part}])
    result = sh("ulimit -n 32; ep-source in* --time t --lateness 0")
    assert len(events(result)) == 600 and not late(result)


def test_sort(sh):
    records = [{"n": n, **event} for n, event in enumerate(shuffled(2000, 50))]
    sh.write("in", records)
    for command in ("ep-source in", "cat in | ep-source"):
        result = sh(f"{command} --time t --sort")
        assert events(result) == sorted(records, key=lambda event: event["t"])
        assert not late(result) and most_held(result) < 300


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


def test_describe_ends_with_a_command_that_works(sh):
    sh.write(
        "my dump", [kcat(n, {"a": {"b": [n]}, "sent at": EPOCH - n, "seen": "2026-01-01"}, key="k") for n in range(3)]
    )
    report = sh("ep-source --describe 'my dump'").stdout
    assert all(part in report for part in ("kcat", "a.b[]", "number", "`sent at`", "2 out of order, by up to 2s"))
    assert times(sh(report.splitlines()[-1]))[0] == "2023-11-14T22:13:20.000Z"


@pytest.mark.parametrize("dump", sorted(set(DUMPS.iterdir()) - {DUMPS / "plain.jsonl"}), ids=lambda path: path.name)
def test_text_is_the_payload_of_each_message_in_a_dump(sh, dump):
    lines = [json.loads(event["line"]) for event in events(sh(f"ep-source {dump} --format text"))]
    assert lines == events(sh(f"ep-source {dump} --time time"))


def test_text_payloads_may_have_several_lines(sh):
    dump = "CreateTime:5\tann\tone\ntwo\nCreateTime:6\tbob\tthree\n"
    result = sh("ep-source --format text --key-as k --keep line", dump)
    assert events(result) == [{"line": "one\ntwo", "k": "ann"}, {"line": "three", "k": "bob"}]


@pytest.mark.parametrize("line", ['INFO\t{"a":1}', '{"a":1}', "[", "a,b"])
def test_text_that_is_no_dump_is_read_by_lines(sh, line):
    assert events(sh("ep-source --format text", f"{line}\n" * 2)) == [{"line": line}] * 2


@pytest.mark.parametrize("line", ["[1,2]", "[INFO] starting", "[2026-01-01 09:00] a, b"])
def test_a_first_line_in_brackets_is_one_bad_record(sh, line):
    assert events(sh("ep-source --errors bad", f"{line}\n{CLEAN}")) == EVENTS
    assert [error["record"] for error in sh.records("bad")] == [line]


@pytest.mark.parametrize("edit", ["--keep nmae", "--drop nmae", "--cast nmae=string"])
def test_a_misspelt_edit_gets_a_warning(sh, edit):
    assert "nmae; did you mean name?" in sh(f"ep-source --time t {edit}", CLEAN).stderr
    assert sh(f"ep-source --time t {edit}", CLEAN + '{"t":1,"nmae":2}\n').stderr == ""


def test_a_null_key_is_not_taken_for_an_input_without_keys(sh):
    assert "no Kafka key" not in sh("ep-source --key-as k", 'ann\t{"a":1}\nnull\t{"a":2}\n').stderr
    assert "no Kafka key" in sh("ep-source --key-as k", CLEAN).stderr


def test_sort_says_when_it_cannot_keep_the_order(sh):
    assert sh("ep-source --time t --sort --lateness 0", EVENTS[::-1]).stderr.count("out of order") == 1
    assert sh("ep-source --time t --sort --lateness 2s", EVENTS[::-1]).stderr == ""
