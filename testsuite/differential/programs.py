"""Small random programs with locks, as trees, and as C.

A statement is a tuple that starts with its kind. Programs are built to be right, from the idioms
that people use, and most then get a slip or two. Only running them tells what the slips did.
"""

PRELUDE = """#include <pthread.h>
#include <stdlib.h>
#include "annotations.h"
struct object { pthread_mutex_t mu; int data RT_GUARDED_BY(mu); };
pthread_mutex_t big;
int total RT_GUARDED_BY(big);
pthread_rwlock_t rw;
int table RT_GUARDED_BY(rw);
int maybe(void);
void use(int);
"""
POINTERS = ["a", "b", "p"]
LOCKS = POINTERS + ["big", "rw"]
FLAGS = ["f0", "f1", "f2", "f3"]
TESTS = ["c", "d", "maybe()"]


class Generator:
    def __init__(self, random, name):
        self.random = random
        self.name = name
        self.functions = {}

    def program(self):
        """Maps names to bodies, callees first."""
        self.functions[self.name] = self.block({}, 3)
        for _ in range(self.random.choice([0, 1, 1, 2])):
            self.slip(self.random.choice(list(self.called(self.name, {}).values())))
        return self.called(self.name, {})

    def called(self, name, found):
        """Leaves out the helpers that nothing calls."""
        for block, index in places_in(self.functions[name]):
            if block[index][0] == "call":
                self.called(block[index][1], found)
        found[name] = self.functions[name]
        return found

    def helper(self, body):
        name = f"{self.name}_{len(self.functions)}"
        self.functions[name] = body
        return name

    def test(self, among=TESTS):
        test = self.random.choice(among)
        if self.random.random() < 0.2:
            return (self.random.choice(["&&", "||"]), test, self.test(among))
        return ("!", test) if self.random.random() < 0.3 else test

    def block(self, held, depth):
        """HELD maps locks to modes; "?" is for one that may be held."""
        parts = [self.statements(held, depth) for _ in range(self.random.randint(1, 2))]
        return [statement for part in parts for statement in part]

    def statements(self, held, depth):
        clashes = {"a": "p", "b": "p", "p": "ab"}
        free = [
            lock
            for lock in LOCKS
            if lock not in held and not any(other in held for other in clashes.get(lock, ""))
        ]
        sure = [lock for lock in held if held[lock] != "?"]
        kind = self.random.random()
        if sure and (depth == 0 or kind < 0.2):
            lock = self.random.choice(sure)
            return [("write" if held[lock] == "w" else "read", lock)]
        if depth == 0:
            return []
        if free and kind < 0.6:
            return self.section(self.random.choice(free), held, depth - 1)
        inner = self.block(held, depth - 1)
        if kind < 0.7:
            return [("if", self.test(), inner, self.block(held, depth - 1))]
        if kind < 0.78:
            return [("while", "maybe()", inner)]
        if kind < 0.86 and "p" not in held:
            return [("if", self.test(), [("point", "a")], [("point", "b")])] + inner
        if kind < 0.92 and sure:
            lock = self.random.choice(sure)
            return [("unlock", lock), ("lock", lock, held[lock])] + inner
        # A helper has a `p` of its own.
        return inner if "p" in held else [("call", self.helper(inner), None)]

    def section(self, lock, held, depth):
        mode = self.random.choice("rw") if lock == "rw" else "w"
        take, give, flag = ("lock", lock, mode), ("unlock", lock), FLAGS[depth]
        use = ("write" if mode == "w" else "read", lock)
        inner = [use] + self.block({**held, lock: mode}, depth)
        unsure = self.block({**held, lock: "?"}, depth)
        test = self.test(["c", "d"])
        once = ("if", ("!", flag), [take, ("set", flag, 1)], [])
        idioms = [
            lambda: [take, *inner, give],
            lambda: [take, ("if", "maybe()", [give], [*inner, give])],
            lambda: [("if", test, [take], []), *unsure, ("if", test, [*inner, give], [])],
            lambda: [("try", lock, mode, flag), ("if", ("!", flag), [*inner, give], [])],
            lambda: [("try", lock, mode, flag), ("if", flag, [take], []), *inner, give],
            lambda: [
                ("set", flag, 0),
                (self.random.choice(["if", "while"]), "maybe()", [once], []),
                *unsure,
                ("if", flag, [use, give], []),
            ],
            lambda: [
                (
                    "while",
                    "maybe()",
                    [take, ("if", "maybe()", [give, ("break",)], []), *inner, give],
                )
            ],
            lambda: [take, ("if", "maybe()", [give, ("abort",)], []), *inner, give],
        ]
        with_helpers = [
            lambda: [("call", self.helper([take]), None), *inner, give],
            lambda: [take, *inner, ("call", self.helper([use, give]), None)],
            lambda: [
                ("call", self.helper([take, ("if", "maybe()", [give, ("return", 1)], [])]), flag),
                ("if", ("!", flag), [*inner, give], []),
            ],
        ]
        return self.random.choice(idioms + ([] if lock == "p" else with_helpers))()

    def slip(self, body):
        places = list(places_in(body))
        if not places:
            return
        block, index = self.random.choice(places)
        statement, how = block[index], self.random.random()
        if how < 0.3:
            del block[index]
        elif how < 0.45:
            block[index - 1], block[index] = statement, block[index - 1]
        elif how < 0.55:
            block.insert(index, ("if", self.test(), [("return", 0)], []))
        elif how < 0.65:
            block.insert(index, self.random.choice([("point", "b"), ("set", "c", 0)]))
        elif statement[0] == "if":
            block[index] = ("if", self.test(TESTS + FLAGS), *statement[2:])
        elif statement[0] in ("lock", "unlock", "try", "read", "write"):
            block[index] = (statement[0], self.random.choice(LOCKS), *statement[2:])


