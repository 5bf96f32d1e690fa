"""schedules.py RACETYPE PROGRAM COUNT [SEED]

Random scripts for scripted.c, each judged by trying every schedule. One that can deadlock must be
predicted and confirmed, and no other may be confirmed.
"""
import random
import subprocess
import sys

READS = {"0": "x", "1": "y"}


def lock_of(step):
    return READS.get(step, step.lower())


def make_script(dice):
    script, held = "", []
    for _ in range(dice.randint(2, 5)):
        step = dice.choice([s for s in "AABBCCDXY01" if lock_of(s) not in held])
        script += step
        held.append(lock_of(step))
        while held and dice.random() < 0.4:
            script += held.pop(dice.randrange(len(held)))
    return script + "".join(held)


def holds(done):
    held = {}
    for step in done:
        if step.islower():
            del held[step]
        else:
            held[lock_of(step)] = step
    return held.values()


def can_deadlock(scripts):
    pending = [(0,) * len(scripts)]
    seen = set(pending)
    while pending:
        places = pending.pop()
        held = [step for script, place in zip(scripts, places) for step in holds(script[:place])]
        unfinished = [i for i, script in enumerate(scripts) if places[i] < len(script)]
        is_stuck = bool(unfinished)
        for i in unfinished:
            step = scripts[i][places[i]]
            rivals = [other for other in held if lock_of(other) == lock_of(step)]
            if step.islower() or all(step in READS and other in READS for other in rivals):
                is_stuck = False
                after = tuple(place + (j == i) for j, place in enumerate(places))
                if after not in seen:
                    seen.add(after)
                    pending.append(after)
        if is_stuck:
            return True
    return False


def main(racetype, program, count, seed="1"):
    dice = random.Random(int(seed))
    real = wrong = 0
    for _ in range(int(count)):
        scripts = [make_script(dice) for _ in range(dice.randint(2, 4))]
        expected = can_deadlock(scripts)
        real += expected
        for verb in ["run", "confirm"] if expected else ["confirm"]:
            said = subprocess.run([racetype, verb, program, *scripts], capture_output=True)
            if said.returncode != expected:
                wrong += 1
                print(verb, *scripts, "gave", said.returncode)
    print(f"{real} of {count} can deadlock, {wrong} wrong")


main(*sys.argv[1:])
