"""Sets the whole checker against every interleaving of small random lock programs.

Usage: explore.py SEED COUNT. Each program is written as C over two files, and also run here, as
a state machine. Fails if a deadlock that can happen is not reported.
"""

import os
import random
import shlex
import subprocess
import sys

MUTEXES = ["a", "b", "c", "d"]
RWLOCKS = ["r", "s"]
CALLS = {
    "lock": "pthread_mutex_lock",
    "read": "pthread_rwlock_rdlock",
    "write": "pthread_rwlock_wrlock",
}


class Program:
    """Functions are lists of statements, and each statement is a tuple."""

    def __init__(self, rng):
        self.rng = rng
        self.functions = {}
        self.spare_threads = 3
        self.functions["main"] = self.thread_body()

    def define(self, body):
        name = f"f{len(self.functions)}"
        self.functions[name] = body
        return name

    def nesting(self, held):
        rng = self.rng
        if len(held) == 3 or (held and rng.random() < 0.25):
            return []
        if rng.random() < 0.2:
            return [("call", self.define(self.nesting(held)))]
        lock = rng.choice([x for x in MUTEXES + RWLOCKS if x not in held])
        ways = ["lock"] * 6 + ["try"] if lock in MUTEXES else ["read", "read", "write"]
        return [(rng.choice(ways), lock, self.nesting(held + [lock]))]

    def thread_body(self):
        rng, body, running = self.rng, [], []
        for _ in range(rng.randint(1, 2) + self.spare_threads):
            choice = rng.random()
            if choice < 0.4 and self.spare_threads:
                self.spare_threads -= 1
                running.append(f"t{self.spare_threads}")
                start = ("start", running[-1], self.define(self.thread_body()))
                if rng.random() < 0.2:
                    start = ("call", self.define([start]))
                body.append(start)
            elif choice < 0.6 and running:
                join = ("join", running.pop(rng.randrange(len(running))))
                if rng.random() < 0.2:
                    join = ("call", self.define([join]))
                if rng.random() < 0.1:
                    join = ("lock", rng.choice(MUTEXES), [join])
                body.append(join)
            else:
                body += self.nesting([])
        return body


def spell(body):
    text = ""
    for kind, name, *rest in body:
        family = "mutex" if name in MUTEXES else "rwlock"
        unlock = f"pthread_{family}_unlock(&{name});\n"
        if kind in CALLS:
            text += f"{CALLS[kind]}(&{name});\n{spell(rest[0])}{unlock}"
        elif kind == "try":
            text += f"if (!pthread_mutex_trylock(&{name})) {{\n{spell(rest[0])}{unlock}}}\n"
        elif kind == "start":
            text += f"pthread_create(&{name}, 0, {rest[0]}, 0);\n"
        elif kind == "join":
            text += f"pthread_join({name}, 0);\n"
        else:
            text += f"{name}(0);\n"
    return text


def write_files(program):
    data = f"pthread_mutex_t {', '.join(MUTEXES)};\n"
    data += f"pthread_rwlock_t {', '.join(RWLOCKS)};\npthread_t t0, t1, t2;\n"
    header = "#include <pthread.h>\n"
    header += "".join(f"extern {line}\n" for line in data.splitlines())
    header += "".join(f"void *{f}(void *);\n" for f in program.functions if f != "main")
    files = [header + data, header]
    share = program.rng.choice([0, 0.5])
    for name, body in program.functions.items():
        head = "int main(void)" if name == "main" else f"void *{name}(void *arg)"
        elsewhere = name != "main" and program.rng.random() < share
        files[elsewhere] += f"{head}\n{{\n{spell(body)}return 0;\n}}\n"
    for name, text in zip(["one.c", "two.c"], files):
        with open(name, "w", encoding="utf-8") as file:
            file.write(text)


def flatten(program, body, threads):
    """A thread's operations. A failed try skips the number of them that it carries."""
    code = []
    for kind, name, *rest in body:
        if kind == "call":
            code += flatten(program, program.functions[name], threads)
        elif kind == "start":
            threads[name] = flatten(program, program.functions[rest[0]], threads)
            code.append((kind, name, 0))
        elif kind == "join":
            code.append((kind, name, 0))
        else:
            inside = flatten(program, rest[0], threads)
            code += [(kind, name, len(inside) + 1), *inside, ("unlock", name, 0)]
    return code


def successors(threads, state):
    places, holds = dict(state[0]), state[1]
    for thread, place in places.items():
        if place == len(threads[thread]):
            continue
        kind, name, skipped = threads[thread][place]
        modes = {mode for _, lock, mode in holds if lock == name}
        moved, held = {**places, thread: place + 1}, holds
        if kind == "start":
            moved[name] = 0
        elif kind == "join":
            if places[name] < len(threads[name]):
                continue
        elif kind == "unlock":
            held = frozenset(h for h in holds if h[:2] != (thread, name))
        elif not modes or modes == {kind} == {"read"}:
            held = holds | {(thread, name, kind)}
        elif kind == "try":
            moved[thread] += skipped
        else:
            continue
        yield frozenset(moved.items()), held


def can_deadlock(program):
    threads = {}
    threads["main"] = flatten(program, program.functions["main"], threads)
    pending = [(frozenset({("main", 0)}), frozenset())]
    seen = set(pending)
    while pending:
        state = pending.pop()
        following = set(successors(threads, state))
        if not following and any(at < len(threads[t]) for t, at in state[0]):
            return True
        pending += following - seen
        seen |= following
    return False


def is_reported():
    plugin = [f"-fplugin={os.environ['PLUGIN']}", "-fplugin-arg-racetype-warn"]
    build = [*shlex.split(os.environ["CC"]), *plugin, "-w", "-c", "one.c", "two.c"]
    subprocess.run(build, check=True)
    command = [os.environ["RACETYPE"], "check", "one.o", "two.o"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == ("[racetype-order]" in done.stderr), done.stderr
    return done.returncode == 1


def main():
    first, count = map(int, sys.argv[1:])
    real, safe, false = 0, 0, []
    for seed in range(first, first + count):
        program = Program(random.Random(seed))
        write_files(program)
        deadlocks, reported = can_deadlock(program), is_reported()
        if deadlocks and not reported:
            sys.exit(f"seed {seed}: a deadlock was missed; see one.c and two.c")
        real += deadlocks
        safe += not deadlocks
        if reported and not deadlocks:
            false.append(seed)
    print(f"{real} deadlocks, all reported")
    print(f"{safe} safe programs, {len(false)} of them reported: {false}")
    # A checker that reports everything misses nothing either.
    sys.exit(not real or len(false) > safe / 8)


if __name__ == "__main__":
    main()
