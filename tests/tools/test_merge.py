"""ep-merge as its users meet it. The order of its events is tested in unit/operators."""

import pytest
from records import control, event, idle, kind, stamp, stream, watermark


def test_it_names_its_inputs_and_keeps_the_rest_of_the_envelope(sh):
    sh.write("a", stream({"_ep": {"time": stamp(2), "stream": "old", "trace": 7}, "n": 2}, watermark(2)))
    sh.write("b", stream(event(1, "x"), watermark(1)))
    merged = [record for record in sh("ep-merge --sort new=a b").records if kind(record) == "event"]
    assert [record["_ep"] for record in merged] == [{"time": stamp(1)}, {"time": stamp(2), "stream": "new", "trace": 7}]


def test_it_leaves_a_late_event_late_unless_it_sorts(sh):
    sh.write("a", stream(watermark(5), event(4, "late")))
    sh.write("b", stream(event(1, "x"), watermark(9)))
    assert sh("ep-merge a b").records == stream(event(1, "x"), watermark(5), event(4, "late"), watermark(9))
    assert len(sh("ep-merge --sort a b", status=3).events) == 1


def test_plain_input_stays_plain(sh):
    sh.write("a", [{"n": 1}, {"n": 2}])
    sh.write("b", [{"n": 3}])
    assert sh("ep-merge a b").records == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert "ep-source" in sh("ep-merge --sort a b", status=2).stderr


@pytest.mark.parametrize("quiet, busy", [
    ("true", "cat"), ("echo {} | cat - <(sleep 600) | ep-source", "ep-source"),
    ("echo {} | cat - <(sleep 600) | ep-source", "ep-source --time 'NOW()'")], ids=["plain", "untimed", "turns live"])
def test_a_quiet_pipe_does_not_hold_a_busy_one_back(sh, quiet, busy):
    run = sh.start(f"{busy} | ep-merge <({quiet}; sleep 600) - | ep-filter 'n = 1' | ep-sink")
    run.send({"n": 1})
    assert run.read()["n"] == 1


def test_a_tombstone_keeps_its_place_among_the_events_of_its_input(sh):
    tombstone = control("tombstone", key="u2")
    sh.write("a", stream(event(1, "a"), watermark(1), event(2, "a"), watermark(9)))
    sh.write("b", stream(watermark(5), event(6, "put"), tombstone, event(7, "again")))
    merged = [record.get("type", kind(record)) for record in sh("ep-merge a b").records]
    assert [name for name in merged if name in ("put", "tombstone", "again")] == ["put", "tombstone", "again"]


def test_idle_time_passes_a_tool_that_always_holds_something(sh):
    held = stream(idle(2), event(3, "a"), idle(5), event(6, "b"), idle(7), idle(14))
    records = sh("ep-summarize --key type --complete-when false --expire 10s --emit final", held).records
    assert [record for record in records if kind(record) == "idle"] == [idle(2), idle(5)]
