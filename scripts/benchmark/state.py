"""A large state: its memory, what checkpoints cost it, and how closely --max-state holds."""

import subprocess
import time

from .measure import Bench, table, verdict

ABSENCE = "ep-detect 'order not followed by shipment' --type type --key id --within 1h"
FRESH = "rm -rf state; export EP_CHECKPOINT=state; "


def open_orders(bench: Bench, keys: int) -> str:
    """Ten thousand orders a second, none of which is due before the file ends."""
    return bench.file(f"open-{keys}.jsonl",
                      (f'{{"t":{1767258000000 + i // 10},"type":"order","id":"o-{i:09}"}}' for i in range(keys)))


def longest_wait(bench: Bench, command: str) -> float:
    """The longest time between two blocks of output, from the first watermark to the last."""
    with subprocess.Popen(["bash", "-c", command], cwd=bench.folder, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, bufsize=0) as run:
        assert run.stdout
        times = []
        while block := run.stdout.read(65536):
            if b'"watermark"' in block:
                times.append(time.perf_counter())
    if run.returncode != 0:
        raise SystemExit(f"{command} failed")
    return max(later - earlier for earlier, later in zip(times, times[1:]))


def large_state(bench: Bench) -> None:
    keys = bench.events * 5 // 2
    source = f"ep-source {open_orders(bench, keys)} --time t --lateness 0"
    # Paced, so that checkpoints come every second with all the keys open. Each watermark stands for a result.
    pipeline = f"{source} --speed {keys // 100_000} | {ABSENCE}"
    watched = f"{pipeline} | tee /dev/fd/3 | ep-sink"
    per_key = bench.peak_mib(f"{FRESH}{pipeline} | ep-sink") * 2**20 / keys
    waits = [longest_wait(bench, f"exec 3>&1; {start}{watched}") for start in ("", FRESH)]
    table(f"{keys:,} open keys, in the absence job", ["What", "Measured", "Target"], [
        ["peak memory for each key, with checkpoints", f"{per_key:.0f} bytes", f"160: {verdict(per_key <= 160)}"],
        ["longest pause without checkpoints: settling every key at the end", f"{waits[0]:.2f} s", ""],
        ["longest pause with one every second", f"{waits[1]:.2f} s", f"0.3 s: {verdict(waits[1] <= 0.3)}"],
    ])

    def row(name: str, tool: str) -> list[str]:
        limit = keys // 25_000
        peak = bench.peak_mib(f"{source} | {{ {tool} --max-state {limit}MiB; test $? = 1; }} > /dev/null")
        return [name, f"{limit} MiB", f"{peak:.0f} MiB", verdict(peak <= 1.25 * limit)]

    table("Peak memory when --max-state is reached", ["Tool", "Limit", "Peak", "Within 25%"], [
        row("ep-detect", ABSENCE),
        row("ep-summarize", "ep-summarize --key id --complete-when FALSE --set type=type --emit final"),
        row("ep-throttle", "ep-throttle --rate 1 --per 1h --dimensions id"),
        row("ep-aggregate", "ep-aggregate --tumble 1d --key id 'n=COUNT(*)'"),
    ])
