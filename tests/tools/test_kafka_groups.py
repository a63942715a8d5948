"""A pipeline whose source commits to a group gets checkpoints without asking: see ep-recovery(7)."""

import re
import shutil
import signal
import time
from dataclasses import replace

import pytest
from confluent_kafka import Consumer, TopicPartition
from conftest import wait_until
from kafka_support import numbered
from mock_cluster import Message, restoring_offset
from records import EPOCH_MS, numbers, stamp

pytestmark = pytest.mark.xdist_group("broker")

DETECT = "ep-detect 'order followed by shipment' --type type --key id --within 1h"
ABSENCE = "ep-detect 'order not followed by shipment' --type type --key id --within 1m"
ELSEWHERE = "XDG_STATE_HOME=$PWD/elsewhere; "


@pytest.fixture(autouse=True)
def three_partitions(topic):
    topic.create(partitions=3)


def committed(topic):
    return sum(offset or 0 for offset in topic.committed())


def live(topic):
    return f"{topic.source} --group {topic.group} --lateness 0 --idle 100ms --checkpoint-every 50ms"


def finite(topic, to="end"):
    return f"{topic.source} --group {topic.group} --to {to}"


def just_now(type, partition=0):
    return Message({"type": type, "id": 1}, partition, int(1000 * time.time()))


def at(second, type, id=1):
    return Message({"type": type, "id": id}, 0, EPOCH_MS + 1000 * second)


def keys(result):
    return [event["contextKey"] for event in result.events]


def leave_an_order_pending(sh, topic, command, stop=signal.SIGKILL):
    topic.produce([just_now("order")])
    run = sh.start(f"trap : TERM; {command}")
    wait_until(lambda: committed(topic) == 1)
    assert "warning" not in run.stop(stop).stderr


@pytest.mark.parametrize("stop, rest", [
    (signal.SIGKILL, f"{DETECT} | ep-sink -o out"), (signal.SIGTERM, f"cat | {DETECT} | ep-sink -o out"),
    (signal.SIGKILL, f"{DETECT} | ep-tap | cat > out"), (signal.SIGTERM, f"{DETECT} > out"),
    (signal.SIGKILL, f"cat | {DETECT} | cat > out")])
def test_a_pending_match_survives_a_restart(sh, topic, stop, rest):
    command = f"{live(topic)} | {rest}"
    leave_an_order_pending(sh, topic, command, stop)
    topic.produce([just_now("shipment")])
    run = sh.start(command)
    sh.wait_for("out", '"contextKey":1')
    run.stop(signal.SIGKILL)
    assert sh("find .state -perm /077").stdout == ""


@pytest.mark.parametrize("end", ["ep-sink -o out", "cat > out"])
def test_an_event_in_the_buffer_of_another_program_survives_a_restart(sh, topic, end):
    command = f"{topic.source} --group {topic.group} --lateness 0 --idle 100ms | tee sent | {{}} | {DETECT} | {end}"
    topic.produce([just_now("order")])
    run = sh.start(command.format("tac"))
    sh.wait_for("sent", '"order"')
    sh.wait_for("sent", '"checkpoint"', times=sh.read("sent").count(b'"checkpoint"') + 3)
    run.stop(signal.SIGKILL)
    assert committed(topic) == 0
    topic.produce([just_now("shipment")])
    sh.start(command.format("cat"))
    sh.wait_for("out", '"contextKey":1')


def test_so_does_one_whose_program_is_stopped_after_the_end_of_its_input(sh, topic):
    topic.produce([at(0, "order")])
    command = f"{finite(topic)} | {{}} | {DETECT} | ep-sink"
    sh(command.format("{ cat > /dev/null; kill -TERM 0; }"), status=None)
    topic.produce([at(1, "shipment")])
    sh(command.format("cat") + " > out; " + command.format("cat") + " >> out")
    assert [match["contextKey"] for match in sh.records("out")] == [1]


def test_a_live_run_commits_behind_a_program_that_drops_its_checkpoints(sh, topic):
    topic.produce(numbered([1]))
    sh.start(f"{live(topic)} | grep --line-buffered pad | ep-sink")
    wait_until(lambda: committed(topic) == 1)


@pytest.mark.parametrize("change", [("| ep-detect", "--drop other | ep-detect"), (f"| {DETECT}", ""),
                                    (f"{DETECT} | ep-sink", "cat")])
