"""Checkpoints of a pipeline that reads a topic."""

import json
import signal
import time

from conftest import CHECKPOINTED, ROOT, wait_until
from kafka_support import numbered, three_partition_topic  # noqa: F401
from mock_cluster import Message
from records import numbers


def test_from_the_end_is_fixed_at_the_first_start(sh, topic):
    topic.produce(numbered(range(3)))
    command = f"{topic.source} --from end --idle 100ms --checkpoint-every 1h | tee stream | ep-sink -o out.jsonl"
    pipeline = sh.start(command, CHECKPOINTED)
    sh.wait_for("stream", '"idle"', times=3)
    wait_until(lambda: len(list(sh.folder.glob("state/*/1.checkpoint"))) == 2)
    pipeline.stop(signal.SIGKILL)
    topic.produce(numbered([3]))
    sh.start(command, CHECKPOINTED)
    sh.wait_for("out.jsonl", "\n")
    assert numbers(sh.records("out.jsonl")) == [3]


def test_a_checkpoint_of_format_1_resumes(sh, new_topic):
    """It was saved after two orders. Those that stand in their place here would match if they were read."""
    events = [("order", 3), ("order", 4)] + [("shipment", n) for n in range(4, 0, -1)]
    topic = new_topic("upgraded").create([Message(json.dumps({"type": kind, "id": n, "t": int(time.time())}).encode())
                                          for kind, n in events])
    sh(f"cp -r {ROOT}/tests/data/checkpoints/kafka-v1/* .")
    detect = "ep-detect 'order followed by shipment' --type type --key id --within 3650d"
    sh.start(f"{topic.source} --group {topic.group} --time t | {detect} | ep-sink -o out", CHECKPOINTED)
    sh.wait_for("out", "\n", times=2)
    assert sorted(match["contextKey"] for match in sh.records("out")) == [1, 2]


def test_offsets_are_committed_only_for_complete_checkpoints(sh, topic):
    topic.produce(numbered(range(3)))
    command = f"{topic.source} --group {topic.group} --checkpoint-every 20ms"
    sinkless = sh.start(f"{command} > stream", CHECKPOINTED)
    sh.wait_for("stream", '"n":2')
    time.sleep(1.2)
    sinkless.stop(signal.SIGKILL)
    assert topic.committed() == [None] * 3
    sh.start(f"{command} | ep-sink -o out.jsonl", CHECKPOINTED)
    wait_until(lambda: topic.committed() == [1, 1, 1])
    assert len(sh.records("out.jsonl")) == 3


def test_a_checkpoint_is_not_resumed_on_another_cluster(sh, topic, lone_broker):
    sh(f"{topic.source} --to end | ep-sink -o out.jsonl", env=CHECKPOINTED)
    lone_broker.create_topic(topic.name, 3)
    elsewhere = f"ep-source --brokers {lone_broker.brokers} --topic {topic.name}"
    result = sh(f"{elsewhere} --to end | ep-sink -o out.jsonl", status=1, env=CHECKPOINTED)
    assert "another Kafka cluster" in result.stderr


def test_offsets_that_retention_removed_are_an_error(sh, topic):
    topic.produce(numbered([0]))
    sh(f"{topic.source} --to end --group {topic.group}")
    topic.produce(numbered([1, 2], 1))
    topic.delete_before(2)
    result = sh(f"{topic.source} --to end --group {topic.group} -X auto.offset.reset=earliest", status=1)
    assert "partition 0" in result.stderr and "retention has removed" in result.stderr and not numbers(result.records)


def test_a_checkpoint_whose_offsets_are_gone_harms_nothing(sh, topic):
    topic.produce(numbered([0]))
    command = f"{topic.source} | ep-sink -o out.jsonl"
    pipeline = sh.start(command, CHECKPOINTED)
    sh.wait_for("out.jsonl", "\n")
    pipeline.stop(signal.SIGTERM)
    topic.produce(numbered([1, 2], 1))
    topic.delete_before(2)
    assert "retention has removed" in sh(command, status=1, env=CHECKPOINTED).stderr
    assert numbers(sh.records("out.jsonl")) == [0]
