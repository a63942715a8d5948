"""Avro in container files and in dumps, written by Apache's own library."""

import base64
import collections
import datetime
import decimal
import io
import json
import random
import struct

import avro.codecs
import avro.datafile
import avro.io
import avro.schema
import pytest
from avro_support import encode, framed, record
from mock_registry import Registry

READ = "ep-source --time '`n` + 1700000000' --drop event_time"
ORDER = record("Order", n="long", note="string")
ORDERS = [{"n": n, "note": f"order {n} " * (n % 7)} for n in range(3000)]
CODECS = ["deflate", "snappy", "zstandard", "bzip2"]
MARKER = b"0123456789abcdef"


def long(number):
    return encode("long", number)


def sized(data):
    return long(len(data)) + data


def container(schema, blocks, codec="null"):
    """`blocks` are pairs of a count and data."""
    metadata = {"avro.schema": json.dumps(schema).encode(), "avro.codec": codec.encode()}
    header = b"Obj\1" + encode({"type": "map", "values": "bytes"}, metadata) + MARKER
    return header + b"".join(long(count) + sized(data) + MARKER for count, data in blocks)


def apache_container(schema, values, codec="null"):
    out = io.BytesIO()
    writer = avro.datafile.DataFileWriter(out, avro.io.DatumWriter(), avro.schema.parse(json.dumps(schema)), codec)
    for value in values:
        writer.append(value)
    writer.flush()
    return out.getvalue()


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


def fixed(size, name, **more):
    return logical("fixed", name, size=size, **more) | {"name": f"Fixed{size}"}


def read_values(sh, schema, bodies, flags="", status=0):
    """The text of each value, which stands in a block of its own."""
    sh.write("in.avro", container(record("R", n="long", v=schema), [(1, long(0) + body) for body in bodies]))
    result = sh(f"{READ} in.avro {flags} | ep-sink", status=status)
    return [line.removeprefix('{"n":0,"v":')[:-1] for line in result.stdout.splitlines()], result.stderr


@pytest.mark.parametrize("codec", ["null", *CODECS])
def test_reads_apaches_containers_from_files_and_pipes(sh, codec):
    sh.write("in.avro", apache_container(ORDER, ORDERS, codec))
    assert sh(f"{READ} in.avro | ep-sink").records == ORDERS
    assert sh(f"cat in.avro in.avro | gzip | {READ} | ep-sink").records == ORDERS * 2


@pytest.mark.parametrize("codec", CODECS)
def test_a_damaged_block_costs_only_its_own_records(sh, codec):
    compress = avro.codecs.get_codec(codec).compress
    blocks = [compress(b"".join(encode(ORDER, order) for order in ORDERS[i:i + 100]))[0] for i in (0, 100, 200)]
    blocks[1] = blocks[1][:-9]
    sh.write("in.avro", container(ORDER, [(100, block) for block in blocks], codec))
    result = sh(f"{READ} in.avro | ep-sink", status=3)
    assert result.records == ORDERS[:100] + ORDERS[200:300]
    assert f"the {codec} data is damaged" in result.stderr and "100 records rejected" in result.stderr


def test_every_record_of_a_damaged_block_is_counted(sh):
    good = encode(ORDER, ORDERS[0])
    sh.write("in.avro", container(ORDER, [(5, good + b"\x80"), (1, good)]))
    result = sh(f"{READ} in.avro --stats", status=3)
    assert [result.stats[name] for name in ("in", "out", "rejected")] == [6, 2, 4]
    assert result.records[-1]["_ep"]["lost"] == 4


@pytest.mark.parametrize(
    "content, message",
    [
        (container(ORDER, [(1, b"\0\0")])[:-3], "cut short"),
        (container(ORDER, [(1, b"\0\0")])[:-1] + b"X", "sync marker"),
        (container(ORDER, []) + long(1) + long(1 << 50), "a block is damaged"),
        (container(ORDER, [], "brotli"), '"brotli" is not supported'),
        (container(record("R", a="Missing"), []), 'unknown type "Missing"'),
    ],
    ids=["cut", "marker", "size", "codec", "schema"],
)
def test_a_broken_container_fails_the_run(sh, content, message):
    sh.write("in.avro", content)
    assert message in sh(f"{READ} in.avro", status=1).stderr


