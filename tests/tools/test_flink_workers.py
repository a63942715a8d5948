"""ep-run --flink without Java: what it refuses, and its workers under flink_simulator.py."""

import base64
import json
import random
import re
import shlex
import shutil
import signal
import sys
import time
import uuid
from datetime import datetime

import pytest
from conftest import BIN, PATIENCE, ROOT
from flink_support import (AUCTION_QUERIES, LONG, SCHEMA_FILES, SIDES, TO_A_TIME, auction_events, binary_topics,
                           cookbook_pipelines, fill_topic, lines_of, long, part_files, run_locally, with_topics)
from mock_cluster import Message, MockCluster

SEEDS = range(5 if LONG else 1)
DETECT = "ep-detect 'order not followed by shipment' --type type --key id --within"


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    """ep-run finds its jar beside itself."""
    folder = tmp_path_factory.mktemp("simulated")
    for name in "bin", "share/ep":
        (folder / name).mkdir(parents=True)
    shutil.copy(BIN / "ep-run", folder / "bin")
    (folder / "lib").symlink_to(BIN.parent / "lib")
    (folder / "share/ep/ep-flink.jar").touch()
    (folder / "bin/java").write_text(f"#!/bin/sh\nexec {sys.executable} {ROOT}/tests/tools/flink_simulator.py\n")
    (folder / "bin/java").chmod(0o755)
    return folder


@pytest.fixture
def simulated(installation):
    def command(pipeline, options="", seed=0):
        return (f"SEED={seed} JAVA_HOME={installation} FLINK_HOME={installation} {installation}/bin/ep-run "
                f"--flink local --parallelism 3 {options} {shlex.quote(pipeline)}")
    return command


@pytest.fixture(scope="module")
def broker():
    with MockCluster(1) as started:
        yield started


@pytest.fixture(scope="module")
def auction_topic(broker):
    return fill_topic(broker, auction_events(30_000))


@pytest.fixture
def check(sh, simulated):
    def check(pipeline):
        expected = run_locally(sh, pipeline)
        assert expected, pipeline
        for seed in SEEDS:
            assert lines_of(sh(simulated(pipeline, seed=f"{seed}-{len(pipeline)}")).stdout) == expected, pipeline
        return expected
    return check


def shop(count, seed=1):
    """Many events share a time, and they are up to 5 s out of order."""
    rng = random.Random(seed)
    return [{"n": n, "t": 1767225600 + n // 20 + rng.randrange(6), "id": rng.randrange(n // 50, n // 50 + 40),
             "type": rng.choice(["order", "payment", "shipment"]), "user": rng.randrange(9)} for n in range(count)]


@pytest.mark.parametrize("name", [name for name in AUCTION_QUERIES if LONG or name.startswith(("q3", "q11"))])
def test_an_auction_query_gives_the_local_results_through_restarts_and_rescaling(sh, check, auction_topic, name):
    sh.write("sides.csv", SIDES)
    check(f"ep-source {auction_topic} {TO_A_TIME} --time dateTime | {AUCTION_QUERIES[name]} | ep-sink")


@long
def test_the_cookbook_gives_the_local_results_on_files_and_on_topics(sh, check, broker):
    count = 0
    for count, pipeline in enumerate(cookbook_pipelines(sh), 1):
        check(pipeline)
        check(with_topics(sh, broker, pipeline))
    assert count >= 8


