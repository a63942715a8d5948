"""TLS and SASL, and every way to get a connection wrong."""

import re
import ssl
import subprocess

import mock_cluster as mock
import pytest
from avro_support import framed
from conftest import CHECKPOINTED, ROOT
from kafka_proxy import Proxy
from kafka_support import make_certificate, sink, source
from mock_cluster import Message
from mock_registry import Registry
from records import numbers

PASSWORD = "s3cr3t-Passw0rd"
SECURE = "-X security.protocol=SASL_SSL -X sasl.mechanism=PLAIN -X sasl.username=alice"


def test_tls_with_sasl_plain_and_a_password_from_a_file_or_the_environment(sh, lone_broker):
    sh.write("kcat.conf", f"# ours\r\nssl.ca.location = broker.pem\r\n\r\nsasl.password={PASSWORD}")
    with Proxy(lone_broker, make_certificate(sh.folder, "broker"), ("alice", PASSWORD)) as proxy:
        sh.write(
            "java.properties",
            f"bootstrap.servers={proxy.brokers}\nssl.ca.location=broker.pem\n"
            f'sasl.jaas.config=org.apache.PlainLoginModule required username="alice" password="{PASSWORD}";\n',
        )
        sh(f"{sink(proxy)} {SECURE} -F kcat.conf", [{"n": 1}])
        read = f"{source(proxy)} --to end {SECURE} -X ssl.ca.location=broker.pem"
        assert numbers(sh(f"{read} --group g", env={"EP_KAFKA_PASSWORD": PASSWORD}).records) == [1]
        assert numbers(sh(f"ep-source --topic t --to end {SECURE} -F java.properties").records) == [1]
        result = sh(
            f"{read} -X 'sasl.password=${{PW}}' -X debug=all --checkpoint state | ep-sink --checkpoint state",
            env={"PW": PASSWORD},
        )
    assert numbers(result.records) == [1] and "librdkafka: " in result.stderr and PASSWORD not in result.stderr


JAVA_FILE = r"""! Written for Kafka's console tools.
bootstrap.servers={brokers}
security.protocol : SASL_SSL
sasl.mechanism PLAIN
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
    username = "alice" \
    password="p\u00e4ss\\"word=1";
ssl.truststore.type=PEM
{trust}
ssl.endpoint.identification.algorithm=
key.deserializer=org.apache.kafka.common.serialization.StringDeserializer
value.serializer=io.confluent.kafka.serializers.KafkaAvroSerializer
schema.registry.url=https\://registry.invalid
partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor
client.dns.lookup=use_all_dns_ips
group.protocol=consumer
auto.offset.reset=none
max.poll.records=500
max.request.size=100000000
acks=1
"""


@pytest.mark.parametrize("is_inline", [False, True])
def test_a_java_clients_file_works_as_it_is(sh, lone_broker, is_inline):
    tls = make_certificate(sh.folder, "broker", "DNS:other.invalid")
    inline = "ssl.truststore.certificates=" + " \\\n  ".join(sh.read("broker.pem").decode().splitlines())
    with Proxy(lone_broker, tls, ("alice", 'päss"word=1')) as proxy:
        trust = inline if is_inline else "ssl.truststore.location=broker.pem"
        sh.write("client.conf", JAVA_FILE.format(brokers=proxy.brokers.replace(":", "\\:"), trust=trust))
        sh("ep-sink -F client.conf --topic t", [{"n": 1, "pad": "x" * 2_000_000}])
        assert numbers(sh("ep-source -F client.conf --topic t --to end --group g").records) == [1]


@pytest.mark.parametrize("client", ["producer.ProducerConfig", "consumer.ConsumerConfig"])
def test_every_setting_of_a_java_client_may_be_given_its_default(sh, lone_broker, client):
    """These classes print their own documentation."""
    page = subprocess.check_output([ROOT / "scripts/kafka", "run", f"org.apache.kafka.clients.{client}"], text=True)
    defaults = re.findall(r'href="#[a-z]+_([^"]+)".*?<th>Default:</th><td>([^<]*?)(?: \(.*?\))?</td>', page, re.S)
    lines = [f"{name}={value}\n" for name, value in defaults if value not in ("", '""', "null")]
    assert len(lines) > 50
    sh.write("client.properties", "".join(lines))
    sh(f"{sink(lone_broker)} -F client.properties", [{"n": 1}])
    assert numbers(sh(f"{source(lone_broker)} -F client.properties --to end --group g").records) == [1]


