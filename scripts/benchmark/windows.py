"""What ep-aggregate, ep-top and ep-dedupe cost as the input and the windows grow, and how soon they answer."""

import json
import subprocess
import time
from collections.abc import Iterator

from .measure import Bench, table, verdict

KEYS = 100
# Each with an aggregate over its results, and the share of the events that it must come to.
JOBS = {
    "ep-aggregate --tumble 1m --key k 'n=COUNT(*)' 'mean=AVG(v)'": ("SUM(n)", 1.0),
    "ep-aggregate --hop 1m --every 10s --key k 'n=COUNT(*)' 'most=MAX(v)'": ("SUM(n)", 6.0),
    "ep-aggregate --cumulate 1m --every 30s 'n=COUNT(*)' 'users=COUNT(DISTINCT k)'":
        ("SUM(n) FILTER (WHERE SECOND(windowEnd) = 0)", 1.0),
    "ep-aggregate --session 1s --key 'visit=FLOOR(id / 10)' 'n=COUNT(*)'": ("SUM(n)", 1.0),
    "ep-aggregate --rolling 1m --key k 'mean=AVG(v)'": ("COUNT(mean)", 1.0),
    "ep-top 3 --by v --key 'FLOOR(id / 10)' --tumble 1m": ("COUNT(*)", 0.3),
    "ep-dedupe --key 'FLOOR(id / 2)' --within 1m": ("COUNT(*)", 0.5),
}
HOPS = ["COUNT(*)", "MAX(v)", "COUNT(DISTINCT v)", "APPROX_PERCENTILE(v, 0.99)"]
ROLLING = ["SUM(v)", "MAX(v)", "MAX(-id)", "COUNT(DISTINCT v)", "PERCENTILE(v, 0.99)"]


def source(bench: Bench, count: int, millis_apart: int) -> str:
    """Events in order of time. No two have one `v`, which jumps about."""
    def lines() -> Iterator[str]:
        for i in range(count):
            yield f'{{"id":{i},"t":{i * millis_apart},"k":{i % KEYS},"v":{i * 48271 % 2147483647}}}'

    file = bench.file(f"windows-{count}-{millis_apart}.jsonl", lines())
    return f"ep-source {file} --time t --time-format millis --lateness 0"


def check(bench: Bench, pipeline: str, aggregate: str, expected: float) -> None:
    found = json.loads(bench.shell(f"{pipeline} | ep-aggregate 'x={aggregate}' | ep-sink"))["x"]
    if found != round(expected):
        raise SystemExit(f"{pipeline}\ngave {aggregate} = {found}, not {expected}")


def scaling(bench: Bench) -> None:
    def row(job: str, aggregate: str, share: float) -> list[str]:
        pipelines = [f"{source(bench, n, 10)} | {job}" for n in (count, 10 * count)]
        check(bench, pipelines[0], aggregate, share * count)
        commands = [f"{pipeline} > /dev/null" for pipeline in pipelines]
        once, ten_times = bench.race(commands)
        return [f"`{job}`", f"{ten_times / once:.1f}", verdict(ten_times <= 12 * once),
                *(f"{bench.peak_mib(command):.0f} MiB" for command in commands)]

    count = bench.events // 20 * 10
    table(f"Windows: {count:,} events, and ten times as many",
          ["Job", "Times as long", "At most 12", "Memory before", "Memory after"],
          (row(job, *answer) for job, answer in JOBS.items()))


def lengths(bench: Bench) -> None:
    def row(aggregate: str, short: str, long: str, answer: str, expected: int) -> list[str]:
        pipelines = [f"{events} | ep-aggregate {window} 'x={aggregate}' 'n=COUNT(*)'" for window in (short, long)]
        check(bench, pipelines[1], answer, expected)
        quick, slow = bench.race([f"{pipeline} > /dev/null" for pipeline in pipelines])
        return [f"`{aggregate}`", f"`{short}`", f"{quick:.2f} s", f"`{long}`", f"{slow:.2f} s", f"{slow / quick:.1f}",
                verdict(slow <= 3 * quick)]

    def rows() -> Iterator[list[str]]:
        for aggregate in HOPS:
            yield row(aggregate, "--hop 2m --every 1m", "--hop 1d --every 1m", "SUM(n)", 1440 * count)
        for aggregate in ROLLING:
            yield row(aggregate, "--rolling 10s", f"--rolling {held // 10}s", "MAX(n)", held + 1)
        yield row("PERCENTILE(v, 0.99)", "--tumble 1m", "--tumble 7d", "SUM(n)", count)

    count = bench.events
    held = count // 20 * 10
    events = source(bench, count, 100)
    table(f"Windows of one key: {count:,} events, of which the long rolling window holds {held:,}",
          ["Aggregate", "Short", "Time", "Long", "Time", "Times as long", "At most 3"], rows())


def delay(_: Bench) -> None:
    """The stream goes quiet after one event, so only the source's idle records can close its window."""
    command = ("ep-source --time t --time-format millis --lateness 0 --idle 100ms | "
               "ep-aggregate --tumble 1s 'n=COUNT(*)' | ep-sink")
    delays = []
    with subprocess.Popen(["bash", "-c", command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        assert run.stdin and run.stdout
        for _round in range(5):
            now = time.time()
            run.stdin.write(f'{{"t":{int(1000 * now)}}}\n'.encode())
            if json.loads(run.stdout.readline())["n"] != 1:
                raise SystemExit(f"{command} miscounted")
            delays.append(time.time() - (int(now) + 1))
        run.stdin.close()
    table("A window on a quiet live stream", ["What", "Time", "Target"],
          [["from its end to its result, worst of 5", f"{1000 * max(delays):.0f} ms",
            f"500 ms: {verdict(max(delays) < 0.5)}"]])
