"""Holds what optlens says against the code, in both directions."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from oracle.flow import Flow
from oracle.form import vector_bits
from oracle.image import Image, Stack, original
from oracle.loops import Loop, loops_of
from oracle.place import Place, in_project, place
from oracle.source import around

Row = dict[str, Any]


@dataclass
class Tally:
    total: int = 0
    disagreements: list[str] = field(default_factory=list)

    def add(self, disagreement: str | None) -> None:
        self.total += 1
        self.disagreements += [disagreement] if disagreement else []

    def __str__(self) -> str:
        agreed = self.total - len(self.disagreements)
        return f"{agreed:,} of {self.total:,} ({agreed / self.total:.2%})" if self.total else "none"


@dataclass(eq=False)
class Seen:
    """A machine loop, or one of its rounds."""

    flow: Flow
    loop: Loop
    whole: Loop
    place: Place

    @cached_property
    def bits(self) -> int | None:
        own = sorted(self.loop.body - self.loop.nested)
        return vector_bits([self.flow.function.code[at] for at in own], self.loop.control)

    def stands_on(self, file: str, line: int, or_body: bool) -> bool:
        statement = self.place.statement
        if file != self.place.file or not statement.first <= line <= statement.last:
            return False
        if line <= statement.head:
            return True
        return or_body and statement.endless and (not self.place.written or around(file, line)[-1] == statement)

    def __str__(self) -> str:
        header, last = (self.flow.function.offset(at) for at in (self.loop.header, max(self.loop.body)))
        form = f"vector {self.bits}" if self.bits else "scalar"
        return f"{form} at {header}..{last} of {os.path.basename(self.place.file)}:{self.place.statement.first}"


def where(flow: Flow) -> str:
    return f"{flow.image.name} {flow.function.symbols[0]}"


class Code:
    """What the oracle sees in a project, by the name of each function."""

    def __init__(self, flows: list[Flow], root: str) -> None:
        self.root = root
        self.flows: dict[str, list[Flow]] = defaultdict(list)
        self.loops: dict[str, list[Seen]] = defaultdict(list)
        self.stacks: dict[Image, dict[int, Stack]] = {}
        self.unique: list[tuple[Flow, list[Seen]]] = []
        loops = {flow: loops_of(flow) for flow in flows}
        asked: dict[Image, set[int]] = defaultdict(set)
        for flow in flows:
            asked[flow.image].update(flow.callees, *(loop.body for loop in loops[flow]))
        self.stacks = {image: image.stacks(sorted(addresses)) for image, addresses in asked.items()}
        for flow in flows:
            seen = [each for loop in loops[flow] for each in self.see(flow, loop)]
            self.unique.append((flow, seen))
            for name in flow.function.names():
                self.flows[name].append(flow)
                self.loops[name] += seen

    def see(self, flow: Flow, whole: Loop) -> Iterator[Seen]:
        places = set()
        for loop in [whole, *whole.rounds]:
            if (found := place(loop, self.stacks[flow.image])) and found not in places:
                places.add(found)
                yield Seen(flow, loop, whole, in_project(found, self.root))

    def path(self, file: str | None) -> str:
        return os.path.normpath(os.path.join(self.root, file or ""))


def claim(finding: Row, context: str) -> str:
    if context == (finding["missed_in"] or finding["functions"])[0]:
        return str(finding["form"])
    return "missed" if context in finding["missed_in"] else "done"


def holds(said: str, bits: int | None, seen: list[Seen]) -> bool:
    """The main loop of each inlined copy is its widest."""
    copies: dict[tuple[Flow, Place], int] = defaultdict(int)
    for each in seen:
        copies[each.flow, each.place] = max(copies[each.flow, each.place], each.bits or 0)
    widths = set(copies.values())
    verdicts = {"scalar": 0 in widths, "vector": bits in widths and 0 not in widths, "done": 0 not in widths}
    return verdicts.get(said, not widths) if said != "missed" else widths <= {0} or 0 in widths


def machine_loops(code: Code, finding: Row, context: str) -> list[Seen]:
    file, nearby = code.path(finding["file"]), code.loops[original(context)]
    seen = [each for each in nearby if each.stands_on(file, finding["line"], False)]
    if seen or claim(finding, context) not in ("scalar", "vector", "missed"):
        return seen
    return [each for each in nearby if each.stands_on(file, finding["line"], True)]


def loops(code: Code, findings: list[Row]) -> tuple[Tally, Tally, Tally]:
    """Whether each form holds, whether each loop that is called gone is, and whether each loop has a finding."""
    forms, gone, found = Tally(), Tally(), Tally()
    named: set[int] = set()
    for finding in findings:
        if finding["topic"] != "loop" or finding["echo"] or finding["form"] is None:
            continue
        file, line = code.path(finding["file"]), finding["line"]
        for context in dict.fromkeys(finding["missed_in"] + finding["done_in"]):
            said, name = claim(finding, context), original(context)
            seen = machine_loops(code, finding, context)
            named.update(id(each.whole) for each in seen)
            if finding["evidence"] != "code":
                continue
            tally = gone if said in ("gone", "call") else forms
            if holds(said, finding["vector_bits"], seen):
                tally.add(None)
                continue
            kind = "gone" if tally is gone else "form" if seen else "no-loop" if code.flows[name] else "no-function"
            nearby = code.loops[name]
            close = [each for each in nearby if each.place.file == file and abs(each.place.statement.first - line) < 30]
            has = "; ".join(map(str, (seen or close)[:6]))
            image = code.flows[name][0].image.name if code.flows[name] else "-"
            said += f" {finding['vector_bits']}" if said == "vector" else ""
            tally.add(
                f"{kind}\t{image} {context}\t{finding['file']}:{line}\tsaid {said}\t{'has' if seen else 'near'} {has}"
            )
    counted = set()
    for flow, seen in code.unique:
        for each in seen:
            key = (flow.function.symbols[0], each.place)
            if each.place.file.startswith(code.root) and each.loop is each.whole and key not in counted:
                counted.add(key)
                told = any(id(other.whole) in named for other in seen if other.place == each.place)
                line = f"{each.place.file.removeprefix(code.root)}:{each.place.statement.first}"
                found.add(None if told else f"lost\t{where(flow)}\t{line}\t{each}")
    return forms, gone, found


def calls(code: Code, callees: list[Row], compiled: set[str]) -> tuple[Tally, Tally]:
    remaining, found = Tally(), Tally()
    made: set[tuple[str, str]] = set()
    for flow, _ in code.unique:
        made.update((a, b) for a in flow.function.names() for names in flow.callees.values() for b in names)

    def same(names: set[str]) -> set[str]:
        """With their aliases, which can be defined in another object."""
        return names.union(*(flow.function.names() for name in names for flow in code.flows[name]))

    said = set()
    for callee in callees:
        name = original(callee["callee"])
        for site in callee["sites"]:
            if site["decision"] == "success":
                continue
            caller = original(site["caller"])
            said.add((caller, name))
            if any((caller, alias) in made for alias in same({name})):
                remaining.add(None)
            else:
                kind, at = ("no-call", where(code.flows[caller][0])) if code.flows[caller] else ("no-caller", caller)
                remaining.add(f"{kind}\t{at}\t{site['file']}:{site['line']}\t{name}")
    counted = set()
    for flow, _ in code.unique:
        callers = flow.function.names()
        for address, names in flow.callees.items():
            key = (flow.function.symbols[0], flow.function.offset(address), min(names, default=""))
            if callers & compiled and names & compiled and key not in counted:
                counted.add(key)
                frames = code.stacks[flow.image][address]
                line = " > ".join(f"{os.path.basename(frame.file)}:{frame.line}" for frame in frames)
                told = any((caller, name) in said for caller in callers for name in same(names))
                found.add(None if told else f"untold\t{where(flow)}\t{line}\t{min(names)}\tat {key[1]}")
    return remaining, found
