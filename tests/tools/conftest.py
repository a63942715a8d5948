"""Runs the real executables through real pipes. EP_BIN names their folder (default: build/bin)."""

import json
import os
import select
import signal
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from mock_cluster import MockCluster
from records import from_lines, kind, to_lines, without_envelope

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("EP_BIN", ROOT / "build/bin")).resolve()
ENV = {name: value for name, value in os.environ.items() if not name.startswith("EP_")}
ENV["PATH"] = f"{BIN}:{os.environ['PATH']}"
PATIENCE = 120  # Seconds. Only a failing test waits this long.
CHECKPOINTED = {"EP_CHECKPOINT": "state"}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@dataclass
class Result:
    status: int
    raw: bytes
    stderr: str

    @property
    def stdout(self):
        return self.raw.decode()

    @property
    def records(self):
        return from_lines(self.raw)

    @property
    def kinds(self):
        return [kind(record) for record in self.records]

    @property
    def events(self):
        """As a sink would write them."""
        return [without_envelope(record) for record in self.records if kind(record) == "event"]

    def times(self, of="event"):
        return [record.get("_ep", {}).get("time") for record in self.records if kind(record) == of]

    @property
    def stats(self):
        # Another tool's message may come after them.
        return json.loads([line for line in self.stderr.splitlines() if line.startswith("{")][-1])


class Process:
    """A bash command in its own process group, which a test feeds and reads while it runs."""

    def __init__(self, command, folder, env):
        self.popen = subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", command], cwd=folder,
            env={**ENV, "XDG_STATE_HOME": f"{folder}/.state", **env},
            bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)
        self.pending = b""

    def send(self, *records):
        self.popen.stdin.write(to_lines(records).encode())

    def read(self, timeout=PATIENCE):
        """The next record, or None if none comes in time or stdout has ended."""
        deadline = time.monotonic() + timeout
        while b"\n" not in self.pending:
            if not select.select([self.popen.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                return None
            chunk = self.popen.stdout.read(65536)
            if not chunk:
                return None
            self.pending += chunk
        line, self.pending = self.pending.split(b"\n", 1)
        return json.loads(line)

    def read_until(self, wanted):
        """The records up to and including the next of that kind."""
        records = []
        while not records or kind(records[-1]) != wanted:
            records.append(self.read())
            assert records[-1] is not None, self.finish().stderr
        return records

    def read_events(self, count):
        """The records up to and including that many events."""
        return [record for _ in range(count) for record in self.read_until("event")]

    def next(self, wanted):
        return self.read_until(wanted)[-1]

    def read_for(self, seconds):
        records = []
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and (record := self.read(deadline - time.monotonic())) is not None:
            records.append(record)
        return records

    def signal(self, number):
        """To the whole pipeline, as a terminal sends it."""
        try:
            os.killpg(self.popen.pid, number)
        except ProcessLookupError:
            pass

    def finish(self, stdin=b""):
        """Closes stdin and waits for the end."""
        out, err = self.popen.communicate(stdin, timeout=PATIENCE)
        return Result(self.popen.returncode, self.pending + out, err.decode(errors="replace"))

    def stop(self, number):
        self.signal(number)
        return self.finish()


class Shell:
    """Runs bash commands, with pipefail, in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def __call__(self, command, stdin="", status=0, env=None):
        """Runs to the end and checks the exit status, unless that is None. `stdin`: text, bytes or records."""
        result = self.start(command, env).finish(self.encode(stdin))
        assert status is None or result.status == status, f"{command}\nstatus {result.status}\n{result.stderr}"
        return result

    def start(self, command, env=None):
        self.started.append(Process(command, self.folder, env or {}))
        return self.started[-1]

    def write(self, name, content):
        (self.folder / name).write_bytes(self.encode(content))

    def read(self, name):
        return (self.folder / name).read_bytes()

    def records(self, name):
        return from_lines(self.read(name))

    def wait_for(self, name, text, times=1):
        """Waits until the file holds the text."""
        wait_until(lambda: (self.folder / name).exists() and self.read(name).count(text.encode()) >= times)

    @staticmethod
    def encode(content):
        if isinstance(content, bytes):
            return content
        return (content if isinstance(content, str) else to_lines(content)).encode()


@pytest.fixture
def sh(tmp_path):
    shell = Shell(tmp_path)
    yield shell
    for process in shell.started:
        if process.popen.poll() is None:
            process.signal(signal.SIGKILL)
            process.popen.wait()


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    """One broker of Apache Kafka. A test that stops it starts it again."""
    from real_broker import Broker  # It imports this file.
    with Broker(tmp_path_factory.mktemp("kafka"), cluster_id="epTheBrokerOfTheTestsw") as started:
        yield started


@pytest.fixture
def new_topic(broker):
    """Names topics on that broker, which the test then creates."""
    from kafka_topic import Topic
    return lambda name=None: Topic(broker, name)


@pytest.fixture
def topic(new_topic):
    return new_topic()


@pytest.fixture
def cluster():
    """Topic t has three partitions, each on a broker of its own."""
    with MockCluster(3) as started:
        started.create_topic("t", 3)
        yield started


@pytest.fixture
def lone_broker():
    """Topic t has three partitions, all on one broker."""
    with MockCluster(1) as started:
        started.create_topic("t", 3)
        yield started


@pytest.fixture
def silent_address():
    """Takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture
def refusing_address():
    """Bound, so that nothing else can have it, but not listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
