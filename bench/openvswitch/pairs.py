"""Plants one kind of fault: a lock call and its unlocks are deleted, which leaves them balanced.

Sites are found in the text, so a seed picks the same ones whatever the checker.
"""
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from builds import FLAGS, NOT_CODE, blank

LOCK_CALL = re.compile(
    r"\b(?:ovs_mutex|ovs_rwlock|fat_rwlock|ovs_spin)_((?:try)?(?:rd|wr)?lock|unlock)\s*\("
)
ANNOTATION = re.compile(r"\bOVS_(GUARDED|REQUIRES|REQ_|EXCLUDED|ACQ|RELEASES|TRY_|NO_THREAD)")


class Call(NamedTuple):
    start: int
    end: int
    line: int
    depth: int
    verb: str
    lock: str


class Mutant(NamedTuple):
    file: str
    text: str
    line: int
    last_line: int


def lock_calls(code: str, body: re.Match[str]) -> Iterator[Call]:
    for call in LOCK_CALL.finditer(code, body.start(), body.end()):
        end, depth = call.end(), 1
        while depth:
            depth += (code[end] == "(") - (code[end] == ")")
            end += 1
        before = code[body.start() : call.start()]
        lock = re.sub(r"\s", "", code[call.end() : end - 1])
        line = code.count("\n", 0, call.start()) + 1
        yield Call(call.start(), end, line, before.count("{") - before.count("}"), call[1], lock)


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
    alone = all(len(part) > 1 and part[-1].depth == part[0].depth for part in parts)
    return parts if alone else [calls]


def live_lines(tree: Path, file: str, text: str, lines: set[int]) -> set[int]:
    """Those of LINES that are not under a false #if."""
    marked = "\n".join(
        f"#warning LIVE_{number}_\n{line}" if number in lines else line
        for number, line in enumerate(text.split("\n"), 1)
    )
    command = ["gcc", *FLAGS, "-iquote", str(Path(file).parent), "-E", "-o/dev/null", "-xc", "-"]
    said = subprocess.run(command, cwd=tree, input=marked, capture_output=True, encoding="latin-1")
    return {int(number) for number in re.findall(r"warning: .*?LIVE_(\d+)_", said.stderr)}


def without(text: str, calls: list[Call]) -> str:
    for call in reversed(calls):
        breaks = "\n" * text.count("\n", call.start, call.end)
        text = f"{text[: call.start]}(void) 0{breaks}{text[call.end :]}"
    return text


def mutants_of(tree: Path, file: str) -> Iterator[Mutant]:
    """Files with no annotation are left alone: a checker of annotations has no say there."""
    text = (tree / file).read_text(encoding="latin-1")
    code = NOT_CODE.sub(blank, text)
    bodies = [list(lock_calls(code, body)) for body in re.finditer(r"(?ms)^\{.*?^\}", code)]
    lines = {call.line for calls in bodies for call in calls}
    if not lines or not ANNOTATION.search(code):
        return
    live = live_lines(tree, file, text, lines)
    for calls in bodies:
        by_lock = defaultdict(list)
        for call in calls:
            if call.line in live:
                by_lock[call.lock].append(call)
        for of_lock in by_lock.values():
            for section in sections(of_lock):
                yield Mutant(file, without(text, section), section[0].line, section[-1].line)
