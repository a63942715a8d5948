"""With checkpoints, a reader of committed messages sees each result once."""

import os
import random
import shutil
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import mock_cluster as mock
import pytest
from checkpoints import newest_complete, saved_by_sinks, wait_for_checkpoint
from confluent_kafka import Consumer
from conftest import CHECKPOINTED, wait_until
from kafka_support import numbered, sink, source
from mock_cluster import Message
from records import EPOCH_MS, numbers

KILLS = 300 if os.environ.get("EP_LONG") else 12
OFTEN = "--checkpoint-every 20ms"


@pytest.fixture
def out(new_topic):
    return new_topic().create()


def wait_for_numbers(topic, wanted):
    wait_until(lambda: len(topic.messages()) >= len(wanted))
    assert numbers(topic.events()) == wanted


@contextmanager
def suspended(broker):
    pid = int((broker.folder / "1/pid").read_text())
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def tools_of(pipeline):
    return Path(f"/proc/{pipeline.popen.pid}/task/{pipeline.popen.pid}/children").read_text().split()


def shop(ids):
    """An order each second, of which two in three are shipped."""
    events = [{"type": type, "id": n, "at": EPOCH_MS + 1000 * n + delay}
              for n in ids for type, delay in (("order", 0), ("shipment", 500)) if type == "order" or n % 3]
    return [Message(event, event["id"] % 2, event["at"]) for event in events]


def test_kills_of_any_tool_and_of_the_broker_leave_the_output_of_an_undisturbed_run(sh, broker, topic, new_topic):
    rng = random.Random(1)
    alerts = new_topic().create(partitions=2)
    topic.create(partitions=2)
    work = ("ep-detect 'order not followed by shipment' --type type --key id --within 5s |"
            " ep-transform --keep contextKey --keep patternMatchTime")
    command = f"{topic.source} --time at --lateness 0 --idle 1h {OFTEN} | {work} | {alerts.sink} --key contextKey"
    producer, ids, pipeline = broker.producer(), 0, None

    def feed_for(seconds):
        nonlocal ids
        until = time.monotonic() + seconds
        while time.monotonic() < until:
            topic.produce(shop(range(ids, ids := ids + 6)), producer=producer)

    for kill in range(KILLS):
        if pipeline is None:
            pipeline = sh.start(command, CHECKPOINTED)
        # Most kills fall among transactions, and the others on the way there. A pipeline that starts needs its broker.
        kills_broker = kill % 30 == 6
        if rng.random() < 0.8 or kills_broker:
            before = newest_complete(sh)
            wait_until(lambda: newest_complete(sh) > before + 2 or pipeline.popen.poll() is not None)
        feed_for(rng.uniform(0.02, 0.3))
        assert pipeline.popen.poll() is None, pipeline.finish().stderr
        if kills_broker:
            broker.kill()
            broker.start()
            continue
        os.kill(int(rng.choice(tools_of(pipeline) or [pipeline.popen.pid])), signal.SIGKILL)
        time.sleep(rng.uniform(0, 0.1))
        assert "may be repeated" not in pipeline.stop(signal.SIGKILL).stderr
        pipeline = None

    topic.produce([Message({"at": EPOCH_MS + 1000 * (ids + 60)}, partition) for partition in range(2)])
    undisturbed = new_topic().create(partitions=2)
    sh(f"{topic.source} --time at --to end | {work} | {undisturbed.sink} --key contextKey")
    wanted = undisturbed.messages()
    assert len(wanted) == ids // 3
    pipeline = sh.start(f"trap : TERM; {command}", CHECKPOINTED)
    wait_until(lambda: len(alerts.messages()) >= len(wanted))
    pipeline.stop(signal.SIGTERM)
    assert alerts.messages() == wanted


def test_a_complete_checkpoint_is_delivered_by_the_next_run_and_only_then_committed(sh, lone_broker, broker, out):
    command = f"{source(lone_broker)} --group g {OFTEN} | ep-transform 'chance=RAND()' | tee stream | {out.sink}"
    lone_broker.produce("t", numbered([0]))
    pipeline = sh.start(command, CHECKPOINTED)
    wait_until(lambda: lone_broker.committed("g", "t", 1) == [1])
    with suspended(broker):
        lone_broker.produce("t", numbered([3]))
        sh.wait_for("stream", '"n":3')
        time.sleep(2.5)
        assert lone_broker.committed("g", "t", 1) == [1]
        pipeline.stop(signal.SIGKILL)
    sh.start(command, CHECKPOINTED)
    wait_until(lambda: lone_broker.committed("g", "t", 1) == [2])
    wait_for_numbers(out, [0, 3])


def test_the_brokers_receipt_settles_a_transaction_that_the_sink_did_not_live_to_note(sh, out):
    sh.write("in", [{"n": n, "pad": "x" * 1000} for n in range(2000)])
    for _ in range(2):
        assert "repeated" not in sh(f"ep-source in | {out.sink}", env=CHECKPOINTED).stderr
        [note] = sh.folder.glob("state/ep-sink-*/delivered")
        note.write_text("0")
    assert numbers(out.events()) == list(range(2000))
    sh(f"ep-source in | {out.sink} --delivery at-least-once", env=CHECKPOINTED)
    assert numbers(out.events()) == list(range(2000))


