"""Messages in Avro, and schema registries."""

import base64
import json
import ssl
import uuid

import pytest
from avro_support import encode, framed, record
from kafka_support import make_certificate, read_messages, source  # noqa: F401
from mock_cluster import Message
from mock_registry import Registry

V1 = record("shop.Order", n="long")
V2 = record("shop.Order", n="long", note=["null", "string"])


def test_plain_avro_needs_its_schema(sh, read):
    sh.write("order.avsc", json.dumps(V2))
    orders = [{"n": 0, "note": None}, {"n": 0, "note": "looks framed"}, {"n": -62, "note": "starts with a brace"}]
    assert read("--schema order.avsc", *(encode(V2, order) for order in orders)).records == orders
    assert read("--schema order.avsc --format avro").records == orders
    assert "--schema" in read("", status=3).stderr
    result = read("--schema order.avsc", encode(V2, orders[0]) + b"x", status=3)
    assert result.records == orders and "left over" in result.stderr


def test_a_topic_changes_its_schema_and_its_format_midway(read):
    with Registry("/apis/ccompat/v6") as registry:
        registry.add("/schemas/ids/1", V1)
        registry.add("/schemas/ids/2", V2, schemaType="AVRO", references=[])
        registry.add("/schemas/ids/3", {"type": "object"}, schemaType="JSON")
        registry.failures = 2
        result = read(
            f"--registry {registry.url}/",
            {"n": 0},
            framed(1, encode(V1, {"n": 1})),
            framed(2, encode(V2, {"n": 2, "note": "x"})),
            framed(3, b'{"n":3}'),
            framed(1, encode(V1, {"n": 4})),
        )
    assert result.records == [{"n": 0}, {"n": 1}, {"n": 2, "note": "x"}, {"n": 3}, {"n": 4}]
    assert registry.requests[2:] == [f"/apis/ccompat/v6/schemas/ids/{n}?subject=t-value" for n in (1, 2)]


def test_framed_json_needs_no_registry_and_framed_avro_asks_for_one(read):
    assert "--registry" in read("", framed(1, encode(V1, {"n": 1})), status=2).stderr
    assert read("--partitions 1", Message(framed(3, b'{"n":3}'), 1)).records == [{"n": 3}]


def test_references_are_followed_even_if_soft_deleted(read):
    with Registry() as registry:
        registry.add("/subjects/money/versions/2?deleted=true", record("common.Money", cents="long"))
        money = {"name": "common.Money", "subject": "money", "version": 2}
        registry.add("/subjects/shop%2Fline/versions/1", record("shop.Line", price="common.Money"), references=[money])
        registry.add(
            "/schemas/ids/1",
            record("shop.Order", line="Line", total="common.Money"),
            references=[{"name": "shop.Line", "subject": "shop/line", "version": 1}, money],
        )
        result = read(f"--registry {registry.url} --format avro-registry", framed(1, b"\2\4"))
    assert result.records == [{"line": {"price": {"cents": 1}}, "total": {"cents": 2}}]


def test_schemas_named_in_headers_and_by_long_ids(read):
    guid, body = uuid.UUID(int=7 << 100), encode(V1, {"n": 5})
    global_id = (9).to_bytes(8, "big")
    with Registry("/apis/ccompat/v7") as registry:
        registry.add(f"/schemas/guids/{guid}", V1)
        registry.add("/schemas/ids/1", V1)
        registry.answers["/apis/registry/v2/ids/globalIds/9"] = V1
        result = read(
            f"--registry {registry.url}",
            Message(body, headers=[("__value_schema_id", b"old"), ("__value_schema_id", b"\1" + guid.bytes)]),
            Message(body, headers=[("__value_schema_id", framed(1, b""))]),
            b"\1" + guid.bytes + body,
            Message(body, headers=[("apicurio.value.globalId", global_id)]),
            b"\0" + global_id + body,
        )
    assert result.records == [{"n": 5}] * 5