@pytest.mark.parametrize("stages", [
    f"{DETECT} 20s --events",
    "ep-detect --rules rules.toml --type type --key id",
    # The order of equal times must survive a change of key.
    "ep-dedupe --key id --key type --within 10s | ep-detect 'order followed by payment' --type type --key user "
    "--within 3s --select a=order.n --select b=payment.n | ep-aggregate --rolling 5s --key 'a % 7' 'b=SUM(b)'",
    "ep-summarize --key id --complete-when \"type = 'shipment'\" --expire 10s --latest last=n",
    "ep-transform 'all=ARRAY[n, id]' | ep-unpack all --as one | "
    "ep-aggregate --key user 'first=FIRST_VALUE(n)' 'n=COUNT(*)'",
    "ep-join order shipment --type type --key id --after 10s --kind left",
    # The shards of the first send partial results. Those of the second may not, since ties matter to it.
    "ep-aggregate --hop 9s --every 3s --key user 'n=COUNT(*)' 'mean=AVG(n / 7)' 'ids=COUNT(DISTINCT id)'",
    "ep-aggregate --tumble 9s --key user 'n=COUNT(*)' 'last=LAST_VALUE(n)'",
    # The senders hold back what cannot win, but not its equals.
    "ep-top 2 --by 'id % 97' --hop 9s --every 3s",
    "ep-aggregate --tumble 2s --key id 'n=COUNT(*)' | ep-top 3 --by n --ties --per-window",
])
@pytest.mark.parametrize("on_topic", [False, pytest.param(True, marks=long)], ids=["file", "topic"])
def test_each_tool_gives_the_local_results(sh, check, broker, stages, on_topic):
    sh.write("rules.toml", '[[rule]]\nname = "late"\npattern = "order not followed by shipment"\nwithin = "9s"\n'
                           '[[rule]]\nname = "twice"\npattern = "2 times payment"\nwithin = "2s"\n')
    sh.write("shop.jsonl", shop(20_000))
    source = f"{fill_topic(broker, shop(20_000))} {TO_A_TIME}" if on_topic else "shop.jsonl"
    check(f"ep-source {source} --time t | {stages} | ep-sink --time-as at")


@pytest.mark.parametrize("stages, members", [
    ("ep-join order shipment --type type --key id --after 5s --where 'order.user < shipment.user' | "
     "ep-transform --only a=order.n b=shipment.n | ep-dedupe --key a | ep-transform --keep b", "id, n, type, user"),
    ("ep-aggregate --rolling 3s --key user 'sum=SUM(id)' | ep-transform --keep n --keep sum", "id, n, sum, user"),
    ("ep-top 2 --by n --key user --tumble 9s | ep-transform --keep id --keep rank", "id, n, rank, user"),
], ids=["join", "rolling", "top"])
def test_a_finite_job_shuffles_only_the_properties_that_it_uses(sh, check, broker, stages, members):
    sh.write("shop.jsonl", shop(6000))
    pipeline = f"ep-source shop.jsonl --time t | {stages} | ep-sink"
    assert f"gets only {members}" in sh(f"ep-run --flink local --explain {shlex.quote(pipeline)}").stdout
    check(pipeline)
    live = pipeline.replace("shop.jsonl", f"--brokers {broker.brokers} --topic shop")
    assert "gets only" not in sh(f"ep-run --flink local --explain {shlex.quote(live)}").stdout


@pytest.mark.parametrize("schema_file", SCHEMA_FILES)
def test_binary_messages_are_decoded_by_a_schema_file_or_a_registry(sh, check, broker, schema_file):
    events = shop(3000)
    rest = f"{TO_A_TIME} --time t | {DETECT} 20s | ep-sink"
    expected = run_locally(sh, f"ep-source {fill_topic(broker, events)} {rest}")
    for topic in binary_topics(sh, broker, events, schema_file):
        assert check(f"ep-source {topic} {rest}") == expected


@pytest.mark.parametrize("option", ["", "--sort"])
def test_merged_streams_keep_their_names(sh, check, broker, option):
    sh.write("shop.jsonl", shop(9000))
    topic = fill_topic(broker, [event | {"t": event["t"] + 0.5} for event in shop(9000, seed=2)])
    check(f"ep-merge {option} a=<(ep-source shop.jsonl --time t) b=<(ep-source {topic} {TO_A_TIME} --time t) | "
          "ep-detect 'a followed by b' --key id --within 2s --select a=a.n --select b=b.n | ep-sink")


@pytest.mark.parametrize("end, work", [
    ("end", "as one task"), ("offset:30", "as one task"), ("1h", "split by partitions")])
def test_shards_never_find_the_end_of_a_topic_each_for_itself(sh, broker, check, end, work):
    pipeline = f"ep-source {fill_topic(broker, shop(200))} --to {end} --time t | {DETECT} 2s | ep-sink"
    assert f"ep-source: {work}" in sh(f"ep-run --flink local --explain {shlex.quote(pipeline)}").stdout
    check(pipeline)


