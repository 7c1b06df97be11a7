#!/usr/bin/env python3
"""run.py WORK_FOLDER [PART...]: builds the corpus, installs the peers, and prints the tables of the docs.

It needs Debian 12, and installs the packages that are missing. OPTLENS names another binary to measure.
"""

import os
import subprocess
import sys
from pathlib import Path

import accuracy
import advice
import cost
import huge
import machine_code
import noise
import reuse
import scale
import serial
import speed
from measure import REPOSITORY

PARTS = {
    "peers": speed.peers,
    "commands": speed.commands,
    "browser": speed.browser,
    "growth": scale.growth,
    "reuse": reuse.after_change,
    "prebuilt": cost.prebuilt,
    "watch": cost.watch,
    "first-run": cost.first_run,
    "serial": serial.share,
    "huge": huge.costs,
    "verdicts": accuracy.verdicts,
    "samples": accuracy.samples,
    "code": machine_code.agreement,
    "shares": machine_code.loop_shares,
    "code-cost": machine_code.cost,
    "noise": noise.false_verdicts,
    "advice": advice.mended_loops,
}
PACKAGES = "clang-22 llvm-22 llvm-22-tools llvm-14-dev make lld-22 libclang-rt-22-dev googletest libeigen3-dev gcc python3-yaml python3-pygments linux-perf chromium time"


def main(arguments: list[str]) -> None:
    if not arguments or not set(arguments[1:]) <= PARTS.keys():
        sys.exit(f"{__doc__}\nParts: {' '.join(PARTS)}")
    if subprocess.run(["dpkg-query", "--status", *PACKAGES.split()], capture_output=True, check=False).returncode:
        apt = [*(["sudo"] if os.geteuid() else []), "apt-get", "-q"]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "install", "-y", *PACKAGES.split()], check=True)
    if "OPTLENS" not in os.environ:
        subprocess.run(["cargo", "build", "--release", "-q"], cwd=REPOSITORY, check=True)
    work = Path(arguments[0]).resolve()
    work.mkdir(parents=True, exist_ok=True)
    for part in arguments[1:] or PARTS:
        PARTS[part](work)


if __name__ == "__main__":
    main(sys.argv[1:])