def test_a_change_that_would_drop_state_is_refused_until_the_state_is_removed(sh, topic, change):
    command = f"{live(topic)} | {DETECT} | ep-sink"
    leave_an_order_pending(sh, topic, command)
    [folder] = sh.folder.glob(".state/ep/checkpoints/ep-source-*")
    topic.produce(numbered([7]))
    assert f"remove {folder}" in sh(command.replace(*change), status=1).stderr
    assert committed(topic) == 1
    shutil.rmtree(folder)
    assert sh.start(f"{live(topic)} | ep-sink").read()["n"] == 7


def test_state_on_another_machine_is_not_passed_over_in_silence(sh, topic):
    topic.produce([at(0, "order")])
    command = f"{finite(topic)} | {DETECT} | ep-sink"
    sh(command)
    assert "another machine" in sh(ELSEWHERE + command, status=1).stderr
    topic.produce([at(1, "order", 2), at(2, "shipment", 2)])
    assert keys(sh(ELSEWHERE + command.replace("--to", "--skip-missing --to"))) == [2]


def test_a_pipeline_without_state_may_change_and_move(sh, topic):
    for n, place in enumerate(["", "", ELSEWHERE, ""]):
        topic.produce(numbered([n]))
        run = sh.start(f"trap : TERM; {place}{live(topic)} | ep-sink -o out{n}")
        wait_until(lambda: committed(topic) == n + 1)
        run.stop(signal.SIGTERM)
        assert numbers(sh.records(f"out{n}")) == [n]


def test_a_sink_that_is_added_leaves_a_slower_one_its_output(sh, topic):
    for n, rest in enumerate(["ep-sink -o old", "tee >(sleep 0.5; ep-sink -o old) | ep-sink -o new"]):
        topic.produce(numbered([n]))
        run = sh.start(f"{live(topic)} | {rest}")
        wait_until(lambda: committed(topic) == n + 1)
        sh.wait_for("old", f'"n":{n}')
        run.stop(signal.SIGKILL)
    assert numbers(sh.records("old")) == [0, 1] and numbers(sh.records("new")) == [1]


def run_live_until_committed(sh, topic, n, rest):
    topic.produce(numbered([n]))
    run = sh.start(f"{live(topic)} | {rest}")
    wait_until(lambda: committed(topic) == n + 1)
    run.stop(signal.SIGKILL)


def beside_a_sink(side):
    """Unlike >(...), this waits for both branches."""
    return f"{{ tee /dev/fd/3 | ep-sink -o main; }} 3>&1 | {side}"


def test_a_pipeline_goes_on_without_a_sink_that_was_removed(sh, topic):
    both = beside_a_sink("ep-sink -o side")
    for n, rest in enumerate([both, "ep-sink -o main", "ep-sink -o main"]):
        run_live_until_committed(sh, topic, n, rest)
    assert numbers(sh.records("main")) == [0, 1, 2]
    refusal = sh(f"{live(topic)} | {both}", status=1).stderr
    assert "has run without this sink" in refusal and numbers(sh.records("side")) == [0]
    shutil.rmtree(re.search(r"Remove (\S+)", refusal)[1])
    run_live_until_committed(sh, topic, 3, both)
    assert numbers(sh.records("main")) == [0, 1, 2, 3] and numbers(sh.records("side")) == [3]


@pytest.mark.parametrize("side", ["ep-sink -o side", "ep-filter TRUE | ep-sink -o side"])
def test_a_sink_that_starts_after_its_source_has_exited_keeps_its_output(sh, topic, side):
    run_live_until_committed(sh, topic, 0, beside_a_sink(side))
    topic.produce(numbered([1]))
    late = f"{{ cat > held; until [ -e exited ]; do sleep 0.05; done; cat held; }} | {side}"
    sh(f"{{ {finite(topic)}; touch exited; }} | {beside_a_sink(late)}")
    assert numbers(sh.records("side")) == [0, 1] and numbers(sh.records("main")) == [0, 1]


def test_a_saved_stream_does_not_take_the_place_of_a_removed_sink(sh, topic):
    run_live_until_committed(sh, topic, 0, beside_a_sink("ep-sink -o side"))
    topic.produce(numbered([1]))
    sh(f"{finite(topic)} | tee saved | ep-sink -o main")
    assert "give its file as an argument" in sh("cat saved | ep-sink", status=1).stderr
    assert numbers(sh("ep-sink saved").events) == [1]
    run_live_until_committed(sh, topic, 2, "ep-sink -o main")
    assert numbers(sh.records("main")) == [2]


def test_a_branch_with_state_that_was_removed_is_named(sh, topic):
    topic.produce([at(0, "order")])
    sh(f"{finite(topic)} | {beside_a_sink(f'{DETECT} | ep-sink -o side')}")
    topic.produce([at(1, "shipment")])
    command = f"{finite(topic)} | ep-sink -o main"
    warning = sh(command).stderr
    assert "no offset is committed" in warning and committed(topic) == 1
    folders = warning.partition("remove ")[2].split()
    assert len(folders) == 2
    for folder in folders:
        shutil.rmtree(folder)
    assert sh(command).stderr == "" and committed(topic) == 2


