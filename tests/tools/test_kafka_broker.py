"""Topics that are made again, open transactions, compaction, timestamps and look-ups by time."""

import signal
import time

import pytest
from conftest import CHECKPOINTED, wait_until
from kafka_support import numbered
from mock_cluster import Message
from records import EPOCH_MS, late, numbers


def run_until(sh, command, count):
    """Stops a checkpointed pipeline once out.jsonl has that many events."""
    pipeline = sh.start(f"{command} | ep-sink -o out.jsonl", CHECKPOINTED)
    sh.wait_for("out.jsonl", "\n", count)
    return pipeline.stop(signal.SIGTERM)


def read_numbers(reader, count):
    return [reader.next("event")["n"] for _ in range(count)]


@pytest.mark.parametrize("new_count, partitions", [(2, 2), (20, 2), (20, 1)], ids=["shorter", "longer", "narrower"])
def test_a_topic_that_was_made_again_is_noticed_on_resuming(sh, topic, new_count, partitions):
    topic.create(numbered(range(6), 2), 2)
    run_until(sh, f"{topic.source}", 6)
    new = list(range(100, 100 + new_count))
    topic.make_again(numbered(new, partitions), partitions)
    refused = sh(f"{topic.source} | ep-sink -o out.jsonl", status=1, env=CHECKPOINTED).stderr
    assert "made again" in refused and "from offset 3" in refused and "--skip-missing" in refused
    assert numbers(sh.records("out.jsonl")) == list(range(6))
    run_until(sh, f"{topic.source} --skip-missing", 6 + new_count)
    assert sorted(numbers(sh.records("out.jsonl"))) == [*range(6), *new]


@pytest.mark.parametrize("is_suspended", [False, True], ids=["watching", "suspended"])
@pytest.mark.parametrize("start", ["beginning", "end"])
def test_a_topic_that_is_made_again_ends_a_running_source(sh, topic, start, is_suspended):
    topic.create(numbered(range(3), 1))
    reader = sh.start(f"exec {topic.source} --from {start} --idle 100ms")
    reader.read_until("idle")
    if is_suspended:
        reader.signal(signal.SIGSTOP)
        time.sleep(2)
    topic.make_again(numbered(range(100, 110), 1))
    reader.signal(signal.SIGCONT)
    result = reader.finish()
    assert result.status == 1 and "made again" in result.stderr and numbers(result.records) == []


def test_so_does_one_that_retention_had_emptied(sh, topic):
    """No last message tells the two apart."""
    topic.create(numbered(range(5), 1))
    topic.delete_before(5)
    reader = sh.start(f"exec {topic.source} --idle 100ms")
    reader.read_until("idle")
    topic.make_again(numbered(range(100, 110), 1))
    result = reader.finish()
    assert result.status == 1 and "made again" in result.stderr and numbers(result.records) == []


def test_a_topic_that_was_made_again_before_it_had_a_message_resumes(sh, topic):
    topic.create()
    command = f"{topic.source} --idle 100ms | tee stream"
    first = sh.start(f"{command} | ep-sink -o out.jsonl", CHECKPOINTED)
    sh.wait_for("stream", '"idle"')
    topic.make_again(numbered(range(2), 1))
    sh.wait_for("out.jsonl", "\n", 2)
    first.stop(signal.SIGTERM)
    topic.produce(numbered([2], 1))
    run_until(sh, command, 3)
    assert numbers(sh.records("out.jsonl")) == [0, 1, 2]


@pytest.mark.parametrize("partitions", [1, 2, 3])
def test_skip_missing_goes_on_at_the_start_of_the_new_topic(sh, topic, partitions):
    topic.create(numbered(range(4), 2), 2)
    reader = sh.start(f"exec {topic.source} --skip-missing --idle 100ms")
    reader.read_until("idle")
    topic.make_again(numbered(range(100, 112), partitions), partitions)
    assert sorted(read_numbers(reader, 12)) == list(range(100, 112))
    assert numbers(reader.read_until("idle")) == []


