#!/usr/bin/env python3
"""Compares the checker with the truth on random programs: compare.py SEED COUNT MOST_FALSE.

It fails if a faulty program passes, if -O0 and -O2 disagree on a program, or if more than
MOST_FALSE of the right programs are refused. Each of those is left in a file of its own.
"""

import os
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

from execute import fault_of
from programs import PRELUDE, Generator, spell


def refused(source, level):
    """The names of the programs that draw a report."""
    command = shlex.split(os.environ["CC"]) + [
        *(level, "-S", "-o", os.devnull, "-I", os.environ["TOP"], source),
        f"-fplugin={os.environ['PLUGIN']}",
        # A warning would not do: errors spare the compiler the rest of its work.
        *("-fplugin-arg-racetype-off=order", "-fdiagnostics-plain-output"),
    ]
    said = subprocess.run(command, capture_output=True, text=True).stderr
    errors = re.findall(r"^.*error: .*$", said, re.M)
    if not all("[racetype-" in error for error in errors):
        sys.exit(said)
    return {error.split(":")[0] for error in errors}


def main(seed, count, most_false):
    names = [f"test{number}" for number in range(seed, seed + count)]
    programs = {name: Generator(random.Random(name), name).program() for name in names}
    texts = {name: "\n".join(spell(programs[name])) + "\n" for name in names}
    Path("all.c").write_text(PRELUDE + "".join(f'#line 1 "{n}"\n{texts[n]}' for n in names))
    plain, optimised = refused("all.c", "-O0"), refused("all.c", "-O2")
    tally = Counter()
    for name in names:
        fault = fault_of(programs[name])
        verdicts = ["faulty" if fault else "right"]
        if (name in plain) != (name in optimised):
            verdicts.append("unsteady")
        if bool(fault) != (name in plain):
            verdicts.append("missed" if fault else "false")
        tally.update(verdicts)
        for verdict in verdicts[1:]:
            Path(f"{verdict}-{name}.c").write_text(f"/* {fault} */\n{PRELUDE}{texts[name]}")
    print(
        *(f"{tally[key]} {key}" for key in "faulty missed right false unsteady".split()), sep=", "
    )
    return tally["missed"] or tally["unsteady"] or tally["false"] > most_false


if __name__ == "__main__":
    sys.exit(bool(main(*map(int, sys.argv[1:]))))
