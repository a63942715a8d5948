"""A pipeline that reads the results of another waits for that one's event time."""

import shlex
import signal
import time
from datetime import datetime

import pytest
from conftest import CHECKPOINTED, wait_until
from mock_cluster import Message
from records import kind, late

QUICK = "--idle 100ms --lateness 500ms --checkpoint-every 200ms"
UNSHIPPED = "ep-detect 'order not followed by shipment' --type type --key id --within 3s"
HOUR = 3600


@pytest.fixture
def topic(new_topic):
    return new_topic().create()


def seconds(record):
    return datetime.fromisoformat(record["_ep"]["time"]).timestamp()


def reaches(reader, moment):
    while seconds(reader.next("idle")) < moment:
        pass


def last_time(records):
    return max(seconds(record) for record in records if kind(record) in ("watermark", "idle"))


def leave_receipt(topic, name, moment, watermark=None):
    """What a live sink leaves behind that last ran at that moment."""
    text = f"0 0 0 {int((watermark or moment) * 1000)} {int(moment * 1000)}"
    topic.committed()  # Has the broker make its log of offsets.
    topic.broker.commit(f"ep-sink-{topic.name}-{name}", topic.name, text)


def stamped(payload, moment):
    return Message(payload, 0, int(moment * 1000))


@pytest.mark.parametrize("runner, stop", [("bash -c", signal.SIGKILL), ("ep-run", signal.SIGTERM)])
def test_no_absence_fires_while_the_writer_is_down(sh, new_topic, runner, stop):
    shop, copy = new_topic().create(), new_topic().create(partitions=2)
    writer_line = f"{runner} " + shlex.quote(f"{shop.source} {QUICK} --group g{shop.name} | {copy.sink} --key id")
    writer = sh.start(writer_line)
    shop.produce([Message({"type": "order", "id": 0})])
    wait_until(copy.events)
    reader = sh.start(f"{copy.source} --idle 100ms --lateness 0 | tee seen | {UNSHIPPED}")
    assert reader.next("event")["contextKey"] == 0

    now = time.time()
    shop.produce([stamped({"type": "order", "id": n}, now) for n in (1, 2)])
    sh.wait_for("seen", '"order"', 3)
    writer.stop(stop)
    shop.produce([stamped({"type": "shipment", "id": 1}, now + 2.999)])
    time.sleep(5)
    sh.start(writer_line)
    assert reader.next("event")["contextKey"] == 2
    assert reader.stop(signal.SIGTERM).events == [] and not late(sh.records("seen"))


def test_the_results_of_a_long_session_are_not_late(sh, new_topic):
    clicks, visits = new_topic().create(), new_topic().create()
    sh.start(f"{clicks.source} --idle 100ms --lateness 3s --checkpoint-every 200ms | "
             f"ep-aggregate --session 1s --key user 'n=COUNT(*)' | {visits.sink}", CHECKPOINTED)
    clicks.produce([Message({"user": 0})])
    wait_until(visits.events)
    reader = sh.start(f"{visits.source} --idle 100ms --lateness 0")
    records = reader.read_events(1) + reader.read_until("idle")
    clicks.produce([Message({"user": 1})])
    assert not late(records + reader.read_events(1))


@pytest.mark.parametrize("length", [1, 2])
def test_pipelines_in_a_circle_do_not_wait_for_each_other(sh, new_topic, length):
    topics = [new_topic().create() for _ in range(length)]
    lines = [f"{source.source} {QUICK} | tee seen{n} | ep-filter 'n < 3' | ep-transform 'n=n+1' | {sink.sink}"
             for n, (source, sink) in enumerate(zip(topics, topics[1:] + topics))]
    topics[0].produce([Message({"n": 0})])
    for _ in range(2):  # The second finds the receipts at its start.
        pipelines = [sh.start(line, {"EP_CHECKPOINT": f"state{n}"}) for n, line in enumerate(lines)]
        wait_until(lambda: sum(len(topic.events()) for topic in topics) == 4)
        sh.wait_for("seen0", time.strftime('"time":"%Y-%m-%dT%H:%M:%S', time.gmtime(time.time() + 2)))
        for pipeline in pipelines:
            pipeline.stop(signal.SIGTERM)


@pytest.mark.parametrize("feed", ["ep-source --brokers BROKERS --topic TOPIC --to {soon}", "ep-source in --follow"])
def test_a_writer_that_has_finished_or_has_no_times_holds_nothing(sh, new_topic, feed):
    shop, copy = new_topic().create([Message({"n": 1})]), new_topic().create()
    sh.write("in", [{"n": 1}])
    feed = feed.replace("BROKERS", shop.broker.brokers).replace("TOPIC", shop.name).format(soon=int(time.time()) + 3)
    writer = sh.start(f"{feed} | {copy.sink}", CHECKPOINTED)
    wait_until(copy.events)
    assert (writer.finish() if "--to" in feed else writer.stop(signal.SIGTERM)).stderr.count("ep-sink") == 0
    reaches(sh.start(f"{copy.source} --idle 100ms --lateness 0"), time.time())