def test_a_java_applications_file_has_more_settings_and_wider_ranges(sh, lone_broker):
    sh.write("client.properties", "\n".join("""
        application.id=shop spring.json.trusted.packages=* json.value.type=com.example.Order normalize.schemas=true
        max.poll.interval.ms=10000 batch.size=0 auto.offset.reset=by_duration:PT1H fetch.max.bytes=500000
        connections.max.idle.ms=-1 reconnect.backoff.ms=2000 max.request.size=2147483647
        ssl.keystore.location= ssl.engine.factory.class= schema.registry.url=${file:/run/secrets:url}""".split()))
    sh(f"{sink(lone_broker)} -F client.properties", [{"n": 1}])
    reader = f"{source(lone_broker)} -F client.properties -X partitioner.class=com.example.ByRegion --to end"
    assert numbers(sh(reader).records) == [1]


@pytest.mark.parametrize("password", ['"${env:PW}"', '"${PW}"', '"se//cret" /* password="old" */', "'se//cret' // x=y"])
def test_a_login_line_may_have_variables_and_comments(sh, lone_broker, password):
    sh.write("client.properties", "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nssl.ca.location=broker.pem\n"
             f'sasl.jaas.config=PlainLoginModule required username="alice" password={password};')
    with Proxy(lone_broker, make_certificate(sh.folder, "broker"), ("alice", "se//cret")) as proxy:
        sh(f"{sink(proxy)} -F client.properties", [{"n": 1}], env={"PW": "se//cret"})
    assert len(lone_broker.consume("t")) == 1


@pytest.mark.parametrize("store", ["both.pem", "store.p12", "inline"])
def test_a_java_clients_keystore_holds_the_client_certificate(sh, lone_broker, store):
    tls = make_certificate(sh.folder, "broker")
    make_certificate(sh.folder, "client")
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_verify_locations(sh.folder / "client.pem")
    sh("cat client.key client.pem > both.pem && openssl pkcs12 -export -in both.pem -out store.p12 -passout pass:x1")
    key, chain = (" ".join(sh.read(name).decode().splitlines()) for name in ("client.key", "client.pem"))
    settings = {
        "both.pem": "ssl.keystore.type=PEM\nssl.keystore.location=both.pem",
        "store.p12": "ssl.keystore.location=store.p12\nssl.keystore.password=x1",
        "inline": f"ssl.keystore.key={key}\nssl.keystore.certificate.chain={chain}",
    }
    sh.write("client.properties", f"security.protocol=SSL\nssl.truststore.location=broker.pem\n{settings[store]}")
    with Proxy(lone_broker, tls) as proxy:
        sh(f"{sink(proxy)} -F client.properties", [{"n": 1}])
    assert len(lone_broker.consume("t")) == 1


@pytest.mark.parametrize(
    "line, problem",
    [
        ("ssl.truststore.location=store.jks", "keytool -list"),
        ("ssl.keystore.location=store.jks", "keytool -importkeystore"),
        ("ssl.truststore.location=absent.pem", "absent.pem"),
        ("secruity.protocol=SSL", "secruity.protocol"),
        ("sasl.jaas.config=com.sun.security.auth.module.Krb5LoginModule required;", "lacks a username"),
        ("sasl.jaas.config=software.amazon.msk.auth.iam.IAMLoginModule required;", "token.command"),
        ("sasl.mechanism=AWS_MSK_IAM\nsecurity.protocol=SASL_SSL", "AWS_MSK_IAM"),
        ("sasl.mechanism=OAUTHBEARER\nsecurity.protocol=SASL_SSL", "token.endpoint.url"),
        ("ssl.ca.location=absent.pem\nsecurity.protocol=SSL", "ssl.ca.location"),
        ("partitioner.class=com.example.ByRegion", "librdkafka's `partitioner`"),
        ("acks=0", "acks=0"),
        ("producer.ssl.truststore.location=broker.pem", "producer.ssl"),
        ("partitoner=crc32", "partitoner"),
        ("ssl.engine.factory.class=com.example.Factory", "ssl.engine.factory.class"),
        ("ssl.key.password=${file:/run/secrets:key}", "config providers"),
        ('sasl.jaas.config=OAuthBearerLoginModule required oauth.audience="kafka";', "oauth.audience"),
    ],
)
def test_a_setting_that_cannot_work_is_named_with_its_line(sh, lone_broker, line, problem):
    sh.write("store.jks", b"\xfe\xed\xfe\xed\0\0\0\2")
    sh.write("client.properties", f"client.id=a\\\n  b\n{line}\n")
    message = sh(f"{sink(lone_broker)} -F client.properties", status=2).stderr
    assert "client.properties:3: " in message and problem in message


