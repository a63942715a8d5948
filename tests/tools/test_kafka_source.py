"""ep-source on a topic that it reads to an end."""

import random
import subprocess
import time

import pytest
from conftest import wait_until
from kafka_support import numbered, three_partition_topic  # noqa: F401
from mock_cluster import Message
from records import EPOCH_MS, late, numbers


def test_reads_what_kcat_wrote(sh, topic):
    subprocess.run(
        ["kcat", "-P", "-b", topic.broker.brokers, "-t", topic.name, "-p", "1", "-K:", "-H", "via=kcat", "-z", "lz4"],
        input=b'k1:{"price":12.50}\n',
        check=True,
    )
    result = sh(f"{topic.source} --to end --key-as key --header-as by=via --meta-as meta")
    start, event, end = result.records[0], next(r for r in result.records if "price" in r), result.records[-1]
    assert start["_ep"]["live"] is False and end["_ep"]["reason"] == "complete"
    assert '"price":12.50' in result.stdout
    assert (event["_ep"]["stream"], event["key"], event["by"]) == (topic.name, "k1", "kcat")
    assert (event["meta"]["topic"], event["meta"]["partition"], event["meta"]["offset"]) == (topic.name, 1, 0)


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_partitions_are_merged_by_timestamp(sh, topic, codec):
    topic.produce(numbered(range(3000)), {"compression.codec": codec, "batch.num.messages": "400"})
    assert numbers(sh(f"{topic.source} --to end").records) == list(range(3000))


def test_ends_on_empty_partitions_and_on_transaction_markers(sh, topic):
    assert numbers(sh(f"{topic.source} --to end").records) == []
    for n in (0, 3):
        topic.begin_transaction(numbered([n])).commit_transaction()
    topic.begin_transaction(numbered([1])).abort_transaction()
    wait_until(lambda: topic.ends() == [4, 2, 0])
    assert numbers(sh(f"{topic.source} --to end --group {topic.group}").records) == [0, 3]
    assert topic.committed() == [4, 2, 0]


def test_the_end_is_as_of_the_start_even_behind_a_stalled_reader(sh, topic):
    topic.produce(numbered(range(9000), padding=500))
    reader = sh.start(
        f"{topic.source} --to end -X queued.min.messages=100 --group {topic.group} "
        "-X max.poll.interval.ms=1 -X session.timeout.ms=1"
    )
    seen = reader.read_until("event")
    topic.produce(numbered(range(9000, 9030)))
    time.sleep(0.3)
    result = reader.finish()
    assert result.status == 0 and numbers(seen + result.records) == list(range(9000))


def test_from_and_to_a_time_go_by_each_messages_timestamp(sh, topic):
    order = list(range(100))
    random.Random(1).shuffle(order)
    topic.produce(numbered(order))
    result = sh(f"{topic.source} --from 2026-01-01T09:00:00.020Z --to '2026-01-01 10:00:00.070' --zone +01:00")
    assert sorted(numbers(result.records)) == list(range(20, 70))


@pytest.mark.parametrize("flags", ["", "--lateness 1h"])
def test_to_a_time_finds_old_messages_behind_any_number_of_newer_ones(sh, topic, flags):
    newer = [Message({"n": 2}, 0, EPOCH_MS + 120_000)] * 11_000
    topic.produce([*numbered([0]), *newer, *numbered([3]), *newer[:10]])
    assert numbers(sh(f"{topic.source} --to {EPOCH_MS + 10} --group {topic.group} {flags}").records) == [0, 3]
    assert topic.committed()[0] == 1


def test_from_a_duration_ago_and_from_the_end(sh, topic):
    now = int(time.time() * 1000)
    topic.produce([Message({"n": hours}, 0, now - hours * 3_600_000) for hours in (3, 1)])
    assert numbers(sh(f"{topic.source} --from 2h --to end").records) == [1]
    assert numbers(sh(f"{topic.source} --from end --to end").records) == []


def test_from_and_to_an_offset_and_the_last_messages(sh, topic):
    def read(flags):
        return numbers(sh(f"{topic.source} {flags}").records)

    topic.produce(numbered(range(11)))
    assert read("--from offset:1 --to offset:2") == [3, 4, 5]
    assert read("--from offset:0=3,1=4 --to offset:2=1") == [2, 9]
    assert read("--from last:1 --to end") == [8, 9, 10]
    assert read("--from last:100 --to offset:100") == list(range(11))
    assert "partition 2 has no offset 4" in sh(f"{topic.source} --from offset:4", status=1).stderr
    assert "no partition 3" in sh(f"{topic.source} --from offset:0=1,3=1", status=1).stderr


@pytest.mark.parametrize("choice", ["--topic {0}-orders --topic {0}", "--topic '^{0}(-ord.*)?$'",
                                    "--topic {0} --topic '^{0}(-o|$)'"])
def test_several_topics_are_merged_and_name_their_streams(sh, broker, topic, new_topic, choice):
    orders, _ = (new_topic(f"{topic.name}-{name}").create(numbered([1, 2], 2), 2) for name in ("orders", "unrelated"))
    topic.produce(numbered([0, 3]))
    records = sh(f"ep-source --brokers {broker.brokers} {choice.format(topic.name)} --to end --group {topic.group}")
    streams = [(record["n"], record["_ep"]["stream"]) for record in records.records if "n" in record]
    assert streams == [(0, topic.name), (1, orders.name), (2, orders.name), (3, topic.name)]
    assert orders.committed(topic.group) == [1, 1] and topic.committed() == [2, 0, 0]


