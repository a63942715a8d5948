"""ep-enrich with a web service. What all kinds of server share is tested here too."""

import base64
import collections
import itertools
import random
import signal
import threading
import time
from urllib.parse import unquote

import pytest
from conftest import CHECKPOINTED, PATIENCE, wait_until
from kafka_support import make_certificate
from lookup_servers import Service
from records import EPOCH, event, idle, kind, stream, watermark

SECRET = "s3cr3t-t0ken"


def enrich(url):
    return f"ep-enrich u --url '{url}/users/{{id}}'"


def ids(*values):
    return [{"id": value} for value in values]


def echo(path):
    return 200, unquote(path.removeprefix("/users/"))


def answers(result):
    return [event["u"] for event in result.events]


def test_an_answer_is_added_and_404_is_a_miss(sh):
    replies = {"1": (200, {"name": "Ada"}), "2": (404, b"<html>"), "3": (200, [1, 2]), "4": (200, None)}
    with Service(lambda path: replies[path[-1]]) as service:
        result = sh(f"{enrich(service.url)} --stats", ids(1, 2, None, "", 3, 4, 1.0, "1"))
    assert answers(result) == [{"name": "Ada"}, None, None, None, [1, 2], None, {"name": "Ada"}, {"name": "Ada"}]
    assert sorted(service.paths) == [f"/users/{n}" for n in (1, 2, 3, 4)]
    assert (result.stats["requests"], result.stats["cache_hits"], result.stats["missing"]) == (4, 2, 4)


def test_a_value_stays_a_value(sh):
    values = ["x' OR '1'='1", "../admin", "a?b#c", "a\r\nX-Admin: 1", "@elsewhere/", "%2e%2e", "a&b=c", "é\0 +"]
    with Service() as service:
        sh(f"ep-enrich u --concurrency 1 --url \"{service.url}/users/{{id}}?q={{id || '}}'}}\"", ids(*values))
        for value, path in zip(values, service.paths, strict=True):
            place, query = path.split("?q=")
            assert [unquote(name) for name in place.split("/")] == ["", "users", value]
            assert unquote(query) == value + "}" and not set(query) & set("&#?=+")
        assert not any("X-Admin" in headers for headers in service.headers)

        result = sh(f"{enrich(service.url)} --errors bad", ids("..", "...", ".", "x" * 9000))
    assert answers(result) == [{"path": "/users/..."}] and len(sh.records("bad")) == 3


@pytest.mark.parametrize("url", ["http://{id}/", "http://HOST{id}/", "http://HOST:{id}", "{id}", "HOST/{id}",
                                 "http://HOST/a#{id}", "http://HOST/{id", "http://HOST/", "file:///{id}"])
def test_a_url_in_which_a_value_could_do_more_is_refused(sh, refusing_address, url):
    assert "--url" in sh(f"ep-enrich u --url '{url.replace('HOST', refusing_address)}'", status=2).stderr


def test_look_ups_overlap_and_every_record_keeps_its_place(sh):
    rng = random.Random(1)
    together, calls = threading.Barrier(24), itertools.count()

    def answer(path):
        if next(calls) < together.parties:
            together.wait(PATIENCE)
        time.sleep(random.random() / 200)
        return echo(path)

    records = [event(n, "a", id=str(n)) for n in range(30)]
    for n in range(30, 1000):
        records.append(rng.choice([watermark(n), idle(n), event(n, "a", id=None),
                                   *[event(n, "a", id=str(rng.randrange(2000)))] * 9]))
    sh.write("in", stream(*records))
    with Service(answer) as service:
        result = sh(f"{enrich(service.url)} in")
    assert result.records == stream(*(r | {"u": r["id"]} if kind(r) == "event" else r for r in records))
    assert len(service.paths) == len(set(service.paths))


def test_what_is_answered_leaves_while_a_later_event_waits(sh):
    seen = threading.Event()
    with Service(lambda path: echo(path) if path.endswith("1") or seen.wait(PATIENCE) else None) as service:
        process = sh.start(f"{enrich(service.url)} --timeout 1h")
        process.send(*ids(1, 2))
        assert process.read(PATIENCE / 2)["u"] == "1"
        seen.set()
        assert answers(process.finish()) == ["2"]


def test_the_cache_is_bounded_in_time_and_in_size(sh):
    with Service(echo) as service:
        assert sh(f"{enrich(service.url)} --cache 0 --stats", ids(1, 1, 1)).stats["requests"] == 3
        twice = ids(*range(200), *range(200))
        assert sh(f"{enrich(service.url)} --concurrency 2 --cache-size 4K --stats", twice).stats["requests"] == 400

        process = sh.start(f"{enrich(service.url)} --cache 50ms")
        process.send({"id": 1})
        assert process.read()["u"] == "1"
        service.answer = lambda path: (200, "new")
        time.sleep(0.06)
        assert answers(process.finish(b'{"id":1}\n')) == ["new"]


def test_trouble_that_passes_is_no_miss(sh):
    troubles = [(500, {}), None, (429, {}), (503, {}, ("Retry-After", "1"))]
    with Service(lambda path: troubles.pop() if troubles and path.endswith("2") else echo(path)) as service:
        started = time.monotonic()
        result = sh(enrich(service.url), ids(1, 2, 3))
    assert answers(result) == ["1", "2", "3"] and "HTTP 503; trying again" in result.stderr
    assert time.monotonic() - started > 1


