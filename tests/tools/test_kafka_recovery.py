"""Checkpoints with a topic at either end of the pipeline."""

import json
import random
import signal
import time

from conftest import CHECKPOINTED, wait_until
from kafka_support import numbered, numbers, sink, source
from mock_cluster import Message
from records import EPOCH_MS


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


def test_to_a_topic_is_at_least_once(sh, cluster):
    fill_slowly(cluster, 3000)
    cluster.create_topic("out", 2)
    run_with_kills(sh, f"{source(cluster)} --to end --checkpoint-every 20ms | {sink(cluster, 'out')} --key n", 2)
    assert {json.loads(message["payload"])["n"] for message in cluster.consume("out")} == set(range(3000))


def test_from_the_end_is_fixed_at_the_first_start(sh, cluster):
    cluster.produce("t", numbered(range(3)))
    command = f"{source(cluster)} --from end --idle 100ms --checkpoint-every 1h | tee stream | ep-sink -o out.jsonl"
    pipeline = sh.start(command, CHECKPOINTED)
    sh.wait_for("stream", '"idle"', times=3)
    pipeline.stop(signal.SIGKILL)
    cluster.produce("t", numbered([3]))
    sh.start(command, CHECKPOINTED)
    sh.wait_for("out.jsonl", "\n")
    assert numbers(sh.records("out.jsonl")) == [3]


def test_offsets_are_committed_only_for_complete_checkpoints(sh, cluster):
    cluster.produce("t", numbered(range(3)))
    command = f"{source(cluster)} --group g --checkpoint-every 20ms"
    sinkless = sh.start(f"{command} > stream", CHECKPOINTED)
    sh.wait_for("stream", '"n":2')
    time.sleep(1.2)
    sinkless.stop(signal.SIGKILL)
    assert cluster.committed("g", "t", 3) == [None] * 3
    sh.start(f"{command} | ep-sink -o out.jsonl", CHECKPOINTED)
    wait_until(lambda: cluster.committed("g", "t", 3) == [1, 1, 1])
    assert len(sh.records("out.jsonl")) == 3


def test_a_checkpoint_whose_offsets_are_gone_harms_nothing(sh, cluster):
    cluster.produce("t", numbered([0]))
    command = f"{source(cluster)} | ep-sink -o out.jsonl"
    pipeline = sh.start(command, CHECKPOINTED)
    sh.wait_for("out.jsonl", "\n")
    pipeline.stop(signal.SIGTERM)
    cluster.produce("t", numbered(range(1, 80), partitions=1, padding=100_000))
    assert "retention has removed" in sh(command, status=1, env=CHECKPOINTED).stderr
    assert numbers(sh.records("out.jsonl")) == [0]


def test_a_checkpoint_is_not_resumed_on_another_cluster(sh, cluster, lone_broker):
    sh(f"{source(cluster)} --to end | ep-sink -o out.jsonl", env=CHECKPOINTED)
    result = sh(f"{source(lone_broker)} --to end | ep-sink -o out.jsonl", status=1, env=CHECKPOINTED)
    assert "another Kafka cluster" in result.stderr
