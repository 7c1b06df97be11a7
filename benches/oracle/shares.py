"""The samples of each loop, by llvm-symbolizer's reading of their addresses."""

from collections import Counter, defaultdict

from oracle.compare import Code, Row, Seen, Tally, machine_loops
from oracle.flow import Flow
from oracle.image import Stack

Written = tuple[str, int]  # A loop's file and first line.


def written(seen: Seen) -> Written:
    return seen.place.file, seen.place.statement.first


def line_in(seen: Seen, stack: Stack) -> tuple[str, int] | None:
    """The line of a stack in the inlined copy that holds the loop."""
    depth = len(seen.place.instance)
    if stack[:depth] != seen.place.instance or len(stack) == depth or not stack[depth].line:
        return None
    return stack[depth].file, stack[depth].line


def owner(address: int, stack: Stack, loops: list[Seen], lines: dict[Seen, set[tuple[str, int]]]) -> Seen | None:
    """The innermost loop that holds the address, or a loop inside that one which has code of the same line."""
    around = min((each for each in loops if address in each.loop.body), key=lambda it: len(it.loop.body), default=None)
    inner = [each for each in loops if not around or each.loop.body < around.loop.body]
    by_line = [each for each in inner if line_in(each, stack) in lines[each]]
    return min(by_line, key=lambda each: len(each.loop.body), default=around)


def in_function(code: Code, flow: Flow, seen: list[Seen], hits: dict[int, tuple[Stack, int]]) -> Counter[Written]:
    stacks, loops = code.stacks[flow.image], [each for each in seen if each.loop is each.whole]
    lines = {each: {line for at in each.loop.body if (line := line_in(each, stacks[at]))} for each in loops}
    samples: Counter[Written] = Counter()
    for address in hits.keys() & flow.function.code.keys():
        stack, count = hits[address]
        if found := owner(address, stack, loops, lines):
            samples[written(found)] += count
    return samples


def compare(code: Code, findings: list[Row], hits: dict[int, tuple[Stack, int]]) -> tuple[Tally, Tally, int]:
    """Of the project's loops with samples: which have the same number, which are within a thousandth of the run, and
    the largest difference."""
    theirs = sum((in_function(code, flow, seen, hits) for flow, seen in code.unique), Counter())
    ours: dict[Written, int] = defaultdict(int)
    for finding in findings:
        if finding["topic"] == "loop" and not finding["echo"] and finding["form"] in ("scalar", "vector"):
            seen = [each for context in finding["functions"] for each in machine_loops(code, finding, context)]
            ours[written(seen[0]) if seen else (code.path(finding["file"]), finding["line"])] += finding["hotness"] or 0
    equal, near, largest = Tally(), Tally(), 0
    total = sum(count for _, count in hits.values())
    for loop in sorted(ours.keys() | theirs.keys()):
        if loop[0].startswith(code.root) and (ours[loop] or theirs[loop]):
            difference = abs(ours[loop] - theirs[loop])
            told = f"share\t{loop[0].removeprefix(code.root)}:{loop[1]}\tsaid {ours[loop]}\thas {theirs[loop]}"
            equal.add(told if difference else None)
            near.add(told if difference * 1000 > total else None)
            largest = max(largest, difference)
    return equal, near, largest
