"""What ep-stream(5) and ep(7) promise of every tool."""

import json
import os
import pty
import signal
import subprocess
import time

import pytest
from conftest import ENV, PATIENCE

START = {"_ep": {"control": "start", "version": 1, "live": False}}
END = {"_ep": {"control": "end", "reason": "complete"}}
ABSENCE = "ep-detect 'order not followed by shipment' --type type --key id --within 1h --at-end fire"
STREAM_TOOLS = [
    "ep-filter 'n >= 0'", "ep-transform m=n", "ep-unpack xs --as x", "ep-merge", "ep-detect a --type type --within 1s",
    "ep-summarize --key n --complete-when true --set m=n", "ep-throttle --rate 99", "ep-batch --count 2",
    "ep-backpressure --timeout 60s", "ep-tap --number",
]


def at(second):
    return f"2026-01-01T09:00:{second:02}.000Z"


def event(second, **properties):
    return {"_ep": {"time": at(second)}, "n": second, "type": "a", "xs": [1], **properties}


def control(kind, **fields):
    return {"_ep": {"control": kind, **fields}}


def kinds(records):
    return [record.get("_ep", {}).get("control", "event") for record in records]


def orders(count):
    return [{"type": "order", "id": i, "t": 1767258000 + i} for i in range(count)]


@pytest.mark.parametrize("tool", STREAM_TOOLS)
def test_unknown_records_and_fields_pass_and_lost_adds_up(sh, tool):
    start = control("start", version=1, live=False, origin="x")
    stream = [start, event(1), control("heartbeat", beat=[1]), control("end", reason="complete", lost=2, by="y")]
    out = sh(tool, stream, status=3).records
    assert out[0] == start
    assert control("heartbeat", beat=[1]) in out
    assert out[-1] == control("end", reason="complete", lost=2, by="y")


@pytest.mark.parametrize("tool", [*STREAM_TOOLS, "ep-sink"])
def test_a_cut_travels_down_the_pipe(sh, tool):
    torn = sh.encode([START, event(1)]) + b'{"_ep":{"time":"2026-01-01T09:00:02.000Z"},"n":2,"o":{}'
    result = sh(tool, torn, status=1)
    assert "cut" in result.stderr and "rejected" not in result.stderr
    assert "end" not in kinds(result.records)


def test_an_input_that_died_before_its_start_raises_no_alarm(sh):
    sh.write("orders", orders(3))
    for shipments in ["ep-source missing --time t", "ep-source orders --no-such-flag"]:
        result = sh(f"{ABSENCE} <(ep-source orders --time t) <({shipments}) | ep-sink", status=1)
        assert result.records == []


def test_a_newer_version_is_refused(sh):
    result = sh("ep-filter true", [control("start", version=2, live=False), event(1), END], status=1)
    assert "version 2" in result.stderr and result.records == []


def test_streams_joined_by_cat_are_not_half_read(sh):
    assert "ep-merge" in sh("ep-sink", [START, event(1), END, START, event(2), END], status=1).stderr
    assert "ep-merge" in sh("ep-sink", [START, event(1), START, event(2), END], status=1).stderr


def test_jq_may_stand_in_the_pipeline(sh):
    sh.write("in", [{**order, "A": 1} for order in orders(3)])
    assert len(sh(f"ep-source in --time t | jq -cS . | {ABSENCE} | jq -cS . | ep-sink").records) == 3


def test_a_tool_that_needs_time_says_how_to_get_it(sh):
    assert "ep-source" in sh(ABSENCE, orders(1), status=2).stderr


def test_plain_lines_stay_plain_and_keep_their_bytes(sh):
    line = '{ "b":12.50,"a":"\\u00e9", "big":123456789012345678901234567890 }'
    assert sh("ep-filter 'b > 1' | ep-tap | ep-sink", f"\ufeff{line}\r\n\n{line}").stdout == f"{line}\n{line}\n"


def test_a_side_output_is_a_whole_stream(sh):
    sh.write("rest", "to be emptied\n")
    stream = [START, event(1), control("watermark", time=at(1)), event(2), END]
    assert sh("ep-filter 'n = 1' --else rest", stream).records == [*stream[:3], END]
    assert sh.records("rest") == [START, *stream[2:]]


def test_branches_of_one_tee_do_not_deadlock(sh):
    sh.write("in", orders(60_000))
    # grep holds its output back, so this branch stays behind and empty while the other fills its pipe.
    result = sh(f"""mkfifo one two
        ep-source in --time t | tee one | grep -e '"start"' -e '"end"' > two &
        {ABSENCE} one two | ep-sink | wc -l""")
    assert result.records == [60_000]


def test_rejected_records_are_reported_counted_and_kept(sh):
    lines = b'{"a":1}\n' + b"junk\n" * 50 + b'{"a":"\xff"}\n{"a":"x"}\n{"a":2}\n'
    result = sh("ep-filter 'a + 1 > 0' --errors bad --stats", lines)
    assert result.records == [{"a": 1}, {"a": 2}]
    assert "stdin, line 2: invalid JSON" in result.stderr and len(result.stderr.splitlines()) < 10
    assert json.loads(result.stderr.splitlines()[-1]) == {
        "tool": "ep-filter", "in": 54, "out": 2, "rejected": 52, "late": 0}
    *_, binary, failed = sh.records("bad")
    assert (binary["line"], binary["record_base64"]) == (52, "eyJhIjoi/yJ9")
    assert (failed["tool"], failed["input"], failed["record"]) == ("ep-filter", "stdin", '{"a":"x"}')