def test_offsets_that_the_user_has_reset_win_over_the_checkpoints(sh, topic):
    topic.produce([at(0, "order"), at(1, "shipment"), at(2, "order", 2), at(3, "shipment", 2)])
    command = f"{finite(topic)} | {DETECT} | ep-sink"
    assert keys(sh(command)) == [1, 2]
    admin = Consumer({"bootstrap.servers": topic.broker.brokers, "group.id": topic.group})
    admin.commit(offsets=[TopicPartition(topic.name, 0, 2)], asynchronous=False)
    admin.close()
    again = sh(command)
    assert keys(again) == [2] and "have been reset" in again.stderr
    assert keys(sh(command)) == []


@pytest.mark.parametrize("rest", [
    "ep-sink -o /dev/full", "ep-sink --tpyo", "ep-filter TRUE | ep-sink -o no/such/folder", "ep-filter 'n >' | ep-sink",
    "ep-sink --exec ./missing", "cat | ep-sink --tpyo", "tac | tac | ep-sink -o /dev/full",
    f"{DETECT} - <(ep-source /dev/null) | ep-sink"])
def test_nothing_is_committed_that_no_sink_took(sh, topic, rest):
    topic.produce(numbered(range(3)))
    assert sh(f"{finite(topic)} | {rest}", status=None).status != 0
    assert committed(topic) == 0
    assert sorted(numbers(sh(f"{finite(topic)} | ep-sink").records)) == [0, 1, 2] and committed(topic) == 3


@pytest.mark.parametrize("rest", [
    "ep-sink", "ep-batch --count 9 | ep-tap --number | ep-sink", "cat", "ep-filter TRUE | cat",
    "ep-backpressure --timeout 1m", "tac | tac | ep-sink", "grep pad | ep-sink", "ep-sink -o out && cat out",
    "ep-filter FALSE --else out > /dev/null && cat out"])
def test_each_finite_run_gives_what_is_new(sh, topic, rest):
    for n in range(3):
        topic.produce(numbered([n]))
        result = sh(f"{finite(topic)} | {rest}")
        assert len(result.events) == 1 and f'"n":{n}' in result.stdout
        assert committed(topic) == n + 1


@pytest.mark.parametrize("rest", [f"{ABSENCE} | ep-sink", f"{ABSENCE} | cat", f"tac | tac | {ABSENCE} | ep-sink"])
def test_finite_runs_together_give_what_one_would(sh, topic, rest):
    batches = [[at(0, "order", 1), at(1, "order", 2)], [], [at(30, "shipment", 1)], [at(100, "order", 3)]]
    alerts = []
    for batch in batches:
        topic.produce(batch)
        alerts.append(keys(sh(f"{finite(topic)} | {rest}")))
    assert alerts == [[], [], [], [2]] and committed(topic) == 4


def test_a_finite_run_leaves_room_for_the_disorder_that_it_has_seen(sh, topic):
    def fresh(second, type, id):
        return Message({"type": type, "id": id, "t": EPOCH_MS + 1000 * second}, 0, int(1000 * time.time()))
    command = f"{finite(topic)} --time t | {ABSENCE} | ep-sink"
    topic.produce([fresh(100, "other", 0), fresh(0, "order", 1), fresh(1, "order", 2)])
    assert keys(sh(command)) == []
    topic.produce([fresh(59, "shipment", 1), fresh(400, "other", 0)])
    assert keys(sh(command)) == [2]


def test_the_first_finite_run_allows_for_a_partition_with_a_slow_clock(sh, topic):
    def stamped(seconds_ago, type, id, partition):
        return Message({"type": type, "id": id}, partition, began - 1000 * seconds_ago)
    began = int(1000 * time.time())
    command = f"{finite(topic)} | {ABSENCE} | ep-sink"
    topic.produce([stamped(200, "order", 3, 1), stamped(91, "order", 1, 1), stamped(0, "other", 2, 0)])
    assert keys(sh(command)) == [3]
    topic.produce([stamped(90, "shipment", 1, 1)])
    assert keys(sh(command)) == []


