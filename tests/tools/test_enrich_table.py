"""ep-enrich with a file."""

import gzip
import ipaddress
import os
import random
import time

import pytest
from conftest import wait_until
from records import END, LIVE, event, idle, stream, to_lines, watermark

PRODUCTS = [{"sku": 7, "name": "Kettle"}, {"sku": "007", "name": "Agent"}, {"sku": None, "name": "Nameless"}]
ENRICH = "ep-enrich p --table products --on sku"


def names(result):
    return [event["p"] and event["p"]["name"] for event in result.events]


def skus(*values):
    return [{"sku": value} for value in values]


def test_keys_compare_as_everywhere_and_null_matches_nothing(sh):
    sh.write("products", PRODUCTS)
    result = sh(f"{ENRICH} --stats", skus(7, "7", 7.0, "007", "07", None) + [{}])
    assert names(result) == ["Kettle", "Kettle", "Kettle", "Agent", None, None, None]
    assert (result.stats["found"], result.stats["missing"], result.stats["rows"]) == (4, 3, 3)


def test_a_key_may_be_composite_nested_and_computed(sh):
    sh.write("products", [{"id": {"shop": shop}, "end": n, "name": f"{shop}{n}"} for shop in "ab" for n in (1, 2)])
    events = [{"shop": "B", "end": 1}, {"shop": "A", "end": 2}, {"shop": "A"}]
    assert names(sh("ep-enrich p --table products --on 'id.shop=LOWER(shop)' --on end", events)) == ["b1", "a2", None]


def test_all_else_in_the_stream_stays_and_an_old_property_is_replaced(sh):
    sh.write("products", [{"sku": 7, "_ep": 1}])
    records = stream(event(1, "a", sku=7), watermark(1), idle(2), event(3, "a", p=0, sku=8))
    assert sh(ENRICH, records).records == stream(
        event(1, "a", sku=7, p={"sku": 7, "_ep": 1}), watermark(1), idle(2), event(3, "a", p=None, sku=8))
    assert sh(ENRICH, '{"p":1,"sku":8.50}\n').stdout == '{"p":null,"sku":8.50}\n'


def test_an_input_in_the_place_of_the_name_is_pointed_out(sh):
    sh.write("sales.jsonl", skus(7))
    assert "missing NAME" in sh("ep-enrich --table products --on sku sales.jsonl", status=2).stderr


def test_a_miss_may_be_dropped_or_rejected(sh):
    sh.write("products", PRODUCTS)
    assert names(sh(f"{ENRICH} --missing drop", skus(8, 7))) == ["Kettle"]
    assert "line 1: nothing was found for 8" in sh(f"{ENRICH} --missing reject", skus(8, 7), status=3).stderr
    assert 'nothing was found for 2 events, such as for "x"' in sh(ENRICH, skus("x", "y")).stderr


@pytest.mark.parametrize("content", [
    gzip.compress(to_lines(PRODUCTS).encode()),
    '[\n {"sku": 7,\n  "name": "Kettle"},\n {"sku": "007", "name": "Agent"}\n]'.encode("utf-16"),
    to_lines(stream(*PRODUCTS)),
    "sku,name\n7,Kettle\n007,Agent\n",
    '\ufeffsku; name\r\n"7";"Kettle"\r\n\r\n007;Agent',
    "sku\tname\n7\tKettle\n007\tAgent\n",
], ids=["gzip", "array in UTF-16", "saved stream", "CSV", "CSV from a spreadsheet", "TSV"])
def test_any_file_that_a_source_reads_will_do(sh, content):
    sh.write("products", content)
    assert names(sh(ENRICH, skus(7, "007"))) == ["Kettle", "Agent"]


def test_a_csv_file_may_have_one_column_or_no_rows(sh):
    for content, kept in [("ip\n10.0.0.1\n", 1), ("ip\n", 0), ("ip,note\n", 0)]:
        sh.write("banned.csv", content)
        result = sh("ep-enrich p --table banned.csv --on ip --missing drop", [{"ip": "10.0.0.1"}, {"ip": "10.0.0.2"}])
        assert len(result.events) == kept