@pytest.mark.parametrize("line", ["| ep-filter 'n > 1'", "--time n | ep-aggregate 'n=COUNT(*)'"])
def test_a_writer_without_a_watermark_holds_nothing(sh, topic, line):
    sh.write("in", [{"n": 1}])
    writer = sh.start(f"ep-source in --follow {QUICK} {line} | {topic.sink}", CHECKPOINTED)
    time.sleep(3)
    writer.stop(signal.SIGTERM)
    reaches(sh.start(f"{topic.source} --idle 100ms --lateness 0"), time.time())


def test_a_new_writer_is_waited_for_until_its_first_watermark(sh, new_topic):
    shop, copy = new_topic().create(), new_topic().create()
    sh.start(f"{shop.source} --idle 1h --checkpoint-every 200ms | tee seen | {copy.sink}", CHECKPOINTED)
    sh.wait_for("seen", '"checkpoint"')
    time.sleep(1)
    reader = sh.start(f"{copy.source} --idle 100ms")
    assert reader.next("idle")["_ep"]["time"].startswith("0001")
    assert "held back" not in reader.stop(signal.SIGTERM).stderr


def test_a_result_without_a_time_does_not_release_the_readers(sh, new_topic):
    shop, copy = new_topic().create([Message({"n": 0})]), new_topic().create()
    drop_time = """sed -u '/"n": *0/s/"time":"[^"]*",//'"""
    writer = sh.start(f"{shop.source} {QUICK} | {drop_time} | tee seen | {copy.sink}", CHECKPOINTED)
    sh.wait_for("seen", '"idle"', 20)
    writer.stop(signal.SIGKILL)
    stopped = time.time()
    assert "time" not in next(record for record in sh.records("seen") if kind(record) == "event")["_ep"]
    reader = sh.start(f"{copy.source} --idle 100ms --lateness 0")
    assert last_time(reader.read_until("idle") + reader.read_for(2)) < stopped


def test_a_writer_that_is_gone_is_named_until_its_group_is_deleted(sh, topic):
    stopped = int(time.time()) - HOUR
    leave_receipt(topic, "a", stopped)
    reader = sh.start(f"{topic.source} --idle 100ms 2>errors")
    assert last_time(reader.read_until("idle") + reader.read_for(1)) == stopped
    group = f"ep-sink-{topic.name}-a"
    sh.wait_for("errors", f"delete the consumer group {group}")
    topic.broker.delete_group(group)
    reaches(reader, stopped + HOUR - 60)
    sh.wait_for("errors", "no longer holds time back")


@pytest.mark.parametrize("sign", ["message", "receipt"])
def test_a_writer_counts_as_retired_once_the_topic_has_gone_on_without_it(sh, topic, sign):
    stopped = int(time.time()) - HOUR

    def show_life(moment):
        if sign == "message":
            topic.produce([stamped({}, moment)])
        else:
            leave_receipt(topic, "b", moment, watermark=stopped + HOUR)

    leave_receipt(topic, "a", stopped)
    show_life(stopped + 290)
    reader = sh.start(f"{topic.source} --idle 100ms")
    assert last_time(reader.read_until("idle") + reader.read_for(1)) == stopped
    show_life(stopped + 310)
    reaches(reader, stopped + 1)


@pytest.mark.parametrize("lag, least, most", [("10m", HOUR - 600, HOUR - 400), ("0", HOUR - 60, 2 * HOUR)])
def test_the_wait_for_a_writer_can_be_bounded(sh, topic, lag, least, most):
    stopped = int(time.time()) - HOUR
    leave_receipt(topic, "a", stopped)
    reader = sh.start(f"{topic.source} --idle 100ms --max-writer-lag {lag}")
    assert least <= seconds(reader.next("idle")) - stopped <= most


@pytest.mark.parametrize("flags", ["", "--group {name}"])
def test_a_finite_read_stops_time_where_the_writer_is(sh, new_topic, flags):
    stopped = int(time.time()) - HOUR
    orders = new_topic().create([stamped({"type": "order", "id": n}, stopped + n) for n in (-10, -1, 600)])
    shipments = new_topic().create()
    leave_receipt(shipments, "a", stopped)
    result = sh(f"{orders.source} --topic {shipments.name} --to end {flags.format(name=orders.group)} | {UNSHIPPED} | "
                "ep-sink")
    assert [alert["contextKey"] for alert in result.events] == [-10]
    assert f"time is held back by topic {shipments.name}" in result.stderr
