"""What the benchmarks share: where the build is, and what a command costs.

BUILD names the build directory and CC the compiler, as they do for `make`.
"""
import functools
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable, Iterable, NamedTuple, Sequence, TypeVar

HERE = Path(__file__).resolve().parent
TOP = HERE.parent
BUILD = TOP / os.environ.get("BUILD", "build")
WORK = BUILD / "bench"
RACETYPE = str(BUILD / "racetype")
CC = shlex.split(os.environ.get("CC", "gcc"))

Command = Sequence[str | Path]
Job = TypeVar("Job")
Result = TypeVar("Result")


class Cost(NamedTuple):
    seconds: float  # Of the processor, over every process.
    megabytes: float  # The peak of the largest process.
    clock: float
    status: int
    output: bytes
    said: str


def plugin(*arguments: str) -> list[str]:
    options = [f"-fplugin-arg-racetype-{argument}" for argument in arguments]
    return [f"-fplugin={BUILD}/racetype.so", *options]


def measure(command: Command, folder: Path | None = None, accept: Sequence[int] = (0,)) -> Cost:
    """Ends the benchmark if the command's status is not one of ACCEPT."""
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile() as output:
        # A child of ours would inherit this interpreter's peak. A child of time(1) does not.
        timed: Command = ["time", "--quiet", "--format=%M", f"--output={peak.name}", *command]
        start = time.perf_counter()
        child = subprocess.Popen(
            timed, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        with child:
            assert child.stderr
            said = child.stderr.read().decode(errors="replace")
            _, ending, usage = os.wait4(child.pid, 0)
        clock, status = time.perf_counter() - start, os.waitstatus_to_exitcode(ending)
        if status not in accept:
            sys.exit(f"{' '.join(map(str, command[:20]))} ended with {status}:\n{said[-2000:]}")
        output.seek(0)
        seconds = usage.ru_utime + usage.ru_stime
        return Cost(seconds, int(peak.read()) / 1024, clock, status, output.read(), said)


def in_parallel(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """Two at a time."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, jobs))


def least(runs: int, command: Command, accept: Sequence[int] = (0,)) -> Cost:
    return min(measure(command, accept=accept) for _ in range(runs))


def instructions(command: Command, folder: Path | None = None, launcher: Command = ()) -> int:
    """Of every process that COMMAND starts. Unlike a time, it repeats on a busy machine."""
    with tempfile.TemporaryDirectory() as scratch:
        valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes"]
        valgrind += ["--vgdb=no", f"--cachegrind-out-file={scratch}/%p"]
        measure([*launcher, *valgrind, *command], folder)
        counts = b"".join(each.read_bytes() for each in Path(scratch).iterdir())
    return sum(map(int, re.findall(rb"^summary: (\d+)", counts, re.M)))


def compile_all(folder: Path, texts: Sequence[str], options: Command) -> list[Path]:
    """Compiles each text as a C file. Yields the objects."""

    def compile_one(number: int) -> Path:
        source, target = folder / f"{number}.c", folder / f"{number}.o"
        source.write_text(texts[number])
        measure([*CC, *options, "-c", source, "-o", target])
        return target

    return in_parallel(compile_one, range(len(texts)))


@functools.cache
def stopwatch() -> str:
    """The option that makes a compile say how long racetype's pass took."""
    source, library = HERE / "stopwatch.cc", WORK / "stopwatch.so"
    if not library.exists() or library.stat().st_mtime < source.stat().st_mtime:
        WORK.mkdir(parents=True, exist_ok=True)
        headers = subprocess.check_output([*CC, "-print-file-name=plugin"], text=True).strip()
        options = ["-shared", "-fPIC", "-fno-rtti", "-fno-exceptions", f"-I{headers}/include"]
        measure([*CC, *options, source, "-o", library])
    return f"-fplugin={library}"


def pass_seconds(compiled: Cost) -> float:
    return float(re.findall(r"^stopwatch: (.*)", compiled.said, re.M)[0])
