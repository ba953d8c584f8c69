#!/usr/bin/env python3
"""Breaks the RTL in one place at a time, and checks that the bench of `verify` notices."""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from mutants import KINDS, Mutant, all_mutants

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
SEEDS = "200"
# Most mutants fail in the small build's first seed, so there compiling costs more than running.
OPTIMISATION = {"small": "-O0", "large": "-O1"}


class DoesNotBuild(Exception):
    """Carries what the tool printed."""


@dataclass(frozen=True)
class Workshop:
    """Builds variants of the RTL as libraries and runs the bench on them."""

    settings: dict[str, str]
    folder: Path

    def compile(self, sizes: str, *arguments: str | Path) -> None:
        include = Path(self.settings["verilator_root"]) / "include"
        flags = ["-std=c++20", OPTIMISATION[sizes], "-w", "-fPIC", "-DVL_TIME_CONTEXT"]
        paths = [f"-I{path}" for path in (ROOT, include, include / "vltstd")]
        run([self.settings["compiler"], *flags, *paths, *arguments])

    def precompile(self) -> None:
        shutil.copy(HERE / "mutant.h", self.folder)
        compiled = self.folder / "mutant.h.gch"
        compiled.mkdir()
        for sizes in OPTIMISATION:
            self.compile(sizes, "-xc++-header", self.folder / "mutant.h", "-o", compiled / sizes)

    def build(self, rtl: Path, sizes: str) -> Path:
        out = rtl / "verilated"
        variables = {
            "verilator": self.settings["verilator"],
            "sizes": self.settings[sizes],
            "dir": rtl,
            "out": out,
            "name": "mutant",
            "prefix": "Vmutant",
        }
        script = ROOT / "rtl/verilator/verilate.cmake"
        run(["cmake", *(f"-D{key}={value}" for key, value in variables.items()), "-P", script])
        library = out / "mutant.so"
        self.compile(
            sizes, "-include", self.folder / "mutant.h", "-shared", out / "build.cpp", "-o", library
        )
        return library

    def failure_of(self, mutant: Mutant | None) -> str | None:
        """How the bench fails, or None if it passes."""
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            rtl = Path(name)
            for pattern in ("*.sv", "*.svh", "*.v", "*.vh"):
                for source in Path(self.settings["rtl"]).glob(pattern):
                    shutil.copy(source, rtl)
            if mutant:
                mutant.apply(rtl)
            # The small build would catch most cuts, and hide what the large one is not driven to.
            large_only = mutant is not None and mutant.kind == "size"
            for sizes in ("large",) if large_only else ("small", "large"):
                command: list[str | Path] = [
                    self.settings["bench"],
                    self.build(rtl, sizes),
                    sizes,
                    SEEDS,
                    "shipped" if Path(self.settings["rtl"]).samefile(ROOT / "rtl") else "user",
                ]
                bench = subprocess.run(command, capture_output=True, text=True, check=False)
                if bench.returncode == 1:
                    return f"{sizes}, {bench.stdout.strip()}"
                if bench.returncode != 0:
                    raise DoesNotBuild(bench.stderr)
            # Verilator may look through a vector that is too narrow, where synthesis would not.
            lint = subprocess.run([HERE.parent / "lint", rtl], capture_output=True, check=False)
        return "lint" if mutant and lint.returncode != 0 else None

    def judge(self, mutant: Mutant) -> str:
        try:
            failure = self.failure_of(mutant)
        except DoesNotBuild:
            verdict, failure = "invalid", "does not build"
        else:
            verdict = "caught" if failure else "survived"
        how = failure or "no failure"
        print(f"{verdict:8}  {mutant.describe()}  [line {mutant.line}; {how}]", flush=True)
        return verdict


def run(command: list[str | Path]) -> None:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise DoesNotBuild(result.stdout + result.stderr)


def known_equivalents() -> set[str]:
    lines = (HERE / "equivalent.txt").read_text().splitlines()
    return {line for line in lines if line and not line.startswith("#")}


def report(mutants: list[Mutant], verdicts: list[str]) -> int:
    caught = verdicts.count("caught")
    survivors = [mutant for mutant, verdict in zip(mutants, verdicts) if verdict == "survived"]
    unexplained = [mutant for mutant in survivors if mutant.describe() not in known_equivalents()]
    total = caught + len(unexplained)
    for mutant in unexplained:
        print(f"needs a check, or a reason in equivalent.txt: {mutant.describe()}")
    print(
        f"caught {caught} of {total} mutants ({100 * caught / max(total, 1):.1f}%); "
        f"{len(survivors) - len(unexplained)} more are equivalent, and "
        f"{verdicts.count('invalid')} more did not build"
    )
    return 0 if caught + len(survivors) > 0 and not unexplained else 1


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--sample", type=positive, help="how many mutants to try (default: all)")
    parser.add_argument("--seed", type=int, default=1, help="chooses the sample")
    parser.add_argument("--only", default="", metavar="TEXT", help="the mutants that contain this")
    parser.add_argument("--kind", choices=KINDS, help="the mutants of one kind")
    parser.add_argument("-j", "--jobs", type=positive, default=os.cpu_count())
    options = parser.parse_args()

    settings_file = options.build / "rtl/mutation-settings.txt"
    if not settings_file.is_file():
        parser.error(f"'{options.build}' is not a configured build folder; run sim/run or tb/run")
    settings = dict(line.split("=", 1) for line in settings_file.read_text().splitlines())
    mutants = [
        each
        for each in all_mutants(Path(settings["rtl"]))
        if options.only in each.describe() and options.kind in (None, each.kind)
    ]
    if options.sample:
        mutants = random.Random(options.seed).sample(mutants, min(options.sample, len(mutants)))

    with tempfile.TemporaryDirectory() as folder:
        workshop = Workshop(settings, Path(folder))
        try:
            run(["cmake", "--build", options.build, "--target", "pvrdma-mutant-bench"])
            workshop.precompile()
            if failure := workshop.failure_of(None):
                sys.exit(f"the RTL fails before it is mutated: {failure}")
        except DoesNotBuild as error:
            sys.exit(str(error))
        with ThreadPoolExecutor(options.jobs) as pool:
            verdicts = list(pool.map(workshop.judge, mutants))
    return report(mutants, verdicts)


if __name__ == "__main__":
    sys.exit(main())
