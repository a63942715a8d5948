"""Logins and permissions, on three brokers of Apache Kafka."""

import json
import shlex
import signal
import sys
import time
import uuid

import pytest
import token_issuer
from conftest import wait_until
from kafka_support import make_certificate
from mock_cluster import Message
from real_broker import Broker
from records import numbers
from token_issuer import Issuer, make_token

pytestmark = pytest.mark.xdist_group("secure brokers")


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka"), count=3, secure=True) as started:
        yield started


@pytest.fixture
def topic(kafka):
    """It has a partition on each broker, and holds {"n":0}."""
    name = uuid.uuid4().hex
    kafka.create_topic(name, 3)
    kafka.produce(name, [Message({"n": 0})])
    return name


def over_tls(kafka):
    return f"--brokers {kafka.sasl_brokers} -X security.protocol=SASL_SSL -X ssl.ca.location={kafka.folder}/ca.pem"


def with_command(kafka, script):
    return f"{over_tls(kafka)} -X sasl.oauthbearer.token.command={shlex.quote(script)}"


def print_token(kafka, *arguments):
    return shlex.join(map(str, [sys.executable, token_issuer.__file__, kafka.folder / "issuer.key", *arguments]))


def check_round_trip(sh, flags, topic):
    sh(f"ep-sink {flags} --topic {topic}", [{"n": 1}])
    result = sh(f"ep-source {flags} --topic {topic} --to end")
    assert sorted(numbers(result.records)) == [0, 1] and result.stderr == ""


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_a_password_logs_in_and_a_wrong_one_is_named(sh, kafka, topic, mechanism):
    kafka.allow("alice", "Read", "Write", topic=topic)
    flags = kafka.login("alice", mechanism)
    check_round_trip(sh, flags, topic)
    message = sh(f"ep-source {flags} -X sasl.password=hunter2-x --topic {topic}", status=1).stderr
    assert "Authentication failed" in message and "hunter2" not in message


def test_one_properties_file_serves_kafkas_tools_and_ours(sh, kafka, topic):
    file, java = kafka.folder / "client.properties", ["--bootstrap-server", kafka.sasl_brokers, "--topic", topic]
    kafka.run("ConsoleProducer", *java, "--producer.config", file, stdin=b'{"n":1}\n')
    assert sorted(numbers(sh(f"ep-source -F {file} --topic {topic} --to end").records)) == [0, 1]
    sh(f"ep-sink -F {file} --topic {topic}", [{"n": 2}])
    lines = kafka.run("consumer.ConsoleConsumer", *java, "--consumer.config", file, "--from-beginning",
                      "--max-messages", 3)
    assert sorted(numbers(map(json.loads, lines.splitlines()))) == [0, 1, 2]


def test_a_client_certificate_logs_in_and_its_absence_is_named(sh, kafka, topic):
    sh.write("tls.properties", f"bootstrap.servers={kafka.tls_brokers}\nsecurity.protocol=SSL\n"
                               f"ssl.truststore.location={kafka.folder}/ca.pem\n")
    check_round_trip(sh, f"-F tls.properties -X ssl.keystore.location={kafka.folder}/admin.pem", topic)
    assert "client certificate" in sh(f"ep-source -F tls.properties --topic {topic}", status=1).stderr


OIDC_FILES = {
    "librdkafka": """sasl.oauthbearer.token.endpoint.url={url}
        sasl.oauthbearer.client.id=admin
        sasl.oauthbearer.client.secret={secret}
        sasl.oauthbearer.scope=orders""",
    "java": r"""sasl.mechanism=OAUTHBEARER
        sasl.oauthbearer.token.endpoint.url={url}
        sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler
        sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \
          clientId='admin' clientSecret="{secret}" scope=orders \
          extension_logicalCluster='lkc-1' extension_identityPoolId='pool-2';""",
    "strimzi": r"""sasl.mechanism=OAUTHBEARER
        sasl.jaas.config=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required \
          oauth.client.id="admin" oauth.client.secret="{secret}" oauth.scope="orders" \
          oauth.token.endpoint.uri="{url}";""",
}


