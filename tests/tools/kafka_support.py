"""What the Kafka tests share."""

import socket
import time

import pytest
from conftest import PATIENCE
from mock_cluster import Message, MockCluster

T0 = 1_767_258_000_000  # 2026-01-01T09:00:00Z


@pytest.fixture
def cluster():
    """Topic t has three partitions, each on a broker of its own."""
    with MockCluster(3) as started:
        started.create_topic("t", 3)
        yield started


@pytest.fixture
def lone_broker():
    """Topic t has three partitions, all on one broker."""
    with MockCluster(1) as started:
        started.create_topic("t", 3)
        yield started


@pytest.fixture
def silent_address():
    """Takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture
def refusing_address():
    """Bound, so that nothing else can have it, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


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