def test_at_least_once_takes_over_what_a_transaction_left_undelivered(sh, cluster):
    sh.write("in", [{"n": n} for n in range(5)])
    cluster.fail_requests(mock.PRODUCE, *[mock.TOPIC_AUTHORIZATION_FAILED] * 4)
    command = f"ep-source in | {sink(cluster)} --key 'n - n'"
    assert "authorization failed" in sh(command, status=1, env=CHECKPOINTED).stderr
    assert cluster.consume("t") == []
    for _ in range(2):
        sh(f"{command} --delivery at-least-once", env=CHECKPOINTED)
        assert [message["payload"] for message in cluster.consume("t")] == [f'{{"n":{n}}}' for n in range(5)]


def test_a_transaction_that_times_out_is_sent_again(sh, broker, out):
    sh.write("in", "")
    command = f"ep-source in --follow {OFTEN} | {out.sink} -X transaction.timeout.ms=1100 2> errors"
    sh.start(command, CHECKPOINTED)
    with open(sh.folder / "in", "a", buffering=1) as log:
        print('{"n":0}', file=log)
        wait_for_numbers(out, [0])
        with suspended(broker):
            print('{"n":1}', file=log)
            sh.wait_for("errors", "cannot reach")
        print('{"n":2}', file=log)
    wait_for_numbers(out, [0, 1, 2])


@pytest.mark.parametrize("is_copied", [False, True], ids=["empty directory", "copied directory"])
def test_a_second_copy_fences_the_first(sh, topic, out, is_copied):
    topic.create(numbered([0], 1))
    command = f"{topic.source} --group {topic.group} {OFTEN} | {out.sink}"
    first = sh.start(command, CHECKPOINTED)
    wait_until(lambda: topic.committed() == [1])
    first.signal(signal.SIGSTOP)
    if is_copied:
        shutil.copytree(sh.folder / "state", sh.folder / "other")
    sh.start(command, {"EP_CHECKPOINT": "other"})
    topic.produce(numbered([1], 1))
    wait_for_numbers(out, [0, 1])
    first.signal(signal.SIGCONT)
    result = first.finish()
    assert result.status == 1 and "fenced: another copy" in result.stderr
    assert "fenced: another copy" in sh(command, status=1, env=CHECKPOINTED).stderr
    topic.produce(numbered([2], 1))
    wait_for_numbers(out, [0, 1, 2])


@pytest.mark.parametrize("variable", ["XDG_STATE_HOME", "EP_CHECKPOINT"])
def test_a_copy_without_the_checkpoints_repeats_nothing_if_no_tool_has_state(sh, broker, topic, out, variable):
    """The copies take over from one that runs and from one that was killed, and differ in what they may."""
    topic.create()
    written, copies = [], []

    def write_until_delivered_from(folder):
        topic.produce(numbered([len(written)], 1))
        written.append(len(written))
        return any(note.read_text().endswith("offsets") for note in folder.glob("**/delivered"))

    for copy in range(4):
        brokers, folder = ",".join([broker.brokers] * (copy + 1)), sh.folder / f"state{copy}"
        copies.append(sh.start(f"ep-source --brokers {brokers} --topic {topic.name} --group {topic.group} {OFTEN} |"
                               f" ep-filter 'n >= -{copy}' --errors bad{copy} | {out.sink}", {variable: str(folder)}))
        wait_until(lambda: write_until_delivered_from(folder))
        if copy == 1:
            copies[copy].stop(signal.SIGKILL)
    wait_until(lambda: topic.committed() == [len(written)])
    assert numbers(out.events()) == written
    assert all("fenced: another copy" in copies[copy].finish().stderr for copy in (0, 2))


def test_copies_that_start_together_on_a_new_group_deliver_once(sh, topic, out):
    topic.create(numbered(range(50), 1))
    command = f"{topic.source} --group {topic.group} --to end | {out.sink}"
    for copy in [sh.start(command, {"XDG_STATE_HOME": str(sh.folder / name)}) for name in "ab"]:
        copy.finish()
    sh(command)
    assert numbers(out.events()) == list(range(50))


def test_a_sink_leaves_the_offsets_alone_once_a_consumer_has_joined_the_group(sh, broker, topic, out):
    topic.create(numbered([0], 1))
    sh.start(f"{topic.source} --group {topic.group} {OFTEN} 2> errors | {out.sink}")
    wait_until(lambda: topic.committed() == [1])
    member = Consumer({"bootstrap.servers": broker.brokers, "group.id": topic.group, "enable.auto.commit": False})
    member.subscribe([topic.name])
    wait_until(lambda: member.poll(0.1) is None and member.assignment())
    topic.produce(numbered([1], 1))
    wait_for_numbers(out, [0, 1])
    sh.wait_for("errors", "other consumers have joined")
    assert topic.committed() == [1]
    member.close()
    wait_until(lambda: topic.committed() == [2])


