"""ep-detect as its users meet it. What matches is tested in unit/operators."""

import json

import pytest
from records import START, STOPPED, event, idle, stamp, stream, watermark, without_envelope

UNSHIPPED = "ep-detect 'order not followed by shipment' --type type --key id --within 10s"
SHIPPED = "ep-detect 'order followed by shipment' --type type --key id --within 10s"


def keys_of(result):
    return [match["contextKey"] for match in result.events]


def test_a_match_comes_before_the_watermark_that_releases_it_and_stderr_is_quiet(sh):
    events = [event(0, "order", id=1), event(1, "order", id=2), event(2, "shipment", id=2)]
    result = sh(UNSHIPPED, stream(*events, watermark(10), watermark(11), idle(30)))
    match = {
        "_ep": {"time": stamp(10)},
        "contextKey": 1,
        "patternMatchTime": stamp(10),
        "startPatternMatchTime": stamp(0),
        "endPatternMatchTime": stamp(10),
    }
    assert result.records == stream(watermark(10), match, watermark(11), watermark(30))
    assert result.stderr == ""


def test_detectors_chain(sh):
    orders = [record for n in range(6) for record in (event(4 * n, "order", id=n), watermark(4 * n))]
    result = sh(f"{UNSHIPPED} --at-end fire | ep-detect '3 alert' --define 'alert=TRUE' --within 8s", stream(*orders))
    assert [match["patternMatchTime"] for match in result.events] == [stamp(18), stamp(30)]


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
    sh.write("a", stream(watermark(5), event(5, "order", id=1), event(4, "order", id=2)))
    sh.write("b", stream(event(4, "shipment", id=2), event(5, "shipment", id=1)))
    assert keys_of(sh(SHIPPED + " a b --late late")) == [1]
    assert [record["id"] for record in sh.records("late") if "id" in record] == [2]
    assert keys_of(sh(SHIPPED + " b a", status=3)) == []


def test_idle_serves_as_a_watermark_in_real_time_only(sh):
    capture = stream(event(0, "order", id=1), idle(11), event(9, "shipment", id=1))
    assert keys_of(sh(UNSHIPPED, capture, status=3)) == [1]
    assert keys_of(sh(UNSHIPPED + " --mode event-time", capture)) == []


def test_undecided_absences(sh):
    orders = [event(0, "order", id=1), event(1, "order", id=2), event(11, "shipment", id=3)]
    held = sh(UNSHIPPED, stream(*orders))
    assert keys_of(held) == [1]
    assert "1 absence undecided" in held.stderr and "--at-end fire" in held.stderr
    fired = sh(UNSHIPPED + " --at-end fire", stream(*orders))
    assert [match.get("undecided") for match in fired.events] == [None, True]
    assert keys_of(sh(UNSHIPPED + " --at-end fire", [START, *orders, STOPPED])) == []
    assert keys_of(sh(UNSHIPPED + " --at-end fire", [START, *orders], status=1)) == []


def test_a_stop_still_matches_what_was_read(sh):
    assert keys_of(sh(SHIPPED, [START, event(0, "order", id=1), event(1, "shipment", id=1), STOPPED])) == [1]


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
        "MIN(i._ep.time)": "2026-01-01T09:00:00Z",
        "pay.by": {"card": 7},
        "COUNT(gift)": 0,
        "SUM(gift.price)": None,
        "gift.price": None,
    }
    flags = " ".join(f"--select 's{n}={text}'" for n, text in enumerate(wanted))
    detect = f"ep-detect '2 item as i -> pay or gift' --type type --within 1m --events {flags}"
    [match] = sh(detect, stream(*items)).events
    assert {text: match[f"s{n}"] for n, text in enumerate(wanted)} == wanted
    assert match["events"] == [without_envelope(item) for item in items]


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
    assert [match["v"] for match in result.events] == [v for v, _ in pairs]


def test_conditions_read_event_time(sh):
    pattern = "a -> b[_ep.time >= a._ep.time + INTERVAL '3' SECOND]"
    result = sh(f'ep-detect "{pattern}" --type type --within 1m', stream(event(0, "a"), event(2, "b"), event(3, "b")))
    assert [match["patternMatchTime"] for match in result.events] == [stamp(3)]


def test_a_condition_that_fails_later_still_rejects_its_event(sh):
    bad = event(1, "b", v="many", note="kept")
    result = sh(
        "ep-detect 'a -> b[v > a.v]' --type type --within 1m --errors bad",
        stream(event(0, "a", v=1), bad, event(2, "b", v=2)),
    )
    assert len(result.events) == 1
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
    flowing = [record for n in range(5000) for record in (event(n, "order", id=n), watermark(n))]
    assert len(keys_of(sh(UNSHIPPED + " --max-state 100K --at-end fire", stream(*flowing)))) == 5000


@pytest.mark.parametrize("words", ["order not followed by shipment", "order FOLLOWED BY shipment", "3 order"])
def test_a_pattern_without_quotes_is_not_taken_for_inputs(sh, words):
    assert "pattern in quotes" in sh(f"ep-detect {words} --type type --within 1s", status=2).stderr


def test_an_input_may_be_named_like_a_word_of_a_pattern(sh):
    sh.write("not", stream(event(0, "order")))
    assert len(sh("ep-detect order not --type type --within 1s").events) == 1


def test_a_selected_name_that_looks_nested_is_refused(sh):
    assert "not a path: x.y" in sh(f"{SHIPPED} --select x.y=1", status=2).stderr
