"""ep-run --flink on a real standalone cluster from scripts/flink, with Apache Kafka at both ends."""

import json
import os
import random
import re
import shlex
import signal
import socket
import subprocess
import threading
import time
import urllib.request

import pytest
from conftest import BIN, ROOT, wait_until
from flink_support import (AUCTION_QUERIES, LONG, PARTITIONS, SCHEMA_FILES, SIDES, TO_A_TIME, auction_events,
                           binary_topics, cookbook_pipelines, fill_topic, lines_of, long, part_files, run_locally,
                           with_topics)
from mock_cluster import Message
from real_broker import Broker

# One worker runs them all, so that there is one cluster.
pytestmark = [pytest.mark.xdist_group("flink"),
              pytest.mark.skipif(bool(os.environ.get("EP_SANITIZED")), reason="the simulator runs the same workers")]
PASSWORD = "alice-secret"  # Only the cluster has it.
LATENESS = "10s"  # It covers the producer's delays on a busy machine, and is shorter than an outage.
OVERDUE = "ep-detect 'order not followed by shipment' --type type --key id --within 3s"


class Flink:
    def __init__(self, folder):
        self.folder = folder
        self.home = self.script("home")

    def script(self, *arguments):
        env = os.environ | {"EP_FLINK_DIR": str(self.folder), "EP_KAFKA_PASSWORD": PASSWORD}
        printed = subprocess.check_output([ROOT / "scripts/flink", *arguments], env=env, text=True)
        return printed.strip().rsplit("\n", 1)[-1]

    def start(self):
        self.url = self.script("start")

    def command(self, pipeline, options="", url=None):
        return (f"FLINK_HOME={self.home} JAVA_TOOL_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC' "
                f"ep-run --flink {url or self.url} {options} {shlex.quote(pipeline)}")

    def get(self, path, method="GET"):
        request = urllib.request.Request(self.url + path, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)

    def newest_job(self):
        return max(self.get("/jobs/overview")["jobs"], key=lambda job: job["start-time"])

    def wait_for_checkpoint(self):
        """For one that begins from now on."""
        def newest():
            job = self.newest_job()
            latest = job["state"] == "RUNNING" and self.get(f"/jobs/{job['jid']}/checkpoints")["latest"]["completed"]
            time.sleep(0.2)
            return latest["trigger_timestamp"] / 1000 if latest else 0

        since = time.time()
        wait_until(lambda: self.get("/jobs/overview")["jobs"] and newest() > since)


@pytest.fixture(scope="module")
def flink(tmp_path_factory):
    assert (BIN.parent / "share/ep/ep-flink.jar").exists(), "the build lacked a JDK or Maven: see scripts/packages"
    cluster = Flink(tmp_path_factory.mktemp("flink"))
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.script("stop")


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka"), secure=LONG) as started:
        yield started


@pytest.fixture(scope="module")
def auction_topic(broker):
    return fill_topic(broker, auction_events(30_000))


def results_in(broker, topic):
    """Those that are committed."""
    return sorted(message["payload"] for message in broker.consume(topic))


def check_on_topics(sh, flink, broker, pipeline):
    topic = f"results-{time.time_ns()}"
    broker.create_topic(topic, 2)
    sh(flink.command(f"{pipeline} --brokers {broker.brokers} --topic {topic}", "--checkpoint state"))
    assert results_in(broker, topic) == run_locally(sh, pipeline) != []


@pytest.mark.parametrize("name", [name for name in AUCTION_QUERIES if LONG or name.startswith(("q4", "q5"))])
def test_an_auction_query_gives_the_local_results(sh, flink, broker, auction_topic, name):
    sh.write("sides.csv", SIDES)
    check_on_topics(sh, flink, broker,
                    f"ep-source {auction_topic} {TO_A_TIME} --time dateTime | {AUCTION_QUERIES[name]} | ep-sink")


@long
def test_the_cookbook_gives_the_local_results(sh, flink, broker):
    for pipeline in cookbook_pipelines(sh):
        check_on_topics(sh, flink, broker, with_topics(sh, broker, pipeline))


