"""How cost grows: ten times the input along each axis, and a build the size of clang's."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from measure import OPTLENS, corpus, median, megabytes, once, table

COPIES = 17


def records(file: str, line: int, caller: str, caller_line: int, detail: int) -> str:
    """A refused call, a load that it clobbers, and a loop that it blocks."""
    place = f"DebugLoc: {{ File: {file}, Line: {line}, Column: {detail + 1} }}\n"
    head = f"{place}Function: {caller}\nHotness: {detail}\nArgs:\n"
    return (
        f"--- !Missed\nPass: inline\nName: TooCostly\n{head}  - Callee: shared\n"
        "    DebugLoc: { File: shared.h, Line: 1, Column: 0 }\n"
        f"  - Caller: {caller}\n    DebugLoc: {{ File: {file}, Line: {caller_line}, Column: 0 }}\n...\n"
        f"--- !Missed\nPass: gvn\nName: LoadClobbered\n{head}  - ClobberedBy: call\n    {place}...\n"
        f"--- !Analysis\nPass: loop-vectorize\nName: CantVectorizeLibcall\n{head}  - String: call\n...\n"
        f"--- !Missed\nPass: loop-vectorize\nName: MissedDetails\n{head}  - String: loop\n...\n"
    )


def unit(folder: Path, name: str, lines: int, text: str) -> None:
    (folder / f"{name}.c").write_text('  for (int i = 0; i < 9; i++) shared("x"); /* more */\n' * lines)
    (folder / f"{name}.opt.yaml").write_text(text)


def units(folder: Path, size: int) -> None:
    for number in range(size // 50):
        text = "".join(records(f"u{number}.c", line, f"f{number}", 1, 0) for line in range(1, 51))
        unit(folder, f"u{number}", 50, text)


def one_line(folder: Path, size: int) -> None:
    unit(folder, "a", 9, "".join(records("a.c", 2, "f", 1, number) for number in range(size)))


def contexts(folder: Path, size: int) -> None:
    unit(folder, "a", 9, "".join(records("a.c", 2, f"f{number}", 1, 0) for number in range(size)))


def long_file(folder: Path, size: int) -> None:
    lines = range(1, size * 4, 4)
    unit(
        folder, "a", size * 4, "".join(records("a.c", line, f"f{line // 40}", line // 40 * 40 + 1, 0) for line in lines)
    )


def growth(work: Path) -> None:
    axes: dict[str, Callable[[Path, int], None]] = {
        "Units": units,
        "Remarks on one line": one_line,
        "Contexts of one function": contexts,
        "Length of one file": long_file,
    }
    rows, folder = [], work / "growth"
    for name, make in axes.items():
        costs = []
        for size in [10_000, 100_000]:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder, size)
            costs.append(median([OPTLENS, "."], folder, 3))
        small, large = costs
        time = f"{small.seconds:.2f} → {large.seconds:.2f} s ({large.seconds / small.seconds:.1f}×)"
        rows.append(
            [name, time, f"{small.peak_mb:.0f} → {large.peak_mb:.0f} MB ({large.peak_mb / small.peak_mb:.1f}×)"]
        )
    shutil.rmtree(folder)
    table(["Ten times the", "Time", "Peak memory"], rows)


def huge(work: Path) -> None:
    """Copies the corpus under new file and symbol names. It needs about 25 GB of disk."""
    folder = work / "huge"
    shutil.rmtree(folder, ignore_errors=True)
    for name in ["lua", "sqlite", "gtest", "regex"]:
        project = corpus(work, name)
        for copy in range(COPIES):
            (folder / f"c{copy}" / name).mkdir(parents=True)
            for target in [*project.iterdir(), Path("/usr")]:
                (folder / f"c{copy}" / name / target.name).symlink_to(target)
            (folder / f"remarks/{copy}").mkdir(parents=True, exist_ok=True)
        for path in (project / "remarks").glob("*.yaml"):
            text = re.sub(rb"File: '?/?([^',\n]+)'?,", rb"File: 'c<N>/%s/\1'," % name.encode(), path.read_bytes())
            text = re.sub(rb"((?:Function|Calle[er]): +[\w.]+)\n", rb"\1.<N>\n", text)
            for copy in range(COPIES):
                (folder / f"remarks/{copy}/{name}-{path.name}").write_bytes(text.replace(b"<N>", b"%d" % copy))
    cost = once(["sh", "-c", '"$0" --timings -s . remarks | tail -n 1 >&2', OPTLENS], folder)
    summary = cost.stderr.splitlines()[-1].split(". The")[0]
    row = [
        summary,
        f"{cost.seconds:.0f} s",
        f"{cost.peak_mb:.0f} MB",
        f"{megabytes(folder / 'html'):.0f} MB",
        cost.stages(),
    ]
    table(["Input", "Time", "Peak memory", "Site", "Time by stage"], [row])
    shutil.rmtree(folder)
