"""ep-source on compressed input."""

import gzip
import random
import signal
import subprocess
import zlib

import pytest
from records import EPOCH, STOPPED, from_lines, to_lines

COMPRESSORS = ["gzip", "zstd", "xz", "bzip2", "lz4"]


def compressed(tool, data):
    return subprocess.run([tool, "-c"], input=data, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_compression(sh, tool):
    events = [{"n": n, "r": random.Random(n).random()} for n in range(8000)]
    first, empty, second = (compressed(tool, to_lines(part).encode()) for part in (events[:7000], [], events[7000:]))
    sh.write("in", first + empty + second)
    assert sh("ep-source in").events == events
    assert sh("(head -c 5 in; sleep 0.1; tail -c +6 in) | ep-source").events == events
    assert f"({tool})" in sh("ep-source in --describe").stdout
    assert sh("ep-source", empty).events == []
    middle = len(first) // 2
    for damaged in (first + second[:-9], first + b"??" + second[2:], first[:middle] + b"????" + first[middle + 4:]):
        result = sh("ep-source", damaged, status=1)
        assert "end" not in result.kinds and ("cut off" in result.stderr or "damaged" in result.stderr)


def test_zstd_with_a_long_window(sh):
    assert sh("zstd --long=30 | ep-source", [{"n": 1}]).events == [{"n": 1}]


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_a_cut_costs_no_event_that_precedes_it(sh, tool):
    events = [{"n": n, "r": random.Random(n).random()} for n in range(5000)]
    data = compressed(tool, to_lines(events).encode())
    for cut in (data[:-1], data[:-4], data + data[:30]):
        result = sh("ep-source", cut, status=1)
        assert result.events == events and "cut off" in result.stderr


def test_gzip_that_is_cut_anywhere_gives_every_whole_line(sh):
    data = gzip.compress(to_lines({"n": n, "r": random.Random(n).random()} for n in range(5000)).encode())
    for size in random.Random(1).sample(range(100, len(data)), 8):
        plain = zlib.decompressobj(wbits=31).decompress(data[:size])
        assert sh("ep-source", data[:size], status=1).events == from_lines(plain[: plain.rindex(b"\n") + 1])


@pytest.mark.parametrize("tool", COMPRESSORS)
def test_compressed_records_come_at_once_on_a_live_pipe(sh, tool):
    source = sh.start("exec ep-source")
    for n in range(3):
        source.popen.stdin.write(compressed(tool, to_lines([{"n": n}]).encode()))
        assert source.next("event")["n"] == n
    assert source.finish().status == 0


@pytest.mark.parametrize(("codec", "tool"), [("xz", "xz"), ("bzip2", "bzip2"), ("zstandard", "zstd")])
def test_avro_blocks_are_decompressed(sh, codec, tool):
    def sized(data):
        size = 2 * len(data)
        return bytes([size] if size < 128 else [size % 128 + 128, size // 128]) + data

    schema = b'{"type":"record","name":"r","fields":[{"name":"n","type":"int"}]}'
    marker = b"#" * 16
    metadata = b"".join(map(sized, [b"avro.schema", schema, b"avro.codec", codec.encode()]))
    header = b"Obj\1\4" + metadata + b"\0" + marker
    good, plain = (b"\4" + sized(block) + marker for block in (compressed(tool, b"\2\4"), b"\2\4"))
    result = sh("ep-source", header + plain + good, status=3)
    assert result.events == [{"n": 1}, {"n": 2}] and f"the {codec} data is damaged" in result.stderr


def test_a_source_can_be_stopped_while_the_decompressor_waits_for_input(sh):
    source = sh.start("exec ep-source --time t --lateness 0")
    source.popen.stdin.write(compressed("zstd", to_lines({"t": EPOCH + n} for n in range(10_000)).encode()))
    source.next("event")
    assert source.stop(signal.SIGTERM).records[-1] == STOPPED


def test_a_wrong_gzip_checksum_is_noticed(sh):
    damaged = gzip.compress(b'{"amount":100}\n', compresslevel=0).replace(b"100", b"900")
    assert "damaged" in sh("ep-source", damaged, status=1).stderr