UTC = datetime.timezone.utc
TREE = record(
    "a.Tree",
    kind={"type": "enum", "name": "Kind", "symbols": ["LEAF", "FORK"]},
    children={"type": "array", "items": "Tree"},
    again=["null", "a.Kind"],
)
LEAF = {"kind": "LEAF", "children": [], "again": None}

# A schema, and pairs of a value for Apache's writer (or ready bytes, in a list) and its JSON.
CASES = {
    "integers": ("long", [(-(1 << 63), "-9223372036854775808"), ((1 << 63) - 1, "9223372036854775807")]),
    "float": ("float", [(0.1, "0.1"), (float("nan"), '"NaN"'), (float("-inf"), '"-Infinity"')]),
    "double": ("double", [(19.99, "19.99"), (3.0, "3.0")]),
    "string": ("string", [('a\0"é\n', r'"a\u0000\"é\n"'), ("", '""')]),
    "bytes": ("bytes", [(b"\0\xff\0a", '"AP8AYQ=="')]),
    "union": (["null", "boolean", "string"], [(None, "null"), (True, "true"), ("x", '"x"')]),
    "map": ({"type": "map", "values": "int"}, [({}, "{}"), ({"b": 1, "a": -2}, '{"b":1,"a":-2}')]),
    "sized blocks": ({"type": "array", "items": "int"}, [([b"\3\4\2\4\2\6\0"], "[1,2,3]")]),
    "names": (
        TREE,
        [
            (
                {"kind": "FORK", "children": [LEAF], "again": "LEAF"},
                '{"kind":"FORK","children":[{"kind":"LEAF","children":[],"again":null}],"again":"LEAF"}',
            )
        ],
    ),
    "decimal": (
        logical("bytes", "decimal", precision=40, scale=2),
        [
            (decimal.Decimal(text), text)
            for text in ("12.50", "-0.05", "0.00", "-1.28", "1234567890" * 3 + "12345678.91")
        ],
    ),
    "fixed decimal": (fixed(8, "decimal", precision=9, scale=3), [(decimal.Decimal("-123.456"), "-123.456")]),
    "big decimal": (logical("bytes", "big-decimal"), [([sized(sized(b"\x7b") + long(-2))], "123e2")]),
    "date": (logical("int", "date"), [(datetime.date(1969, 12, 31), '"1969-12-31"')]),
    "time": (
        logical("int", "time-millis"),
        [(datetime.time(19, 11, 41, 123000), '"19:11:41.123"'), ([long(-1)], "-1")],
    ),
    "timestamp": (
        logical("long", "timestamp-micros"),
        [
            (datetime.datetime(2026, 1, 1, 9, 0, 0, 1, UTC), '"2026-01-01T09:00:00.000001Z"'),
            (datetime.datetime(1960, 1, 1, tzinfo=UTC), '"1960-01-01T00:00:00Z"'),
            ([long((1 << 63) - 1)], "9223372036854775807"),
        ],
    ),
    "local timestamp": (logical("long", "local-timestamp-nanos"), [([long(1)], '"1970-01-01T00:00:00.000000001"')]),
    "uuid": (fixed(16, "uuid"), [([bytes(range(16))], '"00010203-0405-0607-0809-0a0b0c0d0e0f"')]),
    "duration": (fixed(12, "duration"), [([struct.pack("<III", 1, 2, 3)], '{"months":1,"days":2,"millis":3}')]),
    "unknown logical type": (logical("string", "date"), [([sized(b"x")], '"x"')]),
}


@pytest.mark.parametrize("name", CASES)
def test_values_as_json(sh, name):
    schema, pairs = CASES[name]
    bodies = [value[0] if isinstance(value, list) else encode(schema, value) for value, _ in pairs]
    assert read_values(sh, schema, bodies)[0] == [text for _, text in pairs]