def test_strict_stops_at_the_first_and_delivers_what_came_before(sh):
    result = sh("ep-filter true --strict", sh.encode([START, event(1)]) + b"junk\n" + sh.encode([END]), status=1)
    assert kinds(result.records) == ["start", "event"] and "line 3" in result.stderr


def test_a_misspelt_property_gets_one_warning(sh):
    result = sh("ep-filter 'customer.nmae = 1 OR amount > 1'", [{"customer": {"name": 1}}, {"amount": 2}])
    assert result.stderr == "ep-filter: warning: no event had the property customer.nmae; did you mean customer.name?\n"


def test_so_does_one_inside_an_array(sh):
    events = [{"items": []}, {"items": [{"sku": 1}, {"qty": 2}]}]
    result = sh("ep-transform 'a=items[1].qty' 'b=items[].skuu' 'c=items[2].skuu'", events)
    assert result.stderr.splitlines() == [
        "ep-transform: warning: no event had the property items[].skuu; did you mean items[].sku?"]


def test_nothing_waits_in_a_buffer(sh):
    run = sh.start("ep-source --time t --lateness 0 | ep-filter true | ep-transform m=id | ep-sink")
    for order in orders(3):
        run.send(order)
        assert run.read()["m"] == order["id"]
    assert run.finish().status == 0


def test_stats_come_while_the_input_is_silent(sh):
    run = sh.start("ep-filter true --stats-every 20ms 2>&1")
    assert run.read()["tool"] == run.read()["tool"] == "ep-filter"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_drains_the_pipeline_and_each_tool_dies_of_it(sh, number):
    run = sh.start("""trap : INT TERM
        ep-source --time t --lateness 0 | ep-tap | ep-batch --count 2 | ep-tap
        echo "[${PIPESTATUS[*]}]" | tr ' ' ,""")
    run.send(*orders(3))
    while "events" not in run.read():
        pass
    run.signal(number)
    rest = list(iter(run.read, None))
    assert [len(record["events"]) for record in rest if "events" in record] == [1]
    assert rest[-2:] == [control("end", reason="stopped"), [128 + number] * 4]


def test_a_second_signal_ends_the_wait_for_end(sh):
    run = sh.start("exec ep-filter true")
    run.send(START)
    assert run.read() == START
    run.signal(signal.SIGTERM)
    time.sleep(0.3)
    run.send(event(1))
    assert run.read() == event(1)
    run.signal(signal.SIGTERM)
    assert run.read() is None
    assert run.popen.wait(PATIENCE) == -signal.SIGTERM


def test_a_terminal_shows_what_the_sink_would(sh):
    sh.write("in", [{"_ep": 1, "t": 1767258000}])
    terminal, line = pty.openpty()
    subprocess.run(["ep-source", "in", "--time", "t"], stdout=line, cwd=sh.folder, env=ENV, check=True)
    assert os.read(terminal, 1000) == b'{"_ep":1,"t":1767258000}\r\n'
    os.close(terminal)
    os.close(line)


def test_config_gives_defaults_and_the_command_line_wins(sh):
    sh.write("in", [{"t": 1767258000, "u": 1767258001, "x": 1, "y": 2}])
    sh.write("c.toml", 'stats = true\n[ep-source]\narguments = ["in"]\ntime = "t"\ndrop = ["x"]\n[ep-sink]\nx = 1\n')
    result = sh("ep-source --config c.toml --time u --drop y")
    assert result.records[1] == {"_ep": {"time": at(1)}, "t": 1767258000, "u": 1767258001}
    assert '"tool":"ep-source"' in result.stderr
    assert "c.toml, line 7: unknown option -x" in sh("ep-sink --config c.toml", status=2).stderr


@pytest.mark.parametrize("command, message", [
    ("ep-detect a --witin 1h", "did you mean --within?"),
    ("ep-detect a --type t", "--within DUR is required"),
    ("ep-detect a --type t --within 30", "--within: a duration needs a unit"),
    ("ep-detect a --type t --within 1h --within 2h", "only once"),
    ("ep-detect a --type t --within 1h --at-end maybe", "not one of hold, fire"),
    ("ep-filter a = 1", "too many arguments"),
    ("ep-filter true --else", "--else"),
])
def test_wrong_usage_is_named(sh, command, message):
    assert message in sh(command, status=2).stderr


@pytest.mark.parametrize("flags", ["--else -", "--errors /dev/stdout"])
def test_stdout_serves_only_one_output(sh, flags):
    result = sh(f"ep-filter TRUE {flags} < /dev/null", status=2)
    assert "two outputs are stdout" in result.stderr


@pytest.mark.parametrize("tool", ["ep-source", "ep-sink"])
def test_a_saved_stream_explains_its_losses(sh, tool):
    sh("ep-source > saved", '{"a":1}\nbad\n', status=3)
    assert "1 record had been discarded before the stream was saved" in sh(f"{tool} saved", status=3).stderr


def test_records_are_not_said_to_be_kept_on_a_full_disk(sh):
    assert "kept in" not in sh("ep-filter TRUE --errors /dev/full", "bad\n", status=1).stderr
