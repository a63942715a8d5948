"""Where time stops, so that no absence fires for want of events that were not read."""

import json
import random
import shlex
import signal
import time

import pytest
from conftest import CHECKPOINTED

SILENCE = "ep-detect 'b not followed by b' --define b=TRUE --key dev --within 5m | ep-sink"
BEATS = [{"t": 1767258000 + 60 * minute, "dev": dev} for minute in range(150) for dev in "xyz"]


@pytest.mark.parametrize("runner", ["bash -c", "ep-run --threads 3"])
@pytest.mark.parametrize("between", ["", "| ep-filter TRUE", "| ep-merge", "| ep-dedupe --key _ep.time --key dev"])
def test_the_results_of_open_windows_do_not_move_time(sh, runner, between):
    sh.write("in", BEATS)
    line = (f"ep-source in --time t | ep-aggregate --hop 1h --every 10m --key dev n=COUNT\\(\\*\\) {between} | "
            "ep-detect 'w[n >= 60] not followed by w[n >= 60]' --define w=TRUE --key dev --within 20m | ep-sink")
    result = sh(f"{runner} {shlex.quote(line)}")
    assert result.events == [] and "undecided" in result.stderr


def test_events_beyond_the_last_watermark_still_match(sh):
    sh.write("in", [{"t": 0, "y": "z"}, {"t": 10, "y": "a"}, {"t": 14, "y": "a"}, {"t": 16, "y": "b"}])
    stream = sh("ep-source in --time t --lateness all").records
    for reason in "complete", "stopped":
        ending = [{"_ep": {"control": "watermark", "time": "1970-01-01T00:00:01Z"}},
                  {"_ep": {"control": "end", "reason": reason}}]
        assert len(sh("ep-detect 'a -> b' --type y --within 5s", stream[:-2] + ending).events) == 1


@pytest.mark.parametrize("source", ["ep-source in", "ep-source in --lateness 0", "cat in | ep-source"])
def test_a_stray_time_in_a_replay_raises_no_alarm(sh, source):
    stray = {"t": 7258118400, "dev": "x"}
    for line, last in (201, []), (201, [stray]), (1, []):
        sh.write("in", BEATS[:line - 1] + [stray] + BEATS[line - 1:] + last)
        result = sh(f"{source} --time t | {SILENCE}")
        assert result.events == [] and f"line {line}: the event at 2200" in result.stderr
    sh.write("in", BEATS + [stray])
    assert len(sh(f"{source} --time t | {SILENCE}").events) == 3


def test_a_pipe_of_current_events_does_not_end_at_a_leap(sh):
    now = int(time.time())
    events = [{"t": t, "dev": dev} for t, dev in [(now - 1, "x"), (now, "y"), (7258118400, "z")]]
    assert sh(f"cat | ep-source --time t | {SILENCE}", events).events == []


def test_data_that_is_made_up_may_lie_in_the_future(sh):
    sh.write("in", [{"t": 7258118400 + second, "dev": "x"} for second in (60, 0, 600)])
    result = sh(f"ep-source in --time t --lateness 0 | {SILENCE}", status=3)
    assert len(result.events) == 1 and "1 late event" in result.stderr


UNSHIPPED = "ep-detect 'order not followed by shipment' --type type --key id --within 2h | ep-sink"
ORDERS = [{"ts": 1767258000 + 3600 * hour, "type": "order", "id": hour} for hour in (0, 1, 9)]
SHIPMENT = {"sent": 1767258060, "type": "shipment", "id": 0}


@pytest.mark.parametrize("runner", ["bash -o pipefail -c", "ep-run --threads 3"])
@pytest.mark.parametrize("source", ["orders shipments", "shipments orders --time ts --lateness 1m",
                                    "orders - --time ts"])
def test_a_file_whose_time_has_another_name_holds_time_back(sh, runner, source):
    sh.write("orders", ORDERS)
    sh.write("shipments", [SHIPMENT])
    result = sh(f"{runner} {shlex.quote(f'ep-source {source} | {UNSHIPPED}')}", [SHIPMENT], status=3)
    assert result.events == [] and "all records read from it" in result.stderr


def test_the_advice_for_two_names_of_the_time_works(sh):
    sh.write("orders", ORDERS)
    sh.write("shipments", [SHIPMENT])
    result = sh(f"ep-source orders shipments --time 'COALESCE(ts, sent)' | {UNSHIPPED}")
    assert [alert["contextKey"] for alert in result.events] == [1]


