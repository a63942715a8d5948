"""What ep-stream(5) promises of every tool."""

import fcntl
import os
import signal
import subprocess

import pytest
from conftest import BIN
from every_tool import COMMANDS, FILTERS, sample
from records import END, EPOCH, START, control

FAILED = control("start", version=1, live=False, failed=True)
ABSENCE = "ep-detect 'order not followed by shipment' --type type --key id --within 1h --at-end fire"


def orders(count):
    return [{"type": "order", "id": i, "t": EPOCH + i} for i in range(count)]


@pytest.mark.parametrize("tool", FILTERS)
def test_unknown_records_and_fields_pass_and_lost_adds_up(sh, tool):
    start = control("start", version=1, live=False, origin="x")
    stream = [start, sample(1), control("heartbeat", beat=[1]), control("end", reason="complete", lost=2, by="y")]
    out = sh(COMMANDS[tool], stream, status=3).records
    assert out[0] == start
    assert control("heartbeat", beat=[1]) in out
    assert out[-1] == control("end", reason="complete", lost=2, by="y")


@pytest.mark.parametrize("tool", [*FILTERS, "ep-sink"])
def test_a_cut_travels_down_the_pipe(sh, tool):
    torn = sh.encode([START, sample(1)]) + b'{"_ep":{"time":"2026-01-01T09:00:02.000Z"},"n":2,"o":{}'
    result = sh(COMMANDS[tool], torn, status=1)
    assert "cut" in result.stderr and "rejected" not in result.stderr
    assert "end" not in result.kinds


def test_an_input_that_died_before_its_start_raises_no_alarm(sh):
    sh.write("orders", orders(3))
    for shipments, status in [("ep-source missing --time t", 1), ("ep-source orders --no-such-flag", 2)]:
        result = sh(f"{ABSENCE} <(ep-source orders --time t) <({shipments}) | ep-sink", status=status)
        assert result.records == []


@pytest.mark.parametrize("tool", [name for name in COMMANDS if name != "ep-sink"])
@pytest.mark.parametrize("mistake", ["missing", "in --errors no/such/folder"])
def test_a_failure_before_the_start_travels_too_and_empties_no_file(sh, tool, mistake):
    sh.write("in", [sample(1)])
    for name in ("out", "other"):
        sh.write(name, "kept")
    result = sh(f"{COMMANDS[tool]} {mistake} | ep-filter TRUE --else other | ep-sink -o out --exit-status; "
                "echo ${PIPESTATUS[@]}")
    assert result.stdout == "1 1 1\n" and "failed to start" in result.stderr
    assert sh.read("out") == sh.read("other") == b"kept"


@pytest.mark.parametrize("command", [
    "ep-source in --checkpoint in/state", "ep-backpressure --timeout 1s --overflow no/such/folder in",
    "ep-source in | ep-backpressure --timeout 1s --overflow /dev/full", "ep-source no/such/file",
    "ep-merge <(ep-source in) <(true)", "gzip < in | ep-filter TRUE"])
def test_so_does_any_other_early_failure(sh, command):
    sh.write("in", [sample(1)])
    assert sh(command, status=1).records == [FAILED]


@pytest.mark.parametrize("tool", ["ep-filter TRUE --else", "ep-backpressure --timeout 1s -o"])
def test_an_early_failure_reaches_a_reader_that_has_yet_to_open_its_fifo(sh, tool):
    sh.write("out", "kept")
    sh(f"mkfifo fifo; {tool} fifo missing > /dev/null & ep-sink fifo -o out", status=1)
    assert sh.read("out") == b"kept"


def test_an_early_failure_adds_nothing_to_a_file_that_holds_data(sh):
    sh.write("log", "kept")
    sh("ep-source missing --errors log; ep-filter TRUE missing >> log", status=1)
    assert sh.read("log") == b"kept"


@pytest.mark.parametrize("command", ["ep-merge --sort", "ep-detect a --type type --within 1s"])
def test_an_event_without_a_time_among_others_is_rejected(sh, command):
    result = sh(command, [START, sample(1), {"type": "a"}, sample(2), END], status=3)
    assert len(result.events) == 2 and "stdin, line 3: the event has no time" in result.stderr


def test_a_newer_version_is_refused(sh):
    result = sh("ep-filter true", [control("start", version=2, live=False), sample(1), END], status=1)
    assert "version 2" in result.stderr and result.records == [FAILED]


def test_streams_joined_by_cat_are_not_half_read(sh):
    assert "ep-merge" in sh("ep-sink", [START, sample(1), END, START, sample(2), END], status=1).stderr
    assert "ep-merge" in sh("ep-sink", [START, sample(1), START, sample(2), END], status=1).stderr


def test_jq_may_stand_in_the_pipeline(sh):
    sh.write("in", [{**order, "A": 1} for order in orders(3)])
    assert len(sh(f"ep-source in --time t | jq -cS . | {ABSENCE} | jq -cS . | ep-sink").records) == 3


def test_a_tool_that_needs_time_says_how_to_get_it(sh):
    assert "ep-source" in sh(ABSENCE, orders(1), status=2).stderr


