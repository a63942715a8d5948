"""ep-run: a pipeline in one process gives what it gives in the shell."""

import os
import random
import re
import shlex
import signal
from pathlib import Path

import pytest
from conftest import CHECKPOINTED, wait_until
from records import EPOCH_MS, START, event, watermark

ABSENCE = "ep-detect 'order not followed by shipment' --type type --key id --within 2s --at-end fire"

PIPELINES = {
    "stateless": "ep-source shop --time t | ep-filter 'v > 1' | ep-filter 'id % 3 > 0' | ep-tap | "
    "ep-transform 'w=10 / CAST(v - 5 AS INT)' | ep-unpack xs --as x | ep-sink",
    "plain": "ep-filter 'v > 1' shop | ep-transform w=v --drop xs | ep-filter 'w < 8' | ep-batch --count 7",
    "absence": f"ep-source shop --time t --lateness 20ms | ep-filter 'v <> 3' | {ABSENCE} --events --late side",
    "two keys": f"ep-source shop --time t | {ABSENCE} | "
    "ep-detect '2 times x' --define x=TRUE --key 'contextKey % 7' --within 1s | ep-sink --format csv",
    "clocks": "ep-source shop --time t | ep-throttle --rate 2 --per 3s --class type --dimensions id --overflow side | "
    "ep-summarize --key id --complete-when 'v = 0' --delay 20ms --expire 900ms --latest v=v --emit final | "
    "ep-batch --count 7 --timeout 15ms",
    "windows": "ep-source shop --time t | ep-dedupe --key id --key v --within 1s | "
    "ep-aggregate --hop 2s --every 1s --key id 'n=COUNT(*)' 'mean=AVG(v / 3)' | ep-top 3 --by n --per-window",
    "join": "ep-source shop --time t | ep-join order shipment --type type --key id --after 1s --kind full | ep-sink",
    "substitutions": "ep-merge --sort a=<(ep-source shop --time t | ep-filter 'v = 1') b=<(ep-source shop --time t) | "
    "ep-transform from=_ep.stream | ep-filter 'v < 5' --else >(ep-tap --number | ep-sink -o side) | ep-sink",
    "edited by the source": "ep-source shop --time t --drop xs --cast id=string | "
    "ep-filter 'v > 1 AND xs IS NULL' | ep-transform 'name=id || type' | ep-sink",
    "random": "ep-source shop --time t | ep-top 2 --by 'RAND(5)' --key id --tumble 1h | "
    "ep-aggregate --tumble 1h --key id 'n=SUM(RAND(5))' | ep-sink",
    "two sources": "ep-source shop --time t | ep-sink | ep-source --time t --lateness all | ep-filter 'v = 2'",
}