@pytest.mark.parametrize("dialect", OIDC_FILES)
def test_oidc_logs_in_and_the_issuers_refusal_is_named(sh, kafka, topic, dialect):
    flags = f"{over_tls(kafka)} -F oidc.conf"
    with Issuer(kafka.folder / "issuer.key") as issuer:
        sh.write("oidc.conf", OIDC_FILES[dialect].format(url=issuer.url, secret="admin-client-secret"))
        check_round_trip(sh, flags, topic)
        assert issuer.forms[0] == {"grant_type": ["client_credentials"], "scope": ["orders"]}
        sh.write("oidc.conf", OIDC_FILES[dialect].format(url=issuer.url, secret="hunter2-x"))
        message = sh(f"ep-source {flags} --topic {topic}", status=1).stderr
    assert "no token" in message and "invalid_client" in message and "hunter2" not in message


def test_the_issuers_certificate_is_verified(sh, kafka, topic):
    if "https" in sh(f"ep-sink {over_tls(kafka)} --topic t -X https.ca.location=x -X no=1", status=2).stderr:
        pytest.skip("needs librdkafka 2.11")
    flags = f"{over_tls(kafka)} -F oidc.conf"
    with Issuer(kafka.folder / "issuer.key", make_certificate(sh.folder, "issuer")) as issuer:
        sh.write("oidc.conf", OIDC_FILES["librdkafka"].format(url=issuer.url, secret="admin-client-secret"))
        assert "certificate" in sh(f"ep-source {flags} --topic {topic}", status=1).stderr and issuer.forms == []
        check_round_trip(sh, f"{flags} -X https.ca.location=issuer.pem", topic)


def test_a_token_command_runs_once_for_each_tool_and_gets_no_events(sh, kafka, topic):
    flags = with_command(kafka, f"cat >> input; echo >> runs; {print_token(kafka, 'admin')}")
    check_round_trip(sh, f"{flags} -X sasl.oauthbearer.extensions=a=1,b=2", topic)
    assert sh.read("runs") == b"\n\n" and sh.read("input") == b""


def test_a_token_may_come_as_json_or_from_javas_file_and_is_never_shown(sh, kafka, topic):
    token = make_token(kafka.folder / "issuer.key", "admin")
    sh.write("answer.json", json.dumps({"access_token": token, "expires_in": 600}, indent=2))
    sh.write("it's a token", token + "\r\n")
    in_file = shlex.quote(f"sasl.oauthbearer.token.endpoint.url=file://{sh.folder}/it's a token")
    for flags in (with_command(kafka, "cat answer.json"), f"{over_tls(kafka)} -X {in_file}"):
        result = sh(f"ep-source {flags} --topic {topic} --to end -X debug=all")
        assert numbers(result.records) == [0] and token.rpartition(".")[2] not in result.stderr


def test_a_token_command_that_cannot_work_is_named(sh, kafka, topic):
    for script, cause in {
        "echo 'log in first' >&2; exit 3": "log in first\nep-source: the token command failed with status 3",
        "true": "must print just a token",
        "echo Your token is hunter2": "must print just a token",
        """echo '{"token": "hunter2"}'""": "access_token",
        print_token(kafka, "admin", -5): "has expired",
        print_token(kafka, "admin", 600, "another-audience"): "invalid_token",
    }.items():
        message = sh(f"ep-source {with_command(kafka, script)} --topic {topic}", status=1).stderr
        assert cause in message and "hunter2" not in message


def test_a_token_command_that_prints_too_much_is_cut_off(sh, kafka):
    script = "(head -c 5000000 /dev/zero; echo $? > status) & wait"
    assert "printed more than" in sh(f"ep-source {with_command(kafka, script)} --topic t", status=1).stderr
    sh.wait_for("status", "\n")
    assert int(sh.read("status")) == 128 + signal.SIGPIPE


def test_tokens_are_renewed_and_a_pipeline_outlasts_their_source(sh, kafka, topic):
    flags = with_command(kafka, f"test ! -e broken && echo >> runs && {print_token(kafka, 'admin', 4)}")
    running = sh.start(f"ep-source {flags} --topic {topic} 2> log")
    assert running.next("event")["n"] == 0
    sh.wait_for("runs", "\n", 3)
    kafka.produce(topic, [Message({"n": 1})])
    assert running.next("event")["n"] == 1
    sh.write("broken", "")
    sh.wait_for("log", "cannot renew the token for Kafka, still trying: the token command failed with status 1")
    sh.wait_for("log", "cannot reach")
    kafka.produce(topic, [Message({"n": 2})])
    (sh.folder / "broken").unlink()
    assert running.next("event")["n"] == 2
    sh.wait_for("log", "can be reached again")
    assert sh.read("log").count(b"cannot renew") == 1


