"""A pipeline whose source commits to a group gets checkpoints without asking: see ep-recovery(7)."""

import shutil
import signal
import time

import pytest
from conftest import wait_until
from kafka_support import numbered, numbers, source
from mock_cluster import Message

DETECT = "ep-detect 'order followed by shipment' --type type --key id --within 1h"


@pytest.fixture
def home(sh):
    return {"XDG_STATE_HOME": str(sh.folder / "home")}


def committed(cluster):
    return sum(offset or 0 for offset in cluster.committed("g", "t", 3))


def live(cluster):
    return f"{source(cluster)} --group g --lateness 0 --idle 100ms --checkpoint-every 50ms"


def just_now(type, partition):
    return Message({"type": type, "id": 1}, partition, int(1000 * time.time()))


def leave_an_order_pending(sh, cluster, home, command, stop=signal.SIGKILL):
    cluster.produce("t", [just_now("order", 0)])
    run = sh.start(f"trap : TERM; {command}", home)
    wait_until(lambda: committed(cluster) == 1)
    assert "warning" not in run.stop(stop).stderr


@pytest.mark.parametrize("stop, between", [(signal.SIGKILL, ""), (signal.SIGTERM, "cat |")])
def test_a_pending_match_survives_a_restart(sh, lone_broker, home, stop, between):
    command = f"{live(lone_broker)} | {between} {DETECT} | ep-sink -o out"
    leave_an_order_pending(sh, lone_broker, home, command, stop)
    lone_broker.produce("t", [just_now("shipment", 0)])
    sh.start(command, home)
    sh.wait_for("out", '"contextKey":1')
    assert sh("find home -perm /077").stdout == ""


def test_a_change_that_would_drop_state_is_refused_until_the_state_is_removed(sh, lone_broker, home):
    leave_an_order_pending(sh, lone_broker, home, f"{live(lone_broker)} | {DETECT} | ep-sink")
    [folder] = sh.folder.glob("home/ep/checkpoints/ep-source-*")
    lone_broker.produce("t", numbered([7]))
    changed = f"{live(lone_broker)} | ep-sink"
    assert f"remove {folder}" in sh(changed, status=1, env=home).stderr
    assert committed(lone_broker) == 1
    shutil.rmtree(folder)
    assert sh.start(changed, home).read()["n"] == 7


def test_a_pipeline_without_state_may_change(sh, lone_broker, home):
    for n in range(3):
        lone_broker.produce("t", numbered([n]))
        run = sh.start(f"trap : TERM; {live(lone_broker)} | ep-sink -o out{n}", home)
        wait_until(lambda: committed(lone_broker) == n + 1)
        run.stop(signal.SIGTERM)
        assert numbers(sh.records(f"out{n}")) == [n]


@pytest.mark.parametrize("rest", [
    "ep-sink -o /dev/full", "ep-sink --tpyo", "ep-filter TRUE | ep-sink -o no/such/folder", "ep-filter 'n >' | ep-sink",
    "ep-sink --exec ./missing"])
def test_nothing_is_committed_that_no_sink_took(sh, lone_broker, home, rest):
    lone_broker.produce("t", numbered(range(3)))
    assert sh(f"{source(lone_broker)} --group g --to end | {rest}", status=None, env=home).status != 0
    assert committed(lone_broker) == 0
    again = sh(f"{source(lone_broker)} --group g --to end | ep-sink", env=home)
    assert sorted(numbers(again.records)) == [0, 1, 2] and committed(lone_broker) == 3


@pytest.mark.parametrize("rest", [
    "ep-sink", "ep-batch --count 1 | ep-tap | ep-sink", "cat", "ep-filter TRUE | cat",
    "ep-backpressure --timeout 1m", "ep-merge - <(ep-source /dev/null) | ep-sink", "tac | tac | ep-sink"])
def test_each_finite_run_reads_what_is_new(sh, lone_broker, home, rest):
    for n in range(2):
        lone_broker.produce("t", numbered([n]))
        result = sh(f"{source(lone_broker)} --group g --to end | {rest}", env=home)
        assert len(result.events) == 1 and f'"n":{n}' in result.stdout
        assert committed(lone_broker) == n + 1


def test_a_finite_run_says_that_it_carries_no_state_over(sh, lone_broker, home):
    lone_broker.produce("t", [just_now("order", 0)])
    result = sh(f"{source(lone_broker)} --group g --to end | {DETECT} | ep-sink", env=home)
    assert "not carried over to the next run" in result.stderr


def test_sources_of_two_groups_meet_in_one_pipeline(sh, lone_broker, home):
    orders, shipments = (f"{live(lone_broker)} --partitions {partition}" for partition in (0, 1))
    command = f"{DETECT} <({orders}) <({shipments.replace('group g', 'group h')}) | ep-sink"
    leave_an_order_pending(sh, lone_broker, home, command)
    lone_broker.produce("t", [just_now("shipment", 1)])
    assert sh.start(command, home).read()["contextKey"] == 1


def test_a_saved_stream_leaves_the_state_alone(sh, lone_broker, home):
    lone_broker.produce("t", numbered([0]))
    sh(f"{source(lone_broker)} --group g --to end | tee saved | ep-sink", env=home)
    for replay in ("ep-sink saved", "cat saved | ep-sink"):
        assert numbers(sh(replay, env=home).records) == [0]


def test_shards_of_one_group_run_side_by_side(sh, cluster, home):
    cluster.produce("t", numbered(range(3)))
    for shard in 1, 2:
        sh.start(f"{live(cluster)} --shard {shard}/2 | ep-sink", home)
    wait_until(lambda: committed(cluster) == 3)
