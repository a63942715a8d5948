"""Every tool, in bad surroundings: a clear message, the documented status, and no silent loss."""

import os
import random

import pytest
from conftest import PATIENCE

TOOLS = {
    "source": "ep-source --time t --format json", "filter": "ep-filter 'n >= 0'", "transform": "ep-transform m=n",
    "unpack": "ep-unpack xs --as x", "detect": "ep-detect a --type type --within 1s", "sink": "ep-sink",
    "merge": "ep-merge", "summarize": "ep-summarize --key n --complete-when true --set m=n",
    "throttle": "ep-throttle --rate 99", "batch": "ep-batch --count 1", "tap": "ep-tap",
    "backpressure": "ep-backpressure --timeout 60s",
}
GOOD = b'{"_ep":{"time":"2026-01-01T09:00:00.000Z"},"t":1767258000,"n":1,"type":"a","xs":[1]}\n'
# The sanitizers reserve terabytes of address space.
MEMORY_CAP = "" if os.environ.get("EP_SANITIZED") else "ulimit -d 300000;"


@pytest.fixture(params=TOOLS.values(), ids=TOOLS.keys())
def tool(request):
    return request.param


def events(result):
    return [record for record in result.records if "control" not in record.get("_ep", {})]


def test_a_full_disk(sh, tool):
    assert "No space left" in sh(f"{tool} > /dev/full", GOOD, status=1).stderr


def test_a_full_disk_for_rejected_records(sh, tool):
    result = sh(f"{tool} --errors /dev/full", GOOD + b"{junk}\n", status=1)
    assert "No space left" in result.stderr and '"control":"end"' not in result.stdout


def test_a_closed_stdout_ends_it_quietly_while_the_input_is_silent(sh, tool):
    run = sh.start(f"exec {tool}")
    run.popen.stdout.close()
    assert run.popen.wait(PATIENCE) == 0
    assert run.popen.stderr.read() == b""


def test_no_stdout_at_all(sh, tool):
    assert "stdout" in sh(f"{tool} >&-", GOOD, status=1).stderr


@pytest.mark.parametrize("path, cause", [("missing", "No such file"), ("/", "directory")])
def test_an_unreadable_input(sh, tool, path, cause):
    result = sh(f"{tool} {path}", status=1)
    assert cause in result.stderr and '"control":"end"' not in result.stdout


@pytest.mark.parametrize("output", ["in >> in", "in --errors in", "--errors ./in < in"])
def test_an_output_that_is_the_input(sh, tool, output):
    sh.write("in", GOOD)
    assert "same file" in sh(f"{tool} {output}", status=2).stderr
    assert (sh.folder / "in").read_bytes() == GOOD


def test_binary_junk(sh, tool):
    result = sh(tool, random.Random(1).randbytes(300_000), status=None)
    assert result.status in (1, 3) and events(result) == []
    assert 0 < len(result.stderr) < 2000 and all(line.isprintable() for line in result.stderr.split("\n"))


def test_empty_input(sh, tool):
    assert events(sh(tool)) == []


def test_records_past_the_limits_cost_neither_memory_nor_their_neighbours(sh, tool):
    sh.write("good", GOOD)
    sh.write("deep", b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}\n")
    long = """printf '{"a":"'; head -c 400M /dev/zero | tr '\\0' x; echo '"}'"""
    result = sh(f"{{ cat good deep; {long}; cat good; }} | ({MEMORY_CAP} {tool})", status=3)
    assert "--max-depth" in result.stderr and "--max-record" in result.stderr
    assert len(events(result)) == 2
