"""ep-aggregate, ep-top and ep-dedupe through pipes. unit/windows compares them with references."""

import json
import random
import shlex
from datetime import datetime, timedelta

import pytest
from conftest import ROOT
from records import END, LIVE, START, STOPPED, control, event, idle, late, stamp, stream, watermark

CASES = [json.loads(line) for line in (ROOT / "tests/data/windows.jsonl").read_text().splitlines()]


def bounds(start, end):
    return {"windowStart": stamp(start), "windowEnd": stamp(end)}


def canonical(rows):
    return sorted(([round(x, 7) + 0.0 if isinstance(x, (int, float)) else x for x in row] for row in rows), key=repr)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_recorded_answers(sh, case):
    """They come from a brute-force reading of the manual. Flink gave the same where `confirmed` says so."""
    sh.write("in", [{"id": n, "k": k, "y": y, "t": int(t), "v": int(v) if v else None, "s": s}
                    for n, (k, y, t, v, s) in enumerate(text.split(":") for text in case["events"].split())])
    result = sh(f"ep-source in --time t | {case['command']}")
    rows = [[datetime.fromisoformat(row[name]).timestamp() if name.startswith("window") else row[name]
             for name in case["columns"]] for row in result.events]
    assert canonical(rows) == canonical(case["rows"])
    assert not late(result.records)


@pytest.mark.parametrize("command, message", [
    ("ep-aggregate 'n=CONUT(v)'", "did you mean COUNT?"),
    ("ep-aggregate 'n=SUMM(v)'", "  SUMM(v)\n  ^^^^ did you mean SUM?"),
    ("ep-aggregate 'n=SUM(v) * price'", "^^^^^ write SUM(price) or LAST(price), or add --key price"),
    ("ep-aggregate 'total=SUM(v)' 'half=totl / 2'", "^^^^ did you mean total?"),
    ("ep-aggregate 'n=LAG(v)'", "LAG needs --rolling"),
    ("ep-aggregate --rolling 1s 'n=SUM(v - LAG(v))'", "LAG cannot stand inside an aggregate"),
    ("ep-aggregate --rolling 1s 'n=LAG(v, w)'", "n must be a constant"),
    ("ep-aggregate 'COUNT(*) FILTER (WHERE v = 1)'", "^ write NAME=EXPR"),
    ("ep-aggregate 'SUM(v) AS total'", "^ write total=SUM(v)"),
    ("ep-aggregate k 'n=COUNT(*)'", "^ to group by it, write --key k"),
    ("ep-aggregate --key a,b 'n=COUNT(*)'", "repeat --key"),
    ("ep-aggregate --key k", "NAME=EXPR"),
    ("ep-aggregate --key k /dev/null", "if this is the input, put NAME=EXPR before it"),
    ("ep-aggregate --key 'v >= 2' 'n=COUNT(*)'", "^^^^^^ write --key NAME=EXPR"),
    ("ep-aggregate --key a.id --key b.id 'n=COUNT(*)'", "the name id is in use"),
    ("ep-aggregate --tumble 1s 'windowEnd=COUNT(*)'", "the name windowEnd is in use"),
    ("ep-aggregate '_ep=COUNT(*)'", "reserved"),
    ("ep-aggregate --hop 1d --every 1ms 'n=COUNT(*)'", "--hop 1d --every 1ms\n                   ^^^ try --every 1s"),
    ("ep-aggregate --cumulate year --every 1s 'n=COUNT(*)'", "try --every 1h"),
    ("ep-aggregate --cumulate 1h --every 7m 'n=COUNT(*)'", "the step must divide the period"),
    ("ep-aggregate --hop 1h 'n=COUNT(*)'", "--hop needs --every"),
    ("ep-aggregate --hop month --every 1d 'n=COUNT(*)'", "needs a fixed length"),
    ("ep-aggregate --tumble 1h --every 1m 'n=COUNT(*)'", "--every needs --hop or --cumulate"),
    ("ep-aggregate --tumble 0 'n=COUNT(*)'", "must be more than 0"),
    ("ep-aggregate --tumble 1.5ms 'n=COUNT(*)'", "whole number of milliseconds"),
    ("ep-aggregate --tumble 2months 'n=COUNT(*)'", "month, quarter or year"),
    ("ep-aggregate --session 1m --offset 1s 'n=COUNT(*)'", "--offset needs"),
    ("ep-aggregate --tumble 1h --rolling 1h 'n=COUNT(*)'", "--tumble and --rolling are two kinds of window"),
    ("ep-aggregate --rolling-rows 0 'n=COUNT(*)'", "at least 1"),
    ("ep-top 0 --by v", "at least 1"),
    ("ep-top 3", "--by"),
    ("ep-top 3 --by 'v, w'", "repeat --by"),
    ("ep-top 3 --by 'v UP'", "ASC"),
    ("ep-top 3 --by '\"v\"'", "use backticks"),
    ("ep-top 3 --by v --per-window --tumble 1h", "two kinds of window"),
    ("ep-dedupe client", "write --key client"),
    ("ep-dedupe --renew", "--renew needs --within"),
])
def test_a_mistake_shows_before_any_input_is_read(sh, command, message):
    process = sh.start(command)
    assert process.read() is None
    result = process.finish()
    assert result.status == 2 and message in result.stderr, result.stderr


