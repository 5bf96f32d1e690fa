"""Runs a program of programs.py along every path, and raises Fault at the first that goes wrong.

A state is the locks held and the values of the variables. There are few, so a loop is run until it
finds no new one.
"""

from collections import defaultdict
from itertools import product

from programs import FLAGS, POINTERS


class Fault(Exception):
    pass


def assign(state, name, value):
    held, variables = state
    return held, frozenset({**dict(variables), name: value}.items())


def truths(test, variables):
    if test == "maybe()":
        return {False, True}
    if isinstance(test, str):
        return {bool(variables[test])}
    if test[0] == "!":
        return {not truth for truth in truths(test[1], variables)}
    pairs = product(truths(test[1], variables), truths(test[2], variables))
    return {all(pair) if test[0] == "&&" else any(pair) for pair in pairs}


def where(states, test, truth):
    return {state for state in states if truth in truths(test, dict(state[1]))}


def use_lock(state, kind, lock, mode=None, result=None):
    held, variables = state
    lock = dict(variables)["p"] if lock == "p" else lock
    had = dict(held).get(lock)
    if kind == "try" and (lock, had) in dict(variables)["given"]:
        # A helper may try a lock that its caller holds; it just fails.
        return {assign(state, result, 16)}
    if (kind in ("lock", "try")) == bool(had) or (kind == "write" and had == "r"):
        raise Fault(f"{kind} {lock}")
    taken = held | {(lock, mode if lock == "rw" else "w")}, variables
    if kind == "try":
        return {assign(taken, result, 0), assign(state, result, 16)}
    return {{"lock": taken, "unlock": (held - {(lock, had)}, variables)}.get(kind, state)}


class Machine:
    def __init__(self, functions):
        self.functions = functions

    def call(self, name, held, c, d):
        """The locks and the result at each return."""
        variables = {"c": c, "d": d, "p": POINTERS[0], "given": held, **dict.fromkeys(FLAGS, 0)}
        jumps = defaultdict(set)
        body = self.functions[name] + [("return", 0)]
        self.block(body, {(held, frozenset(variables.items()))}, jumps)
        return jumps["return"]

    def block(self, block, states, jumps):
        for statement in block:
            if statement[0] == "if":
                _, test, then, otherwise = statement
                taken = self.block(then, where(states, test, True), jumps)
                states = taken | self.block(otherwise, where(states, test, False), jumps)
            elif statement[0] == "while":
                states = self.loop(statement[1], statement[2], states, jumps)
            else:
                states = {new for old in states for new in self.step(old, jumps, *statement)}
        return states

    def loop(self, test, body, states, jumps):
        seen, inner = set(), {"return": jumps["return"], "break": set()}
        while states:
            seen |= states
            states = self.block(body, where(states, test, True), inner) - seen
        return where(seen, test, False) | inner["break"]

    def step(self, state, jumps, kind, *operands):
        held, variables = state[0], dict(state[1])
        if kind == "set":
            return {assign(state, *operands)}
        if kind == "point":
            return {assign(state, "p", operands[0])}
        if kind == "call":
            returns = self.call(operands[0], held, variables["c"], variables["d"])
            return {assign((locks, state[1]), operands[1], result) for locks, result in returns}
        if kind in ("return", "break", "abort"):
            if kind != "abort":
                jumps[kind].add((held, operands[0]) if kind == "return" else state)
            return set()
        return use_lock(state, kind, *operands)


def fault_of(functions):
    """What goes wrong on some path, or None."""
    machine, entry = Machine(functions), list(functions)[-1]
    try:
        for c, d in product((0, 1), repeat=2):
            if any(held for held, _ in machine.call(entry, frozenset(), c, d)):
                return "leak"
    except Fault as fault:
        return str(fault)
    return None