def test_events_without_times_can_be_counted_but_not_matched(sh, check, simulated):
    sh.write("plain.jsonl", [{"id": n % 5, "type": "order", "n": n} for n in range(9000)])
    check("ep-source plain.jsonl | ep-aggregate --key id 'last=LAST_VALUE(n)' 'n=COUNT(*)' | ep-sink")
    assert "--time" in sh(simulated(f"ep-source plain.jsonl | {DETECT} 1s | ep-sink"), status=1).stderr


@pytest.mark.parametrize("stage", [f"{DETECT} 20s", "ep-aggregate --tumble 2s --key id 'n=COUNT(*)'",
                                   "ep-aggregate --hop 4s --every 2s --key type 'n=COUNT(*)'",
                                   "ep-aggregate --session 1s --key id 'n=COUNT(*)'",
                                   "ep-top 2 --by id --hop 4s --every 2s", "ep-top 1 --by user --per-window"])
def test_late_and_rejected_records_are_kept_and_counted_as_they_are_locally(sh, simulated, stage):
    events = shop(12_000)
    events[7000]["id"] = None
    sh.write("shop.jsonl", sh.encode(events[:5000]) + b"{not json\n" + sh.encode(events[5000:]))
    pipeline = f"ep-source shop.jsonl --time t --lateness 2s | {stage} --late $LATE | ep-sink"
    local = sh(f"LATE=late.jsonl ep-run --errors errors.jsonl --stats {shlex.quote(pipeline)}")
    remote = sh("LATE=late " + simulated(pipeline, "--errors errors --stats"))
    assert lines_of(remote.stdout) == lines_of(local.stdout)
    late = [line for line in lines_of(sh.read("late.jsonl").decode()) if '"control"' not in line]
    assert late and part_files(sh, "late") == late
    assert (sorted(json.loads(line)["record"] for line in part_files(sh, "errors"))
            == sorted(error["record"] for error in sh.records("errors.jsonl")))

    def counts(result):
        stats = [json.loads(line) for line in result.stderr.splitlines() if line.startswith("{")]
        return {each["tool"]: [each[name] for name in ("in", "out", "rejected", "late")] for each in stats}

    assert counts(remote) == counts(local)
    unkept = sh(simulated(pipeline.replace("--late $LATE", "")), status=3)
    assert counts(sh(simulated(pipeline.replace("--late $LATE", ""), "--stats"), status=3)) == counts(local)
    assert lines_of(unkept.stdout) == lines_of(local.stdout)
    assert "line 5001" in unkept.stderr and "discarded (--errors DIR would keep them)" in unkept.stderr
    assert "line 5001" in sh(simulated(pipeline.replace("--late $LATE", ""), "--strict"), status=1).stderr


def test_an_event_of_no_use_to_the_pattern_is_late_right_after_a_restart_too(sh, simulated):
    sh.write("shop.jsonl", [{"t": 100, "type": "order", "id": 1}] + [{"t": 1, "type": "payment", "id": 1}] * 60_000)
    pipeline = f"ep-source shop.jsonl --time t --lateness 2s | {DETECT} 1s | ep-sink"
    assert re.search("60,?000 late events", sh(simulated(pipeline), status=3).stderr)


@pytest.mark.parametrize("stages", ["ep-filter '_ep.key <> \"k1\"' | ep-aggregate --tumble 1h 'n=COUNT(*)'",
                                    "ep-transform --keep n | ep-aggregate --tumble 1h --key _ep.key 'n=COUNT(*)'",
                                    "ep-dedupe --key n | ep-transform --only k=_ep.key"])
def test_a_source_keeps_the_keys_of_messages_for_a_tool_that_reads_them(check, broker, stages):
    topic = f"keyed-{uuid.uuid4()}"
    broker.create_topic(topic, 2)
    broker.produce(topic, [Message({"n": n}, n % 2, 1 + n, key=f"k{n % 3}".encode()) for n in range(9)])
    check(f"ep-source --brokers {broker.brokers} --topic {topic} {TO_A_TIME} | {stages} | ep-sink")