@pytest.mark.parametrize("command", ["ep-aggregate --tumble 1s 'n=COUNT(*)'", "ep-aggregate --rolling 1s 'n=COUNT(*)'",
                                     "ep-top 1 --by v --per-window", "ep-dedupe --within 1s"])
def test_a_window_needs_event_time(sh, command):
    assert "ep-source" in sh(command, [{"v": 1}], status=2).stderr


@pytest.mark.parametrize("window", ["", "--tumble 1m", "--hop 1m --every 1m", "--session 1m", "--rolling 1m"])
def test_a_bad_value_rejects_its_event_and_spoils_no_window(sh, window):
    records = stream(event(0, "a", v="n/a"), event(1, "a", v=2), event(2, "a", v=[1]), event(3, "a", v="3"))
    result = sh(f"ep-aggregate {window} 'n=COUNT(*)' 'most=MAX(v)' 'sum=SUM(v)' --errors bad", records)
    assert {name: result.events[-1][name] for name in ("n", "most", "sum")} == {"n": 2, "most": "3", "sum": 5}
    assert 'sum: SUM(v): expected a number, but it is "n/a"' in sh.records("bad")[0]["error"]
    assert len(sh.records("bad")) == 2


@pytest.mark.parametrize("aggregate", ["MAX(v)", "MIN_BY(name, v)"])
@pytest.mark.parametrize("window", ["", "--tumble 1m", "--hop 2m --every 1m", "--session 1m"])
def test_text_among_numbers_rejects_its_event_wherever_it_stands(sh, window, aggregate):
    values = ["n/a", None, True, 2, "", 5, "n/a"]
    events = [event(second, "a", v=v, name=f"n{second}") for second, v in enumerate(values)]
    command = f"ep-aggregate {window} 'n=COUNT(*)' 'name=MAX(name)' 'x={aggregate}'"
    result = sh(f"{command} --errors bad", stream(*events))
    assert result.events == sh(command, stream(events[1], events[3], events[5])).events
    assert [json.loads(row["record"])["v"] for row in sh.records("bad")] == ["n/a", True, "", "n/a"]
    assert 'expected a number like the other values, but it is "n/a"' in sh.records("bad")[0]["error"]


def test_text_among_numbers_is_rejected_from_a_rolling_window_for_as_long_as_that_has_one(sh):
    records = stream(*(event(second, "a", v=v) for second, v in [(0, 2), (1, "n/a"), (2, 1), (8, "x"), (12, "y")]))
    result = sh("ep-aggregate --rolling 9s 'n=COUNT(*)' 'most=MAX(v)'", records, status=3)
    assert [(row["n"], row["most"]) for row in result.events] == [(1, 2), (2, 2), (1, "y")]


