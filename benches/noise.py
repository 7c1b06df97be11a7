"""How often `optlens try --run` calls a change that does nothing faster or slower, on a busy machine."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from measure import OPTLENS, once, output, table

CHANGES = 40
# Each PAD moves the code and the data, so that the variant has to be run. The work stays the same.
PROGRAM = """#include <stdio.h>
#include <stdlib.h>
#ifndef PAD
#define PAD 0
#endif
#define TEXT(x) #x
#define SKIP(x) ".skip 64 * " TEXT(x) ", 0x90"
volatile char padding[1 + 64 * PAD] = {1};
void unused(void) { __asm__(SKIP(PAD)); }
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
int values[300000];
int main(void) {
  for (int i = 0; i < 300000; i++) values[i] = rand() >> 2;
  qsort(values, 300000, sizeof(int), compare);
  printf("%d\\n", values[1000]);
}
"""
# Busy and idle by turns, for times of random length, in memory that no cache holds.
LOAD = """import random, time
while True:
    end = time.time() + random.random()
    while time.time() < end:
        bytes(bytearray(30_000_000))
    time.sleep(random.random() / 2)
"""


def false_verdicts(work: Path) -> None:
    project = work / "noise"
    shutil.rmtree(project, ignore_errors=True)
    project.mkdir()
    (project / "sort.c").write_text(PROGRAM)
    once([OPTLENS, "build", "--", "gcc", "-O2", "sort.c", "-o", "sort"], project)
    loads = [subprocess.Popen(["python3", "-c", LOAD]) for _ in range(2 * len(os.sched_getaffinity(0)))]
    verdicts: Counter[str] = Counter()
    try:
        for pad in range(1, CHANGES + 1):
            printed = output([OPTLENS, "try", "--run", "./sort", "--format", "jsonl", "--", f"-DPAD={pad}"], project)
            change = json.loads(printed.splitlines()[0])
            verdicts[change["measured"] if change["speedup"] else "not timed"] += 1
    finally:
        for load in loads:
            load.kill()
    kinds = ["same", "faster", "slower", "not timed"]
    table(["Busy programs", *kinds], [[str(len(loads)), *(str(verdicts[kind]) for kind in kinds)]])
