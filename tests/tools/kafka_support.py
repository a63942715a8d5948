"""What the Kafka tests share."""

import ssl
import subprocess

import pytest
from mock_cluster import Message
from records import EPOCH_MS

NO_SPOOL = {"TMPDIR": "missing"}  # The source then fetches a backlog a second time, as it reads it.


def source(cluster):
    return f"ep-source --brokers {cluster.brokers} --topic t"


def sink(cluster, topic="t"):
    return f"ep-sink --brokers {cluster.brokers} --topic {topic}"


def numbered(numbers, partitions=3, padding=0):
    """Message n is stamped n milliseconds after EPOCH_MS."""
    return [Message({"n": n, "pad": "x" * padding}, n % partitions, EPOCH_MS + n) for n in numbers]


@pytest.fixture(name="topic")
def three_partition_topic(new_topic):
    """In a file that imports this, `topic` exists already."""
    return new_topic().create(partitions=3)


@pytest.fixture(name="read")
def read_messages(sh, lone_broker):
    """Adds messages or payloads to a topic, and reads all of it with these flags."""
    def run(flags, *messages, status=0, env=None):
        lone_broker.produce("t", [m if isinstance(m, Message) else Message(m) for m in messages])
        command = f"{source(lone_broker)} --to end {flags} | ep-transform --drop event_time | ep-sink"
        return sh(command, status=status, env=env)

    return run


def make_certificate(folder, name, alternative_name="IP:127.0.0.1"):
    """Writes the self-signed NAME.pem, and returns a server's context for it."""
    host = alternative_name.partition(":")[2]
    command = (f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={host} "
               f"-addext subjectAltName={alternative_name} -keyout {name}.key -out {name}.pem")
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / f"{name}.pem", folder / f"{name}.key")
    return context
