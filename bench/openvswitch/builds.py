"""Compiling Open vSwitch file by file, and running racetype on the objects."""
import argparse
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from measuring import CC, RACETYPE, TOP, WORK, Cost, in_parallel, measure

FLAGS = ["-DHAVE_CONFIG_H", "-I.", "-Iinclude", "-Ilib", "-fno-strict-aliasing", f"-I{TOP}"]
CLANG_ANALYSIS = ["-Wthread-safety", "-Wthread-safety-beta", "-Wthread-safety-pointer"]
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


def logged(cost: Cost, output: Path) -> None:
    output.write_bytes(cost.output)
    Path(f"{output}.log").write_text(cost.said)


class Build:
    def __init__(self, tree: Path, folder: Path) -> None:
        self.tree, self.folder = tree, folder
        self.sources = sources_of(tree)
        self.objects = [f"{folder}/{source.replace('/', '_')}.o" for source in self.sources]
        folder.mkdir(parents=True, exist_ok=True)

    def compile(self, flags: list[str]) -> None:
        def one(source: str, target: str) -> None:
            command = [*CC, *FLAGS, *flags, "-MMD", "-c", source, "-o", target]
            logged(measure(command, self.tree), Path(f"{target}.out"))

        in_parallel(lambda pair: one(*pair), zip(self.sources, self.objects))

    def run(self, output: str, *arguments: str) -> None:
        accept = (0,) if arguments[0] == "infer" else (0, 1)
        cost = measure([RACETYPE, *arguments, *self.objects], self.tree, accept)
        logged(cost, self.folder / output)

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
