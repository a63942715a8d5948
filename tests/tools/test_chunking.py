"""The matches do not depend on how a pipe cuts the stream into reads."""

import random
import time

import pytest
from records import EPOCH

PATTERNS = ["a not followed by b", "2 a followed by b", "a as x followed by c[v = x.v]"]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_any_chunking_gives_the_same_bytes(sh, pattern):
    rng = random.Random(pattern)
    sh.write("in", [{"t": EPOCH + i + rng.randrange(4), "type": rng.choice("abc"), "k": rng.randrange(3),
                     "v": rng.randrange(3), "pad": "é" * rng.randrange(200)} for i in range(400)])
    stream = sh("ep-source in --time t --lateness 4s").raw
    detect = f"ep-detect '{pattern}' --type type --key k --within 9s --at-end fire --events"
    whole = sh(detect, stream).raw
    assert whole.count(b"contextKey") > 10

    run = sh.start(f"{detect} > out")
    sent = 0
    while sent < len(stream):
        sent += run.popen.stdin.write(stream[sent:sent + rng.choice([1, 7, 90, 2000])])
        time.sleep(0.001)  # So that the reader takes each piece by itself.
    assert run.finish().status == 0
    assert sh.read("out") == whole
