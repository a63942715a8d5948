"""ep-join as a user meets it. tests/unit/join compares its results with those of trying every pair."""

import json
import random
import signal
from datetime import datetime

import pytest
from conftest import CHECKPOINTED, ROOT, wait_until
from records import END, EPOCH, EPOCH_MS, LIVE, START, STOPPED, event, idle, late, stamp, stream, watermark

# Apache Flink 2.1.0 gave these rows too. An event is `k:y:t:v:s`, and its id is its position.
CASES = [json.loads(line) for line in (ROOT / "tests/data/joins.jsonl").read_text().splitlines()]
JOIN = "ep-join order pay --type type --key id"


def order(second, id=1, **more):
    return event(second, "order", id=id, **more)


def pay(second, id=1, **more):
    return event(second, "pay", id=id, **more)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_results_agree_with_flink(sh, case):
    sh.write("in", [{"id": n, "k": k, "y": y, "t": int(t), "v": int(v) if v else None, "s": s}
                    for n, (k, y, t, v, s) in enumerate(text.split(":") for text in case["events"].split())])
    result = sh(f"ep-source in --time t | {case['command']}")
    rows = [[pair[side] and pair[side]["id"] for side in "lr"] for pair in result.events]
    assert sorted(rows, key=repr) == sorted(case["rows"], key=repr) and late(result.records) == []


def test_two_inputs_are_joined_by_their_names_and_their_own_keys(sh):
    sh.write("orders", [{"t": EPOCH, "id": 7, "_ep": "mine"}, {"t": EPOCH + 9, "id": 8}])
    sh.write("pays", [{"t": EPOCH + 5, "order": "7"}, {"t": EPOCH + 6, "order": None}])
    result = sh("ep-join order 'a pay' --key id --key-for 'a pay=`order`' --after 1m --stats "
                "order=<(ep-source orders --time t) <(ep-source pays --time t --name 'a pay')")
    assert result.events == [{"order": sh.records("orders")[0], "a pay": sh.records("pays")[0]}]
    assert result.times() == [stamp(5)] and (result.stats["pairs"], result.stats["null_keys"]) == (1, 1)


def test_a_result_is_written_as_soon_as_it_is_certain(sh):
    process = sh.start(f"{JOIN} --after 10s --kind left")
    process.send(LIVE, order(0, 1), order(1, 2), pay(2, 1), watermark(3))
    assert [record.get("pay") for record in process.read_until("watermark")] == [None, {"type": "pay", "id": 1}, None]
    process.send(watermark(11))
    assert process.read() == watermark(11)
    process.send(idle(11.001))
    assert process.read() == {"_ep": {"time": stamp(11)}, "order": {"type": "order", "id": 2}, "pay": None}
    process.send(END)
    assert process.finish().status == 0


def test_event_time_mode_ignores_idle_records(sh):
    result = sh(f"{JOIN} --after 10s --kind anti --mode event-time", stream(order(0), idle(60), pay(5)))
    assert result.events == []


@pytest.mark.parametrize("ending, status, flags", [([END], 0, [["undecided"]]), ([STOPPED], 0, [["incomplete"]]),
                                                   ([], 1, [])], ids=["complete", "stopped", "cut"])
def test_an_event_whose_range_is_open_at_the_end_is_never_plainly_unmatched(sh, ending, status, flags):
    result = sh(f"{JOIN} --after 10s --kind anti", [START, order(0), watermark(5), *ending], status=status)
    assert [list(record)[2:] for record in result.events] == flags


def test_a_side_that_dies_proves_no_absence(sh):
    sh.write("orders", stream(order(0), order(100), watermark(200)))
    sh.write("pays", [START, watermark(1)])
    assert sh(f"{JOIN} --after 10s --kind left orders pays", status=1).events == []


def test_windows_follow_the_zone(sh):
    def at(clock):
        return datetime.fromisoformat(f"2026-03-{clock}Z").timestamp() - EPOCH

    records = stream(order(at("28T23:00")), pay(at("29T21:59"), n=1), pay(at("29T22:00"), n=2), watermark(at("31T00")))
    result = sh(f"{JOIN} --tumble 1d --zone Europe/Oslo --kind full", records)
    assert [(pair["order"] is not None, pair["pay"]["n"]) for pair in result.events] == [(True, 1), (False, 2)]
    assert result.times() == ["2026-03-29T21:59:00.000Z", "2026-03-30T21:59:59.999Z"]


def test_a_late_event_is_reported_and_takes_no_part(sh):
    result = sh(f"{JOIN} --within 10s --late late", stream(order(0), watermark(5), pay(4, n=1), pay(5, n=2)))
    assert [pair["pay"]["n"] for pair in result.events] == [2] and pay(4, n=1) in sh.records("late")


def test_a_pair_on_which_the_condition_fails_is_rejected_and_proves_no_absence(sh):
    records = stream(order(0, n=1), pay(1, n=0), watermark(60))
    result = sh(f"{JOIN} --after 10s --kind left --where 'MOD(`order`.n, pay.n) = 0' --errors bad", records)
    [rejected] = sh.records("bad")
    assert result.events == [] and rejected["line"] == 3 and json.loads(rejected["record"])["pay"]["n"] == 0


@pytest.mark.parametrize("kind", ["anti", "left", "full"])
@pytest.mark.parametrize("where", ["pay.n > 0", "pay.n * 2 > `order`.n", "pay.n > 0 AND pay.shop = `order`.shop"])
def test_an_event_on_which_the_condition_fails_proves_no_absence(sh, kind, where):
    records = stream(order(0, n=1, shop=1), order(0, 2, n=1, shop=1), pay(1, n="n/a", shop=1), watermark(60))
    result = sh(f"{JOIN} --after 10s --kind {kind} --where '{where}' --errors bad", records)
    assert [(each["order"]["id"], each["pay"]) for each in result.events] == [(2, None)]
    assert [each["line"] for each in sh.records("bad")] == [4, 4]


