"""ep-transform, ep-unpack, ep-batch, ep-summarize, ep-throttle and ep-tap through real pipes."""

import json
import random
import signal
import time
from pathlib import Path

import pytest
from conftest import CHECKPOINTED, wait_until
from records import END, LIVE, START, STOPPED, event, watermark

HOLDERS = ["ep-batch --count 9", "ep-summarize --key n --complete-when FALSE --emit final"]


def test_transform_tells_assignments_from_its_input(sh):
    (sh.folder / "day=1").mkdir()
    sh.write("day=1/in", [{"a": 4}])
    assert sh("ep-transform b='a / 8' '`c/d=`=1' ./day=1/in").records == [{"a": 4, "b": 0.5, "c/d=": 1}]
    assert "'='" in sh("ep-transform a b=1", status=2).stderr


def test_a_misspelled_path_gets_a_warning(sh):
    assert "password" in sh("ep-transform --drop pasword", [{"password": 1}]).stderr


@pytest.mark.parametrize("there_and_back", [
    "ep-batch --count 2 | ep-unpack events --as e | ep-transform --root e",
    "ep-tap --number | ep-transform --root event"])
def test_nested_events_come_out_as_they_went_in(sh, there_and_back):
    sh.write("in", '{"_ep":{"control":"end"},"__ep":1,"p":12.50,"t":1}\n{"t":2}\n{"t":3}\n')
    sh(f"ep-source in --time t | {there_and_back} | ep-sink | cmp - in")


@pytest.mark.parametrize("command, expected", [
    ("ep-batch --count 9 --timeout 20ms", {"events": [{"n": 1}]}),
    ("ep-summarize --key n --complete-when TRUE --delay 20ms --emit final", {"correlationId": 1})])
def test_timers_fire_while_the_input_is_quiet(sh, command, expected):
    process = sh.start(command)
    process.send({"n": 1})
    assert process.read() == expected


@pytest.mark.parametrize("command", [
    "ep-batch --count 9 --timeout 1h", "ep-summarize --key n --complete-when TRUE --delay 1h --expire 2h",
    "ep-throttle --rate 1 --per 1h", "ep-tap --every 1h", "ep-backpressure --timeout 1h"])
def test_waiting_for_a_timer_costs_no_cpu(sh, command):
    process = sh.start(f"exec {command}")
    process.send(LIVE, {"n": 1})
    assert process.read() == LIVE

    def activity():
        lines = Path(f"/proc/{process.popen.pid}/status").read_text().splitlines()
        return [line for line in lines if line.startswith("State:") or "ctxt_switches" in line]

    for _ in range(50):
        before = activity()
        time.sleep(0.2)
        if "sleeping" in before[0] and activity() == before:
            return
    pytest.fail("it keeps waking up")


def test_a_tap_reports_while_the_input_is_quiet(sh):
    process = sh.start("ep-tap --every 20ms")
    process.send({"n": 1})
    while b"1 event, rate 0.0/s" not in process.popen.stderr.readline():
        assert process.popen.poll() is None


@pytest.mark.parametrize("command", HOLDERS)
def test_what_is_held_is_written_on_an_interrupt(sh, command):
    process = sh.start(f"exec {command}")
    process.send(LIVE, {"n": 1})
    assert process.read() == LIVE
    process.signal(signal.SIGINT)
    result = process.finish(sh.encode([STOPPED]))
    assert result.status == -signal.SIGINT
    assert len(result.records) == 2 and result.records[-1] == STOPPED


@pytest.mark.parametrize("command", HOLDERS)
def test_nothing_fires_after_a_cut(sh, command):
    result = sh(command, [LIVE, {"n": 1}], status=1)
    assert result.records == [LIVE] and "not written" in result.stderr


def test_throttle_counts_by_class_and_shedding_is_no_failure(sh):
    result = sh("ep-throttle --rate 1 --per 1h --class c --stats", [{"c": "a"}, {"c": "a"}, {"c": 'b"'}])
    stats = json.loads(result.stderr.splitlines()[-1])
    assert stats["classes"] == {"a": {"pass": 1, "overflow": 1}, 'b"': {"pass": 1, "overflow": 0}}


def sink_checkpoint(sh):
    return max((int(path.stem) for path in sh.folder.glob("state/ep-sink-*/*.checkpoint")), default=0)


@pytest.mark.parametrize("layout", ["csv", "table"])
def test_a_killed_pipeline_resumes_to_the_same_bytes(sh, layout):
    sh.write("in", [{"t": 1000 + n / 10, "id": n * n % 501, "data": {f"m{n % 7}": n}} for n in range(30_000)])
    rest = ("ep-throttle --rate 1 --per 20s --dimensions id --overflow /dev/null | ep-tap --history h=tap | "
            "ep-summarize --key id --latest h=h --merge data --complete-when 't % 3 = 0' --delay 1m --expire 3m "
            f"--emit final | ep-batch --count 3 --timeout 2s | ep-tap --number | ep-sink --format {layout} -o")
    sh(f"ep-source in --time t | {rest} undisturbed")
    command = f"export EP_CHECKPOINT=state; ep-source in --time t --speed 300 --checkpoint-every 20ms | {rest} out"
    written = 0
    for _ in range(3):
        process = sh.start(command)
        wait_until(lambda: sink_checkpoint(sh) > written + 3)
        process.stop(signal.SIGKILL)
        written = sink_checkpoint(sh)
    last_run = sh(f"{command.replace('--speed 300', '--stats')} && cmp out undisturbed")
    assert 0 < last_run.stats["in"] < 30_000, "it neither started afresh nor had finished"


