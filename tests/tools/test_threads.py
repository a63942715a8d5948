"""A large file is shared among threads and a pipe is not. Nothing that a user can see may tell them apart."""

import os
import random
from pathlib import Path

import pytest

COMMANDS = [
    "ep-filter 'n % 3 = 0 OR rare = 1 OR nowhere = 1'",
    "ep-transform 'half=n / 2' --drop pad",
    "ep-transform --only 'long=REPEAT(pad, 20)'",
    "ep-filter 'RAND(7) < 0.5'",
]


def large_input(framed):
    rng = random.Random(1)
    envelope = '"_ep":{"time":"2026-01-01T09:00:00.000Z"},' if framed else ""
    odd = ["", "junk", "{" + envelope + '"n":"text"}', '{"_ep":{"control":"checkpoint","id":1}}',
           '{"_ep":{"control":"other"}}', '{"n":3, "_ep":{"stream":"s"}}\r', '{"n":6,"pad":"' + "y" * 600_000 + '"}']
    lines = [f'{{{envelope}"n":{n},"pad":"{"x" * rng.randrange(200)}"}}' for n in range(30_000)]
    for line in odd * 2 + ["{" + envelope + '"rare":1}']:
        lines.insert(rng.randrange(5000, len(lines)), line)
    if framed:
        lines = ['{"_ep":{"control":"start","version":1}}', *lines, '{"_ep":{"control":"end","reason":"complete"}}']
    return "\n".join(lines)


@pytest.mark.parametrize("framed", [False, True], ids=["plain", "stream"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_gives_what_a_pipe_gives(sh, command, framed):
    sh.write("in", large_input(framed))
    flags = "--stats --max-record 500K --errors"
    from_file = sh(f"{command} {flags} bad < in && mv bad first")
    assert from_file == sh(f"cat in | {command} {flags} bad") and from_file.raw
    assert sh.records("first") == sh.records("bad") != []


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core")
@pytest.mark.parametrize("command, is_shared", [("ep-filter true", True), ("ep-filter 'RAND() < 2'", False)])
def test_threads_do_run(sh, command, is_shared):
    """They are counted while the tool waits for its reader, with most of the file still to do."""
    sh.write("in", '{"n":1}\n' * 2_000_000)
    process = sh.start(f"exec {command} < in")
    assert process.read() == {"n": 1}
    assert (len(list(Path(f"/proc/{process.popen.pid}/task").iterdir())) > 1) == is_shared
    assert process.finish().raw.count(b"\n") == 2_000_000 - 1


def test_an_end_in_the_middle_of_a_large_file_is_noticed(sh):
    sh.write("in", large_input(True) + "\n" + '{"n":1}\n' * 200_000)
    from_file = sh("ep-filter true < in", status=1)
    assert "follow the end" in from_file.stderr and from_file == sh("ep-filter true < <(cat in)", status=1)
