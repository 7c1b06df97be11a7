"""Runs a command and tells what it cost."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
OPTLENS = Path(os.environ.get("OPTLENS", REPOSITORY / "target/release/optlens"))

Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    stderr: str

    def stages(self) -> str:
        prefix = "optlens: time: "
        return ", ".join(line.removeprefix(prefix) for line in self.stderr.splitlines() if line.startswith(prefix))


def once(command: Command, cwd: Path) -> Cost:
    """GNU time gives the peak: a child of this process would start out with this process's own."""
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        timed: Command = ["/usr/bin/time", "-f", "%M %U %S", "-o", usage.name, *command]
        done = subprocess.run(timed, cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr}")
        kilobytes, user, system = map(float, usage.read().split())
        return Cost(seconds, user + system, kilobytes * 1024 / 1e6, done.stderr)


def middle(costs: list[Cost]) -> Cost:
    seconds = statistics.median_high(cost.seconds for cost in costs)
    return next(cost for cost in costs if cost.seconds == seconds)


def median(command: Command, cwd: Path, runs: int = 5) -> Cost:
    return middle([once(command, cwd) for _ in range(runs)])


def in_turns(commands: list[Command], cwd: Path, runs: int) -> list[float]:
    """The median seconds of each command. They take turns, so that all meet the same machine."""
    rounds = [[once(command, cwd).seconds for command in commands] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def output(command: Command, cwd: Path) -> str:
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def corpus(work: Path, name: str) -> Path:
    subprocess.run([REPOSITORY / "benches/corpus.sh", work, name], check=True)
    return work / name


def table(columns: list[str], rows: list[list[str]]) -> None:
    for row in [columns, ["---"] * len(columns), *rows]:
        print("|", " | ".join(row), "|", flush=True)
    print()
