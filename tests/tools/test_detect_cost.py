"""What patterns cost ep-detect: which conditions are look-ups, and what becomes of those that would crawl."""

import json
import random

import pytest
from records import event, stamp, stream, watermark
from test_detect import sequence


def test_a_pattern_that_would_crawl_fails_unless_the_limit_is_raised(sh):
    detect = "ep-detect 'a -> b[LEAST(v, a.v) < 0]' --type type --within 1h --max-tests"
    records = sequence("a:1 b:1 " + " ".join(f"a:{n} b:{n}" for n in range(2, 700)) + " b:-1")
    assert "raise --max-tests from 10" in sh(f"{detect} 10", records, status=1).stderr
    assert len(sh(f"{detect} 1000", records).events) == 1


@pytest.mark.parametrize("barred", ["c[v > a.v]", "c[v > b.v]", "(c[v > a.v] or d)"])
def test_an_absence_after_an_inequality_takes_few_tests_however_many_wait(sh, barred):
    """Each b exceeds every a before it, and each c undoes that. Only the last b stands."""
    events = [event(1, type, v=v) for v, type in enumerate("abc" * 5_000 + "b")]
    bad = event(1, "c", v="many")
    detect = f"ep-detect 'a -> b[v > a.v] not followed by {barred}' --type type --within 1h --after-match every"
    result = sh(f"{detect} --select v=b.v --max-tests 100 --errors bad", stream(*events, bad, watermark(4000)))
    assert [match["v"] for match in result.events] == [15_000] * 5_000
    assert [json.loads(record["record"]) for record in sh.records("bad")] == [bad]


@pytest.mark.parametrize("pattern, matches", [
    ("a -> 2 b[v > a.v]", 0),
    ("a -> b[v > a.v] not followed by 2 times c", 1),
    ("a -> b -> c[v > a.v] not followed by a as again", 0),
    ("a -> b[v - a.v > 0] not followed by c[v > a.v] -> d", 1),
    ("a -> b[v > a.v] -> 2 c[v > b.v]", 0),
    ("a -> b[v > a.v] -> c[v > b.v] not followed by a as again", 0),
    ("c -> a -> b[v > a.v] not followed by c[v >= a.v]", 1),
])
def test_inequalities_with_one_value_take_few_tests_in_a_pattern_of_any_shape(sh, pattern, matches):
    """Each b moves every a before it to another state, and the next events move them back."""
    events = [event(1, type, v=v) for v, type in enumerate("abc" * 10_000 + "abd")]
    result = sh(f"ep-detect '{pattern}' --type type --within 1h --max-tests 100", stream(*events, watermark(4000)))
    assert len(result.events) == matches
    assert "tests of a condition" not in result.stderr


