"""How time and memory grow: with the input, with what a window holds, and with checkpoints."""

from collections.abc import Iterator

from .jobs import JOBS, ep_command, shop_file
from .measure import Bench, table, verdict

# For each pattern, the types of a stream that fills the window and never matches.
CROWDED = {
    "a followed by b": "a",
    "3 a followed by 2 times a not followed by b": "a",
    "a not followed by b followed by c followed by d": "ac",
    "a as x followed by c[v = x.v]": "ac",
}


def tenfold(bench: Bench, file: str) -> str:
    """The same events in ten successive days, with new ids."""
    def days() -> Iterator[str]:
        for day in range(1, 11):
            with open(bench.folder / file, encoding="utf-8") as lines:
                for line in lines:
                    yield line[:-1].replace("-01T", f"-{day:02}T", 1).replace('"id":"o-0', f'"id":"o-{day - 1}', 1)

    return bench.file(f"tenfold-{file}", days())


def scaling(bench: Bench) -> None:
    def rows() -> Iterator[list[str]]:
        for job in JOBS:
            commands = [ep_command(job, file).replace("ep.out", "/dev/null") for file in (small, large)]
            once, ten_times = bench.race(commands)
            yield [job.name, f"{ten_times / once:.1f}", *(f"{bench.peak_mib(c):.0f} MiB" for c in commands)]

    small = shop_file(bench)
    large = tenfold(bench, small)
    table("Ten times the input", ["Job", "Times as long", "Memory before", "Memory after"], rows())


def checkpoints(bench: Bench) -> None:
    def row(file: str, every: str) -> list[str]:
        plain = JOBS[2].ep.replace("FILE", file) + " -o ep.out"
        saving = "rm -rf state; export EP_CHECKPOINT=state; " + plain.replace(" |", f" --checkpoint-every {every} |", 1)
        without, saved = bench.race([plain, saving])
        return [every, f"{without:.1f} s", f"{saved:.1f} s", f"{saved / without - 1:+.1%}"]

    small = shop_file(bench)
    table("Checkpoints, in the absence job", ["Every", "Without", "With", "Cost"],
          (row(file, every) for file, every in [(tenfold(bench, small), "1s"), (small, "20ms")]))


def cost(bench: Bench) -> None:
    def detect(pattern: str, types: str, count: int, flags: str) -> str:
        events = (f'{{"t":{i},"type":"{types[i % len(types)]}","v":{i}}}' for i in range(count))
        file = bench.file(f"crowd-{types}-{count}.jsonl", events)
        return (f"ep-source {file} --time t --time-format millis --lateness 0 | "
                f"ep-detect '{pattern}' --type type {flags} > /dev/null")

    def row(pattern: str, types: str) -> list[str]:
        few, many = bench.race([detect(pattern, types, count, "--within 1d") for count in (100_000, 1_000_000)])
        return [f"`{pattern}`", f"{few:.3f} s", f"{many:.3f} s", f"{many / few:.1f}", verdict(many <= 15 * few)]

    table("One context, and a window that holds every event",
          ["Pattern", "100,000 events", "1,000,000", "Times as long", "At most 15"],
          (row(*case) for case in CROWDED.items()))
    table("A new key in every event, 50,000 of them in the window", ["Events", "Peak memory"],
          ([f"{count:,}", f"{bench.peak_mib(detect('a followed by b', 'a', count, '--key v --within 50s')):.0f} MiB"]
           for count in (100_000, 1_000_000, 4_000_000)))
