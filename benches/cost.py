"""What a small job costs: beside much prebuilt code, in each turn of `--watch`, and on a machine that is new to optlens."""

import os
import re
import shutil
import signal
import statistics
import subprocess
import time
from pathlib import Path

from measure import OPTLENS, REPOSITORY, Command, Cost, corpus, middle, once, table

ROUNDS = 7
TINY_UNIT = """void add(int *restrict a, const int *restrict b, int n) {
  for (int i = 0; i < n; i++)
    a[i] += b[i] + NUMBER;
}
int main(void) { return 0; }
"""
PREBUILT = [f"/usr/lib/llvm-14/lib/libLLVM{name}.a" for name in ["Core", "Support", "Analysis", "CodeGen"]]
MAKEFILE = f"""program: unit.o
\tclang++-22 -fuse-ld=lld unit.o -Wl,--whole-archive {" ".join(PREBUILT)} \\
\t  -Wl,--no-whole-archive,--unresolved-symbols=ignore-all -o $@
unit.o: unit.c
\tclang-22 -O2 -c unit.c
"""


def prebuilt(work: Path) -> None:
    """The unit is edited before each command, so each build compiles, links and compares."""
    folder = work / "prebuilt"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "Makefile").write_text(MAKEFILE)
    commands: dict[str, Command] = {
        "`make` alone": ["make"],
        "`optlens build -- make`": [OPTLENS, "build", "--", "make"],
        "`optlens list --findings`, without a cache": [
            OPTLENS,
            "list",
            "--findings",
            "--binary=program",
            "unit.opt.yaml",
        ],
    }
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for number in range(ROUNDS):
        for offset, (name, command) in enumerate(commands.items()):
            if "make" in command:
                (folder / "unit.c").write_text(TINY_UNIT.replace("NUMBER", str(2 * number + offset + 1)))
            costs[name].append(once(command, folder))
    medians = {name: middle(runs) for name, runs in costs.items()}
    rows = [[name, f"{cost.seconds:.2f} s", f"{cost.cpu_seconds:.2f} s"] for name, cost in medians.items()]
    table([f"One unit in a program of {(folder / 'program').stat().st_size / 1e6:.0f} MB", "Time", "CPU"], rows)


def watch(work: Path) -> None:
    """A turn lasts from the save until optlens waits again. Plain Cargo builds a copy with the same edits."""
    rows = []
    for name, source in [("The program", "src/main.rs"), ("The library, lz4_flex", "lz4_flex/src/lib.rs")]:
        watched, plain = work / "watched", work / "plain"
        for folder in [watched, plain]:
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(corpus(work, "lz4"), folder, ignore=shutil.ignore_patterns(".optlens", "html"))
        cargo = ["cargo", "build", "-q", "--release"]
        once(cargo, plain)
        command: Command = [OPTLENS, "build", "--watch", "--", *cargo]
        with subprocess.Popen(command, cwd=watched, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as it:
            wait_for_turn(it)
            turns, builds = [], []
            for _ in range(ROUNDS):
                add_line(plain / source)
                builds.append(once(cargo, plain).seconds)
                start = time.perf_counter()
                add_line(watched / source)
                wait_for_turn(it)
                turns.append(time.perf_counter() - start)
            it.send_signal(signal.SIGTERM)
        turn, build = statistics.median(turns), statistics.median(builds)
        rows.append([name, f"{build:.2f} s", f"{turn:.2f} s ({turn / build:.1f}×)"])
    table(["Edited", "Plain Cargo", "A turn of `--watch`"], rows)


def add_line(source: Path) -> None:
    """At the top, so that every record of the file moves."""
    source.write_text("\n" + source.read_text())


def wait_for_turn(watcher: "subprocess.Popen[str]") -> None:
    told = ""
    for line in watcher.stderr or []:
        told += line
        if "the build failed" in line:
            watcher.terminate()
        elif "waiting for a source" in line and "the build failed" not in told:
            return
    raise SystemExit(f"the watch ended:\n{told}")


def first_run(work: Path) -> None:
    """The README's commands as it spells them, in a new clone and with no crate downloaded yet."""
    clone, cargo_home = work / "clone", work / "cargo-home"
    for folder in [clone, cargo_home]:
        shutil.rmtree(folder, ignore_errors=True)
    subprocess.run(["git", "clone", "-q", REPOSITORY, clone], check=True)
    cargo_home.mkdir()
    # The settings may name a mirror of the registry.
    for settings in Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")).glob("config*"):
        shutil.copy(settings, cargo_home)
    rows = []
    for line in re.findall(r"(?m)^cargo .*?(?= +#|$)", (clone / "README.md").read_text()):
        cost = once(["env", f"CARGO_HOME={cargo_home}", "sh", "-c", line], clone)
        rows.append([f"`{line}`", f"{cost.seconds:.0f} s", f"{cost.cpu_seconds:.0f} s"])
    if not (clone / "html/index.html").exists():
        raise SystemExit("the README's commands wrote no report")
    table(["Command", "Time", "CPU"], rows)
    shutil.rmtree(clone)