def test_a_table_that_is_not_utf8_needs_its_encoding(sh):
    sh.write("products", "sku,name\n7,Kettle\ncafé,Café\n".encode("latin1"))
    assert "line 3: it is not UTF-8" in sh(ENRICH, skus("café"), status=2).stderr
    assert names(sh(f"{ENRICH} --encoding latin1", skus("café"))) == ["Café"]
    assert "--encoding" in sh(f"{ENRICH} --encoding martian", status=2).stderr


def test_a_table_may_come_through_a_pipe_but_must_be_whole(sh):
    sh.write("products", PRODUCTS)
    assert names(sh("ep-enrich p --on sku --table <(ep-source products --cast sku=string)", skus(7))) == ["Kettle"]
    sh.write("products", stream(*PRODUCTS)[:-1])
    assert "cut" in sh(ENRICH, skus(7), status=2).stderr


def test_a_code_that_reads_as_a_number_is_found_by_its_spelling(sh):
    sh.write("products", '{"sku":1.10,"name":"version"}\n{"sku":12E3,"name":"code"}\n')
    assert names(sh(ENRICH, skus("1.10", 1.1, "12E3", 12000))) == ["version", "version", "code", "code"]


def test_a_repeated_row_is_fine_but_two_different_ones_are_shown(sh):
    sh.write("products", [*PRODUCTS, {"name": "Kettle", "sku": 7}])
    assert names(sh(ENRICH, skus(7))) == ["Kettle"]
    sh.write("products", [*PRODUCTS, {"sku": "7", "name": "Toaster"}])
    result = sh(ENRICH, skus(7), status=2)
    assert 'line 1: {"sku":7,"name":"Kettle"}\n  line 4: {"sku":"7","name":"Toaster"}' in result.stderr
    assert result.events == []


@pytest.mark.parametrize("flags, message", [
    ("--table absent --on sku", "absent"),
    ("--table products --on skuu=sku", "products has no column skuu; did you mean sku?"),
    ("--table products --on barcode", 'its first row is {"sku":7'),
    ("--table damaged --on sku", "damaged, line 2"),
    ("--table products --network name=ip", 'line 1: "Kettle" is no network'),
    ("--table products --on 'sku=\"sku\"'", "backticks"),
    ("--table products", "needs either --on"),
    ("--table - --on sku", "stdin cannot hold both"),
    ("--on sku", "give one of"),
    ("--table products --on sku --param sku", "are for --database"),
    ("--table products --on sku --errors products", "products"),
])
def test_a_mistake_is_named_before_any_event_is_written(sh, flags, message):
    sh.write("products", PRODUCTS)
    sh.write("damaged", '{"sku":7}\n{"sku":8,}\n{"sku":9}\n')
    result = sh(f"ep-enrich p {flags}", skus(7), status=2)
    assert message in result.stderr and result.events == [] and sh.records("products") == PRODUCTS


def test_a_table_stays_under_max_state(sh):
    sh.write("products", [{"sku": n, "name": "x" * 100} for n in range(20_000)])
    assert "more than --max-state 1 MiB" in sh(f"{ENRICH} --max-state 1MiB", skus(7), status=1).stderr
    assert sh(f"{ENRICH} --max-state 8MiB --stats", skus(*range(-5, 20_005))).stats["found"] == 20_000


def test_a_large_file_of_events_keeps_its_order_and_its_counts(sh):
    sh.write("products", PRODUCTS)
    sh.write("events", [{"n": n, "sku": n % 10, "padding": "x" * 200} for n in range(20_000)])
    result = sh(f"{ENRICH} --missing drop --stats events")
    assert [event["n"] for event in result.events] == list(range(7, 20_000, 10))
    assert (result.stats["found"], result.stats["missing"]) == (2000, 18_000)


