"""ep-backpressure with readers that stall, die and come back."""

import json
import os
import select
import time

import pytest
from conftest import PATIENCE

START = {"_ep": {"control": "start", "version": 1, "live": False}}
END = {"_ep": {"control": "end", "reason": "complete"}}
IMPATIENT = "ep-backpressure --timeout 5ms --steps 5ms,50ms"


def stamp(seconds):
    return f"2026-01-01T00:{seconds // 60:02}:{seconds % 60:02}.000Z"


def stream(count, size=1000):
    """Numbered events, with a watermark after every hundred."""
    records = [START]
    for n in range(count):
        records.append({"_ep": {"time": stamp(n // 100)}, "n": n, "pad": "x" * size})
        if n % 100 == 99:
            records.append({"_ep": {"control": "watermark", "time": stamp(n // 100 + 1)}})
    return [*records, END]


def numbers(records):
    return [record["n"] for record in records if "n" in record]


def watermarks(records):
    return [r["_ep"]["time"] for r in records if r["_ep"].get("control") == "watermark"]


def open_fifo(sh, name):
    """The reading end of a FIFO, which nothing reads until the test does."""
    if not (sh.folder / name).exists():
        os.mkfifo(sh.folder / name)
    descriptor = os.open(sh.folder / name, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return os.fdopen(descriptor, "rb", buffering=0)


def parse(data):
    return [json.loads(line) for line in data.splitlines()]


@pytest.mark.parametrize("count, size", [(3000, 1000), (400, 9000), (20, 300_000)])
def test_a_reader_that_never_reads_gets_whole_lines_and_the_rest_overflows(sh, count, size):
    sh.write("in", stream(count, size))
    with open_fifo(sh, "stuck") as reader:
        result = sh(f"{IMPATIENT} --overflow over in > stuck", status=None)
        kept = parse(reader.read())
    over = sh.records("over")
    assert numbers(kept) and numbers(over)
    assert sorted(numbers(kept + over)) == list(range(count))
    assert (over[0], over[-1]) == (START, END)
    # After long lines, there may still be room for a short one.
    assert (result.status, "still stuck" in result.stderr) == ((0, False) if kept[-1] == END else (1, True))


def test_a_line_longer_than_the_pipe_goes_out_in_pieces(sh):
    sh.write("in", stream(3, 3_000_000))
    sh("ep-backpressure --timeout 1m in | cmp - in")
    sh.write("plain", [{"n": n, "pad": "x" * 3_000_000} for n in range(3)])
    with open_fifo(sh, "stuck"):
        sh(f"{IMPATIENT} --overflow over -o stuck plain", status=1)
    assert sorted(numbers(sh.records("over"))) == [0, 1, 2]


def test_a_stalled_output_leaves_its_turns_to_the_others(sh):
    sh.write("in", stream(5000))
    with open_fifo(sh, "stuck") as reader:
        result = sh(f"{IMPATIENT} --overflow over -o stuck -o file in", status=1)
        kept = parse(reader.read())
    others = sh.records("file")
    assert "stuck is still stuck after 50ms" in result.stderr
    assert sorted(numbers(kept + others)) == list(range(5000))
    assert numbers(others) == sorted(numbers(others))
    assert others[-1] == END


def test_a_reader_that_wakes_gets_the_current_watermark_and_the_end(sh):
    sh.write("in", stream(3000))
    process = sh.start("ep-backpressure --timeout 5ms --steps 1m --overflow over in")
    while not (sh.folder / "over").exists() or b'"n":2999,' not in (sh.folder / "over").read_bytes():
        assert process.popen.poll() is None
        time.sleep(0.01)
    result = process.finish()
    assert result.status == 0
    assert watermarks(result.records)[-1] == stamp(30) and result.records[-1] == END
    assert sorted(numbers(result.records + sh.records("over"))) == list(range(3000))


def test_what_a_dead_reader_left_unread_is_dealt_again(sh):
    reader = open_fifo(sh, "fifo")
    process = sh.start(f"{IMPATIENT} -o fifo -o -")
    process.send(*({"n": n} for n in range(6)))
    assert [process.read()["n"] for _ in range(3)] == [1, 3, 5]
    assert reader.read(10) == b'{"n":0}\n{"'
    reader.close()
    result = process.finish(b'{"n":6}\n{"n":7}\n')
    assert sorted(numbers(result.records)) == [2, 4, 6, 7]
    assert result.status == 1 and "fifo: its reader has gone" in result.stderr


def test_a_new_reader_of_a_fifo_gets_its_own_start(sh):
    watermark = {"_ep": {"control": "watermark", "time": stamp(1)}}
    first = open_fifo(sh, "fifo")
    process = sh.start(f"{IMPATIENT} -o fifo --overflow -")
    process.send(START)
    select.select([first], [], [], PATIENCE)
    assert parse(first.readline()) == [START]
    first.close()
    process.send({"n": 0}, watermark)
    assert [process.read() for _ in range(3)] == [START, {"n": 0}, watermark]
    with open_fifo(sh, "fifo") as second:
        assert process.finish(sh.encode([END])).status == 0
        assert parse(second.read()) == [START, watermark, END]


def test_a_full_disk_costs_no_event(sh):
    sh.write("in", stream(300))
    result = sh(f"ulimit -f 50; {IMPATIENT} -o small -o /dev/full --overflow - in", status=1)
    assert "No space left" in result.stderr
    assert sorted(numbers(sh.records("small") + result.records)) == list(range(300))


def test_shedding_is_counted_and_reported(sh):
    sh.write("in", stream(3000))
    with open_fifo(sh, "stuck") as reader:
        result = sh(f"{IMPATIENT} --stats -o stuck in", status=1)
        kept = len(numbers(parse(reader.read())))
    stats = json.loads(result.stderr.splitlines()[-1])
    assert (stats["out"], stats["overflow"], stats["outputs"]) == (kept, 3000 - kept, {"stuck": kept})
    assert f"shed {3000 - kept} events" in result.stderr


def test_a_closed_stdout_ends_it_quietly(sh):
    result = sh("""ep-backpressure --timeout 1s < <(yes '{"n":1}') | head -1""")
    assert (result.records, result.stderr) == ([{"n": 1}], "")


def test_an_output_is_never_the_input(sh):
    sh.write("in", [{"n": 1}])
    for flags in ("-o in", "--overflow in", "-o same -o same"):
        sh(f"{IMPATIENT} {flags} in", status=2)
    assert sh.records("in") == [{"n": 1}]
