"""Keys, headers and tombstones on their way from one topic to another."""

import shlex
import time
from dataclasses import replace

import pytest
from conftest import CHECKPOINTED, wait_until
from mock_cluster import Message
from records import EPOCH_MS, kind

AWKWARD = [
    Message(b'{"n":1,"x":12.50}', key=b"plain"),
    Message(b'{"n":2}', key=bytes(range(256)), headers=(("a", b"1"), ("a", b"\xff\0"), ("none", None), ("empty", b""))),
    Message(None, key=b"plain", headers=(("why", b"deleted"),)),
    Message(b'{"n":3, "_ep":1}', key=b""),
    Message(b'{"n":4}', headers=(('"},"\\', '"},"é\\\n'.encode()),)),
    Message(b"{}", key='{"id":"é"}'.encode()),
    Message(b'{"n":5,"event_time":"2026-01-01T09:00:00.006Z"}', key=b"plain"),
]
MESSAGES = [replace(message, timestamp=EPOCH_MS + n) for n, message in enumerate(AWKWARD)]


@pytest.fixture
def out(new_topic):
    return new_topic().create()


@pytest.fixture
def read(topic):
    return topic.create(MESSAGES).source + " --to end"


@pytest.mark.parametrize("pipeline, env", [
    ("{read} | ep-filter TRUE | {sink}", {}),
    ("{read} | ep-filter TRUE | {sink}", CHECKPOINTED),
    ("{read} --keep-tombstones | ep-filter TRUE | {sink}", {}),
    ("{read} | jq -c . | sed 's/12.5/&0/; s/3,\"__ep/3, \"__ep/' > saved; ep-source saved --name other | {sink}", {}),
    ('ep-run "{read} | ep-filter TRUE | {sink}"', {}),
], ids=["plain", "transactions", "kept", "saved", "ep-run"])
def test_messages_pass_byte_for_byte(sh, read, out, pipeline, env):
    sh(pipeline.replace("{read}", read).replace("{sink}", out.sink), env=env)
    assert out.messages() == MESSAGES


@pytest.mark.parametrize("flags", ["", "--keep-tombstones"])
def test_a_live_copy_keeps_the_order_of_a_key_whose_producer_has_a_fast_clock(sh, topic, out, flags):
    now = int(1000 * time.time())
    messages = [Message(payload, timestamp=now + 1000 * ahead, key=key) for payload, ahead, key in [
        (b'{"n":1}', 200, b"a"), (b'{"n":2}', 250, b"a"), (b'{"n":3}', 0, b"a"),
        (b'{"n":4}', 3000, b"b"), (None, 0, b"b")]]
    sh.start(f"{topic.create(messages).source} {flags} | {out.sink}")
    wait_until(lambda: len(out.messages()) == len(messages))
    assert [message.value for message in out.messages()] == [message.value for message in messages]


def test_a_tombstone_is_no_event_unless_it_is_kept(sh, read):
    assert [event.get("n") for event in sh(f"{read} | ep-sink").records] == [1, 2, 3, 4, None, 5]
    assert "tombstone" not in sh(f"{read} | ep-batch --count 2").kinds
    assert "tombstone" not in sh(f"{read} --sort").kinds
    kept = sh(f"{read} --keep-tombstones | ep-filter '_ep.tombstone'").records
    assert [record["_ep"]["key"] for record in kept if kind(record) == "event"] == ["plain"]


def test_options_take_the_place_of_what_a_message_came_with(sh, read, out):
    sh(f"{read} | ep-filter 'n <= 2' | {out.sink} --key n --header a=n --time-as event_time")
    first, second = out.messages()
    assert (first.key, first.value) == (b"1", b'{"n":1,"x":12.50,"event_time":"2026-01-01T09:00:00.000Z"}')
    assert second.headers == (("none", None), ("empty", b""), ("a", b"2"))


