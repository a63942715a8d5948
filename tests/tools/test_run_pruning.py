"""Under ep-run, a source leaves out what no later stage uses. That must never show in a result."""

import json
import random
import shlex

import pytest
from records import EPOCH_MS

# Pruning begins once the stages have answered, which is within the few blocks that a channel holds.
COUNT = 12_000
SOURCE = "ep-source in --time t"
JOIN = "ep-join a b --type type --key k --after 40ms"
DETECT = "ep-detect 'a -> b[v > a.v]' --type type --key k --within 1s"


def odd_line(rng, n):
    members = [("t", EPOCH_MS + n), ("pad", "x" * 700), ("type", rng.choice("ab")), ("k", rng.randrange(50)),
               ("v", rng.randrange(9)), ("v", 9), ("x", "old"), ("rank", 0), ("w", "é\n"), ("_ep", 1),
               rng.choice([("u", {"id": n % 5, "name": "n"}), ("u.id", n % 7), ("u", 3)])]
    members = members[:4] + [member for member in members[4:] if rng.random() < (0.1 if member[0] == "_ep" else 0.6)]
    rng.shuffle(members)
    colon = rng.choice([":", ": ", " : "])
    line = "{" + ", ".join(json.dumps(name) + colon + json.dumps(value) for name, value in members) + "}\n"
    return line.replace('"v"', '"\\u0076"') if n % 11 == 0 else line


def write_input(sh):
    rng = random.Random(1)
    sh.write("in", "".join(odd_line(rng, n) for n in range(COUNT)))


def members_used(sh, pipeline):
    first = sh(f"ep-run --explain {shlex.quote(pipeline)}").stdout.splitlines()[0]
    return first.partition("later stages use ")[2].removeprefix("only ") or None


@pytest.mark.parametrize("stages, used", [
    ("ep-aggregate --tumble 100ms 'n=COUNT(*)'", "no property"),
    ("ep-filter 'v > 2' | ep-aggregate --tumble 1s --key u.id 'n=SUM(k)'", "k, u, u.id, v"),
    ("ep-transform x=v --keep x --keep w --keep k", "k, v, w, x"),
    ("ep-transform --rename w=z --drop v | ep-transform --keep z --keep v --keep k", "k, v, w, z"),
    ("ep-transform --keep u.id --keep v", "u, u.id, v"),
    ("ep-filter 'u.name IS NOT NULL' | ep-transform --root u", "u, u.name"),
    ("ep-aggregate --rolling 1s --key k 'x=COUNT(*)' | ep-transform --keep x --keep v", "k, v, x"),
    ("ep-top 2 --by k --tumble 50ms | ep-transform --keep rank --keep w", "k, rank, w, windowEnd, windowStart"),
    ("ep-dedupe --key k --within 9ms | ep-transform --only w=w", "k, w"),
    (f"{JOIN} --kind full | ep-transform --keep a.v --keep b.u.id", "k, type, u, u.id, v"),
    (f"{DETECT} --select w=a.w", "k, type, v, w"),
    ("ep-filter 'v > 2'", None),
    ("ep-filter 'v > 2' --else side | ep-transform --keep v", None),
    ("ep-transform --only 'y=1 / CAST(v AS INT)' --errors side", None),
    ("ep-transform u.id=1 --keep v", None),
    ("ep-dedupe | ep-transform --keep v", None),
    (f"{JOIN} | ep-transform --keep a --keep b.v", None),
    (f"{JOIN} | ep-transform --only x=a._ep", None),
    (f"{JOIN} | ep-transform --keep a.v --max-record 1600", None),
    (f"{DETECT} --events", None)])
def test_the_output_is_that_of_the_shell(sh, stages, used):
    write_input(sh)
    pipeline = f"{SOURCE} | {stages} | ep-sink"
    assert members_used(sh, pipeline) == used
    expected = sh(pipeline, status=None)
    assert expected.status in (0, 3) and expected.raw.count(b"\n") > 50
    for threads in (1, 2):
        assert sh(f"ep-run --threads {threads} {shlex.quote(pipeline)}", status=expected.status).raw == expected.raw


def test_a_stage_holds_only_what_is_used_unless_a_checkpoint_may_outlive_the_later_stages(sh):
    write_input(sh)
    holding = shlex.quote(f"{SOURCE} | ep-join a b --type type --key k --after 1h --where 'a.t > b.t' "
                          "--max-state 7M | ep-aggregate 'n=COUNT(*)'")
    sh(f"ep-run --threads 1 {holding}")
    assert "--max-state" in sh(f"ep-run --threads 1 --checkpoint saved {holding}", status=1).stderr


def test_a_misspelt_name_gets_its_suggestion_however_late_the_stage_gets_an_event(sh):
    sh.write("in", [{"n": n, "amount": 1, "pad": "x" * 700} for n in range(COUNT)])
    pipeline = f"ep-source in | ep-filter 'n = {COUNT - 1}' | ep-transform --only x=amuont | ep-sink"
    assert "did you mean amount?" in sh(f"ep-run --threads 1 {shlex.quote(pipeline)}").stderr