def test_each_missing_permission_is_named(sh, kafka, topic):
    def refusal(tool, flags=""):
        return sh(f"{tool} {kafka.login('bob')} --topic {topic} {flags}", [{"n": 1}], status=1).stderr

    for _ in range(2):  # First the topic is hidden altogether, and then only its messages are.
        assert "user bob lacks the permission Read on the topic" in refusal("ep-source", "--to end")
        assert "user bob lacks the permission Write on the topic" in refusal("ep-sink")
        kafka.allow("bob", "Describe", topic=topic)
    kafka.allow("bob", "Read", topic=topic)
    for _ in range(2):
        message = refusal("ep-source", f"--to end --group {topic}")
        assert f"group {topic}" in message and "user bob lacks the permission Read on the group" in message
        kafka.allow("bob", "Describe", group=topic)
    kafka.allow("bob", "Read", group=topic)
    sh(f"ep-source {kafka.login('bob')} --topic {topic} --to end --group {topic}")


def test_an_account_that_cannot_read_the_retention_stamps_old_events_now(sh, kafka):
    topic = uuid.uuid4().hex
    kafka.create_topic(topic, 1, {"retention.ms": "3600000", "message.timestamp.before.max.ms": "3600000"})
    kafka.allow("alice", "Write", "Read", topic=topic)
    flags, yesterday = f"{kafka.login('alice')} --topic {topic}", int(time.time()) - 86_400
    assert "DescribeConfigs" in sh(f"ep-source --time t | ep-sink {flags}", [{"t": yesterday}]).stderr
    [event] = sh(f"ep-source {flags} --to end | ep-transform --only 's=UNIX_TIMESTAMP(event_time)' | ep-sink").events
    assert event == {"s": yesterday}


def test_a_sink_that_may_not_commit_the_sources_offsets_leaves_that_to_the_source(sh, kafka, topic):
    out = uuid.uuid4().hex
    kafka.create_topic(out, 1)
    kafka.allow("alice", "Write", "Read", topic=out)
    kafka.allow("alice", "Write", transactional_id=out)
    kafka.allow("alice", "Read", group=out)
    command = (f"ep-source {kafka.login('admin')} --topic {topic} --group {topic} --to end |"
               f" ep-sink {kafka.login('alice')} --topic {out} -X transactional.id={out}")
    assert "may repeat the last results" in sh(command).stderr
    sh(f"XDG_STATE_HOME=$PWD/elsewhere; {command}")
    assert numbers(sh(f"ep-source {kafka.login('admin')} --topic {out} --to end").records) == [0]


def test_a_deleted_topic_is_not_taken_for_an_outage(sh, kafka, topic):
    running = sh.start(f"ep-sink {kafka.login('admin')} --topic {topic} -X allow.auto.create.topics=false 2> log")
    running.send({"n": 1})
    wait_until(lambda: len(sh(f"ep-source {kafka.login('admin')} --topic {topic} --to end").events) == 2)
    kafka.delete_topic(topic)
    wait_until(lambda: topic not in sh(f"ep-source {kafka.login('admin')} --describe").stdout)
    running.send({"n": 2})
    sh.wait_for("log", "Unknown topic")


def test_a_permission_that_is_taken_away_ends_the_run(sh, kafka, topic):
    kafka.allow("alice", "Read", topic=topic)
    running = sh.start(f"ep-source {kafka.login('alice')} --topic {topic}")
    running.next("event")
    kafka.deny("alice", "Read", topic=topic)
    kafka.produce(topic, [Message({"n": 1})])
    result = running.finish()
    assert result.status == 1 and "lacks the permission Read on the topic" in result.stderr


def test_a_pipeline_logs_in_again_after_a_broker_has_crashed(sh, kafka, topic):
    running = sh.start(f"ep-source {kafka.login('admin')} --topic {topic} 2> log")
    running.next("event")
    kafka.kill(1)
    sh.wait_for("log", "can be reached again")
    kafka.produce(topic, [Message({"n": 1 + partition}, partition) for partition in range(3)])
    assert sorted(running.next("event")["n"] for _ in range(3)) == [1, 2, 3]
    running.stop(signal.SIGINT)
    assert "cannot reach" in sh.read("log").decode()
    kafka.start(1)
