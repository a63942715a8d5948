"""ep-source on a topic that it reads to an end."""

import random
import subprocess
import time

import mock_cluster as mock
import pytest
from kafka_support import numbered, numbers, sink, source
from mock_cluster import Message, MockCluster
from records import EPOCH_MS, late


def test_reads_what_kcat_wrote(sh, cluster):
    subprocess.run(
        ["kcat", "-P", "-b", cluster.brokers, "-t", "t", "-p", "1", "-K:", "-H", "via=kcat", "-z", "lz4"],
        input=b'k1:{"price":12.50}\n',
        check=True,
    )
    result = sh(f"{source(cluster)} --to end --key-as key --header-as by=via --meta-as meta")
    start, event, end = result.records[0], next(r for r in result.records if "price" in r), result.records[-1]
    assert start["_ep"]["live"] is False and end["_ep"]["reason"] == "complete"
    assert '"price":12.50' in result.stdout
    assert (event["_ep"]["stream"], event["key"], event["by"]) == ("t", "k1", "kcat")
    assert (event["meta"]["topic"], event["meta"]["partition"], event["meta"]["offset"]) == ("t", 1, 0)


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_partitions_are_merged_by_timestamp_however_slow_a_broker_is(sh, cluster, codec):
    cluster.produce("t", numbered(range(3000)), {"compression.codec": codec, "batch.num.messages": "400"})
    cluster.set_delay(1, 20)
    assert numbers(sh(f"{source(cluster)} --to end").records) == list(range(3000))


def test_ends_on_empty_partitions_and_on_transaction_markers(sh, cluster):
    assert numbers(sh(f"{source(cluster)} --to end").records) == []
    cluster.produce("t", numbered([0]))
    cluster.append_commit_marker("t", 0)
    cluster.produce("t", numbered([3]))
    cluster.append_commit_marker("t", 0)
    cluster.append_commit_marker("t", 1)
    assert numbers(sh(f"{source(cluster)} --to end --group g").records) == [0, 3]
    assert cluster.committed("g", "t", 3) == [4, 1, 0]


def test_the_end_is_as_of_the_start_even_behind_a_stalled_reader(sh, cluster):
    cluster.produce("t", numbered(range(9000), padding=500))
    reader = sh.start(
        f"{source(cluster)} --to end -X queued.min.messages=100 --group g "
        "-X max.poll.interval.ms=1 -X session.timeout.ms=1"
    )
    seen = reader.read_until("event")
    cluster.produce("t", numbered(range(9000, 9030)))
    time.sleep(0.3)
    result = reader.finish()
    assert result.status == 0 and numbers(seen + result.records) == list(range(9000))


def test_from_and_to_a_time_go_by_each_messages_timestamp(sh, cluster):
    order = list(range(100))
    random.Random(1).shuffle(order)
    cluster.produce("t", numbered(order))
    result = sh(f"{source(cluster)} --from 2026-01-01T09:00:00.020Z --to '2026-01-01 10:00:00.070' --zone +01:00")
    assert sorted(numbers(result.records)) == list(range(20, 70))


@pytest.mark.parametrize("flags", ["", "--lateness 1h"])
def test_to_a_time_finds_old_messages_behind_any_number_of_newer_ones(sh, cluster, flags):
    newer = [Message({"n": 2}, 0, EPOCH_MS + 120_000)] * 11_000
    cluster.produce("t", [*numbered([0]), *newer, *numbered([3]), *newer[:10]])
    assert numbers(sh(f"{source(cluster)} --to {EPOCH_MS + 10} --group g {flags}").records) == [0, 3]
    assert cluster.committed("g", "t", 1) == [1]


def test_a_bounded_read_outlasts_an_outage(sh, cluster):
    cluster.produce("t", numbered(range(6000), padding=500), {"batch.num.messages": "100"})
    reader = sh.start(f"{source(cluster)} --to end -X queued.min.messages=200")
    first = reader.next("event")
    cluster.set_down(2)
    during = reader.read_for(0.5)
    cluster.set_up(2)
    result = reader.finish()
    assert len(during) < 5000 and result.status == 0
    assert numbers([first, *during, *result.records]) == list(range(6000))


