#!/usr/bin/env python3
"""Installs the toolchains of toolchains.toml, and runs the tests of real compilers on them.

It needs Debian 12 on x86-64, and micromamba. What comes from conda-forge goes to target/toolchains.
"""

import argparse
import os
import subprocess
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# The judge of the machine code, and the build tool.
TOOLS = ["llvm-22", "make"]


def install_from_debian(packages: list[str]) -> None:
    if subprocess.run(["dpkg-query", "--status", *packages], capture_output=True, check=False).returncode == 0:
        return
    as_root = [] if os.getuid() == 0 else ["sudo"]
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q", "-y"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "install", "--no-install-recommends", *packages], check=True)


def install_from_conda(name: str, packages: list[str]) -> None:
    prefix = ROOT / "target" / "toolchains" / name
    note = prefix / "packages.txt"
    if not note.is_file() or note.read_text().split() != packages:
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", *packages], check=True)
        note.write_text("\n".join(packages))


def main() -> int:
    toolchains = tomllib.loads(Path(__file__).with_name("toolchains.toml").read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all by default: {', '.join(toolchains)}")
    parser.add_argument("--install-for-ci", action="store_true", help="only install those that CI runs")
    options = parser.parse_args()
    for name in set(options.names) - set(toolchains):
        parser.error(f"there is no toolchain called {name}")
    names = options.names or [name for name in toolchains if toolchains[name].get("ci") or not options.install_for_ci]

    install_from_debian(TOOLS + [package for name in names for package in toolchains[name].get("debian", [])])
    for name in names:
        if "conda" in toolchains[name]:
            install_from_conda(name, toolchains[name]["conda"])
    if options.install_for_ci:
        return 0
    command = ["cargo", "test", "--test", "product", "matrix", "--", "--include-ignored"]
    return subprocess.run(
        command, cwd=ROOT, env=os.environ | {"OPTLENS_MATRIX": " ".join(names)}, check=False
    ).returncode


if __name__ == "__main__":
    raise SystemExit(main())
