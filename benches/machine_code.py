"""Verdicts from machine code: how well they agree with the oracle, and what reading the code costs."""

import json
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from measure import OPTLENS, Command, corpus, megabytes, middle, once, output, table
from oracle import compare, shares
from oracle.flow import Flow, flows
from oracle.image import Image, original, run

# Each project's code. What `optlens build` made is found unasked.
PROJECTS = {
    "lua": "objects",
    "lua-lto": "remarks/lua",
    "lua-gcc": "objects",
    "sqlite": "objects",
    "gtest": "objects",
    "eigen": "objects",
    "lz4": ".optlens/target/release/pack",
}

# Each project's program, and the shell command that runs it.
WORKLOADS = {
    "lua-plain": ("lua", "./lua"),
    "lua-gcc": ("lua", "./lua"),
    "sqlite": ("sqlite", "./sqlite"),
    "lz4": (".optlens/target/release/pack", "cat ../sqlite/src/sqlite3.c{,,,,,,,} | .optlens/target/release/pack"),
}


def rows(project: Path, *arguments: str) -> list[compare.Row]:
    return [json.loads(line) for line in output([OPTLENS, *arguments, "--format", "jsonl"], project).splitlines()]


def standard_library(project: Path) -> set[str]:
    """A Rust program also holds the standard library, which came compiled."""
    libraries = Path(output(["rustc", "--print", "target-libdir"], project).strip()).glob("*.rlib")
    symbols = run("llvm-nm-22", "--defined-only", "-j", "--quiet", "--no-llvm-bc", *libraries)
    return {original(symbol) for symbol in symbols.split()}


def unlinked(program: Path, linked: list[Flow], scratch: Path) -> list[Flow]:
    """The functions of the rlibs that the linker left out."""
    members = scratch / "members"
    members.mkdir()
    for library in program.parent.glob("deps/*.rlib"):
        run("llvm-ar-22", "x", f"--output={members}", library)
    names = {name for flow in linked for name in flow.function.names()}
    found = flows([Image(path, scratch) for path in sorted(members.glob("*.o"))])
    return [flow for flow in found if not flow.function.names() & names]


def judge(project: Path, binary: str) -> list[compare.Tally]:
    by_cargo = binary.startswith(".optlens/")
    inputs = ["-s", ".", *([".optlens/records"] if by_cargo else ["remarks", "--binary", binary])]
    listed = rows(project, "list", "--findings", *inputs)
    findings = [each for finding in listed for each in [finding, *finding["repeats"]]]
    paths = sorted((project / binary).glob("*.o")) or [project / binary]
    with tempfile.TemporaryDirectory() as scratch:
        found = flows([Image(path, Path(scratch)) for path in paths])
        if by_cargo:
            found += unlinked(project / binary, found, Path(scratch))
        code = compare.Code(found, f"{project}/")
    # The C library's start-up code has no line tables.
    lined = (flow for flow, _ in code.unique if any(code.stacks[flow.image][at][0].line for at in flow.callees))
    leaves = (flow for flow, _ in code.unique if not flow.callees)
    compiled = {name for flow in [*lined, *leaves] for name in flow.function.names()}
    if by_cargo:
        compiled -= standard_library(project)
    return [*compare.loops(code, findings), *compare.calls(code, rows(project, "inline", "--all", *inputs), compiled)]


def agreement(work: Path) -> None:
    """PROJECTS in the environment names the projects to judge, if not all."""
    results = []
    (work / "disagreements").mkdir(exist_ok=True)
    for name in os.environ.get("PROJECTS", "").split() or PROJECTS:
        tallies = judge(corpus(work, name).resolve(), PROJECTS[name])
        lines = sorted(line for tally in tallies for line in tally.disagreements)
        (work / f"disagreements/{name}.tsv").write_text("".join(f"{line}\n" for line in lines))
        results.append([name, *map(str, tallies)])
    columns = [
        "Forms that hold",
        "Gone loops that are",
        "Loops with a finding",
        "Remaining calls that exist",
        "Calls told",
    ]
    table(["Project", *columns], results)
    print(f"Each disagreement is in {work / 'disagreements'}; addresses count from the function's start.\n")


def loop_shares(work: Path) -> None:
    results = []
    (work / "disagreements").mkdir(exist_ok=True)
    for name, (program, command) in WORKLOADS.items():
        project = corpus(work, name).resolve()
        record = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-c", "100000", "-o", "perf.data"]
        once([*record, "bash", "-c", command], project)
        script = output(["perf", "script", "-i", "perf.data", "--no-demangle", "-F", "sym,symoff,ip,dso"], project)
        records = ".optlens/records" if program.startswith(".optlens/") else "remarks"
        listed = rows(project, "list", "--findings", "-s", ".", "--profile", "perf.data", records)
        with tempfile.TemporaryDirectory() as scratch:
            image = Image(project / program, Path(scratch))
            code = compare.Code(flows([image]), f"{project}/")
        starts = {symbol: at for function in image.functions.values() for at, symbol in function.parts.items()}
        starts |= {symbol: at for at, function in image.functions.items() for symbol in function.symbols}
        sampled = re.findall(rf" (\S+)\+0x([0-9a-f]+) \(.*/{Path(program).name}\)", script)
        counts = Counter(starts[symbol] + int(offset, 16) for symbol, offset in sampled if symbol in starts)
        stacks = image.stacks(counts)
        findings = [each for finding in listed for each in [finding, *finding["repeats"]]]
        equal, near, largest = shares.compare(code, findings, {at: (stacks[at], counts[at]) for at in counts})
        (work / f"disagreements/{name}-shares.tsv").write_text("".join(f"{line}\n" for line in equal.disagreements))
        results.append([name, f"{counts.total():,}", str(equal), str(near), f"{largest / counts.total():.2%}"])
    table(["Project", "Samples", "Equal", "Within 0.1% of the run", "Largest difference"], results)


def cost(work: Path) -> None:
    project = corpus(work, "sqlite")
    sites = {"--no-code": work / "site-no-code", "--binary=objects": work / "site-code"}
    rounds = []
    for _ in range(5):
        costs = []
        for flag, site in sites.items():
            shutil.rmtree(site, ignore_errors=True)
            command: Command = [OPTLENS, "-s", ".", "-o", site, flag, "remarks"]
            costs.append(once(command, project))
        rounds.append(costs)
    medians = [middle(list(costs)) for costs in zip(*rounds, strict=True)]
    results = [
        [
            f"`{flag}`",
            f"{median.seconds:.2f} s",
            f"{median.seconds / medians[0].seconds:.2f}",
            f"{median.peak_mb:.0f} MB",
            f"{megabytes(site):.0f} MB",
        ]
        for (flag, site), median in zip(sites.items(), medians, strict=True)
    ]
    table(["SQLite's report", "Time", "Ratio", "Peak memory", "Site"], results)
