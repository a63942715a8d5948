"""Values that are easily read wrongly, through whole pipelines."""

import pytest


@pytest.mark.parametrize("source", ["cat in", "ep-source in --time t"])
def test_of_a_repeated_key_the_last_counts(sh, source):
    result = sh("""printf '{"t":%s,"state":"new","state":"paid"}\\n' $(seq 40) > in; """
                f"""{source} | ep-filter 'state = "paid"' | ep-transform --keep state | ep-sink""")
    assert result.stdout == '{"state":"paid"}\n' * 40


def test_a_path_finds_a_dotted_key_without_a_warning(sh):
    events = [{"n": 1, "log.level": "ERROR", "spans": [{"http.status": 500}]}, {"n": 2, "log.level": "INFO"}]
    result = sh("""ep-filter 'log.level = "ERROR" AND spans[1].http.status = 500' | ep-transform --keep log.level""",
                events)
    assert (result.records, result.stderr) == ([{"log.level": "ERROR"}], "")


@pytest.mark.parametrize("path, suggestion", [
    ("id.orig_p", "`id.orig_h`"),
    ("id.vlan", None),
    ("custmer.name", "customer.name"),
    ("customer.tier", None),
    ("user.name", "user_name"),
    ("users.email", None),
])
def test_a_missing_dotted_name_suggests_only_a_related_one(sh, path, suggestion):
    event = {"uid": 1, "id.orig_h": 2, "customer": {"name": 3}, "user_name": 4, "user": 5}
    hint = f"; did you mean {suggestion}?" if suggestion else ""
    assert sh(f"ep-filter '{path} = 1'", [event]).stderr == \
        f"ep-filter: warning: no event had the property {path}{hint}\n"


def test_an_ordered_log_stays_in_order_through_the_hour_that_the_clocks_repeat(sh):
    events = [{"t": f"2026-10-25 {time}"} for time in ("02:55", "02:05", "04:00")]
    result = sh("cat > in; ep-source in --time t --zone Europe/Berlin | ep-sink --time-as t", events)
    assert [event["t"][11:16] for event in result.records] == ["00:55", "01:05", "03:00"]


def test_a_name_in_double_quotes_is_not_silently_a_constant(sh):
    assert "`Country`" in sh("""ep-filter '"Country" = "France"'""", [], status=2).stderr


def test_an_interval_is_still_one_in_the_next_tool(sh):
    events = [{"a": "2026-01-01T00:00:00Z", "b": f"2026-01-01T{time}Z"}
              for time in ("00:00:09", "07:00:00", "00:09:33")]

    def after_transform(command):
        return sh(f"ep-transform --only 'd=b - a' | {command} | ep-sink", events).records

    assert [event["d"] for event in after_transform("ep-top 3 --by d")] == ["PT7H", "PT9M33S", "PT9S"]
    assert after_transform("ep-aggregate 'max=MAX(d)' 'mean=AVG(CAST(d AS INTERVAL DAY TO SECOND))'") == [
        {"max": "PT7H", "mean": "PT2H23M14S"}]
    assert after_transform("""ep-filter 'd < INTERVAL "5" MINUTE'""") == [{"d": "PT9S"}]


def test_times_in_several_spellings_are_ordered_as_times(sh):
    times = ["2026-01-01T13:00:00+05:00", "2026-01-01T09:00:00Z", "2026-01-01T09:00:00.5Z", "2026-01-01 19:00"]
    events = [{"t": time} for time in times]
    assert sh("""ep-filter 't > "2026-01-01 09:00"'""", events).records == events[2:]
    ranked = sh("ep-top 4 --by 't ASC' --zone Asia/Tokyo | ep-sink", events[::-1]).records
    assert [event["t"] for event in ranked] == times


@pytest.mark.parametrize("waiting, last, matching", [
    ("PT7H", "PT9S", "P1D"),
    ("2026-01-01T09:00:00.5Z", "2026-01-01T13:00:00+05:00", "2026-01-01 10:00"),
])
def test_many_waiting_matches_are_found_by_a_time_or_an_interval(sh, waiting, last, matching):
    events = [{"type": "a", "v": waiting}] * 100 + [{"type": "b", "v": last}, {"type": "b", "v": matching}]
    events = [{"at": 1767225600 + n, **event} for n, event in enumerate(events)]
    result = sh("cat > in; ep-source in --time at | ep-detect 'a -> b[v > a.v]' --type type --within 1h "
                "--after-match every --select v=b.v | ep-sink", events)
    assert [match["v"] for match in result.records] == [matching] * 100


def test_an_aggregate_without_parentheses_gets_a_hint(sh):
    assert "did you mean COUNT(" in sh("ep-aggregate --tumble 1m n=COUNT", [], status=2).stderr


def test_a_duration_among_numbers_costs_only_its_own_event(sh):
    sh.write("in", [{"t": 1, "x": 2}, {"t": 2, "x": "P1D"}, {"t": 3, "x": 3}])
    result = sh("ep-source in --time t | ep-aggregate 'sum=SUM(x)' | ep-sink", status=3)
    assert result.events == [{"sum": 5}]
    assert "CAST(x AS INTERVAL DAY TO SECOND)" in result.stderr


ORDERINGS = ["ep-top 1 --by '{}'", "ep-aggregate 'v=MAX({})'", "ep-filter '{0} >= {0}'"]


@pytest.mark.parametrize("tool", ORDERINGS)
def test_a_quantity_in_text_is_not_ordered_as_text(sh, tool):
    quantities = ["1,234", "12,345.50", "1.234,5", "$950.00", "-$5", "9,50 €", "USD 12", "12%", "950ms", "2m3s", "9 MB",
                  "9:59:00", "10:01 PM", "512Mi", "$1.2M", "5k", "9kg", "9°C", "R$ 5,00", "30d"]
    result = sh(f"{tool.format('v')} --errors bad", [{"v": v} for v in quantities], status=None)
    assert len(sh.records("bad")) == len(quantities)
    assert all(event.get("v") is None for event in result.events)
    sh(tool.format("CAST(v AS STRING)"), [{"v": v} for v in quantities])
    codes = ["12B", "5G", "123d", "1.10.2", "09:59", "10.0.0.1", "o-12", "3 men", "a,1"]
    sh(tool.format("v"), [{"v": v} for v in codes])


def test_a_mark_for_a_missing_value_is_no_extreme_of_quoted_numbers(sh):
    def extremes(*values):
        return sh("ep-aggregate 'low=MIN(v)' 'high=MAX(v)'", [{"v": v} for v in values]).events

    assert extremes("99.5", "n/a", "100", "") == [{"low": "99.5", "high": "100"}]
    assert extremes("MX", "NA", "7") == [{"low": "7", "high": "NA"}]


def test_top_ranks_a_hash_and_a_cast_string_as_text(sh):
    assert sh("ep-top 1 --by v", [{"v": "12e345"}, {"v": "7"}]).events == [{"v": "7", "rank": 1}]
    assert sh("ep-top 1 --by 'CAST(v AS STRING)'", [{"v": "10"}, {"v": "9"}]).events == [{"v": "9", "rank": 1}]
