"""Protobuf, as protoc and Confluent's serialisers write it."""

import random
import subprocess
from pathlib import Path

import pytest
from avro_support import framed, record
from conftest import BIN, ROOT
from kafka_support import read_messages, source  # noqa: F401
from mock_cluster import Message
from mock_registry import Registry

MONEY = 'syntax = "proto3"; package common; message Money { int64 cents = 1; }'
SHOP = """
syntax = "proto3";
package shop;
import "common/money.proto";
import "google/protobuf/timestamp.proto";
message Order {
  map<string, string> tags = 4;
  message Line { string sku = 1; }
  int64 order_id = 1;
  google.protobuf.Timestamp at = 2;
  common.Money total = 3;
}
message Shipment { string carrier = 1; }
"""
ORDER = "order_id: 9007199254740993 at { seconds: 1767258000 nanos: 250000000 } total { cents: 1250 }"
ORDER_JSON = {"tags": {}, "order_id": 9007199254740993, "at": "2026-01-01T09:00:00.250Z", "total": {"cents": 1250}}
DECIMAL = """syntax = "proto3"; package confluent.type;
             message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"""
DATE = 'syntax = "proto3"; package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }'


def write(sh, files):
    for name, text in files.items():
        (sh.folder / name).parent.mkdir(parents=True, exist_ok=True)
        sh.write(name, text)


