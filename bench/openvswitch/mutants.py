"""Plants lock faults, of these kinds:

    pair    a lock call and its unlocks are deleted, which leaves them balanced
    unlock  one unlock is deleted
    invert  where the function has taken A, lock(B) becomes unlock(A), lock(B), lock(A)
    invreq  the same, where A is held through OVS_REQUIRES(A)

Sites are found in the text, so a seed picks the same ones whatever the checker.
"""
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from builds import FLAGS, NOT_CODE, blank
from measuring import CC

LOCK_CALL = re.compile(
    r"\b(ovs_mutex|ovs_rwlock|fat_rwlock|ovs_spin)_((?:try)?(?:rd|wr)?lock|unlock)\s*\("
)
ANNOTATION = re.compile(r"\bOVS_(GUARDED|REQUIRES|REQ_|EXCLUDED|ACQ|RELEASES|TRY_|NO_THREAD)")


class Call(NamedTuple):
    start: int
    end: int
    line: int
    depth: int
    family: str
    verb: str
    lock: str


class Mutant(NamedTuple):
    kind: str
    file: str
    original: str
    edits: list[tuple[Call, str]]

    @property
    def line(self) -> int:
        return self.edits[0][0].line

    @property
    def last_line(self) -> int:
        return self.edits[-1][0].line

    @property
    def text(self) -> str:
        text = self.original
        for call, new in reversed(self.edits):
            breaks = "\n" * text.count("\n", call.start, call.end)
            text = f"{text[: call.start]}{new}{breaks}{text[call.end :]}"
        return text


def compile_text(
    tree: Path, file: str, text: str, command: list[str]
) -> subprocess.CompletedProcess[str]:
    """As if FILE held TEXT. The tree is not changed."""
    with tempfile.NamedTemporaryFile("w", suffix=".c", encoding="latin-1") as copy:
        print(f'#line 1 "{file}"\n{text}', file=copy, flush=True)
        command = [*command, *FLAGS, "-iquote", str(Path(file).parent), copy.name]
        return subprocess.run(command, cwd=tree, capture_output=True, text=True, errors="replace")


def lock_calls(code: str, body: re.Match[str]) -> Iterator[Call]:
    for call in LOCK_CALL.finditer(code, body.start(), body.end()):
        end, depth = call.end(), 1
        while depth:
            depth += (code[end] == "(") - (code[end] == ")")
            end += 1
        before = code[body.start() : call.start()]
        lock = re.sub(r"\s", "", code[call.end() : end - 1])
        line = code.count("\n", 0, call.start()) + 1
        depth = before.count("{") - before.count("}")
        yield Call(call.start(), end, line, depth, call[1], call[2], lock)


def stands_alone(section: list[Call]) -> bool:
    first, *rest = section
    only_unlocks = all(call.verb == "unlock" for call in rest)
    return bool(rest) and only_unlocks and rest[-1].depth == first.depth


def sections(calls: list[Call]) -> list[list[Call]]:
    """The calls on one lock, by critical section; all together unless each stands alone."""
    verbs = [call.verb for call in calls]
    if any("try" in verb for verb in verbs) or verbs[0] == "unlock" or verbs[-1] != "unlock":
        return []
    parts: list[list[Call]] = []
    for call in calls:
        if call.verb != "unlock":
            parts.append([])
        parts[-1].append(call)
    return parts if all(map(stands_alone, parts)) else [calls]


def live_lines(tree: Path, file: str, text: str, lines: set[int]) -> set[int]:
    """Those of LINES that are not under a false #if."""
    marked = "\n".join(
        f"#warning LIVE_{number}_\n{line}" if number in lines else line
        for number, line in enumerate(text.split("\n"), 1)
    )
    said = compile_text(tree, file, marked, [*CC, "-E", "-o/dev/null"])
    return {int(number) for number in re.findall(r"warning: .*?LIVE_(\d+)_", said.stderr)}


def required_locks(code: str, body: re.Match[str]) -> list[str]:
    start = max(code.rfind(";", 0, body.start()), code.rfind("}", 0, body.start()))
    lists = re.findall(r"OVS_REQUIRES\(([^()]*)\)", code[start + 1 : body.start()])
    return [lock.strip() for each in lists for lock in each.split(",") if lock.strip()]


def inverted(call: Call, text: str, family: str, verb: str, outer: str) -> list[tuple[Call, str]]:
    taking = " ".join(text[call.start : call.end].split())
    return [(call, f"{family}_unlock({outer}), {taking}, {family}_{verb}({outer})")]


def mutants_in(file: str, text: str, calls: list[Call], required: list[str]) -> Iterator[Mutant]:
    by_lock = defaultdict(list)
    for call in calls:
        by_lock[call.lock].append(call)
    parts = [section for of_lock in by_lock.values() for section in sections(of_lock)]
    for section in parts:
        yield Mutant("pair", file, text, [(call, "(void) 0") for call in section])
    for call in calls:
        around = [
            part[0]
            for part in filter(stands_alone, parts)
            if part[0].start < call.start < part[-1].start and part[0].lock != call.lock
        ]
        if call.verb == "unlock":
            yield Mutant("unlock", file, text, [(call, "(void) 0")])
        elif "try" in call.verb:
            continue
        elif around:
            outer = max(around)
            edits = inverted(call, text, outer.family, outer.verb, outer.lock)
            yield Mutant("invert", file, text, edits)
        elif required and call.lock.lstrip("&") not in required:
            edits = inverted(call, text, "ovs_mutex", "lock", f"&{required[-1]}")
            yield Mutant("invreq", file, text, edits)


def mutants_of(tree: Path, file: str) -> Iterator[Mutant]:
    """Files with no annotation are left alone: a checker of annotations has no say there."""
    text = (tree / file).read_text(encoding="latin-1")
    code = NOT_CODE.sub(blank, text)
    bodies = {body: list(lock_calls(code, body)) for body in re.finditer(r"(?ms)^\{.*?^\}", code)}
    lines = {call.line for calls in bodies.values() for call in calls}
    if not lines or not ANNOTATION.search(code):
        return
    live = live_lines(tree, file, text, lines)
    for body, calls in bodies.items():
        calls = [call for call in calls if call.line in live]
        yield from mutants_in(file, text, calls, required_locks(code, body))