def test_a_number_that_leaves_the_last_rows_makes_no_text_bad(sh):
    result = sh("ep-aggregate --rolling-rows 2 'most=MAX(v)'", [{"v": v} for v in (1, None, "b", "a")])
    assert [row["most"] for row in result.events] == [1, 1, "b", "b"]


@pytest.mark.parametrize("window", ["", "--tumble 1s", "--hop 3s --every 1s"])
def test_partial_results_give_what_single_events_give(sh, window):
    """A sum of distinct values is never combined from partial results, so with it each event arrives alone."""
    rng = random.Random(1)
    sh.write("in", [{"id": n, "t": n // 9 * 5 + rng.randrange(3), "k": rng.choice([1, "1", 2]),
                     "v": "n/a" if n % 2500 == 7 else rng.choice([None, 0.1, 1, 1.0, 7])} for n in range(9000)])
    pipeline = (f"ep-source in --time t --time-format millis | ep-aggregate {window} --key k 'n=COUNT(*)' "
                "'first=FIRST(id)' 'last=LAST(id)' 'at=MAX_BY(id, v)' 'low=MIN(v)' 'mean=AVG(id * 1e-1)' {} | "
                "ep-transform --drop alone | ep-sink")
    expected = sh(pipeline.format("'alone=SUM(DISTINCT id)'"), status=3).events
    assert sum(row["n"] for row in expected) == 8996 * (3 if "hop" in window else 1)
    assert sh(pipeline.format(""), status=3).events == expected
    assert sh(f"ep-run --threads 5 {shlex.quote(pipeline.format(''))}", status=3).events == expected


def test_a_period_may_be_named(sh):
    assert sh("ep-aggregate --tumble hour 'n=COUNT(*)'", stream(event(5, "a"))).events == [{"n": 1, **bounds(0, 3600)}]


def test_text_has_a_maximum_too(sh):
    names = [{"v": f"name {n:03}"} for n in range(100)]
    assert sh("ep-aggregate 'n=COUNT(*)' 'most=MAX(v)'", names).events == [{"n": 100, "most": "name 099"}]
    assert sh("ep-aggregate 'most=MAX(CAST(v AS STRING))'", [{"v": 7}, *names]).events == [{"most": "name 099"}]
    result = sh("ep-aggregate 'most=MAX(v)'", [*names, {"v": 7}])
    assert result.events == [{"most": 7}] and "MAX(v) left out text" in result.stderr


@pytest.mark.parametrize("sign", ["", "-"])
def test_quoted_numbers_are_ordered_by_all_their_digits(sh, sign):
    numbers = ["9", "9" * 55, "1" + "0" * 55, "1" + "0" * 54 + "1", "1" + "0" * 53 + "10", "1" + "0" * 53 + "10.5"]
    ordered = [sign + number for number in (reversed(numbers) if sign else numbers)]
    events = [{"v": ordered[i]} for i in (3, 0, 5, 1, 4, 2)]
    assert [event["v"] for event in sh("ep-top 6 --by 'v ASC'", events).events] == ordered
    assert [event["v"] for event in sh("ep-top 6 --by v", events).events] == ordered[::-1]
    assert sh("ep-aggregate 'low=MIN(v)' 'high=MAX(v)'", events).events == [{"low": ordered[0], "high": ordered[-1]}]


def test_an_assignment_that_fails_rejects_only_its_result(sh):
    result = sh("ep-aggregate --key k 'n=SUM(v)' 'm=MOD(7, n)' --errors bad", [{"k": 1, "v": 0}, {"k": 2, "v": 4}])
    assert result.events == [{"k": 2, "n": 4, "m": 3}]
    assert json.loads(sh.records("bad")[0]["record"]) == {"k": 1, "n": 0}


