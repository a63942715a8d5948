"""ep-detect as its users meet it. What matches is tested in unit/detect."""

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
        ("'a -> b[v > SUM(v)]'", "runs over one earlier occurrence"),
        ("'a -> b[v > SUM(a.v + v)]'", "runs over one earlier occurrence"),
        ("'9 times a -> b[v > AVG(a.v)]'", "write `>=9 times`"),
        ("a --define 'a=v > PREV(v)'", "PREV belongs in a pattern's [condition]"),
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
        ("'order -> orders' --type type --key id --within 1h", "the type orders never occurred; those that did"),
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


@pytest.mark.parametrize("variant", ["Shipment", "shipment "])
def test_a_type_that_differs_only_in_case_or_spaces_is_pointed_out(sh, variant):
    events = [event(1, "order", id=1), event(2, "shipment", id=1), event(3, "order", id=2), event(4, variant, id=2)]
    stderr = sh("ep-detect 'order -> shipment' --type type --key id --within 1h", stream(*events)).stderr
    assert variant in stderr and "do not count as shipment" in stderr


def test_max_state_names_the_largest_context(sh):
    orders = [event(0, "order", id="hot" if n % 10 else n) for n in range(5000)]
    assert 'the largest context is "hot"' in sh(UNSHIPPED + " --max-state 100K", stream(*orders), status=1).stderr
    flowing = [record for n in range(5000) for record in (event(n, "order", id=n), watermark(n))]
    assert len(keys_of(sh(UNSHIPPED + " --max-state 100K --at-end fire", stream(*flowing)))) == 5000


@pytest.mark.parametrize("words", ["order not followed by shipment", "a FOLLOWED BY b", "3 order", "a then b"])
def test_a_pattern_without_quotes_is_not_taken_for_inputs(sh, words):
    assert "pattern in quotes" in sh(f"ep-detect {words} --type type --within 1s", status=2).stderr


def test_an_input_may_be_named_like_a_word_of_a_pattern(sh):
    sh.write("not", stream(event(0, "order")))
    assert len(sh("ep-detect order not --type type --within 1s").events) == 1


def test_a_selected_name_that_looks_nested_is_refused(sh):
    assert "not a path: x.y" in sh(f"{SHIPPED} --select x.y=1", status=2).stderr


def sequence(text):
    """In the text, b:3 is a b whose v is 3."""
    fields = [word.partition(":") for word in text.split()]
    return stream(*(event(n, kind, n=n, v=int(v or 0)) for n, (kind, _, v) in enumerate(fields)))


@pytest.mark.parametrize(
    "pattern, events, wanted",
    [
        ("a then b", "a c b a b b a", [[3, 4]]),
        ("a with b with c", "c x a x b a b", [[0, 2, 4]]),
        ("2 times a with 2 times b", "a b a x b", [[0, 1, 2, 4]]),
        ("a with a", "a", []),
        (">=2 times a followed by b", "a a x a a b", [[0, 1, 3, 4, 5]]),
        (">=3 times a followed by b[v > 3 * AVG(a.v)]", "a:10 x a:20 a:30 a:20 b:59 b:61", [[0, 2, 3, 4, 6]]),
        (">=2 times a followed by a as big[v > 3 * AVG(a.v)]", "a:1 a:1 a:2 a:5", [[0, 1, 2, 3]]),
        (">=2 times a followed by b[COUNT(DISTINCT a.v) > 2]", "a:1 a:2 a:1 b a:3 b", [[0, 1, 2, 4, 5]]),
        ("a then 0 to 1 m then t", "a t a m t a m m t", [[0, 1], [2, 3, 4]]),
        ("then followed by with followed by to", "then with to", [[0, 1, 2]]),
        ("req followed by resp[v = req.v]", "req:1 req:2 resp:1 resp:2", [[0, 2], [1, 3]]),
        ("req followed by resp[v = req.v]", "req:1 req:1 resp:1 resp:1", [[0, 2]]),
    ],
)
def test_the_events_that_each_form_covers(sh, pattern, events, wanted):
    result = sh(f"ep-detect '{pattern}' --type type --within 1m --events", sequence(events))
    assert [[covered["n"] for covered in match["events"]] for match in result.events] == wanted


def test_explain_and_trace_know_each_form(sh):
    detect = "ep-detect '>=2 times a then (b with 0 to 2 c) -> d[v > SUM(a.v)]' --type type --within 1m"
    assert sh(detect + " --explain").stdout.splitlines()[3:] == [
        "  first, 2 or more a events, with anything between them, taking every one up to the next part",
        "  straight after, all of these, in any order, with anything between them:",
        "    one b event",
        "    0 to 2 c events in a row",
        "  later, one d event, where v > SUM(a.v)",
        "It is reported at its last event, at most 1m after its first.",
        "It discards only the partial matches that start at one of its events, or end at its last.",
    ]
    trace = sh(detect + " --trace all", sequence("a:1 a:1 b d:2 d:3")).stderr
    assert "waiting for a or b or c" in trace and "completed the match" in trace
    assert "changed nothing: it fails the condition in d[v > SUM(a.v)]" in trace


def test_a_typed_event_is_late_even_if_it_could_not_have_mattered(sh):
    records = stream(watermark(5), event(1, "other", id=1), event(2, "order", id=1), event(3, None))
    result = sh(SHIPPED + " --late late --trace 1", records)
    assert [record["type"] for record in sh.records("late") if "type" in record] == ["other", "order"]
    assert "late by 3s, so it takes no part" in result.stderr


def test_the_jobs_of_match_recognize(sh):
    def run(pattern, prices, select):
        detect = f"ep-detect '{pattern}' --type type --within 5s --select 's={select}'"
        return [match["s"] for match in sh(detect, stream(*(event(n, "r", v=v) for n, v in enumerate(prices)))).events]

    dip = "r as a then >=1 r as b[v < PREV(v)] then r as c[v > PREV(v)]"
    assert run(dip, [3, 5, 9, 7, 4, 2, 8, 9], "ARRAY[a.v, b.v, c.v]") == [[9, 2, 8]]
    peak = "r as a then 0 to 99 r as b[v > PREV(v)] then r as c[v < PREV(v)]"
    assert run(peak, [1, 4, 6, 5], "ARRAY[a.v, b.v, c.v]") == [[1, 6, 5]]
    fall = "r as a then 0 to 99 r[v > a.v - 10] then r as c[v < a.v - 10]"
    assert run(fall, [30, 25, 25, 25, 25, 25, 19, 28, 3], "a.v - c.v") == [22]
    greedy = "r[v > 10] then 0 to 99 r as b[v < 15] then r[v >= 15]"
    assert run(greedy, [11, 12, 13, 14, 16], "COUNT(b)") == [3]
