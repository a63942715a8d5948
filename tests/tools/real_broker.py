"""Apache Kafka from scripts/kafka, with Confluent's Python library as its client."""

import os
import socket
import struct
import subprocess

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from conftest import PATIENCE, ROOT, wait_until
from mock_cluster import consume, encoded

# Kafka's numbers for the parts of an ACL.
RESOURCES = {"topic": 2, "group": 3, "cluster": 4, "transactional_id": 5}
OPERATIONS = {"All": 2, "Read": 3, "Write": 4, "Create": 5, "Describe": 8, "DescribeConfigs": 10}
LITERAL, PREFIXED, DENY, ALLOW = 3, 4, 2, 3
CREATE_ACLS, DESCRIBE_ACLS, OFFSET_COMMIT, DELETE_GROUPS = 30, 29, 8, 42


def _string(text):
    return struct.pack(">h", len(text.encode())) + text.encode()


def _request(address, kind, body, version=1):
    """Sends a request, and returns what follows the throttle time in the answer."""
    host, port = address.split(":")
    request = struct.pack(">hhih", kind, version, 0, -1) + body
    with socket.create_connection((host, int(port)), PATIENCE) as connection, connection.makefile("rb") as answer:
        connection.sendall(struct.pack(">i", len(request)) + request)
        return answer.read(int.from_bytes(answer.read(4), "big"))[8:]


class Broker:
    """One broker, or a cluster of `count` whose nodes are numbered from 1.

    `brokers` needs no login, and allows everything. With `secure` there are also `sasl_brokers` and `tls_brokers`, and
    `folder` has the files that scripts/kafka describes.
    """

    def __init__(self, folder, count=1, secure=False, cluster_id=""):
        self.folder, self.count, self._secure, self._cluster_id = folder, count, secure, cluster_id

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        if self._secure:
            self.sasl_brokers = (self.folder / "sasl-address").read_text().strip()
            self.tls_brokers = (self.folder / "tls-address").read_text().strip()
        self._settings = {"bootstrap.servers": self.brokers, "log_level": 0}
        self._admin = AdminClient(self._settings)
        wait_until(lambda: len(self._admin.list_topics(timeout=PATIENCE).brokers) == self.count)
        return self

    def __exit__(self, *_):
        self.kill()

    def commit(self, group, topic, text):
        """Commits offset 0 of partition 0 with that text, which Debian's Python client cannot."""
        body = (_string(group) + struct.pack(">ihqi", -1, 0, -1, 1) + _string(topic) + struct.pack(">iiq", 1, 0, 0) +
                _string(text))
        wait_until(lambda: _request(self.brokers, OFFSET_COMMIT, body, version=3).endswith(b"\0\0"))

    def delete_group(self, group):
        assert _request(self.brokers, DELETE_GROUPS, struct.pack(">i", 1) + _string(group)).endswith(b"\0\0")

    def _script(self, *arguments, stdin=b""):
        env = os.environ | {"EP_KAFKA_DIR": str(self.folder), "EP_KAFKA_CLUSTER_ID": self._cluster_id}
        command = [ROOT / "scripts/kafka", *map(str, arguments)]
        return subprocess.run(command, env=env, check=True, input=stdin, stdout=subprocess.PIPE).stdout

    def start(self, *nodes):
        """Like stop() and kill(), it is for all nodes unless some are named."""
        options = ["--brokers", self.count] + ["--secure"] * self._secure
        self.brokers = self._script("start", *options, *nodes).decode().splitlines()[-1]

    def stop(self, *nodes):
        self._script("stop", *nodes)

    def kill(self, *nodes):
        self._script("kill", *nodes)

    def run(self, tool, *arguments, stdin=b""):
        """Returns the output of one of Kafka's own tools, such as ConsoleProducer or consumer.ConsoleConsumer."""
        return self._script("run", f"org.apache.kafka.tools.{tool}", *arguments, stdin=stdin)

    def login(self, user, mechanism="SCRAM-SHA-512"):
        """The options with which a tool logs in as admin, alice or bob."""
        return (f"--brokers {self.sasl_brokers} -X security.protocol=SASL_SSL -X ssl.ca.location={self.folder}/ca.pem "
                f"-X sasl.mechanism={mechanism} -X sasl.username={user} -X sasl.password={user}-secret")

    def allow(self, user, *operations, **resources):
        """As in allow("alice", "Read", topic="orders", group="ep-*"). Returns once every broker knows."""
        self._add_acls(ALLOW, user, operations, resources)

    def deny(self, user, *operations, **resources):
        self._add_acls(DENY, user, operations, resources)

    def _add_acls(self, permission, user, operations, resources):
        addresses = self.brokers.split(",")
        for kind, name in resources.items():
            for operation in operations:
                acl = (bytes([RESOURCES[kind]]) + _string(name.rstrip("*"))
                       + bytes([PREFIXED if name.endswith("*") else LITERAL]) + _string(f"User:{user}") + _string("*")
                       + bytes([OPERATIONS[operation], permission]))
                # Debian's release of Confluent's library has no ACLs yet.
                answer = _request(addresses[0], CREATE_ACLS, struct.pack(">i", 1) + acl)
                assert answer.startswith(struct.pack(">ih", 1, 0)), answer
                wait_until(lambda: all(b"User:" in _request(address, DESCRIBE_ACLS, acl) for address in addresses))

    def wait_for_replicas(self):
        """Returns once every replica is in sync, as it must be before the next step of a rolling restart."""
        def are_in_sync():
            topics = self._admin.list_topics(timeout=PATIENCE).topics.values()
            return all(len(each.isrs) == len(each.replicas) for topic in topics for each in topic.partitions.values())
        wait_until(are_in_sync)

    def _count_partitions(self, topic):
        found = self._admin.list_topics(timeout=PATIENCE).topics.get(topic)
        return sum(partition.leader >= 0 for partition in found.partitions.values()) if found else 0

    def create_topic(self, topic, partitions=1, settings=None):
        """Messages are kept for ever, unless the settings say otherwise."""
        wanted = NewTopic(topic, partitions, min(self.count, 3), config={"retention.ms": "-1", **(settings or {})})
        self._admin.create_topics([wanted])[topic].result()
        wait_until(lambda: self._count_partitions(topic) == partitions)

    def delete_topic(self, topic):
        self._admin.delete_topics([topic])[topic].result()

    def producer(self, settings=None):
        return Producer(self._settings | {"max.in.flight": 1, "retry.backoff.ms": 10} | (settings or {}))

    def produce(self, topic, messages, producer=None):
        """Returns once the broker has them all."""
        producer = self.producer() if producer is None else producer
        errors, begun = [], set()
        for message in messages:
            producer.produce(topic, encoded(message.value), message.key, message.partition,
                             lambda error, _: errors.append(error), timestamp=message.timestamp,
                             headers=list(message.headers))
            # A new partition may refuse its first batch, which the second would then overtake.
            if message.partition not in begun:
                begun.add(message.partition)
                producer.flush(PATIENCE)
        assert producer.flush(PATIENCE) == 0 and not any(errors), errors

    def consume(self, topic):
        return consume(self.brokers, topic)
