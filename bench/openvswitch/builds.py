"""Compiling Open vSwitch file by file, and running racetype on the objects."""
import argparse
import os
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import CC, RACETYPE, TOP, WORK, Cost, instructions, measure, plugin

FLAGS = ["-DHAVE_CONFIG_H", "-I.", "-Iinclude", "-Ilib", "-fno-strict-aliasing", f"-I{TOP}"]
NOT_CODE = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"|^[ \t]*#(?:\\\n|[^\n])*', re.S | re.M)


def blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def option_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--source", type=Path, default=WORK / "openvswitch", help="where `prepare` keeps the tree"
    )
    return parser


def prepared(options: argparse.Namespace) -> Path:
    tree: Path = options.source.resolve()
    subprocess.run([Path(__file__).with_name("prepare"), tree], check=True)
    return tree


def sources_of(tree: Path) -> list[str]:
    return (tree / "files.txt").read_text().split()


def count_instructions(tree: Path, files: list[str], command: list[str]) -> int:
    def count(file: str) -> int:
        return instructions([*command, file, "-o", os.devnull], tree)

    with ThreadPoolExecutor(2) as pool:
        return sum(pool.map(count, files))


def logged(cost: Cost, output: Path) -> Cost:
    output.write_bytes(cost.output)
    Path(f"{output}.log").write_text(cost.said)
    return cost


class Build:
    def __init__(self, tree: Path, folder: Path) -> None:
        self.tree, self.folder = tree, folder
        self.sources = sources_of(tree)
        self.objects = [f"{folder}/{source.replace('/', '_')}.o" for source in self.sources]
        folder.mkdir(parents=True, exist_ok=True)

    def compile(self, *variants: list[str]) -> list[float]:
        """Compiles each file in each way, in turn. Yields the processor time of each way."""

        def one(source: str, target: str) -> list[float]:
            command = [*CC, *FLAGS, "-MMD", "-c", source, "-o", target]
            log = Path(f"{target}.out")
            return [logged(measure(command + flags, self.tree), log).seconds for flags in variants]

        with ThreadPoolExecutor(2) as pool:
            return [sum(way) for way in zip(*pool.map(one, self.sources, self.objects))]

    def recording(self, *flags: str) -> list[str]:
        return [*plugin("infer"), *flags]

    def run(self, output: str, *arguments: str) -> Cost:
        accept = (0,) if arguments[0] == "infer" else (0, 1)
        cost = measure([RACETYPE, *arguments, *self.objects], self.tree, accept)
        return logged(cost, self.folder / output)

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