def test_a_new_topic_is_noticed_by_a_transaction_marker_in_the_place_of_the_last_message(sh, topic):
    topic.create(numbered(range(2), 1))
    run_until(sh, f"{topic.source}", 2)
    topic.make_again([])
    for n in (100, 101):
        topic.begin_transaction(numbered([n], 1)).commit_transaction()
    assert "made again" in sh(f"{topic.source} | ep-sink -o out.jsonl", status=1, env=CHECKPOINTED).stderr


def test_compaction_of_the_last_message_is_no_loss(sh, topic):
    topic.create([Message({"n": 0}, key="k")], settings={
        "cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"})
    run_until(sh, f"{topic.source}", 1)
    topic.produce([Message({"n": 1}, key="k")])
    time.sleep(0.01)
    topic.produce([Message({"n": 2}, key="other")])
    wait_until(lambda: topic.broker.consume(topic.name)[0]["offset"] == 1)
    assert "gone" not in run_until(sh, f"{topic.source}", 3).stderr
    assert numbers(sh.records("out.jsonl")) == [0, 1, 2]


def test_a_pattern_follows_topics_as_they_come_and_go(sh, broker, topic):
    command = f"ep-source --brokers {broker.brokers} --topic '^{topic.name}(_.*)?$'"
    topic.create(numbered([0], 1))
    pipeline = sh.start(f"{command} | ep-sink -o out.jsonl", CHECKPOINTED)
    sh.wait_for("out.jsonl", "\n")
    broker.create_topic(f"{topic.name}_new", 2)
    broker.produce(f"{topic.name}_new", numbered([1, 2], 2))
    sh.wait_for("out.jsonl", "\n", 3)
    pipeline.stop(signal.SIGTERM)
    broker.delete_topic(topic.name)
    broker.produce(f"{topic.name}_new", numbered([3], 2))
    assert "no longer exists" in sh(f"{command} | ep-sink -o out.jsonl", status=1, env=CHECKPOINTED).stderr
    run_until(sh, f"{command} --skip-missing", 4)
    assert sorted(numbers(sh.records("out.jsonl"))) == [0, 1, 2, 3]


def test_an_open_transaction_holds_time_back_and_is_named(sh, topic):
    topic.create(numbered([0, 1], 2), 2)
    topic.begin_transaction(numbered([2], 2)).abort_transaction()
    producer = topic.begin_transaction(numbered([90_000, 4], 2))
    topic.produce(numbered([60_001], 2))
    assert numbers(sh(f"{topic.source} --to end").records) == [0, 1, 60_001]

    reader = sh.start(f"{topic.source} --idle 100ms --lateness 0 2> errors")
    sh.wait_for("errors", "partition 0: a transaction is open at offset 3")
    producer.commit_transaction()
    records = reader.read_until("idle")
    assert numbers(records) == [0, 1, 60_001, 90_000, 4] and not late(records)


ABSENCE = "ep-detect 'order not followed by shipment' --type type --key id --within 1m | ep-sink"


def hide_a_shipment(topic):
    """Returns the producer whose transaction has it. The order's deadline has long passed in both partitions."""
    topic.create([Message({"type": "other", "id": 0}, 1, EPOCH_MS + 1_800_000),
                  Message({"type": "order", "id": 1}, 0, EPOCH_MS),
                  Message({"type": "order", "id": 2}, 0, EPOCH_MS + 1),
                  Message({"type": "other", "id": 0}, 0, EPOCH_MS + 3_600_000)], 2)
    return topic.begin_transaction([Message({"type": "shipment", "id": 1}, 1, EPOCH_MS + 5)])


@pytest.mark.parametrize("flags", ["", "--lateness 45m", "--group {}"])
def test_a_finite_read_fires_no_absence_past_an_open_transaction(sh, topic, flags):
    producer = hide_a_shipment(topic)
    command = f"{topic.source} --to end {flags.format(topic.group)} | {ABSENCE}"
    result = sh(command)
    assert result.events == [] and "partition 1: a transaction is open at offset 1" in result.stderr
    producer.commit_transaction()
    assert [event["contextKey"] for event in sh(command).events] == [2]


