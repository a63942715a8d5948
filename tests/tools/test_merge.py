"""ep-merge as its users meet it. The order of its events is tested in unit/operators."""

import pytest
from records import event, kind, stamp, stream, watermark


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
