"""Faults that only the mock cluster can inject: chosen errors, and brokers that are slow or away on cue."""

import json
import random
import signal
import time

import mock_cluster as mock
from checkpoints import wait_for_checkpoint
from conftest import CHECKPOINTED, wait_until
from kafka_support import NO_SPOOL, numbered, sink, source
from mock_cluster import Message
from records import EPOCH_MS, numbers

EVENTS = [{"n": n} for n in range(2000)]


def test_partitions_are_merged_by_timestamp_however_slow_a_broker_is(sh, cluster):
    cluster.produce("t", numbered(range(3000)), {"batch.num.messages": "400"})
    cluster.set_delay(1, 20)
    assert numbers(sh(f"{source(cluster)} --to end").records) == list(range(3000))


def test_a_bounded_read_outlasts_an_outage(sh, cluster):
    cluster.produce("t", numbered(range(6000), padding=500), {"batch.num.messages": "100"})
    reader = sh.start(f"{source(cluster)} --to end -X queued.min.messages=200", NO_SPOOL)
    first = reader.next("event")
    cluster.set_down(2)
    during = reader.read_for(0.5)
    cluster.set_up(2)
    result = reader.finish()
    assert len(during) < 5000 and result.status == 0
    assert numbers([first, *during, *result.records]) == list(range(6000))


def test_a_commit_is_retried_and_a_refused_one_fails_the_run(sh, cluster):
    cluster.produce("t", numbered(range(3)))
    cluster.fail_requests(mock.OFFSET_COMMIT, mock.UNKNOWN_SERVER_ERROR)
    sh(f"{source(cluster)} --to end --group g")
    assert cluster.committed("g", "t", 3) == [1, 1, 1]
    cluster.fail_requests(mock.OFFSET_COMMIT, *[mock.UNKNOWN_MEMBER] * 100)
    assert "other consumers have joined" in sh(f"{source(cluster)} --to end --group busy", status=1).stderr


def test_injected_errors_and_a_new_leader_lose_nothing(sh, cluster):
    cluster.produce("t", numbered(range(3000)), {"batch.num.messages": "100"})
    cluster.fail_requests(mock.LIST_OFFSETS, mock.NOT_LEADER, mock.UNKNOWN_SERVER_ERROR)
    cluster.fail_requests(
        mock.FETCH, 0, mock.DISCONNECT, 0, mock.NOT_LEADER, mock.UNKNOWN_SERVER_ERROR, mock.REQUEST_TIMED_OUT
    )
    reader = sh.start(f"{source(cluster)} --to end -X fetch.error.backoff.ms=10")
    first = reader.next("event")
    cluster.set_leader("t", 0, 2)
    result = reader.finish()
    assert result.status == 0 and numbers([first, *result.records]) == list(range(3000))


def written(cluster):
    return sorted(json.loads(message["payload"])["n"] for message in cluster.consume("t"))


def test_waits_on_a_full_queue_and_retries_errors(sh, cluster):
    cluster.fail_requests(mock.PRODUCE, mock.NOT_ENOUGH_REPLICAS, mock.NOT_LEADER, mock.DISCONNECT)
    sh(f"{sink(cluster)} --key n -X queue.buffering.max.messages=100 -X retry.backoff.ms=10", EVENTS)
    assert written(cluster) == list(range(2000))


def test_waits_for_a_broker_to_come_back(sh, cluster):
    writer = sh.start(f"{sink(cluster)} --key n")
    writer.send(EVENTS[0])
    wait_until(lambda: written(cluster) == [0])
    cluster.set_down(2)
    writer.send(*EVENTS[1:])
    time.sleep(0.3)
    cluster.set_up(2)
    assert writer.finish().status == 0 and written(cluster) == list(range(2000))


def test_a_message_that_expires_fails_the_run_even_while_input_is_quiet(sh, cluster):
    writer = sh.start(f"exec {sink(cluster)} -X message.timeout.ms=1000")
    writer.send(EVENTS[0])
    wait_until(lambda: written(cluster) == [0])
    for broker in (1, 2, 3):
        cluster.set_down(broker)
    writer.send(EVENTS[1])
    wait_until(lambda: writer.popen.poll() is not None)
    result = writer.finish()
    assert result.status == 1 and "1 message not acknowledged: timed out" in result.stderr


def test_a_refused_message_fails_the_run(sh, cluster):
    cluster.fail_requests(mock.PRODUCE, mock.TOPIC_AUTHORIZATION_FAILED)
    assert "Topic authorization failed" in sh(sink(cluster), EVENTS[:1], status=1).stderr


def run_with_kills(sh, command, seed):
    """Kills the whole pipeline at random moments, and then lets it finish."""
    rng = random.Random(seed)
    for _ in range(8):
        pipeline = sh.start(command, CHECKPOINTED)
        time.sleep(rng.uniform(0.05, 0.3))
        pipeline.stop(signal.SIGKILL)
    sh(command, env=CHECKPOINTED)


def fill_slowly(cluster, count):
    """Small batches from a slow broker, so that there is time to be killed. Many timestamps are equal."""
    rng = random.Random(3)
    messages = [Message({"n": n}, rng.randrange(3), EPOCH_MS + (n + rng.randrange(50)) // 10) for n in range(count)]
    cluster.produce("t", messages, {"batch.num.messages": "20"})
    cluster.set_delay(1, 5)


def test_to_a_file_is_byte_for_byte_an_undisturbed_run(sh, cluster):
    fill_slowly(cluster, 6000)
    undisturbed = sh(f"{source(cluster)} --to end | ep-sink").raw
    command = f"{source(cluster)} --to end --group g --checkpoint-every 20ms | ep-sink -o out.jsonl"
    run_with_kills(sh, command, 1)
    assert sh.read("out.jsonl") == undisturbed
    assert sum(cluster.committed("g", "t", 3)) == 6000
    cluster.produce("t", numbered(range(3)))
    sh(command, env=CHECKPOINTED)
    assert sh.read("out.jsonl") == undisturbed


def test_at_least_once_loses_nothing(sh, cluster):
    fill_slowly(cluster, 3000)
    cluster.create_topic("out", 2)
    write = f"{sink(cluster, 'out')} --key n --delivery at-least-once"
    run_with_kills(sh, f"{source(cluster)} --to end --checkpoint-every 20ms | {write}", 2)
    assert {json.loads(message["payload"])["n"] for message in cluster.consume("out")} == set(range(3000))


def test_transactions_go_on_when_the_coordinator_of_their_receipts_has_left(sh, cluster):
    cluster.create_topic("out")
    cluster.set_coordinator("transaction", "id", 1)
    cluster.set_coordinator("group", "id", 2)
    sh.write("in", [{"n": 0}])
    sh.start(f"ep-source in --follow | {sink(cluster, 'out')} -X transactional.id=id", CHECKPOINTED)
    wait_until(lambda: cluster.consume("out"))
    wait_for_checkpoint(sh)
    cluster.set_down(2)
    cluster.set_coordinator("group", "id", 3)
    sh("""echo '{"n":1}' >> in""")
    cluster.brokers = cluster.brokers.split(",")[0]
    wait_until(lambda: len(cluster.consume("out")) > 1)
    wait_for_checkpoint(sh)
