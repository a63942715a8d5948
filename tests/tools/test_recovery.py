"""What ep-recovery(7) promises, short of random kills: see test_crashes.py for those."""

import os
import shutil
import signal

import pytest
from checkpoints import newest_complete, saved_by_sinks, wait_for_checkpoint
from conftest import CHECKPOINTED, ROOT, wait_until
from records import END, EPOCH, control, kind

SOURCE = "ep-source shop --time t --checkpoint-every 20ms"
DETECT = "ep-detect 'order not followed by shipment' --type type --key id --within 10s"
PIPELINE = f"{SOURCE} | {DETECT} | ep-sink -o out"
SLOW = PIPELINE.replace("20ms", "20ms --speed 50")


def snapshot(sh):
    """The output, and the checkpoints that a restart needs."""
    complete = sorted(sh.folder.glob(f"state/*/{newest_complete(sh)}.checkpoint"))
    return {path: path.read_bytes() for path in [sh.folder / "out", *complete] if path.exists()}


def get_under_way(sh, command):
    """Returns the running pipeline once a complete checkpoint has output in it."""
    process = sh.start(f"trap : INT; {command}", CHECKPOINTED)
    sh.wait_for("out", "\n")
    wait_for_checkpoint(sh)
    return process


@pytest.fixture
def expected(sh):
    """Writes the input, which would take minutes at the slow pace, and gives the undisturbed output."""
    sh.write("shop", [{"type": "order", "id": i, "t": EPOCH + i} for i in range(10_000)])
    return sh(f"{SOURCE} | {DETECT} | ep-sink").raw


def test_an_interrupt_keeps_every_pending_match_and_old_checkpoints_go(sh, expected):
    get_under_way(sh, SLOW).stop(signal.SIGINT)
    assert len(list(sh.folder.glob("state/*/*.checkpoint"))) == 3
    sh(PIPELINE, env=CHECKPOINTED)
    assert sh.read("out") == expected


def test_a_finished_replay_adds_nothing_to_stdout(sh, expected):
    command = f"{SOURCE} | {DETECT} --at-end fire | ep-sink --exit-status"
    assert len(sh(command, env=CHECKPOINTED).records) == 10_000
    assert sh(command, env=CHECKPOINTED).records == []


def test_append_keeps_what_the_file_had(sh, expected):
    sh.write("out", '{"old":1}')
    get_under_way(sh, SLOW + " --append").stop(signal.SIGINT)
    sh(PIPELINE + " --append", env=CHECKPOINTED)
    assert sh.read("out") == b'{"old":1}\n' + expected


@pytest.mark.parametrize("written", [0, 1])
@pytest.mark.parametrize("flag, kept", [("", []), ("--append", [{"old": 1}])])
def test_a_sink_may_be_the_only_one_to_have_saved_the_first_checkpoints(sh, expected, flag, kept, written):
    sh.write("out", [{"old": 1}])
    start, *rest = sh(SOURCE, env=CHECKPOINTED).records
    for path in sh.folder.glob("state/ep-source-*/*.checkpoint"):  # As if its disk had been slower.
        path.unlink()
    events = [record for record in rest if kind(record) == "event"][:written]
    sh(f"ep-sink -o out {flag}", [start, control("checkpoint", id=1), control("checkpoint", id=2), *events],
       status=None, env=CHECKPOINTED)
    assert max(saved_by_sinks(sh)) == 2
    sh(f"{SOURCE} | ep-sink -o out {flag}", env=CHECKPOINTED)
    assert sh.records("out") == kept + sh.records("shop")


def test_two_sinks_and_a_side_file_go_on_together(sh, expected):
    route = f"ep-filter 'id % 3 = 0' --route 'id % 3 = 1' >({DETECT} | ep-sink -o side) --else rest"
    command = f"{SOURCE} | {route} | {DETECT} | ep-sink -o out"
    get_under_way(sh, command.replace("20ms", "20ms --speed 50")).stop(signal.SIGKILL)
    sh(command, env=CHECKPOINTED)
    for name, remainder in [("out", 0), ("side", 1)]:
        assert [match["contextKey"] for match in sh.records(name)] == list(range(remainder, 9989, 3))
    assert {event["id"] for event in sh("ep-sink rest").records} == set(range(2, 10_000, 3))


