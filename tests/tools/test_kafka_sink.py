"""ep-sink to a topic, read back by kcat."""

import json
import time

import mock_cluster as mock
import pytest
from conftest import wait_until
from kafka_support import sink
from records import EPOCH_MS

EVENTS = [{"n": n} for n in range(2000)]


def written(cluster):
    return sorted(json.loads(message["payload"])["n"] for message in cluster.consume("t"))


def test_messages_have_keys_headers_and_event_time(sh, cluster):
    lines = (f'{{"id":"é","ts":{EPOCH_MS},"x":12.50,"_ep":1}}\n'
             f'{{"id":42,"ts":{EPOCH_MS + 1}}}\n'
             f'{{"ts":{EPOCH_MS + 2},"x":""}}\n')
    sh(f"""ep-source --time ts | {sink(cluster)} --key id --header x=x --header by='"ep"' """, lines)
    messages = sorted(cluster.consume("t"), key=lambda message: message["ts"])
    assert [message["payload"] for message in messages] == lines.splitlines()
    assert [(message["key"], message["headers"], message["ts"]) for message in messages] == [
        ("é", ["x", "12.50", "by", "ep"], EPOCH_MS),
        ("42", ["x", None, "by", "ep"], EPOCH_MS + 1),
        (None, ["x", "", "by", "ep"], EPOCH_MS + 2),
    ]


def test_timestamp_now(sh, cluster):
    before = time.time()
    sh(f"ep-source --time ts | {sink(cluster)} --timestamp now", [{"ts": "2001-01-01T00:00:00Z"}])
    assert before - 1 <= cluster.consume("t")[0]["ts"] / 1000 <= time.time()


def java_murmur2(data):
    def mix(number):
        return number * 0x5BD1E995 & 0xFFFFFFFF

    whole = len(data) & ~3
    state = 0x9747B28C ^ len(data)
    for i in range(0, whole, 4):
        word = mix(int.from_bytes(data[i:i + 4], "little"))
        state = mix(state) ^ mix(word ^ word >> 24)
    if data[whole:]:
        state = mix(state ^ int.from_bytes(data[whole:], "little"))
    state = mix(state ^ state >> 13)
    return (state ^ state >> 15) & 0x7FFFFFFF


def test_keys_are_partitioned_as_the_java_client_does(sh, cluster):
    sh(f"{sink(cluster)} --key 'CONCAT(\"k-\", CAST(n AS STRING))'", EVENTS[:200])
    messages = cluster.consume("t")
    assert len(messages) == 200
    assert all(message["partition"] == java_murmur2(message["key"].encode()) % 3 for message in messages)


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


def test_an_event_that_cannot_be_a_message_is_rejected(sh, cluster):
    events = [{"n": 1, "k": 1}, {"n": 2, "k": 1, "pad": "x" * 2_000_000}, {"n": 3, "k": "x"}, {"n": 4, "k": 1}]
    result = sh(f"{sink(cluster)} --key 'k + 1'", events, status=3)
    assert "too large" in result.stderr and written(cluster) == [1, 4]


@pytest.mark.parametrize(
    "flags, message",
    [("-o out.jsonl", "-o"), ("--format csv", "--format"), ("--key '\"id\"'", "backtick"), ("-X acks=0", "acks=0")],
)
def test_wrong_usage(sh, cluster, flags, message):
    assert message in sh(f"{sink(cluster)} {flags}", status=2).stderr
