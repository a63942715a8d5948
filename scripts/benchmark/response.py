"""How quickly the tools start and answer, and how the smaller filters compare with ep-filter."""

import os
import statistics
import subprocess
import time

from .jobs import shop_file
from .measure import Bench, table, verdict

SUMMARIZE = "ep-summarize --key id --expire 5m"
ORDER_IS_DONE = "--complete-when 'type <> \"order\"' --emit final"
# Each with the most times ep-filter's duration that it may take. The last two show what more work costs.
FILTERS = {
    "ep-throttle": ("ep-throttle --rate 100 --dimensions region", 3),
    "ep-batch": ("ep-batch --count 100", 3),
    "ep-tap": ("ep-tap --number", 3),
    "ep-backpressure": ("ep-backpressure --timeout 1s", 3),
    "ep-summarize": (f"{SUMMARIZE} {ORDER_IS_DONE} --latest state=type", 5),
    "the same with --merge": (f"{SUMMARIZE} {ORDER_IS_DONE} --merge customer", None),
    "counting, and writing every update": (f"{SUMMARIZE} --complete-when 'type = \"shipment\"' --latest state=type "
                                           "--set 'n=COALESCE(_summary.n, 0) + 1'", None),
}
DETECTION = ("ep-source --time t --time-format millis --lateness 0 | ep-filter 't >= 0' | "
             "ep-detect 'a followed by b' --type type --within 1s | ep-sink")


def filters(bench: Bench) -> None:
    bench.shell(f"ep-source {shop_file(bench)} --time ts --lateness 2s > stream; sync stream")
    commands = ["ep-filter \"region = 'EMEA' AND amount > 400\"", *(command for command, _ in FILTERS.values())]
    base, *times = bench.race([f"{command} < stream > /dev/null" for command in commands])
    table(f"The other filters on a saved stream (ep-filter: {base:.2f} s)", ["Tool", "Times as long", "Target"],
          ([name, f"{seconds / base:.1f}", f"{most}: {verdict(seconds <= most * base)}" if most else ""]
           for (name, (_, most)), seconds in zip(FILTERS.items(), times)))


def delays(command: str, count: int) -> list[float]:
    """Milliseconds from writing the events of a match, and one that moves time past it, to reading the answer."""
    found = []
    with subprocess.Popen(["bash", "-c", command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        assert run.stdin and run.stdout
        for i in range(count + 1):
            events = "".join(f'{{"t":{3 * i + n},"type":"{kind}"}}\n' for n, kind in enumerate("abc")).encode()
            time.sleep(0.002)
            start = time.perf_counter()
            run.stdin.write(events)
            if not run.stdout.read(4096):
                raise SystemExit(f"{command} gave no answer")
            found.append(1000 * (time.perf_counter() - start))
        run.stdin.close()
    return found[1:]  # The first includes start-up.


def start_up() -> float:
    start = time.perf_counter()
    no_input = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
    os.waitpid(os.posix_spawnp("ep-filter", ["ep-filter", "a > 1"], os.environ, file_actions=no_input), 0)
    return 1000 * (time.perf_counter() - start)


def latency(_: Bench) -> None:
    percentiles = statistics.quantiles(delays(DETECTION, 2000), n=100)
    floor = statistics.quantiles(delays("cat | cat | cat | cat", 2000), n=100)
    started = statistics.median(start_up() for _ in range(200))
    table("Delay", ["What", "Time", "Target"], [
        ["event to match through four tools, median", f"{percentiles[49]:.2f} ms", ""],
        ["the same, 99th percentile", f"{percentiles[98]:.2f} ms", f"2 ms: {verdict(percentiles[98] < 2)}"],
        ["through four times cat, 99th percentile", f"{floor[98]:.2f} ms", ""],
        ["ep-filter from start to exit, median", f"{started:.1f} ms", f"5 ms: {verdict(started < 5)}"],
    ])