def test_decimals_of_any_width_are_exact(sh):
    rng = random.Random(1)
    numbers = [rng.getrandbits(8 * size) - (1 << 8 * size - 1) for size in range(1, 60) for _ in range(5)]
    bodies = [sized(number.to_bytes(60, "big", signed=True)) for number in numbers]
    texts, _ = read_values(sh, logical("bytes", "decimal", precision=150, scale=7), bodies)
    assert [decimal.Decimal(text) for text in texts] == [decimal.Decimal(f"{number}e-7") for number in numbers]


@pytest.mark.parametrize(
    "schema, body, message",
    [
        ("string", long(1 << 60), "ends in the middle"),
        ("string", long(-1), "negative"),
        ("string", sized(b"\xff"), "not UTF-8"),
        ("long", b"\xff" * 11, "more than 64 bits"),
        ("int", long(1 << 31), "more than 32 bits"),
        ("boolean", b"\2", "neither 0 nor 1"),
        (["null", "int"], long(2), "no branch 2"),
        ({"type": "array", "items": "null"}, long(1 << 62), "--max-record"),
        (record("Loop", next="Loop"), b"", "--max-depth"),
        ("null", b"x", "left over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_is_rejected_within_bounds(sh, schema, body, message):
    assert message in read_values(sh, schema, [body], "--max-record 1M", status=3)[1]


def test_a_logical_timestamp_is_found_as_event_time(sh):
    schema = record("R", at=["null", logical("long", "timestamp-millis")])
    sh.write("in.avro", apache_container(schema, [{"at": datetime.datetime(2026, 1, 1, 9, 0, 0, 250000, UTC)}]))
    assert sh("ep-source in.avro").times() == ["2026-01-01T09:00:00.250Z"]


def binary_dump(payloads):
    return json.dumps(
        [
            {"topic": "t", "key": None, "value": base64.b64encode(payload).decode(), "partition": 0, "offset": i}
            for i, payload in enumerate(payloads)
        ]
    )


def test_dumps_with_binary_payloads(sh):
    bodies = [encode(ORDER, order) for order in ORDERS[:20]]
    sh.write("order.avsc", json.dumps(ORDER))
    sh.write("plain.json", binary_dump(bodies))
    sh.write("framed.json", binary_dump(framed(7, body) for body in bodies))
    assert sh(f"{READ} plain.json --schema order.avsc | ep-sink").records == ORDERS[:20]
    assert sh(f"{READ} framed.json --schema order.avsc | ep-sink").records == ORDERS[:20]
    assert "--registry" in sh(f"{READ} framed.json", status=2).stderr
    with Registry() as registry:
        registry.add("/schemas/ids/7", ORDER)
        assert sh(f"{READ} framed.json --registry {registry.url} | ep-sink").records == ORDERS[:20]


@pytest.mark.parametrize("run", ["{}", "ep-run --threads 3 '{}'"])
def test_a_schema_file_stands_for_one_id(sh, run):
    first, swapped = record("R", n="long", cents="long"), record("R", cents="long", n="long")
    value = {"n": 2, "cents": 50}
    sh.write("r.avsc", json.dumps(first))
    sh.write("dump", binary_dump([b'{"n":2,"cents":50}'] * 3000 + [framed(1, encode(first, value))] * 3000 +
                                 [framed(2, encode(swapped, value))] * 3000))
    result = sh(run.format("ep-source dump --schema r.avsc | ep-sink"), status=3)
    assert result.records == [value] * 6000 and "the schemas 1 and 2" in result.stderr
    assert len(sh("ep-source dump --schema r.avsc --format avro-registry | ep-sink", status=3).records) == 6000


def test_a_registered_message_is_not_read_as_the_plain_fields_of_a_schema_file(sh):
    sh.write("r.avsc", json.dumps(record("R", **dict.fromkeys("abcd", ["null", "int"]), e="int", f="string")))
    with Registry() as registry:
        registry.add("/schemas/ids/40", record("Other", x="string"))
        sh.write("dump", binary_dump([framed(40, encode("string", "hi"))]))
        assert "--format" in sh(f"ep-source dump --schema r.avsc --registry {registry.url}", status=2).stderr


@pytest.mark.parametrize("run", ["{}", "ep-run --threads 3 '{}'"])
def test_the_name_of_a_record_can_be_the_type(sh, run):
    created = record("shop.Created", id="int", by=record("User", nick="string"))
    cancelled = record("shop.Cancelled", id="int")
    bodies = [encode(created, {"id": 1, "by": {"nick": "ann"}}), encode(cancelled, {"id": 1})]
    sh.write("union.avro", container([created, cancelled], [(2, long(0) + bodies[0] + long(1) + bodies[1])] * 900))
    sh.write("dump", binary_dump([framed(1, bodies[0]), framed(2, bodies[1]), b'{"id":1}', b'{"type":"own"}']))
    with Registry() as registry:
        registry.add("/schemas/ids/1", created)
        registry.add("/schemas/ids/2", cancelled)
        result = sh(run.format(f"ep-source dump union.avro --registry {registry.url} --type-as type | ep-sink"))
    types = collections.Counter(one["type"] for one in result.records)
    assert types == {"Created": 901, "Cancelled": 901, None: 1, "own": 1}


@pytest.mark.parametrize("before", ["\ufeff", '/* "A" licence,\n * NaN */\n', "// NaN\r\n"])
def test_a_schema_may_be_written_as_avros_libraries_take_it(sh, before):
    fields = [{"name": name, "type": "float", "default": float(default), "doc": 'say "http://x" /*'}
              for name, default in [("NaN", "nan"), ("Infinity", "-inf")]]
    sh.write("r.avsc", before + json.dumps({"type": "record", "name": "R", "fields": fields}))
    sh.write("dump", binary_dump([struct.pack("<ff", 1.5, 2.5)]))
    assert sh("ep-source dump --schema r.avsc | ep-sink").records == [{"NaN": 1.5, "Infinity": 2.5}]


def test_the_books_that_spark_keeps_beside_its_parts_are_no_events(sh):
    sh("mkdir -p out/_temporary")
    for name in "part-0.avro", "_part-1.avro", "_temporary/part-2.avro":
        sh.write(f"out/{name}", apache_container(ORDER, ORDERS[:1]))
    sh.write("out/_committed_12", [{"added": ["part-0.avro"]}])
    assert sh("ep-source out | ep-sink").records == ORDERS[:1] * 2


def test_a_date_does_not_stand_in_for_a_timestamp_that_is_null_at_first(sh):
    schema = record("R", ts=["null", logical("long", "timestamp-millis")], born=logical("int", "date"))
    sh.write("in.avro", apache_container(schema, [{"ts": None, "born": datetime.date(1983, 9, 10)}]))
    assert "ts: null" in sh("ep-source in.avro", status=2).stderr


def test_a_prefix_is_not_read_as_fields(sh):
    schema = record("R", a="string", b="string", c="string", d="string", e="string")
    values = [dict(zip("abcde", ["x" * size, "b", "c", "d", "e"])) for size in range(40)]
    sh.write("r.avsc", json.dumps(schema))
    sh.write("dump", binary_dump(framed(50, encode(schema, value)) for value in values))
    assert sh("ep-source dump --schema r.avsc --format avro-registry | ep-sink").records == values
    detected = sh("ep-source dump --schema r.avsc | ep-sink", status=3)
    assert detected.records == values[:16] + values[17:] and "--format avro-registry" in detected.stderr


def test_plain_avro_that_starts_with_zeros_keeps_them(sh):
    schema = record("R", level="int", code="int", text="string")
    values = [{"level": 0, "code": 0, "text": "host in request later"}]
    sh.write("r.avsc", json.dumps(schema))
    sh.write("dump", binary_dump(encode(schema, value) for value in values))
    assert sh("ep-source dump --schema r.avsc | ep-sink").records == values


def test_a_record_that_ends_in_json_is_not_taken_for_framed_json(sh):
    schema = record("R", kind="int", id="long", data="string")
    values = [{"kind": 0, "id": 10**digits, "data": '{"x":1}'} for digits in range(9)]
    sh.write("r.avsc", json.dumps(schema))
    sh.write("dump", binary_dump([*(encode(schema, value) for value in values), framed(3, b'{"x":1}')]))
    assert sh("ep-source dump --schema r.avsc | ep-sink").records == [*values, {"x": 1}]


def test_a_record_past_a_limit_costs_no_other(sh):
    orders = [{"n": n, "note": "x" * (500 if n == 1 else 1)} for n in range(5)]
    sh.write("in.avro", apache_container(ORDER, orders))
    result = sh(f"{READ} in.avro --max-record 200 --errors errors | ep-sink", status=None)
    assert result.records == orders[:1] + orders[2:] and b"--max-record" in sh.read("errors")


def test_bytes_that_a_dump_has_replaced_are_not_read_as_other_values(sh):
    def as_rpk_writes(payload, key=b"k"):
        return {"topic": "t", "key": key.decode(errors="replace"), "value": payload.decode(errors="replace"),
                "timestamp": 1767258000000, "partition": 0, "offset": 0}

    schema = record("R", n="long")
    sh.write("r.avsc", json.dumps(schema))
    sh.write("dump", [
        as_rpk_writes(framed(1, encode(schema, {"n": 5}))),
        as_rpk_writes(framed(1, encode(schema, {"n": 100}))),
        as_rpk_writes(encode(schema, {"n": 100})),
        as_rpk_writes(b'{"n":6}', key=(200).to_bytes(4, "big")),
        as_rpk_writes('{"n":7,"text":"\ufffd"}'.encode()),
    ])
    result = sh("ep-source dump --schema r.avsc --key-as k --keep n | ep-sink", status=3)
    assert [event["n"] for event in result.records] == [5, 7] and result.stderr.count("U+FFFD") == 3


def single_object(schema, value):
    canonical = avro.schema.parse(json.dumps(schema)).canonical_form.encode()
    table = list(range(256))
    for _ in range(8):
        table = [entry >> 1 ^ 0xC15D213AA4D7A795 * (entry & 1) for entry in table]
    fingerprint = 0xC15D213AA4D7A795
    for byte in canonical:
        fingerprint = fingerprint >> 8 ^ table[(fingerprint ^ byte) & 0xFF]
    return b"\xc3\1" + fingerprint.to_bytes(8, "little") + encode(schema, value)


def test_single_objects_are_read_with_the_schema_that_has_their_fingerprint(sh):
    assert single_object("int", 0)[2:10] == (8247732601305521295).to_bytes(8, "little")  # From Apache's test data.
    ids = {"type": "map", "values": {"type": "fixed", "name": "Id", "size": 1}}
    schema = record("shop.R", n="long", tree=TREE, ids=ids)
    value = {"n": 1, "tree": LEAF, "ids": {}}
    sh.write("r.avsc", json.dumps(schema | {"doc": "not in the fingerprint"}, indent=2))
    sh.write("dump", binary_dump([single_object(schema, value), single_object(ORDER, ORDERS[0])]))
    result = sh(f"{READ} dump --schema r.avsc | ep-sink", status=3)
    assert result.records == [value] and "another schema" in result.stderr
    assert "--schema" in sh(f"{READ} dump", status=2).stderr


@pytest.mark.parametrize(
    "schema, message",
    [
        ("{", "invalid JSON"),
        ('{"type":"record","name":"R"}', '"fields" is missing'),
        ('["null",["int"]]', "a union holds a union"),
        (json.dumps(record("R", a=record("R"))), "defined twice"),
    ],
)
def test_an_invalid_schema_is_wrong_usage(sh, schema, message):
    sh.write("bad.avsc", schema)
    assert message in sh("ep-source --schema bad.avsc", status=2).stderr
