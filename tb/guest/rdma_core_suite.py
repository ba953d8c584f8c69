"""Runs rdma-core's own tests inside a guest, and prints each one's outcome:

    sim/run guest -- /usr/bin/python3 tb/guest/rdma_core_suite.py
"""

import gzip
import os
import pathlib
import random
import shutil
import sys
import tempfile
import unittest

SHIPPED = pathlib.Path("/usr/share/doc/rdma-core/tests")
OTHER_VENDORS = ("mlx5", "efa", "cuda")


def unpack() -> pathlib.Path:
    folder = pathlib.Path(tempfile.mkdtemp()) / "tests"
    shutil.copytree(SHIPPED, folder, ignore=shutil.ignore_patterns(
        *(f"test_{vendor}*" for vendor in OTHER_VENDORS)))
    for packed in folder.glob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    # The suite looks for the interface on the adapter's own PCI function, and skips without one.
    with open(folder / "base.py", "a") as base:
        base.write("\nRDMATestCase._get_ip_mac = lambda self, *place: self.args.append("
                   "[*place, *self.get_ip_mac_address('eth0')])\n")
    return folder


def main() -> None:
    folder = unpack()
    sys.path[:0] = [str(folder.parent), str(folder)]
    only = sys.argv[1:]
    sys.argv[1:] = ["--dev", os.environ["PVRDMA_DEVICE"], "--gid", "1"]
    __import__("args_parser").parser.parse_args()

    names = only or sorted(path.stem for path in folder.glob("test_*.py"))
    suite = unittest.defaultTestLoader.loadTestsFromNames([f"tests.{name}" for name in names])
    # Some tests draw their attributes at random, and are skipped if the provider lacks one.
    random.seed(1)
    result = unittest.TextTestRunner(verbosity=2).run(suite)
    failed = sorted({test.id() for test, _ in result.failures + result.errors})
    for name in failed:
        print("failed", name.rsplit(".", 1)[-1])
    print("skipped", len(result.skipped))
    print("passed", result.testsRun - len(result.skipped) - len(failed))


if __name__ == "__main__":
    main()