@pytest.mark.parametrize("rest", [
    "tee >({late}; ep-sink -o side) | ep-sink -o out",
    "tee >(ep-merge - <({late}; ep-source empty --time t) | ep-sink -o side) | ep-sink -o out",
    "ep-filter FALSE --else >(ep-tap | ({late}; ep-sink -o side)) | ep-sink -o out",
    "ep-run 'ep-filter TRUE --else >(ep-sink -o out)' | ({late}; ep-sink -o side)"])
def test_no_checkpoint_completes_without_a_sink_that_is_slow_to_start(sh, expected, rest):
    sh.write("empty", "")
    first = sh.start(f"{SOURCE} --speed 50 | {rest.format(late='sleep 0.5; touch slept; sleep 99')}", CHECKPOINTED)
    sh.wait_for("slept", "")
    first.stop(signal.SIGKILL)
    sh(f"{SOURCE} | {rest.format(late='true')}; wait", env=CHECKPOINTED)
    sh.wait_for("side", "\n", 10_000)
    assert sh.records("side") == sh.records("shop")


def test_a_sink_that_starts_second_takes_back_what_it_appended_before_the_first_checkpoint(sh, expected):
    line = "ep-source shop --time t {} | tee >({} ep-sink --append -o side) | ep-sink --append -o out"
    first = sh.start(line.format("--checkpoint-every 1h --speed 50", ""), CHECKPOINTED)
    sh.wait_for("side", "\n")
    first.stop(signal.SIGKILL)
    sh(line.format("", "sleep 0.3;") + "; wait", env=CHECKPOINTED)
    assert sh.records("side") == sh.records("shop")


def test_an_idle_source_does_not_hold_checkpoints_up(sh, expected):
    sh.write("quiet", "")
    quiet = "ep-source quiet --follow --time t --checkpoint-every 20ms"
    sh.start(f"{DETECT} <({SOURCE}) <({quiet}) | ep-sink -o out", CHECKPOINTED)
    wait_until(lambda: newest_complete(sh) > 10)


def checkpoint_of(sh, tool):
    [path] = sh.folder.glob(f"state/{tool}-*/*.checkpoint")
    return path


