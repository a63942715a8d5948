"""How much the source fetches: a backlog comes once, and a busy partition is not starved by many quiet ones."""

import re
import signal
from dataclasses import replace

import pytest
from checkpoints import newest_complete
from conftest import CHECKPOINTED, wait_until
from kafka_support import NO_SPOOL, numbered, source, three_partition_topic  # noqa: F401
from mock_cluster import FETCH, REQUEST_TIMED_OUT, Message
from records import EPOCH_MS, late, numbers

LOGGED = "-X debug=protocol 2> log"


def response_sizes(sh):
    return [int(size) for size in re.findall(rb"Received FetchResponse \(v\d+, (\d+) bytes", sh.read("log"))]


def test_a_backlog_is_fetched_again_only_as_far_as_it_could_not_be_kept(sh, topic):
    topic.produce([replace(message, key=b"k", headers=(("h", b"v"), ("null", None)))
                   for message in numbered(range(6000), padding=1000)], {"batch.num.messages": "50"})

    def read(limit="", env=None):
        records = sh(f"{limit} {topic.source} --to end {LOGGED}", env=env).records
        assert numbers(records) == list(range(6000))
        return [record for record in records if "n" in record], sum(response_sizes(sh)) / 6e6

    (whole, once), (half, partly), (none, twice) = read(), read("ulimit -f 3000;"), read(env=NO_SPOOL)
    assert whole == half == none and whole[-1]["_ep"]["headers"] == [["h", "v"], ["null", None]]
    assert 1 < once < 1.2 < partly < 1.9 < twice


@pytest.mark.parametrize("limit", ["", "ulimit -f 300;"], ids=["kept", "partly kept"])
def test_a_live_source_goes_on_from_its_backlog_without_a_gap(sh, topic, limit):
    topic.produce(numbered(range(900), padding=3000), {"batch.num.messages": "20"})
    reader = sh.start(f"{limit} {topic.source}")
    first = reader.read_until("event")
    topic.produce(numbered(range(900, 1000)))
    assert sorted(numbers(first + reader.read_events(999))) == list(range(1000))


def test_retention_takes_nothing_from_a_backlog_that_was_kept(sh, topic):
    topic.produce(numbered(range(40), partitions=1, padding=100_000))
    reader = sh.start(f"{topic.source} --to end -X queued.min.messages=1")
    reader.read_until("event")
    topic.delete_before(39)
    result = reader.finish()
    assert result.status == 0 and numbers(result.records) == list(range(1, 40))


def test_a_topic_that_is_made_again_behind_a_kept_backlog_is_not_read_as_its_rest(sh, new_topic):
    topic = new_topic().create(numbered(range(40), partitions=1, padding=100_000))
    reader = sh.start(topic.source)
    reader.read_until("event")
    topic.make_again(numbered(range(100, 200), partitions=1))
    result = reader.finish()
    assert result.status == 1 and "made again" in result.stderr
    assert numbers(result.records) == list(range(1, len(numbers(result.records)) + 1))


def test_a_busy_partition_among_many_gets_large_fetches(sh, new_topic):
    messages = [Message({"n": n, "pad": "x" * 1000}, 7 if n % 30 else n // 30 % 200, EPOCH_MS + n) for n in range(9000)]
    topic = new_topic().create(partitions=200)
    topic.produce(messages, {"batch.num.messages": "50"})
    for flags in "", "--lateness 1s":
        assert numbers(sh(f"{topic.source} --to end {flags} {LOGGED}").records) == list(range(9000))
        # A share is 330 kB, and all the other partitions hold 300 kB.
        assert max(response_sizes(sh)) > 900_000


def test_scans_that_take_turns_miss_no_partition(sh, lone_broker):
    lone_broker.create_topic("many", 600)
    lone_broker.produce("many", numbered(range(1800), partitions=600))
    records = sh(f"ep-source --brokers {lone_broker.brokers} --topic many --to end").records
    assert numbers(records) == list(range(1800)) and not late(records)


def test_a_first_run_starts_after_what_expires_before_its_first_fetch(sh, lone_broker):
    lone_broker.produce("t", numbered(range(40), partitions=1, padding=100_000))
    lone_broker.fail_requests(FETCH, *[REQUEST_TIMED_OUT] * 6)
    reader = sh.start(f"{source(lone_broker)} --to end {LOGGED}")
    sh.wait_for("log", "Sent FetchRequest")
    lone_broker.produce("t", numbered(range(40, 70), partitions=1, padding=100_000))  # It keeps 5 MiB.
    result = reader.finish()
    first = numbers(result.records)[0]
    assert result.status == 0 and first > 0 and numbers(result.records) == list(range(first, 40))
    assert f"starting at offset {first}, since retention".encode() in sh.read("log")


@pytest.mark.parametrize("env", [{}, NO_SPOOL], ids=["kept", "fetched again"])
def test_a_live_source_of_many_partitions_resumes_in_the_middle_of_its_backlog(sh, new_topic, env):
    """Two in three messages are in one partition. Their times are out of order within each."""
    def batch(first):
        return [Message({"n": n, "pad": "x" * 500}, 7 if n % 3 else n // 3 % 100, EPOCH_MS + n - n % 7 * 1000)
                for n in range(first, first + 8000)]

    topic = new_topic().create(batch(0), 100)
    command = f"{topic.source} --lateness 1h --checkpoint-every 20ms"
    # The pace spreads checkpoints over the backlog, of which the sink then gets only a part.
    for first in 8000, 16000:
        resumed_from = newest_complete(sh)
        pipeline = sh.start(f"{command} --speed 10 | {{ head -n 4000; touch {first}; sleep 100; }}"
                            " | ep-sink -o out.jsonl", CHECKPOINTED | env)
        topic.produce(batch(first), {"batch.num.messages": "50"})
        wait_until(lambda: (sh.folder / str(first)).exists() and newest_complete(sh) > resumed_from + 1)
        pipeline.stop(signal.SIGKILL)
    pipeline = sh.start(f"{command} | tee last | ep-sink -o out.jsonl", CHECKPOINTED | env)
    sh.wait_for("out.jsonl", "\n", 24000)
    pipeline.stop(signal.SIGTERM)
    assert 16000 < sh.read("last").count(b'"pad"') < 24000
    assert sorted(numbers(sh.records("out.jsonl"))) == list(range(24000))
