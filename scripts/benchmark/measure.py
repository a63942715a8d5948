"""Runs commands, and measures them."""

import re
import statistics
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Bench:
    folder: Path
    events: int
    runs: int

    def shell(self, command: str) -> str:
        done = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=self.folder, capture_output=True,
                              text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{command}\nfailed with status {done.returncode}: {done.stderr}")
        return done.stdout

    def seconds(self, command: str) -> float:
        # Removing the last result is the file system's work, not the next command's.
        for output in re.findall(r"\b\w+\.out\b", command):
            (self.folder / output).unlink(missing_ok=True)
        start = time.perf_counter()
        self.shell(command)
        return time.perf_counter() - start

    def race(self, commands: Sequence[str]) -> list[float]:
        """The median seconds of each. They take turns, so that a noisy moment hurts all alike."""
        rounds = [[self.seconds(command) for command in commands] for _ in range(self.runs)]
        return [statistics.median(times) for times in zip(*rounds)]

    def peak_mib(self, command: str) -> float:
        """The most memory that any one process of the command had resident."""
        (self.folder / "measured.sh").write_text(command)
        self.shell("/usr/bin/time -f %M -o peak bash -o pipefail measured.sh")
        return int((self.folder / "peak").read_text()) / 1024

    def file(self, name: str, lines: Iterable[str]) -> str:
        """Writes the file unless an earlier run has, and reads it into the page cache."""
        if not (self.folder / name).exists():
            with open(self.folder / "draft", "w", encoding="utf-8") as draft:
                draft.writelines(line + "\n" for line in lines)
            (self.folder / "draft").rename(self.folder / name)
        self.shell(f"sync {name} && cat {name} > /dev/null")
        return name


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints Markdown, as the manual has it."""
    print(f"\n{title}\n\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
