"""ep-detect and ep-merge as their users meet them. What matches is tested in unit/operators."""

import json
from datetime import datetime, timedelta

import pytest

START = {"_ep": {"control": "start", "version": 1, "live": False}}
UNSHIPPED = "ep-detect 'order not followed by shipment' --type type --key id --within 10s"
SHIPPED = "ep-detect 'order followed by shipment' --type type --key id --within 10s"


def stamp(second):
    return (datetime(2026, 1, 1) + timedelta(seconds=second)).isoformat(timespec="milliseconds") + "Z"


def event(second, kind, **properties):
    return {"_ep": {"time": stamp(second)}, "type": kind, **properties}


def mark(second, kind="watermark"):
    return {"_ep": {"control": kind, "time": stamp(second)}}


def stream(*records, reason="complete"):
    return [START, *records, {"_ep": {"control": "end", "reason": reason}}]


def events_of(result):
    return [record for record in result.records if "control" not in record.get("_ep", {})]


def keys_of(result):
    return [match["contextKey"] for match in events_of(result)]


def test_a_match_comes_before_the_watermark_that_releases_it_and_stderr_is_quiet(sh):
    result = sh(
        UNSHIPPED,
        stream(
            event(0, "order", id=1),
            event(1, "order", id=2),
            event(2, "shipment", id=2),
            mark(10),
            mark(11),
            mark(30, "idle"),
        ),
    )
    match = {
        "_ep": {"time": stamp(10)},
        "contextKey": 1,
        "patternMatchTime": stamp(10),
        "startPatternMatchTime": stamp(0),
        "endPatternMatchTime": stamp(10),
    }
    assert result.records == stream(mark(10), match, mark(11), mark(30))
    assert result.stderr == ""


def test_detectors_chain(sh):
    orders = [record for n in range(6) for record in (event(4 * n, "order", id=n), mark(4 * n))]
    result = sh(f"{UNSHIPPED} --at-end fire | ep-detect '3 alert' --define 'alert=TRUE' --within 8s", stream(*orders))
    assert [match["patternMatchTime"] for match in events_of(result)] == [stamp(18), stamp(30)]


def test_spellings_of_a_key(sh):
    spellings = [
        ("42", '"42"'),
        ("7.0", "7"),
        ("1e2", '"100"'),
        ('"\\u0041"', '"A"'),
        ('{"a":1,"b":2}', '{"b":2, "a":1}'),
        ('"007"', "7.00"),
        ("1" * 30, "1" * 29 + "2"),
        ('"1.10"', '"1.1"'),
    ]
    lines = "".join(
        f'{{"_ep":{{"time":"{stamp(n)}"}},"type":"{kind}","id":{key},"n":1}}\n'
        for n, pair in enumerate(spellings)
        for kind, key in zip(("order", "shipment"), pair)
    )
    same = [42, 7, 100, "A", {"a": 1, "b": 2}]
    assert keys_of(sh(SHIPPED, lines)) == same
    assert keys_of(sh(SHIPPED + " --key n", lines)) == [[key, 1] for key in same]


def test_a_null_key_is_rejected_unless_the_event_has_no_type(sh):
    result = sh(SHIPPED + " --errors bad", stream(event(0, "order"), event(1, "other", id=None), event(2, None)))
    assert [record["line"] for record in sh.records("bad")] == [2, 3]
    assert "the key is NULL or missing (--key id)" in result.stderr


def test_types_add_up_and_one_event_can_be_in_two_contexts(sh):
    transfers = stream(event(0, "transfer", src="a", dst="b"), event(1, "transfer", src="b", dst="c"))
    result = sh(
        "ep-detect 'got -> sent' --define got=TRUE --key-for got=dst --key-for sent=src --within 5s sent=-", transfers
    )
    assert keys_of(result) == ["b"]


def test_ties_go_by_input_and_lateness_is_judged_for_each(sh):
    sh.write("a", stream(mark(5), event(5, "order", id=1), event(4, "order", id=2)))
    sh.write("b", stream(event(4, "shipment", id=2), event(5, "shipment", id=1)))
    assert keys_of(sh(SHIPPED + " a b --late late")) == [1]
    assert [record["id"] for record in sh.records("late") if "id" in record] == [2]
    assert keys_of(sh(SHIPPED + " b a", status=3)) == []


