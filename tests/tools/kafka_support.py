"""What the Kafka tests share."""

import time

from conftest import PATIENCE
from mock_cluster import Message

T0 = 1_767_258_000_000  # 2026-01-01T09:00:00Z


def source(cluster):
    return f"ep-source --brokers {cluster.brokers} --topic t"


def sink(cluster, topic="t"):
    return f"ep-sink --brokers {cluster.brokers} --topic {topic}"


def numbered(numbers, partitions=3, padding=0):
    """Message n is stamped n milliseconds after T0."""
    return [Message({"n": n, "pad": "x" * padding}, n % partitions, T0 + n) for n in numbers]


def numbers(result):
    return [record["n"] for record in result.records if "n" in record]


def kind(record):
    return record["_ep"].get("control", "event")


def read_until(process, wanted):
    """The records up to the first of that kind."""
    records = []
    while not records or kind(records[-1]) != wanted:
        records.append(process.read())
        assert records[-1] is not None, process.finish().stderr
    return records


def read_for(process, seconds):
    records = []
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and (record := process.read(deadline - time.monotonic())) is not None:
        records.append(record)
    return records


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
