"""ep-source on a live topic: idleness, outages, blocked pipes and new partitions."""

import signal
import time

from kafka_proxy import Proxy
from kafka_support import T0, kind, numbered, numbers, read_for, read_until, source, wait_until
from mock_cluster import OFFSET_COMMIT, UNKNOWN_SERVER_ERROR, Message


def late_events(records):
    watermark, late = "", []
    for record in records:
        if kind(record) == "watermark":
            watermark = record["_ep"]["time"]
        elif kind(record) == "event" and record["_ep"]["time"] < watermark:
            late.append(record)
    return late


def test_an_absence_fires_on_a_quiet_topic_with_empty_partitions(sh, cluster):
    cluster.produce("t", [Message({"type": "order"})])
    pipeline = sh.start(f"{source(cluster)} --idle 100ms --lateness 0 |"
                        " ep-detect 'order not followed by shipment' --type type --within 200ms")
    assert read_until(pipeline, "start")[-1]["_ep"]["live"] is True
    assert "patternMatchTime" in read_until(pipeline, "event")[-1]
    pipeline.signal(signal.SIGTERM)
    assert pipeline.finish().records[-1]["_ep"]["reason"] == "stopped"


def test_from_a_time_does_not_drop_what_arrives_later_with_an_old_timestamp(sh, cluster):
    cluster.produce("t", numbered([0, 3]))
    reader = sh.start(f"{source(cluster)} --from {T0 + 3}")
    assert read_until(reader, "event")[-1]["n"] == 3
    cluster.produce("t", numbered([1]))
    assert read_until(reader, "event")[-1]["n"] == 1


def test_the_watermark_is_the_least_of_the_partitions(sh, cluster):
    cluster.produce("t", [Message({"n": p}, p, T0 + 1000 * p) for p in range(3)])
    reader = sh.start(f"{source(cluster)} --idle 1h --lateness 0")
    assert read_until(reader, "watermark")[-1]["_ep"]["time"] == "2026-01-01T09:00:00.000Z"
    cluster.produce("t", [Message({"n": 3}, 0, T0 + 5000)])
    assert read_until(reader, "watermark")[-1]["_ep"]["time"] == "2026-01-01T09:00:01.000Z"


def test_time_stands_still_while_one_broker_is_down(sh, cluster):
    cluster.produce("t", numbered(range(3)))
    reader = sh.start(f"{source(cluster)} --idle 100ms --lateness 0")
    read_until(reader, "idle")
    cluster.set_down(2)
    read_for(reader, 1)
    cluster.produce("t", numbered([30_000, 30_002]))
    during = read_for(reader, 1)
    cluster.set_up(2)
    assert {kind(record) for record in during} <= {"event"}
    cluster.produce("t", numbered([30_001]))
    after = []
    while len([record for record in during + after if "n" in record]) < 3:
        after += read_until(reader, "event")
    read_until(reader, "idle")


def test_a_network_that_swallows_everything_is_not_silence(sh, lone_broker):
    with Proxy(lone_broker) as proxy:
        reader = sh.start(f"{source(proxy)} --idle 100ms 2>errors")
        read_until(reader, "idle")
        proxy.flowing.clear()
        wait_until(lambda: "cannot reach topic t" in (sh.folder / "errors").read_text())
        read_for(reader, 0.1)
        lone_broker.produce("t", numbered([1]))
        assert read_for(reader, 0.5) == []
        proxy.flowing.set()
        assert [kind(record) for record in read_until(reader, "event")] == ["event"]
        wait_until(lambda: "reached again" in (sh.folder / "errors").read_text())


def test_a_blocked_pipe_makes_no_partition_idle_and_commits_nothing_unwritten(sh, cluster):
    cluster.produce("t", numbered(range(6000), partitions=2, padding=1000))
    reader = sh.start(f"{source(cluster)} --idle 100ms --lateness 0 --group g --partitions 0,1")
    records = read_until(reader, "event")
    time.sleep(1.5)
    assert sum(offset or 0 for offset in cluster.committed("g", "t", 3)) < 3000
    records += read_until(reader, "idle")
    assert [record["n"] for record in records if "n" in record] == list(range(6000)) and not late_events(records)
    wait_until(lambda: cluster.committed("g", "t", 3) == [3000, 3000, None])


def test_a_partition_that_is_added_is_read_from_its_start(sh, lone_broker):
    lone_broker.produce("t", numbered(range(3)))
    with Proxy(lone_broker, partitions=2) as proxy:
        reader = sh.start(f"{source(proxy)} --from end --idle 100ms")
        assert "event" not in map(kind, read_until(reader, "idle"))
        proxy.partitions = 3
        assert read_until(reader, "event")[-1]["n"] == 2


def test_retention_that_overtakes_a_stalled_reader_is_an_error(sh, lone_broker):
    lone_broker.produce("t", numbered(range(40), partitions=1, padding=100_000))
    reader = sh.start(f"{source(lone_broker)} -X queued.min.messages=1")
    read_until(reader, "event")
    lone_broker.produce("t", numbered(range(40, 140), partitions=1, padding=100_000))
    result = reader.finish()
    assert result.status == 1 and "retention" in result.stderr
    assert numbers(result) == list(range(1, len(numbers(result)) + 1))


def test_a_closed_stdout_ends_a_silent_source_quietly(sh, cluster):
    assert sh(f"{source(cluster)} --idle 1h | head -1").stderr == ""


def test_an_interrupt_ends_the_stream_even_if_nothing_can_be_committed(sh, lone_broker):
    lone_broker.fail_requests(OFFSET_COMMIT, *[UNKNOWN_SERVER_ERROR] * 100)
    lone_broker.produce("t", numbered([0]))
    reader = sh.start(f"exec {source(lone_broker)} --group g")
    read_until(reader, "event")
    lone_broker.set_down(1)
    reader.signal(signal.SIGTERM)
    result = reader.finish()
    assert result.records[-1]["_ep"]["reason"] == "stopped" and "cannot commit" in result.stderr


def test_an_interrupt_commits_what_was_written(sh, cluster):
    cluster.produce("t", numbered(range(3)))
    reader = sh.start(f"exec {source(cluster)} --group g")
    for _ in range(3):
        read_until(reader, "event")
    reader.signal(signal.SIGTERM)
    assert reader.finish().status == -signal.SIGTERM
    assert cluster.committed("g", "t", 3) == [1, 1, 1]
