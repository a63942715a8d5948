"""How the cost of ep-detect grows: with the number of rules, and with what an inequality has to search."""

import random
import re
from collections.abc import Callable, Iterator

from .measure import Bench, table, verdict

TYPES = 100
USERS = 5000
SOURCE = "ep-source {} --time t --time-format millis --lateness 0"


def sequence(first: str, second: str, _: int) -> str:
    return f'pattern = "{first} followed by {second}"'


def realistic(first: str, second: str, n: int) -> str:
    """Few of these rules share a condition."""
    forms = [
        f'pattern = "{first}[port < {30000 + n}] followed by {second}[bytes > {500000 + n}]"',
        f'pattern = ">=3 times {first}[bytes > {100 * n}] followed by {second}"\n'
        f'select = {{ tries = "COUNT({first})", sent = "SUM({first}.bytes)" }}',
        f'pattern = "{first} followed by {second}[host = {first}.host AND bytes > {first}.bytes + {n}]"',
        f'pattern = "{first}[host = \'web-{n % 50}.example.org\' AND port > {n}] then {second}"',
        f'pattern = "{first}[port IN ({n}, {n + 2000}, {n + 4000})] not followed by {second}"',
        f'pattern = "{first}[host LIKE \'web-{n % 47}%\'] with {second}[bytes BETWEEN {n} AND {400 * n}]"',
        f'pattern = ">=4 times {first}[port > {n}]"\nselect = {{ ports = "COUNT(DISTINCT {first}.port)" }}',
    ]
    return forms[n % len(forms)]


def write_rules(bench: Bench, form: Callable[[str, str, int], str], count: int, unused: int = 0) -> str:
    """Each rule is about two types. The last `unused` rules name types that never occur."""
    def lines() -> Iterator[str]:
        yield 'type = "type"\nkey = "user"\nwithin = "1s"'
        for n in range(count + unused):
            prefix = "t" if n < count else "absent"
            first, second = n % TYPES, (n + 1 + n // TYPES) % TYPES
            yield f'[[rule]]\nname = "r{n}"\n{form(f"{prefix}{first}", f"{prefix}{second}", n)}'

    return bench.file(f"rules-{form.__name__}-{count}-{unused}.toml", lines())


def rules(bench: Bench) -> None:
    def rows(form: Callable[[str, str, int], str], name: str) -> Iterator[list[str]]:
        files = [write_rules(bench, form, *case) for case in [(1, 0), (1, 1000), (1000, 0)]]
        one, padded, many, start_up = bench.race([
            *(f"{source} | ep-detect --rules {file} > rules{n}.out" for n, file in enumerate(files)),
            f"ep-detect --rules {files[1]} /dev/null"])
        pattern = form("t0", "t1", 0).split('"')[1]
        alone = bench.shell(f"{source} | ep-detect '{pattern}' --type type --key user --within 1s | ep-sink")
        for n in range(len(files)):
            if bench.shell(f"ep-filter \"rule = 'r0'\" rules{n}.out | ep-transform --drop rule | ep-sink") != alone:
                raise SystemExit(f"the first rule in rules{n}.out does not match as it does alone")
        yield [f"1 {name}", f"{one:.2f} s", "", ""]
        padded -= start_up
        yield [f"that, and 1,000 whose types never occur, less {1000 * start_up:.0f} ms to load them",
               f"{padded:.2f} s", f"{padded / one:.2f}", verdict(padded < 1.05 * one)]
        yield [f"1,000 {name}", f"{many:.2f} s", f"{many / one:.1f}", verdict(many <= 5 * one)]

    dice = random.Random(1)
    events = (f'{{"t":{n},"type":"t{dice.randrange(TYPES)}","user":"u{dice.randrange(USERS)}",'
              f'"host":"web-{n % 50}.example.org","port":{dice.randrange(65536)},"bytes":{dice.randrange(10**6)}}}'
              for n in range(bench.events))
    source = SOURCE.format(bench.file(f"typed-{bench.events}.jsonl", events))
    table(f"Rule files, over {bench.events:,} events of {TYPES} types", ["Rules", "Time", "Times as long", "Goal"],
          [*rows(sequence, "on types alone"), *rows(realistic, "with conditions, counts and selected values")])


def inequalities(bench: Bench) -> None:
    """The window holds every event, and only the very last completes a match."""
    def detect(pattern: str, name: str, value: Callable[[int], int], count: int) -> str:
        last = re.findall(r"(?:->|then) (?:\d+ )?(\w)", pattern)[-1]
        is_absence = "not followed" in pattern
        types = "abc" if is_absence else "ab"

        def events() -> Iterator[str]:
            yield from (f'{{"t":{n},"type":"{types[n % len(types)]}","id":{n // 6 % 3},"v":{value(n)}}}'
                        for n in range(count))
            yield f'{{"t":{count},"type":"{last}","id":0,"v":{2 * 10**9}}}'

        file = bench.file(f"compared-{name}-{types}-{last}-{count}.jsonl", events())
        options = " --at-end fire" if is_absence else ""
        return f"{SOURCE.format(file)} | ep-detect '{pattern}' --type type --within 1d{options} | ep-sink"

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
           row("a -> b[v > a.v] -> c[v > b.v]", "random", lambda n: dice.randrange(10**9)),
           row("a -> b[v > a.v] -> c[-v < b.v]", "rising", lambda n: n),
           row("a with b -> c[v > b.v]", "random", lambda n: dice.randrange(10**9)),
           row("a -> b[id = a.id] -> c[v > b.v]", "random", lambda n: dice.randrange(10**9)),
           row("a -> b[v > a.v] then c", "random", lambda n: dice.randrange(10**9)),
           row("a -> b[v > a.v] not followed by c[v > a.v]", "random", lambda n: dice.randrange(10**9)),
           row("a -> b[v > a.v] not followed by 2 times c", "random", lambda n: dice.randrange(10**9)),
           row("a -> 2 b[v > a.v]", "rising", lambda n: n),
           row("a -> 2 b[v > a.v AND id = a.id]", "rising", lambda n: n),
           row("a -> b[v > a.v] not followed by c[v > b.v]", "rising", lambda n: n),
           row("a -> b[t > a.t AND v - a.v > 1000000000]", "random", lambda n: dice.randrange(10**9)),
           row(">=3 times a -> b[v > 3 * AVG(a.v)]", "even", lambda n: 100 + dice.randrange(100)),
           row(">=9 times a -> b[v > AVG(a.v) + 50 * STDDEV(a.v)]", "even", lambda n: 100 + dice.randrange(100))])
