"""What each mode of the plugin adds to some compiles, and what the commands cost on the objects.

The time is that of the plugin's pass, which leaves out loading it, reading the annotations and
assembling the summary. Instructions cover all that, but are slow to count, so only a few compiles
are counted. Objects' growth is a share of their size with -g.
"""
import argparse
import os
import random
import shutil
import statistics
from pathlib import Path
from typing import NamedTuple, Sequence, TypeVar

from measuring import (
    RACETYPE,
    Command,
    Cost,
    in_parallel,
    instructions,
    measure,
    pass_seconds,
    plugin,
    stopwatch,
)

QUIET = ["-Wno-error", "-fno-diagnostics-show-caret"]
MODES = {"plain": plugin("warn"), "strict": plugin("warn", "strict"), "recording": plugin("infer")}
COMMANDS = {"plain": ["check", "graph"], "recording": ["check", "check --races", "infer"]}

Item = TypeVar("Item")


class Compiled(NamedTuple):
    cost: Cost
    size: int


def add_sample_options(parser: argparse.ArgumentParser, files: int | None, counted: int) -> None:
    parser.add_argument("--files", type=int, default=files, help=f"to time; {files or 'all'}")
    parser.add_argument("--counted", type=int, default=counted, help=f"of those; {counted}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mode", choices=MODES, action="append", help="all of them")


def sample(items: Sequence[Item], count: int | None, seed: int) -> list[Item]:
    """With one seed, a smaller sample is the start of a larger one."""
    return random.Random(seed).sample(items, len(items))[:count]


class Comparison:
    """COMPILES run in FOLDER, and lack only their -o. The objects are left under WORK."""

    def __init__(self, compiles: Sequence[Command], folder: Path, work: Path) -> None:
        self.compiles, self.folder, self.work = compiles, folder, work
        self.compiled: dict[str, Sequence[Compiled]] = {}

    def object(self, way: str, number: int) -> Path:
        return self.work / way / f"{number}.o"

    def compile(self, ways: dict[str, list[str]]) -> None:
        """The ways take turns on each file, so that a busy machine harms them alike."""

        def one(way: str, number: int) -> Compiled:
            target = self.object(way, number)
            target.parent.mkdir(parents=True, exist_ok=True)
            cost = measure([*self.compiles[number], *QUIET, *ways[way], "-o", target], self.folder)
            return Compiled(cost, target.stat().st_size)

        shutil.rmtree(self.work, ignore_errors=True)
        rows = in_parallel(lambda n: [one(way, n) for way in ways], range(len(self.compiles)))
        self.compiled = dict(zip(ways, zip(*rows)))

    def count(self, ways: dict[str, list[str]], counted: int) -> dict[str, int]:
        jobs = [[*each, *QUIET, *ways[way]] for way in ways for each in self.compiles[:counted]]
        counts = in_parallel(lambda job: instructions([*job, "-o", os.devnull], self.folder), jobs)
        size = len(jobs) // len(ways)
        return {way: sum(counts[i * size : (i + 1) * size]) for i, way in enumerate(ways)}

    def seconds(self) -> float:
        return sum(each.cost.seconds for each in self.compiled["alone"])

    def peak(self, way: str) -> float:
        return max(each.cost.megabytes for each in self.compiled[way])

    def size(self, way: str) -> int:
        return sum(each.size for each in self.compiled[way])

    def row(self, mode: str, added: int, count: int) -> str:
        seconds = sum(pass_seconds(each.cost) for each in self.compiled[mode])
        rises = [
            ours.cost.megabytes / alone.cost.megabytes - 1
            for ours, alone in zip(self.compiled[mode], self.compiled["alone"])
        ]
        cells = [
            f"{mode:9}",
            f"{1000 * seconds:7.1f} {seconds / self.seconds():6.2%}",
            f"{added / 1e6:8.2f}M {added / count:6.2%}" if count else " " * 16,
            f"{self.peak(mode) / self.peak('alone') - 1:6.1%}",
            f"{statistics.median(rises):6.1%} {max(rises):6.1%}",
            f"{(self.size(mode) - self.size('alone')) / self.size('debug'):7.1%}",
        ]
        return " | ".join(cells)

    def report_modes(self, title: str, counted: int, modes: Sequence[str] | None = None) -> None:
        chosen = {mode: MODES[mode] for mode in modes or MODES}
        timed = {mode: [*options, stopwatch()] for mode, options in chosen.items()}
        self.compile({"alone": [], "debug": ["-g"], **timed})
        counts = self.count({"alone": [], **chosen}, counted)
        print(
            f"{title}, without the plugin: {self.seconds():.2f} s, {self.peak('alone'):.0f} MB,",
            f"{self.size('debug') / 1e6:.2f} MB of objects with -g;",
            f"{counts['alone'] / 1e6:.0f}M instructions in {len(self.compiles[:counted])} counted",
        )
        print("adds      | pass, ms       | instructions     | peak   | median   most | objects")
        for mode in chosen:
            print(self.row(mode, counts[mode] - counts["alone"], counts["alone"]), flush=True)

    def report_commands(self) -> None:
        print("command        objects      seconds  of compiling      MB")
        for mode in filter(self.compiled.__contains__, COMMANDS):
            objects = [self.object(mode, number) for number in range(len(self.compiles))]
            for command in COMMANDS[mode]:
                cost = measure([RACETYPE, *command.split(), *objects], self.folder, (0, 1))
                print(
                    f"{command:14} {mode:9} {cost.seconds:10.2f}",
                    f"{cost.seconds / self.seconds():13.2%} {cost.megabytes:7.0f}",
                    flush=True,
                )