def test_idle_serves_as_a_watermark_in_real_time_only(sh):
    capture = stream(event(0, "order", id=1), mark(11, "idle"), event(9, "shipment", id=1))
    assert keys_of(sh(UNSHIPPED, capture, status=3)) == [1]
    assert keys_of(sh(UNSHIPPED + " --mode event-time", capture)) == []


def test_undecided_absences(sh):
    orders = [event(0, "order", id=1), event(1, "order", id=2), event(11, "shipment", id=3)]
    held = sh(UNSHIPPED, stream(*orders))
    assert keys_of(held) == [1]
    assert "1 absence undecided" in held.stderr and "--at-end fire" in held.stderr
    fired = sh(UNSHIPPED + " --at-end fire", stream(*orders))
    assert [match.get("undecided") for match in events_of(fired)] == [None, True]
    assert keys_of(sh(UNSHIPPED + " --at-end fire", stream(*orders, reason="stopped"))) == []
    assert keys_of(sh(UNSHIPPED + " --at-end fire", [START, *orders], status=1)) == []


def test_a_stop_still_matches_what_was_read(sh):
    assert keys_of(sh(SHIPPED, stream(event(0, "order", id=1), event(1, "shipment", id=1), reason="stopped"))) == [1]


def test_select_and_events(sh):
    items = [
        event(0, "item", price=4),
        event(1, "item", price=None),
        event(2, "item", price=1),
        event(3, "pay", by={"card": 7}),
    ]
    wanted = {
        "FIRST(i.price)": 4,
        "LAST(i.price)": 1,
        "i.price": 1,
        "COUNT(i)": 3,
        "COUNT(i.price)": 2,
        "COUNT(*)": 4,
        "SUM(i.price * 2) + pay.by.card": 17,
        "MIN(i.price)": 1,
        "MAX(i.price)": 4,
        "AVG(i.price)": 2.5,
        "ARRAY_AGG(i.price)": [4, None, 1],
        "MIN(i._ep.time)": "2026-01-01T00:00:00Z",
        "pay.by": {"card": 7},
        "COUNT(gift)": 0,
        "SUM(gift.price)": None,
        "gift.price": None,
    }
    flags = " ".join(f"--select 's{n}={text}'" for n, text in enumerate(wanted))
    [match] = events_of(
        sh(f"ep-detect '2 item as i -> pay or gift' --type type --within 1m --events {flags}", stream(*items))
    )
    assert {text: match[f"s{n}"] for n, text in enumerate(wanted)} == wanted
    assert match["events"] == [{name: value for name, value in item.items() if name != "_ep"} for item in items]


def test_a_look_up_finds_what_the_equality_does(sh):
    others = [event(0, "a", v=1000 + n) for n in range(100)]
    pairs = [(5, 5.0), ("06", 6), (0.5, "0.5"), (10**30, 10**30), (-0.0, 0)]
    records = (
        [event(1, "a", v=v) for v, _ in pairs]
        + [event(2, "b", v=v) for _, v in pairs]
        + [event(3, "b", v=10**30 + 1)]
    )
    result = sh(
        "ep-detect 'a -> b[v = a.v]' --type type --within 1m --after-match every --select v=a.v",
        stream(*others, *records),
    )
    assert [match["v"] for match in events_of(result)] == [v for v, _ in pairs]


def test_conditions_read_event_time(sh):
    pattern = "a -> b[_ep.time >= a._ep.time + INTERVAL '3' SECOND]"
    result = sh(f'ep-detect "{pattern}" --type type --within 1m', stream(event(0, "a"), event(2, "b"), event(3, "b")))
    assert [match["patternMatchTime"] for match in events_of(result)] == [stamp(3)]