def test_from_a_duration_ago_and_from_the_end(sh, cluster):
    now = int(time.time() * 1000)
    cluster.produce("t", [Message({"n": hours}, 0, now - hours * 3_600_000) for hours in (3, 1)])
    assert numbers(sh(f"{source(cluster)} --from 2h --to end").records) == [1]
    assert numbers(sh(f"{source(cluster)} --from end --to end").records) == []


def test_from_and_to_an_offset_and_the_last_messages(sh, cluster):
    def read(flags):
        return numbers(sh(f"{source(cluster)} {flags}").records)

    cluster.produce("t", numbered(range(11)))
    assert read("--from offset:1 --to offset:2") == [3, 4, 5]
    assert read("--from offset:0=3,1=4 --to offset:2=1") == [2, 9]
    assert read("--from last:1 --to end") == [8, 9, 10]
    assert read("--from last:100 --to offset:100") == list(range(11))
    assert "partition 2 has no offset 4" in sh(f"{source(cluster)} --from offset:4", status=1).stderr


@pytest.mark.parametrize("topics", ["--topic orders --topic t", "--topic '^(t|order.*)$'", "--topic t --topic '^[to]'"])
def test_several_topics_are_merged_and_name_their_streams(sh, cluster, topics):
    for name in ("orders", "unrelated"):
        cluster.create_topic(name, 2)
        cluster.produce(name, numbered([1, 2], partitions=2))
    cluster.produce("t", numbered([0, 3]))
    records = sh(f"ep-source --brokers {cluster.brokers} {topics} --to end --group g").records
    streams = [(record["n"], record["_ep"]["stream"]) for record in records if "n" in record]
    assert streams == [(0, "t"), (1, "orders"), (2, "orders"), (3, "t")]
    assert cluster.committed("g", "orders", 2) == [1, 1] and cluster.committed("g", "t", 3) == [2, 0, 0]


def test_a_pattern_that_matches_no_topic_is_an_error(sh, cluster):
    assert "matches topic ^x" in sh(f"ep-source --brokers {cluster.brokers} --topic ^x", status=1).stderr


def test_a_time_to_come_is_waited_for(sh, cluster):
    until = int(time.time() * 1000) + 1000
    reader = sh.start(f"{source(cluster)} --to {until}")
    reader.read_until("start")
    cluster.produce("t", [Message({"n": 1}, 0, until - 1), Message({"n": 2}, 0, until)])
    assert numbers(reader.finish().records) == [1] and time.time() * 1000 > until


def test_a_group_goes_on_where_it_stopped(sh, cluster):
    cluster.produce("t", numbered(range(6)))
    assert numbers(sh(f"{source(cluster)} --to end -X group.id=g -X enable.auto.commit=true").records) == list(range(6))
    assert cluster.committed("g", "t", 3) == [None] * 3
    assert numbers(sh(f"{source(cluster)} --to {EPOCH_MS + 4} --group g").records) == [0, 1, 2, 3]
    assert cluster.committed("g", "t", 3) == [2, 1, 1]
    cluster.produce("t", numbered(range(6, 9)))
    assert numbers(sh(f"{source(cluster)} --to end --from end --group g").records) == [4, 5, 6, 7, 8]


def test_a_commit_is_retried_and_a_refused_one_fails_the_run(sh, cluster):
    cluster.produce("t", numbered(range(3)))
    cluster.fail_requests(mock.OFFSET_COMMIT, mock.UNKNOWN_SERVER_ERROR)
    sh(f"{source(cluster)} --to end --group g")
    assert cluster.committed("g", "t", 3) == [1, 1, 1]
    cluster.fail_requests(mock.OFFSET_COMMIT, *[mock.UNKNOWN_MEMBER] * 100)
    assert "other consumers have joined" in sh(f"{source(cluster)} --to end --group busy", status=1).stderr