def test_the_longest_network_that_holds_an_address_wins(sh):
    rng = random.Random(1)

    def address():
        return ipaddress.ip_address(rng.choice([10 << 24, 0x20010DB8 << 96]) + rng.getrandbits(12))

    networks = {ipaddress.ip_network((a, a.max_prefixlen - rng.randrange(10)), False)
                for a in (address() for _ in range(60))}
    addresses = [address() for _ in range(300)]
    sh.write("nets", [{"name": str(network)} for network in networks])
    best = [max((n for n in networks if a in n), key=lambda n: n.prefixlen, default=None) for a in addresses]
    events = [{"ip": ip} for ip in [*map(str, addresses), "-", None, 5]]
    assert names(sh("ep-enrich p --table nets --network name=ip", events)) == [n and str(n) for n in best] + [None] * 3
    assert None in best and len(set(best)) > 10


def test_a_live_stream_sees_a_new_table_but_never_a_bad_or_unfinished_one(sh):
    def name_now():
        process.send({"sku": 7})
        return process.next("event")["p"]["name"]

    def replace(content, age=60):
        sh.write("new", content)
        os.utime(sh.folder / "new", (0, time.time() - age))
        (sh.folder / "new").rename(sh.folder / "products")

    sh.write("products", PRODUCTS)
    process = sh.start(f"{ENRICH} 2> log")
    process.send(LIVE)
    assert name_now() == "Kettle"
    replace([{"sku": 7, "name": "Toaster"}])
    wait_until(lambda: name_now() == "Toaster")

    replace('{"sku":7,"name":"Oven"}\n{"sku":')
    wait_until(lambda: name_now() == "Toaster" and b"keeping the old table" in sh.read("log"))
    replace("")
    time.sleep(0.2)
    assert name_now() == "Toaster"
    sh.write("products", [{"sku": 7, "name": "Oven"}])
    wait_until(lambda: name_now() == "Oven")
    process.send(END)
    assert process.finish().status == 0


@pytest.mark.parametrize("download", ["Rate limit exceeded\n", '{"error":"limit"}', "id,name\n", "\n"])
def test_a_failed_download_does_not_empty_the_table(sh, download):
    sh.write("products.csv", "sku,name\n7,Kettle\n")
    enrich = sh.start("ep-enrich p --table products.csv --on sku 2> errors")
    enrich.send({"sku": 7})
    assert enrich.read()["p"]["name"] == "Kettle"
    sh.write("new", download)
    sh("touch -d '1 minute ago' new; mv new products.csv")

    def is_refused():
        enrich.send({"sku": 7})
        assert enrich.read()["p"]["name"] == "Kettle"
        return b"keeping the old table" in sh.read("errors")
    wait_until(is_refused)
    if download.strip():
        assert "has no column sku" in sh("ep-enrich p --table products.csv --on sku", skus(7), status=2).stderr


def test_a_table_may_have_only_its_header(sh):
    sh.write("products.csv", "sku,name\n")
    assert names(sh("ep-enrich p --table products.csv --on sku", skus(7))) == [None]


def test_an_address_may_have_a_port(sh):
    sh.write("zones.csv", "net,name\n10.0.0.0/8,four\n2001:db8::/32,six\n")
    events = [{"src": address} for address in ("10.1.2.3:443", "[2001:db8::1]:443", "[2001:db8::1]", "11.0.0.1:80")]
    assert names(sh("ep-enrich p --table zones.csv --network net=src", events)) == ["four", "six", "six", None]


def test_a_table_of_json_may_be_emptied(sh):
    sh.write("products", PRODUCTS)
    enrich = sh.start(ENRICH)

    def finds():
        enrich.send({"sku": 7})
        return enrich.read()["p"] is not None
    assert finds()
    sh("echo '[]' > new; mv new products")
    wait_until(lambda: not finds())
