"""Lists every single-point change that a few textual rules can make to the RTL."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SWAPS = {
    "&&": "||", "||": "&&", "==": "!=", "!=": "==",
    "<": "<=", "<=": "<", ">": ">=", ">=": ">",
    "+": "-", "-": "+", "&": "|", "|": "&", "^": "&", "<<": ">>", ">>": "<<",
    "!": "", "~": "", "1'b0": "1'b1", "1'b1": "1'b0", "'0": "'1",
}  # fmt: skip
TOKEN = re.compile(r"\d*'[bh]?[0-9a-f]+|\w+(?:::\w+)?|\+:|&&|\|\||[=!<>]=|<<|>>|\S")
# Lines that declare or connect, where a change would not be one of behaviour.
STRUCTURE = re.compile(r"\s*(\.|`|(module|parameter|localparam|input|output|logic|function)\b)")
SIZED_NUMBER = re.compile(r"(\d+)'([bh])([0-9a-f]+)")


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    before: str
    after: str

    def describe(self) -> str:
        """Names it by its text, which stays the same when lines move."""
        return f"{self.file}: {' '.join(self.after.split())}"

    def apply(self, folder: Path) -> None:
        lines = (folder / self.file).read_text("latin-1").split("\n")
        lines[self.line - 1] = self.after
        (folder / self.file).write_text("\n".join(lines), "latin-1")


def next_enumerators(folder: Path) -> dict[str, str]:
    """Maps each name in a package's enums to the one after it."""
    following: dict[str, str] = {}
    for package in folder.glob("*_pkg.sv"):
        for body in re.findall(r"enum[^{]*\{([^}]*)\}", package.read_text("latin-1")):
            names = [f"{package.stem}::{name}" for name in re.findall(r"\w+", body)]
            following.update(zip(names, names[1:] + names[:1]))
    return following


def statements(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of behaviour, without comments and without code that is compiled conditionally."""
    conditional = 0
    for number, line in enumerate(path.read_text("latin-1").split("\n"), 1):
        conditional += line.startswith(("`ifdef", "`ifndef")) - line.startswith("`endif")
        if not conditional and not STRUCTURE.match(line):
            yield number, line.partition("//")[0]


def changed_tokens(line: str, enumerators: dict[str, str]) -> Iterator[str]:
    for token in TOKEN.finditer(line):
        start, end = token.span()
        text, ahead = token.group(), line[:start]
        # Outside a condition or a right-hand side, "<=" assigns.
        in_expression = ahead.count("(") > ahead.count(")") or re.search(r"\s<?=\s", ahead)
        assigns = text == "<=" and not in_expression and line.rstrip().endswith((";", "?"))
        in_range = ahead.count("[") > ahead.count("]")
        new = SWAPS.get(text, enumerators.get(text))
        if new is None and (number := SIZED_NUMBER.fullmatch(text)):
            new = f"{number[1]}'d{int(number[3], 2 if number[2] == 'b' else 16) ^ 1}"
        if new is not None and not assigns and not in_range:
            yield ahead + new + line[end:]


def forced_conditions(line: str) -> Iterator[str]:
    for keyword in re.finditer(r"\bif \(", line):
        depth = 1
        for end in range(keyword.end(), len(line)):
            depth += (line[end] == "(") - (line[end] == ")")
            if depth == 0:
                yield from (line[: keyword.end()] + bit + line[end:] for bit in ("1'b0", "1'b1"))
                break


def all_mutants(folder: Path) -> list[Mutant]:
    enumerators = next_enumerators(folder)
    return [
        Mutant(path.name, number, line, changed)
        for path in sorted(folder.glob("*.sv"))
        if not path.stem.endswith("_pkg")
        for number, line in statements(path)
        for changed in (*changed_tokens(line, enumerators), *forced_conditions(line))
    ]