@pytest.mark.parametrize("stages", [
    "ep-filter TRUE",
    "ep-filter '_ep.key = \"plain\"' | ep-aggregate 'first=MIN(n)' | ep-sink",
    "ep-transform 'all=_ep' | ep-sink",
    "ep-transform --keep n | ep-aggregate --key _ep.key 'first=MIN(n)' | ep-sink",
    "ep-detect 'a -> a as b[_ep.key = a._ep.key]' --define a=TRUE --within 1h | ep-sink",
    "ep-detect --rules rules.toml | ep-sink",
    "ep-join a b --define a='n = 1' --define b='n > 1' --key 'n > 0' --within 1h --where 'a._ep.key = b._ep.key' "
    "| ep-sink",
    "ep-filter FALSE --else side | ep-sink",
])
def test_ep_run_leaves_keys_and_headers_out_only_where_no_stage_can_tell(sh, read, stages):
    sh.write("rules.toml", '[[rule]]\nname = "r"\npattern = "a"\nwithin = "1s"\ndefine.a = "_ep.key = \'plain\'"\n')
    pipeline = f"{read} | {stages}"
    in_shell, in_one = (sh(f"{command}; cat side 2> /dev/null; rm -f side").stdout
                        for command in (pipeline, f"ep-run {shlex.quote(pipeline)}"))
    assert in_one == in_shell != ""


def test_keys_and_headers_can_be_left_behind(sh, read, out):
    assert {name for record in sh(f"{read} --payload-only").records if kind(record) == "event"
            for name in record["_ep"]} == {"time", "stream"}
    sh(f"{read} | {out.sink} --key NULL")
    assert [message.key for message in out.messages()] == [None] * 6


def test_a_message_with_only_a_payload_adds_nothing_to_the_envelope(sh, topic):
    topic.create([Message({"at": EPOCH_MS})])
    [event] = (record for record in sh(f"{topic.source} --to end --time at").records if kind(record) == "event")
    assert event["_ep"] == {"time": "2026-01-01T09:00:00.000Z", "stream": topic.name}


def test_headers_that_describe_the_old_payload_or_timestamp_stay_behind(sh, topic, out):
    time = ("ep.event.time", b"2026-01-01T09:00:00.000Z")
    key_schema, value_schema = ((f"apicurio.{part}.globalId", bytes(8)) for part in ("key", "value"))
    topic.create([Message({}, headers=(time, key_schema, value_schema))])
    sh(f"{topic.source} --to end --format jsonl | {out.sink}")
    assert out.messages() == [Message(b"{}", 0, EPOCH_MS, None, (key_schema,))]


@pytest.mark.parametrize("member", ['"key":7', '"key":{"base64":"!"}', '"headers":{}', '"headers":[["a"]]'])
def test_a_key_or_header_that_a_script_has_damaged_is_rejected(sh, out, member):
    result = sh(out.sink, f'{{"_ep":{{{member}}},"n":1}}\n{{"n":2}}\n', status=3)
    assert "_ep" in result.stderr and out.events() == [{"n": 2}]


def test_kafkas_console_tools_read_what_they_wrote_after_a_pass_through_transactions(sh, broker, topic, out):
    topic.create()
    lines = b'via:java,n:1\tk1\t{"n":1}\nvia:java\tk1\tnull\n'
    broker.run("ConsoleProducer", "--bootstrap-server", broker.brokers, "--topic", topic.name,
               *(f"--property={each}" for each in ("parse.key=true", "parse.headers=true", "null.marker=null")),
               stdin=lines)
    sh(f"{topic.source} --to end | ep-filter 'n = 1' | {out.sink}", env=CHECKPOINTED)
    assert lines == broker.run(
        "consumer.ConsoleConsumer", "--bootstrap-server", broker.brokers, "--topic", out.name, "--partition=0",
        "--offset=earliest", "--max-messages=2", "--isolation-level=read_committed", "--property=print.key=true",
        "--property=print.headers=true")