def test_pipelines_that_differ_only_in_a_filter_or_in_their_folder_do_not_fence_each_other(sh, topic, out):
    topic.create()
    commands = [f"{topic.source} {OFTEN} | ep-filter 'n = {n}'" for n in (0, 1)]
    for name in "ab":
        sh(f"mkdir {name}; touch {name}/log")
        commands.append(f"cd {name}; ep-source log --follow {OFTEN}")
    for index, command in enumerate(commands):
        sh.start(f"{command} | {out.sink}", {"EP_CHECKPOINT": str(sh.folder / f"state{index}")})
    wait_until(lambda: len(list(sh.folder.glob("state*/ep-sink-*/delivered"))) == 4)
    topic.produce(numbered([0, 1], 1))
    sh("""echo '{"n":2}' >> a/log; echo '{"n":3}' >> b/log""")
    wait_until(lambda: sorted(numbers(out.events())) == [0, 1, 2, 3])


def test_branches_of_different_lengths_both_deliver_their_last_results(sh, out, new_topic):
    batches = new_topic().create()
    sh.write("in", [{"n": n} for n in range(3)])
    command = (f"mkfifo side$$; {out.sink} side$$ & "
               f"ep-source in | tee side$$ | ep-batch --count 10 | {batches.sink} && wait $!")
    for _ in range(2):
        sh(command, env=CHECKPOINTED)
        assert numbers(out.events()) == [0, 1, 2] and len(batches.messages()) == 1


def test_a_sink_that_has_gone_is_named_instead_of_holding_results_back_for_ever(sh, out):
    sh.write("in", [{"n": 0}])
    first = sh.start(f"ep-source in --follow {OFTEN} | tee >(ep-sink -o copy) | {out.sink}", CHECKPOINTED)
    wait_for_numbers(out, [0])
    sh.wait_for("copy", "\n")
    wait_for_checkpoint(sh)
    first.stop(signal.SIGKILL)
    sh("""echo '{"n":1}' >> in""")
    result = sh(f"ep-source in --follow {OFTEN} | {out.sink}", status=1, env=CHECKPOINTED)
    assert "results are held back" in result.stderr and "state/ep-sink-" in result.stderr


def test_delivered_messages_leave_the_directory(sh, topic, out):
    topic.create(numbered(range(3000), 1, padding=1000))
    sh.start(f"{topic.source} {OFTEN} | {out.sink}", CHECKPOINTED)
    wait_for_numbers(out, list(range(3000)))
    before = max(saved_by_sinks(sh))
    wait_until(lambda: newest_complete(sh) > before + 5)
    assert sum(path.stat().st_size for path in sh.folder.glob("state/ep-sink-*/*.log")) == 0


def test_what_the_brokers_would_refuse_never_gets_into_a_checkpoint(sh, topic):
    topic.create(settings={"max.message.bytes": "2000", "cleanup.policy": "compact"})
    sh.write("in", [{"n": n, "pad": "x" * (5000 if n == 50 else 100)} for n in range(100)])
    assert "needs a key" in sh(f"ep-source in | {topic.sink}", status=1, env={"EP_CHECKPOINT": "other"}).stderr
    assert "too large" in sh(f"ep-source in | {topic.sink} --key n", status=1, env=CHECKPOINTED).stderr
    sh(f"ep-source in | ep-filter 'n <> 50' | {topic.sink} --key n", env=CHECKPOINTED)
    assert numbers(topic.events()) == [n for n in range(100) if n != 50]


def test_events_that_no_checkpoint_covers_fail_the_run(sh, out):
    sh.write("in", [{"n": 0}])
    result = sh(f"""ep-source in | grep -v '"checkpoint"' | {out.sink}""", status=1, env=CHECKPOINTED)
    assert "no checkpoint covers" in result.stderr and out.messages() == []


def test_settings_that_rule_transactions_out_win_over_the_default_but_not_over_the_flag(sh, out):
    sh.write("in", [{"n": 0}])
    command = f"ep-source in | {out.sink} -X acks=1"
    assert "acks=1 rules out" in sh(f"{command} --delivery exactly-once", status=2, env=CHECKPOINTED).stderr
    assert "going on with --delivery at-least-once" in sh(command, env=CHECKPOINTED).stderr
    assert "needs checkpoints" in sh(f"ep-source in | {out.sink} --delivery exactly-once", status=1).stderr
    assert numbers(out.events()) == [0]


def test_a_changed_sink_does_not_replace_one_that_holds_results(sh, topic, cluster):
    topic.create(numbered(range(3), 1))
    command = f"{topic.source} --group {topic.group} --to end | {sink(cluster)} --key 'n - n'"
    cluster.fail_requests(mock.PRODUCE, *[mock.TOPIC_AUTHORIZATION_FAILED] * 4)
    sh(command, status=1)
    changed = f"{topic.source} --group {topic.group} --to end | {sink(cluster)} --key '0 * n'"
    assert "Run it once more as it was" in sh(changed, status=1).stderr and topic.committed() == [None]
    sh(command)
    topic.produce(numbered([3], 1))
    sh(changed)
    assert [message["payload"][:6] for message in cluster.consume("t")] == [f'{{"n":{n}' for n in range(4)]
