"""Reading CSV beside DuckDB, and reading an access log."""

import json
import random
import time
from collections.abc import Iterator

from .measure import Bench, table, verdict
from .shop import NAMES, REGIONS, START

AGENTS = [f"Mozilla/5.0 (X11; Linux x86_64; rv:{version}.0) Gecko/20100101 Firefox/{version}.0"
          for version in range(120, 140)]


def csv_lines(count: int) -> Iterator[str]:
    rng = random.Random(3)
    yield "id,ts,customer,region,sku,quantity,amount,note"
    for n in range(count):
        if n % 100 == 0:
            second = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(START + n // 100))
        note = rng.choice(["", "", "gift", '"leave at the door, please"'])
        yield (f"o-{n:09},{second}.{n % 100:02}0,{rng.choice(NAMES)},{rng.choice(REGIONS)},"
               f"SKU-{rng.randrange(99999):05},{rng.randrange(1, 9)},{rng.randrange(100, 50000) / 100},{note}")


def access_lines(count: int) -> Iterator[str]:
    rng = random.Random(4)
    for n in range(count):
        if n % 100 == 0:
            second = time.strftime("%d/%b/%Y:%H:%M:%S +0000", time.gmtime(START + n // 100))
        yield (f'192.0.2.{rng.randrange(250)} - - [{second}] "GET /products/{rng.randrange(99999)}/reviews?page='
               f'{rng.randrange(9)} HTTP/1.1" {500 if n % 50 == 0 else 200} {rng.randrange(90000)} '
               f'"https://shop.example/search?q={rng.getrandbits(40):x}" "{rng.choice(AGENTS)}"')


def ids(bench: Bench, name: str) -> list[str]:
    with open(bench.folder / name, encoding="utf-8") as lines:
        return sorted(json.loads(line)["id"] for line in lines)


def csv(bench: Bench) -> None:
    file = bench.file(f"orders-{bench.events}.csv", csv_lines(bench.events))
    condition = "region = 'EMEA' AND amount > 400"
    (bench.folder / "job.sql").write_text(f"""
        SET preserve_insertion_order = false;
        COPY (FROM read_csv('{file}') WHERE {condition}) TO '/dev/stdout' (FORMAT json, USE_TMP_FILE false);""")

    def row(name: str, flags: str) -> list[str]:
        command = f'ep-source {file} --time ts {flags} | ep-filter "{condition}" | ep-sink > ep.out'
        ours, theirs = bench.race([command, "duckdb -bail < job.sql > duckdb.out"])
        if ids(bench, "ep.out") != ids(bench, "duckdb.out"):
            raise SystemExit(f"{name}: ep.out and duckdb.out in {bench.folder} disagree")
        return [name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.2f}", f"{bench.peak_mib(command):.0f} MiB",
                f"1.0: {verdict(theirs >= ours)}"]

    table(f"Filtering {bench.events:,} rows of CSV",
          ["Watermarks", "ep", "DuckDB", "Times DuckDB's speed", "Peak memory", "Target"],
          [row("exact", ""), row("--lateness 2s", "--lateness 2s")])


def access_log(bench: Bench) -> None:
    file = bench.file(f"access-{bench.events}.log", access_lines(bench.events))
    megabytes = (bench.folder / file).stat().st_size / 1e6
    errors = int(bench.shell(f"ep-source {file} | ep-filter 'status = 500' | ep-sink | wc -l"))
    if errors != len(range(0, bench.events, 50)):
        raise SystemExit(f"{file} in {bench.folder} gave {errors} events with status 500")

    def row(name: str, flags: str) -> list[str]:
        one_core = "taskset -c $(taskset -pc $$ | grep -o ': [0-9]*' | cut -c3-)"
        speed = megabytes / bench.race([f"{one_core} ep-source {file} {flags} > /dev/null"])[0]
        return [name, f"{speed:.0f}", f"300: {verdict(speed >= 300)}"]

    table(f"Reading an access log of {megabytes:.0f} MB on one core", ["Watermarks", "MB/s", "Target"],
          [row("exact", ""), row("--lateness 2s", "--lateness 2s")])
