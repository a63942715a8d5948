"""ep-source as time passes: pipes, followed files, signals and checkpoints."""

import gzip
import json
import signal
import time

import pytest
from conftest import to_lines

EPOCH = 1_700_000_000


def read_until(process, kind):
    """The next control record of that kind, or with None the next event."""
    while (record := process.read()).get("_ep", {}).get("control") != kind:
        pass
    return record


def test_a_quiet_pipe_gives_its_watermark_and_then_idle_records(sh):
    source = sh.start("ep-source --time t --lateness 1m --idle 100ms --sort")
    source.send({"t": "2026-01-01 09:01:00"})
    assert source.read()["_ep"]["live"] is True
    assert read_until(source, "watermark")["_ep"]["time"] == "2026-01-01T09:00:00.000Z"
    first, second = (read_until(source, "idle")["_ep"]["time"] for _ in range(2))
    assert "2026-01-01T09:00:00.1" <= first < second < "2026-01-01T09:02"
    assert source.finish().records[-1]["_ep"] == {"control": "end", "reason": "complete"}


def test_an_event_from_the_future_moves_no_watermark(sh):
    result = sh("ep-source --time t --lateness 0", [{"t": "2020-01-01 00:00"}, {"t": "2999-01-01 00:00"}])
    assert "--max-ahead" in result.stderr and any(r.get("t") == "2999-01-01 00:00" for r in result.records)
    assert result.records[-2]["_ep"] == {"control": "watermark", "time": "2020-01-01T00:00:00.000Z"}


def test_a_record_needs_no_newline_to_be_passed_on(sh):
    source = sh.start("ep-source")
    for n in range(2):
        source.popen.stdin.write(json.dumps({"n": n}, indent=1).encode())
        assert read_until(source, None)["n"] == n


def test_an_interrupt_loses_nothing_that_was_read(sh):
    source = sh.start("exec ep-source --time t --lateness 1h --sort")
    source.send({"t": EPOCH + 1}, {"t": EPOCH})
    read_until(source, "watermark")
    source.signal(signal.SIGINT)
    result = source.finish()
    assert [record["t"] for record in result.records if "t" in record] == [EPOCH, EPOCH + 1]
    assert result.records[-1]["_ep"]["reason"] == "stopped" and result.status == -signal.SIGINT


def test_branches_of_one_tee_do_not_deadlock(sh):
    sh.write("in", [{"pad": "x" * 100}] * 5000)
    assert sh("mkfifo a b; tee a < in > b & ep-source a b | grep -c pad").stdout == "10000\n"


def test_follow_survives_growth_rotation_and_truncation(sh):
    log = sh.folder / "log"
    log.write_text('{"n":1}\n{"n"')
    source = sh.start("ep-source log --follow")
    assert read_until(source, None)["n"] == 1
    with log.open("a") as old:
        log.rename(sh.folder / "log.1")
        old.write(":2}\n")
    log.write_text('{"n":3}\n')
    assert [read_until(source, None)["n"] for _ in range(2)] == [2, 3]
    log.write_text('{"n":4}\n{"n":5}\n')
    assert [read_until(source, None)["n"] for _ in range(2)] == [4, 5]


def test_speed_keeps_the_pace_and_lets_time_pass_between_events(sh):
    sh.write("in", [{"t": EPOCH}, {"t": EPOCH + 30}])
    began = time.monotonic()
    result = sh("ep-source in --time t --speed 100")
    assert time.monotonic() - began >= 0.3
    assert [record["_ep"]["time"][17:19] for record in result.records[1:-1]] == ["20", "30", "40", "50", "50", "50"]


def numbered(count):
    return [{"n": n, "t": EPOCH + n - n % 7 * 3} for n in range(count)]


def as_dump(records):
    return [
        {"topic": "t", "partition": record["n"] % 3, "offset": record["n"], "key": None, "payload": json.dumps(record)}
        for record in records
    ]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (to_lines(numbered(3000)).encode(), "--sort"),
        (gzip.compress(json.dumps(numbered(3000), indent=1).encode()), ""),
        (to_lines(as_dump(numbered(3000))).encode(), "--time t --lateness 2s"),
    ],
    ids=["sorted", "gzip", "dump"],
)
def test_a_killed_replay_goes_on_where_it_was(sh, content, flags):
    sh.write("a", content)
    sh.write("b", content)
    command = f"ep-source a b {flags} --checkpoint-every 20ms"
    sh(f"{command} --speed 1e9 | ep-sink -o expected")
    output, size = sh.folder / "out", 0
    for _ in range(3):
        pipeline = sh.start(f"{command} --speed 3000 | ep-sink -o out", env={"EP_CHECKPOINT": "state"})
        size += 9000
        while pipeline.popen.poll() is None and not (output.exists() and output.stat().st_size > size):
            time.sleep(0.005)
        pipeline.signal(signal.SIGKILL)
        pipeline.finish()
    for _ in range(2):
        sh(f"{command} --speed 1e9 | ep-sink -o out", env={"EP_CHECKPOINT": "state"})
        assert output.read_bytes() == (sh.folder / "expected").read_bytes()


def test_checkpoints_refuse_a_changed_file_and_a_pipe(sh):
    command, env = "ep-source in | ep-sink -o out", {"EP_CHECKPOINT": "state"}
    sh.write("in", [{"n": 1}])
    sh(command, env=env)
    sh.write("in", [{"n": 2}])
    assert "has changed" in sh(command, env=env, status=1).stderr
    assert sh.records("out") == [{"n": 1}]
    assert "pipe" in sh("ep-source", env=env, status=2).stderr


def test_a_followed_file_may_grow_between_runs(sh):
    for n in (1, 2):
        with (sh.folder / "log").open("a") as log:
            log.write(to_lines([{"n": n}]))
        pipeline = sh.start("trap : TERM; ep-source log --follow | ep-sink", env={"EP_CHECKPOINT": "state"})
        assert pipeline.read() == {"n": n}
        pipeline.signal(signal.SIGTERM)
        assert not pipeline.finish().records
