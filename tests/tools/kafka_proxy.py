"""Stands before a mock cluster of one broker, and adds what that lacks: TLS, SASL PLAIN, a topic that gains
partitions, and a network that swallows everything."""

import socket
import socketserver
import ssl
import struct
import subprocess
import threading

METADATA, FIND_COORDINATOR, SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE = 3, 10, 17, 18, 36
UNSUPPORTED_VERSION, SASL_AUTHENTICATION_FAILED = 35, 58


def make_certificate(folder, name, alternative_name="IP:127.0.0.1"):
    """Writes the self-signed NAME.pem, and returns a server's context for it."""
    subprocess.run(
        [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-subj",
            f"/CN={alternative_name.partition(':')[2]}",
            "-addext",
            f"subjectAltName={alternative_name}",
            "-keyout",
            f"{name}.key",
            "-out",
            f"{name}.pem",
        ],
        cwd=folder,
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / f"{name}.pem", folder / f"{name}.key")
    return context


def string(text):
    return struct.pack(">h", len(text)) + text


class Reader:
    def __init__(self, data):
        self.data, self.at = data, 0

    def number(self, code):
        self.at += struct.calcsize(code)
        return struct.unpack_from(">" + code, self.data, self.at - struct.calcsize(code))[0]

    def skip(self, *codes):
        """Numbers by their struct code, strings by "s", and arrays of 32-bit numbers by "a"."""
        for code in codes:
            size = self.number({"s": "h", "a": "i"}.get(code, code))
            self.at += max(size, 0) * {"s": 1, "a": 4}.get(code, 0)


def with_fewer_partitions(metadata, count):
    """`metadata` is an answer of version 2."""
    reader = Reader(metadata)
    for _ in range(reader.number("i")):
        reader.skip("i", "s", "i", "s")
    reader.skip("s", "i")
    topics = reader.number("i")
    result = metadata[: reader.at]
    for _ in range(topics):
        start = reader.at
        reader.skip("h", "s", "b")
        result += metadata[start:reader.at]
        partitions = []
        for _ in range(reader.number("i")):
            start = reader.at
            reader.skip("h", "i", "i", "a", "a")
            partitions.append(metadata[start:reader.at])
        result += struct.pack(">i", len(partitions[:count])) + b"".join(partitions[:count])
    return result


def with_sasl(versions):
    """Adds SASL to an answer to ApiVersions, and holds Metadata at the version that we can rewrite."""
    count = struct.unpack_from(">i", versions, 2)[0]
    entries = {key: (low, high) for key, low, high in struct.iter_unpack(">hhh", versions[6:6 + 6 * count])}
    entries |= {METADATA: (0, 2), SASL_HANDSHAKE: (0, 1), SASL_AUTHENTICATE: (0, 0)}
    listed = b"".join(struct.pack(">hhh", key, *entries[key]) for key in sorted(entries))
    return struct.pack(">hi", 0, len(entries)) + listed + versions[6 + 6 * count:]


def receive(stream):
    size = stream.read(4)
    if len(size) < 4 or not 0 < int.from_bytes(size, "big") < 1 << 26:
        raise ConnectionError
    return stream.read(int.from_bytes(size, "big"))


def send(connection, frame):
    connection.sendall(struct.pack(">i", len(frame)) + frame)


class Connection(socketserver.BaseRequestHandler):
    def handle(self):
        proxy = self.server
        self.admitted = proxy.login is None
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            client = proxy.tls.wrap_socket(self.request, server_side=True) if proxy.tls else self.request
            with client, socket.create_connection(("127.0.0.1", proxy.broker_port)) as self.broker:
                with client.makefile("rb") as requests, self.broker.makefile("rb") as self.answers:
                    while True:
                        request = receive(requests)
                        answer = self.answer(request)
                        proxy.flowing.wait()
                        send(client, request[4:8] + answer)
        except OSError:
            pass

    def answer(self, request):
        proxy = self.server
        kind, version = struct.unpack_from(">hh", request)
        if kind == API_VERSIONS and version > 2:
            return struct.pack(">hihhh", UNSUPPORTED_VERSION, 1, API_VERSIONS, 0, 2)
        if kind == SASL_HANDSHAKE:
            return struct.pack(">hi", 0, 2) + string(b"PLAIN") + string(b"SCRAM-SHA-256")
        if kind == SASL_AUTHENTICATE:
            self.admitted = request.endswith("\0{}\0{}".format(*proxy.login).encode())
            # A careless broker, which repeats what it was sent.
            complaint = b"Authentication failed: " + request.rpartition(b"\0")[2]
            error = (
                struct.pack(">hh", 0, -1)
                if self.admitted
                else struct.pack(">h", SASL_AUTHENTICATION_FAILED) + string(complaint)
            )
            return error + struct.pack(">i", 0)
        if kind != API_VERSIONS and not self.admitted:
            raise ConnectionError
        send(self.broker, request)
        answer = receive(self.answers)[4:]
        if kind == API_VERSIONS:
            return with_sasl(answer)
        if kind == METADATA and proxy.partitions is not None:
            answer = with_fewer_partitions(answer, proxy.partitions)
        if kind in (METADATA, FIND_COORDINATOR):
            return answer.replace(
                *(b"127.0.0.1" + struct.pack(">i", port) for port in (proxy.broker_port, proxy.advertised_port))
            )
        return answer


class Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, cluster, tls=None, login=None, partitions=None):
        super().__init__(("127.0.0.1", 0), Connection)
        self.broker_port = int(cluster.brokers.rpartition(":")[2])
        self.advertised_port = self.server_address[1]
        self.brokers = f"127.0.0.1:{self.advertised_port}"
        self.tls, self.login, self.partitions = tls, login, partitions
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.flowing.set()
        self.shutdown()
        self.server_close()
