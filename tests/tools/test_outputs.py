"""No file is touched until the pipeline is known to be sound, and never one that the pipeline reads."""

import fcntl
import signal
import sys

import pytest
from checkpoints import wait_for_checkpoint
from conftest import CHECKPOINTED, wait_until
from records import EPOCH, to_lines

DETECT = "ep-detect 'a -> b' --type y --key id --within 1m"
# Starts the command only when all before it have exited, as a busy machine may.
AFTERWARDS = "{{ while [ ! -e done ]; do sleep 0.01; done; {}; }}"


def events(count):
    return to_lines({"t": EPOCH + n, "y": "a", "id": n} for n in range(count)).encode()


def last_status(sh, command):
    return sh(f"set +o pipefail; {command}", status=None)


@pytest.mark.parametrize("count", [3, 60_000])
@pytest.mark.parametrize("command", [
    "ep-source f --time t | ep-sink -o f",
    "ep-source --time t < f | ep-filter TRUE | ep-tap | ep-sink -o link",
    "ep-source other f --time t | ep-sink -o hard --append",
    "ep-filter 'id > 0' f | ep-sink -o f",
    "ep-filter FALSE f | ep-transform x=1 | ep-sink -o f",
    "ep-filter TRUE f | ep-source --time t | ep-sink -o f",
    "ep-source f --time t | ep-filter FALSE --else f",
    "ep-source f --time t | ep-tap --errors f",
    "ep-source f --time t | ep-backpressure --timeout 1s -o f",
    "ep-merge <(ep-source other) <(ep-source f) | ep-sink -o f",
])
def test_a_file_that_a_tool_upstream_reads_is_left_alone(sh, command, count):
    sh.write("f", events(count))
    sh.write("other", events(1))
    sh("ln -s f link; ln f hard")
    result = last_status(sh, command)
    assert result.status == 2 and "same file" in result.stderr
    assert sh.read("f") == events(count)


def test_even_if_that_tool_has_exited(sh):
    sh.write("f", events(3))
    sh("{ ep-filter FALSE f; touch done; } | " + AFTERWARDS.format("ep-sink -o f"), status=2)
    assert sh.read("f") == events(3)


@pytest.mark.parametrize("reader", ["cat f", "cat f | ep-source --time t", "ep-source f --time t | cat | cat"])
def test_so_is_one_that_another_program_is_still_reading(sh, reader):
    sh.write("f", events(300_000))
    assert last_status(sh, f"{reader} | ep-sink -o f").status == 2
    assert sh.read("f") == events(300_000)


def test_a_file_that_another_pipeline_follows_may_be_written(sh):
    sh.write("out", events(1))
    sh.write("in", events(2))
    sh("ep-source out --follow > seen & while ! grep -qs id seen; do sleep 0.01; done\n"
       "ep-source in | ep-sink -o out --append; status=$?; kill $!; exit $status")
    assert len(sh.records("out")) == 3


def test_two_tools_cannot_write_one_file(sh):
    sh.write("in", events(3))
    assert "writes" in sh("ep-filter 'id = 0' --else out in | ep-sink -o out", status=2).stderr


# Each with the status of the last tool. A service is not restarted after 2.
MISTAKES = [
    ("ep-source in --tiem t", 2),
    ("ep-source missing", 1),
    ("ep-source binary", 1),
    ("ep-source in --time t | ep-filter 't >'", 2),
    ("ep-source in --time t | ep-filter 't >' | ep-tap", 2),
    (f"ep-source in | {DETECT}", 2),
    (f"{DETECT} in", 2),
    ("ep-filter 't >' in | ep-source --time t", 2),
]


@pytest.mark.parametrize("mistake, status", MISTAKES)
def test_a_mistake_upstream_touches_no_output_and_shows_in_the_last_status(sh, mistake, status):
    sh.write("in", '{"y":"a","id":1,"t":1}\n' if "--time t" in mistake else '{"y":"a","id":1}\n')
    sh.write("binary", bytes(range(256)) * 64)
    command = f"{mistake} | ep-filter TRUE --else rest --errors bad | ep-sink -o out --format csv --columns id"
    assert last_status(sh, command).status == status
    assert {path.name for path in sh.folder.iterdir()} == {"in", "binary"}
    for name in ("rest", "bad", "out"):
        sh.write(name, "kept")
    assert last_status(sh, command).status == status
    assert [sh.read(name) for name in ("rest", "bad", "out")] == [b"kept"] * 3