def damage(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


FAULTS = {
    "pattern": (lambda sh: None, PIPELINE.replace("shipment", "payment"), "saved by:"),
    "window": (lambda sh: None, PIPELINE.replace("10s", "11s"), "has changed"),
    "source": (lambda sh: None, PIPELINE.replace("--time t", "--time t --sort"), "has changed"),
    "input": (lambda sh: damage(sh.folder / "shop"), PIPELINE, "changed"),
    "output": (lambda sh: sh.write("out", "x\n"), PIPELINE, "output out has changed"),
    "damaged source": (lambda sh: damage(checkpoint_of(sh, "ep-source")), PIPELINE, "damaged"),
    "damaged detector": (lambda sh: damage(checkpoint_of(sh, "ep-detect")), PIPELINE, "damaged"),
    "damaged sink": (lambda sh: damage(checkpoint_of(sh, "ep-sink")), PIPELINE, "damaged"),
    "missing detector": (lambda sh: shutil.rmtree(*sh.folder.glob("state/ep-detect*")), PIPELINE, "no state"),
    "missing sink": (lambda sh: shutil.rmtree(*sh.folder.glob("state/ep-sink*")), PIPELINE, "damaged"),
    "detector without": (
        lambda sh: None,
        PIPELINE.replace("ep-detect", "EP_CHECKPOINT= ep-detect"),
        "--checkpoint DIR",
    ),
    "sink without": (lambda sh: None, PIPELINE.replace("ep-sink", "EP_CHECKPOINT= ep-sink"), "--checkpoint DIR"),
    "source without": (lambda sh: None, "EP_CHECKPOINT= " + PIPELINE, "no checkpointed stream"),
    "pipe": (lambda sh: None, "cat shop | " + PIPELINE.replace(" shop", ""), "pipe"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_gets_a_message_and_harms_nothing(sh, expected, fault):
    cause, command, message = FAULTS[fault]
    get_under_way(sh, SLOW).stop(signal.SIGINT)
    cause(sh)
    before = snapshot(sh)
    result = sh(command, status=None, env=CHECKPOINTED)
    assert result.status in (1, 2) and message in result.stderr
    assert snapshot(sh) == before


def test_a_full_disk_leaves_the_earlier_checkpoint_standing(sh, expected):
    get_under_way(sh, SLOW).stop(signal.SIGINT)
    os.symlink("/dev/full", next(sh.folder.glob("state/ep-detect*")) / "draft")
    assert "is not saved" in sh(PIPELINE, status=1, env=CHECKPOINTED).stderr
    sh(PIPELINE, env=CHECKPOINTED)
    assert sh.read("out") == expected


@pytest.mark.parametrize("second", [PIPELINE, "ep-source other --time t | ep-sink -o other.out"])
def test_a_second_pipeline_is_refused(sh, expected, second):
    sh("cp shop other")
    first = get_under_way(sh, SLOW)
    assert "another pipeline" in sh(second, status=1, env=CHECKPOINTED).stderr
    first.stop(signal.SIGINT)
    sh(PIPELINE, env=CHECKPOINTED)
    assert sh.read("out") == expected


def test_every_released_format_resumes(sh):
    versions = sorted((ROOT / "tests/data/checkpoints").glob("v*"))
    assert versions
    for version in versions:
        shutil.copytree(version, sh.folder / version.name)
        saved = (version / "out").read_bytes()
        undisturbed = sh(f"cd {version.name} && mv out kept && bash pipeline && cat out && mv kept out").raw
        assert 0 < len(saved) < len(undisturbed)
        resumed = sh(f"cd {version.name} && bash pipeline --stats && cat out", env=CHECKPOINTED)
        assert resumed.raw == undisturbed
        assert 0 < resumed.stats["in"] < len(sh.records(f"{version.name}/a"))


@pytest.mark.parametrize("first, stage", [
    ("bad", "cat"), ('{"t":1}', "ep-throttle --rate n"), ('{"t":1,"n":"x"}', "ep-filter 'n + 1 > 0'"),
    ('{"t":1,"n":"x"}', "ep-filter 'n + 1 > 0' --else rest | ep-tap --number | ep-filter TRUE")])
def test_a_resumed_run_explains_earlier_losses(sh, first, stage):
    sh.write("in", first + '\n{"t":2,"n":1}\n')
    pipeline = f"ep-source in --time t | {stage} | ep-sink -o out"
    sh(pipeline, env=CHECKPOINTED, status=3)
    for _ in range(2):
        assert "1 record had been discarded before the checkpoint" in sh(pipeline, env=CHECKPOINTED, status=3).stderr


@pytest.mark.parametrize("before, after", [
    ("--within 10s", "--within 10000ms"),
    ("--key id", "--key id --at-end hold --zone UTC"),
    ("--type type --key id", "--key=id --type type"),
    ("--time t", "--time t --lateness 1s"),
])
def test_a_command_may_be_spelled_in_another_way(sh, expected, before, after):
    get_under_way(sh, SLOW).stop(signal.SIGINT)
    sh(PIPELINE.replace(before, after).replace("shop", "shop --stats 2> stats"), env=CHECKPOINTED)
    assert sh.read("out") == expected and sh.records("stats")[0]["in"] < 10_000


def test_an_upgrade_step_may_be_added_when_format_1_is_resumed(sh):
    sh(f"cp -r {ROOT}/tests/data/checkpoints/v1/* .; sed 's/--rate 3/& --cardinality 1000/' pipeline > upgraded")
    sh("mv out kept; bash upgraded; mv out undisturbed; mv kept out")
    for _ in range(2):
        sh("bash upgraded", env=CHECKPOINTED)
    assert sh.read("out") == sh.read("undisturbed")
    assert "the pipeline has changed" in sh("bash pipeline", env=CHECKPOINTED, status=1).stderr


def test_a_merge_of_format_1_that_does_not_sort_resumes(sh):
    sh(f"cp -r {ROOT}/tests/data/checkpoints/merge-v1/* .; bash pipeline", env=CHECKPOINTED)
    assert sorted(sh.read("out").splitlines()) == sorted((sh.read("a") + sh.read("b")).splitlines())


def test_a_release_that_was_killed_before_its_first_checkpoint_appends_nothing_twice(sh):
    sh(f"cp -r {ROOT}/tests/data/checkpoints/append-v1/* .")
    sh("ep-source a --time t --lateness 5s | ep-sink -o out --append", env=CHECKPOINTED)
    assert sh.records("out") == [{"old": 1}] + sh.records("a")


def test_a_migrated_directory_no_longer_depends_on_spelling(sh):
    sh(f"cp -r {ROOT}/tests/data/checkpoints/v1/* .; bash pipeline; mv out undisturbed")
    sh(f"cp {ROOT}/tests/data/checkpoints/v1/out .; bash pipeline", env=CHECKPOINTED)
    sh("sed 's/--within 40s/--within 40000ms/; s/--lateness 8s/--lateness 9s/' pipeline | bash", env=CHECKPOINTED)
    assert sh.read("out") == sh.read("undisturbed")
    assert sh("find state -mindepth 1 -type d -perm /077").stdout == ""


def test_rows_that_wait_for_their_header_survive_a_crash(sh):
    sh.write("in", [{"t": EPOCH + n, f"p{n // 2500}": n} for n in range(10_000)])
    command = "ep-source in --time t --checkpoint-every 20ms | ep-sink --format csv -o out"
    run = sh.start(command.replace("20ms", "20ms --speed 50"), CHECKPOINTED)
    wait_until(lambda: newest_complete(sh) > 0 and any(sh.folder.glob("state/ep-sink-*/*.log")))
    wait_for_checkpoint(sh)
    run.stop(signal.SIGKILL)
    for _ in range(2):
        sh(command, env=CHECKPOINTED)
        assert sh.read("out") == sh("ep-source in --time t | ep-sink --format csv").raw
    assert sh.read("out").startswith(b"t,p0,p1,p2,p3\n")


def test_a_stream_cannot_choose_a_path(sh):
    origin = {"resumed": 0, "upstream": "x", "participants": ["ep-../../elsewhere"]}
    start = control("start", version=1, live=False, checkpoints=origin)
    assert "names no tool" in sh("ep-sink", [start, END], status=1, env=CHECKPOINTED).stderr


def test_a_source_that_had_finished_says_so_only_if_the_others_had_too(sh, expected):
    sh.write("short", [{"type": "other", "id": 0, "t": EPOCH}])
    command = f"{DETECT} <(ep-source short --time t) <({SOURCE}) | ep-sink -o out"
    get_under_way(sh, command.replace("20ms", "20ms --speed 50")).stop(signal.SIGKILL)
    assert "nothing to add" not in sh(command, env=CHECKPOINTED).stderr
    assert "nothing to add" in sh(command, env=CHECKPOINTED).stderr and sh.read("out") == expected


def test_a_source_that_rejected_everything_proves_no_absence_in_a_later_run_either(sh):
    sh.write("orders", [{"id": n, "t": 9000 * n} for n in range(2)])
    sh.write("bad", [{"id": 0, "t": "soon"}])
    line = ("ep-detect 'o not followed by s' --key id --within 1h o=<(ep-source orders --time t) "
            "s=<(ep-source bad --time t)")
    for _ in range(2):
        assert sh(f'ep-run --checkpoint state "{line} | ep-sink"', status=None).events == []