def test_a_pattern_that_matches_no_topic_is_an_error(sh, broker):
    assert "matches topic ^x" in sh(f"ep-source --brokers {broker.brokers} --topic ^x", status=1).stderr


def test_a_time_to_come_is_waited_for(sh, topic):
    until = int(time.time() * 1000) + 2000
    reader = sh.start(f"{topic.source} --to {until}")
    reader.read_until("start")
    topic.produce([Message({"n": 1}, 0, until - 1), Message({"n": 2}, 0, until)])
    assert numbers(reader.finish().records) == [1] and time.time() * 1000 > until


def test_a_group_goes_on_where_it_stopped(sh, topic):
    topic.produce(numbered(range(6)))
    ignored = f"-X group.id={topic.group} -X enable.auto.commit=true"
    assert numbers(sh(f"{topic.source} --to end {ignored}").records) == list(range(6))
    assert topic.committed() == [None] * 3
    assert numbers(sh(f"{topic.source} --to {EPOCH_MS + 4} --group {topic.group}").records) == [0, 1, 2, 3]
    assert topic.committed() == [2, 1, 1]
    topic.produce(numbered(range(6, 9)))
    assert numbers(sh(f"{topic.source} --to end --from end --group {topic.group}").records) == [4, 5, 6, 7, 8]


def test_partitions_and_shards_choose(sh, new_topic):
    read = new_topic().create(numbered(range(6), 6), 6).source + " --to end"
    assert numbers(sh(f"{read} --partitions 0,3-4").records) == [0, 3, 4]
    assert numbers(sh(f"{read} --shard 2/4").records) == [1, 5]
    assert "no partition to read" in sh(f"{read} --shard 7/7").stderr
    assert "no partition 6" in sh(f"{read} --partitions 6", status=1).stderr


def test_two_shards_together_give_the_answer_of_one(sh, topic):
    rng = random.Random(2)
    events = [
        {"id": rng.randrange(300), "type": rng.choice(["order", "shipment"]), "ts": EPOCH_MS + 1000 * n}
        for n in range(1500)
    ]
    sh(f"ep-source --time ts | {topic.sink} --key id", events)
    detect = "ep-detect 'order not followed by shipment' --type type --key id --within 2m --at-end fire"

    def alerts(flags):
        records = sh(f"{topic.source} --to end {flags} | {detect} | ep-sink").records
        return [(alert["contextKey"], alert["patternMatchTime"]) for alert in records]

    first, second = alerts("--shard 1/2"), alerts("--shard 2/2")
    assert first and second and sorted(first + second) == sorted(alerts(""))


def test_bad_messages_are_rejected_and_tombstones_skipped(sh, topic):
    values = ['{"n":1}', "{oops", None, b"\xff\x02", '{\n  "n": 2\n}']
    topic.produce([Message(value, 2, EPOCH_MS, "k") for value in values])
    result = sh(f"{topic.source} --to end --errors bad.jsonl")
    assert numbers(result.records) == [1, 2] and "partition 2" in result.stderr
    assert [(bad["offset"], "record_base64" in bad) for bad in sh.records("bad.jsonl")] == [(1, False), (3, True)]


def test_describe_suggests_a_lateness_that_covers_the_disorder(sh, topic):
    minutes = [0, 100, 5, 101]
    topic.produce([Message({"at": EPOCH_MS + 60_000 * minute}, 0, EPOCH_MS) for minute in minutes])
    command = sh(f"{topic.source} --describe").stdout.splitlines()[-1]
    assert command.endswith("--time at --lateness 1h35m")
    result = sh(f"{command} --to end --speed 1e9")
    assert len(result.events) == 4 and not late(result.records)
    assert sh(f"{topic.source} --to end --describe").stdout.endswith("--to end --time at\n")


def test_describe_suggests_text_for_a_topic_of_text(sh, topic):
    topic.produce([Message(b"GET /", 0, EPOCH_MS)])
    command = sh(f"{topic.source} --describe").stdout.splitlines()[-1]
    assert sh(f"{command} --to end").events[0]["line"] == "GET /"


def test_describe_lists_topics_and_commits_nothing(sh, topic):
    topic.produce(numbered(range(3)))
    listing = sh(f"ep-source --brokers {topic.broker.brokers} --describe").stdout
    assert [topic.name, "3", "partitions"] in [line.split() for line in listing.splitlines()]
    report = sh(f"{topic.source} --describe --group {topic.group}").stdout
    assert "3 partitions" in report and "pad" in report
    assert topic.committed() == [None] * 3


@pytest.mark.parametrize(
    "flags, message",
    [
        ("", "--topic"),
        ("--topic a,b", "one name"),
        ("--topic t in.jsonl", "files"),
        ("--topic t --follow", "--follow"),
        ("--topic t --from 5", "--from"),
        ("--topic t --from 1h --to 2h", "after --from"),
        ("--topic '^('", "regular expression"),
        ("--topic t --from offset:0=1,2", "offset:0=7,2=40"),
        ("--topic t --from offset:5 --to offset:4", "after --from"),
        ("--topic t --to last:5", "only for --from"),
        ("--topic t --shard 0/2", "I from 1 to N"),
        ("--topic t --partitions 3-1", "ranges"),
        ("--topic t --partitions 1 --shard 1/2", "--shard"),
        ("--topic t -X no.such=1", "no.such"),
        ("--topic t --format avro", "--schema"),
        ("--topic t --format avro-registry", "--registry"),
    ],
)
def test_wrong_usage(sh, refusing_address, flags, message):
    result = sh(f"ep-source --brokers {refusing_address} {flags}", status=2)
    assert message in result.stderr and not result.stdout