@pytest.mark.parametrize("flags", ["--where 'pay.n > 0'", "--deleted 'n < 0'"])
def test_a_version_on_which_a_condition_fails_still_replaces_the_one_before(sh, flags):
    records = stream(pay(0, n=1), pay(1, n="n/a"), order(2), pay(3, n=2), order(4), watermark(60))
    result = sh(f"{JOIN} --latest {flags} --errors bad", records)
    assert [pair["pay"]["n"] for pair in result.events] == [2] and len(sh.records("bad")) == 2


def test_a_comparison_is_exact_for_values_of_any_type(sh):
    values = [2**53, 2**53 + 1, 10**30, 10**30 + 1, 0.5, "0.25", "3"]
    records = stream(*(make(0, n=n, v=v) for make in (order, pay) for n, v in enumerate(values)))
    for comparison in ("<", "<=", "=", "<>"):
        indexed, plain = (sh(f"{JOIN} --within 0 --where '{where}'", records).events
                          for where in (f"order.v {comparison} pay.v", f"(order.v {comparison} pay.v) IS TRUE"))
        assert indexed == plain != []


@pytest.mark.parametrize("flags, records, message", [
    ("--after 1m", [order(0), event(1, "pai", id=1)], "the type pay never occurred; did you mean pai?"),
    ("--after 1m", [order(0, 1), pay(1, "o-1")], 'is --key right? (the first pay had "o-1", the first order 1)'),
    ("--after 1m --kind anti", [order(0, 1), pay(1, 2)], "is --key right?"),
    ("--after 1m", [order(0), pay(90)], "--after 1m may be too short: the quickest pay came 1m30s after order"),
    ("--after 1m", [pay(0), order(5)], "--before 0s may be too short: the quickest order came 5s after pay"),
    ("--tumble 1m", [order(59), pay(61)], "no two events shared a key and a window"),
    ("--latest", [order(0), pay(1)], "--latest looks only back"),
    ("--after 1m", [order(0), pay(1, None)], "every pay had a NULL key"),
    ("--after 1m --where 'order.id < pay.id'", [order(0), pay(1)], "--where held for none"),
    ("--after 1m --where 'order.id > 5'", [order(0), pay(1)], "every order had a NULL key or was ruled out"),
    ("--after 1m --where 'order.type = pay.type'", [order(0), pay(1)], "the values that --where equates"),
])
def test_an_empty_result_is_explained(sh, flags, records, message):
    assert message in sh(f"{JOIN} {flags}", stream(*records)).stderr


def test_all_is_quiet_once_there_is_a_pair_or_when_there_are_no_events(sh):
    assert sh(f"{JOIN} --after 1m", stream(order(0), pay(1), order(2, 2), pay(500, 2))).stderr == ""
    assert sh(f"{JOIN} --after 1m", stream()).stderr == ""


@pytest.mark.parametrize("command, message", [
    (JOIN, "give one range"),
    (f"{JOIN} --within 1s --after 1s", "give one range"),
    (f"{JOIN} --latest --after 1s", "give one range"),
    (f"{JOIN} --after 1s --deleted gone", "--deleted is for --latest"),
    (f"{JOIN} --tumble 0", "--tumble"),
    (f"{JOIN} --after 1s --where 'sum > 1'", "write order.sum or pay.sum"),
    (f"{JOIN} --after 1s --where 'ordr.sum > 1'", "did you mean order.sum?"),
    (f"{JOIN} --after 1s --where 'pay IS NULL'", "a whole event"),
    (f"{JOIN} --after 1s --where 'UPPER(pay.n || order.n)'", "^^^"),
    ("ep-join a a --key id --after 1s", "--define"),
    ("ep-join a b --after 1s", "missing --key"),
    ("ep-join a _ep --key id --after 1s", "reserved"),
    ("ep-join a undecided --key id --after 1s --kind left", "results use the name"),
])
def test_a_mistake_is_named_before_any_input_is_read(sh, command, message):
    assert message in sh(command, status=2).stderr


def test_state_is_bounded_by_the_range_and_by_max_state(sh):
    sh.write("in", [{"t": EPOCH + n, "type": "order", "id": 1, "text": "x" * 200} for n in range(20_000)])
    command = f"ep-source in --time t --lateness 0 | {JOIN} --max-state 3MiB"
    sh(f"{command} --after 1m")
    assert "a shorter range" in sh(f"{command} --after 1d", status=1).stderr


@pytest.mark.parametrize("flags", ["--before 20ms --after 50ms --kind full --where 'order.v < pay.v'",
                                   "--latest --deleted 'v = 0' --kind left"])
def test_being_killed_changes_nothing(sh, flags):
    rng = random.Random(1)
    sh.write("in", [{"t": EPOCH_MS + n + rng.randrange(30), "type": rng.choice(["order", "pay"]),
                     "id": rng.randrange(40), "v": rng.randrange(9)} for n in range(4000)])
    expected = sh(f"ep-source in --time t | {JOIN} {flags} | ep-sink").raw
    command = f"ep-source in --time t --speed 5 --checkpoint-every 10ms | {JOIN} {flags} | ep-sink -o out"
    sh.write("out", "")
    for share in (0.2, 0.4, 0.6):
        process = sh.start(command, CHECKPOINTED)
        wait_until(lambda: len(sh.read("out")) > share * len(expected))
        process.stop(signal.SIGKILL)
    sh(command, env=CHECKPOINTED)
    assert sh.read("out") == expected