@pytest.mark.parametrize("bad_first", [True, False])
def test_a_bad_record_in_a_good_file_does_not_hold_time_back(sh, bad_first):
    sh.write("orders", ORDERS)
    sh.write("shipments", [{"ts": SHIPMENT["sent"], **SHIPMENT}, {"note": "none"}][::-1 if bad_first else 1])
    result = sh(f"ep-source orders shipments --time ts | {UNSHIPPED}", status=3)
    assert [alert["contextKey"] for alert in result.events] == [1] and "held back" not in result.stderr


def test_a_followed_file_holds_time_back_until_it_has_a_usable_record(sh):
    sh.write("orders", ORDERS)
    sh.write("shipments", [SHIPMENT])
    line = f"ep-source orders shipments --follow --time ts --idle 100ms 2> errors | {UNSHIPPED}"
    for last in False, True:
        pipeline = sh.start(line, CHECKPOINTED)
        sh.wait_for("errors", "time is held back by shipments")
        assert pipeline.read_for(1) == []
        if not last:
            assert pipeline.stop(signal.SIGTERM).events == []
            sh.write("errors", "")
    sh("cat >> shipments", [{"ts": SHIPMENT["sent"], **SHIPMENT}])
    assert pipeline.read()["contextKey"] == 1


def dated(type, days):
    return [{"type": type, "id": id, "ts": f"2026-03-{day:02}"} for id, day in days]


