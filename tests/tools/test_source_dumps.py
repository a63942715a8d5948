"""ep-source on dumps of topics, and on saved streams."""

import base64
import json

import pytest
from conftest import ROOT
from records import END, EPOCH, START, STOPPED, event, from_lines, kcat, late, stamp, stream, to_lines, watermark

PLAIN = ROOT / "tests/data/dumps/plain.jsonl"
DUMPS = sorted(set(PLAIN.parent.iterdir()) - {PLAIN})  # Each holds the events of PLAIN.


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


@pytest.mark.parametrize("spelling", ["2020-01-01T00:00:00.000Z", "2020-01-01T00:00:00+00:00"])
def test_a_tombstone_has_its_kafka_timestamp_whatever_a_header_says(sh, spelling):
    dump = [kcat(0, {"a": 1}, headers=["t", spelling]), kcat(1, None, headers=["t", spelling])]
    result = sh("ep-source --keep-tombstones --header-as t=t --time t", dump)
    assert result.times() == ["2020-01-01T00:00:00.000Z", stamp(1)]


NUMBER_KEYS = [7, 9, 10, 13, 266, 2314, 2570, 3338]


@pytest.mark.parametrize("label", [b"", b"CreateTime:5\t", b"NO_HEADERS\t", b"trace:ab\t", b"CreateTime:5\ttrace:ab\t"])
@pytest.mark.parametrize("size", [2, 4, 8])
def test_the_console_consumers_keys_may_hold_any_byte(sh, label, size):
    keys = [number.to_bytes(size, "big", signed=True) for number in ([*NUMBER_KEYS, -246] if size > 2 else [2, 3])]
    sh.write("dump", b"".join(label + key + b"\tnull\n" + label + key + b'\t{"t":1}\n' for key in keys))
    result = sh("ep-source dump --format kafka-console-consumer --key-as k --time t --keep k")
    assert [base64.b64decode(one["k"]) for one in result.events] == keys
    assert f"skipped {len(keys)} tombstones" in result.stderr


def console_dump_of_protobuf(sh, keys, levels):
    sh.write("r.proto", 'syntax = "proto3"; message R { int32 a = 1; int32 b = 2; }')
    records = [b"CreateTime:5\t" + key + bytes([8, a, 16, b]) + b"\n" for key in keys for a, b in levels]
    sh.write("dump", b"".join(records))
    return "ep-source dump --schema r.proto --keep a --keep b"


INT_COLUMNS = [number.to_bytes(4, "big", signed=True) + b"\t" for number in [-1, *NUMBER_KEYS]]


@pytest.mark.parametrize("keys", [[b""], [b"", b"ann\t"], INT_COLUMNS, [b"NO_HEADERS\t" + key for key in INT_COLUMNS],
                                  [b"trace:ab\t" + key for key in INT_COLUMNS]])
def test_the_console_consumers_values_may_hold_any_byte(sh, keys):
    levels = [(a, b) for a in (1, 9, 10, 13) for b in (1, 9, 10, 13)]
    events = sh(console_dump_of_protobuf(sh, keys, levels)).events
    assert [(one["a"], one["b"]) for one in events] == levels * len(keys)


@pytest.mark.parametrize("schema_id, flags", [(7, ""), (9, "--format avro-registry")])
def test_a_framed_value_without_a_key_may_hold_tabs(sh, schema_id, flags):
    fields = [{"name": name, "type": "long"} for name in "abcd"]
    sh.write("r.avsc", json.dumps({"type": "record", "name": "R", "fields": fields}))
    bodies = {(1, 1, 0, 0): b"\2\2\0\0", (2, -5, 0, 0): b"\4\t\0\0", (1, 1, 1, -5): b"\2\2\2\t"}
    start = b"CreateTime:5\t" + schema_id.to_bytes(5, "big")
    sh.write("dump", b"".join(start + body + b"\n" for body in bodies.values()))
    events = sh(f"ep-source dump --schema r.avsc --key-as k {flags}").events
    assert [tuple(one[name] for name in "abcdk") for one in events] == [(*values, None) for values in bodies]


def test_a_dump_whose_lines_end_with_carriage_returns_is_not_one_message(sh):
    result = sh("ep-source", 'Offset:0\ta\t{"n":1}\rOffset:1\tb\t{"n":2}\r', status=3)
    assert result.events == [] and "CR alone" in result.stderr


def test_a_tab_that_may_be_part_of_a_binary_value_is_not_guessed_at(sh):
    result = sh(console_dump_of_protobuf(sh, [b""], [(9, 1), (2, 1)]), status=3)
    assert [one["a"] for one in result.events] == [2] and "kcat -J" in result.stderr


def test_any_key_may_stand_before_a_value_that_names_its_schema(sh):
    keys = [b"", b"\xe9", bytes(range(200, 216))]
    sh.write("dump", b"".join(b"CreateTime:5\t" + key + b'\t\0\0\0\0\1{"n":1}\n' for key in keys))
    assert [one["n"] for one in sh("ep-source dump").events] == [1] * 3