def test_an_open_transaction_matters_only_if_it_hides_what_is_wanted(sh, topic):
    topic.create(numbered([0, 1, 90], 1))
    producer = topic.begin_transaction(numbered([50, 91], 1))
    readers = [sh.start(f"{topic.source} --to {EPOCH_MS + to}") for to in (50, 51)]
    assert [reader.finish().records[-1]["_ep"]["reason"] for reader in readers] == ["complete", "stopped"]
    producer.abort_transaction()


def test_the_last_messages_include_those_of_a_transaction_that_ends_meanwhile(sh, topic):
    topic.create(numbered([0], 1))
    producer = topic.begin_transaction(numbered([1, 2, 3], 1))
    running = sh.start(f"{topic.source} --from last:1 --to end 2> errors", CHECKPOINTED)
    sh.wait_for("errors", "waiting for a transaction")
    producer.commit_transaction()
    assert numbers(running.finish().records) == [3]
    assert numbers(sh(f"{topic.source} --from last:1 --to offset:2").records) == []


def test_a_finite_read_with_a_directory_waits_for_an_open_transaction(sh, topic):
    producer = hide_a_shipment(topic)
    running = sh.start(f"{topic.source} --to end 2> errors | {ABSENCE}", CHECKPOINTED)
    sh.wait_for("errors", "waiting for a transaction that is open")
    producer.commit_transaction()
    assert [event["contextKey"] for event in running.finish().events] == [2]


def test_from_a_time_finds_its_offset_and_sifts_what_follows(sh, topic):
    topic.create(numbered([0, 1, 50, 2, 51, 60], 1))
    assert numbers(sh(f"{topic.source} --from {EPOCH_MS + 50} --to {EPOCH_MS + 60}").records) == [50, 51]
    assert numbers(sh(f"{topic.source} --from {EPOCH_MS + 61} --to end").records) == []


def test_to_a_time_goes_by_the_brokers_own_timestamps(sh, topic):
    topic.create(numbered([0], 1), settings={"message.timestamp.type": "LogAppendTime"})
    assert numbers(sh(f"{topic.source} --from 10m --to 0s").records) == [0]
    assert numbers(sh(f"{topic.source} --to 10m").records) == []


@pytest.mark.parametrize(
    "settings, kept",
    [
        ({}, [True, True, False, False]),
        ({"retention.ms": "604800000"}, [False, True, False, False]),
        ({"retention.ms": "604800000", "cleanup.policy": "compact"}, [True, True, False, False]),
        ({"message.timestamp.before.max.ms": "60000"}, [False] * 4),
        ({"message.timestamp.type": "LogAppendTime"}, [False] * 4),
    ],
    ids=["endless", "a week", "compacted", "strict", "append time"],
)
def test_the_sink_stamps_what_the_topic_keeps_and_the_source_gets_the_event_time_back(sh, topic, settings, kept):
    topic.create(settings=settings)
    now = int(time.time())
    seconds = [now - 30 * 86_400, now - 3600, now + 7200, -86_400]
    sh.write("in", [{"n": n, "at": second} for n, second in enumerate(seconds)])
    sh(f"ep-source in --time at --time-format seconds | {topic.sink} --key n")
    messages = topic.broker.consume(topic.name)
    for message, second, is_kept in zip(messages, seconds, kept, strict=True):
        assert ("headers" not in message) == is_kept
        assert message["ts"] == 1000 * second if is_kept else now <= message["ts"] / 1000 <= time.time()
    expected = sh("ep-source in --time at --time-format seconds").times()
    assert sh(f"{topic.source} --to end").times() == expected
    assert sh(f"kcat -CJeq -b {topic.broker.brokers} -t {topic.name} | ep-source").times() == expected


def test_from_a_time_keeps_messages_without_a_timestamp(sh, topic):
    topic.create([Message({"n": n, "at": EPOCH_MS}, 0, stamp) for n, stamp in enumerate([1, EPOCH_MS, -1, 2])])
    assert numbers(sh(f"{topic.source} --from {EPOCH_MS} --to end --time at").records) == [1, 2]