def test_offsets_that_retention_removed_are_an_error(sh, cluster):
    cluster.produce("t", numbered([0]))
    sh(f"{source(cluster)} --to end --group g")
    cluster.produce("t", numbered(range(1, 80), partitions=1, padding=100_000))
    result = sh(f"{source(cluster)} --to end --group g -X auto.offset.reset=earliest", status=1)
    assert "partition 0" in result.stderr and "retention has removed" in result.stderr and not numbers(result.records)


def test_partitions_and_shards_choose(sh):
    with MockCluster() as wide:
        wide.create_topic("t", 6)
        wide.produce("t", numbered(range(6), partitions=6))
        assert numbers(sh(f"{source(wide)} --to end --partitions 0,3-4").records) == [0, 3, 4]
        assert numbers(sh(f"{source(wide)} --to end --shard 2/4").records) == [1, 5]
        assert "no partition to read" in sh(f"{source(wide)} --to end --shard 7/7").stderr
        assert "no partition 6" in sh(f"{source(wide)} --to end --partitions 6", status=1).stderr


def test_two_shards_together_give_the_answer_of_one(sh, cluster):
    rng = random.Random(2)
    events = [
        {"id": rng.randrange(300), "type": rng.choice(["order", "shipment"]), "ts": EPOCH_MS + 1000 * n}
        for n in range(1500)
    ]
    sh(f"ep-source --time ts | {sink(cluster)} --key id", events)
    detect = "ep-detect 'order not followed by shipment' --type type --key id --within 2m --at-end fire"

    def alerts(flags):
        records = sh(f"{source(cluster)} --to end {flags} | {detect} | ep-sink").records
        return [(alert["contextKey"], alert["patternMatchTime"]) for alert in records]

    first, second = alerts("--shard 1/2"), alerts("--shard 2/2")
    assert first and second and sorted(first + second) == sorted(alerts(""))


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


def test_bad_messages_are_rejected_and_tombstones_skipped(sh, cluster):
    values = ['{"n":1}', "{oops", None, b"\xff\x02", '{\n  "n": 2\n}']
    cluster.produce("t", [Message(value, 2, EPOCH_MS, "k") for value in values])
    result = sh(f"{source(cluster)} --to end --errors bad.jsonl")
    assert numbers(result.records) == [1, 2] and "partition 2" in result.stderr
    assert [(bad["offset"], "record_base64" in bad) for bad in sh.records("bad.jsonl")] == [(1, False), (3, True)]


def test_describe_suggests_a_lateness_that_covers_the_disorder(sh, cluster):
    minutes = [0, 100, 5, 101]
    cluster.produce("t", [Message({"at": EPOCH_MS + 60_000 * minute}, 0, EPOCH_MS) for minute in minutes])
    command = sh(f"{source(cluster)} --describe").stdout.splitlines()[-1]
    assert command.endswith("--time at --lateness 1h35m")
    result = sh(f"{command} --to end --speed 1e9")
    assert len(result.events) == 4 and not late(result.records)
    assert sh(f"{source(cluster)} --to end --describe").stdout.endswith("--to end --time at\n")


def test_describe_suggests_text_for_a_topic_of_text(sh, cluster):
    cluster.produce("t", [Message(b"GET /", 0, EPOCH_MS)])
    command = sh(f"{source(cluster)} --describe").stdout.splitlines()[-1]
    assert sh(f"{command} --to end").events[0]["line"] == "GET /"


def test_describe_lists_topics_and_commits_nothing(sh, cluster):
    cluster.create_topic("audit", 1)
    cluster.produce("t", numbered(range(3)))
    assert sh(f"ep-source --brokers {cluster.brokers} --describe").stdout == "audit  1 partition\nt      3 partitions\n"
    report = sh(f"{source(cluster)} --describe --group g").stdout
    assert "3 partitions" in report and "pad" in report
    assert cluster.committed("g", "t", 3) == [None] * 3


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
def test_wrong_usage(sh, lone_broker, flags, message):
    result = sh(f"ep-source --brokers {lone_broker.brokers} {flags}", status=2)
    assert message in result.stderr and not result.stdout
