"""Shows that .ci/includes passes a sound tree, and finds each fault that is put into it."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

CHECKER = Path(__file__).resolve().parents[2] / ".ci/includes"
TABLE = """# Architecture

## Folders

| Folder | Job |
|---|---|
| `top/` | Uses `base/` |
| `engine/` | |
| `engine/send/`, `engine/receive/` | |
| `base/` | |

## Others

| `stray/` | Not in the folder table |
"""


class Includes(unittest.TestCase):
    def setUp(self) -> None:
        self.tree = Path(self.enterContext(tempfile.TemporaryDirectory()))
        command = f"{os.environ['CXX']} -I{self.tree} -std=c++20 -c top/main.cpp"
        self.write("build/compile_commands.json", json.dumps([{"command": command}]))
        self.write("build/CMakeCache.txt", "")
        self.write("build/generated.h", "#error")
        self.write("docs/architecture.md", TABLE)
        self.write("top/top.h", '#include "engine/engine.h"\n')
        self.write("engine/engine.h", '#include "engine/send/send.h"\n')
        self.write("engine/send/send.h", '#include "base/base.h"\nWord next();\n')
        self.write("base/base.h", "using Word = int;\n")

    def write(self, name: str, text: str) -> None:
        (self.tree / name).parent.mkdir(parents=True, exist_ok=True)
        (self.tree / name).write_text(text)

    def faults(self, check: str) -> str:
        result = subprocess.run([CHECKER, check, self.tree], capture_output=True, text=True)
        self.assertEqual(result.returncode, 1 if result.stderr else 0, result.stderr)
        return result.stderr

    def test_a_sound_tree_passes(self) -> None:
        self.assertEqual(self.faults("layers") + self.faults("headers"), "")

    def test_an_upward_include_fails_however_it_is_spelt(self) -> None:
        for include in ('#include "top/top.h"', "# include <top/top.h>", '#include "../top/top.h"'):
            self.write("base/base.cpp", f"\n{include}\n")
            self.assertEqual(self.faults("layers"),
                             "base/base.cpp:2: includes top/top.h, but top/ is above base/\n")

    def test_a_subfolder_has_its_own_row(self) -> None:
        self.write("engine/receive/receive.cpp", '#include "engine/engine.h"\n')
        self.assertIn("engine/ is above engine/receive/", self.faults("layers"))

    def test_a_folder_without_a_row_fails(self) -> None:
        self.write("stray/stray.cpp", "")
        self.assertIn("stray/stray.cpp: no row", self.faults("layers"))

    def test_a_header_that_leans_on_its_includer_fails(self) -> None:
        self.write("engine/engine.h", '#include "base/base.h"\n#include "engine/send/send.h"\n')
        self.write("engine/send/send.h", "Word next();\n")
        faults = self.faults("headers")
        self.assertIn("engine/send/send.h does not compile alone", faults)
        self.assertEqual(faults.count("does not compile alone"), 1)

    def test_a_header_that_has_passed_fails_once_one_below_it_breaks_it(self) -> None:
        self.assertEqual(self.faults("headers"), "")
        self.write("base/base.h", "")
        for _ in range(2):
            self.assertIn("top/top.h does not compile alone", self.faults("headers"))


if __name__ == "__main__":
    unittest.main()
