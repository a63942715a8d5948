"""ep-source as time passes: backlogs, lateness, the wall clock, pipes, signals and --speed."""

import json
import signal
import time

import pytest
from conftest import CHECKPOINTED, wait_until
from records import EPOCH, kcat, kind, late, stamp, to_lines

ABSENCE = "ep-detect 'order not followed by shipment' --type y --key id --within 5m"


def orders_then_shipments(count, first=0):
    """All are shipped in time, but the shipments are listed after all the orders."""
    return [{"y": y, "id": n, "t": EPOCH + n + delay} for y, delay in (("order", 0), ("shipment", 30))
            for n in range(first, first + count)]


def test_a_quiet_pipe_gives_its_watermark_and_then_idle_records(sh):
    source = sh.start("ep-source --time t --lateness 1m --idle 100ms --sort")
    source.send({"t": "2026-01-01 09:01:00"})
    assert source.read()["_ep"]["live"] is True
    assert source.next("watermark")["_ep"]["time"] == "2026-01-01T09:00:00.000Z"
    first, second = (source.next("idle")["_ep"]["time"] for _ in range(2))
    assert "2026-01-01T09:00:00.1" <= first < second < "2026-01-01T09:02"
    assert source.finish().records[-1]["_ep"] == {"control": "end", "reason": "complete"}


@pytest.mark.parametrize("ahead", [600, 3 * 86400, 10**9])
def test_an_event_ahead_of_the_clock_decides_nothing_even_at_the_end(sh, ahead):
    now = int(time.time())
    events = [{"y": "order", "id": 1, "t": now - 20}, {"y": "other", "id": 1, "t": now + ahead},
              {"y": "order", "id": 2, "t": now - 10}]
    result = sh(f"ep-source --time t --lateness 5s | tee saved | {ABSENCE}", events)
    assert result.events == [] and "stdin, line 2" in result.stderr and "--zone" not in result.stderr
    saved = sh.records("saved")
    assert sorted(record["t"] for record in saved if "t" in record) == sorted(event["t"] for event in events)
    assert not late(saved)


def test_nor_does_one_in_a_pipe_that_ends_before_it_has_proved_to_be_live(sh):
    now = int(time.time())
    events = [{"y": "order", "id": 1, "t": now}, {"y": "other", "id": 1, "t": now + 3600}]
    result = sh(f"ep-source --time t | {ABSENCE}", events)
    assert result.events == [] and "--lateness all" in result.stderr
    assert len(sh(f"ep-source --time t --lateness all | {ABSENCE}", events).events) == 1


def test_an_event_ahead_of_the_clock_waits_for_its_time_across_a_restart(sh):
    due = time.time() + 2.5
    sh.write("log", [{"t": due}, {"t": due - 60}])
    command = "trap : TERM; ep-source log --follow --time t --max-ahead 0 | ep-sink"
    first = sh.start(command, env=CHECKPOINTED)
    seen = [first.read(), *first.stop(signal.SIGTERM).records]
    if len(seen) == 1:
        seen.append(sh.start(command, env=CHECKPOINTED).read())
    assert time.time() >= due and sorted(event["t"] for event in seen) == [due - 60, due]


def test_any_number_of_events_ahead_wait_across_a_restart_and_suggest_a_zone(sh):
    later = int(time.time()) + 7200
    sh.write("log", [{"t": later + n, "pad": "x" * 100_000} for n in range(200)])
    command = "trap : TERM; ep-source log --follow --time t {} 2> errors | ep-transform --keep t | ep-sink"
    first = sh.start(command.format(""), env=CHECKPOINTED)
    sh.wait_for("errors", "--zone")
    assert first.stop(signal.SIGTERM).records == []
    second = sh.start(command.format("--max-ahead 1d"), env=CHECKPOINTED)
    assert [second.read()["t"] - later for _ in range(200)] == list(range(200))