def test_a_branch_has_its_own_stages_and_part_files(sh, simulated):
    sh.write("shop.jsonl", shop(9000))
    count = "ep-aggregate --tumble 1m --key user 'n=COUNT(*)' | ep-sink"
    sh(simulated(f"ep-source shop.jsonl --time t | ep-filter \"type = 'order'\" --else >({count} -o others) | "
                 f"{count} -o orders"))
    for folder, test in ("orders", "="), ("others", "<>"):
        local = run_locally(sh, f"ep-source shop.jsonl --time t | ep-filter \"type {test} 'order'\" | {count}")
        assert part_files(sh, folder) == local


def test_a_file_that_was_cut_short_decides_no_absence(sh, simulated):
    sh.write("cut.jsonl", '{"type":"order","id":1,"t":100}\n{"type":"order","id":2,"t":103}\n{"type":"ship')
    assert sh(simulated(f"ep-source cut.jsonl --time t | {DETECT} 1s --at-end fire | ep-sink"), status=3).stdout == ""


def test_an_absence_fires_on_a_live_topic_with_quiet_and_empty_shards(sh, simulated, broker):
    broker.create_topic("live", 2)
    now = time.time()
    broker.produce("live", [Message({"type": type, "id": id, "t": now}, partition)
                            for type, id, partition in [("order", 1, 0), ("order", 2, 0), ("shipment", 1, 1)]])
    running = sh.start(simulated(f"ep-source --brokers {broker.brokers} --topic live --time t --lateness 200ms "
                                 f"--idle 200ms | {DETECT} 1s | ep-sink"))
    assert running.read()["contextKey"] == 2
    assert running.stop(signal.SIGINT).stdout == ""


@pytest.mark.parametrize("option", ["--from end", "--from=1h"])
def test_all_shards_are_given_the_same_start(sh, installation, broker, option):
    sh.write("bin-java", "#!/bin/sh\nhead -1 > job.json\n")
    sh("mkdir bin; install bin-java bin/java")
    sh(f"JAVA_HOME=. FLINK_HOME={installation} {installation}/bin/ep-run --flink local "
       f"'ep-source --brokers {broker.brokers} --topic t {option} | ep-sink'")
    plan = base64.b64decode(json.loads(sh.read("job.json"))["plan"]).decode("latin-1")
    [start] = re.findall(r"--from.(\S{24})", plan, re.S)
    assert abs(time.time() - datetime.fromisoformat(start).timestamp() - 3600 * ("1h" in option)) < PATIENCE


@pytest.mark.parametrize("end, fits", [("--to end", False), ("", True)])
def test_only_a_live_jobs_savepoint_serves_for_other_properties(sh, installation, broker, end, fits):
    sh.write("bin-java", "#!/bin/sh\nhead -1 >> jobs\n")
    sh("mkdir bin; install bin-java bin/java")
    for kept in "user", "n":
        sh(f"JAVA_HOME=. FLINK_HOME={installation} {installation}/bin/ep-run --flink local 'ep-source --brokers "
           f"{broker.brokers} --topic t {end} | ep-top 1 --by id --tumble 1m | ep-transform --keep {kept} | ep-sink'")
    first, second = (job["stateDigest"] for job in sh.records("jobs"))
    assert (first == second) == fits