@pytest.mark.parametrize("runner", ["bash -c", "ep-run --threads 3"])
@pytest.mark.parametrize("lateness", ["", "--lateness 9d", "--speed 1e9"])
@pytest.mark.parametrize("seed", range(3))
def test_events_of_one_time_come_in_the_order_of_their_files(sh, runner, lateness, seed):
    dice = random.Random(seed)
    days = [(id, 2 + id // 300 + dice.randint(0, seed)) for id in range(6000)]
    sh.write("orders", dated("order", days))
    sh.write("shipments", dated("shipment", [(-1, 1), *sorted(days, key=lambda each: each[1])]))
    result = sh(f"{runner} {shlex.quote(f'ep-source orders shipments --time ts {lateness} | {UNSHIPPED}')}")
    assert (result.events, result.stderr) == ([], "")


@pytest.mark.parametrize("old, overlap", [("log.1", [(0, 3)]), ("log.old", [])])
def test_a_rotated_file_goes_before_its_log(sh, old, overlap):
    sh.write(old, dated("order", [(0, 1), (1, 2)]) + dated("other", overlap))
    sh.write("log", dated("shipment", [(1, 2), (2, 9)]))
    assert [alert["contextKey"] for alert in sh(f"ep-source log {old} --time ts | {UNSHIPPED}").events] == [0]


@pytest.mark.parametrize("ordered_at, warns", [("2026-03-01", True), ("2026-03-01 10:00", True), ("2026-03-02", False)])
def test_an_alert_that_rests_on_a_tie_has_a_warning(sh, ordered_at, warns):
    sh.write("orders", [{"type": "order", "id": 1, "ts": ordered_at}])
    sh.write("shipments", dated("shipment", [(1, 1), (2, 9)]))
    result = sh(f"ep-source shipments orders --time ts | {UNSHIPPED}")
    assert len(result.events) == 1 and ("the same time or date" in result.stderr) == warns


@pytest.mark.parametrize("source", ["ep-source in", "ep-source in --lateness 0", "cat in | ep-source"])
def test_a_placeholder_at_the_end_does_not_move_time(sh, source):
    sh.write("in", dated("order", [(1, 1)]) + [{"type": "shipment", "id": 1, "ts": "9999-12-31"}])
    result = sh(f"{source} --time ts | {UNSHIPPED}")
    assert result.events == [] and "line 2: the event at 9999" in result.stderr


@pytest.mark.parametrize("shipments, source", [("id,ts\n0,1767258060\n", "shipments"),
                                               ([SHIPMENT], "<(ep-source shipments | sed /sent/s/.$//)"),
                                               ([{"id": 0}], "<(ep-source shipments)"),
                                               ([{"ts": 1767258060 + 9000 * n} for n in range(900)],
                                                "<(ep-source shipments --time ts)")])
def test_an_input_that_the_detector_rejects_holds_time_back(sh, shipments, source):
    sh.write("orders", ORDERS)
    sh.write("shipments", shipments)
    result = sh("ep-detect 'order not followed by shipment' --key id --within 2h "
                f"order=<(ep-source orders --time ts) shipment={source}", status=None)
    assert result.events == [] and result.status != 0


def test_a_stale_file_without_records_or_a_last_newline_holds_nothing_back(sh):
    sh("mkdir d; echo 4711 > d/pid; printf 'ts,id\\n1767258000,8\\n1767258001,9' > d/old.csv")
    sh("touch -d '1 hour ago' d/*")
    sh.write("d/orders", ORDERS)
    assert sh.start(f"ep-source d --follow --time ts --idle 100ms | {UNSHIPPED}").read()["contextKey"] == 0


def test_a_sparse_file_does_not_wait_for_all_of_a_dense_one(sh):
    sh.write("dense", [{"ts": n} for n in range(20_000)])
    sh.write("sparse", [{"ts": n, "sparse": True} for n in range(0, 20_000, 1000)])
    events = sh("ep-source dense sparse --time ts").events
    assert all(0 < place - event["ts"] < 600 for place, event in enumerate(events) if "sparse" in event)


def test_an_event_that_one_rule_rejects_moves_time_for_another(sh):
    sh.write("rules.toml", "".join(
        f'[[rule]]\nname = "{key}"\npattern = "{pattern}"\nkey = "{key}"\ntype = "type"\nwithin = "2h"\n'
        for key, pattern in [("id", "order not followed by shipment"), ("carrier", "2 shipment")]))
    sh.write("orders", dated("order", [(1, 1)]))
    sh.write("shipments", dated("shipment", [(2, 9)]))
    result = sh("ep-detect --rules rules.toml <(ep-source orders --time ts) <(ep-source shipments --time ts)", status=3)
    assert [alert["contextKey"] for alert in result.events] == [1]


@pytest.mark.parametrize("detect", [UNSHIPPED, "ep-detect --rules rules.toml",
                                    "ep-join order shipment --type type --key id --after 2h --kind anti"])
def test_a_shipment_in_a_stream_named_order_is_no_order(sh, detect):
    sh.write("rules.toml", '[[rule]]\nname = "r"\npattern = "order not followed by shipment"\ntype = "type"\n'
                           'key = "id"\nwithin = "2h"\n')
    sh.write("in", [{"type": type, "id": 1, "ts": 1767258000 + 60 * minute}
                    for minute, type in [(0, "order"), (1, "shipment"), (500, "login")]])
    refused = sh(f"ep-source in --time ts --name order | {detect}", status=None)
    assert refused.events == [] and "another --name" in refused.stderr
    assert sh(f"ep-source in --time ts --name shop | {detect}").events == []


def test_a_restart_remembers_that_a_stream_has_its_own_name_as_a_type(sh):
    line = f"trap : TERM; ep-source in --time ts --name order --follow | (trap '' TERM; tee sent) | {UNSHIPPED}"
    sh.write("in", dated("order", [(1, 1)]))
    run = sh.start(line, CHECKPOINTED)
    sh.wait_for("sent", '"type"')
    run.stop(signal.SIGTERM)
    sh.write("in", dated("order", [(1, 1)]) + dated("shipment", [(1, 2)]))
    assert "another --name" in sh(line, status=None, env=CHECKPOINTED).stderr


def test_the_greatest_long_is_a_placeholder_too(sh):
    sh.write("in", dated("order", [(1, 1)]) + [{"type": "shipment", "id": 1, "ts": 2**63 - 1}])
    assert sh(f"ep-source in --time ts | {UNSHIPPED}").events == []


def test_placeholders_at_the_start_do_not_move_time_either(sh):
    sh.write("in", [{"type": "shipment", "id": n, "ts": "9999-12-31"} for n in (1, 2)] + dated("order", [(1, 1)]))
    assert sh(f"ep-source in --time ts --lateness 1d | {UNSHIPPED}").events == []


def test_a_restart_remembers_an_input_that_is_rejected(sh):
    sh.write("orders", ORDERS)
    sh.write("shipments", [{"ts": ORDERS[0]["ts"], "other": 0}])
    line = ("trap : TERM; ep-detect 'order not followed by shipment' --key id --within 2h "
            "order=<(ep-source orders --follow --time ts --idle 0) "
            "shipment=<(ep-source shipments --follow --time ts --idle 0) 2>> errors | ep-sink")
    for run in 1, 2:
        pipeline = sh.start(line, CHECKPOINTED)
        sh.wait_for("errors", "since all its events are rejected", times=run)
        assert pipeline.stop(signal.SIGTERM).events == []


def test_a_dump_of_which_every_message_is_rejected_holds_time_back(sh):
    for name, payloads in ("orders", map(json.dumps, ORDERS)), ("shipments", ["oops"]):
        sh.write(name, [{"topic": name, "partition": 0, "offset": offset, "tstype": "create", "ts": 1767258000000,
                         "broker": 1, "key": None, "payload": payload} for offset, payload in enumerate(payloads)])
    result = sh(f"ep-source orders shipments --time ts | {UNSHIPPED}", status=3)
    assert result.events == [] and "held back by shipments" in result.stderr
