"""ep-source on a live topic: idleness, outages, blocked pipes and new partitions."""

import signal
import time
from datetime import datetime

from conftest import wait_until
from kafka_proxy import Proxy
from kafka_support import NO_SPOOL, numbered, source, three_partition_topic  # noqa: F401
from mock_cluster import OFFSET_COMMIT, UNKNOWN_SERVER_ERROR, Message
from records import EPOCH_MS, kind, late, numbers


def test_an_absence_fires_on_a_quiet_topic_with_empty_partitions(sh, topic):
    topic.produce([Message({"type": "order"})])
    pipeline = sh.start(f"{topic.source} --idle 100ms --lateness 0 |"
                        " ep-detect 'order not followed by shipment' --type type --within 200ms")
    assert pipeline.next("start")["_ep"]["live"] is True
    assert "patternMatchTime" in pipeline.next("event")
    assert pipeline.stop(signal.SIGTERM).records[-1]["_ep"]["reason"] == "stopped"


def test_from_a_time_does_not_drop_what_arrives_later_with_an_old_timestamp(sh, topic):
    topic.produce(numbered([0, 3]))
    reader = sh.start(f"{topic.source} --from {EPOCH_MS + 3}")
    assert reader.next("event")["n"] == 3
    topic.produce(numbered([1]))
    assert reader.next("event")["n"] == 1


def test_the_watermark_is_the_least_of_the_partitions(sh, topic):
    topic.produce([Message({"n": p}, p, EPOCH_MS + 1000 * p) for p in range(3)])
    reader = sh.start(f"{topic.source} --idle 1h --lateness 0")
    assert reader.next("watermark")["_ep"]["time"] == "2026-01-01T09:00:00.000Z"
    topic.produce([Message({"n": 3}, 0, EPOCH_MS + 5000)])
    assert reader.next("watermark")["_ep"]["time"] == "2026-01-01T09:00:01.000Z"


def test_time_stands_still_while_one_broker_is_down(sh, cluster):
    cluster.produce("t", numbered(range(3)))
    reader = sh.start(f"{source(cluster)} --idle 100ms --lateness 0")
    reader.read_until("idle")
    cluster.set_down(2)
    reader.read_for(1)
    cluster.produce("t", numbered([30_000, 30_002]))
    # The other partitions' events get through, but no watermark or idle record comes with them.
    during = reader.read_events(2) + reader.read_for(1)
    assert [kind(record) for record in during] == ["event"] * 2 and sorted(numbers(during)) == [30_000, 30_002]
    cluster.set_up(2)
    cluster.produce("t", numbered([30_001]))
    assert reader.next("event")["n"] == 30_001
    reader.read_until("idle")


def test_a_network_that_swallows_everything_is_not_silence(sh, lone_broker):
    with Proxy(lone_broker) as proxy:
        reader = sh.start(f"{source(proxy)} --idle 100ms 2>errors")
        reader.read_until("idle")
        proxy.flowing.clear()
        sh.wait_for("errors", "cannot reach topic t")
        reader.read_for(0.1)
        lone_broker.produce("t", numbered([1]))
        assert reader.read_for(0.5) == []
        proxy.flowing.set()
        assert [kind(record) for record in reader.read_until("event")] == ["event"]
        sh.wait_for("errors", "reached again")


def test_a_new_outage_is_not_blamed_on_the_cause_of_an_old_one(sh, lone_broker):
    sh.start(f"{source(lone_broker)} --idle 100ms 2>errors").read_until("idle")
    lone_broker.set_down(1)
    sh.wait_for("errors", "Connection refused")
    lone_broker.set_up(1)
    sh.wait_for("errors", "reached again")
    lone_broker.set_delay(1, 60_000)
    sh.wait_for("errors", "cannot reach", times=2)
    assert sh.read("errors").count(b"refused") == 1


def test_a_blocked_pipe_makes_no_partition_idle_and_commits_nothing_unwritten(sh, topic):
    topic.produce(numbered(range(6000), partitions=2, padding=1000))
    reader = sh.start(f"{topic.source} --idle 100ms --lateness 0 --group {topic.group} --partitions 0,1")
    records = reader.read_until("event")
    time.sleep(1.5)
    assert sum(offset or 0 for offset in topic.committed()) < 3000
    records += reader.read_until("idle")
    assert numbers(records) == list(range(6000)) and not late(records)
    wait_until(lambda: reader.read_for(0.3) and topic.committed() == [3000, 3000, None])


def test_a_partition_that_is_added_is_read_from_its_start(sh, topic):
    topic.produce(numbered(range(3)))
    reader = sh.start(f"{topic.source} --from end --idle 100ms")
    assert "event" not in map(kind, reader.read_until("idle"))
    topic.add_partition()
    topic.produce(numbered([3], 4))
    assert reader.next("event")["n"] == 3