def test_no_secret_is_printed_or_saved(sh, lone_broker, refusing_address):
    sh.write("bad.conf", f"sasl.password {PASSWORD}\n")
    for flags in (
        f"-X {PASSWORD}",
        "-F bad.conf",
        f"-X sasl.password={PASSWORD} -X acks={PASSWORD}",
        f"--registry ftp://alice:{PASSWORD}@{refusing_address}",
    ):
        assert PASSWORD not in sh(f"{source(lone_broker)} {flags}", status=2).stderr
    with Registry() as registry:
        url = registry.url.replace("//", f"//alice:{PASSWORD}@")
        sh(f"{source(lone_broker)} --to end -X sasl.password={PASSWORD} --registry {url} | ep-sink", env=CHECKPOINTED)
    saved = [path.read_bytes() for path in (sh.folder / "state").rglob("*") if path.is_file()]
    assert saved and not any(PASSWORD.encode() in content for content in saved)


def test_a_group_that_may_not_be_read_is_named_as_such(sh, lone_broker):
    lone_broker.fail_requests(mock.FIND_COORDINATOR, *[mock.GROUP_AUTHORIZATION_FAILED] * 100)
    message = sh(f"{source(lone_broker)} --group theirs", status=1).stderr
    assert "group theirs" in message and "Group authorization failed" in message


def test_every_wrong_connection_ends_with_its_cause(sh, cluster, lone_broker, refusing_address, silent_address):
    """Most of these wait some seconds before they give up, so they all run at once."""
    cluster.create_topic("orders")
    for topic, error in (("ordres", mock.UNKNOWN_TOPIC), ("secret", mock.TOPIC_AUTHORIZATION_FAILED)):
        cluster.set_topic_error(topic, error)
    lone_broker.produce("t", [Message(framed(1, b"\2"))])
    login = ("alice", "right")
    with (
        Proxy(lone_broker, make_certificate(sh.folder, "broker"), login) as secure,
        Proxy(lone_broker, make_certificate(sh.folder, "other", "DNS:other.invalid"), login) as misnamed,
        Proxy(lone_broker) as misleading,
        Registry() as failing,
    ):
        misleading.advertised_port = int(refusing_address.rpartition(":")[2])
        failing.failures = 1000
        trusting = f"--brokers {secure.brokers} --topic t {SECURE} -X ssl.ca.location=broker.pem"
        either_tool = {
            f"--brokers {refusing_address} --topic t": "Connection refused",
            f"--brokers {silent_address} --topic t": "timed out",
            f"--brokers {misleading.brokers} --topic t": refusing_address,
            f"--brokers {cluster.brokers} --topic ordres": "did you mean orders?",
            f"--brokers {cluster.brokers} --topic secret": "authorization failed",
            f"--brokers {secure.brokers} --topic t": "security.protocol",
            f"--brokers {secure.brokers} --topic t {SECURE}": "certificate verify failed",
            f"--brokers {misnamed.brokers} --topic t {SECURE} -X ssl.ca.location=other.pem":
                "certificate verify failed",
            trusting: "Authentication failed",
            f"{trusting} -X sasl.mechanism=SCRAM-SHA-256": "Authentication failed",
        }
        causes = {f"{tool} {flags}": cause for flags, cause in either_tool.items() for tool in ("ep-source", "ep-sink")}
        causes[f"{source(lone_broker)} --registry http://alice:{PASSWORD}@{refusing_address}"] = "connect"
        causes[f"{source(lone_broker)} --registry http://{silent_address}"] = "timed out"
        causes[f"{source(lone_broker)} --registry {failing.url} --errors rejected.jsonl"] = "HTTP 500"
        running = {command: sh.start(f"echo {{}} | {command}", {"EP_KAFKA_PASSWORD": PASSWORD}) for command in causes}
        for command, process in running.items():
            result = process.finish()
            assert result.status == 1 and causes[command] in result.stderr, f"{command}\n{result.stderr}"
            assert PASSWORD not in result.stderr and '"end"' not in result.stdout
    assert len(failing.requests) > 3 and not (sh.folder / "rejected.jsonl").exists()