def test_a_schema_that_a_header_names_goes_before_the_one_in_a_file(sh, read):
    written = record("R", tax="long", net="long")
    sh.write("r.avsc", json.dumps(record("R", net="long", tax="long")))
    with Registry() as registry:
        registry.add("/schemas/ids/2", written)
        message = Message(encode(written, {"tax": 1, "net": 4}), headers=[("__value_schema_id", framed(2, b""))])
        assert read(f"--registry {registry.url} --schema r.avsc", message).records == [{"tax": 1, "net": 4}]


@pytest.mark.parametrize("flags", ["--registry http://{} --registry-user me:hunter2", "--registry http://{}?t=hunter2"])
def test_a_secret_in_the_wrong_place_is_refused_and_not_repeated(sh, refusing_address, flags):
    result = sh(f"ep-source --describe {flags.format(refusing_address)}", status=2)
    assert "EP_REGISTRY_" in result.stderr and "hunter2" not in result.stderr


def test_keys_become_strings(read):
    keys = [
        "text",
        framed(1, encode("string", "avro")),
        framed(2, encode(V1, {"n": 1})),
        framed(3, b"raw"),
        b"\xff\xfe",
        None,
    ]
    with Registry() as registry:
        for schema_id, schema in enumerate(["string", V1, "bytes"], 1):
            registry.add(f"/schemas/ids/{schema_id}", schema)
        result = read(f"--registry {registry.url} --key-as key", *(Message({}, key=key) for key in keys))
    assert [event.get("key") for event in result.records] == ["text", "avro", '{"n":1}', "cmF3", "//4=", None]


def test_apicurios_headers_name_the_schemas_of_keys_and_values(read):
    def named(**ids):
        return [("apicurio." + name.replace("_", "."), number.to_bytes(8, "big")) for name, number in ids.items()]

    with Registry("/apis/ccompat/v7") as registry:
        registry.answers["/apis/registry/v2/ids/globalIds/1"] = "string"
        registry.answers["/apis/registry/v2/ids/globalIds/2"] = {"type": "object"}
        registry.answers["/apis/registry/v2/ids/contentIds/1"] = V1
        result = read(
            f"--registry {registry.url} --key-as key",
            Message(b"\2", key=encode("string", "k"), headers=named(key_globalId=1, value_contentId=1)),
            Message(b"\2", headers=named(value_globalId=404)),
            Message(b' {"n":2}', key=b"\2", headers=named(key_contentId=1, value_globalId=2)),
            status=3,
        )
    assert result.records == [{"n": 1, "key": "k"}, {"n": 2, "key": '{"n":1}'}] and "no schema 404" in result.stderr


@pytest.mark.parametrize("status, code", [(404, 40403), (404, 404), (400, 400), (403, 40301)])
def test_binary_keys_are_base64_and_cost_few_requests(read, status, code):
    keys = [b"\1" + bytes(20), framed(2, b"xyz"), framed(2, b"abc"), framed(1, b"\xff")]
    keys += [n.to_bytes(8, "big") for n in (65, 200, *range(1 << 32, 1 << 35, 1 << 32), (1 << 56) - 1) * 5]
    with Registry() as registry:
        registry.unknown = status, {"error_code": code}
        registry.add("/schemas/ids/1", "string")
        registry.add("/schemas/ids/2", "no such type")
        framed_key = Message({}, key=framed(1, encode("string", "k")))
        messages = (Message({}, key=key, headers=[("h", key)]) for key in keys)
        result = read(f"--registry {registry.url} --key-as k --header-as h=h", framed_key, *messages, framed_key)
    spelt = [{"k": text, "h": text} for text in (base64.b64encode(key).decode() for key in keys)]
    assert result.records == [{"k": "k", "h": None}, *spelt, {"k": "k", "h": None}] and len(registry.requests) < 30


