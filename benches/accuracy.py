"""Holds optlens's answers against other tools' on the real corpus."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from measure import OPTLENS, corpus, once, output, table

Row = dict[str, Any]


def rows_of(project: Path, *args: str) -> list[Row]:
    return [json.loads(line) for line in output([OPTLENS, *args, "--format", "jsonl"], project).splitlines()]


def called_in(program: Path) -> set[str]:
    """The targets of calls and tail calls. A jump to a function's own start is a loop."""
    listing = output(["llvm-objdump-22", "-d", "--no-show-raw-insn", program], program.parent)
    called, current = set(), ""
    for start, how, target in re.findall(r"(?m)^[0-9a-f]+ <(.+)>:$|\t(call|j)\w*\t0x[0-9a-f]+ <([^+>]+)>", listing):
        current = start or current
        if target and (how == "call" or target != current):
            called.add(re.sub(r"\.(llvm|specialized)\.\d+", "", target))
    return called


def verdicts(work: Path) -> None:
    rows = []
    for name, program in [("lua", "lua"), ("lua-lto", "remarks/lua"), ("sqlite", "sqlite")]:
        project = corpus(work, name)
        called, callees = called_in(project / program), rows_of(project, "inline", "--all", "remarks")
        wrong = [row for row in callees if row["fully_inlined"] == (row["callee"].split(".")[0] in called)]
        too_good = [row["callee"] for row in wrong if row["fully_inlined"]]
        too_bad = [row["callee"] for row in wrong if not row["fully_inlined"]]
        rows.append([name, f"{len(callees) - len(wrong)} of {len(callees)}", " ".join(too_good), " ".join(too_bad)])
    table(["Corpus", "Callees that agree", "Said inlined, but called", "Said called, but not"], rows)


def samples(work: Path) -> None:
    project = corpus(work, "lua-plain")
    once(["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "10000", "-o", "perf.data", "./lua"], project)
    script = output(["perf", "script", "-i", "perf.data", "-F", "sym,symoff,ip,dso"], project)
    hits = re.findall(r" (\w+)\+0x([0-9a-f]+) \(.*/lua\)", script)
    once([OPTLENS, "--profile", "perf.data", "-o", work / "site", "remarks"], project)

    report = output(
        ["perf", "report", "-i", "perf.data", "--stdio", "-q", "-n", "--dsos", "lua", "--sort", "sym"], project
    )
    theirs = [(name, int(count)) for count, name in re.findall(r"(\d+) +\[\.\] (\w+)", report)][:10]
    counts = rows_of(project, "list", "--name", "InstructionCount", "--profile", "perf.data", "remarks")
    ours = {row["function"]: row["hotness"] for row in counts}
    is_top_ten = sorted(ours.values(), reverse=True)[:10] == [count for _, count in theirs]
    same_functions = sum(is_top_ten and ours[name] == count for name, count in theirs)

    symbols = re.findall(r"([0-9a-f]+) [tT] (\w+)", output(["llvm-nm-22", "lua"], project))
    starts = {name: int(address, 16) for address, name in symbols}
    by_address = Counter(hex(starts[name] + int(offset, 16)) for name, offset in hits)
    by_line: Counter[tuple[str, int]] = Counter()
    for place in json.loads(output(["llvm-symbolizer-22", "--output-style=JSON", "-e", "lua", *by_address], project)):
        frame = place["Symbol"][0]
        by_line[Path(frame["FileName"]).name, frame["Line"]] += by_address[place["Address"]]
    lines = [key for key in by_line if key[1] > 0]
    shown = {
        (page.name.removeprefix("src_").split(".html")[0].split(".part")[0], int(line)): share
        for page in (work / "site").glob("src_*.html")
        for line, share in re.findall(r"id=L(\d+).*?<small>([^ ]+) of samples", page.read_text())
    }
    total = script.count("\n")
    same_lines = sum(shown.get(key) == label(100 * by_line[key] / total) for key in lines)

    lua = corpus(work, "lua")
    copies = sum(row["copies"] for row in rows_of(lua, "inline", "--all", "--binary", "lua", "remarks"))
    statistics = json.loads(output(["llvm-dwarfdump-22", "--statistics", "lua"], lua))
    table(
        ["Comparison", "Agreement"],
        [
            ["The ten hottest functions and their samples, with `perf report`", f"{same_functions} of 10"],
            ["Each line's share of samples, with `llvm-symbolizer`", f"{same_lines} of {len(shown.keys() | lines)}"],
            ["Inlined copies, with `llvm-dwarfdump --statistics`", f"{copies} and {statistics['#inlined functions']}"],
        ],
    )


def label(percent: float) -> str:
    """As a page shows a share."""
    tenths = int(percent * 10 + 0.5)
    return "&#60;0.1%" if tenths == 0 else f"{tenths / 10}%" if tenths < 100 else f"{int(percent + 0.5)}%"
