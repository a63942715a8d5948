"""Consuming a topic, beside `kcat -C -e`, on librdkafka's mock cluster."""

import itertools
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/tools"))
from mock_cluster import Message, MockCluster  # noqa: E402

BROKERS = 3
BYTES_PER_PARTITION = 4 << 20  # The mock drops what is beyond 5 MiB.
OVERHEAD_PER_MESSAGE = 16


@dataclass(frozen=True)
class ConsumeTimes:
    messages: int
    partitions: int
    ep_seconds: float
    kcat_seconds: float
    tuned_kcat_seconds: float  # With a queue that holds the whole topic, so that its fetching never pauses.


def _fill(cluster: MockCluster, lines: list[bytes]) -> int:
    """Deals the lines out over as many partitions as they need, and returns that number."""
    partitions = sum(len(line) + OVERHEAD_PER_MESSAGE for line in lines) // BYTES_PER_PARTITION + 1
    cluster.create_topic("bench", partitions)
    first = int(time.time() * 1000) - len(lines)
    messages = (Message(line, n % partitions, first + n) for n, line in enumerate(lines))
    # The mock answers a fetch with one batch of each partition, so batches are as large as a broker's answer.
    cluster.produce("bench", messages, {"linger.ms": "2000", "queue.buffering.max.messages": "2000000"})
    return partitions


def _best_time(command: list[str], marker: bytes, expected: int, runs: int) -> float:
    """Checks that `expected` lines of the output start with `marker`, then times runs that print to nowhere."""
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        count = sum(line.startswith(marker) for line in process.stdout or ())
    if process.returncode != 0 or count != expected:
        raise RuntimeError(f"{command[0]} exited {process.returncode} with {count} of {expected} messages")
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def measure_consuming(bin_folder: Path, workload: Path, messages: int = 500_000, runs: int = 3) -> ConsumeTimes:
    """Each of the first lines of `workload` becomes a message."""
    with workload.open("rb") as file:
        lines = [line.rstrip() for line in itertools.islice(file, messages)]
    with MockCluster(BROKERS) as cluster:
        partitions = _fill(cluster, lines)
        ep = [str(bin_folder / "ep-source"), "--brokers", cluster.brokers, "--topic", "bench", "--to", "end"]
        kcat = ["kcat", "-C", "-e", "-q", "-b", cluster.brokers, "-t", "bench"]
        tuning = ["-X", "queued.min.messages=2000000", "-X", "queued.max.messages.kbytes=1000000",
                  "-X", "fetch.wait.max.ms=10"]
        default, tuned = (_best_time(command, b"{", len(lines), runs) for command in (kcat, kcat + tuning))
        ep_seconds = _best_time(ep, b'{"_ep":{"time"', len(lines), runs)
    return ConsumeTimes(len(lines), partitions, ep_seconds, default, tuned)