def test_a_key_that_surely_names_a_schema_needs_it(read):
    with Registry() as registry:
        registry.unknown = 403, {"error_code": 40301}
        message = Message({}, key=framed(1, encode("string", "o-1")))
        assert "403" in read(f"--registry {registry.url} --key-as k", message, status=1).stderr


def test_a_registry_that_has_yet_to_learn_of_a_schema_is_asked_again(read):
    with Registry() as registry:
        registry.add("/schemas/ids/1", {"type": "record", "name": "R", "fields": [{"name": "n", "type": "long"}]})
        registry.denials = 2
        assert read(f"--registry {registry.url}", Message(framed(1, b"\2"))).records == [{"n": 1}]


def test_the_subject_finds_the_context_of_an_id_and_of_its_references(sh, lone_broker):
    lone_broker.create_topic("u")
    lone_broker.create_topic("mirrored")
    for topic in "t", "u", "mirrored":
        lone_broker.produce(topic, [Message(framed(1, b"\2"))])
    with Registry() as registry:
        registry.add("/schemas/ids/1", record("R", default="long"))
        registry.add("/schemas/ids/1?subject=u-value", record("R", prod="Id"), subject=":.prod:u-value",
                     references=[{"name": "Id", "subject": "id", "version": 1}])
        registry.add("/subjects/%3A.prod%3Aid/versions/1", record("Id", n="long"))
        registry.answers["/schemas/ids/1?subject=mirrored-value"] = 404
        result = sh(f"{source(lone_broker)} --topic u --topic mirrored --to end --registry {registry.url} |"
                    " ep-transform --drop event_time | ep-sink")
    assert result.records == [{"default": 1}, {"prod": {"n": 1}}, {"default": 1}]


def test_a_bearer_token_comes_from_the_environment_or_a_command(sh, read):
    with Registry(token="t0k3n") as registry:
        registry.add("/schemas/ids/1", V1)
        registry.add("/schemas/ids/2", V1)
        flags = f"--registry {registry.url}"
        refused = read(flags, framed(1, b"\2"), framed(2, b"\2"), status=1, env={"EP_REGISTRY_TOKEN": "hunter2"})
        assert "HTTP 401" in refused.stderr and "hunter2" not in refused.stderr
        assert read(flags, env={"EP_REGISTRY_TOKEN": "t0k3n\n"}).records == [{"n": 1}] * 2
        assert "just the token" in read(flags, status=2, env={"EP_REGISTRY_TOKEN": "t0k3n\nX-More: 1"}).stderr
        flags += " --registry-token-command 'echo >> runs; echo t0k3n' --registry-header 'target-sr-cluster: $LSRC'"
        assert read(flags, env={"LSRC": "lsrc-1"}).records == [{"n": 1}] * 2
    assert sh.read("runs") == b"\n" and registry.headers["target-sr-cluster"] == "lsrc-1"


def test_a_client_certificate_logs_in_to_the_registry(sh, read):
    tls = make_certificate(sh.folder, "registry")
    make_certificate(sh.folder, "client")
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_verify_locations(sh.folder / "client.pem")
    sh("cat client.key client.pem > both.pem && openssl pkcs12 -export -in both.pem -out store.p12 -passout pass:x1 &&"
       " openssl pkey -in client.key -aes128 -passout pass:x1 -out locked.key")
    with Registry(tls=tls) as registry:
        registry.add("/schemas/ids/1", V1)
        flags = f"--registry {registry.url} --registry-ca registry.pem --registry-cert"
        assert "absent.pem" in read(f"{flags} absent.pem", framed(1, b"\2"), status=1).stderr
        assert "locked.key" in read(f"{flags} client.pem --registry-key locked.key", status=1).stderr
        for files in "both.pem", "store.p12", "client.pem --registry-key locked.key":
            assert read(f"{flags} {files}", env={"EP_REGISTRY_KEY_PASSWORD": "x1"}).records == [{"n": 1}]