@pytest.mark.parametrize("rest", ["", "ep-filter TRUE |", "ep-source |", "cat |"])
def test_a_command_that_does_not_exist_empties_no_file(sh, rest):
    sh.write("out", "kept")
    result = last_status(sh, f"ep-sorce in | {rest} ep-sink -o out")
    assert result.status == 1 and "left as it is" in result.stderr and sh.read("out") == b"kept"


@pytest.mark.parametrize("command", ["ep-source in --time typo", "ep-source in --time typo --errors bad | ep-tap"])
def test_nor_does_one_that_rejects_every_record(sh, command):
    sh.write("in", events(3))
    sh.write("out", "kept")
    assert last_status(sh, f"{command} | ep-sink -o out").status == 1 and sh.read("out") == b"kept"


@pytest.mark.parametrize("nothing", ["ep-filter FALSE in | ep-tap", "ep-source empty", "ep-source empty | cat"])
def test_a_sound_pipeline_without_results_empties_its_output(sh, nothing):
    sh.write("in", events(3))
    sh.write("empty", "")
    sh.write("out", "old")
    sh(f"{nothing} | ep-sink -o out")
    assert sh.read("out") == b""


def test_an_empty_pipe_is_fine_where_nothing_is_at_stake(sh):
    sh.write("log", "kept\n")
    sh(": | ep-sink -o new; : | ep-sink -o log --append")
    assert (sh.read("new"), sh.read("log")) == (b"", b"kept\n")


def test_a_usage_error_prints_nothing(sh):
    assert sh("ep-filter 't >' | cat", status=2).stdout == ""


def test_a_failure_travels_down_plain_json_lines(sh):
    sh.write("in", events(2) + b"junk\n")
    result = last_status(sh, "ep-filter TRUE in --strict | ep-tap | ep-sink")
    assert result.status == 1 and len(result.records) == 2


@pytest.mark.parametrize("command", [
    f"ep-source in --time t --errors bad | {DETECT} --errors bad | ep-sink",
    "{ ep-source in --time t --errors bad; touch done; } | " + AFTERWARDS.format(f"{DETECT} --errors ./bad"),
    f"ep-source in --time t --errors bad | sort -s -k 9 | {DETECT} --errors bad",
])
def test_tools_share_an_errors_file_and_each_run_starts_it_afresh(sh, command):
    sh.write("in", 'junk\n{"y":"a","t":1}\n')
    for _ in range(2):
        sh(f"rm -f done; {command}")
        assert [record["tool"] for record in sh.records("bad")] == ["ep-source", "ep-detect"]


def test_tools_that_run_side_by_side_append_whole_lines(sh):
    sh.write("bad", "old\n")
    first = sh.start("ep-tap --errors bad")
    first.popen.stdin.write(b"first\n")
    sh.wait_for("bad", "first")
    sh("ep-tap --errors bad", "second\n" * 5000)
    assert first.finish(b"first\n" * 5000).status == 0
    assert sorted(record["record"] for record in sh.records("bad")) == ["first"] * 5001 + ["second"] * 5000


def test_checkpoints_and_rejected_records_are_for_their_owner_alone(sh):
    sh.write("in", b"junk\n" + events(3))
    sh(f"umask 0; touch old; ep-source in --time t --errors new | {DETECT} --errors old | ep-sink -o out",
       env=CHECKPOINTED)
    assert sh("find state new old out -perm /077").stdout == "out\n"


@pytest.mark.parametrize("count, size", [(3, 1 << 16), (60_000, 1 << 20)])
def test_only_a_busy_pipe_is_enlarged(sh, count, size):
    sh.write("in", events(count))
    run = sh.start("exec ep-source in --time t")
    run.read_until("end")
    assert fcntl.fcntl(run.popen.stdout, fcntl.F_GETPIPE_SZ) == size


@pytest.mark.parametrize("first", ["ep-source in --time t --errors bad | ep-filter 'id = 0' --else rest",
                                   "ep-filter 'id = 0' --else rest --errors bad in"])
@pytest.mark.parametrize("mistake", [
    "ep-sink --tpyo", "ep-snik", "ep-tap | ep-filter 't >' | ep-sink", "ep-sink -o no/such/folder",
    "cat | ep-sink --tpyo", "ep-sink | cat --tpyo", "timeout 100 ep-sink --tpyo"])
def test_a_mistake_downstream_touches_no_side_output(sh, first, mistake):
    sh.write("in", events(3) + b"junk\n")
    for name in ("rest", "bad"):
        sh.write(name, "kept")
    assert sh(f"{first} | {mistake}", status=None).status != 0
    assert [sh.read(name) for name in ("rest", "bad")] == [b"kept"] * 2


