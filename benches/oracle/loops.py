"""Natural loops, from dominators, and the cycles with several ways in that are left."""

from collections import defaultdict
from dataclasses import dataclass, field

from oracle.flow import Flow


@dataclass
class Loop:
    header: int
    body: set[int]
    control: set[int]  # Its backward branches and its exits.
    nested: set[int] = field(default_factory=set)  # The code of the loops inside it.
    rounds: list["Loop"] = field(default_factory=list)  # One for each back edge: nested loops can share a header.


def postorder(successors: dict[int, list[int]], root: int) -> list[int]:
    order, seen, stack = [], {root}, [(root, iter(successors[root]))]
    while stack:
        child = next((at for at in stack[-1][1] if at not in seen), None)
        if child is None:
            order.append(stack.pop()[0])
        else:
            seen.add(child)
            stack.append((child, iter(successors[child])))
    return order


def back_edges(order: list[int], predecessors: dict[int, list[int]]) -> dict[int, list[int]]:
    """The latches of each header, by the iteration of Cooper, Harvey and Kennedy."""
    rank = {at: index for index, at in enumerate(order)}
    if all(rank[before] > rank[at] for at in order for before in predecessors[at]):
        return {}
    dominator = {order[-1]: order[-1]}

    def common(a: int, b: int) -> int:
        while a != b:
            a, b = (dominator[a], b) if rank[a] < rank[b] else (a, dominator[b])
        return a

    changed = True
    while changed:
        changed = False
        for at in reversed(order[:-1]):
            best, *others = (before for before in predecessors[at] if before in dominator)
            for other in others:
                best = common(best, other)
            changed |= dominator.get(at) != best
            dominator[at] = best
    latches = defaultdict(list)
    for at in order:
        for before in predecessors[at]:
            if rank[before] <= rank[at] and common(before, at) == at:
                latches[at].append(before)
    return latches


def with_one_dispatch(flow: Flow) -> dict[int, list[int]]:
    """The jumps of a threaded interpreter are one dispatch, so each leads to the first with the same cases."""
    firsts: dict[frozenset[int], int] = {}
    successors = dict(flow.successors)
    for at, cases in sorted(flow.successors.items()):
        if len(cases) > 2 and (first := firsts.setdefault(frozenset(cases), at)) != at:
            successors[at] = [first]
    return successors


def reachable(edges: dict[int, list[int]], start: int) -> set[int]:
    seen, work = {start}, [start]
    while work:
        new = set(edges.get(work.pop(), ())) - seen
        seen |= new
        work += new
    return seen


def loops_of(flow: Flow) -> list[Loop]:
    successors = with_one_dispatch(flow)
    predecessors = defaultdict(list)
    for at, following in successors.items():
        for successor in following:
            predecessors[successor].append(at)

    def control(body: set[int], latches: list[int]) -> set[int]:
        jumps = (at for at in body if flow.function.code[at].name[0] == "j")
        jumps = (at for at in jumps if len(successors[at]) > 1)  # A plain jump has the line of anything.
        return {at for at in jumps if at in latches or not body.issuperset(successors[at])}

    def loop(header: int, latches: list[int]) -> Loop:
        body, work = {header}, list(latches)
        while work:
            if (at := work.pop()) not in body:
                body.add(at)
                work += predecessors[at]
        return Loop(header, body, control(body, latches))

    loops = []
    for root in flow.roots:
        order = postorder(successors, root)
        natural = back_edges(order, predecessors)
        for header, latches in natural.items():
            loops.append(loop(header, latches))
            if len(latches) > 1:
                loops[-1].rounds = [loop(header, [latch]) for latch in latches]
        rank = {at: index for index, at in enumerate(order)}
        forward = {at: [to for to in successors[at] if at not in natural.get(to, ())] for at in order}
        backward = {to: [at for at in predecessors[to] if at not in natural.get(to, ())] for to in order}
        tangled: set[int] = set()
        for header in reversed(order):
            latches = [at for at in backward[header] if rank[at] <= rank[header]]
            if latches and header not in tangled:
                cycle = reachable(forward, header) & reachable(backward, header)
                tangled |= cycle
                body = cycle.union(*(each.body for each in loops if each.header in cycle and each.header != header))
                loops.append(Loop(header, body, control(body, latches)))
    for each in loops:
        inner = (other.body for other in loops if other.header in each.body and other.body < each.body)
        each.nested = set().union(*inner)
        for one in each.rounds:
            one.nested = each.nested
    return loops
