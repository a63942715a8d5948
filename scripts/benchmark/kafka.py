"""Consuming a topic, beside `kcat -C -e`, on librdkafka's mock cluster."""

import sys
from pathlib import Path

from . import shop
from .measure import Bench, table, verdict

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/tools"))
from mock_cluster import Message, MockCluster  # type: ignore[import]  # noqa: E402

BYTES_PER_PARTITION = 4 << 20  # The mock drops what is beyond 5 MiB.
OVERHEAD_PER_MESSAGE = 16
# A queue that holds the whole topic, so that kcat's fetching never pauses.
TUNING = "-X queued.min.messages=2000000 -X queued.max.messages.kbytes=1000000 -X fetch.wait.max.ms=10"


def fill(cluster: MockCluster, lines: list[bytes]) -> int:
    """Deals the lines out over as many partitions as they need, and returns that number."""
    partitions = sum(len(line) + OVERHEAD_PER_MESSAGE for line in lines) // BYTES_PER_PARTITION + 1
    cluster.create_topic("bench", partitions)
    messages = (Message(line, n % partitions, 1000 * shop.START + n) for n, line in enumerate(lines))
    # The mock answers a fetch with one batch of each partition, so batches are as large as a broker's answer.
    cluster.produce("bench", messages, {"linger.ms": "2000", "queue.buffering.max.messages": "2000000"})
    return partitions


def consuming(bench: Bench) -> None:
    count = bench.events // 4
    with MockCluster(3) as cluster:
        partitions = fill(cluster, [line.encode() for line in shop.lines(count)])
        ep = f"ep-source --brokers {cluster.brokers} --topic bench --to end"
        kcat = f"kcat -C -e -q -b {cluster.brokers} -t bench"
        for command in (f"{ep} | ep-sink", kcat):
            if int(bench.shell(f"{command} | wc -l")) != count:
                raise SystemExit(f"{command} did not give {count} messages")
        ours, plain, tuned = bench.race([f"{command} > /dev/null" for command in (ep, kcat, f"{kcat} {TUNING}")])
    table(f"Consuming {count:,} messages from {partitions} partitions (ep-source: {ours:.2f} s)",
          ["Peer", "Time", "Times its speed", "Target"],
          [["kcat -C -e", f"{plain:.2f} s", f"{plain / ours:.2f}", f"0.8: {verdict(plain / ours >= 0.8)}"],
           ["the same with an unbounded queue", f"{tuned:.2f} s", f"{tuned / ours:.2f}", ""]])