def test_a_finite_source_that_holds_time_back_is_named(sh, topic):
    topic.produce([replace(at(0, "shipment", 9), partition=1), at(60, "order"), at(9000, "order", 2)])

    def run(to):
        orders, shipments = (f"<({finite(topic, to)} --partitions {partition})" for partition in (0, 1))
        return sh(f"ep-detect 'order not followed by shipment' --key id --within 1m order={orders} shipment={shipments}"
                  " | ep-sink")
    held = run("end")
    assert keys(held) == [] and "input shipment holds time back" in held.stderr
    assert keys(run("1m")) == [1, 2]


def test_runs_to_later_times_read_each_message_once_and_close_what_ends_there(sh, topic):
    topic.produce([at(second, "order", second) for second in (0, 70, 10, 130, 80)])
    command = f"{finite(topic, '{}')} | {ABSENCE} | ep-sink"
    assert [keys(sh(command.format(EPOCH_MS + 1000 * to))) for to in (65, 135, 200)] == [[0], [10, 70], [80, 130]]


def test_a_live_run_goes_on_from_a_finite_one(sh, topic):
    topic.produce([just_now("order")])
    sh(f"{finite(topic)} | {DETECT} | ep-sink")
    topic.produce([just_now("shipment")])
    assert sh.start(f"{live(topic)} | {DETECT} | ep-sink").read()["contextKey"] == 1


def test_a_lost_record_shows_in_the_status_of_its_own_run_only(sh, topic):
    topic.produce([Message("junk", 0, EPOCH_MS), at(0, "order")])
    for status in (3, 0):
        sh(f"{finite(topic)} | {DETECT} | ep-sink", status=status)


def test_sources_of_two_groups_meet_in_one_pipeline(sh, topic):
    orders, shipments = (f"{live(topic)} --partitions {partition}" for partition in (0, 1))
    command = f"{DETECT} <({orders}) <({shipments.replace('readers', 'others')}) | ep-sink"
    leave_an_order_pending(sh, topic, command)
    topic.produce([just_now("shipment", 1)])
    assert sh.start(command).read()["contextKey"] == 1


def test_finite_sources_of_a_group_are_merged_whole(sh, topic):
    for first in (0, 6):
        topic.produce(numbered(range(first, first + 6), partitions=2))
        result = sh(f"ep-merge <({finite(topic)} --partitions 0) <({finite(topic)} --partitions 1) | ep-sink")
        assert sorted(numbers(result.records)) == list(range(first, first + 6))


def test_a_saved_stream_leaves_the_state_alone(sh, topic):
    for n in range(2):
        topic.produce(numbered([n]))
        assert numbers(sh(f"{finite(topic)} | tee saved | ep-sink").records) == [n]
        for replay in ("ep-sink saved", "cat saved | ep-sink"):
            assert numbers(sh(replay).records) == [n]


def test_shards_of_one_group_run_side_by_side(sh, topic):
    topic.produce(numbered(range(3)))
    for shard in 1, 2:
        sh.start(f"{live(topic)} --shard {shard}/2 | ep-sink")
    wait_until(lambda: committed(topic) == 3)


def cut_at_its_end(sh):
    sh("rm $XDG_STATE_HOME/ep/checkpoints/ep-sink-*/finished")


def test_a_run_that_was_cut_at_its_end_goes_on(sh, topic):
    topic.produce([at(0, "order"), at(1, "order", 2), at(30, "shipment")])
    sh(f"{finite(topic, stamp(10))} | {ABSENCE} | ep-sink")
    cut_at_its_end(sh)
    assert keys(sh(f"{finite(topic, stamp(120))} | {ABSENCE} | ep-sink")) == [2]
    cut_at_its_end(sh)
    topic.produce([at(200, "order", 3), at(300, "shipment", 4)])
    sh.start(f"{live(topic)} | {ABSENCE} | ep-sink -o out")
    sh.wait_for("out", '"contextKey":3')


def test_an_event_before_the_end_of_a_run_may_be_stamped_after_it(sh, topic):
    def sent(second, type, delay=0):
        return Message({"type": type, "id": 1, "t": stamp(second)}, 0, EPOCH_MS + 1000 * (second + delay))

    topic.produce([sent(0, "order"), sent(58, "other"), sent(59, "shipment", delay=3), sent(200, "other")])
    for to in stamp(61), "end":
        assert sh(f"{finite(topic, to)} --time t | {ABSENCE} | ep-sink").events == []


@pytest.mark.parametrize("steps", [[(0, 21, 19, 30), 20, 10], [(0, 21, 19), 20, "end", (15, 5), 10]])
def test_an_earlier_end_than_the_last_neither_repeats_nor_loses_a_message(sh, topic, steps):
    sent, read = [], []
    for step in [*steps, "end"]:
        if isinstance(step, tuple):
            topic.produce([at(second, "any", second) for second in step])
            sent += step
        else:
            to = step if step == "end" else stamp(step)
            read += [event["id"] for event in sh(f"{finite(topic, to)} | ep-sink").events]
    assert sorted(read) == sorted(sent)