def test_an_idle_source_sends_few_requests_and_still_takes_a_burst(sh, topic):
    topic.produce(numbered(range(3)))
    reader = sh.start(f"{topic.source} --idle 3s -X queued.min.messages=100 -X debug=protocol 2> log")
    reader.read_until("idle")
    before, began = sh.read("log").count(b" Sent "), time.monotonic()
    reader.read_for(4)
    # kcat sends two a second. One more allows for those at either end of the count.
    assert 0 < sh.read("log").count(b" Sent ") - before <= 5 * (time.monotonic() - began)
    topic.produce(numbered(range(3, 3000)), {"batch.num.messages": "50"})
    assert sorted(reader.next("event")["n"] for _ in range(2997)) == list(range(3, 3000))


def test_retention_that_overtakes_a_stalled_reader_is_an_error(sh, topic):
    topic.produce(numbered(range(40), partitions=1, padding=100_000))
    reader = sh.start(f"{topic.source} -X queued.min.messages=1", NO_SPOOL)
    reader.read_until("event")
    topic.delete_before(39)
    result = reader.finish()
    assert result.status == 1 and "retention" in result.stderr
    assert numbers(result.records) == list(range(1, len(numbers(result.records)) + 1))


def test_a_closed_stdout_ends_a_silent_source_quietly(sh, topic):
    assert sh(f"{topic.source} --idle 1h | head -1").stderr == ""


def test_an_interrupt_ends_the_stream_even_if_nothing_can_be_committed(sh, lone_broker):
    lone_broker.fail_requests(OFFSET_COMMIT, *[UNKNOWN_SERVER_ERROR] * 100)
    lone_broker.produce("t", numbered([0]))
    reader = sh.start(f"exec {source(lone_broker)} --group g")
    reader.read_until("event")
    lone_broker.set_down(1)
    result = reader.stop(signal.SIGTERM)
    assert result.records[-1]["_ep"]["reason"] == "stopped" and "cannot commit" in result.stderr


def test_an_interrupt_commits_what_was_written(sh, topic):
    topic.produce(numbered(range(3)))
    reader = sh.start(f"exec {topic.source} --group {topic.group}")
    for _ in range(3):
        reader.read_until("event")
    assert reader.stop(signal.SIGTERM).status == -signal.SIGTERM
    assert topic.committed() == [1, 1, 1]


def test_a_topic_of_which_every_message_is_rejected_holds_time_back(sh, new_topic):
    orders = [Message({"t": 1767258000 + 9000 * n, "type": "order", "id": n}) for n in range(2)]
    good = new_topic().create([Message({"test": 1}, 1), *orders], partitions=2)
    bad = new_topic().create([Message({"sent": 1767258001, "type": "shipment", "id": 0})])
    detect = "ep-detect 'order not followed by shipment' --type type --key id --within 2h | ep-sink"
    assert len(sh(f"{good.source} --time t --to end | {detect}", status=3).events) == 1
    assert sh(f"{good.source} --topic {bad.name} --time t --to end | {detect}", status=3).events == []
    pipeline = sh.start(f"{good.source} --topic {bad.name} --time t --idle 100ms 2> errors | {detect}")
    sh.wait_for("errors", f"time is held back by {bad.name}: all records read from it")
    assert pipeline.read_for(1) == []


def test_a_delayed_first_message_is_not_late(sh, topic):
    """As the results of another pipeline are, which are stamped with their event time."""
    reader = sh.start(f"{topic.source} --idle 100ms")
    idle = reader.next("idle")["_ep"]["time"]
    assert datetime.fromisoformat(idle).timestamp() < time.time() - 12


def test_a_source_of_several_topics_allows_for_the_delay_of_results(sh, topic, new_topic):
    results = new_topic().create()
    reader = sh.start(f"{topic.source} --topic {results.name} --idle 100ms")
    reader.next("idle")
    topic.produce([Message({"n": 1})])
    sent = datetime.fromisoformat(reader.next("event")["_ep"]["time"])
    assert (sent - datetime.fromisoformat(reader.next("watermark")["_ep"]["time"])).total_seconds() == 10


def test_a_topic_that_needs_a_registry_fails_the_run_beside_another(sh, topic, new_topic):
    topic.produce([Message({"n": 1}, 0, EPOCH_MS)])
    framed = new_topic().create([Message(b"\0\0\0\0\7\2a", 0, EPOCH_MS + 1)])
    assert "--registry" in sh(f"{topic.source} --topic {framed.name} --to end", status=2).stderr


def test_runs_of_a_group_go_on_after_one_that_read_only_a_bad_message(sh, topic, new_topic):
    topic.produce([Message({"id": 1}, 0, EPOCH_MS)])
    shipments = new_topic().create([Message(b"oops", 0, EPOCH_MS)])
    line = ("ep-detect 'o not followed by s' --key id --within 1m "
            f"o=<({topic.source} --group g --to end) s=<({shipments.source} --group g --to end) | ep-sink")
    assert sh(line, status=3).events == []
    for each in topic, shipments:
        each.produce([Message({"id": 2}, 0, EPOCH_MS + 600_000)])
    assert [alert["contextKey"] for alert in sh(line).events] == [1]
