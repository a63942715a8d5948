"""An Apache Kafka broker from scripts/kafka, with Confluent's Python library as its client."""

import json
import os
import subprocess

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic
from conftest import PATIENCE, ROOT, wait_until


class Broker:
    def __init__(self, folder):
        self._folder = folder

    def __enter__(self):
        self.start()
        self._settings = {"bootstrap.servers": self.brokers, "log_level": 0}
        self._admin = AdminClient(self._settings)
        return self

    def __exit__(self, *_):
        self.stop()

    def _script(self, command):
        env = os.environ | {"EP_KAFKA_DIR": str(self._folder)}
        return subprocess.run([ROOT / "scripts/kafka", command], env=env, check=True, stdout=subprocess.PIPE).stdout

    def start(self):
        self.brokers = self._script("start").decode().splitlines()[-1]

    def stop(self):
        self._script("stop")

    def _count_partitions(self, topic):
        found = self._admin.list_topics(timeout=PATIENCE).topics.get(topic)
        return sum(partition.leader >= 0 for partition in found.partitions.values()) if found else 0

    def create_topic(self, topic, partitions=1, settings=None):
        """Messages are kept for ever, unless the settings say otherwise."""
        wanted = NewTopic(topic, partitions, 1, config={"retention.ms": "-1", **(settings or {})})
        self._admin.create_topics([wanted])[topic].result()
        wait_until(lambda: self._count_partitions(topic) == partitions)

    def delete_topic(self, topic):
        self._admin.delete_topics([topic])[topic].result()

    def producer(self, settings=None):
        return Producer(self._settings | {"max.in.flight": 1, "retry.backoff.ms": 10} | (settings or {}))

    def produce(self, topic, messages, producer=None):
        """Returns once the broker has them all."""
        producer = self.producer() if producer is None else producer
        errors = []
        for message in messages:
            producer.produce(topic, json.dumps(message.value), message.key, message.partition,
                             lambda error, _: errors.append(error), timestamp=message.timestamp)
        assert producer.flush(PATIENCE) == 0 and not any(errors), errors

    def consume(self, topic):
        """Every message, in the JSON of `kcat -J`."""
        command = ["kcat", "-C", "-b", self.brokers, "-t", topic, "-e", "-q", "-J", "-X", "fetch.wait.max.ms=10"]
        return list(map(json.loads, subprocess.check_output(command, timeout=PATIENCE).splitlines()))
