"""How the cost of ep-detect grows: with the number of rules, and with what an inequality has to search."""

import random
from collections.abc import Callable, Iterator

from .measure import Bench, table, verdict

TYPES = 100
USERS = 5000
SOURCE = "ep-source {} --time t --time-format millis --lateness 0"


def write_rules(bench: Bench, count: int, unused: int = 0) -> str:
    """Each rule is a sequence of two types. The last `unused` rules name types that never occur."""
    def lines() -> Iterator[str]:
        yield 'type = "type"\nkey = "user"\nwithin = "1s"'
        for n in range(count + unused):
            prefix = "t" if n < count else "absent"
            first, second = n % TYPES, (n + 1 + n // TYPES) % TYPES
            yield f'[[rule]]\nname = "r{n}"\npattern = "{prefix}{first} followed by {prefix}{second}"'

    return bench.file(f"rules-{count}-{unused}.toml", lines())


def rules(bench: Bench) -> None:
    dice = random.Random(1)
    events = (f'{{"t":{n},"type":"t{dice.randrange(TYPES)}","user":"u{dice.randrange(USERS)}",'
              f'"host":"web-{n % 50}.example.org","port":{dice.randrange(65536)},"bytes":{dice.randrange(10**6)}}}'
              for n in range(bench.events))
    source = SOURCE.format(bench.file(f"typed-{bench.events}.jsonl", events))
    cases = [(1, 0), (1, 1000), (1000, 0)]
    one, padded, many = bench.race([f"{source} | ep-detect --rules {write_rules(bench, *case)} > rules{n}.out"
                                    for n, case in enumerate(cases)])
    alone = bench.shell(f"{source} | ep-detect 't0 followed by t1' --type type --key user --within 1s | ep-sink")
    for n in range(len(cases)):
        if bench.shell(f"ep-filter \"rule = 'r0'\" rules{n}.out | ep-transform --drop rule | ep-sink") != alone:
            raise SystemExit(f"the first rule in rules{n}.out does not match as it does alone")
    table(f"Rule files, over {bench.events:,} events of {TYPES} types", ["Rules", "Time", "Times as long", "Goal"], [
        ["1", f"{one:.2f} s", "", ""],
        ["1, and 1,000 whose types never occur", f"{padded:.2f} s", f"{padded / one:.2f}", verdict(padded < 1.1 * one)],
        ["1,000", f"{many:.2f} s", f"{many / one:.1f}", verdict(many <= 5 * one)]])


def inequalities(bench: Bench) -> None:
    """The window holds every event, and only the very last completes a match."""
    def detect(pattern: str, name: str, value: Callable[[int], int], count: int) -> str:
        def events() -> Iterator[str]:
            yield from (f'{{"t":{n},"type":"{"ab"[n % 2]}","v":{value(n)}}}' for n in range(count))
            yield f'{{"t":{count},"type":"{pattern.split()[-3][0]}","v":{2 * 10**9}}}'

        file = bench.file(f"inequality-{name}-{count}.jsonl", events())
        return f"{SOURCE.format(file)} | ep-detect '{pattern}' --type type --within 1d | ep-sink"

    def row(pattern: str, name: str, value: Callable[[int], int]) -> list[str]:
        commands = [detect(pattern, name, value, count) for count in (bench.events // 100, bench.events // 10)]
        if any(bench.shell(command).count("\n") != 1 for command in commands):
            raise SystemExit(f"{pattern} should match once")
        few, many = bench.race([f"{command} > /dev/null" for command in commands])
        return [f"`{pattern}`", name, f"{few:.3f} s", f"{many:.3f} s", f"{many / few:.1f}", verdict(many <= 15 * few)]

    dice = random.Random(1)
    table("Inequalities in one context",
          ["Pattern", "Values", f"{bench.events // 100:,} events", "Ten times as many", "Times as long", "At most 15"],
          [row("a -> b[v > a.v]", "falling", lambda n: -n),
           row("a -> b[v > a.v] -> c[v > b.v]", "rising", lambda n: n),
           row("a -> b[v > a.v] -> c[v > b.v]", "random", lambda n: dice.randrange(10**9))])
