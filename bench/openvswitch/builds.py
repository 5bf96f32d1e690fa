"""Compiling Open vSwitch file by file, and running racetype on the objects."""
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
FLAGS = ["-DHAVE_CONFIG_H", "-I.", "-Iinclude", "-Ilib", "-fno-strict-aliasing", f"-I{TOP}"]
NOT_CODE = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"|^[ \t]*#(?:\\\n|[^\n])*', re.S | re.M)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def measure(command: list[str], tree: Path, output: Path) -> Cost:
    with open(output, "w") as out, open(f"{output}.log", "w") as log:
        child = subprocess.Popen(command, cwd=tree, stdout=out, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
    if status and (command[1] != "check" or os.waitstatus_to_exitcode(status) != 1):
        sys.exit(f"{' '.join(command[:20])} failed:\n{Path(f'{output}.log').read_text()}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


class Build:
    def __init__(self, tree: Path, folder: Path, build: Path) -> None:
        self.tree, self.folder = tree, folder
        self.racetype = str(build / "racetype")
        self.plugin = f"-fplugin={build}/racetype.so"
        self.sources = (tree / "files.txt").read_text().split()
        self.objects = [f"{folder}/{source.replace('/', '_')}.o" for source in self.sources]
        folder.mkdir(exist_ok=True)

    def compile(self, *variants: list[str]) -> list[float]:
        """Compiles each file in each way, in turn. Yields the processor time of each way."""

        def one(source: str, target: str) -> list[float]:
            command = ["gcc", *FLAGS, "-MMD", "-c", source, "-o", target]
            log = Path(f"{target}.out")
            return [measure(command + flags, self.tree, log).seconds for flags in variants]

        with ThreadPoolExecutor(2) as pool:
            return [sum(way) for way in zip(*pool.map(one, self.sources, self.objects))]

    def recording(self, *flags: str) -> list[str]:
        return [self.plugin, "-fplugin-arg-racetype-infer", *flags]

    def run(self, output: str, *arguments: str) -> Cost:
        return measure([self.racetype, *arguments, *self.objects], self.tree, self.folder / output)

    def files_read(self) -> set[str]:
        words = " ".join(Path(target).with_suffix(".d").read_text() for target in self.objects)
        paths = {os.path.normpath(word) for word in words.split() if word.endswith((".c", ".h"))}
        return {path for path in paths if not os.path.isabs(path)}

    def public_functions(self) -> set[str]:
        symbols = subprocess.check_output(["nm", "--defined-only", *self.objects], text=True)
        return set(re.findall(r" T (\w+)$", symbols, re.M))

    def reports(self) -> Counter[str]:
        said = "".join(Path(f"{target}.out.log").read_text() for target in self.objects)
        lines = set(re.findall(r"^.*\[racetype-[a-z-]+\]$", said, re.M))
        return Counter(line.split("[racetype-")[1][:-1] for line in lines)
