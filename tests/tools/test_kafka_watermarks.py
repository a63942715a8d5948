"""A topic's backlog is never late, and an outage proves no absence."""

import random
import signal
import time

import pytest
from checkpoints import wait_for_checkpoint
from conftest import CHECKPOINTED
from kafka_support import source, three_partition_topic  # noqa: F401
from mock_cluster import Message
from records import EPOCH_MS, kind, late, numbers

DETECT = "ep-detect 'order not followed by shipment' --type type --key id --within 10s"


def disordered(ids):
    """An order each second and, for nine in ten, its shipment. Messages are up to 40s out of order."""
    rng = random.Random(ids[0])
    events = [{"id": n, "type": "order", "at": EPOCH_MS + 1000 * n} for n in ids]
    events += [{"id": n, "type": "shipment", "at": EPOCH_MS + 1000 * n + 2000} for n in ids if n % 10]
    events.sort(key=lambda event: event["at"] + rng.randrange(40_000))
    return [Message(event, rng.randrange(3), event["at"]) for event in events]


def watermarks_before_last_event(records):
    kinds = [kind(record) for record in records]
    return kinds[:len(kinds) - kinds[::-1].index("event")].count("watermark")


@pytest.mark.parametrize("flags", ["", "--time at", "--lateness 0", "--to end", "--to end --time at"])
def test_a_backlog_has_watermarks_throughout_and_no_late_event(sh, topic, flags):
    messages = disordered(range(3000))
    topic.produce(messages, {"batch.num.messages": "200"})
    records = sh.start(f"{topic.source} {flags}").read_events(len(messages))
    assert not late(records) and watermarks_before_last_event(records) > 10


def test_a_backlog_gives_the_alerts_of_a_finite_read_also_after_a_restart(sh, topic):
    command = f"{topic.source} --idle 1h --lateness 0 | {DETECT} | ep-sink -o out.jsonl"
    for start, end in (0, 500), (600, 1100):
        closing = [Message({}, partition, EPOCH_MS + 1000 * (end + 50)) for partition in range(3)]
        topic.produce(disordered(range(start, end)) + closing)
        pipeline = sh.start(command, CHECKPOINTED)
        sh.wait_for("out.jsonl", f'"contextKey":{end - 10},')
        pipeline.stop(signal.SIGTERM)
    finite = sh(f"{topic.source} --to end | {DETECT} | ep-sink").records
    assert len(finite) == 100 and sh.records("out.jsonl") == finite


def test_what_piles_up_behind_a_blocked_pipe_is_not_late(sh, topic):
    first = [Message({"pad": "x" * 100_000}, n % 3, EPOCH_MS) for n in range(30)]
    topic.produce(first)
    reader = sh.start(f"{topic.source} --lateness 0")
    records = reader.read_until("event")
    later = disordered(range(100, 1100))
    topic.produce(later)
    time.sleep(2)
    records += reader.read_events(len(first) + len(later) - 1)
    assert not late(records)


def test_what_piles_up_while_the_source_is_suspended_is_not_late(sh, topic):
    topic.produce([Message({}, partition, EPOCH_MS) for partition in range(3)])
    reader = sh.start(f"exec {topic.source} --lateness 0 --idle 1h")
    records = reader.read_until("watermark")
    reader.signal(signal.SIGSTOP)
    time.sleep(1)
    messages = disordered(range(100, 1100))
    topic.produce(messages)
    time.sleep(1.5)
    reader.signal(signal.SIGCONT)
    records += reader.read_events(len(messages) + 3 - [kind(record) for record in records].count("event"))
    assert not late(records)


def test_after_an_outage_time_waits_for_producers_to_come_back(sh, lone_broker):
    def now():
        return int(time.time() * 1000)

    reader = sh.start(f"{source(lone_broker)} --idle 100ms --lateness 1s 2> errors")
    records = reader.read_until("idle")
    lone_broker.set_down(1)
    sh.wait_for("errors", "cannot reach")
    held_by_a_slow_producer = [Message({}, partition, now()) for partition in range(3)]
    lone_broker.set_up(1)
    sh.wait_for("errors", "reached again")
    time.sleep(1.5)
    lone_broker.produce("t", [Message({}, partition, now()) for partition in range(3)])
    records += reader.read_events(3) + reader.read_for(0.5)
    lone_broker.produce("t", held_by_a_slow_producer)
    records += reader.read_events(3)
    moments = [record["_ep"]["time"] for record in records if kind(record) in ("idle", "watermark")]
    assert max(moments) < records[-1]["_ep"]["time"]
    reader.read_until("idle")


@pytest.mark.parametrize("every, is_idle_between", [(8, True), (1, False)])
def test_the_lateness_covers_a_quiet_partition_that_the_backlog_shows_to_lag(sh, cluster, every, is_idle_between):
    sent = [EPOCH_MS + 1000 * second for second in range(0, 80, every)]
    cluster.produce("t", [Message({"at": at - 23_000 * lags}, lags, at) for at in sent for lags in (0, 1)])
    reader = sh.start(f"exec {source(cluster)} --time at --idle 2s")
    reader.read_events(2 * len(sent))
    reader.read_until("idle")
    assert ("30s" in reader.stop(signal.SIGTERM).stderr) == is_idle_between


