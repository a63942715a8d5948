"""ep-sink --url and --exec."""

import json
import shlex
import signal
import threading
from http.server import ThreadingHTTPServer

import pytest
from checkpoints import wait_for_checkpoint
from conftest import CHECKPOINTED, PATIENCE, wait_until
from http_server import Handler
from records import EPOCH

STALL, DROP, GARBLED = "stall", "drop", "garbled"


class Receiver(Handler):
    """Answers each request with the next of the server's `answers`, and then with 200."""

    def do_POST(self):
        hook = self.server
        hook.requests.append((self.headers, self.read_body()))
        answer = hook.answers.pop(0) if hook.answers else 200
        if answer == STALL:
            hook.released.wait(PATIENCE)
        elif answer == GARBLED:
            self.reply(200, b"no gzip", ("Content-Encoding", "gzip"))
        elif answer != DROP:
            echo = f"the reason for {self.path} {self.headers['Authorization']}"
            self.reply(answer, echo.encode(), ("Location", "/elsewhere"))


class Hook(ThreadingHTTPServer):
    """Refuses connections until listen() is called."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Receiver, bind_and_activate=False)
        self.server_bind()
        self.url = f"http://127.0.0.1:{self.server_port}/secret-path"
        self.requests, self.answers, self.released = [], [], threading.Event()

    def listen(self, *answers):
        self.answers = list(answers)
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def numbers(self):
        return [json.loads(body)["n"] for _, body in self.requests]

    def keys(self):
        return [headers["Idempotency-Key"] for headers, _ in self.requests]


@pytest.fixture
def hook():
    with Hook() as server:
        yield server
        server.released.set()
        server.shutdown()


def counted(count):
    return [{"n": n} for n in range(count)]


def test_the_url_may_come_from_the_environment(sh, hook):
    hook.listen()
    sh("ep-sink --url '${HOOK}'", counted(2), env={"HOOK": hook.url})
    assert hook.numbers() == [0, 1]


def test_events_are_posted_in_order_with_headers_that_no_event_can_change(sh, hook):
    hook.listen()
    events = [{"n": 0, "s": "a\r\nInjected: 1"}, {"n": 1}, {"n": 1}]
    sh(f"ep-sink --url {hook.url} --header 'Authorization: Bearer $TOKEN'", events, env={"TOKEN": "t0"})
    assert [json.loads(body) for _, body in hook.requests] == events
    for headers, _ in hook.requests:
        assert (headers["Authorization"], headers["Content-Type"]) == ("Bearer t0", "application/json")
        assert "Injected" not in headers
    assert len(set(hook.keys())) == 3


@pytest.mark.parametrize("trouble", [429, 500, 503, STALL, DROP])
def test_trouble_is_retried_with_the_same_key(sh, hook, trouble):
    hook.listen(200, trouble)
    sh(f"ep-sink --url {hook.url} --timeout {'2s' if trouble == STALL else '1m'}", counted(3))
    assert hook.numbers() == [0, 1, 1, 2] and hook.keys()[1] == hook.keys()[2]


def test_a_server_that_is_down_is_waited_for(sh, hook):
    run = sh.start(f"ep-sink --url {hook.url} --retry-for 2m")
    run.send(*counted(2))
    assert b"still trying" in run.popen.stderr.readline()
    hook.listen()
    assert run.finish().status == 0 and hook.numbers() == [0, 1]


def test_lasting_trouble_fails_the_run_and_shows_no_secret(sh, hook):
    hook.listen(*[503] * 99)
    result = sh(f"ep-sink --url {hook.url} --retry-for 300ms", counted(2), status=1)
    assert "HTTP 503" in result.stderr and "secret" not in result.stderr and set(hook.numbers()) == {0}


@pytest.mark.parametrize("refusal", [302, 401, 403, 404])
def test_a_wrong_url_or_an_expired_token_loses_nothing(sh, hook, refusal):
    hook.listen(200, refusal)
    sh.write("in", counted(3))
    command = f"ep-source in | ep-sink --url {hook.url}"
    assert f"HTTP {refusal}" in sh(command, status=1, env=CHECKPOINTED).stderr and hook.numbers() == [0, 1]
    sh(command, env=CHECKPOINTED)
    assert hook.numbers()[-2:] == [1, 2]


@pytest.mark.parametrize("refusal", [400, 413, 422])
def test_any_other_refusal_rejects_the_event(sh, hook, refusal):
    hook.listen(200, refusal)
    sh(f"ep-sink --url {hook.url} --errors bad", counted(3))
    [rejected] = sh.records("bad")
    assert hook.numbers() == [0, 1, 2]
    assert rejected["record"] == '{"n":1}' and f"HTTP {refusal}: the reason" in rejected["error"]


@pytest.mark.parametrize("event, flags", [({"n": 0, "t": EPOCH}, "--time t"), ({"n": 0}, "")])
def test_equal_events_keep_their_own_keys_through_a_crash(sh, hook, event, flags):
    hook.listen(200, 200, STALL)
    sh.write("log", [event] * 2)
    command = f"ep-source log --follow {flags} --checkpoint-every 20ms | ep-sink --url {hook.url} --timeout 2m"
    run = sh.start(command, CHECKPOINTED)
    wait_until(lambda: len(hook.requests) == 2)
    wait_for_checkpoint(sh)
    sh("cp log more; cat more >> log")
    wait_until(lambda: len(hook.requests) == 3)
    run.stop(signal.SIGKILL)
    sh.start(command, CHECKPOINTED)
    wait_until(lambda: len(set(hook.keys())) == 4)
    assert hook.keys()[-2] == hook.keys()[2]


def test_an_answer_of_200_accepts_the_event_whatever_its_body(sh, hook):
    hook.listen(GARBLED)
    sh(f"ep-sink --url {hook.url}", counted(2))
    assert hook.numbers() == [0, 1]


def test_a_server_with_a_quota_gets_each_event_once_over_several_runs(sh, hook):
    """No barrier reaches the sink before the last event has."""
    hook.listen(*[200] * 4, 402, *[200] * 4, 402)
    sh.write("log", counted(10))
    for status in 1, 1, 0:
        sh(f"ep-source log | ep-sink --url {hook.url}", env=CHECKPOINTED, status=status)
    assert hook.numbers() == [0, 1, 2, 3, 4, 4, 5, 6, 7, 8, 8, 9]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_backlog_of_commands_goes_on_where_it_was_stopped(sh, stop):
    sh.write("log", [{"n": n // 2, "t": EPOCH} for n in range(200)])
    command = "ep-source log --time t | ep-sink --exec 'test -e quick || sleep 0.1; cat >> got'"
    run = sh.start(command, CHECKPOINTED)
    sh.wait_for("got", "\n", 5)
    run.stop(stop)
    sh(f"touch quick; {command}", env=CHECKPOINTED)
    got = [event["n"] for event in sh.records("got")]
    assert len(got) <= 201 and got == sorted(got) and all(got.count(n) >= 2 for n in range(100))


def test_a_command_gets_each_event_on_stdin_and_its_text_is_never_run(sh):
    events = [{"s": "$(touch ran)'; touch ran; '"}, {"s": "x" * 200_000}]
    assert sh("ep-sink --exec 'cat; echo 1'", events).records == [events[0], 1, events[1], 1]
    assert sh("ep-sink --exec true", events).stderr == ""
    assert not (sh.folder / "ran").exists()


def test_a_command_that_fails_rejects_its_event(sh):
    result = sh("ep-sink --exec 'grep -v 1'", counted(3), status=3)
    assert result.records == [{"n": 0}, {"n": 2}] and "line 2: the command failed with status 1" in result.stderr


@pytest.mark.parametrize("command, status", [("./missing", 1), ("touch ran\nif", 2)])
def test_a_misspelt_command_loses_nothing(sh, command, status):
    sh.write("in", counted(2))
    sh(f"ep-source in | ep-sink --exec '{command}'", status=status, env=CHECKPOINTED)
    assert not (sh.folder / "ran").exists()
    for expected in (counted(2), []):
        assert sh("ep-source in | ep-sink --exec cat", env=CHECKPOINTED).records == expected


def test_an_interrupt_that_ends_the_command_does_not_reject_its_event(sh):
    sh.write("in", counted(1))
    run = sh.start("trap : TERM; ep-source in | ep-sink --exec '[ -e begun ] || { echo > begun; sleep 99; }; cat'")
    sh.wait_for("begun", "\n")
    assert run.stop(signal.SIGTERM).records == counted(1)


@pytest.mark.parametrize("flags, message", [
    ("--url {address}/hook", "https://"), ("--exec cat -o out", "for files"), ("--exec cat --topic t", "only one"),
    ("--timeout 1s", "need --url"), ("--url http://{address}/ --header 'X: $EP_UNSET'", "EP_UNSET")])
def test_wrong_usage_is_named(sh, refusing_address, flags, message):
    assert message in sh(f"ep-sink {flags.format(address=refusing_address)}", status=2).stderr


@pytest.mark.parametrize("status", [400, 404])
def test_an_answer_that_repeats_the_request_gives_no_secret_away(sh, hook, status):
    hook.listen(status)
    url = hook.url.replace("//", "//ada:hunter2@")
    result = sh(f"ep-sink --url '{url}?key=k3y-value'", counted(1), status=None)
    hook.answers.append(status)
    shown = result.stderr + sh(f"ep-sink --url {hook.url} --header 'Authorization: Bearer t0ken' --errors /dev/stderr",
                               counted(1), status=None).stderr
    assert shown.count("the reason for") >= 2
    assert not any(secret in shown for secret in ("secret", "value", "t0ken", hook.requests[0][0]["Authorization"][6:]))


def test_a_secret_made_of_short_words_is_masked(sh, hook):
    hook.listen(401)
    shown = sh(f"ep-sink --url {hook.url} --header 'Authorization: a1b-c2d-e3f'", counted(1), status=1).stderr
    assert "the reason for" in shown and "c2d" not in shown


@pytest.mark.parametrize("header", ["Authorization: Bearer t0ken", "Authorization:Bearer t0ken", "Authorization: t0ken",
                                    "'X: pa$t0ken'", "'X: pa$T0KEN'", "'X: $1T0KEN'"])
def test_a_mistake_in_a_header_shows_no_secret(sh, refusing_address, header):
    assert "t0ken" not in sh(f"ep-sink --url http://{refusing_address} --header {header}", status=2).stderr.lower()


def test_a_mistake_in_a_pipeline_shows_no_secret(sh, refusing_address):
    line = f"ep-sink --header 'X: t0ken' --url http://{refusing_address}/secret?key=value&a=1"
    shown = sh(f"ep-run {shlex.quote(line)}", status=2).stderr
    assert "& needs a shell" in shown and "--url http://***" in shown
    assert not any(secret in shown for secret in ("secret", "value", "t0ken"))


def test_a_command_is_not_run_again_once_its_reader_has_gone(sh):
    result = sh("ep-sink --exec 'echo >> ran; until [ -e gone ]; do sleep 0.01; done; cat' | { exec <&-; touch gone; }",
                counted(5))
    assert (sh.read("ran"), result.stderr) == (b"\n", "")


@pytest.mark.parametrize("line", ["ep-source -X sasl.password='t0ken' > out", "EP_KAFKA_PASSWORD=t0ken ep-source",
                                  "ep-sink --header A:'b t0ken' > out", "ep-sink --exec 'f Bearer t0ken' > out"])
def test_a_quoted_pipeline_hides_settings_variables_and_tokens(sh, line):
    assert "t0ken" not in sh(f"ep-run {shlex.quote(line)}", status=2).stderr