def write_shop(sh, count=20_000):
    rng = random.Random(1)
    events = [{"t": EPOCH_MS + i + rng.randrange(40), "type": rng.choice(["order", "shipment"]),
               "id": rng.randrange(1500), "v": rng.randrange(9), "xs": [1] * rng.randrange(3)} for i in range(count)]
    events[count // 2]["id"] = None
    sh.write("shop", events)


def side_file(sh):
    path = sh.folder / "side"
    return path.read_bytes() if path.exists() else None


@pytest.mark.parametrize("name", PIPELINES)
def test_the_output_is_that_of_the_shell_with_any_number_of_threads(sh, name):
    write_shop(sh)
    # `cat` waits for whatever else holds stderr, such as a process substitution.
    expected = sh(f"{{ {PIPELINES[name]}; }} 2>&1 > shell | cat >&2", status=None)
    side = side_file(sh)
    assert expected.status in (0, 3) and sh.read("shell").count(b"\n") > 50
    for threads in (1, 2, 7):
        (sh.folder / "side").unlink(missing_ok=True)
        got = sh(f"ep-run --threads {threads} {shlex.quote(PIPELINES[name])}", status=expected.status)
        assert got.raw == sh.read("shell")
        assert side_file(sh) == side


def test_words_are_read_as_the_shell_reads_them(sh):
    for name in ("a 1.jsonl", "a 2.jsonl"):
        sh.write(name, [{"name": name}])
    pipeline = """  # A comment | with a bar
        ep-source "a "*.jsonl $NOTHING ${FLAGS} |  # and another

        ep-transform \\
          "home='$WHERE'" a=\\'x\\ y\\' 'b="$WHERE"' c="'#\\$' || '|$.d'" d=\\'n#2\\' "e='x$'" """
    env = {"WHERE": "here and there", "FLAGS": "--name two", "NOTHING": ""}
    expected = sh(pipeline, env=env)
    sh.write("saved", "\ufeff" + pipeline.replace("\n", "\r\n"))
    assert len(expected.events) == 2 and sh("ep-run -f saved", env=env) == expected


@pytest.mark.parametrize("words", [
    '"$DIR"/*.j', "'logs [2]'/*.j", "$DIR/*.j", '"*".j*', "$FILES", "?.j", "[!a].j", '[a"-"z].j', '*" b.j"', '"$EMPTY"',
    "$EMPTY a.j$EMPTY", "~/a.j", "'~'/a.j", "~nobody-here", "x=~/a.j", r'"\a\\\$" \*.j', "none*'(1)'",
    ".*", "'logs 2'/../a*"])
def test_a_word_names_the_files_that_it_does_in_the_shell(sh, words):
    sh("mkdir 'logs [2]' 'logs 2'")
    for name in ["logs [2]/a.j", "logs 2/a.j", "a.j", "é.j", "*.j", "m.j", "a b.j", ".hidden"]:
        sh.write(name, [{"name": name}])
    env = {"DIR": "logs [2]", "FILES": "*.j a.j", "EMPTY": "", "HOME": str(sh.folder), "LC_ALL": "C.UTF-8", "IFS": "."}
    sh.write("saved", f"ep-source {words}")
    assert sh("ep-run -f saved", env=env, status=None) == sh("bash saved", env=env, status=None)


@pytest.mark.parametrize("pipeline, marked", [
    ("ep-tap | jq .", "jq"), ("ep-tap > out", ">"), ("ep-tap < in", "<"), ("ep-tap; ep-tap", ";"),
    ("ep-tap && ep-tap", "&"), ("ep-tap || ep-tap", "||"), ("ep-tap $(touch ran)", "$("), ("ep-tap `touch ran`", "`"),
    ('ep-tap "$(touch ran)"', "$("), ("ep-tap ${A:-x}", "${"), ("ep-tap {a,b}", "{"), ("ep-tap 'x", "'"),
    ("ep-merge <(ep-tap", "<("), ("ep-tap )", ")"), ("ep-tap | | ep-tap", "|"), ("ep-tap\nep-tap", "e"),
    ("A=1 ep-tap", "A=1"), ("ep-run ep-tap", "ep-run"), ("ep-tap ${UNSET}", "${UNSET}")])
def test_what_needs_a_shell_is_refused_with_a_caret(sh, pipeline, marked):
    line, carets = sh(f"ep-run {shlex.quote(pipeline)}", status=2).stderr.splitlines()[1:]
    assert line[carets.index("^"):carets.rindex("^") + 1] == marked
    assert not list(sh.folder.iterdir())


def test_each_stage_reads_its_table_in_the_config_file(sh):
    sh.write("in", [{"id": 1, "card": "4111"}] * 2)
    sh.write("c.toml", 'threads = 2\n[ep-source]\ndrop = ["card"]\n[ep-dedupe]\nkey = "id"\n')
    assert sh("ep-run --config c.toml 'ep-source in | ep-dedupe | ep-sink'").records == [{"id": 1}]
    assert "cannot be a pipe" in sh("ep-run --config <(cat c.toml) 'ep-source in'", status=2).stderr


@pytest.mark.parametrize("pipeline, message", [
    ("ep-source in --errors out | ep-filter 'a >' | ep-sink", "ep-filter: condition"),
    ("ep-source in | ep-filter a --else >(ep-sink --formt csv) | ep-sink -o out", "did you mean --format"),
    ("ep-merge <(ep-source in) <(ep-source out) | ep-sink -o out", "would destroy it")])
def test_every_stage_is_checked_before_anything_is_touched(sh, pipeline, message):
    sh.write("in", "junk\n")
    sh.write("out", "{}\n")
    assert message in sh(f"ep-run {shlex.quote(pipeline)}", status=2).stderr
    assert sh.read("out") == b"{}\n"


def test_errors_and_stats_have_one_place(sh):
    sh.write("in", '{"a":1}\njunk\n{"a":"x"}\n')
    pipeline = "'ep-source in | ep-transform b=a+1 | ep-sink'"
    assert sh(f"ep-run {pipeline}", status=3).records == [{"a": 1, "b": 2}]
    said = sh(f"ep-run --errors bad --stats {pipeline}").stderr
    assert sorted(record["tool"] for record in sh.records("bad")) == ["ep-source", "ep-transform"]
    assert said.count('{"tool":') == 3


@pytest.mark.parametrize("pipeline, status", [
    ("ep-source missing | ep-tap | ep-sink", 1), ("ep-source in | ep-tap | ep-sink -o /dev/full", 1),
    ("ep-source in | ep-detect a --type a --within 1s | ep-sink", 2),
    ("ep-source in | ep-filter FALSE | ep-sink --exit-status", 4)])
def test_there_is_one_status(sh, pipeline, status):
    sh.write("in", [{"a": 1}])
    sh(f"ep-run '{pipeline}'", status=status)


@pytest.mark.parametrize("stage", [
    "ep-filter TRUE /dev/stdin", "ep-merge a=/dev/fd/0", "ep-sink | ep-source /dev/stdin"])
def test_dev_stdin_is_the_stdin_of_the_stage(sh, stage):
    assert sh(f"ep-run 'ep-source /dev/stdin | {stage} | ep-sink'", [{"a": 1}]).records == [{"a": 1}]
    sh.write("in", [{"a": 2}])
    assert sh(f"ep-run 'ep-source in | {stage} | ep-sink'").records == [{"a": 2}]


def test_a_live_pipeline_answers_at_once_and_ends_with_its_reader(sh):
    process = sh.start("ep-run 'ep-tap | ep-filter TRUE | ep-throttle --rate 9 --dimensions type | ep-sink' | head -1")
    process.send(START, event(0, "a"), watermark(1))
    assert process.read() == {"type": "a"}
    wait_until(lambda: process.popen.poll() is not None)
    assert process.finish().status == 0


@pytest.mark.skipif("EP_SANITIZED" in os.environ, reason="memory cannot be capped")
def test_a_stage_that_gets_no_thread_ends_the_others(sh):
    sh.write("in", [{"pad": "x" * 1000}] * 5000)
    room_for_one_stack = "ulimit -s 200000 -d 350000"
    result = sh(f"{room_for_one_stack}; ep-run --threads 1 'ep-source in | ep-tap | ep-sink'", status=1)
    assert "cannot start a thread" in result.stderr


def test_the_work_is_really_shared(sh):
    write_shop(sh)
    counts = {}
    for threads in (1, 7):
        os.mkfifo(sh.folder / f"in{threads}")
        process = sh.start(f"cat shop - > in{threads} <&0 & exec ep-run --threads {threads} "
                           f"'ep-source in{threads} --time t --lateness 0 | ep-throttle --rate 9 --dimensions id | "
                           f"ep-sink -o out{threads}'")
        sh.wait_for(f"out{threads}", "\n", 19_000)
        counts[threads] = len(list(Path(f"/proc/{process.popen.pid}/task").iterdir()))
        process.finish()
    assert counts[7] >= counts[1] + 6


@pytest.mark.parametrize("command", ["trap : TERM; . ./pipeline", "exec ep-run -f pipeline"], ids=["shell", "ep-run"])
def test_a_long_computation_stops_with_a_complete_checkpoint(sh, command):
    """Each event takes about a millisecond, and the last watermark releases them all."""
    count = 60_000
    sh.write("in", [{"t": EPOCH_MS + n, "k": n % 9, "n": n} for n in range(count)])
    sh.write("pipeline", "ep-source in --time t --lateness all | ep-summarize --key k --complete-when FALSE "
             "--set \"n=n + CHAR_LENGTH(SHA256(REPEAT('x', 500000 + n)))\" --set \"pad=REPEAT('x', 900)\" | "
             "ep-sink -o out --stats")
    written = 0
    for _ in range(2):
        process = sh.start(command, CHECKPOINTED)
        sh.wait_for("out", "\n", written + 1)
        taken = int(re.search(r'"tool":"ep-sink","in":(\d+)', process.stop(signal.SIGTERM).stderr)[1])
        summaries = sh.records("out")
        assert written + taken == len(summaries) < count, "nothing was done twice"
        written = len(summaries)
    assert [summary["n"] for summary in summaries] == [n + 64 for n in range(written)]


def test_the_whole_envelope_reads_as_in_the_shell(sh):
    sh.write("in", [{"t": 1700000000}])
    line = "ep-source in --time t --name s | ep-transform --only e=_ep | ep-sink"
    assert sh(f"ep-run '{line}'").events == sh(line).events == [
        {"e": {"time": "2023-11-14T22:13:20.000Z", "stream": "s"}}]
