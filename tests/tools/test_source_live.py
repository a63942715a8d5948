"""ep-source as time passes: pipes, followed files, signals and --speed."""

import json
import signal
import time

from records import EPOCH


def test_a_quiet_pipe_gives_its_watermark_and_then_idle_records(sh):
    source = sh.start("ep-source --time t --lateness 1m --idle 100ms --sort")
    source.send({"t": "2026-01-01 09:01:00"})
    assert source.read()["_ep"]["live"] is True
    assert source.next("watermark")["_ep"]["time"] == "2026-01-01T09:00:00.000Z"
    first, second = (source.next("idle")["_ep"]["time"] for _ in range(2))
    assert "2026-01-01T09:00:00.1" <= first < second < "2026-01-01T09:02"
    assert source.finish().records[-1]["_ep"] == {"control": "end", "reason": "complete"}


def test_an_event_from_the_future_moves_no_watermark(sh):
    result = sh("ep-source --time t --lateness 0", [{"t": "2020-01-01 00:00"}, {"t": "2999-01-01 00:00"}])
    assert "--max-ahead" in result.stderr and any(r.get("t") == "2999-01-01 00:00" for r in result.records)
    assert result.records[-2]["_ep"] == {"control": "watermark", "time": "2020-01-01T00:00:00.000Z"}


def test_a_record_needs_no_newline_to_be_passed_on(sh):
    source = sh.start("ep-source")
    for n in range(2):
        source.popen.stdin.write(json.dumps({"n": n}, indent=1).encode())
        assert source.next("event")["n"] == n


def test_an_interrupt_loses_nothing_that_was_read(sh):
    source = sh.start("exec ep-source --time t --lateness 1h --sort")
    source.send({"t": EPOCH + 1}, {"t": EPOCH})
    source.next("watermark")
    result = source.stop(signal.SIGINT)
    assert [record["t"] for record in result.records if "t" in record] == [EPOCH, EPOCH + 1]
    assert result.records[-1]["_ep"]["reason"] == "stopped" and result.status == -signal.SIGINT


def test_branches_of_one_tee_do_not_deadlock(sh):
    sh.write("in", [{"pad": "x" * 100}] * 5000)
    assert sh("mkfifo a b; tee a < in > b & ep-source a b | grep -c pad").stdout == "10000\n"


def test_follow_survives_growth_rotation_and_truncation(sh):
    log = sh.folder / "log"
    log.write_text('{"n":1}\n{"n"')
    source = sh.start("ep-source log --follow")
    assert source.next("event")["n"] == 1
    with log.open("a") as old:
        log.rename(sh.folder / "log.1")
        old.write(":2}\n")
    log.write_text('{"n":3}\n')
    assert [source.next("event")["n"] for _ in range(2)] == [2, 3]
    log.write_text('{"n":4}\n{"n":5}\n')
    assert [source.next("event")["n"] for _ in range(2)] == [4, 5]


def test_speed_keeps_the_pace_and_lets_time_pass_between_events(sh):
    sh.write("in", [{"t": EPOCH}, {"t": EPOCH + 30}])
    began = time.monotonic()
    result = sh("ep-source in --time t --speed 100")
    assert time.monotonic() - began >= 0.3
    assert [record["_ep"]["time"][17:19] for record in result.records[1:-1]] == ["00", "10", "20", "30", "30", "30"]