@long
@pytest.mark.parametrize("schema_file", SCHEMA_FILES)
def test_binary_messages_give_the_local_results(sh, flink, broker, schema_file):
    events = [{"t": 1767225600 + n, "id": n // 3, "type": "shipment" if n % 7 > 3 else "order"} for n in range(3000)]
    for topic in binary_topics(sh, broker, events, schema_file):
        check_on_topics(sh, flink, broker, f"ep-source {topic} {TO_A_TIME} --time t | {OVERDUE} | ep-sink")


def test_a_merge_passes_tombstones_on(sh, flink, broker):
    for topic in "kept", "deleted", "merged":
        broker.create_topic(topic, 1)
    broker.produce("kept", [Message({"n": 1}, 0, 1000, key=b"a")])
    broker.produce("deleted", [Message({"n": 2}, 0, 2000, key=b"b"), Message(None, 0, 3000, key=b"b")])
    inputs = " ".join(f"<(ep-source --brokers {broker.brokers} --topic {t} --to end)" for t in ("kept", "deleted"))
    sh(flink.command(f"ep-merge {inputs} | ep-sink --brokers {broker.brokers} --topic merged", "--checkpoint state"))
    assert [message["payload"] for message in broker.consume("merged") if message["key"] == "b"] == ['{"n":2}', None]


def test_results_come_back_and_a_bad_record_is_kept(sh, flink):
    sh.write("shop.csv", "t,id\n1,a\n2,b\nnever,c\n3,a\n4,d\n")
    result = sh(flink.command("ep-source shop.csv --time t | ep-filter 't < 4' --else rest | "
                              "ep-aggregate --key id 'n=COUNT(*)' | ep-sink --format csv", "--errors errors"))
    assert sh("ep-source rest | ep-sink --time-as t").events == [{"t": "1970-01-01T00:00:04.000Z", "id": "d"}]
    assert lines_of(result.stdout) == ["a,2", "b,1", "id,n"]
    assert [json.loads(line)["record"] for line in part_files(sh, "errors")] == ["never,c"]
    assert "1 rejected record kept in errors" in result.stderr


class Shop(threading.Thread):
    """Sends orders as time goes by. All but every tenth are shipped a second later, to another partition."""

    def __init__(self, broker, topic):
        super().__init__(daemon=True)
        broker.create_topic(topic, PARTITIONS)
        self.producer, self.topic = broker.producer({"enable.idempotence": True}), topic
        self.closing = threading.Event()
        self.orders = 0
        self.start()

    def send(self, type, id, at, partition):
        self.producer.produce(self.topic, json.dumps({"type": type, "id": id, "t": at}), partition=partition)

    def run(self):
        unshipped = []
        while not self.closing.is_set() or unshipped:
            time.sleep(0.02)
            if not self.closing.is_set():
                self.send("order", self.orders, time.time(), self.orders % 2)
                unshipped += [(time.time() + 1, self.orders)] if self.orders % 10 else []
                self.orders += 1
            while unshipped and unshipped[0][0] <= time.time():
                due, id = unshipped.pop(0)
                self.send("shipment", id, due, 2 + id % 2)

    def close(self):
        """Returns the orders that were never shipped."""
        self.closing.set()
        self.join()
        assert self.producer.flush(60) == 0
        return list(range(0, self.orders, 10))


def check_alerts_despite(sh, flink, broker, name, mishap):
    broker.create_topic(f"{name}-alerts")
    shop = Shop(broker, name)
    running = sh.start(flink.command(
        f"ep-source --brokers {broker.brokers} --topic {name} --time t --idle 1s --lateness {LATENESS} "
        f"--checkpoint-every 1s | {OVERDUE} | ep-sink --brokers {broker.brokers} --topic {name}-alerts",
        "--parallelism 4 --checkpoint state"))

    def alerts():
        return sorted(json.loads(result)["contextKey"] for result in results_in(broker, f"{name}-alerts"))

    wait_until(alerts)
    mishap()
    overdue = shop.close()
    wait_until(lambda: overdue[-1] in alerts())
    flink.wait_for_checkpoint()
    stopped = running.stop(signal.SIGINT)
    assert alerts() == overdue
    assert "--savepoint" in stopped.stderr and "late" not in stopped.stderr
    return stopped


def test_a_killed_taskmanager_repeats_no_result_and_fires_no_false_absence(sh, flink, broker):
    def kill():
        for _ in range(3 if LONG else 1):
            time.sleep(random.uniform(0, 2))
            flink.script("kill", random.choice("12"))
            flink.start()
            flink.wait_for_checkpoint()

    assert "the job restarts" in check_alerts_despite(sh, flink, broker, "killed", kill).stderr


@long
def test_an_outage_of_kafka_fires_no_false_absence(sh, flink, broker):
    def interrupt():
        broker.stop()
        time.sleep(15)
        broker.start()
        flink.wait_for_checkpoint()

    check_alerts_despite(sh, flink, broker, "outage", interrupt)


@long
def test_no_absence_fires_in_a_reader_while_the_job_that_writes_its_topic_is_stopped(sh, flink, broker):
    broker.create_topic("chained-copy", 2)
    shop = Shop(broker, "chained")
    copy = f"--brokers {broker.brokers} --topic chained-copy"
    pipeline = (f"ep-source --brokers {broker.brokers} --topic chained --time t --idle 1s --lateness 3s "
                f"--checkpoint-every 500ms | ep-sink {copy}")
    writer = sh.start(flink.command(pipeline, "--parallelism 2 --shards 2 --checkpoint state"))
    wait_until(lambda: broker.consume("chained-copy"))
    for _ in range(5):
        flink.wait_for_checkpoint()
    reader = sh.start(f"ep-source {copy} --idle 1s --lateness 0 | {OVERDUE} | ep-sink")
    resume = re.search(r"--savepoint \S+", writer.stop(signal.SIGINT).stderr)[0]
    time.sleep(5)
    overdue = shop.close()
    writer = sh.start(flink.command(pipeline, f"--parallelism 1 --checkpoint state {resume}"))
    assert [reader.read()["contextKey"] for _ in overdue] == overdue
    writer.stop(signal.SIGINT)
    assert "late" not in reader.stop(signal.SIGTERM).stderr


def test_savepoints_carry_pending_matches_and_open_windows_from_1_task_to_4_to_2(sh, flink, broker):
    broker.create_topic("rescaled", PARTITIONS)
    source = f"ep-source --brokers {broker.brokers} --topic rescaled --time t"
    stages = ("ep-detect 'order followed by shipment' --type type --key id --within 1h --mode event-time | "
              "ep-aggregate --tumble 1d --key 'lot=contextKey % 7' --mode event-time 'n=COUNT(*)' "
              "'ids=SUM(contextKey)'")
    pipeline = (f"{source} --checkpoint-every 500ms | ep-filter \"type <> 'mark'\" --else marks | {stages} | "
                "ep-sink -o counts")
    resume = ""
    for step, parallelism in enumerate([1, 4, 2]):
        # Each step ships the orders of the one before. Its marks move time on, and show that it has been read.
        start = 1767225600 + 1000 * step
        events = [{"type": type, "id": 300 * (step - age) + n, "t": start + n}
                  for n in range(300) for age, type in enumerate(["order", "shipment"])]
        events += [{"type": "mark", "t": start + (200_000 if step == 2 else 290)}] * 2 * PARTITIONS
        broker.produce("rescaled", [Message(event, n % PARTITIONS) for n, event in enumerate(events)])
        options = f"--parallelism {parallelism} --shards 3 --checkpoint state {resume}"
        running = sh.start(flink.command(pipeline, options))
        wait_until(lambda: len(part_files(sh, "marks")) == 2 * PARTITIONS * (step + 1))
        wait_until(lambda: len(part_files(sh, "counts")) == (7 if step == 2 else 0))
        resume = re.search(r"--savepoint \S+", running.stop(signal.SIGINT).stderr)[0]
        if step == 1:
            # A job that is stopped before its tasks run gets a savepoint too.
            earlier = flink.newest_job()["jid"]
            running = sh.start(flink.command(pipeline, f"--parallelism 4 --checkpoint state {resume}"))
            wait_until(lambda: flink.newest_job()["jid"] != earlier)
            resume = re.search(r"--savepoint \S+", running.stop(signal.SIGINT).stderr)[0]
    local = run_locally(sh, f"{source} --to end | ep-filter \"type <> 'mark'\" | {stages} | ep-sink")
    assert part_files(sh, "counts") == local
    assert sum(json.loads(line)["n"] for line in part_files(sh, "counts")) == 600
    if LONG:
        assert resume in sh(flink.command(pipeline, "--checkpoint state"), status=1).stderr
        changed = sh(flink.command(pipeline.replace("1h", "2h"), f"--checkpoint state {resume}"), status=1)
        assert "the savepoint was taken with other" in changed.stderr


@long
def test_a_detached_job_logs_in_with_the_secrets_of_the_cluster_and_shows_none(sh, flink, broker):
    topic = fill_topic(broker, [{"id": 7}]).split()[-1]
    broker.create_topic("copies")
    broker.allow("alice", "Read", topic=topic)
    broker.allow("alice", "Write", topic="copies", transactional_id="ep-*")
    login = broker.login("alice").replace(f" -X sasl.password={PASSWORD}", "")
    pipeline = f"ep-source {login} --topic {topic} | ep-sink {login} --topic copies --key id --header 'of=id + 1'"
    assert "--checkpoint DIR" in sh(flink.command(pipeline, "--detach"), status=1).stderr
    job = sh(flink.command(pipeline, "--detach --parallelism 1 --checkpoint state")).stdout.strip()
    wait_until(lambda: broker.consume("copies"))
    assert f"already running, as job {job}" in sh(flink.command(pipeline, "--checkpoint state"), status=1).stderr
    source = flink.get(f"/jobs/{job}")["vertices"][0]["id"]
    wait_until(lambda: ".ep.0-ep-source.in" in str(flink.get(f"/jobs/{job}/vertices/{source}/metrics")))
    pages = [str(flink.get(f"/jobs/{job}{page}")) for page in ("", "/config", "/plan", "/exceptions")]
    flink.get(f"/jobs/{job}?mode=cancel", method="PATCH")
    [copy] = broker.consume("copies")
    assert (copy["key"], copy["headers"][:2]) == ("7", ["of", "8"])
    assert not any(PASSWORD in text for text in pages + [log.read_text() for log in flink.folder.glob("*.log")])


def test_a_cluster_that_is_out_of_reach_or_lacks_ep_is_explained(sh, flink):
    sh.write("in.jsonl", [{"id": 1}])
    pipeline = "ep-source in.jsonl | ep-sink"
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        assert "check that the JobManager runs" in sh(flink.command(pipeline, url=url), status=1).stderr
    lacking = sh(flink.command(pipeline, url="local"), status=1, env={"EP_RUN": f"{sh.folder}/none"})
    assert "install ep on every TaskManager" in lacking.stderr


@long
def test_an_embedded_cluster_writes_to_a_topic(sh, flink, broker):
    sh.write("in.jsonl", [{"id": 1}])
    broker.create_topic("embedded")
    sh(flink.command(f"ep-source in.jsonl | ep-sink --brokers {broker.brokers} --topic embedded", "--checkpoint state",
                     url="local"))
    assert results_in(broker, "embedded") == ['{"id":1}']


@long
def test_an_embedded_cluster_runs_a_pipeline(sh, flink):
    sh.write("sides.csv", SIDES)
    sh.write("auctions.jsonl", auction_events(50_000))
    pipeline = f"ep-source auctions.jsonl --time dateTime | {AUCTION_QUERIES['q13-side-table']} | ep-sink"
    assert lines_of(sh(flink.command(pipeline, url="local")).stdout) == run_locally(sh, pipeline)