def test_aggregates_that_look_alike_keep_their_own_values(sh):
    calls = {"MIN(v)": 1, "MAX(v)": 3, "MAX(v) FILTER (WHERE v < 3)": 1, "MIN(-v)": -3, "COUNT(v)": 3, "COUNT(*)": 4,
             "LAST_VALUE(v)": 3, "COUNT(DISTINCT v)": 2, "SUM(v)": 5, "AVG(DISTINCT v)": 2, "MEDIAN(v)": 1,
             "PERCENTILE(v, 1)": 3, "MIN_BY(-v, v)": -1, "MIN_BY(v, -v)": 3}
    assignments = " ".join(f"'a{i}={call}'" for i, call in enumerate(calls))
    [result] = sh(f"ep-aggregate {assignments}", [{"v": v} for v in (1, 1, 3, None)]).events
    assert list(result.values()) == list(calls.values())


def test_keys_are_named_and_can_be_read(sh):
    events = [{"a": {"id": id}, "v": 3} for id in (42, "42", 42.0, None)] + [{"v": 3}]
    command = "ep-aggregate --key a.id --key 'odd=v % 2' 'n=COUNT(*)' 'x=a.id + id + odd + v % 2'"
    assert sh(command, events).events == [{"id": 42, "odd": 1, "n": 3, "x": 86},
                                          {"id": None, "odd": 1, "n": 2, "x": None}]


def test_assignments_read_the_window(sh):
    command = "ep-aggregate --session 10s 'seconds=TIMESTAMPDIFF(SECOND, windowStart, windowEnd)'"
    assert sh(command, stream(event(1, "a"), event(4, "a"))).events == [{"seconds": 13, **bounds(1, 14)}]


def test_a_result_comes_before_the_watermark_that_proves_it_and_no_sooner(sh):
    process = sh.start("ep-aggregate --tumble 10s 'n=COUNT(*)'")
    process.send(LIVE, event(1, "a"), watermark(9.999))
    assert process.read_until("watermark")[1:] == [watermark(9.999)]
    process.send(idle(10))
    assert process.read_until("watermark") == [{"_ep": {"time": stamp(9.999)}, "n": 1, **bounds(0, 10)}, watermark(10)]


@pytest.mark.parametrize("window", ["--tumble 10s", "--session 9s"])
def test_no_result_is_late_after_a_watermark_within_its_millisecond(sh, window):
    nearly = control("watermark", time="2026-01-01T09:00:09.999500Z")
    result = sh(f"ep-aggregate {window} 'n=COUNT(*)' | ep-top 1 --by n --per-window", stream(event(1, "a"), nearly))
    assert len(result.events) == 1


def test_event_time_mode_ignores_idle_records(sh):
    records = stream(event(1, "a"), idle(20), event(2, "a"))
    assert sh("ep-aggregate --tumble 10s --mode event-time 'n=COUNT(*)'", records).events == [{"n": 2, **bounds(0, 10)}]


@pytest.mark.parametrize("command", ["ep-aggregate --tumble 10s 'n=COUNT(*)'", "ep-top 1 --by v --session 5s",
                                     "ep-aggregate --rolling 5s 'n=COUNT(*)'"])
def test_what_is_open_depends_on_how_the_input_ends(sh, command):
    records = [START, event(1, "a", v=1), watermark(10), event(11, "a", v=2)]
    assert [row.get("incomplete") for row in sh(command, [*records, END]).events] == [None, None]
    assert [row.get("incomplete") for row in sh(command, [*records, STOPPED], status=None).events] == [None, True]
    assert len(sh(command, records, status=1).events) == 1


def test_the_whole_input_has_the_newest_time_and_nothing_late(sh):
    records = stream(event(5, "a"), watermark(5), event(9, "b"), event(1, "a"))
    result = sh("ep-aggregate --key type 'first=FIRST(SECOND(_ep.time))'", records)
    assert result.events == [{"type": "a", "first": 1}, {"type": "b", "first": 9}]
    assert result.times() == [stamp(9)] * 2 and not late(result.records)