@pytest.mark.parametrize("name, key", [("c", "c"), ("a.c", "c"), ("`a.c`", "a.c")])
def test_a_new_name_may_repeat_the_parent(sh, name, key):
    assert sh(f"ep-transform --rename 'a.b={name}'", [{"a": {"b": 1}}]).records == [{"a": {key: 1}}]


@pytest.mark.parametrize("command", [
    "ep-summarize --key n --complete-when TRUE --set {}=1", "ep-summarize --key n --complete-when TRUE --latest {}=1",
    "ep-batch --count 1 --as {}", "ep-unpack list --as {}", "ep-unpack list --into {}", "ep-tap --history {}=op"])
def test_a_name_that_looks_nested_is_refused_unless_it_has_backticks(sh, command):
    assert "not a path: x.y" in sh(command.format("x.y"), status=2).stderr
    assert "x.y" in sh(command.format("'`x.y`'"), [{"n": 1, "list": [1]}]).records[0]


@pytest.mark.parametrize("command, hint", [
    ("ep-source --keep a,b", "repeat --keep"),
    ("ep-transform --drop a.b,c", "repeat --drop"),
    ("ep-detect a --type type --within 1s --key id,type", "repeat --key"),
    ("ep-detect a --type type --within 1s --select x=1,y=2", "repeat --select"),
    ("ep-summarize --key id --complete-when TRUE --set x=1,y=2", "repeat --set"),
    ("ep-summarize --key id,type --complete-when TRUE", "ROW(a, b)"),
    ("ep-throttle --rate 1 --dimensions id,type", "ROW(a, b)")])
def test_a_list_where_one_thing_goes_is_told_how_to_give_several(sh, command, hint):
    said = sh(command, status=2).stderr
    assert hint in said and "backticks" not in said


def test_a_merge_takes_the_summary_as_it_is_at_that_point(sh):
    command = "ep-summarize --key k --complete-when FALSE --set x=a --merge _summary.x.y --set x=b"
    [summary] = sh(command, [{"k": 1, "a": {"y": {"from": "a" * 20}}, "b": {"y": {"from": "b" * 20}}}]).records
    assert summary["y"] == {"from": "a" * 20}


def test_summaries_that_grow_as_they_complete_give_their_memory_back(sh):
    sh.write("in", [{"k": k, "v": v} for v in ["", "x" * 50_000] for k in range(1000)])
    peak = ("ASAN_OPTIONS=quarantine_size_mb=0 /usr/bin/time -f %M "
            "ep-summarize in --key k --set v=v --emit final --complete-when")
    grown, never_held = (int(sh(f"{peak} \"{when}\" > /dev/null").stderr) for when in ["v <> ''", "TRUE"])
    assert grown < never_held + 20_000  # KiB. Keeping them would take 50,000.


@pytest.mark.parametrize("reading", ["{} saved", "cat saved | {}"])
def test_a_live_stream_and_its_replay_run_on_event_time(sh, reading):
    sh.write("saved", [LIVE, event(0, "a"), event(7200, "a"), END])
    assert len(sh(reading.format("ep-throttle --rate 1 --per 1h")).events) == 2
    sessions = "ep-summarize --key type --complete-when FALSE --expire 1h --emit final"
    assert len(sh(reading.format(sessions)).events) == 2


def test_throttle_goes_by_the_times_of_a_file_that_has_its_newest_event_first(sh):
    events = [{"t": 1000 - 60 * n} for n in range(3)]
    sh.write("in", events)
    result = sh("ep-source in --time t | ep-throttle --rate 1 --per 1m | ep-sink")
    assert (result.events, result.stderr) == (events[::-1], "")


@pytest.mark.parametrize("inputs", ["a b", "b a", "whole"])
def test_throttle_passes_the_same_events_however_they_are_spread_over_files(sh, inputs):
    chance = random.Random(1)
    events = [{"t": t, "h": chance.choice("xyz")} for t in sorted(chance.sample(range(50_000), 20_000))]
    sh.write("a", events[::2])
    sh.write("b", events[1::2])
    sh.write("whole", events)
    expected, last = [], {}
    for one in events:
        if one["t"] - last.get(one["h"], -60) >= 60:
            expected.append(one)
            last[one["h"]] = one["t"]
    result = sh(f"ep-source {inputs} --time t | ep-throttle --rate 1 --per 1m --dimensions h | ep-sink")
    assert result.events == expected


def test_a_stray_time_does_not_stop_the_clock_of_a_rate(sh):
    events = [{"t": 1767258000 + 60 * minute} for minute in range(20)]
    sh.write("in", events[:5] + [{"t": 7258118400}] + events[5:])
    assert len(sh("ep-source in --time t | ep-throttle --rate 2 --per 1m").events) == 21


def test_throttle_tells_long_ids_apart(sh):
    events = [{"id": 10**40 + n} for n in range(2)]
    assert sh("ep-throttle --rate 1 --per 1h --dimensions id", events).events == events


def test_throttle_reports_what_it_shed_when_a_checkpointed_run_is_stopped(sh):
    sh.write("saved", [START, event(0, "a"), event(0, "a"), watermark(1), STOPPED])
    assert "shed 1 event" in sh("ep-source saved | ep-throttle --rate 1 | ep-sink", env=CHECKPOINTED).stderr


def test_a_rate_is_no_fraction(sh):
    assert "--per" in sh("ep-throttle --rate 10/60", status=2).stderr
