"""What the tests with a simulated and with a real Flink share: their pipelines, and the local run to compare with."""

import json
import os
import re
import shlex
import struct
import sys
import uuid

import pytest
from avro_support import encode, framed, record
from conftest import ROOT
from mock_cluster import Message
from mock_registry import Registry
from test_manual import examples

sys.path.append(str(ROOT / "scripts"))
from benchmark import auction_site, auctions  # noqa: E402

LONG = bool(os.environ.get("EP_LONG"))
long = pytest.mark.skipif(not LONG, reason="only in scripts/test --long")
AUCTION_QUERIES = {query.name.replace(" ", "-"): query.ep for query in auctions.QUERIES}
SIDES = "key,label\n" + "".join(f"{n},side-{n}\n" for n in range(10_000))
PARTITIONS = 6
SCHEMA_FILES = ["shop.avsc", "shop.proto"]
TO_A_TIME = "--to 1h"  # Unlike --to end, it lets several tasks read a topic.
NOT_ON_FLINK = r"ep-(throttle|batch|tap|backpressure)|--(follow|speed|describe|explain|trace|checkpoint)\b"


def auction_events(count):
    return [json.loads(line) for line in auction_site.lines(count)]


def fill_topic(broker, events):
    """Makes a topic that no key of any pipeline divides. Returns the options that read it."""
    topic = f"t-{uuid.uuid4()}"
    broker.create_topic(topic, PARTITIONS)
    # Many messages share a timestamp, so the order of a local run turns on partitions and offsets too.
    broker.produce(topic, [Message(event, n % PARTITIONS, 1 + n // 20) for n, event in enumerate(events)])
    return f"--brokers {broker.brokers} --topic {topic}"


def binary_topics(sh, broker, events, schema_file):
    """Gives the options that read the t, id and type of the events, by a schema file and then by a registry."""
    avro = record("Event", t="long", id="long", type="string")
    protobuf = 'syntax = "proto3"; message Event { sfixed64 t = 1; sfixed64 id = 2; string type = 3; }'
    with Registry() as registry:
        if schema_file.endswith(".avsc"):
            sh.write(schema_file, json.dumps(avro))
            registry.add("/schemas/ids/1", avro)
            bodies = [encode(avro, {name: event[name] for name in ("t", "id", "type")}) for event in events]
            indexes = b""
        else:
            sh.write(schema_file, protobuf)
            registry.add_protobuf("/schemas/ids/1", protobuf)
            bodies = [struct.pack("<BqBqBB", 0x09, event["t"], 0x11, event["id"], 0x1a, len(event["type"]))
                      + event["type"].encode() for event in events]
            indexes = b"\0"
        yield f"{fill_topic(broker, bodies)} --schema {schema_file}"
        yield f"{fill_topic(broker, [framed(1, indexes + body) for body in bodies])} --registry {registry.url}"


def lines_of(text):
    """Only the order between keys may differ."""
    return sorted(text.splitlines())


def run_locally(sh, pipeline, status=0):
    return lines_of(sh(f"ep-run {shlex.quote(pipeline)}", status=status).stdout)


def part_files(sh, folder):
    lines = lines_of("".join(part.read_text() for part in (sh.folder / folder).glob("part-*.jsonl")))
    return [line for line in lines if not line.startswith('{"_ep":{"control"')]


def cookbook_pipelines(sh):
    """Runs the cookbook's commands in turn, and gives those that are pipelines of tools that Flink runs."""
    for command, _ in examples(ROOT / "man/ep-cookbook.7.md"):
        pipeline = command.strip()
        is_ours = sh(f"ep-run --explain {shlex.quote(pipeline)}", status=None).status == 0
        if is_ours and re.search(r"\|\s*ep-sink$", pipeline) and not re.search(NOT_ON_FLINK, pipeline):
            yield pipeline
        else:
            sh(command, status=None)


def with_topics(sh, broker, pipeline):
    """Moves the events of each source to a topic."""
    def replace(source):
        stream = sh(source[0], status=None).records
        events = [record for record in stream if "control" not in record.get("_ep", {})]
        if not all("time" in event.get("_ep", {}) for event in events):
            return source[0]
        topic = fill_topic(broker, [{"_t": event.pop("_ep")["time"], **event} for event in events])
        name = re.search(r" --name \S+|$", source[0])[0]
        return f"ep-source {topic} {TO_A_TIME} --time _t --drop _t{name} "

    return re.sub(r"""ep-source(?:[^|)'"]|'[^']*'|"[^"]*")*""", replace, pipeline)
