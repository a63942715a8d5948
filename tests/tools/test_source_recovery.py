"""ep-source resuming files from a checkpoint."""

import gzip
import json
import signal
import time

import pytest
from conftest import CHECKPOINTED
from records import EPOCH, kcat, to_lines

EVENTS = [{"n": n, "t": EPOCH + n - n % 7 * 3} for n in range(3000)]


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (to_lines(EVENTS), "--sort"),
        (gzip.compress(json.dumps(EVENTS, indent=1).encode()), ""),
        (to_lines(kcat(n, event, partition=n % 3) for n, event in enumerate(EVENTS)), "--time t --lateness 2s"),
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
        pipeline = sh.start(f"{command} --speed 3000 | ep-sink -o out", env=CHECKPOINTED)
        size += 9000
        while pipeline.popen.poll() is None and not (output.exists() and output.stat().st_size > size):
            time.sleep(0.005)
        pipeline.stop(signal.SIGKILL)
    for _ in range(2):
        result = sh(f"{command} --speed 1e9 | ep-sink -o out", env=CHECKPOINTED)
        assert sh.read("out") == sh.read("expected")
    assert "nothing to add" in result.stderr


def test_checkpoints_refuse_a_changed_file_and_a_pipe(sh):
    command = "ep-source in | ep-sink -o out"
    sh.write("in", [{"n": 1}])
    sh(command, env=CHECKPOINTED)
    sh.write("in", [{"n": 2}])
    assert "has changed" in sh(command, env=CHECKPOINTED, status=1).stderr
    assert sh.records("out") == [{"n": 1}]
    assert "pipe" in sh("ep-source", env=CHECKPOINTED, status=2).stderr


def test_a_followed_file_may_grow_between_runs(sh):
    for n in (1, 2):
        with (sh.folder / "log").open("a") as log:
            log.write(to_lines([{"n": n}]))
        pipeline = sh.start("trap : TERM; ep-source log --follow | ep-sink", env=CHECKPOINTED)
        assert pipeline.read() == {"n": n}
        assert not pipeline.stop(signal.SIGTERM).records


@pytest.mark.parametrize("flags, spelling", [("", "{} 10:00:00"), ("--time-format 'HH MMM d'", "10 {}")])
def test_a_cast_remembers_its_year(sh, flags, spelling):
    command = f"ep-source log --follow --time 'TO_TIMESTAMP_LTZ(n, 0)' --year 2024 --cast at=timestamp {flags}"
    for day, expected in (("Dec 31", "2024-12-31"), ("Jan 10", "2025-01-10")):
        with (sh.folder / "log").open("a") as log:
            log.write(to_lines([{"n": 1, "at": spelling.format(day)}]))
        pipeline = sh.start(f"trap : TERM; {command} | ep-sink", env=CHECKPOINTED)
        assert pipeline.read()["at"].startswith(expected)
        pipeline.stop(signal.SIGTERM)