SLOW_TO_EXIT = """
import ctypes, os
libc = ctypes.CDLL(None)
for _ in range(20):
    libc.inotify_add_watch(libc.inotify_init(), b".", 1)
os.open("exiting", os.O_WRONLY)
os._exit(1)
"""


def test_nor_does_a_program_that_is_slow_to_exit(sh):
    """It shows no open files, but its pipe stays open while the kernel takes its time over each inotify watch."""
    sh.write("in", events(3))
    sh.write("rest", "kept")
    sh.write("slow.py", SLOW_TO_EXIT)
    sh(f"mkfifo exiting; {{ : < exiting; ep-filter 'id = 0' --else rest in; }} | {sys.executable} slow.py", status=1)
    assert sh.read("rest") == b"kept"


@pytest.mark.parametrize("command", ["--else rest | ep-sink -o rest", "--errors rest --else >(ep-sink --tpyo)"])
def test_nor_does_a_refused_stream_or_a_mistake_in_a_branch(sh, command):
    sh.write("in", events(3))
    sh.write("rest", "kept")
    assert sh(f"ep-source in --time t | ep-filter 'id = 0' {command}", status=None).status != 0
    assert sh.read("rest") == b"kept"


@pytest.mark.parametrize("command", [
    "ep-source f --time t | cat | ep-sink -o f", "ep-filter TRUE f | sort | cat | ep-tap | ep-sink -o f",
    "ep-source f | ep-tap | tac | tac | ep-filter FALSE --else f", "ep-source f | ep-sink | cat >> f"])
def test_a_small_file_is_left_alone_behind_another_program(sh, command):
    sh.write("f", events(3))
    assert "same file" in sh(command, status=None).stderr
    assert sh.read("f") == events(3)


@pytest.mark.parametrize("rest", [
    "| ep-sink -o logs/out", "| ep-sink -o link/deep/out", "| ep-sink > logs/out", "> logs/out", "--errors logs/bad",
    "| ep-filter TRUE --else logs/out", "| cat | ep-sink -o logs/out", "| ep-sink | cat > logs/out"])
def test_a_pipeline_does_not_write_into_a_directory_that_it_follows(sh, rest):
    sh("mkdir -p logs/deep; ln -s logs link")
    sh.write("logs/app", events(1))
    result = sh(f"ep-source logs --follow --time t --idle 0 {rest}", status=None)
    assert result.status != 0 and ("same file" if ">" in rest else "would read its own output") in result.stderr


def test_but_it_may_write_a_hidden_file_there(sh):
    sh("mkdir logs")
    sh.write("logs/app", events(1))
    sh.start("ep-source logs --follow --time t | ep-sink -o logs/.out")
    sh.wait_for("logs/.out", '"id"')


def test_a_live_stream_is_not_sound_before_its_first_event(sh):
    sh.write("log", "")
    for name in ("rest", "out"):
        sh.write(name, "kept\n")
    command = ("trap : TERM; ep-source log --follow --time {} --idle 0 --checkpoint-every 20ms 2> errors | "
               "ep-filter TRUE --else rest | ep-sink -o out")
    for attempt in range(2):
        run = sh.start(command.format("t"), CHECKPOINTED)
        wait_for_checkpoint(sh)
        if attempt == 0:
            run.stop(signal.SIGKILL)
    assert [sh.read(name) for name in ("rest", "out")] == [b"kept\n"] * 2
    with (sh.folder / "log").open("ab") as log:
        log.write(events(1))
    sh.wait_for("out", '"id"')
    assert b"kept" not in sh.read("rest") + sh.read("out")
    run.stop(signal.SIGKILL)

    before = sh.read("out")
    wrong = sh.start(command.format("typo"), {"EP_CHECKPOINT": "other"})
    sh.wait_for("errors", "typo")
    wait_until(lambda: any(sh.folder.glob("other/ep-sink-*")))
    assert "left as it is" in wrong.stop(signal.SIGTERM).stderr and sh.read("out") == before


@pytest.mark.parametrize("run", ["bash -c", "ep-run"])
def test_a_tool_that_reads_a_sink_is_not_expected_to_get_a_start_record(sh, run):
    """The pipeline would stand still until the wait for that tool gave up, after 15s."""
    sh.write("in", [{"n": 1}, {"n": 2}])
    process = sh.start(f"{run} 'ep-source in | ep-filter n=1 --else rest | ep-sink' | ep-filter TRUE")
    assert process.read(timeout=14) == {"n": 1}