def test_the_whole_of_a_live_stream_gets_a_warning_at_once(sh):
    process = sh.start("ep-aggregate 'n=COUNT(*)' 2> said")
    process.send(LIVE)
    sh.wait_for("said", "results wait for the end")


def test_the_whole_input_is_not_held(sh):
    sh.write("in", stream(*(event(n, "a", v=n) for n in range(20_000))))
    result = sh("ep-aggregate --max-state 256KiB 'n=COUNT(*)' 'last=LAST(v)' in")
    assert result.events == [{"n": 20_000, "last": 19_999}]
    assert sh("ep-top 1 --by v --max-state 256KiB in").events == [{"type": "a", "v": 19_999, "rank": 1}]
    assert "APPROX_COUNT_DISTINCT" in sh("ep-aggregate --max-state 256KiB 'n=COUNT(DISTINCT v)' in", status=1).stderr


@pytest.mark.parametrize("command, shown", [
    ("ep-aggregate --key type 'all=ARRAY_AGG(v)'", '"a".'),
    ("ep-aggregate --key type --rolling-rows 99999 'n=COUNT(DISTINCT v)'", '"a".'),
    ("ep-top 99999 --by v --key type --key n", '["a",7].'),
    ("ep-dedupe --key type --key v", '["a",')])
def test_the_largest_key_is_shown_as_json(sh, command, shown):
    sh.write("in", [{"type": "a", "n": 7, "v": v} for v in range(20_000)])
    assert f"the largest key is {shown}" in sh(f"{command} --max-state 256KiB in > /dev/null", status=1).stderr


def test_an_event_behind_the_watermark_joins_only_a_session_that_is_open(sh):
    records = stream(
        event(0, "a"), event(20, "a"), event(28, "a"), event(36, "a"), watermark(11),
        event(9, "a", why="its session has closed"), event(3, "b"), watermark(37),
        event(21, "a"), event(12, "a"), event(20, "c", why="its own session would have closed"))
    result = sh("ep-aggregate --session 10s --key type 'n=COUNT(*)' --late late", records)
    assert result.events == [{"type": "a", "n": 1, **bounds(0, 10)}, {"type": "b", "n": 1, **bounds(3, 13)},
                             {"type": "a", "n": 5, **bounds(12, 46)}]
    assert [row["type"] for row in sh("ep-sink late").events] == ["a", "c"]


def test_a_rolling_assignment_replaces_a_property_and_needs_no_time(sh):
    result = sh("ep-aggregate --rolling-rows all 'v=SUM(v)' 'w=v + w'", '{"v":1, "w":1.50}\n{"x":1.50,"v":2}\n')
    assert result.stdout.replace(" ", "") == '{"v":1,"w":2.5}\n{"x":1.50,"v":3,"w":null}\n'


def test_windows_chain_and_top_replaces_what_it_adds(sh):
    records = stream(*(event(second, "a") for second in (0, 10, 19, 20, 30)))
    result = sh("ep-aggregate --tumble 10s 'n=COUNT(*)' 'rank=0' | ep-top 1 --by n --tumble 20s", records)
    assert result.stdout.count("windowEnd") == 2
    assert result.events == [{"n": 2, "rank": 1, **bounds(0, 20)}, {"n": 1, "rank": 1, **bounds(20, 40)}]


def test_top_orders_values_of_every_kind(sh):
    numbers = [9007199254740993, 9007199254740992, "10", 9.5, 0, -1e300]
    events = [{"v": v} for v in [None, "ab", "a", "n/a", *reversed(numbers)]]
    assert [row["v"] for row in sh("ep-top 99 --by v", events).events] == [*numbers, "n/a", "ab", "a", None]
    assert [row["v"] for row in sh("ep-top 99 --by 'v asc'", events).events] == [*numbers[::-1], "a", "ab", "n/a", None]
    assert "has an order" in sh("ep-top 1 --by v", [{"v": [1]}], status=3).stderr


