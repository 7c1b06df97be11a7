"""Follows every flag and pragma that is advised for a loop of real numeric code, and counts the loops that it mends."""

import re
import shutil
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from accuracy import Row, rows_of
from measure import OPTLENS, corpus, table

OPUS = "-DOPUS_BUILD -DVAR_ARRAYS -DHAVE_LRINTF -Iinclude -Icelt -Isilk -Isilk/float"
LAME = "-DSTDC_HEADERS -DHAVE_STDINT_H -Dieee754_float32_t=float -include stdint.h -Iinclude -Ilibmp3lame"
# These are for the linker.
NOT_FOR_A_COMPILE = re.compile(r"-lm$|-flto|-Wl,")
SUM = re.compile(r"^\s*(\w+)\s*(?:[-+]=|=[^=;]*\b\1\b)", re.MULTILINE)

Place = tuple[str, int]


@dataclass(frozen=True)
class Build:
    name: str
    compiler: str
    flags: str
    sources: str = ""


BUILDS = [
    Build(name, compiler, f"{level} {flags}", sources)
    for name, flags, sources in [("opus", OPUS, "celt/*.c silk/*.c silk/float/*.c"), ("lame", LAME, "libmp3lame/*.c")]
    for compiler, level in [("clang-22", "-O2"), ("gcc", "-O2"), ("gcc", "-O3")]
] + [Build("lewton", "rustc", ""), Build("jpeg", "rustc", "")]


def loops_of(build: Build, folder: Path, flags: tuple[str, ...], files: set[str]) -> dict[Place, Row]:
    """Builds `files`, or all if there are none. A unit that does not compile has no loops."""
    if build.compiler == "rustc":
        script = f"RUSTFLAGS='{' '.join(flags)}' {OPTLENS} build -- cargo build -q --release"
    else:
        names = " ".join(sorted(files)) if files and all(name.endswith(".c") for name in files) else build.sources
        each = f"{build.compiler} -w {build.flags} {' '.join(flags)} -c {{}} -o {{}}.o"
        script = f"{OPTLENS} build -- sh -c 'ls {names} | xargs -P $(nproc) -I{{}} {each}; true'"
    subprocess.run(script, shell=True, cwd=folder, capture_output=True, check=True)
    entries = rows_of(folder, "list", "--findings", "--topic", "loop", "--no-external")
    rows = [row for entry in entries for row in [entry, *entry["repeats"]] if row["form"] and not row["echo"]]
    # Of several loops on a line, a scalar one counts.
    return {(row["file"], row["line"]): row for row in sorted(rows, key=lambda row: row["form"] == "scalar")}


def advised(row: Row) -> tuple[tuple[str, ...], list[str]]:
    """The flags and the pragmas that the advice's own words name. Of two levels, the higher is meant."""
    spans = row["advice"].split("`")[1::2]
    words = [word for span in spans if span.startswith("-") for word in span.split()]
    flags = [word for word in words if not NOT_FOR_A_COMPILE.match(word) and not (word == "-O2" and "-O3" in words)]
    return tuple(dict.fromkeys(flags)), [span for span in spans if span.startswith("#pragma")]


def needs_edit(row: Row) -> bool:
    """Whether the advice has a further part that names no flag and no pragma, which this benchmark cannot follow."""
    return not all(any(advised({"advice": part})) for part in row["advice"].split(" Also: "))


def body_of(lines: list[str], line: int) -> list[str]:
    """The rest of a loop's first line, and the lines that are indented under it."""
    depth = len(lines[line - 1]) - len(lines[line - 1].lstrip())
    body = [lines[line - 1].rpartition(")")[2]]
    for text in lines[line:]:
        if text.strip() not in ("", "{") and not text.startswith("#") and len(text) - len(text.lstrip()) <= depth:
            break
        body.append(text)
    return body


def is_mended(folder: Path, place: Place, after: dict[Place, Row]) -> bool:
    """Under `omp simd`, GCC's line table puts the loop on a line of its body."""
    file, line = place
    lines = (folder / file).read_text(encoding="latin-1").split("\n")
    count = len(body_of(lines, line)) if "omp simd" in lines[line - 1] else 1
    rows = [after[file, it] for it in range(line, line + count) if (file, it) in after]
    return all(row["form"] != "scalar" for row in rows) and any(
        it["vector_bits"] or it["form"] == "call" for it in rows
    )


def put_pragmas(path: Path, line: int, pragmas: list[str]) -> None:
    """They go on the loop's own line, so that no line moves."""
    lines = path.read_text(encoding="latin-1").split("\n")
    body = body_of(lines, line)
    sums = ",".join(dict.fromkeys(SUM.findall("\n".join(body))))
    usable = [pragma.replace(":sum)", f":{sums})") for pragma in pragmas if sums or ":sum)" not in pragma]
    operators = "".join(f'_Pragma("{pragma.removeprefix("#pragma ")}") ' for pragma in usable)
    lines[line - 1] = re.sub(
        r"\b(?:for|while)\s*\(|\bdo\b", lambda found: operators + found[0], lines[line - 1], count=1
    )
    path.write_text("\n".join(lines), encoding="latin-1")


def fresh_copy(work: Path, build: Build) -> Path:
    folder = work / "advice"
    shutil.rmtree(folder, ignore_errors=True)
    return Path(shutil.copytree(corpus(work, build.name) / "src", folder))


def mended_loops(work: Path) -> None:
    rows, by_reason, mended_by_reason = [], Counter[str](), Counter[str]()
    for build in BUILDS:
        loops = loops_of(build, fresh_copy(work, build), (), set())
        scalar = {at: row for at, row in loops.items() if row["form"] == "scalar" and row["reason"] != "outer-loop"}
        by_flags: defaultdict[tuple[str, ...], list[Place]] = defaultdict(list)
        for place, row in scalar.items():
            if any(advised(row)):
                by_flags[advised(row)[0]].append(place)
        mended = set()
        for flags, places in by_flags.items():
            folder = fresh_copy(work, build)
            for file, line in places:
                put_pragmas(folder / file, line, advised(scalar[file, line])[1])
            after = loops_of(build, folder, flags, {file for file, _ in places})
            for place in places:
                if is_mended(folder, place, after):
                    mended.add(place)
                by_reason[scalar[place]["reason"]] += 1
                mended_by_reason[scalar[place]["reason"]] += place in mended
        unknown = sum(row["reason"] == "unknown" for row in scalar.values())
        tried = {place for places in by_flags.values() for place in places}
        alone = {place for place in tried if not needs_edit(scalar[place])}
        counts = [len(scalar), unknown, len(tried), len(mended), len(alone), len(mended & alone)]
        rows.append([build.name, f"{build.compiler} {build.flags[:3]}".strip(), *map(str, counts)])
    rows.append(["all", "", *(str(sum(int(row[column]) for row in rows)) for column in range(2, 8))])
    columns = ["Scalar inner loops", "`unknown`", "With a flag or pragma", "Mended", "With nothing else", "Mended"]
    table(["Code", "Compiler", *columns], rows)
    reasons = [[reason, str(count), str(mended_by_reason[reason])] for reason, count in by_reason.most_common()]
    table(["Reason", "With a flag or pragma", "Mended"], reasons)