def test_a_condition_that_fails_later_still_rejects_its_event(sh):
    bad = event(1, "b", v="many", note="kept")
    result = sh(
        "ep-detect 'a -> b[v > a.v]' --type type --within 1m --errors bad",
        stream(event(0, "a", v=1), bad, event(2, "b", v=2)),
    )
    assert len(events_of(result)) == 1
    assert [(record["line"], json.loads(record["record"])) for record in sh.records("bad")] == [(3, bad)]


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("'a -> a -> b[v = a.v]'", "a is ambiguous"),
        ("'a[v = y.v] -> b as y'", "y is not an earlier occurrence"),
        ("'a as x and b[v = x.v]'", "x is not an earlier occurrence"),
        ("'a not followed by b as x followed by c[v = x.v]'", "x is negated"),
        ("'a[UPER(v) = 1]'", "did you mean UPPER?"),
        ("'order -> b' --select n=oder.id", "did you mean order?"),
        ("'a as x' --select n=a.id", "its alias, x"),
        ("'a -> b' --select 'n=SUM(a.v + b.v)'", "one occurrence"),
        ("a --select contextKey=a.v", "already has a property called contextKey"),
        ("a --key '\"Case ID\"'", "backtick"),
        ("'a -> b' --key-for a=id", "b has no key"),
        ("'a -> b' --key id --key region --key-for b=id", "repeat --key-for"),
    ],
)
def test_mistakes_are_refused_before_any_input(sh, arguments, message):
    assert message in sh(f"ep-detect {arguments} --type type --within 1s", status=2).stderr


def test_events_need_a_time(sh):
    assert "ep-source" in sh(SHIPPED, [{"type": "order", "id": 1}], status=2).stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        (
            "'order -> shipmnet' --type type --key id --within 1h",
            "the type shipmnet never occurred; did you mean shipment?",
        ),
        ("'order -> shipment' --key id --within 1h", "events get types from --type"),
        ("'order -> shipment' --type type --key ref --within 1h", "no shipment came after any order with the same key"),
        ("'order not followed by shipment' --type type --key ref --within 1s", "is --key right?"),
        (
            "'order -> shipment' --type type --key id --within 1s",
            "--within 1s may be too short: the quickest shipment came 30s after",
        ),
        ("'order -> shipment[id < 0]' --type type --key id --within 1h", "no shipment met its condition"),
        ("'order -> 2 times shipment' --type type --key id --within 40s", "ran out of --within 40s"),
        ("'order -> shipment' --type type --key id --within 1h --trace 99", "no event with a type had the key 99"),
    ],
)
def test_stderr_leads_to_the_cause(sh, arguments, message):
    orders = [event(n, "order", id=n, ref=f"o-{n}") for n in range(30)]
    shipments = [event(30 + n, "shipment", id=n, ref=f"s-{n}") for n in range(30)]
    assert message in sh(f"ep-detect {arguments}", stream(*orders, *shipments)).stderr


def test_max_state_names_the_largest_context(sh):
    orders = [event(0, "order", id="hot" if n % 10 else n) for n in range(5000)]
    assert 'the largest is "hot"' in sh(UNSHIPPED + " --max-state 100K", stream(*orders), status=1).stderr
    flowing = [record for n in range(5000) for record in (event(n, "order", id=n), mark(n))]
    assert len(keys_of(sh(UNSHIPPED + " --max-state 100K --at-end fire", stream(*flowing)))) == 5000


def test_merge_names_its_inputs_and_keeps_the_rest_of_the_envelope(sh):
    sh.write("a", stream({"_ep": {"time": stamp(2), "stream": "old", "trace": 7}, "n": 2}, mark(2)))
    sh.write("b", stream(event(1, "x"), mark(1)))
    merged = events_of(sh("ep-merge --sort new=a b"))
    assert [record["_ep"] for record in merged] == [{"time": stamp(1)}, {"time": stamp(2), "stream": "new", "trace": 7}]


def test_merge_leaves_a_late_event_late_unless_it_sorts(sh):
    sh.write("a", stream(mark(5), event(4, "late")))
    sh.write("b", stream(event(1, "x"), mark(9)))
    assert sh("ep-merge a b").records == stream(event(1, "x"), mark(5), event(4, "late"), mark(9))
    assert len(events_of(sh("ep-merge --sort a b", status=3))) == 1


def test_merge_of_plain_input_is_plain(sh):
    sh.write("a", [{"n": 1}, {"n": 2}])
    sh.write("b", [{"n": 3}])
    assert sh("ep-merge a b").records == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert "ep-source" in sh("ep-merge --sort a b", status=2).stderr