@pytest.mark.parametrize("reply, cause", [
    ((500, {}), "HTTP 500; gave up"),
    ((401, {"token": SECRET}), "HTTP 401"),
    ((200, f"<html>{SECRET}".encode()), "not JSON"),
    ((200, b""), "not JSON"),
    ((200, b"[" * 2000 + b"]" * 2000), "nested too deeply"),
    ((200, "x" * 2_000_000), "longer than 1 MiB"),
    ((302, {}, ("Location", "/users/2")), "HTTP 302"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_trouble_that_stays_cuts_the_stream_at_that_event(sh, reply, cause):
    records = stream(event(1, "a", id=1), event(2, "a", id=2), watermark(3), event(3, "a", id=3))
    with Service(lambda path: reply if path.endswith("2") else echo(path)) as service:
        result = sh(f"{enrich(service.url)} --retry-for 300ms", records, status=1)
    assert result.kinds == ["start", "event"] and SECRET not in result.stderr
    assert cause in result.stderr and "stops before line 3, which looks up 2" in result.stderr


def test_a_server_that_is_down_or_hangs_fails_the_run(sh, refusing_address, silent_address):
    for address, cause in [(refusing_address, "connect"), (silent_address, "timed out")]:
        result = sh(f"{enrich('http://' + address)} --timeout 200ms --retry-for 400ms", ids(1), status=1)
        assert cause in result.stderr and result.events == []


def test_a_service_with_a_rate_limit_is_asked_at_its_pace(sh):
    lock, passed = threading.Lock(), collections.Counter()

    def answer(path):
        with lock:
            tenth = int(time.monotonic() * 10)
            passed[tenth] += 1
            return echo(path) if passed[tenth] <= 5 else (429, {})

    with Service(answer) as service:
        assert answers(sh(f"{enrich(service.url)} --retry-for 2s", ids(*range(200)))) == [str(n) for n in range(200)]
    assert len(service.paths) < 800


def test_a_service_with_one_worker_is_not_buried_in_requests_that_time_out(sh):
    worker = threading.Lock()

    def answer(path):
        with worker:
            time.sleep(0.015)
        return echo(path)

    with Service(answer) as service:
        result = sh(f"{enrich(service.url)} --timeout 300ms --retry-for 8s", ids(*range(150)))
    assert answers(result) == [str(n) for n in range(150)]


def test_a_url_may_have_secrets_from_the_environment(sh):
    with Service() as service:
        command = "ep-enrich u --url '${API}/users/{id}?$top=1&key=${KEY}'"
        sh(command, ids(1), env={"API": service.url, "KEY": "a&{b}"})
        assert "KEY is not set" in sh(command, env={"API": service.url}, status=2).stderr
    assert service.paths == ["/users/1?$top=1&key=a%26%7Bb%7D"]


def test_a_value_that_the_server_refuses_rejects_its_events(sh):
    with Service(lambda path: (400, {}) if path.endswith("x") else echo(path)) as service:
        result = sh(enrich(service.url), ids("x", 1, "x"), status=3)
    assert answers(result) == ["1"] and "line 3: http" in result.stderr


def test_a_redirect_is_followed_only_within_the_server(sh):
    with Service() as other, Service() as service:
        moves = {"/users/1": "/people/1", "/users/2": f"{other.url}/people/2"}
        service.answer = lambda path: (301, {}, ("Location", moves[path])) if path in moves else (200, path)
        result = sh(f"{enrich(service.url)} --header 'X-Key: {SECRET}'", ids(1, 2), status=1)
    assert answers(result) == ["/people/1"] and "another server" in result.stderr and other.paths == []


def test_secrets_are_sent_over_verified_tls_and_neither_shown_nor_saved(sh):
    sh.write("in", [{"id": 1, "t": EPOCH}])
    with Service(echo, make_certificate(sh.folder, "service")) as service:
        url = service.url.replace("//", f"//ada:{SECRET}@")
        command = f"ep-enrich u --url '{url}/{{id}}?key={SECRET}' --header 'X-Key: k-$TOKEN'"
        refused = sh(f"{command} in", env={"TOKEN": SECRET}, status=1)
        assert "certificate" in refused.stderr and service.paths == []
        service.answer = lambda path: (200, 1)
        result = sh(f"ep-source in --time t | {command} --ca service.pem --stats | tee stream | ep-sink",
                    env={"TOKEN": SECRET, **CHECKPOINTED})
    [headers] = service.headers
    assert headers["X-Key"] == f"k-{SECRET}"
    assert headers["Authorization"] == "Basic " + base64.b64encode(f"ada:{SECRET}".encode()).decode()
    saved = b"".join(path.read_bytes() for path in sh.folder.rglob("*") if path.is_file())
    assert answers(result) == [1] and SECRET not in refused.stderr + result.stderr and SECRET.encode() not in saved


def test_a_stop_ends_the_wait_and_a_restart_loses_no_event(sh):
    sh.write("in", [{"id": n, "t": EPOCH + n} for n in range(300)])
    recovered = threading.Event()

    def answer(path):
        if path == "/users/200":
            recovered.wait(PATIENCE)
        return echo(path)

    with Service(answer) as service:
        command = f"ep-source in --time t --checkpoint-every 1ms | {enrich(service.url)} --timeout 1h | ep-sink -o out"
        process = sh.start(f"trap : TERM; {command}", CHECKPOINTED)
        wait_until(lambda: "/users/200" in service.paths)
        assert "stopped before it had answered" in process.stop(signal.SIGTERM).stderr
        recovered.set()
        sh(command, env=CHECKPOINTED)
    assert [record["u"] for record in sh.records("out")] == [str(n) for n in range(300)]


def test_an_answer_may_begin_with_a_byte_order_mark(sh):
    with Service(lambda path: (200, '\ufeff{"name":"Ada"}'.encode())) as service:
        assert answers(sh(enrich(service.url), ids(1))) == [{"name": "Ada"}]