@pytest.mark.parametrize("pattern, matches", [
    ("a -> 2 b[v > a.v AND id = a.id] -> d[id = a.id]", 1),
    ("a -> b[id = a.id AND v > a.v] not followed by c[v > a.v AND id = a.id]", 1),
])
def test_so_do_they_beside_an_equality(sh, pattern, matches):
    events = [event(1, type, v=v, id=v // 3 % 3) for v, type in enumerate("abc" * 10_000 + "abb")]
    events += [event(1, "d", id=id) for id in range(4)]
    result = sh(f"ep-detect '{pattern}' --type type --within 1h --max-tests 100", stream(*events, watermark(4000)))
    assert len(result.events) == matches
    assert "tests of a condition" not in result.stderr


@pytest.mark.parametrize("pattern", [
    "a -> b[v < a.v] -> c[v < b.v]", "a -> 2 b[v > a.v] then c", "a -> b[v > a.v] not followed by c[v > b.v]",
    ">=3 times a -> b[v > MAX(a.v)]"])
def test_quoted_numbers_match_as_plain_ones_do(sh, pattern):
    dice = random.Random(1)
    prices = [(dice.choice("aaabc"), dice.randrange(-50, 2000) / 10) for _ in range(1500)]
    detect = f"ep-detect '{pattern}' --type type --within 200s --after-match every"
    plain, quoted = (sh(detect, stream(*(event(n, type, v=spell(v)) for n, (type, v) in enumerate(prices)))).events
                     for spell in (float, str))
    assert plain and quoted == plain


@pytest.mark.parametrize("condition", [
    "v / a.v > 30", "ABS(v - a.v) > 150", "(v - a.v) / a.v >= 20", "v NOT BETWEEN a.v - 150 AND a.v + 150",
    "v > a.v + 150 OR w = 1", "NOT (v * a.v < 9000 AND w > 0)", "a.v > v + 150 OR a.v < -90",
    "v * 0.1 >= a.v * 0.1 + 15", "v > 2 * a.v + 200", "v + 150 < a.v"])
@pytest.mark.parametrize("rest", ["", " not followed by c[v > a.v + 170]"])
def test_a_look_up_gives_what_testing_each_partial_match_gives(sh, condition, rest):
    dice = random.Random(1)

    def value():
        n = dice.randrange(-100, 100)
        return dice.choice([n] * 9 + [n / 10, str(n), f"{n}.50", None, n * 1e-9]) if dice.random() < .99 else 2**62 + n

    events = stream(*(event(n, dice.choice("aaabc"), v=value(), w=dice.choice([None, 0, 1] + [2] * 50))
                      for n in range(1500)))
    looked_up, tested = (sh(f"ep-detect 'a -> b[{text}]{rest}' --type type --within 400s --after-match every", events,
                            status=None).events for text in (condition, f"COALESCE({condition}, FALSE)"))
    assert tested and looked_up == tested


@pytest.mark.parametrize("beginning", [
    "a with b as x", "((a -> b as x) or c)", "2 a -> b as x", "a then c -> b as x", "(a and c) -> b as x",
    "a not followed by c -> b -> b as x"])
@pytest.mark.parametrize("ending", ["-> d[v > x.v]", "not followed by c[v > x.v] -> d"])
def test_an_inequality_takes_few_tests_however_the_match_begins(sh, beginning, ending):
    """The starts from which x is reached lie among others, which have come to nothing or begun in another way."""
    dice = random.Random(1)
    types = dice.choices("abc", k=20_000)
    events = [event(1, type, v=0 if type == "c" else v) for v, type in enumerate(types)] + [event(1, "d", v=10**6)]
    result = sh(f"ep-detect '{beginning} {ending}' --type type --within 1h --max-tests 200", stream(*events))
    assert (len(result.events), result.stderr) == (1, "")


@pytest.mark.parametrize("addresses", [1, 20])
@pytest.mark.parametrize("last", ["v = b.v", "v > b.v"])
def test_so_does_an_equality_that_many_partial_matches_meet(sh, addresses, last):
    dice = random.Random(1)
    events = [event(1, type, ip=dice.randrange(addresses), v=-1 if type == "c" else v)
              for v, type in enumerate("abc" * 20_000)]
    detect = f"ep-detect 'a -> b[ip = a.ip] -> c[{last}]' --type type --within 1h --max-tests 200"
    result = sh(detect, stream(*events, event(1, "c", v=30_001)))
    assert (len(result.events), result.stderr) == (1, "")


def test_finding_the_events_of_each_match_counts_as_work(sh):
    events = stream(*[event(1, "a", v=1)] * 5_000, watermark(4000))
    detect = "ep-detect '>=3 times a not followed by c' --type type --within 1h --after-match every --max-tests 100"
    assert len(sh(detect, events).events) == 4_998
    assert "--select and --events go through" in sh(f"{detect} --select 'n=COUNT(a)'", events, status=1).stderr


def test_times_in_strings_are_looked_up_too(sh):
    events = [event(1, "ab"[n % 2], ts=stamp(n)) for n in range(7202)]
    for condition in ["ts > a.ts + INTERVAL '2' HOUR", "TIMESTAMPDIFF(MINUTE, a.ts, ts) >= 120"]:
        result = sh(f'ep-detect "a -> b[{condition}]" --type type --within 1h --max-tests 20', stream(*events))
        assert (len(result.events), result.stderr) == (1, "")


@pytest.mark.parametrize("ending", [" not followed by a as z[v > c.v]", " -> d[v > a.v + b.v]"])
def test_keeping_partial_matches_counts_as_work_too(sh, ending):
    """Few conditions are tested here. The time would go to storing and merging partial matches."""
    dice = random.Random(1)
    events = [event(1, type, v=dice.randrange(10**9)) for type in "abc" * 10_000]
    detect = f"ep-detect 'a -> b[v > a.v] -> c[v > b.v]{ending}' --type type --within 1h --max-tests 100"
    assert "the pattern, which has no key, would take too long" in sh(detect, stream(*events), status=1).stderr


def test_an_absence_tries_a_condition_that_is_no_look_up_once_for_equal_values(sh):
    events = [event(1, type, v=v) for _ in range(5_000) for type, v in [("a", 1), ("b", 2), ("c", 3)]]
    pattern = "a -> b[v > a.v] not followed by c[LEAST(v, a.v) < 0]"
    detect = f"ep-detect '{pattern}' --type type --within 1h --after-match every"
    result = sh(f"{detect} --max-tests 100", stream(*events, watermark(4000)))
    assert (len(result.events), result.stderr) == (5_000, "")


def test_one_event_that_would_take_minutes_fails_in_time(sh):
    """The last event completes every match, and the search for the events of each passes all the b."""
    records = [event(1, type, v=v) for type, v in [("a", 1)] * 30_000 + [("b", 0)] * 30_000 + [("b", 5), ("c", 0)]]
    detect = "ep-detect 'a -> b[LEAST(v, a.v) > 0] -> c' --type type --within 1h --after-match every"
    assert len(sh(detect, stream(*records)).events) == 30_000
    assert "would take too long" in sh(f"{detect} --events --max-tests 100", stream(*records), status=1).stderr