def encode(sh, file, message, text):
    command = ["protoc", "-I.", "-I/usr/include", f"--encode={message}", file]
    return subprocess.run(command, cwd=sh.folder, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout


@pytest.fixture
def shop(sh):
    write(sh, {"common/money.proto": MONEY, "shop/v1/shop.proto": SHOP})
    sh("protoc -I. -I/usr/include --include_imports -o shop.desc shop/v1/shop.proto")
    return lambda message, text: encode(sh, "shop/v1/shop.proto", f"shop.{message}", text)


def test_a_proto_file_or_a_descriptor_set_is_the_schema(sh, lone_broker, read, shop):
    assert read("--schema shop/v1/shop.proto --message Order", shop("Order", ORDER)).records == [ORDER_JSON]
    sh("protoc -I. -I/usr/include -o bare.pb shop/v1/shop.proto && mkdir far && mv shop.desc far")
    sh.write("shop/v1/windows.proto", "\ufeff" + SHOP.replace("\n", "\r\n"))
    for flags in "far/shop.desc --format protobuf", "bare.pb", "shop/v1/windows.proto":
        assert read(f"--message shop.Order --schema {flags}").records == [ORDER_JSON]
    assert "--schema" in read("", status=3).stderr
    assert "shop.Order, shop.Order.Line, shop.Shipment" in read("--schema bare.pb", status=2).stderr
    report = sh(f"{source(lone_broker)} --schema bare.pb --message Order --describe").stdout
    assert "protobuf" in report and "--message Order" in report


def test_timestamps_are_event_time_and_long_integers_stay_exact(sh, lone_broker, shop):
    lone_broker.produce("t", [Message(shop("Order", ORDER)), Message(shop("Order", ORDER.replace("993", "992")))])
    result = sh(f"{source(lone_broker)} --to end --schema shop.desc --message Order --time at |"
                " ep-filter 'order_id = 9007199254740993'")
    assert result.times() == ["2026-01-01T09:00:00.250Z"]


def test_a_dump_is_read_as_its_topic_is(sh, lone_broker, shop):
    lone_broker.produce("t", [Message(shop("Order", ORDER))])
    sh(f"kcat -C -b {lone_broker.brokers} -t t -e -q -J > dump.json")
    assert sh("ep-source dump.json --schema shop.desc --message Order --time at").events == [ORDER_JSON]


# A declaration, a value in protoc's text format, and its JSON.
VALUES = [
    ("int64 v", "v: -9223372036854775808", "-9223372036854775808"),
    ("uint64 v", "v: 18446744073709551615", "18446744073709551615"),
    ("sint32 v", "v: -7", "-7"),
    ("fixed32 v", "v: 4294967295", "4294967295"),
    ("int32 v", "", "0"),
    ("optional int32 v", "", "null"),
    ("optional int32 v", "v: 0", "0"),
    ("float v", "v: 0.1", "0.1"),
    ("double v", "v: -inf", '"-Infinity"'),
    ("bool v", "", "false"),
    ("string v", r'v: "é\n\0\""', r'"é\n\u0000\""'),
    ("bytes v", r'v: "\377\376"', '"//4="'),
    ("Colour v", "v: GREEN", '"GREEN"'),
    ("Colour v", "v: 7", "7"),
    ("Colour v", "", '"RED"'),
    ("Inner v", "", "null"),
    ("repeated Inner v", "v { b: 0 } v {}", '[{"b":0},{}]'),
    ("repeated sint64 v", "v: [1, -2]", "[1,-2]"),
    ("map<int64, Colour> v", "v { key: 2 } v { key: 1 } v { key: 2 value: GREEN }", '{"1":"RED","2":"GREEN"}'),
    ("map<string, Inner> v", r'v { key: "\"" }', r'{"\"":{}}'),
    ("google.protobuf.Timestamp v", "v { seconds: -1 nanos: 1 }", '"1969-12-31T23:59:59.000000001Z"'),
    ("google.protobuf.Timestamp v", "v { seconds: 999999999999 }", '{"seconds":999999999999,"nanos":0}'),
    ("google.protobuf.Duration v", "v { seconds: 100 }", "100"),
    ("google.protobuf.Duration v", "v { nanos: -500000000 }", "-0.5"),
    ("google.protobuf.Int64Value v", "v {}", "0"),
    ("google.protobuf.Struct v", 'v { fields { key: "a" value { list_value { values { null_value: 0 } '
                                 "values { number_value: 1.5 } } } } }", '{"a":[null,1.5]}'),
    ("google.protobuf.Any v", "v { [type.googleapis.com/Inner] { a: 1 } }",
     '{"@type":"type.googleapis.com/Inner","a":1}'),
    ("google.protobuf.Any v", 'v { type_url: "x/Other" value: "a" }', '{"@type":"x/Other","value":"YQ=="}'),
    ("google.type.Date v", "v { year: 2026 month: 2 day: 3 }", '"2026-02-03"'),
    ("google.type.Date v", "v { month: 2 day: 29 }", '{"year":0,"month":2,"day":29}'),
    ("confluent.type.Decimal v", r'v { value: "\004\342" scale: 2 }', "12.50"),
]


@pytest.fixture
def everything(sh):
    """Writes all.proto, whose message All has a field for each of VALUES, and returns such a message."""
    standard = {"google/type/date.proto": DATE, "confluent/type/decimal.proto": DECIMAL}
    well_known = "any", "duration", "struct", "timestamp", "wrappers"
    imports = [*standard, *(f"google/protobuf/{name}.proto" for name in well_known)]
    write(sh, standard | {"all.proto": (
        'syntax = "proto3";' + "".join(f'import "{name}";' for name in imports)
        + "enum Colour { RED = 0; GREEN = 1; } message Inner { oneof kind { int32 a = 1; int32 b = 2; } }"
        + "".join(f"message M{i} {{ {declared} = 1; }}" for i, (declared, _, _) in enumerate(VALUES))
        + "message All {" + "".join(f"M{i} m{i} = {i + 1};" for i in range(len(VALUES))) + "}")})
    encoded = encode(sh, "all.proto", "All", " ".join(f"m{i} {{ {text} }}" for i, (_, text, _) in enumerate(VALUES)))
    sh("rm -r google confluent")
    return encoded


def test_every_type_has_its_json(read, everything):
    members = (f'"m{i}":{{"v":{expected}}}' for i, (_, _, expected) in enumerate(VALUES))
    assert read("--schema all.proto --message All", everything).stdout == "{" + ",".join(members) + "}\n"


def test_damaged_messages_are_read_or_rejected(sh, lone_broker, everything):
    generator, damaged = random.Random(1), []
    for _ in range(500):
        changed = bytearray(everything)
        changed[generator.randrange(len(changed))] = generator.randrange(256)
        damaged.append(Message(bytes(changed)))
    lone_broker.produce("t", damaged)
    result = sh(f"{source(lone_broker)} --to end --schema all.proto --message All --errors bad.jsonl", status=None)
    assert result.events and len(result.events) + len(sh.records("bad.jsonl")) == 500
    assert "libprotobuf" not in result.stderr


def test_proto2_has_defaults_required_fields_groups_and_closed_enums(sh, read):
    text = """message M { required int32 id = 1; optional int32 n = 2 [default = 5]; optional E e = 3;
                          optional group G = 4 { optional string s = 5; } enum E { A = 1; %s } }"""
    write(sh, {"old.proto": text % "", "new.proto": 'syntax = "proto2";' + text % "B = 2;"})
    result = read("--schema old.proto", encode(sh, "new.proto", "M", 'id: 1 e: B G { s: "x" }'), b"\x10\1", status=3)
    assert result.records == [{"id": 1, "n": 5, "e": 2, "g": {"s": "x"}}] and "M.id is required" in result.stderr


def test_new_values_of_a_closed_enum_keep_their_places(sh, read):
    text = """syntax = "proto2"; enum E { A = 0; B = 1; %s }
              message M { repeated E list = 1; repeated E packed = 2 [packed = true]; map<string, E> named = 3;
                          optional E usual = 4 [default = B]; optional int32 n = 5 [json_name = "E"]; }"""
    write(sh, {"old.proto": text % "", "new.proto": text % "N = 2;"})
    message = encode(sh, "new.proto", "M", 'list: [B, N, A] packed: [N, A] named { key: "x" value: N } n: 1')
    assert read("--schema old.proto", message).records == [
        {"list": ["B", 2, "A"], "packed": [2, "A"], "named": {"x": 2}, "usual": "B", "n": 1}]


def test_a_set_of_unrelated_files_does_not_say_which_type_is_meant(sh, read):
    write(sh, {f"{name}.proto": f'syntax = "proto3"; message {name} {{ int32 of_{name} = 1; }}' for name in "AB"})
    sh("protoc -o set.pb A.proto B.proto")
    assert "--message" in read("--schema set.pb", b"\x08\1", status=2).stderr
    assert read("--schema set.pb --message A").records == [{"of_A": 1}]


def test_new_fields_are_skipped_but_another_type_is_rejected(read, shop):
    newer, unrelated = shop("Shipment", 'carrier: "x"') + b"\x48\1", b"\x48\1"
    result = read("--schema shop.desc --message Shipment", newer, shop("Order", ORDER), unrelated, b"\x0a\5ab", b"",
                  {"n": 1}, status=3)
    assert result.records == [{"carrier": "x"}, {"carrier": ""}, {"n": 1}]
    for cause in "shop.Shipment.carrier is not of type string", "none of the fields", "cannot be read as shop.Shipment":
        assert cause in result.stderr


def test_limits_bound_what_a_message_becomes(sh, read):
    sh.write("tree.proto", 'syntax = "proto3"; message Tree { repeated Tree children = 1; }')
    deep = encode(sh, "tree.proto", "Tree", "children {" * 20 + "}" * 20)
    result = read("--schema tree.proto --max-depth 30 --max-record 4KiB", deep, b"\x0a\0" * 1000, status=3)
    assert "--max-depth" in result.stderr and "--max-record" in result.stderr


def test_imports_that_only_give_options_need_not_be_there(sh, read):
    sh.write("m.proto", """syntax = "proto3"; import "buf/validate/validate.proto"; option (gogo.fast) = true;
                           enum E { option allow_alias = true; A = 0; B = 0; }
                           message M { int32 n = 1 [(buf.validate.field).int32 = { gt: 0 }, deprecated = true]; }""")
    assert read("--schema m.proto", b"\x08\1").records == [{"n": 1}]


@pytest.mark.parametrize(
    "text, flags, problem",
    [
        ('syntax = "proto3";\nmessage M { int32 n = ; }', "", "m.proto:2:23: Expected field number"),
        ('syntax = "proto3"; import "far.proto"; message M { Far f = 1; }', "", "not found: far.proto"),
        ('syntax = "proto3"; import "m.proto"; message M {}', "", "circle"),
        ('syntax = "proto3"; enum E { A = 0; }', "", "declares no message"),
        ("message M {" * 100_000, "", "nested more than"),
        ("message A { message M {} } message B { message M {} }", "--message M", "any of A.M, B.M"),
        ("message Order {}", "--message Ordre", "not one of Order"),
        ('"string"', "--message M", "--message needs"),
        ('"string"', "--format protobuf", "--format protobuf needs"),
        ("message M {}", "--format avro", "--format avro needs"),
        ('// New.\nedition = "2023"; message M {}', "", "editions cannot be read"),
    ],
    ids=range(11),
)
def test_a_schema_that_cannot_work_is_named(sh, text, flags, problem):
    sh.write("m.proto", text)
    assert problem in sh(f"ep-source --schema m.proto {flags}", status=2).stderr


def test_indexes_choose_the_message_in_a_registrys_text(read, shop):
    line, shipment = shop("Order.Line", 'sku: "s"'), shop("Shipment", 'carrier: "c"')
    with Registry() as registry:
        registry.add_protobuf("/subjects/money/versions/1", MONEY)
        registry.add_protobuf("/schemas/ids/1", SHOP,
                              references=[{"name": "common/money.proto", "subject": "money", "version": 1}])
        bodies = b"\0" + shop("Order", ORDER), b"\2\2" + shipment, b"\4\0\0" + line, b"\2\x0a", b"\1\1", b"\2\2"
        result = read(f"--registry {registry.url}", *(framed(1, body) for body in bodies), status=3)
        named = read(f"--registry {registry.url} --type-as type", status=3)
    assert result.records == [ORDER_JSON, {"carrier": "c"}, {"sku": "s"}, {"carrier": ""}]
    assert [one["type"] for one in named.records] == ["Order", "Shipment", "Line", "Shipment"]
    assert "no message with the indexes [5]" in result.stderr and "indexes are malformed" in result.stderr
    assert "--registry" in read("", status=2).stderr


def test_a_registrys_text_may_spell_out_the_entries_of_a_map(read):
    text = """syntax = "proto3"; message M { repeated .M.TagsEntry tags = 1;
              message TagsEntry { option map_entry = true; string key = 1; int32 value = 2; }
              message Inner { int32 n = 1; } }"""
    with Registry() as registry:
        registry.add_protobuf("/schemas/ids/1", text)
        result = read(f"--registry {registry.url}", framed(1, b"\0\x0a\5\x0a\1k\x10\1"), framed(1, b"\4\0\2\x08\1"))
    assert result.records == [{"tags": {"k": 1}}, {"n": 1}]


def test_apicurio_names_the_message_in_a_header_or_before_it(read, shop):
    shipment, name = shop("Shipment", 'carrier: "c"'), b"\x0a\x0a\x08Shipment"
    headers = [("apicurio.value.globalId", (9).to_bytes(8, "big")), ("apicurio.protobuf.type", "Shipment")]
    with Registry("/apis/ccompat/v7") as registry:
        for path, answer in {
            "ids/globalIds/9": SHOP.encode(),
            "ids/globalIds/9/references": [{"artifactId": "money", "version": "1", "name": "common/money.proto"}],
            "groups/default/artifacts/money/versions/1": MONEY.encode(),
        }.items():
            registry.answers[f"/apis/registry/v2/{path}"] = answer
        result = read(f"--registry {registry.url}", Message(shipment, headers=headers),
                      Message(name + shipment, headers=headers), b"\0" + headers[0][1] + name + shipment)
    assert result.records == [{"carrier": "c"}] * 3


def test_confluents_serialisers_write_what_is_read_back(sh, lone_broker, read, shop):
    def protobuf(name, **data):
        return {"format": "protobuf", "schema": f"shop.{name}", "data": data}

    messages = [
        {"value": protobuf("Order", **ORDER_JSON)},
        {"value": protobuf("Order.Line", sku="s"), "key": protobuf("Shipment", carrier="k")},
        {"value": {"format": "avro", "schema": record("N", n="long"), "data": {"n": 2**62}},
         "key": {"format": "avro", "schema": "string", "data": "k"}},
        {"value": {"format": "json", "schema": {"type": "object", "title": "N"}, "data": {"n": 1}}},
    ]
    expected = [ORDER_JSON | {"key": None}, {"sku": "s", "key": '{"carrier":"k"}'}, {"n": 2**62, "key": "k"},
                {"n": 1, "key": None}]
    with Registry() as registry:
        lines = [message | {"in_header": way} for way in (False, True) for message in messages]
        program = Path(__file__).with_name("confluent_producer.py")
        sh(f"{ROOT}/scripts/confluent-python {program} {lone_broker.brokers} {registry.url} shop.desc", lines)
        assert read(f"--registry {registry.url} --key-as key").records == expected * 2
    assert read("--schema shop.desc", status=3).records[:2] == [ORDER_JSON, {"sku": "s"}]


@pytest.mark.parametrize("tool", ["ep-filter", "ep-sink", "ep-enrich"])
def test_other_tools_do_not_load_libprotobuf(sh, tool):
    libraries = sh(f"ldd {BIN / tool}").stdout
    assert "libc.so" in libraries and "libprotobuf" not in libraries