def test_plain_lines_stay_plain_and_keep_their_bytes(sh):
    line = '{ "b":12.50,"a":"\\u00e9", "big":123456789012345678901234567890 }'
    assert sh("ep-filter 'b > 1' | ep-tap | ep-sink", f"\ufeff{line}\r\n\n{line}").stdout == f"{line}\n{line}\n"


def test_branches_of_one_tee_do_not_deadlock(sh):
    sh.write("in", orders(60_000))
    # grep holds its output back, so this branch stays behind and empty while the other fills its pipe.
    result = sh(f"""mkfifo one two
        ep-source in --time t | tee one | grep -e '"start"' -e '"end"' > two &
        {ABSENCE} one two | ep-sink | wc -l""")
    assert result.records == [60_000]


def test_nothing_waits_in_a_buffer(sh):
    run = sh.start("ep-source --time t --lateness 0 | ep-filter true | ep-transform m=id | ep-sink")
    for order in orders(3):
        run.send(order)
        assert run.read()["m"] == order["id"]
    assert run.finish().status == 0


@pytest.mark.parametrize("tool", ["ep-source", "ep-sink"])
def test_a_saved_stream_explains_its_losses(sh, tool):
    sh("ep-source > saved", '{"a":1}\nbad\n', status=3)
    assert "1 record had been discarded before the stream was saved" in sh(f"{tool} saved", status=3).stderr


@pytest.mark.parametrize("kept", [5, 20, 45, 52, -2, -1])
def test_a_torn_stream_with_another_behind_it_is_cut(sh, kept):
    sh.write("in", orders(1))
    whole = sh("ep-source in --time t").raw
    start, first = whole.splitlines(keepends=True)[:2]
    result = sh(ABSENCE, start + first[:kept] + whole, status=1)
    assert "cut" in result.stderr and result.events == []


def test_an_event_may_quote_a_start_record(sh):
    quoting = {**sample(1), "seen": START}
    assert sh("ep-filter TRUE", [START, quoting, END]).records == [START, quoting, END]


def test_a_line_that_a_script_has_damaged_is_not_delivered(sh):
    sh.write("in", [{"t": EPOCH, "b": True}, {"t": EPOCH, "b": False}])
    for layout, written in [("jsonl", f'{{"t":{EPOCH},"b":false}}\n'), ("csv", f"t,b\n{EPOCH},false\n")]:
        result = sh(f"ep-source in --time t | sed 's/:true}}/:tru}}/' | ep-sink --format {layout}", status=3)
        assert result.stdout == written and "invalid JSON" in result.stderr


def test_a_tool_that_is_stopped_alone_says_why_it_goes_on(sh):
    sh.write("a", orders(1))
    run = sh.start("ep-source a --follow --time t --idle 0 | (echo $BASHPID > pid; exec ep-sink -o out 2> errors)")
    sh.wait_for("out", "\n")
    sh("kill $(cat pid)")
    sh.wait_for("errors", "waiting for the source to stop")
    sh("kill $(cat pid)")
    assert run.finish().status == 128 + signal.SIGTERM


@pytest.mark.parametrize("env", [{}, {"EP_CHECKPOINT": "state"}], ids=["plain", "checkpointed"])
def test_the_pipeline_ends_when_one_of_its_live_sources_stops(sh, env):
    sh.write("a", orders(1))
    sh.write("b", [{"type": "other", "id": 0, "t": EPOCH}])
    command = ("ep-merge <(ep-source a --follow --time t) <(echo $BASHPID > pid; exec ep-source b --follow --time t)"
               " | ep-sink -o out")
    for events in (2, 3) if env else (2,):
        run = sh.start(command, env)
        sh.wait_for("out", "\n", events)
        sh("kill $(cat pid)")
        result = run.finish()
        assert result.status == 1 and "has stopped while other inputs are live" in result.stderr
        assert len(sh.records("out")) == events
        sh(f"""echo '{{"t":{EPOCH}}}' >> a""")


def test_a_busy_pipe_keeps_its_bytes_whoever_reads_it(sh):
    """A reader that splices holds on to the writer's pages, so it must never be lent any."""
    sh.write("in", orders(60_000))
    whole = sh("ep-source in --time t > whole; cat whole").raw
    assert sh("ep-source in --time t | ep-filter TRUE | ep-tap 2> /dev/null").raw == whole

    (source_end, writing_end), (held_end, holding_end) = os.pipe(), os.pipe()
    fcntl.fcntl(holding_end, fcntl.F_SETPIPE_SZ, 1 << 20)
    tool = subprocess.Popen([BIN / "ep-filter", "TRUE"], stdin=source_end, stdout=subprocess.PIPE)
    try:
        os.write(writing_end, sh.encode([START]))
        tool.stdout.readline()
        tool.send_signal(signal.SIGSTOP)
        os.waitpid(tool.pid, os.WUNTRACED)
        source = subprocess.Popen([BIN / "ep-source", "in", "--time", "t"], cwd=sh.folder, stdout=writing_end)
        os.close(writing_end)
        held = 0
        while held < 900_000:
            held += os.splice(source_end, holding_end, 900_000 - held)
        os.close(holding_end)
        with open(source_end, "rb") as rest, open(held_end, "rb") as first:
            after = rest.read()
            assert first.read() + after == whole
        assert source.wait() == 0
    finally:
        tool.kill()
        tool.communicate()
