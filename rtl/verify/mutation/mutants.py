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
WIDTH = re.compile(r"\s*logic\s*\[\s*([^]]+):0\]|\s*localparam int \w+W\s*=\s*([^;]+);")
DEPTH = re.compile(r"\.Depth\s*\((.+)\)|^\s*logic\b.*\w\[([^]:]+)\];")
KINDS = ("logic", "size", "priority")


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    before: str
    after: str
    kind: str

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
    """The lines without their comments, and without code that is compiled conditionally."""
    conditional = 0
    for number, line in enumerate(path.read_text("latin-1").split("\n"), 1):
        conditional += line.startswith(("`ifdef", "`ifndef")) - line.startswith("`endif")
        if not conditional:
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


def conditions(line: str) -> Iterator[tuple[int, int]]:
    """Where the condition of each `if` starts and ends."""
    for keyword in re.finditer(r"\bif \(", line):
        depth = 1
        for end in range(keyword.end(), len(line)):
            depth += (line[end] == "(") - (line[end] == ")")
            if depth == 0:
                yield keyword.end(), end
                break


def forced_conditions(line: str) -> Iterator[str]:
    for start, end in conditions(line):
        yield from (line[:start] + bit + line[end:] for bit in ("1'b0", "1'b1"))


def cut_sizes(line: str) -> Iterator[str]:
    """A vector loses its top bit; a RAM or a FIFO loses its last entry, or half of them."""
    for size, cuts in ((WIDTH.match(line), ["- 1"]), (DEPTH.search(line), ["- 1", "/ 2"])):
        if size and size.lastindex:
            start, end = size.span(size.lastindex)
            yield from (f"{line[:start]}({line[start:end]}) {cut}{line[end:]}" for cut in cuts)


def swapped_priorities(line: str, below: list[str]) -> Iterator[str]:
    """A branch of an `if` gives way to a later one, which is found by its indentation."""
    branch = re.match(r"(\s*)(end )?(else )?if \(", line)
    own = next(conditions(line), None)
    if not branch or not own:
        return
    for later in below:
        if not later.strip() or later.startswith(branch[1] + " "):
            continue
        other = next(conditions(later), None)
        if not other or not re.match(branch[1] + r"(end )?else if \(", later):
            return
        start, end = own
        yield f"{line[:start]}({line[start:end]}) && !({later[slice(*other)]}){line[end:]}"


def mutants_of(path: Path, enumerators: dict[str, str]) -> Iterator[Mutant]:
    lines = list(statements(path))
    for number, line in lines:
        changes = {"size": list(cut_sizes(line))}
        if not STRUCTURE.match(line):
            changes["logic"] = [*changed_tokens(line, enumerators), *forced_conditions(line)]
            below = [text for at, text in lines if at > number]
            changes["priority"] = list(swapped_priorities(line, below))
        for kind, changed in changes.items():
            yield from (Mutant(path.name, number, line, each, kind) for each in changed)


def all_mutants(folder: Path) -> list[Mutant]:
    enumerators = next_enumerators(folder)
    return [
        mutant
        for path in sorted(folder.glob("*.sv"))
        if not path.stem.endswith("_pkg")
        for mutant in mutants_of(path, enumerators)
    ]