def test_a_partition_that_is_new_to_the_group_is_read_from_its_beginning(sh, topic):
    command = f"{finite(topic)} --from end | ep-sink"
    topic.produce(numbered(range(3)))
    assert sh(command).records == []
    topic.add_partition()
    topic.produce([Message({"n": 3}, 3)])
    assert numbers(sh(ELSEWHERE + command).records) == [3]


def test_one_that_the_command_had_left_out_goes_by_from(sh, topic):
    topic.produce(numbered(range(3)))
    sh(f"{finite(topic)} --from end --partitions 0 | ep-sink")
    assert sh(f"{ELSEWHERE}{finite(topic)} --from end | ep-sink").records == []


def test_a_topic_that_was_made_again_is_noticed_from_the_offsets_alone(sh, topic):
    """Kafka drops a group's offsets with the topic, so they are put back, as a backup would."""
    topic.produce(numbered(range(3), partitions=1))
    sh(f"{finite(topic)} > first")
    with restoring_offset(topic.broker.brokers, topic.group, topic.name):
        topic.make_again(numbered(range(100, 110), partitions=1), 3)
    assert "made again" in sh(f"{finite(topic)} > second", status=1).stderr


def test_a_topic_that_was_made_again_is_noticed_after_compaction(sh, new_topic):
    settings = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    topic = new_topic().create([Message({"n": 0}, key="k")], settings=settings)
    command = f"{finite(topic)} | ep-sink"
    sh(command)
    topic.broker.delete_topic(topic.name)
    topic.create(settings=settings)
    for n, key in enumerate("kkx", 1):
        time.sleep(0.01)
        topic.produce([Message({"n": n}, key=key)])
    wait_until(lambda: topic.events()[0]["n"] == 2)
    assert "made again" in sh(command, status=1).stderr
    assert numbers(sh(command.replace("--to", "--skip-missing --to")).records) == [2, 3]
    assert sh(command).records == []


@pytest.mark.parametrize("run", ["{}", 'ep-run "{}"'], ids=["shell", "ep-run"])
@pytest.mark.parametrize("window, counts", [("", [[2], [2]]), ("--tumble 1m", [[], [3]])])
def test_a_total_is_of_one_run_and_a_window_waits_for_the_next(sh, topic, run, window, counts):
    command = run.format(f"{finite(topic)} | ep-aggregate {window} 'n=COUNT(*)' | ep-sink")
    for seconds, expected in zip([(0, 10), (20, 70)], counts):
        topic.produce([at(second, "order") for second in seconds])
        assert numbers(sh(command).records) == expected


def test_finite_runs_write_each_event_to_a_topic_once(sh, topic, new_topic):
    copy = new_topic().create()
    for batch in ([0, 3], [], [6]):
        topic.produce(numbered(batch))
        sh(f"{finite(topic)} | {copy.sink}")
    assert numbers(copy.events()) == [0, 3, 6]


def test_offsets_past_an_event_that_the_source_still_holds_are_no_place_to_start_from(sh, topic):
    topic.produce([Message({"n": 1}, 0, int(1000 * time.time()) + 600_000)])
    run = sh.start(f"{live(topic)} | ep-sink")
    wait_until(lambda: committed(topic) == 1)
    run.stop(signal.SIGKILL)
    assert "--skip-missing" in sh(f"{ELSEWHERE}{live(topic)} | ep-sink", status=1).stderr


def test_a_program_that_writes_nothing_in_its_first_run_commits_nothing(sh, topic):
    topic.produce(numbered(range(3)))
    failed = sh(f"{finite(topic)} | jq -c 'error(\"wrong\")' | ep-sink", status=5)
    assert "no offset is committed" in failed.stderr and committed(topic) == 0
    assert len(sh(f"{finite(topic)} | grep pad | ep-sink").events) == 3
    topic.produce([Message({"n": 3})])
    assert sh(f"{finite(topic)} | grep pad | ep-sink", status=1).stderr == "" and committed(topic) == 4


def test_a_program_that_keeps_checkpoints_from_a_former_sink_is_pointed_out(sh, topic):
    topic.produce(numbered([0]))
    sh(f"{finite(topic)} | ep-sink")
    topic.produce(numbered([1]))
    assert "the next run repeats this one" in sh(f"{finite(topic)} | grep pad | ep-sink").stderr
    assert sh(f"{finite(topic)} | jq -c . | ep-sink").stderr == "" and committed(topic) == 2