def places_in(block):
    for index, statement in enumerate(block):
        yield block, index
        for part in statement:
            if isinstance(part, list):
                yield from places_in(part)


def spell_test(test):
    if isinstance(test, str):
        return test
    if test[0] == "!":
        return f"!{spell_test(test[1])}"
    return f"({spell_test(test[1])} {test[0]} {spell_test(test[2])})"


def spell_lock_call(verb, lock, mode=""):
    if lock == "rw":
        return f"pthread_rwlock_{verb}{dict(r='rd', w='wr').get(mode, 'un')}lock(&rw)"
    address = "&big" if lock == "big" else f"&{lock}->mu"
    return f"pthread_mutex_{verb}{'' if mode else 'un'}lock({address})"


def spell_simple(kind, first=None, second=None, third=None):
    data = {"big": "total", "rw": "table"}.get(first, f"{first}->data")
    if kind in ("lock", "unlock"):
        return spell_lock_call("", first, second)
    if kind == "try":
        return f"{third} = {spell_lock_call('try', first, second)}"
    if kind == "call":
        return f"{second + ' = ' if second else ''}{first}(a, b, c, d)"
    return {
        "read": f"use({data})",
        "write": f"{data}++",
        "point": f"p = {first}",
        "set": f"{first} = {second}",
        "return": f"return {first}",
        "break": "break",
        "abort": "abort()",
    }[kind]


def spell_block(block, indent):
    for statement in block:
        if statement[0] in ("if", "while"):
            yield f"{indent}{statement[0]} ({spell_test(statement[1])}) {{"
            yield from spell_block(statement[2], indent + "    ")
            if statement[0] == "if" and statement[3]:
                yield indent + "} else {"
                yield from spell_block(statement[3], indent + "    ")
            yield indent + "}"
        else:
            yield f"{indent}{spell_simple(*statement)};"


def spell(functions):
    """The lines of C for a program. Its last function is the public one."""
    for name, body in functions.items():
        storage = "" if name == list(functions)[-1] else "static "
        yield f"{storage}int {name}(struct object *a, struct object *b, int c, int d)"
        yield "{"
        yield f"    struct object *p = a; int {', '.join(flag + ' = 0' for flag in FLAGS)};"
        yield from spell_block(body, "    ")
        yield "    return 0;"
        yield "}"