def test_a_further_by_settles_ties(sh):
    events = [{"s": s, "v": v} for s, v in [("ab", 1), ("a", 1), ("a", 2), ("a", 2)]]
    ranked = sh("ep-top 3 --by 's ASC' --by 'v DESC' --ties", events).events
    assert [(row["v"], row["rank"]) for row in ranked] == [(2, 1), (2, 1), (1, 3)]


def test_dedupe_compares_whole_events_and_keeps_the_duplicates(sh):
    lines = ['{"a":1,"b":{"c":"x","d":[1,2]}}', '{ "b": {"d": [1, 2.0], "c": "\\u0078"}, "a": 1 }',
             '{"a":1,"b":{"c":"x","d":[2,1]}}', '{"a":"1","b":{"c":"x","d":[1,2]}}', "{}", "{}"]
    result = sh("ep-dedupe --duplicates again --stats", "\n".join(lines))
    assert result.stdout.splitlines() == [lines[0], lines[2], lines[3], "{}"]
    assert sh.records("again") == [json.loads(lines[1]), {}] and result.stats["duplicates"] == 2


def test_dedupe_keeps_late_events_apart(sh):
    result = sh("ep-dedupe --key type --late late", stream(event(5, "a"), watermark(5), event(1, "b"), event(6, "b")))
    assert result.times() == [stamp(5), stamp(6)]
    assert sh("ep-sink late").events == [{"type": "b"}]


def test_a_mark_for_a_missing_time_is_neither_the_first_nor_the_last(sh):
    events = [{"x": x} for x in ("", "2026-03-02", "n/a", "2026-03-01T23:30:00Z")]
    ends = sh("ep-aggregate --zone Europe/Berlin 'first=MIN(x)' 'last=MAX(x)'", events).events
    assert ends == [{"first": "2026-03-02", "last": "2026-03-01T23:30:00Z"}]
    assert sh("ep-top 1 --zone Europe/Berlin --by x", events).events[0]["x"] == "2026-03-01T23:30:00Z"
    least = sh("ep-aggregate --zone Europe/Berlin 'first=MIN(x)'", events + [{"x": "0001-01-01"}])
    assert least.events == [{"first": "0001-01-01"}]
    assert sh("ep-aggregate 'last=MAX(x)'", [{"x": "DE"}, {"x": "NA"}]).events == [{"last": "NA"}]


@pytest.mark.parametrize("key", ["a --key b", "'ROW(a, b)'", "'ARRAY[a, b]'"])
def test_an_event_that_lacks_part_of_its_key_is_no_duplicate(sh, key):
    events = [{"a": 1}, {"a": 1, "b": None}, {"a": 1, "b": 2}]
    assert sh(f"ep-dedupe --key {key}", events + events).events == events + events[:2]


@pytest.mark.parametrize("zone, day, flags", [
    ("Europe/Berlin", "2026-03-28", "--cumulate 1d --every 1h --offset 150m"),
    ("Australia/Lord_Howe", "2026-10-03", "--cumulate 2h --every 30m")])
def test_a_period_that_starts_where_the_clock_jumps_counts_what_its_bounds_say(sh, zone, day, flags):
    first = datetime.fromisoformat(f"{day}T00:00Z")
    times = [first + timedelta(minutes=7 * n) for n in range(600)]
    sh.write("in", [{"t": time.isoformat()} for time in times])
    periods = {}
    for window in sh(f"ep-source in --time t | ep-aggregate {flags} --zone {zone} 'n=COUNT(*)'").events:
        start, end = (datetime.fromisoformat(window[name]) for name in ("windowStart", "windowEnd"))
        assert window["n"] == sum(start <= time < end for time in times)
        periods[start] = window["n"]
    assert sum(periods.values()) == len(times)


def test_a_quoted_nan_is_not_the_greatest_number(sh):
    assert sh("ep-aggregate 'm=MAX(v)'", [{"v": v} for v in ("500", "NaN", "900", "nan")]).events == [{"m": "900"}]