@pytest.mark.parametrize("flags", ["", "--lateness 1s"])
@pytest.mark.parametrize("shape", [lambda n, event: event, lambda n, event: kcat(n, event, partition=n // 2500)],
                         ids=["log", "dump"])
def test_what_a_followed_file_holds_is_never_late(sh, flags, shape):
    events = [event for first in range(0, 3000, 500) for event in orders_then_shipments(500, first)]
    sh.write("log", [shape(n, event) for n, event in enumerate(events)])
    source = sh.start(f"ep-source log --follow --time t {flags} --idle 100ms")
    records = source.read_events(len(events)) + source.read_until("idle")
    assert not late(records)
    assert max(record["_ep"]["time"] for record in records if kind(record) == "watermark") > stamp(2500)


def test_what_piles_up_while_the_output_is_blocked_is_never_late(sh):
    sh.write("busy", [{"t": EPOCH - 1, "pad": "x" * 1000}] * 5000)
    sh.write("quiet", [{"t": EPOCH - 2}])
    source = sh.start("ep-source busy quiet --follow --time t --lateness 0 --idle 0")
    records = source.read_events(2)
    for name, first in (("quiet", 0), ("busy", 2000)):
        with (sh.folder / name).open("a") as log:
            log.write(to_lines(orders_then_shipments(1500, first)))
    time.sleep(0.1)
    assert not late(records + source.read_events(4999 + 6000))


def test_a_backlog_after_a_restart_is_never_late_and_the_lateness_may_change(sh):
    sh.write("log", [{"y": "other", "id": 0, "t": EPOCH}])
    command = "trap : INT; ep-source log --follow --time t --lateness {} | tee -i saved | ep-sink"
    first = sh.start(command.format("2s"), env=CHECKPOINTED)
    first.read()
    first.stop(signal.SIGINT)
    with (sh.folder / "log").open("a") as log:
        log.write(to_lines(orders_then_shipments(300)))
    second = sh.start(command.format("1s"), env=CHECKPOINTED)
    assert [second.read() for _ in range(600)] == orders_then_shipments(300)
    sh.wait_for("saved", f'"watermark","time":"{stamp(328)}"')
    second.stop(signal.SIGINT)
    assert not late(sh.records("saved"))


def test_the_lateness_follows_the_disorder_and_says_so(sh):
    sh.write("log", [{"t": EPOCH + n} for n in (100, 101, 61, 62, 102)])
    source = sh.start("ep-source log --follow --time t 2> errors")
    sh.wait_for("errors", "the lateness is now 1m")
    assert source.stop(signal.SIGTERM).times("watermark")[-1] <= stamp(62)


def test_a_pipe_that_has_caught_up_is_live_and_a_slow_replay_is_not(sh):
    live, slow = (sh.start(f"ep-source --time t --idle 100ms 2> {name}") for name in ("live", "slow"))
    live.send(*({"t": time.time() - age} for age in (9000, 8000, 2, 1)))
    slow.send({"t": EPOCH + 1000}, {"t": EPOCH + 1001})
    live.next("watermark")
    live.next("idle")
    sh.wait_for("slow", "time is held back by stdin")
    slow.send({"t": EPOCH})
    assert slow.finish().kinds == ["start", "event", "event", "event", "watermark", "end"]
    assert sh.read("live") == b""


def test_a_pipe_that_closes_without_a_byte_proves_no_absence(sh):
    sh.write("orders", [{"y": "order", "id": n, "t": EPOCH + 9000 * n} for n in range(2)])
    for flags in ("", "--lateness 0"):
        result = sh(f"ep-source orders <(false) --time t {flags} | {ABSENCE}")
        assert result.events == [] and "closed without a byte" in result.stderr
    assert len(sh(f"ep-source orders <(echo) --time t | {ABSENCE}").events) == 1
    assert "without a byte" in sh("ep-source orders <(false) --follow", status=1).stderr


def test_a_stop_does_not_wait_for_the_end_of_a_huge_record(sh):
    sh("printf '{\"a\":1}\\n{\"a\":\"' > in; truncate -s 1T in")
    source = sh.start("exec ep-source in --format text --lateness all")
    source.next("start")
    wait_until(lambda: int(open(f"/proc/{source.popen.pid}/io").read().split()[1]) > 10**7)
    assert source.stop(signal.SIGTERM).records[-1]["_ep"]["reason"] == "stopped"


def test_a_record_needs_no_newline_to_be_passed_on(sh):
    source = sh.start("ep-source")
    for n in range(2):
        source.popen.stdin.write(json.dumps({"n": n}, indent=1).encode())
        assert source.next("event")["n"] == n


@pytest.mark.parametrize("notice", [b"", b"The consumer rebalance protocol (KIP-848) is production-ready!\n"])
def test_a_json_key_that_comes_before_the_rest_of_its_line_is_no_event(sh, notice):
    source = sh.start("ep-source")
    for piece in (notice + b'{"id":1}', b"\t", b'{"v":2}', b"\n"):
        source.popen.stdin.write(piece)
        time.sleep(0.05)
    assert source.finish().events == [{"v": 2}]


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


def test_speed_keeps_the_pace_and_lets_time_pass_between_events(sh):
    sh.write("in", [{"t": EPOCH}, {"t": EPOCH + 30}])
    began = time.monotonic()
    result = sh("ep-source in --time t --speed 100")
    assert time.monotonic() - began >= 0.3
    assert [record["_ep"]["time"][17:19] for record in result.records[1:-1]] == ["00", "10", "20", "30", "30", "30"]


def test_disorder_within_one_read_of_the_head_makes_nothing_late(sh):
    sh.write("log", [{"t": EPOCH}])
    source = sh.start("ep-source log --follow --time t")
    records = source.read_until("watermark")
    with (sh.folder / "log").open("a") as log:
        log.write(to_lines({"t": EPOCH + n} for n in (100, 101, 61, 62, 102)))
    assert not late(records + source.read_events(5))


def test_the_first_watermark_waits_until_some_disorder_could_be_seen(sh):
    sh.write("log", "")
    source = sh.start("ep-source log --follow --time t --idle 0")
    records = source.read_until("idle")
    now = time.time()
    for age in (0, 1, 40, 39):
        with (sh.folder / "log").open("a") as log:
            log.write(to_lines([{"t": now - age}]))
        records += source.read_until("event")
    assert not late([record for record in records + source.read_until("watermark") if kind(record) != "idle"])


@pytest.mark.parametrize("runner", ["bash -c", "ep-run"])
@pytest.mark.parametrize("shipments, alerts, status", [("none", 0, 0), ("junk", 0, 3), ("blank", 1, 0)])
def test_a_source_that_may_have_failed_proves_no_absence_beside_another(sh, runner, shipments, alerts, status):
    sh.write("orders", [{"id": n, "t": EPOCH + 9000 * n} for n in range(2)])
    text = {"none": "", "junk": '{"id":0,"t":"soon"}\n', "blank": "\n"}[shipments]
    line = ("ep-detect \"order not followed by ship\" --key id --within 1h order=<(ep-source orders --time t) "
            "ship=<(ep-source /dev/fd/3 --time t | ep-filter id=0)")
    result = sh(f"{runner} '{line}' 3< <(printf %s '{text}')", status=status)
    assert len(result.events) == alerts and ("as if it had failed" in result.stderr) == (alerts == 0)


def test_the_advice_for_a_late_first_event_is_its_whole_delay(sh):
    pipeline = sh.start("ep-source --time t --lateness 6s --idle 0 | ep-aggregate --tumble 1s 'n=COUNT(*)'")
    pipeline.next("watermark")
    pipeline.send({"t": time.time() - 150})
    assert "needed --lateness 2m" in pipeline.finish().stderr


def test_time_stays_in_the_current_hour_while_events_have_only_their_hour(sh):
    while not 10 < time.time() % 3600 < 3540:
        time.sleep(1)
    hour = int(time.time()) // 3600 * 3600
    sh.write("log", [{"t": hour}])
    source = sh.start("ep-source log --follow --time t --idle 100ms")
    records = source.read_until("idle") + source.read_for(6)
    times = {record["_ep"]["time"] for record in records if kind(record) == "idle"}
    assert max(times) == time.strftime("%Y-%m-%dT%H:00:00.000Z", time.gmtime(hour))
