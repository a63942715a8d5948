"""The second input: the shop's events grown to about 4 KB, deeply nested, with their keys in varying order."""

import json
import random
from collections.abc import Iterator

from . import shop

WORDS = ["gateway", "réseau", 'say "hi"', "line\nbreak", "倉庫", "{not: json}", "C:\\temp", "retry after a timeout"]
# Names that the jobs read, to be passed over where they are nested.
NAMES = ["id", "type", "status", "ts", "amount", "region", "host", "trace", "attributes", "labels", "x", "detail"]


def tree(rng: random.Random, depth: int) -> object:
    if depth == 0:
        return rng.choice([rng.choice(WORDS), rng.randrange(10**6), round(rng.random(), 4), True, None])
    children = [tree(rng, depth - 1)] + [tree(rng, rng.randrange(min(depth, 2))) for _ in range(rng.randrange(3))]
    return children if rng.random() < 0.3 else dict(zip(rng.sample(NAMES, len(children)), children))


def member(name: str, value: object) -> str:
    return json.dumps({name: value}, ensure_ascii=False, separators=(",", ":"))[1:-1]


def lines(count: int) -> Iterator[str]:
    rng = random.Random(2)
    extras = [[member(f"extra_{i}", tree(rng, i % 9)) for _ in range(50)] for i in range(30)]
    for line in shop.lines(count):
        members = [member(*item) for item in json.loads(line).items()] + [rng.choice(pool) for pool in extras]
        rng.shuffle(members)
        yield "{" + ",".join(members) + "}"