def test_after_a_change_of_leader_time_waits_for_producers_to_follow(sh, cluster):
    """Partition 0 moves between two brokers that stay up, so the source meets no outage."""
    reader = sh.start(f"{source(cluster)} --idle 100ms")
    records = reader.read_until("idle") + reader.read_for(1)
    cluster.set_leader("t", 0, 2)
    held_by_a_slow_producer = [Message({}, 0, int(time.time() * 1000))]
    records += reader.read_for(8)
    cluster.produce("t", held_by_a_slow_producer)
    records += reader.read_events(1)
    event_time = next(record["_ep"]["time"] for record in records if kind(record) == "event")
    assert all(record["_ep"]["time"] <= event_time for record in records if kind(record) in ("idle", "watermark"))
    reader.read_until("idle")


def test_a_resumed_run_waits_for_producers_if_the_broker_has_restarted_meanwhile(sh, topic):
    """The mock cluster tells no leader epochs."""
    command = f"{topic.source} --idle 100ms --lateness 1s | tee stream | ep-sink -o out.jsonl"
    cron = f"{topic.source} --group {topic.group} --to end | ep-sink"
    sh(cron)
    first = sh.start(command, CHECKPOINTED)
    wait_for_checkpoint(sh)
    first.stop(signal.SIGKILL)
    topic.broker.kill()
    topic.broker.start()
    topic.produce([Message({"n": 1}, 0)])
    resumed_at = time.monotonic()
    sh.start(command, CHECKPOINTED)
    interrupted = sh.start(f"exec 2> said; {cron}")
    sh.wait_for("said", "leaders have changed")
    interrupted.stop(signal.SIGTERM)
    next_run = sh.start(cron)
    sh.wait_for("out.jsonl", '"n":1')
    topic.produce([Message({"n": 2}, 0)])
    sh.wait_for("stream", '"idle"')
    assert time.monotonic() - resumed_at > 12
    assert numbers(next_run.finish().records) == [1, 2]

    # The leaders of a new topic have lower epochs than the ones that the restart has made.
    reader = sh.start(f"exec {topic.source} --from end --skip-missing --idle 100ms")
    reader.read_until("idle")
    topic.make_again([Message({"n": n}, 0) for n in range(3, 7)], topic.partitions)
    assert numbers(reader.read_events(4)) == [3, 4, 5, 6]


def test_the_partition_whose_broker_is_down_is_named(sh, cluster):
    sh.start(f"{source(cluster)} --idle 100ms 2> errors").read_until("idle")
    cluster.set_down(2)
    sh.wait_for("errors", "topic t, partition 1")


def test_skip_missing_goes_on_after_retention_with_the_state_intact(sh, topic):
    def pipeline(flags):
        return f"{topic.source} --partitions 0 {flags} | tee stream | {DETECT} | ep-sink -o out.jsonl"

    topic.produce([Message({"id": 1, "type": "order"}, 0, EPOCH_MS)])
    first = sh.start(pipeline("--idle 1h"), CHECKPOINTED)
    sh.wait_for("stream", "order")
    wait_for_checkpoint(sh)  # The signal kills tee, so the last one does not get through.
    first.stop(signal.SIGTERM)
    topic.produce([Message({}, 0, EPOCH_MS + 1000 * n) for n in range(80)])
    topic.delete_before(30)
    refused = sh(pipeline("--idle 1h"), status=1, env=CHECKPOINTED).stderr
    assert "partition 0: retention has removed offsets 1 to 29" in refused and "--skip-missing" in refused
    sh.start(pipeline("--idle 1h --skip-missing"), CHECKPOINTED)
    sh.wait_for("out.jsonl", '"contextKey":1')


def test_a_fast_clock_raises_no_alarm_on_a_replay(sh, topic):
    now = int(1000 * time.time())
    topic.produce([Message({"id": n, "type": "order"}, 0, now - age) for n, age in enumerate([900_000, 0])] +
                  [Message({"id": 9, "type": "ping"}, 1, now + 900_000)])
    result = sh(f"{topic.source} --to end | {DETECT.replace('10s', '10m')} | ep-sink")
    assert [match["contextKey"] for match in result.records] == [0] and "ahead of the clock" in result.stderr


@pytest.mark.parametrize("group", ["", "--group g"])
def test_an_end_at_an_offset_does_not_pass_what_follows_it(sh, topic, group):
    events = [("order", 0, 0), ("ping", 0, 1), ("shipment", 0, 2), ("ping", 1, 0), ("ping", 1, 60)]
    topic.produce([Message({"id": 1, "type": type}, partition, EPOCH_MS + 1000 * second)
                   for type, partition, second in events])
    for end in "offset:2", "end":
        assert sh(f"{topic.source} {group} --to {end} | {DETECT} | ep-sink").records == []


def test_a_run_of_a_group_leaves_the_newest_time_open_while_the_producer_is_busy(sh, topic):
    for events in [("order", 1)], [("shipment", 1), ("ping", 60)]:
        topic.produce([Message({"id": 1, "type": type, "t": EPOCH_MS + 1000 * second}) for type, second in events])
        assert sh(f"{topic.source} --time t --group g --to end | {DETECT} | ep-sink").records == []