def test_an_avro_string_that_looks_like_json_is_still_avro(sh, read):
    schema, value = record("Wrapper", body="string"), {"body": '{"amount":12345}'}
    body = encode(schema, value)
    assert json.loads(body) == {"amount": 12345}
    sh.write("wrapper.avsc", json.dumps(schema))
    assert "--registry" in read("", framed(1, body), status=2).stderr
    with Registry() as registry:
        registry.add("/schemas/ids/1", schema)
        assert read(f"--registry {registry.url}").records == [value]
    assert read("--schema wrapper.avsc", body, b'\n{"n":1}').records == [value, value, {"n": 1}]


def test_only_the_registrys_own_word_rejects_a_message(read):
    good = framed(1, encode(V1, {"n": 1}))
    with Registry() as registry:
        registry.add("/schemas/ids/1", V1)
        registry.add("/schemas/ids/2", "struct", schemaType="THRIFT")
        result = read(f"--registry {registry.url}", good, framed(404, b"\2"), framed(2, b"\0\x08\1"), good, status=3)
        assert result.records == [{"n": 1}] * 2 and "no schema 404" in result.stderr and "THRIFT" in result.stderr
        assert "base URL" in read(f"--registry {registry.url}/wrong", status=1).stderr


def test_https_is_verified_and_credentials_are_sent_but_not_shown(sh, read):
    password = "p@ss/w:rd"
    with Registry(login=f"alice:{password}", tls=make_certificate(sh.folder, "registry")) as registry:
        registry.add("/schemas/ids/1", V1)
        flags = f"--registry {registry.url} --registry-user alice"
        env = {"EP_REGISTRY_PASSWORD": password}
        assert "certificate" in read(flags, framed(1, b"\2"), status=1, env=env).stderr
        assert read(f"{flags} --registry-ca registry.pem", env=env).records == [{"n": 1}]
        assert read(flags, env=env | {"CURL_CA_BUNDLE": "registry.pem"}).records == [{"n": 1}]
        in_url = f"--registry-ca registry.pem --registry {registry.url}".replace("//", "//alice:{}@")
        assert read(in_url.format("p%40ss%2Fw:rd")).records == [{"n": 1}]
        refused = read(in_url.format("hunter2/x"), status=1).stderr
    assert "HTTP 401" in refused and "hunter2" not in refused


@pytest.mark.parametrize("flags", ["--registry-user alice --registry {}", "--registry alice:hunter2@{}"])
def test_credentials_need_an_address_with_a_scheme(read, flags):
    with Registry() as registry:
        result = read(flags.format(registry.url.removeprefix("http://")), framed(1, b"\2"), status=None)
    assert result.status != 0 and "https://" in result.stderr and "hunter2" not in result.stderr
    assert registry.requests == []


def test_registry_ca_replaces_the_systems_certificates(sh, lone_broker):
    """The system is made to trust the registry, in a mount namespace that only the command sees."""
    if sh("test -d /etc/ssl/certs && unshare -rm true", status=None).status != 0:
        pytest.skip("needs a mount namespace")
    tls = make_certificate(sh.folder, "registry")
    make_certificate(sh.folder, "other", "DNS:other.invalid")
    sh("mkdir certs && cp registry.pem certs && openssl rehash certs && cp registry.pem certs/ca-certificates.crt")
    lone_broker.produce("t", [Message(framed(1, b"\2"))])
    with Registry(tls=tls) as registry:
        registry.add("/schemas/ids/1", V1)
        command = ("env -u CURL_CA_BUNDLE -u SSL_CERT_FILE unshare -rm sh -c 'mount --bind certs /etc/ssl/certs && "
                   f"exec \"$@\"' - {source(lone_broker)} --to end --registry {registry.url}")
        assert sh(command).events[0]["n"] == 1
        assert "certificate" in sh(f"{command} --registry-ca other.pem", status=1).stderr