@pytest.mark.parametrize("options, pipeline, message", [
    ("", "ep-source | ep-sink", "stdin or a pipe cannot be read again"),
    ("", "ep-filter 'id > 1' | ep-sink", "start the pipeline with ep-source"),
    ("", "ep-filter 'id > 1' in.jsonl | ep-sink", "write <(ep-source in.jsonl)"),
    ("", "ep-source in.jsonl --follow | ep-sink", "--follow does not run on Flink"),
    ("", "ep-source in.jsonl | ep-backpressure | ep-sink", "'ep-backpressure' is not a tool that runs on Flink"),
    ("", "ep-source in.jsonl | ep-filter 'id > 1'", "must end with ep-sink"),
    ("", "ep-source in.jsonl | ep-filter 'id >' | ep-sink", "ep-filter: condition"),
    ("", "ep-source in.jsonl | ep-filter 'id > 1' --else >(ep-sink) | ep-sink", ">(...) must end with ep-sink --topic"),
    ("", "ep-source in.jsonl | ep-summarize --key id --complete-when last --clock wall | ep-sink", "the wall clock"),
    ("", "ep-source in.jsonl | ep-sink -o out --format csv", "--format does not go with -o"),
    ("", "ep-source --brokers $AT --topic t --to end --group g | ep-sink", "--group does not go with --to"),
    ("", "ep-source --brokers $AT --topic t --group g | ep-sink", "--group needs ep-run --checkpoint"),
    ("", "ep-source --brokers $AT --topic t -X sasl.password=hunter2 | ep-sink", "would be stored with the job"),
    ("", "ep-source in.jsonl | ep-sink --brokers $AT --topic t -X acks=1", "Flink's producer has no acks"),
    ("--detach", "ep-source in.jsonl | ep-sink", "needs --topic or -o"),
    ("--stats-every 1s", "ep-source in.jsonl | ep-sink", "--stats-every does not run on Flink"),
])
def test_what_cannot_run_is_refused_before_anything_is_submitted(sh, broker, options, pipeline, message):
    sh.write("in.jsonl", [{"id": 1}])
    result = sh(f"ep-run --flink http://$AT {options} {shlex.quote(pipeline)}", status=2, env={"AT": broker.brokers})
    assert message in result.stderr and "hunter2" not in result.stderr


def test_a_missing_jar_flink_or_java_is_named(sh, installation):
    sh.write("in.jsonl", [{"id": 1}])
    arguments = "--flink local 'ep-source in.jsonl | ep-sink'"
    sh(f"mkdir bin; cp {BIN}/ep-run bin; ln -s {BIN.parent}/lib lib")
    assert "JDK 17 and Maven" in sh(f"bin/ep-run {arguments}", status=2).stderr
    command = f"{installation}/bin/ep-run {arguments}"
    assert "FLINK_HOME" in sh(f"FLINK_HOME=bin {command}", status=2).stderr
    assert "Java 17" in sh(f"FLINK_HOME={installation} JAVA_HOME=. {command}", status=2).stderr


@pytest.mark.parametrize("stray", [[], [{"t": 7258118400, "user": 1}]])
def test_neither_open_windows_nor_a_stray_time_move_time(sh, check, stray):
    sh.write("shop.jsonl", shop(1000) + stray + shop(2000)[1000:])
    results = check("ep-source shop.jsonl --time t | ep-aggregate --hop 40s --every 10s --key user 'n=COUNT(*)' | "
                    "ep-detect 'w not followed by w' --define w=TRUE --key user --within 15s --at-end fire | ep-sink")
    assert all(json.loads(result)["undecided"] for result in results)


def test_undecided_absences_are_told_of(sh, simulated):
    sh.write("in.jsonl", [{"type": "order", "id": n, "t": 1767225600} for n in range(30)])
    told = sh(simulated(f"ep-source in.jsonl --time t | {DETECT} 1h | ep-sink")).stderr
    assert sum(map(int, re.findall(r"(\d+) absences? undecided", told))) == 30


def test_what_a_command_refuses_is_kept_beside_the_directory_of_errors(sh, simulated):
    sh.write("in.jsonl", [{"id": 1}])
    assert "kept in bad.jsonl" in sh(simulated("ep-source in.jsonl | ep-sink --exec false", "--errors bad/")).stderr
    assert [json.loads(kept["record"]) for kept in sh.records("bad.jsonl")] == [{"id": 1}]


def test_a_task_refuses_a_config_that_has_changed_since_the_job_was_submitted(sh, simulated, installation):
    sh.write("in.jsonl", [{"id": 1}])
    sh.write("ep.toml", "[ep-filter]\narguments = ['id < 100']\n")
    sh("mkdir bin")
    sh.write("bin/java", f"#!/bin/sh\nsed -i 's/</>/' ep.toml\nexec {installation}/bin/java\n")
    command = simulated("ep-source in.jsonl | ep-filter | ep-sink", "--config ep.toml")
    result = sh("chmod +x bin/java; " + command.replace(f"JAVA_HOME={installation}", "JAVA_HOME=."), status=1)
    assert "its --config is not the same" in result.stderr
